"""A store that a release wrote opens in every later one, with all that it held.

`formats/N.sqlite.gz` is never rewritten. When a release brings a new format, run this file to freeze that one too.
"""

import gzip
import sqlite3
import tempfile
import zlib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from evocant import Evocant
from evocant.model import Emotion, Link, Memory
from evocant.store import Source, Store, migrations

FORMATS = Path(__file__).with_name("formats")
CUE = "Which supplier is behind the studio routine?"
UNNAMED = {"text": "Bowls dry on the north shelf.", "tags": ["drying"], "metadata": {"shelf": "north", "bay": 2}}
EVERY_FIELD = Memory(
    "The kiln moves to Friday nights. 窯は金曜日。",
    id="schedule-2",
    title="Firing schedule",
    kind="decision",
    author="ines",
    thread="studio",
    at=datetime(2025, 3, 2, 9, 30, tzinfo=UTC),
    valid_until=datetime(2999, 1, 1, tzinfo=UTC),
    tags=("kiln", "schedule"),
    participants=("ines", "tomas"),
    location="Harwick",
    metadata={"serial": 2**70, "cones": [6, 10]},
    importance=0.9,
    decay=0.1,
    confidence=0.8,
    verified=True,
    emotion=Emotion(0.5, 0.25, 0.75),
    readers=("*",),
    links=(Link("supersedes", "schedule-1", "night rates", 0.9, 0.75, ("tariff",), ("cost",)),),
)
SOURCE = Source("/notes", "tariff.md", 10, 20, "digest", ("tariff",), {"title": "Tariff"})


def hashed_words(texts):
    vectors = np.full((len(texts), 32), 0.01, np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % 32] += 1
    return vectors


def fill(memory):
    memory.remember("The kiln is fired on Mondays.", id="schedule-1", at="2025-01-05")
    memory.remember("Power costs less at night.", id="tariff", at="2025-02-01")
    memory.remember("Power costs a third less after ten.", id="tariff", at="2025-02-20")
    memory.remember_many([EVERY_FIELD, UNNAMED, {"id": "manual", "text": "Open the damper by degrees. " * 100}])
    memory.remember("The studio is for sale.", id="sale", readers=["board"])
    memory.remember("A sale is planned.", id="digest", generated=True, links=[Link("derived_from", "sale")])
    memory.remember("Clay comes from Oakhanger.", id="clay", defer_vectors=True)
    memory.remember("A passing note.", id="gone")
    memory.link("schedule-2", "caused_by", "tariff", evidence=["tariff"])
    memory.link("clay", "depends_on", "quarry", evidence=["sale"], bidirectional=True)
    memory.feedback("A passing question?", helpful="gone")
    memory.scoped(reader="ines").feedback(CUE, helpful=["clay", "tariff"], unhelpful="manual", outcome="succeeded")
    memory.feedback(CUE, helpful="schedule-1")
    memory.learning.rollback(2)
    memory.forget("gone")
    memory.scoped(namespace="other").remember("Another team's note.", id="tariff")
    memory.store.tokens.create("default", ["ines"], write=True, name="laptop")
    memory.store.namespace("default").sources.upsert([SOURCE])
    memory.store.namespace("default").extractions.put("tariff", "model", "one claim")


@pytest.fixture(params=sorted(FORMATS.glob("*.sqlite.gz")), ids=lambda path: path.name)
def file(request, tmp_path):
    (tmp_path / "frozen.db").write_bytes(gzip.decompress(request.param.read_bytes()))
    return tmp_path / "frozen.db"


@pytest.fixture(params=["as frozen", "analysed again"])
def old(request, file):
    if request.param == "analysed again":
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute("UPDATE evocant_settings SET value = 0 WHERE name = 'analysis'")
            connection.execute("UPDATE evocant_namespaces SET analysis = 0")
    with Evocant(file, embedder=hashed_words) as memory:
        yield memory


def ids(found):
    return [each.id for each in found]


def test_today_s_format_is_frozen():
    assert (FORMATS / f"{migrations.current()}.sqlite.gz").exists()


def test_memories_versions_and_links_read_as_they_were_written(old):
    assert old.get("schedule-2") == EVERY_FIELD
    assert [(m.version, m.text[-9:]) for m in old.history("tariff")] == [(1, "at night."), (2, "fter ten.")]
    assert (old.get("tariff", as_of="2025-02-10").version, old.get("gone")) == (1, None)
    assert ids(old.list({"metadata": {"serial": 2**70}, "tags": "kiln", "verified": True})) == ["schedule-2"]
    assert [old.status()[name] for name in ("memories", "versions", "links")] == [8, 9, 4]
    assert old.scoped(namespace="other").get("tariff").text == "Another team's note."


def test_the_fields_that_were_left_out_keep_their_values(old):
    memory, (link,) = old.get("schedule-1"), old.links("tariff")
    assert (memory.importance, memory.decay, memory.confidence, memory.verified) == (0.5, None, 1.0, False)
    assert (link.source, link.relation, link.strength, link.confidence) == ("schedule-2", "caused_by", 0.7, 1.0)
    assert (link.evidence, link.bidirectional, link.generated, memory.generated) == (("tariff",), False, False, False)


def test_permissions_hold(old):
    staff, board = old.scoped(reader="staff"), old.scoped(reader="board")
    assert set(ids(board.list())) - set(ids(staff.list())) == {"sale", "digest"}
    assert (len(staff), len(board), len(staff.links("clay")), len(board.links("clay"))) == (6, 8, 0, 1)
    assert "sale" in ids(board.recall("studio for sale", min_activation=0).hits)
    assert "sale" not in ids(staff.recall("studio for sale", min_activation=0).hits)
    assert [(t.name, t.principals, t.write) for t in old.store.tokens.list()] == [("laptop", ("ines",), True)]


def test_recall_follows_the_links_and_the_vectors_are_kept(old, rows):
    hits = ids(old.recall("The kiln is fired on Mondays.", min_activation=0).hits)
    assert hits.index("schedule-2") < hits.index("schedule-1")
    assert old.status()["vectors"] == "incomplete"
    kept = np.frombuffer(rows(old.store.namespace("other"))[0][7], "<f2")
    (wanted,) = hashed_words(["Another team's note."])
    assert kept == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-3)
    assert old.maintain()["embedded"] and old.status()["vectors"] == "complete"


def test_feedback_still_teaches(old):
    then = old.learning.entries()[-1].at  # by now it may have faded
    entries = old.learning.entries(as_of=then)
    assert [(e.number, e.kind, e.active) for e in entries] == [
        (2, "outcome", True),
        (3, "outcome", False),
        (4, "rollback", True),
    ]
    assert (entries[0].cue, entries[0].author, entries[0].outcome) == (CUE, ("ines",), "succeeded")
    assert set(ids(old.recall(CUE, as_of=then, min_activation=0).hits[:2])) == {"clay", "tariff"}


def test_writing_and_forgetting_go_on_from_where_they_stopped(old):
    data, (unnamed,) = old.store.namespace("default"), old.list({"tags": "drying"})
    assert (data.sources.read("/notes"), data.extractions.get("tariff", "model")) == (
        {"tariff.md": SOURCE},
        "one claim",
    )
    assert (old.remember(**UNNAMED), len(old.history(unnamed.id))) == (unnamed.id, 1)
    assert old.get(old.remember("Power costs the same all day.", id="tariff")).version == 3
    assert (old.forget("sale", "tariff"), len(old), data.sources.read("/notes")) == (3, 5, {})
    assert [entry.number for entry in old.learning.entries()] == [4]  # both outcomes led through the tariff


def test_it_can_be_copied_to_either_database(file, location):
    with Store(file) as source, Store(location) as target:
        source.copy_to(target)
        assert list(target.namespace("default").dump()) == list(source.namespace("default").dump())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Evocant(Path(folder, "store.db"), embedder=hashed_words) as filled:
            fill(filled)
        with (FORMATS / f"{migrations.current()}.sqlite.gz").open("xb") as frozen:
            frozen.write(gzip.compress(Path(folder, "store.db").read_bytes(), mtime=0))

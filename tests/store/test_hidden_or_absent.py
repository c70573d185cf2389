"""Every read gives a reader the same answer whether an id is hidden or was never stored."""

import re

import numpy as np
import pytest

from evocant import Evocant, EvocantError

RELATIONS = "supersedes", "superseded_by", "contradicts", "caused_by", "same_as", "part_of"
AT = "2025-01-01"
OPEN = [
    {"id": relation, "text": f"The kiln note on {relation} by Ines Varga.", "author": "ines", "thread": "t", "at": AT}
    | {
        "links": [
            {"relation": relation, "target": "secret"},
            {"relation": "cites", "target": "z", "evidence": "secret"},
        ]
    }
    for relation in RELATIONS
] + [{"id": "z", "text": "The glaze cracked in the kiln.", "at": AT}]
HIDDEN = [
    {"id": "secret", "text": "Ines Varga sells the kiln.", "author": "bo", "thread": "t", "at": AT, "readers": "board"}
    | {"links": [{"relation": "supersedes", "target": "z"}, {"relation": "contradicts", "target": "same_as"}]},
    {"id": "digest", "text": "The kiln is sold.", "links": [{"relation": "derived_from", "target": "secret"}]},
]
RECALL = {"min_activation": 0, "now": AT}
READS = [
    len,
    lambda m: [
        (m.get(id), m.get(id, as_of="2025-06-01"), m.history(id), m.links(id)) for id in ("secret", "digest", "z")
    ],
    lambda m: (m.list(), m.list({"id": "secret"}), m.list({"author": "bo"}), m.list(after="secret"), m.list(limit=3)),
    lambda m: m.status() | {"location": None},
    lambda m: m.health(),
    lambda m: [(r := m.recall(cue, **RECALL), r.to_context()) for cue in ("Why was the kiln sold?", "secret")],
    lambda m: m.recall("Who sells the kiln?", now=AT),
    lambda m: m.recall("kiln", goals="secret", attention=["secret"], **RECALL),
    lambda m: m.recall("kiln", where={"id": "secret"}),
    lambda m: m.recall("kiln", strategy={"seeds": ["secret"]}),
    lambda m: (m.story("kiln", **RECALL), m.bridge("secret", "z", **RECALL), m.experts("kiln", now=AT)),
    lambda m: m.explore("secret"),
    lambda m: m.explore("caused_by", now=AT),
    lambda m: m.learning.explain("secret"),
    lambda m: (m.learning.entries(), m.learning.state(), m.learning.explain("z")),
]


def lengths(texts):
    return [np.bincount([len(word) % 8 for word in text.split()], minlength=8) for text in texts]


def outcome(read, memory):
    try:
        return read(memory)
    except EvocantError as error:
        return type(error), str(error)


def exported(memory, path):
    memory.export(path)
    return re.sub(r'"recorded_at": ?"[^"]*"', "", path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("visible", ["embedded", "not yet embedded", "nothing"])
def test_no_read_tells_a_hidden_memory_from_an_absent_one(tmp_path, visible):
    with Evocant(tmp_path / "a.db", embedder=lengths) as full, Evocant(tmp_path / "b.db", embedder=lengths) as bare:
        full.remember_many(HIDDEN)
        full.feedback("Who sells the kiln?", helpful="secret")
        for memory in (full, bare) if visible != "nothing" else ():
            memory.remember_many(OPEN, defer_vectors=visible != "embedded")
            memory.link("z", "depends_on", "secret", description="kiln sale")
        if visible != "nothing":
            full.link("z", "caused_by", "part_of", evidence=["secret"])
        one, other = full.scoped(reader="staff"), bare.scoped(reader="staff")
        for place, read in enumerate(READS):
            assert outcome(read, one) == outcome(read, other), place
        for name in ("export.jsonl", "export.graphml"):
            assert exported(one, tmp_path / f"a-{name}") == exported(other, tmp_path / f"b-{name}")

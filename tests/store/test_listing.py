import random
from collections import Counter

import pytest

from evocant.analysis.entries import FOREVER
from evocant.model import Link, Memory, Where
from evocant.store import admits, codec

FILTERS = [
    {},
    {"author": "ines"},
    {"author": ["ines", "bo"], "tags": ["kiln", "clay"]},
    {"tags": "kiln", "verified": False},
    {"verified": True, "metadata": {"bay": 1.0}},
    {"id": ["m3", "m4", "absent"], "kind": "note"},
    {"after": "2025-03-01"},
    {"before": "2025-03-01"},
    {"after": "2025-02-01", "before": "2025-05-01", "kind": "note"},
    {"author": "nobody"},
]


def random_memory(rng, number):
    sources = [Link("derived_from", f"m{rng.randrange(number)}")] if number and rng.random() < 0.1 else []
    return Memory(
        f"text {rng.random()}",
        id=f"m{number}",
        kind=rng.choice([None, "note"]),
        author=rng.choice([None, "ines", "bo", "tomas"]),
        tags=rng.sample(["kiln", "clay", "glaze"], rng.randint(0, 3)),
        at=rng.choice([None, f"2025-0{rng.randint(1, 6)}-01"]),
        metadata=rng.choice([{}, {"bay": 1}, {"bay": 2, "row": [1]}]),
        verified=rng.random() < 0.5,
        readers=rng.choice([["*"], ["*"], ["ops"], ["ops", "hr"]]),
        links=[*sources, *[Link("follows", "elsewhere")] * rng.randint(0, 1)],
    )


@pytest.fixture
def churned(data):
    rng = random.Random(0)
    for _ in range(4):
        data.write(random_memory(rng, number) for number in rng.choices(range(60), k=60))
        ids = [memory.id for memory in data.scan()]
        data.link([Link("part_of", "whole", source=id, evidence=rng.sample(ids, 1)) for id in rng.sample(ids, 8)])
        data.unlink(rng.choice(ids))
        data.forget(rng.sample(ids, 3))
    return data


@pytest.mark.parametrize("reader", [None, ("hr",)])
def test_pages_of_any_filter_hold_what_a_scan_would_find(store, churned, reader):
    data = store.namespace(churned.name, reader)
    everything = sorted(data.scan(), key=lambda memory: memory.id)
    for where in map(Where.of, FILTERS):
        paged = []
        while page := data.list(where, limit=3, after=paged[-1].id if paged else None):
            paged += page
        assert paged == data.list(where) == list(filter(where.matches, everything))
    assert data.list(limit=0) == []


@pytest.mark.parametrize("reader", [None, ("hr",), ("guest",)])
def test_the_kept_counts_equal_a_count_of_the_rows(store, churned, rows, reader):
    versions, links = (
        Counter(row[3] == FOREVER for row in rows(churned, kind).values() if admits(row[4], reader))
        for kind in ("passages", "links")
    )
    wanted = {"memories": versions[True], "versions": versions.total(), "links": links[True]}
    assert store.namespace(churned.name, reader).counts() == wanted and all(wanted.values())


def test_forgetting_everything_leaves_no_count_and_no_facet(store, churned):
    churned.forget(memory.id for memory in churned.list())
    with store.database.cursor() as cursor:
        for table in ("evocant_tallies", "evocant_facets"):
            assert cursor.execute(f"SELECT * FROM {table}").fetchall() == []


@pytest.mark.parametrize(
    "where", [{"author": "ines"}, {"kind": "note", "author": "ines"}, {"id": "z"}, {"after": "2025-01-01"}]
)
def test_a_filter_reads_only_the_memories_that_may_pass_it(data, monkeypatch, where):
    data.write(Memory("common", id=f"m{n}", kind="note", at="2024-01-01") for n in range(300))
    data.write([Memory("rare", id="z", kind="note", author="ines", at="2025-06-01")])
    read, decode = [], codec.decode
    monkeypatch.setattr(codec, "decode", lambda *row: read.append(row) or decode(*row))
    assert [memory.id for memory in data.list(Where.of(where), limit=5)] == ["z"]
    assert (data.count(), len(read)) == (301, 1)


def test_a_page_is_filled_however_many_candidates_are_turned_away(data):
    data.write(Memory("common", id=f"m{n:03}", verified=n < 298) for n in range(300))
    assert [memory.id for memory in data.list(Where.of({"verified": False}), limit=2)] == ["m298", "m299"]

import networkx
import pytest

from evocant import Evocant, EvocantError


def fill(memory):
    memory.remember("The ledger runs on SQLite.", id="old", at="2025-01-01")
    memory.remember("The ledger runs on SQLite, in one file.", id="old", at="2025-06-01")
    memory.remember("The ledger moves to PostgreSQL.", id="new", links=[{"relation": "supersedes", "target": "old"}])
    memory.remember("Locks <stalled> the ledger & payouts.\x0b\u2028", id='a"b', readers=["ines"], tags=["ops"])
    memory.link("new", "caused_by", 'a"b', description="Locks")
    memory.link("new", "depends_on", "absent")


@pytest.mark.parametrize("name", ["all.jsonl", "all.jsonl.gz"])
def test_export_then_add_gives_identical_recalls(plain, location, tmp_path, name):
    fill(plain)
    plain.feedback("Why did the ledger move?", helpful=['a"b'])
    assert plain.export(tmp_path / name) == 3
    with Evocant(location, embedder=None) as copy:
        assert copy.add(tmp_path / name).added == [name]
        assert copy.add(tmp_path / name).unchanged == [name]
        for options in ({"now": "2026-01-01"}, {"as_of": "2025-02-01"}):
            original, restored = (each.recall("Why did the ledger move?", **options) for each in (plain, copy))
            assert original.hits and restored == original
        copy.export(tmp_path / f"again-{name}")
    assert (tmp_path / f"again-{name}").read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", ["seen.jsonl", "seen.graphml"])
def test_a_reader_exports_only_what_it_sees(plain, tmp_path, name):
    fill(plain)
    assert plain.scoped(reader="colm").export(tmp_path / name) == 2
    assert "payouts" not in (tmp_path / name).read_text()


def test_graphml_loads_in_another_library(plain, tmp_path):
    fill(plain)
    plain.export(tmp_path / "all.graphml")
    graph = networkx.read_graphml(tmp_path / "all.graphml")
    assert graph.nodes['a"b']["text"].startswith("Locks <stalled> the ledger & payouts.")
    assert graph.nodes["absent"]["absent"] is True
    assert {target: edge["label"] for target, edge in graph["new"].items()} == {
        "old": "supersedes",
        'a"b': "caused_by",
        "absent": "depends_on",
    }


@pytest.mark.parametrize("more", [b"", b'{"memory'])
def test_a_damaged_export_restores_nothing(plain, tmp_path, more):
    fill(plain)
    plain.export(path := tmp_path / "all.jsonl")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:3]) + more)
    other = plain.scoped(namespace="other")
    with pytest.raises(EvocantError, match="cut short"):
        other.add(path)
    assert len(other) == 0


def test_an_export_in_a_synced_folder_does_not_bring_back_the_forgotten(plain, folder):
    fill(plain)
    plain.export(folder({}) / "backup.jsonl")
    plain.forget("old")
    assert "backup.jsonl" in plain.add(folder({})).skipped and plain.get("old") is None


@pytest.mark.parametrize("name", ["plain.db", "no/such/folder.jsonl", "."])
def test_a_bad_destination_is_refused_and_the_store_survives(plain, tmp_path, name):
    fill(plain)
    with pytest.raises(EvocantError):
        plain.export(tmp_path / name)
    assert len(plain) == 3

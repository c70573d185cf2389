import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evocant import Evocant, EvocantError
from evocant.readers import loader


@pytest.fixture
def store(location):
    with Evocant(location, embedder=None) as handle:
        yield handle


def texts(memory):
    return {each.id: each.text for each in memory.list()}


def test_a_second_add_touches_only_what_changed(store, folder):
    root = folder({"a.md": "Tea.", "b.md": "Milk.", "c.md": "Rye."})
    assert store.add(root).added == ["a.md", "b.md", "c.md"]
    report = store.add(folder({"a.md": "Tea.", "b.md": "Oats.", "d.md": "Figs."}))
    assert (report.added, report.updated, report.unchanged) == (["d.md"], ["b.md"], ["a.md", "c.md"])
    assert [len(store.history(id)) for id in ("a.md", "b.md")] == [1, 2]


def test_after_renames_and_swaps_there_is_one_memory_per_file(store, folder):
    contents = {f"{name}.md": f"# {name}" for name in "abcde"}
    root = folder(contents)
    store.add(root)
    for old, new in ("at", "ba", "tb", "dz", "cd"):
        (root / f"{old}.md").rename(root / f"{new}.md")
    report = store.add(root)
    assert report.renamed == {"a.md": "b.md", "b.md": "a.md", "d.md": "c.md", "z.md": "d.md"}
    assert texts(store) == contents and not report.missing
    report = store.add(folder({"z.md": "# d, edited", "c.md": "# new"}), purge=True)
    assert (report.updated, report.added, report.purged) == (["z.md"], ["c.md"], [])
    assert texts(store) == contents | {"d.md": "# d, edited", "notes/c.md": "# new"}


@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.sampled_from("12345"), min_size=1), min_size=2, max_size=5))
def test_whatever_happens_between_runs_a_purging_sync_leaves_one_memory_per_file(tmp_path_factory, states):
    base = tmp_path_factory.mktemp("sync")
    with Evocant(base / "store.db", embedder=None) as memory:
        for state in states:
            shutil.rmtree(base / "notes", ignore_errors=True)
            (base / "notes").mkdir()
            for name, text in state.items():
                (base / "notes" / f"{name}.md").write_text(text)
            memory.add(base / "notes", purge=True)
            assert sorted((each.title, each.text) for each in memory.list()) == sorted(state.items())


def test_a_backup_copy_does_not_take_the_id(plain, folder):
    plain.add(folder({"a.md": "First."}))
    plain.add(folder({"a.md": "Second.", "backup.md": "First."}))
    assert texts(plain) == {"a.md": "Second.", "backup.md": "First."}


def test_deleted_files_are_reported_and_purged_on_request(store, folder):
    root = folder({"a.md": "Tea.", "b.md": "Milk."})
    store.add(root)
    (root / "b.md").unlink()
    assert store.add(root / "a.md", purge=True).purged == []
    assert store.add(root).missing == ["b.md"] and len(store) == 2
    report = store.add(root, purge=True)
    assert (report.purged, report.forgotten, list(texts(store))) == (["b.md"], 1, ["a.md"])
    assert store.add(root).missing == []


def test_an_empty_or_missing_folder_purges_nothing(plain, folder):
    root = folder({"a.md": "Tea."})
    plain.add(root)
    (root / "a.md").unlink()
    assert plain.add(root, purge=True).missing == ["a.md"]
    root.rmdir()
    with pytest.raises(EvocantError, match="Check the path"):
        plain.add(root, purge=True)
    assert len(plain) == 1


def test_removed_records_are_purged_across_batches_but_not_after_a_failed_read(store, folder, monkeypatch):
    monkeypatch.setattr(loader, "BATCH_MEMORIES", 3)
    rows = [{"text": f"Row {number}"} for number in range(10)]
    store.add(folder({"r.json": rows}))
    assert store.add(folder({"r.json": "[{"}), purge=True).failed and len(store) == 10
    report = store.add(folder({"r.json": rows[2:]}))
    assert (report.missing, report.memories, len(store)) == (["r.json"], 0, 10)
    assert store.add(folder({}), purge=True).forgotten == 2
    root = folder({"a.md": "Tea."})
    (root / "r.json").rename(root / "s.json")
    assert store.add(root).renamed == {"s.json": "r.json"}
    (root / "s.json").unlink()
    assert store.add(root, purge=True).forgotten == 8


def test_a_record_that_another_file_holds_is_not_purged(plain, folder):
    root = folder({"a.jsonl": [{"id": "m", "text": "Tea."}], "b.jsonl": [{"id": "m", "text": "Tea.", "tags": ["x"]}]})
    plain.add(root)
    (root / "a.jsonl").unlink()
    assert plain.add(root, purge=True).forgotten == 0


def test_two_folders_do_not_overwrite_each_other(store, folder):
    for name in ("one", "two", "one", "two"):
        chat = [{"role": "user", "content": name}]
        store.add(folder({"README.md": name, "a.md": "[x](README.md)", "c.json": chat}, name))
    found = texts(store)
    assert [found[id] for id in ("README.md", "two/README.md", "c.json#1", "two/c.json#1")] == ["one", "two"] * 2
    assert len(found) == 6 and store.get("two/a.md").links[0].target == "two/README.md"


def test_a_moved_folder_is_the_same_folder(plain, folder, tmp_path):
    root = folder({"a.md": "Tea.", "t.csv": "text\nMilk\n"})
    plain.add(root)
    assert plain.add(shutil.move(root, tmp_path / "moved")).unchanged == ["a.md", "t.csv"]
    assert len(plain) == 2


def test_a_link_finds_a_file_that_arrives_later(plain, folder):
    plain.add(folder({"a.md": "See [[Kettle]]."}))
    plain.add(folder({"kit/Kettle.md": "Steel."}))
    assert plain.get("a.md").links[0].target == "kit/Kettle.md"


def test_secrets_are_not_swallowed(plain, folder):
    outside = folder({"key.txt": "secret"}, "outside")
    secrets = (".env.txt", ".hidden/a.md", "build/a.md", "docs/x.local.md", "docs/sub/draft.md", "docs/private/a.md")
    rules = {".gitignore": "build/\n*.local.md\n!keep.local.md\n/docs/private\n", "docs/sub/.gitignore": "/draft.md"}
    root = folder(dict.fromkeys(secrets, "secret") | rules | {"docs/keep.local.md": "a", "docs/draft.md": "b"})
    (root / "link.txt").symlink_to(outside / "key.txt")
    os.mkfifo(root / "pipe.txt")
    assert plain.add(root).added == ["docs/draft.md", "docs/keep.local.md"]
    (root / ".git").mkdir()
    assert plain.scoped(namespace="inner").add(root / "docs").added == ["draft.md", "keep.local.md"]


def test_bad_files_are_named_and_do_not_stop_the_rest(plain, folder):
    bad = {
        "a.pdf": b"%PDF-1.7 cut",
        "b.docx": b"PK",
        "c.json": "{",
        "d.txt": b"\0\1",
        "e.jsonl.gz": b"no",
        "f.zip": "x",
    }
    report = plain.add(folder(bad | {"good.md": "Tea.", "photo.png": b"x", "empty.md": ""}))
    assert (report.added, set(report.failed), set(report.skipped)) == (["good.md"], set(bad), {"photo.png", "empty.md"})
    assert set(plain.add(folder({})).failed) == set(bad)


def test_a_file_that_the_reader_may_not_write_does_not_stop_the_rest(plain, folder):
    plain.remember("Private.", id="a.md", readers=["ines"])
    report = plain.scoped(reader="colm").add(folder({"a.md": "Mine.", "b.md": "Tea."}))
    assert (list(report.failed), report.added, plain.get("a.md").text) == (["a.md"], ["b.md"], "Private.")


def test_options_are_remembered_until_they_are_given_again(plain, folder):
    plain.add(folder({"t.csv": "k,words\n1,Tea\n"}), columns={"id": "k", "text": "words"}, tags="kit", readers="ines")
    plain.add(folder({"t.csv": "k,words\n1,Tea\n2,Milk\n"}))
    assert (plain.get("2").tags, plain.get("2").readers) == (("kit",), ("ines",))
    plain.add(folder({}), readers="colm")
    assert plain.get("1").readers == ("colm",)


def test_an_interrupted_add_resumes(plain, folder, monkeypatch):
    def interrupt(stage, done, total):
        if done > 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loader, "BATCH_MEMORIES", 3)
    root = folder({"t.csv": "id,text\n" + "".join(f"{number},Row\n" for number in range(10))})
    with pytest.raises(KeyboardInterrupt):
        plain.add(root, progress=interrupt)
    plain.add(root)
    assert {memory.id: memory.version for memory in plain.list()} == {str(number): 1 for number in range(10)}


def test_vectors_that_were_left_out_are_filled_by_the_next_add(memory, folder):
    root = folder({"a.md": "Tea."})
    assert memory.add(root, defer_vectors=True).embedded == 0
    assert memory.add(root).embedded == 1


@pytest.mark.parametrize("options", [{"format": "xls"}, {"colums": {}}, {"encoding": "rot13"}, {"readers": []}])
def test_wrong_options_are_refused(plain, folder, options):
    with pytest.raises(EvocantError):
        plain.add(folder({"a.md": "Tea."}), **options)


@pytest.mark.parametrize("batch", [1, 2, 1000])
def test_a_table_s_name_is_forgotten_with_its_last_row(store, folder, monkeypatch, batch):
    monkeypatch.setattr(loader, "BATCH_MEMORIES", batch)
    root = folder({"layoffs.csv": "id,text\n1,Tea.\n2,Milk.\n3,Rye.\n"})
    store.add(root)
    store.forget("3", "2")
    assert store.add(root).unchanged == ["layoffs.csv"]
    store.forget("1")
    assert store.store.namespace("default").sources.read(str(root)) == {}


def test_forgetting_a_row_keeps_its_file_s_readers(plain, folder):
    plain.add(folder({"pay.csv": "id,text\n1,Tea.\n2,Milk.\n"}), readers=["team-1"])
    plain.forget("1")
    plain.add(folder({"pay.csv": "id,text\n2,Milk.\n3,Rye.\n"}))
    assert plain.get("3").readers == ("team-1",)


@pytest.mark.parametrize("field", ["id", "readers"])
@pytest.mark.parametrize(
    ("name", "content"), [("pay.csv", "text,Team\nTea.,hr\n"), ("pay.jsonl", '{"text": "Tea.", "Team": "hr"}\n')]
)
def test_a_misspelt_column_of_ids_or_readers_stores_nothing(plain, folder, field, name, content):
    path = folder({name: content}) / name
    with pytest.raises(EvocantError, match="Taem"):
        plain.add(path, columns={field: "Taem"})
    assert len(plain) == 0
    assert plain.add(path, columns={field: "team"}).memories == 1


@pytest.mark.parametrize("order", [(".", "sub", "."), ("sub", ".", "sub"), ("sub/a.md", ".", "sub/t.csv")])
def test_a_file_reached_through_a_folder_above_or_below_is_stored_once(plain, folder, order):
    root = folder({"top.md": "Rye.", "sub/a.md": "Tea.", "sub/t.csv": "text\nMilk."})
    for path in order:
        plain.add(root / path, purge=True)
    assert sorted(texts(plain).values()) == ["Milk.", "Rye.", "Tea."]
    (root / "sub/a.md").unlink()
    assert plain.add(root, purge=True).purged == ["sub/a.md"]
    assert sorted(texts(plain).values()) == ["Milk.", "Rye."]


def test_a_folder_above_does_not_purge_what_it_ignores_and_was_added_by_itself(plain, folder):
    root = folder({".gitignore": "b.md", "sub/a.md": "Tea.", "sub/b.md": "Milk."})
    plain.add(root / "sub")
    assert plain.add(root, purge=True).purged == []
    assert texts(plain) == {"a.md": "Tea.", "b.md": "Milk."}


def test_equal_files_that_move_together_keep_their_own_ids(plain, folder):
    root = folder(dict.fromkeys(("x/a.md", "x/b.md", "x/c.md"), "Same."))
    plain.add(root)
    (root / "x").rename(root / "y")
    (root / "y/c.md").rename(root / "y/0.md")
    assert plain.add(root).renamed == {"y/0.md": "x/c.md", "y/a.md": "x/a.md", "y/b.md": "x/b.md"}


def test_a_file_that_is_not_read_gets_advice_and_no_warning(plain, folder):
    report = plain.add(folder({"a.xlsx": b"PK", "b.csv": "Caf\xe9,Price\n1,2".encode("cp1252")}))
    assert "CSV" in report.skipped["a.xlsx"] and "b.csv" in report.skipped and not report.warnings


def test_text_given_as_a_path_is_pointed_to_remember(plain):
    with pytest.raises(EvocantError, match="use remember") as raised:
        plain.add("Ines likes tea. " * 50)
    assert len(str(raised.value)) < 250

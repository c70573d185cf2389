import gc
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from evocant.analysis import Analysis, Encoder, passage_texts
from evocant.loading import Writer
from evocant.model import InputError, Link, Memory, StoreError
from evocant.store import Store, migrations, reanalysis, scope
from evocant.store.sql import Statement

EIGHT_WRITERS = """
import multiprocessing, sys
from evocant.model import Memory
from evocant.store import Store

def write(name):
    start.wait()
    with Store(sys.argv[1]) as store:
        for n in range(100):
            store.namespace("team").write([Memory("text", id=f"{name}-{n}")])

fork = multiprocessing.get_context("fork")
start = fork.Barrier(8)
writers = [fork.Process(target=write, args=(name,)) for name in range(8)]
[writer.start() for writer in writers]
[writer.join() for writer in writers]
sys.exit(any(writer.exitcode for writer in writers))
"""


@contextmanager
def unprivileged():
    """File modes mean nothing to root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_eight_processes_that_start_together_on_a_new_store_all_keep_their_writes(location):
    subprocess.run([sys.executable, "-c", EIGHT_WRITERS, location], check=True)
    with Store(location) as store:
        assert (store.namespace("team").count(), store.namespace("team").change()) == (800, 800)


def test_threads_share_one_store(data):
    def work(n):
        data.write([Memory(f"version {n}", id="shared"), Memory("text", id=f"own-{n}")])
        return data.get(f"own-{n}") is not None

    with ThreadPoolExecutor(24) as threads:
        assert all(threads.map(work, range(48)))
    assert [memory.version for memory in data.history("shared")] == list(range(1, 49))


def test_the_default_store_is_private_and_in_the_user_s_data_folder():
    with Store() as store:
        store.namespace("a").write([Memory("text")])
        assert store.path.is_relative_to(os.environ["XDG_DATA_HOME"]) and store.location == str(store.path)
        assert {file.stat().st_mode & 0o777 for file in store.path.parent.iterdir()} == {0o600}
    with pytest.raises(StoreError, match="closed"):
        store.namespace("a").count()


def test_a_path_may_hold_any_character(tmp_path):
    with Store(tmp_path / "new folder" / "100% ü?mode=ro#.db") as store:
        store.namespace("a").write([Memory("text")])
    assert [file.name for file in store.path.parent.iterdir()] == ["100% ü?mode=ro#.db"]


@pytest.mark.parametrize(
    "location", [":memory:", "", "a\0b", 7, "mysql://u:hunter2@h/d", Path("postgresql://u:hunter2@h")]
)
def test_a_location_that_is_neither_a_file_nor_postgresql_is_refused(location):
    with pytest.raises(InputError) as raised:
        Store(location)
    assert "hunter2" not in str(raised.value)


def test_a_file_that_is_not_a_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Dear diary, " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file in before:
        with pytest.raises(StoreError, match="not an evocant store"):
            Store(file)
    for path, words in [(tmp_path, "not a file"), (tmp_path / "notes.txt" / "x.db", "Cannot create")]:
        with pytest.raises(StoreError, match=words):
            Store(path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_truncated_store_is_reported_as_damaged(tmp_path):
    Store(tmp_path / "store.db").close()
    os.truncate(tmp_path / "store.db", 20_000)
    with pytest.raises(StoreError, match="damaged"):
        Store(tmp_path / "store.db")


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written(folder_mode):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store.db")
        with Store(path) as store:
            store.namespace("a").write([Memory("text", id="a")])
        path.chmod(0o444)
        path.parent.chmod(folder_mode)
        with unprivileged(), Store(path) as store:
            assert store.read_only and store.namespace("a").get("a").text == "text"
            with pytest.raises(StoreError, match="read-only"):
                store.namespace("a").forget(["a"])
        assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_fails_the_write_and_loses_nothing(tmp_path):
    with Store(tmp_path / "store.db") as store:
        data, large = store.namespace("a"), Memory("text", metadata={"padding": "x" * 500_000})
        data.write([Memory("kept", id="a")])
        with store.database.cursor() as cursor:
            cursor.execute("PRAGMA max_page_count = 1").fetchall()  # SQLite then fails as it does on a full disk
        with pytest.raises(StoreError, match="disk is full"):
            data.write([Memory("small"), large])
        assert [memory.id for memory in data.list()] == ["a"]
        cursor.execute("PRAGMA max_page_count = 100000").fetchall()
        data.write([large])
        assert data.count() == 2


def test_a_migration_runs_once_and_whole_and_older_code_then_refuses_the_store(data, location, monkeypatch):
    def add_table(session):
        session.cursor.execute("CREATE TABLE added (x integer)")

    def fail(session):
        raise RuntimeError

    data.write([Memory("text", id="a")])
    with monkeypatch.context() as newer:
        newer.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, add_table, fail])
        with pytest.raises(RuntimeError):
            Store(location)
        migrations.MIGRATIONS.pop()
        for _ in range(2):
            with Store(location) as store:
                assert store.namespace("team").count() == 1
    with pytest.raises(StoreError, match=r"newer evocant.*Upgrade"):
        Store(location)


def test_a_new_analysis_is_applied_on_opening_and_keeps_the_vectors_that_still_fit(data, location, rows, monkeypatch):
    writer = Writer(data, Encoder(lambda texts: [[1.0, len(text)] for text in texts]))
    writer.remember_many([Memory("same", id="a", links=[Link("follows", "b")]), Memory("split anew", id="b")])
    with data.feed() as before:
        vector = rows(data)[0][7]
    for module in (reanalysis, scope):
        monkeypatch.setattr(module, "ANALYSIS_VERSION", 10**6)
    for name in ("analyse", "analyse_link"):
        monkeypatch.setattr(reanalysis, name, lambda _: Analysis(b"entries", b"keys"))
    monkeypatch.setattr(reanalysis, "passage_texts", lambda m: passage_texts(m) if m.id == "a" else m.text.split())
    with Store(location) as store, store.namespace("team").feed() as after:
        assert after.generation != before.generation
    assert [row[5:] for row in rows(data, since=before.change).values()] == [
        (b"entries", b"keys", vector),
        (b"entries", b"keys", None),
    ]
    assert (rows(data, "links")[1][5], data.vectors.missing()) == (b"entries", [2])
    monkeypatch.undo()
    with pytest.raises(StoreError, match="Another version"):
        data.write([Memory("from a worker that still runs the old code")])


def test_no_lookup_by_key_or_by_change_reads_a_whole_namespace(tmp_path):
    keyed = re.compile(r"json_each|_(versions|links)\.(change|number|source) [=>] \?|notes\.topic = ")
    with Store(tmp_path / "store.db") as store, store.database.cursor() as cursor:
        compiled = [each.compiled(store.database.dialect) for each in gc.get_objects() if type(each) is Statement]
        lookups = [(sql, parameters) for sql, parameters, _ in compiled if keyed.search(sql)]
        assert len(lookups) > 30
        for sql, parameters in lookups:
            plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}", [None] * len(parameters)).fetchall())
            assert not re.search(r"SCAN evocant|\(namespace=\?( AND kind=\?)?\)", plan), sql

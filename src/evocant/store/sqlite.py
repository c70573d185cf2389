"""A store in one SQLite file, with a write-ahead log, shared by any number of threads and processes.

Erased rows are zeroed in place (see `schema`), but their old pages stay in the log until a checkpoint empties it, and
an open read can hold that up. So a purge is counted in the settings: `purges` when it commits, `purged` once the log
is empty. Whoever finds the two apart finishes the job.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import delete
from sqlalchemy.dialects import sqlite

from evocant.model import StoreError
from evocant.store import schema
from evocant.store.database import SETTINGS, WAIT_SECONDS, Database, Session
from evocant.store.sql import Statement

_PRAGMAS = (
    "secure_delete = ON",
    "temp_store = MEMORY",
    "cache_size = -32000",
    "journal_size_limit = 67108864",
    "wal_autocheckpoint = 400",  # the log is then soon reused, and a file that need not grow is quicker to sync
)
_RETRY_SECONDS = 1.0
_SWEEPS = [Statement(delete(table).where(~used)) for table, used in schema.ERASABLE.items()]
_ADVICE = {
    sqlite3.SQLITE_NOTADB: "is not an evocant store. Check the path, or give a new one",
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow, because the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that its disk is not full or failing, and try again",
    sqlite3.SQLITE_READONLY: "is read-only. Make the file and its folder writable, or work on a copy",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it is a file, and that you may use it and its folder",
    sqlite3.SQLITE_BUSY: "stayed locked by another writer. Try again when that one has finished",
}


class _Cursor(sqlite3.Cursor):
    durable: bool | None = None  # how its connection is set to commit


class SQLite(Database):
    dialect = sqlite.dialect()
    failure = sqlite3.Error
    path: Path

    def __init__(self, path: Path) -> None:
        super().__init__(connections=64)
        self.path, self.location = path, str(path)
        self._log = Path(f"{path}-wal")
        self._retry: threading.Timer | None = None
        try:
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    path.touch(mode=0o600, exist_ok=False)  # SQLite gives its side files the same mode
        except OSError as error:
            raise StoreError(f"Cannot create the store {path}: {error.strerror}. Choose another place.") from error
        if not path.is_file():
            raise StoreError(f"{path} is not a file. Give the path of a store file, such as {path / 'memory.db'}.")
        folder_writable = os.access(path.parent, os.W_OK, effective_ids=os.access in os.supports_effective_ids)
        file_writable = os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)
        self.read_only = not (folder_writable and file_writable)
        # With no log there is no writer, and a read-only open must not leave read-only side files behind.
        mode = "mode=rw" if not self.read_only else "mode=ro" if self._log.exists() else "immutable=1"
        self._uri = f"{path.as_uri()}?{mode}"

    @contextmanager
    def writing(self, namespace: str | None, *, durable: bool = True) -> Iterator[Session]:
        if self.read_only:
            raise StoreError(f"{self.path} {_ADVICE[sqlite3.SQLITE_READONLY]}.")
        with self._turn(), super().writing(namespace, durable=durable) as session:
            yield session

    def flush(self) -> None:
        with suppress(FileNotFoundError), self._log.open("rb+") as log:  # SQLite holds no lock on this file
            os.fsync(log)

    def begin_purge(self, session: Session) -> None:
        session.set("purges", session.settings().get("purges", 0) + 1)

    def note_moves(self, session: Session) -> None:
        session.set("moves", session.settings().get("moves", 0) + 1)

    def purge_pending(self) -> bool:
        settings = dict(self.query(SETTINGS))
        return bool(settings.get("purges", 0) > settings.get("purged", 0))

    def finish_purge(self) -> None:
        """Never raises, since the caller's own write has committed: a purge that is held up is tried again soon."""
        if self.read_only or self.closed:
            return
        with suppress(StoreError):
            if not self.purge_pending() or self._purge(patience=0.05 if self._retry else 2.0):
                self._retry = None
                return
        if self._retry is None or self._retry is threading.current_thread() or not self._retry.is_alive():
            self._retry = threading.Timer(_RETRY_SECONDS, self.finish_purge)
            self._retry.daemon = True
            self._retry.start()

    def compact(self) -> None:
        with self.writing(None) as session:
            if sum(session.run(sweep) for sweep in _SWEEPS):
                self.note_moves(session)
            self.begin_purge(session)
        self.finish_purge()

    def close(self) -> None:
        self.finish_purge()
        if self._retry:
            self._retry.cancel()
        self.disconnect()

    def tables(self, session: Session) -> list[str]:
        return [name for (name,) in session.cursor.execute("SELECT name FROM sqlite_master").fetchall()]

    def prepare(self, session: Session) -> None:
        pass

    def tune(self, session: Session) -> None:
        """Tell the planner that a namespace is large and a key selective. Left to guess, it scans the namespace."""
        session.cursor.execute("ANALYZE sqlite_master")
        session.cursor.execute("DELETE FROM sqlite_stat1")
        for table in (table for table in schema.metadata.sorted_tables if table.columns[0].name == "namespace"):
            for _, index, _, origin, _ in session.cursor.execute(f"PRAGMA index_list({table.name})").fetchall():
                columns = [row[2] for row in session.cursor.execute(f"PRAGMA index_info({index})").fetchall()]
                rows = ["1000000" if name in ("namespace", "kind") else "2" for name in columns]
                name = table.name if origin == "pk" and table not in schema.ERASABLE else index
                stat = " ".join(["1000000", *rows[:-1], "1"])
                session.cursor.execute("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", (table.name, name, stat))
        session.cursor.execute("ANALYZE sqlite_master")

    def _purge(self, patience: float) -> bool:
        settings = dict(self.query(SETTINGS))
        with self._turn(), self.cursor() as cursor:
            if settings.get("moves", 0) > settings.get("tidied", 0):  # moved rows leave copies that only this removes
                cursor.executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
                self._record(cursor, "tidied", settings["moves"])
            cursor.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")
            try:
                held_up = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
            if not held_up:
                self._record(cursor, "purged", settings["purges"])
        return not held_up

    def _record(self, cursor: Any, name: str, value: int) -> None:
        self._begin_writing(cursor, None, durable=False)
        Session(self, cursor, "", None).set(name, value)
        cursor.connection.commit()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Threads queue here, because SQLite's own wait polls, and so is slow and unfair."""
        if self._process != os.getpid():
            self._start_pool()
        if not self._writer.acquire(timeout=WAIT_SECONDS):
            raise StoreError(f"{self.path} {_ADVICE[sqlite3.SQLITE_BUSY]}.")
        try:
            yield
        finally:
            self._writer.release()

    def _start_pool(self) -> None:
        self._writer = threading.Lock()
        super()._start_pool()

    def _connect(self) -> sqlite3.Cursor:
        connection = sqlite3.connect(self._uri, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}").fetchall()
            names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if not self.read_only and (not names or schema.settings.name in names):  # another's file is left alone
                _use_log(connection)
        except sqlite3.Error:
            connection.close()
            raise
        return connection.cursor(_Cursor)

    def _begin_reading(self, cursor: Any) -> None:
        cursor.execute("BEGIN")

    def _begin_writing(self, cursor: Any, namespace: str | None, durable: bool) -> None:
        if cursor.durable != durable:
            cursor.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            cursor.durable = durable
        cursor.execute("BEGIN IMMEDIATE")

    def _explain(self, error: Exception) -> StoreError:
        advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return StoreError(f"{self.path} {advice}." if advice else f"The store {self.path} failed: {error}.")


def _use_log(connection: sqlite3.Connection) -> None:
    """Changing the journal mode does not wait for other processes that are opening the same new file."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return

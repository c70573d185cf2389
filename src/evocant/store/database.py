"""What the two databases share: a pool of connections, transactions, and the translation of errors."""

import os
import queue
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Table, bindparam, delete, insert, select
from sqlalchemy.engine import Dialect

from evocant.model import StoreError
from evocant.store.audiences import admits
from evocant.store.schema import settings
from evocant.store.sql import Statement

WAIT_SECONDS = 120
T = TypeVar("T")

SETTINGS = Statement(select(settings))
_UNSET = Statement(delete(settings).where(settings.c.name == bindparam("name")))


@cache
def insertion(table: Table) -> Statement:
    return Statement(insert(table))


class Session:
    """One transaction, on one namespace and for one reader."""

    def __init__(self, database: "Database", cursor: Any, namespace: str, reader: tuple[str, ...] | None) -> None:
        self.database, self.cursor, self.namespace, self.reader = database, cursor, namespace, reader

    def sees(self, audience: str) -> bool:
        return admits(audience, self.reader)

    def rows(self, statement: Statement, **given: Any) -> list[Any]:
        found: list[Any] = self._execute(statement, given).fetchall()
        return found

    def column(self, statement: Statement, **given: Any) -> list[Any]:
        return [row[0] for row in self._execute(statement, given).fetchall()]

    def run(self, statement: Statement, **given: Any) -> int:
        """Returns how many rows were affected."""
        return int(self._execute(statement, given).rowcount)

    def _execute(self, statement: Statement, given: dict[str, Any]) -> Any:
        given["ns"] = self.namespace
        return self.cursor.execute(*statement.bind(self.database.dialect, given))

    def run_many(self, statement: Statement, each: Iterable[Mapping[str, Any]]) -> None:
        dialect = self.database.dialect
        if values := [statement.bind(dialect, {"ns": self.namespace, **given})[1] for given in each]:
            self.cursor.executemany(statement.compiled(dialect).sql, values)

    def insert(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Each row has every column of the table, in order."""
        if rows:
            self.database.insert(self.cursor, table, rows)

    def settings(self) -> dict[str, int]:
        return dict(self.rows(SETTINGS))

    def set(self, name: str, value: int) -> None:
        self.run(_UNSET, name=name)
        self.insert(settings, [(name, value)])


class Database(ABC):
    """Connections are opened on demand, up to `connections`, and the one used last is used next."""

    dialect: Dialect
    failure: type[Exception]  # the base of the driver's errors
    location: str
    path: Path | None = None
    read_only = False

    def __init__(self, connections: int) -> None:
        self.closed = False
        self._size = connections
        self._inherited: list[Any] = []
        self._idle: deque[Any] = deque()
        self._start_pool()

    def query(self, statement: Statement, **given: Any) -> list[tuple[Any, ...]]:
        """One read outside any transaction: a single round trip."""
        sql, values = statement.bind(self.dialect, given)
        try:
            cursor, rows = self._take(lambda cursor: cursor.execute(sql, values).fetchall())
        except self.failure as error:
            raise self._explain(error) from None
        self._give(cursor)
        return rows  # type: ignore[no-any-return]

    @contextmanager
    def reading(self, namespace: str = "", reader: tuple[str, ...] | None = None) -> Iterator[Session]:
        """A transaction that sees one instant, and blocks nobody."""
        with self.cursor(self._begin_reading) as cursor:
            yield Session(self, cursor, namespace, reader)
            cursor.connection.commit()

    @contextmanager
    def writing(self, namespace: str | None, *, durable: bool = True) -> Iterator[Session]:
        """A transaction that holds the write lock of a namespace, or with None that of the whole store."""
        with self.cursor(lambda cursor: self._begin_writing(cursor, namespace, durable)) as cursor:
            yield Session(self, cursor, namespace or "", None)
            cursor.connection.commit()

    @contextmanager
    def cursor(self, begin: Callable[[Any], object] = lambda _: None) -> Iterator[Any]:
        """A pooled cursor. If the block raises, its transaction is rolled back."""
        try:
            cursor, _ = self._take(begin)
            try:
                yield cursor
            except BaseException:
                self._give(cursor if self._recover(cursor) else None)
                raise
            self._give(cursor)
        except self.failure as error:
            raise self._explain(error) from None

    def close(self) -> None:
        self.disconnect()

    def disconnect(self) -> None:
        self.closed = True
        self._drop_idle()

    def _start_pool(self) -> None:
        self._inherited += self._idle  # a forked child may neither use its parent's connections nor close them
        self._idle = deque()
        self._process = os.getpid()
        self._slots: queue.SimpleQueue[None] = queue.SimpleQueue()
        for _ in range(self._size):
            self._slots.put(None)

    def _take(self, first: Callable[[Any], T]) -> tuple[Any, T]:
        """A cursor on which `first` has run. An idle connection that turns out to be dead is replaced."""
        if self.closed:
            raise StoreError(f"The store {self.location} is closed. Open it again.")
        if self._process != os.getpid():
            self._start_pool()
        try:
            self._slots.get(timeout=WAIT_SECONDS)
        except queue.Empty:
            raise StoreError(f"All {self._size} connections to {self.location} stayed busy. Try again.") from None
        while True:
            cursor, reused = None, True
            try:
                try:
                    cursor = self._idle.pop()
                except IndexError:
                    cursor, reused = None, False
                cursor = cursor or self._connect()
                return cursor, first(cursor)
            except BaseException as error:
                alive = cursor is not None and self._recover(cursor)
                if alive or not reused or not isinstance(error, self.failure):
                    self._give(cursor if alive else None)
                    raise

    def _give(self, cursor: Any) -> None:
        if cursor is not None:
            self._idle.append(cursor)
        self._slots.put(None)
        if self.closed:
            self._drop_idle()

    def _recover(self, cursor: Any) -> bool:
        """Roll back, and say whether the connection can be used again."""
        try:
            cursor.connection.rollback()
        except self.failure:
            cursor.connection.close()
            return False
        return True

    def _drop_idle(self) -> None:
        while self._process == os.getpid():
            try:
                self._idle.pop().connection.close()
            except IndexError:
                return

    # What each database does in its own way

    def insert(self, cursor: Any, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        cursor.executemany(insertion(table).compiled(self.dialect).sql, rows)

    def pack_vector(self, vector: bytes) -> object:
        """Little-endian float16 values, as the vector column takes them."""
        return vector

    def unpack_vector(self, stored: bytes) -> bytes:
        return stored

    def flush(self) -> None:  # noqa: B027
        """Make durable the commits that were allowed not to be."""

    def begin_purge(self, session: Session) -> None:  # noqa: B027
        """Note, in a transaction that erases, that the erased bytes may still lie in the database's own files."""

    def note_moves(self, session: Session) -> None:  # noqa: B027
        """Note that a transaction deletes or resizes rows of the erasable tables."""

    def finish_purge(self) -> None:  # noqa: B027
        """Clear the database's own files of what was erased, if that is still to do."""

    def purge_pending(self) -> bool:
        return False

    @abstractmethod
    def tables(self, session: Session) -> list[str]:
        """The names of the tables that tell whether a store is here."""

    @abstractmethod
    def prepare(self, session: Session) -> None:
        """Do what must come before the tables are created."""

    @abstractmethod
    def tune(self, session: Session) -> None:
        """Do what must come after."""

    @abstractmethod
    def compact(self) -> None: ...

    @abstractmethod
    def _connect(self) -> Any:
        """A cursor on a new connection in autocommit mode."""

    @abstractmethod
    def _begin_reading(self, cursor: Any) -> None: ...

    @abstractmethod
    def _begin_writing(self, cursor: Any, namespace: str | None, durable: bool) -> None: ...

    @abstractmethod
    def _explain(self, error: Exception) -> StoreError: ...

"""The storage of the learning log. What an entry means is the business of `evocant.learning`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from evocant.model import checks, limits
from evocant.store import notes, reading
from evocant.store.codec import key
from evocant.store.database import Session
from evocant.store.schema import LOG, namespaces, texts
from evocant.store.schema import notes as table
from evocant.store.scope import Scope, Transaction
from evocant.store.sql import BATCH, Statement, among, batches, beside, here

_OF_LOG = here(table), table.c.kind == LOG
_WHOLE = select(table.c.number, beside(texts.c.body, table), beside(texts.c.vector, table)).where(*_OF_LOG)
_AFTER = Statement(_WHOLE.where(table.c.number > bindparam("after")).order_by(table.c.number).limit(BATCH))
_THESE = Statement(_WHOLE.where(among(table.c.number, "numbers")).order_by(table.c.number))
_NUMBERS = Statement(select(table.c.number).where(*_OF_LOG))
_STATE = Statement(select(namespaces.c.last_entry, namespaces.c.removed_entries).where(here(namespaces)))


@dataclass(frozen=True)
class LogEntry:
    """`author` is the writer's principals, or None for the owner.

    Numbers start at 1 and are never reused. A restore keeps them unless the log already has entries; it always
    keeps `at`.
    """

    number: int
    entry: dict[str, Any]
    ids: tuple[str, ...]
    cue: str | None
    vector: bytes | None
    author: tuple[str, ...] | None
    at: datetime

    def body(self) -> bytes:
        return json.dumps([self.entry, self.ids, self.cue, self.author, self.at.isoformat()]).encode()

    def identity(self) -> str:
        """The same in every store. `to` is left out: it names another entry by its number, which a restore may move."""
        return key(replace(self, entry={name: said for name, said in self.entry.items() if name != "to"}).body())


class LogState(NamedTuple):
    """`last` is the highest number given out. When `removed` moves, `forget` has purged entries."""

    last: int
    removed: int


class Log:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def append(
        self, entry: Mapping[str, Any], ids: Iterable[str] = (), cue: str | None = None, vector: bytes | None = None
    ) -> int:
        """Record an entry that is purged with any of `ids`, which the reader must see. Returns its number."""
        given = checks.json_object("entry", entry), checks.labels("ids", ids)
        asked = None if cue is None else checks.text("cue", cue, limits.CUE_CHARACTERS)
        with self._scope.writing() as transaction:
            reading.require_visible(transaction, given[1])
            return add(transaction, LogEntry(0, *given, asked, vector, self._scope.reader, datetime.now(UTC)))

    def read(self, after: int = 0) -> list[LogEntry]:
        """The entries past number `after`, in order, whoever the reader is."""
        return list(self.stream(after))

    def stream(self, after: int = 0) -> Iterator[LogEntry]:
        """The same, one at a time, from one consistent read."""
        with self._scope.reading() as session:
            yield from entries(session, after)

    def naming(self, id: str) -> list[LogEntry]:
        """The entries that would be purged with a memory, in order, whoever the reader is."""
        with self._scope.reading() as session:
            numbers = sorted(notes.mentioning(session, LOG, [key(id)]))
            return [_entry(*row) for batch in batches(numbers) for row in session.rows(_THESE, numbers=batch)]

    def numbers(self) -> list[int]:
        """Those of the entries that have not been purged."""
        return [number for (number,) in self._scope.database.query(_NUMBERS, ns=self._scope.namespace)]

    def state(self) -> LogState:
        """One small read that says whether the log has grown or lost entries."""
        found = self._scope.database.query(_STATE, ns=self._scope.namespace)
        return LogState(*found[0]) if found else LogState(0, 0)


def add(transaction: Transaction, entry: LogEntry) -> int:
    state = transaction.state
    state.last_entry = max(state.last_entry + 1, entry.number)
    transaction.touch()
    note = notes.Note(entry.identity(), "", entry.body(), entry.ids, entry.vector)
    notes.add(transaction, LOG, {state.last_entry: note})
    return state.last_entry


def number_of(session: Session, entry: LogEntry) -> int | None:
    """The number under which the log already holds an entry."""
    return min(notes.find(session, LOG, entry.identity()), default=None)


def entries(session: Session, after: int) -> Iterator[LogEntry]:
    while rows := session.rows(_AFTER, after=after):
        yield from starmap(_entry, rows)
        after = rows[-1][0]


def _entry(number: int, body: bytes, vector: bytes) -> LogEntry:
    entry, ids, cue, author, at = json.loads(body.decode())
    who = tuple(author) if author else None
    return LogEntry(number, entry, tuple(ids), cue, vector or None, who, datetime.fromisoformat(at))

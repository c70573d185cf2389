"""Transactions on one namespace.

A writer holds the namespace's lock from before it reads the change number until after it commits. So change numbers
commit in order, and the feed cannot skip a transaction that commits late.
"""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from sqlalchemy import bindparam, select, update

from evocant.analysis import ANALYSIS_VERSION
from evocant.model import StoreError, checks
from evocant.store.database import Database, Session
from evocant.store.schema import namespaces
from evocant.store.sql import Statement, here
from evocant.store.tallies import Tally

_FIELDS = list(namespaces.c)[1:]
_READ = Statement(select(*_FIELDS).where(here(namespaces)))
_SAVE = Statement(update(namespaces).where(here(namespaces)).values({c: bindparam(c.name) for c in _FIELDS}))


def new_generation() -> str:
    return secrets.token_hex(8)


@dataclass
class State:
    """A namespace's counters. `last_forget` is the change at which its snapshots were last cleared of deleted rows."""

    change: int = 0
    analysis: int = field(default_factory=lambda: ANALYSIS_VERSION)
    next_number: int = 0
    next_note: int = 0
    last_entry: int = 0
    removed_entries: int = 0
    last_forget: int = 0
    generation: str = field(default_factory=new_generation)
    space: bytes | None = None

    @classmethod
    def read(cls, session: Session) -> Self | None:
        found = session.rows(_READ)
        return cls(*found[0]) if found else None


class Transaction(Session):
    """A session that holds the write lock. Rows that it writes or alters carry the number that `touch` returns."""

    def __init__(self, session: Session, reader: tuple[str, ...] | None) -> None:
        super().__init__(session.database, session.cursor, session.namespace, reader)
        stored = State.read(self)
        self.state = stored or State()
        self.now = checks.microseconds(datetime.now(UTC))
        self.rows_written, self.tally = 0, Tally()
        self._is_new, self._before = stored is None, dict(vars(self.state))
        self._change = self.state.change + 1

    def touch(self, rows: int = 0) -> int:
        self.rows_written += rows
        self.state.change = self._change
        return self._change

    def take_number(self) -> int:
        self.state.next_number += 1
        return self.state.next_number - 1

    def save(self) -> None:
        self.tally.save(self)
        state = vars(self.state)
        if state != self._before and self._is_new:
            self.insert(namespaces, [(self.namespace, *state.values())])
        elif state != self._before:
            self.run(_SAVE, **state)


@dataclass(frozen=True)
class Scope:
    database: Database
    namespace: str
    reader: tuple[str, ...] | None

    def reading(self) -> AbstractContextManager[Session]:
        return self.database.reading(self.namespace, self.reader)

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Transaction]:
        with self.database.writing(self.namespace, durable=durable) as session:
            transaction = Transaction(session, self.reader)
            if transaction.state.analysis != ANALYSIS_VERSION:
                raise StoreError(
                    f"Another version of evocant has analysed {self.database.location} since this process opened it. "
                    "Run the same version everywhere, and open the store again."
                )
            yield transaction
            transaction.save()
        if durable:
            self.database.finish_purge()

"""Reads of memories and links. What is hidden from the session's reader is left out, just as if it were absent."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Table, bindparam, select, union

from evocant.analysis.entries import FOREVER
from evocant.model import Link, Memory, NotFoundError, checks
from evocant.store import codec, schema
from evocant.store.codec import key
from evocant.store.database import Session
from evocant.store.schema import contents, versions
from evocant.store.scope import Scope
from evocant.store.sql import BATCH, Statement, among, batches, beside, for_each, here

_v, _l = versions.c, schema.links.c
_CURRENT = _v.until == FOREVER


class Head(NamedTuple):
    """A memory's current version."""

    number: int
    first: int
    version: int
    recorded: int
    readers: str
    audience: str


def _bodies(table: Table, *columns: str) -> Statement:
    chosen = select(table.c.number, beside(contents.c.body, table), *(table.c[name] for name in columns))
    return for_each(chosen.where(here(table)), table.c.number, "numbers")


def _scan(table: Table) -> Statement:
    chosen = select(table.c.number, table.c.audience)
    later = here(table), table.c.number > bindparam("after"), table.c.until == FOREVER
    return Statement(chosen.where(*later).order_by(table.c.number).limit(BATCH))


MEMORIES, LINKS = _bodies(versions, "version", "recorded"), _bodies(schema.links)
_VERSION_SCAN, _LINK_SCAN = _scan(versions), _scan(schema.links)
_HEADS = for_each(select(_v.key, *(_v[name] for name in Head._fields)).where(here(versions), _CURRENT), _v.key, "keys")
VERSIONS = Statement(select(_v.number, _v.audience, _v.since, _v.until).where(here(versions), among(_v.key, "keys")))
_TOUCHING = Statement(
    union(
        *(
            select(_l.number, _l.audience).where(here(schema.links), end == bindparam("key"), _l.until == FOREVER)
            for end in (_l.source, _l.target)
        )
    )
)


def heads(session: Session, keys: Iterable[str]) -> dict[str, Head]:
    """By key, whether hidden or not."""
    return {row[0]: Head(*row[1:]) for batch in batches(keys) for row in session.rows(_HEADS, keys=batch)}


def current_text(scope: Scope, id: str) -> str | None:
    """Whether hidden or not."""
    numbers = [row[1] for row in scope.database.query(_HEADS, ns=scope.namespace, keys=[key(id)])]
    return next((memory.text for memory in memories(scope, numbers).values()), None) if numbers else None


def visible(session: Session, named: Iterable[str]) -> dict[str, Head]:
    """By id."""
    keys = {key(id): id for id in named}
    return {keys[name]: head for name, head in heads(session, keys).items() if session.sees(head.audience)}


def require_visible(session: Session, named: Iterable[str]) -> None:
    wanted = list(named)
    found = visible(session, wanted)
    for id in wanted:
        if id not in found:
            raise not_found(id)


def not_found(id: str | None, advice: str = "Check the id.") -> NotFoundError:
    return NotFoundError(f"There is no memory {checks.shown(id)}. {advice}")


def load(session: Session, numbers: Iterable[int]) -> dict[int, Memory]:
    """Versions by row number, in the order asked, whether hidden or not."""
    wanted = list(numbers)
    found = {row[0]: codec.decode(*row[1:]) for b in batches(wanted) for row in session.rows(MEMORIES, numbers=b)}
    return {number: found[number] for number in wanted if number in found}


def load_links(session: Session, numbers: Iterable[int]) -> dict[int, Link]:
    """Links by row number, in order of number, whether hidden or not."""
    rows = (row for batch in batches(numbers) for row in session.rows(LINKS, numbers=batch))
    return {number: codec.decode_link(body) for number, body in sorted(rows)}


def memories(scope: Scope, numbers: Iterable[int]) -> dict[int, Memory]:
    wanted = list(map(int, numbers))
    rows = scope.database.query(MEMORIES, ns=scope.namespace, numbers=wanted) if wanted else ()
    return {number: codec.decode(body, version, recorded) for number, body, version, recorded in rows}


def link_records(scope: Scope, numbers: Iterable[int]) -> dict[int, Link]:
    wanted = list(map(int, numbers))
    rows = scope.database.query(LINKS, ns=scope.namespace, numbers=wanted) if wanted else ()
    return {number: codec.decode_link(body) for number, body in rows}


def get_many(session: Session, named: Iterable[str], as_of: datetime | None) -> dict[str, Memory]:
    time = FOREVER - 1 if as_of is None else checks.microseconds(as_of)
    rows = (row for batch in batches(map(key, named)) for row in session.rows(VERSIONS, keys=batch))
    numbers = [number for number, audience, since, until in rows if since <= time < until and session.sees(audience)]
    return {memory.id: memory for memory in load(session, numbers).values()}


def history(session: Session, id: str) -> list[Memory]:
    rows = sorted(session.rows(VERSIONS, keys=[key(id)]))
    return list(load(session, [row[0] for row in rows if session.sees(row[1])]).values())


def links(session: Session, id: str) -> list[Link]:
    rows = session.rows(_TOUCHING, key=key(id))
    return list(load_links(session, [number for number, audience in rows if session.sees(audience)]).values())


def scan(session: Session) -> Iterator[Memory]:
    for numbers in visible_numbers(session, _VERSION_SCAN):
        yield from load(session, numbers).values()


def scan_links(session: Session) -> Iterator[Link]:
    for numbers in visible_numbers(session, _LINK_SCAN):
        yield from load_links(session, numbers).values()


def visible_numbers(session: Session, statement: Statement) -> Iterator[list[int]]:
    after = -1
    while rows := session.rows(statement, after=after):
        yield from batches((number for number, audience in rows if session.sees(audience)), 256)
        after = rows[-1][0]

"""Current memories in order of id. A filter first narrows the search to the versions that may pass it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, select, tuple_

from evocant.analysis.entries import FOREVER, NO_TIME
from evocant.model import Memory, Where, checks
from evocant.model.filters import Facet
from evocant.store import codec, reading
from evocant.store.database import Session
from evocant.store.schema import facets, ids, versions
from evocant.store.sql import Statement, among, batches, for_each, here

_v = versions.c
_GROWTH = 16
_POSTED = select(facets.c.number).where(here(facets), among(facets.c.facet, "facets"))
_HOW_MANY = Statement(select(func.count()).select_from(_POSTED.limit(bindparam("most")).subquery()))
_CURRENT = for_each(select(_v.number, _v.audience).where(here(versions), _v.until == FOREVER), _v.number, "numbers")


def _sorted(id: ColumnElement[Any], number: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Statement:
    past = tuple_(id, number) > tuple_(bindparam("id"), bindparam("number"))
    page = select(id.label("name"), number).where(*conditions, past)
    return Statement(page.order_by("name", number).limit(bindparam("most")))


def _sorted_among(numbers: Select[Any]) -> Statement:
    """Each id is looked up by its number, which no planner can turn into a scan, as it can a join."""
    number = numbers.subquery().c.number
    return _sorted(select(ids.c.id).where(here(ids), ids.c.number == number).scalar_subquery(), number)


_VERSIONS = select(_v.number).where(here(versions))
_EVERY = _sorted(ids.c.id, ids.c.number, here(ids))
_BY_FACET = _sorted_among(_POSTED.distinct())
_BY_KEY = _sorted_among(_VERSIONS.where(among(_v.key, "keys")))
_BY_TIME = _sorted_among(_VERSIONS.where(_v.since >= bindparam("start"), _v.since < bindparam("end")))


def matching(session: Session, where: Where, after: str = "", expected: int | None = None) -> Iterator[Memory]:
    """Those that the reader sees, past the id `after`. `expected` is how many the caller means to take.

    No index may hold ids, so each pass sorts its candidates. Passes grow quickly, in case most are turned away.
    """
    statement, given = _narrowest(session, where)
    # An erased id is all zeros, so it sorts before b"\1"; no real id does.
    id, number = (after.encode(), FOREVER) if after else (b"\1", -1)
    most = FOREVER if expected is None else 2 * expected + (4096 if session.reader else 64)
    while True:
        rows = session.rows(statement, id=id, number=number, most=most, **given)
        for batch in batches((row[1] for row in rows), min((expected or 256) + 16, 256)):
            seen = {row[0] for row in session.rows(_CURRENT, numbers=batch) if session.sees(row[1])}
            loaded = reading.load(session, filter(seen.__contains__, batch)).values()
            yield from filter(where.matches, loaded) if where else loaded
        if len(rows) < most:
            return
        (id, number), most = rows[-1], most * _GROWTH


def _narrowest(session: Session, where: Where) -> tuple[Statement, dict[str, Any]]:
    for group in where.required:
        if group[0][0] == "id":
            return _BY_KEY, {"keys": [codec.key(id) for _, id in group]}
    if where.required:
        return _BY_FACET, {"facets": _rarest(session, where.required)}
    if where.after or where.before:  # a dated version holds since its date
        start = checks.microseconds(where.after) if where.after else NO_TIME
        return _BY_TIME, {"start": start, "end": checks.microseconds(where.before) if where.before else FOREVER}
    return _EVERY, {}


def _rarest(session: Session, groups: tuple[tuple[Facet, ...], ...]) -> list[int]:
    """The codes of the group that fewest versions have. No group is counted much further than that one."""
    coded, most = [list(map(codec.facet_code, group)) for group in groups], 256
    while len(coded) > 1:
        count, rarest = min((session.column(_HOW_MANY, facets=codes, most=most)[0], codes) for codes in coded)
        if count < most:
            return rarest
        most *= _GROWTH
    return coded[0]

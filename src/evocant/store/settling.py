"""Keep each row's `audience` and `until` true after a write, so that no read has to work them out.

A memory's audience is its current readers and the audiences of all that it is derived from. An earlier version also
needs the sources that it stated, and a link made by link() also needs its evidence. An absent memory restricts nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import Table, bindparam, select, update

from evocant.analysis.entries import FOREVER
from evocant.model import EVERYONE
from evocant.store import reading
from evocant.store.audiences import all_of
from evocant.store.database import Session
from evocant.store.schema import DERIVED_FROM, EVIDENCE, UNSTATED, links, mentions, versions
from evocant.store.scope import Transaction
from evocant.store.sql import Statement, among, batches, here

_v, _l, _m = versions.c, links.c, mentions.c
_EVIDENCE = here(mentions), _m.kind == EVIDENCE
_DERIVATIONS = select(_l.source, _l.target, _l.stated_in, _l.until).where(here(links), _l.role == DERIVED_FROM)

DERIVED = Statement(_DERIVATIONS.where(among(_l.target, "keys")))
_SOURCES = Statement(_DERIVATIONS.where(among(_l.source, "keys")))
_EVIDENCED = Statement(select(_m.key, _m.number).where(*_EVIDENCE, among(_m.key, "keys")))
_EVIDENCE_OF = Statement(select(_m.number, _m.key).where(*_EVIDENCE, among(_m.number, "keys")))
_OWNERS = Statement(select(_l.source).where(here(links), among(_l.number, "keys")))
_VERSIONS = Statement(
    select(_v.number, _v.key, _v.since, _v.until, _v.audience).where(here(versions), among(_v.key, "keys"))
)
_LINKS = Statement(
    select(_l.number, _l.source, _l.stated_in, _l.until, _l.audience).where(here(links), among(_l.source, "keys"))
)


def _revision(table: Table) -> Statement:
    values: dict[str, Any] = {name: bindparam(f"_{name}") for name in ("until", "audience", "change")}
    return Statement(update(table).where(here(table), table.c.number == bindparam("_number")).values(values))


_REVISE = {table: _revision(table) for table in (versions, links)}


def lookup(session: Session, statement: Statement, keys: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    for batch in batches(keys):
        yield from session.rows(statement, keys=batch)


def descendants(session: Session, keys: Iterable[str]) -> set[str]:
    """These memories, and all that are now derived from them at any remove."""
    found = frontier = set(keys)
    while frontier:
        frontier = {source for source, _, _, until in lookup(session, DERIVED, frontier) if until == FOREVER} - found
        found |= frontier
    return found


def awaited(session: Session, arrivals: set[str]) -> set[str]:
    """The new memories that something stored earlier names as its source or its evidence."""
    sources = {target for _, target, _, _ in lookup(session, DERIVED, arrivals)}
    return sources | {name for name, _ in lookup(session, _EVIDENCED, arrivals)}


def settle(transaction: Transaction, unsettled: set[str], revised: Iterable[str] = ()) -> None:
    """The audience of `unsettled` memories may have changed, and `revised` ones have gained or lost a version."""
    _rewrite(transaction, set(revised), _close_versions)
    if not unsettled:
        return
    affected = descendants(transaction, unsettled)
    evidenced = [number for _, number in lookup(transaction, _EVIDENCED, affected)]
    owners = affected | {row[0] for row in lookup(transaction, DERIVED, affected)}
    owners |= {source for (source,) in lookup(transaction, _OWNERS, evidenced)}
    _rewrite(transaction, owners, _Audiences(transaction, affected, owners).assign)


Revision = dict[int, tuple[int, str]]  # row number: until, audience
Rows = list[tuple[Any, ...]]


def _rewrite(transaction: Transaction, keys: set[str], revise: Callable[[Rows, Rows], Revision]) -> None:
    """Store what `revise` makes of some memories' rows, where it differs. A stated link follows its version."""
    for batch in batches(keys):
        version_rows = sorted(transaction.rows(_VERSIONS, keys=batch))
        link_rows = transaction.rows(_LINKS, keys=batch)
        wanted = revise(version_rows, [row for row in link_rows if row[2] == UNSTATED])
        wanted |= {number: wanted[stated_in] for number, _, stated_in, _, _ in link_rows if stated_in != UNSTATED}
        _store(transaction, versions, version_rows, wanted)
        _store(transaction, links, link_rows, wanted)


def _store(transaction: Transaction, table: Table, rows: Rows, wanted: Revision) -> None:
    changed = []
    for number, _, _, *was in rows:
        if number in wanted and wanted[number] != tuple(was):
            until, audience = wanted[number]
            transaction.tally.add(table, was[0], was[1], -1)
            transaction.tally.add(table, until, audience)
            changed.append({"_number": number, "_until": until, "_audience": audience, "_change": transaction.touch(1)})
    transaction.run_many(_REVISE[table], changed)


def _close_versions(version_rows: Rows, _: Rows) -> Revision:
    """A version holds until the earliest start of any that was written after it."""
    ends: dict[str, int] = {}
    wanted: Revision = {}
    for number, name, since, _until, audience in reversed(version_rows):
        wanted[number] = ends.get(name, FOREVER), audience
        ends[name] = min(since, ends.get(name, FOREVER))
    return wanted


class _Audiences:
    """Works out the audiences of the `affected` memories afresh. Those of the others are read as they are stored."""

    def __init__(self, session: Session, affected: set[str], owners: set[str]) -> None:
        self._session = session
        self._stated: dict[int, list[str]] = defaultdict(list)
        derived: dict[str, list[str]] = defaultdict(list)
        needed = set(owners)
        for source, target, stated_in, until in lookup(session, _SOURCES, owners):
            needed.add(target)
            self._stated[stated_in].append(target)
            if until == FOREVER and source in affected:
                derived[target].append(source)
        heads = reading.heads(session, needed)
        self._of = {name: head.readers if name in affected else head.audience for name, head in heads.items()}
        self._spread(derived)

    def assign(self, version_rows: Rows, unstated: Rows) -> Revision:
        evidence = defaultdict(list)
        for number, name in lookup(self._session, _EVIDENCE_OF, [row[0] for row in unstated]):
            evidence[number].append(name)
        unknown = {name for names in evidence.values() for name in names} - self._of.keys()
        self._of |= {name: head.audience for name, head in reading.heads(self._session, unknown).items()}
        return {
            number: (until, all_of(self._of.get(each, EVERYONE) for each in (name, *needs.get(number, ()))))
            for rows, needs in ((version_rows, self._stated), (unstated, evidence))
            for number, name, _, until, _ in rows
        }

    def _spread(self, derived: Mapping[str, list[str]]) -> None:
        """Audiences only narrow, so this ends even when memories are derived from each other."""
        pending = {name for name in derived if self._of.get(name, EVERYONE) != EVERYONE}
        while pending:
            incoming = defaultdict(list)
            for name in pending:
                for each in derived.get(name, ()):
                    incoming[each].append(self._of[name])
            narrowed = {name: all_of([self._of[name], *sources]) for name, sources in incoming.items()}
            pending = {name for name, audience in narrowed.items() if audience != self._of[name]}
            self._of |= narrowed

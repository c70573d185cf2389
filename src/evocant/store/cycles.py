"""Refuse a supersession that leads back to its own source, as far as the writer can see."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from evocant.analysis.entries import FOREVER
from evocant.model import InputError, checks
from evocant.store.database import Session
from evocant.store.drafts import LinkDraft, blame
from evocant.store.schema import SUPERSEDED_BY, SUPERSEDES, links
from evocant.store.settling import lookup
from evocant.store.sql import Statement, among, here

_l = links.c
Graph = dict[str, set[str]]


def _statements(end: int) -> list[Statement]:
    """Rows of (newer, older, audience), whichever way the link was written, looked up by one of those two ends."""
    return [
        Statement(
            select(*ends, _l.audience).where(
                here(links), _l.role == role, _l.until == FOREVER, among(ends[end], "keys")
            )
        )
        for role, ends in ((SUPERSEDES, (_l.source, _l.target)), (SUPERSEDED_BY, (_l.target, _l.source)))
    ]


_BY_NEWER, _BY_OLDER = _statements(0), _statements(1)


def refuse(session: Session, written: Iterable[LinkDraft]) -> None:
    """Call this once the links are stored: raising undoes the transaction."""
    new = [
        (draft.source, draft.target, draft) if draft.role == SUPERSEDES else (draft.target, draft.source, draft)
        for draft in written
        if draft.role in (SUPERSEDES, SUPERSEDED_BY)
    ]
    if not new:
        return
    # Usually nothing supersedes the newer memory, and then the chain behind it need not be read.
    replaced = {older for _, older in _seen(session, _BY_OLDER, {newer for newer, _, _ in new})}
    suspects = [each for each in new if each[0] in replaced]
    graph = _without_loose_ends(_reachable(session, {newer for newer, _, _ in suspects}))
    for newer, older, draft in reversed(suspects):
        if older in graph.get(newer, ()) and _leads(graph, older, newer):
            ids = checks.shown(draft.link.source), checks.shown(draft.link.target)
            heir, retired = ids if draft.role == SUPERSEDES else ids[::-1]
            message = (
                f"{heir} cannot supersede {retired}: that would make a cycle, since {retired} already supersedes it, "
                "directly or through others. Unlink that supersession first."
            )
            raise blame(InputError(message), draft.link.source)


def _seen(session: Session, statements: list[Statement], keys: set[str]) -> list[tuple[str, str]]:
    rows = (row for statement in statements for row in lookup(session, statement, keys))
    return [(newer, older) for newer, older, audience in rows if session.sees(audience)]


def _reachable(session: Session, frontier: set[str]) -> Graph:
    graph: Graph = {}
    while frontier:
        found = defaultdict(set)
        for newer, older in _seen(session, _BY_NEWER, frontier):
            found[newer].add(older)
        graph |= {name: found[name] for name in frontier}
        frontier = {target for targets in found.values() for target in targets if target not in graph}
    return graph


def _without_loose_ends(graph: Graph) -> Graph:
    """Strip the memories that nothing leads to, over and over. With no cycle, none is left."""
    arriving = Counter(target for targets in graph.values() for target in targets)
    loose = [name for name in graph if not arriving[name]]
    while loose:
        for target in graph.pop(loose.pop()):
            arriving[target] -= 1
            if not arriving[target]:
                loose.append(target)
    return graph


def _leads(graph: Graph, start: str, goal: str) -> bool:
    seen, frontier = {start}, {start}
    while frontier and goal not in seen:
        frontier = {target for name in frontier for target in graph[name]} - seen
        seen |= frontier
    return goal in seen

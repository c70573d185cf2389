"""How many rows each audience has, kept true by every write, so that counting reads no memories."""

from collections import defaultdict

from sqlalchemy import Table, bindparam, delete, select, update

from evocant.analysis.entries import FOREVER
from evocant.store.audiences import admits
from evocant.store.codec import key
from evocant.store.database import Database, Session
from evocant.store.schema import tallies, versions
from evocant.store.sql import Statement, here

_COUNTS = "memories", "versions", "links"
_t = tallies.c
_ROW = here(tallies), _t.name == bindparam("_name")
_ALL = Statement(select(_t.audience, *(_t[name] for name in _COUNTS)).where(here(tallies)))
_ADD = Statement(update(tallies).where(*_ROW).values({name: _t[name] + bindparam(f"_{name}") for name in _COUNTS}))
_DROP_IF_EMPTY = Statement(delete(tallies).where(*_ROW, _t.versions == 0, _t.links == 0))


class Tally:
    """What one transaction adds to the counts, or takes from them."""

    def __init__(self) -> None:
        self._changes: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])

    def add(self, table: Table, until: int, audience: str, rows: int = 1) -> None:
        """Count rows of `versions` or `links`. A negative number uncounts them."""
        changes, current = self._changes[audience], rows * (until == FOREVER)
        if table is versions:
            changes[0] += current
            changes[1] += rows
        else:
            changes[2] += current

    def save(self, session: Session) -> None:
        for audience, (memories, every, links) in self._changes.items():
            if memories or every or links:
                name = key(audience)
                if not session.run(_ADD, _name=name, _memories=memories, _versions=every, _links=links):
                    session.insert(tallies, [(session.namespace, name, audience, memories, every, links)])
                elif every < 0 or links < 0:
                    session.run(_DROP_IF_EMPTY, _name=name)


def counts(database: Database, namespace: str, reader: tuple[str, ...] | None) -> dict[str, int]:
    seen = [row for row in database.query(_ALL, ns=namespace) if admits(row[0], reader)]
    return {name: sum(row[place] for row in seen) for place, name in enumerate(_COUNTS, 1)}

"""What one reader sees of a namespace at one time. Every statistic that recall uses comes from a view."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from evocant.analysis import Space, keys
from evocant.analysis.entries import NO_TIME
from evocant.index import lookups, scans
from evocant.index.kernels import Rows
from evocant.index.scans import Query
from evocant.index.segment import Array
from evocant.index.table import Table
from evocant.model import Where, checks
from evocant.store import admits

NOWHERE = np.zeros(0, np.int64)
_NO_EDGES = np.zeros(0, lookups.EDGE)
_KEPT_FILTERS = 8


class View:
    """Positions index `entries` (passages) or `link_entries`, and mean nothing outside the view that gave them.

    `whole` is the same view before any filter narrowed it. `change` is the store's change number that it reflects.
    """

    def __init__(
        self,
        tables: tuple[Table, Table],
        space: Space | None,
        change: int,
        reader: tuple[str, ...] | None = None,
        as_of: int | None = None,
    ) -> None:
        self.space, self.change, self.reader, self.as_of = space, change, reader, as_of
        self.centre = np.array(space.centre if space else (), np.float32)
        self._segments = [table.segments for table in tables]  # kernels hold only their addresses
        self.passages, self.links = (_masked(table, reader, as_of) for table in tables)
        self.entries, self.link_entries = self.passages.entries, self.links.entries
        self.has_links = bool(self.links.visible.any())
        self._has_vector = tables[0].column("embedded")
        self._whole: View | None = None
        self._narrowed: dict[Where, Self] = {}
        self._count()

    def _count(self) -> None:
        self.size = int(np.count_nonzero(self.passages.visible))
        self.embedded = int(np.count_nonzero(self.passages.visible & self._has_vector))
        words = int((self.passages.length * self.passages.visible).sum(dtype=np.int64))
        self.average_length = max(words / max(self.size, 1), 1.0)

    @property
    def whole(self) -> "View":
        return self._whole or self

    def narrowed(self, where: Where) -> Self:
        """The view with only the memories that pass a filter, so that a filter cannot starve a result."""
        if not where:
            return self
        if (view := self._narrowed.get(where)) is None:
            visible = self.passages.visible & ~self._marked(where.refused)
            for group in where.required:
                visible &= self._marked(group)
            if where.after or where.before:
                at = self.entries["at"]
                visible &= at >= (checks.microseconds(where.after) if where.after else NO_TIME + 1)
                visible &= at < checks.microseconds(where.before) if where.before else True
            view = copy.copy(self)
            view.passages, view._narrowed = self.passages._replace(visible=visible), {}
            view._whole = copy.copy(self.whole)  # a copy, so that no cycle keeps a dropped index in memory
            view._whole._narrowed = {}
            view._count()
            self._narrowed = dict([*self._narrowed.items(), (where, view)][-_KEPT_FILTERS:])
        return view

    def _marked(self, facets: Sequence[tuple[str, str]]) -> Array:
        marks = np.zeros(len(self.entries), bool)
        for facet in facets:
            lookups.mark(self.passages, keys.field(*facet), marks)
        return marks

    def query(self, vector: Array | None) -> Query:
        """An embedder's vector, ready to compare with this view's."""
        return Query.of(np.zeros(0) if vector is None or self.space is None else vector - self.centre)

    def find(self, ids: Sequence[str]) -> Array:
        """The first passage of each memory, or -1 where it is absent or hidden."""
        return lookups.firsts(self.passages, np.array([keys.field("id", each) for each in ids], np.int64))

    def holders(self, key: int, most: int) -> Array:
        """The latest `most` passages that hold a key, latest first."""
        found = lookups.holders(self.passages, key, most)[:, 0]
        if len(found) > 1:
            found = found[np.lexsort([self.entries[name][found] for name in ("part", "order", "at")])[::-1]]
        return np.ascontiguousarray(found[:most])

    def keys_of(self, position: int) -> Array:
        """A passage's KEY records."""
        return lookups.keys_of(self.passages, position)

    def edges(self, position: int, relation: str | None = None, most: int = 64) -> Array:
        """A memory's strongest links in both directions, strongest first, as EDGE records."""
        if not self.has_links:
            return _NO_EDGES
        wanted = keys.field("relation", relation) if relation else 0
        found = lookups.edges(self.passages, self.links, self.entries["memory"][position], wanted, most)
        if len(found) > 1:
            ends = found["other_key"] ^ self.entries["memory"][position]
            found = found[np.lexsort((found["backward"], found["relation"], ends, -found["weight"]))[:most]]
        return found

    def nearest(self, query: Query, most: int) -> tuple[Array, Array, tuple[int, float, float]]:
        """The passages nearest to a query and their cosines, best first, with the moments of cosines at large."""
        rows = self.passages
        if not len(query.codes):
            return NOWHERE, np.zeros(0, np.float32), (0, 0.0, 0.0)
        if self.size <= scans.EXACT_SCAN:
            positions = rows.visible.nonzero()[0]
            values = ordinary = scans.cosines(rows, positions, query)
        else:
            wanted = max(scans.SHORTLIST, 16 * most, self.size // 128)
            positions, sample = scans.shortlist(rows, query, wanted, self.size)
            values, ordinary = scans.cosines(rows, positions, query), scans.cosines(rows, sample, query)
        return *scans.best(rows, positions, values, most, -2.0), scans.moments(ordinary)

    def best(self, scores: Array, most: int) -> tuple[Array, Array]:
        """The passages with the highest positive scores and those scores, best first."""
        return scans.best(self.passages, NOWHERE, scores, most, 0.0)


def _masked(table: Table, reader: tuple[str, ...] | None, as_of: int | None) -> Rows:
    entries = table.column("entries")
    if as_of is None:
        visible = table.column("current").copy()
    else:
        visible = table.column("alive") & (entries["since"] <= as_of) & (entries["until"] > as_of)
    if reader is not None:
        admitted = np.array([admits(audience, reader) for audience in table.audiences], bool)
        visible &= admitted.take(table.column("audience"))
    return Rows(table.addresses, entries, visible, table.column("length"), table.column("day"))

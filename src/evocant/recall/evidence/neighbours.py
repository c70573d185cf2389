"""The explicit links around memories, read once for each recall and bounded at hubs."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evocant.analysis import entries, keys
from evocant.analysis.packing import INCOMING, OUTGOING, link_end
from evocant.analysis.words import content
from evocant.index import kernels as k
from evocant.index import lookups
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.index.view import View

_JUDGING = {
    keys.field("relation", name): name for name in ("supersedes", "superseded_by", "contradicts", "derived_from")
}
SUPERSEDES, SUPERSEDED_BY, CONTRADICTS, DERIVED_FROM = _JUDGING
PART_OF, SAME_AS = keys.field("relation", "part_of"), keys.field("relation", "same_as")
CAUSAL = frozenset(keys.field("relation", name) for name in ("caused_by", "supported_by", "depends_on"))
MOST = 48  # links read in each direction; a memory that has as many is a hub
_LONGEST_HISTORY = 10_000
_link_end = inner(link_end)
_unused: WeakKeyDictionary[View, frozenset[int]] = WeakKeyDictionary()


class Edge(NamedTuple):
    """One record of `lookups.EDGE`."""

    link: int
    other: int
    other_key: int
    relation: int
    weight: float
    backward: bool


def unused(view: View) -> frozenset[int]:
    """The relations that judge a memory and that no visible link has. A link is posted under its relation's words."""
    if view not in _unused:
        held = (
            lookups.holders(view.links, content(name)[0], 1) if view.has_links else () for name in _JUDGING.values()
        )
        _unused[view] = frozenset(relation for relation, links in zip(_JUDGING, held, strict=True) if not len(links))
    return _unused[view]


class Neighbours:
    """Memories are named by their keys. Nothing here depends on the order in which links were stored."""

    def __init__(self, view: View) -> None:
        self.view, self._unused = view, unused(view)
        self._flags = view.link_entries["flags"]
        self._read: dict[tuple[int, int], tuple[list[Edge], bool]] = {}
        self._heirs: dict[int, list[tuple[Edge, ...]]] = {}

    def edges(self, memory: int, relation: int = 0) -> list[Edge]:
        """A memory's strongest links, of one relation or of any: first those that leave it."""
        return [] if relation in self._unused else self._strongest(memory, relation)[0]

    def leaving(self, memory: int, among: Collection[int]) -> list[Edge]:
        """The links from a memory that lead to one of some others, and its strongest that lead nowhere."""
        records = lookups.edges(self.view.passages, self.view.links, memory, 0, MOST)
        own = records[~records["backward"]].tolist()
        if len(own) < MOST:  # the usual case: these are all that leave it, however many links reach it
            return _in_order(memory, [edge for edge in own if edge[1] < 0 or edge[2] in among])
        inner = self.between(memory, np.array(list(among), np.int64))
        return [e for e in inner if not e.backward] + [e for e in _in_order(memory, own)[:MOST] if e.other < 0]

    def is_hub(self, memory: int) -> bool:
        return self._strongest(memory, 0)[1]

    def between(self, memory: int, others: Array) -> list[Edge]:
        """Every link between a memory and some others, however many links either has."""
        return _in_order(memory, _between(self.view.passages, self.view.links, memory, others).tolist())

    def fans(self, ends: Sequence[int] | Array, most: int) -> Array:
        """For each `link_end` key, how many of its links join two visible memories, counted up to `most`."""
        return _fans(self.view.passages, self.view.links, np.ascontiguousarray(ends, np.int64), most)

    def having(self, memories: Array, *ends: tuple[int, int]) -> Array:
        """For each (end, relation), which memories have such a link."""
        if not self.view.has_links:
            return np.zeros((len(ends), len(memories)), bool)
        wanted = np.concatenate([link_end(memories, *end) for end in ends])  # type: ignore[arg-type]
        return self.fans(wanted, 1).reshape(len(ends), len(memories)) > 0

    def flagged(self, edge: Edge, flag: int) -> bool:
        return bool(self._flags.item(edge.link) & flag)

    def retires(self, edge: Edge) -> bool:
        """Whether an edge leads to a memory that replaces the one it was read from."""
        replacing = edge.relation == (SUPERSEDES if edge.backward else SUPERSEDED_BY)
        return replacing and edge.other >= 0 and not self.flagged(edge, entries.GENERATED)

    def heirs(self, memory: int) -> list[tuple[Edge, ...]]:
        """The route to each current successor of a memory, the latest first. A closed cycle retires nothing."""
        if memory not in self._heirs:
            self._heirs[memory] = [] if {SUPERSEDES, SUPERSEDED_BY} <= self._unused else self._follow(memory)
        return self._heirs[memory]

    def sources(self, memory: int) -> list[Edge]:
        return [edge for edge in self.edges(memory, DERIVED_FROM) if not edge.backward and edge.other >= 0]

    def _follow(self, memory: int) -> list[tuple[Edge, ...]]:
        reached: dict[int, tuple[int, Edge]] = {}
        queue, ends = [memory], []
        for here in queue:
            onward = list(filter(self.retires, self.edges(here, SUPERSEDES) + self.edges(here, SUPERSEDED_BY)))
            if here != memory and (not onward or len(queue) > _LONGEST_HISTORY):
                ends.append(here)
                continue
            for edge in onward:
                if edge.other_key != memory and edge.other_key not in reached:
                    reached[edge.other_key] = here, edge
                    queue.append(edge.other_key)
        routes = []
        for end in ends:
            route = []
            while end != memory:
                end, edge = reached[end]
                route.append(edge)
            routes.append(tuple(reversed(route)))
        return sorted(routes, key=lambda route: (-int(self.view.entries["at"][route[-1].other]), route[-1].other_key))

    def _strongest(self, memory: int, relation: int) -> tuple[list[Edge], bool]:
        if (read := self._read.get((memory, relation))) is None:
            found = _in_order(
                memory, lookups.edges(self.view.passages, self.view.links, memory, relation, MOST).tolist()
            )
            sides = [edge for edge in found if not edge.backward][:MOST], [e for e in found if e.backward][:MOST]
            read = self._read[memory, relation] = sides[0] + sides[1], MOST in map(len, sides)
        return read


def _in_order(memory: int, records: Iterable[Any]) -> list[Edge]:
    """The order of the postings, so that the strongest of each segment hold the strongest of all."""
    edges = map(Edge._make, records)
    return sorted(edges, key=lambda edge: (-edge.weight, edge.other_key ^ memory, edge.relation, edge.backward))


@kernel
def _fans(passages: Rows, links: Rows, ends: Array, most: int) -> Array:
    counts = np.zeros(len(ends), np.int64)
    for at, end in enumerate(ends):
        for segment in links.segments:
            start, stop = k.posted(segment, end)
            while start < stop and counts[at] < most:
                position = k.posting(segment, start)[0]
                link, start = links.entries[position], start + 1
                if links.visible[position]:
                    counts[at] += k.first(passages, link.target if end & keys.KIND == OUTGOING else link.source) >= 0
    return counts


@kernel
def _between(passages: Rows, links: Rows, memory: int, others: Array) -> Array:
    """Each pair is looked up from the end that has fewer links, so that a hub's are not read."""
    out, found = np.empty(8 * len(others) + MOST, lookups.EDGE), 0
    for other in others:
        for near, far in ((OUTGOING, INCOMING), (INCOMING, OUTGOING)):
            source, target = (memory, other) if near == OUTGOING else (other, memory)
            for segment in links.segments:
                start, stop = k.posted(segment, _link_end(memory, near, 0))
                low, high = k.posted(segment, _link_end(other, far, 0))
                start, stop = (start, stop) if stop - start < high - low else (low, high)
                for index in range(start, stop):
                    position = k.posting(segment, index)[0]
                    link = links.entries[position]
                    if links.visible[position] and link.source == source and link.target == target and found < len(out):
                        edge, found = out[found], found + 1
                        edge.link, edge.other, edge.other_key = position, k.first(passages, other), other
                        edge.relation, edge.backward = link.relation, near == INCOMING
                        edge.weight = link.strength * link.confidence
    return out[:found]

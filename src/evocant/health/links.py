"""The checks on explicit links. A hidden memory is a missing one here, as it is everywhere."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from evocant.health.findings import Case
from evocant.model import Link

HUB_LINKS, HUB_RATIO = 64, 10  # a hub has more links than this, and this many times the mean
_LINEAGE = ("derived_from", "supported_by")
_EQUATING = ("supersedes", "superseded_by", "same_as", "derived_from")

Edge = tuple[str, str, str]  # source, relation, target


class Survey:
    """What one pass over the links shows. `equated` holds the pairs that a link says are forms of one thing."""

    def __init__(self, ids: Collection[str], links: Iterable[Link]) -> None:
        self.count, self.degrees = 0, Counter[str]()
        self.equated: set[frozenset[str]] = set()
        self._unevidenced: list[Edge] = []
        self._dangling: list[Edge] = []
        self._replaces: dict[str, list[str]] = defaultdict(list)
        self._sourced: set[str] = set()
        for link in links:
            self._note(link, ids)

    def _note(self, link: Link, ids: Collection[str]) -> None:
        source, relation, target = edge = link.source or "", link.relation, link.target
        self.count += 1
        if not any(id in ids for id in link.evidence or ()):
            self._unevidenced.append(edge)
        if target not in ids:
            self._dangling.append(edge)
            return
        self.degrees[source] += 1
        self.degrees[target] += 1
        if relation == "supersedes":
            self._replaces[source].append(target)
        elif relation == "superseded_by":
            self._replaces[target].append(source)
        if relation in _LINEAGE:
            self._sourced.add(source)
        if relation in _EQUATING:
            self.equated.add(frozenset((source, target)))

    def unevidenced(self) -> list[Case]:
        return _cases(self._unevidenced)

    def dangling(self) -> list[Case]:
        return _cases(self._dangling)

    def hubs(self) -> list[Case]:
        least = max(HUB_LINKS, HUB_RATIO * self.degrees.total() / max(len(self.degrees), 1))
        hubs = sorted((-degree, id) for id, degree in self.degrees.items() if degree > least)
        return [Case((id,), f"{-degree:,} links") for degree, id in hubs]

    def orphans(self, generated: Iterable[str]) -> list[Case]:
        """Generated memories that name no source, and derived ones that name a missing source."""
        reasons = {id: "generated, with no link to a source" for id in generated if id not in self._sourced}
        lost = sorted((source, target) for source, relation, target in self._dangling if relation == "derived_from")
        reasons |= {source: f"derived from {target}, which is missing" for source, target in lost}
        return [Case((id,), reason) for id, reason in sorted(reasons.items())]

    def cycles(self) -> list[Case]:
        """A writer cannot close a ring that it sees, but writers who see different links can, and so can a restore."""
        return [Case(ring) for ring in sorted(tuple(sorted(ring)) for ring in _rings(self._replaces))]


def _cases(edges: list[Edge]) -> list[Case]:
    return [Case((source, target), relation) for source, relation, target in sorted(edges)]


def _rings(graph: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """The strongly connected components of more than one node, by Kosaraju's two searches."""
    reverse: dict[str, list[str]] = defaultdict(list)
    for source, targets in graph.items():
        for target in targets:
            reverse[target].append(source)
    seen: set[str] = set()
    finished = [node for start in graph for node in _postorder(graph, start, seen)]
    seen = set()
    for start in reversed(finished):
        if len(component := list(_postorder(reverse, start, seen))) > 1:
            yield component


def _postorder(graph: Mapping[str, list[str]], start: str, seen: set[str]) -> Iterator[str]:
    """With a stack of its own, since a chain of revisions can be longer than Python's."""
    stack = [] if start in seen else [(start, iter(graph.get(start, ())))]
    seen.add(start)
    while stack:
        if (node := next((each for each in stack[-1][1] if each not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(node)
            stack.append((node, iter(graph.get(node, ()))))

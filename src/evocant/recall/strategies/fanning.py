"""`fanning`: the walk of `guided`, with each step scored by a stated rule in place of the fitted terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from evocant.index import scans
from evocant.index.segment import Array
from evocant.index.view import NOWHERE
from evocant.model import checks
from evocant.model.memory import Check
from evocant.recall.activation import Arrival, Influence, Outcome, Situation, Strategy
from evocant.recall.frontier import Frontier, Path
from evocant.recall.guided import Guided
from evocant.recall.match import HUB
from evocant.recall.strategies import seeding, ties
from evocant.recall.strategies.graph import FANS, Graph
from evocant.recall.strategies.propagation import FAN_CHECKS
from evocant.recall.walk import Walk

_weight = partial(checks.number, high=100)


@dataclass(frozen=True)
class Fanning(Strategy):
    """A step to a memory scores its relevance A to the cue, plus F = w * a * fan(degree) * psi(A) for its best tie
    to the path, less `cost` and `redundancy` times the share of the cue that it repeats. Here w is `tie_weight`, a is
    the tie's strength, and psi rises from `floor` to 1. `sharpness` turns scores into logits.

    `beam`, `hops`, `pool` and `width` are as for `guided`.
    """

    beam: int = 5
    hops: int = 3
    pool: int = 80
    width: int = 12
    fan: str = "quadratic"
    steepness: float = 0.0005
    tie_weight: float = 1.5
    turn_weight: float = 1.0
    floor: float = 0.3
    cost: float = 0.6
    redundancy: float = 0.3
    sharpness: float = 8.0

    name = "fanning"
    NOUN = "The fanning strategy"
    CHECKS: ClassVar[Mapping[str, Check]] = {
        **{name: Guided.CHECKS[name] for name in ("seeds", "beam", "hops", "pool", "width")},
        **FAN_CHECKS,
        "tie_weight": _weight,
        "turn_weight": checks.number,
        "floor": checks.number,
        "cost": _weight,
        "redundancy": _weight,
        "sharpness": _weight,
    }

    def activate(self, situation: Situation) -> Outcome:
        view = situation.view
        reach = ties.Reach(view.has_links, ties.DIRECTIONS.index("both"), 0.0, 0.0, self.turn_weight, self.width, 0)
        stated = _Stated(Graph(situation, reach, len(view.entries)))
        others = (influence for influence in situation.influences if influence.name != stated.name)
        situation = replace(situation, influences=(stated, *others))
        start = None if self.seeds is None else view.find(self.seeds)
        seeds, room = max(self.pool, 2 * situation.options.limit), self.beam * self.hops * self.width
        frontier = Frontier(situation, seeds=seeds, width=self.width, room=room, start=start)
        outcome = Walk(situation, frontier, _Rule(self, frontier, stated)).run(self.beam, self.hops)
        return outcome._replace(truncated=(*outcome.truncated, *stated.graph.truncated))


class _Stated(Influence):
    """Brings links and adjacent turns to the frontier, and leaves their weighing to the rule."""

    name = "links"

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._nodes: dict[int, int] = {}

    def node(self, origin: int) -> int:
        if origin not in self._nodes:
            self.graph.open(nodes := self.graph.enter(np.array([origin])), np.ones(1))
            self._nodes[origin] = int(nodes[0])
        return self._nodes[origin]

    def nominate(self, origin: int | None) -> Array:
        return NOWHERE if origin is None else self.graph.ties_of(self.node(origin))["other"]

    def arrival(self, origin: int | None, position: int) -> Arrival | None:
        if origin is None:
            return None
        found = self.graph.ties_of(self.node(origin))
        found = found[found["target"] == self.graph.enter(np.array([position]))[0]]
        return self.graph.arrival(found[found["weight"].argmax()])._replace(position=position) if len(found) else None


class _Rule:
    def __init__(self, settings: Fanning, frontier: Frontier, stated: _Stated) -> None:
        self._settings, self._frontier, self._stated = settings, frontier, stated
        self._relevance = np.zeros(0)
        self._pulls: dict[int, Array] = {}
        self._scored: dict[tuple[int, ...], dict[str, Array]] = {}

    def logits(self, paths: Array) -> tuple[Array, Array]:
        level = {path: self._parts(path) for path in map(tuple, paths.tolist())}
        self._scored |= level  # relevance is relative to the pool, which grows, so the parts cannot be had again
        sums = [np.sum(list(parts.values()), axis=0) for parts in level.values()]
        return self._settings.sharpness * np.array(sums, np.float32), np.zeros(len(paths))

    def terms(self, steps: list[tuple[Path, int]]) -> list[dict[str, float]]:
        scale, scored = self._settings.sharpness, [(self._scored[tuple(path)], slot) for path, slot in steps]
        return [{name: scale * part.item(slot) for name, part in parts.items() if part[slot]} for parts, slot in scored]

    def _parts(self, path: Path) -> dict[str, Array]:
        s, frontier = self._settings, self._frontier
        if len(self._relevance) != len(frontier.positions):
            self._relevance, self._pulls = seeding.relevance(frontier.situation.match, frontier.positions), {}
        terms = {"cue": self._relevance}
        if path:
            pull = np.max([self._pull(member) for member in path], axis=0)
            terms["ties"] = s.tie_weight * pull * (s.floor + (1 - s.floor) * self._relevance)
            terms["redundancy"] = -s.redundancy * self._repeated(path)
            terms["cost"] = np.full(len(pull), -s.cost)
        return terms

    def _pull(self, member: int) -> Array:
        """Strength times fan, from a memory to each candidate. A name or a word has the degree of its holders."""
        if member not in self._pulls:
            frontier, graph = self._frontier, self._stated.graph
            fan, steepness = FANS[self._settings.fan], self._settings.steepness
            bonds = frontier.bonds(member)
            pull, tied = np.minimum(bonds["strength"], 1), np.flatnonzero(bonds["strength"])
            pull[tied] *= fan(scans.frequencies(frontier.rows, bonds["key"][tied], HUB) - 1, steepness)
            node = self._stated.node(int(frontier.positions[member]))
            if len(found := graph.ties_of(node)):
                weights = (graph.enter(frontier.positions)[:, None] == found["target"]) * found["weight"]
                pull = np.maximum(pull, weights.max(axis=1) * fan(graph.nodes["degree"][[node]], steepness))
            self._pulls[member] = pull
        return self._pulls[member]

    def _repeated(self, path: Path) -> Array:
        """The share of the cue that each candidate holds and the path has already covered."""
        probe, words = self._frontier.probe, self._frontier.pool.candidates["words"][: len(self._relevance)]
        both = words & np.bitwise_or.reduce(words[list(path)])
        shares: Array = ((both[:, None] >> np.arange(len(probe.idf)) & 1) * probe.idf).sum(axis=1) / probe.total
        return shares

"""What the propagation strategies have in common: seed, let one rule move activation over the graph, and rank."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from evocant.index.segment import Array
from evocant.model import checks
from evocant.model.memory import Check
from evocant.recall.activation import Activated, Arrival, Outcome, Situation, Strategy
from evocant.recall.strategies import seeding
from evocant.recall.strategies.flow import Flow
from evocant.recall.strategies.graph import FANS, Conditioning, Graph, has_two_way_links
from evocant.recall.strategies.seeding import SEEDERS, Seeds
from evocant.recall.strategies.ties import DIRECTIONS, KINDS, Reach

FAN_CHECKS: Mapping[str, Check] = {
    "fan": partial(checks.choice, allowed=FANS),
    "steepness": partial(checks.number, high=100),
}
hop_count = partial(checks.whole, low=0, high=32)
_INFLUENCED = 128  # the most active memories, to which the caller's state is applied


def _kinds(name: str, value: object) -> tuple[str, ...]:
    return tuple(checks.choice(name, kind, KINDS[1:]) for kind in checks.labels(name, value))


@dataclass(frozen=True)
class Propagation(Strategy):
    """The `starts` best memories by the `seeder` begin with their scores to the power of `focus`.

    `ties` chooses the graph. A link weighs its strength times its confidence, and is followed in its `direction`.
    The other ties weigh up to `subject_weight`, from a name to the memory about it; `mention_weight`, between
    memories that share a name; and `turn_weight`. At most `nodes` memories pass activation on, each along `width`
    ties of a kind. Goals, authority and the like multiply a score by exp(`influence` times their terms).
    """

    seeder: str = "hybrid"
    starts: int = 20
    focus: float = 4.0
    ties: tuple[str, ...] = ("links", "names", "turns")
    direction: str = "both"
    subject_weight: float = 1.0
    mention_weight: float = 0.5
    turn_weight: float = 0.5
    nodes: int = 64
    width: int = 32
    influence: float = 0.5

    CHECKS: ClassVar[Mapping[str, Check]] = {
        **Strategy.CHECKS,
        "seeder": partial(checks.choice, allowed=SEEDERS),
        "starts": partial(checks.whole, low=1, high=200),
        "focus": partial(checks.number, high=32),
        "ties": _kinds,
        "direction": partial(checks.choice, allowed=DIRECTIONS),
        "subject_weight": checks.number,
        "mention_weight": checks.number,
        "turn_weight": checks.number,
        "nodes": partial(checks.whole, low=1, high=1_000_000),
        "width": partial(checks.whole, low=1, high=1000),
        "influence": partial(checks.number, high=2),
    }

    @abstractmethod
    def propagate(self, flow: Flow) -> Array:
        """The table of each node's final score."""

    def conditioning(self) -> Conditioning | None:
        return None

    def graph(self, situation: Situation) -> Graph:
        names, view = "names" in self.ties, situation.view
        one_way = self.direction == "stated" and not has_two_way_links(view)  # then arriving links need no reading
        reach = Reach(
            links="links" in self.ties and view.has_links,
            direction=DIRECTIONS.index("forward" if one_way else self.direction),
            subjects=self.subject_weight if names else 0.0,
            mentions=self.mention_weight if names else 0.0,
            turns=self.turn_weight if "turns" in self.ties else 0.0,
            width=self.width,
            passages=view.size,
        )
        return Graph(situation, reach, self.nodes, self.conditioning())

    def activate(self, situation: Situation) -> Outcome:
        situation = situation if self.influence else replace(situation, influences=())
        seeds, reserves = self._seeds(situation)
        flow = Flow(self.graph(situation), seeds)
        table = self.propagate(flow)
        ranked = self._ranked(situation, flow, table, reserves)
        truncated = tuple(dict.fromkeys([*flow.limits, *flow.graph.truncated]))
        return Outcome(ranked, int(np.count_nonzero(table.any(axis=0))), flow.edges, flow.hops, truncated)

    def _seeds(self, situation: Situation) -> tuple[Seeds, list[int]]:
        """Also the seeder's other finds, when the caller wants the limit filled whatever activation reaches."""
        view, options = situation.view, situation.options
        if self.seeds is not None:
            return seeding.given(view, self.seeds), []
        found = SEEDERS[self.seeder](situation.match, max(self.starts, options.limit))
        seeds = Seeds(found.positions[: self.starts], found.scores[: self.starts] ** self.focus)
        nominees = [influence.nominate(None)[: self.starts] for influence in situation.influences]
        if any(map(len, nominees)):  # goals and attention start as the weakest of the cue's own seeds
            positions = np.concatenate([seeds.positions, *nominees])
            scores = np.full(len(positions), seeds.scores.min(initial=1.0))
            scores[: len(seeds.scores)] = seeds.scores
            seeds = Seeds(positions, scores).distinct(view)
        return seeds, found.positions.tolist() if options.min_activation == 0 else []

    def _ranked(self, situation: Situation, flow: Flow, table: Array, reserves: list[int]) -> Iterator[Activated]:
        scores, entries = table.sum(axis=0), situation.view.entries
        nodes = np.flatnonzero(scores)
        nodes = nodes[np.argsort(-scores[nodes], kind="stable")]
        positions, scores = flow.graph.nodes["position"][nodes], scores[nodes]
        changes = self._influence(situation, positions, scores)
        order = np.argsort(-scores, kind="stable") if changes else np.arange(len(nodes))
        shown: set[int] = set()
        for at in map(int, order):
            if (copy := int(entries["copy"][positions[at]])) not in shown:
                shown.add(copy)
                terms = dict(zip(KINDS, table[:, nodes[at]].tolist(), strict=True))
                terms |= {name: float(change[at]) for name, change in changes.items()}
                seed, steps = flow.trace(nodes[at])
                path = (self._arrival(situation, int(flow.graph.nodes["position"][seed])), *steps)
                terms = {name: value for name, value in terms.items() if value}
                yield Activated(path[-1].position, float(scores[at] / scores[order[0]]), terms, path)
        for position in reserves:
            if int(entries["copy"][position]) not in shown:
                yield Activated(position, 0.0, {"seed": 0.0}, (self._arrival(situation, position),))

    def _influence(self, situation: Situation, positions: Array, scores: Array) -> dict[str, Array]:
        """Apply each influence's terms for a first step to the best `scores`, and give the change that each made."""
        changes: dict[str, Array] = {}
        most = max(_INFLUENCED, 2 * situation.options.limit)
        for influence in situation.influences if len(scores) else ():
            logits = (np.log(np.maximum(scores[:most], 1e-30)) / max(self.influence, 0.01)).astype(np.float32)
            for name, offset in influence.offsets([], positions[:most], logits).items():
                change = scores[:most] * np.expm1(self.influence * offset)
                changes.setdefault(name, np.zeros(len(scores)))[:most] += change
                scores[:most] += change
        return changes

    def _arrival(self, situation: Situation, position: int) -> Arrival:
        if self.seeds is not None:
            return Arrival(position, "seed")
        told = (influence.arrival(None, position) for influence in situation.influences)
        return next(filter(None, told), None) or seeding.arrival(situation.match, position)

"""`guided`, the default strategy: the walk, with each step scored by the fitted terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from typing import Any, ClassVar

from evocant.model import checks
from evocant.model.memory import Check
from evocant.recall.activation import Outcome, Situation, Strategy
from evocant.recall.describe import RANKED
from evocant.recall.frontier import Frontier
from evocant.recall.policy import Policy, shipped
from evocant.recall.scoring import Fitted, Promise
from evocant.recall.terms import GROUP_OF, TERM_GROUPS
from evocant.recall.walk import Walk


def _switches(name: str, value: object) -> tuple[str, ...]:
    return tuple(checks.choice(name, term, (*TERM_GROUPS, *GROUP_OF)) for term in checks.labels(name, value))


def _policy(name: str, value: Any) -> Policy:
    if isinstance(value, Policy):
        return value
    return Policy.load(value if isinstance(value, PathLike) else checks.label(name, value))


@dataclass(frozen=True)
class Guided(Strategy):
    """`beam` paths are kept for up to `hops` steps. `pool` memories are seeded, and each memory on a path may bring
    in `width` more. `without` switches off terms or groups of them. `weights` is a file from `evocant fit`.
    """

    beam: int = 4
    hops: int = 4
    pool: int = 48
    width: int = 8
    without: tuple[str, ...] = ()
    weights: Policy | None = None

    name = "guided"
    matches = RANKED
    NOUN = "The guided strategy"
    CHECKS: ClassVar[Mapping[str, Check]] = {
        **Strategy.CHECKS,
        "beam": partial(checks.whole, low=1, high=32),
        "hops": partial(checks.whole, low=1, high=16),
        "pool": partial(checks.whole, low=1, high=2000),
        "width": partial(checks.whole, low=1, high=64),
        "without": _switches,
        "weights": _policy,
    }

    @cached_property
    def policy(self) -> Policy:
        policy = self.weights or shipped()
        return policy.without(self.without) if self.without else policy

    def frontier(self, situation: Situation) -> Frontier:
        start = None if self.seeds is None else situation.view.find(self.seeds)
        seeds = max(self.pool, 2 * situation.options.limit)
        return Frontier(situation, seeds=seeds, width=self.width, room=self.beam * self.hops * self.width, start=start)

    def scorer(self, frontier: Frontier) -> Fitted:
        return Fitted(frontier, self.policy, Promise(0.0, 0.0, 0.0) if "foresight" in self.without else Promise())

    def activate(self, situation: Situation) -> Outcome:
        if self.without:
            kept = (influence for influence in situation.influences if influence.name not in self.without)
            situation = replace(situation, influences=tuple(kept))
        frontier = self.frontier(situation)
        return Walk(situation, frontier, self.scorer(frontier)).run(self.beam, self.hops)

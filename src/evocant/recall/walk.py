"""The walk: grow the likeliest paths one step at a time. A memory's activation is its chance of lying on the path."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from evocant.index.segment import Array
from evocant.recall import chances
from evocant.recall.activation import Activated, Outcome, Situation
from evocant.recall.frontier import Frontier, Path
from evocant.recall.trail import Trail

LONGEST = 16  # steps, when an influence asks for more than the usual number
_NAMED_AT_ONCE = 12


class Scorer(Protocol):
    def logits(self, paths: Array) -> tuple[Array, Array]:
        """For each path, the logit of a step to each candidate, against 0 for stopping; and the path's promise."""

    def terms(self, steps: list[tuple[Path, int]]) -> list[dict[str, float]]:
        """For each path and candidate, the named parts of that step's logit."""


class Level(NamedTuple):
    """The paths of one length, a row each. Where a step leads to a path of the next level, `leads_to` has its row."""

    paths: Array
    logits: Array
    promise: Array
    leads_to: Array


class Walk:
    """The scorer rates each step, and the situation's influences add their own terms."""

    def __init__(self, situation: Situation, frontier: Frontier, scorer: Scorer) -> None:
        self.situation, self.frontier, self.scorer = situation, frontier, scorer
        self.levels: list[Level] = []
        self._offsets: dict[tuple[int, int], Mapping[str, Array]] = {}  # by level and row

    def run(self, beam: int, hops: int) -> Outcome:
        unfinished = self._explore(beam, hops)
        foresight = self._look_back()
        ranked = self._ranked(self._tally(foresight), foresight)
        truncated = ("hops",) if unfinished else ()
        return Outcome(ranked, self.frontier.pool.size, self.frontier.edges, len(self.levels), truncated)

    def _explore(self, beam: int, hops: int) -> bool:
        """Returns whether a likely path was cut short."""
        paths, reach = np.zeros((1, 0), np.int64), np.ones(1)
        while True:
            self.frontier.reach(paths)
            logits, promise = self.scorer.logits(paths)
            longer, reach, leads_to = chances.likeliest(paths, reach, self._influenced(paths, logits), beam)
            self.levels.append(Level(paths, logits, promise, leads_to))
            paths = longer
            if len(self.levels) >= hops and len(paths):
                going = np.array([self._goes_on(path) for path in paths.tolist()])
                new_rows = np.where(going, np.cumsum(going) - 1, -1)
                leads_to[:] = np.where(leads_to >= 0, new_rows[leads_to], -1)
                paths, reach = paths[going], reach[going]
            if not len(paths):
                return len(longer) > 0

    def _look_back(self) -> list[Array]:
        """For each level, what the paths that follow add to the logits of the steps that lead to them."""
        foresight, worth = list[Array](), np.zeros(0)
        for level in reversed(self.levels):
            added, worth = chances.look_back(*level, worth)
            foresight.insert(0, added)
        return foresight

    def _tally(self, foresight: list[Array]) -> Array:
        tally, reach = np.zeros(self.frontier.pool.size, chances.TALLY), np.ones(1)
        for level, added in zip(self.levels, foresight, strict=True):
            logits = self._influenced(level.paths, level.logits + added)
            reach = chances.share_out(level.paths, reach, logits, level.leads_to, tally)
        return tally

    def _influenced(self, paths: Array, logits: Array) -> Array:
        if not self.situation.influences:
            return logits
        logits, candidates = logits.copy(), self.frontier.positions_by_size[logits.shape[1]]
        for row, path in enumerate(paths.tolist()):
            named = self._offsets[len(path), row] = dict[str, Array]()
            for influence in self.situation.influences:
                for name, offset in influence.offsets(self.frontier.placed(path), candidates, logits[row]).items():
                    named[name] = named.get(name, 0) + offset
                    logits[row] += offset
        return logits

    def _goes_on(self, path: Path) -> bool:
        influences = self.situation.influences if 1 < len(path) < LONGEST else ()
        return any(influence.goes_on(self.frontier.placed(path)) for influence in influences)

    def _ranked(self, tally: Array, foresight: list[Array]) -> Iterator[Activated]:
        trail, paths = Trail(self.situation, self.frontier), [level.paths.tolist() for level in self.levels]
        activations = tally["activation"].tolist()
        order = sorted(filter(activations.__getitem__, range(len(tally))), key=activations.__getitem__, reverse=True)
        for start in range(0, len(order), _NAMED_AT_ONCE):
            best = [(slot, tally.item(slot)) for slot in order[start : start + _NAMED_AT_ONCE]]
            steps: list[tuple[Path, int]] = [(tuple(paths[level][row]), slot) for slot, (_, _, level, row) in best]
            for (slot, (activation, _, level, row)), step, terms in zip(best, steps, self.scorer.terms(steps)):  # noqa: B905
                added = {"foresight": foresight[level][row], **self._offsets.get((level, row), {})}
                for name, values in added.items():
                    if value := values.item(slot):
                        terms[name] = value
                arrivals = trail.of(*step)
                yield Activated(arrivals[-1].position, min(activation, 1.0), terms, arrivals)

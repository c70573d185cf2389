"""Labelled cues as training rows: one for each step that a path could take."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from evocant.index.segment import Array
from evocant.recall.activation import Situation
from evocant.recall.frontier import Frontier, Path
from evocant.recall.guided import Guided
from evocant.recall.policy import Policy
from evocant.recall.step import step_terms
from evocant.recall.walk import Walk

_PATHS = 3  # of each length, for each cue
_RIVALS = 32  # wrong steps kept beside the right ones, once a policy can tell which are the likeliest


class Lesson(NamedTuple):
    """A cue in its view. `evidence` holds the `copy` key of each memory that answers it."""

    situation: Situation
    evidence: Array
    weight: float


class Choice(NamedTuple):
    """The steps open to one path. `gates` numbers each row's place in `Policy.tables`."""

    path: Path
    slots: Array
    terms: Array
    gates: Array
    right: Array


def _choice(frontier: Frontier, path: Path, lesson: Lesson, logits: Array | None, keep: Sequence[int] = ()) -> Choice:
    step = step_terms(frontier.rows, frontier.probe, frontier.pool, frontier.reached, np.array(path, np.int64))
    candidates, own = frontier.pool.candidates[: len(step)], frontier.pool.own_values[: len(step)]
    right = (lesson.situation.view.entries["copy"][frontier.positions][:, None] == lesson.evidence).any(axis=1)
    kept = right | (logits is None)
    if logits is not None:
        kept[np.argsort(-logits)[: _RIVALS + len(path)]] = kept[list(keep)] = True
    kept[list(path)] = False
    turn, unembedded = candidates["thread"] != 0, np.isnan(candidates["cosine"])
    gates = 8 * frontier.probe.manner.why + 4 * bool(path) + 2 * turn + unembedded
    return Choice(path, np.flatnonzero(kept), np.hstack([own[kept], step[kept]]), gates[kept], right[kept])


def guided_tour(lesson: Lesson, policy: Policy | None) -> list[tuple[Choice, float]]:
    """Choices along the evidence, each with its weight: from any part of it go on to the rest; from all of it, stop.

    Evidence that no path nominates is not forced in, which would teach the policy to pick what it never meets.
    """
    frontier, chance = Guided().frontier(lesson.situation), random.Random(0)
    paths: list[Path] = [()]
    tour = []
    while paths:
        frontier.reach(level := np.array(paths, np.int64))
        rated = Guided(weights=policy).scorer(frontier).logits(level)[0] if policy else [None] * len(paths)
        longer: dict[frozenset[int], Path] = {}
        for path, logits in zip(paths, rated, strict=True):
            choice = _choice(frontier, path, lesson, logits)
            if choice.right.any() or (len(path) == len(lesson.evidence) and len(choice.slots)):
                tour.append((choice, lesson.weight / len(paths)))
            onward = choice.slots[choice.right].tolist() if len(path) < Guided.hops else []
            chance.shuffle(onward)
            for slot in onward:
                longer.setdefault(frozenset((*path, slot)), (*path, slot))
        paths = chance.sample(list(longer.values()), min(len(longer), _PATHS))
    return tour


def own_walk(lesson: Lesson, policy: Policy) -> list[Choice]:
    """The choices that a policy meets when it walks by itself."""
    settings = Guided(weights=policy)
    frontier = settings.frontier(lesson.situation)
    walk = Walk(lesson.situation, frontier, settings.scorer(frontier))
    walk.run(settings.beam, settings.hops)
    choices = []
    for level in walk.levels:
        for path, rated in zip(map(tuple, level.paths.tolist()), level.logits, strict=True):
            logits = np.pad(rated, (0, len(frontier.positions) - len(rated)), constant_values=-np.inf)
            choice = _choice(frontier, path, lesson, logits, frontier.members)
            if (met := choice.slots < len(rated)).any():
                choices.append(Choice(path, *(column[met] for column in choice[1:])))
    return choices


@dataclass(frozen=True)
class Rows:
    """Many choices, flattened. The terms are stored by gate, so that all the logits take a few matrix products."""

    starts: Array
    choice: Array  # of each row
    onward: Array  # for each choice, whether stopping is an option
    right: Array
    blocks: dict[int, tuple[Array, Array]] = field(repr=False)

    @classmethod
    def of(cls, choices: Sequence[Choice]) -> Self:
        sizes = [len(choice.slots) for choice in choices]
        terms, gates = np.concatenate([c.terms for c in choices]), np.concatenate([c.gates for c in choices])
        return cls(
            np.cumsum([0, *sizes[:-1]]),
            np.repeat(np.arange(len(choices)), sizes),
            np.array([bool(choice.path) for choice in choices]),
            np.concatenate([choice.right for choice in choices]),
            {int(gate): (np.flatnonzero(gates == gate), terms[gates == gate]) for gate in np.unique(gates)},
        )

    def total(self, values: Array) -> Array:
        """The sum over each choice's rows."""
        return np.add.reduceat(values, self.starts)

    def odds(self, tables: Array) -> Array:
        """Of each step, against 1 for stopping."""
        logits = np.empty(len(self.choice))
        for gate, (rows, terms) in self.blocks.items():
            logits[rows] = terms @ tables[gate]
        return np.exp(np.clip(logits, -80, 80))

    def all_odds(self, odds: Array) -> Array:
        """Of each choice's steps and its stop together."""
        return self.total(odds) + self.onward

    def gradient(self, by_logit: Array, like: Array) -> Array:
        """A gradient over the rows' logits, as one over the tables."""
        gradient = np.zeros(like.shape)
        for gate, (rows, terms) in self.blocks.items():
            gradient[gate] = by_logit[rows].astype(np.float32) @ terms
        return gradient

"""Suites as lessons: as they are, and under the conditions that real stores bring."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evocant.evaluation import conditions
from evocant.evaluation.fitting.lessons import Lesson
from evocant.evaluation.stores import Stores
from evocant.evaluation.suites import Suite
from evocant.model import Where
from evocant.recall.match import Match
from evocant.recall.options import Options

_MOST_CUES = 600
_SAMPLE = 120  # cues under each harder condition
_GUESTS = 2500  # about how many documents of another suite to mix in
_SMALL_STORES = (0, 1, 3, 6, 15, 40)  # memories beside the evidence


def is_chat(suite: Suite) -> bool:
    turns = [memory.thread is not None for held in suite.memories.values() for memory in held]
    return 2 * sum(turns) > len(turns)


def curriculum(suites: Sequence[Suite], stores: Stores) -> list[Lesson]:
    """A suite counts by the fourth root of its cues, so that a large one does not drown the rest."""
    taught: list[Lesson] = []
    for suite in suites:
        weight, sample = (
            min(55 * min(len(suite.cases), _MOST_CUES) ** 0.25, 4 * len(suite.cases)),
            suite.only("fit", _SAMPLE),
        )
        taught += lessons(suite.only("fit", _MOST_CUES), stores, weight)
        taught += lessons(sample, stores, 0.3 * weight, embedded=False)
        if not is_chat(suite):
            taught += lessons(conditions.lower_cased(sample), stores, 0.15 * weight)
            taught += lessons(conditions.without_titles(sample), stores, 0.15 * weight)
        for crowded in mixed(suite, suites):
            taught += lessons(crowded, stores, 0.2 * weight)
    return taught


def mixed(suite: Suite, suites: Sequence[Suite]) -> Iterator[Suite]:
    """A suite's first namespace among the documents of another suite, if there is one."""
    if documents := [other for other in suites if other is not suite and not is_chat(other)]:
        guests = min(documents, key=lambda other: abs(max(map(len, other.memories.values())) - _GUESTS))
        first = replace(suite, cases=tuple(case for case in suite.cases if case.namespace == suite.cases[0].namespace))
        yield conditions.mixed(first.only("fit", _SAMPLE), guests)


def lessons(suite: Suite, stores: Stores, weight: float, *, embedded: bool = True) -> Iterator[Lesson]:
    """Lessons that together weigh `weight`."""
    for namespace, memories in suite.memories.items():
        with stores.holding(memories) as memory:
            recaller = memory.recaller if embedded else replace(memory.recaller, encoder=None)
            for case in (case for case in suite.cases if case.namespace == namespace):
                situation = replace(recaller.situation(case.cue, Options(now=case.at)), influences=())
                evidence = np.unique(situation.view.entries["copy"][situation.view.find(case.evidence)])
                yield Lesson(situation, evidence, weight / len(suite.cases))


def matches(suite: Suite, stores: Stores) -> Iterator[Match]:
    """Each cue in its whole store, and every second also in a small one; both with vectors and without."""
    chance = random.Random(0)
    for namespace, memories in suite.memories.items():
        with stores.holding(memories) as memory:
            for number, case in enumerate(case for case in suite.cases if case.namespace == namespace):
                others = chance.sample(memories, min(chance.choice(_SMALL_STORES) + (not case.evidence), len(memories)))
                small = Where.of({"id": [*case.evidence, *(other.id for other in others)]})
                for where in (Where(), small) if number % 2 == 0 else (Where(),):
                    match = memory.recaller.situation(case.cue, Options(now=case.at, where=where)).match
                    yield match
                    yield Match.of(match.view, replace(match.cue, vector=None))

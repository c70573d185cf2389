"""Lessons in, weights out."""

from collections.abc import Sequence

import numpy as np

from evocant.evaluation.fitting import losses
from evocant.evaluation.fitting.lessons import Lesson, guided_tour, own_walk
from evocant.index.segment import Array
from evocant.model import InputError
from evocant.recall.policy import Policy
from evocant.recall.terms import GATES, GROUP_OF

_ROUGH_LESSONS = 400
TOUR_SHARE = 0.2


def train(lessons: Sequence[Lesson], base: Policy | None) -> Array:
    """First learn the next step along the evidence. Then let the policy walk, and correct where it ends up.

    The weights shrink toward `base`, or toward zero without one.
    """
    prior = base.weights if base else np.zeros((len(GATES), len(GROUP_OF)), np.float32)
    stride = max(len(lessons) // _ROUGH_LESSONS, 1)
    rough = base or Policy(losses.minimise([(stride, _tours(lessons[::stride], None))], prior, prior, 60))
    tours = _tours(lessons, rough)
    toured = Policy(losses.minimise([(1, tours)], rough.weights, prior, 100))
    walks = losses.whole_walk([(lesson, own_walk(lesson, toured)) for lesson in lessons])
    return losses.minimise([(TOUR_SHARE, tours), (1, walks)], toured.weights, prior, 150)


def _tours(lessons: Sequence[Lesson], policy: Policy | None) -> losses.Loss:
    tours = [each for lesson in lessons for each in guided_tour(lesson, policy)]
    if not tours:
        raise InputError("There is nothing to fit on: recall reaches the evidence of no cue.")
    return losses.next_step(tours)

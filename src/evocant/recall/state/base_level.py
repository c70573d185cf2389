"""Base level: how much a memory is wanted whatever the cue, from its importance, its successful uses and its age."""

import math

import numpy as np

from evocant.analysis.entries import NO_TIME
from evocant.index.compiling import kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.model import checks
from evocant.recall.activation import Situation
from evocant.recall.state.experience import DAY, Experience
from evocant.recall.state.leaning import Leaning
from evocant.recall.state.survey import survey
from evocant.recall.state.traces import HELPED, Traces, Window, latest

_IMPORTANCE, _USE, _AGE = 2.0, 0.2, 0.25
_MOST_AGE, _MOST_USES = 1.5, 8
_USE_DECAY = 0.5  # where a memory sets none


class BaseLevel(Leaning):
    """Age counts only against a memory that sets `decay`, from its `at` or its last successful use."""

    name = "base_level"

    def __init__(self, situation: Situation, experience: Experience | None) -> None:
        super().__init__(situation)
        self._experience, self._weighted = experience, survey(situation.view).weighted

    def rate(self, positions: Array) -> Array:
        entries = self.view.entries
        level, idle = _uses(*self._experience, positions) if self._experience else (np.zeros(len(positions)), np.inf)
        if self._weighted:
            at, now = entries["at"][positions], checks.microseconds(self.situation.now)
            age = np.clip((now - np.where(at == NO_TIME, now, at)) / DAY, 0, idle)
            level -= np.minimum(_AGE * np.fmax(entries["decay"][positions], 0) * np.log1p(age), _MOST_AGE)
            level += _IMPORTANCE * (entries["importance"][positions] - 0.5)
        return level


@kernel
def _uses(traces: Traces, window: Window, rows: Rows, positions: Array) -> tuple[Array, Array]:
    """What each memory's successful uses add, which is never less than nothing, and the days since the last."""
    level, idle, posts = np.empty(len(positions)), np.empty(len(positions)), np.empty(_MOST_USES, np.int64)
    for index in range(len(positions)):
        entry = rows.entries[positions[index]]
        level[index], idle[index] = 0.0, np.inf
        count = latest(traces, window, rows, entry.memory ^ HELPED, _MOST_USES, posts)
        if count:
            idle[index] = max(window.now - traces.posts[posts[0]].at, 0) / DAY
            decay = entry.decay if entry.decay == entry.decay else _USE_DECAY
            level[index] = _USE * max(math.log1p(count) - decay * math.log1p(idle[index]), 0.0)
    return level, idle

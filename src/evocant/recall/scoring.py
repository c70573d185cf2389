"""Steps scored by a policy's weights."""

from typing import NamedTuple

import numpy as np

from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.recall.chances import softmax
from evocant.recall.frontier import Frontier, Path, Reached
from evocant.recall.match import Probe
from evocant.recall.policy import Policy
from evocant.recall.pool import SIZE, Pool
from evocant.recall.step import progress, rate
from evocant.recall.terms import FITTED_GROUPS, GROUP_OF, OWN_WIDTH, STEP_TERMS, STEP_WIDTH

_GROUPS = np.array([FITTED_GROUPS.index(group) for group in GROUP_OF.values()])
_GROUP_COUNT = len(FITTED_GROUPS)


class Promise(NamedTuple):
    """What makes a path worth more than its steps alone said: strong ways to go on, and little of the cue left.

    It holds for a path that ends in a document. In a conversation, a strong next step is only more of the same.
    """

    bias: float = 2.0
    log_odds: float = 0.3
    cue_left: float = -1.5


class Fitted:
    def __init__(self, frontier: Frontier, policy: Policy, promise: Promise) -> None:
        self._frontier, self._tables, self._promise = frontier, policy.tables[int(frontier.probe.manner.why)], promise

    def logits(self, paths: Array) -> tuple[Array, Array]:
        f = self._frontier
        return _logits(f.rows, f.probe, f.pool, f.reached, self._tables, self._promise, paths)

    def terms(self, steps: list[tuple[Path, int]]) -> list[dict[str, float]]:
        f, flat = self._frontier, np.array([each for path, slot in steps for each in (len(path), *path, slot)])
        sums = _group_sums(f.rows, f.probe, f.pool, f.reached, self._tables, flat, len(steps)).tolist()
        return [{group: value for group, value in zip(FITTED_GROUPS, row, strict=True) if value} for row in sums]


@inner
def _gates(pool: Pool, slot: int) -> int:
    """A candidate's row in `Policy.tables`."""
    candidate = pool.candidates[slot]
    return 2 * int(candidate.thread != 0) + int(candidate.cosine != candidate.cosine)


@kernel
def _logits(
    rows: Rows, probe: Probe, pool: Pool, reached: Reached, tables: Array, promise: Promise, paths: Array
) -> tuple[Array, Array]:
    logits, promises = np.empty((len(paths), pool.counts[SIZE]), np.float32), np.zeros(len(paths))
    values, shares = np.empty(STEP_WIDTH, np.float32), np.empty(pool.counts[SIZE])
    t, table = values.view(STEP_TERMS)[0], tables[min(paths.shape[1], 1)]
    for row, path in enumerate(paths):
        so_far = progress(rows, probe, pool, reached, path)
        for slot in range(pool.counts[SIZE]):
            rate(rows, probe, pool, reached, so_far, slot, values, t)
            logits[row, slot] = _weigh(pool.own_values, values, table, _gates(pool, slot), slot)
        if len(path) and not pool.candidates[path[-1]].thread:
            log_odds, left = softmax(path, logits[row], shares), so_far.rest / probe.total
            promises[row] = promise.bias + promise.log_odds * log_odds + promise.cue_left * left
    return logits, promises


@inner
def _weigh(own: Array, values: Array, table: Array, gates: int, slot: int) -> float:
    total = np.float32(0)
    for term in range(OWN_WIDTH):
        total += own[slot, term] * table[gates, term]
    for term in range(STEP_WIDTH):
        total += values[term] * table[gates, OWN_WIDTH + term]
    return total  # type: ignore[return-value]


@kernel
def _group_sums(
    rows: Rows, probe: Probe, pool: Pool, reached: Reached, tables: Array, flat: Array, count: int
) -> Array:
    """`flat` holds, for each step in turn, the length of its path, the path, and the candidate."""
    sums, values = np.zeros((count, _GROUP_COUNT)), np.empty(STEP_WIDTH, np.float32)
    for step in range(count):
        path, slot, flat = flat[1 : 1 + flat[0]], flat[1 + flat[0]], flat[2 + flat[0] :]
        so_far = progress(rows, probe, pool, reached, path)
        rate(rows, probe, pool, reached, so_far, slot, values, values.view(STEP_TERMS)[0])
        for term, weight in enumerate(tables[min(len(path), 1), _gates(pool, slot)]):
            value = pool.own_values[slot, term] if term < OWN_WIDTH else values[term - OWN_WIDTH]
            sums[step, _GROUPS[term]] += weight * value
    return sums

"""The arithmetic of a walk: from the logits of steps to the chances of paths and of memories."""

import math

import numpy as np

from evocant.index.compiling import inner, kernel
from evocant.index.segment import Array

# A candidate's activation; and the chance of its likeliest step, with the level and row of the path that it is from.
TALLY = np.dtype([("activation", "f8"), ("likeliest", "f8"), ("level", "i8"), ("row", "i8")])
_UNLIKELY = 0.03  # a path with less chance than this is not followed
_LARGEST_EXPONENT = 700.0  # that a float can take


@inner
def softmax(path: Array, logits: Array, shares: Array) -> float:
    """Write each step's share, beside stopping unless the path is empty. Gives the logarithm of all their odds."""
    peak = 0.0 if len(path) else -np.inf
    for slot in range(len(logits)):
        shares[slot] = logits[slot]
    for slot in path:
        shares[slot] = -np.inf
    for logit in shares:
        peak = max(peak, logit)
    total = math.exp(-peak) if len(path) else 0.0
    for slot in range(len(shares)):
        shares[slot] = math.exp(shares[slot] - peak) if shares[slot] - peak > -_LARGEST_EXPONENT else 0.0
        total += shares[slot]
    for slot in range(len(shares)):
        shares[slot] /= total
    return peak + math.log(total)


@kernel
def likeliest(paths: Array, reach: Array, logits: Array, beam: int) -> tuple[Array, Array, Array]:
    """Up to `beam` paths that are one step longer, their chances, and the steps that lead to them."""
    shares, leads_to = np.empty(logits.shape), np.empty(logits.shape, np.int64)
    for row in range(len(paths)):
        softmax(paths[row], logits[row], shares[row])
        for slot in range(logits.shape[1]):
            shares[row, slot] *= reach[row]
            leads_to[row, slot] = -1
    longer, chances, kept = np.empty((beam, paths.shape[1] + 1), np.int64), np.empty(beam), 0
    for _ in range(beam if shares.size else 0):
        best, slot = _largest(shares)
        for place in range(paths.shape[1]):
            longer[kept, place] = paths[best, place]
        longer[kept, -1], chances[kept] = slot, 0.0
        for row in range(len(paths)):  # the same memories in another order are the same path
            step = _missing(longer[kept], paths[row])
            if step >= 0:
                chances[kept] += shares[row, step]
                shares[row, step] = 0.0
        if chances[kept] > _UNLIKELY:
            for row in range(len(paths)):
                step = _missing(longer[kept], paths[row])
                if step >= 0:
                    leads_to[row, step] = kept
            kept += 1
    return longer[:kept], chances[:kept], leads_to


@inner
def _largest(shares: Array) -> tuple[int, int]:
    best, place = -1.0, (0, 0)
    for row in range(shares.shape[0]):
        for slot in range(shares.shape[1]):
            if shares[row, slot] > best:
                best, place = shares[row, slot], (row, slot)
    return place


@inner
def _missing(longer: Array, path: Array) -> int:
    """The one memory that a path lacks of a longer one, or -1 if they differ by more."""
    lacking, count = -1, 0
    for slot in longer:
        held = False
        for member in path:
            held |= member == slot
        if not held:
            lacking, count = slot, count + 1
    return lacking if count == 1 else -1


@kernel
def look_back(paths: Array, logits: Array, promise: Array, leads_to: Array, ahead: Array) -> tuple[Array, Array]:
    """What each step gains from the worth of the path that it leads to, and the worth of these paths in turn.

    A path's worth is its own promise, plus the logarithm of how much its next step is expected to gain.
    """
    added, worth, shares = np.empty(logits.shape, np.float32), np.empty(len(paths)), np.empty(logits.shape[1])
    for row in range(len(paths)):
        expected = 1.0
        softmax(paths[row], logits[row], shares)
        for slot in range(len(shares)):
            added[row, slot] = ahead[leads_to[row, slot]] if leads_to[row, slot] >= 0 else 0.0
            if added[row, slot]:
                expected += shares[slot] * math.expm1(min(added[row, slot], _LARGEST_EXPONENT))
        worth[row] = promise[row] + math.log(expected)
    return added, worth


@kernel
def share_out(paths: Array, reach: Array, logits: Array, leads_to: Array, tally: Array) -> Array:
    """Split each path's chance between its next steps and stopping. Gives the chances of the paths that follow."""
    shares, onward = np.empty(logits.shape[1]), np.zeros(leads_to.size)
    for row in range(len(paths)):
        softmax(paths[row], logits[row], shares)
        for slot in range(len(shares)):
            chance, candidate = reach[row] * shares[slot], tally[slot]
            candidate.activation += chance
            if chance > candidate.likeliest:
                candidate.likeliest, candidate.level, candidate.row = chance, paths.shape[1], row
            if leads_to[row, slot] >= 0:
                onward[leads_to[row, slot]] += chance
    return onward

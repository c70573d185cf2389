"""The learning log as flat arrays, and the kernels that read it.

Every fact is a post under a key, chained to the post before it under that key. A reading walks a chain from its
latest post, skips what its view does not count, and stops after a fixed number. So the length of the log does not
set the cost of a recall, and hidden entries cannot crowd out visible ones.
"""

from typing import NamedTuple

import numpy as np

from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Record, Rows
from evocant.index.segment import Array

# An outcome's run of `keys` holds its `ids` memories (helpful, unhelpful, passed, the rest) and then its cue's words.
OUTCOME = np.dtype(
    [
        *((name, "i8") for name in ("number", "at", "text", "space", "start", "codes")),
        *((name, "i2") for name in ("helpful", "unhelpful", "passed", "words")),
        *(("ids", "i4"), ("scale", "f4"), ("weight", "f4")),
    ],
    align=True,
)
POST = np.dtype([("other", "i8"), ("at", "i8"), ("previous", "i4"), ("outcome", "i4"), ("value", "f4")], align=True)
# The kinds of chain, mixed into a memory's key: its helpful marks, its unhelpful ones, and the steps from it.
HELPED, FAILED, ONWARD, ANY = 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179, 0x3C6EF372FE94F82B, 0x510E527FADE682D1
# In place of a relation, for the steps that follow no explicit link.
IMPLICIT, PAIRED = 1, 2

STEP, MOST_STEPS = 0.05, 7.0  # an outcome moves a strength by one step, and all of them by no more than seven
PAIR_START = 0.3
_STEPS_READ, _ONWARD_READ = 16, 12


class Traces(NamedTuple):
    """`heads` is a hash table with rows of (key, latest post). Post 0 ends every chain."""

    outcomes: Array
    keys: Array
    codes: Array
    posts: Array
    heads: Array


class Window(NamedTuple):
    """Which outcomes count, and how they fade. Times are in microseconds. `masked` views may hide memories."""

    active: Array
    oldest: int
    newest: int
    now: int
    half_life: float
    masked: bool


def tie(source: int, target: int, relation: int) -> int:
    """The key of the chain for one step. A pair has no direction."""
    if relation == PAIRED and source > target:
        source, target = target, source
    return ((source >> 2) + (target >> 3) + (target >> 5)) ^ relation | 1 << 62


_tie = inner(tie)


@inner
def _cell(heads: Array, key: int) -> int:
    cell: int = (key ^ key >> 23) & (len(heads) - 1)
    while heads[cell, 1] and heads[cell, 0] != key:
        cell = (cell + 1) & (len(heads) - 1)
    return cell


@kernel
def chain(heads: Array, posts: Array, keys: Array, numbers: Array, fresh: bool) -> None:
    """Make each post the head of its key's chain. A `fresh` post is first pointed at the head that it replaces."""
    for index in range(len(keys)):
        cell = _cell(heads, keys[index])
        if fresh:
            posts[numbers[index]].previous = heads[cell, 1]
        heads[cell, 0] = keys[index]
        heads[cell, 1] = numbers[index]


@inner
def _counts(traces: Traces, window: Window, rows: Rows, post: Record) -> bool:
    if post.outcome >= len(window.active) or not window.active[post.outcome]:
        return False
    if window.masked:
        outcome = traces.outcomes[post.outcome]
        for index in range(outcome.start, outcome.start + outcome.ids):
            if k.first(rows, traces.keys[index]) < 0:
                return False
    return True


@inner
def latest(traces: Traces, window: Window, rows: Rows, key: int, most: int, out: Array) -> int:
    """Write the latest `most` posts that count under a key, latest first."""
    number, found = traces.heads[_cell(traces.heads, key), 1], 0
    while number and found < most:
        post = traces.posts[number]
        if window.oldest <= post.at <= window.newest and _counts(traces, window, rows, post):
            out[found] = number
            found += 1
        number = post.previous
    return found


@inner
def kept(window: Window, at: int) -> float:
    """How much of an outcome is left. One given after `now` is whole."""
    return 0.5 ** (max(window.now - at, 0) / window.half_life)  # type: ignore[no-any-return]


@inner
def _adjustment(traces: Traces, window: Window, rows: Rows, key: int, paired: bool, out: Array) -> float:
    """What a step's outcomes have added to its strength: clamped when each came, and faded since."""
    found, steps, fresh = latest(traces, window, rows, key, _STEPS_READ, out), 0.0, 0.0
    for index in range(found - 1, -1, -1):
        post = traces.posts[out[index]]
        fresh = max(fresh, kept(window, post.at))
        steps = min(max(steps + post.value * kept(window, post.at), -MOST_STEPS * fresh), MOST_STEPS * fresh)
    return STEP * steps + (PAIR_START - STEP) * fresh * paired


@kernel
def adjustments(traces: Traces, window: Window, rows: Rows, steps: Array) -> Array:
    """For rows of (source, target, relation)."""
    values, out = np.empty(len(steps)), np.empty(_STEPS_READ, np.int64)
    for index in range(len(steps)):
        key = _tie(steps[index, 0], steps[index, 1], steps[index, 2])
        values[index] = _adjustment(traces, window, rows, key, steps[index, 2] == PAIRED, out)
    return values


@kernel
def onward(traces: Traces, window: Window, rows: Rows, origin: int) -> Array:
    """The memories that outcomes lately tied to a passage's, as rows of (position, adjustment, paired strength)."""
    posts, out = np.empty(_ONWARD_READ, np.int64), np.empty(_STEPS_READ, np.int64)
    found, size, memory = np.empty((_ONWARD_READ, 3)), 0, rows.entries[origin].memory
    for index in range(latest(traces, window, rows, memory ^ ONWARD, _ONWARD_READ, posts)):
        other = traces.posts[posts[index]].other
        position = k.first(rows, other)
        for known in range(size):
            position = -1 if found[known, 0] == position else position
        if position >= 0:
            found[size, 0] = position
            for relation in (IMPLICIT, PAIRED):
                key = _tie(memory, other, relation)
                found[size, relation] = _adjustment(traces, window, rows, key, relation == PAIRED, out)
            size += 1
    return found[:size]

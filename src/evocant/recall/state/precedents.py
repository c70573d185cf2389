"""The outcomes of earlier cues like this one, summed into a record for each memory."""

import math
from typing import NamedTuple

import numpy as np

from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Record, Rows
from evocant.index.scans import Query
from evocant.index.segment import Array
from evocant.recall.match import Match
from evocant.recall.state import tracing
from evocant.recall.state.experience import Experience
from evocant.recall.state.traces import ANY, FAILED, HELPED, Traces, Window, kept, latest

# How far back each chain is read: the same cue and the log as a whole, each word, and the marks on each best match.
_DEEPEST, _BY_WORD, _BY_MEMORY = 32, 12, 6
_RAREST_WORDS, _BEST_MATCHES = 8, 4
_MOST_PRECEDENTS, _MOST_MEMORIES = 32, 256
# Likeness rises from 0 to 1 between these bounds: of a blend of cosine and shared words, or of shared words alone.
_WORDS_SHARE, _BLENDED, _WORDS_ALONE = 0.15, (0.63, 0.87), (0.4, 0.95)
_MOST_MARKS = 3.0
_DOUBT = 0.2  # what is left of a record after a mark against it, so that a long one is overturned as fast as a short
_PASSED = 0.1  # the credit of a memory that only lay on the route
# One helpful mark does most of the work, since a wrong one costs a single place in the result. One unhelpful mark only
# demotes, and it takes three on a close cue to hide a memory, since a wrong one could cost the answer.
_HELPFUL_LEFT, _UNHELPFUL_POWER, _STRICTER = 0.2, 1.7, 3

# A memory's marks so far: the likeness of its closest cue, their sum, and how much of the freshest has not faded.
_TALLY = np.dtype([("memory", "i8"), ("closest", "f8"), ("total", "f8"), ("fresh", "f8")])


class Asked(NamedTuple):
    """A cue, as it is compared with earlier ones. `words` run from the rarest; `best` are its best matches."""

    text: int
    words: Array
    idf: Array
    best: Array
    space: int
    query: Query
    ordinary: float  # the cosine of a typical memory: where memories are all near one another, so are cues


def records(experience: Experience, match: Match) -> tuple[Array, Array]:
    """The first passages of some memories, and their records from -1 to 1.

    A record is no stronger than its closest cue is alike, so many loosely related outcomes cannot add up to much.
    """
    view, probe = match.view, match.probe
    text, listed = tracing.cue_keys(match.cue.text)
    known, unknown = dict(zip(probe.words.tolist(), probe.idf.tolist(), strict=True)), match.absent_idf
    listed.sort(key=lambda word: -known.get(word, unknown))
    words, idf = np.array(listed, np.int64), np.array([known.get(word, unknown) for word in listed], np.float64)
    best = np.concatenate([match.by_words[:_BEST_MATCHES], match.by_meaning[:_BEST_MATCHES]])
    space = tracing.space_key(view.space.name, len(probe.query.codes)) if view.space else 0
    return _records(*experience, Asked(text, words, idf, best, space, probe.query, min(max(probe.mean, 0.0), 0.9)))


def packed(query: Query) -> bytes | None:
    """A cue's vector, as the log keeps it."""
    return np.rint(query.codes * (127 / 2047)).astype(np.int8).tobytes() or None


@kernel
def _records(traces: Traces, window: Window, rows: Rows, asked: Asked) -> tuple[Array, Array]:
    numbers, alike = np.empty(_MOST_PRECEDENTS + 1, np.int64), np.empty(_MOST_PRECEDENTS + 1)
    found = _precedents(traces, window, rows, asked, numbers, alike, np.empty(_DEEPEST, np.int64))
    for index in range(found - 1, -1, -1):
        alike[index] *= alike[index] / alike[0]  # a cue counts for less when another is much closer
    tallies = np.empty(_MOST_MEMORIES, _TALLY)
    size = _list_memories(traces, numbers[:found], alike, tallies)
    done = -1
    for _ in range(found):  # oldest first
        following = -1
        for index in range(found):
            if numbers[index] > done and (following < 0 or numbers[index] < numbers[following]):
                following = index
        done = numbers[following]
        _mark(traces, window, traces.outcomes[done], alike[following], tallies[:size])
    positions, values = np.empty(size, np.int64), np.empty(size)
    for index in range(size):
        positions[index], values[index] = k.first(rows, tallies[index].memory), _record(tallies[index])
    return positions, values


@inner
def _chain(rows: Rows, asked: Asked, which: int) -> tuple[int, int]:
    """The key and the depth of each chain on which a like cue may be, or a depth of 0 past the last."""
    if which < 2:
        return asked.text if which else ANY, _DEEPEST
    if which - 2 < min(len(asked.words), _RAREST_WORDS):
        return asked.words[which - 2], _BY_WORD
    which -= 2 + min(len(asked.words), _RAREST_WORDS)
    if which < 2 * len(asked.best):
        return rows.entries[asked.best[which >> 1]].memory ^ (FAILED if which & 1 else HELPED), _BY_MEMORY
    return 0, 0


@inner
def _precedents(
    traces: Traces, window: Window, rows: Rows, asked: Asked, numbers: Array, alike: Array, posts: Array
) -> int:
    """Write the outcomes whose cues are most like this one: the closest first, and of equals the latest."""
    found = 0
    for which in range(2 + _RAREST_WORDS + 4 * _BEST_MATCHES):
        key, depth = _chain(rows, asked, which)
        for index in range(latest(traces, window, rows, key, depth, posts)):
            number = traces.posts[posts[index]].outcome
            likeness = _likeness(traces, traces.outcomes[number], asked)
            for known in range(found if likeness > 0 else 0):
                likeness *= numbers[known] != number
            if likeness > 0:
                at, found = found, min(found + 1, _MOST_PRECEDENTS)
                while at and (alike[at - 1] < likeness or (alike[at - 1] == likeness and numbers[at - 1] < number)):
                    numbers[at], alike[at], at = numbers[at - 1], alike[at - 1], at - 1
                numbers[at], alike[at] = number, likeness
    return found


@inner
def _likeness(traces: Traces, outcome: Record, asked: Asked) -> float:
    """At most 1, and 0 or less for cues that are not alike."""
    if outcome.text == asked.text:
        return 1.0
    total, shared, others = 1e-9, 0.0, k.signed(outcome.words)
    for word in range(len(asked.words)):
        total += asked.idf[word]
        for at in range(outcome.start + outcome.ids, outcome.start + outcome.ids + outcome.words):
            if asked.words[word] == traces.keys[at]:
                shared, others = shared + asked.idf[word], others - 1
    # The rarity of the earlier cue's other words is taken to be that of this cue's.
    score = 2 * shared / (total + shared + others * total / max(len(asked.words), 1))
    low, high = _WORDS_ALONE
    if len(asked.query.codes) and outcome.space == asked.space:
        codes = k.pointer(k.signed(traces.codes.ctypes.data) + outcome.codes, np.int8)
        cosine = k.dot(codes, asked.query.codes, len(asked.query.codes)) * outcome.scale * asked.query.scale
        score = _WORDS_SHARE * score + (1 - _WORDS_SHARE) * (cosine - asked.ordinary) / (1 - asked.ordinary)
        low, high = _BLENDED
    return min((score - low) / (high - low), 1.0)


@inner
def _place(tallies: Array, memory: int) -> int:
    """Where a memory is among some tallies, or their length."""
    at = 0
    while at < len(tallies) and tallies[at].memory != memory:
        at += 1
    return at


@inner
def _list_memories(traces: Traces, numbers: Array, alike: Array, tallies: Array) -> int:
    size = 0
    for index in range(len(numbers)):
        outcome = traces.outcomes[numbers[index]]
        for at in range(outcome.start, outcome.start + outcome.helpful + outcome.unhelpful + outcome.passed):
            if size < len(tallies) and _place(tallies[:size], traces.keys[at]) == size:
                tally, size = tallies[size], size + 1
                tally.memory, tally.closest, tally.total, tally.fresh = traces.keys[at], alike[index], 0.0, 0.0
    return size


@inner
def _mark(traces: Traces, window: Window, outcome: Record, likeness: float, tallies: Array) -> None:
    left, judged = kept(window, outcome.at), outcome.helpful + outcome.unhelpful
    for index in range(judged + outcome.passed):
        at = _place(tallies, traces.keys[outcome.start + index])
        if at == len(tallies):
            continue
        tally, weight = tallies[at], 1.0 * outcome.weight
        if index >= outcome.helpful:
            weight = -1.0 if index < judged else _PASSED * weight
        weight *= (likeness / tally.closest) ** 2
        tally.fresh = max(tally.fresh, left)
        total = tally.total * math.pow(_DOUBT, abs(weight) * (tally.total * weight < 0)) + weight * left
        tally.total = min(max(total, -_MOST_MARKS * tally.fresh), _MOST_MARKS * tally.fresh)


@inner
def _record(tally: Record) -> float:
    """Saturate what the marks came to at the last of them, and then fade that, so that it halves in a half-life."""
    marks, record = tally.total / max(tally.fresh, 1e-300), 0.0
    if marks > 0:
        record = tally.closest * (1 - _HELPFUL_LEFT**marks)
    else:
        record = -(tally.closest**_STRICTER) * (-marks / _MOST_MARKS) ** _UNHELPFUL_POWER
    return float(tally.fresh * record)

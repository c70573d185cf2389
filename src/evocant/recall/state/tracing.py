"""Lessons written into the arrays of `traces`, each fact under the key by which a recall will look for it."""

from array import array

import numpy as np
from numpy.typing import DTypeLike

from evocant.analysis import keys
from evocant.analysis.words import content, fold
from evocant.index.segment import Array
from evocant.model import checks
from evocant.recall.cue import abridged
from evocant.recall.state import traces as t
from evocant.recall.state.lessons import LINK, OUTCOMES, TOGETHER, Lesson, Move
from evocant.store.log import LogEntry

_MOST_WORDS = 32


def cue_keys(cue: str) -> tuple[int, list[int]]:
    """A key for a cue as a whole, and the keys of its words."""
    short = abridged(cue)
    return keys.term(" ".join(fold(short).split())) | keys.FIELD, list(dict.fromkeys(content(short)))[-_MOST_WORDS:]


def space_key(name: str, width: int) -> int:
    return keys.field("space", f"{name}\0{width}")


def step_keys(move: Move) -> tuple[int, int, int]:
    implicit = t.PAIRED if move.via == TOGETHER else t.IMPLICIT
    relation = keys.field("relation", move.through) if move.via == LINK else implicit
    return keys.field("id", move.source), keys.field("id", move.target), relation


class Tracer:
    """Lessons wait in plain buffers until `flush`. Arrays grow in place, past what any earlier reader counts."""

    def __init__(self) -> None:
        self._outcomes, self._keys, self._codes = _Column(t.OUTCOME), _Column(np.int64), _Column(np.int8)
        self._posts = _Column(t.POST, size=1)
        self._heads: Array = np.zeros((0, 2), np.int64)
        self._start_batch()

    def _start_batch(self) -> None:
        self.waiting = 0
        self._rows: list[tuple[float, ...]] = []
        self._held, self._vectors = array("q"), bytearray()
        self._posted, self._post_counts = array("q"), array("q")
        self._others: dict[int, int] = {}  # by place among the batch's posts, for those that have one
        self._values: dict[int, float] = {}

    def add(self, entry: LogEntry, lesson: Lesson) -> int:
        """Returns the outcome's index."""
        text, words = cue_keys(entry.cue or "")
        marked, vector = (*lesson.helpful, *lesson.unhelpful, *lesson.passed), entry.vector or b""
        ids = [keys.field("id", id) for id in (*marked, *set(entry.ids).difference(marked))]
        head = entry.number, checks.microseconds(entry.at), text, space_key(lesson.space, len(vector))
        starts = self._keys.size + len(self._held), self._codes.size + len(self._vectors)
        counts = len(lesson.helpful), len(lesson.unhelpful), len(lesson.passed), len(words), len(ids)
        self._rows.append((*head, *starts, *counts, 0.0, OUTCOMES[lesson.outcome]))
        self._held.extend(ids + words)
        self._vectors += vector
        before = len(self._posted)
        self._posted.extend((t.ANY, text, *words))
        self._post_marks(lesson, ids)
        self._post_counts.append(len(self._posted) - before)
        self.waiting += 1
        return self._outcomes.size + self.waiting - 1

    def _post_marks(self, lesson: Lesson, ids: list[int]) -> None:
        posted = self._posted
        for place in range(len(lesson.helpful) + len(lesson.unhelpful)):
            posted.append(ids[place] ^ (t.HELPED if place < len(lesson.helpful) else t.FAILED))
        for move in lesson.moves:
            if move.change:
                source, target, relation = step_keys(move)
                weighed = move.change > 0 and relation != t.PAIRED
                self._values[len(posted)] = OUTCOMES[lesson.outcome] if weighed else move.change
                posted.append(t.tie(source, target, relation))
                if move.via != LINK:
                    self._others[len(posted)] = target
                    posted.append(source ^ t.ONWARD)
                if move.via == TOGETHER:
                    self._others[len(posted)] = source
                    posted.append(target ^ t.ONWARD)

    def flush(self) -> t.Traces:
        outcomes, posts = np.array(self._rows, t.OUTCOME), np.zeros(len(self._posted), t.POST)
        posts["outcome"] = np.repeat(np.arange(len(outcomes)) + self._outcomes.size, self._post_counts)
        posts["at"] = np.repeat(outcomes["at"], self._post_counts)
        posts["other"][list(self._others)] = list(self._others.values())
        posts["value"][list(self._values)] = list(self._values.values())
        codes = np.frombuffer(self._vectors, np.int8)
        outcomes["scale"] = _inverse_lengths(codes, outcomes["codes"] - self._codes.size)
        self._outcomes.extend(outcomes)
        self._keys.extend(np.array(self._held))
        self._codes.extend(codes)
        self._chain(posts, np.array(self._posted))
        self._start_batch()
        return t.Traces(self._outcomes.array, self._keys.array, self._codes.array, self._posts.array, self._heads)

    def _chain(self, posts: Array, posted: Array) -> None:
        """Posts and heads are replaced only together, so that no head points beyond the posts that a reader holds."""
        first, before = self._posts.size, self._posts.array
        self._posts.extend(posts)
        if self._posts.array is not before:
            used = self._heads[self._heads[:, 1] > 0].T.copy()
            room = len(used[0]) + len(self._posts.array) - first
            self._heads = np.zeros((1 << (room * 4 // 3).bit_length(), 2), np.int64)
            t.chain(self._heads, self._posts.array, used[0], used[1], False)
        t.chain(self._heads, self._posts.array, posted, np.arange(first, self._posts.size), True)


def _inverse_lengths(codes: Array, starts: Array) -> Array:
    """Of vectors that lie end to end. That of an empty one is never read."""
    squares = np.add.reduceat(np.append(np.square(codes, dtype=np.float32), np.float32(0)), starts)
    inverse: Array = np.maximum(squares, 1) ** -0.5
    return inverse


class _Column:
    """An array with room to spare, of which `size` items are in use."""

    def __init__(self, kind: DTypeLike, size: int = 0) -> None:
        self.array: Array = np.zeros(size, kind)
        self.size = size

    def extend(self, more: Array) -> None:
        start, self.size = self.size, self.size + len(more)
        if len(self.array) <= self.size:
            roomy = np.zeros(self.size * 3 // 2 + 1, self.array.dtype)
            roomy[:start] = self.array[:start]
            self.array = roomy
        self.array[start : self.size] = more

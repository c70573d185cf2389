"""The candidates of one recall: seeded once from the cue, then grown only by what the paths evoke."""

from typing import NamedTuple, Self

import numpy as np

from evocant.analysis import keys
from evocant.index import kernels as k
from evocant.index import scans
from evocant.index.compiling import allocating, inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.recall.match import Match, Probe, in_period, relative_score
from evocant.recall.terms import OWN_TERMS, OWN_WIDTH

CANDIDATE = np.dtype(
    [
        ("position", "i8"),  # the passage that stands for the memory and its copies
        ("words", "i8"),  # one bit for each of the cue's words that it holds
        ("names", "i8"),  # the same for the cue's names
        ("subjects", "i8"),  # and for those that it is about
        ("thread", "i8"),
        ("subject", "i8"),
        ("beside", "i8", 4),  # in a thread: the turns before and after it, and then the next ones out; or -1
        ("cosine", "f4"),  # NaN without vectors
    ],
    align=True,
)
SIZE, DESCRIBED, SEEDS = range(3)
CENTRE_SCALE = 8192
_NAMED = 12  # passages nominated for each name in the cue
_CONVERSATIONS = 16  # best seeds whose neighbouring turns are nominated too


class Pool(NamedTuple):
    """A candidate's slot is its index in each array. The seeds come first."""

    counts: Array  # the pool's SIZE, how many candidates are DESCRIBED, and how many are SEEDS
    candidates: Array
    cells: Array  # a hash table from a copy key to 1 + its candidate's slot
    weights: Array  # for each candidate and word of the cue, its BM25 score
    about: Array  # for each candidate and name in the cue, how surely that is its subject
    own: Array  # OWN_TERMS
    own_values: Array  # the same numbers, as a matrix
    centre: Array  # the mean of the seeds' vectors, the best counting most, times CENTRE_SCALE

    @classmethod
    def empty(cls, probe: Probe, room: int) -> Self:
        own = np.zeros(room, OWN_TERMS)
        return cls(
            np.zeros(3, np.int64),
            np.zeros(room, CANDIDATE),
            np.zeros(2 << room.bit_length(), np.int32),
            np.zeros((room, len(probe.words)), np.float32),
            np.zeros((room, len(probe.names)), np.float32),
            own,
            own.view(np.float32).reshape(room, OWN_WIDTH),
            np.zeros(len(probe.query.codes), np.int16),
        )

    @property
    def size(self) -> int:
        return int(self.counts[SIZE])

    @property
    def positions(self) -> Array:
        return self.candidates["position"][: self.counts[SIZE]]


@inner
def _cell(rows: Rows, pool: Pool, position: int) -> int:
    copy, mask = rows.entries[position].copy, len(pool.cells) - 1
    cell: int = (copy >> 2) & mask
    while pool.cells[cell] and rows.entries[pool.candidates[pool.cells[cell] - 1].position].copy != copy:
        cell = (cell + 1) & mask
    return cell


@inner
def slot_of(rows: Rows, pool: Pool, position: int) -> int:
    """The candidate that stands for a passage's memory, or -1."""
    return pool.cells[_cell(rows, pool, position)] - 1  # type: ignore[no-any-return]


@inner
def admit_one(rows: Rows, pool: Pool, position: int) -> int:
    """The same, but a memory that is new to the pool joins it if there is room."""
    cell = _cell(rows, pool, position)
    if not pool.cells[cell] and pool.counts[SIZE] < len(pool.candidates):
        candidate, entry = pool.candidates[pool.counts[SIZE]], rows.entries[position]
        candidate.position, candidate.thread, candidate.subject = position, entry.thread, entry.subject
        pool.counts[SIZE] += 1
        pool.cells[cell] = pool.counts[SIZE]
    return pool.cells[cell] - 1  # type: ignore[no-any-return]


@kernel
def admit(rows: Rows, pool: Pool, positions: Array) -> None:
    for position in positions:
        if position >= 0:
            admit_one(rows, pool, position)


def seed(match: Match, seeds: int, room: int) -> Pool:
    """Nominate by words, meaning, names, author, date and neighbouring turns. `room` is left for what paths evoke."""
    view, probe, nominated = match.view, match.probe, [match.by_words, match.by_meaning]
    if len(probe.periods):
        nominated.append(view.best(_timely(view.passages, probe), seeds)[0])
    pool = Pool.empty(probe, seeds + 4 * _CONVERSATIONS + 2 * _NAMED * len(probe.names) + room)
    _fill(view.passages, probe, pool, np.concatenate(nominated), seeds)
    return pool


def given(match: Match, positions: Array, room: int) -> Pool:
    """A pool whose seeds are chosen by the caller."""
    pool = Pool.empty(match.probe, len(positions) + room)
    admit(match.view.passages, pool, positions)
    pool.counts[SEEDS] = pool.size
    return pool


@kernel
def _timely(rows: Rows, probe: Probe) -> Array:
    scores = np.zeros(len(rows.day), np.float32)
    for position, day in enumerate(rows.day):
        if rows.visible[position]:
            scores[position] = in_period(probe.periods, day, day) * (probe.lexical[position] + 1)
    return scores


@allocating
def _rough_scores(rows: Rows, probe: Probe, positions: Array) -> Array:
    """Good enough only to choose which passages are worth a full description."""
    scores = scans.cosines(rows, positions, probe.query)
    for index, position in enumerate(positions):
        cosine = scores[index]
        score = relative_score(probe, position)
        score += 0.2 * (cosine - probe.mean) / probe.spread if cosine == cosine else 0.4 * score
        scores[index] = score + in_period(probe.periods, rows.day[position], rows.day[position])
    return scores


@kernel
def _fill(rows: Rows, probe: Probe, pool: Pool, nominated: Array, seeds: int) -> None:
    for position in scans.best(rows, nominated, _rough_scores(rows, probe, nominated), len(nominated), -np.inf)[0]:
        if pool.counts[SIZE] < seeds:
            admit_one(rows, pool, position)
    _find_centre(rows, pool, np.zeros(len(pool.centre), np.float32))
    for slot in range(min(pool.counts[SIZE], _CONVERSATIONS)):
        for direction in (1, -1):
            turn = k.turn_beside(rows, pool.candidates[slot].position, direction)
            for near in (turn, k.turn_beside(rows, turn, direction)):
                if near >= 0:
                    admit_one(rows, pool, near)
    holders = np.empty((_NAMED, 2), np.int64)
    for name in probe.names:
        for kind in (keys.SUBJECT, keys.NAME):
            found = k.gather(rows, name | kind, len(holders), holders)
            for _ in range(found if found <= _NAMED else 0):
                admit_one(rows, pool, _take_first(rows, holders, found))
    pool.counts[SEEDS] = pool.counts[SIZE]


@inner
def _find_centre(rows: Rows, pool: Pool, total: Array) -> None:
    weights = 0.0
    for slot in range(pool.counts[SIZE] if len(total) else 0):
        position = pool.candidates[slot].position
        codes, scale = k.vector(k.segment_of(rows, position), position)
        weight = np.float32(scale / (4 + slot))
        weights += (scale > 0) / (4 + slot)
        for index in range(len(total) if scale > 0 else 0):
            total[index] += weight * codes[index]
    for index in range(len(total) if weights else 0):
        pool.centre[index] = total[index] * CENTRE_SCALE / weights


@inner
def _take_first(rows: Rows, holders: Array, found: int) -> int:
    """Take out the gathered passage whose id hashes lowest: an order that does not depend on how they were loaded."""
    chosen = -1
    for index in range(found):
        if holders[index, 0] >= 0 and (
            chosen < 0 or scans.worse(rows, 0.0, holders[chosen, 0], 0.0, holders[index, 0])
        ):
            chosen = index
    position, holders[chosen, 0] = holders[chosen, 0], -1
    return position  # type: ignore[no-any-return]

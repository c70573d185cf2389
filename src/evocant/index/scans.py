"""The kernels that read a whole view, once for each cue: word matching, the vector scan, and picking the best."""

from typing import NamedTuple

import numpy as np

from evocant.analysis.entries import COUNT
from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Pointer, Record, Rows
from evocant.index.segment import Array, padded

SATURATION, LENGTH_WEIGHT = 1.2, 0.6  # BM25's k1 and b
# Up to this many passages every vector is compared. Past it, sign bits choose a shortlist to compare.
EXACT_SCAN = 12_000
SHORTLIST = 3200  # at least
_SAMPLE = 1024  # in a larger view, at most about this many cosines show what an ordinary one is
_FIXED_POINT = 1 << 16
_AHEAD = 6  # vectors fetched before they are needed
_STRIDE = 32  # scores that are passed over at once when none is good enough


class Query(NamedTuple):
    """A unit vector, as the scans take it. With no vector, `codes` is empty."""

    codes: Array
    scale: float
    signs: Array

    @classmethod
    def of(cls, vector: Array) -> "Query":
        return cls(*_quantised(np.asarray(vector, np.float32), padded(len(vector))))


@kernel
def _quantised(vector: Array, width: int) -> tuple[Array, float, Array]:
    codes, signs, peak, squares = np.zeros(width, np.int16), np.zeros(width // 8, np.uint8), 1e-12, 0
    for value in vector:
        peak = max(peak, abs(value))
    for index, value in enumerate(vector):
        code = round(value * 2047 / peak)
        codes[index], squares = code, squares + code * code
        signs[index >> 3] |= (code > 0) << 7 - (index & 7)  # as np.packbits
    return codes, 1 / max(np.sqrt(squares), 1.0), signs.view(np.int64)


@inner
def saturated(value: int, length: int, average: float) -> float:
    """BM25's weight for a word that a passage holds some number of times."""
    times = value & COUNT
    return times * (SATURATION + 1) / (times + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / average))


@inner
def rarity(holders: int, passages: int) -> float:
    """BM25's inverse document frequency."""
    return np.log(1 + (passages - holders + 0.5) / (holders + 0.5))  # type: ignore[no-any-return]


@kernel
def frequencies(rows: Rows, keys: Array, most: int) -> Array:
    """How many visible entries hold each key, up to `most`."""
    counts = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        counts[index] = k.count(rows, keys[index], most)
    return counts


@kernel
def bm25(rows: Rows, keys: Array, weights: Array, average: float) -> Array:
    """Every passage's score for some weighted words; 0 where it is hidden."""
    scores = np.zeros(len(rows.visible), np.float32)
    for segment in rows.segments:
        for word in range(len(keys)):
            start, end = k.posted(segment, keys[word])
            for index in range(start, end):
                position, value = k.posting(segment, index)
                if rows.visible[position]:
                    scores[position] += weights[word] * saturated(value, rows.length[position], average)
    return scores


@inner
def cosine(segment: Record, position: int, query: Query) -> float:
    """NaN when the passage or the query has no vector."""
    codes, scale = k.vector(segment, position)
    if scale == 0 or len(query.codes) != segment.width:
        return np.nan
    return k.dot(codes, query.codes, segment.width) * scale * query.scale


@inner
def _hamming(signs: Pointer, start: int, asked: Pointer, words: int) -> int:
    distance = 0
    for word in range(0, words - 1, 2):  # in pairs, which keeps so short a loop from being vectorised
        distance += k.popcount(signs[start + word] ^ asked[word])
        distance += k.popcount(signs[start + word + 1] ^ asked[word + 1])
    if words & 1:
        distance += k.popcount(signs[start + words - 1] ^ asked[words - 1])
    return distance


@kernel
def shortlist(rows: Rows, query: Query, most: int, passages: int) -> tuple[Array, Array]:
    """The `most` passages whose sign bits are nearest a query's, with any that tie; and a fair sample of all.

    A passage is drawn for the sample by its own bits, so neither depends on the order of entries.
    """
    near, drawn = np.empty((len(rows.visible), 2), np.int32), np.empty(len(rows.visible), np.int64)
    tally, words = np.zeros(len(query.codes) + 1, np.int64), len(query.signs)
    mask = 0  # a passage is drawn when these bits of its hash are all 0
    while (mask + 1) * _SAMPLE < passages:
        mask = 2 * mask + 1
    bar, within, found, samples = len(query.codes), 0, 0, 0  # `within` counts those found that are within the bar
    asked = k.pointer(k.signed(query.signs.ctypes.data), np.int64)
    for segment in rows.segments:
        signs, scales = k.pointer(segment.signs, np.int64), k.pointer(segment.scales, np.float32)
        for local in range(segment.entries if segment.width == len(query.codes) else 0):
            distance = _hamming(signs, local * words, asked, words)
            k.prefetch(segment.signs + 8 * words * local + 2048)
            chosen = (signs[local * words] * 0x2545F4914F6CDD1D >> 40) & mask == 0
            if (distance <= bar or chosen) and rows.visible[segment.first + local] and scales[local] > 0:
                drawn[samples], samples = segment.first + local, samples + chosen
                if distance <= bar:
                    near[found, 0], near[found, 1] = segment.first + local, distance
                    tally[distance] += 1
                    found, within = found + 1, within + 1
                    while within - tally[bar] >= most:
                        within, bar = within - tally[bar], bar - 1
    kept, within = np.empty(within, np.int64), 0
    for index in range(found):
        if near[index, 1] <= bar:
            kept[within], within = near[index, 0], within + 1
    return kept, drawn[:samples]


@kernel
def cosines(rows: Rows, positions: Array, query: Query) -> Array:
    """NaN for a passage with no vector."""
    values = np.empty(len(positions), np.float32)
    for index, position in enumerate(positions):
        coming = positions[min(index + _AHEAD, len(positions) - 1)]
        k.prefetch_vector(k.segment_of(rows, coming), coming)
        values[index] = cosine(k.segment_of(rows, position), position, query)
    return values


@kernel
def moments(values: Array) -> tuple[int, float, float]:
    """The count, sum and sum of squares of the cosines that are known. The sums are exact, so order cannot matter."""
    count = total = squares = 0
    for value in values:
        if value == value:
            fixed = int(value * _FIXED_POINT)
            count, total, squares = count + 1, total + fixed, squares + fixed * fixed
    return count, total / _FIXED_POINT, squares / _FIXED_POINT**2


@inner
def worse(rows: Rows, score: float, position: int, other_score: float, other: int) -> bool:
    if score != other_score:
        return score < other_score
    one, two = rows.entries[position], rows.entries[other]
    return bool(one.memory > two.memory or (one.memory == two.memory and one.part > two.part))


@inner
def _sink(rows: Rows, scores: Array, positions: Array, size: int, score: float, position: int) -> None:
    """Put an entry in place of the root of a heap whose root is its worst."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size and worse(rows, scores[child + 1], positions[child + 1], scores[child], positions[child]):
            child += 1
        if not worse(rows, scores[child], positions[child], score, position):
            break
        scores[at], positions[at] = scores[child], positions[child]
        at, child = child, 2 * child + 1
    scores[at], positions[at] = score, position


@inner
def _next_above(scores: Array, start: int, bar: float) -> int:
    """The next index whose score is at least `bar`, or the end."""
    while start < len(scores) and not scores[start] >= bar:
        start += 1
        while start % _STRIDE == 0 and start + _STRIDE <= len(scores):
            run, found = k.pointer(k.signed(scores.ctypes.data) + 4 * start, np.float32), False
            for index in range(_STRIDE):
                found |= run[index] >= bar
            if found:
                break
            start += _STRIDE
    return start


@kernel
def best(rows: Rows, positions: Array, scores: Array, most: int, floor: float) -> tuple[Array, Array]:
    """The best passages that score above `floor`, in order. Empty `positions` means that `scores` covers the table.

    `scores` must be contiguous float32, and `most` above 0 if there are any.
    Ties go by the hash of the id, so that neither load order nor hidden memories can change the choice.
    """
    top, places, size = np.empty(most, np.float32), np.empty(most, np.int64), 0
    bar = np.nextafter(np.float32(floor), np.float32(np.inf))  # the worst score kept, once the heap is full
    index = _next_above(scores, 0, bar)
    while index < len(scores):
        score, position = scores[index], positions[index] if len(positions) else index
        if size < most:
            at, size = size, size + 1
            while at and worse(rows, score, position, top[(at - 1) // 2], places[(at - 1) // 2]):
                top[at], places[at], at = top[(at - 1) // 2], places[(at - 1) // 2], (at - 1) // 2
            top[at], places[at] = score, position
        elif worse(rows, top[0], places[0], score, position):
            _sink(rows, top, places, size, score, position)
        bar = top[0] if size == most else bar
        index = _next_above(scores, index + 1, bar)
    for last in range(size - 1, 0, -1):
        score, position = top[last], places[last]
        top[last], places[last] = top[0], places[0]
        _sink(rows, top, places, last, score, position)
    return places[:size], top[:size]

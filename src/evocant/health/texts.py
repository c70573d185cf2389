"""The checks on what memories say, read from the index. `placed` maps first passages to ids, in order of id."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

import numpy as np

from evocant.analysis import keys
from evocant.health.findings import Case
from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.index.view import View

ALIKE = 0.8  # the Jaccard similarity of two memories' words and phrases
# MinHash in bands. A pair that is just alike enough shares a band 99.8 times in 100.
_BANDS, _ROWS = 12, 4
_SMALL_TALK = 8  # a turn with fewer words than this is often said twice
_MIXERS = np.random.default_rng(0).integers(1 << 62, size=_BANDS * _ROWS) * 2 + 1


def untied(view: View, placed: Mapping[int, str]) -> list[str]:
    """The memories that share no name with another, and have no turn beside them."""
    tied = _tied(view.passages, np.fromiter(placed, np.int64))
    return [id for id, has_tie in zip(placed.values(), tied.tolist(), strict=True) if not has_tie]


def near_duplicates(view: View, placed: Mapping[int, str], equated: Container[frozenset[str]]) -> list[Case]:
    """Groups of memories that are alike. A pair that a link already relates is not one."""
    positions, entries = np.fromiter(placed, np.int64), view.entries
    positions = positions[(entries["thread"][positions] == 0) | (entries["length"][positions] >= _SMALL_TALK)]
    ids = [placed[position] for position in positions.tolist()]
    leaders = list(range(len(ids)))

    def leader(member: int) -> int:
        while leaders[member] != member:
            leaders[member] = leaders[leaders[member]]
            member = leaders[member]
        return member

    for one, other in _alike_pairs(view.passages, positions):
        if frozenset((ids[one], ids[other])) not in equated:
            leaders[leader(other)] = leader(one)
    groups: dict[int, list[str]] = defaultdict(list)
    for member, id in enumerate(ids):
        groups[leader(member)].append(id)
    return [Case(tuple(group), f"{len(group):,} memories") for group in groups.values() if len(group) > 1]


def _alike_pairs(rows: Rows, positions: Array) -> Iterator[list[int]]:
    """Each memory is compared with the next in each of its buckets, so a large bucket costs only its size."""
    pairs = []
    for band in _signatures(rows, positions, _MIXERS):
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero(np.diff(band[order]) == 0)
        pairs.append(order[same] << 32 | order[same + 1])
    packed = np.unique(np.concatenate(pairs))
    found = np.stack([packed >> 32, packed & 0xFFFFFFFF], axis=1)
    yield from found[_similarities(rows, positions[found]) >= ALIKE].tolist()


@kernel
def _words(rows: Rows, first: int) -> Array:
    """The distinct words and phrases of a memory, sorted."""
    found = []
    for position in range(first, k.last_part(rows, first) + 1):
        segment = k.segment_of(rows, position)
        start, end = k.held(segment, position)
        for index in range(start, end):
            key = k.holding(segment, index)[0]
            if key & keys.KIND == keys.WORD:
                found.append(key)
    words = np.array(found)
    return np.unique(words) if k.last_part(rows, first) > first else words


@kernel
def _signatures(rows: Rows, positions: Array, mixers: Array) -> Array:
    bands = np.zeros((_BANDS, len(positions)), np.int64)
    for index in range(len(positions)):
        words = _words(rows, positions[index])
        for row in range(len(mixers)):
            lowest = (1 << 63) - 1 if len(words) else rows.entries[positions[index]].copy
            for word in words:
                lowest = min(lowest, word * mixers[row])
            bands[row // _ROWS, index] ^= lowest
    return bands


@kernel
def _similarities(rows: Rows, pairs: Array) -> Array:
    similarities = np.empty(len(pairs))
    for index in range(len(pairs)):
        one, other, at, shared = _words(rows, pairs[index, 0]), _words(rows, pairs[index, 1]), 0, 0
        for word in one:
            while at < len(other) and other[at] < word:
                at += 1
            shared += at < len(other) and other[at] == word
        either = len(one) + len(other) - shared
        similarities[index] = shared / either if either else 1.0
    return similarities


@kernel
def _tied(rows: Rows, positions: Array) -> Array:
    tied = np.zeros(len(positions), np.bool_)
    for index in range(len(positions)):
        first = positions[index]
        last = k.last_part(rows, first)
        tied[index] = k.turn_beside(rows, first, -1) >= 0 or k.turn_beside(rows, first, 1) >= 0
        for position in range(first, last + 1):
            tied[index] = tied[index] or _shares_a_name(rows, position, first, last)
    return tied


@inner
def _shares_a_name(rows: Rows, position: int, first: int, last: int) -> bool:
    home = k.segment_of(rows, position)
    start, end = k.held(home, position)
    for index in range(start, end):
        key = k.holding(home, index)[0]
        for segment in rows.segments:
            low, high = k.posted(segment, key) if key & keys.KIND == keys.NAME else (0, 0)
            for at in range(low, high):
                other = k.posting(segment, at)[0]
                if rows.visible[other] and not first <= other <= last:
                    return True
    return False

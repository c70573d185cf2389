"""Follow a passage's names, rare words and phrases to the passages that share them, and set the terms of each tie."""

import math
from typing import NamedTuple

import numpy as np

from evocant.analysis import entries as e
from evocant.analysis import keys
from evocant.analysis.packing import short
from evocant.index import kernels as k
from evocant.index.compiling import allocating, inner
from evocant.index.kernels import Record, Rows
from evocant.index.segment import Array
from evocant.recall.match import HUB, Probe, relative_score, specificity
from evocant.recall.pool import Pool, slot_of
from evocant.recall.terms import TIE_TERMS, TIES

RARE = 40  # a word or phrase in more passages than this ties nothing together
_WIDE_NAME = 64  # a name in more passages than this ties only what is in the pool, or matches the cue
_ENOUGH = 2047  # once so many passages are tied, further keys add no others
_ROOM = _ENOUGH + HUB + RARE + 1  # with all that the last key may add, and the bin
_CELLS = 4096
FOUND, READ, _OPEN = range(3)
_short = inner(short)

# The strongest key between two memories, with the sentences of the first that hold it. The frontier adds their cosine,
# and whether they are 1 or 2 turns apart in a conversation.
BOND = np.dtype([("key", "i8"), ("sentences", "i4"), ("strength", "f4"), ("alike", "f4"), ("turns_apart", "i4")])


class Tied(NamedTuple):
    """A hash table of the passages that one passage is tied to."""

    counts: Array  # passages FOUND, postings READ, and whether the table is _OPEN to more passages
    cells: Array  # 1 + an index into the arrays below
    positions: Array
    ties: Array  # TIE_TERMS
    bonds: Array


@allocating
def tied_to(rows: Rows, probe: Probe, pool: Pool, origin: int) -> Tied:
    counts, cells = np.zeros(3, np.int64), np.zeros(_CELLS, np.int32)
    found = Tied(counts, cells, np.empty(_ROOM, np.int64), np.empty(_ROOM, TIE_TERMS), np.empty(_ROOM, BOND))
    steering, holders = np.zeros(16, np.float32), np.empty((HUB, 2), np.int64)
    k.prefetch_postings(rows, _held_keys(rows, origin))
    _steering(rows, probe, origin, steering)
    _follow(rows, probe, pool, origin, steering, holders, found)
    return found


@allocating
def _held_keys(rows: Rows, position: int) -> Array:
    segment = k.segment_of(rows, position)
    start, end = k.held(segment, position)
    held = np.empty(end - start, np.int64)
    for index in range(start, end):
        held[index - start] = k.holding(segment, index)[0]
    return held


@inner
def bind(bond: Record, key: int, sentences: int, strength: float) -> None:
    """Make a key the bond, if it is stronger than the one there."""
    strength = np.float32(strength)  # type: ignore[assignment]
    if strength > bond.strength or (strength == bond.strength and key > bond.key):
        bond.key, bond.sentences, bond.strength = key, sentences, strength


@inner
def _steering(rows: Rows, probe: Probe, position: int, steering: Array) -> None:
    """How well each sentence agrees with the part of the cue that is not just the passage's own title."""
    segment, total, best = k.segment_of(rows, position), 1e-6, 1e-6
    for word in range(len(probe.words)):
        value, sentences = k.details(segment, position, k.find(segment, probe.words[word]))
        if not value & e.IN_TITLE:
            total += probe.idf[word]
            for sentence in range(16):
                steering[sentence] += probe.idf[word] * (sentences >> sentence & 1)
                best = max(best, steering[sentence])
    for sentence in range(16):
        steering[sentence] *= 0.5 / total + 0.5 / best


@inner
def _place(rows: Rows, found: Tied, origin: int, position: int) -> int:
    """Where a passage's ties are kept. The last place is a bin for the origin's own memory and for any overflow."""
    cell = (position * 2654435761 >> 7) & (_CELLS - 1)
    while found.cells[cell]:
        if found.positions[found.cells[cell] - 1] == position:
            return found.cells[cell] - 1  # type: ignore[no-any-return]
        cell = (cell + 1) & (_CELLS - 1)
    if not found.counts[_OPEN] or rows.entries[position].copy == rows.entries[origin].copy:
        return _ROOM - 1
    index: int = found.counts[FOUND]
    found.counts[FOUND] += 1
    found.cells[cell], found.positions[index] = index + 1, position
    terms = k.pointer(k.signed(found.ties.ctypes.data) + index * TIES * 4, np.float32)
    for term in range(TIES):
        terms[term] = 0
    found.bonds[index].strength = 0
    return index


@inner
def _follow(rows: Rows, probe: Probe, pool: Pool, origin: int, steering: Array, holders: Array, found: Tied) -> None:
    segment = k.segment_of(rows, origin)
    start, end = k.held(segment, origin)
    for index in range(start, end):
        # A key adds all its holders or none, since the order in which they come depends on how they were loaded.
        found.counts[_OPEN] = found.counts[FOUND] < _ENOUGH
        key, value, sentences = k.holding(segment, index)
        steer, sentence = 0.0, 0
        while sentences >> sentence:
            steer = max(steer, steering[sentence] * (sentences >> sentence & 1))
            sentence += 1
        if key & keys.KIND == keys.NAME:
            _by_name(rows, probe, pool, origin, key - keys.NAME, value / 100, sentences, steer, holders, found)
        elif key & keys.KIND == keys.WORD and not _among(probe.words, key):
            _by_word(rows, probe, origin, key, value, sentences, steer, holders, found)


@inner
def _among(known: Array, key: int) -> bool:
    held = False
    for each in known:
        held |= each == key
    return held


@inner
def _by_name(
    rows: Rows,
    probe: Probe,
    pool: Pool,
    origin: int,
    term: int,
    weight: float,
    sentences: int,
    steer: float,
    holders: Array,
    found: Tied,
) -> None:
    fan = k.gather(rows, term | keys.NAME, len(holders), holders)
    if fan < 2:
        return
    strength, in_cue = specificity(rows, term, fan, probe.size) * weight, _among(probe.names, term)
    opening = origin - k.signed(rows.entries[origin].part)
    segment = k.segment_of(rows, origin)
    is_subject = k.details(segment, opening, k.find(segment, term | keys.SUBJECT))[0] > 0
    found.counts[READ] += fan
    for index in range(fan if fan <= HUB else 0):
        holder = holders[index, 0]
        if fan > _WIDE_NAME and relative_score(probe, holder) < 0.3 and slot_of(rows, pool, holder) < 0:
            continue
        at = _place(rows, found, origin, holder)
        t = found.ties[at]
        bind(found.bonds[at], term | keys.NAME, sentences, strength)
        if in_cue:
            t.shared_named = max(t.shared_named, strength)
        elif is_subject:
            t.backward = max(t.backward, strength)
        else:
            t.shared, t.shared_steered = max(t.shared, strength), max(t.shared_steered, strength * steer)
            t.shared_causal = max(t.shared_causal, strength * (sentences & rows.entries[origin].causal > 0))
            t.shared_many += strength * strength
    subjects = k.gather(rows, term | keys.SUBJECT, RARE, holders) if term != rows.entries[origin].subject else 0
    for index in range(subjects if subjects <= RARE else 0):
        at, about = _place(rows, found, origin, holders[index, 0]), strength * holders[index, 1] / 100
        t = found.ties[at]
        bind(found.bonds[at], term | keys.NAME, sentences, 3 * about)
        if not in_cue:
            t.forward, t.forward_steered = max(t.forward, about), max(t.forward_steered, about * steer)


@inner
def _by_word(
    rows: Rows,
    probe: Probe,
    origin: int,
    key: int,
    value: int,
    sentences: int,
    steer: float,
    holders: Array,
    found: Tied,
) -> None:
    fan = k.gather(rows, key, RARE, holders)
    found.counts[READ] += fan
    if fan < 2:
        return
    rare = max(1 - math.log(fan) / math.log(min(probe.size, RARE) + 1), 0.0)
    for index in range(fan if fan <= RARE else 0):
        at, strength = _place(rows, found, origin, holders[index, 0]), 1 / (fan - 1)
        t = found.ties[at]
        bind(found.bonds[at], key, sentences, strength * (0.6 if value & e.PHRASE else 0.4))
        t.rarest_shared, t.shared_rare = max(t.rarest_shared, strength), max(t.shared_rare, rare)
        t.shared_words_steered += strength * steer
        t.shared_title += strength * ((value | holders[index, 1]) & e.IN_TITLE > 0)
        if value & e.PHRASE:
            t.shared_phrases += strength
        else:
            t.shared_words += strength
    # Text with no capitals has no names, but its words can still spell out another memory's subject.
    subjects = k.gather(rows, key | keys.SUBJECT, RARE, holders) if not value & e.IN_TITLE else 0
    if 0 < subjects <= RARE:
        rare = 1 - math.log(k.count(rows, key, HUB)) / math.log(probe.size + 1)
        for index in range(subjects):
            at = _place(rows, found, origin, holders[index, 0])
            t, strength = found.ties[at], rare * _title_held(rows, origin, rows.entries[holders[index, 0]]) ** 2
            bind(found.bonds[at], key, sentences, strength)
            t.title_in_text, t.title_steered = max(t.title_in_text, strength), max(t.title_steered, strength * steer)


@inner
def _title_held(rows: Rows, origin: int, other: Record) -> float:
    """The share of another memory's subject that a passage holds; a subject of one word is weak evidence."""
    segment, held, size = k.segment_of(rows, origin), 0, 0
    start, end = k.held(segment, origin)
    for hashed in other.title:
        low, high = start, end if hashed else start
        while low < high:  # a short hash is the top of its key, so the sorted keys can be searched by it
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if _short(k.holding(segment, middle)[0]) < hashed else (low, middle)
        size += hashed != 0
        held += hashed != 0 and low < end and _short(k.holding(segment, low)[0]) == hashed
    return held / (size + 0.4)

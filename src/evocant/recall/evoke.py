"""What a memory evokes: the best tied of the passages that share its keys join the pool."""

import math

import numpy as np

from evocant.analysis import keys
from evocant.index import kernels as k
from evocant.index import scans
from evocant.index.compiling import allocating, inner
from evocant.index.kernels import Record, Rows
from evocant.index.segment import Array
from evocant.recall.bonds import FOUND, READ, Tied, bind, tied_to
from evocant.recall.match import Probe, relative_score
from evocant.recall.pool import Pool, admit_one, slot_of
from evocant.recall.terms import TIES

_ON_TOPIC = 3.0  # how much sooner a tied memory is taken in when it also has the cue's words
_SHORT = 25  # words, less stop words


@allocating
def evoke(rows: Rows, probe: Probe, pool: Pool, slot: int, width: int, ties: Array, bonds: Array) -> int:
    """Write a candidate's tie terms and BOND with each candidate, after the `width` best tied have joined the pool.

    Gives the number of postings that were read.
    """
    position = pool.candidates[slot].position
    found = tied_to(rows, probe, pool, position)
    terms = found.ties
    appeal = np.zeros(found.counts[FOUND], np.float32)
    for index in range(len(appeal)):
        t = terms[index]
        _temper(t, _brevity(rows, position) * _brevity(rows, found.positions[index]))
        if slot_of(rows, pool, found.positions[index]) < 0:
            appeal[index] = 3 * t.forward + 2 * t.forward_steered + 2 * t.backward + 2 * t.shared + t.title_in_text
            appeal[index] += t.shared_steered + t.shared_rare + t.shared_words + t.shared_phrases
            appeal[index] *= 1 + _ON_TOPIC * relative_score(probe, found.positions[index])
    for newcomer in scans.best(rows, found.positions, appeal, width, 0.2)[0]:
        admit_one(rows, pool, newcomer)
    for index in range(len(appeal)):
        if found.bonds[index].strength > 0 and slot_of(rows, pool, found.positions[index]) >= 0:
            _placing(rows, probe, pool.candidates[slot].words, found.positions[index], found.bonds[index], terms[index])
    _collect(rows, pool, found, terms.view(np.float32), ties, bonds)
    return found.counts[READ]  # type: ignore[no-any-return]


@inner
def _placing(rows: Rows, probe: Probe, covered: int, position: int, bond: Record, t: Record) -> None:
    """Where the strongest key between two passages stands in each."""
    segment, strength = k.segment_of(rows, position), min(bond.strength, 1.0)
    sentences = k.details(segment, position, k.find(segment, bond.key))[1]
    value = k.details(segment, position, k.find(segment, bond.key & ~keys.KIND))[0]
    t.tie_opens = strength * (bond.sentences & 1)
    t.tie_prominent = strength * scans.saturated(max(value, 1), rows.length[position], probe.average_length)
    near = rest = 0.0
    for word in range(len(probe.words)):
        if not covered >> word & 1:
            rest += probe.idf[word]
            beside = k.details(segment, position, k.find(segment, probe.words[word]))[1] & sentences
            near += probe.idf[word] * (beside > 0)
    t.tie_near_cue = strength * 2 * near / (rest + 1)


@inner
def _brevity(rows: Rows, position: int) -> float:
    return math.sqrt(_SHORT / max(rows.length[position], _SHORT))


@inner
def _temper(t: Record, brevity: float) -> None:
    """Long passages share rare words by accident, so theirs count for less. Sums grow only as logarithms."""
    t.shared_words = math.log1p(brevity * t.shared_words)
    t.shared_words_steered = math.log1p(brevity * t.shared_words_steered)
    t.shared_phrases, t.rarest_shared = math.log1p(brevity * t.shared_phrases), brevity * t.rarest_shared
    t.shared_many, t.shared_title = math.log1p(t.shared_many), math.log1p(t.shared_title)


@inner
def _collect(rows: Rows, pool: Pool, found: Tied, flat: Array, ties: Array, bonds: Array) -> None:
    """A memory is tied as strongly as the best tied of its passages."""
    for bond in bonds:
        bond.key, bond.sentences, bond.strength = 0, 0, 0
    for index in range(found.counts[FOUND]):
        slot = slot_of(rows, pool, found.positions[index])
        if slot >= 0 and found.bonds[index].strength > 0:
            for term in range(TIES):
                earlier = ties[slot, term] if bonds[slot].strength > 0 else np.float32(0)
                ties[slot, term] = max(earlier, flat[index * TIES + term])
            bond = found.bonds[index]
            bind(bonds[slot], bond.key, bond.sentences, bond.strength)

"""The terms that depend only on a candidate and the cue. Each is bounded, or grows as a logarithm."""

import math

import numpy as np

from evocant.analysis import entries as e
from evocant.analysis import keys
from evocant.analysis.packing import short
from evocant.index import kernels as k
from evocant.index import scans
from evocant.index.compiling import allocating, inner
from evocant.index.kernels import Record, Rows
from evocant.index.scans import Query
from evocant.index.segment import Array
from evocant.recall.match import Probe, in_period
from evocant.recall.pool import CENTRE_SCALE, DESCRIBED, SEEDS, SIZE, Pool

_short = inner(short)
RANKED = 80  # so many of the best matches, by words and by meaning, are told apart by rank
_RIVALS = 6  # the best seeds, against which a candidate is older or newer


@allocating
def describe(rows: Rows, probe: Probe, pool: Pool) -> None:
    """Fill in the candidates that have joined the pool since the last call."""
    scratch = np.empty(max(len(probe.words), 16), np.float32)
    centre = Query(pool.centre, 1 / CENTRE_SCALE, probe.query.signs)
    for slot in range(pool.counts[DESCRIBED], pool.counts[SIZE]):
        coming = pool.candidates[min(slot + 2, pool.counts[SIZE] - 1)].position
        k.prefetch_keys(k.segment_of(rows, coming), coming)
        k.prefetch_vector(k.segment_of(rows, coming), coming)
        _words(rows, probe, pool, slot, scratch)
        _meaning(rows, probe, centre, pool.candidates[slot], pool.own[slot])
        _names(rows, probe, pool, slot)
        _salience(rows, probe, pool.candidates[slot].position, pool.own[slot])
    for slot in range(pool.counts[DESCRIBED], pool.counts[SIZE]):  # these compare a candidate with the seeds
        _time(rows, probe, pool, slot)
        if pool.candidates[slot].thread:
            _neighbours(rows, probe, pool, slot, scratch)
            _thread(rows, probe, pool, slot, scratch)
    pool.counts[DESCRIBED] = pool.counts[SIZE]


@inner
def standard(probe: Probe, cosine: float) -> float:
    """A cosine in quarters of the view's spread above its mean, so that weights carry over to other embedders."""
    return min((cosine - probe.mean) / probe.spread / 4, 3.0) if cosine == cosine else 0.0


@inner
def _rank(top: Array, score: float) -> float:
    """1 for the best score, falling with the logarithm of the rank to 0 at the last of the RANKED."""
    low, high = 0, len(top)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if top[middle] > score + 1e-4 else (low, middle)
    return max(1 - math.log(1 + low) / math.log(RANKED), 0.0)


@inner
def _raise_to(rows: Rows, probe: Probe, position: int, best: Array) -> float:
    """Lift each word's score in `best` to a passage's, and give the passage's share of the cue."""
    if position < 0 or not probe.lexical[position]:
        return 0.0
    segment, total = k.segment_of(rows, position), 0.0
    for word in range(len(probe.words)):
        value = k.details(segment, position, k.find(segment, probe.words[word]))[0]
        if value:
            score = probe.idf[word] * scans.saturated(value, rows.length[position], probe.average_length)
            best[word], total = max(best[word], score), total + score
    return total / probe.total


@inner
def _start_from(pool: Pool, slot: int, best: Array) -> None:
    for word in range(pool.weights.shape[1]):
        best[word] = pool.weights[slot, word]


@inner
def _share(probe: Probe, best: Array) -> float:
    total = 0.0
    for word in range(len(probe.words)):
        total += best[word]
    return total / probe.total


@inner
def _words(rows: Rows, probe: Probe, pool: Pool, slot: int, scratch: Array) -> None:
    candidate, t = pool.candidates[slot], pool.own[slot]
    position, entry = candidate.position, rows.entries[candidate.position]
    segment, score, names_author = k.segment_of(rows, position), 0.0, False
    for sentence in range(16):
        scratch[sentence] = 0
    for word in range(len(probe.words)):
        value, sentences = k.details(segment, position, k.find(segment, probe.words[word]))
        wrote = probe.authors[word] != 0 and k.details(segment, position, k.find(segment, probe.authors[word]))[0] > 0
        names_author |= probe.authors[word] != 0
        share = probe.idf[word] / probe.total
        t.by_author = max(t.by_author, wrote)
        t.mentions_author = max(t.mentions_author, value > 0 and probe.authors[word] != 0)
        if value or wrote:
            candidate.words |= 1 << word
            weight = scans.saturated(max(value, 1), entry.length, probe.average_length)
            pool.weights[slot, word] = probe.idf[word] * weight
            score += pool.weights[slot, word]
            t.cover += share
            t.cue_in_title += share * (value & e.IN_TITLE > 0)
            for sentence in range(16):
                if sentences >> sentence & 1:
                    scratch[sentence] += share
                    t.cover_sentence = max(t.cover_sentence, scratch[sentence])
    if score > 0:
        t.bm25, t.bm25_rank = score / probe.top_words[0], _rank(probe.top_words, score)
    for phrase in probe.phrases:
        t.cue_phrases += k.details(segment, position, k.find(segment, phrase))[0] > 0
    t.cue_phrases = math.log1p(t.cue_phrases)
    t.by_another = names_author and t.by_author == 0 and entry.thread != 0
    t.title_cover = _title_cover(probe, entry)
    t.bm25_share = score / probe.total


@inner
def _title_cover(probe: Probe, entry: Record) -> float:
    held = size = 0
    for hashed in entry.title:
        size += hashed != 0
        for word in probe.words:
            held += hashed == _short(word)
    return min(held / max(size, 1), 1.0)


@inner
def _meaning(rows: Rows, probe: Probe, centre: Query, candidate: Record, t: Record) -> None:
    segment = k.segment_of(rows, candidate.position)
    candidate.cosine = scans.cosine(segment, candidate.position, probe.query)
    if candidate.cosine == candidate.cosine:
        t.dense_z = standard(probe, candidate.cosine)
        t.dense = candidate.cosine - probe.top_cosines[0]
        t.dense_rank = _rank(probe.top_cosines, candidate.cosine)
        t.typical = 3 * scans.cosine(segment, candidate.position, centre)


@inner
def _names(rows: Rows, probe: Probe, pool: Pool, slot: int) -> None:
    candidate, t = pool.candidates[slot], pool.own[slot]
    segment = k.segment_of(rows, candidate.position)
    opening = candidate.position - k.signed(rows.entries[candidate.position].part)
    for name in range(len(probe.names)):
        if k.details(segment, candidate.position, k.find(segment, probe.names[name] | keys.NAME))[0]:
            candidate.names |= 1 << name
            t.name_in_cue += probe.name_weights[name]
        weight = k.details(segment, opening, k.find(segment, probe.names[name] | keys.SUBJECT))[0]
        if weight:
            candidate.subjects |= 1 << name
            pool.about[slot, name] = probe.name_weights[name] * weight / 100
            t.subject_named = max(t.subject_named, pool.about[slot, name])
    t.name_in_cue = min(t.name_in_cue, 3.0)


@inner
def _salience(rows: Rows, probe: Probe, position: int, t: Record) -> None:
    entry, manner = rows.entries[position], probe.manner
    t.length = math.log1p(entry.length) / 4
    t.dense_long, t.dense_and_words = t.dense_z * (min(t.length, 1.0) - 0.7) * 4, t.dense_z * t.cover
    t.continued, t.later_part = entry.flags & e.CONTINUED > 0, entry.part > 0
    t.gives_reason = entry.causal != 0
    t.has_number = entry.flags & e.HAS_NUMBER > 0
    t.has_names = math.log1p(entry.names) / 2
    t.wants_number, t.wants_name = t.has_number * manner.amount, t.has_names * manner.named
    if entry.thread:
        t.is_question, t.mentions_time = entry.flags & e.QUESTION > 0, entry.flags & e.MENTIONS_TIME > 0
        t.first_person, t.author_asks = min(entry.first_person / 10, 1.0), t.is_question * t.by_author
        t.personal_first = t.first_person * manner.personal
        t.addressed_second = (1 - t.first_person) * manner.addressed
        t.wants_time = t.mentions_time * manner.when


@inner
def _time(rows: Rows, probe: Probe, pool: Pool, slot: int) -> None:
    position, t = pool.candidates[slot].position, pool.own[slot]
    entry = rows.entries[position]
    t.in_period = in_period(probe.periods, entry.day, entry.day)
    t.refers_to_period = in_period(probe.periods, entry.refers_from, entry.refers_to)
    if not probe.manner.present or probe.manner.why or entry.day == 0:
        return
    t.announces_change = entry.flags & e.ANNOUNCES_CHANGE > 0
    for rival in range(min(pool.counts[SEEDS], _RIVALS)):
        other = rows.entries[pool.candidates[rival].position]
        if other.day == 0 or other.at == entry.at:
            continue
        # Two memories compete when they answer the same words of the cue, or say much the same.
        common = 0.0
        for word in range(len(probe.words)):
            common += probe.idf[word] * ((pool.candidates[slot].words & pool.candidates[rival].words) >> word & 1)
        alike = max(k.likeness(rows, position, pool.candidates[rival].position), 0.0) ** 2
        later = 1 if entry.at > other.at else -1
        t.latest += later * common / probe.total / (2 + rival)
        t.updates, t.outdated = max(t.updates, alike * later), max(t.outdated, -alike * later)


@inner
def _closeness(rows: Rows, probe: Probe, position: int) -> float:
    if position < 0:
        return 0.0
    return standard(probe, scans.cosine(k.segment_of(rows, position), position, probe.query))


@inner
def _unheard(rows: Rows, probe: Probe, pool: Pool, slot: int, other: int) -> float:
    """The share of the cue that a candidate holds and another passage does not."""
    segment, share = k.segment_of(rows, max(other, 0)), 0.0
    for word in range(len(probe.words)):
        if pool.candidates[slot].words >> word & 1:
            heard = other >= 0 and k.details(segment, other, k.find(segment, probe.words[word]))[0] > 0
            share += 0.0 if heard else probe.idf[word] / probe.total
    return share


@inner
def _neighbours(rows: Rows, probe: Probe, pool: Pool, slot: int, scratch: Array) -> None:
    """An answer often shares no word with the cue, while the question before it does."""
    position, t = pool.candidates[slot].position, pool.own[slot]
    before, after = k.turn_beside(rows, position, -1), k.turn_beside(rows, position, 1)
    before2, after2 = k.turn_beside(rows, before, -1), k.turn_beside(rows, after, 1)
    for index, turn in enumerate((before, after, before2, after2)):
        pool.candidates[slot].beside[index] = turn
    t.new_words = _unheard(rows, probe, pool, slot, before)
    _start_from(pool, slot, scratch)
    t.words_before, t.words_after = _raise_to(rows, probe, before, scratch), _raise_to(rows, probe, after, scratch)
    _raise_to(rows, probe, before2, scratch)
    _raise_to(rows, probe, after2, scratch)
    t.window = _share(probe, scratch)
    t.dense_before, t.dense_before2 = _closeness(rows, probe, before), _closeness(rows, probe, before2)
    t.dense_after = _closeness(rows, probe, after)
    t.follows_question = before >= 0 and rows.entries[before].flags & e.QUESTION > 0
    t.asked_words, t.asked_dense = t.words_before * t.follows_question, t.dense_before * t.follows_question
    t.author_answers_words, t.author_answers_dense = t.asked_words * t.by_author, t.asked_dense * t.by_author
    depth, earlier = int(before >= 0), before2  # how many turns come before it, up to 4
    while earlier >= 0:
        depth += 1
        earlier = k.turn_beside(rows, earlier, -1) if depth < 4 else -1
    t.opens_thread = 1 - depth / 4
    # Someone who asks about themselves wants what they said, and not what they were answered.
    t.personal_asked = t.asked_words * probe.manner.personal


@inner
def _thread(rows: Rows, probe: Probe, pool: Pool, slot: int, scratch: Array) -> None:
    """How well the conversation as a whole matches, judged by its turns among the seeds."""
    t = pool.own[slot]
    _start_from(pool, slot, scratch)
    best, mass = t.dense_z, 0.0
    for other in range(pool.counts[SEEDS]):
        if pool.candidates[other].thread == pool.candidates[slot].thread:
            best, mass = max(best, pool.own[other].dense_z), mass + (other != slot) * 3 / (3 + other)
            for word in range(len(probe.words)):
                scratch[word] = max(scratch[word], pool.weights[other, word])
    t.thread_words, t.thread_mass = _share(probe, scratch), math.log1p(mass)
    t.thread_dense = best - standard(probe, probe.top_cosines[0]) if len(probe.top_cosines) else 0.0

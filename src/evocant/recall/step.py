"""The terms that score a next step against what a path has not yet explained."""

import math
from typing import NamedTuple

import numpy as np

from evocant.index import kernels as k
from evocant.index.compiling import allocating, inner, kernel
from evocant.index.kernels import Record, Rows
from evocant.index.segment import Array
from evocant.recall.describe import standard
from evocant.recall.frontier import Reached
from evocant.recall.match import Probe
from evocant.recall.pool import SIZE, Pool
from evocant.recall.terms import STEP_TERMS, STEP_WIDTH, TIES


class Progress(NamedTuple):
    """What a path has explained of the cue. `words`, `names` and `subjects` are sets of bits, as a candidate's are."""

    path: Array
    words: int
    names: int
    subjects: int
    rest: float  # the idf of the words that are left
    shares: Array  # of each member's vector in the cue's
    rest_length: float  # of the cue's vector without them
    first_day: int
    last_day: int


@kernel
def step_terms(rows: Rows, probe: Probe, pool: Pool, reached: Reached, path: Array) -> Array:
    """A row of STEP_TERMS for the step from a path to each candidate."""
    so_far, terms = progress(rows, probe, pool, reached, path), np.empty((pool.counts[SIZE], STEP_WIDTH), np.float32)
    for slot in range(len(terms)):
        rate(rows, probe, pool, reached, so_far, slot, terms[slot], terms[slot].view(STEP_TERMS)[0])
    return terms


@allocating
def progress(rows: Rows, probe: Probe, pool: Pool, reached: Reached, path: Array) -> Progress:
    words = names = subjects = first_day = last_day = 0
    for slot in path:
        member, day = pool.candidates[slot], rows.day[pool.candidates[slot].position]
        words, names, subjects = words | member.words, names | member.names, subjects | member.subjects
        if day:
            first_day = min(first_day, day) if first_day else day
            last_day = max(last_day, day)
    rest, shares = 0.0, np.zeros(len(path))
    for word in range(len(probe.words)):
        rest += probe.idf[word] * (~words >> word & 1)
    length = math.sqrt(max(_project_out(pool, reached, path, shares), 0.05))
    return Progress(path, words, names, subjects, rest, shares, length, first_day, last_day)


@inner
def _project_out(pool: Pool, reached: Reached, path: Array, shares: Array) -> float:
    """Solve for the path's part of the cue's vector, and give the squared length of the rest. Cosines are enough."""
    left = 1.0
    for _ in range(12):  # Gauss-Seidel, with a little ridge in case two memories are nearly the same
        left = 1.0
        for one in range(len(path)):
            cosine = pool.candidates[path[one]].cosine
            residual = cosine if cosine == cosine else 0.0
            for two in range(len(path)):
                residual -= shares[two] * reached.bonds[reached.row_of[path[two]], path[one]].alike * (one != two)
            shares[one] = residual / 1.02
            left -= shares[one] * cosine if cosine == cosine else 0.0
    return left


@inner
def rate(
    rows: Rows, probe: Probe, pool: Pool, reached: Reached, so_far: Progress, slot: int, values: Array, t: Record
) -> None:
    """Write the terms of the step to one candidate. `values` and `t` are the same numbers, by place and by name."""
    for term in range(STEP_WIDTH):
        values[term] = 0
    _words(probe, pool, so_far, slot, t)
    _names(probe, pool, so_far, slot, t)
    if len(so_far.path):
        _meaning(probe, pool, reached, so_far, slot, t)
        _ties(reached, so_far.path, slot, values, t)
        _setting(rows, probe, pool, reached, so_far, slot, t)
        _stop(rows, probe, pool, so_far.path, t)


@inner
def _words(probe: Probe, pool: Pool, so_far: Progress, slot: int, t: Record) -> None:
    held = pool.candidates[slot].words
    t.cue_left = so_far.rest / probe.total
    for word in range(len(probe.words) if held else 0):
        idf = probe.idf[word]
        if (held & ~so_far.words) >> word & 1:
            score = pool.weights[slot, word]
            t.rest_bm25 += score / probe.total
            t.rest_capitalised += score / probe.total * (probe.capitalised >> word & 1)
            t.rest_count += score / idf / len(probe.words)
            t.rest_rare += score * idf / probe.squares
            t.rest_fan += score / idf * probe.fans[word]
            t.rest_cover += idf / (so_far.rest + 1)
            t.rest_rarest = max(t.rest_rarest, min(idf / 8, 1.0))
        elif held >> word & 1:
            t.repeats += idf / (probe.total - so_far.rest + 1)
    t.rest_fan = min(t.rest_fan, 3.0)


@inner
def _names(probe: Probe, pool: Pool, so_far: Progress, slot: int, t: Record) -> None:
    candidate = pool.candidates[slot]
    for name in range(len(probe.names) if candidate.names | candidate.subjects else 0):
        t.name_open += probe.name_weights[name] * ((candidate.names & ~so_far.names) >> name & 1)
        t.subject_open = max(t.subject_open, pool.about[slot, name] * (~so_far.subjects >> name & 1))
    t.name_open = min(t.name_open, 3.0)


@inner
def _meaning(probe: Probe, pool: Pool, reached: Reached, so_far: Progress, slot: int, t: Record) -> None:
    rest = pool.candidates[slot].cosine
    if rest == rest:
        for one, member in enumerate(so_far.path):
            t.likeness_last = reached.bonds[reached.row_of[member], slot].alike
            t.likeness = max(t.likeness, t.likeness_last)
            rest -= so_far.shares[one] * t.likeness_last
        t.rest_dense = standard(probe, rest / so_far.rest_length + probe.mean)


@inner
def _ties(reached: Reached, path: Array, slot: int, values: Array, t: Record) -> None:
    for member in path:
        row = reached.row_of[member]
        if reached.bonds[row, slot].strength > 0:
            total = 0.0
            for term in range(TIES):
                values[term] = max(values[term], reached.ties[row, slot, term])
                total += reached.ties[row, slot, term]
            t.tie_to_last = total / 4 if member == path[len(path) - 1] else 0.0
            tied = max(t.shared, t.forward, t.backward, t.shared_rare)
            t.tied_and_rest, t.tied_and_near = tied * math.sqrt(t.rest_cover), tied * t.rest_dense


@inner
def _setting(rows: Rows, probe: Probe, pool: Pool, reached: Reached, so_far: Progress, slot: int, t: Record) -> None:
    """Where and when a candidate stands, beside the memories on the path."""
    candidate = pool.candidates[slot]
    for member in so_far.path:
        here, apart = pool.candidates[member], reached.bonds[reached.row_of[member], slot].turns_apart
        t.same_subject = max(t.same_subject, here.subject != 0 and here.subject == candidate.subject)
        t.same_thread = max(t.same_thread, here.thread != 0 and here.thread == candidate.thread)
        t.adjacent, t.next_but_one = max(t.adjacent, apart == 1), max(t.next_but_one, apart == 2)
        if (
            apart == 1
            and not probe.manner.personal
            and k.spoken_before(rows.entries[here.position], rows.entries[candidate.position])
        ):
            t.answers = max(t.answers, pool.own[member].is_question * pool.own[member].cover)
    day = rows.day[candidate.position] if so_far.first_day else 0
    if day:
        t.earlier, t.later = day <= so_far.first_day, day > so_far.last_day
        t.close_in_time = math.exp(-abs(day - so_far.first_day) / 45)


@inner
def _stop(rows: Rows, probe: Probe, pool: Pool, path: Array, t: Record) -> None:
    """The same for every candidate, so these decide only whether the path goes on."""
    last, manner = rows.entries[pool.candidates[path[len(path) - 1]].position], probe.manner
    t.bias, t.hop = 1, min(len(path), 4) - 1
    t.several, t.asks_when, t.personal = manner.several, manner.when, manner.personal
    t.path_turn, t.path_reason = last.thread != 0, last.causal != 0

"""Seeders: where propagation starts. Each scores passages from 0 to 1, and gives the best of each memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evocant.analysis import keys
from evocant.index import kernels as k
from evocant.index import lookups, scans
from evocant.index.compiling import kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.index.view import View
from evocant.recall.activation import Arrival, from_cue
from evocant.recall.match import Match

_NAMESAKES = 8  # a name that more memories are about points at none of them
_PASSAGES_PER_SEED = 4


class Seeds(NamedTuple):
    """Passages and their scores, best first."""

    positions: Array
    scores: Array

    def distinct(self, view: View) -> "Seeds":
        """Each memory's best passage, with copies as one."""
        firsts = np.sort(np.unique(view.entries["copy"][self.positions], return_index=True)[1])
        return Seeds(self.positions[firsts], self.scores[firsts].astype(np.float64))


def given(view: View, ids: Sequence[str]) -> Seeds:
    """The oracle: these memories, at full strength. One that is absent or hidden is passed over."""
    found = view.find(ids)
    found = found[found >= 0]
    return Seeds(found, np.ones(len(found)))


def lexical(match: Match, most: int) -> Seeds:
    """The share of the cue that a passage holds, with each word weighed by its inverse document frequency."""
    view, words = match.view, np.fromiter(match.cue.words, np.int64)
    holders = scans.frequencies(view.passages, words, view.size)
    idf = np.where(holders, np.log1p(view.size / (1 + holders)), 1.0)  # a word that nothing holds counts for little
    scores = _overlap(view.passages, words, (idf / idf.sum()).astype(np.float32))
    return Seeds(*view.best(scores, _PASSAGES_PER_SEED * most)).distinct(view)


def embedding(match: Match, most: int) -> Seeds:
    """The cosine with the cue, from 0 at the view's mean to 1 at its best. With no vectors, words answer."""
    if not len(match.by_meaning):
        return lexical(match, most)
    return _best(match.view, match.by_meaning, _closeness(match, match.probe.top_cosines), most)


def hybrid(match: Match, most: int) -> Seeds:
    """`relevance`, over the best passages by words and by meaning, and the memories about what the cue names."""
    named, _ = _subjects(match.view.passages, match.probe.names, match.probe.name_weights)
    positions = np.concatenate([match.by_words, match.by_meaning, named])
    return _best(match.view, positions, relevance(match, positions), 2 * most)


SEEDERS: dict[str, Callable[[Match, int], Seeds]] = {"lexical": lexical, "embedding": embedding, "hybrid": hybrid}


def relevance(match: Match, positions: Array) -> Array:
    """BM25, cosine and being about a name in the cue, in equal parts, as a share of the best passage's sum."""
    rows, probe = match.view.passages, match.probe
    scores = match.lexical[positions] / (probe.top_words[0] if len(probe.top_words) else 1)
    if len(match.by_meaning):
        closeness = _closeness(match, scans.cosines(rows, positions, probe.query))
        scores = scores + np.where(np.isnan(closeness), scores, closeness)
    named, weights = _subjects(rows, probe.names, probe.name_weights)
    if len(named):
        scores = scores + ((positions[:, None] == named) * weights).max(axis=1)
    shares: Array = scores / max(scores.max(initial=0), 1e-9)
    return shares


def arrival(match: Match, position: int) -> Arrival:
    """How the cue reached a seed."""
    held = lookups.values(match.view.passages, np.array([position]), match.probe.words)[0]
    return from_cue(match, position, sum(1 << bit for bit, value in enumerate(held.tolist()) if value))


def _closeness(match: Match, cosines: Array) -> Array:
    top = float(match.probe.top_cosines[0])
    ordinary = min(match.probe.mean, top - 0.01)
    closeness: Array = np.clip((cosines - ordinary) / (top - ordinary), 0, 1)
    return closeness


def _best(view: View, positions: Array, scores: Array, most: int) -> Seeds:
    found = scans.best(view.passages, positions, scores.astype(np.float32), _PASSAGES_PER_SEED * most, 0.0)
    return Seeds(*found).distinct(view)


@kernel
def _overlap(rows: Rows, words: Array, weights: Array) -> Array:
    scores = np.zeros(len(rows.visible), np.float32)
    for segment in rows.segments:
        for word in range(len(words)):
            start, end = k.posted(segment, words[word])
            for index in range(start, end):
                position = k.posting(segment, index)[0]
                scores[position] += weights[word] * rows.visible[position]
    return scores


@kernel
def _subjects(rows: Rows, names: Array, weights: Array) -> tuple[Array, Array]:
    """The memories about each name, and how surely the name means them."""
    positions, scores = np.empty(_NAMESAKES * len(names), np.int64), np.empty(_NAMESAKES * len(names), np.float32)
    holders, size = np.empty((_NAMESAKES, 2), np.int64), 0
    for name in range(len(names)):
        found = k.gather(rows, names[name] | keys.SUBJECT, len(holders), holders)
        for index in range(found if found <= _NAMESAKES else 0):
            positions[size], scores[size] = holders[index, 0], weights[name] * holders[index, 1] / 100
            size += 1
    return positions[:size], scores[:size]

"""A topic: some texts and memories, and how much each passage of a view has to do with them."""

from collections.abc import Iterator, Mapping

import numpy as np

from evocant.analysis import Encoder, keys
from evocant.analysis.entries import PHRASE
from evocant.analysis.words import content
from evocant.index import kernels as k
from evocant.index import lookups, scans
from evocant.index.compiling import kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.index.view import View
from evocant.model import ModelUnavailableError
from evocant.recall.cue import abridged, in_latin_script

_MOST_WORDS = 48
_NOMINEES = 12
_TIED = 0.9  # the agreement of a memory that is linked to one of the topic's, or is the next turn
_UNRELATED, _RELATED = 0.15, 0.55  # cosines


@kernel
def vector_of(rows: Rows, position: int, dimensions: int) -> Array:
    """A passage's unit vector, already centred; zeros if it has none."""
    codes, scale = k.vector(k.segment_of(rows, position), position)
    vector = np.empty(dimensions, np.float32)
    for index in range(dimensions):
        vector[index] = codes[index] * scale if scale else 0.0
    return vector


class Topic:
    """`items` are texts or memory ids, with their weights. An id that the view does not hold is just a text."""

    def __init__(self, view: View, items: Mapping[str, float], encoder: Encoder | None) -> None:
        self._view, self._weight = view, max(items.values())
        found = list(zip(items, view.whole.find(list(items)).tolist(), items.values(), strict=True))
        self.members = {position: weight for _, position, weight in found if position >= 0}
        texts = {abridged(text): weight for text, position, weight in found if position < 0}
        self._tied: dict[int, float] = {}
        near = []
        for position, weight in self._neighbours():
            copy = int(view.entries["copy"][position])
            self._tied[copy] = max(self._tied.get(copy, 0.0), weight)
            near.append(position)
        self._query = scans.Query.of(self._vector(texts, encoder))
        by_meaning = view.nearest(self._query, _NOMINEES)[0]
        by_words = self._match_words(texts)
        nominees = np.concatenate([np.array(near[: 4 * _NOMINEES], np.int64), by_words, by_meaning])
        nominees = nominees[view.passages.visible[nominees]]
        self.nominees: Array = nominees[self.agreement(nominees) > 0.2 * self._weight]

    def agreement(self, positions: Array) -> Array:
        """From 0 to the weight of the weightiest item."""
        agreed = np.minimum(self._lexical[positions] / self._enough, 1)
        if len(self._query.codes):
            cosines = scans.cosines(self._view.passages, positions, self._query)
            meant = np.clip((cosines - _UNRELATED) / (_RELATED - _UNRELATED), 0, 1)
            agreed = np.where(cosines == cosines, (agreed + meant) / 2, agreed)
        tied = [self._tied.get(copy, 0.0) for copy in self._view.entries["copy"][positions].tolist()]
        return np.maximum(agreed * self._weight, tied)

    def _neighbours(self) -> Iterator[tuple[int, float]]:
        view = self._view.whole
        yield from self.members.items()
        for member, weight in self.members.items():
            for position in lookups.turns_around(view.passages, member).tolist():
                yield position, _TIED * weight
            for edge in view.edges(member, most=_NOMINEES):
                if edge["other"] >= 0:
                    yield int(edge["other"]), _TIED * weight * min(float(edge["weight"]) / 0.7, 1.0)

    def _match_words(self, texts: Mapping[str, float]) -> Array:
        view, said = self._view, dict[int, float]()
        held = [(content(text), weight) for text, weight in texts.items()]
        for member, weight in self.members.items():
            own = view.keys_of(member)
            held.append(
                (own["key"][(own["key"] & keys.KIND == keys.WORD) & (own["value"] & PHRASE == 0)].tolist(), weight)
            )
        for words, weight in held:
            said |= {word: max(said.get(word, 0.0), weight) for word in words}
        asked = np.array(sorted(said), np.int64)
        holders = scans.frequencies(view.passages, asked, view.size)
        own_words = np.count_nonzero(lookups.values(view.passages, np.array([*self.members], np.int64), asked), axis=0)
        weights = np.log1p((view.size + 0.5 - holders) / (holders + 0.5)) * [said[word] for word in asked.tolist()]
        weights *= holders > own_words  # a word that only the topic's own memories hold leads nowhere
        kept = np.argsort(-weights, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(weights))]
        self._lexical = scans.bm25(view.passages, asked[kept], weights[kept].astype(np.float32), view.average_length)
        best, scores = view.best(self._lexical, _NOMINEES + len(self.members))
        others = [
            score
            for position, score in zip(best.tolist(), scores.tolist(), strict=True)
            if position not in self.members
        ]
        # Full agreement is that of the best other memory, unless even that shares too little to mean anything.
        self._enough = max(0.8 * max(others, default=0.0), 0.5 * float(weights[kept[:3]].sum()), 1e-6)
        return best

    def _vector(self, texts: Mapping[str, float], encoder: Encoder | None) -> Array:
        view = self._view
        total = np.zeros(len(view.centre), np.float32)
        if encoder is None or view.space is None:
            return total[:0]
        for member, weight in self.members.items():
            total += weight * vector_of(view.passages, member, len(total))
        try:
            for text, weight in texts.items():
                if not encoder.english_only or in_latin_script(text):
                    vector = encoder.cue(text) - view.centre
                    total += weight * vector / max(float(np.linalg.norm(vector)), 1e-6)
        except ModelUnavailableError:
            return total[:0]
        return total if total.any() else total[:0]

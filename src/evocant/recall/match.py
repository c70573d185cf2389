"""A cue set against a view: how rare its words and names are there, and the passages that match it best."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from evocant.analysis import keys
from evocant.analysis.packing import author_key
from evocant.index import kernels as k
from evocant.index import scans
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.scans import Query
from evocant.index.segment import Array
from evocant.index.view import View
from evocant.recall.cue import Cue, Manner

MOST_WORDS, MOST_NAMES = 62, 16  # sets of them are kept as the bits of one integer
HUB = 512  # a name is counted up to here; past it, all hubs are alike
# A view with few passages cannot show what an ordinary cosine is, so it starts from this many typical ones.
_PRIOR_COUNT, _PRIOR_MEAN, _PRIOR_SPREAD = 8, 0.08, 0.1
_WIDER = 20  # times as many matches are sought when the best are crowded
Best = TypeVar("Best", bound=tuple[Any, ...])  # positions come first


class Probe(NamedTuple):
    """The part of a match that kernels read."""

    words: Array
    idf: Array
    fans: Array  # for each word, 0.5 over the square root of the number of passages that hold it
    capitalised: int  # one bit for each word that is typed as a name, and is not an author's
    authors: Array  # for each word, the key of the authors that it names, or 0
    phrases: Array
    names: Array
    name_weights: Array
    periods: Array  # rows of dates.Period
    query: Query
    lexical: Array  # every position's BM25 score
    top_words: Array  # the best BM25 scores and cosines, descending
    top_cosines: Array
    total: float  # the sum of idf
    squares: float  # and of its squares
    mean: float  # of the view's cosines with the cue
    spread: float
    size: int
    average_length: float
    manner: Manner


@dataclass(frozen=True)
class Match:
    """`by_words` and `by_meaning` are the best positions, in order."""

    view: View
    cue: Cue
    probe: Probe
    by_words: Array
    by_meaning: Array
    absent: tuple[int, ...]  # the cue's words that the view does not hold

    @property
    def lexical(self) -> Array:
        return self.probe.lexical

    @cached_property
    def bits(self) -> dict[str, int]:
        """The cue's words as typed and in order, each with its place in the probe."""
        places = {key: bit for bit, key in enumerate(self.probe.words.tolist())}
        return {token: places[key] for key, token in self.cue.words.items() if key in places}

    @property
    def absent_idf(self) -> float:
        """The idf of one word that the view does not hold."""
        return math.log(2 * self.view.size + 2)

    @property
    def unknown(self) -> float:
        """The idf of the absent words."""
        return len(self.absent) * self.absent_idf

    @classmethod
    def of(cls, view: View, cue: Cue, most: int = 200) -> Self:
        rows, typed, query = view.passages, list(cue.words.values()), view.query(cue.vector)
        asked, as_authors = np.array(list(cue.words), np.int64), np.array(list(map(author_key, cue.words)), np.int64)
        places, words, authors, idf, fans, absent = _weigh_words(rows, asked, as_authors, view.size)
        lexical = scans.bm25(rows, np.concatenate([words, authors]), np.concatenate([idf, idf]), view.average_length)
        by_words, top_words = _uncrowded(view, partial(view.best, lexical), most)
        by_meaning, top_cosines, moments = _uncrowded(view, partial(view.nearest, query), most)
        names, name_weights = _names(view, cue)
        mean, spread = _ordinary(*moments)
        rarities = idf.tolist()
        in_text = (bit for bit, author in enumerate(authors.tolist()) if not author)
        probe = Probe(
            words=words,
            idf=idf,
            fans=fans,
            capitalised=sum(cue.capitalises(typed[places.item(bit)]) << bit for bit in in_text),
            authors=authors,
            phrases=np.array(cue.phrases[:MOST_WORDS], np.int64),
            names=names,
            name_weights=name_weights,
            periods=np.array(cue.periods, float).reshape(-1, 3),
            query=query,
            lexical=lexical,
            top_words=top_words,
            top_cosines=top_cosines,
            total=sum(rarities) + 1e-6,
            squares=sum(rarity * rarity for rarity in rarities) + 1e-6,
            mean=mean,
            spread=spread,
            size=view.size,
            average_length=view.average_length,
            manner=cue.manner,
        )
        return cls(view, cue, probe, by_words, by_meaning, tuple(absent.tolist()))


@kernel
def _weigh_words(
    rows: Rows, asked: Array, as_authors: Array, size: int
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The places in `asked` of its rarest words that the view holds, as text or in an author's name; then their keys,
    author keys, idf and fans; and the words that it does not hold.
    """
    holders, authors, absent = np.empty(len(asked), np.int64), np.empty(len(asked), np.int64), np.empty_like(asked)
    places, found, missing = np.empty(MOST_WORDS + 1, np.int64), 0, 0
    for index, word in enumerate(asked):
        author = as_authors[index]
        written = k.count(rows, author, size)
        holders[index] = min(k.count(rows, word, size) + written, size)
        authors[index] = author if written else 0
        if not holders[index]:
            absent[missing], missing = word, missing + 1
            continue
        at, found = found, min(found + 1, MOST_WORDS)
        while at and holders[places[at - 1]] > holders[index]:
            places[at], at = places[at - 1], at - 1
        places[at] = index
    words, named = np.empty(found, np.int64), np.empty(found, np.int64)
    idf, fans = np.empty(found, np.float32), np.empty(found, np.float32)
    for at, index in enumerate(places[:found]):
        words[at], named[at] = asked[index], authors[index]
        idf[at], fans[at] = scans.rarity(holders[index], size), 0.5 / math.sqrt(holders[index])
    return places[:found], words, named, idf, fans, absent[:missing]


def _uncrowded(view: View, best: Callable[[int], Best], most: int) -> Best:
    """Look further when copies of one text, or the passages of a few long memories, have taken most of the places."""
    found = best(most)
    crowded = len(found[0]) == most and 10 * len(set(view.entries["copy"][found[0]].tolist())) < most
    return best(_WIDER * most) if crowded else found


def _ordinary(count: int, total: float, squares: float) -> tuple[float, float]:
    mean = (total + _PRIOR_COUNT * _PRIOR_MEAN) / (count + _PRIOR_COUNT)
    square = (squares + _PRIOR_COUNT * (_PRIOR_MEAN**2 + _PRIOR_SPREAD**2)) / (count + _PRIOR_COUNT)
    return mean, math.sqrt(max(square - mean * mean, 1e-6))


def _names(view: View, cue: Cue) -> tuple[Array, Array]:
    """The runs of the cue that the view knows as names. One that lies inside a longer one weighs less."""
    weights = _specificities(view.passages, np.array(list(cue.spans), np.int64), view.size).tolist()
    found = [(span, key, weight) for (key, span), weight in zip(cue.spans.items(), weights, strict=True) if weight]
    ranked = []
    for (start, end), key, weight in found:
        nested = any(a <= start and end <= b and b - a > end - start for (a, b), _, _ in found)
        ranked.append((weight * 0.3 if nested else weight, key))
    ranked = sorted(ranked, reverse=True)[:MOST_NAMES]
    return np.array([key for _, key in ranked], np.int64), np.array([weight for weight, _ in ranked], np.float32)


@inner
def specificity(rows: Rows, term: int, fan: int, size: int) -> float:
    """How much a name in `fan` passages says: less as its fan grows, and less if it is mostly used as plain words."""
    uses = k.count(rows, term | keys.WORD, 16 * fan)
    return max(1 - math.log(fan) / math.log(size + 1), 0.01) * fan / max(uses, fan)


@kernel
def _specificities(rows: Rows, terms: Array, size: int) -> Array:
    weights = np.zeros(len(terms), np.float32)
    for index in range(len(terms)):
        fan = k.count(rows, terms[index] | keys.NAME, HUB)
        if fan:
            weights[index] = specificity(rows, terms[index], fan, size)
    return weights


@inner
def relative_score(probe: Probe, position: int) -> float:
    """A passage's BM25 score as a share of the best."""
    return probe.lexical[position] / probe.top_words[0] if len(probe.top_words) else 0.0


@inner
def in_period(periods: Array, first: int, last: int) -> float:
    """1 for days inside a period that the cue names, fading over the days after it, when it is often told of."""
    closeness = 0.0
    for index in range(len(periods) if first else 0):
        late, early = first - periods[index, 1], periods[index, 0] - last
        if late < 40 and early < 10:
            closeness = max(closeness, periods[index, 2] * math.exp(-max(late, 0) / 7 - max(early, 0) / 1.5))
    return closeness

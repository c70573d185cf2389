"""Fit an evidence graph into `max_tokens`, as measured on its rendered text."""

from bisect import bisect_right
from dataclasses import replace
from functools import partial

from evocant.model import Conflict, Hit, Recall
from evocant.model.rendering import context, tokens
from evocant.recall.cue import Cue
from evocant.recall.evidence import excerpts
from evocant.store.codec import altered

NO_ROOM = "Not even one memory fits in max_tokens."
_USEFUL = 240  # characters; a hit is dropped before the others are cut shorter than this
_LEAST = 16


def fitted(recall: Recall, cue: Cue, most: int | None) -> Recall:
    """The recall with its tokens counted. If they are too many: as many hits as fit, then as much of each as fits."""
    if most is not None and _size(recall) > most:
        recall = replace(recall, cost=replace(recall.cost, truncated=(*recall.cost.truncated, "max_tokens")))
        recall = _Cutter(recall, cue).within(most) if recall.hits else recall
    return altered(recall, cost=altered(recall.cost, tokens=partial(_size, recall)))


def _size(recall: Recall) -> int:
    return tokens(context(recall))


class _Cutter:
    def __init__(self, recall: Recall, cue: Cue) -> None:
        self._recall, self._cue = recall, cue
        self._mentions: dict[str, list[tuple[int, int]]] = {}

    def within(self, most: int) -> Recall:
        hits = self._recall.hits
        count = bisect_right(range(1, len(hits) + 1), most, key=lambda n: _size(self._cut(self._first(n), _USEFUL)))
        kept = self._first(count) if count else hits[:1]
        widths = range(_USEFUL if count else _LEAST, max(_USEFUL, *(len(hit.text) for hit in kept)) + _LEAST, 8)
        # The search ends just past a width that it saw fit, even though size does not always grow with width.
        fitting = bisect_right(widths, most, key=lambda width: _size(self._cut(kept, width, gaps=count > 0)))
        if not (fitting or count):
            return replace(self._recall, hits=(), links=(), conflicts=(), gaps=(), reason=NO_ROOM)
        return self._cut(kept, widths[max(fitting - 1, 0)], gaps=count > 0)

    def _first(self, count: int) -> tuple[Hit, ...]:
        """The first hits, with the steps that they depend on. A successor does not depend on what it replaced."""
        hits = self._recall.hits
        steps = {step.id for hit in hits[:count] for step in hit.path}
        return hits[:count] + tuple(hit for hit in hits[count:] if hit.id in steps and not hit.superseded_by)

    def _cut(self, hits: tuple[Hit, ...], width: int, *, gaps: bool = True) -> Recall:
        whole, ids = self._recall, {hit.id for hit in hits}
        return replace(
            whole,
            hits=tuple(self._shortened(hit, width) for hit in hits),
            links=tuple(link for link in whole.links if link.source in ids and link.target in ids),
            conflicts=tuple(_clipped(conflict, width) for conflict in whole.conflicts if conflict.id in ids),
            gaps=tuple(gap for gap in whole.gaps if gaps and (gap.id is None or gap.id in ids)),
        )

    def _shortened(self, hit: Hit, width: int) -> Hit:
        if len(hit.text) <= width:
            return hit
        text = hit.memory.text
        if hit.id not in self._mentions:
            self._mentions[hit.id] = excerpts.mentions(text, hit.spans, self._cue)
        start, end = excerpts.narrowed(text, hit.spans, self._mentions[hit.id], width)
        marked = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
        return replace(hit, text=marked, spans=((start, end),))


def _clipped(conflict: Conflict, width: int) -> Conflict:
    return conflict if len(conflict.text) <= width else replace(conflict, text=conflict.text[:width] + "…")

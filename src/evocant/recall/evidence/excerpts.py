"""Which parts of a memory a hit shows: the passages that match, and less of them when tokens are short."""

from collections.abc import Sequence

import numpy as np

from evocant.analysis import entries
from evocant.analysis.words import TOKEN, word
from evocant.index import lookups, scans
from evocant.index.segment import Array
from evocant.recall.cue import Cue
from evocant.recall.match import Match

Span = tuple[int, int]
_FURTHER = 2
_NEARLY = 0.85
_OMISSION = " […] "


def best(match: Match, position: int) -> int:
    """The passage of a memory that matches the cue best, given any of them."""
    if not match.view.entries["flags"].item(position) & entries.CONTINUED:
        return position
    parts, scores = _scored(match, position)
    return int(parts[scores.argmax()])


def matching(match: Match, position: int) -> list[int]:
    """The passage that stands for a memory and any others of it that match nearly as well, in the order written."""
    parts, scores = _scored(match, position)
    near = (scores > 0) & (scores >= _NEARLY * scores.max()) & (parts != position)
    return sorted([position, *parts[near][np.argsort(-scores[near], kind="stable")[:_FURTHER]].tolist()])


def _scored(match: Match, position: int) -> tuple[Array, Array]:
    """A memory's passages, scored by words and by meaning, each as a share of the best in the view."""
    view, probe = match.view.whole, match.probe
    parts = np.sort(lookups.holders(view.passages, view.entries["memory"][position], view.size)[:, 0])
    scores = match.lexical[parts] / probe.top_words[0] if len(probe.top_words) else np.zeros(len(parts))
    if len(probe.top_cosines) and probe.top_cosines[0] > 0:
        scores = scores + np.fmax(scans.cosines(view.passages, parts, probe.query), 0) / probe.top_cosines[0]
    return parts, scores


def joined(text: str, spans: Sequence[Span]) -> str:
    """The spans of a text, with a mark wherever words between them are left out."""
    if len(spans) == 1:
        return text[slice(*spans[0])]
    shown, last = [], spans[0][0]
    for start, end in spans:
        between = text[last:start]
        shown += [between if not between or between.isspace() else _OMISSION, text[start:end]]
        last = end
    return "".join(shown)


def mentions(text: str, spans: Sequence[Span], cue: Cue) -> list[tuple[int, int]]:
    """Where the words of a cue occur within some spans: (offset, word)."""
    found = ((token.start(), word(token[0]).key) for span in spans for token in TOKEN.finditer(text, *span))
    return [(offset, key) for offset, key in found if key in cue.words]


def narrowed(text: str, spans: Sequence[Span], mentioned: Sequence[tuple[int, int]], width: int) -> Span:
    """The `width` characters of one span that hold the most words of the cue, cut between words if there are any."""
    windows = [(start, min(start + width, end)) for start, end in spans]
    for offset, _ in mentioned[:64]:
        start, end = next(span for span in spans if span[0] <= offset < span[1])
        start = max(start, min(offset - width // 4, end - width))
        windows.append((start, min(start + width, end)))
    start, end = max(windows, key=lambda span: len({key for offset, key in mentioned if span[0] <= offset < span[1]}))
    if all(start != span[0] for span in spans):
        start = text.find(" ", start - 1, start + width // 4) + 1 or start
    if all(end != span[1] for span in spans):
        end = space if (space := text.rfind(" ", end - width // 4, end + 1)) > start else end
    return start, end

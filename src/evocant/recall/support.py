"""How well a view supports a cue at all. Activation is relative, so it cannot tell that nothing matches."""

import math

from evocant.analysis import dates
from evocant.analysis.words import content
from evocant.index import kernels as k
from evocant.index.compiling import kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.recall.cue import abridged
from evocant.recall.match import Match
from evocant.recall.policy import Policy

# The fit places the bias so that this much support leaves few answerable cues below it.
ENOUGH = 0.2
# Signals that can only count in favour, whatever a fit on correlated ones would make of them.
FAVOURABLE = (
    "cover",
    "words",
    "known",
    "name",
    "long_name",
    "phrases",
    "bm25",
    "author",
    "personal",
    "cosine",
    "cosines",
)
_INSPECTED = 8
_LARGE = 3000  # passages; about the largest view fitted on, so no more is asked of a cue in a larger one
_SHORT = 4  # words; a cue of fewer is judged as one of this many


def signals(match: Match) -> tuple[str, dict[str, float]]:
    """Absolute measures of a match, and which set of weights reads them: 'embedded' or 'unembedded'."""
    probe, view = match.probe, match.view
    unknown = set(match.absent)
    if match.cue.periods:  # a date is matched by `at`, and need not be written anywhere
        unknown &= set(content(dates.undated(abridged(match.cue.text))))
    asked, length = probe.total + len(unknown) * match.absent_idf, len(probe.words) + len(unknown)
    best, words, phrases = _most_held(view.passages, match.by_words[:_INSPECTED], probe.words, probe.idf, probe.phrases)
    first_person, turns = _voice(view.passages, match.by_words[:_INSPECTED], match.by_meaning[:_INSPECTED])
    names, spans = zip(probe.names.tolist(), probe.name_weights.tolist(), strict=True), match.cue.spans
    strangers = sum(match.cue.words[key][0].isupper() for key in unknown)
    size = math.log1p(min(view.size, _LARGE)) / 5
    found = {
        "bias": 1.0,
        "cover": best / asked,
        "words": math.log1p(words),
        "known": probe.total / asked,
        "strangers": math.log1p(strangers),
        "name": max(probe.name_weights.tolist(), default=0.0),
        "long_name": max((weight for name, weight in names if spans[name][1] > spans[name][0] + 1), default=0.0),
        "author": float(any(probe.authors.tolist())),
        "personal": first_person * probe.manner.personal,
        "conversation": turns,
        "bm25": math.log1p(sum(probe.top_words[:1].tolist()) / math.log(view.size + 2)),
        "phrases": math.log1p(phrases),
        "length": math.log(max(length, _SHORT)),
        "size": size,
        "size_squared": size * size,
    }
    if not len(probe.top_cosines) or view.embedded < 0.9 * view.size:
        return "unembedded", found
    top = probe.top_cosines[:5].tolist()
    return "embedded", found | {"cosine": top[0], "cosines": sum(top) / len(top) * min(size, 1.0)}


@kernel
def _most_held(rows: Rows, positions: Array, words: Array, idf: Array, phrases: Array) -> tuple[float, int, int]:
    """The most that any one of some passages holds: of the cue's idf, of its words, and of its phrases."""
    most_idf, most_words, most_phrases = 0.0, 0, 0
    for position in positions:
        segment, rarity, held, paired = k.segment_of(rows, position), 0.0, 0, 0
        for index, word in enumerate(words):
            if k.details(segment, position, k.find(segment, word))[0]:
                rarity, held = rarity + idf[index], held + 1
        for phrase in phrases:
            paired += k.details(segment, position, k.find(segment, phrase))[0] > 0
        most_idf, most_words, most_phrases = max(most_idf, rarity), max(most_words, held), max(most_phrases, paired)
    return most_idf, most_words, most_phrases


@kernel
def _voice(rows: Rows, by_words: Array, by_meaning: Array) -> tuple[float, float]:
    """How far the best matches are in the first person, and what share of them are turns of a conversation."""
    first_person, turns, count = 0.0, 0, max(len(by_words) + len(by_meaning), 1)
    for positions in (by_words, by_meaning):
        for position in positions:
            entry = rows.entries[position]
            first_person, turns = first_person + min(entry.first_person / 10, 1.0), turns + (entry.thread != 0)
    return first_person / count, turns / count


def support(match: Match, policy: Policy) -> float:
    """From 0 to 1, and comparable between cues."""
    if not len(match.by_words) + len(match.by_meaning):
        return 0.0
    kind, found = signals(match)
    logit = sum(policy.support[kind].get(name, 0.0) * value for name, value in found.items())
    return 0.5 + 0.5 * math.tanh(logit / 2)

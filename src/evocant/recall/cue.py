"""A cue, read without looking at any memory: its words, possible names, dates and manner."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple, Self

import regex

from evocant.analysis import dates, keys
from evocant.analysis.names import LONGEST
from evocant.analysis.words import TOKEN, word
from evocant.index.segment import Array

# A longer cue is read at its two ends, where a pasted text has its question.
_READ_CHARACTERS = 2000
_NAMING_WORDS = 64
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]")
_LATIN = regex.compile(r"\p{Latin}")


class Manner(NamedTuple):
    """What kind of thing a cue asks. Each is a hint that the fitted weights may use."""

    why: bool
    when: bool
    amount: bool
    named: bool
    several: bool
    present: bool
    personal: bool
    addressed: bool


_MANNERS = tuple(  # in the order of Manner's fields
    re.compile(pattern)
    for pattern in dict(  # noqa: C408
        why=r"\b(why|behind|caus\w+|reasons?|rationale|how come|explain\w*|(come|came) (about|from)|origins? of"
        r"|what (\w+ )?(made|makes|drove|led|forced|prompted|triggered|happened|went wrong|motivated|pushed|started)"
        r"|how (did|does|do|has|have) .{1,80}?(come to|ende?d? up|happen|get here|arise)|end(ed)? up|led to|backstory"
        r"|warum|wieso|pourquoi|por qué|perché)\b|为什么|为何|原因|なぜ",
        when=r"^when\b|\b(how long|what (date|day|month|year|time)|which (month|year)|how many (days|weeks|months))\b",
        amount=r"\bhow (many|much|old|often)\b|\b(total|number of)\b",
        named=r"\b(who|whom|whose|where|which|name)\b",
        several=r"\b(what|which) (\w+ ){0,3}(\w+[^s\W]s (has|have|did|does|do|are|were)|are|were)\b"
        r"|\b(all|list|total|how many|in order|kinds|types)\b",
        present=r"\b(now|current\w*|latest|these days|today|still|nowadays|recent\w*)\b"
        r"|^(?!.*\b(did|was|were|had|originally|used to|before|previous\w*)\b)"
        r"(.*\b(is|are|do|does|should|can|will|(what|who|where)['’]s)\b|(who|what) \w+s\b)",
        personal=r"\b(i|my|me)\b|我",
        addressed=r"\byou (said|told|mentioned|suggested|recommended|gave|provided|wrote)\b|\b(did you|remind me)\b",
    ).values()
)


@dataclass(frozen=True)
class Cue:
    """`words` maps keys to the text as typed. `spans` gives each possible name's run of words."""

    text: str
    words: dict[int, str]
    phrases: tuple[int, ...]
    spans: dict[int, tuple[int, int]]
    tokens: tuple[str, ...]
    periods: tuple[dates.Period, ...]
    manner: Manner
    vector: Array | None

    @classmethod
    def read(cls, text: str, now: datetime, vector: Array | None = None) -> Self:
        short = abridged(text)
        tokens = tuple(TOKEN.findall(short))
        kept = [(found, token) for token in tokens if not (found := word(token)).stop]
        words = {found.key: token for found, token in kept}
        phrases = []
        for (one, first), (two, second) in pairwise(kept):
            if one.unspaced and two.unspaced:
                words[keys.joined(one.key, two.key)] = first + second
            else:
                phrases.append(keys.joined(one.key, two.key))
        lower = " ".join(short.lower().split())
        manner = Manner(*(pattern.search(lower) is not None for pattern in _MANNERS))
        periods = tuple(dates.periods(short, now.date()))
        return cls(text, words, tuple(phrases), _spans(tokens), tokens, periods, manner, vector)

    def capitalises(self, token: str) -> bool:
        """Whether a word has a capital that the start of the cue does not explain."""
        return token[0].isupper() and token != self.tokens[0]


def abridged(text: str) -> str:
    half = _READ_CHARACTERS // 2
    return text if len(text) <= _READ_CHARACTERS else f"{text[:half]} {text[-half:]}"


def in_latin_script(text: str) -> bool:
    return text.isascii() or len(_LATIN.findall(text)) >= 2 * len(_OTHER_SCRIPT.findall(text))


def _spans(tokens: tuple[str, ...]) -> dict[int, tuple[int, int]]:
    """Any run of words may be a name, however it is typed: the index knows which ones are."""
    parts = [word(token) for token in tokens]
    spans: dict[int, tuple[int, int]] = {}
    for start in [at for at, part in enumerate(parts) if not part.stop][-_NAMING_WORDS:]:
        key = 0
        for end, part in enumerate(parts[start : start + LONGEST], start + 1):
            key = keys.joined(key, part.key)
            spans.setdefault(key, (start, end))
    return spans

"""Words in any script, folded and stemmed."""

import threading
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import regex
import Stemmer

from evocant.analysis import keys
from evocant.analysis.english import BASE_FORMS, STOP

# These scripts put no spaces between words, so their characters and pairs of characters stand in for words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
TOKEN = regex.compile(rf"(?V1){_LETTER}{{1,64}}(?:['’]{_LETTER}{{1,16}})?|[{UNSPACED}]\p{{M}}*")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}]\p{M}{0,8})\p{M}")
_CLITIC = regex.compile(r"'(?:s|d|ll|re|ve|m)$")

_PARTICLES = frozenset("的了是吗呢什么哪")  # Chinese grammar and question words, which would pair with everything
_stemmers = threading.local()  # a Stemmer must not be shared between threads


class Word(NamedTuple):
    key: int
    stop: bool
    capital: bool
    unspaced: bool


def fold(text: str) -> str:
    """One form for the case, accent and width variants of a text. Marks that spell vowels, as in Hindi, are kept."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))


@lru_cache(maxsize=100_000)
def word(token: str) -> Word:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    folded = fold(token) if token.isalnum() else _CLITIC.sub("", fold(token).replace("’", "'"))
    acronym = len(token) > 1 and token.isupper() and folded in ("it", "us", "who")
    stop = (folded in STOP and not acronym) or folded in _PARTICLES
    stem = (
        (folded.lstrip("0") or "0") if folded.isdigit() else _stemmers.english.stemWord(BASE_FORMS.get(folded, folded))
    )  # ADR-007 is adr 7
    return Word(keys.term(stem), stop, token[0].isupper(), not token.isascii() and bool(_UNSPACED.match(token)))


def words(text: str) -> list[Word]:
    return list(chain.from_iterable(_by_run(text.split())))


def written(text: str, first: int, last: int) -> str:
    """A text from one of its words to another, with its own punctuation and single spaces."""
    runs = text.split()
    ends = list(accumulate(map(len, _by_run(runs)), initial=0))
    start, stop = bisect_right(ends, first) - 1, bisect_right(ends, last)
    tokens = list(TOKEN.finditer(part := " ".join(runs[start:stop])))
    return part[tokens[first - ends[start]].start() : tokens[last - ends[start]].end()]


def _by_run(runs: list[str]) -> list[tuple[Word, ...]]:
    return [_common(run) if len(run) < 24 else _within(run) for run in runs]


def _within(run: str) -> tuple[Word, ...]:
    plain = run.isascii() and run.isalnum() and len(run) <= 64  # a token as it stands
    return (word(run),) if plain else tuple(map(word, TOKEN.findall(run)))


_common = lru_cache(maxsize=100_000)(_within)  # most of what stands between two spaces has been seen before


def content(text: str) -> list[int]:
    """The keys of a text's words, less the stop words."""
    return [each.key for each in words(text) if not each.stop]

"""64-bit keys for words, phrases, names and fields, so that no shared vocabulary is needed.

The two low bits hold the kind. The keys of one term, as a word, a name and a subject, therefore sort side by side.
"""

from collections.abc import Iterable
from functools import lru_cache

from xxhash import xxh3_64_intdigest

WORD, NAME, SUBJECT, FIELD = range(4)
KIND = 3
_TERM = (1 << 63) - 1 - KIND  # keys fit a signed integer, which numba and SQL handle best
_MIX = 0x1E3779B97F4A7C15


def term(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) & _TERM


def joined(first: int, second: int) -> int:
    """The term for one term followed by another."""
    return ((first ^ first >> 29) * _MIX + second) & _TERM


def sequence(terms: Iterable[int]) -> int:
    key = 0
    for each in terms:
        key = joined(key, each)
    return key


@lru_cache(maxsize=4096)
def field(name: str, value: str) -> int:
    """The key under which memories with this value of a field are posted. `field("id", ...)` names a memory."""
    return term(f"{name}\0{value}") | FIELD

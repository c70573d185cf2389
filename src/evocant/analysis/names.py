"""Names: capitalised phrases and identifiers, and the subject that a memory is about. Weights are percentages."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile

import regex

from evocant.analysis import keys
from evocant.analysis.words import Word, words

LONGEST = 8
WHOLE, LIKELY, PART = 100, 60, 40

_CAPITAL = r"\p{Lu}(?:\.|[\w'’&-]{0,64})"
_PARTICLE = r"(?:of|the|for|on|upon|de|del|der|di|da|du|la|le|van|von|al|bin)"
_PHRASE = regex.compile(rf"(?=\p{{Lu}})\b{_CAPITAL}(?: +(?:{_PARTICLE} +){{0,2}}(?:{_CAPITAL}|\d+\b)){{0,15}}")
_TICKET = r"[A-Za-z]{1,12}(?:-\d+)+\b|#\d+\b"
_IDENTIFIER_FORMS = (
    _TICKET,
    r"@\w[\w.-]{1,40}",  # a handle
    r"(?![a-z]\.[a-z]\b)\w{1,64}+(?:[./:]{1,2}\w{1,64}+){1,7}",  # a file, a host, a version, a dotted name; not "e.g."
    r"[^\W_]{1,32}+(?:_++[^\W_]{1,32}+){1,7}",  # snake_case
    r"[a-z]{1,32}+[A-Z\d]\w{2,64}",  # camelCase, or letters with digits
    r"\d{1,32}+[a-f][\da-f]{5,39}\b",  # a commit
)
_IDENTIFIER = re.compile(rf"(?<![\w@#])(?:{'|'.join(_IDENTIFIER_FORMS)})")
_QUOTED = re.compile(r"`([^`\n]{2,80})`|[《「『]([^》」』\n]{2,40})")
_LEADING_TICKET = regex.compile(rf"\W{{0,3}}({_TICKET}|[A-Z]{{2,12}} \d+\b)")
_QUALIFIER = regex.compile(r"\([^()]*\)$")


def _trimmed(text: str) -> list[Word]:
    return list(dropwhile(lambda word: word.stop, words(text)))[:LONGEST]


def _key(parts: Sequence[Word]) -> int:
    """A single word keeps its own key, so that the word and the name are found together."""
    return keys.sequence(word.key for word in parts)


def names(sentence: str) -> dict[int, int]:
    """The terms that a sentence uses as names. A run of words inside a longer name weighs less than the whole."""
    found: dict[int, int] = {}
    for phrase in _PHRASE.findall(sentence):
        for key, weight in _runs(phrase):
            if found.get(key) != WHOLE:
                found[key] = weight
    odd = " ".join([run for run in sentence.split() if not (run.isalpha() and run[1:].islower())])
    quoted = _QUOTED.findall(sentence) if "`" in sentence or not sentence.isascii() else []
    for identifier in _IDENTIFIER.findall(odd) + [a or b for a, b in quoted]:
        if key := name(identifier):
            found[key] = WHOLE
    return found


@lru_cache(maxsize=20_000)
def _runs(phrase: str) -> list[tuple[int, int]]:
    parts, runs = _trimmed(phrase), []
    for start, first in enumerate(parts):
        key = 0
        for end in range(start, start if first.stop else len(parts)):
            key = keys.joined(key, parts[end].key)
            if (whole := end - start + 1 == len(parts)) or not parts[end].stop:
                runs.append((key, WHOLE if whole else PART))
    return runs


def name(text: str) -> int:
    """The term for a whole text taken as one name, or 0 if it has no words."""
    return _key(_trimmed(text))


def subject(title: str | None, text: str) -> tuple[str, int]:
    """What a document is about: its title less any trailing qualifier, or else the name that it opens with."""
    if title:
        return _QUALIFIER.sub("", title.strip()) or title, WHOLE
    for opening in _PHRASE.finditer(text[:60]):
        if _trimmed(opening[0]):
            return opening[0], LIKELY
    return "", 0


def aliases(about: str, memory_id: str) -> dict[int, int]:
    """Other terms for a subject: the part before a comma or colon, a leading ticket number, and an id that is one."""
    found = {name(about.partition(",")[0].partition(":")[0]): LIKELY}
    found |= {name(ticket[1]): WHOLE for text in (about, memory_id) if (ticket := _LEADING_TICKET.match(text))}
    found.pop(0, None)
    return found

"""One memory or link in, its packed analysis out. Nothing else is consulted, so load order cannot matter."""

import math
import re
import struct
from collections.abc import Iterable

import numpy as np

from evocant.analysis import dates, entries, keys, names, passages
from evocant.analysis.entries import COUNT, IN_TITLE, PHRASE, Analysis
from evocant.analysis.words import Word, content, fold, word, words
from evocant.model import Link, Memory, checks
from evocant.model.filters import facets

AUTHOR = keys.term("\0author")
OUTGOING, INCOMING = keys.NAME, keys.SUBJECT  # the kinds under which a link is posted at its two ends
_KEY = struct.Struct("<QBH")
_TITLE_CHARACTERS = 300


def _vocabulary(text: str) -> frozenset[int]:
    return frozenset(word(token).key for token in text.split())


_FIRST_PERSON = _vocabulary("I my me we our 我")
_TIME = _vocabulary("yesterday today tomorrow ago last next recently week weekend month year")
_REASON = _vocabulary("because since after cause due reason following result forced blocked until thanks why")
_CHANGE = _vocabulary("now instead longer anymore replace supersede switch changed moved updated effective henceforth")
_NUMBER = re.compile(r"\d")
_DATED = entries.MENTIONS_TIME | entries.HAS_NUMBER

# For each key, its `sentences` in the low 16 bits, then its `value`, then from bit 24 a word's count.
Found = dict[int, int]
_VALUE, _ONCE = 1 << 16, 1 << 24


def analyse(memory: Memory) -> Analysis:
    """The passages of a memory that has its id, each with its words, phrases, names and fields."""
    spans = passages.spans(memory.text)
    about, weight = ("", 0) if memory.thread and not memory.title else names.subject(memory.title, memory.text)
    about = about[:_TITLE_CHARACTERS]
    shared = _identity(memory, about)
    title = ([short(key) for key in dict.fromkeys(content(about))] + [0] * entries.TITLE_WORDS)[: entries.TITLE_WORDS]
    emotion = tuple(vars(memory.emotion).values()) if memory.emotion else (math.nan,) * 3
    records = np.zeros(len(spans), entries.PASSAGE)
    heading_length, heading = _heading(memory)
    packed = []
    for part, (start, end) in enumerate(spans):
        found = heading.copy()
        text = memory.text[start:end]
        length, causal, named, said = _read(text, found)
        if part == 0:
            _post_subject(about, weight, memory.id, found)
            found |= {keys.field(*facet): _VALUE for facet in facets(memory)} | {shared[1]: _VALUE}
        found |= dict.fromkeys(_placement(memory), _VALUE)
        flags = _standing(memory) | _manner(text, said) | entries.CONTINUED * (len(spans) > 1)
        refers = dates.periods(text, memory.at.date(), most=1) if memory.at and flags & _DATED else []
        records[part] = (
            *(0, 0, 0, len(found), part, 0, *shared, start, end),
            *(memory.at.toordinal() if memory.at else 0, *(refers[0][:2] if refers else (0, 0))),
            *(memory.importance, math.nan if memory.decay is None else memory.decay, memory.confidence, emotion),
            *(
                title,
                min(heading_length + length, 0xFFFF),
                causal,
                flags,
                _share(said, _FIRST_PERSON),
                min(named, 0xFF),
            ),
        )
        packed.append(_pack(found))
    return Analysis(records.tobytes(), b"".join(packed))


def analyse_link(link: Link) -> Analysis:
    """A link whose `source`, `evidence` and `generated` are settled: posted at both ends, with its words and tags."""
    source, target = keys.field("id", link.source or ""), keys.field("id", link.target)
    found = dict.fromkeys(content(f"{link.relation} {link.description or ''}"), _VALUE)
    found |= {keys.field("tags", tag): _VALUE for tag in link.tags}
    for relation in (0, keys.field("relation", link.relation)):
        found |= {link_end(source, OUTGOING, relation): _VALUE, link_end(target, INCOMING, relation): _VALUE}
    flags = entries.BIDIRECTIONAL * link.bidirectional | entries.EVIDENCED * bool(link.evidence)
    flags |= entries.GENERATED * link.generated
    record = (0, 0, 0, len(found), flags, source, target, relation, link.strength, link.confidence)
    records = np.zeros(1, entries.LINK)
    records[0] = record
    return Analysis(records.tobytes(), _pack(found))


def link_end(memory: int, end: int, relation: int) -> int:
    """The key of the links that leave (OUTGOING) or reach (INCOMING) a memory: of one relation, or of any for 0."""
    return (memory ^ relation) & ~keys.KIND | end


def short(key: int) -> int:
    """A word's 16-bit hash, never 0."""
    return key >> 47 or 1


def author_key(word_key: int) -> int:
    """The key under which a memory is posted for one word of its author's name."""
    return keys.joined(AUTHOR, word_key) | keys.FIELD


def _heading(memory: Memory) -> tuple[int, Found]:
    """Every passage carries its memory's title, which counts twice, and its tags, people and place."""
    found: Found = {}
    length = 0
    if memory.title:
        title = memory.title[:_TITLE_CHARACTERS]
        length = 2 * _post_words(words(title), 0, found)
        found = {key: v if v & PHRASE * _VALUE else 2 * v | IN_TITLE * _VALUE for key, v in found.items()}
        found |= {key | keys.NAME: weight * _VALUE for key, weight in names.names(title).items()}
    people = (*memory.participants[:64], *filter(None, [memory.location]))
    length += sum(_post_words(words(label), 0, found) for label in (*memory.tags[:64], *people))
    return length, found | {key | keys.NAME: names.WHOLE * _VALUE for label in people if (key := names.name(label))}


def _read(text: str, found: Found) -> tuple[int, int, int, list[int]]:
    """Post a passage's words and names. Returns its `length`, `causal` and `names`, and all its words."""
    length, causal, capitalised, said = 0, 0, set[int](), []
    for number, sentence in enumerate(passages.sentences(text)):
        bit = 1 << number % 16
        sentence_words = words(sentence)
        length += _post_words(sentence_words, bit, found)
        for key, weight in names.names(sentence).items():
            earlier = found.get(key | keys.NAME, 0)
            found[key | keys.NAME] = max(earlier, weight * _VALUE) | earlier % _VALUE | bit
        spoken = [each.key for each in sentence_words]
        causal |= 0 if _REASON.isdisjoint(spoken) else bit
        said += spoken
        capitalised.update([key for key, stop, capital, _ in sentence_words[1:] if capital and not stop])
    return length, causal, len(capitalised), said


def _post_words(sentence: list[Word], bit: int, found: Found) -> int:
    """Post each word and each pair of neighbours, and return how many words there were."""
    length, last, last_unspaced = 0, 0, False
    for key, stop, _, unspaced in sentence:
        if not stop:
            found[key] = found.get(key, 0) + _ONCE | bit
            length += 1
            if last:
                pair, is_word = keys.joined(last, key), unspaced and last_unspaced  # two characters make a word
                found[pair] = found.get(pair, 0 if is_word else PHRASE * _VALUE) + _ONCE | bit
                length += is_word
            last, last_unspaced = key, unspaced
    return length


def _post_subject(about: str, weight: int, memory_id: str, found: Found) -> None:
    """The subject's first two words stand for it too, so that text with no capitals can still point at it."""
    terms = {keys.sequence(content(about)[:2]): names.PART} | names.aliases(about, memory_id)
    terms = {key: min(value, weight or value) for key, value in terms.items()} | {names.name(about): weight}
    for key, value in terms.items():
        if key:
            found[key | keys.SUBJECT] = value * _VALUE
            if value > names.PART:
                found.setdefault(key | keys.NAME, names.WHOLE * _VALUE | 1)


def _placement(memory: Memory) -> Iterable[int]:
    yield keys.field("id", memory.id)
    if memory.thread:
        yield keys.field("thread", memory.thread)
    if memory.author:
        yield from map(author_key, content(memory.author)[:4])


def _identity(memory: Memory, about: str) -> tuple[int, ...]:
    """The fields from `memory` to `valid_until`. The same words from another author are not a copy."""
    return (
        keys.field("id", memory.id),
        keys.term(" ".join(fold(f"{memory.author}\0{memory.title}\0{memory.text}").split())) | keys.FIELD,
        keys.field("thread", memory.thread) if memory.thread else 0,
        names.name(about),
        checks.microseconds(memory.at) if memory.at else entries.NO_TIME,
        checks.microseconds(memory.valid_until) if memory.valid_until else entries.FOREVER,
    )


def _standing(memory: Memory) -> int:
    derived = any(link.relation == "derived_from" for link in memory.links)
    return entries.VERIFIED * memory.verified | entries.GENERATED * memory.generated | entries.DERIVED * derived


def _manner(text: str, said: list[int]) -> int:
    return (
        entries.QUESTION * ("?" in text or "？" in text)
        | entries.MENTIONS_TIME * (not _TIME.isdisjoint(said))
        | entries.HAS_NUMBER * bool(_NUMBER.search(text))
        | entries.ANNOUNCES_CHANGE * (not _CHANGE.isdisjoint(said))
    )


def _share(said: list[int], vocabulary: frozenset[int]) -> int:
    """The percentage of a passage's words that are in a vocabulary, damped for short passages."""
    return 100 * sum(map(vocabulary.__contains__, said)) // (len(said) + 8)


def _pack(found: Found) -> bytes:
    pack = _KEY.pack
    return b"".join(
        [
            pack(k, v >> 16 & 0xFF | (v >> 24 if v < COUNT * _ONCE else COUNT), v & 0xFFFF)
            for k, v in sorted(found.items())
        ]
    )

"""The index knows a tie only by its hash. This finds the words again, in the memory that the step came from."""

from collections.abc import Iterator

from evocant.analysis import keys, names, passages
from evocant.analysis.words import words, written
from evocant.model import Memory


def spelled(key: int, sentences: int, passage: str, memory: Memory) -> str:
    """The name or phrase with this key, as written. `sentences` has a bit for each sentence that may hold it."""
    term, is_name = key & ~keys.KIND, key & keys.KIND != keys.WORD
    for text in _places(sentences, passage, memory):
        if found := _name(term, text) if is_name else _phrase(term, text):
            return found
    return ""


def _places(sentences: int, passage: str, memory: Memory) -> Iterator[str]:
    if sentences:
        yield from (text for number, text in enumerate(passages.sentences(passage)) if sentences >> number % 16 & 1)
    yield from filter(None, (memory.title, *memory.tags[:64], *memory.participants[:64], memory.location))
    yield from (memory.id, memory.text[:80])  # a subject is posted as a name, wherever it was read


def _name(term: int, text: str) -> str:
    """A name keeps its inner stop words. Short names are the most common, so they are tried first."""
    runs = parts = [each.key for each in words(text)]
    for length in range(1, names.LONGEST + 1):
        if term in runs:
            return written(text, start := runs.index(term), start + length - 1)
        runs = list(map(keys.joined, runs, parts[length:]))
    return ""


def _phrase(term: int, text: str) -> str:
    """One word, or two that have only stop words between them."""
    last = None
    for index, each in enumerate(words(text)):
        if not each.stop:
            if each.key == term:
                return written(text, index, index)
            if last and keys.joined(last[1], each.key) == term:
                return written(text, last[0], index)
            last = index, each.key
    return ""

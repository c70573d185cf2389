"""Memories and links as stored bytes. What is read back was checked when it was written, and is not checked again."""

import json
import zlib
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeVar

import orjson

from evocant.analysis import Space
from evocant.model import Emotion, Link, Memory, checks
from evocant.model.filters import Facet, facets
from evocant.model.memory import Record

R = TypeVar("R")

_MICROSECOND = timedelta(microseconds=1)
_MEMORY = vars(Memory("-")) | {"text": None}
_LINK = vars(Link("a", "b")) | {"relation": None, "target": None}


def key(text: str | bytes) -> str:
    """A 96-bit hash, which stands for an id, a principal or a path wherever text may not be kept."""
    return blake2b(text.encode(errors="surrogatepass") if isinstance(text, str) else text, digest_size=12).hexdigest()


def facet_code(facet: Facet) -> int:
    """A short hash, which only narrows a search: the memories found by it are read and checked."""
    return zlib.crc32("\0".join(facet).encode())


def facet_codes(memory: Memory) -> set[int]:
    """The codes under which a version is posted. Its id is left out, since `key` finds that."""
    return {facet_code(facet) for facet in facets(memory) if facet[0] != "id"}


def moment(microseconds: int) -> datetime:
    return checks.EPOCH + _MICROSECOND * microseconds


def altered(record: R, **changes: Any) -> R:
    """`dataclasses.replace` for values that are already clean."""
    return _make(type(record), vars(record) | changes)


def encode(memory: Memory, *, canonical: bool = False) -> bytes:
    """JSON of the fields that differ from their defaults. Equal memories have the same `canonical` form."""
    fields = _given(memory, _MEMORY)
    fields.pop("version", None)
    fields.pop("recorded_at", None)
    if memory.metadata:  # as a string: orjson would round whole numbers past 64 bits
        fields["metadata"] = json.dumps(memory.metadata, ensure_ascii=False, sort_keys=canonical)
    if memory.links:
        fields["links"] = [_given(link, _LINK) for link in memory.links]
    if canonical and memory.readers:
        fields["readers"] = sorted(memory.readers)
    return orjson.dumps(fields, option=orjson.OPT_SORT_KEYS, default=datetime.isoformat)


def same(one: Memory, other: Memory) -> bool:
    return one.text == other.text and encode(one, canonical=True) == encode(other, canonical=True)


def decode(body: bytes, version: int, recorded: int) -> Memory:
    given = orjson.loads(body)
    fields = _MEMORY | given
    fields["metadata"], fields["version"], fields["recorded_at"] = {}, version, checks.EPOCH + _MICROSECOND * recorded
    for name in given:
        if name in _READERS:
            fields[name] = _READERS[name](given[name])
    return _make(Memory, fields)


def encode_link(link: Link) -> bytes:
    return orjson.dumps(_given(link, _LINK), option=orjson.OPT_SORT_KEYS)


def decode_link(body: bytes) -> Link:
    return _link(orjson.loads(body))


def encode_space(space: Space) -> bytes:
    return orjson.dumps([space.name, space.probe, space.centre])


@lru_cache(maxsize=16)
def decode_space(stored: bytes | None) -> Space | None:
    if stored is None:
        return None
    name, probe, centre = orjson.loads(stored)
    return Space(name, tuple(probe), tuple(centre))


def _given(record: Record, defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value != defaults[name]}


def _make(kind: type[R], fields: dict[str, Any]) -> R:
    """The record takes the dictionary as its own."""
    record = object.__new__(kind)
    object.__setattr__(record, "__dict__", fields)
    return record


def _link(given: dict[str, Any]) -> Link:
    fields = _LINK | given
    if "evidence" in given:
        fields["evidence"] = tuple(given["evidence"])
    if "tags" in given:
        fields["tags"] = tuple(given["tags"])
    return _make(Link, fields)


_READERS: Mapping[str, Any] = {
    "at": datetime.fromisoformat,
    "valid_until": datetime.fromisoformat,
    "tags": tuple,
    "participants": tuple,
    "readers": tuple,
    "metadata": json.loads,
    "emotion": lambda fields: _make(Emotion, fields),
    "links": lambda links: tuple(map(_link, links)),
}

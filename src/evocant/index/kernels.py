"""Compiled access to a masked table: postings by key, keys by entry, vectors, and the turns of a thread.

Nothing here returns or counts an entry that the mask hides. Results do not depend on how entries fall into segments.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite.ir import FunctionType, VoidType
from numba import types
from numba.extending import intrinsic

from evocant.analysis.entries import CONTINUED
from evocant.index.compiling import inner
from evocant.index.segment import Array

Record = Any  # one element of a structured array, whose fields numba reads as attributes
Pointer = Any
_CACHE_LINE = 64
signed = cast(Callable[[Any], int], np.int64)  # numba makes a float of a sum of signed and unsigned integers
primitive = cast(Callable[[Callable[..., Any]], Callable[..., Any]], intrinsic)


class Rows(NamedTuple):
    """A table under a mask, as kernels take it."""

    segments: Array  # segment.ADDRESSES
    entries: Array
    visible: Array
    length: Array
    day: Array


@primitive
def pointer(_: Any, address: Any, kind: Any) -> Any:
    """An address from `Rows.segments` as a pointer to numbers of a kind."""
    result = types.CPointer(kind.instance_type)
    return result(types.int64, kind), lambda context, ir, _, args: ir.inttoptr(args[0], context.get_value_type(result))


@primitive
def popcount(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, ir, __, args: ir.ctpop(args[0])


@primitive
def prefetch(_: Any, address: Any) -> Any:
    """Start to bring an address into the cache, so that several such waits can overlap."""

    def emit(context: Any, ir: Any, _: Any, args: Any) -> None:
        place = ir.inttoptr(args[0], context.get_value_type(types.voidptr))
        hints = [context.get_constant(types.int32, hint) for hint in (0, 3, 1)]  # for reading, to keep, as data
        kind = FunctionType(VoidType(), [place.type, *(hint.type for hint in hints)])
        ir.call(ir.module.declare_intrinsic("llvm.prefetch", [place.type], kind), [place, *hints])

    return types.void(types.int64), emit


@inner
def segment_of(rows: Rows, position: int) -> Record:
    index = len(rows.segments) - 1
    while rows.segments[index].first > position:
        index -= 1
    return rows.segments[index]


@inner
def find(segment: Record, key: int) -> int:
    """The index of a key among a segment's keys, or -1."""
    directory, keys = pointer(segment.directory, np.uint32), pointer(segment.keys, np.int64)
    bucket = key >> segment.shift
    for index in range(signed(directory[bucket]), signed(directory[bucket + 1])):
        if keys[index] == key:
            return index
    return -1


@inner
def posted(segment: Record, key: int) -> tuple[int, int]:
    """The slice of a segment's postings that belongs to a key."""
    index, starts = find(segment, key), pointer(segment.key_starts, np.uint32)
    return (0, 0) if index < 0 else (signed(starts[index]), signed(starts[index + 1]))


@inner
def posting(segment: Record, index: int) -> tuple[int, int]:
    """A posting's position and value."""
    packed = signed(pointer(segment.postings, np.uint32)[index])
    return segment.first + (packed >> 8), packed & 0xFF


@inner
def count(rows: Rows, key: int, most: int) -> int:
    """How many visible entries hold a key. Counting stops at `most`."""
    found = 0
    for segment in rows.segments:
        start, end = posted(segment, key)
        for index in range(start, end):
            found += rows.visible[posting(segment, index)[0]]
            if found == most:
                return most
    return found


@inner
def gather(rows: Rows, key: int, most: int, out: Array) -> int:
    """Write the position and value of each visible entry with a key to `out`. Past `most`, gives `most` + 1."""
    found = 0
    for segment in rows.segments:
        start, end = posted(segment, key)
        for index in range(start, end):
            position, value = posting(segment, index)
            if rows.visible[position]:
                if found == most:
                    return most + 1
                out[found, 0], out[found, 1] = position, value
                found += 1
    return found


@inner
def first(rows: Rows, key: int) -> int:
    """The first passage of the visible memory with this id key, or -1."""
    for segment in rows.segments:
        start, end = posted(segment, key)
        for index in range(start, end):
            position = posting(segment, index)[0]
            if rows.visible[position]:
                return position
    return -1


@inner
def held(segment: Record, position: int) -> tuple[int, int]:
    """The slice of a segment's forward lists that belongs to an entry."""
    starts = pointer(segment.entry_starts, np.uint32)
    return signed(starts[position - segment.first]), signed(starts[position - segment.first + 1])


@inner
def holding(segment: Record, index: int) -> tuple[int, int, int]:
    """The key, value and sentences at one place in the forward lists."""
    details = signed(pointer(segment.details, np.uint32)[index])
    return pointer(segment.keys, np.int64)[pointer(segment.forward, np.uint32)[index]], details >> 16, details & 0xFFFF


@inner
def prefetch_vector(segment: Record, position: int) -> None:
    prefetch(segment.scales + 4 * (position - segment.first))
    for offset in range(0, segment.width, _CACHE_LINE):
        prefetch(segment.codes + (position - segment.first) * segment.width + offset)


@inner
def prefetch_keys(segment: Record, position: int) -> None:
    start, end = held(segment, position)
    for offset in range(4 * start, 4 * end, _CACHE_LINE):
        prefetch(segment.forward + offset)


@inner
def prefetch_postings(rows: Rows, keys: Array) -> None:
    """A lookup is three reads that each wait for the last. Taken stage by stage, those of many keys wait together."""
    for stage in range(3):
        for segment in rows.segments:
            directory = pointer(segment.directory, np.uint32)
            for key in keys:
                if stage == 0:
                    prefetch(segment.directory + 4 * (key >> segment.shift))
                elif stage == 1:
                    prefetch(segment.keys + 8 * signed(directory[key >> segment.shift]))
                    prefetch(segment.key_starts + 4 * signed(directory[key >> segment.shift]))
                else:
                    prefetch(segment.postings + 4 * posted(segment, key)[0])


@inner
def details(segment: Record, position: int, key_index: int) -> tuple[int, int]:
    """An entry's value and sentences for the key at an index that `find` gave. The value is 0 if it lacks the key."""
    start, end = held(segment, position)
    forward, sought = pointer(segment.forward + 4 * start, np.int32), np.int32(key_index)
    below: Any = np.int32(0)
    for index in range(end - start if key_index >= 0 else 0):  # counting vectorises, so it beats a binary search
        below = np.int32(below + np.int32(forward[index] < sought))
    if below < end - start and forward[below] == key_index:
        _, value, sentences = holding(segment, start + below)
        return value, sentences
    return 0, 0


@inner
def vector(segment: Record, position: int) -> tuple[Pointer, float]:
    """An entry's codes and their scale, which is 0 if it has no vector."""
    local = position - segment.first
    return pointer(segment.codes + local * segment.width, np.int8), pointer(segment.scales, np.float32)[local]


@inner
def dot(codes: Pointer, other: Pointer, width: int) -> int:
    total: Any = np.int32(0)
    for index in range(width):  # the casts keep the sum in 32 bits, which lets it vectorise
        total = np.int32(total + np.int32(np.int32(codes[index]) * np.int32(other[index])))
    return total  # type: ignore[no-any-return]


@inner
def likeness(rows: Rows, one: int, other: int) -> float:
    """The cosine of two entries, or 0 if either has no vector."""
    segment = segment_of(rows, one)
    codes, scale = vector(segment, one)
    other_codes, other_scale = vector(segment_of(rows, other), other)
    return dot(codes, other_codes, segment.width) * scale * other_scale if scale * other_scale > 0 else 0.0


@inner
def last_part(rows: Rows, position: int) -> int:
    """The last passage of the memory that a passage belongs to."""
    entries = rows.entries
    while entries[position].flags & CONTINUED and position + 1 < len(entries) and entries[position + 1].part > 0:
        position += 1
    return position


@inner
def spoken_before(one: Record, other: Record) -> bool:
    return bool(one.at < other.at or (one.at == other.at and one.order < other.order))


@inner
def turn_beside(rows: Rows, position: int, direction: int) -> int:
    """The nearest passage of the visible turn before (-1) or after (+1) a passage's own, or -1."""
    if position < 0 or rows.entries[position].thread == 0:
        return -1
    here, best = rows.entries[position], -1
    for segment in rows.segments:
        start, end = posted(segment, here.thread)
        low, high = start, end
        while low < high:  # postings are in spoken order
            middle = (low + high) >> 1
            other = rows.entries[posting(segment, middle)[0]]
            earlier = spoken_before(other, here) if direction < 0 else not spoken_before(here, other)
            low, high = (middle + 1, high) if earlier else (low, middle)
        index = low - (direction < 0)
        while start <= index < end and not rows.visible[posting(segment, index)[0]]:
            index += direction
        if start <= index < end:
            found = posting(segment, index)[0]
            if best < 0 or spoken_before(rows.entries[found], rows.entries[best]) == (direction > 0):
                best = found
    return best

"""Kernels for small questions about a view: who holds a key, what an entry holds, and where its links lead."""

import numpy as np

from evocant.analysis.entries import KEY
from evocant.analysis.packing import INCOMING, OUTGOING, link_end
from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array

# `other` is the first passage of the memory at the far end, or -1 when that memory is absent or hidden.
EDGE = np.dtype(
    [("link", "i8"), ("other", "i8"), ("other_key", "i8"), ("relation", "i8"), ("weight", "f4"), ("backward", "?")],
    align=True,
)
_link_end = inner(link_end)


@kernel
def holders(rows: Rows, key: int, most: int) -> Array:
    """Rows of (position, value): each segment's last `most` visible entries with a key."""
    size = 0
    for segment in rows.segments:
        start, end = k.posted(segment, key)
        size += min(end - start, most)
    out, found = np.empty((size, 2), np.int64), 0
    for segment in rows.segments:
        start, end = k.posted(segment, key)
        room = found + most
        for index in range(end - 1, start - 1, -1):
            position, value = k.posting(segment, index)
            if rows.visible[position]:
                out[found, 0], out[found, 1] = position, value
                found += 1
                if found == room:
                    break
    return out[:found]


@kernel
def firsts(rows: Rows, keys: Array) -> Array:
    positions = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        positions[index] = k.first(rows, keys[index])
    return positions


@kernel
def mark(rows: Rows, key: int, marks: Array) -> None:
    """Mark every passage of the memories that hold a key."""
    for segment in rows.segments:
        start, end = k.posted(segment, key)
        for index in range(start, end):
            position = k.posting(segment, index)[0]
            for part in range(position, k.last_part(rows, position) + 1 if not marks[position] else 0):
                marks[part] = True


@kernel
def keys_of(rows: Rows, position: int) -> Array:
    segment = k.segment_of(rows, position)
    start, end = k.held(segment, position)
    records = np.empty(end - start, KEY)
    for index in range(start, end):
        record = records[index - start]
        record.key, record.value, record.sentences = k.holding(segment, index)
    return records


@kernel
def values(rows: Rows, positions: Array, keys: Array) -> Array:
    """For each entry and key, the entry's value for the key, or 0."""
    out = np.empty((len(positions), len(keys)), np.uint8)
    for row in range(len(positions)):
        segment = k.segment_of(rows, positions[row])
        for column in range(len(keys)):
            out[row, column] = k.details(segment, positions[row], k.find(segment, keys[column]))[0]
    return out


@inner
def _edges_into(passages: Rows, links: Rows, memory: int, relation: int, most: int, out: Array) -> int:
    """Write a memory's links to `out`: from each segment, the strongest `most` that leave it and that reach it."""
    found = 0
    for end in (OUTGOING, INCOMING):
        for segment in links.segments:
            start, stop = k.posted(segment, _link_end(memory, end, relation))
            room = found + most
            for index in range(start, stop):
                position = k.posting(segment, index)[0]
                link, edge = links.entries[position], out[found]
                edge.other_key = link.target if end == OUTGOING else link.source
                edge.other = k.first(passages, edge.other_key) if links.visible[position] else -1
                if links.visible[position] and (edge.other >= 0 or end == OUTGOING):
                    edge.link, edge.relation, edge.backward = position, link.relation, end == INCOMING
                    edge.weight = link.strength * link.confidence
                    found += 1
                    if found == room:
                        break
    return found


@kernel
def edges(passages: Rows, links: Rows, memory: int, relation: int, most: int) -> Array:
    out = np.empty(2 * most * len(links.segments) + 1, EDGE)
    return out[: _edges_into(passages, links, memory, relation, most, out)]


@kernel
def turns_around(rows: Rows, position: int) -> Array:
    """The turns before and after a passage's own, with the passage itself in place of one that does not exist."""
    out = np.empty(2, np.int64)
    for index in range(2):
        turn = k.turn_beside(rows, position, 2 * index - 1)
        out[index] = turn if turn >= 0 else position
    return out

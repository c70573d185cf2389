"""The kernels that read one memory's ties from the index: its links, who shares its names, and the turns beside it.

Ties come out in an order that depends only on what the view shows, and memories are numbered as they are met. So
everything that is computed over those numbers, sums included, is the same however the store was loaded.
"""

from typing import NamedTuple

import numpy as np

from evocant.analysis import keys
from evocant.analysis.entries import BIDIRECTIONAL
from evocant.analysis.packing import INCOMING, OUTGOING, link_end
from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Record, Rows
from evocant.index.segment import Array
from evocant.recall.match import specificity

KINDS = ("seed", "links", "names", "turns")  # the ways that activation arrives
SEED, LINK, NAME, TURN = range(4)
DIRECTIONS = ("forward", "stated", "both")
_FORWARD, _, _BOTH = range(3)
SIZE, TIES, TOO_WIDE, MET_HUB = range(4)  # the places in `Known.counts`
HUB = 64  # a name in more passages than this leads only to the memories that are about it

# `position` is the passage that stands for the memory: the one at which it was first met.
NODE = np.dtype([("position", "i8"), ("start", "i8"), ("end", "i8"), ("degree", "f8")])
TIE = np.dtype(
    [
        ("weight", "f8"),
        ("rank", "i8"),  # breaks a draw between weights
        ("key", "i8"),  # the name, or the link's relation
        ("other", "i8"),  # the passage that it leads to
        ("link", "i4"),
        ("target", "i4"),  # the node that it leads to
        ("sentences", "u2"),  # those of the origin that hold the name
        ("kind", "u1"),
        ("backward", "?"),
    ],
    align=True,
)
_link_end = inner(link_end)


class Reach(NamedTuple):
    """Which ties count, and for how much. `width` bounds a memory's links each way, and its ties through names."""

    links: bool
    direction: int
    subjects: float
    mentions: float
    turns: float
    width: int
    passages: int  # in the view


class Known(NamedTuple):
    """The part of the graph that has been read. A node's `start` is -1 until its ties are."""

    counts: Array
    numbers: Array  # for a memory's first passage, 1 + its node
    nodes: Array
    ties: Array


@kernel
def enter(rows: Rows, known: Known, positions: Array) -> Array:
    """The node of each passage's memory."""
    nodes = np.empty(len(positions), np.int64)
    for index in range(len(positions)):
        nodes[index] = _node(known, positions[index], positions[index] - k.signed(rows.entries[positions[index]].part))
    return nodes


@inner
def _node(known: Known, position: int, opening: int) -> int:
    if not known.numbers[opening]:
        node = known.nodes[known.counts[SIZE]]
        node.position, node.start, node.end, node.degree = position, -1, -1, 0.0
        known.counts[SIZE] += 1
        known.numbers[opening] = known.counts[SIZE]
    return known.numbers[opening] - 1  # type: ignore[no-any-return]


@kernel
def read(rows: Rows, links: Rows, reach: Reach, known: Known, nodes: Array) -> int:
    """Append the ties of some nodes for as long as there is room, and give the number of nodes that were read."""
    best, holders = np.empty(reach.width + 2, TIE), np.empty((HUB, 2), np.int64)
    for index in range(len(nodes)):
        if known.counts[TIES] + 3 * reach.width + 2 > len(known.ties):
            return index
        node = known.nodes[nodes[index]]
        node.start = known.counts[TIES]
        for end in (OUTGOING, INCOMING):
            if reach.links and (end == OUTGOING or reach.direction != _FORWARD):
                _keep(rows, reach, known, node, best, _links(rows, links, reach, node.position, end, best))
        if reach.subjects or reach.mentions:
            _keep(rows, reach, known, node, best, _names(rows, reach, known, node.position, holders, best))
        for direction in (-1, 1):
            if reach.turns:
                _describe(best[0], reach.turns, 0, 0, k.turn_beside(rows, node.position, direction), TURN)
                _keep(rows, reach, known, node, best, 1)
        node.end = known.counts[TIES]
    return len(nodes)


@inner
def _keep(rows: Rows, reach: Reach, known: Known, node: Record, best: Array, found: int) -> None:
    known.counts[TOO_WIDE] |= found > reach.width
    for index in range(min(found, reach.width)):
        tie = best[index]
        if tie.other >= 0 and tie.weight > 0:
            part = 0 if tie.kind == LINK else k.signed(rows.entries[tie.other].part)
            tie.target = _node(known, tie.other, tie.other - part)
            known.ties[known.counts[TIES]] = tie
            known.counts[TIES] += 1
            node.degree += 1.0 if tie.kind == LINK else tie.weight


@inner
def _describe(tie: Record, weight: float, rank: int, key: int, other: int, kind: int) -> None:
    tie.weight, tie.rank, tie.key, tie.other, tie.kind = weight, rank, key, other, kind
    tie.link, tie.sentences, tie.backward = -1, 0, False


@inner
def _behind(tie: Record, weight: float, rank: int, key: int) -> bool:
    if tie.weight != weight:
        return bool(tie.weight < weight)
    return bool(tie.rank > rank or (tie.rank == rank and tie.key > key))


@inner
def _place(best: Array, at: int, weight: float, rank: int, key: int, other: int, kind: int) -> int:
    """Write a tie into a sorted list at `at` or before it, moving weaker ones down, and give its place."""
    while at and _behind(best[at - 1], weight, rank, key):
        best[at] = best[at - 1]
        at -= 1
    _describe(best[at], weight, rank, key, other, kind)
    return at


@inner
def _links(rows: Rows, links: Rows, reach: Reach, position: int, end: int, best: Array) -> int:
    """The strongest links at one end of a memory: one more than fits, to show that some were cut."""
    found, backward, key = 0, end == INCOMING, _link_end(rows.entries[position].memory, end, 0)
    for segment in links.segments:
        start, stop = k.posted(segment, key)
        for index in range(start, stop):
            at = k.posting(segment, index)[0]
            if not links.visible[at]:
                continue
            link = links.entries[at]
            weight, rank = np.float64(link.strength * link.confidence), link.source ^ link.target
            if found > reach.width and not _behind(best[reach.width], weight, rank, -1):
                break  # a segment lists its strongest first
            # A link that only leads here still takes a place, which is what bounds the work at a hub.
            followed = not backward or reach.direction == _BOTH or link.flags & BIDIRECTIONAL > 0
            other = k.first(rows, link.source if backward else link.target) if followed else -1
            if other >= 0 or not followed:
                tie = best[_place(best, found, weight, rank, link.relation, other, LINK)]
                tie.link, tie.backward, found = at, backward, min(found + 1, reach.width + 1)
    return found


@inner
def _names(rows: Rows, reach: Reach, known: Known, origin: int, holders: Array, best: Array) -> int:
    """The memories most strongly tied to a passage by a name, each by its strongest."""
    segment, found = k.segment_of(rows, origin), 0
    start, end = k.held(segment, origin)
    for index in range(start, end):
        key, value, sentences = k.holding(segment, index)
        fan = k.gather(rows, key, len(holders), holders) if key & keys.KIND == keys.NAME else 0
        if fan < 2:
            continue
        term, own = key - keys.NAME, key - keys.NAME == rows.entries[origin].subject
        strength = specificity(rows, term, fan, reach.passages) * value / 100
        known.counts[MET_HUB] |= fan > HUB
        if fan <= HUB:
            shared = strength * (max(reach.subjects, reach.mentions) if own else reach.mentions) / (fan - 1)
            found = _offer(rows, origin, key, sentences, shared, holders[:fan], best, found)
        about = 0 if own else k.gather(rows, term | keys.SUBJECT, len(holders), holders)
        if 0 < about <= HUB:
            found = _offer(
                rows, origin, key, sentences, strength * reach.subjects / about, holders[:about], best, found
            )
    return found


@inner
def _offer(
    rows: Rows, origin: int, key: int, sentences: int, strength: float, holders: Array, best: Array, found: int
) -> int:
    room = len(best) - 1
    for index in range(len(holders)):
        other, weight = holders[index, 0], strength * holders[index, 1] / 100
        if weight <= 0 or (found == room and weight < best[room - 1].weight):
            continue
        entry, at = rows.entries[other], 0
        while at < found and best[at].rank != entry.memory:
            at += 1
        if entry.copy != rows.entries[origin].copy and (at == found or weight > best[at].weight):
            best[_place(best, at, weight, entry.memory, key, other, NAME)].sentences = sentences
            found = min(found + (at == found), room)
    return found


@kernel
def agreements(rows: Rows, links: Rows, known: Known, nodes: Array, words: Array) -> Array:
    """The share of some words that each tie of some nodes holds.

    A link speaks through its relation and description. Any other tie speaks through the passage that it leads to and
    the sentences that it leads from.
    """
    first = known.nodes[nodes[0]].start
    shares = np.zeros(known.nodes[nodes[len(nodes) - 1]].end - first)
    for number in nodes:
        node = known.nodes[number]
        home = k.segment_of(rows, node.position)
        for word in words:
            sentences = k.details(home, node.position, k.find(home, word))[1]
            for index in range(node.start, node.end):
                tie = known.ties[index]
                at = k.signed(tie.link) if tie.kind == LINK else tie.other
                segment = k.segment_of(links, at) if tie.kind == LINK else k.segment_of(rows, at)
                if tie.sentences & sentences or k.details(segment, at, k.find(segment, word))[0]:
                    shares[index - first] += 1 / len(words)
    return shares

"""The ground that a walk stands on: its pool of candidates, and how each memory that it has reached is tied to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evocant.index import kernels as k
from evocant.index.compiling import inner, kernel
from evocant.index.kernels import Rows
from evocant.index.segment import Array
from evocant.recall import pool as pools
from evocant.recall.activation import Situation
from evocant.recall.bonds import BOND
from evocant.recall.describe import describe
from evocant.recall.evoke import evoke
from evocant.recall.match import Probe
from evocant.recall.pool import SIZE, Pool
from evocant.recall.terms import TIES

Path = Sequence[int]  # candidates, by their slots in the pool
_ROOM_FOR_INFLUENCES = 512
_FIRST_ROWS = 12


class Reached(NamedTuple):
    """A row for each memory that a path has reached, and in it a place for each candidate."""

    row_of: Array  # for each candidate, its row
    ties: Array  # TIE_TERMS, which mean nothing where the bond's strength is 0
    bonds: Array  # bonds.BOND
    compared: Array  # for each row, how many of its bonds are complete


class Frontier:
    """`room` is how many candidates the paths may add; `width` how many one memory may."""

    def __init__(self, situation: Situation, *, seeds: int, width: int, room: int, start: Array | None = None) -> None:
        self.situation, self.width = situation, width
        self.rows, self.probe = situation.view.passages, situation.match.probe
        room += _ROOM_FOR_INFLUENCES * bool(situation.influences)
        if start is None:
            self.pool = pools.seed(situation.match, seeds, room)
            self._admit_nominees(None)
        else:
            self.pool = pools.given(situation.match, start, room)
        self.given = 0 if start is None else self.pool.size  # so many of the first candidates are the caller's seeds
        room = len(self.pool.candidates)
        ties, bonds = np.empty((_FIRST_ROWS, room, TIES), np.float32), np.empty((_FIRST_ROWS, room), BOND)
        self.reached = Reached(np.empty(room, np.int64), ties, bonds, np.zeros(_FIRST_ROWS, np.int64))
        self.members: list[int] = []  # the candidates that paths have reached, by row
        self.edges = 0
        self.positions = self.pool.positions
        self.positions_by_size: dict[int, Array] = {}  # an influence keeps its work while it is given the same array

    def reach(self, paths: Array) -> None:
        """Let the memories on some paths evoke new candidates, and get ready to score steps from those paths."""
        for slot in dict.fromkeys(paths.ravel().tolist()):
            if slot not in self.members:
                self._admit_nominees(self.positions.item(slot))
                self.members.append(slot)
        while len(self.members) > len(self.reached.compared):
            row_of, *rows = self.reached
            self.reached = Reached(row_of, *(np.concatenate([each, np.zeros_like(each)]) for each in rows))
        members = np.array(self.members, np.int64)
        self.edges += _reach(self.rows, self.probe, self.pool, self.reached, members, self.width)
        self.positions = self.positions_by_size.setdefault(self.pool.size, self.pool.positions.copy())

    def placed(self, path: Path) -> list[int]:
        """A path as positions in the view."""
        return [self.positions.item(slot) for slot in path]

    def bonds(self, member: int) -> Array:
        """A reached memory's BOND with each candidate."""
        return self.reached.bonds[self.reached.row_of[member], : self.pool.size]

    def _admit_nominees(self, origin: int | None) -> None:
        for influence in self.situation.influences:
            if len(nominees := influence.nominate(origin)):
                pools.admit(self.rows, self.pool, np.ascontiguousarray(nominees, np.int64))


@kernel
def _reach(rows: Rows, probe: Probe, pool: Pool, reached: Reached, members: Array, width: int) -> int:
    """Gives the number of postings that were read."""
    read = 0
    for row, slot in enumerate(members):
        if not reached.compared[row]:
            reached.row_of[slot] = row
            read += evoke(rows, probe, pool, slot, width, reached.ties[row], reached.bonds[row])
    describe(rows, probe, pool)
    for row, slot in enumerate(members):
        _compare(rows, pool, slot, reached.compared[row], reached.bonds[row])
        reached.compared[row] = pool.counts[SIZE]
    return read


@inner
def _compare(rows: Rows, pool: Pool, member: int, start: int, bonds: Array) -> None:
    here = pool.candidates[member]
    for slot in range(start, pool.counts[SIZE]):
        other, bond = pool.candidates[slot], bonds[slot]
        bond.alike, bond.turns_apart = k.likeness(rows, here.position, other.position), 0
        for index in range(len(here.beside) if here.thread and here.thread == other.thread else 0):
            turn = here.beside[index]
            if turn >= 0 and rows.entries[turn].memory == rows.entries[other.position].memory:
                bond.turns_apart = 1 + index // 2

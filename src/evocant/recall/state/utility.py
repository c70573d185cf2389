"""Utility: a memory's record of outcomes on cues like this one, and what outcomes taught about the step to it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evocant.analysis import entries as e
from evocant.index.compiling import kernel
from evocant.index.segment import Array
from evocant.index.view import NOWHERE
from evocant.model import checks
from evocant.recall.activation import Arrival, Influence, Situation
from evocant.recall.state import precedents, traces
from evocant.recall.state.experience import Experience
from evocant.recall.state.leaning import evident

# A full record lifts a memory `_LEAD` above the best other step and no further, so the rest stay in the result. A full
# record of failure puts it `_DROP` below.
_LEAD, _DROP, _BOUND = 2.5, 13.0, 24.0
_ROUTE = 2.0  # logits for a unit of learned strength
_FAINT, _SUPPORTING = 0.01, 0.35
_MOST_NOMINEES = 32
_NONE = np.zeros((0, 3))


class Ties(NamedTuple):
    """The steps from one memory that outcomes have moved: rows of (position, strength, 1 if only a pair ties it)."""

    rows: Array = _NONE
    nominees: Array = NOWHERE


class Utility(Influence):
    """A record cannot lift a memory that was replaced or has expired, nor put a generated one ahead of the rest."""

    name = "utility"

    def __init__(self, situation: Situation, experience: Experience) -> None:
        self._situation, self._experience, self._view = situation, experience, situation.view
        self._entries, self._now = situation.view.entries, checks.microseconds(situation.now)
        self._ties: dict[int, Ties] = {}
        positions, values = precedents.records(experience, situation.match)
        visible, flags = self._view.passages.visible, self._entries["flags"]
        marked = sorted(zip(positions.tolist(), values.tolist(), strict=True), key=lambda each: -each[1])
        found = [(at, record) for at, record in marked if abs(record) > _FAINT and at >= 0 and visible[at]]
        self._seeds = [position for position, record in found[:_MOST_NOMINEES] if record > 0]
        self.support = found[0][1] if found and found[0][1] > _SUPPORTING else 0.0
        rows = [
            (position, record, 0.0 if flags.item(position) & (e.GENERATED | e.DERIVED) else _LEAD)
            for position, record in found
            if record < 0 or not self._stale(position)
        ]
        self._records = np.array(rows) if rows else _NONE

    def nominate(self, origin: int | None) -> Array:
        return np.array(self._seeds, np.int64) if origin is None else self._from(origin).nominees

    def offsets(self, path: Sequence[int], candidates: Array, logits: Array) -> Mapping[str, Array]:
        ties = self._from(path[-1]).rows if len(path) else _NONE
        if not len(ties) and not len(self._records):
            return {}
        taken, candidates = np.array(path, np.int64), np.ascontiguousarray(candidates, np.int64)
        logits = np.ascontiguousarray(logits, np.float32)
        return {self.name: _offsets(self._entries, taken, candidates, logits, self._records, ties)}

    def arrival(self, origin: int | None, position: int) -> Arrival | None:
        if origin is None:
            brought = position in self._seeds and not evident(self._situation, position)
            return Arrival(position, "learned", "helped with a like cue") if brought else None
        for other, _, paired in self._from(origin).rows.tolist():
            if paired and self._entries["copy"][int(other)] == self._entries["copy"][position]:
                return Arrival(position, "learned", "helped together")
        return None

    def learned_ties(self, origin: int) -> list[tuple[float, Arrival]]:
        """The strength of each tie from a memory that outcomes have made or strengthened."""
        rows = self._from(origin).rows.tolist()
        return [(strength, Arrival(int(other), "learned")) for other, strength, _ in rows if strength > 0]

    def _from(self, origin: int) -> Ties:
        if (known := self._ties.get(origin)) is None:
            rows = []
            for other, adjustment, together in traces.onward(*self._experience, origin).tolist():
                position, strength = int(other), adjustment + together
                counts = abs(strength) > _FAINT and self._view.passages.visible[position]
                if counts and (strength < 0 or not self._stale(position)):
                    rows.append((position, strength, strength > 0 >= adjustment))
            nominees = [position for position, strength, _ in rows if strength > 0]
            known = self._ties[origin] = Ties(np.array(rows), np.array(nominees, np.int64)) if rows else Ties()
        return known

    def _stale(self, position: int) -> bool:
        if self._entries["valid_until"].item(position) <= self._now:
            return True
        if not self._view.has_links:
            return False
        from evocant.recall.evidence.neighbours import Neighbours  # its package imports this one, for `link_scale`

        return bool(Neighbours(self._view.whole).heirs(self._entries["memory"].item(position)))


@kernel
def _offsets(entries: Array, path: Array, candidates: Array, logits: Array, records: Array, ties: Array) -> Array:
    """`records` has rows of (position, record, lead), best first. A candidate stands for all the copies of a text."""
    offsets, rows = np.empty(len(candidates), np.float32), np.empty(len(candidates), np.int64)
    best = 0.0 if len(path) else -np.inf  # the logit to beat: stopping, or a step that has no bad record
    for slot in range(len(candidates)):
        copy, row, tied, rival = entries[candidates[slot]].copy, -1, 0.0, True
        for index in range(len(records) - 1, -1, -1):
            row = index if entries[int(records[index, 0])].copy == copy else row
        for index in range(len(ties)):
            tied = ties[index, 1] if entries[int(ties[index, 0])].copy == copy else tied
        for member in path:
            rival &= entries[member].copy != copy
        if rival and (row < 0 or records[row, 1] > 0):
            best = max(best, logits[slot])
        offsets[slot], rows[slot] = _ROUTE * tied, row
    for slot in range(len(candidates)):
        if rows[slot] >= 0:
            record, behind = records[rows[slot], 1], best - logits[slot]
            reach = max(behind, 0.0) + records[rows[slot], 2] if record > 0 else max(-behind, 0.0) + _DROP
            offsets[slot] += record * min(reach, _BOUND)
    return offsets

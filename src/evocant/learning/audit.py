"""The log in words: its entries as one view sees them, and the state that they add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evocant.index.view import View
from evocant.learning.credit import link_record
from evocant.learning.results import Entry, Learned, Route, Standing
from evocant.model import checks
from evocant.recall.state import links, traces
from evocant.recall.state.experience import Experience
from evocant.recall.state.ledger import wrote
from evocant.recall.state.lessons import LINK, TOGETHER, Lesson, Move, Pruning, Rollback, meaning
from evocant.recall.state.tracing import step_keys
from evocant.store.log import LogEntry

_DIGITS = 4
_NEARLY = 0.1 * traces.STEP  # a bound begins to fade as soon as it is reached


class Audit(NamedTuple):
    view: View
    experience: Experience | None

    def entries(self, logged: Sequence[LogEntry]) -> list[Entry]:
        """Those that name only visible memories. Of the others' rollbacks, a reader sees the owner's."""
        ids = list({id for entry in logged for id in entry.ids})
        seen = {id for id, position in zip(ids, self.view.find(ids).tolist(), strict=True) if position >= 0}
        active, as_of, shown = self._active(), self.view.as_of, []
        for entry in logged:
            said, own = meaning(entry), wrote(self.view.reader, entry.author)
            visible = seen.issuperset(entry.ids) and (as_of is None or checks.microseconds(entry.at) <= as_of)
            if said and visible and (isinstance(said, Lesson) or own or entry.author is None):
                told = _told(entry, said, entry.number in active)
                shown.append(replace(told, cue=entry.cue, author=entry.author) if own else told)
        return shown

    def _active(self) -> set[int]:
        if self.experience is None:
            return set()
        window = self.experience.window
        outcomes = self.experience.traces.outcomes[: len(window.active)]
        return set(outcomes["number"][window.active & (outcomes["at"] >= window.oldest)].tolist())

    def learned(self, entries: Iterable[Entry]) -> Learned:
        counted = [entry for entry in entries if entry.active and entry.outcome]
        helpful = Counter(id for entry in counted for id in entry.helpful)
        unhelpful = Counter(id for entry in counted for id in entry.unhelpful)
        memories = tuple(Standing(id, helpful[id], unhelpful[id]) for id in sorted(helpful | unhelpful))
        return Learned(len(counted), memories, self.routes((entry.number, m) for entry in counted for m in entry.moves))

    def routes(self, moves: Iterable[tuple[int, Move]]) -> tuple[Route, ...]:
        """Each step that some moves name, as it stands now. A link that has since been removed is left out."""
        steps: dict[tuple[int, int, int], tuple[Move, list[int]]] = {}
        for number, move in moves:
            steps.setdefault(step_keys(move), (move, []))[1].append(number)
        if not steps or self.experience is None:
            return ()
        routes, moved = [], traces.adjustments(*self.experience, np.array([*steps], np.int64)).tolist()
        for (move, numbers), adjustment in zip(steps.values(), moved, strict=True):
            most = traces.STEP * traces.MOST_STEPS + (traces.PAIR_START - traces.STEP) * (move.via == TOGETHER)
            base, strength, saturated = 0.0, adjustment, abs(adjustment) > most - _NEARLY
            if move.via == LINK:
                if not len(link := link_record(self.view, move.source, move.through, move.target)):
                    continue
                base, strength = float(link["strength"][0]), float(links.strengths(self.experience, link)[0])
                saturated = strength != base and (
                    saturated or not links.FLOOR + _NEARLY < strength < links.CEILING - _NEARLY
                )
            figures = (round(figure, _DIGITS) + 0.0 for figure in (base, strength - base, strength))
            routes.append(Route(move.source, move.target, move.via, move.through, *figures, saturated, tuple(numbers)))  # type: ignore[call-arg, arg-type]
        return tuple(sorted(routes, key=lambda route: (route.source, route.target, route.via, route.through)))


def _told(entry: LogEntry, said: Lesson | Rollback | Pruning, active: bool) -> Entry:
    if isinstance(said, Rollback):
        return Entry(entry.number, entry.at, "rollback", f"returned to the state after entry {said.to}", to=said.to)
    if isinstance(said, Pruning):
        return Entry(entry.number, entry.at, "prune", "let go of outcomes that had faded")
    reason = f"{said.outcome}: {len(said.helpful)} helpful, {len(said.unhelpful)} unhelpful"
    marks = said.outcome, said.helpful, said.unhelpful, said.moves
    return Entry(entry.number, entry.at, "outcome", reason, active, None, None, *marks)

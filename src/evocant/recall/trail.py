"""The account of a step: which memory on its path it hangs from, and by what tie."""

import math

from evocant.analysis import keys
from evocant.recall.activation import Arrival, Situation, from_cue
from evocant.recall.frontier import Frontier, Path

_ALIKE = 0.4  # two memories less alike than this are not tied by meaning
_NEAR = 3  # so many of the best matches by meaning need no other account
_TIED = 0.1  # a weaker bond than this is no account of a step


class Trail:
    def __init__(self, situation: Situation, frontier: Frontier) -> None:
        self._situation, self._reached = situation, frontier.reached
        self._positions, self._candidates = frontier.positions, frontier.pool.candidates
        self._own, self._given = frontier.pool.own, frontier.given
        self._known: dict[tuple[Path, int], tuple[Arrival, ...]] = {}

    def of(self, path: Path, slot: int) -> tuple[Arrival, ...]:
        """A step hangs from the member of its path that it is most strongly tied to, or from the cue if from none."""
        if (path, slot) not in self._known:
            strongest, found = _TIED, None
            for index, member in enumerate(path):
                strength, arrival = self._tie(member, slot)
                if strength >= strongest:
                    strongest, found = strength, (index, arrival)
            if found:
                index, arrival = found
                self._known[path, slot] = (*self.of(path[:index], path[index]), arrival)
            else:
                self._known[path, slot] = (self._first(slot),)
        return self._known[path, slot]

    def _first(self, slot: int) -> Arrival:
        position, match = self._positions.item(slot), self._situation.match
        if slot < self._given:
            return Arrival(position, "seed")
        arrival = self._told(None, position) or from_cue(match, position, self._candidates["words"].item(slot))
        if arrival.via != "meaning" or position in match.by_meaning[:_NEAR].tolist():
            return arrival
        beside = self._candidates["beside"][slot] if self._candidates["thread"].item(slot) else ()
        if any(turn >= 0 and match.lexical[turn] for turn in beside):
            return Arrival(position, "turn")  # it is the turns around it that match
        if self._own["in_period"].item(slot):
            return Arrival(position, "time")
        unembedded = math.isnan(self._candidates["cosine"].item(slot))
        return Arrival(position, "turn") if unembedded and len(beside) else arrival

    def _told(self, origin: int | None, position: int) -> Arrival | None:
        for influence in self._situation.influences:
            if arrival := influence.arrival(origin, position):
                return arrival
        return None

    def _tie(self, member: int, slot: int) -> tuple[float, Arrival]:
        position = self._positions.item(slot)
        if arrival := self._told(self._positions.item(member), position):
            return float("inf"), arrival
        key, sentences, strength, alike, turns_apart = self._reached.bonds.item(self._reached.row_of.item(member), slot)
        if strength < 1 and turns_apart == 1:
            return 1.0, Arrival(position, "turn")
        if strength < alike - _ALIKE:
            return alike - _ALIKE, Arrival(position, "meaning")
        via = "name" if key & keys.KIND == keys.NAME else "phrase"
        return strength, Arrival(position, via, key=key, sentences=sentences)

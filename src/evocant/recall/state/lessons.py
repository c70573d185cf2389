"""What the entries of the learning log say, and how they are written there."""

from dataclasses import dataclass
from itertools import starmap
from typing import Any

from evocant.model import InputError, checks, limits
from evocant.model.results import Result
from evocant.store.log import LogEntry

# How much a helpful mark teaches. Being cited, or merely not contradicted, is weaker evidence than a result.
OUTCOMES = {"cited": 0.5, "confirmed": 1.0, "succeeded": 1.0, "consistent": 0.4}
LINK, TOGETHER = "link", "together"


@dataclass(frozen=True)
class Move(Result):
    """What an outcome did to one step: `change` is 1, -1, or 0 where a gate refused, and `reason` says why.

    `via` is 'link' for an explicit link of the relation `through`, 'together' for two memories that helped together,
    or else the kind of implicit tie.
    """

    source: str
    target: str
    via: str
    through: str
    change: int
    reason: str


@dataclass(frozen=True)
class Lesson:
    """One outcome. `passed` are the other memories on the routes to the helpful ones. `space` names the embedder."""

    outcome: str
    helpful: tuple[str, ...]
    unhelpful: tuple[str, ...]
    passed: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()
    space: str = ""

    def ids(self) -> list[str]:
        ends = [end for move in self.moves for end in (move.source, move.target)]
        return [*self.helpful, *self.unhelpful, *self.passed, *ends]

    def written(self) -> dict[str, Any]:
        return vars(self) | {"kind": "outcome", "moves": [list(vars(move).values()) for move in self.moves]}


@dataclass(frozen=True)
class Rollback:
    to: int

    def written(self) -> dict[str, Any]:
        return {"kind": "rollback", "to": self.to}


@dataclass(frozen=True)
class Pruning:
    """Outcomes that were past the horizon when this was written need no longer be held in memory."""

    def written(self) -> dict[str, Any]:
        return {"kind": "prune"}


def meaning(logged: LogEntry) -> Lesson | Rollback | Pruning | None:
    """None for an entry that this version did not write: a restored export can hold anything."""
    entry = logged.entry
    try:
        if entry["kind"] == "rollback":
            return Rollback(checks.whole("to", entry["to"], 0, 2**48))
        if entry["kind"] == "prune":
            return Pruning()
        moves = tuple(starmap(_move, entry["moves"]))
        helpful, unhelpful, passed = tuple(entry["helpful"]), tuple(entry["unhelpful"]), tuple(entry["passed"])
        outcome = checks.choice("outcome", entry["outcome"], OUTCOMES)
        lesson = Lesson(outcome, helpful, unhelpful, passed, moves, str(entry["space"]))
        fits = len(helpful) + len(unhelpful) + len(passed) <= limits.LIST_ITEMS
        return lesson if fits and set(logged.ids).issuperset(lesson.ids()) else None
    except (KeyError, TypeError, ValueError, InputError):
        return None


def _move(source: str, target: str, via: object, through: object, change: float, reason: object) -> Move:
    return Move(source, target, str(via), str(through), (change > 0) - (change < 0), str(reason))

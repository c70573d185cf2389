"""What a recall returns: a small evidence graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evocant.model.memory import Link, Memory, plain

NOTICE = "A path says why a memory was recalled. It is not evidence that the memory is true."


class Result:
    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON values."""
        return {name: plain(getattr(self, name)) for name in vars(self)}


@dataclass(frozen=True)
class Step(Result):
    """One arrival on a path: at memory `id`, from memory `origin` (None for the cue).

    `via` is the kind of tie (words, meaning, name, phrase, link, turn, ...). `through` is the tie itself: the
    shared words, the name or the relation. `backward` marks a link that was walked from its target to its source.
    """

    id: str
    origin: str | None
    via: str
    through: str = ""
    backward: bool = False


@dataclass(frozen=True)
class Hit(Result):
    """`text` holds the matching passages, which are `spans` of `memory.text`. `terms` sum to the last step's logit."""

    id: str
    text: str
    title: str | None
    activation: float
    terms: Mapping[str, float]
    path: tuple[Step, ...]
    memory: Memory
    spans: tuple[tuple[int, int], ...] = ()
    superseded_by: str | None = None
    expired: bool = False
    copies: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """As JSON values. The memory's whole text is left out: `get` has it."""
        written = super().to_dict()
        del written["memory"]["text"]
        return written


@dataclass(frozen=True)
class Conflict(Result):
    """The hit `id` is contradicted by the memory `other`, whose `text` comes along even when it is not a hit."""

    id: str
    other: str
    text: str
    link: Link


@dataclass(frozen=True)
class Gap(Result):
    """Of kind 'cue': words of the cue that no hit covers. Of kind 'link': the missing target of a link from `id`."""

    kind: str
    text: str
    id: str | None = None


class _Deferred:
    """A count that may be given as a function, which is called if the count is ever read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, record: object, count: int | Callable[[], int]) -> None:
        vars(record)[self._name] = count

    def __get__(self, record: object, owner: type) -> int:
        count = 0 if record is None else vars(record)[self._name]
        if callable(count):
            count = vars(record)[self._name] = count()
        return int(count)


@dataclass(frozen=True)
class Cost(Result):
    """`truncated` names the budgets that bound. Time is left out of comparisons."""

    candidates: int = 0
    edges: int = 0
    hops: int = 0
    tokens: _Deferred = _Deferred()  # counting them means rendering the result
    truncated: tuple[str, ...] = ()
    milliseconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class Recall(Result):
    """`abstained` is False, or True with a `reason`. `support` runs from 0 to 1 and is comparable between cues."""

    cue: str
    hits: tuple[Hit, ...] = ()
    links: tuple[Link, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    gaps: tuple[Gap, ...] = ()
    abstained: bool = False
    reason: str | None = None
    support: float = 0.0
    strategy: str = "guided"
    cost: Cost = Cost()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"notice": NOTICE}

    def to_context(self) -> str:
        """Text for a prompt: dated, cited, with chains in order."""
        from evocant.model.rendering import context

        return context(self)

    def to_mermaid(self) -> str:
        """The evidence graph as a Mermaid flowchart."""
        from evocant.model.rendering import mermaid

        return mermaid(self)

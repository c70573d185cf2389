"""The contract between the stages of a recall: a strategy turns a situation into activated memories."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from evocant.index.segment import Array
from evocant.index.view import NOWHERE, View
from evocant.model import checks
from evocant.model.memory import Check, Record
from evocant.recall.match import Match
from evocant.store import Namespace

if TYPE_CHECKING:
    from evocant.recall.options import Options


class Arrival(NamedTuple):
    """How a path reached a passage. The tie is spelled out by `through`; or else by `link`, a position among the
    view's links; or else by `key`, which some `sentences` of the passage before hold.
    """

    position: int
    via: str
    through: str = ""
    link: int = -1
    backward: bool = False
    key: int = 0
    sentences: int = 0


class Activated(NamedTuple):
    """A memory, with its copies, by the passage that stands for it. `path` ends with that passage."""

    position: int
    activation: float
    terms: Mapping[str, float]
    path: tuple[Arrival, ...]


class Outcome(NamedTuple):
    """`ranked` runs from the most active down. It may be lazy, so that only what is selected gets traced."""

    ranked: Iterable[Activated]
    candidates: int
    edges: int = 0
    hops: int = 0
    truncated: tuple[str, ...] = ()


class Influence:
    """Something besides the fitted terms that steers a walk: explicit links, a goal, what was learned.

    A path is the positions of its passages, in order; the first step of a walk has an empty one.
    """

    name: ClassVar[str]  # one of terms.STATED_GROUPS
    support = 0.0  # how far this alone shows that the cue can be answered

    def nominate(self, origin: int | None) -> Array:
        """Passages that should be candidates: as seeds when `origin` is None, else once a path reaches it."""
        return NOWHERE

    def offsets(self, path: Sequence[int], candidates: Array, logits: Array) -> Mapping[str, Array]:
        """Named, bounded amounts to add to the logit of the step from a path to each candidate passage."""
        return {}

    def arrival(self, origin: int | None, position: int) -> Arrival | None:
        """This influence's own account of a step, if it is what ties the two."""
        return None

    def goes_on(self, path: Sequence[int]) -> bool:
        """Whether a path should be followed past the walk's usual length."""
        return False


@dataclass(frozen=True)
class Situation:
    """All that one recall reads."""

    match: Match
    options: "Options"
    now: datetime
    data: Namespace
    influences: tuple[Influence, ...] = ()

    @property
    def view(self) -> View:
        return self.match.view


@dataclass(frozen=True)
class Strategy(Record, ABC):
    """A way to activate memories, holding its settings. `seeds` starts from those memories in place of the cue's."""

    seeds: tuple[str, ...] | None = None

    name: ClassVar[str]
    matches: ClassVar[int] = 200  # how many of the best passages, by words and by meaning, it needs to know
    CHECKS: ClassVar[Mapping[str, Check]] = {"seeds": checks.labels}

    @abstractmethod
    def activate(self, situation: Situation) -> Outcome: ...


def from_cue(match: Match, position: int, words: int) -> Arrival:
    """An arrival straight from the cue. `words` has one bit for each word of the probe that the passage holds."""
    shared = ", ".join([token for token, bit in match.bits.items() if words >> bit & 1])
    return Arrival(position, "words", shared) if shared else Arrival(position, "meaning")

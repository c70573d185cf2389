"""The systems that each experiment runs, and what each is compared with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

from evocant.evaluation.comparison import Strategy
from evocant.model import checks
from evocant.recall import STRATEGIES, TERM_GROUPS
from evocant.recall.strategies import strategy as settled

EXPERIMENTS = ("paths", "ablations", "controls", "conditions", "cutoff", "answers")
SEEDS_ALONE = ("lexical", "dense", "hybrid")
# For each setting that constrains a strategy, the ablations that lift it or change it.
_CONSTRAINTS: Mapping[str, Mapping[str, Any]] = {
    "beam": {"one path": 1},
    "threshold": {"no threshold": 0},
    "decay": {"no decay": 1},
    "spread": {"no decay": 1},
    "retention": {"no retention": 0},
    "fan": {"no fan": "none", "fan by degree": "degree"},
    "inhibition": {"with inhibition": 0.5},
    "nodes": {"no node budget": 1_000_000},
    "strength": {"no conditioning": 0},
    "cost": {"no step cost": 0},
    "redundancy": {"no redundancy penalty": 0},
    "seeder": {"lexical seeds": "lexical", "embedding seeds": "embedding"},
    "ties": {"no links": ("names", "turns"), "no names": ("links", "turns"), "no turns": ("links", "names")},
    "influence": {"no state terms": 0},
}


class Variant(StrEnum):
    """The form of a suite that a system is run on."""

    PLAIN = "plain"
    UNTITLED = "no titles"
    LOWER_CASED = "lower-cased"
    NO_EMBEDDER = "no embedder"
    MIXED = "mixed with another suite"
    SHUFFLED = "shuffled links and names"
    PLANTED = "planted false link"
    FOREIGN = "other suites' cues"


@dataclass(frozen=True)
class System:
    """A strategy under some conditions, known by its name.

    `oracle` uses the labels: for the seeds, or for all that may be returned. `flat` keeps the hits
    and drops the graph between them. `selection` replaces the matched budget.
    """

    name: str
    strategy: Mapping[str, Any] = field(compare=False)
    variant: Variant = Variant.PLAIN
    oracle: Literal["seeds", "paths"] | None = None
    flat: bool = False
    selection: Mapping[str, Any] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, strategy: Strategy) -> Self:
        made = settled("strategy", strategy)  # so that a bad setting is refused before any store is built
        if not isinstance(strategy, str | Mapping):
            strategy = {"name": made.name, **made.to_dict()}
        whole = {"name": strategy} if isinstance(strategy, str) else {"name": "guided", **strategy}
        settings = ", ".join(f"{key}={value}" for key, value in whole.items() if key != "name")
        name = checks.choice("strategy", whole["name"], STRATEGIES)
        return cls(f"{name} ({settings})" if settings else name, whole)

    def but(self, label: str, settings: Mapping[str, Any] | None = None, **changes: Any) -> Self:
        return replace(self, name=f"{self.name}, {label}", strategy={**self.strategy, **(settings or {})}, **changes)

    def under(self, variant: Variant) -> Self:
        return self.but(variant, variant=variant)


class Arm(NamedTuple):
    """One row of a report."""

    experiment: str
    system: System
    baseline: System | None


def plan(strategies: Sequence[System], baseline: System, experiments: Sequence[str]) -> list[Arm]:
    """Strategies are compared with the baseline. The experiments compare each one that propagates with itself."""
    systems = list(dict.fromkeys(strategies if baseline in strategies else [baseline, *strategies]))
    arms = [Arm("strategies", system, None if system == baseline else baseline) for system in systems]
    subjects = [system for system in strategies if system.strategy["name"] not in SEEDS_ALONE] or list(strategies)
    for experiment, vary in (("ablations", _ablations), ("controls", _controls), ("conditions", _conditions)):
        if experiment in experiments:
            for subject in dict.fromkeys([baseline, *subjects] if experiment == "conditions" else subjects):
                arms += [Arm(experiment, subject, None), *(Arm(experiment, each, subject) for each in vary(subject))]
    if "cutoff" in experiments:
        for subject in subjects:
            filled = subject.but("filled", selection={"min_activation": 0})
            cut = subject.but("default cut-off", selection={})
            arms += [Arm("cutoff", filled, None), Arm("cutoff", cut, filled)]
            arms.append(Arm("foreign", cut.under(Variant.FOREIGN), None))
    return arms


def _ablations(system: System) -> Iterator[System]:
    """One for each constraint and each group of terms that the strategy has."""
    settings = vars(settled("strategy", system.strategy))
    if "hops" in settings:
        seeds_only = 1 if "beam" in settings else 0  # a walk counts its step from the cue
        yield system.but("no recursive cues", {"hops": seeds_only})
        yield system.but("more hops", {"hops": min(settings["hops"] + 2, 16)})
    for setting, changes in _CONSTRAINTS.items():
        for label, value in changes.items():
            if settings.get(setting, value) != value:
                yield system.but(label, {setting: value})
    for group in TERM_GROUPS if "without" in settings else ():
        yield system.but(f"no {group} terms", {"without": [*settings["without"], group]})
    yield system.but("no graph rendering", flat=True)


def _controls(system: System) -> Iterator[System]:
    yield system.under(Variant.SHUFFLED)
    yield system.under(Variant.PLANTED)
    yield system.but("oracle seeds", oracle="seeds")
    yield system.but("oracle paths", oracle="paths")


def _conditions(system: System) -> Iterator[System]:
    for variant in (Variant.UNTITLED, Variant.LOWER_CASED, Variant.NO_EMBEDDER, Variant.MIXED):
        if variant is not Variant.NO_EMBEDDER or system.strategy["name"] != "dense":
            yield system.under(variant)

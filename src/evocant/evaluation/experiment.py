"""Run systems over suites, and compare them cue by cue."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from evocant.analysis import Encoder, embedders
from evocant.evaluation import conditions, metrics
from evocant.evaluation.comparison import Strategy
from evocant.evaluation.report import MEAN, Estimates, Report, Row
from evocant.evaluation.statistics import Values, estimate
from evocant.evaluation.stores import EmbeddedOnce, Stores
from evocant.evaluation.suites import ALL, Suite
from evocant.evaluation.systems import EXPERIMENTS, Arm, System, Variant, plan
from evocant.evaluation.trials import Examiner
from evocant.llm import LanguageModel
from evocant.loading import Progress
from evocant.model import InputError, checks, limits

USUAL = ("lexical", "dense", "hybrid", "guided")


@dataclass(frozen=True)
class Design:
    """What to measure. The largest of `ks` is every system's budget. `sample` caps the cues taken from each suite.

    `experiments` is some of EXPERIMENTS. With no `strategies`, the three that only seed are run, and `guided`.
    """

    strategies: Sequence[Strategy] = ()
    baseline: Strategy = "hybrid"
    ks: Sequence[int] = (5, 10)
    max_tokens: int | None = None
    split: str = "test"
    sample: int | None = None
    experiments: Sequence[str] = ()
    model: LanguageModel | None = None

    def __post_init__(self) -> None:
        values = vars(self)
        values["strategies"] = checks.items("strategies", self.strategies)
        values["ks"] = sorted({checks.whole("k", k, 1, limits.HITS) for k in checks.items("k", self.ks)})
        chosen = checks.items("experiments", self.experiments)
        values["experiments"] = [checks.choice("experiment", name, EXPERIMENTS) for name in chosen]
        if not self.ks:
            raise InputError("ks is empty. Give at least one cut-off, such as 5.")
        for name in ("sample", "max_tokens"):
            if values[name] is not None:
                checks.whole(name, values[name], 1, 10**9)
        values["model"] = (self.model or LanguageModel()) if "answers" in self.experiments else None


@dataclass(frozen=True)
class _Scores:
    """One system on one suite: each metric for each cue, and each cue's kind."""

    values: dict[str, Values]
    kinds: list[str]


def evaluate(
    suites: Sequence[Suite],
    design: Design | None = None,
    *,
    embedder: embedders.Embedder | str | None = "default",
    keep: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Measure recall on suites. `keep` is a folder in which the built stores stay for the next run."""
    design = design or Design()
    model = embedders.named(embedder) if isinstance(embedder, str) else embedder
    strategies = design.strategies or [name for name in USUAL if model or name != "dense"]
    arms = plan([System.of(each) for each in strategies], System.of(design.baseline), design.experiments)
    chosen, notes = _chosen(suites, design)
    if model and {"controls", "conditions"} & set(design.experiments):
        model = EmbeddedOnce(model)
    with tempfile.TemporaryDirectory(prefix="evocant-eval-", ignore_cleanup_errors=True) as scratch:
        stores = Stores(Path(keep or scratch), model, progress)
        chosen = [stores.with_files_read(suite) for suite in chosen]
        run = _Run(chosen, design, stores, progress)
        scores = {suite.name: dict(run.scores(suite, arms)) for suite in chosen}
    if len(chosen) == 1 and {"conditions", "cutoff"} & set(design.experiments):
        notes.append("Mixing suites, and abstention on another suite's cues, take at least two suites.")
    name = Encoder(model).name if model else None
    rows = tuple(_rows(arms, scores))
    return Report(rows, tuple(design.ks), design.split, name, tuple(design.experiments), tuple(notes))


def _chosen(suites: Sequence[Suite], design: Design) -> tuple[list[Suite], list[str]]:
    chosen: dict[str, Suite] = {}
    notes = []
    for suite in suites:
        name = f"{suite.name}-{len(chosen) + 1}" if suite.name in (MEAN, *chosen) else suite.name
        if (part := suite.only(design.split, design.sample)).cases:
            chosen[name] = replace(part, name=name)
        else:
            notes.append(f"{suite.name} has no {design.split} cues, and is left out.")
    if not chosen:
        splits = ", ".join([*sorted({case.split for suite in suites for case in suite.cases}), ALL])
        raise InputError(f"No cue is in the split {checks.shown(design.split)}. The splits are: {splits}.")
    return list(chosen.values()), notes


@dataclass(frozen=True)
class _Run:
    suites: Sequence[Suite]
    design: Design
    stores: Stores
    progress: Progress | None

    def scores(self, suite: Suite, arms: Sequence[Arm]) -> Iterator[tuple[System, _Scores]]:
        """Each system is run once, however many rows it serves."""
        systems = list(dict.fromkeys(arm.system for arm in arms))
        traced = {arm.system for arm in arms if arm.experiment == "strategies" and "paths" in self.design.experiments}
        for variant in Variant:
            group = [system for system in systems if system.variant is variant]
            if group and (varied := self._varied(suite, variant)) and varied.cases:
                yield from self._examined(varied, group, traced)

    def _varied(self, suite: Suite, variant: Variant) -> Suite | None:
        place = [each.name for each in self.suites].index(suite.name)
        others = [*self.suites[place + 1 :], *self.suites[:place]]
        match variant:
            case Variant.UNTITLED:
                return conditions.without_titles(suite)
            case Variant.LOWER_CASED:
                return conditions.lower_cased(suite)
            case Variant.SHUFFLED:
                return conditions.rewired(suite)
            case Variant.PLANTED:
                return conditions.planted(suite)
            case Variant.MIXED:
                return conditions.mixed(suite, others[0]) if others else None
            case Variant.FOREIGN:
                return conditions.foreign(suite, others) if others else None
        return suite

    def _examined(self, suite: Suite, group: list[System], traced: set[System]) -> Iterator[tuple[System, _Scores]]:
        design, variant = self.design, group[0].variant
        measures = metrics.measures(design.ks)
        table = np.full((len(group), len(measures), len(suite.cases)), np.nan)
        done = 0
        for namespace in dict.fromkeys(case.namespace for case in suite.cases):
            places = [place for place, case in enumerate(suite.cases) if case.namespace == namespace]
            with self.stores.holding(suite.memories[namespace], embedded=variant is not Variant.NO_EMBEDDER) as memory:
                cases = [suite.cases[place] for place in places]
                examiner = Examiner(memory, cases, max(design.ks), design.max_tokens, design.model)
                for row, system in zip(table, group, strict=True):
                    if self.progress:
                        self.progress(f"{suite.name}, {variant}", done, len(group) * len(suite.cases))
                    trials = examiner.examine(system, paths=system in traced)
                    row[:, places] = np.array([list(map(measure, trials)) for measure in measures.values()], float)
                    done += len(cases)
        for row, system in zip(table, group, strict=True):
            yield system, _Scores(dict(zip(measures, row, strict=True)), [case.kind for case in suite.cases])


def _rows(arms: Sequence[Arm], scores: dict[str, dict[System, _Scores]]) -> Iterator[Row]:
    groups = {name: [scored] for name, scored in scores.items()}
    if len(scores) > 1:
        groups[MEAN] = list(scores.values())
    for name, group in groups.items():
        for experiment, system, baseline in arms:
            if ran := [scored for scored in group if system in scored]:
                ours = [scored[system] for scored in ran]
                theirs = [scored[baseline] for scored in ran] if baseline else []
                kinds = [] if name == MEAN else sorted(set(ours[0].kinds) - {""})
                by_kind = {kind: _estimates(ours, theirs, kind) for kind in kinds}
                cues = sum(len(each.kinds) for each in ours)
                against = baseline.name if baseline else None
                yield Row(experiment, name, system.name, against, cues, _estimates(ours, theirs), by_kind)


def _estimates(ours: Sequence[_Scores], theirs: Sequence[_Scores], kind: str | None = None) -> Estimates:
    """Every metric over all the cues, or recall and abstention over those of one kind."""

    def values(scores: Sequence[_Scores], metric: str) -> list[Values]:
        return [each.values[metric][np.array(each.kinds) == kind] if kind else each.values[metric] for each in scores]

    wanted = [metric for metric in ours[0].values if not kind or metric.startswith(("R@", "abstained"))]
    return {metric: estimate(values(ours, metric), values(theirs, metric)) for metric in wanted}

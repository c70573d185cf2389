"""Put the cues of one namespace to one system, through the public API."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from evocant.analysis.words import content
from evocant.engine import Evocant
from evocant.evaluation import graph
from evocant.evaluation.comparison import timed
from evocant.evaluation.metrics import Trial
from evocant.evaluation.suites import Case
from evocant.evaluation.systems import System, Variant
from evocant.health import findings
from evocant.llm import LanguageModel, answer
from evocant.model import Recall, rendering


@dataclass(frozen=True)
class Examiner:
    """Every system gets the same budget: `limit` memories, and `max_tokens` if it is set."""

    memory: Evocant
    cases: Sequence[Case]
    limit: int
    max_tokens: int | None = None
    model: LanguageModel | None = None

    def examine(self, system: System, *, paths: bool = False) -> list[Trial]:
        """One trial for each case. `paths` also looks at what was reached, which takes a second recall."""
        self.memory.recall(self.cases[0].cue, **self._options(system, self.cases[0]))  # to keep loading out of the time
        trials = [self._trial(system, case) for case in self.cases]
        return self._with_paths(system, trials) if paths else trials

    def _trial(self, system: System, case: Case) -> Trial:
        memory = self._shuffle.handle(case.cue) if system.variant is Variant.SHUFFLED else self.memory
        result, milliseconds = timed(memory, case.cue, self._options(system, case))
        if system.flat:
            result = _flattened(result)
        told = [hit.id for hit in (result.hits if system.flat else rendering.in_order(result))]
        planted = system.variant is Variant.PLANTED and case.distractors
        flagged = self._flagged((case.evidence[0], case.distractors[0])) if planted else None
        return Trial(case, result, milliseconds, told, answer=self._answer(case, result), flagged=flagged)

    def _options(self, system: System, case: Case) -> dict[str, Any]:
        matched = {"limit": self.limit, "max_tokens": self.max_tokens, "min_activation": 0}
        options: dict[str, Any] = {"strategy": dict(system.strategy), "now": case.at}
        options |= matched if system.selection is None else system.selection
        if system.oracle == "seeds" and case.evidence:
            options["strategy"] = {**system.strategy, "seeds": self._entrance(case)}
        if system.oracle == "paths" and case.evidence:
            options["where"] = {"id": case.evidence}
        return options

    def _entrance(self, case: Case) -> list[str]:
        """Search with its mistakes taken out: the evidence that it finds, and always a start for the chain."""

        def searched(**options: Any) -> list[str]:
            result = self.memory.recall(case.cue, strategy="hybrid", min_activation=0, now=case.at, **options)
            return [hit.id for hit in result.hits if hit.id in case.evidence]

        start = case.chain[:1] or searched(where={"id": case.evidence}, limit=1)
        return [*start, *searched(limit=self.limit)]

    def _answer(self, case: Case, result: Recall) -> str | None:
        """The statements with no citation marks, since an id could hold the answer; empty if it declined."""
        if self.model is None or (case.evidence and not case.answers):
            return None
        return " ".join(citation.statement for citation in answer(result, self.model).citations)

    def _flagged(self, link: tuple[str, str]) -> bool | None:
        """None if `health` found more links than it lists, and this one may be among the rest."""
        listed, count = self._unevidenced
        return None if link not in listed and count > findings.LISTED else link in listed

    def _with_paths(self, system: System, trials: list[Trial]) -> list[Trial]:
        about: dict[str, list[Trial]] = defaultdict(list)
        for trial, subject in zip(trials, self._subjects, strict=True):
            about[subject].append(trial)
        return [
            replace(
                trial,
                reached=self._reached(system, trial),
                hubs=self._hubs,
                siblings=[frozenset(other.ids) for other in about[subject] if subject and other is not trial],
            )
            for trial, subject in zip(trials, self._subjects, strict=True)
        ]

    def _reached(self, system: System, trial: Trial) -> dict[str, float]:
        """Selection adds some hits of its own, such as successors and copies, and those count as reached."""
        added = {hit.id: hit.activation for hit in trial.result.hits if hit.activation > 0}
        return added | graph.reached(self.memory, trial.case.cue, self._options(system, trial.case))

    @cached_property
    def _subjects(self) -> list[str]:
        """Whom each cue is about: its label, or else the one author that it names."""
        authors = {each.author: set(content(each.author)) for each in self.memory.list() if each.author}
        subjects = []
        for case in self.cases:
            said = set(content(case.cue))
            named = [author for author, words in authors.items() if words and words <= said]
            subjects.append(case.subject or (named[0] if len(named) == 1 else ""))
        return subjects

    @cached_property
    def _shuffle(self) -> graph.NameShuffle:
        return graph.NameShuffle(self.memory)

    @cached_property
    def _hubs(self) -> frozenset[str]:
        return graph.hubs(self.memory)

    @cached_property
    def _unevidenced(self) -> tuple[set[tuple[str, ...]], int]:
        found = [each for each in self.memory.health().findings if each.kind == "link_without_evidence"]
        return {case.ids for each in found for case in each.cases}, sum(each.count for each in found)


def _flattened(result: Recall) -> Recall:
    hits = tuple(replace(hit, path=(), superseded_by=None, derived_from=()) for hit in result.hits)
    return replace(result, hits=hits, links=(), conflicts=())

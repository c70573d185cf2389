"""What is measured about one recall of one cue. A metric gives None where the cue lacks the labels for it."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from evocant.evaluation import ranking
from evocant.evaluation.suites import Case
from evocant.model import Recall

CAUSAL = ("caused_by", "supported_by", "depends_on")


@dataclass(frozen=True)
class Trial:
    """One system's response to one cue.

    `reached` is the activation of every memory that propagation reached, before selection. `told` is the order in
    which a prompt presents the hits. `siblings` holds what was recalled for other cues about the same subject.
    """

    case: Case
    result: Recall
    milliseconds: float = 0.0
    told: Sequence[str] = ()
    reached: Mapping[str, float] | None = None
    hubs: frozenset[str] | None = None
    answer: str | None = None
    flagged: bool | None = None
    siblings: Sequence[frozenset[str]] = ()

    @cached_property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(hit.id for hit in self.result.hits))

    @cached_property
    def covered(self) -> set[str]:
        return {id for hit in self.result.hits for id in (hit.id, *hit.copies)}


Measure = Callable[[Trial], float | None]


def measures(ks: Sequence[int]) -> dict[str, Measure]:
    """Every metric by name, with recall at each of `ks`. The largest is the budget."""

    def recall_at(k: int) -> Measure:
        return _answerable(lambda trial: ranking.recall(trial.ids[:k], trial.case.evidence))

    return {f"R@{k}": recall_at(k) for k in ks} | {
        "ndcg": _answerable(lambda trial: ranking.ndcg(trial.ids, trial.case.evidence, max(ks))),
        "mrr": _answerable(lambda trial: ranking.reciprocal_rank(trial.ids, trial.case.evidence)),
        "source_recall": _answerable(lambda trial: ranking.recall(trial.covered, trial.case.evidence)),
        "source_precision": _answerable(source_precision),
        "all_evidence": _answerable(lambda trial: trial.covered.issuperset(trial.case.evidence)),
        "path_recall": _answerable(path_recall),
        "path_precision": _answerable(path_precision),
        "expansion": expansion,
        "useful_hops": useful_hops,
        "concentration": concentration,
        "hub_capture": hub_capture,
        "branch_overlap": branch_overlap,
        "distractor_rate": distractor_rate,
        "stale_rate": stale_rate,
        "causal_f1": causal_f1,
        "temporal_order": temporal_order,
        "contradiction_recall": contradiction_recall,
        "provenance": provenance,
        "calibration_error": calibration_error,
        "answer_accuracy": answer_accuracy,
        "flagged_by_health": lambda trial: trial.flagged,
        "abstained_answerable": _answerable(lambda trial: trial.result.abstained),
        "abstained_unanswerable": lambda trial: None if trial.case.evidence else trial.result.abstained,
        "hits": lambda trial: len(trial.result.hits),
        "tokens": lambda trial: trial.result.cost.tokens,
        "edges": lambda trial: trial.result.cost.edges,
        "milliseconds": lambda trial: trial.milliseconds,
    }


def _answerable(measure: Measure) -> Measure:
    return lambda trial: measure(trial) if trial.case.evidence else None


def source_precision(trial: Trial) -> float:
    """A hit is right if it, or a copy of it, is evidence."""
    evidence = set(trial.case.evidence)
    right = [hit.id for hit in trial.result.hits if not evidence.isdisjoint((hit.id, *hit.copies))]
    return ranking.precision(trial.ids, right)


def path_recall(trial: Trial) -> float | None:
    """Above source recall, selection lost the evidence; at it, propagation never got there."""
    return None if trial.reached is None else ranking.recall(trial.reached, trial.case.evidence)


def path_precision(trial: Trial) -> float | None:
    return None if trial.reached is None else ranking.precision(trial.reached, trial.case.evidence)


def expansion(trial: Trial) -> float | None:
    """Memories reached for each one admitted. A hit that only fills the budget is neither."""
    reached = trial.reached or {}
    admitted = sum(id in reached for id in trial.ids)
    return len(reached) / admitted if admitted else None


def useful_hops(trial: Trial) -> float | None:
    """How far from a seed the recalled evidence lay."""
    hops = [max(len(hit.path) - 1, 0) for hit in trial.result.hits if hit.id in trial.case.evidence]
    return sum(hops) / len(hops) if hops else None


def concentration(trial: Trial) -> float | None:
    """The share of all activation that the hits hold."""
    if not trial.reached or not (total := sum(trial.reached.values())):
        return None
    return sum(trial.reached.get(id, 0.0) for id in trial.ids) / total


def hub_capture(trial: Trial) -> float | None:
    """The share of the hits that are hubs and not evidence."""
    return None if trial.hubs is None else ranking.precision(trial.ids, trial.hubs.difference(trial.case.evidence))


def branch_overlap(trial: Trial) -> float | None:
    """The mean Jaccard overlap with what other cues about the same subject recalled."""
    ours = frozenset(trial.ids)
    overlaps = [len(ours & theirs) / len(ours | theirs) for theirs in trial.siblings if ours | theirs]
    return sum(overlaps) / len(overlaps) if overlaps else None


def distractor_rate(trial: Trial) -> float | None:
    return ranking.recall(trial.ids, trial.case.distractors) if trial.case.distractors else None


def stale_rate(trial: Trial) -> float | None:
    """Whether a replaced memory came before all of the current evidence."""
    if not trial.case.stale:
        return None
    return next((id in trial.case.stale for id in trial.ids if id in (*trial.case.stale, *trial.case.evidence)), False)


def causal_f1(trial: Trial) -> float | None:
    """The evidence graph's causal links against the labelled (effect, cause) pairs."""
    if not (wanted := set(trial.case.causes)):
        return None
    shown = {(link.source, link.target) for link in trial.result.links if link.relation in CAUSAL}
    return 2 * len(shown & wanted) / (len(shown) + len(wanted))


def temporal_order(trial: Trial) -> float | None:
    """Of the causal pairs that were both recalled, the share that a prompt tells cause first."""
    place = {id: number for number, id in enumerate(trial.told)}
    right = [place[cause] < place[effect] for effect, cause in trial.case.causes if effect in place and cause in place]
    return sum(right) / len(right) if right else None


def contradiction_recall(trial: Trial) -> float | None:
    """The share of the labelled pairs that were reported as conflicts."""
    if not (pairs := trial.case.contradictions):
        return None
    reported = [{conflict.id, conflict.other} for conflict in trial.result.conflicts]
    return sum(set(pair) in reported for pair in pairs) / len(pairs)


def provenance(trial: Trial) -> float | None:
    """The share of hits that can be audited from the result alone: all of their path, and their sources, are in it."""
    whole = [
        bool(hit.path) and trial.covered.issuperset([*(step.id for step in hit.path), *hit.derived_from])
        for hit in trial.result.hits
    ]
    return sum(whole) / len(whole) if whole else None


def calibration_error(trial: Trial) -> float:
    """The squared gap between `support` and the share of the evidence recalled, which is 0 for an unanswerable cue."""
    found = ranking.recall(trial.covered, trial.case.evidence) if trial.case.evidence else 0.0
    return (trial.result.support - found) ** 2


def answer_accuracy(trial: Trial) -> float | None:
    """Whether the answer contains a reference answer, word for word; or is declined, for an unanswerable cue."""
    if trial.answer is None or (trial.case.evidence and not trial.case.answers):
        return None
    if not trial.case.evidence:
        return not trial.answer
    said = _normalised(trial.answer)
    return any(wanted in said for wanted in map(_normalised, trial.case.answers) if wanted.strip())


def _normalised(text: str) -> str:
    words = regex.findall(r"\p{Han}|[\w--\p{Han}]+", unicodedata.normalize("NFKC", text).casefold(), regex.V1)
    return f" {' '.join(word for word in words if word not in ('a', 'an', 'the'))} "

"""Several strategies on one cue, side by side."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evocant.engine import Evocant
from evocant.model import Recall
from evocant.recall import activation

Strategy = str | Mapping[str, Any] | activation.Strategy
# Words; words and vectors; a graph with no activation; activation with no traversal; both.
FIVE = ("lexical", "hybrid", "neighbourhood", "rerank", "guided")


def compare(memory: Evocant, cue: str, strategies: Iterable[Strategy] = FIVE, **options: Any) -> list[Recall]:
    """Each strategy's recall under the same options. `cost.milliseconds` is of a warm run."""
    results = []
    for strategy in strategies:
        memory.recall(cue, strategy=strategy, **options)  # the first run loads whatever the strategy needs
        result, milliseconds = timed(memory, cue, {"strategy": strategy, **options})
        results.append(replace(result, cost=replace(result.cost, milliseconds=milliseconds)))
    return results


def timed(memory: Evocant, cue: str, options: Mapping[str, Any]) -> tuple[Recall, float]:
    """A recall, and the milliseconds that its caller waited."""
    started = time.perf_counter()
    result = memory.recall(cue, **options)
    return result, 1000 * (time.perf_counter() - started)

"""The fitted weights: a small JSON file that `evocant fit` writes."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from evocant.index.segment import Array
from evocant.model import InputError, checks
from evocant.recall.terms import GATES, GROUP_OF

SHIPPED = Path(__file__).with_name("weights.json")
_TERMS = list(GROUP_OF)


def open_gates(onward: Any, why: Any, turn: Any, unembedded: Any) -> Array:
    """The GATES that are open for a step, as the last axis."""
    return np.stack(np.broadcast_arrays(True, onward, turn, turn & onward, why, why & onward, unembedded), -1)


@dataclass(frozen=True, eq=False)
class Policy:
    """`weights` has a row for each gate and a column for each term. `support` weighs the signals of abstention."""

    weights: Array
    support: dict[str, dict[str, float]] = field(default_factory=dict)
    fitted_on: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            written = json.loads(Path(path).read_bytes())
            weights = np.zeros((len(GATES), len(_TERMS)), np.float32)
            for term, gated in written["weights"].items():
                for gate, weight in gated.items():
                    weights[GATES.index(gate), _TERMS.index(term)] = checks.number(term, weight, -1000, 1000)
            support = {
                kind: {
                    name: checks.number(name, weight, -1e6, 1e6) for name, weight in written["support"][kind].items()
                }
                for kind in ("embedded", "unembedded")
            }
            return cls(weights, support, written["fitted_on"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} does not hold weights from this version's `evocant fit`: {error}") from None

    def save(self, path: str | PathLike[str]) -> None:
        """One line for each term."""
        rounded = self.weights.T.astype(float).round(3).tolist()
        rows = [{gate: weight for gate, weight in zip(GATES, row, strict=True) if weight} for row in rounded]
        weights = ",\n".join(f'    "{term}": {json.dumps(row)}' for term, row in zip(_TERMS, rows, strict=True))
        head = json.dumps({"fitted_on": self.fitted_on, "support": self.support}, indent=2).removesuffix("\n}")
        try:
            Path(path).write_text(f'{head},\n  "weights": {{\n{weights}\n  }}\n}}\n', encoding="utf-8")
        except OSError as error:
            raise InputError(f"The weights cannot be written to {path}: {error.strerror}.") from None

    def without(self, names: Collection[str]) -> Self:
        """With some terms, or groups of terms, switched off."""
        return replace(self, weights=self.weights * [not {term, GROUP_OF[term]} & set(names) for term in _TERMS])

    @cached_property
    def tables(self) -> Array:
        """The summed weights, by [why, onward, 2 * turn + unembedded, term]."""
        why, onward, turn, unembedded = np.indices((2, 2, 2, 2), bool)
        summed = open_gates(onward, why, turn, unembedded) @ self.weights
        return np.ascontiguousarray(summed.reshape(2, 2, 4, -1), np.float32)


@cache
def shipped() -> Policy:
    return Policy.load(SHIPPED)

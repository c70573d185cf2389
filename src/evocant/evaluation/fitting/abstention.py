"""Fit the support that decides abstention: answerable cues against cues that belong to other suites."""

import math
from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from evocant.recall.match import Match
from evocant.recall.support import ENOUGH, FAVOURABLE, signals

_WRONGLY_REFUSED = 0.02  # the share of answerable cues left below ENOUGH
_SHRINKAGE = 0.1
_FEWEST = 50


def fit_support(answerable: Sequence[Match], foreign: Sequence[Match]) -> dict[str, dict[str, float]]:
    """Weights for each kind of signals that has enough examples of both sorts."""
    examples = [(label, *signals(match)) for label, matches in ((1, answerable), (0, foreign)) for match in matches]
    fitted = {}
    for kind in sorted({kind for _, kind, _ in examples}):
        labels = np.array([label for label, each, _ in examples if each == kind])
        found = [values for _, each, values in examples if each == kind]
        if min(labels.sum(), len(labels) - labels.sum()) >= _FEWEST:
            fitted[kind] = _logistic(found, labels)
    return fitted


def _logistic(found: list[dict[str, float]], labels: np.ndarray) -> dict[str, float]:
    x = np.array([list(values.values()) for values in found])
    cost = np.where(labels, 10.0, 1.0)  # what matters is the far end of the answerable cues

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ weights
        value = cost @ (np.logaddexp(0, logits) - labels * logits) + _SHRINKAGE * weights @ weights
        return value, x.T @ (cost * (scipy.special.expit(logits) - labels)) + 2 * _SHRINKAGE * weights

    bounds = [(0 if name in FAVOURABLE else None, None) for name in found[0]]
    weights = scipy.optimize.minimize(objective, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x
    named = dict(zip(found[0], weights.tolist(), strict=True))
    named["bias"] += math.log(ENOUGH / (1 - ENOUGH)) - float(np.quantile((x @ weights)[labels == 1], _WRONGLY_REFUSED))
    return {name: round(weight, 3) for name, weight in named.items()}

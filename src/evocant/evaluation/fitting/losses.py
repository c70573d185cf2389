"""What the fit minimises. Each loss maps the policy's tables to a value and its gradient."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.optimize

from evocant.evaluation.fitting.lessons import Choice, Lesson, Rows
from evocant.index.segment import Array
from evocant.recall.policy import open_gates
from evocant.recall.scoring import Promise
from evocant.recall.terms import GATES, GROUP_OF, HELPFUL

Loss = Callable[[Array], tuple[float, Array]]
SHRINKAGE = 0.5, 2.5  # on the weights that always apply, and on the corrections under each other gate
_AGAINST_SIGN = 4.0 * np.array([term in HELPFUL for term in GROUP_OF])
_PROMISING = [list(GROUP_OF).index(term) for term in ("cue_left", "path_turn")]
RANK_SHARE = 0.7  # how much of the walk's loss is for order, rather than for activations that are true probabilities


def next_step(tours: Sequence[tuple[Choice, float]]) -> Loss:
    """Listwise logistic regression along the evidence."""
    rows, weight = Rows.of([choice for choice, _ in tours]), np.array([weight for _, weight in tours])
    rights = rows.total(rows.right.astype(float))
    each = rows.right / np.maximum(rights, 1)[rows.choice]

    def loss(tables: Array) -> tuple[float, Array]:
        every = rows.all_odds(odds := rows.odds(tables))
        chances = odds / every[rows.choice]
        value = -weight @ np.where(rights > 0, rows.total(each * np.log(chances)), -np.log(every))
        return float(value), rows.gradient((chances - each) * weight[rows.choice], tables)

    return loss


def whole_walk(walks: Sequence[tuple[Lesson, Sequence[Choice]]]) -> Loss:
    """Judge the activations that a walk ends with, holding fixed which paths it kept."""
    choices = [choice for _, walk in walks for choice in walk]
    rows, (memory, leads_to, lesson_of) = Rows.of(choices), _wiring([walk for _, walk in walks])
    depth = np.array([len(choice.path) for choice in choices])
    feeding = [np.flatnonzero((depth[rows.choice] == level) & (leads_to >= 0)) for level in range(depth.max())]
    right = np.bincount(memory, rows.right, len(lesson_of)) > 0
    weight = np.array([lesson.weight / len(lesson.evidence) for lesson, _ in walks])[lesson_of]
    left, in_turn = np.array([choice.terms[0, _PROMISING] for choice in choices]).T
    promising, promise = rows.onward * (1 - in_turn), Promise()

    def loss(tables: Array) -> tuple[float, Array]:
        every = rows.all_odds(odds := rows.odds(tables))
        blind = odds / every[rows.choice]
        worth = np.exp(promising * (promise.bias + promise.log_odds * np.log(every) + promise.cue_left * left))
        for level in reversed(feeding):  # as chances.look_back
            odds[level] *= (worth * rows.all_odds(odds) / every)[leads_to[level]]
        chances, reach = odds / rows.all_odds(odds)[rows.choice], (depth == 0).astype(float)
        for level in feeding:  # as chances.share_out
            np.add.at(reach, leads_to[level], reach[rows.choice[level]] * chances[level])
        flow = reach[rows.choice] * chances
        value, by_activation = _judged(np.bincount(memory, flow, len(lesson_of)), right, lesson_of, weight)
        by_flow, by_worth = by_activation[memory], np.zeros(len(choices))
        for level in reversed(feeding):
            by_flow[level] += rows.total(chances * by_flow)[leads_to[level]]
        by_logit = flow * (by_flow - rows.total(chances * by_flow)[rows.choice])
        for level in feeding:
            np.add.at(by_worth, leads_to[level], by_logit[level] + by_worth[rows.choice[level]] * chances[level])
        by_logit += by_worth[rows.choice] * (chances + (promising * promise.log_odds - 1)[rows.choice] * blind)
        return value, rows.gradient(by_logit, tables)

    return loss


def _judged(activation: Array, right: Array, lesson_of: Array, weight: Array) -> tuple[float, Array]:
    """Each piece of evidence against all that is not evidence; and each activation as a forecast of being evidence."""
    activation = activation + 1e-4
    wrong = np.bincount(lesson_of, activation * ~right)[lesson_of]
    order, against = right * np.log1p(wrong / activation), right / (activation + wrong)
    by_order = np.where(right, against - 1 / activation, np.bincount(lesson_of, against)[lesson_of])
    truth = np.where(right, activation, 1.02 - activation)
    value = weight @ (RANK_SHARE * order - (1 - RANK_SHARE) * np.log(truth))
    return float(value), weight * (RANK_SHARE * by_order + (1 - RANK_SHARE) * np.where(right, -1, 1) / truth)


def _wiring(walks: Sequence[Sequence[Choice]]) -> tuple[Array, Array, Array]:
    """For each row, the memory that it steps to and the choice that follows, or -1; for each memory, its walk."""
    memory, leads_to, sizes, memories, choices = [], [], [], 0, 0
    for walk in walks:
        for choice in walk:
            members, onward = set(choice.path), np.full(len(choice.slots), -1)
            for number, later in enumerate(walk, choices):
                if len(later.path) == len(members) + 1 and members < set(later.path):
                    onward[choice.slots == min(set(later.path) - members)] = number
            memory.append(choice.slots + memories)
            leads_to.append(onward)
        sizes.append(max((int(choice.slots[-1]) + 1 for choice in walk), default=0))
        memories, choices = memories + sizes[-1], choices + len(walk)
    used, numbered = np.unique(np.concatenate(memory), return_inverse=True)
    return numbered, np.concatenate(leads_to), np.repeat(np.arange(len(walks)), sizes)[used]


def minimise(losses: Sequence[tuple[float, Loss]], start: Array, prior: Array, rounds: int) -> Array:
    """The gated weights that minimise a weighted sum of losses, shrunk toward `prior`."""
    gates = open_gates(*np.indices((2, 2, 2, 2), bool)[[1, 0, 2, 3]]).reshape(-1, len(GATES)).astype(float)
    shrinkage = np.array([SHRINKAGE[0]] + [SHRINKAGE[1]] * (len(GATES) - 1))[:, None]

    def objective(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(start.shape)
        tables, moved = (gates @ weights).astype(np.float32), weights - prior
        value, gradient = float((shrinkage * moved**2).sum()), 2 * shrinkage * moved
        wrong = np.minimum(tables, 0) * _AGAINST_SIGN
        value, gradient = value + float((wrong * tables).sum()), gradient + 2 * gates.T @ wrong
        for share, loss in losses:
            part, by_table = loss(tables)
            value, gradient = value + share * part, gradient + share * gates.T @ by_table
        return value, gradient.ravel()

    options = {"maxiter": rounds, "maxcor": 40}
    found = scipy.optimize.minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x, np.float32).reshape(start.shape)

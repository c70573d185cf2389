from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evocant import EvocantError
from evocant.evaluation import fitting
from evocant.evaluation.fitting import curriculum, losses
from evocant.evaluation.fitting.lessons import guided_tour, own_walk
from evocant.evaluation.stores import Stores
from evocant.evaluation.suites import load_suite
from evocant.recall.guided import Guided
from evocant.recall.policy import Policy, shipped


@pytest.fixture(scope="module")
def suite():
    whole = load_suite(Path(__file__).parents[3] / "benchmarks/suites/workplaces")
    cases = [case for case in whole.cases if case.evidence and case.namespace == whole.cases[0].namespace]
    return replace(whole, cases=tuple(cases)).only("fit")


@pytest.fixture(scope="module")
def lessons(suite, tmp_path_factory):
    return list(curriculum.lessons(suite, Stores(tmp_path_factory.mktemp("stores"), None), 30))


@pytest.fixture(scope="module")
def both(lessons):
    return {
        "steps": losses.next_step([each for lesson in lessons for each in guided_tour(lesson, shipped())]),
        "walks": losses.whole_walk([(lesson, own_walk(lesson, shipped())) for lesson in lessons]),
    }


def tables(policy):
    return policy.tables.reshape(16, -1).astype(float)


@pytest.mark.parametrize("name", ["steps", "walks"])
def test_a_gradient_agrees_with_finite_differences(both, name):
    start = tables(shipped())
    direction = np.random.default_rng(0).normal(size=start.shape) * 1e-4
    slope = (both[name](start + direction)[0] - both[name](start - direction)[0]) / 2
    assert (both[name](start)[1] * direction).sum() == pytest.approx(slope, rel=0.01)


def test_the_loss_judges_the_very_activations_that_the_walk_gives(lessons, monkeypatch):
    judged = []
    monkeypatch.setattr(losses, "_judged", lambda activation, *_: judged.append(activation) or (0.0, activation))
    monkeypatch.setattr("evocant.evaluation.fitting.lessons._RIVALS", 1000)
    for lesson in lessons[:10]:
        losses.whole_walk([(lesson, own_walk(lesson, shipped()))])(tables(shipped()))
        walked = [each.activation for each in Guided().activate(lesson.situation).ranked]
        assert np.sort(judged.pop())[::-1][:5] == pytest.approx(walked[:5], abs=1e-3)


def test_a_few_cues_adjust_the_shipped_weights_toward_themselves(suite, both, tmp_path):
    fitting.fit([suite], embedder=None).save(tmp_path / "weights.json")
    fitted = Policy.load(tmp_path / "weights.json")
    assert both["walks"](tables(fitted))[0] < both["walks"](tables(shipped()))[0]
    assert fitted.fitted_on["cues"] == {"workplaces": len(suite.cases)}
    assert fitted.fitted_on["starting_from"] == shipped().fitted_on


def test_test_cues_are_never_fitted_on(suite):
    held_out = replace(suite, cases=tuple(replace(case, split="test") for case in suite.cases))
    with pytest.raises(EvocantError, match="nothing to fit on"):
        fitting.fit([held_out], embedder=None)

import json
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from evocant import EvocantError, demo
from evocant.evaluation import conditions, graph, load_suite
from evocant.evaluation.experiment import Design, evaluate
from evocant.evaluation.systems import System, plan
from evocant.health import findings
from evocant.recall import STRATEGIES, TERM_GROUPS
from evocant.recall.strategies import PageRank, strategy

CAUSES = load_suite(Path(__file__).parents[2] / "benchmarks" / "suites" / "causes")


@pytest.fixture(scope="module")
def files_suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suites") / "kiln"
    notes = tmp_path_factory.mktemp("notes")
    (notes / "night.md").write_text("# Firings\nKiln firings happen at night.")
    (notes / "glaze.md").write_text("# Glaze\nCobalt glaze arrives in tubs.")
    folder.mkdir()
    with tarfile.open(folder / "files.tar.gz", "w:gz") as archive:
        archive.add(notes, ".")
    cue = {"cue": "When do kiln firings happen?", "evidence": ["night.md"], "split": "fit"}
    (folder / "cues.jsonl").write_text(json.dumps(cue))
    return load_suite(folder)


@pytest.fixture(scope="module")
def report(files_suite):
    design = Design(split="fit", experiments=["paths", "ablations", "controls", "conditions", "cutoff"])
    return evaluate([CAUSES, files_suite], design, embedder=None)


def found(report, system, metric, suite="causes"):
    return next(row for row in report.rows if (row.suite, row.system) == (suite, system)).metrics[metric]


def test_recall_at_k_is_what_the_public_api_gives(report, plain):
    suite = CAUSES.only("fit")
    plain.remember_many(suite.memories["museum"])
    shares = [
        len({hit.id for hit in plain.recall(case.cue, limit=10, min_activation=0).hits[:5]} & set(case.evidence))
        / len(case.evidence)
        for case in suite.cases
        if case.evidence
    ]
    measured = found(report, "guided", "R@5")
    assert (measured.mean, measured.cues) == (pytest.approx(sum(shares) / len(shares)), len(shares))
    assert measured.difference == pytest.approx(measured.mean - found(report, "hybrid", "R@5").mean)
    assert measured.significant


def test_a_suite_of_files_is_read_and_has_no_causal_labels(report):
    assert found(report, "guided", "R@5", "kiln").mean == 1
    assert found(report, "guided", "causal_f1", "kiln") is None
    assert found(report, "guided", "causal_f1").mean > 0.3


def test_the_mean_weighs_suites_equally(report):
    assert found(report, "hybrid", "R@5", "mean").mean == pytest.approx((found(report, "hybrid", "R@5").mean + 1) / 2)


def test_the_controls_move_recall_as_they_should(report):
    assert found(report, "guided, shuffled links and names", "R@5").high < 0
    assert found(report, "guided, oracle paths", "R@5").mean == 1
    assert found(report, "guided, planted false link", "flagged_by_health").mean == 1


def test_every_term_group_is_ablated_and_so_are_recursion_and_rendering(report):
    assert all(found(report, f"guided, no {group} terms", "R@5") for group in TERM_GROUPS)
    assert found(report, "guided, no recursive cues", "R@5").difference < 0
    assert found(report, "guided, no graph rendering", "R@5").difference == 0
    assert found(report, "guided, no graph rendering", "temporal_order").difference < 0


def test_the_cut_off_saves_tokens_and_abstains_on_another_suites_cues(report):
    assert found(report, "guided, default cut-off", "tokens").difference < 0
    assert found(report, "guided, filled", "abstained_unanswerable").mean == 0
    assert found(report, "guided, default cut-off, other suites' cues", "abstained_unanswerable").mean == 1


def test_selection_never_finds_more_than_propagation(report):
    for system in ("lexical", "guided"):
        assert found(report, system, "path_recall").mean > 0
    assert found(report, "guided", "path_recall").mean >= found(report, "guided", "source_recall").mean


def test_a_report_is_json_and_tables(report):
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["rows"][0]["kinds"]["why"]["R@5"]["cues"] == 6
    for table in report.tables(by_kind=True):
        assert {len(row) for row in table.rows} == {len(table.headers)}


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_ablation_is_a_valid_setting(name):
    for arm in plan([System.of(name)], System.of("hybrid"), ["ablations"]):
        assert strategy("strategy", arm.system.strategy).name in (name, "hybrid")


def test_kept_stores_are_reused_until_the_suite_changes(tmp_path):
    stages = []

    def stored(suite):
        stages.clear()
        design = Design(["lexical"], "lexical", split="fit", sample=1)
        evaluate([suite], design, embedder=None, keep=tmp_path, progress=lambda stage, *_: stages.append(stage))
        return "storing" in stages

    assert [stored(CAUSES), stored(CAUSES), stored(conditions.lower_cased(CAUSES))] == [True, False, True]


@pytest.mark.parametrize(
    ("design", "said"),
    [
        ({"ks": [0]}, "k must be"),
        ({"split": "dev"}, "fit, test, all"),
        ({"experiments": ["magic"]}, "experiment must be"),
        ({"strategies": [{"name": "spreading", "retention": 2}]}, "retention must be"),
    ],
)
def test_a_bad_design_names_the_field(design, said):
    with pytest.raises(EvocantError, match=said):
        evaluate([CAUSES], Design(**design), embedder=None)


def test_rewiring_keeps_every_memorys_degrees():
    def edges(suite):
        return [(memory.id, link.target) for memory in suite.memories["museum"] for link in memory.links]

    before, after = edges(CAUSES), edges(conditions.rewired(CAUSES))
    assert [Counter(ends) for ends in zip(*before, strict=True)] == [Counter(ends) for ends in zip(*after, strict=True)]
    assert len(set(before) & set(after)) < len(before) / 4


def test_swaps_keep_degrees_and_repeat_no_edge():
    sources, targets = np.nonzero(np.random.default_rng(0).random((40, 30)) < 0.2)
    dealt = graph.swapped(sources, targets)
    assert sorted(dealt) == sorted(sources)
    assert len(set(zip(dealt, targets, strict=True))) == len(sources)
    assert (dealt != sources).mean() > 0.9


def test_shuffling_names_keeps_the_seeds_and_loses_the_chain(plain):
    demo.load(plain)
    shuffled, cue = graph.NameShuffle(plain).handle(demo.WHY.cue), demo.WHY.cue

    def ranked(memory, strategy):
        return [(hit.id, hit.activation) for hit in memory.recall(cue, strategy=strategy).hits]

    assert ranked(shuffled, "lexical") == ranked(plain, "lexical")
    assert "harwick-lease" in dict(ranked(plain, "guided"))
    assert "harwick-lease" not in dict(ranked(shuffled, "guided")[:3])


def test_a_cue_whose_evidence_is_here_too_is_not_foreign():
    assert not conditions.foreign(CAUSES, [CAUSES]).cases


def test_mixing_keeps_the_guests_links_among_the_guests():
    held = conditions.mixed(CAUSES.only("fit"), CAUSES.only("test")).memories["museum"]
    assert len({memory.id for memory in held}) == 90
    assert all(("/" in memory.id) == ("/" in link.target) for memory in held for link in memory.links)


def test_a_planted_link_past_the_end_of_healths_list_is_not_counted_as_missed(monkeypatch):
    monkeypatch.setattr(findings, "LISTED", 2)
    design = Design(["lexical"], "lexical", split="fit", sample=8, experiments=["controls"])
    report = evaluate([CAUSES], design, embedder=None)
    assert found(report, "lexical, planted false link", "flagged_by_health").mean == 1


def test_a_strategy_may_be_given_as_an_object():
    assert System.of(PageRank(damping=0.8)) == System.of({"name": "pagerank", "damping": 0.8})

import json
import os
import subprocess
import sys

import pytest

from evocant import Evocant, demo
from evocant.cli import drawing, terminal, waiting
from evocant.model import Conflict, Gap, Hit, Link, Memory, Recall, Step

WHY = demo.WHY.cue


@pytest.fixture
def history(cli):
    with Evocant(os.environ["EVOCANT_STORE"], embedder=None) as memory:
        demo.load(memory)
        yield memory


def hit(*path, **fields):
    steps = tuple(Step(id, origin, "name", "Kiln") for origin, id in zip((None, *path), path, strict=False))
    return Hit(path[-1], f"Text of {path[-1]}.", None, 0.5, {}, steps, Memory("text", path[-1]), **fields)


def test_paths_that_start_alike_share_a_branch(capsys):
    hits = hit("a", "b", "c"), hit("x", superseded_by="y"), hit("a")
    conflict = Conflict("a", "z", "It is not so.", Link("contradicts", "a", source="z"))
    result = Recall("cue", hits, conflicts=(conflict,), gaps=(Gap("cue", "glaze"), Gap("link", "gone", "x")))
    terminal.draw(drawing.evidence(result, drawing.Detail()))
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if "──" in line] == [
        "├── 3. a",
        "│   └── through b (name: Kiln)",
        "│       └── 1. c",
        "└── 2. x",
    ]
    for said in ("superseded by y", "contradicted by z", "It is not so.", "“glaze”", "x links to gone", "not evidence"):
        assert any(said in line for line in lines)


def test_a_long_passage_is_shown_from_where_it_meets_the_cue(cli):
    cli("remember", "Nothing happened today. " * 20 + "The kiln cracked overnight. " + "All else was quiet. " * 9)
    assert "The kiln cracked" in " ".join(cli("recall", "kiln cracked").out.split())


def test_json_context_and_mermaid_are_the_apis(cli, history):
    wanted = history.recall(WHY, now="2026-01-01")
    found = cli("recall", WHY, "--now", "2026-01-01", "--json").json
    assert found["hits"] == json.loads(json.dumps(wanted.to_dict()["hits"]))
    assert cli("recall", WHY, "--now", "2026-01-01", "--context").out.strip() == wanted.to_context().strip()
    assert cli("recall", WHY, "--now", "2026-01-01", "--mermaid").out.strip() == wanted.to_mermaid().strip()
    assert "Choose one" in cli("recall", WHY, "--json", "--context").err


def test_abstaining_is_a_success_with_a_reason(cli, history):
    ran = cli("recall", "Who composed Turandot?")
    assert ran.code == 0
    assert history.recall("Who composed Turandot?").reason[:30] in ran.out


def test_selection_options_reach_recall(cli, history):
    def ids(*words):
        return [each["id"] for each in cli("recall", *words, "--json").json["hits"]]

    assert len(ids(WHY, "-n", 3, "--min-activation", 0)) == 3
    assert ids("Sunday", "--where", "author=finance")[0] == "sunday-pay"
    assert "sunday-end" not in ids(WHY, "--as-of", "2025-04-01")


def test_state_options_become_terms(cli, history):
    state = ["--goal", "Sunday pay", "--priority", 1, "--attention", "sunday-pay", "--noise", 0.1, "--mood", "0.5"]
    hits = cli("recall", WHY, *state, "--no-learned", "--min-activation", 0, "--json").json["hits"]
    assert {"goal", "attention", "noise"} <= {term for each in hits for term, value in each["terms"].items() if value}


def test_a_strategy_takes_settings(cli, history):
    found = cli("recall", WHY, "--set", "hops=1", "--json").json
    assert {len(each["path"]) for each in found["hits"]} == {1}
    assert cli("recall", WHY, "-s", "lexical", "--json").json["strategy"] == "lexical"
    assert "hopz" in cli("recall", WHY, "--set", "hopz=1").err
    assert "absent.json" in cli("recall", WHY, "--weights", "absent.json").err


def test_story_bridge_and_experts(cli, history):
    dates = [each["memory"]["at"] for each in cli("story", "Harwick depot", "--json").json["hits"]]
    assert len(dates) > 1
    assert dates == sorted(dates)
    assert "harwick-lease" in cli("story", "Harwick depot").out
    assert "harwick-lease" in cli("bridge", "sprinkler main", "northern round").out
    assert cli("experts", "sprinkler repairs").out.splitlines()[1].startswith("facilities")


def test_compare_shows_ranks_costs_and_routes(cli, history):
    out = cli("compare", WHY).out
    for said in ("Ranks", "edges", "Routes of lexical", "Routes of guided", "→ harwick-lease"):
        assert said in out
    found = cli("compare", WHY, "-s", "lexical,guided", "--set", "hops=1", "--json").json
    assert [each["strategy"] for each in found] == ["lexical", "guided"]


def test_ask_cites_and_needs_a_model(cli, history, language_model):
    assert "EVOCANT_LLM_URL" in cli("ask", WHY).err
    language_model({"id": "sunday-end", "quote": "Without the Harwick depot", "statement": "The depot closed."})
    out = cli("ask", WHY).out
    assert "The depot closed. [sunday-end]" in out
    assert "“Without the Harwick depot”" in out


def test_a_terminal_is_told_when_a_kernel_is_compiling(monkeypatch):
    import numba

    screen, device = pytest.importorskip("pty").openpty()
    monkeypatch.setattr(waiting, "_PATIENCE_SECONDS", 0.001)
    with os.fdopen(device, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        with waiting.first_run():
            numba.njit(lambda n: sum([i * i for i in range(n)]))(3)
        print("done", file=stderr, flush=True)
        assert b"Compiling" in os.read(screen, 1000)
    os.close(screen)


def test_feedback_is_listed_explained_replayed_and_rolled_back(cli, history):
    assert cli("feedback", WHY, "--helpful", "harwick-lease", "--unhelpful", "egg-stop").out == "Logged as entry 1.\n"
    assert cli("learning").out == cli("learning", "list").out
    assert cli("learning", "--json").json[0]["cue"] == WHY
    assert "sunday-end → harwick-lease" in cli("learning", "explain", "harwick-lease").out
    assert "egg-stop" in cli("learning", "replay").out
    assert cli("learning", "rollback", 0, "--json").json == {"entry": 2, "to": 0}
    assert cli("learning", "replay", "--json").json["outcomes"] == 0
    assert "absent" in cli("feedback", WHY, "--helpful", "absent").err


def test_options_before_a_subcommand_are_not_lost(cli, history):
    cli("feedback", WHY, "--helpful", "harwick-lease")
    assert cli("learning", "--store", "other.db", "--json", "list").json == []
    assert len(cli("learning", "--json", "list").json) == 1


def test_health_says_what_to_do_and_can_fail_a_script(cli, history):
    assert cli("health", "--strict").code == 0
    cli("link", "apples", "caused_by", "tyres")
    ran = cli("health", "--strict")
    assert ran.code == 1
    assert "apples, tyres (caused_by)" in ran.out
    assert "unlink it" in ran.out


def test_a_new_process_recalls_without_importing_what_it_does_not_use(cli):
    cli("remember", "The ferry leaves at nine.")
    command = [sys.executable, "-X", "importtime", "-m", "evocant", "recall", "ferry", "--context"]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "at nine" in ran.stdout and "numba" in imported
    assert not imported & {"scipy.linalg", "sqlalchemy.dialects.postgresql", "evocant.readers", "pydantic"}


def test_an_empty_answer_says_why(cli):
    assert "no store at typo.db" in cli("recall", "ferry", "--store", "typo.db").err
    cli("remember", "The ferry leaves at nine.")
    ran = cli("recall", "ferry", "--context", "--max-tokens", 5)
    assert not ran.out.strip() and "max_tokens" in ran.err

import json
import math
from dataclasses import replace

import pytest

from evocant import EvocantError
from evocant.recall.policy import SHIPPED, Policy, shipped
from evocant.recall.terms import GROUP_OF

FILLER = [
    "The canteen serves soup on Mondays.",
    "Parking permits are renewed each spring.",
    "The lift in the east wing is being serviced.",
    "Fire drills happen twice a year.",
    "Visitors sign in at the front desk.",
    "The library closes early in summer.",
    "Bicycles go in the rear courtyard.",
    "Printer toner is kept in the store room.",
]
FILM = {"id": "film", "title": "Salt Harbour", "text": "Salt Harbour is a 1952 film directed by Ilse Varga."}
DIRECTOR = {"id": "director", "title": "Ilse Varga", "text": "Ilse Varga grew up in Debrecen, where she was born."}
RIVAL = {"id": "rival", "title": "Otto Brandt", "text": "Otto Brandt was a film director who was born in Kiel."}
CUE = "Where was the director of Salt Harbour born?"


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.fixture(params=["memory", "plain"])
def store(request):
    handle = request.getfixturevalue(request.param)
    handle.remember_many({"text": text} for text in FILLER)
    return handle


@pytest.mark.parametrize("typed", [str, str.lower])
def test_the_second_step_follows_a_name_that_the_cue_lacks(store, typed):
    store.remember_many({k: typed(v) for k, v in record.items()} for record in (FILM, DIRECTOR, RIVAL))
    result = store.recall(typed(CUE), min_activation=0)
    assert ids(result)[:2] == ["film", "director"]
    assert [step.id for step in result.hits[1].path] == ["film", "director"]
    assert result.hits[1].terms["ties"] > 0


def test_an_answer_is_found_by_the_question_before_it(store):
    turns = ["Morning!", "Which kiln did you order for the studio?", "The big Rohde, in the end.", "Lunch later?"]
    store.remember_many({"id": f"t{n}", "text": text, "thread": "chat"} for n, text in enumerate(turns))
    assert "t2" in ids(store.recall("Which kiln was ordered for the studio?", min_activation=0, limit=2))


def test_a_turn_that_only_its_neighbours_explain_is_not_said_to_match_by_meaning(plain):
    turns = ["Which kiln did you order?", "The big Rohde."]
    plain.remember_many({"id": f"t{n}", "text": text, "thread": "chat"} for n, text in enumerate(turns))
    assert plain.recall("kiln order", min_activation=0).hits[1].path[-1].via == "turn"


def test_of_two_like_matches_the_one_that_leads_on_to_the_rest_of_the_cue_wins(store):
    remake = {"id": "remake", "title": "Salt Harbour", "text": "Salt Harbour is a 1987 film directed by Noor Malik."}
    store.remember_many([FILM, DIRECTOR, remake])

    def lead(**settings):
        hits = {
            hit.id: hit for hit in store.recall(CUE, min_activation=0, strategy={"name": "guided", **settings}).hits
        }
        return hits["film"].terms.get("foresight", 0) - hits["remake"].terms.get("foresight", 0)

    assert lead() > 0.5
    assert lead(without=["foresight"]) == pytest.approx(0, abs=1e-5)


def test_a_date_in_the_cue_picks_between_like_memories(store):
    for month, result in (("03", "late"), ("06", "clean"), ("09", "short")):
        store.remember(f"The stock audit came back {result}.", id=month, at=f"2026-{month}-10")
    assert ids(store.recall("How did the stock audit go in June?", now="2026-12-01"))[0] == "06"


def test_hundreds_of_copies_do_not_crowd_out_other_matches(plain):
    plain.remember_many({"id": f"copy-{n}", "text": "Glaze recipe."} for n in range(400))
    plain.remember("The glaze recipe for the blue bowls needs two parts of feldspar.", id="other")
    assert "other" in ids(plain.recall("glaze recipe", min_activation=1e-12))


def test_the_work_of_a_walk_does_not_grow_with_a_hub(plain):
    costs = []
    for start, stop in ((0, 700), (700, 2800)):
        plain.remember_many({"id": f"n{n}", "text": f"Acme shipped crate {n}."} for n in range(start, stop))
        costs.append(plain.recall("What did Acme ship?", min_activation=0).cost)
    assert costs[1].candidates <= 1.2 * costs[0].candidates
    assert costs[1].edges <= 2 * costs[0].edges + 600


def test_switching_off_a_group_removes_its_term(store):
    store.remember_many([FILM, DIRECTOR, RIVAL])
    result = store.recall(CUE, min_activation=0, strategy={"name": "guided", "without": ["ties"]})
    assert result.hits
    assert all("ties" not in hit.terms for hit in result.hits)


def test_the_shipped_weights_say_what_they_were_fitted_on_and_survive_a_round_trip(tmp_path):
    shipped().save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(SHIPPED.read_text())
    assert sum(shipped().fitted_on["cues"].values()) > 1000


@pytest.mark.parametrize("content", ["", "[]", '{"weights": {"no_such_term": {"always": 1}}}'])
def test_a_bad_weights_file_is_named(tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(EvocantError, match=r"bad\.json"):
        Policy.load(tmp_path / "bad.json")


@pytest.mark.parametrize("support", [{}, [], {"embedded": {}, "unembedded": {"bias": "high"}}])
def test_weights_that_cannot_judge_support_are_refused_before_a_recall(tmp_path, support):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SHIPPED.read_text()) | {"support": support}))
    with pytest.raises(EvocantError):
        Policy.load(tmp_path / "bad.json")


def test_very_sure_steps_leave_activations_finite(plain):
    plain.remember_many([FILM, DIRECTOR, RIVAL])
    weights = shipped().weights.copy()
    weights[0, list(GROUP_OF).index("bias")] = 1000
    strategy = {"name": "guided", "weights": replace(shipped(), weights=weights)}
    hits = plain.recall(CUE, min_activation=0, strategy=strategy).hits
    assert [hit.activation for hit in hits] == pytest.approx([1, 1, 1])
    assert all(math.isfinite(value) for hit in hits for value in hit.terms.values())


def test_a_memory_that_only_its_date_explains_is_not_said_to_match_by_meaning(plain):
    plain.remember("The kiln cracked.", id="june", at="2026-06-10", thread="studio")
    plain.remember("It is mended.", id="later", at="2026-10-10", thread="studio")
    hits = plain.recall("Anything in June?", now="2026-12-01", min_activation=0).hits
    assert {hit.id: hit.path[-1].via for hit in hits} == {"june": "time", "later": "turn"}


def test_a_path_from_a_given_seed_says_so(plain):
    plain.remember_many([FILM, DIRECTOR])
    hits = plain.recall("Anything else?", min_activation=0, strategy={"name": "guided", "seeds": ["film"]}).hits
    assert [step.via for step in hits[1].path] == ["seed", "name"]


def test_load_order_does_not_decide_which_of_thousands_of_ties_are_kept(plain):
    names = [f"Port {word}" for word in ("Alder", "Birch", "Cedar", "Damson", "Elm")]
    records = [{"id": "tour", "text": f"The ferry calls at {', at '.join(names)}."}]
    records += [{"id": f"{name}{n}", "text": f"The ferry {n} left {name}."} for name in names for n in range(500)]
    found = []
    for namespace, ordered in (("forward", records), ("backward", records[::-1])):
        handle = plain.scoped(namespace=namespace)
        handle.remember_many(ordered)
        strategy = {"name": "guided", "seeds": ["tour"], "width": 64, "hops": 2}
        found.append(ids(handle.recall("ferry", min_activation=0, limit=65, strategy=strategy)))
    assert found[0] == found[1]

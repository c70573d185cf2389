"""Chains of evidence: by typed links, and through plain text."""

import random
from itertools import pairwise

import pytest

from evocant import Evocant

WHY = "Why was Project Heron cancelled?"
CHAIN = [
    {
        "id": "client-lost",
        "at": "2025-01-14",
        "text": "Brightwater Mills has taken its contract to a rival after eleven years with us.",
    },
    {
        "id": "forecast",
        "at": "2025-02-03",
        "text": "The Spring Revenue Outlook is down by a fifth, because Brightwater Mills will not renew.",
    },
    {
        "id": "budget",
        "at": "2025-02-24",
        "text": "The Lindqvist Spending Review cuts research money by a third, following the Spring Revenue Outlook.",
    },
    {
        "id": "cancelled",
        "at": "2025-03-10",
        "text": "Project Heron is cancelled with effect from today, as a result of the Lindqvist Spending Review.",
    },
]
NEAR_MISSES = [
    {"id": "status", "at": "2025-01-20", "text": "Project Heron is on schedule, and the prototype passed its tests."},
    {"id": "lunch", "at": "2025-02-11", "text": "The Project Heron team lunch was cancelled, as the cook is ill."},
    {"id": "osprey", "at": "2024-11-05", "text": "Project Osprey was cancelled when its supplier went bankrupt."},
]
IN_CAUSAL_ORDER = [step["id"] for step in CHAIN]


def unrelated(count):
    choose = random.Random(count).choice
    who = ["The gardener", "A ferry pilot", "The choir", "Our neighbour", "A locksmith", "The librarian", "A potter"]
    did = ["repaired", "painted", "measured", "borrowed", "photographed", "carried", "cancelled", "reviewed"]
    what = ["a wooden gate", "the brass lantern", "an old atlas", "the fishing nets", "a school project", "a kiln"]
    parts = ["bar", "ken", "mor", "tal", "wic", "sol", "dun", "fen", "gar", "hol", "lin", "pem", "ros", "yar"]
    for number in range(count):
        place = "".join(choose(parts) for _ in range(3)).capitalize()
        yield {"id": f"other-{number}", "text": f"{choose(who)} {choose(did)} {choose(what)} near {place}."}


def linked(steps, relation="caused_by"):
    pairs = pairwise(steps)
    return [steps[0], *(step | {"links": [{"relation": relation, "target": cause["id"]}]} for cause, step in pairs)]


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize(("model", "crowd"), [({"embedder": None}, 4000), ({}, 200)], ids=["words", "model"])
def test_all_four_steps_of_a_cancellation_come_back_in_causal_order(tmp_path, model, crowd):
    with Evocant(tmp_path / "store.db", **model) as memory:
        memory.remember_many([*unrelated(crowd), *NEAR_MISSES])
        for steps in (linked(CHAIN), CHAIN):
            memory.remember_many(steps)
            result = memory.recall(WHY)
            assert len(result.hits) <= 8
            assert set(IN_CAUSAL_ORDER) <= set(ids(result)), f"with {len(result.links)} links"
            assert [id for id in ids(result) if id in IN_CAUSAL_ORDER] == IN_CAUSAL_ORDER[::-1]
            root = result.hits[ids(result).index("client-lost")]
            assert [step.id for step in root.path][-4:] == IN_CAUSAL_ORDER[::-1]
            assert all(step.through for step in root.path)
            places = [result.to_context().index(f"\n[{id}]") for id in IN_CAUSAL_ORDER]
            assert places == sorted(places)


def strangers(count):
    words = ["quartz", "meadow", "violin", "saffron", "glacier", "pigeon", "cobalt", "thimble", "walrus", "ember"]
    return [{"id": word, "text": f"{word} {word[::-1]}"} for word in words[:count]]


@pytest.mark.parametrize("relation", ["caused_by", "Supported By", "depends_on"])
def test_a_why_cue_follows_links_to_the_root_past_four_steps(plain, relation):
    steps = [*strangers(7), {"id": "outage", "text": "The checkout outage began at noon."}]
    plain.remember_many([*linked(steps, relation), *unrelated(40)])
    result = plain.recall("Why did the checkout outage begin?")
    assert ids(result) == [step["id"] for step in reversed(steps)]
    assert {(step.via, step.backward) for step in result.hits[-1].path[1:]} == {("link", False)}
    assert len(result.links) == 7
    assert result.to_context().index("\n[quartz]") < result.to_context().index("\n[outage]")
    assert "quartz" not in ids(plain.recall("When did the checkout outage begin?"))


def test_a_circle_of_causes_ends(plain):
    plain.remember_many(linked([*strangers(2), {"id": "outage", "text": "The checkout outage began at noon."}]))
    plain.link("quartz", "caused_by", "outage")
    result = plain.recall("Why did the checkout outage begin?")
    assert sorted(ids(result)) == ["meadow", "outage", "quartz"]
    assert result.to_context().count("\n> ") == 3


def test_part_of_leads_up_and_down(plain):
    goal = {"id": "goal", "text": "Halve the carbon footprint."}
    plain.remember_many(linked([goal, {"id": "episode", "text": "Warehouse refit."}, *strangers(1)], "part_of"))
    hits = {hit.id: hit for hit in plain.recall("warehouse refit").hits}
    assert [(hits[id].path[-1].through, hits[id].path[-1].backward) for id in ("goal", "quartz")] == [
        ("part_of", False),
        ("part_of", True),
    ]


def activations(memory, cue, **options):
    return {hit.id: hit.activation for hit in memory.recall(cue, min_activation=0, limit=50, **options).hits}


@pytest.mark.parametrize(
    ("favoured", "other"),
    [
        ({"strength": 1.0}, {"strength": 0.2}),
        ({}, {"confidence": 0.3}),
        ({"description": "who insures it"}, {"description": "who cleans it"}),
        ({"relation": "insured_by"}, {"relation": "cleaned_by"}),
    ],
)
def test_strength_confidence_and_the_words_of_a_link_steer_the_walk(plain, favoured, other):
    links = [
        {"relation": "references", "target": id} | fields for id, fields in (("quartz", favoured), ("meadow", other))
    ]
    plain.remember_many([*strangers(2), {"id": "barge", "text": "The river barge.", "links": links}])
    found = activations(plain, "Who insures the river barge?")
    assert found["quartz"] > 1.5 * found["meadow"]


def test_a_bidirectional_link_is_as_strong_from_its_target(plain):
    plain.remember_many([*strangers(2), {"id": "barge", "text": "The river barge."}])
    plain.link("quartz", "moored_with", "barge", bidirectional=True)
    plain.link("meadow", "moored_with", "barge")
    found = activations(plain, "river barge")
    assert found["quartz"] > 1.25 * found["meadow"]


def test_links_are_a_term_that_can_be_switched_off(plain):
    plain.remember_many(linked([*strangers(1), {"id": "barge", "text": "The river barge sank."}]))
    assert plain.recall("Why did the river barge sink?").hits[1].terms["links"] > 0
    assert ids(plain.recall("Why did the river barge sink?", strategy={"without": ["links"]})) == ["barge"]


def test_a_repeat_of_a_memory_does_not_hide_its_links(plain):
    sank = "The river barge sank."
    plain.remember_many(linked([*strangers(1), {"id": "barge", "text": sank}]))
    plain.remember_many({"id": f"repeat-{number}", "text": sank} for number in range(20))
    result = plain.recall("Why did the river barge sink?")
    assert ids(result) == ["barge", "quartz"]
    assert [step.id for step in result.hits[1].path] == ["barge", "quartz"]


def test_the_steps_of_a_hit_are_kept_within_the_limit(plain):
    plain.remember_many([*linked(CHAIN), *NEAR_MISSES, *unrelated(60)])
    for limit in range(2, 9):
        result = plain.recall(WHY, limit=limit)
        assert 0 < len(result.hits) <= limit
        assert {step.id for hit in result.hits for step in hit.path} <= set(ids(result))


def test_a_chain_of_causes_without_evidence_comes_back_whole(plain):
    steps = [*strangers(6), {"id": "outage", "text": "The checkout outage began at noon."}]
    plain.remember_many([*steps, *unrelated(40)])
    for cause, step in pairwise(steps):
        plain.link(step["id"], "caused_by", cause["id"])
    assert ids(plain.recall("Why did the checkout outage begin?")) == [step["id"] for step in reversed(steps)]


def test_a_cause_without_evidence_does_not_displace_a_supported_chain(plain):
    plain.remember_many([*CHAIN, *NEAR_MISSES, *strangers(1), *unrelated(200)])
    plain.link("cancelled", "caused_by", "quartz")
    alleged = activations(plain, WHY)
    assert alleged["quartz"] < min(alleged[id] for id in IN_CAUSAL_ORDER)
    plain.link("cancelled", "caused_by", "quartz", evidence=["cancelled"])
    assert activations(plain, WHY)["quartz"] > 3 * alleged["quartz"]

import numpy as np
import pytest

from evocant import Attention, EvocantError
from evocant.recall import state
from evocant.recall.options import Options

VENUES = {
    "cheap": "The offsite could be at the village hall, which costs almost nothing and saves money.",
    "access": "The offsite could be at the library, which has wheelchair ramps and lifts throughout.",
    "view": "The offsite could be at the lighthouse, which has a splendid view over the sea.",
}
WHERE = "Where could the offsite be?"
APPROVALS = {
    "ledger": "The ledger moves to PostgreSQL to end write contention.",
    "ledger-ok": "Priya approved the PostgreSQL plan for the ledger.",
    "canteen": "The canteen switches to oat milk from Monday.",
    "canteen-ok": "Tomas approved the oat milk order for the canteen.",
    "plants-ok": "Wen approved the ferns.",
    "otters": "Otters sleep holding hands.",
}


@pytest.fixture(params=["memory", "plain"])
def store(request):
    return request.getfixturevalue(request.param)


def filled(memory, texts, **fields):
    memory.remember_many({"id": id, "text": text, **fields.get(id, {})} for id, text in texts.items())
    return memory


def first(memory, cue, **options):
    return memory.recall(cue, **options).hits[0]


def situation(memory, **options):
    return memory.recaller.situation(WHERE, Options.of(options))


def test_with_no_state_there_are_no_influences(plain):
    filled(plain, VENUES, cheap={"at": "1999-01-01"})
    assert situation(plain, goals=[], attention=[], noise=0).influences == ()


def test_the_same_cue_evokes_what_the_goal_needs(store):
    filled(store, VENUES)
    for goal, wanted in {"save money": "cheap", "wheelchair access": "access", "a sea view": "view"}.items():
        hit = first(store, WHERE, goals=goal)
        assert (hit.id, hit.terms["goal"] > 0) == (wanted, True)


def test_priority_decides_between_goals(store):
    filled(store, VENUES)
    for money, wanted in ((1.0, "cheap"), (0.1, "access")):
        goals = [{"text": "save money", "priority": money}, {"text": "wheelchair ramps", "priority": 1.1 - money}]
        assert first(store, WHERE, goals=goals).id == wanted


@pytest.mark.parametrize("goal", ["q3", {"tags": ["q3"]}, "aim"])
def test_a_goal_can_be_a_tag_or_a_stored_memory(store, goal):
    filled(store, VENUES, view={"tags": ["q3"]})
    store.remember("Raise morale.", id="aim", kind="goal", tags=["q3"])
    assert first(store, WHERE, goals=[goal]).id == "view"


def test_a_goal_seeds_what_the_cue_does_not_match(plain):
    filled(plain, VENUES).remember("Two colleagues use a wheelchair.", id="need")
    hits = {hit.id: hit for hit in plain.recall(WHERE, goals="colleagues", min_activation=0).hits}
    assert hits["need"].activation > 0
    assert hits["need"].terms["goal"] > 0


def test_a_hidden_id_as_state_acts_like_an_absent_one(plain):
    ana = filled(plain, VENUES).scoped(reader="ana")
    before = ana.recall(WHERE, goals="aim", attention=["aim"])
    plain.remember("We need wheelchair ramps.", id="aim", readers=["ben"], importance=1.0)
    assert ana.recall(WHERE, goals="aim", attention=["aim"]) == before


@pytest.mark.parametrize("subject", ["ledger", "canteen"])
def test_a_follow_up_is_answered_from_attention(store, subject):
    filled(store, APPROVALS)
    held = Attention()
    held.add(store.recall(APPROVALS[subject], limit=1))
    for attention in (held, [subject], [f"Tell me about the {subject}"]):
        hit = first(store, "and who approved it?", attention=attention)
        assert (hit.id, hit.terms["attention"] > 0) == (f"{subject}-ok", True)
    assert len(held) == 1


def test_attention_fades_so_the_latest_subject_wins(store):
    filled(store, APPROVALS)
    assert first(store, "and who approved it?", attention=["ledger", "canteen"]).id == "canteen-ok"
    assert first(store, "and who approved it?", attention=["canteen", "ledger"]).id == "ledger-ok"
    assert Attention(["a", "b", "c"], span=2).weights() == {"c": 1.0, "b": 0.5}


def test_attention_supports_a_bare_follow_up_but_not_a_change_of_subject(store):
    filled(store, APPROVALS)
    assert store.recall("and why?", attention=["ledger"]).support >= 0.6
    assert first(store, "and why?", attention=["ledger"]).id.startswith("ledger")
    aside = "What is the capital of Mongolia?"
    assert store.recall(aside, attention=["ledger"]).support == store.recall(aside).support
    assert first(store, "How do otters sleep?", attention=["ledger"]).id == "otters"


def test_mood_favours_memories_that_feel_the_same(plain):
    filled(plain, VENUES, cheap={"emotion": {"valence": -0.8}}, view={"emotion": {"valence": 0.8}})
    assert [first(plain, WHERE, mood={"valence": valence}).id for valence in (-0.8, 0.8)] == ["cheap", "view"]
    assert "mood" not in next(h for h in plain.recall(WHERE, mood={"valence": 1}).hits if h.id == "access").terms


def test_importance_raises_and_decay_lowers_within_a_bound(plain):
    filled(plain, VENUES, view={"importance": 1.0}, access={"decay": 1.0, "at": "1950-01-01"})
    levels = {hit.id: hit.terms.get("base_level", 0) for hit in plain.recall(WHERE, min_activation=0).hits}
    assert levels == pytest.approx({"view": 1.0, "cheap": 0, "access": -1.5})
    assert first(plain, "wheelchair ramps at the library").id == "access"


@pytest.mark.parametrize("now", ["2000-01-01", None, "2200-01-01"])
def test_successful_use_never_scores_below_no_use(plain, now):
    filled(plain, VENUES, access={"decay": 1.0, "at": "1990-01-01"}).feedback("other", helpful=["access", "view"])

    def levels(**options):
        return {
            h.id: h.terms.get("base_level", 0) for h in plain.recall(WHERE, now=now, min_activation=0, **options).hits
        }

    used, unused = levels(), levels(learned=False)
    assert all(used[id] >= unused[id] for id in VENUES)


def test_noise_is_seeded_and_bounded(plain):
    filled(plain, VENUES)
    results = [plain.recall(WHERE, noise={"amount": 3, "seed": seed}) for seed in range(12)]
    assert results[0] == plain.recall(WHERE, noise=3)
    assert len({result.hits[0].id for result in results}) > 1
    assert all(abs(hit.terms["noise"]) <= 3 for result in results for hit in result.hits)


def test_each_term_can_be_switched_off(plain):
    before = filled(plain, VENUES).recall(WHERE).hits
    plain.feedback(WHERE, helpful="view")
    off = {"name": "guided", "without": ["goal", "attention", "noise", "utility", "base_level"]}
    assert plain.recall(WHERE, goals="money", attention=["view"], noise=1, strategy=off).hits == before


def test_goal_tags_and_mood_scale_links(plain):
    filled(plain, VENUES, view={"emotion": {"valence": 1}})
    plain.link("cheap", "references", "access", tags=["safety"], strength=0.8)
    plain.link("cheap", "references", "view")

    def scales(**options):
        now = situation(plain, **options)
        return state.link_scale(now, now.view.edges(int(now.view.find(["cheap"])[0])))

    assert np.array_equal(scales(), [1, 1])
    assert np.allclose(scales(goals={"text": "Improve safety", "priority": 0.5}), [1.25, 1])
    assert np.allclose(scales(mood={"valence": 1}), [1, 1.25])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goals": [{"text": "x", "priority": 2}]}, "priority"),
        ({"goals": [{"priority": 1}]}, "text"),
        ({"goals": ["x"] * 33}, "limit"),
        ({"goals": [7]}, "goal"),
        ({"mood": {"valence": -2}}, "valence"),
        ({"mood": "sad"}, "emotion"),
        ({"attention": [7]}, "attention"),
        ({"noise": -1}, "noise"),
        ({"learned": "no"}, "learned"),
        ({"half_life": 0}, "half_life"),
    ],
)
def test_state_out_of_range_is_refused(plain, options, message):
    with pytest.raises(EvocantError, match=message):
        plain.recall(WHERE, **options)

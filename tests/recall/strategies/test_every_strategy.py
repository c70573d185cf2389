import random
from dataclasses import fields
from itertools import pairwise

import pytest

from evocant import Evocant, EvocantError
from evocant.recall import STRATEGIES, strategies

PROPAGATING = ["neighbourhood", "pagerank", "spreading", "conditioned", "cascade"]
TRAVERSING = [*PROPAGATING, "fanning"]
OTHERS = [name for name in STRATEGIES if name != "guided"]
PEOPLE = ["Ada Brook", "Omar Vance", "Lin Teague", "Ravi Stone", "Mara Quill", "Jon Pike"]
WORDS = "ledger cache deploy outage budget hiring schema backup latency invoice".split()  # noqa: SIM905


def workplace(seed, size, prefix):
    chance = random.Random(seed)
    return [
        {
            "id": f"{prefix}{number}",
            "text": f"{chance.choice(PEOPLE)} told {chance.choice(PEOPLE)} of {' '.join(chance.sample(WORDS, 3))}.",
            "title": chance.choice([None, None, None, *PEOPLE[:1]]),
            "thread": chance.choice([None, "one", "two"]),
            "at": f"2026-01-01T{number // 60:02}:{number % 60:02}:{seed:02}",
            "links": [
                {"relation": "references", "target": f"m{target}", "bidirectional": target % 3 == 0}
                for target in chance.sample(range(size), 3)
                if target != number
            ],
        }
        for number in range(size)
    ]


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """One store loaded at once, and one with the same visible memories, shuffled among hidden ones, in pieces."""
    folder, shown = tmp_path_factory.mktemp("twins"), workplace(0, 90, "m")
    mixed = shown + [each | {"readers": ["board"]} for each in workplace(1, 90, "h")]
    random.Random(0).shuffle(mixed)
    with Evocant(folder / "a.db", embedder=None) as alone, Evocant(folder / "b.db", embedder=None) as among:
        alone.remember_many(shown)
        for start, end in pairwise([0, 130, 170, 180]):
            among.remember_many(mixed[start:end])
            among.recall("ledger", strategy="lexical")
        yield alone, among.scoped(reader="staff")


@pytest.mark.parametrize(
    "strategy", [*OTHERS, *({"name": name, "width": 2, "nodes": 7} for name in PROPAGATING)], ids=str
)
def test_neither_load_order_nor_hidden_memories_change_a_result(twins, strategy):
    for cue in ("ledger outage", "What did Ada Brook say of the budget?", "Jon Pike"):
        one, two = (memory.recall(cue, strategy=strategy, limit=25, min_activation=0) for memory in twins)
        assert [(h.id, h.activation, h.terms, h.path) for h in one.hits] == [
            (h.id, h.activation, h.terms, h.path) for h in two.hits
        ]
        assert one.cost == two.cost


@pytest.mark.parametrize("name", [name for name in OTHERS if name != "dense"])
def test_every_hit_has_terms_and_a_path_from_the_cue(twins, name):
    hits = twins[0].recall("ledger outage", strategy=name, limit=20, min_activation=0).hits
    assert len(hits) == 20
    for hit in hits:
        ids = [step.id for step in hit.path]
        assert hit.terms
        assert 0 <= hit.activation <= 1
        assert [step.origin for step in hit.path] == [None, *ids[:-1]]
        assert (ids[-1], len(set(ids))) == (hit.id, len(ids))


@pytest.fixture
def tied(plain):
    """A memory with one neighbour of each kind, none of which shares a word with the cue 'billing outage'."""
    plain.remember_many({"text": f"unrelated note {number}"} for number in range(30))
    plain.remember("the billing outage was traced by Mara Quill", id="start", thread="t")
    plain.remember("that explains it", id="turn", thread="t")
    plain.remember("she keeps the certificates", id="name", title="Mara Quill")
    plain.remember("a key had expired", id="link")
    plain.link("start", "caused_by", "link")
    return plain


@pytest.mark.parametrize("name", TRAVERSING)
def test_links_names_and_turns_are_all_followed(tied, name):
    hits = tied.recall("billing outage", strategy=name, limit=4, min_activation=0).hits
    assert {hit.id: (hit.path[-1].origin, hit.path[-1].via, hit.path[-1].through) for hit in hits} == {
        "start": (None, "words", "billing, outage"),
        "link": ("start", "link", "caused_by"),
        "name": ("start", "name", "Mara Quill"),
        "turn": ("start", "turn", ""),
    }


@pytest.mark.parametrize("name", PROPAGATING)
def test_a_setting_chooses_the_ties(tied, scores, name):
    for kind in ("link", "name", "turn"):
        assert set(scores(name, "billing outage", ties=[kind + "s"])[0]) == {"start", kind}


def test_rerank_does_not_traverse(tied, scores):
    assert "link" not in scores("rerank", "billing outage")[0]


@pytest.mark.parametrize("name", OTHERS)
def test_given_seeds_replace_those_of_the_cue(tied, name):
    strategy = {"name": name, "seeds": ["absent", "link"]}
    hits = tied.recall("unrelated note", strategy=strategy, min_activation=0.001).hits
    assert {hit.path[0].id for hit in hits} == {"link"}


@pytest.mark.parametrize("name", OTHERS)
def test_nothing_to_start_from_is_no_error(plain, name):
    assert plain.recall("anything", strategy=name).abstained
    plain.remember("the ledger moved")
    for cue in ("zebra", "the of", "?"):
        assert plain.recall(cue, strategy=name).abstained
        plain.recall(cue, strategy={"name": name, "seeds": []}, min_activation=0)


@pytest.mark.parametrize("name", TRAVERSING)
def test_work_at_a_hub_is_bounded_and_reported(web, name):
    memory = web(1500, [(0, 1, 1.0)] + [(0, leaf, 0.5) for leaf in range(2, 1500)])
    recall = memory.recall("item", strategy={"name": name, "seeds": ["0"]}, limit=2, min_activation=0)
    assert {hit.id for hit in recall.hits} == {"0", "1"}
    assert recall.cost.candidates < 100
    assert "width" in recall.cost.truncated


def test_a_name_that_is_everywhere_leads_only_to_its_subject(plain, scores):
    plain.remember_many({"id": str(n), "text": f"ticket {n} came from Acme", "title": f"t{n}"} for n in range(100))
    plain.remember("our oldest customer", id="about", title="Acme")
    found, truncated = scores("neighbourhood", seeds=["0"])
    assert (set(found), truncated) == ({"0", "about"}, ("hubs",))


def test_the_graph_grows_past_its_first_room(web, random_links, scores):
    web(200, random_links(0, 200, 5000))
    found, truncated = scores("pagerank", seeds=["0"], nodes=200, width=200, tolerance=1e-9)
    assert (len(found), truncated) == (200, ())
    assert sum(found.values()) == pytest.approx(1)


@pytest.mark.parametrize("name", [*TRAVERSING, "rerank"])
def test_authority_breaks_a_tie(plain, name):
    plain.remember("the limit is 10", id="guess", confidence=0.3)
    plain.remember("the limit is 20", id="checked", verified=True)
    hits = plain.recall("limit", strategy=name, min_activation=0).hits
    assert [hit.id for hit in hits] == ["checked", "guess"]
    assert hits[0].terms["authority"] > 0 > hits[1].terms["authority"]


def test_a_goal_strengthens_the_links_that_carry_its_tag(web):
    memory = web(3, [(0, 1, 0.5)])
    memory.link("0", "references", "2", strength=0.5, tags=["audit"])
    hits = memory.recall("item", strategy={"name": "cascade", "seeds": ["0"]}, goals=["audit"], min_activation=0).hits
    assert hits[1].id == "2"
    assert hits[1].terms["links"] > hits[2].terms["links"] == 0.5


def test_each_seeder_starts_from_its_own_evidence(memory):
    memory.remember("The automobile would not start this morning.", id="meaning")
    memory.remember("Trouble is the name of a board game.", id="words")
    memory.remember("Quarterly invoices are due on Friday.", id="neither")

    def seeds(seeder, starts):
        strategy = strategies.Neighbourhood(seeder=seeder, starts=starts, hops=0)
        return {
            hit.id for hit in memory.recall("car trouble", strategy=strategy, min_activation=0).hits if hit.activation
        }

    assert seeds("lexical", 2) == {"words"}
    assert "meaning" in seeds("embedding", 2)
    assert seeds("hybrid", 2) == {"words", "meaning"}


def test_with_no_model_the_embedding_seeder_uses_words(tied, scores):
    assert "start" in scores("spreading", "billing outage", seeder="embedding")[0]


@pytest.mark.parametrize("name", OTHERS)
def test_every_setting_is_checked_and_named_when_wrong(name):
    settings = type(strategies.strategy("strategy", name))
    assert getattr(strategies, settings.__name__) is settings
    for field in fields(settings):
        with pytest.raises(EvocantError, match=field.name):
            settings(**{field.name: -1.5})


def test_a_misspelt_setting_is_refused_with_a_hint(plain):
    with pytest.raises(EvocantError, match="Did you mean 'damping'"):
        plain.recall("ledger", strategy={"name": "pagerank", "dampening": 0.5})


def test_the_terms_of_a_fanning_step_are_those_it_was_scored_with_although_the_pool_grew(twins):
    def first_steps(hops):
        settings = {"name": "fanning", "pool": 1, "seeds": ["m1", "m2"], "hops": hops}
        hits = twins[0].recall("Ada Brook ledger outage", strategy=settings, min_activation=0, limit=50).hits
        return {hit.id: hit.terms for hit in hits if hit.terms and "cost" not in hit.terms}

    short, long = first_steps(1), first_steps(3)
    assert long
    assert all(terms == short[id] for id, terms in long.items())

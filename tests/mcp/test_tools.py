import asyncio
import re

import pytest
from mcp import Client

from evocant import demo
from evocant.mcp import Access, build
from evocant.model.rendering import tokens


@pytest.fixture
def call(plain):
    async def talk(name, arguments):
        async with Client(build(lambda _: Access(plain))) as client:
            return await client.call_tool(name, arguments)

    return lambda name, **arguments: asyncio.run(talk(name, arguments))


def spent(result):
    return tokens(result.model_dump_json(include={"content", "structured_content"}, exclude_none=True))


@pytest.mark.parametrize("budget", [400, 1000, 4000])
@pytest.mark.parametrize("filler", ['The "tide" rose again. ', "潮水又涨了。"])
def test_every_reply_fits_its_budget_and_following_it_gives_every_hit(call, plain, budget, filler):
    plain.remember_many({"id": f"log-{n}", "text": f"Harbour log {n}. {filler * 400}"} for n in range(20))
    seen, offset = [], 0
    while offset is not None:
        result = call("recall", cue="harbour log", limit=20, min_activation=0, max_tokens=budget, offset=offset)
        assert spent(result) <= budget
        seen += [hit["id"] for hit in result.structured_content["hits"]]
        more = re.search(r"offset=(\d+)", result.structured_content.get("next", ""))
        offset = int(more[1]) if more else None
    assert seen == [hit.id for hit in plain.recall("harbour log", limit=20, min_activation=0).hits]
    assert len(seen) == 20


def test_a_long_memory_is_read_to_its_end_in_parts(call, plain):
    text = " ".join(f"Line {n} of the ledger." for n in range(800))
    plain.remember(text, id="ledger")
    read, start = "", 0
    while start is not None:
        result = call("explore", id="ledger", start=start, max_tokens=2000)
        assert spent(result) <= 2000
        memory = result.structured_content["memory"]
        read += memory["text"]
        start = int(re.search(r"start=(\d+)", memory["next"])[1]) if "next" in memory else None
    assert read == text


def test_a_budget_too_small_for_one_hit_says_what_to_ask_for(call, plain):
    plain.remember("The ferry leaves at nine.", id="x" * 1000)
    refusal = call("recall", cue="ferry", max_tokens=200)
    enough = int(re.search(r"again with max_tokens=(\d+)", refusal.content[0].text)[1])
    assert call("recall", cue="ferry", max_tokens=enough).structured_content["hits"]


def test_replies_mark_what_is_replaced_disputed_or_unknown(call, plain):
    demo.load(plain)
    payments = call("recall", cue="Do card payments go through Paylane?", min_activation=0).structured_content
    assert any(hit["id"] == "adr-3" and hit["superseded_by"] for hit in payments["hits"])
    assert call("recall", cue="cold room temperature").structured_content["hits"][0]["contradicted_by"]
    unknown = call("recall", cue="Who composed Turandot?").structured_content
    assert unknown["abstained"] and unknown["reason"]


@pytest.mark.parametrize(
    ("name", "arguments", "says"),
    [
        ("recall", {"query": "x"}, "has no field 'query'"),
        ("recall", {"cue": "x", "limit": 0}, "limit"),
        ("remember", {"text": "x", "at": "soon"}, "ISO 8601"),
        ("remember", {"text": "x", "links": [{"relation": "follows"}]}, "links.0.target"),
        ("forget", {"ids": []}, "ids"),
        ("add", {"path": "notes"}, "must be one of remember"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(call, plain, name, arguments, says):
    result = call(name, **arguments)
    assert result.is_error and says in result.content[0].text
    assert len(plain) == 0


def test_empty_optional_arguments_count_as_left_out_but_empty_readers_do_not(call, plain):
    assert not call("remember", text="The ferry leaves at nine.", id="", at="", tags="").is_error
    assert call("recall", cue="ferry", as_of="", strategy="", where="").structured_content["hits"]
    assert call("remember", text="Salaries.", readers="").is_error
    assert len(plain) == 1


def test_lists_and_objects_may_arrive_as_json_text(call, plain):
    links = '[{"relation": "follows", "target": "b"}]'
    call("remember", id="a", text='["x"]', tags='["sea", "boat"]', readers='["ann"]', metadata='{"n": 1}', links=links)
    stored = plain.get("a")
    assert (stored.text, set(stored.tags), stored.readers) == ('["x"]', {"sea", "boat"}, ("ann",))
    assert (stored.metadata, stored.links[0].target) == ({"n": 1}, "b")
    assert call("forget", ids='["a"]').structured_content == {"forgotten": 1}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("remember", {"text": "Ten.", "links": [{"relation": "supersedes", "target": "made-up"}]}),
        ("link", {"source": "a", "relation": "supersedes", "target": "made-up"}),
        ("forget", {"ids": ["a", "made-up"]}),
    ],
)
def test_an_id_that_names_nothing_is_pointed_out(call, plain, name, arguments):
    plain.remember("Nine.", id="a")
    assert call(name, **arguments).structured_content["warning"].startswith("There is no memory 'made-up'.")

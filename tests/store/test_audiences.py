import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evocant.model import AccessError, Link, Memory, NotFoundError, Where
from evocant.store import Source, admits


def derived(id, *sources, **fields):
    return Memory(f"about {id}", id=id, links=[Link("derived_from", source) for source in sources], **fields)


def seen(data):
    return [memory.id for memory in data.list()]


@pytest.fixture
def bo(store):
    return store.namespace("team", ("bo",))


def test_an_outsider_finds_no_trace_of_a_secret_between_two_open_memories(data, bo):
    data.write([Memory("open", id="a", links=[Link("follows", "absent"), Link("follows", "secret")]), derived("b")])
    data.write([Memory("classified", id="secret", readers=["ines"], links=[Link("follows", "b")])])
    data.link([Link("part_of", "b", source="a", evidence=("secret",)), Link("part_of", "a", source="secret")])
    assert (bo.get("secret"), bo.history("secret"), bo.links("b"), seen(bo)) == (None, [], [], ["a", "b"])
    assert [link.target for link in bo.links("a")] == ["absent", "secret"]
    assert len(bo.links("secret")) == len(bo.links("absent")) == 1
    assert bo.counts() == {"memories": 2, "versions": 2, "links": 2}
    assert "classified" not in str(list(bo.dump())) and len(list(bo.dump())) == 2


def test_a_reader_cannot_change_what_it_cannot_see(data, bo):
    data.write(
        [Memory("classified", id="secret", kind="k", readers=["ines"], links=[Link("follows", "a")]), derived("a")]
    )
    data.link([Link("part_of", "b", source="a", evidence=("secret",))])
    before = list(data.dump())
    with pytest.raises(AccessError):
        bo.write([Memory("mine", id="secret")])
    with pytest.raises(AccessError):
        bo.restore([{"memory": {"id": "secret", "text": "classified", "readers": ["bo"]}}])
    assert bo.forget(["secret"]) == bo.forget([], Where.of({"kind": "k"})) == bo.unlink("secret") == bo.unlink("a") == 0
    assert list(data.dump()) == before
    bo.link([Link("part_of", "b", source="a", strength=0.1)])
    assert (len(bo.links("b")), len(data.links("b"))) == (1, 2)


def test_hidden_and_absent_ids_are_refused_in_the_same_words(data, bo):
    data.write([Memory("classified", id="secret", readers=["ines"]), derived("a")])
    for call in [
        lambda id: bo.write([derived("mine", id)]),
        lambda id: bo.link([Link("derived_from", id, source="a")]),
        lambda id: bo.link([Link("follows", "a", source=id)]),
        lambda id: bo.link([Link("follows", "b", source="a", evidence=(id,))]),
        lambda id: bo.log.append({}, [id]),
    ]:
        messages = set()
        for id in ("secret", "absent"):
            with pytest.raises(NotFoundError) as raised:
                call(id)
            messages.add(str(raised.value).replace(id, "ID"))
        assert len(messages) == 1
    assert data.change() == 1


def test_a_reader_writes_for_itself_and_may_revise_what_awaits_a_source(data, bo):
    bo.write([derived("note")])
    assert data.get("note").readers == ("bo",)
    data.write([derived("summary", "to-come")])
    bo.write([derived("summary", "to-come", title="Revised")])
    assert (data.get("summary").version, data.get("summary").readers) == (2, ("*",))


def test_a_cycle_through_a_hidden_memory_is_not_given_away(data, bo):
    data.write([Memory("x", id="secret", readers=["ines"], links=[Link("supersedes", "a")]), derived("a")])
    assert bo.link([Link("supersedes", "secret", source="a")])


def test_a_derived_memory_follows_its_sources_even_one_that_arrives_later(data, bo):
    data.write([derived("digest", "summary"), derived("summary", "source")])
    assert seen(bo) == ["digest", "summary"]
    data.write([derived("source", readers=["ines"])])
    assert seen(bo) == []
    data.write([derived("source", readers=["ines", "bo"])])
    assert (seen(bo), len(bo.history("source"))) == (["digest", "source", "summary"], 2)
    data.write([derived("source", readers=["ines"])])
    data.unlink("summary")
    assert seen(bo) == ["digest", "summary"]
    assert [memory.version for memory in bo.history("summary")] == [2]  # the first is still made of the secret


def test_sync_state_and_extractions_of_hidden_memories_are_hidden(data, bo):
    data.write([derived("secret", readers=["ines"]), derived("a")])
    data.sources.upsert(Source("/notes", f"{id}.md", 1, 2, "d", (id,)) for id in ("a", "secret"))
    data.extractions.put("secret", "k", "claims")
    bo.extractions.put("secret", "k", "forged")
    bo.sources.delete("/notes", ["secret.md"])
    assert (list(bo.sources.read("/notes")), bo.sources.holding(["secret"])) == (["a.md"], [])
    assert bo.extractions.get("secret", "k") is None
    assert (len(data.sources.read("/notes")), data.extractions.get("secret", "k")) == (2, "claims")


def test_interleaved_namespaces_share_nothing(store, rows):
    spaces = {name: store.namespace(name) for name in ("north", "North", "south")}
    for step in [
        lambda name, data: data.write([Memory(name, id="a", readers=[name]), derived("b", "a")]),
        lambda name, data: data.link([Link("follows", "b", name, source="a")]),
        lambda name, data: data.log.append({"from": name}, ["a"]),
        lambda name, data: data.sources.upsert([Source("/", "f", 1, 2, name, ("a",))]),
        lambda name, data: data.extractions.put("a", "k", name),
    ]:
        for name, data in spaces.items():
            step(name, data)

    def everything(data):
        return [
            list(data.dump()),
            rows(data),
            rows(data, "links"),
            data.sources.read("/"),
            data.extractions.get("a", "k"),
        ]

    north = everything(spaces["north"])
    assert "south" not in str(north) and "North" not in str(north)
    assert spaces["south"].forget(["a"]) == 2
    assert everything(spaces["north"]) == north
    assert store.namespaces() == ["North", "north", "south"]
    assert (store.namespace("unused").change(), store.namespace("unused").list()) == (0, [])


IDS = st.sampled_from("abcde")
READERS = st.sampled_from([("*",), ("x",), ("y",), ("x", "y"), ("y", "z")])
STEPS = st.one_of(
    st.tuples(st.just("write"), IDS, st.sets(IDS, max_size=2), READERS),
    st.tuples(st.just("write"), IDS, st.just(set()), READERS),
    st.tuples(st.just("link"), IDS, IDS, st.sampled_from(["derived_from", "follows"]), st.sets(IDS, max_size=1)),
    st.tuples(st.sampled_from(["unlink", "forget"]), IDS),
)


def test_stored_audiences_always_equal_those_worked_out_from_scratch(store, rows):
    def check(data, reader):
        memories, links = {memory.id: memory for memory in data.scan()}, list(data.scan_links())
        hidden = {id for id, memory in memories.items() if not {"*", *reader} & set(memory.readers)}
        for _ in memories:
            hidden |= {link.source for link in links if link.relation == "derived_from" and link.target in hidden}
        stored = rows(data)
        for number, memory in data.memories(stored).items():
            assert admits(stored[number][4], reader) == hidden.isdisjoint(
                [memory.id, *(k.target for k in memory.links)]
            )
        shown = list(store.namespace(data.name, reader).scan_links())
        assert shown == [link for link in links if hidden.isdisjoint([link.source, *link.evidence])]

    @given(st.lists(STEPS, min_size=8, max_size=16))
    def run(steps):
        data = store.namespace(uuid.uuid4().hex)
        for action, id, *rest in steps:
            if action == "write":
                data.write([derived(id, *sorted(rest[0] - {id}), readers=rest[1])])
            elif action == "link" and id != rest[0] and data.get(id):
                data.link([Link(rest[1], rest[0], source=id, evidence=rest[2])])
            elif action != "link":
                data.unlink(id) if action == "unlink" else data.forget([id])
        for reader in [("x",), ("z",), ("x", "z")]:
            check(data, reader)

    run()


def test_a_note_left_for_others_can_be_repeated_so_a_right_guess_looks_like_a_wrong_one(data, bo):
    note = Memory("The plant closes in May.", readers=["board"])
    (id,) = data.write([note])
    assert bo.write([note]) == [id] and len(bo.write([Memory("The plant closes in June.", readers=["board"])])) == 1
    assert (len(data.history(id)), data.count(), bo.count()) == (1, 2, 0)
    data.write([Memory("The plant stays open.", id=id)])
    with pytest.raises(AccessError):  # skipping it now would lose it
        bo.write([note])

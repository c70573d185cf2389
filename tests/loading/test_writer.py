from contextlib import suppress

import numpy as np
import pytest

from evocant.analysis import Encoder, embedders, passage_texts
from evocant.loading import Writer, writer
from evocant.model import AccessError, InputError, Memory, ModelError, ModelUnavailableError
from evocant.store import Store


class Model:
    """A small embedder that lists what it was asked, and runs `before` first."""

    def __init__(self, name="first", before=lambda texts: None):
        self.name, self.before, self.asked = name, before, []

    def __call__(self, texts):
        self.before(texts)
        self.asked += texts
        return [np.random.default_rng(list(f"{self.name}{text}".encode())).normal(size=16) for text in texts]


def offline(texts):
    raise ModelUnavailableError("The download failed.")


def notes(count):
    return [{"id": f"n{n}", "text": f"note {n}"} for n in range(count)]


def vectors(data):
    with data.feed() as feed:
        return [row[7] for batch in feed.passages(0) for row in batch]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_MEMORIES", 4)
    monkeypatch.setattr(writer, "_EMBED_MEMORIES", 3)
    with Store(tmp_path / "store.db") as store:
        yield store.namespace("team")


def test_each_passage_gets_the_default_model_s_vector_and_embedding_again_replaces_it(location):
    memory, encoder = Memory("The tide turns at noon. " * 90, title="Tides"), Encoder(embedders.DEFAULT)
    with Store(location) as store:
        data = store.namespace("team")
        Writer(data, encoder).remember_many([memory])
        assert len(passage_texts(memory)) > 1
        assert vectors(data) == [encoder.passages(passage_texts(memory)).astype("<f2").tobytes()]
        with data.feed() as before:
            pass
        assert Writer(data, Encoder(Model())).fill_vectors(again=True) == 1
        with data.feed() as after:
            assert after.generation != before.generation and after.space.name == "first"
        assert len(vectors(data)[0]) == len(passage_texts(memory)) * 16 * 2


def test_all_text_is_committed_before_any_vector_and_progress_is_reported(data):
    counts, events = set(), []
    model = Model(before=lambda texts: counts.add(data.count()))
    ids = Writer(data, Encoder(model)).remember_many(iter(notes(6)), progress=lambda *event: events.append(event))
    assert (ids, counts) == ([f"n{n}" for n in range(6)], {6})
    assert events == [("storing", 4, None), ("storing", 6, None), *(("embedding", done, 6) for done in (0, 3, 6))]


def test_an_interrupted_fill_resumes_and_a_single_write_leaves_the_backlog_alone(data):
    def interrupt(texts):
        if "note 4" in texts:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Writer(data, Encoder(Model(before=interrupt))).remember_many(notes(7))
    model = Model()
    resumed = Writer(data, Encoder(model))
    resumed.remember_many([{"text": "note alone"}])
    assert (resumed.status()["vectors"], resumed.status()["missing_vectors"]) == ("incomplete", 4)
    assert (resumed.fill_vectors(), resumed.fill_vectors(), resumed.status()["vectors"]) == (4, 0, "complete")
    assert [text for text in model.asked if text.startswith("note")] == [f"note {n}" for n in ("alone", 3, 4, 5, 6)]


def test_deferring_vectors_does_not_touch_the_model(data):
    model = Model()
    Writer(data, Encoder(model)).remember_many(notes(2), defer_vectors=True)
    assert (model.asked, vectors(data)) == ([], [None, None])


def test_a_memory_forgotten_while_it_is_being_embedded_gets_no_vector(data):
    model = Model(before=lambda texts: "note 0" in texts and data.forget(["n0"]))
    Writer(data, Encoder(model)).remember_many(notes(2))
    with data.store.database.cursor() as cursor:
        assert cursor.execute("SELECT number FROM evocant_vectors").fetchall() == [(1,)]


@pytest.mark.parametrize(("encoder", "why"), [(None, "no embedder"), (Encoder(offline), "download failed")])
def test_with_no_model_the_text_is_stored_and_status_says_why(data, encoder, why):
    plain = Writer(data, encoder)
    assert (plain.remember_many(notes(1)), plain.fill_vectors()) == (["n0"], 0)
    status = plain.status()
    assert (status["memories"], status["missing_vectors"], status["location"]) == (1, 1, str(data.store.path))
    assert "without a model" in status["notice"] and why in status["notice"]


def test_an_embedder_that_fails_is_reported_with_the_text_stored(data):
    with pytest.raises(ModelError, match="text is stored"):
        Writer(data, Encoder(lambda texts: 1 / 0)).remember_many(notes(2))
    assert data.count() == 2


def test_another_model_of_the_same_size_is_named_and_refused_before_anything_is_written(data):
    Writer(data, Encoder(Model("first"))).remember_many(notes(1))
    other = Writer(data, Encoder(Model("second")))
    for call in (lambda: other.remember_many(notes(2)), other.fill_vectors):
        with pytest.raises(ModelError, match=r"first.*second.*reembed"):
            call()
    assert (other.status()["vectors"], other.status()["embedded_with"], data.count()) == ("mismatch", "first", 1)


def test_vectors_are_not_dropped_unless_the_owner_has_a_model_that_works(data):
    Writer(data, Encoder(Model())).remember_many(notes(1))
    before, reader = vectors(data), data.store.namespace("team", ("bo",))
    for refused in (Writer(data, None), Writer(data, Encoder(offline)), Writer(reader, Encoder(Model()))):
        with pytest.raises((ModelError, AccessError)):
            refused.fill_vectors(again=True)
    assert vectors(data) == before


def test_a_reader_neither_counts_nor_embeds_what_is_hidden(data):
    Writer(data, None).remember_many([{"text": "open"}, {"text": "classified", "readers": ["ines"]}])
    model = Model()
    bo = Writer(data.store.namespace("team", ("bo",)), Encoder(model))
    assert (bo.status()["memories"], bo.status()["missing_vectors"], bo.fill_vectors()) == (1, 1, 1)
    assert "classified" not in model.asked


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"text": " "}, "empty"),
        ({"text": "x" * 5_000_001}, "limit"),
        ({"text": "x", "at": "soon"}, "ISO 8601"),
        ({"text": "x", "titel": "T"}, "Did you mean 'title'"),
        ({"text": "x", "namespace": "other"}, "namespace 'other'"),
        ({"text": "x", "id": "a", "links": [{"relation": "follows", "target": "a"}]}, "itself"),
        ({"text": "x", "id": "old", "links": [{"relation": "supersedes", "target": "new"}]}, "cycle"),
        ("just text", "mapping"),
    ],
)
def test_a_bad_record_is_named_by_position_with_what_was_stored(data, bad, words):
    first = {"text": "x", "id": "new", "namespace": "team", "links": [{"relation": "supersedes", "target": "old"}]}
    with pytest.raises(InputError, match=rf"Record 6: .*{words}.* The first 4 records were stored"):
        Writer(data, None).remember_many([first, *notes(4), bad, {"text": "after"}])
    assert data.count() == 4


def test_one_record_is_not_a_stream_and_its_errors_carry_no_position(data):
    with pytest.raises(InputError, match="list or a stream"):
        Writer(data, None).remember_many({"text": "x"})
    with pytest.raises(InputError, match=r"^text is empty\.$"):
        Writer(data, None).remember_many([{"text": ""}])


def default_named(before=lambda texts: None):
    return Encoder(Model(embedders.DEFAULT_MODEL, before))


def test_one_passage_and_its_vector_are_one_transaction_and_a_repeat_is_not_embedded(location):
    with Store(location) as store:
        encoder, one, many = default_named(), store.namespace("one"), store.namespace("many")
        Writer(many, encoder).remember_many([*notes(2), {"id": "n1", "text": "revised", "title": "T"}])
        single = Writer(one, encoder)
        single.remember_many(notes(1))
        before = one.change()
        assert single.remember_many(notes(2)[1:]) == single.remember_many([Memory("revised", "n1", "T")]) == ["n1"]
        assert (one.change() - before, vectors(one), one.vectors.missing()) == (2, vectors(many), [])
        encoder.embedder.asked.clear()
        single.remember_many(notes(1))
        assert (one.change() - before, encoder.embedder.asked) == (2, [])


@pytest.mark.parametrize("failure", [ModelUnavailableError("The download failed."), ZeroDivisionError()])
def test_a_single_write_is_stored_when_the_model_stops_working(data, failure):
    def fail(texts):
        if texts == ["late"]:
            raise failure

    single = Writer(data, default_named(fail))
    single.remember_many(notes(1))
    with suppress(ModelError):
        single.remember_many([{"id": "late", "text": "late"}])
    assert (data.get("late").text, len(data.vectors.missing())) == ("late", 1)


def test_a_single_write_waits_for_no_other_model_than_the_default(data):
    counts = []
    single = Writer(data, Encoder(Model(before=lambda texts: texts == ["late"] and counts.append(data.count()))))
    single.remember_many(notes(1))
    single.remember_many([{"text": "late"}])
    assert counts == [2]


def test_a_single_write_that_races_a_change_of_model_stores_no_foreign_vector(data):
    def switch(texts):
        if texts == ["late"]:
            Writer(data, Encoder(Model("second"))).fill_vectors(again=True)

    single = Writer(data, default_named(switch))
    single.remember_many(notes(1))
    with pytest.raises(ModelError, match="second"):
        single.remember_many([{"text": "late"}])
    assert vectors(data)[1] == Encoder(Model("second")).passages(["late"]).astype("<f2").tobytes()

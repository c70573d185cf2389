import itertools

import pytest

from evocant import Evocant, EvocantError


def test_forget_takes_ids_one_by_one_or_in_a_list(plain):
    plain.remember_many({"id": id, "text": f"note {id}"} for id in "abcd")
    assert (plain.forget(["a", "b"]), plain.forget("c", iter(["d"])), plain.forget([]), len(plain)) == (2, 2, 0, 0)


def test_feedback_takes_hits_and_memories_for_their_ids(plain):
    plain.remember_many({"id": id, "text": f"kiln note {id}"} for id in ("one", "two"))
    result = plain.recall("kiln", min_activation=0)
    plain.feedback(result, helpful=result.hits[0], unhelpful=[result.hits[1].memory])
    (entry,) = plain.learning.entries()
    assert entry.helpful + entry.unhelpful == tuple(hit.id for hit in result.hits)


def test_a_scoped_handle_recalls_as_itself_after_its_parent_has_recalled(plain):
    plain.remember("The kiln is sold.", readers=["board"])
    assert plain.recall("kiln", min_activation=0).hits
    assert not plain.scoped(reader="staff").recall("kiln", min_activation=0).hits
    assert repr(plain.scoped(reader="staff")).endswith("plain.db', namespace='default', reader=['staff'])")


@pytest.mark.parametrize("limit", [True, 1.0])
def test_an_option_is_refused_even_after_an_equal_one_of_the_right_type(plain, limit):
    plain.recall("kiln", limit=1)
    with pytest.raises(EvocantError, match="whole number"):
        plain.recall("kiln", limit=limit)


def test_a_namespace_that_is_too_long_is_refused_before_a_store_is_made(tmp_path):
    with pytest.raises(EvocantError, match="limit is 500"):
        Evocant(tmp_path / "store.db", namespace="n" * 501)
    assert not list(tmp_path.iterdir())


def test_an_endless_list_is_refused(plain):
    with pytest.raises(EvocantError, match="too many items"):
        plain.remember("text", tags=itertools.count())


@pytest.mark.parametrize("call", ["add", "export", "link_many"])
@pytest.mark.parametrize("given", [None, [{"role": "user", "content": "hi"}]])
def test_an_argument_of_the_wrong_kind_is_an_error_of_ours(plain, call, given):
    with pytest.raises(EvocantError):
        getattr(plain, call)(given)

import pickle
from dataclasses import replace
from functools import partial

from evocant.model import Cost


def test_a_count_of_tokens_is_worked_out_once_and_only_if_it_is_read():
    calls = []
    cost = Cost(hops=2, tokens=lambda: calls.append(None) or 7)
    assert (cost.hops, calls) == (2, [])
    assert (cost.to_dict()["tokens"], cost, len(calls)) == (7, Cost(hops=2, tokens=7), 1)
    assert replace(pickle.loads(pickle.dumps(Cost(tokens=partial(len, "abc")))), hops=1) == Cost(hops=1, tokens=3)

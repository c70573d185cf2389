"""Each kernel against its plain twin, on a table in one segment or several, with a quarter of it hidden."""

import numpy as np
import pytest

from evocant.analysis.words import content
from evocant.index import lookups, scans

SIZE = 200
SHOWN = np.arange(SIZE) % 4 != 1


@pytest.fixture(scope="module")
def corpus(corpus_of):
    return corpus_of(SIZE)


@pytest.fixture(scope="module", params=[(), (140, 185, 197)], ids=["one segment", "four segments"])
def view(corpus, request):
    table = corpus.table(request.param)
    assert len(table.segments) == len(request.param) + 1
    table.retire(np.flatnonzero(~SHOWN))
    return corpus.view(table)


def test_word_counts_and_bm25_follow_the_formula(corpus, view):
    asked, weights = ["river", "ledger", "absent"], np.array([1.5, 0.5, 3], np.float32)
    texts = [memory.text.split() for memory in corpus.memories]
    counts = np.array([[text.count(word) for word in asked] for text in texts]) * SHOWN[:, None]
    lengths = np.array([[len(text)] for text in texts])
    k1, b = scans.SATURATION, scans.LENGTH_WEIGHT
    expected = counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / lengths[SHOWN].mean())) @ weights

    keys = np.array(content(" ".join(asked)))
    assert scans.bm25(view.passages, keys, weights, view.average_length) == pytest.approx(expected, rel=1e-5)
    assert scans.frequencies(view.passages, keys, SIZE).tolist() == np.count_nonzero(counts, axis=0).tolist()
    assert scans.frequencies(view.passages, keys, 5).tolist() == [5, 5, 0]
    assert (lookups.values(view.passages, np.flatnonzero(SHOWN), keys) == counts[SHOWN]).all()


def test_cosines_are_those_of_the_visible_vectors_to_within_rounding(corpus, view):
    cue, comparable = corpus.vectors[1], np.flatnonzero(SHOWN & corpus.vectors.any(axis=1))
    positions, values, (count, total, squares) = view.nearest(view.query(cue), SIZE)
    assert sorted(positions) == comparable.tolist() and count == len(comparable)
    assert values == pytest.approx(corpus.vectors[positions] @ cue, abs=0.005)
    assert (np.diff(values) <= 0).all()
    assert (total, squares) == pytest.approx((values.sum(), values @ values), abs=0.005)


@pytest.mark.parametrize("most", [1, 7, 2 * SIZE])
def test_the_best_come_in_order_with_ties_broken_by_id(view, most):
    scores = np.random.default_rng(1).integers(-1, 6, SIZE).astype(np.float32)
    expected = [at for at in np.lexsort((view.entries["memory"], -scores)) if scores[at] > 0][:most]
    positions, top = view.best(scores, most)
    assert (positions.tolist(), top.tolist()) == (expected, scores[expected].tolist())


@pytest.mark.parametrize("thread", ["t0", "t1", "t2"])
def test_turns_follow_time_and_then_insertion_and_skip_what_is_hidden(corpus, view, thread):
    turns = [n for n in range(SIZE) if SHOWN[n] and corpus.memories[n].thread == thread]
    turns.sort(key=lambda n: corpus.memories[n].at)
    before, after = np.array([lookups.turns_around(view.passages, turn) for turn in turns]).T.tolist()
    assert (before, after) == ([turns[0], *turns[:-1]], [*turns[1:], turns[-1]])


def test_the_holders_of_a_key_are_the_latest_visible_ones(corpus, view):
    holders = [n for n in range(SIZE) if SHOWN[n] and "river" in corpus.memories[n].text]
    holders.sort(key=lambda n: corpus.memories[n].at)
    assert view.holders(content("river")[0], 10).tolist() == holders[::-1][:10]
    assert view.find(["m0", "m1", "m199", "absent"]).tolist() == [0, -1, 199, -1]


@pytest.mark.parametrize("dimensions", [192, 384])  # an odd and an even number of 64-bit words
def test_a_shortlist_by_sign_bits_finds_nearly_all_that_an_exact_scan_does(corpus_of, dimensions, monkeypatch):
    monkeypatch.setattr(scans, "SHORTLIST", 160)
    corpus = corpus_of(5000, dimensions)  # more than the sample of cosines
    view, agreed = corpus.view(corpus.table([4200])), []
    for cue in corpus.vectors[1:200:10]:
        query = view.query(cue)
        exact = view.nearest(query, 10)
        with monkeypatch.context() as patch:
            patch.setattr(scans, "EXACT_SCAN", 0)
            quick = view.nearest(query, 10)
        assert quick[2][0] < exact[2][0]  # fewer were compared
        agreed += np.isin(exact[0], quick[0]).tolist()
    assert np.mean(agreed) >= 0.98

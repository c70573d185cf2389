import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from evocant import Evocant, EvocantError
from evocant.store import Log

TEXTS = {
    "kiln": "The kiln is fired on Mondays by Ines Duarte.",
    "glaze": "Ines Duarte mixes the blue glaze from cobalt.",
    "clay": "Clay arrives wet and rests for a week.",
    "wheel": "The wheel squeaks when the belt is loose.",
    "shelf": "Bowls dry on the north shelf.",
}
CUES = ["Who fires the kiln?", "How is the glaze mixed?", "When does clay arrive?", "studio routine"]
NOW = "2020-01-01"  # before any feedback, so that nothing fades between two recalls


def studio(memory):
    memory.remember_many({"id": id, "text": text, "at": "2019-01-01"} for id, text in TEXTS.items())
    return memory


def results(memory, **options):
    return [memory.recall(cue, **{"now": NOW, **options}) for cue in CUES]


def teach(memory, chance):
    marked = chance.sample(sorted(TEXTS), 3)
    return memory.feedback(chance.choice(CUES), helpful=marked[:2], unhelpful=marked[2:])


def edited_copy(memory, tmp_path, edit):
    """A store restored from an export whose log records were changed."""
    memory.export(path := tmp_path / "export.jsonl")
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for record in records:
        if "log" in record:
            edit(record["log"])
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    copy = memory.scoped(namespace="copy")
    copy.add(path)
    return copy


def test_replay_equals_the_live_state_and_rollback_any_earlier_one(location):
    chance = random.Random(5)
    with Evocant(location, embedder=None) as memory:
        states = {0: (results(studio(memory)), memory.learning.state(now=NOW))}
        for _ in range(30):
            if chance.random() < 0.3:
                to = chance.choice(sorted(states))
                number = memory.learning.rollback(to)
                assert (results(memory), memory.learning.state(now=NOW)) == states[to]
            else:
                number = teach(memory, chance)
            states[number] = results(memory), memory.learning.state(now=NOW)
            assert memory.learning.replay(now=NOW) == states[number][1]
        assert [entry.number for entry in memory.learning.entries()] == list(range(1, 31))
        with Evocant(location, embedder=None) as reopened:
            assert results(reopened) == states[30][0]


@pytest.mark.parametrize("to", [-1, 2, "first", 0.5])
def test_a_rollback_to_no_entry_is_refused(plain, to):
    studio(plain).feedback(CUES[0], helpful="kiln")
    with pytest.raises(EvocantError, match="from 0 to 1"):
        plain.learning.rollback(to)
    assert len(plain.learning.entries()) == 1


def test_explain_lists_the_entries_behind_a_route(plain):
    studio(plain).feedback(CUES[3], helpful=["clay", "shelf"])
    plain.feedback(CUES[3], unhelpful="clay")
    plain.feedback(CUES[0], helpful="kiln")
    explained = plain.learning.explain("clay")
    assert (explained.helpful, explained.unhelpful, [e.number for e in explained.entries]) == (1, 1, [1, 2])
    assert [entry.cue for entry in plain.learning.explain("clay", "wheel").entries] == []
    assert "helped together" in json.dumps(plain.learning.explain("shelf", "clay").to_dict())
    with pytest.raises(EvocantError, match="ghost"):
        plain.learning.explain("ghost")


def test_adjustments_halve_in_a_half_life_however_often_maintain_runs(plain):
    studio(plain).feedback(CUES[3], helpful=["clay", "shelf"])
    later = plain.learning.entries()[0].at + timedelta(30)
    before = results(plain, now=later)
    for _ in range(3):
        plain.maintain()
    assert results(plain, now=later) == before
    assert [route.strength for route in plain.learning.state(now=later).routes] == [0.15]
    fresh, faded = (plain.recall(CUES[3], now=now).support for now in (NOW, later))
    assert plain.recall(CUES[3], now=later, half_life=365).support > (fresh + faded) / 2 > faded


def test_pruning_lets_go_of_faded_links_and_changes_no_recall(plain, tmp_path):
    studio(plain).feedback(CUES[3], helpful=["clay", "shelf"])
    plain.feedback(CUES[0], helpful="wheel")
    then = datetime.now(UTC) - timedelta(400)
    old = edited_copy(plain, tmp_path, lambda log: log.update(at=then.isoformat()) if log["number"] == 1 else None)
    before = results(old), results(old, as_of=then + timedelta(1))
    assert [old.maintain()["pruned"] for _ in range(2)] == [1, 0]
    assert (results(old), results(old, as_of=then + timedelta(1))) == before
    assert [(e.kind, e.active) for e in old.learning.entries()] == [
        ("outcome", False),
        ("outcome", True),
        ("prune", True),
    ]
    assert before[0][3].abstained
    assert {hit.id for hit in before[1][3].hits} == {"clay", "shelf"}


def test_an_export_restores_what_was_learned(plain, tmp_path):
    teach(studio(plain), random.Random(1))
    assert results(edited_copy(plain, tmp_path, lambda _: None)) == results(plain)


@pytest.mark.parametrize("entry", [{}, {"kind": "rollback", "to": "x"}, {"kind": "outcome", "moves": [[1]]}])
def test_a_restored_entry_that_makes_no_sense_is_passed_over(plain, tmp_path, entry):
    before = results(studio(plain))
    plain.feedback(CUES[3], helpful="clay")
    assert results(edited_copy(plain, tmp_path, lambda log: log.update(entry=entry))) == before


def test_as_of_hides_later_feedback_and_later_rollbacks(plain):
    before = results(studio(plain))
    plain.feedback(CUES[3], helpful="clay")
    taught = results(plain)
    plain.learning.rollback(0)
    first, _ = plain.learning.entries()
    assert results(plain, as_of=first.at - timedelta(seconds=1)) == before == results(plain)
    assert results(plain, as_of=first.at) == taught != before
    assert [(entry.number, entry.active) for entry in plain.learning.entries(as_of=first.at)] == [(1, True)]


def test_an_entry_counts_only_for_readers_who_see_all_that_it_names(plain):
    ana = studio(plain).scoped(reader="ana")
    plain.remember("The recipe is locked in the safe.", id="secret", readers=["ben"])
    ana.feedback(CUES[3], helpful="wheel")
    before = results(ana), ana.learning.entries(), ana.learning.state(now=NOW)
    for _ in range(40):  # more than any reading looks at, so hidden entries must not use up its depth
        plain.feedback(CUES[3], helpful=["secret", "clay"], unhelpful="wheel")
    assert (results(ana), ana.learning.entries(), ana.learning.state(now=NOW)) == before
    assert {hit.id for hit in plain.scoped(reader="ben").recall(CUES[3]).hits} == {"secret", "clay"}


def test_only_its_author_and_the_owner_see_a_cue(plain):
    ana, ben = studio(plain).scoped(reader="ana"), plain.scoped(reader="ben")
    ana.feedback("kiln, before I resign", helpful=["kiln", "glaze"])
    seen = [(each.learning.entries()[0].cue, each.learning.entries()[0].author) for each in (ana, plain, ben)]
    assert seen == [("kiln, before I resign", ("ana",))] * 2 + [(None, None)]
    assert "resign" not in json.dumps([ben.learning.explain("kiln").to_dict(), ben.learning.replay().to_dict()])


def test_a_reader_rolls_back_only_its_own_outcomes(plain):
    ana, ben = studio(plain).scoped(reader="ana"), plain.scoped(reader="ben")
    ana.feedback(CUES[0], helpful="kiln")
    ben.feedback(CUES[2], helpful="clay")
    ana.learning.rollback(0)
    assert [standing.id for standing in plain.learning.state().memories] == ["clay"]


def test_forgetting_a_memory_removes_the_entries_that_touch_it(plain):
    before = results(studio(plain))
    plain.remember("A passing note.", id="note")
    plain.feedback(CUES[3], helpful=["note", "clay"])
    assert results(plain) != before
    plain.forget("note")
    assert plain.learning.entries() == []
    assert results(plain) == before
    plain.remember("A passing note.", id="note")
    assert plain.recall(CUES[3]).abstained


@pytest.mark.parametrize(("to", "active"), [(0, []), (1, ["kiln"]), (2, ["kiln", "clay"])])
def test_a_rollback_restored_into_another_log_undoes_only_what_it_undid(plain, tmp_path, to, active):
    other = studio(plain.scoped(namespace="other"))
    for _ in range(3):
        other.feedback(CUES[1], helpful="wheel")
    studio(plain).feedback(CUES[0], helpful="kiln")
    plain.feedback(CUES[3], helpful="clay")
    plain.learning.rollback(to)
    plain.export(path := tmp_path / "export.jsonl")
    other.add(path)
    assert other.add(path).unchanged
    assert [entry.helpful[0] for entry in other.learning.entries() if entry.active and entry.outcome] == [
        *["wheel"] * 3,
        *active,
    ]


def test_after_a_forget_the_live_state_equals_a_replay_without_reading_the_log_again(plain, monkeypatch):
    chance = random.Random(2)
    studio(plain).remember("A passing note on the kiln.", id="note")
    for turn in range(12):
        teach(plain, chance) if turn % 4 else plain.feedback(CUES[turn % 3], helpful=["note", "wheel"])
    plain.learning.rollback(3)
    results(plain)
    plain.forget("note")
    with monkeypatch.context() as patch:
        patch.delattr(Log, "stream")
        results(plain)
    for to in (3, 12):  # the second would bring the purged outcomes back
        plain.learning.rollback(to)
        with Evocant(plain.store.path, embedder=None) as reopened:
            assert results(plain) == results(reopened)
        assert plain.learning.state(now=NOW) == plain.learning.replay(now=NOW)


def test_a_restored_entry_with_too_many_marks_does_not_stop_recall(plain, tmp_path):
    before = results(studio(plain))
    plain.feedback(CUES[3], helpful="clay")
    assert results(edited_copy(plain, tmp_path, lambda log: log["entry"].update(helpful=["clay"] * 40_000))) == before

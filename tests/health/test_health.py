import json
import random

import numpy as np

from evocant import Evocant


def found(memory, kind):
    """The ids of each case of one kind."""
    return [case.ids for finding in memory.health().findings if finding.kind == kind for case in finding.cases]


def prose(seed, length=60):
    return " ".join(f"w{number}" for number in random.Random(seed).sample(range(90), length))


def test_a_sound_store_has_no_findings(location):
    with Evocant(location, embedder=None) as memory:
        assert memory.health().to_dict() == {"ok": True, "memories": 0, "links": 0, "findings": []}
        memory.remember("the disk filled up", id="cause")
        memory.remember("the service stopped", links=[{"relation": "caused_by", "target": "cause"}])
        assert memory.health().to_dict() == {"ok": True, "memories": 2, "links": 1, "findings": []}


def test_a_planted_link_is_flagged_before_any_recall_and_clears_with_evidence(plain):
    plain.remember_many([{"id": "a", "text": "the service stopped"}, {"id": "b", "text": "lunch was late"}])
    plain.link("a", "caused_by", "b")
    health = plain.health()
    (finding,) = json.loads(json.dumps(health.to_dict()))["findings"]
    assert not health.ok
    assert (finding["kind"], finding["severity"], finding["ids"]) == ("link_without_evidence", "warning", ["a", "b"])
    assert "unlink" in finding["advice"]
    plain.link("a", "caused_by", "b", evidence=["never stored"])
    assert not plain.health().ok
    plain.link("a", "caused_by", "b", evidence=["a"])
    assert plain.health().ok


def test_a_dangling_link_clears_when_its_target_arrives(plain):
    plain.remember("see the runbook", id="a", links=[{"relation": "references", "target": "runbook"}])
    assert found(plain, "dangling_link") == [("a", "runbook")]
    plain.remember("restart it", id="runbook")
    assert plain.health().ok


def test_a_hub_is_a_note(plain):
    plain.remember("the index page", id="index")
    plain.remember_many({"text": f"page {n}", "links": [{"relation": "part_of", "target": "index"}]} for n in range(80))
    assert found(plain, "hub") == [("index",)]
    assert plain.health().ok


def test_a_memory_is_isolated_with_no_link_name_or_turn(plain):
    plain.remember_many([{"text": "ask Mara Quill"}, {"text": "that was Mara Quill's idea"}])
    plain.remember_many([{"text": "ready?", "thread": "t"}, {"text": "yes", "thread": "t"}])
    plain.remember("only Omar Vance is here. " * 200, id="alone")
    assert found(plain, "isolated") == [("alone",)]


def test_near_duplicates_are_grouped_until_a_link_relates_them(plain):
    plain.remember_many({"id": f"other{seed}", "text": prose(seed)} for seed in range(1, 40))
    plain.remember_many({"text": "yes", "thread": "t"} for _ in range(3))
    plain.remember_many([{"id": "a", "text": prose(0)}, {"id": "b", "text": prose(0) + " and more"}])
    plain.remember_many({"id": id, "text": "we ship on friday"} for id in "xyz")
    assert found(plain, "near_duplicates") == [("a", "b"), ("x", "y", "z")]
    plain.link("b", "supersedes", "a", evidence=["b"])
    assert found(plain, "near_duplicates") == [("x", "y", "z")]
    plain.unlink("b")
    plain.link("a", "superseded_by", "b", evidence=["b"])
    assert found(plain, "near_duplicates") == [("x", "y", "z")]


def test_a_cycle_that_no_writer_could_see_is_an_error(plain):
    plain.remember_many({"id": id, "text": f"policy {id}"} for id in "abcd")
    plain.remember("minutes", id="minutes", readers=["board"])
    plain.link("b", "superseded_by", "a", evidence=["minutes"])
    staff = plain.scoped(reader="staff")
    for source, target in ("bc", "ca", "cd"):
        staff.link(source, "supersedes", target, evidence=[source])
    worst = plain.health().findings[0]
    assert (worst.kind, worst.severity, worst.ids) == ("supersession_cycle", "error", ("a", "b", "c"))
    assert staff.health().ok


def test_a_long_chain_of_revisions_is_no_cycle(plain):
    plain.remember("rule 0", id="0")
    plain.remember_many(
        {"id": str(n), "text": f"rule {n}", "links": [{"relation": "supersedes", "target": str(n - 1)}]}
        for n in range(1, 1200)
    )
    assert plain.health().ok


def test_a_derived_memory_needs_a_source_that_exists(plain):
    plain.remember("the meeting ran long", id="source")
    for id, source in (("sound", "source"), ("lost", "missing")):
        plain.remember(f"summary {id}", id=id, generated=True, links=[{"relation": "derived_from", "target": source}])
    plain.remember("a guess", id="unsourced", generated=True)
    assert found(plain, "lost_lineage") == [("lost",), ("unsourced",)]


def test_an_adjustment_at_its_bound_is_reported(plain):
    plain.remember("the disk filled up", id="cause")
    plain.remember("the service stopped", id="effect", links=[{"relation": "caused_by", "target": "cause"}])
    for _ in range(40):
        plain.feedback("why did the service stop?", helpful=["effect", "cause"])
    assert {"effect", "cause"} in map(set, found(plain, "saturated_adjustment"))


def test_missing_vectors_clear_with_maintenance(memory):
    memory.remember("the disk filled up", id="done")
    memory.remember("the service stopped", id="waiting", defer_vectors=True)
    assert found(memory, "missing_vectors") == [("waiting",)]
    memory.maintain()
    assert memory.health().ok


def test_vectors_from_another_embedder_are_an_error(memory, tmp_path):
    def letters(texts):
        return np.array([[1.0 + text.count(letter) for letter in "aeiostn"] for text in texts])

    memory.remember("the disk filled up")
    with Evocant(tmp_path / "memory.db", embedder=letters) as other:
        (finding,) = other.health().findings
    assert (finding.kind, finding.severity) == ("foreign_vectors", "error")


def test_a_reader_gets_the_report_of_a_store_without_the_hidden(plain):
    shown = [
        {"id": "a", "text": f"Mara Quill {prose(0)}", "links": [{"relation": "references", "target": "secret"}]},
        {"id": "b", "text": "unrelated", "thread": "t"},
    ]
    secret = {"id": "secret", "text": shown[0]["text"], "thread": "t", "readers": ["board"]}
    plain.remember_many([secret | {"links": [{"relation": "references", "target": "b"}]}, *shown])
    alone = plain.scoped(namespace="alone")
    alone.remember_many(shown)
    assert plain.scoped(reader="staff").health() == alone.health() != plain.health()


def test_a_long_list_is_cut_but_counted(plain):
    plain.remember("a page", links=[{"relation": "references", "target": f"t{n}"} for n in range(1100)])
    (finding,) = plain.health().findings
    assert (finding.count, len(finding.cases)) == (1100, 1000)

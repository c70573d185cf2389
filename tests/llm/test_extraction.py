import threading

import pytest

from evocant import EvocantError

TEXT = "Ines wrote that Billing needs Redis."
FOUND = {
    "entities": [
        {"name": "Billing", "quote": "Billing needs", "description": "A service."},
        {"name": "Redis", "quote": "needs Redis", "description": "A cache."},
        {"name": "Kafka", "quote": "Kafka is down", "description": "Invented."},
        {"name": "Bill", "quote": "Billing needs", "description": "A real quote, but not a name in the text."},
    ],
    "claims": [{"claim": "Billing needs Redis.", "quote": "Billing needs Redis"}],
    "relations": [
        {"source": "billing", "relation": "depends_on", "target": "Redis", "quote": "Billing needs Redis"},
        {"source": "Billing", "relation": "supersedes", "target": "Redis", "quote": "Billing needs Redis"},
    ],
}


@pytest.fixture
def root(tmp_path, endpoint):
    endpoint.reply = lambda data: FOUND
    (root := tmp_path / "notes").mkdir()
    (root / "a.md").write_text(TEXT)
    return root


def test_findings_are_marked_tied_to_their_source_and_purged_with_it(plain, endpoint, root):
    report = plain.add(root, extract=endpoint.model, readers="ines")
    assert (report.extracted, report.dropped) == (3, 3)
    found = {memory.title: memory for memory in plain.list({"generated": True})}
    assert all(each.readers == ("ines",) and each.metadata["quote"] in TEXT for each in found.values())
    links = [(link.relation, link.target) for link in found["Billing"].links]
    assert links == [("derived_from", "a.md"), ("depends_on", found["Redis"].id)]
    plain.forget("a.md")
    assert len(plain) == 0


def test_a_failure_loses_nothing_and_the_next_run_asks_only_for_the_rest(plain, endpoint, root):
    (root / "b.md").write_text("Too long.")
    endpoint.reply = lambda data: FOUND if data["text"] == TEXT else 400
    assert list(plain.add(root, extract=endpoint.model).failed) == ["b.md"]
    assert plain.get("b.md") and len(plain) == 5
    endpoint.requests, endpoint.reply = [], lambda data: {}
    assert plain.add(root, extract=endpoint.model).failed == {}
    assert [request["text"] for request in endpoint.requests] == ["Too long."] and len(plain) == 5


def test_a_dead_endpoint_is_not_asked_for_every_file(plain, endpoint, root):
    for number in range(30):
        (root / f"{number}.md").write_text(f"Note {number}.")
    endpoint.reply = lambda data: 401
    assert len(plain.add(root, extract=endpoint.model).failed) == len(plain) == 31
    assert len(endpoint.requests) <= endpoint.model.concurrency


def test_requests_run_side_by_side(plain, endpoint, root):
    (root / "b.md").write_text("Another.")
    both = threading.Barrier(2, timeout=20)
    endpoint.reply = lambda data: {"arrived": both.wait()}
    assert plain.add(root, extract=endpoint.model).failed == {}


def test_an_edit_retires_findings_that_lost_their_quote(plain, endpoint, root):
    plain.add(root, extract=endpoint.model)
    (root / "a.md").write_text("Billing needs nothing.")
    plain.add(root)
    assert [memory.title for memory in plain.list({"generated": True})] == ["Billing"]


def test_with_no_model_configured_nothing_starts(plain, root):
    with pytest.raises(EvocantError, match="EVOCANT_LLM_URL"):
        plain.add(root, extract=True)
    assert len(plain) == 0


def test_a_quote_must_come_from_the_piece_that_was_sent(plain, endpoint, root):
    (root / "a.md").write_text(f"{TEXT}\n\n{'Nothing more. ' * 285}")
    endpoint.reply = lambda data: {} if TEXT in data["text"] else {"claims": FOUND["claims"]}
    report = plain.add(root, extract=endpoint.model)
    assert (len(endpoint.requests), report.extracted, report.dropped) == (2, 0, 1)

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import quote

import pytest

from evocant import Evocant, demo
from evocant.model import StoreError


def test_what_is_read_can_be_sent_back_as_a_new_version(client):
    sent = {"id": "adr-1", "text": "Use Kestrel.", "at": "2021-05-04", "tags": ["db"], "metadata": {"n": 2**70}}
    assert client.post("/v1/memories", json=sent).json() == {"id": "adr-1"}
    read = client.get("/v1/memories/adr-1").json()
    assert (read["at"], read["metadata"]) == ("2021-05-04T00:00:00+00:00", {"n": 2**70})

    client.post("/v1/memories", json=read | {"text": "Use Merlin.", "at": "2022-01-01"}).raise_for_status()
    versions = client.get("/v1/history", params={"id": "adr-1"}).json()["versions"]
    assert [(v["version"], v["text"]) for v in versions] == [(1, "Use Kestrel."), (2, "Use Merlin.")]
    assert client.get("/v1/memories/adr-1", params={"as_of": "2021-06-01"}).json()["text"] == "Use Kestrel."


@pytest.mark.parametrize("id", ["a/b.md", "a\n", "a?b#c", "日本 語", "/a/"])
def test_any_id_has_an_address_of_its_own(client, plain, id):
    plain.remember_many([{"id": "a", "text": "bystander"}, {"id": id, "text": "wanted"}])
    address = f"/v1/memories/{quote(id, safe='')}"
    assert client.get(address).json()["text"] == "wanted"
    assert client.delete(address).json() == {"forgotten": 1}
    assert [memory.id for memory in plain.list()] == ["a"]


def test_pages_cover_each_match_once(client):
    records = [{"id": f"m{n:02}", "text": f"Note {n}", "metadata": {"odd": bool(n % 2)}} for n in range(20)]
    assert len(client.post("/v1/batch", json={"memories": records}).json()["ids"]) == 20
    query = {"limit": 5, "metadata": '{"odd": true}', "preview": 4}
    first = client.get("/v1/memories", params=query).json()
    second = client.get("/v1/memories", params=query | {"cursor": first["next"]}).json()
    assert [m["id"] for m in first["memories"] + second["memories"]] == [f"m{n:02}" for n in range(1, 20, 2)]
    assert (second["next"], first["memories"][0]["text"]) == (None, "Note")


def test_links_are_made_paged_and_removed(client, plain):
    plain.remember_many({"id": id, "text": id} for id in "abc")
    client.post("/v1/links", json={"source": "a", "relation": "Caused By", "target": "b"}).raise_for_status()
    client.post("/v1/links", json={"links": [{"source": "a", "relation": "follows", "target": "c"}]})
    assert client.get("/v1/links", params={"id": "a", "limit": 1}).json()["next"] == 1
    assert client.delete("/v1/links", params={"source": "a", "target": "c"}).json() == {"unlinked": 1}
    assert [link["relation"] for link in client.get("/v1/links", params={"id": "a"}).json()["links"]] == ["caused_by"]


def test_forgetting_takes_a_filter_but_never_an_empty_one(client, plain):
    plain.remember_many([{"text": "one", "kind": "draft"}, {"text": "two"}])
    for where in ({}, {"kind": None}, {"kind": "draft", "author": None}, {"knd": "draft"}):
        assert client.post("/v1/forget", json={"where": where}).status_code == 422
    assert client.post("/v1/forget", json={"where": {"kind": "draft"}}).json() == {"forgotten": 1}
    assert len(plain) == 1


def test_a_recall_is_the_same_as_in_process(client, plain):
    demo.load(plain)
    options = {"limit": 4, "now": "2026-01-01", "goals": [{"text": "safety", "priority": 0.5}], "attention": ["fs-212"]}
    remote = client.post("/v1/recall", json={"cue": demo.WHY.cue, "context": True, **options}).json()
    local = plain.recall(demo.WHY.cue, **options)
    assert remote["hits"] and remote["hits"] == json.loads(json.dumps(local.to_dict()["hits"]))
    assert remote["context"] == local.to_context()


def test_the_other_calls_of_the_library_are_served(client, plain):
    demo.load(plain)
    cue = {"cue": "Sunday deliveries"}
    assert client.post("/v1/story", json=cue).json()["hits"]
    assert client.post("/v1/bridge", json={"a": "Sunday deliveries", "b": "drivers pay"}).json()["hits"]
    assert client.post("/v1/experts", json=cue).json()["experts"]
    assert client.post("/v1/explore", json={"id": "adr-3"}).json()["hits"]
    assert client.get("/v1/health").json() == json.loads(json.dumps(plain.health().to_dict()))
    assert client.post("/v1/maintain").json() == {"embedded": 0, "pruned": 0}


def test_feedback_is_logged_explained_and_rolled_back(client, plain):
    demo.load(plain)
    before = client.get("/v1/learning/replay").json()
    client.post("/v1/feedback", json={"cue": "Sunday deliveries", "helpful": "sunday-pay"}).raise_for_status()
    assert "sunday-pay" in client.get("/v1/learning").text
    assert "Sunday deliveries" in client.get("/v1/learning/explain", params={"id": "sunday-pay"}).text
    assert client.get("/v1/learning/replay").json() != before
    client.post("/v1/learning/rollback", json={"to": 0}).raise_for_status()
    assert client.get("/v1/learning/replay").json() == before


def test_a_request_names_no_language_model_and_sees_no_path(client, tmp_path):
    assert client.post("/v1/ask", json={"cue": "x", "model": "mine"}).status_code == 422
    assert str(tmp_path) not in client.get("/v1/status").text


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "says"),
    [
        ("GET", "/v1/nothing", None, 404, "openapi.json"),
        ("PUT", "/v1/recall", None, 405, "method"),
        ("GET", "/v1/memories/absent", None, 404, "absent"),
        ("GET", "/v1/memories?metadata=[", None, 422, "JSON object"),
        ("POST", "/v1/recall", b"{", 422, "not JSON at character 1"),
        ("POST", "/v1/recall", b'{"cue": "\xff"}', 400, "UTF-8"),
        ("POST", "/v1/recall", b'{"cue": "x", "limt": 1}', 422, "no field 'limt'"),
        ("POST", "/v1/recall", b'{"cue": "x", "as_of": "soon"}', 422, "ISO 8601"),
        ("POST", "/v1/recall", b'{"cue": "x", "\\ud800": 1}', 422, "body"),
        ("POST", "/v1/recall", b"{}", 422, "'cue' is required"),
        ("POST", "/v1/memories", b"[]", 422, "must be a JSON object"),
        ("POST", "/v1/forget", b"{}", 422, "`ids`"),
        ("POST", "/v1/memories", b'{"text": "x", "importance": NaN}', 422, "importance"),
        ("POST", "/v1/memories", b'{"text": "x", "metadata": {"a": %s}}' % (b"[" * 500 + b"]" * 500), 422, "nested"),
    ],
    ids=range(14),
)
def test_every_error_has_one_format_and_names_its_cause(client, method, path, body, status, says):
    response = client.request(method, path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert response.json()["error"].keys() == {"code", "message"}
    assert says in response.json()["error"]["message"]


@pytest.mark.parametrize(("error", "status"), [(KeyError, 500), (StoreError, 503)])
def test_a_failure_inside_is_reported_without_its_details(client, monkeypatch, caplog, error, status):
    def fail(self, text):
        raise error(text)

    monkeypatch.setattr(Evocant, "remember", fail)
    response = client.post("/v1/memories", json={"text": "zanzibar"})
    assert response.status_code == status
    assert "zanzibar" not in response.text
    assert ("zanzibar" in caplog.text) == (error is StoreError)  # the store's own messages quote no memory


def test_ask_uses_the_model_that_the_servers_environment_names(client, plain, monkeypatch):
    plain.remember("The ferry leaves at nine.", id="ferry")
    monkeypatch.delenv("EVOCANT_LLM_URL", raising=False)
    assert "EVOCANT_LLM_URL" in client.post("/v1/ask", json={"cue": "ferry"}).json()["error"]["message"]

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            statement = {"id": "ferry", "quote": "leaves at nine", "statement": f"At nine, says {asked['model']}."}
            message = {"role": "assistant", "content": json.dumps({"statements": [statement]})}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as endpoint:
        Thread(target=endpoint.handle_request, daemon=True).start()
        monkeypatch.setenv("EVOCANT_LLM_URL", f"http://127.0.0.1:{endpoint.server_port}/v1")
        monkeypatch.setenv("EVOCANT_LLM_MODEL", "house-model")
        assert "At nine, says house-model" in client.post("/v1/ask", json={"cue": "ferry"}).text

"""The JSON API. Each route is one call on the handle that the gate chose; none takes a path on the server."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from evocant.engine import Evocant
from evocant.mcp import Access
from evocant.model import AccessError, InputError, NotFoundError, checks
from evocant.model.memory import plain
from evocant.recall import STRATEGIES
from evocant.server import schemas
from evocant.server.gate import ACCESS
from evocant.server.responses import reply


class _AnyId(PathConvertor):
    """An id may hold slashes and line breaks. The stock pattern would take 'a\\n' for 'a'."""

    regex = "(?s:.+)"


register_url_convertor("any_id", _AnyId())
ERROR: dict[str, Any] = {"model": schemas.Error, "description": "What went wrong, and what to do."}
router = APIRouter(prefix="/v1", responses={"4XX": ERROR, "5XX": ERROR})

PageSize = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[int, Query(ge=0, le=2**31, description="The `next` of the previous page.")]
Object = dict[str, Any]


def _access(request: Request) -> Access:
    access: Access = request.scope[ACCESS]
    return access


def _reading(request: Request) -> Evocant:
    return _access(request).memory


def _writing(request: Request) -> Evocant:
    return _access(request).for_writing()


def _absent(id: str) -> NotFoundError:
    return NotFoundError(f"There is no memory {checks.shown(id)}. GET /v1/memories lists them.")


def _page(name: str, items: Sequence[Any], cursor: int, limit: int) -> Response:
    end = cursor + limit
    return reply({name: plain(items[cursor:end]), "next": end if end < len(items) else None})


@router.post("/memories", tags=["memories"], response_model=schemas.Remembered)
def remember(request: Request, body: schemas.Memory) -> Response:
    """Store one memory. An existing id gets a new version."""
    return reply({"id": _writing(request).remember(**body.given())})


@router.post("/batch", tags=["memories"], response_model=dict[str, list[str]])
def remember_many(request: Request, body: schemas.Batch) -> Response:
    """Store many memories, and return their `ids`."""
    records = [memory.given() for memory in body.memories]
    return reply({"ids": _writing(request).remember_many(records, defer_vectors=body.defer_vectors)})


@router.get("/memories", tags=["memories"], response_model=schemas.MemoryPage)
def list_memories(request: Request, query: Annotated[schemas.Listing, Query()]) -> Response:
    """Memories in order of id, a page at a time."""
    where = query.given("limit", "cursor", "preview")
    if query.metadata is not None:
        try:
            where["metadata"] = json.loads(query.metadata)
        except (ValueError, RecursionError):
            raise InputError('metadata must be a JSON object, such as {"team": "payments"}.') from None
    found = _reading(request).list(where, limit=query.limit + 1, after=query.cursor)
    page = [memory.to_dict() | {"text": memory.text[: query.preview]} for memory in found[: query.limit]]
    return reply({"memories": page, "next": page[-1]["id"] if len(found) > query.limit else None})


@router.get("/memories/{id:any_id}", tags=["memories"], response_model=schemas.Memory)
def get(request: Request, id: str, as_of: schemas.Time | None = None) -> Response:
    """One memory. A hidden one looks absent."""
    memory = _reading(request).get(id, as_of=as_of)
    if memory is None:
        raise _absent(id)
    return reply(memory.to_dict())


@router.delete("/memories/{id:any_id}", tags=["memories"], response_model=dict[str, int])
def forget_one(request: Request, id: str) -> Response:
    """Purge a memory, with all that was derived from it."""
    if not (count := _writing(request).forget(id)):
        raise _absent(id)
    return reply({"forgotten": count})


@router.post("/forget", tags=["memories"], response_model=dict[str, int])
def forget(request: Request, body: schemas.Forgetting) -> Response:
    """Purge memories by id or by filter. An empty filter is refused."""
    memory = _writing(request)
    if not body.given():
        raise InputError("Give the `ids` to forget, or a filter as `where`.")
    return reply({"forgotten": memory.forget(*body.ids, **body.given("ids"))})


@router.get("/history", tags=["memories"], response_model=Object)
def history(request: Request, id: str, limit: PageSize = 50, cursor: Cursor = 0) -> Response:
    """The `versions` of a memory, oldest first."""
    if not (versions := _reading(request).history(id)):
        raise _absent(id)
    return _page("versions", versions, cursor, limit)


@router.get("/links", tags=["links"], response_model=Object)
def links(request: Request, id: str, limit: PageSize = 50, cursor: Cursor = 0) -> Response:
    """The `links` from a memory and to it."""
    return _page("links", _reading(request).links(id), cursor, limit)


@router.post("/links", tags=["links"], response_model=schemas.Link | schemas.Links)
def link(request: Request, body: schemas.Link | schemas.Links) -> Response:
    """Store one link, or `links` in one transaction."""
    if isinstance(body, schemas.Link):
        return reply(_writing(request).link(**body.given()).to_dict())
    return reply({"links": plain(_writing(request).link_many(link.given() for link in body.links))})


@router.delete("/links", tags=["links"], response_model=dict[str, int])
def unlink(request: Request, source: str, relation: str | None = None, target: str | None = None) -> Response:
    """Remove the links from a memory that match."""
    return reply({"unlinked": _writing(request).unlink(source, relation, target)})


@router.post("/recall", tags=["recall"], response_model=schemas.Recall)
def recall(request: Request, body: schemas.Recalling) -> Response:
    """The evidence graph that a cue evokes."""
    result = _reading(request).recall(**body.given("context"))
    return reply(result.to_dict() | ({"context": result.to_context()} if body.context else {}))


@router.post("/story", tags=["recall"], response_model=schemas.Recall)
def story(request: Request, body: schemas.Question) -> Response:
    """What a cue cascades to, in time order."""
    return reply(_reading(request).story(**body.given()).to_dict())


@router.post("/bridge", tags=["recall"], response_model=schemas.Recall)
def bridge(request: Request, body: schemas.Bridging) -> Response:
    """The memories that two cues both reach."""
    return reply(_reading(request).bridge(**body.given()).to_dict())


@router.post("/experts", tags=["recall"], response_model=Object)
def experts(request: Request, body: schemas.Question) -> Response:
    """The authors most strongly tied to a cue, as `experts`."""
    return reply({"experts": plain(_reading(request).experts(**body.given()))})


@router.post("/explore", tags=["recall"], response_model=schemas.Hits)
def explore(request: Request, body: schemas.Exploring) -> Response:
    """One step of the walk: what a memory evokes."""
    return reply({"hits": plain(_reading(request).explore(**body.given()))})


@router.post("/ask", tags=["recall"], response_model=Object)
def ask(request: Request, body: schemas.Question) -> Response:
    """An answer with citations, from the language model that the server's environment configures."""
    return reply(_reading(request).ask(**body.given()).to_dict())


@router.post("/feedback", tags=["learning"], response_model=dict[str, int])
def feedback(request: Request, body: schemas.Feedback) -> Response:
    """Record an outcome, and return its `entry` in the log."""
    return reply({"entry": _writing(request).feedback(**body.given())})


@router.get("/learning", tags=["learning"], response_model=Object)
def learning_entries(request: Request, limit: PageSize = 50, cursor: Cursor = 0) -> Response:
    """The `entries` of the outcome log."""
    return _page("entries", _reading(request).learning.entries(), cursor, limit)


@router.get("/learning/explain", tags=["learning"], response_model=Object)
def learning_explain(request: Request, id: str, target: str | None = None) -> Response:
    """Why a memory, or the route from it to a target, is strong."""
    return reply(plain(_reading(request).learning.explain(id, target)))


@router.get("/learning/replay", tags=["learning"], response_model=Object)
def learning_replay(request: Request) -> Response:
    """The learned state, rebuilt from the log."""
    return reply(plain(_reading(request).learning.replay()))


@router.post("/learning/rollback", tags=["learning"], response_model=dict[str, int])
def learning_rollback(request: Request, body: schemas.Rollback) -> Response:
    """Return to the state after an entry, by appending a new `entry`."""
    return reply({"entry": _writing(request).learning.rollback(body.to)})


@router.get("/status", tags=["upkeep"], response_model=Object)
def status(request: Request) -> Response:
    """Who the caller is, what it sees, and the strategies on offer."""
    memory = _reading(request)
    facts = {name: fact for name, fact in memory.status().items() if name not in ("location", "purge_pending")}
    caller = {"namespace": memory.namespace, "reader": memory.reader, "writable": _access(request).writable}
    return reply(facts | caller | {"strategies": list(STRATEGIES)})


@router.get("/health", tags=["upkeep"], response_model=Object)
def health(request: Request) -> Response:
    """The structural checks, each finding with what to do about it."""
    return reply(_reading(request).health().to_dict())


@router.post("/maintain", tags=["upkeep"], response_model=dict[str, int])
def maintain(request: Request, body: schemas.Maintenance | None = None) -> Response:
    """Fill in missing vectors, prune faded links and compact. For the owner only: it touches hidden memories."""
    if _reading(request).reader is not None:
        raise AccessError("Only the store's owner may do this. Run `evocant maintain` on the server.")
    return reply(_writing(request).maintain(**(body.given() if body else {})))

"""Every request passes here first: where it comes from, how large it is, and whose it is."""

import asyncio
import ipaddress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evocant.engine import Evocant
from evocant.mcp import Access
from evocant.model import AccessError
from evocant.server.responses import failure

ACCESS = "evocant.access"
GUARDED = ("/v1", "/mcp")
HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Policy:
    """`exposed` says that other machines can connect. `hosts` are the names they use, such as a proxy's."""

    exposed: bool = False
    hosts: tuple[str, ...] = ()
    writable: bool = True
    body_bytes: int = 16 << 20

    @property
    def needs_tokens(self) -> bool:
        return self.exposed or bool(self.hosts)


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, memory: Evocant, policy: Policy) -> None:
        self._app, self._memory, self._policy = app, memory, policy
        self._hosts = {_hostname(host) for host in policy.hosts} - {""}
        # Never cleared: revoking the last token must not hand the owner's view to whoever asks next.
        self._locked = policy.needs_tokens or memory.store.tokens.any()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def respond(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, message["headers"] = True, [*message.get("headers", ()), *HEADERS]
            await send(message)

        try:
            headers = Headers(scope=scope)
            self._check_source(headers)
            if scope["path"].removeprefix(scope.get("root_path", "")).startswith(GUARDED):
                scope[ACCESS] = await asyncio.to_thread(self._admit, headers.get("authorization"))
                _check_namespace(scope)
                receive = await self._bounded(headers, receive)
            await self._app(scope, receive, respond)
        except Exception as error:
            response = failure(error)
            if not started:
                await response(scope, receive, respond)

    def _check_source(self, headers: Headers) -> None:
        """Host stops a page that points its own name at this machine. Origin stops one that calls across sites."""
        host = headers.get("host", "")
        name = _hostname(host)
        any_name = self._policy.exposed and not self._hosts
        if not (any_name or is_loopback(name) or name in self._hosts):
            raise AccessError("The Host header is not a name of this server. Use localhost, or pass --allow-host.")
        if (origin := headers.get("origin")) is not None:
            site = origin.partition("://")[2]
            if not site or (site.lower() != host.lower() and _hostname(site) not in self._hosts):
                raise AccessError("Pages from another origin may not call this server.")

    def _admit(self, authorization: str | None) -> Access:
        tokens = self._memory.store.tokens
        if authorization is None:
            if self._locked or tokens.any():
                self._locked = True
                raise _unauthorized("Send 'Authorization: Bearer TOKEN'. `evocant token create` makes a token.")
            return Access(self._memory, self._policy.writable)
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise _unauthorized("Send the token as 'Authorization: Bearer TOKEN'.")
        token = tokens.find(secret.strip())
        if token is None:
            raise _unauthorized("The bearer token is unknown or revoked. `evocant token create` makes a new one.")
        self._locked = True
        handle = self._memory.scoped(namespace=token.namespace, reader=token.principals)
        return Access(handle, token.write and self._policy.writable)

    async def _bounded(self, headers: Headers, receive: Receive) -> Receive:
        """Reads the body here, so that one limit and one error serve both /v1 and /mcp."""
        most = self._policy.body_bytes
        declared, body, more = int(headers.get("content-length", 0)), bytearray(), True
        while more and max(declared, len(body)) <= most:
            message = await receive()
            if message["type"] != "http.request":
                raise HTTPException(400)
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if max(declared, len(body)) > most:
            raise HTTPException(413, f"The body is over the limit of {most:,} bytes. Send it in smaller parts.")
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay


def _check_namespace(scope: Scope) -> None:
    """A caller who names another namespace would otherwise read and write its own without knowing."""
    query = scope["query_string"]
    if query and set(QueryParams(query).getlist("namespace")) - {scope[ACCESS].memory.namespace}:
        raise AccessError("A request cannot choose its namespace. Use a token for that namespace.")


def _unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _hostname(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""

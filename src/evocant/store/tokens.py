"""Bearer tokens for the servers. Only a hash of each secret is kept."""

import builtins
import hashlib
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import bindparam, delete, select

from evocant.model import checks
from evocant.model.results import Result
from evocant.store import codec
from evocant.store.database import Database
from evocant.store.schema import tokens
from evocant.store.sql import Statement

_ALL = Statement(select(tokens).order_by(tokens.c.created, tokens.c.id))
_ANY = Statement(select(tokens.c.id).limit(1))
_FIND = Statement(select(tokens).where(tokens.c.digest == bindparam("digest")))
_REVOKE = Statement(delete(tokens).where(tokens.c.id == bindparam("id")))


@dataclass(frozen=True)
class Token(Result):
    """What its bearer may do: read, and perhaps write, one namespace as these principals."""

    id: str
    namespace: str
    principals: tuple[str, ...]
    write: bool
    name: str | None
    created_at: datetime


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, namespace: str, principals: str | Iterable[str], write: bool = False, name: str | None = None
    ) -> tuple[Token, str]:
        """A new token and its secret, which cannot be shown again."""
        secret = f"evocant_{secrets.token_urlsafe(32)}"
        row = (
            _digest(secret),
            secrets.token_hex(6),
            checks.namespace(namespace),
            json.dumps(checks.principals("principals", principals)),
            checks.flag("write", write),
            None if name is None else checks.label("name", name),
            checks.microseconds(datetime.now(UTC)),
        )
        with self._database.writing("") as session:
            session.insert(tokens, [row])
        return _token(row), secret

    def list(self) -> builtins.list[Token]:
        return [_token(row) for row in self._database.query(_ALL)]

    def revoke(self, id: str) -> bool:
        """Delete a token, and say whether there was one."""
        with self._database.writing("") as session:
            return session.run(_REVOKE, id=checks.label("id", id)) > 0

    def find(self, secret: str) -> Token | None:
        return next(map(_token, self._database.query(_FIND, digest=_digest(secret))), None)

    def any(self) -> bool:
        return bool(self._database.query(_ANY))


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _token(row: tuple[Any, ...]) -> Token:
    _, id, namespace, principals, write, name, created = row
    return Token(id, namespace, tuple(json.loads(principals)), bool(write), name, codec.moment(created))

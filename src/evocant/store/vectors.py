"""A namespace's vectors: one for each passage of each version, all from one model."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, func, literal_column, select, update

from evocant.analysis import Space
from evocant.store import codec
from evocant.store.database import Session
from evocant.store.schema import namespaces, vectors, versions
from evocant.store.scope import Scope, new_generation
from evocant.store.sql import Statement, among, batches, here

_v = versions.c
_UNEMBEDDED = _v.embedded == literal_column("0")  # not a parameter, so that the partial index applies
_MISSING = select(_v.number, _v.audience).where(here(versions))
_ALL_MISSING = Statement(_MISSING.where(_UNEMBEDDED))
_HOW_MANY_MISSING = Statement(select(func.count()).where(here(versions), _UNEMBEDDED))
_STATE = select(_v.number, _v.audience, _v.embedded).where(here(versions))
_OF_KEYS, _OF_NUMBERS = (
    Statement(_STATE.where(among(_v.key, "keys"))),
    Statement(_STATE.where(among(_v.number, "keys"))),
)
_SPACE = Statement(select(namespaces.c.space).where(here(namespaces)))
_READ = Statement(
    select(vectors.c.number, vectors.c.vector)
    .where(here(vectors), among(vectors.c.number, "numbers"))
    .order_by(vectors.c.number, vectors.c.part)
)
_DROP_ALL = Statement(delete(vectors).where(here(vectors)))
_UNMARK_ALL = Statement(update(versions).where(here(versions)).values(embedded=0, change=bindparam("_change")))
DROP = Statement(delete(vectors).where(here(vectors), among(vectors.c.number, "numbers")))
MARK = Statement(
    update(versions)
    .where(here(versions), _v.number == bindparam("_number"))
    .values(embedded=bindparam("_embedded"), change=bindparam("_change"))
)


class Embedded(NamedTuple):
    """The vectors of the version with row `number`, each as little-endian float16."""

    number: int
    fingerprint: int
    parts: list[bytes]


def fingerprint(passages: Sequence[str]) -> int:
    """Never 0. It tells a later analysis whether a version's vectors still fit its passages."""
    return int(codec.key("\0".join(passages))[:7], 16) + 1


def vector_rows(session: Session, number: int, parts: Iterable[bytes]) -> list[tuple[Any, ...]]:
    pack = session.database.pack_vector
    return [(session.namespace, number, part, pack(vector)) for part, vector in enumerate(parts)]


def read(session: Session, numbers: list[int]) -> dict[int, bytes]:
    parts: dict[int, list[bytes]] = {}
    for number, stored in session.rows(_READ, numbers=numbers):
        parts.setdefault(number, []).append(session.database.unpack_vector(stored))
    return {number: b"".join(each) for number, each in parts.items()}


class Vectors:
    def __init__(self, scope: Scope, unsnapshotted: Counter[str]) -> None:
        self._scope, self._unsnapshotted = scope, unsnapshotted

    def space(self) -> Space | None:
        found = self._scope.database.query(_SPACE, ns=self._scope.namespace)
        return codec.decode_space(found[0][0]) if found else None

    def missing(self, ids: Iterable[str] | None = None) -> list[int]:
        """The row numbers of the versions without vectors that the reader sees: of these memories, or of all."""
        with self._scope.reading() as session:
            if ids is None:
                return sorted(number for number, audience in session.rows(_ALL_MISSING) if session.sees(audience))
            rows = (row for keys in batches(map(codec.key, ids)) for row in session.rows(_OF_KEYS, keys=keys))
            return sorted({number for number, audience, done in rows if not done and session.sees(audience)})

    def count_missing(self) -> int:
        if self._scope.reader:
            return len(self.missing())
        return int(self._scope.database.query(_HOW_MANY_MISSING, ns=self._scope.namespace)[0][0])

    def store(self, made: Sequence[Embedded], space: Space, check: Callable[[Space], None]) -> None:
        """Keep the vectors of the versions that still need them. `check` refuses the namespace's space if it differs.

        The commit need not reach the disk: vectors that a power cut loses are simply missing again.
        """
        with self._scope.writing(durable=False) as transaction:
            if stored := codec.decode_space(transaction.state.space):
                check(stored)
            rows = transaction.rows(_OF_NUMBERS, keys=[each.number for each in made])
            waiting = {number for number, _, done in rows if not done}
            if not (needed := [each for each in made if each.number in waiting]):
                return
            transaction.state.space = transaction.state.space or codec.encode_space(space)
            change = transaction.touch(len(needed))
            transaction.insert(vectors, [row for e in needed for row in vector_rows(transaction, e.number, e.parts)])
            marks = ({"_number": e.number, "_embedded": e.fingerprint, "_change": change} for e in needed)
            transaction.run_many(MARK, marks)
        self._unsnapshotted[self._scope.namespace] += len(needed)

    def reset(self, space: Space) -> None:
        """Drop every vector, and start a generation in another space."""
        with self._scope.writing() as transaction:
            if transaction.state.change:
                transaction.state.space, transaction.state.generation = codec.encode_space(space), new_generation()
                transaction.run(_UNMARK_ALL, _change=transaction.touch())
                if transaction.run(_DROP_ALL):
                    transaction.database.note_moves(transaction)
                    transaction.database.begin_purge(transaction)

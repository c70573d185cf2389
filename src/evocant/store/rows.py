"""Adding and removing the rows that the index follows, each with all that hangs on it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Table, bindparam, select

from evocant.analysis import passage_texts
from evocant.analysis.entries import FOREVER, NO_TIME
from evocant.model import Memory, checks
from evocant.store import codec, reading
from evocant.store.codec import key
from evocant.store.drafts import Draft, LinkDraft
from evocant.store.reading import Head
from evocant.store.schema import EVIDENCE, UNSTATED, contents, deleted, facets, ids, links, mentions, vectors, versions
from evocant.store.scope import Transaction
from evocant.store.sql import Statement, among, batches, here, removal
from evocant.store.vectors import fingerprint, vector_rows


def _by_number(*tables: Table) -> list[Statement]:
    return [removal(table, among(table.c.number, "numbers")) for table in tables]


_VERSION_PARTS = _by_number(versions, ids, contents, vectors)
_LINK_PARTS = [
    *_by_number(links, contents),
    removal(mentions, mentions.c.kind == EVIDENCE, among(mentions.c.number, "numbers")),
]
_UNPOST = removal(facets, facets.c.facet == bindparam("facet"), facets.c.number == bindparam("number"))
_STANDING = {
    table: Statement(select(table.c.until, table.c.audience).where(here(table), among(table.c.number, "numbers")))
    for table in (versions, links)
}


class NewRows:
    """Rows gathered to be inserted a table at a time."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._rows: dict[Table, list[tuple[Any, ...]]] = defaultdict(list)

    def add_version(self, draft: Draft, memory: Memory, head: Head) -> None:
        """`memory` is the draft's with its readers settled. Its row number is `head.number`."""
        space, change = self._transaction.namespace, self._transaction.touch(1)
        number, first, version, recorded, readers, audience = head
        since = checks.microseconds(memory.at) if memory.at else recorded
        embedded = fingerprint(passage_texts(memory)) if draft.vectors else 0
        row = (space, number, change, first, version, recorded, since, FOREVER, embedded, draft.key, readers, audience)
        self._rows[versions].append(row)
        self._transaction.tally.add(versions, FOREVER, audience)
        self._rows[ids].append((space, number, memory.id.encode()))
        self._rows[contents].append((space, number, codec.encode(memory), *draft.analysis))
        self._rows[facets] += [(space, code, number) for code in codec.facet_codes(memory)]
        if draft.vectors:
            self._rows[vectors] += vector_rows(self._transaction, number, draft.vectors)
        for stated in draft.links:
            self._add_link(stated, first, number, since, audience)

    def add_link(self, draft: LinkDraft, first: int, audience: str) -> None:
        """A link made by link(), which holds at all times and goes with any of its evidence."""
        number = self._add_link(draft, first, UNSTATED, NO_TIME, audience)
        for id in draft.link.evidence or ():
            self._rows[mentions].append((self._transaction.namespace, EVIDENCE, number, key(id)))

    def insert(self) -> None:
        for table, rows in self._rows.items():
            self._transaction.insert(table, rows)

    def _add_link(self, draft: LinkDraft, first: int, stated_in: int, since: int, audience: str) -> int:
        space, change, number = self._transaction.namespace, self._transaction.touch(1), self._transaction.take_number()
        ends = draft.source, key(draft.link.relation), draft.target
        self._rows[links].append((space, number, change, first, stated_in, draft.role, since, FOREVER, *ends, audience))
        self._rows[contents].append((space, number, codec.encode_link(draft.link), *draft.analysis))
        self._transaction.tally.add(links, FOREVER, audience)
        return number


def remove_versions(transaction: Transaction, numbers: Iterable[int]) -> None:
    for batch in batches(sorted(numbers), 256):
        for number, memory in reading.load(transaction, batch).items():
            transaction.run_many(_UNPOST, ({"facet": code, "number": number} for code in codec.facet_codes(memory)))
        _remove(transaction, versions, _VERSION_PARTS, batch)


def remove_links(transaction: Transaction, numbers: Iterable[int]) -> None:
    for batch in batches(sorted(numbers)):
        _remove(transaction, links, _LINK_PARTS, batch)


def _remove(transaction: Transaction, table: Table, parts: list[Statement], numbers: list[int]) -> None:
    """All that stays of a row is its number, in the feed."""
    change = transaction.touch(len(numbers))
    for until, audience in transaction.rows(_STANDING[table], numbers=numbers):
        transaction.tally.add(table, until, audience, -1)
    for part in parts:
        transaction.run(part, numbers=numbers)
    transaction.insert(deleted, [(transaction.namespace, change, number) for number in numbers])

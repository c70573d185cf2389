"""One namespace of a store, as one reader sees it."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evocant.analysis import Space
from evocant.model import InputError, Link, Memory, Where, checks
from evocant.store import archive, codec, feed, forgetting, linking, listing, reading, snapshots, tallies, writing
from evocant.store.drafts import Draft, draft
from evocant.store.extractions import Extractions
from evocant.store.log import Log
from evocant.store.scope import Scope, Transaction
from evocant.store.sources import Sources
from evocant.store.vectors import Vectors

if TYPE_CHECKING:
    from evocant.store.store import Store


class Namespace:
    """Calls obey the reader's permissions, except those under "For the index", which masks for itself."""

    def __init__(self, store: Store, name: str, reader: tuple[str, ...] | None) -> None:
        self.store, self.name, self.reader = store, name, reader
        self._scope = Scope(store.database, name, reader)
        self.log = Log(self._scope)
        self.sources = Sources(self._scope)
        self.extractions = Extractions(self._scope)
        self.vectors = Vectors(self._scope, store.unsnapshotted)

    # Reading

    def count(self) -> int:
        return self.counts()["memories"]

    def counts(self) -> dict[str, int]:
        """How many `memories`, `versions` and current `links` the reader sees."""
        return tallies.counts(self.store.database, self.name, self.reader)

    def get(self, id: str, as_of: datetime | None = None) -> Memory | None:
        return self.get_many([id], as_of).get(id)

    def get_many(self, ids: Iterable[str], as_of: datetime | None = None) -> dict[str, Memory]:
        """The memories with these ids, leaving out the absent and the hidden."""
        with self._scope.reading() as session:
            return reading.get_many(session, ids, as_of)

    def list(
        self, where: Where | None = None, *, limit: int | None = None, after: str | None = None
    ) -> builtins.list[Memory]:
        """Current memories in order of id, starting past the id `after`."""
        most = None if limit is None else checks.whole("limit", limit, 0, 2**31 - 1)
        start = "" if after is None else checks.label("after", after)
        with self._scope.reading() as session:
            return builtins.list(islice(listing.matching(session, where or Where(), start, most), most))

    def scan(self) -> Iterator[Memory]:
        """Every current memory, streamed from one consistent read, in the order they were last written."""
        with self._scope.reading() as session:
            yield from reading.scan(session)

    def history(self, id: str) -> builtins.list[Memory]:
        with self._scope.reading() as session:
            return reading.history(session, id)

    def links(self, id: str) -> builtins.list[Link]:
        """The current links from a memory and to it, each with its `source` and `evidence`."""
        with self._scope.reading() as session:
            return reading.links(session, id)

    def scan_links(self) -> Iterator[Link]:
        """Every current link, streamed from one consistent read."""
        with self._scope.reading() as session:
            yield from reading.scan_links(session)

    def dump(self) -> Iterator[dict[str, Any]]:
        """All that the reader sees, as JSON objects for `restore`: each has one key, `memory`, `link` or `log`."""
        with self._scope.reading() as session:
            yield from archive.dump(session)

    # Writing

    def write(self, memories: Iterable[Memory | Draft]) -> builtins.list[str]:
        """Store memories in one transaction, and return their ids. A `Draft` is a memory that is already analysed."""
        drafts = [each if isinstance(each, Draft) else draft(each, self.reader) for each in memories]
        if drafts:
            with self._writing() as transaction:
                writing.write(transaction, drafts)
        return [each.id for each in drafts]

    def may_repeat(self, memory: Memory) -> bool:
        """Whether a memory's id already holds its text. Hidden memories count, so this is not for showing."""
        return reading.current_text(self._scope, memory.id) == memory.text

    def write_embedded(self, embedded: Draft, space: Space) -> bool:
        """Store a draft and its `vectors` in one transaction. Says whether it did: not if the draft is a repeat, or
        the namespace's space is no longer that of the vectors.
        """
        with self._writing() as transaction:
            if codec.decode_space(transaction.state.space) == space:
                writing.write(transaction, [embedded])
            return transaction.rows_written > 0

    def restore(self, records: Iterable[Mapping[str, Any]]) -> dict[str, int]:
        """Load a `dump`, in batches, skipping what is already here. Returns the `versions`, `links` and `log` added."""
        return archive.restore(self._writing, self.reader, records)

    def link(self, links: Sequence[Link]) -> builtins.list[Link]:
        """Store links that each have a `source`, in one transaction. The same ends and relation replace a link."""
        drafts = [linking.settled(link) for link in links]
        with self._writing() as transaction:
            linking.link(transaction, drafts)
        return [each.link for each in drafts]

    def unlink(self, source: str, relation: str | None = None, target: str | None = None) -> int:
        """Remove a memory's matching links. Those that it states are removed by adding a version without them."""
        with self._writing() as transaction:
            return linking.unlink(transaction, source, relation, target)

    def forget(self, ids: Iterable[str] = (), where: Where | None = None) -> int:
        """Purge memories and all that derives from them. Returns how many of those the reader could see."""
        named = [checks.label("id", id) for id in ([ids] if isinstance(ids, str) else ids)]
        if where is not None and not where:
            raise InputError("The filter is empty, so it would forget everything. Name ids or give a condition.")
        if where and named:
            raise InputError("Give forget either ids or a filter, not both.")
        with self._writing() as transaction:
            return forgetting.forget(transaction, named, where, self.snapshot_folder)

    def compact(self) -> None:
        """Give back the space of what was erased."""
        self.store.database.compact()

    @contextmanager
    def _writing(self) -> Iterator[Transaction]:
        with self._scope.writing() as transaction:
            yield transaction
        self.store.unsnapshotted[self.name] += transaction.rows_written

    # For the index

    def change(self) -> int:
        """The number that every writing transaction raises; 0 before the first."""
        return feed.change(self._scope)

    @contextmanager
    def feed(self) -> Iterator[feed.Feed]:
        """One consistent read of the rows, for as long as the block lasts."""
        with self._scope.reading() as session:
            yield feed.Feed(session)

    def memories(self, numbers: Iterable[int]) -> dict[int, Memory]:
        """The versions with these row numbers, leaving out those that are gone."""
        return reading.memories(self._scope, numbers)

    def link_records(self, numbers: Iterable[int]) -> dict[int, Link]:
        """The links with these row numbers, leaving out those that are gone."""
        return reading.link_records(self._scope, numbers)

    @cached_property
    def snapshot_folder(self) -> Path | None:
        """Where this namespace's snapshots go; None on PostgreSQL. The folder may not exist yet."""
        return snapshots.folder(self.store.path, self.name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep writers out, so that a snapshot cannot race a `forget`. Reads work inside; a read-only store raises."""
        with self.store.database.writing(self.name):
            self.store.database.flush()  # a snapshot must never be ahead of the store after a power cut
            yield

    def unsnapshotted(self) -> int:
        """How many rows this process's `Store` has written or changed here since `snapshotted`."""
        return self.store.unsnapshotted[self.name]

    def snapshotted(self) -> None:
        self.store.unsnapshotted.pop(self.name, None)

"""What the store knows of the files under one folder, as of the last `add`.

A file has a head record. One with many memories also has parts, so that it can be loaded without holding its ids,
and one that lost records has a part that lists those until they are purged.
"""

import uuid
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evocant import store
from evocant.store.sources import PART

_STALE = "stale"


@dataclass(frozen=True)
class Stamp:
    """An empty `digest` marks a file that was not read to its end."""

    size: int = -1
    time: int | float = 0
    digest: str = ""


@dataclass
class Known:
    """`notes` holds the file's `id`, its `options` and `inherited` readers, and if it is `dangling` or `extracted`."""

    root: str
    name: str
    stamp: Stamp = Stamp()
    notes: Mapping[str, Any] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    records: list[store.Source] = field(default_factory=list)

    @property
    def stale_records(self) -> list[store.Source]:
        return [record for record in self.records if record.path.endswith(PART + _STALE)]


class Ledger:
    """Changes wait until `save`, which is called once the memories that they speak of are stored."""

    def __init__(self, data: store.Namespace, root: str) -> None:
        self.root, self._data, self._sources = root, data, data.sources
        self._written: list[store.Source] = []
        self._dropped: list[store.Source] = []

    def read(self, root: str | None = None) -> dict[str, Known]:
        files: dict[str, Known] = {}
        for record in self._sources.read(root or self.root).values():
            name, _, part = record.path.partition(PART)
            known = files.setdefault(name, Known(record.root, name))
            known.records.append(record)
            (known.stale if part == _STALE else known.ids).extend(record.ids)
            if not part:
                known.stamp, known.notes = Stamp(record.size, record.mtime, record.digest), record.extra
            elif not known.notes:
                known.notes = record.extra
        return files

    def holders(self, ids: Collection[str]) -> list[store.Source]:
        """The records, under any folder, that hold one of these ids."""
        return self._sources.holding(ids) if ids else []

    def part(self, name: str, ids: Iterable[str], notes: Mapping[str, Any]) -> None:
        self._put(f"{name}{PART}{uuid.uuid4().hex}", Stamp(), ids, {"id": notes["id"]})

    def head(self, name: str, stamp: Stamp, ids: Iterable[str], notes: Mapping[str, Any]) -> None:
        self._put(name, stamp, ids, notes)

    def stale(self, name: str, ids: Collection[str]) -> None:
        if ids:
            self._put(f"{name}{PART}{_STALE}", Stamp(), sorted(ids), {})

    def move(self, known: Known, name: str, stamp: Stamp, notes: Mapping[str, Any]) -> None:
        """The same memories, under a new name, stamp or notes."""
        self.drop(known)
        for record in known.records:
            if part := record.path.partition(PART)[2]:
                self._put(f"{name}{PART}{part}", Stamp(), record.ids, record.extra)
            else:
                self.head(name, stamp, record.ids, notes)

    def drop(self, known: Known) -> None:
        self._dropped += known.records

    def purge(self, records: list[store.Source]) -> int:
        """Forget the memories of these records, less those that another file also gave. Returns the count."""
        ids, leaving = {id for record in records for id in record.ids}, {(each.root, each.path) for each in records}
        kept = {id for other in self.holders(ids) if (other.root, other.path) not in leaving for id in other.ids}
        count = self._data.forget(sorted(ids - kept)) if ids - kept else 0
        self._dropped += records
        self.save()
        return count

    def save(self) -> None:
        self._sources.upsert(self._written)
        gone = {(each.root, each.path) for each in self._dropped} - {(each.root, each.path) for each in self._written}
        for root in {root for root, _ in gone}:
            self._sources.delete(root, [path for under, path in gone if under == root])
        self._written, self._dropped = [], []

    def _put(self, path: str, stamp: Stamp, ids: Iterable[str], notes: Mapping[str, Any]) -> None:
        self._written.append(store.Source(self.root, path, stamp.size, stamp.time, stamp.digest, tuple(ids), notes))

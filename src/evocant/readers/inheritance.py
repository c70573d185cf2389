"""The `readers` that were given for whole folders, which files that are new there inherit."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from evocant import store
from evocant.model import EVERYONE
from evocant.readers.planning import File
from evocant.store.codec import key

_ROOT = "readers"  # not an absolute path, so it is no folder's ledger


class FolderReaders:
    """A record outlives its folder's memories, so it names the folder by a hash. Its `mtime` is its turn."""

    def __init__(self, data: store.Namespace) -> None:
        self._sources = data.sources
        self._records = self._sources.read(_ROOT)

    def give(self, folder: Path, readers: Sequence[str]) -> None:
        turn = 1 + max((record.mtime for record in self._records.values()), default=0)
        record = store.Source(_ROOT, key(str(folder)), 0, turn, "", extra={"readers": list(readers)})
        self._sources.upsert([record])
        self._records[record.path] = record

    def of(self, path: Path) -> list[str] | None:
        """The nearest folder's restriction. A folder that was opened lifts those that were given before."""
        opened: float = 0
        for record in filter(None, map(self._record, path.parents if self._records else ())):
            if EVERYONE in record.extra["readers"]:
                opened = max(opened, record.mtime)
            elif record.mtime > opened:
                return list(record.extra["readers"])
        return None

    def follow_moves(self, files: Iterable[File], root: Path) -> None:
        """A folder that has gone passes its restriction to the one where its files are, unless that was in use."""
        if not self._records:
            return
        paths = [(Path(file.known.root, file.known.name), root / file.name) for file in files if file.known]
        stayed = {now.parent for was, now in paths if was == now}
        used = stayed.union(*(folder.parents for folder in stayed))
        for was, now in ((was, now) for was, now in paths if was != now):
            for old, new in zip(was.parents, now.parents, strict=False):
                if new in used or self._record(new) or os.path.lexists(old):
                    break
                if (record := self._record(old)) and EVERYONE not in record.extra["readers"]:
                    self.give(new, record.extra["readers"])
                if old.name != new.name:
                    break

    def _record(self, folder: Path) -> store.Source | None:
        return self._records.get(key(str(folder)))

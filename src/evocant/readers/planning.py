"""Compare a folder with its ledger: which files are new, changed or renamed, and which id each one has."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import xxhash

from evocant.readers import formats, git
from evocant.readers.catalog import DOCUMENT_SUFFIXES
from evocant.readers.ledger import Known, Ledger, Stamp


@dataclass
class File:
    """`known` is what the last run recorded of this content, perhaps under another name."""

    name: str
    format: str
    stamp: Stamp
    known: Known | None = None
    id: str = ""

    @property
    def is_document(self) -> bool:
        return self.format in DOCUMENT_SUFFIXES.values()

    @property
    def changed(self) -> bool:
        return self.known is None or self.known.stamp.digest != self.stamp.digest

    def claim(self, id: str) -> str:
        """What stands for a file's id in the ledger. A file of records has no memory of that id."""
        return id if self.is_document else f"{id}#"


def stamped(root: Path, name: str, format: str, known: Known | None) -> File:
    """The content is hashed only when the size or the time differs from the last run's."""
    if format == "git":
        return File(name, format, Stamp(0, 0, git.head(root) or "none"), known)
    paths = formats.files_of(root / name, format)
    stats = [path.stat() for path in paths]
    # Unlike the modification time, the change time moves on a rename, and cannot be set back.
    size, time = sum(stat.st_size for stat in stats), max(max(stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats)
    if known and known.stamp.digest and (known.stamp.size, known.stamp.time) == (size, time):
        return File(name, format, known.stamp, known)
    digest = xxhash.xxh3_128()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return File(name, format, Stamp(size, time, digest.hexdigest()), known)


def take_over(ledger: Ledger, root: Path, names: Collection[str], known: Mapping[str, Known]) -> bool:
    """Move here the records of files that were last added through a folder above or below. Says if there were any.

    From below, a file that is there but is not to be read now stays with the folder that asked for it.
    """
    records: dict[str, Known] = {}
    for above in root.parents:
        prefix = f"{root.relative_to(above).as_posix()}/"
        records |= {
            name[len(prefix) :]: old for name, old in ledger.read(str(above)).items() if name.startswith(prefix)
        }
    for folder in _folders(names) - _folders(known):
        for old in ledger.read(str(root / folder)).values():
            name = f"{folder}/{old.name}"
            if name in names or not (old.name == formats.GIT_LOG or os.path.lexists(root / name)):
                records[name] = old
    taken = [name for name in records if name not in known]
    for name in taken:
        ledger.move(records[name], name, records[name].stamp, records[name].notes)
    ledger.save()
    return bool(taken)


def _folders(names: Collection[str]) -> set[str]:
    """Every folder that these names are in, at any depth."""
    return {name[: slash.start()] for name in names for slash in re.finditer("/", name)}


def follow_renames(files: Mapping[str, File], known: Mapping[str, Known], root: Path) -> None:
    """Give each file the record of its content, where that content has left another name."""
    left = {name for name in known if (files[name].changed if name in files else not os.path.lexists(root / name))}
    moves: dict[str, str] = {}
    for mark in (posixpath.basename, lambda name: ""):  # among equal files, those that kept their last name pair first
        origins = defaultdict(list)
        for name in sorted(left.difference(moves.values()), reverse=True):
            origins[known[name].stamp.digest, mark(name)].append(name)
        for file in files.values():
            if file.changed and file.name not in moves and (names := origins[file.stamp.digest, mark(file.name)]):
                moves[file.name] = names.pop()
    # A copy of a file that was then edited is no rename, and neither is overwriting a file whose content is lost.
    while True:
        vacated = set(moves.values())
        sound = {
            new: old
            for new, old in moves.items()
            if (old not in files or old in moves) and (new not in known or new in vacated)
        }
        if len(sound) == len(moves):
            break
        moves = sound
    for name, origin in moves.items():
        files[name].known = known[origin]


def assign_ids(files: Mapping[str, File], ledger: Ledger, root: Path) -> None:
    """A new file's id is its name, unless another file holds that. If that file was moved here, it is the same."""
    new = [file for file in files.values() if not file.known]
    held = {id: record.file for record in ledger.holders([file.claim(file.name) for file in new]) for id in record.ids}
    elsewhere = cache(ledger.read)
    for file in new:
        folder, name = held.get(file.claim(file.name), (ledger.root, ""))
        if folder != ledger.root and not os.path.lexists(Path(folder, name)):
            old = elsewhere(folder).get(name)
            file.known = old if old and old.stamp.digest == file.stamp.digest else None
    for file in files.values():
        if file.known:
            file.id = file.known.notes.get("id", file.name)
        elif file.claim(file.name) not in held:
            file.id = file.name
    taken = {file.id for file in files.values()}
    for file in (file for file in files.values() if not file.id):
        free = (id for id in _prefixed(root, file.name) if id not in taken and not ledger.holders([file.claim(id)]))
        file.id = next(free)
        taken.add(file.id)


def _prefixed(root: Path, name: str) -> Iterator[str]:
    folder = root.name.encode(errors="replace").decode()
    return (f"{folder}/{name}" if number == 1 else f"{folder}-{number}/{name}" for number in count(1))

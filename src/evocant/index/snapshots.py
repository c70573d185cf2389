"""Built segments kept beside a SQLite store, so that a new process need not build them again.

There is one file for each block of row numbers, and a manifest with their checksums and the change that they reflect.
A block that is missing or damaged is read from the store instead.
"""

import json
import mmap
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64

from evocant.analysis import ANALYSIS_VERSION
from evocant.analysis.entries import KEY
from evocant.index.segment import Array, Segment
from evocant.index.table import LINKS, PASSAGES, SEGMENT_ENTRIES, SEGMENT_KEYS, Batch, Layout, Row
from evocant.model import StoreError
from evocant.store import SNAPSHOT_ROWS, Feed, Namespace

_FORMAT = f"1.{ANALYSIS_VERSION}"
_LAYOUTS = (PASSAGES, LINKS)
_WORTHWHILE = 2048  # fewer rows than this load from the store about as quickly
_MAPPED_BYTES = 32 << 20
_ALIGNMENT = 64
_ABANDONED_SECONDS = 3600
_READ_ROWS, _READ_BYTES = 256, 1 << 18

Block = list[tuple[int, Batch]]  # each batch with its table: 0 for passages, 1 for links


class Manifest(NamedTuple):
    change: int
    checksums: dict[str, str]

    @classmethod
    def read(cls, folder: Path | None, feed: Feed) -> "Manifest":
        with suppress(OSError, ValueError, KeyError, TypeError):
            seal, body = (folder / "manifest").read_bytes().split(b"\n") if folder else []
            written = json.loads(body)
            ours = (written["format"], written["generation"]) == (_FORMAT, feed.generation)
            if seal.decode() == xxh3_64(body).hexdigest() and ours and written["change"] <= feed.change:
                return cls(written["change"], written["checksums"])
        return cls(0, {})


def changes(feed: Feed, since: int, numbers: range | None = None) -> Iterator[tuple[int, Batch]]:
    """The rows that changed after `since`, built into batches."""
    centre = _centre(feed)
    for table, read in enumerate((feed.passages, feed.links)):
        for rows in _runs(_LAYOUTS[table], chain.from_iterable(read(since, numbers))):
            yield table, Batch.of(_LAYOUTS[table], rows, centre)


def _centre(feed: Feed) -> Array:
    return np.array(feed.space.centre if feed.space else (), np.float32)


def _runs(layout: Layout, rows: Iterable[Row]) -> Iterator[list[Row]]:
    run, size, keys = [], 0, 0
    for row in rows:
        run.append(row)
        size, keys = size + len(row[5]) // layout.dtype.itemsize, keys + len(row[6]) // KEY.itemsize
        if size >= SEGMENT_ENTRIES or keys >= SEGMENT_KEYS:
            yield run
            run, size, keys = [], 0, 0
    if run:
        yield run


def load(folder: Path | None, feed: Feed) -> tuple[int, Iterator[tuple[int, Batch]]]:
    """A change number, and batches that hold the namespace at least as it stood then."""
    manifest = Manifest.read(folder, feed)
    if folder is None or not manifest.checksums:
        return feed.change, changes(feed, 0)
    with ThreadPoolExecutor(os.cpu_count()) as workers:  # checking the sums is most of the time that a load takes
        read = workers.map(
            _read, [folder / f"{name}.block" for name in manifest.checksums], manifest.checksums.values()
        )
    blocks = zip(map(int, manifest.checksums), read, strict=True)
    batches = (changes(feed, 0, _numbers(number)) if block is None else block for number, block in blocks)
    return manifest.change, chain.from_iterable(batches)


def refresh(data: Namespace, *, force: bool = False) -> None:
    """Rewrite the blocks that changed, once enough has. A folder that cannot be written only slows the next start."""
    folder = data.snapshot_folder
    # The change number stands in for the count when every write comes from a new process.
    if folder is None or not (force or data.unsnapshotted() >= _WORTHWHILE or data.change() % _WORTHWHILE < 2):
        return
    with suppress(OSError, StoreError):
        with data.feed() as feed:
            rows = feed.next_number
        if rows >= _WORTHWHILE and (force or not 0 < data.unsnapshotted() - _WORTHWHILE < rows // 32):
            data.snapshotted()
            _rewrite(data, folder)


def discard_if_ahead(data: Namespace) -> None:
    """A store that was put back from a backup must not meet snapshots of the future that it had."""
    if (folder := data.snapshot_folder) and (folder / "manifest").exists():
        with suppress(OSError), data.feed() as feed:
            if not Manifest.read(folder, feed).checksums:
                (folder / "manifest").unlink()


def _numbers(block: int) -> range:
    return range(block * SNAPSHOT_ROWS, (block + 1) * SNAPSHOT_ROWS)


def _touched(feed: Feed, since: int) -> set[int]:
    rows = chain.from_iterable(chain(feed.passages(since), feed.links(since)))
    return {number // SNAPSHOT_ROWS for number in chain((row[0] for row in rows), feed.deleted(since))}


def _rewrite(data: Namespace, folder: Path) -> None:
    for part in (folder.parent, folder):
        part.mkdir(mode=0o700, exist_ok=True)
    with data.feed() as feed:
        old, change, generation = Manifest.read(folder, feed), feed.change, feed.generation
        stale = _touched(feed, old.change) if old.checksums else set()
        blocks = range(-(-feed.next_number // SNAPSHOT_ROWS))
    checksums = {}
    for number in blocks:
        path, checksum = folder / f"{number}.block", old.checksums.get(str(number))
        checksums[str(number)] = checksum if checksum and number not in stale and path.exists() else _write(data, path)
    body = json.dumps({"format": _FORMAT, "generation": generation, "change": change, "checksums": checksums}).encode()
    (folder / "manifest").write_bytes(xxh3_64(body).hexdigest().encode() + b"\n" + body)


def _write(data: Namespace, path: Path) -> str:
    """Build a block one segment at a time, and return its checksum, or nothing if some of it was forgotten meanwhile.

    A segment reaches the disk only while the write lock shows that none of it was forgotten. It waits in a file named
    after the block, which a later `forget` therefore removes.
    """
    numbers, body = _numbers(int(path.stem)), path.with_suffix(f".{secrets.token_hex(8)}.body")
    change, head = data.change(), list[Any]()

    def intact() -> bool:
        with data.feed() as feed:
            return body.exists() and not any(number in numbers for number in feed.deleted(change))

    try:
        body.touch()
        for table in range(len(_LAYOUTS)):
            rest = numbers
            while rest and (batch := _first_batch(data, table, rest)):
                with data.locked():
                    if not intact():
                        return ""
                    head.append((table, batch.audiences, _append(body, batch)))
                rest = range(int(batch.entries["number"][-1]) + 1, rest.stop)
                del batch  # before the next is built
        with data.locked():
            return _seal(path, json.dumps(head).encode() + b"\n", body) if intact() else ""
    finally:
        body.unlink(missing_ok=True)


def _first_batch(data: Namespace, table: int, numbers: range) -> Batch | None:
    """Rows are read a few at a time, since each may be long, and built after the feed is closed."""
    with data.feed() as feed:
        read, centre = (feed.passages, feed.links)[table], _centre(feed)
        starts = range(0, min(len(numbers), feed.next_number - numbers.start), _READ_ROWS)
        rows = (row for at in starts for some in read(0, numbers[at : at + _READ_ROWS]) for row in some)
        run = next(_runs(_LAYOUTS[table], rows), None)
    return Batch.of(_LAYOUTS[table], run, centre) if run else None


def _append(body: Path, batch: Batch) -> list[tuple[str, tuple[int, ...]]]:
    """Returns the type and shape of each array written."""
    arrays = batch.entries.view(np.uint8), batch.audience, *batch.segment
    with body.open("ab") as file:
        for array in arrays:
            file.writelines((array.reshape(-1).data, bytes(-array.nbytes % _ALIGNMENT)))
    return [(array.dtype.str, array.shape) for array in arrays]


def _seal(path: Path, head: bytes, body: Path) -> str:
    digest, draft = xxh3_64(), path.with_suffix(".draft")
    with body.open("rb") as source, draft.open("wb") as file:
        for piece in chain([head, bytes(-len(head) % _ALIGNMENT)], iter(lambda: source.read(_READ_BYTES), b"")):
            file.write(piece)
            digest.update(piece)
    draft.replace(path)
    for left in path.parent.glob(f"{path.stem}.*.body"):  # a writer that was killed leaves its own behind
        if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
            left.unlink(missing_ok=True)
    return digest.hexdigest()


def _read(path: Path, checksum: str) -> Block | None:
    """A large block is mapped, so that only what recalls touch becomes resident. Windows cannot delete mapped files."""
    try:
        with path.open("rb") as file:
            head, digest = file.readline(), xxh3_64()
            file.seek(0)
            mapped = os.name == "posix" and os.fstat(file.fileno()).st_size > _MAPPED_BYTES
            content: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
            for piece in iter(lambda: file.read(_READ_BYTES), b"") if mapped else [content]:
                digest.update(piece)
    except OSError:
        return None
    return list(_batches(head, content)) if digest.hexdigest() == checksum else None


def _batches(head: bytes, content: Any) -> Iterator[tuple[int, Batch]]:
    offset = len(head)
    for table, audiences, shapes in json.loads(head):
        arrays: list[Array] = []
        for kind, shape in shapes:
            offset += -offset % _ALIGNMENT
            arrays.append(np.ndarray(shape, kind, content, offset))
            offset += arrays[-1].nbytes
        entries, audience, *segment = arrays
        yield table, Batch(entries.view(_LAYOUTS[table].dtype), audience, audiences, Segment(*segment))

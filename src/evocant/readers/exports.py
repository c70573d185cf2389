"""Write a namespace out, and restore what was written."""

import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from evocant.model import InputError, checks
from evocant.readers import graphml
from evocant.readers.options import AddOptions
from evocant.readers.report import AddReport
from evocant.readers.source import opened
from evocant.store import Namespace

EXPORT_FORMATS = ("jsonl", "graphml")
VERSION = 1
_MARK = "evocant_export"
_END = {_MARK: VERSION, "end": True}  # without it, a copy cut between two lines would look whole
_MISLEADING = (".csv", ".tsv", ".xlsx", ".md", ".html", ".parquet", ".zip", ".db", ".sqlite")
_DAMAGE = (OSError, EOFError, zlib.error)


def export(data: Namespace, path: Path, format: str | None = None) -> int:
    """Write all that the reader sees, and return the number of memories. The file appears whole or not at all."""
    path = path.expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if format is None and suffix in _MISLEADING:
        raise InputError(f"An export cannot be written as {suffix}. End its name in .jsonl or .graphml.")
    suggested = "graphml" if suffix == ".graphml" else "jsonl"
    format = checks.choice("format", format or suggested, EXPORT_FORMATS)
    try:
        if data.store.path and path.resolve() in [Path(f"{data.store.path}{end}").resolve() for end in ("", "-wal")]:
            raise InputError(f"{str(path)!r} is the store itself. Export to another file.")
        with _replacing(path) as stream:
            return graphml.write(data, stream) if format == "graphml" else _write_lines(data, stream)
    except OSError as error:
        raise InputError(f"{str(path)!r} cannot be written: {error.strerror}. Choose another path.") from None


def _write_lines(data: Namespace, stream: IO[bytes]) -> int:
    ids = set()
    stream.write(json.dumps({_MARK: VERSION}).encode() + b"\n")
    for record in data.dump():
        stream.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        if "memory" in record:
            ids.add(record["memory"]["id"])
    stream.write(json.dumps(_END).encode() + b"\n")
    return len(ids)


@contextmanager
def _replacing(path: Path) -> Iterator[Any]:
    if path.exists() and not path.is_file():  # a pipe or a terminal
        with path.open("wb") as stream:
            yield stream
        return
    with tempfile.TemporaryDirectory(dir=path.resolve().parent, prefix=".evocant-") as folder:
        draft = Path(folder, "export")
        draft.touch(0o600)
        with draft.open("wb") as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                    yield packed
            else:
                yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path.resolve())


def is_export(path: Path) -> bool:
    try:
        with opened(path) as stream:
            return stream.read(64).lstrip(b"\xef\xbb\xbf{ \r\n").startswith(f'"{_MARK}"'.encode())
    except _DAMAGE:
        return False  # its reader says what is wrong


def restore(data: Namespace, path: Path, options: AddOptions, report: AddReport) -> None:
    if options.readers or options.tags or options.columns or options.extract:
        raise InputError("An export is restored as it is. Leave out readers, tags, columns and extract.")
    try:
        for _ in _records(path):  # a damaged export is refused before any of it is stored
            pass
        counts = data.restore(_records(path))
    except (InputError, *_DAMAGE) as error:
        raise InputError(f"{path.name!r}: {error}") from None
    report.memories = counts["versions"]
    (report.added if any(counts.values()) else report.unchanged).append(path.name)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    record = None
    with opened(path) as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"Line {number} is not a JSON object. The export is cut short or damaged.")
            if record.get(_MARK, VERSION) != VERSION:
                raise InputError("It was exported by a newer evocant. Upgrade to restore it.")
            if _MARK not in record:
                yield record
    if record != _END:
        raise InputError("Its closing line is missing. The export is cut short.")

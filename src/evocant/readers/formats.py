"""Which reader a file goes to. Each is imported when it is first needed."""

import importlib
import posixpath
from collections.abc import Iterator
from pathlib import Path

from evocant.model import EvocantError, InputError, Memory
from evocant.readers import graphrag, slack
from evocant.readers.catalog import DOCUMENT_SUFFIXES
from evocant.readers.document import Document, remembered
from evocant.readers.options import FORMATS
from evocant.readers.source import Source

GIT_LOG = ".git"
_SUFFIXES = {
    **DOCUMENT_SUFFIXES,
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".mbox", ".mbx"), "mbox"),
    ".json": "json",
    ".eml": "eml",
    ".zip": "zip",
}
_SAVED_AS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "CSV"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), ".docx"),
    **dict.fromkeys((".pptx", ".ppt", ".odp"), "PDF"),
    ".msg": ".eml",
}
_READERS = {
    **dict.fromkeys(("json", "jsonl", "chat", "chatgpt", "mcp-memory", "mem0"), "structured.read"),
    "markdown": "markdown.read",
    "rst": "plain.read_rst",
    "text": "plain.read_text",
    "html": "html.read",
    "pdf": "office.read_pdf",
    "docx": "office.read_docx",
    "csv": "tables.read",
    "mbox": "mail.read_mbox",
    "eml": "mail.read_eml",
    "slack": "slack.read_day",
    "zip": "archives.read",
    "graphrag": "graphrag.read",
    "git": "git.read",
}


def format_of(root: Path, name: str, given: str | None, *, alone: bool = False) -> str | None:
    """In a folder, a given format applies to files with no known suffix, and to those of its own family."""
    base = posixpath.basename(name).lower()
    found = "mbox" if base == "mbox" else _SUFFIXES.get(posixpath.splitext(base.removesuffix(".gz"))[1])
    if name == GIT_LOG:
        return "git"
    if found == "json" and slack.DAY.fullmatch(base) and slack.is_export((root / name).parent.parent):
        return "slack"
    if base.endswith(".parquet"):
        return "graphrag" if root / name == graphrag.table_path((root / name).parent, "entities") else None
    if found == "zip" or given in (None, "slack", "graphrag", "git"):
        return found
    return given if alone or found in (None, "text") or _READERS[found] == _READERS[given] else found


def files_of(path: Path, format: str) -> list[Path]:
    """The files whose change means that `path` must be read again."""
    if format == "graphrag":
        return list(filter(None, (graphrag.table_path(path.parent, table) for table in graphrag.TABLES)))
    return [path]


def read(source: Source, format: str) -> Iterator[Memory]:
    """A file's memories. Whatever a damaged file makes a parser raise becomes an InputError."""
    module, function = _READERS[format].split(".")
    reader = getattr(importlib.import_module(f"evocant.readers.{module}"), function)
    try:
        found = reader(source)
        yield from [remembered(found, source)] if isinstance(found, Document) else found
    except EvocantError:
        raise
    except Exception as error:
        raise InputError(unreadable(error, format)) from error


def unknown(name: str, *, alone: bool) -> str:
    """Why a file is not read, with advice where there is any to give."""
    if saved_as := _SAVED_AS.get(posixpath.splitext(name)[1].lower()):
        return f"Its format is not read. Save it as {saved_as}."
    return "Its format is not known." + (f" Give `format`, one of: {', '.join(FORMATS)}." if alone else "")


def unreadable(error: Exception, format: str) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"It is not {error.encoding}. Give `encoding`, or save it as UTF-8."
    if isinstance(error, OSError) and error.strerror:
        return f"It cannot be read: {error.strerror}."
    return f"It cannot be read as {format} ({' '.join(str(error).split())[:200]}). Check that it is whole."

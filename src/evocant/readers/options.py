"""What `add` can be told."""

from __future__ import annotations

import codecs
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from evocant.llm import LanguageModel
from evocant.model import InputError, Memory, checks

if TYPE_CHECKING:
    from evocant.loading import Progress

FORMATS = (
    *("markdown", "rst", "text", "html", "pdf", "docx"),
    *("json", "jsonl", "csv", "chat", "chatgpt", "mcp-memory", "mem0"),
    *("mbox", "eml", "slack", "graphrag", "git"),
)
DATE_ORDERS = ("dmy", "mdy", "ymd")
COLUMN_FIELDS = tuple(name for name in Memory.CHECKS if name not in ("version", "recorded_at"))


@dataclass(frozen=True)
class AddOptions:
    """The options of `Evocant.add`.

    format: one of FORMATS, in place of what the name and the content suggest.
    columns: memory field -> column (or JSON key; dots reach inside). `text` may list several.
    date_order: how to read a date such as 01/02/2026; one of DATE_ORDERS.
    encoding: of text files that are not UTF-8 and have no byte-order mark.
    git: whether to read the commit log. By default, only if the folder is a repository's top.
    purge: forget memories whose file or record is gone.
    readers, tags: given to every memory that is read. A record's own `readers` win. Files that are new in
        a folder later inherit its `readers`.
    extract: derive entities, claims and relations, with this model or the configured one.
    ray: the address of a Ray cluster to analyse and embed on.
    """

    format: str | None = None
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    date_order: str | None = None
    encoding: str | None = None
    git: bool | None = None
    purge: bool = False
    defer_vectors: bool = False
    readers: tuple[str, ...] | None = None
    tags: tuple[str, ...] = ()
    extract: bool | LanguageModel = False
    ray: str | None = None
    progress: Progress | None = None

    @classmethod
    def of(cls, options: object) -> Self:
        if isinstance(options, cls):
            return options
        return cls(**checks.fields("add", options, [option.name for option in dataclasses.fields(cls)]))

    def __post_init__(self) -> None:
        values = vars(self)
        for name, allowed in (("format", FORMATS), ("date_order", DATE_ORDERS)):
            if values[name] is not None:
                checks.choice(name, values[name], allowed)
        for name in ("purge", "defer_vectors"):
            checks.flag(name, values[name])
        if not isinstance(self.extract, LanguageModel):
            checks.flag("extract", self.extract)
        optional = {"git": checks.flag, "readers": checks.principals, "ray": checks.label, "encoding": _encoding}
        for name, check in optional.items():
            if values[name] is not None:
                values[name] = check(name, values[name])
        if self.progress is not None and not callable(self.progress):
            raise InputError(f"progress must be a function, not {checks.shown(self.progress)}.")
        values["tags"] = checks.labels("tags", self.tags)
        values["columns"] = {
            name: checks.labels("columns.text", column) if name == "text" else checks.label(f"columns.{name}", column)
            for name, column in checks.fields("columns", self.columns, COLUMN_FIELDS).items()
        }


def _encoding(name: str, value: object) -> str:
    try:
        "".encode(checks.label(name, value))
        return codecs.lookup(str(value)).name
    except (LookupError, UnicodeError):
        raise InputError(f"{name} must name a text encoding such as cp1252, not {checks.shown(value)}.") from None

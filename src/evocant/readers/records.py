"""Rows and JSON objects as memories: find which column is which field, and read each value as that field."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import orjson
import xxhash

from evocant.model import InputError, Memory, checks
from evocant.readers import times
from evocant.readers.options import COLUMN_FIELDS
from evocant.readers.source import Source, UnsuitedError

Row = tuple[str, Any]  # where a record is, and the record

_ALIASES = {
    "text": ("content", "body", "memory", "message", "note", "notes", "description", "comment", "summary"),
    "title": ("subject", "name", "summary"),
    "author": ("speaker", "sender", "from", "user", "created_by", "role"),
    "thread": ("thread_id", "conversation_id", "session_id"),
    "at": ("date", "timestamp", "datetime", "created_at", "created", "time", "ts"),
    "tags": ("labels", "categories"),
}
_STRICT = ("id", "at", "valid_until", "readers")  # a wrong value of one of these is never just metadata
_FLAGS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_NOTHING = ("", "null", "none", "nan", "n/a", "#n/a", "na", "-", "\\n")


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """One spelling for 'Created At', 'createdAt' and 'created_at'."""
    return re.sub(r"[\W_]+", "", column.casefold()) or column


def columns_of(names: Iterable[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """Memory field -> column: those given, and for other fields a free column of that name or a usual one."""
    present = {plain_name(name): name for name in reversed(list(names))}
    chosen = {field: column for field, column in given.items() if field != "text"}
    taken = {plain_name(column) for column in (*chosen.values(), *given.get("text", ()))}
    for field in (field for field in COLUMN_FIELDS if field not in given):
        usual = (plain_name(name) for name in (field, *_ALIASES.get(field, ())))
        if found := next((name for name in usual if name in present and name not in taken), None):
            chosen[field] = present[found]
            taken.add(found)
    if text := given.get("text") or ("text" in chosen and (chosen["text"],)):
        chosen["text"] = text
    return chosen


def no_text_column(names: Iterable[str]) -> UnsuitedError:
    shown = ", ".join(checks.shown(name) for name in list(names)[:12])
    return UnsuitedError(f"No column holds the text; it has {shown or 'none'}. Name one with columns: text=NAME.")


class Records:
    """Reads the rows of one file. `rows` may be called twice: a later date can settle the order of an earlier one.

    With `whole`, no column holds the text, and each row is written out as lines of "Column: value".
    """

    def __init__(self, source: Source, rows: Callable[[], Iterator[Row]], *, whole: bool = False) -> None:
        self._source, self._rows, self._whole = source, rows, whole
        self._columns = lru_cache(maxsize=64)(lambda names: columns_of(names, source.options.columns))
        self._others: set[str] = set()
        self._unseen = {name for name in source.options.columns if name != "text"}
        self._textless = 0

    def __iter__(self) -> Iterator[Memory]:
        source, read, first = self._source, 0, None
        for name in ("id", "readers"):
            if isinstance(column := source.options.columns.get(name), str):
                self._require(name, column)
        for number, (place, row) in enumerate(self._rows(), 1):
            first = first or row
            for memory in source.memories(place, self._memory, row, number):
                read += 1
                yield memory
        if self._others:
            others = ", ".join(map(checks.shown, sorted(self._others)))
            message = f"Records of other namespaces than {source.namespace!r} were left out: {others}."
            if not read:
                raise InputError(f"{message} Add the file to each of those.")
            source.warn(message)
        elif not read and not source.rejected:
            if isinstance(first, dict) and (source.options.columns or "text" not in self._columns(tuple(first))):
                raise no_text_column(first)
            raise UnsuitedError("It holds no records with any text.")
        if self._textless:
            source.warn(f"Records with no text were left out: {self._textless:,}.")
        for name in sorted(self._unseen):
            source.warn(f"No record has a value in the column {source.options.columns[name]!r}.")

    def _require(self, name: str, column: str) -> None:
        """With a misspelt column, every record would be stored again under a new id, or shown to everyone."""
        with self._looking_ahead() as rows:
            first = next(rows, None)
            if first is not None and all(_at(row, column) is None for row in chain([first], rows)):
                raise UnsuitedError(f"No record has the column {column!r}. Correct it with columns: {name}=NAME.")

    @contextmanager
    def _looking_ahead(self) -> Iterator[Iterator[dict[str, Any]]]:
        rejected, problems = self._source.rejected, self._source.problems[:]
        yield (row for _, row in self._rows() if isinstance(row, dict))
        self._source.rejected, self._source.problems = rejected, problems  # the main pass reports these

    def _memory(self, row: Any, number: int) -> Memory | None:
        if not isinstance(row, dict):
            raise InputError(f"A record must be an object with named fields, not {checks.shown(row)}.")
        if (namespace := row.get("namespace")) not in (None, "") and str(namespace) != self._source.namespace:
            if len(self._others) < 12:
                self._others.add(str(namespace))
            return None
        columns = self._columns(tuple(row))
        parts = [_at(row, column) for column in columns.get("text", ())]
        text = _written_out(row, columns) if self._whole else "\n\n".join(filter(str.strip, map(_text, parts)))
        if not text and "title" in columns and _has_any(row, columns.get("text", ())):
            text = _text(_at(row, columns["title"])).strip()  # such as a ticket with no description
        if not text:
            self._textless += 1
            return None
        fields = {name: self._field(name, _at(row, column)) for name, column in columns.items() if name != "text"}
        self._unseen -= {name for name in self._unseen if fields[name] is not None}
        if foreign := [name for name, value in fields.items() if value is not None and self._foreign(name, value)]:
            fields = {name: value for name, value in fields.items() if name not in foreign}
            columns = {name: column for name, column in columns.items() if name not in foreign}
        used = set(map(plain_name, (*columns.get("text", ()), *map(str, columns.values()), "namespace")))
        rest = {key: value for key, value in row.items() if plain_name(key) not in used and value not in (None, "")}
        if rest:
            fields["metadata"] = rest | checks.json_object("metadata", fields.get("metadata") or {})
        if fields.get("id") is None:
            # By content, so that inserting a row changes no other. But a repeated turn of a thread is a new turn.
            content = xxhash.xxh3_64_hexdigest(repr(sorted(row.items())).encode(errors="replace"))
            fields["id"] = f"{self._source.id}#{number if fields.get('thread') else content}"
        return Memory(text=text, **{name: value for name, value in fields.items() if value is not None})

    def _field(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            value = value.strip()
            if not value or (value.lower() in _NOTHING and name not in ("id", "title", "author", "thread", "readers")):
                return None
        if value is None:
            return None
        if name in ("at", "valid_until"):
            return self._time(value)
        if name in ("tags", "participants", "readers"):
            return _labels(value)
        if name in ("id", "title", "kind", "author", "thread", "location"):
            return _label(value)
        if name in ("verified", "generated"):
            return _FLAGS.get(str(value).lower(), value)
        if isinstance(value, str):
            return _embedded(value) if name in ("links", "metadata", "emotion") else _number(value)
        return value

    def _foreign(self, name: str, value: Any) -> bool:
        """Whether a column only shares a field's name, as an Importance of High does. It is then metadata."""
        meant = name in self._source.options.columns or (self._source.ids == "chosen" and not isinstance(value, str))
        if meant or name in _STRICT:
            return False
        try:
            Memory.CHECKS[name](name, value)
        except InputError:
            self._source.warn(f"Values of {name!r} that do not fit that field were kept as metadata.")
            return True
        return False

    def _time(self, value: object) -> datetime:
        try:
            return times.read(value, self._source.options.date_order)
        except times.AmbiguousDateError:
            return times.read(value, self._date_order)

    @cached_property
    def _date_order(self) -> str | None:
        with self._looking_ahead() as rows:
            dated = ((row, self._columns(tuple(row)).get(name)) for row in rows for name in ("at", "valid_until"))
            return times.order_shown(_at(row, column) for row, column in dated if column)


def _at(row: Mapping[str, Any], column: str) -> Any:
    """A column's value. Its name may differ in case and spacing, and dots reach into nested objects."""
    if column in row:
        return row[column]
    for key, value in row.items():
        if plain_name(key) == plain_name(column):
            return value
    outer, dot, inner = column.partition(".")
    return _at(nested, inner) if dot and isinstance(nested := _at(row, outer), dict) else None


def _has_any(row: Mapping[str, Any], columns: Iterable[str]) -> bool:
    """Whether a row has one of these columns, if only with no value."""
    return not {plain_name(column.partition(".")[0]) for column in columns}.isdisjoint(map(plain_name, row))


def _written_out(row: Mapping[str, str], columns: Mapping[str, Any]) -> str:
    """Every filled cell, but for those that say where the row is kept and who may see it."""
    apart = "namespace", plain_name(columns.get("readers", "readers"))
    return "\n".join(f"{name}: {cell}" for name, cell in row.items() if cell and plain_name(name) not in apart)


def _text(value: object) -> str:
    if isinstance(value, dict) and "0" in value:
        raise InputError("Its text is a whole column. Save a list of records, as pandas does with orient='records'.")
    if isinstance(value, dict):
        raise InputError(f"Its text is an object. Name the part with columns: text=NAME.{next(iter(value), 'PART')}.")
    if isinstance(value, list) and any(isinstance(run, dict) for run in value):  # styled runs, as Telegram writes
        return "".join(_text(run.get("text", run) if isinstance(run, dict) else run) for run in value)
    return "\n".join(map(_text, value)) if isinstance(value, list) else "" if value is None else str(value)


def _label(value: Any) -> Any:
    if isinstance(value, dict):  # a person or a label, as issue trackers export them
        return next((value[key] for key in ("name", "login", "username", "title", "id") if value.get(key)), value)
    return (int(value) if value.is_integer() else str(value)) if isinstance(value, float) else value


def _labels(value: Any) -> list[Any]:
    if isinstance(value, str) and isinstance(value := _embedded(value), str):
        return [label for part in re.split(r"[,;|]", value.strip("[]")) if (label := part.strip(" '\""))]
    return [_label(item) for item in checks.items("A list", value) if item not in (None, "")]


def _embedded(cell: str) -> Any:
    try:
        return orjson.loads(cell) if cell.startswith(("[", "{")) else cell
    except orjson.JSONDecodeError:
        return cell


def _number(cell: str) -> float | str:
    """These fields run from 0 to 1, so a comma can only be a decimal comma."""
    written = unicodedata.normalize("NFKC", cell).replace(",", ".")
    try:
        return float(written[:-1]) / 100 if written.endswith("%") else float(written)
    except ValueError:
        return cell

"""Turn what a caller gave into a clean value, or say which field is wrong and why."""

import difflib
import json
import numbers
from collections.abc import Collection, Iterable, Mapping, Sized
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any

from evocant.model import limits
from evocant.model.errors import InputError

When = datetime | date | str
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def shown(value: object) -> str:
    """A short, escaped form of a value, for a message."""
    written = repr(value[:80] if isinstance(value, str) else value)
    return written if len(written) <= 80 else written[:77] + "..."


def text(field: str, value: object, most: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"{field} must be text, not {shown(value)}.")
    if len(value) > most:
        raise InputError(f"{field} has {len(value):,} characters; the limit is {most:,}. Shorten or split it.")
    if not value or value.isspace():
        raise InputError(f"{field} is empty.")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{field} is not valid Unicode: character {error.start} is a lone surrogate.") from None
    return str(value)


def label(field: str, value: object) -> str:
    """A short name, such as an id or a tag. Whole numbers are taken as their digits."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(value)
    checked = text(field, value, limits.LABEL_CHARACTERS)
    if "\0" in checked:
        raise InputError(f"{field} holds a NUL character: {shown(value)}.")
    return checked


def namespace(value: object) -> str:
    return text("namespace", label("namespace", value), limits.NAMESPACE_CHARACTERS)


def items(field: str, value: object, most: int = limits.LIST_ITEMS) -> list[Any]:
    """One value or several, as a list."""
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return [value]
    listed = sorted(value, key=str) if isinstance(value, set | frozenset) else list(islice(value, most + 1))
    if len(listed) > most:
        count = f"{len(value):,}" if isinstance(value, Sized) else "too many"
        raise InputError(f"{field} has {count} items; the limit is {most:,}.")
    return listed


def labels(field: str, value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label(field, item) for item in items(field, value)))


def principals(field: str, value: object) -> tuple[str, ...]:
    named = labels(field, value)
    if not named:
        raise InputError(f"{field} is empty. Name at least one principal.")
    return named


def number(field: str, value: object, low: float = 0.0, high: float = 1.0) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not (value >= low and value <= high):  # type: ignore[operator]
        raise InputError(f"{field} must be a number from {low:g} to {high:g}, not {shown(value)}.")
    return float(value)


def whole(field: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise InputError(f"{field} must be a whole number from {low:,} to {high:,}, not {shown(value)}.")
    return int(value)


def flag(field: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{field} must be true or false, not {shown(value)}.")
    return value


def choice(field: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{field} must be one of {', '.join(allowed)}; not {shown(value)}.")
    return value


def moment(field: str, value: object) -> datetime:
    """A time with its zone. No zone means UTC, and a bare date means its first instant."""
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.strip())
        if isinstance(value, date) and not isinstance(value, datetime):
            value = datetime(value.year, value.month, value.day)
        if isinstance(value, datetime):
            return value.replace(tzinfo=UTC) if value.utcoffset() is None else value.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{field} must be an ISO 8601 time such as 2026-03-02 or 2026-03-02T09:30Z, not {shown(value)}.")


def microseconds(time: datetime) -> int:
    """The form in which the store and the index keep a time."""
    return (time - EPOCH) // timedelta(microseconds=1)


def json_object(field: str, value: object) -> dict[str, Any]:
    """A private copy that holds only what JSON can."""
    if not isinstance(value, Mapping):
        raise InputError(f"{field} must be a mapping, not {shown(value)}.")
    try:
        written = json.dumps(dict(value), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{field} must hold only JSON values: {error}.") from None
    if len(written) > limits.METADATA_BYTES:
        raise InputError(f"{field} takes {len(written):,} bytes; the limit is {limits.METADATA_BYTES:,}.")
    copy: dict[str, Any] = json.loads(written)
    level: list[Any] = [copy]
    for _ in range(limits.METADATA_DEPTH):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        if not (level := [part for parts in inner for part in parts if isinstance(part, dict | list)]):
            return copy
    raise InputError(f"{field} is nested more than {limits.METADATA_DEPTH} levels deep.")


def fields(what: str, given: object, allowed: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """A mapping with no unknown key and no missing one. A value of None counts as not given."""
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a mapping of fields, not {shown(given)}.")
    for key in given:
        if key not in allowed:
            close = difflib.get_close_matches(str(key)[:80], allowed, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"The fields are: {', '.join(allowed)}."
            raise InputError(f"{what} has no field {shown(key)}. {hint}")
    for key in required:
        if given.get(key) is None:
            raise InputError(f"{what} needs the field '{key}'.")
    return {key: value for key, value in given.items() if value is not None}

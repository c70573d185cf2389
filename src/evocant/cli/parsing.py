"""Turn the words of a command line into the values that the API takes. The API checks them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evocant.model import InputError, checks, filters


def given(**options: Any) -> dict[str, Any]:
    """Only what the user set, so that the API's defaults stay the only ones."""
    return {name: value for name, value in options.items() if value is not None and value not in ([], {})}


def pairs(option: str, words: Iterable[str] | None) -> list[tuple[str, str]]:
    split = [(word, *word.partition("=")) for word in words or ()]
    for word, key, equals, _ in split:
        if not (key and equals):
            raise InputError(f"{option} takes a name and a value joined by '=', not {checks.shown(word)}.")
    return [(key, value) for _, key, _, value in split]


def settings(option: str, words: Iterable[str] | None) -> dict[str, Any]:
    """KEY=VALUE words as a mapping. A value is JSON if it reads as JSON; a repeated key makes a list."""
    return gathered((key, _value(text)) for key, text in pairs(option, words))


def metadata(words: Iterable[str] | None) -> dict[str, Any]:
    return gathered((key, _exact(text)) for key, text in pairs("--metadata", words))


def where(words: Iterable[str] | None) -> dict[str, Any]:
    """FIELD=VALUE words as a filter. `metadata.KEY` names one key of the metadata."""
    split = pairs("--where", words)
    prefix = "metadata."
    nested = gathered((key.removeprefix(prefix), _exact(text)) for key, text in split if key.startswith(prefix))
    fields = gathered(
        ("tags" if key == "tag" else key, _value(text) if key in (*filters.FLAGS, "metadata") else text)
        for key, text in split
        if not key.startswith(prefix)
    )
    return fields | given(metadata=nested)


def emotion(option: str, word: str | None) -> dict[str, Any] | None:
    if word is None:
        return None
    names, parts = ("valence", "arousal", "dominance"), word.split(",")
    if len(parts) > len(names):
        raise InputError(f"{option} takes VALENCE[,AROUSAL[,DOMINANCE]], not {checks.shown(word)}.")
    return {name: _value(part) for name, part in zip(names, parts, strict=False)}


def strategy(name: str, words: Iterable[str] | None, weights: Path | None) -> str | dict[str, Any]:
    """A strategy's name, or its name with its settings."""
    chosen = settings("--set", words) | given(weights=weights and str(weights))
    return chosen | {"name": name} if chosen else name


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return float(text) if text.lstrip("+-").startswith(".") else text
    except ValueError:
        return text


def _exact(text: str) -> Any:
    """The same, but version 1.10 and commit 12e34 stay text, since as numbers they would be written otherwise."""
    value = _value(text)
    return text if isinstance(value, float) and repr(value) != text else value


def gathered(items: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for key, value in items:
        values.setdefault(key, []).append(value)
    return {key: found[0] if len(found) == 1 else found for key, found in values.items()}

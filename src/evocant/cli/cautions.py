"""Warnings for input that is valid but seldom what was meant."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from evocant.cli import terminal
from evocant.model import Link, checks

if TYPE_CHECKING:
    from evocant.engine import Evocant

# The relations that change what recall does, so that a misspelling loses something.
_MEANINGFUL = (
    "supersedes",
    "superseded_by",
    "contradicts",
    "caused_by",
    "supported_by",
    "depends_on",
    "derived_from",
    "part_of",
    "same_as",
    "follows",
)


def about_commas(option: str, values: Iterable[str] | None) -> None:
    for value in values or ():
        if "," in value:
            _warn(f"{option} takes {checks.shown(value)} as one name. For several, repeat the option.")


def about_links(memory: "Evocant", links: Iterable[Link]) -> None:
    for link in links:
        if memory.get(link.target) is None:
            _warn(f"There is no memory {checks.shown(link.target)} yet. The link waits for it.")
        close = difflib.get_close_matches(link.relation, _MEANINGFUL, n=1, cutoff=0.85)
        if close and close[0] != link.relation:
            _warn(f"The relation {checks.shown(link.relation)} has no special effect. Did you mean '{close[0]}'?")


def about_absent(memory: "Evocant", ids: Iterable[str]) -> None:
    if absent := [id for id in ids if memory.get(id) is None]:
        others = f" Also absent: {', '.join(map(checks.shown, absent[1:]))}." if absent[1:] else ""
        _warn(no_memory(memory, absent[0]) + others)


def about_emptiness(memory: "Evocant") -> None:
    """A mistyped store or namespace looks like an empty one. Only the owner is told of the other namespaces."""
    if memory.reader is None and not len(memory):
        others = [name for name in memory.store.namespaces() if name != memory.namespace]
        listed = f"Others: {', '.join(map(checks.shown, others[:10]))}." if others else "Try `evocant add FOLDER`."
        _warn(f"The namespace {checks.shown(memory.namespace)} of {memory.store.location} is empty. {listed}")


def no_memory(memory: "Evocant", id: str) -> str:
    """Files have long ids, of which people type the start."""
    longer = [checks.shown(each.id) for each in memory.list(after=id, limit=3) if each.id.startswith(id)]
    advice = f"Did you mean {' or '.join(longer)}?" if longer else "`evocant list` shows the ids."
    return f"There is no memory {checks.shown(id)}. {advice}"


def _warn(message: str) -> None:
    terminal.note(message, "yellow")

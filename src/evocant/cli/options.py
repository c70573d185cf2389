"""The options that every command shares, and the handle that they open."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evocant.cli import cautions, terminal
from evocant.model import InputError

if TYPE_CHECKING:
    from evocant.engine import Evocant

_PANEL = "Store"

StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        envvar="EVOCANT_STORE",
        metavar="FILE|URL",
        help="A SQLite file or a postgresql:// URL. By default, a file in your data folder.",
        rich_help_panel=_PANEL,
    ),
]
NamespaceOption = Annotated[
    str,
    typer.Option("--namespace", envvar="EVOCANT_NAMESPACE", help="The namespace to work in.", rich_help_panel=_PANEL),
]
ReaderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reader",
        metavar="PRINCIPAL",
        help="Act as this principal, and not as the store's owner. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
EmbedderOption = Annotated[
    str | None,
    typer.Option(
        "--embedder",
        envvar="EVOCANT_EMBEDDER",
        metavar="NAME",
        help="The embedding model, or 'none' for words and links alone.",
        rich_help_panel=_PANEL,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_memory(store: str | None, namespace: str, reader: list[str] | None, embedder: str | None) -> Evocant:
    """The handle that the shared options describe. The caller closes it."""
    from evocant.engine import Evocant

    cautions.about_commas("--reader", reader)
    return Evocant(store, namespace=namespace, reader=reader or None, embedder=embedder or "default")


def warn_if_absent(store: str | None) -> None:
    if _is_absent(store):
        terminal.note(f"There is no store at {store}, so this starts an empty one.", "yellow")


def refuse_if_absent(store: str | None) -> None:
    """A mistyped name must not pass for an empty store that was copied well."""
    if _is_absent(store):
        raise InputError(f"There is no store at {store}. Check --store.")


def _is_absent(store: str | None) -> bool:
    return bool(store and "://" not in store and not Path(store).expanduser().exists())


@dataclass(frozen=True)
class StoreOptions:
    """The four options above, as one parameter of a command."""

    store: StoreOption = None
    namespace: NamespaceOption = "default"
    reader: ReaderOption = None
    embedder: EmbedderOption = None

    def open(self, *, creating: bool = False) -> Evocant:
        """`creating` is for the commands with which people start a store. For the others, a new one is a surprise."""
        if not creating:
            warn_if_absent(self.store)
        return open_memory(self.store, self.namespace, self.reader, self.embedder)

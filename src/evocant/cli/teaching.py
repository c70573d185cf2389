"""Commands about outcomes: feedback, and the learning log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from evocant.cli import parsing, terminal, waiting
from evocant.cli.command import Command
from evocant.cli.groups import flattened
from evocant.cli.options import JsonOption, StoreOptions
from evocant.cli.recall_options import AsOfOption

if TYPE_CHECKING:
    from evocant.learning.results import Entry, Route


def feedback(
    cue: Annotated[str, typer.Argument(help="The cue whose recall is being judged.")],
    store: StoreOptions,
    helpful: Annotated[list[str] | None, typer.Option(metavar="ID", help="A memory that helped. Repeatable.")] = None,
    unhelpful: Annotated[list[str] | None, typer.Option(metavar="ID", help="One that did not. Repeatable.")] = None,
    outcome: Annotated[str, typer.Option(help="cited, confirmed, succeeded or consistent.")] = "confirmed",
    json: JsonOption = False,
) -> None:
    """Record which memories helped with a cue. This is the only command that teaches."""
    with store.open() as memory, waiting.first_run():
        number = memory.feedback(cue, helpful=helpful or (), unhelpful=unhelpful or (), outcome=outcome)
    terminal.report({"entry": number}, f"Logged as entry {number}.", json)


learning_app = typer.Typer(help="List, explain, replay and roll back the log of outcomes.")


@learning_app.command("list", cls=Command)
@flattened
def list_entries(store: StoreOptions, as_of: AsOfOption = None, json: JsonOption = False) -> None:
    """List the log, oldest first."""
    with store.open() as memory, waiting.first_run():
        entries = memory.learning.entries(as_of=as_of)
    if json:
        terminal.write_json(entries)
    elif entries:
        _print_entries(entries)
    else:
        terminal.note("The log is empty. `evocant feedback` adds to it.")


@learning_app.callback(invoke_without_command=True)
@flattened
def _bare(context: typer.Context, store: StoreOptions, json: JsonOption = False) -> None:
    if context.invoked_subcommand is None:
        list_entries(**vars(store), as_of=None, json=json)
    else:
        _hand_down(context)


def _hand_down(context: typer.Context) -> None:
    """Options given before a subcommand's name must not be lost, or it would open another store."""
    subcommand = context.command.commands[context.invoked_subcommand]  # type: ignore[attr-defined]
    for parameter in subcommand.params:
        if parameter.name in context.params:
            parameter.envvar = None  # already read, and it would outrank the defaults set below
    context.default_map = {context.invoked_subcommand or "": parsing.given(**context.params)}


@learning_app.command(cls=Command)
@flattened
def explain(
    id: Annotated[str, typer.Argument(help="A memory's id.")],
    store: StoreOptions,
    target: Annotated[str | None, typer.Argument(help="A second id, for the route between the two.")] = None,
    as_of: AsOfOption = None,
    json: JsonOption = False,
) -> None:
    """Say why a memory or a route is strong: the entries that moved it."""
    with store.open() as memory, waiting.first_run():
        why = memory.learning.explain(id, target, as_of=as_of)
    marks = f"helpful {terminal.counted(why.helpful, 'time')} and unhelpful {terminal.counted(why.unhelpful, 'time')}"
    terminal.report(why, f"{target or id} was marked {marks}.", json)
    if not json:
        _print_routes(why.routes)
        if why.entries:
            terminal.write("")
            _print_entries(why.entries)


@learning_app.command(cls=Command)
@flattened
def replay(store: StoreOptions, as_of: AsOfOption = None, json: JsonOption = False) -> None:
    """Rebuild the learned state from the first entry of the log, and show it."""
    with store.open() as memory, waiting.first_run():
        state = memory.learning.replay(as_of=as_of)
    terminal.report(state, f"Replayed {terminal.counted(state.outcomes, 'outcome')}.", json)
    if state.memories and not json:
        rows = ((each.id, each.helpful, each.unhelpful) for each in state.memories)
        terminal.draw("", terminal.table(["memory", "helpful", "unhelpful"], rows, labels=1))
        _print_routes(state.routes)


@learning_app.command(cls=Command)
@flattened
def rollback(
    entry: Annotated[int, typer.Argument(help="The last entry to keep; 0 keeps none.")],
    store: StoreOptions,
    json: JsonOption = False,
) -> None:
    """Return to the state after an entry. This appends an entry, so it can be undone in turn."""
    with store.open() as memory:
        number = memory.learning.rollback(entry)
    terminal.report({"entry": number, "to": entry}, f"Rolled back to entry {entry}; logged as entry {number}.", json)


def _print_entries(entries: "Sequence[Entry]") -> None:
    rows = (
        (
            e.number,
            f"{e.at:%Y-%m-%d %H:%M}",
            e.reason + " (inactive)" * (not e.active),
            terminal.line(e.cue or "", most=60),
        )
        for e in entries
    )
    terminal.draw(terminal.table(["entry", "at", "reason", "cue"], rows))


def _print_routes(routes: "Sequence[Route]") -> None:
    rows = [
        (
            f"{route.source} → {route.target}",
            f"{route.via} {route.through}",
            ", ".join(map(str, route.entries)),
            f"{route.adjustment:+.2f}" + " (at its bound)" * route.saturated,
            f"{route.strength:.2f}",
        )
        for route in routes
    ]
    if rows:
        terminal.draw("", terminal.table(["route", "through", "entries", "adjustment", "strength"], rows, labels=3))

"""The table of commands, and the entry point that runs one and turns its failures into messages."""

import gc
import importlib
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from evocant.cli import terminal
from evocant.cli.command import Command, Group
from evocant.cli.groups import flattened
from evocant.model import EvocantError

# Each command's help panel, and the module and name of its function or Typer.
COMMANDS = {
    "demo": ("Start", "demo:demo"),
    "add": ("Write", "writing:add"),
    "remember": ("Write", "writing:remember"),
    "link": ("Write", "writing:link"),
    "unlink": ("Write", "writing:unlink"),
    "forget": ("Write", "writing:forget"),
    "recall": ("Recall", "recalling:recall"),
    "ask": ("Recall", "recalling:ask"),
    "story": ("Recall", "recalling:story"),
    "bridge": ("Recall", "recalling:bridge"),
    "experts": ("Recall", "recalling:experts"),
    "show": ("Look", "reading:show"),
    "list": ("Look", "reading:list_memories"),
    "status": ("Look", "reading:status"),
    "feedback": ("Teach", "teaching:feedback"),
    "health": ("Keep up", "upkeep:health"),
    "maintain": ("Keep up", "upkeep:maintain"),
    "export": ("Keep up", "upkeep:export"),
    "copy": ("Keep up", "upkeep:copy"),
    "backup": ("Keep up", "upkeep:backup"),
    "compare": ("Measure", "measuring:compare"),
    "eval": ("Measure", "measuring:evaluate"),
    "fit": ("Measure", "measuring:fit"),
    "learning": ("Teach", "teaching:learning_app"),
    "serve": ("Serve", "serving:serve"),
    "mcp": ("Serve", "serving:mcp"),
    "token": ("Serve", "serving:token_app"),
}
# First words that other tools have taught.
_HABITS = {
    **dict.fromkeys(("search", "query", "find"), "use `evocant recall CUE`"),
    **dict.fromkeys(("import", "ingest", "index", "sync"), "use `evocant add PATH`"),
    **dict.fromkeys(("delete", "remove", "rm"), "use `evocant forget ID`"),
    "get": "use `evocant show ID`",
    **dict.fromkeys(("--store", "--namespace", "--reader", "--embedder", "--json"), "put it after the command's name"),
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # imports make many objects and no garbage


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        name="evocant",
        cls=Group,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in names:
        panel, home = COMMANDS[name]
        module, attribute = home.split(":")
        command = getattr(importlib.import_module(f"evocant.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, cls=Group, rich_help_panel=panel)
        else:
            app.command(name, cls=Command, rich_help_panel=panel)(flattened(command))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Only that command is imported and parsed, since start-up is most of a short run."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    terminal.use_utf8()
    if words and (first := words[0].partition("=")[0]) in _HABITS:
        terminal.note(f"Error: {first} is not a command: {_HABITS[first]}.", "red")
        sys.exit(2)
    if arguments is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        try:
            application(words[:1] if words and words[0] in COMMANDS else COMMANDS)(words, prog_name="evocant")
        finally:
            sys.stdout.flush()
            if arguments is None:
                gc.freeze()  # the process is ending, so spare it a last collection of every module's objects
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        sys.exit(1)
    except (EvocantError, OSError) as error:
        terminal.note(f"Error: {error}", "red")
        sys.exit(1)
    except SystemExit as ending:
        if arguments is None and words[:1] == ["recall"] and not ending.code:
            sys.stderr.flush()
            os._exit(0)  # all is closed and written, and taking the libraries down would add 6% to the run
        raise


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.write(f"evocant {version('evocant')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A memory engine that follows chains of evidence. To see it work, run: evocant demo"""

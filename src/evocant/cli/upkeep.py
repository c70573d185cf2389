"""Commands that look after a store: health, maintain, export, copy and backup."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evocant.cli import cautions, terminal, waiting
from evocant.cli.options import JsonOption, StoreOption, StoreOptions, refuse_if_absent
from evocant.cli.terminal import counted
from evocant.model import InputError

if TYPE_CHECKING:
    from evocant.health.findings import Finding
    from evocant.store import Store

_CASES_SHOWN = 5
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


def health(
    store: StoreOptions,
    strict: Annotated[bool, typer.Option("--strict", help="Exit non-zero on an error or a warning.")] = False,
    json: JsonOption = False,
) -> None:
    """Check the structure of the memory, and say what to do about each finding."""
    with store.open() as memory, waiting.first_run():
        report = memory.health()
    checked = f"Checked {counted(report.memories, 'memory')} and {counted(report.links, 'link')}"
    terminal.report(report, f"{checked}: {'no faults' if report.ok else 'there are faults'}.", json)
    for finding in () if json else report.findings:
        _print_finding(finding)
    if strict and not report.ok:
        raise typer.Exit(1)


def _print_finding(finding: "Finding") -> None:
    shown = finding.cases[:_CASES_SHOWN]
    cases = [f"{', '.join(case.ids)}{f' ({case.detail})' if case.detail else ''}" for case in shown]
    if finding.count > len(shown):
        cases.append(f"and {finding.count - len(shown):,} more; see --json")
    terminal.draw(
        "",
        terminal.line(f"{finding.severity}: {finding.summary} ({finding.count:,})", _STYLES[finding.severity]),
        *(terminal.line(f"- {case}", most=200) for case in cases),
        terminal.line(finding.advice, "dim"),
    )


def maintain(
    store: StoreOptions,
    reembed: Annotated[bool, typer.Option("--reembed", help="Embed everything again, with --embedder.")] = False,
    json: JsonOption = False,
) -> None:
    """Fill in missing vectors, prune faded links and compact the store."""
    with store.open() as memory, waiting.progress() as progress:
        done = memory.maintain(reembed=reembed, progress=progress)
        waiting.warn_of_vectors(memory)
    summary = f"Embedded {counted(done['embedded'], 'memory')}, pruned {counted(done['pruned'], 'link')}, compacted."
    terminal.report(done, summary, json)


def export(
    path: Annotated[Path, typer.Argument(help="The file to write: NAME.jsonl or NAME.graphml.")],
    store: StoreOptions,
    format: Annotated[str | None, typer.Option(metavar="jsonl|graphml", help="In place of the file's suffix.")] = None,
    json: JsonOption = False,
) -> None:
    """Write a namespace as JSON Lines, which `add` restores, or as GraphML."""
    if str(path) == "-":
        raise InputError(
            "An export goes to a file, such as all.jsonl. `evocant list --limit 0 --json` prints memories."
        )
    refuse_if_absent(store.store)
    with store.open() as memory:
        cautions.about_emptiness(memory)
        count = memory.export(path, format=format)
    terminal.report({"path": str(path), "exported": count}, f"Exported {counted(count, 'memory')} to {path}.", json)


def copy(
    destination: Annotated[str, typer.Argument(help="A SQLite file or a postgresql:// URL.")],
    store: StoreOption = None,
    namespace: Annotated[str | None, typer.Option(hidden=True)] = None,
    json: JsonOption = False,
) -> None:
    """Copy every namespace of a store into another, between SQLite and PostgreSQL in either direction."""
    from evocant.store import Store

    with _whole(store, namespace) as source, Store(destination) as target:
        _report(source.copy_to(target), target.location, json)


def backup(
    path: Annotated[Path, typer.Argument(help="A new SQLite file.")],
    store: StoreOption = None,
    namespace: Annotated[str | None, typer.Option(hidden=True)] = None,
    json: JsonOption = False,
) -> None:
    """Take a consistent copy of every namespace of a store, while it is in use."""
    with _whole(store, namespace) as source:
        _report(source.backup(path), str(path), json)


def _whole(location: str | None, namespace: str | None) -> "Store":
    from evocant.store import Store

    if namespace is not None:
        raise InputError("This command takes every namespace. To take one, use `evocant export`.")
    refuse_if_absent(location)
    return Store(location)


def _report(counts: Mapping[str, int], location: str, as_json: bool) -> None:
    copied = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    terminal.report({"location": location, **counts}, f"Copied to {location}: {copied}.", as_json)

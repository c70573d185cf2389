"""Commands that change what is stored: add, remember, link, unlink and forget."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evocant.cli import cautions, parsing, terminal, waiting
from evocant.cli.options import JsonOption, StoreOptions
from evocant.cli.reading import described
from evocant.cli.recall_options import WhereOption
from evocant.cli.terminal import counted
from evocant.model import InputError, Link, limits

if TYPE_CHECKING:
    from evocant.engine import Evocant
    from evocant.readers import AddReport

TagOption = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="A tag. Repeatable.")]
ReadersOption = Annotated[
    list[str] | None,
    typer.Option("--readers", metavar="PRINCIPAL", help="Who may see it; '*' is everyone. Repeatable."),
]
DeferOption = Annotated[bool, typer.Option("--defer-vectors", help="Leave the vectors to `evocant maintain`.")]
SourceArgument = Annotated[str, typer.Argument(help="The id that the link starts from.")]
_NAMES_SHOWN = 10
_OPTION_NAME = re.compile("`(format|encoding|date_order|readers|purge)`")


@dataclass(frozen=True)
class ReadingOptions:
    format: Annotated[str | None, typer.Option(metavar="NAME", help="Read as this format, such as csv.")] = None
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Fill a field from a column. Repeatable.")
    ] = None
    date_order: Annotated[str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 01/02/2026.")] = None
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of files that are not UTF-8.")] = None
    git: Annotated[
        bool | None,
        typer.Option("--git/--no-git", help="Whether to read the commit log. By default, at a repository's top."),
    ] = None
    purge: Annotated[bool, typer.Option("--purge", help="Forget memories whose file or record is gone.")] = False
    extract: Annotated[bool, typer.Option("--extract", help="Derive claims and links with a language model.")] = False
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Analyse and embed on this Ray cluster.")] = None
    tags: TagOption = None
    readers: ReadersOption = None
    defer_vectors: DeferOption = False

    def keywords(self) -> dict[str, Any]:
        columns = parsing.gathered(parsing.pairs("--column", self.column))
        return parsing.given(**vars(self) | {"column": None, "columns": columns})


@dataclass(frozen=True)
class MemoryFields:
    id: Annotated[str | None, typer.Option("--id", help="An id that exists gets a new version.")] = None
    title: Annotated[str | None, typer.Option(help="What it is about.")] = None
    kind: Annotated[str | None, typer.Option(help="Such as decision, procedure, goal or episode.")] = None
    author: Annotated[str | None, typer.Option(help="Who said or wrote it.")] = None
    thread: Annotated[str | None, typer.Option(help="The conversation that it is a turn of.")] = None
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it happened, in ISO 8601.")] = None
    valid_until: Annotated[str | None, typer.Option(metavar="TIME", help="When it stops being true.")] = None
    tags: TagOption = None
    participants: Annotated[list[str] | None, typer.Option("--participant", help="Who took part. Repeatable.")] = None
    location: Annotated[str | None, typer.Option(help="Where it happened.")] = None
    metadata: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Your own field. Repeatable.")] = None
    importance: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None
    decay: Annotated[float | None, typer.Option(help="How fast it fades when unused, from 0 to 1.")] = None
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None
    verified: Annotated[bool, typer.Option("--verified", help="It has been checked.")] = False
    generated: Annotated[bool, typer.Option("--generated", help="A model wrote it.")] = False
    emotion: Annotated[str | None, typer.Option(metavar="V,A,D", help="Valence, arousal and dominance.")] = None
    readers: ReadersOption = None
    links: Annotated[
        list[str] | None, typer.Option("--link", metavar="RELATION=ID", help="Such as supersedes=adr-3. Repeatable.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        parsed = {
            "metadata": parsing.metadata(self.metadata),
            "emotion": parsing.emotion("--emotion", self.emotion),
            "links": [{"relation": relation, "target": id} for relation, id in parsing.pairs("--link", self.links)],
        }
        return parsing.given(**vars(self) | parsed)


@dataclass(frozen=True)
class LinkFields:
    description: Annotated[str | None, typer.Option(help="What the link means; it steers recall.")] = None
    strength: Annotated[float | None, typer.Option(help="Its priority in recall, from 0 to 1.")] = None
    confidence: Annotated[float | None, typer.Option(help="How sure it is, from 0 to 1.")] = None
    evidence: Annotated[list[str] | None, typer.Option(metavar="ID", help="A memory that shows it. Repeatable.")] = None
    tags: TagOption = None
    bidirectional: Annotated[bool, typer.Option("--bidirectional", help="It holds both ways.")] = False


def add(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    reading: ReadingOptions,
    store: StoreOptions,
    json: JsonOption = False,
) -> None:
    """Read files or folders into memory. A second run syncs."""
    options = reading.keywords()
    cautions.about_commas("--readers", reading.readers)
    cautions.about_commas("--tag", reading.tags)
    with store.open(creating=True) as memory, waiting.progress() as progress:
        reports = [_added(memory, path, options | {"progress": progress}, alone=len(paths) == 1) for path in paths]
        if not reading.defer_vectors:
            waiting.warn_of_vectors(memory)
    if json:
        terminal.write_json(reports[0] if len(reports) == 1 else reports)
    for path, report in zip(paths, reports, strict=True):
        if not json:
            terminal.write(f"{terminal.line(path).plain}: {_summary(report)}")
        _warn(report)
    if any(report.failed for report in reports):
        raise typer.Exit(1)


def remember(
    text: Annotated[str, typer.Argument(help="What to remember, or - to read standard input.")],
    fields: MemoryFields,
    store: StoreOptions,
    defer_vectors: DeferOption = False,
    json: JsonOption = False,
) -> None:
    """Store one memory and print its id."""
    text, keywords = _standard_input() if text == "-" else text, fields.keywords()
    cautions.about_commas("--readers", fields.readers)
    cautions.about_commas("--tag", fields.tags)
    with store.open(creating=True) as memory, waiting.first_run():
        id = memory.remember(text, defer_vectors=defer_vectors, **keywords)
        cautions.about_links(memory, map(Link.of, keywords.get("links", ())))
        if not defer_vectors:
            waiting.warn_of_vectors(memory)
    terminal.report({"id": id}, id, json)


def link(
    source: SourceArgument,
    relation: Annotated[str, typer.Argument(help="Such as supersedes, contradicts, caused_by or depends_on.")],
    target: Annotated[str, typer.Argument(help="The id that it points to, which may arrive later.")],
    fields: LinkFields,
    store: StoreOptions,
    json: JsonOption = False,
) -> None:
    """Link one memory to another."""
    with store.open() as memory:
        made = memory.link(source, relation, target, **parsing.given(**vars(fields)))
        cautions.about_links(memory, [made])
    terminal.report(made, described(made), json)


def unlink(
    source: SourceArgument,
    store: StoreOptions,
    relation: Annotated[str | None, typer.Argument(help="Only links of this relation.")] = None,
    target: Annotated[str | None, typer.Argument(help="Only links to this id.")] = None,
    json: JsonOption = False,
) -> None:
    """Remove links from a memory."""
    with store.open() as memory:
        cautions.about_absent(memory, [source])
        count = memory.unlink(source, relation, target)
    terminal.report({"unlinked": count}, f"Removed {counted(count, 'link')}.", json)


def forget(
    store: StoreOptions,
    ids: Annotated[list[str] | None, typer.Argument(help="The ids to purge.")] = None,
    where: WhereOption = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before forgetting by --where.")] = False,
    json: JsonOption = False,
) -> None:
    """Purge memories for good, with their versions and all that was derived from them."""
    matching = parsing.where(where)
    if bool(ids) == bool(matching):
        raise InputError("Either name the ids to forget, or give a filter with --where.")
    with store.open() as memory:
        if matching and not yes and (doomed := len(memory.list(matching))):
            if not sys.stdin.isatty():
                raise InputError(f"The filter matches {counted(doomed, 'memory')}. To purge for good, add --yes.")
            typer.confirm(f"Purge {counted(doomed, 'memory')} for good?", abort=True, err=True)
        cautions.about_absent(memory, ids or ())
        count = memory.forget(*ids or (), where=matching or None)
    terminal.report({"forgotten": count}, f"Forgot {counted(count, 'memory')}.", json)


def _added(memory: Evocant, path: Path, options: dict[str, Any], *, alone: bool) -> AddReport:
    """One of several paths fails as a file in a folder does: the others are still read, and reported."""
    from evocant.readers import AddOptions, AddReport

    AddOptions.of(options)  # a wrong option is no fault of the path
    try:
        return memory.add(path, **options)
    except InputError as error:
        if alone:
            raise InputError(_with_flags(str(error))) from None
        return AddReport(failed={path.name: str(error).removeprefix(f"{path.name!r}: ")})


def _standard_input() -> str:
    most = 4 * limits.TEXT_CHARACTERS  # UTF-8 takes at most four bytes for a character
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise InputError(f"Standard input is over {limits.TEXT_CHARACTERS:,} characters. Shorten or split it.")
    try:
        return data.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8. Convert it, or use `evocant add --encoding`.") from None


def _summary(report: AddReport) -> str:
    states = ("added", "updated", "renamed", "unchanged", "purged", "missing", "skipped", "failed")
    files = [f"{counted(len(names), 'file')} {state}" for state in states if (names := getattr(report, state))]
    counts = {"read": report.memories, "forgotten": report.forgotten, "extracted": report.extracted}
    memories = [f"{counted(count, 'memory')} {verb}" for verb, count in counts.items() if count]
    dropped = [f"{counted(report.dropped, 'finding')} dropped for want of a quote"] if report.dropped else []
    return f"{', '.join(files + memories + dropped) or 'nothing to read'}."


def _warn(report: AddReport) -> None:
    missing = dict.fromkeys(report.missing, "it or some of its records are gone. --purge forgets their memories.")
    for label, reasons in (("Skipped", report.skipped), ("Missing", missing), ("Warning for", report.warnings)):
        for name, reason in list(reasons.items())[:_NAMES_SHOWN]:
            terminal.note(terminal.line(f"{label} {name}: {_with_flags(reason)}").plain, "yellow")
        if len(reasons) > _NAMES_SHOWN:
            terminal.note(f"{label} {len(reasons) - _NAMES_SHOWN:,} more, which --json lists.", "yellow")
    for name, reason in report.failed.items():
        terminal.note(terminal.line(f"Failed {name}: {_with_flags(reason)}").plain, "red")


def _with_flags(reason: str) -> str:
    """The readers name the options of `Evocant.add`, and here those are flags."""
    reason = reason.replace("with columns: ", "with --column ")
    return _OPTION_NAME.sub(lambda name: f"--{name[1].replace('_', '-')}", reason)

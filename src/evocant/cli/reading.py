"""Commands that look at what is stored: show, list and status."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from evocant.cli import cautions, parsing, terminal
from evocant.cli.options import JsonOption, StoreOptions
from evocant.cli.recall_options import AsOfOption, WhereOption
from evocant.model import Link, Memory, NotFoundError


def show(
    id: Annotated[str, typer.Argument(help="The memory's id.")],
    store: StoreOptions,
    history: Annotated[bool, typer.Option("--history", help="Show every version, oldest first.")] = False,
    as_of: AsOfOption = None,
    json: JsonOption = False,
) -> None:
    """Show one memory, with the links from it and to it."""
    with store.open() as memory:
        versions = memory.history(id) if history else list(filter(None, [memory.get(id, as_of=as_of)]))
        if not versions:
            later = as_of and memory.get(id)
            raise NotFoundError("That memory is dated after --as-of." if later else cautions.no_memory(memory, id))
        links = [] if as_of else memory.links(id)
    if json:
        terminal.write_json(versions if history else versions[0].to_dict() | parsing.given(all_links=links))
        return
    for place, version in enumerate(versions):
        if place:
            terminal.write("")
        _print_memory(version, links if version is versions[-1] and not as_of else version.links)


def list_memories(
    store: StoreOptions,
    where: WhereOption = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="The most to list; 0 lists all.")] = 50,
    after: Annotated[str | None, typer.Option(metavar="ID", help="Start after this id, to page.")] = None,
    json: JsonOption = False,
) -> None:
    """List memories in order of id."""
    from evocant.cli.drawing import day

    with store.open() as memory:
        found = memory.list(parsing.where(where), limit=limit + 1 if limit else None, after=after)
        cautions.about_emptiness(memory)
    page = found[: limit or None]
    if json:
        terminal.write_json(page)
    elif page:
        rows = ((each.id, day(each.at), each.kind, terminal.line(_gist(each), most=70)) for each in page)
        terminal.draw(terminal.table(["id", "at", "kind", "title or text"], rows), wide=True)
    else:
        terminal.note("No memories match." if where or after else "No memories.")
    if len(found) > len(page):
        terminal.note(f"There are more: continue with --after {page[-1].id!r}, or list all with --limit 0.")


def status(store: StoreOptions, json: JsonOption = False) -> None:
    """Show where the store is, what it holds, and the state of its vectors."""
    with store.open() as memory:
        facts = memory.status()
    if json:
        terminal.write_json(facts)
    else:
        print_facts({name: value for name, value in facts.items() if value is not None})


def print_facts(facts: Mapping[str, Any]) -> None:
    rows = ((terminal.line(name.replace("_", " "), "dim"), _written(value)) for name, value in facts.items())
    terminal.draw(terminal.table(["", ""], rows), wide=True)


def described(link: Link, source: str = "") -> str:
    return f"{link.source or source} ─{link.relation}→ {link.target}" + (
        f": {link.description}" if link.description else ""
    )


def _gist(memory: Memory) -> str:
    """The turns of a thread share a title, which alone would not tell them apart."""
    if memory.title and memory.thread:
        return f"{terminal.line(memory.title, most=24).plain}: {memory.text}"
    return memory.title or memory.text


def _print_memory(memory: Memory, links: Iterable[Link]) -> None:
    print_facts({name: value for name, value in memory.to_dict().items() if name not in ("text", "links")})
    terminal.write(f"\n{memory.text.rstrip()}")
    if lines := [terminal.line(described(link, memory.id)) for link in links]:
        terminal.draw("", *lines)


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={_written(part)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_written, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)

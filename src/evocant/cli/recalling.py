"""Commands that recall: recall, story, bridge, experts and ask."""

from dataclasses import dataclass
from typing import Annotated

import typer

from evocant.cli import starting, terminal
from evocant.cli.options import JsonOption, StoreOptions
from evocant.cli.recall_options import CueArgument, RecallOptions, StrategyOptions
from evocant.model import InputError, Recall


@dataclass(frozen=True)
class Output:
    """How to print a recall."""

    json: JsonOption = False
    context: Annotated[bool, typer.Option("--context", help="Print text for a prompt.")] = False
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False
    full: Annotated[bool, typer.Option("--full", help="Show each hit's matching passages whole.")] = False
    terms: Annotated[bool, typer.Option("--terms", help="Show the terms of each hit's score.")] = False

    def __post_init__(self) -> None:
        if self.json + self.context + self.mermaid > 1:
            raise InputError("Choose one of --json, --context and --mermaid.")

    def print(self, result: Recall, *, timeline: bool = False) -> None:
        if self.json:
            terminal.write_json(result)
        elif self.context or self.mermaid:
            terminal.write(text := result.to_context() if self.context else result.to_mermaid())
            if not text and result.reason:
                terminal.note(result.reason, "yellow")
        else:
            from evocant.cli import drawing

            terminal.draw(drawing.evidence(result, drawing.Detail(self.full, self.terms), timeline=timeline))


def recall(
    cue: CueArgument, output: Output, options: RecallOptions, strategy: StrategyOptions, store: StoreOptions
) -> None:
    """Recall the memories that a cue evokes, each with the path that led to it."""
    with starting.briefly(store) as memory:
        result = memory.recall(cue, **options.keywords(), **strategy.keywords())
    output.print(result)


def story(cue: CueArgument, output: Output, options: RecallOptions, store: StoreOptions) -> None:
    """Follow a cue from memory to memory, and tell what it reaches in time order."""
    with starting.briefly(store) as memory:
        result = memory.story(cue, **options.keywords())
    output.print(result, timeline=True)


def bridge(
    a: CueArgument,
    b: Annotated[str, typer.Argument(help="A second cue.")],
    output: Output,
    options: RecallOptions,
    store: StoreOptions,
) -> None:
    """Find the memories that connect two cues."""
    with starting.briefly(store) as memory:
        result = memory.bridge(a, b, **options.keywords())
    output.print(result)


def experts(cue: CueArgument, options: RecallOptions, store: StoreOptions, json: JsonOption = False) -> None:
    """Name the authors most strongly tied to a cue, with their evidence."""
    with starting.briefly(store) as memory:
        found = memory.experts(cue, **options.keywords())
    if json:
        terminal.write_json(found)
    elif found:
        rows = ((each.author, f"{each.score:.2f}", ", ".join(hit.id for hit in each.evidence)) for each in found)
        terminal.draw(terminal.table(["author", "score", "evidence"], rows))
    else:
        terminal.note("No memory with an author matches the cue.")


def ask(
    cue: CueArgument,
    options: RecallOptions,
    strategy: StrategyOptions,
    store: StoreOptions,
    json: JsonOption = False,
) -> None:
    """Answer from memory with a language model, citing the memories.

    Set EVOCANT_LLM_URL, EVOCANT_LLM_MODEL and, if the endpoint needs one, EVOCANT_LLM_KEY.
    """
    with starting.briefly(store) as memory:
        answer = memory.ask(cue, **options.keywords(), **strategy.keywords())
    terminal.report(answer, answer.text, json)
    if answer.citations and not json:
        terminal.draw("", *(terminal.line(f"[{cited.id}] “{cited.quote}”", "dim") for cited in answer.citations))
    if answer.dropped:
        terminal.note(f"Left out {terminal.counted(answer.dropped, 'statement')} that quoted no memory.", "yellow")

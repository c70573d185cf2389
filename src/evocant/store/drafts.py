"""A memory or a link made ready to store. This is pure, so it runs before the write lock is taken, or on a cluster."""

import secrets
from typing import NamedTuple

from evocant.analysis import Analysis, analyse, analyse_link
from evocant.model import EVERYONE, EvocantError, InputError, Link, Memory, checks
from evocant.store import codec
from evocant.store.schema import DERIVED_FROM, PLAIN, SUPERSEDED_BY, SUPERSEDES

_ID_DIGITS = 16
_RETIRING = {"supersedes": SUPERSEDES, "superseded_by": SUPERSEDED_BY}


class LinkDraft(NamedTuple):
    """A link whose source and evidence are filled in, with the keys of its ends."""

    link: Link
    source: str
    target: str
    analysis: Analysis

    @property
    def role(self) -> int:
        if self.link.relation in _RETIRING and not self.link.generated:  # a generated link retires nothing
            return _RETIRING[self.link.relation]
        return DERIVED_FROM if self.link.relation == "derived_from" else PLAIN


class Draft(NamedTuple):
    """A memory with its id, its analysis, the links that it states, and perhaps its passages' vectors."""

    memory: Memory
    key: str
    analysis: Analysis
    links: tuple[LinkDraft, ...]
    vectors: tuple[bytes, ...] = ()

    @property
    def id(self) -> str:
        return self.memory.id


def default_readers(reader: tuple[str, ...] | None) -> tuple[str, ...]:
    return reader[:1] if reader else (EVERYONE,)


def draft(memory: Memory, reader: tuple[str, ...] | None) -> Draft:
    check_links(memory)
    memory = named(memory, reader)
    stated = tuple(link_draft(_stated(link, memory)) for link in dict.fromkeys(memory.links))
    return Draft(memory, codec.key(memory.id), analyse(memory), stated)


def named(memory: Memory, reader: tuple[str, ...] | None) -> Memory:
    """With no id, a memory is named by its content, so a repeat is stored once; a turn of a thread is always new."""
    if any(link.source for link in memory.links):
        memory = codec.altered(memory, links=tuple(codec.altered(link, source=None) for link in memory.links))
    if memory.id:
        return memory
    return codec.altered(memory, id=secrets.token_hex()[:_ID_DIGITS] if memory.thread else content_id(memory, reader))


def content_id(memory: Memory, reader: tuple[str, ...] | None) -> str:
    whole = codec.altered(memory, id="", readers=memory.readers or default_readers(reader))
    return codec.key(codec.encode(whole, canonical=True))[:_ID_DIGITS]


def link_draft(link: Link) -> LinkDraft:
    return LinkDraft(link, codec.key(link.source or ""), codec.key(link.target), analyse_link(link))


def check_links(memory: Memory) -> None:
    for link in memory.links:
        if link.source not in (None, memory.id):
            raise InputError(
                f"A memory states only links from itself, and this one has the source {checks.shown(link.source)}. "
                "Leave the source out, or use link()."
            )
        check_ends(memory.id, link)


def check_ends(source: str, link: Link) -> None:
    if link.target == source:
        raise InputError(f"{checks.shown(source)} cannot link to itself. Give the {link.relation} link another target.")


def blame(error: EvocantError, id: str | None) -> EvocantError:
    """Mark an error with the memory that caused it, so that a bulk load can say which record that was."""
    vars(error)["culprit"] = id
    return error


def culprit(error: EvocantError) -> str | None:
    return vars(error).get("culprit")


def _stated(link: Link, memory: Memory) -> Link:
    evidence = (memory.id,) if link.evidence is None else link.evidence
    return codec.altered(link, source=memory.id, evidence=evidence, generated=link.generated or memory.generated)

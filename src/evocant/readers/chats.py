"""Conversations with an assistant: lists of role and content, and the exports of Claude and ChatGPT."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from evocant.model import InputError, Memory
from evocant.readers import times
from evocant.readers.records import Row
from evocant.readers.source import Source

# Prompts and tool output are the program's, not something that anyone said.
UNSPOKEN = ("system", "developer", "tool", "function")
# ChatGPT's markup for a citation of a search result, which the export does not hold.
_CITATION = re.compile(" ?\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def is_chat(item: Any) -> bool:
    """A message, a list of messages, or an object that holds such a list."""
    if isinstance(item, dict) and "chat_messages" in item:
        return True
    listed = item.get("messages", [item]) if isinstance(item, dict) else item
    first = listed[0] if isinstance(listed, list) and listed else None
    return isinstance(first, dict) and "role" in first and "content" in first


def is_chatgpt(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("mapping"), dict) and "create_time" in item


def read_chat(source: Source, items: Iterator[Row]) -> Iterator[Memory]:
    for number, (place, item) in enumerate(items, 1):
        if isinstance(item, dict) and item.keys().isdisjoint(("messages", "chat_messages")):
            named = _first(item, "thread", "thread_id", "conversation_id", "session_id")
            thread = source.id if named is None else f"{source.id}#{named}"
            yield from source.memories(place, _turn, source, item, f"{source.id}#{number}", thread, {})
            continue
        about, messages = (item, _first(item, "messages", "chat_messages")) if isinstance(item, dict) else ({}, item)
        if not isinstance(messages, list):
            source.reject(place, "it is not a message or a list of messages.")
            continue
        thread = f"{source.id}#{_first(about, 'id', 'conversation_id', 'uuid') or number}"
        for turn, message in enumerate(messages, 1):
            yield from source.memories(
                f"{place}, turn {turn}", _turn, source, message, f"{thread}.{turn}", thread, about
            )


def _turn(source: Source, message: Mapping[str, Any], id: str, thread: str, about: Mapping[str, Any]) -> Memory | None:
    role = str(message["sender" if "chat_messages" in about else "role"]).strip().lower()
    text = _spoken(message.get("content") or message.get("text"))
    if role in UNSPOKEN or not text.strip():
        return None
    names = (name for name in map(message.get, ("name", "author")) if isinstance(name, str))
    dated = ("at", "timestamp", "created_at", "date", "time")
    when = _first(message, *dated) or _first(about, *dated)
    return Memory(
        text,
        id=id,
        title=_first(about, "title", "name"),
        thread=thread,
        author=next(filter(None, names), role),
        at=times.read(when, source.options.date_order) if when else None,
        metadata={"role": role},
        readers=message.get("readers", about.get("readers")),
    )


def _first(item: Mapping[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _spoken(content: Any) -> str:
    """Content is text, or a list of parts of which only some are text."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_spoken, content)))
    if isinstance(content, dict):
        return _spoken(_first(content, "parts", "text"))
    return "" if content is None else str(content)


def read_chatgpt(source: Source, items: Iterator[Row]) -> Iterator[Memory]:
    for place, conversation in items:
        turns: list[Memory] = []
        with source.record(place):
            turns = list(_conversation(conversation))
        yield from turns


def _conversation(conversation: Mapping[str, Any]) -> Iterator[Memory]:
    thread = f"chatgpt:{_first(conversation, 'conversation_id', 'id', 'create_time')}"
    at = times.from_unix(conversation.get("create_time"))
    for key, message in _shown_branch(conversation):
        role, content = message["author"]["role"], message.get("content") or {}
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        to_a_tool = message.get("recipient") not in (None, "all")
        text = _CITATION.sub("", _spoken(content.get("parts")))
        if role in UNSPOKEN or hidden or to_a_tool or not text.strip():
            continue
        # Turns are ordered by time, and an export can date a reply just before its question.
        at = max(filter(None, (at, times.from_unix(message.get("create_time")))), default=None)
        yield Memory(text, id=f"{thread}:{key}", title=conversation.get("title"), thread=thread, author=role, at=at)


def _shown_branch(conversation: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Edits and regenerated replies make a tree. What the user kept is the path to the current node."""
    nodes, branch = conversation["mapping"], {}
    key = conversation.get("current_node")
    if key not in nodes:
        parents = {node.get("parent") for node in nodes.values()}
        key = next((key for key in reversed(nodes) if key not in parents), None)
    while key in nodes:
        if key in branch:
            raise InputError("its messages form a loop.")
        branch[key] = nodes[key].get("message")
        key = nodes[key].get("parent")
    return [(str(key), message) for key, message in reversed(branch.items()) if message]

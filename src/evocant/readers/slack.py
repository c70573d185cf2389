"""A Slack export: a folder for each conversation, a file for each day, and lists of users and channels beside them."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from evocant.model import InputError, Memory
from evocant.readers import times
from evocant.readers.source import Source

DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_USERS = ("users.json", "org_users.json")
_CONVERSATIONS = ("channels.json", "groups.json", "dms.json", "mpims.json")
LISTS = (*_USERS, *_CONVERSATIONS)
_UNSPOKEN = re.compile(
    r"(channel|group)_(join|leave|archive|unarchive|name)|(un)?pinned_item|tombstone|message_deleted"
)
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


class Workspace:
    """Who and what the ids in messages stand for."""

    def __init__(self, folder: Traversable) -> None:
        lists = {name: json.loads((folder / name).read_bytes()) for name in LISTS if (folder / name).is_file()}
        users = [user for name in _USERS for user in lists.get(name, ())]
        self.names = {user["id"]: _name(user) for user in users}
        handles = {user["id"]: user.get("name") or user["id"] for user in users}
        self.ids: dict[str, str] = {}  # by the name of the folder
        self.members: dict[str, tuple[str, ...]] = {}
        for listed in _CONVERSATIONS:
            for channel in lists.get(listed, ()):
                name = channel.get("name") or channel["id"]
                self.ids[_folded(name)], self.names[channel["id"]] = channel["id"], name
                if listed != "channels.json" or channel.get("is_private"):
                    members = channel.get("members") or [channel["id"]]
                    self.members[channel["id"]] = tuple(handles.get(id, id) for id in members)

    def messages(self, folder: str, day: Traversable, source: Source) -> Iterator[Memory]:
        channel, messages = self.ids.get(_folded(folder), folder), []
        with source.record(f"{folder}/{day.name}"):
            if self.members and channel not in self.names and not source.options.readers:
                raise InputError("the export does not list that channel, so it may be private. Give `readers`.")
            messages = list(json.loads(day.read_bytes()))
        for number, message in enumerate(messages, 1):
            yield from source.memories(f"{folder}/{day.name}, message {number}", self._memory, channel, message, source)

    def _memory(self, channel: str, message: Mapping[str, Any], source: Source) -> Memory | None:
        if message.get("subtype") == "message_changed":  # the log of an edit; the message itself has the new text
            return None
        text = "\n".join(dict.fromkeys(filter(None, _texts(message))))
        if not text.strip() or _UNSPOKEN.fullmatch(message.get("subtype") or ""):
            return None
        place, user = f"slack:{channel}", message.get("user")
        unlisted = _name(message.get("user_profile") or message.get("bot_profile") or {}) or message.get("username")
        return Memory(
            html.unescape(_MARKUP.sub(self._plain, text)),
            id=f"{place}:{message['ts']}",
            thread=f"{place}:{message['thread_ts']}" if message.get("thread_ts") else place,
            author=self.names.get(user) or unlisted or user,
            at=times.from_unix(message["ts"]),
            location=f"#{self.names.get(channel, channel)}",
            readers=source.options.readers or self.members.get(channel),
        )

    def _plain(self, found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target[0] in "@#":
            return target[0] + (self.names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target


def _texts(message: Mapping[str, Any]) -> Iterator[str | None]:
    """Apps say much in blocks and attachments. A person's blocks are rich text, which only repeats `text`."""
    yield message.get("text")
    for block in message.get("blocks") or ():
        if block.get("type") in ("header", "section"):
            yield from (part["text"] for part in (block.get("text"), *block.get("fields", ())) if part)
    for shared in message.get("attachments") or ():
        fields = [f"{field.get('title')}: {field.get('value')}" for field in shared.get("fields") or ()]
        shown = [shared.get("pretext"), shared.get("title"), *_texts(shared), *fields]
        yield from shown if any(shown) else [shared.get("fallback")]
    yield from (f"[file: {name}]" for file in message.get("files") or () if (name := file.get("title")))


def _folded(name: str) -> str:
    """macOS decomposes the accents in a folder's name."""
    return unicodedata.normalize("NFKC", name)


def _name(user: Mapping[str, Any]) -> str | None:
    return user.get("real_name") or (user.get("profile") or {}).get("real_name") or user.get("name")


def is_export(folder: Traversable) -> bool:
    return all(any((folder / name).is_file() for name in names) for names in (_USERS, _CONVERSATIONS))


def read_day(source: Source) -> Iterator[Memory]:
    folder = source.path.parent.parent
    stamps = tuple((folder / name).stat().st_mtime_ns for name in LISTS if (folder / name).is_file())
    return _workspace(folder, stamps).messages(source.path.parent.name, source.path, source)


@lru_cache(maxsize=1)
def _workspace(folder: Path, stamps: tuple[int, ...]) -> Workspace:
    """Read once for all the days of an export. `stamps` is here to key the cache."""
    return Workspace(folder)

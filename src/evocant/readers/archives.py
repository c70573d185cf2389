"""The ZIP files in which Slack, ChatGPT and Claude deliver their exports. Nothing is unpacked to disk."""

import re
import zipfile
from collections.abc import Iterator

import ijson

from evocant.model import InputError, Memory
from evocant.readers import chats, slack
from evocant.readers.source import Source, UnsuitedError

MEMBER_BYTES = 500_000_000
_OTHER = "It is not a Slack, ChatGPT or Claude export. Unpack it and add the folder."


def read(source: Source) -> Iterator[Memory]:
    try:
        archive = zipfile.ZipFile(source.path, metadata_encoding="utf-8")  # Slack does not flag its names as UTF-8
    except UnicodeDecodeError:
        raise UnsuitedError(_OTHER) from None
    with archive:
        names = sorted(name for name in archive.namelist() if not name.startswith("__MACOSX/"))
        folders = (
            zipfile.Path(archive, name.removesuffix(end)) for name in names for end in slack.LISTS if name.endswith(end)
        )
        conversations = [name for name in names if re.search(r"(^|/)conversations(-\d+)?\.json$", name)]
        if folder := next(filter(slack.is_export, folders), None):
            yield from _slack(archive, folder, source)
        elif not conversations:
            raise UnsuitedError(_OTHER)
        for name in conversations:
            with archive.open(name) as stream:
                for number, item in enumerate(ijson.items(stream, "item", use_float=True), 1):
                    reader = chats.read_chat if "chat_messages" in item else chats.read_chatgpt
                    yield from reader(source, iter([(f"Conversation {number}", item)]))


def _slack(archive: zipfile.ZipFile, folder: zipfile.Path, source: Source) -> Iterator[Memory]:
    if any(member.file_size > MEMBER_BYTES for member in archive.infolist() if member.filename.endswith(".json")):
        raise InputError(f"A file in it unpacks to more than {MEMBER_BYTES:,} bytes. Unpack it and add the folder.")
    workspace = slack.Workspace(folder)
    for name in sorted(archive.namelist()):
        parts = name.removeprefix(folder.at).split("/")
        if len(parts) == 2 and slack.DAY.fullmatch(parts[1]):
            yield from workspace.messages(parts[0], zipfile.Path(archive, name), source)

"""Mail: an mbox file, or one message in an .eml file."""

import codecs
import email
import email.policy
import email.utils
import re
from collections.abc import Iterator
from email.message import Message
from typing import IO, cast

import xxhash

from evocant.model import InputError, Link, Memory
from evocant.readers import html
from evocant.readers.source import Source, UnsuitedError, decoded

# Not every program escapes a sentence that begins with "From ", so the line must end in a time, or in nothing.
_SEPARATOR = re.compile(rb"From (?:.*\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +\w+ +\w+ [\d ]*\d:\d\d.*|-?)\s*$")
_MESSAGE_ID = re.compile(r"<([^<>\s]{1,900})>")
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|sv|wg)\s*:\s*)+", re.IGNORECASE)
_FORWARDED = re.compile(r"(?:fwd?|wg)\s*:", re.IGNORECASE)
_ATTRIBUTION = re.compile(r"\n(?:On .*\n?)?.*(?:wrote|écrit|schrieb.*) ?:\s*\Z")


def read_mbox(source: Source) -> Iterator[Memory]:
    threads: dict[str, str] = {}
    with source.binary() as stream:
        for number, raw in enumerate(_messages(stream), 1):
            yield from source.memories(f"Message {number}", _memory, raw, threads, source)


def read_eml(source: Source) -> Iterator[Memory]:
    with source.binary() as stream:
        yield from source.memories("The message", _memory, stream.read().removeprefix(codecs.BOM_UTF8), {}, source)


def _messages(stream: IO[bytes]) -> Iterator[bytes]:
    """The standard `mailbox` cuts a message at any line that begins with "From ", and loses what follows it."""
    if (first := next(filter(bytes.strip, stream), None)) is None:
        raise UnsuitedError("It holds no messages.")
    if not _SEPARATOR.match(first.removeprefix(codecs.BOM_UTF8)):
        raise InputError("It is not an mbox file, which begins with a line such as 'From ines Mon Mar 2 09:00 2026'.")
    lines: list[bytes] = []
    for line in stream:
        if _SEPARATOR.match(line):
            yield b"".join(lines)
            lines = []
        else:
            lines.append(line[1:] if line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line)
    yield b"".join(lines)


def _memory(raw: bytes, threads: dict[str, str], source: Source) -> Memory | None:
    # Headers are read unparsed: the strict parsers are slow, and raise on some that real mailers send.
    message = email.message_from_bytes(raw)
    headers = {name.lower(): value for name, value in message.raw_items()}
    if not headers:
        raise InputError("it has no headers. Check that it is mail, and that it was not saved as UTF-16.")
    own, parents, earlier = (_ids(headers.get(name, "")) for name in ("message-id", "in-reply-to", "references"))
    id = own[0] if own else f"mail:{xxhash.xxh3_128_hexdigest(raw.strip())}"
    first = [*earlier, *parents, id][0]
    threads[id] = threads.get(first, first)
    subject, body = _words(headers.get("subject", "")), _body(message)
    if (parents or earlier) and not _FORWARDED.match(subject):
        body = _own_words(body) or body
    if not (body or subject):
        return None
    try:
        at = email.utils.parsedate_to_datetime(headers.get("date", ""))
    except ValueError:
        at = None
        source.warn("Some messages have no date that can be read.")
    return Memory(
        body or subject,
        id=id,
        title=_REPLY_PREFIX.sub("", subject),
        thread=threads[id],
        author=next(iter(_people(headers.get("from", ""))), None),
        participants=(*_people(headers.get("to", "")), *_people(headers.get("cc", ""))),
        at=at,
        tags=tuple(filter(None, map(str.strip, _words(headers.get("x-gmail-labels", "")).split(",")))),
        links=tuple(Link("follows", parent) for parent in parents[:1] or earlier[-1:]),
    )


def _ids(header: str) -> list[str]:
    return [f"mail:{_words(found)}" for found in _MESSAGE_ID.findall(header)]


def _words(header: str) -> str:
    """A header on one line, with its raw bytes and its =?encoded?= words decoded."""
    if not header.isascii():
        header = decoded(header.encode(errors="surrogateescape"), "utf-8").unicode_markup or ""
    if "=?" in header:
        header = email.policy.default.header_factory("subject", " ".join(header.split()))
    return " ".join(header.split())


def _people(header: str) -> list[str]:
    header = re.sub(r"^(\S+) at (?=\S+ \()", r"\1@", header)  # list archives write: ines at example.org (Ines)
    pairs = email.utils.getaddresses([" ".join(header.split())])
    return [_words(name or address) for name, address in pairs if (name or address).strip()]


def _body(part: Message) -> str:
    """All the text that a mail program shows in line. Of alternatives, the plainest that has any."""
    kind = part.get_content_type()
    if part.get_content_disposition() == "attachment":
        return ""
    if part.is_multipart():
        texts = filter(None, map(_body, cast(list[Message], part.get_payload())))
        return next(texts, "") if kind == "multipart/alternative" else "\n\n".join(texts)
    if kind not in ("text/plain", "text/html") or not (content := part.get_payload(decode=True)):
        return ""
    text = decoded(cast(bytes, content), part.get_content_charset(), "utf-8").unicode_markup or ""
    return html.text_of(text) if kind == "text/html" else text.replace("\r\n", "\n").strip()


def _own_words(text: str) -> str:
    """Less the earlier mail quoted at its end. Quotes between answers stay: the answers need them."""
    lines = text.partition("-----Original Message-----")[0].rstrip().split("\n")
    quoted = False
    while lines and (lines[-1].startswith(">") or not lines[-1].strip()):
        quoted |= lines.pop().startswith(">")
    own = "\n".join(lines)
    return (own[:-300] + _ATTRIBUTION.sub("", own[-300:]) if quoted else own).strip()

"""What every kind of document has in common: text, a head of named fields, and prose that refers to others."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from evocant.model import InputError, Memory, checks, limits
from evocant.readers import references, times
from evocant.readers.source import Source, UnsuitedError

HEAD_LINES = 40
_NAMES = {
    "title": ("title",),
    "author": ("author", "authors", "creator", "deciders", "decision_makers"),
    "at": ("at", "date", "created", "created_at", "published", "start_date"),
    "tags": ("tags", "tag", "keywords", "categories", "topic"),
    "status": ("status",),
}
_HEADER = re.compile(
    rf"^[ \t>*_|:-]*({'|'.join(name.replace('_', '[-_ ]') for names in _NAMES.values() for name in names)})"
    r"[*_]*[ \t]*([:|])[*_]{0,2}[ \t]*(\S.*(?:\n[ \t]+[^\s:*-][^:\n]*$)*)",
    re.IGNORECASE | re.MULTILINE,
)
_TABLE_HEAD = re.compile(r"^\|(?! *status *\|)[^\d\n]*\n(?=\| *:?-+:? *\|)", re.IGNORECASE | re.MULTILINE)
_STATUS_SECTION = re.compile(r"^[#\s]{0,8}status[ \t]*\n[-=\s]*(\S.*)", re.IGNORECASE | re.MULTILINE)
_AS_GIVEN = ("kind", "location", "importance", "confidence", "verified", "readers", "participants")
_NOT_METADATA = ("title", "author", "tags", "date", "readers")


@dataclass(frozen=True)
class Document:
    """`prose` is the text less its code, with links marked. `fields` come from front matter or file properties."""

    text: str
    prose: str
    heading: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)


def remembered(document: Document, source: Source) -> Memory:
    if not document.text.strip():
        raise UnsuitedError("It holds no text.")
    checks.text("Its text", document.text, limits.TEXT_CHARACTERS)
    declared = {_key(key): value for key, value in document.fields.items() if value}
    head = _head(document.prose) | declared
    given = {name: next((head[key] for key in keys if key in head), None) for name, keys in _NAMES.items()}
    status = " ".join(_texts(given["status"])) or _status_section(document.prose)
    people = _people(given["author"])
    stem = PurePosixPath(source.name.removesuffix(".gz")).stem
    dated_name = re.match(r"\d{4}-\d\d-\d\d", stem)
    title = declared.get("title") or document.heading or given["title"] or stem
    fields = {
        "title": " ".join(" ".join(_texts(title)).split())[: limits.LABEL_CHARACTERS],
        "kind": "decision" if status and source.catalog.number_of(source.name) else None,
        "author": people[0] if people else None,
        "participants": people if len(people) > 1 else (),
        "at": _time(given["at"] or (dated_name and dated_name[0]), source),
        "valid_until": _time(declared.get("valid_until"), source),
        "tags": [*(tag for written in _texts(given["tags"]) for tag in _tags(written)), *document.tags],
        "metadata": ({"status": re.sub(r"\x02.|\x03", "", status)[:200]} if status else {}) | _rest(document.metadata),
        "links": references.links(_statements(declared) + document.prose, status, source),
    }
    return Memory.of({"id": source.id, "text": document.text} | fields | dict(_as_given(document.metadata, source)))


def _key(name: str) -> str:
    return re.sub(r"[- ]", "_", name.lower())


def _head(prose: str) -> dict[str, str]:
    """Lines such as 'Date: 2026-03-02' near the top, or rows of two cells. The first of each name counts."""
    top = _TABLE_HEAD.sub("", "\n".join(prose[:8000].split("\n")[:HEAD_LINES]))
    head: dict[str, str] = {}
    for key, separator, written in _HEADER.findall(top):
        value = written.strip(" |").removesuffix("**").removeprefix("**")
        column_names = separator == "|" and "|" in value
        if _key(key) != "at" and len(value) <= 2000 and not column_names:
            head.setdefault(_key(key), value)
    return head


def _status_section(prose: str) -> str:
    found = _STATUS_SECTION.search(prose[:4000])
    return found[1].strip(" *_") if found else ""


def _texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if isinstance(value, Mapping):
        return _texts(value.get("name"))
    return [str(value).strip()] if value and str(value).strip() else []


def _people(value: object) -> list[str]:
    """Each item of a list is one person, so that "Ray, Ines" can be written. A line may name several."""
    names = [re.sub(r"<[^<>]*>|\([^()]*\)|\x02.|\x03|\[\[|\]\]", "", written) for written in _texts(value)]
    if not isinstance(value, list):
        names = re.split(r"[;\n&]|,(?! ?[JS]r\b)|\band\b", "".join(names))
    return [" ".join(name.split())[: limits.LABEL_CHARACTERS] for name in names if name.strip()]


def _tags(written: str) -> list[str]:
    return [tag[: limits.LABEL_CHARACTERS] for part in re.split(r"[,;]|(?:^|\s)#", written) if (tag := part.strip())]


def _time(value: object, source: Source) -> object:
    try:
        return times.read(value, source.options.date_order) if value else None
    except InputError as error:
        source.warn(f"Its date was left out: {error}")
        return None


def _statements(declared: Mapping[str, Any]) -> str:
    """Front matter as prose, so that `supersedes: old.md` is read like the sentence."""
    lines = []
    for key, value in declared.items():
        values = [references.mark_wikilinks(text) for text in _texts(value)]
        if references.is_relation(key):
            named = re.compile(r"\x02|(?:(?:adr|pep|rfc)[\s#-]*)?\d+(?:,|$)", re.IGNORECASE)
            lines += [f"{key}: {text if named.search(text) else references.name_mark(text)}" for text in values]
        elif key not in _NAMES["author"]:
            lines += [text for text in values if key == "status" or "\x02" in text]
    return "".join(f"{line}\n\n" for line in lines)


def _rest(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if _key(key) not in _NOT_METADATA}


def _as_given(metadata: Mapping[str, Any], source: Source) -> Iterator[tuple[str, Any]]:
    """Front matter that names a memory's field. Its author may mean something else by it, unless it is `readers`."""
    for key, value in metadata.items():
        if (name := _key(key)) not in _AS_GIVEN or value == "":
            continue
        if name in ("readers", "participants") and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
        try:
            yield name, Memory.CHECKS[name](name, value)
        except InputError as error:
            if name == "readers":
                raise
            source.warn(f"Front matter kept only as metadata: {error}")

"""Find the file that a reference means: a relative path, a wikilink, or a record's series and number."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath

DOCUMENT_SUFFIXES = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".rst": "rst",
    ".pdf": "pdf",
    ".docx": "docx",
}
SERIES = ("adr", "pep", "rfc")
_NUMBERED = re.compile(r"(?!\d{4}-\d\d-\d\d)(?:([a-z]{2,6})[-_ ]?)?(\d{1,5})(?![^\W_])", re.IGNORECASE)

Number = tuple[str, int]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def is_document(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in DOCUMENT_SUFFIXES


class Catalog:
    """`ids` maps the name of each document in the folder to its id. `folder` is the folder's own name."""

    def __init__(self, ids: Mapping[str, str], folder: str = "") -> None:
        self.ids = {name: id for name, id in ids.items() if is_document(name)}
        self._folder = folder

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        """Each name, with and without its suffix."""
        names = defaultdict(list)
        for name in self.ids:
            names[_key(name)].append(name)
            names[posixpath.splitext(_key(name))[0]].append(name)
        return dict(names)

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """Every way to write the end of a name."""
        names: dict[str, list[str]] = defaultdict(list)
        for path, named in self._by_path.items():
            parts = path.split("/")
            for start in range(len(parts)):
                names["/".join(parts[start:])] += named
        return dict(names)

    @cached_property
    def _by_number(self) -> dict[Number, list[str]]:
        names = defaultdict(list)
        for name in self.ids:
            if number := self.number_of(name):
                names[number].append(name)
        return dict(names)

    def number_of(self, name: str) -> Number | None:
        """('pep', 8) for pep-0008.rst. A bare number takes its folder's series, or else is a decision record's."""
        path = PurePosixPath(self._folder, name)
        if not (found := _NUMBERED.match(path.stem)):
            return None
        folders = (part.lower().removesuffix("s") for part in reversed(path.parts[:-1]))
        return (found[1] or next((part for part in folders if part in SERIES), "adr")).lower(), int(found[2])

    def numbered(self, origin: str, number: Number) -> str | None:
        return self._nearest(origin, self._by_number.get(number, ()))

    def named(self, origin: str, name: str) -> str | None:
        """As Obsidian does: a full path if there is one, else the nearest file whose name ends that way."""
        exact = self.at_path(origin, name) or ("/" in name and self.at_path("", name))
        return exact or self._nearest(origin, self._by_tail.get(_key(name), ()))

    def at_path(self, origin: str, path: str) -> str | None:
        """Also finds a page by the address it is published at: with no suffix, as .html, or as its folder."""
        whole = _key(joined(origin, path))
        for wanted in (whole, whole.removesuffix(".html"), f"{whole}/readme", f"{whole}/index"):
            if names := self._by_path.get(wanted):
                return self.ids[min(names, key=lambda name: (name != joined(origin, path), *_preference(name)))]
        return None

    def _nearest(self, origin: str, names: Iterable[str]) -> str | None:
        def distance(name: str) -> tuple[object, ...]:
            return -len(posixpath.commonpath([origin, name])), name.count("/"), *_preference(name)

        nearest = min(names, key=distance, default=None)
        return None if nearest is None else self.ids[nearest]


def _preference(name: str) -> tuple[bool, str]:
    return not name.endswith(".md"), name


def joined(origin: str, path: str) -> str:
    """A path written in the file `origin`, as a name inside the folder."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), path.replace("\\", "/"))).lstrip("/")

"""reStructuredText and plain text, including the headers of PEPs and RFCs."""

import re

from evocant.readers import references
from evocant.readers.document import Document
from evocant.readers.source import Source

_UNDERLINED = re.compile(r"^[ \t]*(\S.*?)[ \t]*\n([=\-~^#*+\"'`])\2{2,}[ \t]*$", re.MULTILINE)
# Code, and the block after a paragraph that ends in "::". Other directives, such as `.. note::`, hold prose.
_LITERAL = re.compile(
    r"^[ \t]*+(?:\.\. (?:code|code-block|sourcecode)::.*(?:\n[ \t]+:.*)*+|(?!\.\. )(.*)::)\n\n++([ \t]+).*(?:\n+\2.*)*",
    re.MULTILINE,
)
_ROLE = re.compile(r":(pep|rfc|doc):`(?:[^`<]*<)?([^`<>]+)>?`")
_HYPERLINK = re.compile(r"`([^`<]{0,300})<([^`<>\s]+)>`__?")
_TARGET = re.compile(r"^\.\. _[^:\n]+: +(\S+)$", re.MULTILINE)
_COLUMN_GAP = re.compile(r"(?<=[^\s:]) {3,}| {30,}")
_MONTH = re.compile(r"(?:\d\d? )?[A-Z][a-z]+ (?:\d\d?, )?\d{4}")


def read_rst(source: Source) -> Document:
    """Only the head and the links are wanted, so they are matched directly: docutils would halve the speed of `add`."""
    text = source.text()
    prose = _ROLE.sub(_role, _LITERAL.sub(r"\1\n", text))
    prose = _HYPERLINK.sub(lambda found: references.path_mark(found[2]) or found[1].strip(), prose)
    prose = _TARGET.sub(lambda found: references.path_mark(found[1]) or "", prose)
    return Document(text, prose, _heading(text))


def read_text(source: Source) -> Document:
    text = source.text()
    if re.search(r"^Request for Comments: *\d", text[:2000], re.MULTILINE):
        return _rfc(text)
    return Document(text, references.mark_wikilinks(text), _heading(text[:400]))


def _role(found: re.Match[str]) -> str:
    if found[1] == "doc":
        return references.path_mark(found[2]) or ""
    return references.number_mark(found[1], found[2].partition("#")[0]) + (" section" if "#" in found[2] else "")


def _heading(text: str) -> str | None:
    """The first underlined line, unless a Title header comes before it."""
    found = _UNDERLINED.search(text[:4000])
    if not found or re.search(r"^:?Title:", text[: found.start()], re.MULTILINE):
        return None
    return found[1].replace("``", "")


def _rfc(text: str) -> Document:
    """An RFC opens with two columns, headers on the left and authors and date on the right, and then its title."""
    head, title, rest = [*re.split(r"\n\s*\n", text.strip(), maxsplit=2), "", ""][:3]
    rows = [[*_COLUMN_GAP.split(line.rstrip(), maxsplit=1), ""][:2] for line in head.split("\n")]
    right = [cell for _, cell in rows]
    fields = {
        "author": [cell.removesuffix(", Ed.") for cell in right if re.match(r"[A-Z]\.", cell)],
        "date": next(filter(_MONTH.fullmatch, right), None),
    }
    return Document(text, "\n".join(cell for cell, _ in rows) + "\n\n" + rest, title, fields)

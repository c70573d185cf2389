"""Web pages, and the HTML bodies of mail."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString, PageElement

from evocant.readers import references
from evocant.readers.document import Document
from evocant.readers.source import Source

_UNREAD = frozenset(("script", "style", "template", "noscript", "nav", "svg", "title", "annotation"))
# Control characters stand in for breaks that must survive the collapsing of white space.
_PARAGRAPH, _CELL = "\x1d", "\x1c"
_KEPT_SPACE = {ord(" "): "\x1f", ord("\n"): "\x1e"}
_GAPS = {
    **dict.fromkeys(("p", "blockquote", "table", "ul", "ol", "dl", "hr", "figure", "address"), _PARAGRAPH),
    **dict.fromkeys(("section", "article", "header", "footer", "aside", "main", "details"), _PARAGRAPH),
    **dict.fromkeys((f"h{level}" for level in range(1, 7)), _PARAGRAPH),
    **dict.fromkeys(("div", "li", "tr", "dt", "dd", "br", "caption", "summary", "option"), "\n"),
}
_META = {
    **dict.fromkeys(("article:published_time", "dc.date", "dcterms.date", "dcterms.created"), "date"),
    **dict.fromkeys(("article:author", "dc.creator"), "author"),
}


def read(source: Source) -> Document:
    page = _parsed(source.text(EncodingDetector.find_declared_encoding(source.head, is_html=True)))
    named = ((str(tag.get("name") or tag.get("property")).lower(), tag.get("content")) for tag in page("meta"))
    fields = {_META.get(name, name): value for name, value in named}
    if "date" not in fields and (time := page.find("time", datetime=True)):
        fields["date"] = time["datetime"]
    heading = next((text for tag in (page.title, page.h1) if tag and (text := tag.get_text().strip())), None)
    return Document(_text(page, marked=False), _text(page, marked=True), heading, fields)


def text_of(markup: str) -> str:
    return _text(_parsed(markup), marked=False)


def _parsed(markup: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(markup, "html.parser")


def _text(page: BeautifulSoup, *, marked: bool) -> str:
    """Text as a browser lays it out: inline tags join up, and blocks break."""
    text = re.sub(rf"(?:\A|(?<=\n)) *{_CELL}", "", "".join(_pieces(page, marked)))  # a row's first cell
    text = re.sub(r" +", " ", text.replace(_CELL, " | "))
    text = re.sub(rf" ?[\n{_PARAGRAPH}][ \n{_PARAGRAPH}]*", lambda gap: "\n\n" if _PARAGRAPH in gap[0] else "\n", text)
    return text.translate({ord(stand_in): space for space, stand_in in _KEPT_SPACE.items()}).strip()


def _pieces(page: BeautifulSoup, marked: bool) -> Iterator[str]:
    pending: list[PageElement | str] = [page]  # a stack, since unclosed tags nest deeper than Python recurses
    while pending:
        node = pending.pop()
        if type(node) is str:
            yield node
        elif type(node) is NavigableString:
            yield re.sub(r"\s+", " ", node)
        elif not isinstance(node, Tag) or node.name in _UNREAD:
            continue
        elif marked and node.name == "a" and (mark := references.path_mark(str(node.get("href", "")))):
            yield mark
        elif node.name == "pre":
            yield _PARAGRAPH + ("" if marked else node.get_text().translate(_KEPT_SPACE)) + _PARAGRAPH
        else:
            gap = _GAPS.get(node.name, "")
            yield _CELL if node.name in ("td", "th") else gap
            pending += [gap, *reversed(node.contents)]

"""PDF and Word documents."""

import re
import threading
import zipfile
from contextlib import closing
from typing import Any

from evocant.model import InputError, require
from evocant.readers.document import Document
from evocant.readers.source import Source

WORD_XML_BYTES = 200_000_000
_PDFIUM = threading.Lock()  # PDFium allows one thread at a time, even on different files
_PDF_TIME = re.compile(r"(?:D:)?(\d{8})(\d{6})?([+-]\d\d'\d\d)?")
_PLACEHOLDERS = ("untitled", "anonymous", "unknown", "word document", "python-docx")
# Word saves a text box twice, the second time as a Fallback. `pPr` lists tab stops, which are not tabs.
_WORD_UNSHOWN = ("Fallback", "del", "moveFrom", "pPr")
_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_pdf(source: Source) -> Document:
    pdfium = require("pypdfium2", "documents")
    try:
        with _PDFIUM, source.binary() as stream, closing(pdfium.PdfDocument(stream)) as pdf:
            pages, about = [_page_text(page) for page in pdf], pdf.get_metadata_dict()
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise InputError("It needs a password. Save a copy without one.") from None
        raise
    if not any(pages):
        raise InputError("It has no text layer. If it is a scan, run OCR on it first.")
    if blank := pages.count(""):
        source.warn(f"{blank} of its {len(pages)} pages have no text layer.")
    text = "\n\n".join(filter(None, pages))
    created = _PDF_TIME.match(about["CreationDate"])
    published = created and created.expand(r"\1T\2\3").replace("'", "").removesuffix("T")
    return Document(text, text, fields=_properties(about["Title"], about["Author"], about["Keywords"], published))


def _page_text(page: Any) -> str:
    with closing(page):
        text: str = page.get_textpage().get_text_bounded()
    return text.replace("\r\n", "\n").replace("\x02", "-\n").strip()  # \x02 stands for a hyphen that ends a line


def read_docx(source: Source) -> Document:
    docx = require("docx", "documents")
    if not zipfile.is_zipfile(source.path):
        raise InputError("It is damaged, has a password, or is in an older format. Save it as a plain .docx.")
    with zipfile.ZipFile(source.path) as archive:
        if sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")) > WORD_XML_BYTES:
            raise InputError(f"It unpacks to more than {WORD_XML_BYTES:,} bytes. Split it.")
    word = docx.Document(str(source.path))
    notes = (to.target_part for to in word.part.rels.values() if to.reltype.endswith(("/footnotes", "/endnotes")))
    parts = [word.element.body, *(docx.oxml.parse_xml(part.blob) for part in notes)]
    text = re.sub(r"\n\n\s+", "\n\n", "".join(map(_word_text, parts))).strip()
    about = word.core_properties
    titles = (p.text for p in word.paragraphs[:10] if p.style is not None and p.style.name in ("Title", "Heading 1"))
    fields = _properties(about.title, about.author, about.keywords, about.created)
    return Document(text, text, next(titles, None), fields)


def _word_text(element: Any) -> str:
    """From the XML, since python-docx's own text leaves out tracked insertions, text boxes and equations."""
    name = str(element.tag).rpartition("}")[2]
    if name in _WORD_UNSHOWN:
        return ""
    if name == "t":
        return element.text or ""
    if name == "tr":
        cells = (" ".join(_word_text(cell).split()) for cell in element if not str(cell.tag).endswith(("Pr", "PrEx")))
        return " | ".join(cells) + "\n\n"
    text = _WORD_CHARACTERS.get(name) or "".join(map(_word_text, element))
    return f"\n\n{text}\n\n" if name == "p" else text


def _properties(title: str, author: str, keywords: str, published: object) -> dict[str, Any]:
    """Less the placeholders that programs write when the author gave nothing."""
    surname_first = re.match(r"\S+,", author)  # "Ray, Ines", as company directories write it, is one person
    authors = author.split(";") if surname_first else author
    fields = {"title": title, "author": authors, "keywords": keywords, "published": published}
    return {name: value for name, value in fields.items() if str(value).lower() not in _PLACEHOLDERS}

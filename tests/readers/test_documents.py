import io
from datetime import UTC, datetime

import docx
import pypdf
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def links(memory):
    return {(link.relation, link.target) for link in memory.links}


def test_front_matter_becomes_fields_and_the_body_is_kept_as_written(read):
    body = "# Heading\n\nWe  *keep* this #ops/night\n\n```\n#code\n```\n"
    head = "---\ntitle: Rota\nauthor: [Ines, Colm]\ndate: 2026-03-02\ntags: [no, 1.10]\npriority: 2\n---\n"
    note = read({"rota.md": head + body})["rota.md"]
    assert (note.text, note.title, note.author, note.participants) == (body, "Rota", "Ines", ("Ines", "Colm"))
    assert (note.at, note.tags) == (datetime(2026, 3, 2, tzinfo=UTC), ("no", "1.10", "ops/night"))
    assert note.metadata == {"priority": 2}


def test_a_note_with_no_heading_is_titled_and_dated_by_its_name(read):
    note = read({"daily/2026-03-02.md": "Moved the ledger."})["daily/2026-03-02.md"]
    assert (note.title, note.at.day) == ("2026-03-02", 2)


def test_wikilinks_and_relative_links_reach_their_files(read):
    text = (
        "[[cache|the cache]], [[Queue#Retries]], [plan](../the%20plan.md#goals), [ref][r], [[Later]], ![[chart.png]],"
        " [site](https://example.org/a.md), `[[Code]]`\n\n[r]: sibling.md\n"
    )
    others = dict.fromkeys(("x/Cache.md", "a/Queue.md", "x/Queue.md", "the plan.md", "a/sibling.md"), "Text.")
    targets = {target for _, target in links(read({"a/start.md": text} | others)["a/start.md"])}
    assert targets == {"x/Cache.md", "a/Queue.md", "the plan.md", "a/sibling.md", "Later.md"}


@pytest.mark.parametrize(
    ("statement", "relation"),
    [
        ("## Status\n\nSuperseded by [Queues](0015-queues.md)", "superseded_by"),
        ("* Status: superseded by ADR-0015\n* Deciders: Ines", "superseded_by"),
        ("**Status:** Superseded by [[0015-queues]]", "superseded_by"),
        ("---\nsuperseded_by: 0015\n---\nText.", "superseded_by"),
        ("---\nstatus: superseded by ADR-0015\n---\nText.", "superseded_by"),
        ("---\nsupersedes: [[0015-queues]]\n---\nText.", "supersedes"),
        ("Some words. This decision has been\nreplaced by ADR 15.", "superseded_by"),
        ("## Supersedes\n\n- [Queues](0015-queues.md)", "supersedes"),
        ("| Supersedes | ADR 15 |", "supersedes"),
        ("Requires: ADR 15", "depends_on"),
        ("This ADR partly supersedes ADR 15.", "references"),
        ("Supersedes ADR 15 in part.", "references"),
        ("Supersedes [the limits](0015-queues.md#limits).", "references"),
        ("The port numbers have been superseded by ADR 15.", "references"),
        ("The port numbers were\nsuperseded by ADR 15.", "references"),
        ("This does not replace ADR 15.", "references"),
        ("Status: Rejected\n\nSupersedes ADR 15.", "references"),
        ("Status: Partially superseded\n\nSuperseded by ADR 15.", "references"),
        ("Amends ADR 15.", "references"),
    ],
)
def test_only_a_statement_about_the_whole_record_types_a_link(read, statement, relation):
    found = read({"0004-old.md": statement, "0015-queues.md": "Text."})
    assert links(found["0004-old.md"]) == {(relation, "0015-queues.md")}


def test_a_count_is_not_a_record_number(read):
    assert not read({"0004-a.md": "Requires 15 servers. See RFC 15.", "0015-b.md": "Text."})["0004-a.md"].links


def test_a_superseded_record_is_recalled_below_its_successor(read, plain):
    old = "# 1. Job queue\n\n## Status\n\nSuperseded by [2](0002-b.md)\n\nThe job queue is a cron table."
    read({"0001-a.md": old, "0002-b.md": "# 2. Job queue again\n\nThe job queue is a broker."})
    hits = plain.recall("job queue", min_activation=0).hits
    assert [(hit.id, hit.superseded_by) for hit in hits] == [("0002-b.md", None), ("0001-a.md", "0002-b.md")]


def test_pep_headers_and_roles(read):
    text = (
        "PEP: 9003\nTitle: Kettles\nAuthor: Ines Ray <i@example.org>,\n        Colm Fay <c@example.org>\n"
        "Status: Final\nCreated: 28-Apr-2005\nReplaces: 9001,\n  9000\nRequires: 9002\n\n"
        "Abstract\n========\n\nSee :pep:`the spout <9004>`, :rfc:`2119` and :doc:`guide`::\n\n    PEP 9005\n"
    )
    others = dict.fromkeys(("pep-9001.rst", "pep-9002.rst", "pep-9004.rst", "pep-9005.rst", "guide.rst"), "Text.")
    pep = read({"pep-9003.rst": text, "rfc2119.txt": "Text."} | others)["pep-9003.rst"]
    assert (pep.text, pep.title, pep.participants, pep.at.year) == (text, "Kettles", ("Ines Ray", "Colm Fay"), 2005)
    assert links(pep) == {
        *(("supersedes", f"pep-{number}.rst") for number in (9000, 9001)),
        ("depends_on", "pep-9002.rst"),
        *(("references", name) for name in ("pep-9004.rst", "rfc2119.txt", "guide.rst")),
    }


def test_an_rfc_head_has_two_columns(read):
    rows = [("Working Group", "I. Ray, Ed."), ("Request for Comments: 9903", "Example"), ("Obsoletes: 9901,", "C. Fay")]
    rows += [("           9902", "Example"), ("Updates: 9900", "June 2014")]
    text = "\n".join(left + right.rjust(72 - len(left)) for left, right in rows) + "\n\n      Kettle Protocol\n\nText."
    rfc = read({"rfc9903.txt": text})["rfc9903.txt"]
    assert (rfc.title, rfc.author, rfc.at.month) == ("Kettle Protocol", "I. Ray", 6)
    assert links(rfc) == {("supersedes", "rfc9901.txt"), ("supersedes", "rfc9902.txt"), ("references", "rfc9900.txt")}


def test_html_reads_as_a_browser_shows_it(read):
    page = (
        '<head><meta charset="koi8-r"><title>Чай</title><meta name="author" content="Ines"><style>p{}</style></head>'
        '<nav>Menu</nav><p>Un<b>broken</b>\n word &amp; <a href="b.html">more</a><script>x()</script></p>'
        "<pre>a\n  b</pre><table><tr><td>1</td><td>2</td></tr></table>"
    )
    found = read({"a.html": page.encode("koi8-r"), "b.html": "<p>Text.</p>"})["a.html"]
    assert (found.title, found.author, found.text) == ("Чай", "Ines", "Unbroken word & more\n\na\n  b\n\n1 | 2")
    assert links(found) == {("references", "b.html")}


def test_word_keeps_tables_in_place(read):
    word, saved = docx.Document(), io.BytesIO()
    word.core_properties.author = "Ines"
    word.add_heading("Budget", 1)
    for cell, text in zip(word.add_table(1, 2).rows[0].cells, ("Tea", "12"), strict=True):
        cell.text = text
    word.add_paragraph("Approved.")
    word.save(saved)
    found = read({"b.docx": saved.getvalue()})["b.docx"]
    assert (found.title, found.author, found.text) == ("Budget", "Ines", "Budget\n\nTea | 12\n\nApproved.")


def test_word_gives_notes_and_equations_and_each_text_box_once(read):
    def run(text, kind="w"):
        return f"<{kind}:r><{kind}:t>{text}</{kind}:t></{kind}:r>"

    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    choices = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = f"{run('So')}<w:del>{run('no')}</w:del><m:oMath>{run(':x=1', 'm')}</m:oMath><w:r>{choices}</w:r>"
    spaces = f'{nsdecls("w", "m")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    notes = f"<w:footnotes {spaces}><w:footnote><w:p>{run('Noted.')}</w:p></w:footnote></w:footnotes>"
    word, saved = docx.Document(), io.BytesIO()
    word.element.body.insert(0, parse_xml(f"<w:p {spaces}>{body}</w:p>"))
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode())
    word.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    word.save(saved)
    found = read({"a.docx": saved.getvalue()})["a.docx"]
    assert (found.text, found.author) == ("So:x=1\n\nBoxed.\n\nNoted.", None)


def pdf(text, password=None):
    writer, saved, content = pypdf.PdfWriter(), io.BytesIO(), DecodedStreamObject()
    page = writer.add_blank_page(300, 300)
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    content.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.add_metadata({"/Title": "Minutes", "/Author": "Ray, Ines", "/CreationDate": "D:20260302010000+01'00'"})
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(saved)
    return saved.getvalue()


def test_a_pdf_is_read_and_a_scan_is_reported(plain, folder):
    report = plain.add(folder({"a.pdf": pdf("The kettle is new."), "scan.pdf": pdf("")}))
    found = plain.get("a.pdf")
    assert (found.title, found.text, found.author) == ("Minutes", "The kettle is new.", "Ray, Ines")
    assert found.at == datetime(2026, 3, 2, tzinfo=UTC)
    assert "OCR" in report.failed["scan.pdf"]


def test_a_pdf_is_refused_only_if_it_needs_a_password_to_open(plain, folder):
    report = plain.add(folder({"open.pdf": pdf("Tea.", ""), "shut.pdf": pdf("Tea.", "kettle"), "cut.pdf": b"%PDF-"}))
    assert report.added == ["open.pdf"]
    assert "password" in report.failed["shut.pdf"] and "whole" in report.failed["cut.pdf"]


def test_a_word_broken_over_two_lines_of_a_pdf_keeps_its_hyphen(read):
    assert read({"a.pdf": pdf("A well-) Tj 0 -14 Td (known kettle")})["a.pdf"].text == "A well-\nknown kettle"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_files_read_the_same(read, encoding):
    note = read({"a.md": "---\r\ntitle: Café\r\n---\r\nIt’s naïve.\r\n".encode(encoding)})["a.md"]
    assert (note.title, note.text) == ("Café", "It’s naïve.\n")


def test_a_legacy_encoding_is_never_assumed_silently(plain, folder):
    root = folder({"a.txt": "Новый чайник".encode("cp1251")})
    assert "encoding" in plain.add(root).warnings["a.txt"]
    assert plain.add(root, encoding="cp1251").warnings == {}
    assert plain.get("a.txt").text == "Новый чайник"


def test_a_doubtful_date_or_broken_front_matter_costs_no_text(plain, folder):
    report = plain.add(folder({"a.md": "Date: 01/02/2026\n\nText.", "b.md": "---\ntitle: a: b\n---\nText."}))
    assert "date_order" in report.warnings["a.md"] and plain.get("a.md").at is None
    assert "front matter" in report.warnings["b.md"] and "title: a: b" in plain.get("b.md").text


def test_front_matter_that_expands_without_bound_is_refused(plain, folder):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))]
    assert "10,000 values" in plain.add(folder({"a.md": "---\n" + "\n".join(lines) + "\n---\nText."})).failed["a.md"]


def test_cells_with_no_end_tags_stay_apart(read):
    assert read({"a.html": "<table><tr><td>1<td>2<tr> <td>3<td>4</table>"})["a.html"].text == "1 | 2\n3 | 4"


@pytest.mark.parametrize("head", ["", '<meta charset="iso-8859-1">'])
def test_a_western_page_is_read_as_browsers_read_it(read, head):
    assert read({"a.html": f"{head}<p>It’s café crème".encode("cp1252")})["a.html"].text == "It’s café crème"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_only_a_byte_order_mark_is_empty(plain, folder, encoding):
    report = plain.add(folder(dict.fromkeys(("a.txt", "b.csv"), "".encode(encoding))))
    assert report.skipped == {"a.txt": "It holds no text.", "b.csv": "It holds no records."}


@pytest.mark.parametrize(
    ("table", "author"),
    [
        ("| Author | Title |\n|--|--|\n| Colm | Tea |", None),
        ("Author | Status | Date\nColm | Open | Today", None),
        ("| Field | Value |\n|--|--|\n| Author | Ines |", "Ines"),
    ],
)
def test_the_names_of_columns_are_not_fields(read, table, author):
    assert read({"a.md": table})["a.md"].author == author


def test_each_item_of_a_list_of_authors_is_one_person(read):
    note = read({"a.md": '---\nauthor: ["Ray, Ines", "Fay, Colm"]\n---\nText.'})["a.md"]
    assert note.participants == ("Ray, Ines", "Fay, Colm")


@pytest.mark.parametrize("line", ["Readers: [ines, colm]", "readers: ines, colm"])
def test_readers_in_front_matter_are_kept_however_they_are_written(read, line):
    assert set(read({"a.md": f"---\n{line}\n---\nText."})["a.md"].readers) == {"ines", "colm"}


def test_a_directive_holds_prose_unless_it_is_code(read):
    text = ".. warning::\n\n   This PEP is superseded by :pep:`2`.\n\n.. code-block:: c\n   :linenos:\n\n   PEP 3\n"
    found = read({"pep-0001.rst": text, "pep-0002.rst": "Text.", "pep-0003.rst": "Text."})
    assert links(found["pep-0001.rst"]) == {("superseded_by", "pep-0002.rst")}

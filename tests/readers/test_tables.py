import pytest


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            "First,Last,Phone\nAda,Ng,555 0101\nBo,,555 0102\n",
            ["First: Ada\nLast: Ng\nPhone: 555 0101", "First: Bo\nPhone: 555 0102"],
        ),
        ("Part;Mass;Cost\nBolt;1,5;2,5\n", ["Part: Bolt\nMass: 1,5\nCost: 2,5"]),
        ("Staff, March\n\nFirst\tLast\nAda\tNg\nBo\tLi\n", ["First: Ada\nLast: Ng", "First: Bo\nLast: Li"]),
        ("Staff,,\n,First,Last\n0,Ada,Ng\n", ["column 1: 0\nFirst: Ada\nLast: Ng"]),
        ("Who,Did\nAda,Call\nBo,Note\n", ["Who: Ada\nDid: Call", "Who: Bo\nDid: Note"]),
        ("City\nOslo\nLima\n", ["City: Lima", "City: Oslo"]),
    ],
)
def test_a_table_with_no_text_column_is_stored_row_by_row(plain, tmp_path, content, texts):
    (tmp_path / "sheet.csv").write_text(content)
    report = plain.add(tmp_path / "sheet.csv")
    assert sorted(memory.text for memory in plain.list()) == texts
    assert not report.warnings and not report.failed


def test_a_row_that_is_written_out_keeps_its_fields(plain, tmp_path):
    (tmp_path / "sheet.csv").write_text("Name,City,Date,Readers\nAda,Oslo,2026-03-02,hr\n")
    plain.add(tmp_path / "sheet.csv")
    (row,) = plain.list({"metadata": {"City": "Oslo"}})
    assert row.text == "Name: Ada\nCity: Oslo\nDate: 2026-03-02"
    assert (row.title, row.at.day, row.readers) == ("Ada", 2, ("hr",))


def test_a_table_of_bare_numbers_is_skipped(plain, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "points.csv").write_text("x,y\n1,2.5\n3,4.5\n")
    assert "No column holds the text; it has 'x', 'y'" in plain.add(tmp_path / "data").skipped["points.csv"]


@pytest.mark.parametrize("encoding", ["iso2022_jp", "ISO-2022-JP"])
def test_a_seven_bit_encoding_is_not_taken_for_utf8(plain, tmp_path, encoding):
    (tmp_path / "notes.csv").write_bytes("text\n会議は火曜日です\n".encode(encoding))
    report = plain.add(tmp_path / "notes.csv", encoding=encoding)
    assert [memory.text for memory in plain.list()] == ["会議は火曜日です"]
    assert not report.warnings

import gzip
import json
from datetime import UTC, datetime

import pytest

from evocant import EvocantError
from evocant.readers import source, times

MARCH = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "table",
    [
        'id,text,date,importance\n007,"Tea, hot",2026-03-02,0.9\n',
        "sep=;\r\nID;Text;Date;Importance\r\n007;Tea, hot;02.03.2026;0,9\r\n;;;\r\n",
        "Notes\n\n id \t text \tdate\timportance\t\n007\tTea, hot\t2 Mar 2026\t90%\t\n",
        '\ufeffid, body, Created At, importance\n007, "Tea, hot", 1772409600000, .9',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, table):
    (row,) = read({"t.csv": table}).values()
    assert (row.id, row.text, row.at, row.importance) == ("007", "Tea, hot", MARCH, 0.9)


def test_columns_are_mapped_and_the_rest_become_metadata(read):
    columns = {"id": "key", "text": ["Problem", "Fix"], "author": "Owner"}
    row = read({"t.csv": "Key,Problem,Fix,Owner,Team\nT-1,Leak,New seal,Ines,ops\n"}, columns=columns)["T-1"]
    assert (row.text, row.author, row.metadata) == ("Leak\n\nNew seal", "Ines", {"Team": "ops"})


def test_dots_reach_into_wrapped_json(read):
    issues = {"total": 1, "issues": [{"key": "T-1", "fields": {"summary": "Leak", "by": {"name": "Ines"}}}]}
    row = read({"i.json": issues}, columns={"id": "key", "text": "fields.summary", "author": "fields.by"})["T-1"]
    assert (row.text, row.author) == ("Leak", "Ines")


@pytest.mark.parametrize(("name", "content"), [("t.csv", "Item,Price\n1,2\n"), ("t.json", [{"Item": 1, "Price": 2}])])
def test_with_no_text_column_the_message_lists_the_columns(plain, folder, name, content):
    with pytest.raises(EvocantError, match=r"'Item', 'Price'.*columns"):
        plain.add(folder({name: content}) / name)


def test_day_and_month_come_from_the_column_or_the_option_and_are_never_guessed(plain, folder):
    root = folder({"a.csv": "id,text,at\na,x,02/03/2026\nb,y,25/03/2026\n", "b.csv": "id,text,at\nc,z,03/02/2026\n"})
    failure = plain.add(root).failed["b.csv"]
    assert plain.get("a").at == MARCH and plain.get("c") is None
    assert "Line 2" in failure and "03/02/2026" in failure and "date_order" in failure
    plain.add(root / "b.csv", date_order="mdy")
    assert plain.get("c").at == MARCH


@pytest.mark.parametrize("value", ["46083", "March 2", "09:30", "2 Mar 2026 09:30 XYZ", "31/31/2026", "soon"])
def test_what_is_not_a_whole_date_is_refused(value):
    with pytest.raises(EvocantError):
        times.read(value)


@pytest.mark.parametrize("value", ["2026年3月2日", "20260302", "Mar 2, 2026 2:00 AM GMT+2", "1 March 2026 19:00 EST"])
def test_written_dates(value):
    assert times.read(value) == MARCH


def test_memory_records_keep_every_field(read):
    record = {"id": "m1", "text": " Tea. ", "at": "2026-03-02T00:00:00+00:00", "tags": ["a, b"], "readers": ["ines"]}
    record |= {"verified": True, "metadata": {"n": 1}, "links": [{"relation": "caused_by", "target": "m0"}]}
    found = read({"m.jsonl.gz": gzip.compress(json.dumps(record).encode())})["m1"].to_dict()
    assert {name: found[name] for name in record} == record


def test_a_wrong_record_is_named_and_the_rest_are_read(plain, folder):
    lines = '{"text": "a"}\n{"text": \n{"text": "b", "importance": 7}\n{"text": "c"}\n'
    failed = plain.add(folder({"m.jsonl": lines, "t.csv": "text,author\nd, e,Ines\nf,Colm\n"})).failed
    assert "Line 2" in failed["m.jsonl"] and "Line 3" in failed["m.jsonl"] and "Line 2" in failed["t.csv"]
    assert sorted(memory.text for memory in plain.list()) == ["a", "c", "f"]


def test_an_unclosed_quote_does_not_swallow_rows(plain, folder):
    assert "Line 3" in plain.add(folder({"t.csv": 'text\na\n"b\nc\n'})).failed["t.csv"]


def test_records_of_another_namespace_stay_out(plain, folder):
    root = folder({"m.jsonl": [{"namespace": "a", "text": "x"}, {"namespace": "b", "text": "y"}]})
    with pytest.raises(EvocantError, match="'a', 'b'"):
        plain.add(root / "m.jsonl")
    assert "'b'" in plain.scoped(namespace="a").add(root).warnings["m.jsonl"]
    assert [memory.text for memory in plain.scoped(namespace="a").list()] == ["x"]


def test_two_tables_with_a_row_1_keep_both(read):
    read({"a.csv": "id,text\n1,Tea\n", "b.csv": "id,text\n1,Milk\n"})
    found = read({"b.csv": "id,text\n1,Oat milk\n"})
    assert {id: memory.text for id, memory in found.items()} == {"1": "Tea", "b.csv#1": "Oat milk"}


def test_large_files_of_records_are_streamed(plain, folder, monkeypatch):
    monkeypatch.setattr(source, "WHOLE_BYTES", 100)
    rows = [{"text": f"Row é {number}"} for number in range(20)]
    table = "text\n" + "\n".join(row["text"] for row in rows)
    report = plain.add(folder({"a.json": rows, "b.jsonl": rows, "c.csv": table, "d.md": "x" * 200}))
    assert sorted(memory.text for memory in plain.list()) == sorted([row["text"] for row in rows] * 3)
    assert list(report.failed) == ["d.md"]


def test_a_column_that_only_shares_a_fields_name_is_metadata(plain, folder):
    report = plain.add(folder({"t.csv": "id,text,Importance,Confidence\n1,Leak,High,85\n"}))
    assert plain.get("1").metadata == {"Importance": "High", "Confidence": "85"}
    assert "importance" in report.warnings["t.csv"]


def test_a_settings_file_is_not_a_record(plain, folder):
    assert list(plain.add(folder({"app.json": {"description": "An app", "key": "secret"}})).skipped) == ["app.json"]


def test_a_record_that_the_store_refuses_is_the_only_one_left_out(plain, folder):
    plain.remember("Private.", id="3", readers=["ines"])
    colm = plain.scoped(reader="colm")
    report = colm.add(folder({"m.jsonl": [{"id": number, "text": "Row."} for number in range(8)]}))
    assert "'3'" in report.failed["m.jsonl"] and len(colm) == report.memories == 7


def test_a_ticket_with_no_description_is_kept_by_its_title(read):
    files = {"a.csv": "id,Summary,Description\n1,Leak,\n2,Drip,Slowly\n", "b.json": [{"title": "Rust", "body": None}]}
    found = [(memory.title, memory.text) for memory in read(files).values()]
    assert found == [("Leak", "Leak"), ("Drip", "Slowly"), ("Rust", "Rust")]


def test_a_place_or_an_author_of_another_shape_costs_no_record(read):
    extra = {"location": {"lat": 53}, "author": ["Ines", "Colm"]}
    assert read({"a.json": [{"id": 1, "body": "Leak", **extra}]})["1"].metadata == extra


def test_styled_runs_of_text_are_joined(read):
    message = {"id": 1, "from": "Ines", "text": ["It is ", {"type": "bold", "text": "hot"}, "."]}
    assert read({"result.json": {"name": "Ops", "messages": [message]}})["1"].text == "It is hot."


def test_a_table_saved_by_columns_says_how_to_save_it(plain, folder):
    assert "orient='records'" in plain.add(folder({"t.json": {"text": {"0": "a", "1": "b"}}})).failed["t.json"]

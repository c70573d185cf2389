"""CSV and its relatives, as spreadsheets save them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from evocant.model import InputError, Memory, limits
from evocant.readers.records import Records, Row, columns_of, no_text_column, plain_name
from evocant.readers.source import Source, UnsuitedError

DELIMITERS = ",;\t|"
HEADER_ROWS = 30


def read(source: Source) -> Iterator[Memory]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_CHARACTERS))
    source.ids = "local"
    delimiter, start = _layout(source)
    return iter(Records(source, lambda: _rows(source, delimiter, start)))


def _layout(source: Source) -> tuple[str, int]:
    """The delimiter and the header's row: those that show the most known columns. A title may sit above it."""
    with source.lines() as stream:
        top = list(islice(stream, HEADER_ROWS))
    if not any(map(str.strip, top)):
        raise UnsuitedError("It holds no records.")
    given = source.options.columns
    wanted = {plain_name(name) for name in given.get("text", ())}
    layouts, widest = {}, list[str]()
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            for start, cells in enumerate(csv.reader(top, delimiter=delimiter, skipinitialspace=True)):
                names = [name for cell in cells if (name := cell.strip())]
                widest = max(widest, names, key=len)
                columns = columns_of(names, given)
                if "text" in columns and wanted <= set(map(plain_name, names)):
                    layouts[delimiter, start] = len(columns), len(names) > 1, -start, len(names)
    if not layouts:
        raise no_text_column(widest)
    return max(layouts, key=layouts.__getitem__)


def _rows(source: Source, delimiter: str, start: int) -> Iterator[Row]:
    with source.lines() as stream:
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = 0
        try:
            header = next(islice(reader, start, None))
            names, line = _distinct(header), reader.line_num
            for cells in reader:
                place, line = f"Line {line + 1}", reader.line_num
                if any(map(str.strip, cells[len(names) :])):
                    source.reject(place, f"it has {len(cells)} cells under {len(names)} columns. Quote its text.")
                elif cells != header and any(map(str.strip, cells)):
                    yield place, {name: cell.strip() for name, cell in zip(names, cells, strict=False)}
        except csv.Error as error:
            raise InputError(f"Line {line + 1}: {error}. Close its quotes, and double any inside a cell.") from None


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or "column"
        name = f"{name} {number}" if plain_name(name) in names or not cell.strip() else name
        names[plain_name(name)] = name
    return list(names.values())

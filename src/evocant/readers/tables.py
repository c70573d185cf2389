"""CSV and its relatives, as spreadsheets save them."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from evocant.model import InputError, Memory, limits
from evocant.readers.records import Records, Row, columns_of, no_text_column, plain_name
from evocant.readers.source import Source, UnsuitedError

DELIMITERS = ",;\t|"
HEADER_ROWS = 30
Tops = dict[str, list[list[str]]]  # the first rows, as each delimiter splits them
Layout = tuple[str, int]  # the delimiter, and the header's row


def read(source: Source) -> Iterator[Memory]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_CHARACTERS))
    source.ids = "local"
    tops = _tops(source)
    named = _named_layout(tops, source.options.columns)
    delimiter, start = named or _plain_layout(tops)
    if not named:
        header, *below = tops[delimiter][start:]
        if "text" in source.options.columns or not any(char.isalpha() for row in below for char in "".join(row)):
            raise no_text_column(_filled(header))  # a table of bare numbers is data, which no cue could find
    return iter(Records(source, lambda: _rows(source, delimiter, start), whole=not named))


def _tops(source: Source) -> Tops:
    with source.lines() as stream:
        top = list(islice(stream, HEADER_ROWS))
    if not any(map(str.strip, top)):
        raise UnsuitedError("It holds no records.")
    tops: Tops = {delimiter: [] for delimiter in DELIMITERS}
    for delimiter, rows in tops.items():
        with suppress(csv.Error):
            rows.extend(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
    return tops


def _named_layout(tops: Tops, given: Mapping[str, Any]) -> Layout | None:
    """The header that has a text column and the most known columns. A title may sit above it."""
    wanted = {plain_name(name) for name in given.get("text", ())}
    layouts = {}
    for delimiter, rows in tops.items():
        for start, names in enumerate(map(_filled, rows)):
            columns = columns_of(names, given)
            # Under a row as wide as its own, a lone "Note" is a value, and taking it would lose the rows above.
            value = not given and len(columns) == 1 and any(len(_filled(row)) >= len(names) > 1 for row in rows[:start])
            if "text" in columns and not value and wanted <= set(map(plain_name, names)):
                layouts[delimiter, start] = len(columns), len(names) > 1, -start, len(names)
    return max(layouts, key=layouts.__getitem__, default=None)


def _plain_layout(tops: Tops) -> Layout:
    """With no name to go by: the first mostly filled row, under the delimiter that gives most rows its width."""
    layouts = {}
    for delimiter, rows in tops.items():
        filled = [len(_filled(cells)) for cells in rows]
        if (start := next((at for at, count in enumerate(filled) if 2 * count > max(filled)), None)) is not None:
            width = len(rows[start])
            layouts[delimiter, start] = width > 1, sum(len(cells) == width for cells in rows), width
    if not layouts:
        raise UnsuitedError("It holds no records.")
    return max(layouts, key=layouts.__getitem__)


def _filled(cells: list[str]) -> list[str]:
    return [name for cell in cells if (name := cell.strip())]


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

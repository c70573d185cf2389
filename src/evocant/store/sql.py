"""Statements are written once in SQLAlchemy Core, compiled once for each database, and run on the driver's cursor."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, starmap
from typing import Any, NamedTuple, TypeVar

import orjson
from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    LargeBinary,
    Select,
    Table,
    bindparam,
    delete,
    func,
    select,
    update,
)
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.elements import ClauseElement
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

BATCH = 4096
T = TypeVar("T")


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


class Compiled(NamedTuple):
    """`parameters` holds the name and default of each in turn. `lists` are the places of those to be sent as JSON."""

    sql: str
    parameters: list[tuple[str, Any]]
    lists: list[int]


class Statement:
    """`on_sqlite` stands in for the clause on that database."""

    def __init__(self, clause: ClauseElement, on_sqlite: ClauseElement | None = None) -> None:
        self._clauses = {"postgresql": clause, "sqlite": clause if on_sqlite is None else on_sqlite}
        self._compiled: dict[Dialect, Compiled] = {}

    def compiled(self, dialect: Dialect) -> Compiled:
        if dialect not in self._compiled:
            done: Any = self._clauses[dialect.name].compile(dialect=dialect)
            binds = [(name, done.binds[name]) for name in done.positiontup]
            lists = [place for place, (_, bind) in enumerate(binds) if isinstance(bind.type, _List)]
            parameters = [(name, bind.value) for name, bind in binds]
            self._compiled[dialect] = Compiled(done.string, parameters, lists if dialect.name == "sqlite" else [])
        return self._compiled[dialect]

    def bind(self, dialect: Dialect, given: Mapping[str, Any]) -> tuple[str, list[Any]]:
        sql, parameters, lists = self._compiled.get(dialect) or self.compiled(dialect)
        values = list(starmap(given.get, parameters))
        for place in lists:
            values[place] = orjson.dumps(values[place]).decode()
        return sql, values


def here(table: Table) -> ColumnElement[bool]:
    """The row is in the session's namespace."""
    return table.c.namespace == bindparam("ns")


def beside(column: Column[Any], table: Table) -> ColumnElement[Any]:
    """A column of the row with the same key as `table`'s. Unlike a join, no planner can turn this into a scan."""
    other = column.table
    same = (other.c[part.name] == part for part in list(table.primary_key)[1:])
    return select(column).where(here(other), *same).scalar_subquery()


class _List(NullType):
    """The type of a parameter that takes a list."""


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """The column's value is in the list `name`. The list is one parameter, so one statement serves every length."""
    return _Among(column, bindparam(name, type_=_List()))


def for_each(rows: Select[Any], column: ColumnElement[Any], name: str) -> Statement:
    """The rows with `among(column, name)`, in no order, for a list without repeats. SQLite then builds no set of it."""
    listed = func.json_each(bindparam(name, type_=_List())).table_valued("value")
    return Statement(rows.where(among(column, name)), on_sqlite=rows.where(column == listed.c.value))


@compiles(_Among, "sqlite")
def _among_json(element: _Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among, "postgresql")
def _among_array(element: _Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    kind = "text" if next(iter(element.clauses)).type.python_type is str else "bigint"
    return f"{column} = ANY({values}::{kind}[])"


def removal(table: Table, *conditions: ColumnElement[bool]) -> Statement:
    """Delete rows of the namespace. On SQLite the rows of an erasable table are zeroed where they lie instead."""
    deletion = delete(table).where(here(table), *conditions)
    if not table.dialect_options["sqlite"]["with_rowid"]:
        return Statement(deletion)
    zeros = {c.name: func.zeroblob(func.length(c)) for c in table.c if isinstance(c.type, LargeBinary)}
    return Statement(deletion, on_sqlite=update(table).where(here(table), *conditions).values(zeros))

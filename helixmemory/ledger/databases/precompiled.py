"""Statements compiled once, to run straight on the driver.

SQLAlchemy still writes them. What is skipped is its work for each execution, which costs more than
the few statements that every search waits for.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import JSON, Dialect, Select, TypeDecorator
from sqlalchemy.types import TypeEngine

Reading: TypeAlias = "Select[*tuple[Any, ...]]"
Rows = Sequence[Sequence[Any]]
Convert = Callable[[Any], Any]

#: Where a statement has `.in_(bindparam("rows", expanding=True))`. Each database spells its own.
AMONG_ROWS = "IN (__[POSTCOMPILE_rows])"


class Compiled(NamedTuple):
    sql: str
    parameters: Sequence[tuple[str, Any, Convert | None]]  # name, built-in value, conversion
    columns: Sequence[tuple[int, Convert]]

    def arguments(self, values: Mapping[str, Any], rows: Sequence[Any]) -> list[Any]:
        arguments: list[Any] = []
        for name, built_in, convert in self.parameters:
            value = values.get(name, built_in)
            arguments += rows if name == "rows" else [convert(value) if convert else value]
        return arguments

    def converted(self, rows: Rows) -> Rows:
        return [self._converted(list(row)) for row in rows] if self.columns else rows

    def _converted(self, values: list[Any]) -> tuple[Any, ...]:
        for place, convert in self.columns:
            values[place] = convert(values[place])
        return tuple(values)


@lru_cache(maxsize=64)
def compiled(statement: Reading, dialect: Dialect, parse_json: Convert | None) -> Compiled:
    """`dialect` must take its parameters by position."""
    written = statement.compile(dialect=dialect)
    binds = [(name, written.binds[name]) for name in written.positiontup or ()]
    parameters = [(name, bind.value, _writer(bind.type, dialect)) for name, bind in binds]
    readers = [_reader(column.type, dialect, parse_json) for column in statement.selected_columns]
    return Compiled(written.string, parameters, [(n, r) for n, r in enumerate(readers) if r])


def _writer(declared: TypeEngine[Any], dialect: Dialect) -> Convert | None:
    actual = declared.dialect_impl(dialect)
    return actual.bind_processor(dialect) if isinstance(actual, TypeDecorator) else None


def _reader(
    declared: TypeEngine[Any], dialect: Dialect, parse_json: Convert | None
) -> Convert | None:
    actual = declared.dialect_impl(dialect)
    if isinstance(actual, TypeDecorator):
        return actual.result_processor(dialect, None)
    return parse_json if isinstance(actual, JSON) else None

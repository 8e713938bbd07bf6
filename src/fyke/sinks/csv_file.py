"""CSV, in which scraped text stays text when a spreadsheet opens it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fyke.model.field_types import ColumnKind
from fyke.sinks.columns import (
    ColumnType,
    as_json,
    as_lists,
    as_literals,
    as_text,
    columns_of,
    parse,
    widen_fields,
)
from fyke.sinks.encoders import Encoder

# What a spreadsheet would run. Quotes that are there already get one more, so it can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@]|\s*-(?!\d+(?:\.\d+)?(?:e-?\d+)?\Z))")
# Finds, in a column's texts joined by NULs, all that may be formulas.
_SUSPECT = re.compile(r"\0['\s=+@-]")
# A spreadsheet may split at a semicolon or a tab too, and would then see a formula after it.
_SPECIAL = '",;\t\r\n'
_NEEDS_QUOTES = re.compile(f"[{_SPECIAL}]")


class CsvEncoder(Encoder):
    """Writes CSV. An object's fields become columns named `parent.field`; a list is JSON text."""

    _header: list[str] | None = None

    def add(self, jsonl: bytes) -> None:
        values = columns_of(parse(jsonl, self.columns), self.columns)
        self.columns = widen_fields(self.columns, values)
        self._begin()
        self.outgrown = self.outgrown or self._header != list(_names(self.columns))
        if not self.outgrown:
            self._write_rows(zip(*_cells(self.columns, values), strict=True))

    def end(self) -> None:
        self._begin()

    def _begin(self) -> None:
        if self._header is None:
            self._header = list(_names(self.columns))
            self._write_rows([_text_cells(self._header)] if self._header else [])

    def _write_rows(self, rows: Iterable[Iterable[str]]) -> None:
        self.write("\r\n".join([*map(",".join, rows), ""]).encode())


def _names(columns: Mapping[str, ColumnType], prefix: str = "") -> Iterator[str]:
    for name, type_ in columns.items():
        if type_.kind is ColumnKind.OBJECT:
            yield from _names(type_.fields, f"{prefix}{name}.")
        else:
            yield prefix + name


def _cells(
    columns: Mapping[str, ColumnType], values: Mapping[str, list[Any]]
) -> Iterator[list[str]]:
    """The cells, column by column. Most need no quotes, so this is twice as fast as `csv`."""
    for name, type_ in columns.items():
        column = values[name]
        if type_.kind is ColumnKind.OBJECT:
            objects = [value or {} for value in column]
            yield from _cells(type_.fields, columns_of(objects, type_.fields))
        elif type_.kind in (ColumnKind.INT, ColumnKind.FLOAT, ColumnKind.DECIMAL, ColumnKind.BOOL):
            yield as_literals(column, "")
        elif type_.kind is ColumnKind.LIST:
            yield _text_cells(as_json(as_lists(column) if type_.unwrapped else column))
        else:
            yield _text_cells(as_text(column) if type_.kind is ColumnKind.JSON else column)


def _text_cells(values: list[Any]) -> list[str]:
    texts = [value or "" for value in values] if None in values else values
    joined = "\0".join(["", *texts])
    if _SUSPECT.search(joined):
        texts = [f"'{text}" if _FORMULA.match(text) else text for text in texts]
    if any(character in joined for character in _SPECIAL):
        special = _NEEDS_QUOTES.search
        return ['"' + text.replace('"', '""') + '"' if special(text) else text for text in texts]
    return texts

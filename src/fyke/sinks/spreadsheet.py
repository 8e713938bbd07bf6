"""CSV, in which scraped text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fyke.sinks.encoders import Encoder
from fyke.sinks.values import (
    Kind,
    Type,
    as_json,
    as_lists,
    as_text,
    columns_of,
    parse,
    widen_fields,
)

# What a spreadsheet would run. Quotes that are there already get one more, so it can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@]|\s*-(?!\d+(?:\.\d+)?\Z))")
# Finds, in a column's texts joined by NULs, all that may be formulas.
_SUSPECT = re.compile(r"\0['\s=+@-]")


class CsvEncoder(Encoder):
    """An object's fields become columns named `parent.field`; a list is JSON text."""

    _header: list[str] | None = None

    def add(self, jsonl: bytes) -> None:
        values = columns_of(parse(jsonl), self.columns)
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
            self._write_rows([_defused(self._header)] if self._header else [])

    def _write_rows(self, rows: Iterable[Iterable[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        self.write(text.getvalue().encode())


def _names(columns: Mapping[str, Type], prefix: str = "") -> Iterator[str]:
    for name, type_ in columns.items():
        if type_.kind is Kind.OBJECT:
            yield from _names(type_.fields, f"{prefix}{name}.")
        else:
            yield prefix + name


def _cells(columns: Mapping[str, Type], values: Mapping[str, list[Any]]) -> Iterator[list[Any]]:
    for name, type_ in columns.items():
        column = values[name]
        if type_.kind is Kind.OBJECT:
            objects = [value or {} for value in column]
            yield from _cells(type_.fields, columns_of(objects, type_.fields))
        elif type_.kind in (Kind.LIST, Kind.BOOL):
            yield as_json(as_lists(column) if type_.unwrapped else column)
        elif type_.kind is Kind.JSON:
            yield _defused(as_text(column))
        else:
            yield _defused(column) if type_.kind is Kind.STRING else column


def _defused(texts: list[Any]) -> list[Any]:
    if not _SUSPECT.search("\0" + "\0".join(filter(None, texts))):
        return texts
    return [f"'{text}" if text and _FORMULA.match(text) else text for text in texts]

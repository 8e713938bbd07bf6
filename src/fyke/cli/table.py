"""Tables for a terminal."""

import shutil
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from fyke.cli.progress import printable

_GAP = "  "
_NARROWEST = 8


def show_table(records: Sequence[dict[str, Any]]) -> str:
    """One row for each record. Long values are cut, so that a row fits on a line."""
    names = dict.fromkeys(name for each in records for name in each if name[:1] != "_")
    rows = [[_cell(record.get(name)) for name in names] for record in records]
    return _lines([list(map(_cell, names)), *rows], has_heading=True)


def show_fields(record: dict[str, Any]) -> str:
    """One row for each of a record's fields."""
    return _lines([[name, _cell(value)] for name, value in record.items() if name != "_table"])


def aligned(rows: Sequence[Sequence[str]], widths: Sequence[int] = ()) -> str:
    """The rows in columns of these widths. By default they are wide enough to cut nothing."""
    widths = widths or _widths(rows)
    return "\n".join(_GAP.join(map(_fitted, row, widths)).rstrip() for row in rows)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(_width, column)) for column in zip(*rows, strict=True)]


def _cell(value: Any) -> str:
    if isinstance(value, dict) and "amount" in value:
        value = f"{value['amount']:.15g} {value['currency'] or ''}"
    elif isinstance(value, list):
        value = ", ".join(map(_cell, value))
    return "" if value is None else printable(" ".join(str(value)[:1000].split()))


def _lines(rows: list[list[str]], *, has_heading: bool = False) -> str:
    widths = _widths(rows)
    room = shutil.get_terminal_size((100, 24)).columns - len(_GAP) * (len(widths) - 1)
    limit = max(widths, default=0)
    while limit > _NARROWEST and sum(min(each, limit) for each in widths) > room:
        limit -= 1
    widths = [min(each, limit) for each in widths]
    if has_heading:
        rows = [rows[0], ["-" * each for each in widths], *rows[1:]]
    return aligned(rows, widths)


def _width(text: Iterable[str]) -> int:
    """In a terminal's cells: Chinese and Japanese take two, and an accent none."""
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )


def _fitted(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[: width - 1]
        while _width(text) > width - 1:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))

"""CSV files and lists of lines, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from fyke.content.textfile import decode, not_utf8
from fyke.errors import BadInputError

# A line number, then the cells that were asked for.
Row = tuple[Any, ...]

# A title or notes may stand above the header.
HEADER_WITHIN_ROWS = 20
_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[ \t,;]*(?=[\r\n])', re.IGNORECASE)
_LIST_HEADINGS = {"url", "urls", "link", "links", "website", "websites", "domain", "domains"}
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"


def read_list(name: str, content: bytes) -> list[Row]:
    rows: list[Row] = []
    for number, line in enumerate(io.StringIO(decode(name, content), newline=None), 1):
        value = line.strip(_SPACE)
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = value[1:-1].replace('""', '"').strip(_SPACE)
        if value and not value.startswith("#"):
            rows.append((number, value))
    return rows[1:] if rows and rows[0][1].lower() in _LIST_HEADINGS else rows


def _key(heading: str) -> str:
    """`Web site`, `web_site` and `WEBSITE` are one column."""
    return "".join(filter(str.isalnum, heading.casefold()))


def _records(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line it starts on."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for record in reader:
            cells = [cell.strip(_SPACE) for cell in record]
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"{name}:{number}: check the quotes in this row ({error})") from None


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells with which a spreadsheet fills up a row."""
    end = len(cells)
    while not cells[end - 1]:
        end -= 1
    return cells[:end]


def _opening(name: str, text: str, separator: str) -> list[tuple[int, list[str]]]:
    found = []
    try:
        for record in itertools.islice(_records(name, text, separator), HEADER_WITHIN_ROWS):
            found.append(record)
    except BadInputError:
        # Under the wrong separator, good quoting looks broken.
        pass
    return found


def _find_header(name: str, text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row that names most of the columns."""
    hint = _SEPARATOR_HINT.match(text)
    wanted = set(map(_key, columns))
    candidates = [
        (separator, line, cells)
        for separator in (hint[1] if hint else _SEPARATORS)
        for line, cells in _opening(name, text, separator)
    ]
    if not candidates:
        list(itertools.islice(_records(name, text, ","), 1))
        raise BadInputError(f"{name} is empty; its first row should name the columns")
    return max(
        candidates,
        key=lambda each: (len(wanted & set(map(_key, each[2]))), len(_trimmed(each[2])), -each[1]),
    )


def _position(column: str, header: list[str], name: str, line: int) -> int:
    exact = [index for index, cell in enumerate(header) if cell == column]
    found = exact or [index for index, cell in enumerate(header) if _key(cell) == _key(column)]
    if not found:
        known = ", ".join(_trimmed(header)[:20])[:300]
        if _UNDECODED.search(known):
            raise not_utf8(name, line)
        raise BadInputError(f"{name}:{line}: there is no column {column!r}; this row has {known}")
    if len(found) > 1:
        both = f"columns {found[0] + 1} and {found[1] + 1} are both {column!r}"
        raise BadInputError(f"{name}:{line}: {both}; rename one")
    return found[0]


def has_column(name: str, content: bytes, column: str) -> bool:
    """Whether the CSV file has this column. A file that cannot be read has none."""
    try:
        header = _find_header(name, decode(name, content, "surrogateescape"), [column])[2]
    except BadInputError:
        return False
    return _key(column) in map(_key, header)


def _rows(
    name: str, text: str, separator: str, header_line: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header, each with a cell for every column."""
    names = _trimmed(header)
    for line, cells in _records(name, text, separator):
        filled = _trimmed(cells)
        # Files that were joined together repeat their header.
        if line <= header_line or filled == names:
            continue
        if len(cells) > len(header) and len(filled) > len(names):
            raise BadInputError(
                f"{name}:{line}: {len(cells)} cells under {len(header)} column names; "
                f"put quotes around a value that holds {separator!r}"
            )
        yield line, cells + [""] * (len(header) - len(cells))


def _usual_width(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """How many rows have the most common number of cells above one, and that number."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _infer_header(name: str, text: str) -> tuple[str, int, list[str]]:
    """As `_find_header` with no column to look for: the first row that is as wide as the table."""
    hint = _SEPARATOR_HINT.match(text)
    # Of separators that fit equally well, the comma is the likeliest to be part of the values.
    openings = {each: _opening(name, text, each) for each in (hint[1] if hint else "\t;|,")}
    separator = max(openings, key=lambda each: _usual_width(openings[each])[0])
    rows = [row for row in openings[separator] if not (hint and row[0] == 1)]
    count, width = _usual_width(rows)
    under_title = list(itertools.dropwhile(lambda row: len(row[1]) == 1, rows))
    if not count or (under_title != rows and 2 * count <= max(len(under_title), 2)):
        # One column, in which any separator is part of a value.
        first = next((row for row in _records(name, text, "\0") if not hint or row[0] > 1), None)
        return ("\0", *first) if first else (",", 0, [" "])
    rows = [row for row in rows if len(_trimmed(row[1])) > 1] or rows
    used = min(width, sorted(len(_trimmed(cells)) for _, cells in rows)[len(rows) // 2])
    line, header = next(row for row in rows if len(_trimmed(row[1])) >= used)
    if line != rows[0][0] and any(map(_NUMBER.fullmatch, header)):
        raise BadInputError(
            f"{name}:{line}: this row has more cells than line {rows[0][0]}, and either may be the"
            " header; name one of its columns, as in `csv price`"
        )
    return separator, line, header


def read_objects(name: str, text: str, column: str = "") -> Iterator[dict[str, str | None]]:
    """Each row, keyed by the header. If `column` is given, the header is the row that has it."""
    separator, line, header = (
        _find_header(name, text, [column]) if column else _infer_header(name, text)
    )
    if column:
        _position(column, header, name, line)
    names: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        key = heading or str(number)
        while key in names:
            key += f"_{number}"
        names[key] = None
    named = len(_trimmed(header))
    for _, cells in _rows(name, text, separator, line, header):
        # A spreadsheet fills rows up with empty cells that belong to no column.
        used = cells if any(cells[named:]) else cells[:named]
        yield {key: cell or None for key, cell in zip(names, used, strict=False)}


def read_csv(name: str, content: bytes, columns: Sequence[str]) -> list[Row]:
    # Bytes that are not UTF-8 do no harm in a column that the job does not use.
    text = decode(name, content, "surrogateescape")
    separator, header_line, header = _find_header(name, text, columns)
    positions = [_position(column, header, name, header_line) for column in columns]
    rows: list[Row] = []
    for line, cells in _rows(name, text, separator, header_line, header):
        wanted = [cells[position] for position in positions]
        if _UNDECODED.search("".join(wanted)):
            raise not_utf8(name, line)
        rows.append((line, *wanted))
    return rows

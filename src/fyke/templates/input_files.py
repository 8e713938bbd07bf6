"""CSV files and lists of lines, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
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


def read_csv(name: str, content: bytes, columns: Sequence[str]) -> list[Row]:
    # Bytes that are not UTF-8 do no harm in a column that the job does not use.
    text = decode(name, content, "surrogateescape")
    separator, header_line, header = _find_header(name, text, columns)
    positions = [_position(column, header, name, header_line) for column in columns]
    names = _trimmed(header)
    rows: list[Row] = []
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
        cells += [""] * (len(header) - len(cells))
        wanted = [cells[position] for position in positions]
        if _UNDECODED.search("".join(wanted)):
            raise not_utf8(name, line)
        rows.append((line, *wanted))
    return rows

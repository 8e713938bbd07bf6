"""Gives a table the one shape that Markdown has for it: an even grid of one-line cells."""

from fyke.content import code_blocks, dom

_ROWS = ":scope > * > tr"
_PARTS = f":scope > :is(thead, tbody, tfoot), {_ROWS}, {_ROWS} > :is(td, th)"
_IN_CELLS = ":scope :is(td, th) :is(ul, ol, li, table, caption, thead, tbody, tfoot, tr, td, th)"
_LAYOUT_BY_NAME = (
    "[role=presentation], div:is(.note, .tip, .important, .caution, .warning) > [summary], "
    ".admonitionblock > table"
)
_SPANS = ("colspan", "rowspan")
_LONGEST_REPEATED = 300
# A grid may have so many cells for each that the table has.
_MOST_GROWTH = 20


def simplify_table(table: dom.Element) -> None:
    if _is_layout(table):
        for element in (*table.select(_PARTS), table):
            element.tag = "div"
        return
    for paragraph in table.select(":is(td, th) > p + p"):
        paragraph.insert_before(dom.Element("br"))
    for block in table.select("pre"):
        code_blocks.split_into_lines(block)
    _flatten_cells(table)
    _even_out(table)


def _is_layout(table: dom.Element) -> bool:
    """A cell in Markdown is one line, which would flatten the headings and code of a whole page."""
    if table.matches(_LAYOUT_BY_NAME):
        return True
    if not table.select_one("h1, h2, h3, pre, blockquote, table"):
        return False
    return not table.select_one(f"{_ROWS} > th") or len(table.select(_ROWS)) <= 2


def _flatten_cells(table: dom.Element) -> None:
    """Give a line to each item or row inside a cell, which would otherwise be left as HTML."""
    for part in table.select(_IN_CELLS):
        if part.tag in ("li", "tr"):
            part.insert_before(dom.Element("br"))
        if part.tag not in ("ul", "ol"):
            part.insert_before(dom.Text("• " if part.tag == "li" else " "))
        part.tag = "span"


def _even_out(table: dom.Element) -> None:
    """Repeat a cell in the rows that it spans, and fill other gaps with empty cells."""
    # As they are shown, wherever they are written.
    for part in (*table.select(":scope > tbody"), *table.select(":scope > tfoot")):
        table.append(part.extract())
    rows = {row: row.select(":scope > :is(td, th)") for row in table.select(_ROWS)}
    if len(set(map(len, rows.values()))) < 2 and not table.select_one("[colspan], [rowspan]"):
        return
    cells = [cell for each in rows.values() for cell in each]
    if not (grid := _grid(table, len(cells))) or len(grid) != len(rows):
        return
    for cell in cells:
        for name in _SPANS:
            if name in cell.attrs:
                del cell.attrs[name]
    for row, numbers in zip(rows, grid, strict=True):
        for number in numbers:
            cell = dom.Element("td") if number is None else cells[number]
            if number is None or cell.parent == row:
                row.append(cell.extract())
            elif len(cell.text) <= _LONGEST_REPEATED:
                row.append(dom.detached_copy(cell))
            else:
                row.append(dom.Element("td"))


def _grid(table: dom.Element, count: int) -> list[list[int | None]]:
    """The number of the cell in each place, once in a row. Empty if the grid is far too large."""
    numbered = dom.detached_copy(table)
    for number, cell in enumerate(numbered.select(f"{_ROWS} > :is(td, th)")):
        cell.set_text(str(number))
    try:
        spread = numbered.rows()
    except ValueError:
        return []
    grid = [
        [
            int(key) if key and key != left else None
            for left, key in zip(["", *row], row, strict=False)
        ]
        for row in spread
    ]
    # Pages write colspan=99 for a whole row.
    columns = [each for each in zip(*grid, strict=True) if set(each) != {None}]
    is_small = len(columns) * len(grid) <= _MOST_GROWTH * count
    return [list(row) for row in zip(*columns, strict=True)] if is_small else []

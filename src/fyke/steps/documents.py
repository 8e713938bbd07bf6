"""The steps that read a piece of a page as a whole: markdown, table and pairs."""

from collections.abc import Iterator
from typing import Any

from fyke.content import dom
from fyke.content.markdown import to_markdown
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import node_of, without_blanks

_CELLS = ":scope > * > tr > :is(td, th), :scope > tr > :is(td, th)"


def markdown(_: Arguments) -> Step:
    def convert(value: Any, page: ParsedPage) -> str:
        node, with_self = node_of(value)
        return to_markdown(node, page.base, with_self)

    return Step(
        lambda values, page: without_blanks(convert(value, page) for value in page.in_time(values))
    )


def _find(value: Any, selector: str) -> list[dom.Element]:
    node, with_self = node_of(value)
    found = node.select(selector)
    if with_self and isinstance(node, dom.Element) and node.matches(selector):
        return [node, *found]
    return found


def table(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        rows: list[Any] = []
        for value in page.in_time(values):
            inner: set[dom.Element] = set()
            for element in _find(value, "table"):
                if element not in inner:
                    inner.update(element.select("table"))
                    rows += _rows_of(element)
        return rows

    return Step(run)


def _rows_of(element: dom.Element) -> Iterator[dict[str, str | None]]:
    # The grid is laid out with each cell's number in place of its text, which keeps its markup.
    texts = {str(n): visible_text(cell) for n, cell in enumerate(element.select(_CELLS))}
    element = dom.detached_copy(element)
    for key, cell in zip(texts, element.select(_CELLS), strict=True):
        cell.set_text(key)
    try:
        grid = [[texts.get(key, key) for key in row] for row in element.rows()]
    except ValueError as error:
        raise StepFailure(str(error)) from None
    header_rows = len(element.select("thead > tr")) or _leading_headers(element)
    names: dict[str, None] = {}
    for number, column in enumerate(zip(*grid[:header_rows], strict=True), 1):
        name = " ".join(dict.fromkeys(filter(None, column))) or str(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    for row in grid[header_rows:]:
        if any(row):
            yield {name: cell or None for name, cell in zip(names, row, strict=True)}


def _leading_headers(table: dom.Element) -> int:
    """The rows of nothing but <th> before the first <td>; or else the first row."""
    rows = enumerate(table.select("tr"))
    return max(1, next((place for place, row in rows if row.select_one("td")), 1))


def pairs(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        found: dict[str, list[str | None]] = {}
        for label, cell in page.in_time(_labelled_cells(values)):
            if name := visible_text(label).rstrip(":： "):
                found.setdefault(name, []).append(visible_text(cell) or None)
        result = {name: texts if len(texts) > 1 else texts[0] for name, texts in found.items()}
        return [result] if result else []

    return Step(run)


def _labelled_cells(values: list[Any]) -> Iterator[tuple[dom.Element, dom.Element]]:
    term = None
    for element in (each for value in values for each in _find(value, "tr, dt, dd")):
        if element.tag == "dt":
            term = element
        elif element.tag == "dd":
            if term is not None:
                yield term, element
        else:
            cells = element.select(":scope > :is(th, td)")
            if _are_pairs(cells):
                yield from zip(cells[::2], cells[1::2], strict=False)


def _are_pairs(cells: list[dom.Element]) -> bool:
    """Two cells, or labels and values in turn. An empty cell may pad the row."""
    if len(cells) % 2 and visible_text(cells[-1]):
        return False
    return all(
        value.tag == "td"
        and (len(cells) == 2 or label.tag == "th" or visible_text(label).endswith((":", "：")))
        for label, value in zip(cells[::2], cells[1::2], strict=False)
    )

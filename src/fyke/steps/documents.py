"""The steps that read a piece of a page as a whole: markdown, table and pairs."""

from collections.abc import Iterator
from typing import Any

from fyke.content import dom
from fyke.content.markdown import to_markdown
from fyke.content.styles import hidden_under
from fyke.content.visibility import text_pieces, visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import node_of, without_blanks

_CELLS = ":scope > * > tr > :is(td, th), :scope > tr > :is(td, th)"
_PARTS = f"{_CELLS}, :scope > * > tr, :scope > tr"
_CHECKBOX = "input:is([type=checkbox i], [type=radio i])"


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


def cell_text(cell: dom.Element) -> str:
    """A cell's text, or else the labels of its icons."""
    return visible_text(cell) or " ".join("".join(text_pieces(cell, " ", _icon_label)).split())


def _icon_label(element: dom.Element) -> str | None:
    """What a screen reader calls an element with no text. None: whatever is inside it."""
    if element.tag in ("input", "select", "textarea", "label") and element.attr("alt") is None:
        return ""
    label = element.attr("aria-label") or element.attr("alt")
    if not label and element.select_one("[alt]:not([alt='']), [aria-label], input") is None:
        label = element.attr("title")
    return f" {label} " if label else None


def _checkbox_state(cell: dom.Element) -> str | None:
    if len(boxes := cell.select(_CHECKBOX)) != 1:
        return None
    return "false" if boxes[0].attr("checked") is None else "true"


def _rows_of(element: dom.Element) -> Iterator[dict[str, str | None]]:
    # The grid is laid out with each cell's number in place of its text, which keeps its markup.
    cells = {str(n): cell for n, cell in enumerate(element.select(_CELLS))}
    texts = {key: cell_text(cell) for key, cell in cells.items()}
    hidden = hidden_parts(element)
    original, element = element, dom.detached_copy(element)
    copies = (
        dict(zip(original.select(_PARTS), element.select(_PARTS), strict=True)) if hidden else {}
    )
    for key, cell in zip(texts, element.select(_CELLS), strict=True):
        cell.set_text(key)
    _leave_out(element, [copies[each] for each in hidden])
    try:
        grid = element.rows()
    except ValueError as error:
        raise StepFailure(str(error)) from None
    header_rows = len(element.select("thead > tr")) or _leading_headers(element)
    rows = [row for row in grid[header_rows:] if any(map(texts.get, row))]
    states = {key: _checkbox_state(cells[key]) for key, text in texts.items() if not text}
    places: dict[str, int] = {}
    for place, column in enumerate(zip(*grid[:header_rows], strict=True)):
        name = " ".join(dict.fromkeys(filter(None, map(texts.get, column))))
        keys = [row[place] for row in rows]
        # Checkboxes under no name are there to select rows.
        if not (name or any(map(texts.get, keys))) and any(map(states.get, keys)):
            continue
        name = name or str(place + 1)
        while name in places:
            name += f"_{place + 1}"
        places[name] = place
    for row in rows:
        yield {name: texts.get(row[at]) or states.get(row[at]) for name, at in places.items()}


def hidden_parts(table: dom.Element) -> set[dom.Element]:
    """The table's hidden rows and cells. A hidden header still names the columns."""
    hidden = hidden_under(table)
    return {
        each
        for each in (table.select(_PARTS) if hidden else ())
        if (each in hidden or (each.parent in hidden and each.matches("tbody > tr")))
        and (each.tag != "tr" or each.select_one("td") is not None)
        and not each.matches("thead > tr")
    }


def _leave_out(table: dom.Element, hidden: list[dom.Element]) -> None:
    cells = {each for each in hidden if each.tag != "tr"}
    for row in set(hidden) - cells:
        row.extract()
    rows = [row.select(":scope > :is(td, th)") for row in table.select("tr")] if cells else []
    # Where the rows line up only with their hidden cells, those keep their places.
    lined_up = len({len(row) for row in rows}) == 1
    if lined_up and len({tuple(each in cells for each in row) for row in rows}) > 1:
        for cell in cells.difference(rows[0]):
            cell.set_text("")
    else:
        for cell in cells:
            cell.extract()


def _leading_headers(table: dom.Element) -> int:
    """The rows of nothing but <th> before the first <td>; or else the first row."""
    rows = enumerate(table.select("tr"))
    return max(1, next((place for place, row in rows if row.select_one("td")), 1))


def pairs(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        found: dict[str, list[str | None]] = {}
        for label, cell in page.in_time(_labelled_cells(values)):
            if name := visible_text(label).rstrip(":： "):
                found.setdefault(name, []).append(cell_text(cell) or _checkbox_state(cell))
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

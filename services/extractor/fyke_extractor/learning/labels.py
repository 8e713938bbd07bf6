"""What tells a reader the meaning of a value: its label, its column's heading or its icon."""

import itertools
import re
import unicodedata

from fyke.content.dom import Element, Node, Text
from fyke_extractor.learning.document import Document
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import words
from fyke_extractor.structure.selectors import Label

MAX_LABEL_LENGTH = 40
_LABEL_TAGS = {"th", "dt", "label", "legend", "h2", "h3", "h4", "h5", "h6"}
_WORD = re.compile(r"[^\W\d_]{2,}")


def label_of(document: Document, element: Element, top: Node | None) -> Label | None:
    for labelled in tree.lineage(element, top)[:4]:
        for node in labelled.previous_siblings:
            if isinstance(node, Text) and (text := " ".join(node.text.split())):
                return _label(text, None, labelled)
            if isinstance(node, Element) and (text := document.text_in(node)):
                if node.tag == labelled.tag == "dd":
                    continue
                peer = node.tag == labelled.tag in _LABEL_TAGS
                return None if peer else _label(text, node, labelled)
    return None


def _label(text: str, element: Element | None, labelled: Element) -> Label | None:
    # "Price: 9" is another label with its value.
    if len(text) > MAX_LABEL_LENGTH or ": " in text or not _WORD.search(text):
        return None
    certain = text.endswith((":", "：")) or (
        element is not None
        and (element.tag in _LABEL_TAGS or "label" in words(element.attr("class") or ""))
    )
    return Label(text.rstrip(":： "), text, element, labelled, certain)


def currency_signs(text: str) -> set[str]:
    return {each for each in text[:MAX_LABEL_LENGTH] if unicodedata.category(each) == "Sc"}


def column_of(document: Document, element: Element) -> tuple[int, int] | None:
    """Which column of its table it is in, and of how many."""
    cell = next((each for each in tree.lineage(element)[:3] if each.tag == "td"), None)
    if cell is None:
        return None
    known = document.cache.setdefault("columns under row spans", {})
    if (table := cell.closest("table")) and table not in known:
        known[table] = _columns(table) if table.select_one("[rowspan]") else {}
    cells = tree.siblings(cell)
    return known.get(table, {}).get(cell) or (cells.index(cell), len(cells))


def _columns(table: Element) -> dict[Element, tuple[int, int]]:
    """Each cell's column, counting those that cells of earlier rows reach down into."""
    found = {}
    # For each column, the first row in which it is free again.
    free_from: dict[int, int] = {}
    for number, row in enumerate(table.select(":scope > tr, :scope > * > tr")):
        free = (column for column in itertools.count() if free_from.get(column, 0) <= number)
        for cell, column in zip(tree.children(row), free, strict=False):
            found[cell] = column
            for each in (column, *itertools.islice(free, _span(cell, "colspan") - 1)):
                free_from[each] = number + _span(cell, "rowspan")
    return {cell: (column, len(free_from)) for cell, column in found.items()}


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name) or ""
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,2}", written) else 1


def caption_of(document: Document, element: Element) -> str:
    """What tells a reader the meaning of a bare value: its column's heading, or its icon's name."""
    near = [*tree.children(element)[:1], *itertools.islice(tree.before(element), 1)]
    icons = (each for each in near if each.tag in ("i", "svg") and not document.text_in(each))
    return " ".join([_column_heading(document, element), *(e.attr("class") or "" for e in icons)])


def _column_heading(document: Document, element: Element) -> str:
    """The text over the table's column that the element is in, if it is in one."""
    column, table = column_of(document, element), element.closest("table")
    first = table.select_one("th") if table and column else None
    headings = tree.siblings(first) if first else []
    if not column or len(headings) != column[1] or headings[column[0]].tag != "th":
        return ""
    return document.text_in(headings[column[0]])

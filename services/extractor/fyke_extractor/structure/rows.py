"""Records that take up several sibling rows, as a `dt` and its `dd` do."""

from fyke.content.dom import Element
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import alike, kinds

# The most sibling rows that one record may take up.
MAX_ROWS = 6


def rows_of(record: Element) -> list[Element]:
    """The record's element, and the rows between it and the next record."""
    rows = [record]
    for row in tree.after(record):
        if len(rows) == MAX_ROWS or (alike(record, row) and _outline(record) == _outline(row)):
            break
        rows.append(row)
    return rows


def _outline(element: Element) -> list[str]:
    return [] if kinds(element) else [child.tag for child in tree.children(element)]

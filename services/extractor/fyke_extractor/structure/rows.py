"""Records that take up several sibling rows, as a `dt` and its `dd` do."""

from collections.abc import Container, Sequence

from fyke.content.dom import Element
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import alike, kinds
from fyke_extractor.structure.outline import Box, box_around

# The most sibling rows that one record may take up.
MAX_ROWS = 6
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
# Under a heading, a longer text is a section of an article.
_MAX_SUMMARY = 600
_MOST = 0.8


def rows_of(record: Element, others: Container[object] = ()) -> list[Element]:
    """The record's element, and the rows up to the next record: one of `others`, or one like it."""
    rows = [record]
    for row in tree.after(record):
        is_next = (
            row in others if others else alike(record, row) and _outline(record) == _outline(row)
        )
        if is_next or len(rows) == MAX_ROWS:
            break
        rows.append(row)
    return rows


def _outline(element: Element) -> list[str]:
    return [] if kinds(element) else [child.tag for child in tree.children(element)]


def with_rows(heads: Sequence[Box]) -> list[Box]:
    """For each of these first rows, a box that holds all of its record's rows."""
    parents = {head.parent for head in heads}
    boxes = {box.element: box for parent in parents if parent for box in parent.children}
    elements = {head.element for head in heads}
    runs = [[boxes[e] for e in rows_of(head.element, elements) if e in boxes] for head in heads]
    # What follows the last record may be the rest of the page.
    usual = {row.tag for rows in runs[:-1] or runs for row in rows}
    runs[-1] = [row for row in runs[-1] if row.tag in usual][: max(map(len, runs[:-1] or runs))]
    return list(map(box_around, runs))


def as_records(heads: Sequence[Box]) -> list[Box] | None:
    """The boxes of `with_rows`, if these elements open records that go on in later rows."""
    tag, most = heads[0].tag, _MOST * len(heads)
    if (
        tag not in ("dt", "tr", *_HEADINGS)
        or sum(map(_has_more_after, heads, heads[1:])) < most - 1
    ):
        return None
    if tag != "dt" and len({head.hrefs[0] for head in heads if head.hrefs}) < most:
        return None
    records = with_rows(heads)
    if sum(e.characters > head.characters for e, head in zip(records, heads, strict=True)) < most:
        return None
    if tag == "tr":
        # Striped rows are built alike, and a row of details has a title's row before it.
        later = {_build(row) for record in records for row in record.children[1:] if row.characters}
        rows = heads[0].parent.children if heads[0].parent else []
        before = {_build(row) for row in rows if row.position < heads[0].position}
        return records if later.isdisjoint([*map(_build, heads), *before]) else None
    is_brief = tag == "dt" or sum(each.characters < _MAX_SUMMARY for each in records) >= most
    return records if is_brief else None


def _has_more_after(head: Box, following: Box) -> bool:
    return head.parent is following.parent and head.last + 1 < following.position


def _build(row: Box) -> tuple[object, ...]:
    return tuple(tuple(inner.tag for inner in cell.children) for cell in row.children)

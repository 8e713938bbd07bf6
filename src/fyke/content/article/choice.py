"""Which blocks to keep, given each one's chance of being main content."""

from collections.abc import Sequence
from itertools import accumulate

from fyke.content.article.outline import Box, Outline

_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))
# Each of these is kept whole once this share of its text is kept.
_WHOLES = {"pre": 0.0, "tr": 0.5, "table": 0.4, "ul": 0.6, "ol": 0.6, "dl": 0.6}
_ITEMS = frozenset(("td", "th", "li", "dd", "dt"))


def choose(outline: Outline, chances: Sequence[float]) -> list[bool]:
    sizes = [len(block.text) for block in outline.blocks]
    least = _threshold(chances, sizes)
    kept = [chance >= least for chance in chances]
    _complete_structures(outline, kept, sizes)
    _fill_gaps(outline, kept)
    return kept


def _threshold(chances: Sequence[float], sizes: Sequence[int]) -> float:
    """The cut with the best expected F1. On a page with nothing certain, it is well below half."""
    ranked = sorted(zip(chances, sizes, strict=True), reverse=True)
    hits = list(accumulate(chance * size for chance, size in ranked))
    taken = accumulate(size for _, size in ranked)
    scores = [hit / (size + hits[-1]) for hit, size in zip(hits, taken, strict=True)]
    return min(0.5, ranked[scores.index(max(scores))][0])


def _complete_structures(outline: Outline, kept: list[bool], sizes: Sequence[int]) -> None:
    """A table, list or listing with holes would pass for the whole one."""
    boxes = outline.boxes
    # A table or list that lays out the page has whole posts or cards for items.
    layouts = set()
    for place in range(len(boxes) - 1, 0, -1):
        box = boxes[place]
        has_layout = place in layouts or (
            box.tag in _ITEMS and box.end - box.start > 3 and not _holds_list(boxes, place)
        )
        if has_layout:
            layouts.add(box.parent)
        elif box.tag in _WHOLES and not all(part := kept[box.start : box.end]):
            part_sizes = sizes[box.start : box.end]
            size = sum(size for size, keep in zip(part_sizes, part, strict=True) if keep)
            if size > _WHOLES[box.tag] * sum(part_sizes):
                kept[box.start : box.end] = [True] * len(part)


def _holds_list(boxes: Sequence[Box], place: int) -> bool:
    return boxes[place].tag == "li" and boxes[place + 1].tag in ("ul", "ol")


def _fill_gaps(outline: Outline, kept: list[bool]) -> None:
    """Keep a heading, listing or data table that stands inside the text that is kept."""
    if True not in kept:
        return
    first, last = kept.index(True), len(kept) - 1 - kept[::-1].index(True)
    for box in reversed(outline.boxes):
        if not first < box.start < box.end <= last + 1:
            continue
        if box.tag in _HEADINGS:
            belongs = box.end <= last and kept[box.end]
        elif box.tag == "pre" or (box.tag == "table" and _is_data(outline, box)):
            belongs = any(kept[max(0, box.start - 2) : box.start])
        else:
            continue
        if belongs:
            kept[box.start : box.end] = [True] * (box.end - box.start)


def _is_data(outline: Outline, table: Box) -> bool:
    """It begins with a heading cell, and is not mostly links."""
    cells = outline.blocks[table.start : table.end]
    is_headed = outline.boxes[cells[0].box].tag in ("th", "caption")
    return is_headed and sum(cell.linked for cell in cells) < len(cells) / 2

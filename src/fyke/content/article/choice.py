"""Which blocks to keep, given each one's chance of being main content."""

from collections.abc import Sequence
from itertools import accumulate, islice, pairwise
from operator import mul, truediv

from fyke.content.article.hints import PageHints
from fyke.content.article.outline import Container, Outline

_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))
# Each of these is kept whole once this share of its text is kept.
_WHOLES = {"pre": 0.0, "tr": 0.5, "table": 0.4, "ul": 0.6, "ol": 0.6, "dl": 0.6}
_MANUAL_SHARE = 0.7
_LEAST_FOR_LINK, _LEAST_ABOVE_TITLE = 0.2, 0.6
_LEAST_FOR_PARAGRAPH = 0.15
_ITEMS = frozenset(("td", "th", "li", "dd", "dt"))


def choose(outline: Outline, chances: Sequence[float], hints: PageHints) -> list[bool]:
    sizes = [len(block.text) for block in outline.blocks]
    # On a page with next to no text, the best of the rest would be its menu.
    title = next((box.start for box in outline.boxes if box.tag == "h1"), 0)
    least_for_link = [_LEAST_ABOVE_TITLE] * title + [_LEAST_FOR_LINK] * (len(sizes) - title)
    chances = [
        0.0 if block.linked > 0.9 and chance < least else chance
        for chance, block, least in zip(chances, outline.blocks, least_for_link, strict=True)
    ]
    if not any(chances):
        return [False] * len(chances)
    least = _threshold(chances, sizes)
    kept = [chance >= least for chance in chances]
    _continue_paragraphs(outline, kept, chances)
    _complete_structures(outline, kept, sizes)
    if not hints.is_typed:
        _complete_manual(outline, kept, sizes)
    _fill_gaps(outline, kept)
    return kept


def _threshold(chances: Sequence[float], sizes: Sequence[int]) -> float:
    """The cut with the best expected F1. On a page with nothing certain, it is well below half."""
    order = sorted(range(len(sizes)), key=chances.__getitem__, reverse=True)
    hits = list(accumulate([chances[place] * sizes[place] for place in order]))
    totals = accumulate(map(sizes.__getitem__, order), initial=hits[-1])
    scores = list(map(truediv, hits, islice(totals, 1, None)))
    return min(0.5, chances[order[scores.index(max(scores))]])


def _continue_paragraphs(outline: Outline, kept: list[bool], chances: Sequence[float]) -> None:
    """Keep a short, plain paragraph that follows a kept one just like it."""
    for place, (last, block) in enumerate(pairwise(outline.blocks), 1):
        if kept[place - 1] and not kept[place] and chances[place] > _LEAST_FOR_PARAGRAPH:
            before, box = outline.boxes[last.box], outline.boxes[block.box]
            is_plain = box.tag == "p" and not block.linked and len(block.nodes) == 1
            is_alike = (box.parent, box.label) == (before.parent, before.label)
            kept[place] = is_plain and is_alike and len(block.text) < 80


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


def _complete_manual(outline: Outline, kept: list[bool], sizes: Sequence[int]) -> None:
    """A manual has no adverts or teasers in its text, so what lies between kept parts is kept."""
    boxes, blocks = outline.boxes, outline.blocks
    if not any(box.tag == "pre" and kept[box.start] for box in boxes):
        return
    totals = list(accumulate(sizes, initial=0))
    chosen = list(accumulate(map(mul, sizes, kept), initial=0))
    done = 0
    for box in boxes:
        size = totals[box.end] - totals[box.start]
        if box.start >= done and chosen[box.end] - chosen[box.start] > _MANUAL_SHARE * size:
            inside = [place for place in range(box.start, box.end) if kept[place]]
            for place in range(inside[0], inside[-1]):
                tag = boxes[blocks[place].box].tag
                # A list of links is a table of contents, and a heading goes with what it is over.
                is_menu = tag == "li" and blocks[place].linked > 0.9
                kept[place] |= not (is_menu or tag == "button" or tag in _HEADINGS)
            done = box.end


def _holds_list(boxes: Sequence[Container], place: int) -> bool:
    return boxes[place].tag == "li" and boxes[place + 1].tag in ("ul", "ol")


def _fill_gaps(outline: Outline, kept: list[bool]) -> None:
    """Keep a listing, table or list that carries on from kept text, and a heading over any."""
    blocks, boxes = outline.blocks, outline.boxes
    for box in boxes:
        if box.tag in _WHOLES and box.tag != "tr" and not all(kept[box.start : box.end]):
            # A heading may stand between the two.
            before = range(max(0, box.start - 2), box.start)
            if _is_content(outline, box, [place for place in before if kept[place]]):
                kept[box.start : box.end] = [True] * (box.end - box.start)
    first = kept.index(True)
    for box in reversed(boxes):
        if box.tag in _HEADINGS and first < box.start and box.end < len(blocks) and kept[box.end]:
            kept[box.start : box.end] = [True] * (box.end - box.start)


def _is_content(outline: Outline, box: Container, kept_before: Sequence[int]) -> bool:
    """Code or a headed table after kept text; or an unnamed list beside a kept paragraph."""
    if not kept_before:
        return False
    boxes, items = outline.boxes, outline.blocks[box.start : box.end]
    if box.tag == "pre":
        return True
    if sum(item.linked for item in items) >= len(items) / 2:
        return False
    if box.tag == "table":
        return boxes[items[0].box].tag in ("th", "caption")
    neighbours = (boxes[outline.blocks[place].box] for place in kept_before)
    return not box.label[1] and any(each.parent == box.parent for each in neighbours)

"""Finds a page's main content, and gives it as text and as a tree of its own."""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from fyke.content import dom
from fyke.content.article.choice import choose
from fyke.content.article.cleaning import cleaned_copy, remove_hidden_by_sheet
from fyke.content.article.hints import page_hints
from fyke.content.article.marked import marked_content
from fyke.content.article.model import shipped_model
from fyke.content.article.outline import Outline


class MainContent(NamedTuple):
    """What a page is there to say."""

    # A copy of the content's markup. The page's own tree is not changed.
    tree: dom.Element
    # A paragraph, heading, item or cell on each line.
    text: str
    # How it was found, for --explain.
    source: str


def find_main_content(node: dom.Node, url: str = "") -> MainContent | None:
    """None if the node shows no text."""
    tree, system = marked_content(node) or (cleaned_copy(node), "")
    outline = Outline(tree)
    if not outline.blocks:
        return None
    if system:
        kept, source = [True] * len(outline.blocks), f"what {system} marks as the page's text"
    else:
        hints = page_hints(node, url)
        kept = choose(outline, shipped_model().chances(outline, hints), hints)
        source = f"{sum(kept)} of the page's {len(kept)} blocks of text, by the content model"
    _prune(outline, kept)
    blocks = list(compress(outline.blocks, kept))
    if remove_hidden_by_sheet(tree, node):
        blocks = Outline(tree).blocks
    text = "\n".join(block.text for block in blocks)
    return MainContent(tree, text, source) if text else None


def _prune(outline: Outline, kept: Sequence[bool]) -> None:
    """Take what is not kept out of the outline's tree."""
    counts = list(accumulate(kept, initial=0))
    boxes = outline.boxes
    gone = [False] * len(boxes)
    for picture, place in outline.pictures:
        if not any(kept[max(0, place - 1) : place + 1]):
            picture.extract()
    for place, box in enumerate(boxes[1:], 1):
        gone[place] = gone[box.parent]
        if gone[place] or box.end == box.start or counts[box.end] > counts[box.start]:
            continue
        if box.tag == "figure" and 0 < counts[box.start] < counts[-1]:
            # Its caption is not part of the text, but its picture is part of the article.
            continue
        gone[place] = True
        if box.tag in ("td", "th") and isinstance(box.element, dom.Element):
            box.element.clear()
        else:
            box.element.extract()
    for block, keep in zip(outline.blocks, kept, strict=True):
        if not keep and not gone[block.box]:
            for text in block.nodes:
                text.extract()
    root = boxes[0].element
    for element in list(root.iter_elements(("a", "li"))):
        if not element.text.strip() and not element.select_one("img"):
            element.extract()

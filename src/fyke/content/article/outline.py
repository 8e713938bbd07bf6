"""A page as a row of text blocks, and the nested boxes that hold them."""

from collections.abc import Iterator
from typing import Any

from fyke.content import dom

# A line break does not end a block, so that a poem or an address is judged whole.
_BOXES = frozenset(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup label legend li main "
    "menu nav noscript ol p pre section summary table tbody td th thead tr ul".split()
)

# Stands for a line break while white space is collapsed. The parser leaves none in a text.
_BREAK = "\0"

# What a page's author called an element: its tag, class, id and role.
Label = tuple[str, str | None, str | None, str | None]


class Container:
    """An element that starts a new line, and the blocks in it: those from `start` up to `end`."""

    __slots__ = ("element", "end", "label", "parent", "start", "tag")

    label: Label

    def __init__(self, element: dom.Node, tag: str, parent: int, start: int) -> None:
        self.element = element
        self.tag = tag
        self.parent = parent
        self.start = self.end = start


class Block:
    """A run of text with no box inside it, such as a paragraph, a heading or a cell."""

    __slots__ = ("box", "linked", "nodes", "text")

    def __init__(self, text: str, nodes: list[dom.Text], box: int, linked: float) -> None:
        self.text = text
        self.nodes = nodes
        self.box = box
        # The share of the text that is in links.
        self.linked = linked


class Outline:
    """The blocks under a node and their boxes, in page order. The first box is the node."""

    def __init__(self, root: dom.Node) -> None:
        self.blocks: list[Block] = []
        self.boxes = [Container(root, "body", 0, 0)]
        self.boxes[0].label = ("body", None, None, None)
        # Each image and rule, with the number of blocks before it.
        self.pictures: list[tuple[dom.Element, int]] = []
        self._read(root)
        self.boxes[0].end = len(self.blocks)

    def _read(self, root: dom.Node) -> None:
        # One loop with local names, since this visits every node of the page.
        blocks, boxes, text_type, element_type = self.blocks, self.boxes, dom.Text, dom.Element
        attr = dom.Element.attr
        nodes: list[dom.Text] = []
        pieces: list[str] = []
        box = links = linked = 0
        # Whether a link or a span has closed since the last text.
        adjoins = False
        stack: list[tuple[Iterator[Any], str]] = []
        children: Iterator[Any] = iter(root)

        def end_block() -> None:
            nonlocal nodes, linked
            whole = "".join(pieces)
            if boxes[box].tag == "pre":
                text = whole.replace(_BREAK, "\n").strip("\n").rstrip()
            elif not (text := whole.strip()).isprintable() or "  " in text:
                text = " ".join(text.split())
                if _BREAK in text:
                    text = "\n".join(filter(None, map(str.strip, text.split(_BREAK))))
            share = min(1.0, linked / len(text)) if linked else 0.0
            blocks.append(Block(text, nodes, box, share))
            nodes, linked = [], 0
            pieces.clear()

        while True:
            for node in children:
                kind = type(node)
                if kind is text_type:
                    data = node.data
                    if data and not data.isspace():
                        if adjoins and pieces and _runs_on(pieces[-1], data, node):
                            node.data = data = " " + data
                        adjoins = False
                        pieces.append(data)
                        nodes.append(node)
                        if links:
                            linked += len(data.strip())
                    elif pieces:
                        pieces.append(data)
                elif kind is element_type:
                    tag = node.tag
                    if not len(node):
                        if tag == "img" or tag == "hr":
                            self.pictures.append((node, len(blocks)))
                        if pieces and (tag == "br" or tag == "hr" or tag in _BOXES):
                            pieces.append(_BREAK)
                        continue
                    if tag in _BOXES:
                        if pieces:
                            end_block()
                        boxes.append(Container(node, tag, box, len(blocks)))
                        box = len(boxes) - 1
                    elif tag == "a":
                        links += 1
                    elif tag == "sup" and pieces and _is_exponent(node, pieces[-1]):
                        pieces.append("^")
                    stack.append((children, tag))
                    children = iter(node)
                    break
            else:
                if not stack:
                    break
                children, tag = stack.pop()
                if tag in _BOXES:
                    if pieces:
                        end_block()
                    closed = boxes[box]
                    closed.end, box = len(blocks), closed.parent
                    if closed.end == closed.start:
                        boxes.pop()
                    else:
                        own: Any = closed.element
                        role = attr(own, "role") or attr(own, "itemprop")
                        closed.label = (tag, attr(own, "class"), attr(own, "id"), role)
                elif tag == "a":
                    links -= 1
                    adjoins = True
                elif tag == "span":
                    adjoins = True
        if pieces:
            end_block()


def _runs_on(before: str, text: str, node: dom.Text) -> bool:
    """Style sheets set a card's brand and name apart. With none, they would read as one word."""
    if not (text[0].isupper() and before and (before[-1].islower() or before[-1].isdigit())):
        return False
    return node.parent is not None and node.parent.closest("pre, code") is None


def _is_exponent(raised: dom.Element, before: str) -> bool:
    """Run together, 10 and a raised 3 would read as 103."""
    return before[-1:].isdigit() and raised.text.lstrip("-−")[:1].isdigit()

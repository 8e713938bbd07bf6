"""What passes between steps, and how a step sees a value of another kind.

A value is the page, a node, one of the classes here, text, or any other JSON value.
"""

import re
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import orjson

from fyke.content import dom, images
from fyke.content.strings import (
    NodeText,
    Numeral,
    attribute_text,
    cut_from_script,
    machine_text,
    node_text,
)
from fyke.content.visibility import text_pieces, visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Run, StepFailure

MAX_TEXT_LENGTH = 1 << 27


class Inner:
    """A node's inner markup: its children without the node itself, as `:html` gives."""

    __slots__ = ("node",)

    def __init__(self, node: dom.Node) -> None:
        self.node = node


class Labelled:
    """A node with a text of its own. Node steps read the node, and other steps the text."""

    __slots__ = ("node", "text")

    def __init__(self, node: dom.Node, text: str) -> None:
        self.node = node
        self.text = text


MARKUP = (dom.Node, Inner, ParsedPage)
# As `read` does.
ReadPart = Callable[[Iterable[Any], str, ParsedPage], list[Any]]


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Labelled | ParsedPage):
        return value.text
    if isinstance(value, dom.Node):
        return value.html
    if isinstance(value, Inner):
        return value.node.inner_html
    return "" if value is None else orjson.dumps(value).decode()


def plain_of(value: Any) -> Any:
    """The value as JSON can hold it."""
    return text_of(value) if isinstance(value, (Labelled, *MARKUP)) else value


def content_of(value: Any) -> str:
    """Like text_of, but of markup it is what a reader sees."""
    return visible_text(node_of(value)[0]) if isinstance(value, MARKUP) else text_of(value)


def address_of(value: Any) -> str:
    """Like text_of, but an element stands for what it links to."""
    if type(value) is str:
        return value
    if isinstance(value, dom.Element):
        is_image = value.tag in ("img", "source")
        linked = images.image_url(value) if is_image else value.attr("href") or value.attr("src")
        # The text of <loc> is an address; that of <a name="top"> is not.
        return linked or ("" if value.tag == "a" else visible_text(value))
    return text_of(value)


def with_srcsets_split(values: Iterable[Any]) -> list[Any]:
    """The values, with each srcset replaced by its URLs."""
    results: list[Any] = []
    for value in values:
        text = value.text if type(value) is Labelled else value
        if (
            isinstance(text, str)
            and (" " in text or not text.isprintable())
            and images.is_srcset(text)
        ):
            results += images.srcset_sizes(text)
        else:
            results.append(value)
    return results


def node_of(value: Any) -> tuple[dom.Node, bool]:
    """A value's node, and whether that node itself belongs to the value."""
    if isinstance(value, ParsedPage):
        return value.tree, False
    if isinstance(value, Inner):
        return value.node, False
    node = value.node if isinstance(value, Labelled) else value
    if isinstance(node, dom.Node):
        return node, isinstance(node, dom.Element)
    markup = text_of(value)
    start = markup.lstrip()[:9].lower()
    if start.startswith("<?xml"):
        try:
            return dom.parse_xml_leniently(markup), False
        except dom.XmlError as error:
            raise StepFailure(str(error)) from None
    if start.startswith(("<!doctype", "<html", "<body", "<head>")):
        return dom.parse_html(markup), False
    return dom.parse_piece(markup), False


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None


def without_blanks(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if not is_blank(value)]


def spread(values: Iterable[Any]) -> list[Any]:
    """The values, with each array replaced by its elements."""
    return [item for value in values for item in (value if type(value) is list else (value,))]


def checked_json(value: Any) -> Any:
    """A value from another parser or from a processor, if a record can hold it."""
    try:
        return orjson.loads(orjson.dumps(value))
    except orjson.JSONEncodeError as error:
        raise StepFailure(f"the value does not fit in JSON: {error}") from None


def on_each_text(change: Callable[[str, ParsedPage], str | None]) -> Run:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        results = []
        for value in values:
            page.check_time()
            result = change(value if type(value) is str else text_of(value), page)
            if result and not result.isspace():
                if len(result) > MAX_TEXT_LENGTH:
                    raise StepFailure(f"the text grew past {MAX_TEXT_LENGTH:,} characters")
                results.append(result if type(value) is str else _cut_from(value, result))
        return results

    return run


def _cut_from(value: Any, text: str) -> str:
    """A part of a number keeps its decimal point, and a part of an element's text its element."""
    if type(value) is NodeText:
        is_script = type(value.node) is dom.Element and value.node.tag == "script"
        if is_script and type(cut := cut_from_script(value.node.text, text)) is Numeral:
            return cut
        return node_text(text, value.node, value.is_whole and text == value)
    return machine_text(text) if type(value) in (float, Numeral) else text


def removing(find: Callable[[Any, ParsedPage], list[tuple[dom.Node, str]]]) -> Run:
    """Gives a copy of each value's markup, less the nodes' parts that `find` picks in that copy."""

    def without_parts(value: Any, page: ParsedPage) -> Any:
        node, with_self = node_of(value)
        node = dom.detached_copy(node)
        copy = node if with_self or isinstance(node, dom.Document) else Inner(node)
        for found, part in find(copy, page):
            if found == node and part == "outer":
                return None
            _erase(found, part)
        return copy

    return lambda values, page: without_blanks(without_parts(v, page) for v in page.in_time(values))


def _erase(node: dom.Node, part: str) -> None:
    if part == "outer":
        node.extract()
    elif isinstance(node, dom.Element):
        if part[0] == "@":
            node.attrs.pop(part[1:], None)
        else:
            node.clear()


def _raw_text(node: dom.Node) -> str:
    """What a reader sees, with the page's own white space. Blocks that touch get a space."""
    text = "".join(text_pieces(node, "\0"))
    text = re.sub(r"(?<=[^\s\0])\0+(?=[^\s\0])", " ", text).replace("\0", "")
    return text if node.select_one("*") is None else node_text(text, node)


def is_scripted(address: str) -> bool:
    """Whether a link's href or onclick only stands in for a script's work."""
    return address.lstrip()[:11].lower().startswith(("#", "javascript:")) or "PostBack" in address


def with_controls(nodes: Iterable[Any], part: str, page: ParsedPage) -> list[Any]:
    """Like `read`, but where an attribute's value is no address, the element itself."""
    pairs = ((node, value) for node in nodes for value in read((node,), part, page))
    return [node if part[0] == "@" and is_scripted(value) else value for node, value in pairs]


def read(nodes: Iterable[Any], part: str, page: ParsedPage) -> list[Any]:
    """One part of each node: "outer", "inner", "text", "raw" text, or "@name" for an attribute."""
    if part == "text":
        return [text for node in page.in_time(nodes) if (text := visible_text(node))]
    if part == "raw":
        return without_blanks(map(_raw_text, page.in_time(nodes)))
    if part == "outer":
        return list(nodes)
    if part == "inner":
        return [Inner(node) for node in nodes]
    try:
        if part == "@value":
            given = ((node, dom.Element.attr(node, "value") or "") for node in nodes)
            return [attribute_text("value", text, node) for node, text in given if text.strip()]
        found = filter(None, map(dom.Element.attr, nodes, repeat(part[1:])))
        texts = list(filter(str.strip, found))
    except TypeError:
        # The page itself, which has no attributes.
        return []
    return texts if part == "@href" else [attribute_text(part[1:], text) for text in texts]

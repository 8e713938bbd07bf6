"""Trees. This is the only module that imports turbohtml; XML becomes the same kind of tree."""

import copy
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar, cast

from turbohtml import (
    Document,
    DocumentFragment,
    Element,
    HTMLParseError,
    Markdown,
    Node,
    NodeFilter,
    NodeIterator,
    Text,
    TreeWalker,
    XPath,
    escape,
    parse,
    parse_fragment,
    parse_xml,
)

__all__ = ["Document", "DocumentFragment", "Element", "Markdown", "Node", "Text"]

AnyNode = TypeVar("AnyNode", bound=Node)

# The parser's limit: a deeper element is left empty, and its content follows it.
MAX_DEPTH = 512

_FEW_ELEMENTS = 60
_IN_ORDER = XPath("$nodes | $nodes")
_SAMPLE = parse("<p>")

# The href of every <a> on a page. XPath reads them without making the nodes.
hrefs: Callable[[Document], Any] = XPath("//a/@href")


class XmlError(ValueError):
    """The text is not XML, even allowing for mistakes."""


def parse_html(markup: bytes | str, charset: str = "") -> Document:
    """A byte-order mark decides the encoding, then `charset`, the meta tag, and detection."""
    try:
        return parse(
            markup,
            encoding=charset or None,
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
    except LookupError:
        # A browser ignores a label that it does not know.
        return parse_html(markup)


def is_charset(label: str) -> bool:
    try:
        parse(b"", encoding=label)
    except (LookupError, ValueError):
        return False
    return True


def detect_encoding(body: bytes) -> str:
    from turbohtml.detect import detect

    return detect(body).encoding or "UTF-8"


def decode(body: bytes, encoding: str) -> str:
    """Text, by a WHATWG encoding name, whose tables differ from Python's."""
    import turbohtml.detect  # noqa: F401  (registers the whatwg-* codecs)

    return body.decode(f"whatwg-{encoding}").removeprefix("\ufeff")


def parse_piece(markup: str) -> Element:
    """A holder for a piece of HTML, which may be table rows or cells."""
    holder = parse_fragment(markup, "template", positions=False)
    holder.tag = "div"
    return holder


def parse_xml_leniently(text: str) -> Document:
    from fyke.content.xml import well_formed

    try:
        return parse_xml(well_formed(text))
    except (HTMLParseError, ValueError) as error:
        raise XmlError(f"not readable as XML: {error}") from None


def read_refresh(header: str, base: str) -> tuple[float, str] | None:
    """The seconds and the URL of a Refresh header, which is written as the meta tag is."""
    return parse(f'<meta http-equiv=refresh content="{escape(header)}">').meta_refresh(base)


def is_large(node: Node) -> bool:
    """Whether work on all of a node at once, in the library, beats a visit to each element."""
    return any(islice(node.iter_elements(), _FEW_ELEMENTS, None))


def text_nodes(node: Node) -> Iterable[Text]:
    """Those under a node, in page order. Quicker than a filter over `descendants`."""
    return cast(Iterable[Text], NodeIterator(node, NodeFilter.SHOW_TEXT))


def text_nodes_from(start: Node, root: Node, *, backwards: bool = False) -> Iterable[Text]:
    """Those under `root` that follow the start of a node, or that precede it, the nearest first."""
    walker = TreeWalker(root, NodeFilter.SHOW_TEXT)
    walker.current_node = start
    return cast(Iterable[Text], iter(walker.previous_node if backwards else walker.next_node, None))


def detached_copy(node: AnyNode) -> AnyNode:
    return copy.copy(node)


def check_selector(selector: str) -> None:
    """Raise ValueError unless this is standard CSS."""
    _SAMPLE.select_one(selector)


def compile_xpath(path: str) -> Callable[[Node], Any]:
    """Raises ValueError or TypeError for a wrong path."""
    compiled = XPath(path)
    compiled(_SAMPLE)
    return compiled


def in_page_order(nodes: Iterable[Element]) -> list[Element]:
    """Elements of one tree, sorted and with no repeats."""
    unique = list(dict.fromkeys(nodes))
    ordered: Any = _IN_ORDER(unique[0], nodes=unique) if len(unique) > 1 else unique
    return list(ordered)


def lost_its_content(node: Node) -> bool:
    return not len(node) and len(list(node.ancestors)) >= MAX_DEPTH

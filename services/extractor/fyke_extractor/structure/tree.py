"""Walking a page's elements."""

from collections.abc import Iterable, Iterator

from fyke.content.dom import Element, Node, Text


def children(node: Node) -> list[Element]:
    return [child for child in node.children if isinstance(child, Element)]


def own_texts(element: Element) -> list[str]:
    return [child.data for child in element.children if isinstance(child, Text)]


def siblings(element: Element) -> list[Element]:
    """The element's parent's children, itself among them."""
    return children(element.parent) if element.parent else [element]


def before(element: Element) -> Iterator[Element]:
    return (node for node in element.previous_siblings if isinstance(node, Element))


def after(element: Element) -> Iterator[Element]:
    return (node for node in element.next_siblings if isinstance(node, Element))


def lineage(element: Element, top: Node | None = None) -> list[Element]:
    """The element and its ancestors, up to but without `top`."""
    found = []
    node: Node | None = element
    while node is not None and node is not top:
        if type(node) is Element:
            found.append(node)
        node = node.parent
    return found


def contains(outer: Node, element: Element) -> bool:
    return outer is element or any(each is outer for each in element.ancestors)


def common_ancestor(elements: Iterable[Element]) -> Element:
    first, *others = elements
    line = lineage(first)
    for other in others:
        shared = set(lineage(other))
        line = [element for element in line if element in shared]
    return line[0]


def classes(element: Element) -> list[str]:
    return (element.attr("class") or "").split()

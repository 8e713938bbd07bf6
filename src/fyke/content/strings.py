"""Text that remembers where it came from, so that a field's type can read it rightly."""

import re

from fyke.content import dom

_DECIMAL = re.compile(r"\s*-?[0-9]+\.[0-9]+\s*")
_HOLDS_A_NUMBER = "data, meter, progress, input[type=number i], input[type=range i]"


class Numeral(str):
    """A number written for machines, with a decimal point whatever the page's locale."""

    __slots__ = ()


class NodeText(str):
    """The text of an element that has markup inside, or a part that a step cut from that text."""

    node: dom.Node
    is_whole: bool


def node_text(text: str, node: dom.Node, is_whole: bool = True) -> NodeText:
    marked = NodeText(text)
    marked.node, marked.is_whole = node, is_whole
    return marked


def machine_text(text: str) -> str:
    """Text that was written for machines: a Numeral, if it is a number with a decimal point."""
    return Numeral(text) if _DECIMAL.fullmatch(text) else text


def cut_from_script(source: str, text: str) -> str:
    """A part of a script: a Numeral, if it is a number in the code and not within a string."""
    literal = rf"[:=,(\[]\s*{re.escape(text)}\s*(?:[;}})\]]|,(?!\d))"
    return Numeral(text) if _DECIMAL.fullmatch(text) and re.search(literal, source) else text


def has_one_reading(text: str) -> bool:
    """Whether it is a number whose point cannot stand between thousands."""
    return text[-4:-3] != "." and _DECIMAL.fullmatch(text) is not None


def attribute_text(name: str, text: str, element: dom.Element | None = None) -> str:
    """An attribute's value. `content` is for machines; 1.299 elsewhere may be for people."""
    if name == "content" or (text[-4:-3] != "." and name.startswith(("data-", "value"))):
        return machine_text(text)
    if name == "value" and element is not None and element.matches(_HOLDS_A_NUMBER):
        return machine_text(text)
    return text

"""The selector filters that test an element's text or attributes with a regular expression."""

import re
from collections.abc import Callable, Iterable

import regex

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.patterns import PATTERN_SECONDS, compile_pattern
from fyke.steps.syntax import Arguments, StepError, StepFailure


def _own_text(node: dom.Element) -> str:
    pieces = (
        child.data if isinstance(child, dom.Text) else " "
        for child in node.children
        if isinstance(child, dom.Text) or (isinstance(child, dom.Element) and child.tag == "br")
    )
    return " ".join("".join(pieces).split())


def _texts_of(name: str, attribute: str) -> Callable[[dom.Element], Iterable[str | None]]:
    if name == "matches":
        return lambda node: [visible_text(node)]
    if name == "matchesown":
        return lambda node: [_own_text(node)]
    if attribute.endswith("*"):
        return lambda node: [node.attr(key) for key in node.attrs if key.startswith(attribute[:-1])]
    return lambda node: [node.attr(attribute)]


def pattern_filter(
    name: str, argument: str, column: int
) -> Callable[[list[dom.Element], ParsedPage], list[dom.Element]]:
    """The filter :matches(RE), :matchesOwn(RE) or :matchesAttr(NAME RE), by its lower-case name."""
    attribute = ""
    if name == "matchesattr" and (found := re.match(r"(\S+)\s*", argument)):
        attribute, argument, column = found[1], argument[found.end() :], column + found.end()
    if not argument and not attribute:
        raise StepError(f":{name} needs a regular expression", column)
    try:
        pattern = compile_pattern(argument, Arguments(name, argument, 0, inverse=False))
    except StepError as error:
        raise StepError(str(error), column + error.column) from None
    texts_of = _texts_of(name, attribute)
    return lambda nodes, page: [
        node for node in page.in_time(nodes) if _any_matches(pattern, texts_of(node))
    ]


def _any_matches(pattern: regex.Pattern[str], texts: Iterable[str | None]) -> bool:
    try:
        return any(
            text is not None and pattern.search(text, timeout=PATTERN_SECONDS) for text in texts
        )
    except TimeoutError:
        raise StepFailure(f"the regular expression ran for over {PATTERN_SECONDS:g} s") from None

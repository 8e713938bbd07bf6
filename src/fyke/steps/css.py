"""The css and clear steps."""

import re
from collections.abc import Iterable
from typing import Any

from fyke.content import dom
from fyke.content.strings import attribute_text
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.selectors import Select, SelectorToken, compile_arms, split_arms, standard_form
from fyke.steps.syntax import Arguments, Peek, Step, unquote
from fyke.steps.values import (
    Labelled,
    ReadPart,
    node_of,
    read,
    removing,
    with_controls,
    without_blanks,
)

# Besides the parts that values.read knows: Scrapy's text nodes, and "=name" for a bare [name].
_ENDINGS = {
    ":text": "text",
    ":rawtext": "raw",
    ":html": "inner",
    ":ohtml": "outer",
    "::text": "own",
}
_ATTRIBUTE_ENDING = re.compile(r":\[\s*([^\s\]=]+)\s*\]|::attr\(\s*([^\s)]+)\s*\)")
_ALL_LINKS = ("a:[href]", "a[href]:[href]", "a::attr(href)")
_BARE_ATTRIBUTE = re.compile(r"\[\s*([\w:.-]+)\s*\]")


def css(arguments: Arguments) -> Step:
    selector = arguments.rest("a selector")
    endings = [_split_ending(arm) for arm in split_arms(selector, arguments.column)]
    by_part: dict[str, list[list[SelectorToken]]] = {}
    for arm, part in endings:
        # An ending on the last selector of a list serves those that have none.
        by_part.setdefault(part or endings[-1][1] or _bare_part(arm), []).append(arm)
    selects = {part: compile_arms(arms) for part, arms in by_part.items()}
    step = _step(selects, arguments.inverse)
    if not arguments.inverse and all(part[0] == "@" for part in selects):
        step.run_for_controls = _mixed(selects, with_controls).run
    if step.peek and (standard := standard_form([arm for arm, _ in endings])):
        step.peek = _peek_at_page(standard, next(iter(by_part)), step.peek)
    step.all_links = selector in _ALL_LINKS and not arguments.inverse
    return step


def _first_value(node: Any, part: str) -> str | None:
    if type(node) is not dom.Element:
        return None
    if part == "text":
        return visible_text(node) or None
    text = node.attr(name := part[1:])
    return attribute_text(name, text, node) if text and not text.isspace() else None


def _peek_at_page(selector: str, part: str, otherwise: Peek) -> Peek:
    """On a whole page the search can stop at the first match."""

    def peek(value: Any, page: ParsedPage) -> Any:
        if value is page:
            return _first_value(page.tree.select_one(selector), part)
        return otherwise(value, page)

    return peek


def clear(arguments: Arguments) -> Step:
    arms: list[list[SelectorToken]] = []
    while arguments.ahead or not arms:
        tag = arguments.word("the names of the elements to remove").rstrip(",")
        if not re.fullmatch(r"[^\W\d][\w-]*", tag):
            raise arguments.error(f"{tag!r} is no element's name; for a selector, use css ... -r")
        arms += [[SelectorToken(spelling, arguments.column)] for spelling in {tag, tag.lower()}]
    return _step({"outer": compile_arms(arms)}, not arguments.inverse)


def _split_ending(arm: list[SelectorToken]) -> tuple[list[SelectorToken], str]:
    last = arm[-1].text
    if found := _ATTRIBUTE_ENDING.fullmatch(last):
        part = "@" + unquote(found[1] or found[2])
    elif not (part := _ENDINGS.get(last.lower(), "")):
        return arm, ""
    arm = arm[:-1]
    if last.startswith("::") and [piece.text for piece in arm[-2:]] == [" ", "*"]:
        # To Scrapy, `li *::text` is `li ::text`.
        arm = arm[:-1]
    spaced = bool(arm) and arm[-1].text == " "
    # To Scrapy, an ending that stands alone reads from the element and from all that is in it.
    if last.startswith("::") and (spaced or not arm):
        part = "all" if part == "own" else "*" + part[1:]
    return arm[:-1] if spaced else arm, part


def _bare_part(arm: list[SelectorToken]) -> str:
    found = _BARE_ATTRIBUTE.fullmatch(arm[-1].text)
    return "=" + found[1] if found else "outer"


def _read(nodes: Iterable[Any], part: str, page: ParsedPage) -> list[Any]:
    if part[0] == "=":
        return [
            Labelled(node, attribute_text(part[1:], node.attr(part[1:]) or "")) for node in nodes
        ]
    if part[0] == "*":
        inside = (
            each for node in page.in_time(nodes) for each in node.iter_elements(include_self=True)
        )
        return read(dict.fromkeys(inside), "@" + part[1:], page)
    if part in ("own", "all"):
        texts = dict.fromkeys(
            child
            for node in page.in_time(nodes)
            for child in (node.children if part == "own" else node.descendants)
            if isinstance(child, dom.Text)
        )
        return without_blanks(text.data for text in texts)
    return read(nodes, part, page)


def _step(selects: dict[str, Select], inverse: bool) -> Step:
    if inverse:
        return _inverse(selects)
    if len(selects) > 1:
        return _mixed(selects)
    ((part, select),) = selects.items()

    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        results = []
        for value in values:
            results += _read(select(*node_of(value), page), part, page)
            page.check_time()
        return results

    def run_for_first(values: list[Any], page: ParsedPage) -> list[Any]:
        for value in values:
            for node in select(*node_of(value), page):
                if part == "text":
                    if text := visible_text(node):
                        return [text]
                    if dom.lost_its_content(node):
                        page.note = f"the element is nested over {dom.MAX_DEPTH} deep"
                elif found := _read((node,), part, page):
                    return found
                page.check_time()
            page.check_time()
        return []

    def peek(value: Any, page: ParsedPage) -> str | None:
        nodes = select(*node_of(value), page)
        return _first_value(nodes[0], part) if nodes else None

    # The first element may well have a blank attribute, or nothing inside.
    quick = None if part[0] == "=" or part == "inner" else run_for_first
    return Step(run, quick, peek if part == "text" or part[0] == "@" else None)


def _mixed(selects: dict[str, Select], read_part: ReadPart = _read) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        results = []
        for value in page.in_time(values):
            scope = node_of(value)
            found: dict[dom.Element, list[Any]] = {}
            for part, select in selects.items():
                for node in select(*scope, page):
                    found.setdefault(node, []).extend(read_part((node,), part, page))
            results += [each for node in dom.in_page_order(found) for each in found[node]]
        return results

    return Step(run)


def _inverse(selects: dict[str, Select]) -> Step:
    def find(copy: Any, page: ParsedPage) -> list[tuple[dom.Node, str]]:
        return [
            (node, "outer" if part[0] == "=" else part.replace("*", "@", 1))
            for part, select in selects.items()
            for node in select(*node_of(copy), page)
        ]

    return Step(removing(find))

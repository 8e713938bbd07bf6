"""Subheadings that a site writes as items of a list, such as "For the sauce:" among ingredients."""

import re
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from fyke.content.dom import Element
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.fields.locators import Locator
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import IDENTIFIER

_MAX_LENGTH = 60
_HEADING_NAME = re.compile(r"head|title|titre|titel|kop\b|group|section|label|bold|big", re.I)
_STRESSED = "b, strong, u, th, h2, h3, h4, h5, h6"


class Subheadings(NamedTuple):
    """The first of a list's subheadings, and the steps that read the list without them."""

    first: str
    steps: tuple[str, ...]


def is_subheading_text(text: str) -> bool:
    return len(text) < _MAX_LENGTH and text.endswith((":", "："))


def find_subheadings(locator: Locator, given: set[str], pages: list[Scope]) -> Subheadings | None:
    """Items that are written as headings, in a way that none of the `given` items is."""
    if locator.css[0] == "/" or locator.occurrence.attribute or locator.occurrence.inner:
        return None
    # Among paragraphs, a heading is part of the text.
    if median(map(len, given)) > _MAX_LENGTH:
        return None
    lists = [
        [(page.document.text_in(each), set(_ways_out(page, each, locator))) for each in found]
        for page in pages
        if (found := locator.elements(page))
    ]
    usual = {way for items in lists for text, ways in items if text in given for way in ways}
    # A heading has something under it.
    usual.update(*(items[-1][1] for items in lists))
    odd = [(text, ways - usual) for items in lists for text, ways in items if ways - usual]
    if not odd or 3 * len(odd) > sum(map(len, lists)):
        return None
    ways = sorted({way for _, own in odd for way in own})
    best = max(ways, key=lambda way: (sum(way in own for _, own in odd), way[0].endswith(":text")))
    headings = [text for text, own in odd if best in own]
    # The steps must take out these items and no others.
    kept = [text for items in lists for text, _ in items if text not in headings]
    is_exact = kept == [text for page in pages for text in page.run(best)]
    return Subheadings(headings[0], best) if is_exact else None


def _ways_out(page: Scope, item: Element, locator: Locator) -> Iterator[tuple[str, ...]]:
    """For each sign that the item is a heading, the list's steps without items that have it."""
    text, css = page.document.text_in(item), locator.css
    if len(text) >= _MAX_LENGTH:
        return
    if is_subheading_text(text):
        yield f"css {css}:text", "reg /.*[^:：]$/"
    for each in item.iter_elements(include_self=True):
        if page.document.text_in(each) != text:
            continue
        for name in filter(IDENTIFIER.fullmatch, tree.classes(each)):
            if _HEADING_NAME.search(name):
                test = f".{name}" if each is item else f":has(.{name})"
                yield (f"css {css}:not({test}):text",)
        if each is not item and each.matches(_STRESSED):
            # CSS cannot tell an item that is all bold from one with a bold word.
            test = f"normalize-space() != normalize-space(.//{each.tag})"
            yield f"css {css}", f"xpath self::*[{test}]:text"

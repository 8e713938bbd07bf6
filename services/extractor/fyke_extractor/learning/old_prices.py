"""Struck-out prices, which stand before the real one in some of a shop's records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.occurrences import Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.prices.marks import former_selector
from fyke_extractor.structure.weights import COST

_MAX_LENGTH = 160
_MAX_LETTERS = 12
_MAX_PAGES = 12


def _is_amount(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and bool(re.search(r"\d", text))


def _old_prices(document: Document, elements: Iterable[Element]) -> list[Element]:
    return [
        each for each in elements if former_selector(each) and _is_amount(document.text_in(each))
    ]


def is_old_price(document: Document, element: Element, text: str, like: Occurrence) -> bool:
    """Whether this text, read from this element as the occurrence is, is struck out."""
    if like.attribute or like.inner or not _is_amount(like.text):
        return False
    near = [*tree.lineage(element)[:3], *element.select("*")[:20]]
    struck = _old_prices(document, near)
    outermost = (each for each in struck if not any(outer in struck for outer in each.ancestors))
    count = sum(document.text_in(each).count(text) for each in outermost)
    return count >= max(1, document.text_in(element).count(text))


def without_old_prices(occurrences: list[Occurrence], scopes: list[Scope]) -> Iterator[Occurrence]:
    """The amounts again, each read from an element around it once the old prices are taken out."""
    document = scopes[0].document
    # A title with a model's number in it is no amount.
    plain = (each for each in occurrences if sum(map(str.isalpha, each.text)) <= _MAX_LETTERS)
    amounts = [each for each in plain if not each.attribute and _is_amount(each.text)][:2]
    pages = list(dict.fromkeys(scope.document for scope in scopes))[:_MAX_PAGES] if amounts else []
    marks = {
        former_selector(each) or "" for page in pages for each in _old_prices(page, page.elements)
    }
    steps = (f"css {', '.join(sorted(marks))} -r", "css :text")
    for occurrence in amounts if marks else ():
        for height, box in enumerate(tree.lineage(occurrence.element)[:5]):
            text = "".join(document.run(steps, box)) if _is_amount(document.text_in(box)) else ""
            if found := re.search(rf"(?<![\d.,]){re.escape(occurrence.text)}(?![.,]?\d)", text):
                yield replace(
                    occurrence,
                    element=box,
                    source=text,
                    start=found.start(),
                    end=found.end(),
                    cost=occurrence.cost
                    + COST["value: past old prices"]
                    + COST["value: old prices' level"] * height,
                    inner=steps,
                )

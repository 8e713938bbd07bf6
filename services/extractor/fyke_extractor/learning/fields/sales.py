"""Reading a price past a struck-out one, which other records may have and the example lack."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.meanings import names
from fyke_extractor.learning.values.occurrences import Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds
from fyke_extractor.structure.prices.finder import price_under
from fyke_extractor.structure.prices.groups import ShownPrice
from fyke_extractor.structure.prices.marks import former_selector
from fyke_extractor.structure.prices.reading import PriceReader
from fyke_extractor.structure.weights import COST

_MAX_LENGTH = 160
_MAX_LETTERS = 12
_MAX_PAGES = 12
_MAX_BESIDE = 40
_UNSTRUCK = ("css del, s -r", "css :text")
# A site that does not name its prices strikes them out with a utility class or a style.
_UNSTRUCK_BY_STYLE = ("css del, s, .line-through, [style*=line-through] -r", "css :text")
# Around an element that is called just "price", a sale also puts the discount and the old price.
_UNSTRUCK_BY_NAME = ("css del, s, .old-price -r", "css .price:text")


def _is_amount(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and bool(re.search(r"\d", text))


def _old_prices(document: Document, elements: Iterable[Element]) -> list[Element]:
    return [
        each for each in elements if former_selector(each) and _is_amount(document.text_in(each))
    ]


def _marks_on(page: Document) -> set[str]:
    """Selectors for the page's kinds of old price."""
    if "old prices" not in page.cache:
        page.cache["old prices"] = set(map(former_selector, _old_prices(page, page.elements)))
    marks: set[str] = page.cache["old prices"]
    return marks


def is_old_price(document: Document, element: Element, text: str, like: Occurrence) -> bool:
    """Whether this text, read from this element as the occurrence is, is struck out."""
    if like.attribute or like.inner or not _is_amount(like.text):
        return False
    near = [*tree.lineage(element)[:3], *element.select("*")[:20]]
    struck = _old_prices(document, near)
    outermost = (each for each in struck if not any(outer in struck for outer in each.ancestors))
    count = sum(document.text_in(each).count(text) for each in outermost)
    return count >= max(1, document.text_in(element).count(text))


def past_old_prices(
    occurrences: list[Occurrence], scopes: list[Scope], is_price: bool
) -> tuple[list[Occurrence], bool]:
    """More ways to read these amounts, and whether a plain one would be blind to a sale.

    A list that has a sale shows which selectors are blind, so they need no other warning.
    """
    found = list(_without_old_prices(occurrences, scopes))
    is_blind = is_price and not (found and scopes[0].is_record)
    if is_blind:
        found += _ready_for_a_sale(scopes[0].document, occurrences)
    return found, is_blind


def _without_old_prices(occurrences: list[Occurrence], scopes: list[Scope]) -> Iterator[Occurrence]:
    """The amounts again, each read from an element around it once the old prices are taken out."""
    document = scopes[0].document
    # A title with a model's number in it is no amount.
    plain = (each for each in occurrences if sum(map(str.isalpha, each.text)) <= _MAX_LETTERS)
    amounts = [each for each in plain if not each.attribute and _is_amount(each.text)][:2]
    pages = list(dict.fromkeys(scope.document for scope in scopes))[:_MAX_PAGES] if amounts else []
    marks = {mark for page in pages for mark in _marks_on(page)}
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


def _ready_for_a_sale(document: Document, occurrences: list[Occurrence]) -> Iterator[Occurrence]:
    """Each amount that stands alone, read from its whole box, less what is struck out in it."""
    for each in occurrences:
        if each.attribute or each.inner or re.search(r"\d", each.context):
            continue
        box = each.element
        for outer in tree.lineage(box)[1:4]:
            rest = document.text_in(outer).replace(each.text, "", 1)
            if len(rest) > _MAX_BESIDE or re.search(r"\d", rest):
                break
            is_bare = outer is each.element.parent and not rest and not good_kinds(each.element)
            box = outer if is_bare or names("price", " ".join(good_kinds(outer))) else box
        steps = _UNSTRUCK if good_kinds(box) else _UNSTRUCK_BY_STYLE
        if box is not each.element and "price" in tree.classes(each.element):
            steps = _UNSTRUCK if "price" in tree.classes(box) else _UNSTRUCK_BY_NAME
        text = "".join(document.run(steps, box)[:1])
        if (start := text.find(each.text)) >= 0:
            cost, end = each.cost + COST["value: past old prices"], start + len(each.text)
            yield replace(
                each, element=box, source=text, start=start, end=end, cost=cost, inner=steps
            )


def is_ready(occurrence: Occurrence) -> bool:
    return occurrence.inner in (_UNSTRUCK, _UNSTRUCK_BY_STYLE, _UNSTRUCK_BY_NAME)


def prices_paid(records: list[Scope], locale: str) -> list[ShownPrice | None]:
    """What a buyer pays for each record, as `auto: list` reads it."""
    return [
        price_under(each.node, PriceReader(each.document, locale))
        if isinstance(each.node, Element)
        else None
        for each in records
    ]

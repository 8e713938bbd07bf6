"""Reading a price past a struck-out one, which other records may have and the example lack."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.fields.cuts import TextCut
from fyke_extractor.learning.meanings import names
from fyke_extractor.learning.values.occurrences import Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds
from fyke_extractor.structure.prices.marks import former_selector
from fyke_extractor.structure.weights import COST

_MAX_LENGTH = 160
_MAX_LETTERS = 12
_MAX_PAGES = 12
_MAX_BESIDE = 40
_UNSTRUCK = ("css del, s -r", "css :text")
# It gives nothing where a second amount is left, which may be an old price of the site's own make.
ONLY_NUMBER = TextCut(0, (r"reg /^\D*([\d,.]*\d)\D*$/ 1",))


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


def ready_for_a_sale(document: Document, occurrences: list[Occurrence]) -> Iterator[Occurrence]:
    """Each amount that stands alone, read from its whole box, less what is struck out in it."""
    for each in occurrences:
        if each.attribute or each.inner or re.search(r"\d", each.context):
            continue
        box = each.element
        for outer in tree.lineage(box)[1:4]:
            rest = document.text_in(outer).replace(each.text, "", 1)
            if len(rest) > _MAX_BESIDE or re.search(r"\d", rest):
                break
            box = outer if names("price", " ".join(good_kinds(outer))) else box
        if (start := (text := document.text_in(box)).find(each.text)) >= 0:
            cost = each.cost + COST["value: past old prices"]
            end = start + len(each.text)
            yield replace(
                each, element=box, source=text, start=start, end=end, cost=cost, inner=_UNSTRUCK
            )


def is_ready(occurrence: Occurrence) -> bool:
    return occurrence.inner == _UNSTRUCK

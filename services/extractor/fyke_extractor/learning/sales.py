"""Reading a price so that it is still right on a page with a sale, which the example's may lack."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fyke_extractor.learning.cuts import TextCut
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.meanings import names
from fyke_extractor.learning.occurrences import Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds
from fyke_extractor.structure.weights import COST

_MAX_BESIDE = 40
_UNSTRUCK = ("css del, s -r", "css :text")
# It gives nothing where a second amount is left, which may be an old price of the site's own make.
ONLY_NUMBER = TextCut(0, (r"reg /^\D*([\d,.]*\d)\D*$/ 1",))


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

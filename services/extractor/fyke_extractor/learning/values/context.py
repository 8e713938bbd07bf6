"""Which of a value's occurrences belongs to the record, on a page that has only one record."""

import functools
import math
import re
from dataclasses import replace
from statistics import fmean

from fyke.content.dom import Element
from fyke.content.visibility import is_struck
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.meanings import is_near_miss, is_price, names, with_synonyms
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.occurrences import DATE_TYPES, OWN_TEXT, ROUNDABOUT, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import SIDE_PART, good_kinds, words
from fyke_extractor.structure.weights import COST

_MAX_WEIGHED = 60
_NAMES = words("title name headline")
_PAGE_TAGS = ("html", "head", "body", "article", "main")
_CARD_NAME = re.compile(r"([A-Za-z][\w-]*?)[-_]+(?:name|title)", re.ASCII)
_PAGE_PARTS = words("entry post page article site section header hero modal nav bar sticky")


def in_context(examples: list[FieldExample], document: Document) -> list[FieldExample]:
    """The examples, with their occurrences costed by their surroundings and sorted again."""
    size = functools.cache(lambda element: len(element.select("*")) + 1)
    # Where each field's value is shown. One that is shown once says most of where the record is.
    shown = [[o.element for o in each.occurrences[0][:10] if _is_shown(o)] for each in examples]
    holders = [{outer for each in own for outer in tree.lineage(each)} for own in shown]

    def distance(element: Element, own: int) -> float:
        """The log of the size of the least element that holds another field too, on average."""
        line = tree.lineage(element)
        others = [index for index, held in enumerate(holders) if held and index != own]
        if not others:
            return 0
        shared = (next((e for e in line if e in holders[index]), line[-1]) for index in others)
        weights = [1 / len(shown[index]) for index in others]
        return fmean([math.log2(size(each) + 30) for each in shared], weights)

    weighed = []
    for index, example in enumerate(examples):
        seen = example.occurrences[0][:_MAX_WEIGHED]
        distances = [distance(each.element, index) for each in seen]
        cards = [_heads_a_card(each.element, example.name, document) for each in seen]
        seen = [
            replace(
                each,
                setting=COST["setting: far from the other values"] * (far - min(distances))
                + COST["setting: beside the record's card"] * (any(cards) and not is_card)
                + _setting(each, example.name, document),
            )
            for each, far, is_card in zip(seen, distances, cards, strict=True)
        ]
        seen.sort(key=lambda each: each.cost + each.setting)
        weighed.append(replace(example, occurrences=[seen, *example.occurrences[1:]]))
    return weighed


def _is_shown(occurrence: Occurrence) -> bool:
    is_text = occurrence.attribute in ("", OWN_TEXT) and occurrence.element.tag != "title"
    return is_text and occurrence.cost < ROUNDABOUT


def _heads_a_card(element: Element, name: str, document: Document) -> bool:
    """Whether it is the name in a box for one record, as a page's one .event-name is in .event.

    A page's own headline often has more words than the name of what it is about.
    """
    if not (words(name) & _NAMES and re.fullmatch("h[1-6]", element.tag)):
        return False
    cards = filter(None, map(_CARD_NAME.fullmatch, tree.classes(element)))
    return any(
        element.closest(f".{found[1]}")
        and document.select(f".{found[0]}", document.root) == [element]
        for found in cards
        if not words(found[1]) & _PAGE_PARTS and not SIDE_PART.search(found[1])
    )


def _names_around(occurrence: Occurrence) -> str:
    """What the markup calls the value: its attribute, its element and that element's parent."""
    line = [e for e in tree.lineage(occurrence.element)[:2] if e.tag not in _PAGE_TAGS]
    own = [each.attr(name) or "" for each in line for name in ("id", "itemprop", "property")]
    return " ".join([occurrence.attribute, *own, *(n for e in line for n in good_kinds(e))])


def _is_declared(occurrence: Occurrence, name: str) -> bool:
    """Whether microdata or Open Graph gives it as this field, for machines to read."""
    element = occurrence.element
    return occurrence.attribute == "content" and names(
        with_synonyms(name), element.attr("itemprop") or element.attr("property") or ""
    )


def _setting(occurrence: Occurrence, name: str, document: Document) -> float:
    element = occurrence.element
    line = [each for each in tree.lineage(element) if each.tag not in ("body", "html")]
    around = " ".join(f"{e.tag} {e.attr('class') or ''} {e.attr('id') or ''}" for e in line[:4])
    loose = "".join(tree.own_texts(line[1])).strip() if line[1:] else ""
    is_heading = any(re.fullmatch("h[1-6]", each.tag) for each in line[:3])
    signs = {
        "in a side part": SIDE_PART.search(around) and not SIDE_PART.search(name),
        "in a sentence": len(loose) > 30,
        "named for another value": is_near_miss(name, _names_around(occurrence)),
        "a price that a sale would change": is_price(name) and not _is_declared(occurrence, name),
        "a date that an edit would change": occurrence.type in DATE_TYPES
        and not _is_declared(occurrence, name),
        "a struck price": is_price(name) and any(map(is_struck, line[:3])),
        "a name in no heading": words(name) & _NAMES and not is_heading,
    }
    return sum(COST[f"setting: {sign}"] for sign, is_there in signs.items() if is_there)

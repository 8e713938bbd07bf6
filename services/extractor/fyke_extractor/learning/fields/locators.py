"""The selectors that lead from a record to an occurrence of a value."""

import bisect
import heapq
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document, Scope, parts_of
from fyke_extractor.learning.fields.cuts import stem_of
from fyke_extractor.learning.labels import MAX_LABEL_LENGTH, caption_of, currency_signs, label_of
from fyke_extractor.learning.meanings import names
from fyke_extractor.learning.values.occurrences import OWN_TEXT, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import words
from fyke_extractor.structure.selectors import (
    Selector,
    by_exact_label,
    own_selectors,
    quoted,
    selectors,
    tag_of,
)
from fyke_extractor.structure.weights import COST

MAX_OCCURRENCES = 20
MAX_TRIED = 700
_SALE = re.compile(r"sale|special|discount|\bins\b", re.IGNORECASE)


@dataclass(frozen=True)
class Locator:
    """A selector for an occurrence. Steps that cut the value out of the text may follow it."""

    cost: float
    css: str
    occurrence: Occurrence
    # From the whole page, although the scope is a record.
    from_root: bool

    @property
    def selector_cost(self) -> float:
        return self.cost - self.occurrence.cost - self.occurrence.setting

    @property
    def steps(self) -> tuple[str, ...]:
        kind = "xpath" if self.css[0] == "/" else "css"
        start = ("root",) * self.from_root
        if self.occurrence.inner:
            return (*start, f"{kind} {self.css}", *self.occurrence.inner)
        return (*start, f"{kind} {self.css}{self.occurrence.ending}")

    def matches(self, scope: Scope) -> list[Element]:
        document = scope.document
        return document.select(self.css, document.root if self.from_root else scope.node)

    def elements(self, scope: Scope) -> list[Element]:
        """The elements that it matches in this scope and that have a value to read."""
        document, attribute = scope.document, self.occurrence.attribute
        found = self.matches(scope)
        if attribute in ("", OWN_TEXT):
            return [each for each in found if document.text_in(each)]
        return [each for each in found if (each.attr(attribute) or "").strip()]


def runs_on(scope: Scope, element: Element) -> bool:
    """Whether a selector for a record's later rows has gone past them, to this element."""
    row = next((each for each in tree.lineage(element) if each.parent is scope.node.parent), None)
    return scope.is_record and row not in (None, scope.node) and row not in parts_of(scope)


def within(scope: Scope, occurrences: list[Occurrence]) -> list[Occurrence]:
    parts = set(parts_of(scope))
    return [
        each for each in occurrences if each.element in parts or parts & {*each.element.ancestors}
    ]


def _markers(text: str, occurrence: Occurrence, hint: str) -> Iterator[tuple[float, str]]:
    """Labels in the text around the value, as in "Weight: 3 kg" and "143 comments"."""
    lead, _, rest = text.partition(occurrence.text)
    if lead.strip().endswith((":", "：")) and len(lead) <= MAX_LABEL_LENGTH:
        yield COST["marker: label"], lead.strip()
    around = [word.strip(":：()") for word in f"{lead} {rest}".split()]
    for word in around if len(around) <= 4 else ():
        if word.isalpha() and len(word) > 1:
            # There will be "1 comment" too.
            stem = stem_of(word)
            yield (
                COST["marker: like the field's"]
                if words(word) & words(hint)
                else COST["marker: word"],
                stem,
            )
    for sign in currency_signs(text):
        yield COST["marker: currency"], sign


def _by_markers(document: Document, occurrence: Occurrence, hint: str) -> Iterator[Selector]:
    element = occurrence.element
    if occurrence.attribute not in ("", OWN_TEXT) or not occurrence.text:
        return
    for box in tree.lineage(element)[:2]:
        text = occurrence.source if box is element else document.text_in(box)
        if box is not element and not any(map(str.strip, tree.own_texts(box))):
            return
        extra, way = (
            (0, "") if box is element else (COST["marker: in the parent"], f" > {tag_of(element)}")
        )
        for cost, marker in _markers(text, occurrence, hint):
            for own in sorted({tag_of(box), own_selectors(box, hint)[0].css}):
                yield Selector(cost + extra, f"{own}:contains({quoted(marker)}){way}")


def _selectors(scope: Scope, occurrence: Occurrence, hint: str) -> tuple[list[Selector], bool]:
    element, document = occurrence.element, scope.document
    parts = parts_of(scope)
    row = next((part for part in parts if tree.contains(part, element)), None)
    also = tuple(_by_markers(document, occurrence, hint))
    top = row or document.root
    label = label_of(document, element, top.parent if row is not scope.node else top)
    title = document.root.select_one("title")
    if label and title and not label.names_property and label.text in document.text_in(title):
        label = None
    found = selectors(element, top, hint, label, also)
    if row is None or row is scope.node:
        if (
            label
            and occurrence.attribute != OWN_TEXT
            and (exact := by_exact_label(element, label, hint))
        ):
            bisect.insort(found, exact)
        if not occurrence.attribute and not (label and label.names_property):
            found += _before_its_label(document, element, hint)
        return found, row is None
    rows = [each for each in parts[1 : parts.index(row) + 1] if isinstance(each, Element)]
    way = "".join(f"+ {tag_of(each)} " for each in rows)
    if row is element:
        way = way.removesuffix(f"{tag_of(element)} ")
    # Some records may have another row before this one.
    ways = [(COST["rows: next"], way), (COST["rows: later"], "~".join(way.rsplit("+", 1)))]
    return [
        Selector(cost + extra, each + css) for extra, each in ways for cost, css in found
    ], False


def _if_on_sale(css: str, hint: str) -> float:
    """The extra cost of a selector that finds a price only while a sale lasts."""
    return COST["selector: sale price"] * bool(_SALE.search(css) and not _SALE.search(hint))


def _is_link_of_a_value(document: Document, link: Element) -> bool:
    """A card's title leads to its page, where its rating or its comments may lead elsewhere."""
    return any(text in document.text_in(link) for text in document.example_texts)


def _before_its_label(document: Document, element: Element, hint: str) -> Iterator[Selector]:
    """By the field's name after the value, as in a box that reads "120" over "Followers"."""
    label = next(tree.after(element), None)
    text = document.text_in(label) if label else ""
    if label and re.fullmatch(r"[^\W\d]+(?: [^\W\d]+){0,2}", text) and words(text) & words(hint):
        test = f"{tag_of(label)}[normalize-space()='{text}']"
        yield Selector(COST["label: after the value"], f"//{test}/preceding-sibling::*[1]")


def _locators_of(scope: Scope, occurrence: Occurrence, hint: str) -> Iterator[Locator]:
    found, from_root = _selectors(scope, occurrence, hint)
    base = occurrence.cost + occurrence.setting + COST["value: outside the record"] * from_root
    if words(occurrence.attribute) & words(hint) - {"title"}:
        base -= COST["value: attribute like the field"]
    if names(hint, caption_of(scope.document, occurrence.element)):
        base -= COST["value: under the field's name"]
    if occurrence.attribute == "href" and _is_link_of_a_value(scope.document, occurrence.element):
        base -= COST["value: link of another value"]
    if occurrence.source != occurrence.text and occurrence.source in scope.document.example_texts:
        base += COST["value: inside another value"]
    if not occurrence.attribute and occurrence.element is scope.node and tree.children(scope.node):
        # All of a record's text is one value only as long as the record has nothing else.
        base += COST["value: whole record"]
    # A selector that spells out the value finds no other record's.
    spelled = re.compile(rf"[.#=]\"?{re.escape(occurrence.text[:100])}(?![\w-])", re.IGNORECASE)
    value_words = words(occurrence.text[:100]) - words(hint)

    def is_slug(css: str) -> bool:
        """Whether it has an id that is made from the value, as a heading's anchor is."""
        own = words(" ".join(re.findall(r"#([\w-]+)", css))) if "#" in css else set()
        return len(own & value_words) > max(1, len(own) / 2)

    def quotes_a_value(css: str) -> bool:
        texts = scope.document.example_texts
        return (":contains" in css or css[0] == "/") and any(text in css for text in texts)

    # Few are ever tried, so each is costed in full only when it may be the next.
    waiting = [(base + cost, False, place, css) for place, (cost, css) in enumerate(found)]
    heapq.heapify(waiting)
    while waiting:
        cost, is_costed, place, css = heapq.heappop(waiting)
        if is_costed:
            yield Locator(cost, css, occurrence, from_root)
        else:
            spells = bool(spelled.search(css) or is_slug(css) or quotes_a_value(css))
            cost = cost + COST["selector: spells the value"] * spells + _if_on_sale(css, hint)
            heapq.heappush(waiting, (cost, True, place, css))


def locators(
    scope: Scope,
    occurrences: list[Occurrence],
    hint: str,
    limit: Callable[[], float] = lambda: math.inf,
    is_wanted: Callable[[Locator], bool] = bool,
) -> Iterator[Locator]:
    """Locators that find their occurrence's element in this scope, the simplest first.

    They end at the cost that `limit` gives. `is_wanted` is asked before each is tried.
    """
    for locator in _likeliest(scope, occurrences[:MAX_OCCURRENCES], hint, limit):
        if is_wanted(locator) and locator.occurrence.element in locator.matches(scope):
            yield locator


def _likeliest(
    scope: Scope, occurrences: list[Occurrence], hint: str, limit: Callable[[], float]
) -> Iterator[Locator]:
    streams = (_locators_of(scope, occurrence, hint) for occurrence in occurrences)
    given = set()
    for locator in islice(heapq.merge(*streams, key=lambda each: each.cost), MAX_TRIED):
        if locator.cost > limit():
            return
        if locator not in given:
            given.add(locator)
            yield locator
    for occurrence in occurrences:
        *_, last_resort = _locators_of(scope, occurrence, hint)
        if last_resort not in given and last_resort.cost <= limit():
            yield last_resort

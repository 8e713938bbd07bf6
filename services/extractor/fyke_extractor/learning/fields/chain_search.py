"""The chains that give a field's value, costed by how they do on the other records."""

import functools
import math
import re
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from fyke import v1
from fyke.content.dom import Element
from fyke_extractor.learning.document import Scope, evenly_spaced, parts_of
from fyke_extractor.learning.fields.candidates import FieldCandidate, anchors
from fyke_extractor.learning.fields.cuts import TextCut, cuts_for, unit_after
from fyke_extractor.learning.fields.locators import Locator, locators, runs_on, within
from fyke_extractor.learning.fields.sales import is_old_price, past_old_prices, prices_paid
from fyke_extractor.learning.fields.similarity import Similarity
from fyke_extractor.learning.labels import label_of
from fyke_extractor.learning.meanings import is_price
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.occurrences import OWN_TEXT, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import alike, words
from fyke_extractor.structure.selectors import Label
from fyke_extractor.structure.weights import COST

# How many other records a chain is tried on, and how many chains.
MAX_OTHERS = 60
MAX_LOCATORS = 160
MAX_RIVALS = 20
MAX_OCCURRENCES = 10
_MAX_MATCHES = 24
# So many others count half as much as any number would. Pages differ more than a list's records.
_HALF_SURE_RECORDS, _HALF_SURE_PAGES = 2, 6
_LAST_LABEL = re.compile(r"([^\W\d]+)[:：]\W*$")

Found = list[tuple[Element, str]]


def evidence_of(scope: Scope, others: list[Scope]) -> float:
    """From 0 to 1, how much these other records can show."""
    half = _HALF_SURE_RECORDS if scope.is_record else _HALF_SURE_PAGES
    return len(others) / (len(others) + half)


def _texts(scope: Scope, element: Element, like: Occurrence) -> list[str]:
    if like.inner:
        return scope.document.cut(like.inner, element)
    if like.attribute == OWN_TEXT:
        return tree.own_texts(element)
    if like.attribute:
        return [element.attr(like.attribute) or ""]
    return [scope.document.text_in(element)]


def _cut(scope: Scope, elements: list[Element], occurrence: Occurrence, cut: TextCut) -> Found:
    return [
        (element, value.strip())
        for element in elements
        for text in _texts(scope, element, occurrence)
        for value in scope.document.cut(cut.steps, text)
    ]


def _dug_out(occurrence: Occurrence) -> float:
    """A value dug out of something else may be there by chance, however well it is filled."""
    return max(0, occurrence.cost - COST["value: free depth"]) * COST["value: dug out"]


class ChainSearch:
    """Finds and costs one field's chains, in the page's elements."""

    def __init__(self, example: FieldExample, scope: Scope, others: list[Scope], hint: str) -> None:
        self._example, self._scope, self._hint = example, scope, hint
        self._others = evenly_spaced(others, MAX_OTHERS)
        self._evidence = evidence_of(scope, self._others)
        self._weight = COST["others: unlike"] * self._evidence
        self._many = len(example.values) > 1
        self._plural = example.may_be_many
        is_amount = example.values[0].number is not None
        self._is_price = is_price(example.name) and is_amount
        self._may_miss_a_sale = False
        # Most selectors find the same elements, which are judged once.
        self._distance = functools.cache(self._measure)
        self._similarity = functools.cache(self._new_similarity)
        self._is_struck = functools.cache(
            lambda each: is_old_price(scope.document, each.element, each.text, each)
        )
        self._cuts_for = functools.cache(
            lambda each: cuts_for(each, scope.document, example.name, self._many)
        )

    @functools.cached_property
    def _prices(self) -> dict[int, float]:
        """The other records' prices, if the finder of prices gives the example's in its record."""
        if not (self._is_price and self._scope.is_record) or self._many:
            return {}
        own, *others = prices_paid([self._scope, *self._others], self._scope.document.locale)
        is_paid = own and own.amount == self._example.values[0].number
        return {at: price.amount for at, price in enumerate(others) if price and is_paid}

    def in_elements(self, margin: float, slack: float) -> Iterator[FieldCandidate]:
        everywhere = self._example.occurrences[0]
        seen = (within(self._scope, everywhere) or everywhere)[:MAX_OCCURRENCES]
        scopes = [self._scope, *self._others]
        unstruck, self._may_miss_a_sale = past_old_prices(seen, scopes, self._is_price)
        seen += within(self._scope, unstruck) if within(self._scope, seen) else unstruck
        best = math.inf
        least: dict[Occurrence, float] = {}

        def may_win(locator: Locator) -> bool:
            """Whether it could be the best, or the best for another place within the margin."""
            floor = locator.cost + _dug_out(locator.occurrence)
            return floor < min(limit(), least.get(locator.occurrence, math.inf) + slack)

        def limit() -> float:
            return best + margin

        for count, locator in enumerate(locators(self._scope, seen, self._hint, limit, may_win)):
            if count > MAX_LOCATORS and best < math.inf:
                break
            for candidate in self._candidates(locator):
                best = min(best, candidate.cost)
                place = locator.occurrence
                least[place] = min(least.get(place, math.inf), candidate.cost)
                yield candidate

    def _elements(self, locator: Locator, scope: Scope) -> list[Element]:
        found = locator.elements(scope)
        # Later records' rows do no harm where only the first match is taken.
        return found[:1] if "~ " in locator.css and scope.is_record and not self._plural else found

    def _candidates(self, locator: Locator) -> Iterator[FieldCandidate]:
        occurrence = locator.occurrence
        own = self._elements(locator, self._scope)[:200]
        elsewhere = None
        for cut in self._cuts_for(occurrence):
            found = _cut(self._scope, own if self._many else own[:_MAX_MATCHES], occurrence, cut)
            doubt = self._doubt(found, occurrence)
            if doubt is None:
                continue
            if elsewhere is None:
                elsewhere = [self._elements(locator, other)[:8] for other in self._others]
            results = [
                _cut(other, elements, occurrence, cut)
                for other, elements in zip(self._others, elsewhere, strict=True)
            ]
            many = self._many or (len(found) == 1 and self._is_list(found[0][0], results))
            if not self._many:
                # Taking the first of several matches is less of a risk where others bear it out.
                doubt *= 1 - COST["matches: borne out"] * self._evidence
            doubt += _dug_out(occurrence) + self._page_doubt(locator, cut)
            if many:
                doubt += COST["list: by a neighbour"] * bool(
                    re.search(r"\+ |:nth|-child", locator.css)
                )
            else:
                doubt += (
                    COST["matches: per doubling"] * math.log2(len(own))
                    + COST["matches: one for a plural"] * self._plural
                    + COST["matches: told only by the cut"] * (found[0][0] is not own[0])
                )
            cost = locator.cost + cut.cost + doubt + self._penalty(occurrence, results, many)
            texts = [text for each in (found, *results) for _, text in each[: None if many else 1]]
            yield FieldCandidate(
                cost, locator.steps + cut.steps, occurrence.type, many, texts, locator
            )

    def _page_doubt(self, locator: Locator, cut: TextCut) -> float:
        """What may go wrong on a site's other pages, which few or none were given to show."""
        occurrence, steps = locator.occurrence, locator.steps + cut.steps
        is_plain = not (occurrence.attribute or occurrence.inner)
        is_blind = self._may_miss_a_sale and is_plain and bool(cut.steps)
        is_anchored = self._scope.is_record or anchors(self._example.name, occurrence, steps)
        return COST["page: blind to a sale"] * is_blind + COST["page: unnamed"] * (not is_anchored)

    def _doubt(self, found: Found, occurrence: Occurrence) -> float | None:
        """None if these are not the example's values; more where there are others besides."""
        texts = {text for _, text in found}
        if not self._many:
            if not found or found[0][1] != occurrence.text.strip():
                return None
            if len(texts) == 1:
                return 0
            return COST["matches: differ"] + COST["matches: differ more"] * math.log2(len(texts))
        for wanted, seen in zip(self._example.values, self._example.occurrences, strict=True):
            if wanted.text not in texts and texts.isdisjoint(each.text for each in seen):
                return None
        extra = len(found) - len(self._example.values)
        strangers = sum(not alike(occurrence.element, element) for element, _ in found)
        return (
            0
            if extra <= 0
            else COST["matches: extra in a list"]
            + COST["matches: extra, per doubling"] * math.log2(extra)
            + COST["matches: unlike in a list"] * min(strangers, 1)
        )

    def _is_list(self, element: Element, results: list[Found]) -> bool:
        """Whether a field such as `tags`, with one value here, has several in other records."""
        if not self._plural or not results:
            return self._plural and element.tag in ("a", "li")
        longer = [each for each in results if len({text for _, text in each}) > 1]
        return bool(longer) and all(
            alike(first, second) and first.parent in (second.parent, *_parent_siblings(second))
            for (first, _), (second, _), *_ in longer
        )

    def _penalty(self, occurrence: Occurrence, results: list[Found], many: bool) -> float:
        if not results:
            return 0
        # A page may lack one value, but seldom a whole list.
        is_page_list = many and not self._scope.is_record
        missing = COST["others: list missing" if is_page_list else "others: missing"]
        distances = [
            self._distance(occurrence, many, number, tuple(found if many else found[:1]))
            if found
            else missing
            for number, found in enumerate(results)
        ]
        constant = all(each[0][1] == occurrence.text for each in results if each)
        # A few pages of one site may well have one author or brand.
        oddity = constant * (1 if self._scope.is_record else self._evidence)
        return self._weight * fmean(distances) + COST["others: all the same"] * oddity

    def _measure(
        self,
        occurrence: Occurrence,
        many: bool,
        number: int,
        found: tuple[tuple[Element, str], ...],
    ) -> float:
        """How unlike the example's values these are, which were found in another record."""
        other, similarity = self._others[number], self._similarity(occurrence, many)
        element, text = found[0]
        if number in self._prices and occurrence.type == v1.FIELD_TYPE_FLOAT:
            return float(other.document.number(text) != self._prices[number])
        if (
            similarity.is_misplaced(other, element)
            or runs_on(other, found[-1][0])
            or (
                not many
                and is_old_price(other.document, element, text, occurrence)
                != self._is_struck(occurrence)
            )
        ):
            return 1
        return fmean(
            [
                similarity.distance(other, element) + _oddness(other, element, text, occurrence)
                for element, text in found
            ]
        )

    def _new_similarity(self, occurrence: Occurrence, many: bool) -> Similarity:
        # What stands before a list's first item is often a subheading of this page's own.
        is_page_list = many and not self._scope.is_record
        label = None if is_page_list else self._steady_label(occurrence.element)
        rivals = [] if many else self._rivals(occurrence.element)
        return Similarity(self._scope, occurrence.element, label, rivals)

    def _rivals(self, element: Element) -> list[Element]:
        """The record's other elements that a selector might take for this one."""
        position = self._scope.document.position
        line = tree.lineage(element)
        found = [
            each
            for part in parts_of(self._scope)
            for each in part.iter_elements(include_self=True)
            if each.tag == element.tag and each not in line and not tree.contains(element, each)
        ]
        return sorted(found, key=lambda each: abs(position(each) - position(element)))[:MAX_RIVALS]

    def _steady_label(self, element: Element) -> Label | None:
        """The element's label, if it is the site's wording rather than this record's."""
        label = label_of(self._scope.document, element, self._scope.node)
        if label is None or not (label.certain or words(label.text) & words(self._hint)):
            return None
        shared = sum(label.text in other.document.text_in(other.node) for other in self._others)
        return label if shared >= 0.4 * len(self._others) else None


def _parent_siblings(element: Element) -> list[Any]:
    grandparent = element.parent.parent if element.parent else None
    return list(grandparent.children) if grandparent else []


def _splits_code(source: str, text: str) -> bool:
    """Whether the text is cut from the middle of a word, as 2401 is from DR2401."""
    before, found, after = source.partition(text)
    return bool(found) and any(c.isascii() and c.isalnum() for c in before[-1:] + after[:1])


def _oddness(scope: Scope, element: Element, text: str, example: Occurrence) -> float:
    """How unlike the example's value this one is, or how badly cut."""
    if example.type == v1.FIELD_TYPE_FLOAT:
        source = " ".join(_texts(scope, element, example))
        before, _, after = source.partition(text)
        cut_short = re.search(r"(^|[\s(])[-−]$", before) or re.match(r"\s\d{3}\b|[kKM]\b", after)
        label = _LAST_LABEL.search(example.source[: example.start])
        relabelled = label and (other := _LAST_LABEL.search(before)) and other[1] != label[1]
        units = {unit_after(each).rstrip("s") for each in (after, example.source[example.end :])}
        relabelled = relabelled or (len(units) > 1 and all(0 < len(e) < 4 for e in units))
        return (
            COST["odd: cut short"]
            if cut_short or relabelled
            else COST["odd: no number"]
            if scope.document.number(text) is None
            else 0
        )
    if any(
        _splits_code(source, text) for source in _texts(scope, element, example)[:1]
    ) and not _splits_code(example.source, example.text):
        return COST["odd: cut short"]
    if any(map(str.isalpha, text)) != any(map(str.isalpha, example.text)):
        return COST["odd: letters"]
    if text.endswith(("...", "…")) and not example.text.endswith(("...", "…")):
        return COST["odd: ellipsis"]
    return COST["odd: long"] if max(len(text), 8) > 6 * max(len(example.text), 8) else 0

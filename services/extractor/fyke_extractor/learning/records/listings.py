"""Whether the example is one of a list's records, and which elements those records are."""

import heapq
import math
from collections.abc import Iterator
from statistics import fmean

from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.labels import label_of
from fyke_extractor.learning.meanings import is_title
from fyke_extractor.learning.records.extent import listing_around
from fyke_extractor.learning.records.patterns import Listing, RecordPattern
from fyke_extractor.learning.values.occurrences import ROUNDABOUT, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.naming import alike, words
from fyke_extractor.structure.rows import rows_of
from fyke_extractor.structure.selectors import Selector
from fyke_extractor.structure.weights import COST

_MAX_ANCHORS = 10
_FEW_SECTIONS = 6
_SEPARATORS = ":|-–—·»/"


def _nearest(
    document: Document, anchor: Element, found: list[Occurrence]
) -> tuple[int, Occurrence]:
    """The occurrence that best belongs with an element, and how far above that the two join."""
    heights = {each: height for height, each in enumerate(tree.lineage(anchor))}

    def gap(occurrence: Occurrence) -> int:
        return document.position(occurrence.element) - document.position(anchor)

    def height(occurrence: Occurrence) -> int:
        return next(heights[each] for each in tree.lineage(occurrence.element) if each in heights)

    def cost(occurrence: Occurrence) -> float:
        distance = COST["list: distance"] * math.log2(6 + abs(gap(occurrence))) + COST[
            "list: value before"
        ] * (gap(occurrence) < 0)
        return occurrence.cost + COST["list: per level"] * height(occurrence) + distance

    best = min(heapq.nsmallest(30, found, key=lambda each: abs(gap(each))), key=cost)
    return height(best), best


def _placements(
    document: Document, occurrences: list[tuple[str, list[Occurrence]]]
) -> Iterator[list[tuple[int, str, Occurrence]]]:
    """Ways to pick one occurrence of each value so that they lie close together.

    Each pick comes with the height at which it joins the first. The nearest come first.
    """
    rarest = min(occurrences, key=lambda each: (each[1][0].cost > ROUNDABOUT, len(each[1])))
    for anchor in rarest[1][:_MAX_ANCHORS]:
        picks = [(0, rarest[0], anchor)]
        for name, found in (each for each in occurrences if each is not rarest):
            height, occurrence = _nearest(document, anchor.element, found)
            picks.append((height, name, occurrence))
        yield sorted(picks, key=lambda pick: pick[0])


def _headlines(document: Document, occurrences: list[tuple[str, list[Occurrence]]]) -> set[str]:
    """The fields whose value is what the whole page is about."""
    headings = [each for each in document.select("h1", document.root) if document.text_in(each)]
    found = set()
    for name, seen in occurrences:
        for occurrence in seen:
            element = occurrence.element
            if element.tag == "title" and is_title(name) and _is_between_separators(occurrence):
                found.add(name)
            if occurrence.attribute or occurrence.context.strip()[:1].isalnum():
                continue
            # A blog may give each post of a list an h1.
            heading = element.closest("h1")
            like = {document.text_in(each) for each in headings if heading and alike(heading, each)}
            if element.tag == "title" or len(like) == 1:
                found.add(name)
    return found


def _is_between_separators(occurrence: Occurrence) -> bool:
    """Whether it is one whole part of a text such as "Manual: SELECT | Site"."""
    before, after = occurrence.source[: occurrence.start], occurrence.source[occurrence.end :]
    return before.rstrip()[-1:] in _SEPARATORS and after.lstrip()[:1] in _SEPARATORS


def _seen_elsewhere(listing: Listing, seen: list[Occurrence]) -> bool:
    rows: set[Node] = {row for unit in listing.units for row in rows_of(unit)}
    return any(each.cost < 3 and rows.isdisjoint(tree.lineage(each.element)) for each in seen)


def find_listing(
    document: Document, occurrences: list[tuple[str, list[Occurrence]]], surely: bool = False
) -> Listing | None:
    """The list that the example belongs to; None if it is the page's only record.

    `occurrences` pairs each value with its field. `surely` says that there is a list.
    """
    names = {name for name, _ in occurrences}
    headlines = set() if surely else _headlines(document, occurrences)
    own = [each for each in occurrences if each[0] not in headlines] or occurrences
    if headlines and len(names - headlines) < 2:
        return None
    found = []
    least = math.inf
    for picks in _placements(document, own):
        cost = sum(occurrence.cost for _, _, occurrence in picks) / len(picks)
        least = min(least, cost)
        for count in range(len(picks), 0, -1):
            inside = {name for _, name, _ in picks[:count]}
            if count < len(picks) and (
                picks[count][0] == picks[count - 1][0] or len(inside) < max(2, len(names) / 2)
            ):
                continue
            listing = listing_around(
                document, [occurrence.element for _, _, occurrence in picks[:count]]
            )
            if listing and (inside == names or len(listing.units) >= 3):
                rows = rows_of(listing.levels[-1])
                outside = {
                    name
                    for name, seen in occurrences
                    if not any(tree.contains(row, each.element) for each in seen for row in rows)
                }
                doubt = COST["list: field outside"] * len(outside)
                found.append(
                    (cost + doubt - COST["list: per score"] * listing.score, cost, listing)
                )
                break
    if not found:
        return None
    _, cost, best = min(found, key=lambda each: each[0])
    if surely:
        return best
    if cost > least + 1 + math.log(len(best.units)) / 3 or _is_labelled_value(document, best):
        return None
    if len(names) == 1 and _is_one_property(document, best, *occurrences[0]):
        return None
    scattered = len({unit.parent for unit in best.units}) > 1
    # The page's own headline is in no record of a list, but it is in one of the page's sections.
    is_section = any(row.select_one("h1") for row in rows_of(best.levels[-1]))
    if headlines and is_section and len(best.units) < _FEW_SECTIONS:
        return None
    if headlines and (scattered or all(_seen_elsewhere(best, seen) for _, seen in occurrences)):
        return None
    return best


def _is_one_property(
    document: Document, listing: Listing, name: str, seen: list[Occurrence]
) -> bool:
    """Whether the value has its field's name for a label, which the other "records" lack."""
    occurrence = next(each for each in seen if each.element in listing.parts)
    label = label_of(document, occurrence.element, None)
    lead = occurrence.source[: occurrence.start].strip()
    text = lead or (label.text if label else "")
    sharing = sum(text in document.text_in(unit) for unit in listing.units)
    return bool(words(name) & words(text)) and sharing <= len(listing.units) / 2


def _is_labelled_value(document: Document, listing: Listing) -> bool:
    """Whether the "records" are only the rows of one record's table of properties."""
    values = listing.counterparts(listing.levels[0], listing.units)
    labels = (label_of(document, value, listing.levels[-1].parent) for value in values)
    texts = {label.text for label in labels if label and label.names_property}
    return len(texts) > len(values) / 2


def each_selectors(
    scope: Scope, listing: Listing, others: list[Scope]
) -> list[tuple[Selector, Element]]:
    """Selectors for the list's records, best first, each with the example's record."""
    inside = (each for each in listing.records() if tree.contains(scope.node, each))
    records, ranked = sorted(inside, key=scope.document.position), []
    units = set(listing.units)
    for height, level in enumerate(listing.levels):
        items = [_wrapper(each, height, units) for each in records]
        if level not in items or len(set(items)) < len(items):
            continue
        cost, css = selector_for(items, scope.node, level)
        if not css:
            continue
        pattern = RecordPattern(level, listing.parts)
        misfits = [
            fmean([not pattern.fits(e) for e in other.select(css)] or [1]) for other in others
        ]
        cost += COST["each: wrong on other pages"] * fmean(misfits or [0])
        cost += COST["each: inner level"] * (level is not listing.levels[-1])
        cost += COST["each: is a value"] * (level in listing.parts)
        ranked.append((Selector(cost, css), level))
    return sorted(ranked, key=lambda each: each[0])


def _wrapper(record: Element, height: int, units: set[Element]) -> Element:
    """The element so far above the record, but no further than the one that repeats."""
    line = tree.lineage(record)[: height + 1]
    return next((each for each in line if each in units), line[-1])

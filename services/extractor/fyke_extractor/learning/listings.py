"""Whether the example is one of a list's records, and which elements those records are."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.occurrences import ROUNDABOUT, Occurrence
from fyke_extractor.learning.similarity import akin, alike, label_of
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds, kinds, words
from fyke_extractor.structure.weights import COST

# The most sibling rows that one record may take up.
MAX_ROWS = 6
_MAX_ANCHORS = 10
_NO_RECORDS = {"html", "head", "body", "main", "meta", "script", "title", "link"}
_INLINE = {"a", "span", "b", "i", "em", "strong", "code", "font", "small", "td", "th", "img"}


class RecordPattern:
    """Tests whether an element has the same parts inside it as the example's record."""

    def __init__(self, top: Element, parts: list[Element]) -> None:
        rows = [top, *tree.after(top)]
        # A table's headings, totals and adverts are rows too.
        self._cell = "td + td" if top.select_one("td + td") else "td"
        # For each part: how many rows after the first it is in, and the way down from that row.
        # Like parts, such as a record's tags, count as one.
        ways = {}
        for part in parts:
            *way, row = tree.lineage(part, top.parent)
            shape = row, *((each.tag, kinds(each)) for each in way)
            ways[shape] = rows.index(row), row, way[::-1]
        self._ways = list(ways.values())
        self._shares: dict[Element, float] = {}

    def share_in(self, top: Element) -> float:
        """The share of the example's parts that this element, with its rows, has too."""
        if top not in self._shares:
            self._shares[top] = self._measure(top)
        return self._shares[top]

    def _measure(self, top: Element) -> float:
        if top.tag == "tr" and not top.select_one(self._cell):
            return 0
        rows, later = [top], tree.after(top)
        found = 0
        for offset, row, way in self._ways:
            while len(rows) <= offset and (following := next(later, None)):
                rows.append(following)
            if offset < len(rows) and (not offset or akin(row, rows[offset])):
                found += _leads(rows[offset], way) if way else alike(row, rows[offset])
        return found / len(self._ways)

    def fits(self, top: Element) -> bool:
        return self.share_in(top) >= 0.5


def _leads(start: Element, way: list[Element]) -> bool:
    if names := good_kinds(way[-1]):
        return any(names & kinds(each) for each in start.iter_elements() if each is not start)
    return bool(descend([start], way))


def descend(
    found: list[Element], way: list[Element], related: Callable[[Element, Element], bool] = akin
) -> list[Element]:
    for step in way:
        found = [child for each in found for child in tree.children(each) if related(step, child)]
    return found


@dataclass
class Listing:
    """A list that the example is a record of."""

    # The example's record from the inside out: the least element that holds its values, up to the
    # one that repeats. Any of them may serve as `each`.
    levels: list[Element]
    # The elements that repeat, the example's among them.
    units: list[Element]
    # The example's elements.
    parts: list[Element]
    # The page is known to have no other records.
    complete: bool = False

    def counterparts(self, level: Element, units: list[Element]) -> list[Element]:
        """The element of each unit that is in the same position as `level` in the example's."""
        way = tree.lineage(level, self.levels[-1])[::-1]
        pattern = RecordPattern(level, self.parts)
        inner = (next(filter(pattern.fits, descend([unit], way)), None) for unit in units)
        return [each for each in inner if each]

    def records(self) -> set[Element]:
        """The smallest element that holds each record. One unit may hold several records."""
        core, unit = self.levels[0], self.levels[-1]
        way, pattern = tree.lineage(core, unit)[::-1], RecordPattern(core, self.parts)

        def cores(top: Element) -> list[Element]:
            return list(filter(pattern.fits, descend([top], way)))

        several = len(cores(unit)) == 1 and len(set(self.parts)) > 1
        found = {core}
        for each in self.units:
            if each is not unit:
                found.update(cores(each)[: None if several else 1] or [each])
        return found


def rows_of(record: Element) -> list[Element]:
    """The record's element, and the rows between it and the next record."""
    rows = [record]
    for row in tree.after(record):
        if len(rows) == MAX_ROWS or (alike(record, row) and _outline(record) == _outline(row)):
            break
        rows.append(row)
    return rows


def _outline(element: Element) -> list[str]:
    return [] if kinds(element) else [child.tag for child in tree.children(element)]


def _repeating(container: Element, parts: list[Element]) -> Listing | None:
    """The list that this element, or an ancestor, is an item of."""
    levels: list[Element] = []
    weak = None
    for unit in tree.lineage(container)[:7]:
        if unit.tag in _NO_RECORDS:
            break
        levels.append(unit)
        pattern = RecordPattern(unit, parts)
        same_tag = [each for each in tree.siblings(unit) if each.tag == unit.tag]
        # An element with nothing to look for inside must itself be like the example.
        related = alike if parts == [unit] else akin
        units = [each for each in same_tag if related(unit, each) and pattern.fits(each)]
        if len(units) < 2:
            continue
        if sum(bool(kinds(each)) for each in units) == 1:
            # Alone among plain rows, such as a heading, it may have its like in other tables.
            units = max(units, _same_class(unit, pattern), key=len)
        elif len(set(parts)) > 1:
            units = _with_stripes(units, same_tag)
        listing = Listing(levels.copy(), units, parts)
        small_part = unit.tag in _INLINE and len(set(parts)) == 1 and len(units) < 8
        if len(units) >= 3 and not small_part:
            return weak if weak and weak.levels[-1].tag not in _INLINE else listing
        if weak is None and (len(units) == len(same_tag) or kinds(unit)):
            weak = listing
    if weak is None and len(set(parts)) > 1:
        # A lead story, or one of a front page's sections, has its like elsewhere on the page.
        for height, unit in enumerate(levels[:3], 1):
            pattern = RecordPattern(unit, parts)
            units = [each for each in _same_class(unit, pattern) if pattern.share_in(each) == 1]
            if len(units) >= 3:
                return Listing(levels[:height], units, parts)
    return weak


def _same_class(unit: Element, pattern: RecordPattern) -> list[Element]:
    names = good_kinds(unit)
    everything = tree.lineage(unit)[-1].iter_elements() if names else ()
    return [e for e in everything if e.tag == unit.tag and names <= kinds(e) and pattern.fits(e)]


def _with_stripes(units: list[Element], rows: list[Element]) -> list[Element]:
    """Add the rows between the units, in a striped list whose rows alternate in class."""

    def build(row: Element) -> list[tuple[str, frozenset[str]]]:
        return [(child.tag, kinds(child)) for child in tree.children(row)]

    known = set(units)
    places = [place for place, row in enumerate(rows) if row in known]
    if places != list(range(places[0], places[-1] + 1, 2)):
        return units
    stripe = rows[places[0] + 1]
    both = [row for row in rows if row in known or kinds(row) == kinds(stripe)]
    return both if len(both) > len(units) + 1 and build(stripe) in map(build, units) else units


def _repeating_rows(container: Element, parts: list[Element]) -> Listing | None:
    """The list whose records each take up several of this element's children."""
    if container in parts:
        return None
    rows = tree.children(container)
    held = {part: rows.index(tree.lineage(part, container)[-1]) for part in parts}
    first, last = min(held.values()), max(held.values())
    if last - first >= MAX_ROWS:
        return None
    head = rows[first]
    opening = RecordPattern(head, [part for part in parts if held[part] == first])

    def opens(row: Element) -> bool:
        return alike(head, row) and opening.fits(row)

    if any(map(opens, rows[first + 1 : last + 1])):
        return None
    units = list(filter(opens, rows))
    pattern = RecordPattern(head, parts)
    whole = sum(pattern.share_in(unit) > 0.6 for unit in units)
    return Listing([head], units, parts) if whole >= max(2, len(units) / 2) else None


def listing_around(parts: list[Element]) -> Listing | None:
    container = tree.common_ancestor(parts)
    if container.tag in ("html", "head"):
        return None
    rows, items = _repeating_rows(container, parts), _repeating(container, parts)
    if rows and items and len(rows.units) < 3:
        return items
    return rows or items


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
            if occurrence.attribute or occurrence.context.strip()[:1].isalnum():
                continue
            if element.tag == "title" or (len(headings) == 1 and headings[0] is element):
                found.add(name)
    return found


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
            listing = listing_around([occurrence.element for _, _, occurrence in picks[:count]])
            if listing and (inside == names or len(listing.units) >= 3):
                rows = rows_of(listing.levels[-1])
                outside = {
                    name
                    for name, seen in occurrences
                    if not any(tree.contains(row, each.element) for each in seen for row in rows)
                }
                merit = cost - COST["list: per size"] * math.log(len(listing.units))
                found.append((merit + COST["list: field outside"] * len(outside), merit, listing))
                break
    if not found:
        return None
    _, merit, best = min(found, key=lambda each: each[0])
    if surely:
        return best
    if merit > least + 1 or _is_labelled_value(document, best):
        return None
    if len(names) == 1 and _is_one_property(document, best, *occurrences[0]):
        return None
    scattered = len({unit.parent for unit in best.units}) > 1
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

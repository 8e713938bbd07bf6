"""Whether the example is one of a list's records, and which elements those records are."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fyke.content.dom import Element, Node
from fyke_extractor.learning import tree
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.likeness import akin, alike, label_of
from fyke_extractor.learning.naming import good_kinds, kinds, words
from fyke_extractor.learning.sightings import Sighting

# The most sibling rows that one record may take up.
MAX_ROWS = 6
_MAX_ANCHORS = 10
_NO_RECORDS = {"html", "head", "body", "main", "meta", "script", "title", "link"}
_INLINE = {"a", "span", "b", "i", "em", "strong", "code", "font", "small", "td", "th", "img"}


class Pattern:
    """What a record has inside it, going by the example."""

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

    def share_in(self, top: Element) -> float:
        """The share of the example's parts that this element, with its rows, has too."""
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
        """What stands in other units where `level` stands in the example's."""
        way = tree.lineage(level, self.levels[-1])[::-1]
        pattern = Pattern(level, self.parts)
        inner = (next(filter(pattern.fits, descend([unit], way)), None) for unit in units)
        return [each for each in inner if each]

    def records(self) -> set[Element]:
        """Each record's least element. Where the example is alone in a group, others may not be."""
        core, unit = self.levels[0], self.levels[-1]
        way, pattern = tree.lineage(core, unit)[::-1], Pattern(core, self.parts)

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
        pattern = Pattern(unit, parts)
        same_tag = [each for each in tree.siblings(unit) if each.tag == unit.tag]
        # An element with nothing to look for inside must itself be like the example.
        related = alike if parts == [unit] else akin
        units = [each for each in same_tag if related(unit, each) and pattern.fits(each)]
        if len(units) < 2:
            continue
        if sum(bool(kinds(each)) for each in units) == 1:
            # Alone among plain rows, such as a heading, it may have its like in other tables.
            units = max(units, _namesakes(unit, pattern), key=len)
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
            pattern = Pattern(unit, parts)
            units = [each for each in _namesakes(unit, pattern) if pattern.share_in(each) == 1]
            if len(units) >= 3:
                return Listing(levels[:height], units, parts)
    return weak


def _namesakes(unit: Element, pattern: Pattern) -> list[Element]:
    names = good_kinds(unit)
    everything = tree.lineage(unit)[-1].iter_elements() if names else ()
    return [e for e in everything if e.tag == unit.tag and names <= kinds(e) and pattern.fits(e)]


def _with_stripes(units: list[Element], rows: list[Element]) -> list[Element]:
    """With the rows between, if every other row is a unit and those differ only in class."""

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
    opening = Pattern(head, [part for part in parts if held[part] == first])

    def opens(row: Element) -> bool:
        return alike(head, row) and opening.fits(row)

    if any(map(opens, rows[first + 1 : last + 1])):
        return None
    units = list(filter(opens, rows))
    pattern = Pattern(head, parts)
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


def _nearest(document: Document, anchor: Element, found: list[Sighting]) -> tuple[int, Sighting]:
    """The sighting that best belongs with an element, and how far above that the two join."""
    heights = {each: height for height, each in enumerate(tree.lineage(anchor))}

    def gap(sighting: Sighting) -> int:
        return document.position(sighting.element) - document.position(anchor)

    def height(sighting: Sighting) -> int:
        return next(heights[each] for each in tree.lineage(sighting.element) if each in heights)

    def cost(sighting: Sighting) -> float:
        distance = 1.2 * math.log2(6 + abs(gap(sighting))) + 0.5 * (gap(sighting) < 0)
        return sighting.cost + 0.7 * height(sighting) + distance

    best = min(heapq.nsmallest(30, found, key=lambda each: abs(gap(each))), key=cost)
    return height(best), best


def _placements(
    document: Document, sightings: list[tuple[str, list[Sighting]]]
) -> Iterator[list[tuple[int, str, Sighting]]]:
    """Ways to pick one sighting of each value so that they lie close together. Each pick comes with
    how many levels above the first it joins it; the nearest come first."""
    rarest = min(sightings, key=lambda each: (each[1][0].cost > 2.5, len(each[1])))
    for anchor in rarest[1][:_MAX_ANCHORS]:
        picks = [(0, rarest[0], anchor)]
        for name, found in (each for each in sightings if each is not rarest):
            height, sighting = _nearest(document, anchor.element, found)
            picks.append((height, name, sighting))
        yield sorted(picks, key=lambda pick: pick[0])


def _headlines(document: Document, sightings: list[tuple[str, list[Sighting]]]) -> set[str]:
    """The fields whose value is what the whole page is about."""
    headings = [each for each in document.select("h1", document.root) if document.text_in(each)]
    found = set()
    for name, seen in sightings:
        for sighting in seen:
            element = sighting.element
            if sighting.attribute or sighting.context.strip()[:1].isalnum():
                continue
            if element.tag == "title" or (len(headings) == 1 and headings[0] is element):
                found.add(name)
    return found


def _seen_elsewhere(listing: Listing, seen: list[Sighting]) -> bool:
    rows: set[Node] = {row for unit in listing.units for row in rows_of(unit)}
    return any(each.cost < 3 and rows.isdisjoint(tree.lineage(each.element)) for each in seen)


def find_listing(
    document: Document, sightings: list[tuple[str, list[Sighting]]], surely: bool = False
) -> Listing | None:
    """The list that the example belongs to; None if it is the page's only record.

    `sightings` has a field's name and sightings for each value. `surely` says that there is a list.
    """
    names = {name for name, _ in sightings}
    headlines = set() if surely else _headlines(document, sightings)
    own = [each for each in sightings if each[0] not in headlines] or sightings
    if headlines and len(names - headlines) < 2:
        return None
    found = []
    least = math.inf
    for picks in _placements(document, own):
        cost = sum(sighting.cost for _, _, sighting in picks) / len(picks)
        least = min(least, cost)
        for count in range(len(picks), 0, -1):
            inside = {name for _, name, _ in picks[:count]}
            if count < len(picks) and (
                picks[count][0] == picks[count - 1][0] or len(inside) < max(2, len(names) / 2)
            ):
                continue
            listing = listing_around([sighting.element for _, _, sighting in picks[:count]])
            if listing and (inside == names or len(listing.units) >= 3):
                rows = rows_of(listing.levels[-1])
                outside = {
                    name
                    for name, seen in sightings
                    if not any(tree.contains(row, each.element) for each in seen for row in rows)
                }
                merit = cost - 0.3 * math.log(len(listing.units))
                found.append((merit + 2 * len(outside), merit, listing))
                break
    if not found:
        return None
    _, merit, best = min(found, key=lambda each: each[0])
    if surely:
        return best
    if merit > least + 1 or _is_labelled_value(document, best):
        return None
    if len(names) == 1 and _is_one_property(document, best, *sightings[0]):
        return None
    scattered = len({unit.parent for unit in best.units}) > 1
    if headlines and (scattered or all(_seen_elsewhere(best, seen) for _, seen in sightings)):
        return None
    return best


def _is_one_property(document: Document, listing: Listing, name: str, seen: list[Sighting]) -> bool:
    """Whether the value has its field's name for a label, which the other "records" lack."""
    sighting = next(each for each in seen if each.element in listing.parts)
    label = label_of(document, sighting.element, None)
    lead = sighting.source[: sighting.start].strip()
    text = lead or (label.text if label else "")
    sharing = sum(text in document.text_in(unit) for unit in listing.units)
    return bool(words(name) & words(text)) and sharing <= len(listing.units) / 2


def _is_labelled_value(document: Document, listing: Listing) -> bool:
    """Whether the "records" are only the rows of one record's table of properties."""
    values = listing.counterparts(listing.levels[0], listing.units)
    labels = (label_of(document, value, listing.levels[-1].parent) for value in values)
    texts = {label.text for label in labels if label and label.names_property}
    return len(texts) > len(values) / 2

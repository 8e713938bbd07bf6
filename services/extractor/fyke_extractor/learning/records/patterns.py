"""How the example's record is built, and the list of elements that are built like it."""

from collections.abc import Callable
from dataclasses import dataclass

from fyke.content.dom import Element
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import akin, alike, good_kinds, kinds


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
        # With nothing to look for inside, only an element's own class says what it is.
        self.is_bare = set(parts) == {top}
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
    # How much it looks like a list of records, on the scale of the finder of lists.
    score: float = 0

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

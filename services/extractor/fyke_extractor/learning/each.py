"""The `each` selector of the example's list: which wrapper of its records is best named."""

from statistics import fmean

from fyke.content.dom import Element
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.record_patterns import Listing, RecordPattern
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.selectors import Selector
from fyke_extractor.structure.weights import COST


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

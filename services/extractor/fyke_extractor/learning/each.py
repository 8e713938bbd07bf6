"""The `each` selector of the example's list: which wrapper of its records is best named."""

from statistics import fmean

from fyke.content.dom import Element
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.record_patterns import Listing, RecordPattern
from fyke_extractor.structure import tree
from fyke_extractor.structure.lists import selector_for
from fyke_extractor.structure.selectors import Selector, own_selectors, tag_of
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
        cost, css = _without_strays(selector_for(items, scope.node), items, scope)
        if level not in scope.select(css):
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


def _without_strays(found: Selector, items: list[Element], scope: Scope) -> Selector:
    """The selector, less any header or advert that it matches too, if that has a mark."""
    wanted, matches = set(items), scope.select(found.css)
    strays = [each for each in matches if each not in wanted]
    if not strays or not wanted.issubset(matches):
        return found
    tag, usual = tag_of(strays[0]), {each.tag for each in items[0].iter_elements()}
    own = [css.removeprefix(tag) for _, css in own_selectors(strays[0])[:4] if css != tag]
    inner = sorted({tag_of(each) for each in strays[0].select("*") if each.tag not in usual})
    for mark in [*own, *(f":has({name})" for name in inner[:2])]:
        if scope.select(css := f"{found.css}:not({mark})") == items:
            wrong = COST["records: wrong"] * len(strays) / len(matches) + COST["each: not exact"]
            return Selector(found.cost - wrong + COST["each: not"], css)
    return found


def _wrapper(record: Element, height: int, units: set[Element]) -> Element:
    """The element so far above the record, but no further than the one that repeats."""
    line = tree.lineage(record)[: height + 1]
    return next((each for each in line if each in units), line[-1])

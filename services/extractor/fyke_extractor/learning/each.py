"""The `each` selector of a list."""

from collections.abc import Iterator

from fyke.steps.dom import Element, Node
from fyke_extractor.learning import tree
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.layout import Listing, Pattern
from fyke_extractor.learning.likeness import alike
from fyke_extractor.learning.naming import LAYOUT, kinds, name_cost
from fyke_extractor.learning.selectors import Selector, own_selectors, selectors, tag_of

_MAX_TRIED = 150
_WRONG = 40
_FURNITURE = {"nav", "header", "footer", "aside"}


def _candidates(top: Node, listing: Listing, level: Element) -> Iterator[Selector]:
    bare = own_selectors(level)[0]
    inner = [part for part in listing.parts if part is not level and tree.contains(level, part)]
    tests = {own_selectors(part)[0] for part in inner[:3]}
    if level.tag == "tr":
        tests.add(Selector(0.5, "td"))
    also = tuple(Selector(bare.cost + t.cost + 0.6, f"{bare.css}:has({t.css})") for t in tests)
    yield from selectors(level, top, also=also)[:_MAX_TRIED]
    if isinstance(parent := listing.levels[-1].parent, Element) and level.parent is parent:
        *likely, last_resort = selectors(parent, top)
        for cost, css in [*likely[: _MAX_TRIED // 2], last_resort]:
            yield Selector(cost + 2, f"{css} > {tag_of(level)}")


def each_selectors(
    scope: Scope, listing: Listing, others: list[Scope]
) -> list[tuple[Selector, Element]]:
    """Selectors for the list's records, best first, each with the example's record."""
    ranked = []
    cousins = [each for each in listing.cousins() if tree.contains(scope.node, each)]
    for level in listing.levels:
        judge = _Judge(listing, level, cousins)
        best = float("inf")
        for cost, css in sorted(set(_candidates(scope.node, listing, level))):
            if cost > best + 2:
                break
            matches = scope.select(css)
            if level not in matches:
                continue
            # A bare tag says nothing of what it holds.
            cost += judge.penalty(matches) + (0.8 if css.isalnum() else 0)
            cost += 0.3 if level is not listing.levels[-1] else 0
            cost += 0.5 if level in listing.parts else 0
            if cost < best + 2:
                cost += sum(judge.penalty_on(other, css) for other in others) / max(len(others), 1)
                ranked.append((Selector(cost, css), level))
                best = min(best, cost)
    return sorted(ranked, key=lambda each: each[0])


class _Judge:
    """Compares what a selector matches with the records that it should."""

    def __init__(self, listing: Listing, level: Element, cousins: list[Element]) -> None:
        self._level = level
        self._pattern = Pattern(level, listing.parts)
        self._records = set(listing.counterparts(level, listing.units)) | {level}
        self._cousins = set(listing.counterparts(level, cousins)) - self._records
        self._lost = max(0, len(listing.units) - len(self._records))
        self._named = any(name_cost(name) < LAYOUT for name in kinds(level))
        self._furniture = _furniture(level)
        self._strangeness: dict[Element, float] = {}

    def _strange(self, match: Element) -> float:
        if match not in self._strangeness:
            share = self._pattern.share_in(match)
            if self._named and alike(self._level, match) and _furniture(match) <= self._furniture:
                strangeness = 0.0 if share >= 0.5 else 0.3 if share else 1.0
            else:
                strangeness = 0.5 if share >= 0.5 else 1.0
            self._strangeness[match] = strangeness
        return self._strangeness[match]

    def penalty(self, matches: list[Element]) -> float:
        found = set(matches)
        missed = len(self._records - found) + self._lost
        extra = sum(map(self._strange, found - self._records - self._cousins))
        faults = missed + extra + 0.25 * len(self._cousins - found)
        share = faults / (len(self._records | self._cousins) + extra)
        return _WRONG * share + (2 * min(1, missed + extra))

    def penalty_on(self, other: Scope, css: str) -> float:
        matches = other.select(css)
        if not matches:
            return _WRONG / 4
        return _WRONG / 4 * sum(not self._pattern.fits(each) for each in matches) / len(matches)


def _furniture(element: Element) -> set[str]:
    return {each.tag for each in tree.lineage(element)} & _FURNITURE

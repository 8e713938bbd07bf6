"""The `each` selector of a list."""

import functools
import heapq
from collections.abc import Iterator
from itertools import islice

from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.record_patterns import Listing, RecordPattern
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds, kinds, tag_cost
from fyke_extractor.structure.selectors import Selector, own_selectors, selectors, tag_of
from fyke_extractor.structure.weights import COST

_MAX_TRIED = 250
_MAX_NARROWED = 8
_MOST = 0.6
# Selectors that cost up to this much more than the best are given too.
_MARGIN = 2


def _candidates(top: Node, listing: Listing, level: Element) -> Iterator[Selector]:
    bare = own_selectors(level)[0]
    inner = [part for part in listing.parts if part is not level and tree.contains(level, part)]
    tests = {own_selectors(part)[0] for part in inner[:3]}
    for child in {tree.lineage(part, level)[-1] for part in inner[:3]}:
        own = own_selectors(child)[0]
        tests.add(Selector(own.cost + COST["each: has a child"], f"> {own.css}"))
    if level.tag == "tr":
        tests |= {
            Selector(COST["each: has a cell"], "td"),
            Selector(COST["each: has two cells"], "td + td"),
        }
    also = tuple(
        Selector(bare.cost + t.cost + COST["each: has"], f"{bare.css}:has({t.css})")
        for t in sorted(tests)
    )
    for cost, css in selectors(level, top, also=also)[:_MAX_TRIED]:
        # A place among siblings is a poor way to name a whole list.
        yield Selector(cost + COST["each: by place"] * ("-child" in css or "-of-type" in css), css)
    if isinstance(parent := listing.levels[-1].parent, Element) and level.parent is parent:
        *likely, last_resort = selectors(parent, top)
        for cost, css in [*likely[: _MAX_TRIED // 2], last_resort]:
            yield Selector(cost + COST["each: by parent"], f"{css} > {tag_of(level)}")


def each_selectors(
    scope: Scope, listing: Listing, others: list[Scope]
) -> list[tuple[Selector, Element]]:
    """Selectors for the list's records, best first, each with the example's record."""
    ranked = []
    records = {each for each in listing.records() if tree.contains(scope.node, each)}
    for level in listing.levels:
        scorer = _MatchScorer(RecordPattern(level, listing.parts), level, records)
        best = float("inf")
        waiting = sorted(set(_candidates(scope.node, listing, level)))
        narrowed = 0
        while waiting and waiting[0].cost <= best + _MARGIN:
            cost, css = heapq.heappop(waiting)
            matches = scope.select(css)
            if level not in matches:
                continue
            if narrowed < _MAX_NARROWED and ":not(" not in css:
                exclusions = list(scorer.exclusions(matches))
                narrowed += bool(exclusions)
                for extra, excluded in exclusions:
                    heapq.heappush(waiting, Selector(cost + extra, f"{css}:not({excluded})"))
            # A bare tag says nothing of what it holds.
            cost += scorer.penalty(matches) + (COST["each: bare tag"] if css.isalnum() else 0)
            cost += COST["each: inner level"] if level is not listing.levels[-1] else 0
            cost += COST["each: is a value"] if level in listing.parts else 0
            if cost < best + _MARGIN:
                cost += sum(scorer.penalty_on(other, css) for other in others) / max(len(others), 1)
                ranked.append((Selector(cost, css), level))
                best = min(best, cost)
    return sorted(ranked, key=lambda each: each[0])


class _MatchScorer:
    """Compares what a selector matches with the records that it should."""

    def __init__(self, pattern: RecordPattern, level: Element, records: set[Element]) -> None:
        self._pattern, self._level, self._records = pattern, level, records
        # Most selectors match the same elements, which are judged once.
        self._record_of = functools.cache(self._find_record)
        self._is_like = functools.cache(self._has_class_and_parts)
        # The record that an element would stand for, if it were matched.
        self._stands_for: dict[Element, Element] = {}
        for record in records:
            self._stands_for.update(dict.fromkeys(tree.lineage(record)[:8], record))

    def _find_record(self, match: Element) -> Element | None:
        if match in self._stands_for:
            return self._stands_for[match]
        around = next((each for each in islice(match.ancestors, 7) if each in self._records), None)
        return around if isinstance(around, Element) and self._pattern.fits(match) else None

    def _has_class_and_parts(self, match: Element) -> bool:
        """Whether it has the records' class and parts, although it is outside their list."""
        return (
            bool(good_kinds(self._level) & kinds(match)) and self._pattern.share_in(match) > _MOST
        )

    def exclusions(self, matches: list[Element]) -> Iterator[Selector]:
        """Selectors for a match or two that are no records, such as a header or an advert."""
        strays = [e for e in matches if self._record_of(e) is None and not self._is_like(e)]
        if not 0 < len(strays) <= max(2, len(matches) // 4):
            return
        tag, usual = tag_of(strays[0]), {each.tag for each in self._level.iter_elements()}
        for cost, css in own_selectors(strays[0])[:4]:
            if css != tag:
                yield Selector(cost + COST["each: not"], css.removeprefix(tag))
        inner = {tag_of(each) for each in strays[0].select("*") if each.tag not in usual}
        for name in sorted(inner, key=lambda name: (tag_cost(name), name))[:2]:
            yield Selector(tag_cost(name) + COST["each: not has"], f":has({name})")

    def penalty(self, matches: list[Element]) -> float:
        found: set[Element] = set()
        extra = 0.0
        for match in matches:
            if (record := self._record_of(match)) is None:
                sort = (
                    "like"
                    if self._is_like(match)
                    else "fitting"
                    if self._pattern.fits(match)
                    else ""
                )
                extra += COST[f"stray record: {sort}"] if sort else 1
            elif record in found:
                extra += 1
            else:
                found.add(record)
        missed = len(self._records - found)
        share = (missed + extra) / (len(self._records) + extra)
        return COST["records: wrong"] * share + COST["each: not exact"] * min(1, missed + extra)

    def penalty_on(self, other: Scope, css: str) -> float:
        matches = other.select(css)
        if not matches:
            return COST["each: wrong on other pages"]
        return (
            COST["each: wrong on other pages"]
            * sum(not self._pattern.fits(each) for each in matches)
            / len(matches)
        )

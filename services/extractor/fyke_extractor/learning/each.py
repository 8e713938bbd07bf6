"""The `each` selector of a list."""

import heapq
import re
from collections.abc import Iterator
from statistics import fmean

from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.listings import Listing, RecordPattern, descend
from fyke_extractor.learning.similarity import alike
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds, kinds, tag_cost
from fyke_extractor.structure.selectors import Selector, own_selectors, selectors, tag_of
from fyke_extractor.structure.weights import COST

_MAX_TRIED = 250
_MAX_NARROWED = 8
_MOST = 0.6
_NEARLY_ALL = 0.8
_LINKS = ("href", "src")
_LANDMARKS = {"nav", "header", "footer", "aside"}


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
    records = listing.records()
    # What nearly all records of the example's own list have, one elsewhere must have too.
    common_parts = [
        part
        for part in dict.fromkeys(listing.parts)
        if fmean(map(RecordPattern(listing.levels[-1], [part]).share_in, listing.units))
        > _NEARLY_ALL
    ]
    distant = _in_other_groups(scope, listing, common_parts or listing.parts)
    distant -= records
    strangers = _of_other_lists(scope, listing, common_parts, distant)
    for level in listing.levels:
        pattern = RecordPattern(level, common_parts or listing.parts)
        wanted = set() if listing.complete else distant - strangers
        scorer = _MatchScorer(pattern, level, records, wanted, strangers)
        best = float("inf")
        waiting = sorted(set(_candidates(scope.node, listing, level)))
        narrowed = 0
        while waiting and waiting[0].cost <= best + 2:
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
            if cost < best + 2:
                cost += sum(scorer.penalty_on(other, css) for other in others) / max(len(others), 1)
                ranked.append((Selector(cost, css), level))
                best = min(best, cost)
    return sorted(ranked, key=lambda each: each[0])


def _same_group(one: Element, other: Element) -> bool:
    identities = {re.sub(r"\d+", "", each.attr("id") or "") for each in (one, other)}
    return one.tag == other.tag and kinds(one) == kinds(other) and len(identities) == 1


def _same_role(one: Element, other: Element) -> bool:
    return alike(one, other) or (one.tag == other.tag and not good_kinds(one) | good_kinds(other))


def _in_other_groups(scope: Scope, listing: Listing, common_parts: list[Element]) -> set[Element]:
    """Records in other groups: the other rows of a grid, or other lists of the same class."""
    core, unit = listing.levels[0], listing.levels[-1]
    line = tree.lineage(unit, scope.node)[1:5]
    groups = tree.siblings(line[-1]) if line else []
    for step in reversed(line):
        groups = [c for each in groups if _same_group(step, each) for c in tree.children(each)]
    found = set(listing.counterparts(core, [each for each in groups if alike(unit, each)]))
    for landmark in [*listing.levels, *line[:1]]:
        names = good_kinds(landmark)
        if landmark in listing.levels:
            names = names.intersection(*map(kinds, listing.counterparts(landmark, listing.units)))
        if names and (landmark in listing.levels or not any(map(good_kinds, listing.levels))):
            same_class = [each for each in scope.select(tag_of(landmark)) if names <= kinds(each)]
            found.update(descend(same_class, tree.lineage(core, landmark)[::-1], _same_role))
    pattern = RecordPattern(core, common_parts)
    return {
        each
        for each in found
        if pattern.share_in(each) > _MOST and _landmarks(each) <= _landmarks(core)
    }


def _of_other_lists(
    scope: Scope, listing: Listing, common_parts: list[Element], distant: set[Element]
) -> set[Element]:
    """Distant records that are in a copy of the list, as for small screens, or in another list."""

    def content(record: Element) -> tuple[str, ...]:
        links = (value for _, name, value in scope.document.attributes(record) if name in _LINKS)
        return scope.document.text_in(record), *links

    own = set(map(content, listing.records()))
    copies = {each for each in distant if content(each) in own}
    found = copies if len(set(map(content, copies))) >= max(3, len(listing.units)) else set()
    for part in common_parts if len(listing.units) >= 3 else ():
        pattern = RecordPattern(listing.levels[0], [part])
        lacking = {each for each in distant if not pattern.fits(each)}
        if len(lacking) > _NEARLY_ALL * (len(distant) + len(listing.units)):
            found |= lacking
    return found


class _MatchScorer:
    """Compares what a selector matches with the records that it should."""

    def __init__(
        self,
        pattern: RecordPattern,
        level: Element,
        records: set[Element],
        distant: set[Element],
        strangers: set[Element],
    ) -> None:
        self._pattern, self._level = pattern, level
        self._records, self._distant = records, distant
        # The record that an element would stand for, if it were matched.
        self._stands_for: dict[Element, Element] = {}
        for record in (*distant, *records):
            self._stands_for.update(dict.fromkeys(tree.lineage(record)[:8], record))
        self._strangeness = {each: 1.0 for one in strangers for each in tree.lineage(one)[:8]}

    def _record_of(self, match: Element) -> Element | None:
        if match in self._stands_for:
            return self._stands_for[match]
        around = next((each for each in tree.lineage(match)[:8] if each in self._records), None)
        return around if around and self._pattern.fits(match) else None

    def _strange(self, match: Element) -> float:
        if match not in self._strangeness:
            share, level = self._pattern.share_in(match), self._level
            if good_kinds(level) & kinds(match) and _landmarks(match) <= _landmarks(level):
                strangeness = 0.0 if share > _MOST else 0.5 if share else 1.0
            else:
                strangeness = 0.5 if share > _MOST else 1.0
            self._strangeness[match] = strangeness
        return self._strangeness[match]

    def exclusions(self, matches: list[Element]) -> Iterator[Selector]:
        """Selectors for a match or two that are no records, such as a header or an advert."""
        strays = [each for each in matches if self._record_of(each) is None]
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
                extra += self._strange(match)
            elif record in found:
                extra += 1
            else:
                found.add(record)
        missed = len(self._records - found)
        share = (missed + extra) / (len(self._records) + len(self._distant & found) + extra)
        share += (
            COST["each: other groups missed"]
            * len(self._distant - found)
            / (len(self._records) + len(self._distant))
        )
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


def _landmarks(element: Element) -> set[str]:
    return {each.tag for each in tree.lineage(element)} & _LANDMARKS

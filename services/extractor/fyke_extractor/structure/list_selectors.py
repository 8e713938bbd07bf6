"""A selector for the items of a list, for learning, repair, clicks and saved jobs alike."""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator

from fyke.content.dom import Element, Node
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import kinds
from fyke_extractor.structure.selectors import Selector, full_path, own_selectors, selectors, tag_of
from fyke_extractor.structure.weights import COST

# A selector that costs less than this is a good class of the items' own.
WELL_NAMED = 1.5
_MAX_NARROWED = 8
_MAX_PARTS = 3


def selector_for(items: list[Element], root: Node, example: Element | None = None) -> Selector:
    """The most readable selector that finds these items and as little else as can be.

    It finds the `example`, whatever others it may miss.
    """
    wanted = set(items)
    # The first item is often a special one.
    item = items[len(items) // 2] if example is None else example
    fitting = (each for each in own_selectors(item) if all(i.matches(each.css) for i in items))
    own = list(itertools.islice(fitting, 5))

    def best_of(found: Iterable[Selector], best: Selector) -> Selector:
        waiting, narrowed = sorted(set(found)), 0
        while waiting and waiting[0].cost < best.cost:
            cost, css = heapq.heappop(waiting)
            matches = root.select(css)
            if example is not None and example not in matches:
                continue
            strays = [each for each in matches if each not in wanted]
            if 0 < len(strays) <= len(items) and narrowed < _MAX_NARROWED and ":not(" not in css:
                narrowed += 1
                for extra, mark in _marks(strays[0], item):
                    heapq.heappush(waiting, Selector(cost + extra, f"{css}:not({mark})"))
            wrong = len(wanted.symmetric_difference(matches))
            cost += COST["records: wrong"] * wrong / (len(wanted) + len(strays))
            # A stray with the items' classes may be an item after all, but one without is not.
            is_mixed = any(kinds(each) != kinds(item) for each in strays[:_MAX_NARROWED])
            cost += COST["each: takes another kind"] * is_mixed
            best = min(best, Selector(cost + COST["each: not exact"] * bool(wrong), css))
        return best

    best = best_of([each for each in own[:1] if not each.css.isalnum()], Selector(math.inf, ""))
    # Nothing reads better than a good class of the items' own, and most lists have one.
    return best if best.cost < WELL_NAMED else best_of(_selectors(items, item, own, root), best)


def _marks(stray: Element, item: Element) -> Iterator[Selector]:
    """What may tell a match that is no item, such as a header or an advert, from the items."""
    tag, usual = tag_of(stray), {each.tag for each in item.iter_elements()}
    for cost, css in own_selectors(stray)[:4]:
        if css != tag and not item.matches(css):
            yield Selector(cost + COST["each: not"], css.removeprefix(tag))
    for name in sorted({tag_of(each) for each in stray.select("*") if each.tag not in usual})[:2]:
        yield Selector(COST["each: not has"], f":has({name})")


def _with_parts(items: list[Element], item: Element, own: Selector) -> Iterator[Selector]:
    """The items' own selector, with a test for a part that they all have."""
    parts = sorted({own_selectors(each)[0] for each in item.select("*")[:30]})
    sample = items[:: math.ceil(len(items) / 12)]
    shared = (part for part in parts if all(each.select_one(part.css) for each in sample))
    cell = [Selector(0, "td")] * (item.tag == "tr")
    for cost, css in [*itertools.islice(shared, _MAX_PARTS), *cell]:
        yield Selector(own.cost + cost + COST["each: has"], f"{own.css}:has({css})")


def _selectors(
    items: list[Element], item: Element, own: list[Selector], root: Node
) -> Iterator[Selector]:
    top = tree.common_ancestor([items[0], items[-1]])
    own = own.copy() or [Selector(COST["path: full"], "*")]
    own += list(_with_parts(items, item, own[0]))
    yield from ((Selector(cost + COST["each: bare tag"] * css.isalnum(), css)) for cost, css in own)
    if top is item:
        yield from selectors(item, root)[:40]
        yield full_path(item, root)
        return
    way = [tag_of(each) for each in tree.lineage(item, top)[:0:-1]]
    anchors = [(anchor, way) for anchor in [*selectors(top, root)[:16], full_path(top, root)]]
    for height, holder in enumerate(tree.lineage(item, top)[1:4]):
        anchors += [(anchor, way[len(way) - height :]) for anchor in own_selectors(holder)[:2]]
    for (anchor, between), leaf in itertools.product(anchors, own):
        cost = anchor.cost + leaf.cost - COST["path: discount"]
        yield Selector(cost, f"{anchor.css} {leaf.css}")
        cost += COST["path: child"]
        if between:
            yield Selector(
                cost + COST["each: per step"], f"{anchor.css} {between[-1]} > {leaf.css}"
            )
        steps = " > ".join([anchor.css, *between, leaf.css])
        yield Selector(cost + COST["each: per step"] * len(between), steps)

"""The finder of lists: every set of like elements on a page, ranked as its main list."""

import functools
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from fyke.content.dom import Element, Node
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_features import FURNITURE, PageTotals, features_of
from fyke_extractor.structure.naming import sort_of_name
from fyke_extractor.structure.outline import Box, boxes_of
from fyke_extractor.structure.selectors import Selector, full_path, own_selectors, selectors, tag_of
from fyke_extractor.structure.weights import COST, load_weights

# Of the page's text. A smaller list is not its main one.
_LEAST_SHARE = 0.012
_MAX_WRAPPERS = 4
_NO_ITEMS = frozenset("html body main td th b i em strong small label button option tbody".split())


@dataclass
class PageList:
    """Elements that may be the records of one list, in page order."""

    boxes: list[Box]
    features: dict[str, float]
    # Above 0, it is more likely to be a page's main list than that the page has none.
    score: float
    # A selector for the items. Only the main list has one.
    css: str = ""

    @property
    def items(self) -> list[Element]:
        return [box.element for box in self.boxes]


def find_lists(root: Node, around: Element | None = None) -> list[PageList]:
    """A page's lists, best first. With `around`, those that have that element in an item."""
    boxes = boxes_of(root)
    if not boxes:
        return []
    line = set(tree.lineage(around)) if around is not None else None
    totals, weights = PageTotals(boxes), load_weights("lists")
    found = []
    for items in _candidates(boxes):
        if line is None:
            is_wanted = sum(box.characters for box in items) > _LEAST_SHARE * totals.characters
        else:
            is_wanted = any(box.element in line for box in items)
        if is_wanted:
            features = {"a list at all": 1.0, **features_of(items, totals)}
            score = sum(weights[name] * value for name, value in features.items())
            found.append(PageList(list(items), features, score))
    return sorted(found, key=lambda each: -each.score)


def main_list(root: Node, around: Element | None = None) -> PageList | None:
    """The best list, if it is likely enough. Its items are the wrappers with the best selector."""
    # A short list of plain items scores little, but may be all that its page has.
    found = [each for each in find_lists(root, around) if each.score > 0 or _is_plain(each)]
    if not found:
        return None
    levels = [found[0].boxes]
    while len(levels) < _MAX_WRAPPERS and all(len(box.children) == 1 for box in levels[-1]):
        inner = [box.children[0] for box in levels[-1]]
        if any(
            box.characters < outer.characters for box, outer in zip(inner, levels[0], strict=True)
        ):
            break
        levels.append(inner)
    if around is not None:
        line = set(tree.lineage(around))
        levels = [level for level in levels if any(box.element in line for box in level)]
    named = [(selector_for([box.element for box in level], root), level) for level in levels]
    selector, boxes = min(named, key=lambda each: each[0].cost)
    return replace(found[0], boxes=boxes, css=selector.css)


def _is_plain(found: PageList) -> bool:
    """Whether it is a short list of items built alike, outside the menus, with much of the text."""
    features = found.features
    return (
        len(found.boxes) <= 30
        and not any(box.regions & FURNITURE for box in found.boxes)
        and features["share of the text"] > 0.55
        and features["even build"] == features["like classes"] == 1
        and features["uneven length"] < 0.7
        and not (features["holds a list"] or features["very long"])
    )


@functools.lru_cache(maxsize=8192)
def _kinds(classes: str) -> tuple[str, ...]:
    """The classes that items of one list may share, and all of them together."""
    names = [name for name in classes.split() if sort_of_name(name) != "state"]
    return (*names[:4], re.sub(r"\d+", "", " ".join(names)))


def _keys(box: Box, parent: Box) -> Iterator[Hashable]:
    """What an element may have in common with the other items of its list."""
    tag, attr = box.tag, box.element.attr
    kinds = _kinds(attr("class") or "")
    yield parent, tag
    if tag == "article" or "-" in tag:
        yield tag
    if marker := attr("data-testid") or attr("itemtype"):
        yield tag, marker
    outer = parent.element.attr("class")
    # The rows of a grid, or the sections of a page, hold one list between them.
    yield parent.parent, parent.tag, tag, kinds[-1]
    if outer:
        yield parent.tag, outer, tag
    elif parent.parent and (outer := parent.parent.element.attr("class")):
        yield outer, parent.tag, tag, None
        if parent.parent.parent:
            yield parent.parent.parent, outer, parent.tag, tag
    for kind in kinds:
        yield parent, tag, kind
        if kind:
            yield tag, kind


def _candidates(boxes: list[Box]) -> Iterator[tuple[Box, ...]]:
    groups: defaultdict[Hashable, list[Box]] = defaultdict(list)
    for box in boxes:
        if box.characters < 3 or box.tag in _NO_ITEMS or not box.parent:
            continue
        if box.hrefs or len(box.children) > 1 or box.headings or box.tag == "li":
            for key in _keys(box, box.parent):
                group = groups[key]
                # Of elements inside one another, the outermost is the item.
                if not group or group[-1].last < box.position:
                    group.append(box)
    return iter(dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1))


def selector_for(items: list[Element], root: Node) -> Selector:
    """The most readable selector that finds these items and as little else as can be."""
    wanted = set(items)
    best = Selector(math.inf, "")
    for cost, css in sorted(set(_selectors(items, root))):
        if cost >= best.cost:
            break
        found = set(root.select(css))
        wrong = len(wanted - found) + len(found - wanted)
        cost += COST["records: wrong"] * wrong / len(found | wanted)
        best = min(best, Selector(cost + COST["each: not exact"] * bool(wrong), css))
    return best


def _selectors(items: list[Element], root: Node) -> Iterator[Selector]:
    # The first item is often a special one.
    item, top = items[len(items) // 2], tree.common_ancestor([items[0], items[-1]])
    own = [each for each in own_selectors(item) if all(i.matches(each.css) for i in items)][:5]
    own = own or [Selector(COST["path: full"], "*")]
    parts = (own_selectors(each)[0] for each in item.select("*")[:30])
    for cost, css in [*sorted(set(parts))[:3], *[Selector(0, "td")] * (item.tag == "tr")]:
        own.append(Selector(own[0].cost + cost + COST["each: has"], f"{own[0].css}:has({css})"))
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
        steps = [anchor.css, *between, leaf.css]
        yield Selector(cost + COST["path: child"] * len(steps), " > ".join(steps))

"""The finder of lists: every set of like elements on a page, ranked as its main list."""

import functools
import heapq
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from fyke.content.dom import Element, Node
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_features import (
    FURNITURE,
    PageTotals,
    features_of,
    rough_features,
)
from fyke_extractor.structure.list_selectors import WELL_NAMED, selector_for
from fyke_extractor.structure.naming import sort_of_name
from fyke_extractor.structure.outline import Box, boxes_of
from fyke_extractor.structure.rows import as_records
from fyke_extractor.structure.weights import load_weights

# Of the page's text. A smaller list is not its main one.
_LEAST_SHARE = 0.012
_MAX_WRAPPERS = 4
_MOST_SCORED = 16
_MOST_DETAILS = 8
# A difference of scores that says little.
_NEARLY = 2
# The score of elements that are not shown, such as a menu's options.
_UNSEEN_SCORE = -20
_NO_ITEMS = frozenset("html body main td th b i em strong small label button option tbody".split())


@dataclass
class PageList:
    """Elements that may be the records of one list, in page order."""

    boxes: list[Box]
    features: dict[str, float]
    # Above 0, it is more likely to be a page's main list than that the page has none.
    score: float
    # A selector for the items. Only `with_selector` sets it.
    css: str = ""

    @property
    def items(self) -> list[Element]:
        return [box.element for box in self.boxes]


class ListFinder:
    """Finds the sets of like elements on one page, and scores each as the page's main list."""

    def __init__(self, root: Node, whole: bool = True) -> None:
        """Unless `whole`, large menus and footers are not looked into, which is much quicker."""
        self.root = root
        self.boxes = boxes_of(root, whole)
        self._totals = PageTotals(self.boxes) if self.boxes else None

    @functools.cached_property
    def _by_element(self) -> dict[Element, Box]:
        return {box.element: box for box in self.boxes}

    @functools.cached_property
    def _groups(self) -> dict[Hashable, list[Box]]:
        return _grouped(self.boxes)

    def box_of(self, element: Element) -> Box | None:
        return self._by_element.get(element)

    def groups_with(self, element: Element) -> list[list[Element]]:
        """The sets of like elements that this one is in. The first is its siblings of one tag."""
        found = [tuple(each for each in tree.siblings(element) if each.tag == element.tag)]
        if (box := self.box_of(element)) and box.parent:
            groups = (self._groups[key] for key in _keys(box, box.parent))
            found += (tuple(each.element for each in group) for group in groups if box in group)
        return list(map(list, dict.fromkeys(found)))

    def score(self, items: list[Element]) -> float:
        boxes = list(filter(None, map(self.box_of, items)))
        return self._scored(boxes).score if boxes else _UNSEEN_SCORE

    def _scored(self, boxes: Sequence[Box]) -> PageList:
        assert self._totals
        features = features_of(boxes, self._totals)
        return PageList(list(boxes), features, _weigh(features))

    def ranked(self, around: Element | None = None, most: int = _MOST_SCORED) -> list[PageList]:
        """The likeliest lists, best first. With `around`, those with that element in an item."""
        if not (totals := self._totals):
            return []
        boxes = filter(_may_be_item, self.boxes)
        groups = _grouped(boxes).values()
        found = list(dict.fromkeys([tuple(group) for group in groups if len(group) > 1]))
        if around is None:
            found = _with_later_rows(found)
            least = _LEAST_SHARE * totals.characters
            found = [each for each in found if sum([box.characters for box in each]) > least]
        else:
            line = set(tree.lineage(around))
            found = [each for each in found if any(box.element in line for box in each)]
        if len(found) > most:
            likely = set(heapq.nlargest(most, found, lambda e: _weigh(rough_features(e, totals))))
            found = [each for each in found if each in likely]
        return sorted(map(self._scored, found), key=lambda each: -each.score)

    @functools.cached_property
    def _ranked(self) -> list[PageList]:
        return self.ranked()

    def likeliest(self, around: Element | None = None) -> PageList | None:
        # A short list of plain items scores little, but may be all that its page has.
        ranked = self._ranked if around is None else self.ranked(around)
        best = next((each for each in ranked if each.score > 0 or _is_plain(each)), None)
        if best and not any(box.hrefs or box.images or box.prices for box in best.boxes):
            best = next((each for each in ranked if _are_cards_around(each, best)), best)
        wholes = (each for each in ranked if best and _is_whole_of(each, best))
        return max(wholes, key=lambda each: len(each.boxes), default=best)

    def prose_around(self, found: PageList) -> tuple[int, int]:
        """The characters of running text before and after the list, outside the menus."""
        first, last, before, after = found.boxes[0].position, found.boxes[-1].last, 0, 0
        for box in self.boxes:
            if box.prose and not box.regions & FURNITURE:
                own = box.prose - sum([child.prose for child in box.children])
                before += own * (box.position < first)
                after += own * (box.position > last)
        return before, after


def _with_later_rows(groups: list[tuple[Box, ...]]) -> list[tuple[Box, ...]]:
    """Where a group's elements open records of several rows, those records and not their rows."""
    joined = [tuple(records) for group in groups if (records := as_records(group))]
    rows = {row for records in joined for record in records for row in record.children}
    return joined + [group for group in groups if not rows.issuperset(group)]


def _weigh(features: dict[str, float]) -> float:
    weights = load_weights("lists")
    return sum([weights[name] * value for name, value in features.items()])


def main_list(finder: ListFinder, around: Element | None = None) -> PageList | None:
    """The best list, if it is likely enough, with a selector."""
    found = finder.likeliest(around)
    return found and with_selector(found, finder.root, around)


def with_selector(found: PageList, root: Node, around: Element | None = None) -> PageList:
    """The list with a selector. Its items become those of their wrappers that have the best."""
    levels = [found.boxes]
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
    named = []
    for level in levels:
        named.append((selector_for([box.element for box in level], root), level))
        if named[-1][0].cost < WELL_NAMED:
            break
    selector, boxes = min(named, key=lambda each: each[0].cost)
    return replace(found, boxes=boxes, css=selector.css)


def _is_whole_of(whole: PageList, part: PageList) -> bool:
    """Whether `part` is only the largest section of it, as one letter is of an index."""
    if whole.score < max(0, part.score - _NEARLY) or not set(part.boxes) < set(whole.boxes):
        return False
    places = {_place(box) for box in whole.boxes}
    return len(places) == 1 and {e.parent for e in whole.boxes} != {e.parent for e in part.boxes}


def _are_cards_around(cards: PageList, lines: PageList) -> bool:
    """Whether the `lines` are only the details inside items that each link to a page."""
    features, outer = cards.features, {box.element for box in cards.boxes}
    return (
        features["own link"] == 1
        and not features["very long"]
        and len(outer) >= 4
        and len(lines.boxes) <= _MOST_DETAILS * len(outer)
        and all(not outer.isdisjoint(box.element.ancestors) for box in lines.boxes)
    )


def _place(box: Box | None) -> tuple[object, ...]:
    line: list[object] = []
    while box and len(line) < _MAX_WRAPPERS:
        line.append((box.tag, box.classes.partition(" ")[0], box.regions))
        box = box.parent
    return tuple(line)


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
    together = re.sub(r"\d+", "", " ".join(names))
    return (*(name for name in names[:4] if name != together), together)


def _keys(box: Box, parent: Box) -> list[Hashable]:
    """What an element may have in common with the other items of its list."""
    tag, attr, kinds, above = box.tag, box.element.attr, _kinds(box.classes), parent.parent
    # The rows of a grid, or the sections of a page, hold one list between them.
    keys: list[Hashable] = [(parent, tag), (above, parent.tag, tag, kinds[-1])]
    if tag == "article" or "-" in tag:
        keys.append(tag)
    if marker := attr("data-testid") or attr("itemtype"):
        keys.append((tag, marker))
    if parent.classes:
        keys.append((parent.tag, parent.classes, tag))
    elif above and above.classes:
        keys.append((above.classes, parent.tag, tag, None))
        if above.parent:
            keys.append((above.parent, above.classes, parent.tag, tag))
    is_alone = len(parent.children) == 1
    for kind in kinds:
        if not is_alone:
            keys.append((parent, tag, kind))
        if kind:
            keys.append((tag, kind))
    return keys


def _may_be_item(box: Box) -> bool:
    """Whether it could be an item of a main list. An example can show that anything is one."""
    has_parts = box.hrefs or len(box.children) > 1 or box.headings or box.tag in ("li", "dt")
    return box.characters >= 3 and box.tag not in _NO_ITEMS and bool(has_parts)


def _grouped(boxes: Iterable[Box]) -> dict[Hashable, list[Box]]:
    groups: dict[Hashable, list[Box]] = {}
    for box in boxes:
        for key in _keys(box, box.parent) if box.parent else ():
            if (group := groups.get(key)) is None:
                groups[key] = [box]
            # Of elements inside one another, the outermost is the item.
            elif group[-1].last < box.position:
                group.append(box)
    return groups

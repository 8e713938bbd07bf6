"""What tells a page's main list from its menus, its parts, and the groups that it is cut into."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from fyke_extractor.structure import outline
from fyke_extractor.structure.outline import Box

_SAMPLE = 16
_MAX_SIBLINGS = 500
_RECORD_NAME = re.compile(
    r"product|card|tile|post|result|article|story|entry|teaser|listing|job|event|item|thread|topic",
    re.IGNORECASE,
)
_REGIONS = {
    "in a menu": outline.MENU,
    "in the footer": outline.FOOTER,
    "in a sidebar": outline.ASIDE,
    "in filters": outline.FILTERS,
    "in related items": outline.RELATED,
    "in a carousel": outline.CAROUSEL,
    "hidden": outline.HIDDEN,
    "in main": outline.MAIN,
}
FURNITURE = outline.MENU | outline.FOOTER | outline.FILTERS | outline.HIDDEN


@functools.lru_cache(maxsize=4096)
def _is_record_name(names: str) -> bool:
    return bool(_RECORD_NAME.search(names))


class PageTotals:
    """The figures of a whole page that its lists are measured against."""

    def __init__(self, boxes: list[Box]) -> None:
        furniture = [
            box
            for box in boxes
            if box.regions & FURNITURE and box.parent and not box.parent.regions & FURNITURE
        ]
        self.all_characters = boxes[0].characters
        self.characters = boxes[0].characters - sum(box.characters for box in furniture)
        self.prices = boxes[0].prices - sum(box.prices for box in furniture)
        headlines = (box for box in boxes if box.tag == "h1" and box.characters)
        self.headline = next(headlines, boxes[0]).position


def features_of(items: Sequence[Box], page: PageTotals) -> dict[str, float]:
    """Each feature is a share from 0 to 1, or a logarithm."""
    sample = items[:: math.ceil(len(items) / _SAMPLE)]

    def share(flags: Iterable[object]) -> float:
        return sum(map(bool, flags)) / len(sample)

    lengths = sorted(box.characters for box in sample)
    usual = lengths[len(lengths) // 2]
    characters = sum(box.characters for box in items)
    is_furniture = share(box.regions & FURNITURE for box in sample) > 0.5
    whole = page.all_characters if is_furniture else page.characters
    linked_from = Counter(href for box in sample for href in box.hrefs)
    builds = Counter(tuple(child.tag for child in _unwrapped(box).children) for box in sample)
    classes = Counter(box.classes.partition(" ")[0] for box in sample)
    links = sorted(len(box.hrefs) for box in sample)[len(sample) // 2]
    return {
        "a list at all": 1,
        "items": math.log(min(len(items), 60)),
        "under four items": len(items) < 4,
        "share of the text": min(1, characters / max(whole, 1)) ** 0.5,
        "share of the prices": min(1, sum(box.prices for box in items) / (page.prices + 3)),
        "length": math.log(min(usual, 200) + 1),
        "very long": math.log(max(usual, 600) / 600),
        "uneven length": math.log((lengths[-1] + 20) / (usual + 20)),
        "even build": max(builds.values()) / len(sample),
        "distinct": len({(box.characters, box.hrefs) for box in sample}) / len(sample),
        "own link": share(any(linked_from[href] == 1 for href in box.hrefs) for box in sample),
        "long link": share(box.longest_link > 18 for box in sample),
        "many links": math.log(max(links, 4) / 4),
        "only a link": share(
            box.linked == box.characters < 40 and not box.images for box in sample
        ),
        "only a link, in no menu": share(
            box.linked > 0.8 * box.characters and not box.regions & ~outline.MAIN for box in sample
        ),
        "image": share(box.images for box in sample),
        "price": share(box.prices for box in sample),
        "date": share(box.dates for box in sample),
        "heading": share(box.headings for box in sample),
        "several headings": share(box.headings > 2 for box in sample),
        "several texts": share(_unwrapped(box).children[1:] for box in sample),
        "holds a list": share(map(_holds_list, sample)),
        "named as a record": share(
            box.tag == "article" or _is_record_name(box.classes) for box in sample
        ),
        "list item": share(box.tag == "li" for box in sample),
        "like classes": max(classes.values()) / len(sample),
        "alternating": _alternates(items),
        "leaves out its like": _left_out(items),
        "prose": share(box.tag in ("p", "span", "section") for box in sample),
        "table row": share(box.tag == "tr" and len(box.children) > 1 for box in sample),
        "one parent": len({box.parent for box in sample}) == 1,
        "a parent each": len({box.parent for box in items}) / len(items),
        "before the headline": share(box.last < page.headline for box in sample),
        **{name: share(box.regions & bit for box in sample) for name, bit in _REGIONS.items()},
    }


def rough_features(items: Sequence[Box], page: PageTotals) -> dict[str, float]:
    """The features that one item tells quickly, by which most lists can be passed over."""
    box = items[len(items) // 2]
    whole = page.all_characters if box.regions & FURNITURE else page.characters
    return {
        "items": math.log(min(len(items), 60)),
        "under four items": len(items) < 4,
        "share of the text": min(1, sum([e.characters for e in items]) / max(whole, 1)) ** 0.5,
        "very long": math.log(max(box.characters, 600) / 600),
        "own link": bool(box.hrefs) and box.hrefs != items[0].hrefs,
        "long link": box.longest_link > 18,
        "many links": math.log(max(len(box.hrefs), 4) / 4),
        "only a link": box.linked == box.characters < 40 and not box.images,
        "image": bool(box.images),
        "price": bool(box.prices),
        "date": bool(box.dates),
        "heading": bool(box.headings),
        "table row": box.tag == "tr",
        "one parent": items[0].parent is items[-1].parent,
        "a parent each": items[0].parent is not items[1].parent,
        **{name: 1 for name, bit in _REGIONS.items() if box.regions & bit},
    }


def _left_out(items: Sequence[Box]) -> float:
    """The share of the like elements beside the items that are not among them."""
    item = items[len(items) // 2].rows[0]
    if not item.parent or len(item.parent.children) > _MAX_SIBLINGS:
        return 0
    own, build = {row for box in items for row in box.rows}, _build(item)
    like = [box for box in item.parent.children if box.tag == item.tag and _build(box) == build]
    return sum(box not in own for box in like) / len(like)


def _build(box: Box) -> tuple[object, ...]:
    return bool(box.hrefs), bool(box.images), bool(box.prices), box.headings, len(box.children)


def _alternates(items: Sequence[Box]) -> float:
    """How often an item is unlike the next, as when each record takes two rows."""
    classes = [box.classes for box in items[:_SAMPLE]]
    threes = list(zip(classes, classes[1:], classes[2:], strict=False))
    return sum(one == three != two for one, two, three in threes) / max(len(threes), 1)


def _unwrapped(box: Box) -> Box:
    while len(box.children) == 1:
        box = box.children[0]
    return box


def _holds_list(box: Box) -> bool:
    """Whether most of an item is like cards that link to different pages, as in a grid's row."""
    whole = box.characters
    while len(box.hrefs) > 1:
        if box.tag in ("ul", "ol") and box.characters > 0.7 * whole:
            return True
        cards = [each for each in box.children if each.hrefs and each.characters > 15]
        if len({each.hrefs[0] for each in cards}) > 1:
            rich = [each for each in cards if each.images or each.headings or each.prices]
            kinds = Counter((each.tag, each.classes) for each in rich)
            if max(kinds.values(), default=0) > 1:
                return True
        box = max(box.children, key=lambda each: each.characters)
    return False

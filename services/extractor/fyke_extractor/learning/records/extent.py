"""Which of the lists that the finder of lists proposes has the example's record in it."""

import math
from statistics import fmean

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.records.patterns import Listing, RecordPattern
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import akin, alike, kinds
from fyke_extractor.structure.rows import rows_of
from fyke_extractor.structure.weights import COST

_NEARLY_ALL = 0.8
_LANDMARKS = ("nav", "header", "footer", "aside")
_NO_RECORDS = {"html", "head", "body", "main", "meta", "script", "title", "link"}
_INLINE = {"a", "span", "b", "i", "em", "strong", "code", "font", "small", "td", "th", "img"}


def _repeating(document: Document, container: Element, parts: list[Element]) -> Listing | None:
    """The list that this element, or an ancestor, is an item of.

    The finder of lists proposes sets of like elements, and the example's parts narrow them.
    """
    levels: list[Element] = []
    found: list[Listing] = []
    weak = 0
    for unit in tree.lineage(container)[:7]:
        if unit.tag in _NO_RECORDS:
            break
        levels.append(unit)
        pattern = RecordPattern(unit, parts)
        groups = document.lists.groups_with(unit)
        # An element with nothing to look for inside must itself be like the example.
        related = alike if parts == [unit] else akin
        beside = [each for each in groups[0] if related(unit, each) and pattern.fits(each)]
        narrowed = [beside, *(_fitting(unit, group, pattern) for group in groups)]
        found += (Listing(levels.copy(), units, parts) for units in narrowed if len(units) > 1)
        small_part = unit.tag in _INLINE and len(set(parts)) == 1 and len(beside) < 8
        if len(beside) >= 3 and not small_part:
            is_row = weak and found[weak - 1].levels[-1].tag not in _INLINE
            own = Listing(levels, beside, parts)
            return _likeliest(
                document, found[:weak] if is_row else _without_other_lists(found, own)
            )
        if not weak and len(beside) > 1 and (len(beside) == len(groups[0]) or kinds(unit)):
            weak = len(found)
    if weak:
        return _likeliest(document, found[:weak])
    # A lead story, or one of a front page's sections, has its like elsewhere on the page.
    found = [each for each in found if len(each.units) >= 3 and len(set(parts)) > 1]
    found = [each for each in found if len(each.levels) <= 3 and _agreement(each) > _NEARLY_ALL]
    return _likeliest(document, found) if found else None


def _fitting(unit: Element, group: list[Element], pattern: RecordPattern) -> list[Element]:
    """Those of the group that have the example's parts, and are in no other kind of region."""
    regions = _landmarks(unit)
    is_whole = pattern.is_bare
    return [
        each
        for each in group
        if pattern.fits(each)
        and (alike(unit, each) or not is_whole)
        and _landmarks(each) <= regions
    ]


def _landmarks(element: Element) -> set[str]:
    return {tag for tag in _LANDMARKS if element.closest(tag)}


def _agreement(listing: Listing) -> float:
    """The share of the example's parts that the list's items have, on average."""
    return fmean(map(RecordPattern(listing.levels[-1], listing.parts).share_in, listing.units))


def _likeliest(document: Document, found: list[Listing]) -> Listing:
    """By the finder's score and the list's length, less for items that lack parts or are copies."""

    def content(unit: Element) -> tuple[object, ...]:
        box = document.lists.box_of(unit)
        return document.text_in(unit), box and box.hrefs

    distinct = list({tuple(each.units): each for each in found}.values())
    for listing in distinct:
        count = len(set(map(content, listing.units)))
        listing.score = (
            document.lists.score(listing.units)
            + COST["list: per size"] * math.log(min(count, 60))
            - COST["list: parts lacking"] * (1 - _agreement(listing))
            - COST["list: copies"] * (1 - count / len(listing.units))
        )
    return max(distinct, key=lambda each: each.score)


def _without_other_lists(found: list[Listing], own: Listing) -> list[Listing]:
    """Leave out the sets that reach into lists of another kind. `own` is the example's siblings."""

    def share(listing: Listing, part: Element) -> float:
        return fmean(map(RecordPattern(listing.levels[-1], [part]).fits, listing.units))

    # A record's link or heading may have the class of a menu's, though the record itself has not.
    most = max(len(each.units) for each in found if each.levels == own.levels)
    found = [each for each in found if len(each.units) <= 4 * most]
    # A part that all the siblings have, and few of the rest, marks this list.
    widest = max(found, key=lambda each: len(each.units))
    telling = [
        part
        for part in set(own.parts)
        if share(own, part) == 1 and share(widest, part) < 1 - _NEARLY_ALL
    ]
    return [each for each in found if all(share(each, part) > 0.5 for part in telling)]


def _repeating_rows(document: Document, container: Element, parts: list[Element]) -> Listing | None:
    """The list whose records each start at a row like the one with the example's first part."""
    if container in parts:
        return None
    row_of = {part: tree.lineage(part, container)[-1] for part in parts}
    head = min(row_of.values(), key=document.position)
    opening = RecordPattern(head, [part for part in parts if row_of[part] is head])
    units, *groups = (
        [row for row in group if alike(head, row) and opening.fits(row)]
        for group in document.lists.groups_with(head)
    )
    if not set(rows_of(head, set(units))).issuperset(row_of.values()):
        return None
    pattern = RecordPattern(head, parts)
    if sum(pattern.share_in(unit) > 0.6 for unit in units) < max(2, len(units) / 2):
        return None
    wider = [e for group in groups if set(e := _fitting(head, group, pattern)) > set(units)]
    return _likeliest(document, [Listing([head], each, parts) for each in (units, *wider)])


def listing_around(document: Document, parts: list[Element]) -> Listing | None:
    container = tree.common_ancestor(parts)
    if container.tag in ("html", "head"):
        return None
    rows, items = (
        _repeating_rows(document, container, parts),
        _repeating(document, container, parts),
    )
    if rows and items and len(rows.units) < 3:
        return items
    return rows or items

"""What each element of a page holds and which regions it lies in, measured in one pass."""

import functools
import re

from fyke.content.dom import Element, Node, Text
from fyke_extractor.structure.prices.written import SYMBOL, amount_spans, may_hold_amount

# Regions, as bits. An element is in those of its ancestors too.
MENU, FOOTER, ASIDE, FILTERS, RELATED, CAROUSEL, HIDDEN, MAIN = (1 << bit for bit in range(8))

_UNSEEN = frozenset("head script style template noscript svg select iframe".split())
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_COUNTED = _HEADINGS | {"a", "img", "time"}
_BY_TAG = {"nav": MENU, "header": MENU, "footer": FOOTER, "aside": ASIDE, "dialog": HIDDEN}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "banner", "tablist"), MENU),
    **{"contentinfo": FOOTER, "complementary": ASIDE, "dialog": HIDDEN},
}
_ROOTS = ("html", "body")
_MORE_THAN_A_CLASS = f"[id], [role], [hidden], [style*=none], main, {', '.join(_BY_TAG)}"
_BY_NAME = {
    MENU: re.compile(r"menu|nav(?![aeo])|header|dropdown|crumb|pagination|flyout|masthead"),
    FOOTER: re.compile(r"footer"),
    ASIDE: re.compile(r"side-?bar|aside|rail\b"),
    FILTERS: re.compile(r"filter|facet|refine|swatch"),
    RELATED: re.compile(r"related|recommend|recently|popular|trending|upsell|faq|testimonial"),
    CAROUSEL: re.compile(r"carousel|slider|swiper|slick|splide|flickity"),
    HIDDEN: re.compile(r"modal|drawer|popup|cookie|consent|onetrust|mini-?cart|offcanvas"),
}
# A sign that stands in an element of its own.
_LONE_SIGNS = frozenset("USD EUR GBP CHF kr zł".split())
_DATE = re.compile(r"(?<!\d)20\d\d(?!\d)|\bago\b")


class Box:
    """One element, with counts of what is inside it."""

    __slots__ = (
        "characters",
        "children",
        "classes",
        "dates",
        "element",
        "has_own_text",
        "headings",
        "hrefs",
        "images",
        "last",
        "linked",
        "longest_link",
        "parent",
        "position",
        "prices",
        "prose",
        "regions",
        "tag",
    )

    def __init__(self, element: Element, parent: "Box | None", position: int) -> None:
        self.element, self.tag, self.parent = element, element.tag, parent
        self.classes = element.attr("class") or ""
        self.children: list[Box] = []
        # Its own place in page order, and that of its last descendant.
        self.position = self.last = position
        # Characters of text; and how many are in links, in the longest link, and in long runs.
        self.characters = self.linked = self.longest_link = self.prose = 0
        self.has_own_text = False
        self.headings = self.images = self.prices = self.dates = self.regions = 0
        # The first few distinct addresses that it links to.
        self.hrefs: tuple[str, ...] = ()

    @property
    def rows(self) -> "list[Box]":
        """Itself; or the rows, for a box that `box_around` made."""
        return (
            self.children if self.children and self.children[0].element is self.element else [self]
        )

    def holds(self, other: "Box") -> bool:
        return self.position <= other.position <= self.last


MAX_HREFS = 24
_MANY_LINKS = 12
_LONG_RUN = 100
_MAY_BE_FURNITURE = "nav, header, footer, " + ", ".join(
    f"[{name}*={word} i]" for name in ("class", "id") for word in ("menu", "nav", "footer")
)


def boxes_of(root: Node, whole: bool = True) -> list[Box]:
    """A box for each element that is shown, in page order.

    Unless `whole`, a large menu or footer is one box with nothing in it. On a shop's page those
    hold most of the elements.
    """
    tops = [each for each in root.children if isinstance(each, Element)]
    return _measured(root, tops, set() if whole else _large_furniture(root))


def boxes_in(top: Element) -> list[Box]:
    """As `boxes_of`, for one element and what it holds."""
    return _measured(top, [top], set())


def box_around(rows: list[Box]) -> Box:
    """One box for neighbouring elements. It has the first one's element and place."""
    box = Box(rows[0].element, rows[0].parent, rows[0].position)
    box.children, box.last, box.regions = rows, rows[-1].last, rows[0].regions
    for name in ("characters", "linked", "prose", "headings", "images", "prices", "dates"):
        setattr(box, name, sum(getattr(row, name) for row in rows))
    box.longest_link = max(row.longest_link for row in rows)
    box.hrefs = tuple(dict.fromkeys(href for row in rows for href in row.hrefs))[:MAX_HREFS]
    return box


def _measured(root: Node, tops: list[Element], closed: set[Element]) -> list[Box]:
    boxes: list[Box] = []
    waiting: list[tuple[Element, Box | None]] = [(each, None) for each in tops]
    while waiting:
        element, parent = waiting.pop()
        box = Box(element, parent, len(boxes))
        boxes.append(box)
        if parent:
            parent.children.append(box)
        if closed and element in closed:
            box.characters = box.linked = sum(map(len, element.stripped_strings))
            continue
        for child in reversed(element.children):
            if type(child) is Text:
                if text := child.data.strip():
                    box.characters += len(text)
                    box.has_own_text = True
                    if len(text) > _LONG_RUN:
                        box.prose += len(text)
                    elif len(text) < 60:
                        is_price, is_date = _sort_of_text(text)
                        box.prices += is_price
                        box.dates += is_date
            elif type(child) is Element and child.tag not in _UNSEEN:
                waiting.append((child, box))
    _add_up(boxes)
    _mark_regions(boxes, root)
    return boxes


@functools.lru_cache(maxsize=8192)
def _sort_of_text(text: str) -> tuple[bool, bool]:
    has_sign = text in _LONE_SIGNS or SYMBOL.search(text)
    is_price = has_sign or (may_hold_amount(text) and amount_spans(text))
    return bool(is_price), bool(_DATE.search(text))


def _large_furniture(root: Node) -> set[Element]:
    """Menus and footers with many links, where the page has many outside them too."""
    found: set[Element] = set()
    left = len(root.select("a"))
    inside: set[Element] = set()
    for element in root.select(_MAY_BE_FURNITURE):
        if element in inside:
            continue
        links = len(element.select("a"))
        if links < _MANY_LINKS:
            inside.update(element.select(_MAY_BE_FURNITURE))
        elif left - links >= _MANY_LINKS and element.select_one("main, [role=main], h1") is None:
            is_named = _regions_named(element.attr("class"), element.attr("id")) & (MENU | FOOTER)
            if element.tag in _BY_TAG or (is_named and not element.closest("main")):
                found.add(element)
                inside.update(element.select(_MAY_BE_FURNITURE))
                left -= links
    return found


def _add_up(boxes: list[Box]) -> None:
    """Give each box its own counts, and add them to its parent's."""
    for box in reversed(boxes):
        if box.tag in _COUNTED:
            _count_itself(box)
        if (parent := box.parent) is None:
            continue
        if box.last > parent.last:
            parent.last = box.last
        parent.images += box.images
        parent.dates += box.dates
        if box.characters:
            parent.characters += box.characters
            parent.prose += box.prose
            parent.linked += box.linked
            parent.headings += box.headings
            parent.prices += box.prices
        if hrefs := box.hrefs:
            if box.longest_link > parent.longest_link:
                parent.longest_link = box.longest_link
            if not parent.hrefs:
                parent.hrefs = hrefs
            elif hrefs != parent.hrefs:
                parent.hrefs = tuple(dict.fromkeys(hrefs + parent.hrefs))[:MAX_HREFS]


def _count_itself(box: Box) -> None:
    if box.tag == "a":
        href = (box.element.attr("href") or "").partition("#")[0]
        if href and not href.startswith("javascript:"):
            box.hrefs = (href,)
            box.linked = box.longest_link = box.characters
    elif box.tag == "img":
        box.images = 1
    elif box.tag == "time":
        box.dates = 1
    elif box.characters:
        box.headings = 1


@functools.lru_cache(maxsize=8192)
def _regions_named(classes: str | None, identity: str | None) -> int:
    names = f"{classes or ''} {identity or ''}"
    # A utility class such as md:top-[var(--header)] says nothing of the element's role.
    plain = " ".join(name for name in names.lower().split() if ":" not in name and "[" not in name)
    return sum(region for region, pattern in _BY_NAME.items() if pattern.search(plain))


def _mark_regions(boxes: list[Box], root: Node) -> None:
    # A wrapper of the main content may be named for what is beside it: "has-sidebar".
    main = next((box for box in boxes if box.tag == "main"), None)
    # Most elements have only a class, and one search is quicker than asking each for more.
    has_more = set(root.select(_MORE_THAN_A_CLASS))
    most = 0.7 * boxes[0].characters if boxes else 0
    for box in boxes:
        box.regions = regions = box.parent.regions if box.parent else 0
        if not box.characters:
            continue
        is_wrapper = (main and box.position <= main.position <= box.last) or box.tag in _ROOTS
        if box.element not in has_more:
            if box.classes and box.characters < most and not is_wrapper:
                box.regions = regions | _regions_named(box.classes, None)
            continue
        attr = box.element.attr
        role = attr("role") or ""
        if box.tag == "main" or role == "main":
            box.regions = MAIN
        elif not is_wrapper:
            box.regions |= _BY_TAG.get(box.tag, 0) | _BY_ROLE.get(role, 0)
            if box.characters < most:
                box.regions |= _regions_named(box.classes, attr("id"))
            style = attr("style") or ""
            if attr("hidden") is not None or "display:none" in style.replace(" ", ""):
                box.regions |= HIDDEN

"""What each element of a page holds and which regions it lies in, measured in one pass."""

import functools
import re

from fyke.content.dom import Element, Node, Text

# Regions, as bits. An element is in those of its ancestors too.
MENU, FOOTER, ASIDE, FILTERS, RELATED, CAROUSEL, HIDDEN, MAIN = (1 << bit for bit in range(8))

_UNSEEN = frozenset("head script style template noscript svg select iframe".split())
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_BY_TAG = {"nav": MENU, "header": MENU, "footer": FOOTER, "aside": ASIDE, "dialog": HIDDEN}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "banner", "tablist"), MENU),
    **{"contentinfo": FOOTER, "complementary": ASIDE, "dialog": HIDDEN},
}
_BY_NAME = {
    MENU: re.compile(r"menu|nav(?![aeo])|header|dropdown|crumb|pagination|flyout|masthead"),
    FOOTER: re.compile(r"footer"),
    ASIDE: re.compile(r"side-?bar|aside|rail\b"),
    FILTERS: re.compile(r"filter|facet|refine|swatch"),
    RELATED: re.compile(r"related|recommend|recently|popular|trending|upsell|faq|testimonial"),
    CAROUSEL: re.compile(r"carousel|slider|swiper|slick|splide|flickity"),
    HIDDEN: re.compile(r"modal|drawer|popup|cookie|consent|onetrust|mini-?cart|offcanvas"),
}
_AMOUNT = re.compile(
    r"[$€£¥₹₽₩₺₫฿₪₴]|\d\s?(?:kr|zł|Kč|Ft|lei|руб|円|元|원|[A-Z]{3}\b)"
    r"|\b(?:Rs|Rp|kr|[A-Z]{3})\.?\s?\d+[.,]\d|^(?:USD|EUR|GBP|CHF|kr|zł|円|元)$"
)
_DATE = re.compile(r"\b20\d\d\b|\bago\b")


class Box:
    """One element, with counts of what is inside it."""

    __slots__ = (
        "characters",
        "children",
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
        "regions",
        "tag",
    )

    def __init__(self, element: Element, parent: "Box | None", position: int) -> None:
        self.element, self.tag, self.parent = element, element.tag, parent
        self.children: list[Box] = []
        # Its own place in page order, and that of its last descendant.
        self.position = self.last = position
        # Characters of text, and how many of them are in links, and in the longest link.
        self.characters = self.linked = self.longest_link = 0
        self.has_own_text = False
        self.headings = self.images = self.prices = self.dates = self.regions = 0
        # The first few distinct addresses that it links to.
        self.hrefs: tuple[str, ...] = ()

    def holds(self, other: "Box") -> bool:
        return self.position <= other.position <= self.last


MAX_HREFS = 24
_MANY_LINKS = 12
_MAY_BE_FURNITURE = "nav, header, footer, " + ", ".join(
    f"[{name}*={word} i]" for name in ("class", "id") for word in ("menu", "nav", "footer")
)


def boxes_of(root: Node, whole: bool = True) -> list[Box]:
    """A box for each element that is shown, in page order.

    Unless `whole`, a large menu or footer is one box with nothing in it. On a shop's page those
    hold most of the elements.
    """
    boxes: list[Box] = []
    waiting: list[tuple[Element, Box | None]] = [
        (each, None) for each in root.children if isinstance(each, Element)
    ]
    closed = set() if whole else _large_furniture(root)
    while waiting:
        element, parent = waiting.pop()
        box = Box(element, parent, len(boxes))
        boxes.append(box)
        if parent:
            parent.children.append(box)
        if element in closed:
            box.characters = box.linked = sum(map(len, element.stripped_strings))
            continue
        for child in element.children[::-1]:
            if type(child) is Text:
                if text := child.data.strip():
                    box.characters += len(text)
                    box.has_own_text = True
                    if len(text) < 60:
                        is_price, is_date = _sort_of_text(text)
                        box.prices += is_price
                        box.dates += is_date
            elif type(child) is Element and child.tag not in _UNSEEN:
                waiting.append((child, box))
    for box in reversed(boxes):
        _add_up(box)
    _mark_regions(boxes)
    return boxes


@functools.lru_cache(maxsize=8192)
def _sort_of_text(text: str) -> tuple[bool, bool]:
    return bool(_AMOUNT.search(text)), bool(_DATE.search(text))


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


def _add_up(box: Box) -> None:
    tag = box.tag
    if tag == "a":
        href = (box.element.attr("href") or "").partition("#")[0]
        if href and not href.startswith("javascript:"):
            box.hrefs = (href,)
            box.linked = box.longest_link = box.characters
    elif tag == "img":
        box.images = 1
    elif tag == "time":
        box.dates = 1
    elif tag in _HEADINGS and box.characters:
        box.headings = 1
    if parent := box.parent:
        parent.last = max(parent.last, box.last)
        parent.characters += box.characters
        parent.linked += box.linked
        parent.headings += box.headings
        parent.images += box.images
        parent.prices += box.prices
        parent.dates += box.dates
        if box.hrefs:
            parent.longest_link = max(parent.longest_link, box.longest_link)
            both = tuple(dict.fromkeys(box.hrefs + parent.hrefs)) if parent.hrefs else box.hrefs
            parent.hrefs = both[:MAX_HREFS]


@functools.lru_cache(maxsize=8192)
def _regions_named(classes: str | None, identity: str | None) -> int:
    names = f"{classes or ''} {identity or ''}"
    # A utility class such as md:top-[var(--header)] says nothing of the element's role.
    plain = " ".join(name for name in names.lower().split() if ":" not in name and "[" not in name)
    return sum(region for region, pattern in _BY_NAME.items() if pattern.search(plain))


def _mark_regions(boxes: list[Box]) -> None:
    # A wrapper of the main content may be named for what is beside it: "has-sidebar".
    main = next((box for box in boxes if box.tag == "main"), None)
    for box in boxes:
        box.regions = box.parent.regions if box.parent else 0
        if not box.characters:
            continue
        attr = box.element.attr
        role = attr("role") or ""
        if box.tag == "main" or role == "main":
            box.regions = MAIN
        elif box.tag not in ("html", "body") and not (main and box.holds(main)):
            box.regions |= _BY_TAG.get(box.tag, 0) | _BY_ROLE.get(role, 0)
            if box.characters < 0.7 * boxes[0].characters:
                box.regions |= _regions_named(attr("class"), attr("id"))
            style = attr("style")
            if attr("hidden") is not None or (style and "display:none" in style.replace(" ", "")):
                box.regions |= HIDDEN

"""What the names and the state of the elements around a control say that it is part of."""

import re
from collections.abc import Iterator
from itertools import islice

from fyke.content import dom
from fyke.steps.page import ParsedPage

_NAMES = ("class", "id", "data-testid")
_NEXT_NAME = re.compile(r"(?<![a-z])(?:next|nxt|older|load.?more)|next(?![a-z])", re.I)
_TO_THE_END = re.compile(r"next[_-]?(?:end|last|all|10|2\.)", re.I)
_NAMED = (
    "[class*=next i], [id*=next i], [class*=older i], [class*=nxt i], [data-testid*=next i], "
    "a > img[src*=next i]"
)
_PAGER = re.compile(r"pagin|paging|pager|page.?(?:nav|link|num|list|item)|pages\b", re.I)
_OTHER_CONTROL = re.compile(
    r"carousel|slide|slick|swiper|splide|owl-|lightbox|calendar|datepicker|comments?-?(?:nav|pag)",
    re.I,
)
_BETWEEN_POSTS = re.compile(r"post-nav|next[_-]?(?:post|article|story|product)\b", re.I)
_CALENDAR = "table:is([id*=calendar i], [class*=calendar i])"
_BESIDE = re.compile(r"sidebar|comments|related|instagram|filter-|facet", re.I)
_HIDDEN = "[hidden], [style*='display:none' i], [style*='display: none' i]"
_PRODUCT = re.compile(r'"@type"\s*:\s*"Product"')
_POST = re.compile(r'"@type"\s*:\s*\[?\s*"(?:BlogPosting|NewsArticle|Article)"')


def names_of(element: dom.Node) -> str:
    if not isinstance(element, dom.Element):
        return ""
    return " ".join(filter(None, map(element.attr, _NAMES)))


def named_next(top: dom.Node) -> set[dom.Element]:
    """The controls that are, are in, or are alone in an element whose name says "next"."""
    found: set[dom.Element] = set()
    for each in top.select(_NAMED):
        names = f"{names_of(each)} {(each.attr('src') or '').rpartition('/')[2]}"
        if _NEXT_NAME.search(names) and not _TO_THE_END.search(names):
            control = each.closest("a, button, input")
            inner = each.select("a, button") if control is None else [control]
            found.update(inner if len(inner) == 1 else ())
    return found


def signs_around(control: dom.Element, reach: int = 4) -> Iterator[str]:
    """`reach` is how many elements, from the control outwards, may name another kind of control."""
    line = [control, *islice(control.ancestors, reach)]
    near = [each for each in line if isinstance(each, dom.Element) and each.tag != "body"]
    if any(_PAGER.search(f"{names_of(each)} {each.attr('aria-label')}") for each in near[:5]):
        yield "in a pager"
    names = " ".join(map(names_of, near[:reach]))
    if _OTHER_CONTROL.search(names) or control.closest(_CALENDAR) is not None:
        yield "in another control"
    if _BETWEEN_POSTS.search(names):
        yield "between posts"


def is_hidden(control: dom.Element) -> bool:
    return control.closest(_HIDDEN) is not None


def is_beside_the_content(control: dom.Element) -> bool:
    line = islice(control.ancestors, 8)
    return any(
        each.tag == "aside" or _BESIDE.search(names_of(each))
        for each in line
        if isinstance(each, dom.Element) and each.select_one("main, h1") is None
    )


def is_one_item(page: ParsedPage) -> bool:
    """Whether the page's markup calls it an article or a product."""
    return is_post(page) or _declares(page, "meta[property='og:type'][content*=product]", _PRODUCT)


def _declares(page: ParsedPage, meta: str, kind: re.Pattern[str]) -> bool:
    scripts = page.tree.select("script[type*='ld+json']")
    return page.tree.select_one(meta) is not None or any(kind.search(e.text) for e in scripts)


def is_post(page: ParsedPage) -> bool:
    """Whether the page's markup calls it a dated article, as a manual's seldom does."""
    return _declares(page, "meta[property='article:published_time']", _POST)

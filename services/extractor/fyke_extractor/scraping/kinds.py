"""Tells a product, a list and an article apart."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from fyke.content.article.main_content import find_main_content
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import find_next_page
from fyke_extractor.auto.article.byline import PROFILE_URL
from fyke_extractor.auto.list import finder_for
from fyke_extractor.auto.product.markup import jsonld_objects, types_of
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import AutoItem, AutoResult

# Above 0 in all, a page that has a list is read as one. scripts/fit_page_kinds.py prints these,
# from Murrough Foley's Web Content Extraction Benchmark (CC BY 4.0).
WEIGHTS = {
    "a start": -2.5,
    "a clear list": 1.6,
    "many items": -1.1,
    "most of its text in the list": 1.9,
    "long items": -1.8,
    "items that are links": 1.0,
    "items with prices": 1.2,
    "items with pictures": 0.1,
    "a table of data": 1.6,
    "a next page": 1.5,
    "long paragraphs": -0.4,
    "an article's markup": -1.4,
    "a thread's markup": -2.2,
    "a list's markup": 1.1,
    "a list's URL": 2.2,
    "a title in its URL": -2.0,
    "a front page": 0.9,
}

_ARTICLE_TYPES = frozenset("Article NewsArticle BlogPosting TechArticle Report Recipe".split())
_THREAD_TYPES = frozenset(("DiscussionForumPosting", "QAPage"))
_LIST_TYPES = frozenset(("CollectionPage", "SearchResultsPage", "Blog"))
_LIST_PATH = re.compile(
    r"/(?:collections?|categor\w+|tags?|search|shop|c|page|archives?|browse)(?:/|$)"
)
# As phpBB, vBulletin and MyBB write it.
_THREAD_URL = re.compile(r"/(?:viewtopic|showthread)\.php|/thread-\d+")
_LONG_PARAGRAPH = 200
_SMALL_PAGE_BYTES = 10_000


class PageKind(NamedTuple):
    """A key of `fyke.model.auto.KINDS`, and why it suits the page."""

    name: str
    reason: str


def kind_of(page: ParsedPage) -> PageKind:
    if page.kind != "html":
        return PageKind("list", f"the page is {page.kind.upper()}")
    if (product := read_as("product", page)).items:
        return PageKind("product", product.reason)
    if _THREAD_URL.search(page.url):
        return PageKind("article", "it has a forum thread's URL")
    found = read_as("list", page)
    if not (features := list_features(page, found)):
        return PageKind("article", "it is no product's page, and has no list")
    if _are_posts(found.items):
        return PageKind("article", "its items are dated posts, which link only to their authors")
    if _is_only_a_list(page, features):
        return PageKind("list", "it has little but its list")
    points = {name: WEIGHTS[name] * value for name, value in features.items()}
    side = 1 if sum(points.values()) > 0 else -1
    points.pop("a start")
    signs = sorted(
        (name for name in points if side * points[name] > 0), key=lambda n: -side * points[n]
    )
    reason = f"it has {', '.join(signs[:3]) or 'no strong sign of another kind'}"
    return PageKind("list" if side > 0 else "article", reason)


def _are_posts(items: Sequence[AutoItem]) -> bool:
    """A list of members has no dates, or has their names for titles."""

    def is_post(item: AutoItem) -> bool:
        url, date, title = (item.values.get(name) for name in ("url", "date", "title"))
        is_signed = url and date and date.value and PROFILE_URL.search(url.value or "")
        return bool(is_signed and title and len((title.value or "").split()) > 2)

    return sum(map(is_post, items)) > len(items) / 2


def _is_only_a_list(page: ParsedPage, features: dict[str, float]) -> bool:
    """Data tables and bare lists of links, of which the weights have seen almost none."""
    if features["long paragraphs"]:
        return False
    is_bare = len(page.body) < _SMALL_PAGE_BYTES and features["items that are links"] > 0.8
    return bool(features["a table of data"]) or (
        is_bare and features["most of its text in the list"] > 0.5
    )


def list_features(page: ParsedPage, found: AutoResult) -> dict[str, float]:
    """What speaks for and against the page being its list. Empty if it has no list."""
    tree = page.tree
    if not found.items:
        return {}
    main = finder_for(page).likeliest()
    content = find_main_content(tree, page.url)
    text = len(content.text) if content else 0
    paragraphs = [len(each.text) for each in content.tree.select("p, pre")] if content else []
    prose = sum(each for each in paragraphs if each > _LONG_PARAGRAPH)
    in_items = [sum(map(len, e.node.stripped_strings)) for e in found.items if e.node is not None]
    types = {name for each in jsonld_objects(tree) for name in types_of(each)}
    path = urlsplit(page.url).path.lower() if page.url.startswith("http") else ""

    def share_with(name: str) -> float:
        values = (item.values.get(name) for item in found.items)
        return sum(bool(each and each.value) for each in values) / len(found.items)

    return {
        "a start": 1,
        "a clear list": max(-1, min(main.score, 8)) / 4 if main else 0,
        "many items": math.log2(min(len(found.items), 64)) / 4,
        "most of its text in the list": min(1, sum(in_items) / (text + 1)),
        "long items": min(1, sum(in_items) / len(found.items) / 1000),
        "items that are links": share_with("url"),
        "items with prices": share_with("price"),
        "items with pictures": share_with("image"),
        "a table of data": found.items[0].is_row and sum(in_items) > text / 2,
        "a next page": find_next_page(page) is not None,
        "long paragraphs": math.log2(1 + min(prose, 8000) / 500) / 2,
        "an article's markup": bool(types & _ARTICLE_TYPES),
        "a thread's markup": bool(types & _THREAD_TYPES)
        or bool(tree.select_one("[itemtype*=Discussion], [itemtype*=Question]")),
        "a list's markup": bool(types & _LIST_TYPES),
        "a list's URL": bool(_LIST_PATH.search(path)),
        "a title in its URL": path.rstrip("/").rpartition("/")[2].count("-") >= 3,
        "a front page": path == "/",
    }

"""Tells a list from an article, on a page that is no product's."""

import math
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from fyke.content.article.main_content import find_main_content
from fyke.content.article.marked import marked_content
from fyke.content.article.notices import notice_kind
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import find_next_page
from fyke.steps.pagination.surroundings import is_post
from fyke_extractor.auto.article.byline import PROFILE_URL
from fyke_extractor.auto.list_choice import finder_for
from fyke_extractor.auto.product.markup import jsonld_objects, types_of
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import AutoItem, AutoResult

# Above 0 in all, a page that has a list is read as one. scripts/fit_page_kinds.py prints these,
# from Murrough Foley's Web Content Extraction Benchmark (CC BY 4.0).
WEIGHTS = {
    "a start": -1.2,
    "a clear list": 1.4,
    "most of its text in links": 1.6,
    "items with prices": 1.8,
    "a table of data": 2.0,
    "a next page": 1.6,
    "a choice of sort order": 2.3,
    "a list's markup": 1.0,
    "a list's URL": 1.8,
    "a front page": 1.1,
    "long sections": -2.2,
    "running text beside the list": -0.7,
    "an article's markup": -1.0,
    "a thread's markup": -2.1,
    "a title in its URL": -1.7,
    "a long headline": -1.8,
}

_ARTICLE_TYPES = frozenset("Article NewsArticle BlogPosting TechArticle Report Recipe".split())
_THREAD_TYPES = frozenset(("DiscussionForumPosting", "QAPage"))
_LIST_TYPES = frozenset(("CollectionPage", "SearchResultsPage", "Blog"))
_LIST_URL = re.compile(
    r"/(?:collections?|(?:product-)?categor\w+|tags?|sections?|search|shop|c|page|archives?|browse)"
    r"(?:[/?]|$)|/(?:blog|news|articles|products|events|jobs|forums?|topics?/[a-z-]+)/?(?:\?|$)"
    r"|category:|special:|[?&](?:paged?|cat|q|s|search|start)="
)
_FEW_ITEMS = 8
# As phpBB, vBulletin and MyBB write it.
_THREAD_URL = re.compile(r"/(?:viewtopic|showthread)\.php|/thread-\d+")
_SORT_CONTROL = (
    "select:is([name*=sort i], [id*=sort i], [name*=order i]), "
    "[class*=sort-by i], [class*=sortby i], [class*=sort_by i]"
)
_WIKI_INDEX = "body:is(.ns-special, .ns-14), .mw-category"
_WIKI_LIST_URL = re.compile(r"/(?:List[aes]?|Lijst|Index)_")
_SMALL_PAGE_BYTES = 10_000


def judge(page: ParsedPage) -> tuple[str, str]:
    """The kind, and why it suits the page."""
    if _THREAD_URL.search(page.url):
        return "article", "it has a forum thread's URL"
    found = read_as("list", page)
    if not (features := list_features(page, found)):
        return "article", f"it is no product's page, and {found.reason}"
    if len(found.items) < _FEW_ITEMS and (notice := _notice_of(page)):
        # Its few links are not what the user came for, and the article's reader says why.
        return "article", f"it is {notice}"
    if _are_posts(found.items):
        return "article", "its items are dated posts, which link only to their authors"
    if _is_only_a_list(page, features):
        return "list", "it has little but its list"
    points = {name: WEIGHTS[name] * value for name, value in features.items()}
    side = 1 if sum(points.values()) > 0 else -1
    if side > 0 and (system := _writing_system(page, features)):
        return "article", f"it is a page of text that {system} made"
    points.pop("a start")
    signs = sorted(
        (name for name in points if side * points[name] > 0), key=lambda n: -side * points[n]
    )
    reason = f"it has {', '.join(signs[:3]) or 'no strong sign of another kind'}"
    return "list" if side > 0 else "article", reason


def _writing_system(page: ParsedPage, features: dict[str, float]) -> str:
    """A wiki's or a manual's lists, such as its references, are parts of its text."""
    is_index = _WIKI_LIST_URL.search(page.url) or page.tree.select_one(_WIKI_INDEX)
    if is_index or features["a table of data"] or features["a list's URL"]:
        return ""
    marked = marked_content(page.tree)
    return marked[1] if marked else ""


def _can_be_sorted(page: ParsedPage) -> bool:
    """A link to another site's sorted list, as among an article's sources, does not count."""
    links = page.tree.select("a[href*='sort=']")
    urls = filter(None, (absolute_url(each.attr("href") or "", page) for each in links))
    host = urlsplit(page.base).hostname
    is_linked = any(urlsplit(url).hostname == host for url in urls)
    return is_linked or page.tree.select_one(_SORT_CONTROL) is not None


def _notice_of(page: ParsedPage) -> str:
    content = find_main_content(page.tree, page.url)
    return notice_kind(page.tree, content.text, page.url) if content else ""


def _are_posts(items: Sequence[AutoItem]) -> bool:
    """A list of members has no dates, or has their names for titles."""

    def is_post(item: AutoItem) -> bool:
        url, date, title = (item.values.get(name) for name in ("url", "date", "title"))
        is_signed = url and date and date.value and PROFILE_URL.search(url.value or "")
        return bool(is_signed and title and len((title.value or "").split()) > 2)

    return sum(map(is_post, items)) > len(items) / 2


def _is_only_a_list(page: ParsedPage, features: dict[str, float]) -> bool:
    """Data tables and bare lists of links, of which the weights have seen almost none."""
    if features["running text beside the list"] > 0.3:
        return False
    is_bare = len(page.body) < _SMALL_PAGE_BYTES and features["most of its text in links"] > 0.4
    return bool(features["a table of data"]) or is_bare


def list_features(page: ParsedPage, found: AutoResult) -> dict[str, float]:
    """What speaks for and against the page being its list. Empty if it has no list."""
    finder, tree = finder_for(page), page.tree
    if not found.items or not (main := finder.likeliest()):
        return {}
    types = {name for each in jsonld_objects(tree) for name in types_of(each)}
    address = urlsplit(page.url.lower() if page.url.startswith("http") else "")
    heading = tree.select_one("h1")
    share = main.features["share of the text"] ** 2
    length = sum(box.characters for box in main.boxes) / len(main.boxes)

    def share_with(name: str) -> float:
        values = (item.values.get(name) for item in found.items)
        return sum(bool(each and each.value) for each in values) / len(found.items)

    return {
        "a start": 1,
        "a clear list": max(-1, min(main.score, 8)) / 4,
        "most of its text in links": share * share_with("url"),
        "items with prices": share_with("price"),
        "a table of data": found.items[0].is_row and share > 0.4,
        "a next page": find_next_page(page) is not None,
        "a choice of sort order": _can_be_sorted(page),
        "a list's markup": bool(types & _LIST_TYPES),
        "a list's URL": bool(_LIST_URL.search(f"{address.path}?{address.query}")),
        "a front page": address.path == "/",
        "long sections": min(1, length / 1000),
        "running text beside the list": math.log2(
            1 + min(sum(finder.prose_around(main)), 8000) / 500
        )
        / 2,
        "an article's markup": bool(types & _ARTICLE_TYPES) or is_post(page),
        "a thread's markup": bool(types & _THREAD_TYPES)
        or bool(tree.select_one("[itemtype*=Discussion], [itemtype*=Question]")),
        "a title in its URL": address.path.rstrip("/").rpartition("/")[2].count("-") >= 3,
        "a long headline": min(len(heading.text.split()), 12) / 12 if heading else 0,
    }

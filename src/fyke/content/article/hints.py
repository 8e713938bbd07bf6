"""What a page says of its own kind, which decides whether replies and prices are its content."""

from typing import NamedTuple

from fyke.content import dom

_TYPES = (
    ('Article"', 'BlogPosting"'),
    ('"Product"', '"ProductGroup"'),
    ('"CollectionPage"', '"ItemList"'),
    ('"DiscussionForumPosting"', '"QAPage"'),
)
_THREAD = (
    "[itemtype]:is([itemtype*=DiscussionForumPosting], [itemtype*=QAPage], [itemtype*=Question])"
)
_FORUM_WORDS = ("forum", "thread", "topic", "/t/", "question", "discuss", "community", "/comments/")
_LIST_WORDS = ("/collections/", "/categor", "/c/", "/shop", "/tag", "/search", "/browse")
_PRODUCT_WORDS = ("/product/", "/products/", "/p/", "/dp/", "/itm/")
_ARTICLE_WORDS = ("/blog/", "/news/", "/article", "/20", "/post")
_DESCRIPTIONS = 'meta[name=description], meta[property="og:description"]'
_OPEN_GRAPH = {"article": 1, "website": -1, "product": -2}


class PageHints(NamedTuple):
    """What is known of a page besides its body."""

    url: str
    signs: tuple[float, ...]
    # Its descriptions and the start of its JSON-LD, which often quote the main content.
    summary: str
    # Whether it calls itself a story, a product, a collection or a thread. Manuals do not.
    is_typed: bool


def page_hints(node: dom.Node, url: str) -> PageHints:
    data = "".join(script.text for script in node.select('script[type="application/ld+json"]'))
    meta = node.select_one('meta[property="og:type"]')
    kind = (meta and meta.attr("content")) or ""
    url = url.lower().partition("?")[0]
    declared = (
        *(any(name in data for name in names) for names in _TYPES),
        node.select_one(_THREAD) is not None,
        node.select_one('meta[property="article:published_time"]') is not None,
    )
    signs = (
        *declared,
        _OPEN_GRAPH.get(kind.partition(".")[0], 0),
        *(
            any(word in url for word in words)
            for words in (_FORUM_WORDS, _LIST_WORDS, _PRODUCT_WORDS, _ARTICLE_WORDS)
        ),
        url.rstrip("/").rpartition("/")[2].count("-") if url else -1,
    )
    descriptions = (each.attr("content") or "" for each in node.select(_DESCRIPTIONS))
    return PageHints(url, signs, " ".join((*descriptions, data[:3000])), any(declared))

"""Judges whether a page is about one product."""

import re
from collections.abc import Iterator
from itertools import islice

from fyke.content import dom
from fyke_extractor.auto.product import markup, prices
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.layout import ProductLayout, likeness, words_of
from fyke_extractor.auto.product.shown_prices import MANY

# Points for each sign that a page has. With LEAST, it is a product's page.
WEIGHTS = {
    "a product in its markup": 1.5,
    "a declared price": 2.0,
    "a product's Open Graph type": 2.0,
    "a heading named as a product's": 1.0,
    "a price by the heading": 2.0,
    "a price": 0.7,
    "one price right under the heading": 1.0,
    "a former price": 0.7,
    "a buy button": 1.5,
    "a price before that button": 0.5,
    "words about stock": 0.7,
    "a product code": 1.4,
    "an article number": 1.0,
    "a product's URL": 1.0,
    "the markup of another kind of page": -2.6,
    "the URL of another kind of page": -2.0,
    "only other products' prices": -2.0,
    "many prices alike": -2.5,
}
LEAST = 3.0

_PRODUCT_PATH = re.compile(
    r"/(?:produ[ck]?t[eos]?|produit|prodotto|p|pdp?|[di]p|item|itm|listing)[/-][^/]|[-_/]p-?\d{4}"
)
_OTHER_PATH = re.compile(
    r"/(?:collections?|categor\w+|product-category|search|tags?|blogs?|news|pricing)(?:/|$)"
    r"(?!.*products?/)"
)
_OTHER_TYPES = frozenset(
    "Article NewsArticle BlogPosting CollectionPage SearchResultsPage DiscussionForumPosting QAPage"
    " Recipe".split()
)


def is_product_page(found: ProductEvidence) -> tuple[bool, list[str]]:
    """The answer, and the signs that it rests on."""
    signs = [sign for sign, holds in (*_in_markup(found), *_in_text(found)) if holds]
    return sum(WEIGHTS[sign] for sign in signs) >= LEAST, signs


def _in_markup(found: ProductEvidence) -> Iterator[tuple[str, object]]:
    name = found.jsonld.text("name") if found.jsonld else ""
    is_its_own = (name and found.declared_prices) or likeness(words_of(name), found.titles) > 0.4
    yield "a product in its markup", found.microdata or is_its_own
    yield "a declared price", found.declared_prices
    kind = found.open_graph.text("@type").lower()
    yield "a product's Open Graph type", "product" in kind and "group" not in kind
    others = any(markup.types_of(each) & _OTHER_TYPES for each in found.objects)
    yield "the markup of another kind of page", others or "group" in kind
    path = found.address.partition("?")[0].lower()
    yield "a product's URL", _PRODUCT_PATH.search(path)
    yield "the URL of another kind of page", _OTHER_PATH.search(path)


def _in_text(found: ProductEvidence) -> Iterator[tuple[str, object]]:
    layout, points = found.layout, found.prices.shown_points
    if (heading := layout.heading) is not None:
        names = " ".join(map(layout.names_of, [heading, *heading.select("*")[:3]]))
        yield "a heading named as a product's", re.search("product (?:title|name)", names)
    yield "a price by the heading", points >= 2
    yield "a price", prices.LEAST <= points < 2
    yield "a former price", points >= 2 and found.prices.old_price.value
    yield "a buy button", found.button
    chosen = (each for each in found.shown_prices if each.element == found.prices.price.node)
    yield "a price before that button", any("before the buy button" in e.signs for e in chosen)
    yield "words about stock", found.stock
    codes = {each.text for each in found.labelled if each.kind in ("sku", "gtin")}
    has_code = 0 < len(codes) < MANY
    yield "a product code", has_code
    yield "an article number", has_code and any(each.kind == "sku" for each in found.labelled)
    after = [
        bool(each.signs & {"elsewhere", "in a link"})
        for each in found.shown_prices
        if each.position > layout.start and "another amount" not in each.signs
    ]
    # A product that is sold out may have no price of its own.
    is_sold_out = found.stock is not None and found.stock.value == "OutOfStock"
    listed = points < 0 and len(after) >= MANY and all(after[:4])
    is_identified = (
        has_code or found.declared_prices or found.script or (found.jsonld and found.button)
    )
    yield "only other products' prices", listed and not is_sold_out and not is_identified
    if (node := found.prices.price.node) is not None and not found.declared_prices:
        look = _look(layout, node)
        own = (each for each in found.shown_prices if "elsewhere" not in each.signs)
        alike = {each.amount for each in own if _look(layout, each.element) == look}
        yield "many prices alike", len(alike) >= 4
        gap = (
            next(each.position for each in found.shown_prices if each.element == node)
            - layout.start
        )
        is_under = heading is not None and heading.tag == "h1" and 0 <= gap <= 4
        yield "one price right under the heading", is_under and points >= 2 and len(alike) == 1


def _look(layout: ProductLayout, element: dom.Element) -> list[tuple[str, str | None]]:
    return [(each.tag, each.attr("class")) for each in islice(layout.branch(element), 2)]

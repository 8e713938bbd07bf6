"""Judges whether a page is about one product."""

import re
from collections.abc import Iterator
from itertools import islice

from fyke.content import dom
from fyke_extractor.auto.product import markup, stock_words
from fyke_extractor.auto.product.elsewhere import kind_of
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.heading import likeness, words_of
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.structure.prices.texts import LINK

# Points for each sign that a page has. scripts/fit_product_signs.py prints them, from Zyte's
# product pages and Murrough Foley's Web Content Extraction Benchmark (CC BY 4.0).
WEIGHTS = {
    "a product in its markup": 0.1,
    "a declared price": 0.4,
    "a product's Open Graph type": 0.2,
    "a product's URL": 2.4,
    "a number in its URL": 1.9,
    "a heading named as a product's": 1.3,
    "its heading in a product's box": 0.9,
    "pictures named as the heading is": 1.6,
    "a price": 1.2,
    "a price that stands alone": 1.3,
    "an element named as a price": 1.2,
    "a price right by the heading": 2.0,
    "a buy button": 2.1,
    "that button near the heading": 1.9,
    "a cart's form": 0.6,
    "a field for the quantity": 0.4,
    "words about stock": 1.2,
    "a product code": 2.0,
    "an article number": 1.0,
    "the markup of another kind of page": -1.0,
    "an article's Open Graph type": -2.1,
    "the URL of another kind of page": -2.3,
    "a front page's URL": -2.0,
    "its heading in a post's or a list's box": -1.5,
    "a next page": -2.4,
    "a choice of order": -1.4,
    "prices that each have a link or button": -1.4,
    "many prices alike": -2.8,
    "many rates or fees": -0.2,
}
LEAST = 4.8

_DECLARED = frozenset(
    ("a product in its markup", "a declared price", "a product's Open Graph type")
)
_OTHER_KIND = frozenset(
    ("the markup of another kind of page", "the URL of another kind of page", "a front page's URL")
)
_OF_A_LIST = frozenset(
    (
        "a next page",
        "a choice of order",
        "prices that each have a link or button",
        "many prices alike",
    )
)
_IDENTIFIED = frozenset(("a product's URL", "a product code", "a heading named as a product's"))
_PRODUCT_PATH = re.compile(
    r"/(?:produ[ck]?t[eos]?|productos|produtos|produit|prodotto|p|pdp?|[di]p|item|itm|listing|goods"
    r"|urun|tovar|artikel|oferta|annonce|anuncio)[/-][^/]|[-_/]p-?\d{4}|[-_]p[-_][a-z]{0,5}\d|/p$"
    r"|product[_-]?(?:info|details?|view)|(?:goods|item)[_-]?(?:details?|view)"
)
_PRODUCT_QUERY = re.compile(r"\b(?:(?:products?|item|goods)_?(?:id|no)|id_product|sku)=")
_OTHER_PATH = re.compile(
    r"/(?:collections?|categor\w+|product-category|search|browse|tags?|blogs?|news|pricing|forums?"
    r"|threads?|topics?|questions|docs|services?)(?:/|$)(?!.*products?/)"
)
_FRONT_PATH = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?){0,2}/(?:index\.\w+)?")
_OTHER_TYPES = frozenset(
    "Article NewsArticle BlogPosting CollectionPage SearchResultsPage DiscussionForumPosting QAPage"
    " Recipe".split()
)
_PRODUCT_BOX = re.compile(r"\b(?:produ[ck]t[oe]?|produit|pdp|item|goods)\b")
_OTHER_BOX = re.compile(r"\b(?:post|blog|article|hero|banner|collection|category)\b")
_CART = re.compile("cart|basket|warenkorb|panier|carr[ie]", re.IGNORECASE)
_QUANTITY = re.compile("qty|quant|menge|cantidad|anzahl", re.IGNORECASE)
_ORDER = "select:is([name*=sort i], [id*=sort i], [class*=sort i], [name*=order i])"
_NOT_ALONE = frozenset(("in a sentence", "perhaps a measure", "in a link"))

_MANY_CODES = 6

_Signs = Iterator[tuple[str, object]]


def is_product_page(found: ProductEvidence) -> tuple[bool, list[str]]:
    """The answer, and the signs that it rests on."""
    signs = [sign for sign, holds in _in_markup(found) if holds]
    is_declared = not _DECLARED.isdisjoint(set(signs) - {"a declared price"})
    has_own_price = any(each.name == "price" for each in found.declared_prices)
    is_plain = is_declared and _OTHER_KIND.isdisjoint(signs)
    is_titled = found.layout.heading is None or found.layout.heading.tag == "h1"
    if is_plain and has_own_price and is_titled:
        return True, signs
    signs = signs_of(found)
    # A category may declare itself a product, or declare one of its own.
    if is_declared and _OF_A_LIST.isdisjoint(signs):
        # A product's URL may start with its category's.
        is_confirmed = has_own_price and "a price right by the heading" in signs
        is_confirmed &= _OTHER_KIND.intersection(signs) == {"the URL of another kind of page"}
        if is_confirmed or (is_plain and (found.declared_prices or found.button)):
            return True, signs
    # Such a page has lost most of its signs along with its price and its button.
    is_withdrawn = found.prices.is_withheld or (found.stock and found.stock.is_sold_out)
    is_identified = "an article number" in signs or "a product's URL" in signs
    if is_withdrawn and is_identified and (_OF_A_LIST | _OTHER_KIND).isdisjoint(signs):
        return True, [*signs, "a notice in place of an offer"]
    if _DECLARED.isdisjoint(signs):
        # With no markup, a page must offer something, and only one thing.
        identified = len(_IDENTIFIED.intersection(signs))
        is_list = "prices that each have a link or button" in signs and not identified
        has_amount = found.prices.price.value or found.prices.likeliest
        offers = has_amount or found.stock or identified + bool(found.button) > 1
        if is_list or not offers:
            return False, signs
    return sum(WEIGHTS[sign] for sign in signs) >= LEAST, signs


def signs_of(found: ProductEvidence) -> list[str]:
    sources = (_in_markup, _in_heading, _in_prices, _in_controls)
    return [sign for source in sources for sign, holds in source(found) if holds]


def _in_markup(found: ProductEvidence) -> _Signs:
    name = found.jsonld.text("name") if found.jsonld else ""
    is_its_own = (name and found.declared_prices) or likeness(words_of(name), found.titles) > 0.4
    yield "a product in its markup", found.microdata or is_its_own
    yield "a declared price", found.declared_prices
    kind = found.open_graph.text("@type").lower()
    yield "a product's Open Graph type", "product" in kind and "group" not in kind
    yield "an article's Open Graph type", kind == "article"
    others = any(markup.types_of(each) & _OTHER_TYPES for each in found.objects)
    yield "the markup of another kind of page", others or "group" in kind
    path, _, query = found.address.lower().partition("?")
    is_asked_for = _PRODUCT_QUERY.search(query)
    yield "a product's URL", _PRODUCT_PATH.search(path) or is_asked_for
    yield "a number in its URL", re.search(r"\d{5}", path) or re.search(r"id=\d{3}", query)
    yield "the URL of another kind of page", _OTHER_PATH.search(path)
    yield "a front page's URL", _FRONT_PATH.fullmatch(path) and not is_asked_for


def _in_heading(found: ProductEvidence) -> _Signs:
    layout = found.layout
    if (heading := layout.heading) is None:
        return
    names = " ".join(map(layout.names_of, [heading, *heading.select("*")[:3]]))
    yield "a heading named as a product's", re.search("product (?:title|name)", names)
    boxes = (each for each in islice(heading.ancestors, 5) if type(each) is dom.Element)
    around = " ".join(map(layout.names_of, boxes))
    yield "its heading in a product's box", _PRODUCT_BOX.search(around)
    yield "its heading in a post's or a list's box", _OTHER_BOX.search(f"{around} {names}")
    yield "pictures named as the heading is", len(list(islice(layout.own_pictures(), 2))) == 2


def _in_prices(found: ProductEvidence) -> _Signs:
    layout, shown = found.layout, found.shown_prices
    yield "many rates or fees", sum("another amount" in each.signs for each in shown) >= 3
    if (best := found.prices.likeliest) is None:
        return
    yield "a price", True
    yield "a price that stands alone", not best.signs & _NOT_ALONE
    yield "an element named as a price", "named a price" in best.signs
    is_close = layout.heading is not None and -3 <= best.position - layout.start <= 8
    yield "a price right by the heading", is_close
    look = _look(layout, best.element)
    own = (each for each in shown if "former" not in each.signs)
    alike = [each for each in own if _look(layout, each.element) == look]
    yield "many prices alike", len({each.amount for each in alike}) >= 4
    others = [each for each in alike if each.amount != best.amount]
    is_listed = others and _are_two_items(layout, best.element, others[0].element)
    yield "prices that each have a link or button", is_listed


def _are_two_items(layout: ProductLayout, one: dom.Element, other: dom.Element) -> bool:
    """Whether the amounts are in boxes alike, side by side, each with its own name and action."""
    for boxes in zip(layout.branch(one), layout.branch(other), strict=False):
        if boxes[0].parent == boxes[1].parent and boxes[0] != boxes[1]:
            return kind_of(boxes[0]) == kind_of(boxes[1]) and all(map(_has_action, boxes))
    return False


def _has_action(box: dom.Element) -> bool:
    if box.matches(LINK) or box.select_one(LINK) is not None:
        return True
    return any(stock_words.BUY.search(each.text[:200].lower()) for each in box.select("button")[:3])


def _in_controls(found: ProductEvidence) -> _Signs:
    layout, tree = found.layout, found.layout.tree
    yield "a buy button", found.button
    place = found.button.position if found.button else None
    yield "that button near the heading", place is not None and -10 <= place - layout.start <= 80
    carts = sum(bool(_CART.search(form.attr("action") or "")) for form in tree.select("form"))
    yield "a cart's form", 0 < carts < 5
    fields = (*tree.select("input")[:100], *tree.select("select")[:30])
    quantities = (e for e in fields if _QUANTITY.search(f"{e.attr('name')} {e.attr('id')}"))
    yield "a field for the quantity", not all(map(layout.is_elsewhere, quantities))
    yield "words about stock", found.stock
    codes = {each.text for each in found.labelled if each.kind in ("sku", "gtin")}
    has_code = 0 < len(codes) < _MANY_CODES
    yield "a product code", has_code
    yield "an article number", has_code and any(each.kind == "sku" for each in found.labelled)
    yield "a next page", tree.select_one("link[rel=next]") or tree.select_one("a[rel=next]")
    yield "a choice of order", tree.select_one(_ORDER)


def _look(layout: ProductLayout, element: dom.Element) -> list[tuple[str, str | None]]:
    return [(each.tag, each.attr("class")) for each in islice(layout.branch(element), 2)]

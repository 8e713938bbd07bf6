"""What a page declares about its product, in JSON-LD, microdata, RDFa and Open Graph."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from fyke.content import dom
from fyke.content.strings import machine_text
from fyke.content.structured import JSON_LD, Item, microdata_items, parse_jsonld
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.product import rdfa
from fyke_extractor.auto.product.heading import likeness, words_of
from fyke_extractor.auto.product.layout import ProductLayout

PRODUCT_TYPES = frozenset(
    "Product ProductGroup ProductModel IndividualProduct SomeProducts Vehicle Car".split()
)
# These are products only where they are on offer.
_SOLD_TYPES = frozenset("Book VideoGame Movie MusicAlbum Event MusicEvent TheaterEvent".split())
# What is under these is another product.
_OTHER_PRODUCTS = frozenset(
    "isSimilarTo isRelatedTo isAccessoryOrSparePartFor isConsumableFor hasVariant itemListElement"
    " hasOfferCatalog makesOffer".split()
)
_SHARED_BY_OFFERS = ("priceCurrency", "availability", "sku")
_MAX_OFFERS = 200
_MAX_SCOPES = 50
_PRODUCT_SCOPES = (
    "[itemscope]:is([itemtype*='/Product' i], [itemtype$='/Book'], [itemtype$='/Car'])"
    ":not([itemprop=model], [itemprop=hasVariant], [itemprop^=is])"
)
_LOOSE_PROPERTIES = ", ".join(
    f"[itemprop={name}]"
    for name in "price priceCurrency availability sku productID identifier".split()
)
# Shops write these in any case, and data-vocabulary.org has names of its own.
_KEYS = {
    name.lower(): name
    for name in "name sku mpn productID brand image description offers price lowPrice"
    " priceCurrency availability".split()
} | {"offerdetails": "offers", "currency": "priceCurrency"}


@dataclass
class DeclaredProduct:
    """One syntax's account of the product, in schema.org's terms."""

    syntax: str
    item: Item
    # The offer of the variant that the URL asks for comes first.
    offers: list[Item] = field(default_factory=list)
    # Whether the URL, or there being no other, singles the first offer out.
    is_exact: bool = True

    def text(self, name: str) -> str:
        return text_of(self.item.get(name))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(value: Any) -> str:
    """A property's first value. An item, such as a Brand, stands for its name."""
    value = next(iter(listed(value)), None)
    if isinstance(value, dict):
        value = next(iter(listed(value.get("name") or value.get("@value"))), None)
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def types_of(item: Item) -> set[str]:
    names = (each for each in listed(item.get("@type")) if isinstance(each, str) and each)
    return {name[:1].upper() + name[1:] for each in names for name in [_local_name(each)]}


def _local_name(name: str) -> str:
    return name.rpartition("/")[2].rpartition(":")[2]


def _with_plain_keys(item: Item) -> Item:
    return {_KEYS.get(_local_name(key).lower(), key): value for key, value in item.items()}


def _objects_in(roots: list[Any]) -> Iterator[Item]:
    """Outermost first."""
    waiting = list(roots)
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            yield value
            waiting += (
                each
                for name, each in value.items()
                if type(each) in (dict, list) and name not in _OTHER_PRODUCTS
            )


def is_product(item: Item) -> bool:
    types = types_of(item)
    return bool(types & PRODUCT_TYPES or (types & _SOLD_TYPES and item.get("offers")))


def from_jsonld(items: list[Item], titles: list[set[str]], url: str) -> DeclaredProduct | None:
    """The product that is named as the page is. Shops often describe it in several blocks."""
    found = [each for each in items if is_product(each)]
    # An offer with a name may be all that there is.
    found = found or [
        {"name": each["name"], "offers": each}
        for each in items
        if each.get("@type") == "Offer"
        and likeness(words_of(text_of(each.get("name"))), titles) > 0.7
    ]
    products = list(map(_with_plain_keys, found))
    scores = [likeness(words_of(text_of(each.get("name"))), titles) for each in products]
    if not products or (max(scores) < 0.4 and len({text_of(p.get("name")) for p in products}) > 1):
        return None
    best = max(scores)
    same = [each for each, score in zip(products, scores, strict=True) if score == best]
    same.sort(key=lambda each: not (each.get("offers") or each.get("hasVariant")))
    merged = {name: value for each in reversed(same) for name, value in each.items() if value}
    if len({each.get("sku") for each in same if isinstance(each.get("sku"), str)}) > 1:
        # One block for each size or colour.
        merged = {
            k: v for k, v in merged.items() if not k.startswith(("sku", "gtin", "mpn", "offers"))
        }
        merged["hasVariant"] = same
    # An offer may also hold its product, and not the other way round.
    own = {id(each) for each, score in zip(found, scores, strict=True) if score == best}
    holders = (each for each in items if id(each.get("itemOffered")) in own)
    merged.setdefault("offers", list(holders))
    by_id = {each["@id"]: each for each in items if len(each) > 1 and type(each.get("@id")) is str}
    for name in ("offers", "brand", "image"):
        merged[name] = [
            by_id.get(text_of(each.get("@id")), each)
            if type(each) is dict and len(each) == 1
            else each
            for each in listed(merged.get(name))
        ]
    return _with_offers("JSON-LD", merged, url)


def _offers_of(item: Item) -> Iterator[Item]:
    for offer in listed(item.get("offers"))[:_MAX_OFFERS]:
        if isinstance(offer, dict):
            offer = _with_plain_keys(offer)
            shared = {k: v for k, v in offer.items() if k in _SHARED_BY_OFFERS}
            inner = [each for each in listed(offer.get("offers")) if isinstance(each, dict)]
            yield from [shared | each for each in inner] or [offer]
    for variant in listed(item.get("hasVariant") or item.get("model")):
        if isinstance(variant, dict):
            own = {k: v for k, v in variant.items() if k.startswith(("sku", "gtin", "url"))}
            yield from (own | each for each in listed(variant.get("offers")) if type(each) is dict)


def _with_offers(syntax: str, item: Item, url: str) -> DeclaredProduct:
    offers = list(_offers_of(item))[:_MAX_OFFERS]
    asked = set(urlsplit(url).query.split("&")) - {""}
    chosen = [
        each
        for each in offers
        if asked & set(text_of(each.get("url")).partition("?")[2].split("&"))
        or text_of(each.get("sku")) in {pair.partition("=")[2] for pair in asked} - {""}
    ]
    if len(chosen) == 1:
        offers = chosen
    return DeclaredProduct(syntax, item, offers, len(offers) == 1)


def from_microdata(
    layout: ProductLayout, titles: list[set[str]], url: str
) -> DeclaredProduct | None:
    """The product that holds the heading or is named as it is, or else a lone offer."""
    scopes = layout.marked(_PRODUCT_SCOPES)[:_MAX_SCOPES]
    own = [each for each in scopes if layout.holds_heading(each)][::-1] or [
        each
        for each in scopes
        if not layout.is_elsewhere(each) and (len(scopes) == 1 or _is_named(each, titles))
    ]
    item = _with_plain_keys(_item_of(own[0])) if own else {}
    if not item.get("price") and not any(_offers_of(item)):
        for offer in layout.marked("[itemscope][itemtype*=Offer i]")[:_MAX_SCOPES]:
            if offer.closest(_PRODUCT_SCOPES) in (None, *own) and not layout.is_elsewhere(offer):
                item["offers"] = _item_of(offer)
                break
    # Shops also write an offer's properties on the product, or in no item at all.
    for element in layout.marked(_LOOSE_PROPERTIES)[:_MAX_SCOPES]:
        name = element.attr("itemprop") or ""
        is_own = name not in item and element.closest(_PRODUCT_SCOPES) in (None, *own)
        if is_own and not layout.is_elsewhere(element):
            written = element.attr("content") or element.attr("href")
            item[name] = machine_text(written) if written else visible_text(element)
    if re.match("sku:|mpn:", identifier := text_of(item.pop("identifier", None))):
        item.setdefault(identifier[:3], identifier[4:])
    if not item:
        return None
    if not any(_offers_of(item)):
        item["offers"] = dict(item)
    return _with_offers("microdata", item, url)


def from_rdfa(layout: ProductLayout) -> DeclaredProduct | None:
    scopes = (e for e in layout.marked(rdfa.SCOPES)[:_MAX_SCOPES] if not layout.is_elsewhere(e))
    item = next(filter(None, map(rdfa.rdfa_item, scopes)), None)
    return DeclaredProduct("RDFa", item, [item]) if item else None


def _is_named(scope: dom.Element, titles: list[set[str]]) -> bool:
    name = scope.select_one("[itemprop=name]")
    return name is not None and likeness(words_of(name.attr("content") or name.text), titles) > 0.7


def _item_of(scope: dom.Element) -> Item:
    try:
        return microdata_items(scope)[0][1]
    except ValueError:
        return {}


def jsonld_objects(tree: dom.Document) -> list[Item]:
    """The objects that are about the page itself. A broken block is only one source less."""
    roots: list[Any] = []
    for script in tree.select(JSON_LD):
        with suppress(ValueError):
            roots += parse_jsonld(script.text)
    return list(_objects_in(roots))


_OPEN_GRAPH = {
    "name": "og:title",
    "description": "og:description",
    "image": "og:image",
    "price": "product:sale_price:amount product:price:amount og:price:amount product:price",
    "priceCurrency": "product:price:currency og:price:currency product:sale_price:currency",
    "availability": "product:availability og:availability",
    "productID": "product:retailer_item_id product:sku product:retailer_part_no sku",
    "gtin": "product:ean product:upc product:gtin product:isbn og:upc og:ean",
    "brand": "product:brand og:brand",
    "@type": "og:type",
    "site": "og:site_name",
}


def from_open_graph(page: ParsedPage) -> DeclaredProduct:
    tags: dict[str, str] = {}
    for meta in page.tree.select("meta[content]"):
        if content := (meta.attr("content") or "").strip():
            tags.setdefault((meta.attr("property") or meta.attr("name") or "").lower(), content)
    item = {
        name: next((machine_text(tags[each]) for each in names.split() if each in tags), None)
        for name, names in _OPEN_GRAPH.items()
    }
    return DeclaredProduct("Open Graph", item, [item])

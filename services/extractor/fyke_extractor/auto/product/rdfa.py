"""A product in RDFa, in the terms of schema.org, GoodRelations or data-vocabulary.org."""

import re

from fyke.content import dom
from fyke.content.strings import machine_text
from fyke.content.structured import Item
from fyke.content.visibility import visible_text

SCOPES = "[typeof$=Product], [typeof*='Product '], [typeof*=Offer]"

_NAMES = {
    name.lower(): name
    for name in "name sku mpn productID gtin gtin13 brand price lowPrice priceCurrency availability"
    " image description".split()
} | {
    "hasstockkeepingunit": "sku",
    "hasmpn": "mpn",
    "hasean_ucc-13": "gtin13",
    "hascurrencyvalue": "price",
    "hascurrency": "priceCurrency",
    "currency": "priceCurrency",
    "identifier": "productID",
}
_PARTS = re.compile("Product|Offer|PriceSpecification")
_MAX_PROPERTIES = 200


def rdfa_item(scope: dom.Element) -> Item:
    """The first value of each property of the product and its offer, in one flat item."""
    item: Item = {}
    for element in scope.select("[property], [rel]")[:_MAX_PROPERTIES]:
        written = (element.attr("property") or element.attr("rel") or "").split()
        name = next(filter(None, (_NAMES.get(_local(each)) for each in written)), None)
        owner = element.parent.closest("[typeof]") if element.parent else None
        if name and name not in item and owner and _PARTS.search(owner.attr("typeof") or ""):
            item[name] = _value(element, name)
    return item


def _local(name: str) -> str:
    return re.split("[/:#]", name)[-1].lower()


def _value(element: dom.Element, name: str) -> str:
    if (content := element.attr("content")) is not None:
        return machine_text(content.strip())
    address = element.attr("resource") or element.attr("href") or element.attr("src")
    return address if address and name in ("availability", "image") else visible_text(element)

"""The amounts that a page gives to machines: in markup, in scripts and in attributes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fyke.content.strings import Numeral
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, listed, text_of
from fyke_extractor.structure.prices.reading import Money, PriceReader
from fyke_extractor.types import currencies

_FORMER_TYPES = re.compile("ListPrice|Strikethrough|MSRP|SRP")
_SCRIPT_KEYS = ("saleprice", "finalprice", "currentprice", "sellingprice", "price", "productprice")
_ATTRIBUTES = ("data-product-price", "data-price", "data-price-amount", "value")
_WITH_PRICE = (
    "[data-product-price], [data-price]:not(option, input, li, label),"
    " [data-price-type=finalPrice], input[type=hidden][name$=price]"
)
_MAX_KINDS = 6
_PLAIN_AMOUNT = re.compile(r"\d{1,12}(?:\.\d\d?0*)?")


class DeclaredPrice(NamedTuple):
    """An amount in markup, a script or an attribute."""

    price: Money
    syntax: str
    name: str
    is_former: bool = False

    @property
    def amount(self) -> float:
        return float(self.price["amount"])


def declared_currency(products: list[DeclaredProduct]) -> str | None:
    for product in products:
        for offer in product.offers[:1]:
            for holder in (offer, *listed(offer.get("priceSpecification"))):
                if code := _currency_of(holder):
                    return code
    return None


def _currency_of(offer: Any) -> str | None:
    code = text_of(offer.get("priceCurrency")).upper() if isinstance(offer, dict) else ""
    return code if code in currencies.codes() else None


def is_declared_free(products: list[DeclaredProduct]) -> bool:
    """Shops also write 0 for a price that they do not know, so this only casts doubt."""
    written = [text_of(offer.get("price")) for each in products for offer in each.offers]
    return any(written) and not any(re.search("[1-9]", each) for each in written)


def markup_prices(products: list[DeclaredProduct], reader: PriceReader) -> Iterator[DeclaredPrice]:
    """Those of sizes or colours that are sold out come last."""
    for product in products:
        seen = set()
        for offer in sorted(product.offers, key=lambda e: "Out" in text_of(e.get("availability"))):
            for holder in (offer, *listed(offer.get("priceSpecification"))[:_MAX_KINDS]):
                if not isinstance(holder, dict) or holder.get("billingDuration"):
                    continue
                name = "price" if holder.get("price") else "lowPrice"
                written = next(iter(listed(holder.get(name))), None)
                if isinstance(written, str | int | float) and written not in seen:
                    seen.add(written)
                    if price := _read(written, _currency_of(holder) or reader.currency, reader):
                        former = bool(_FORMER_TYPES.search(text_of(holder.get("priceType"))))
                        yield DeclaredPrice(price, product.syntax, name, former)


def _read(written: str | float, currency: str | None, reader: PriceReader) -> Money | None:
    decimals = currencies.decimals_of(currency) if currency else 2
    if type(written) is Numeral and not decimals and written[-4:-3] == ".":
        # No shop means thousandths of a peso, even in markup.
        written = f"{written} {currency}"
    if not (price := reader.value(written)):
        return None
    amount = price["amount"]
    # A price to which tax was added has digits that no buyer sees.
    if amount > 1 and round(amount, 3) != amount:
        amount = round(amount, max(decimals, 2))
    return {"amount": amount, "currency": currency or price["currency"]}


def script_prices(
    script: dict[str, str], currency: str | None, shown: set[float]
) -> Iterator[DeclaredPrice]:
    for key in [key for key in _SCRIPT_KEYS if _PLAIN_AMOUNT.fullmatch(script.get(key, ""))][:1]:
        amount = float(script[key])
        # A whole number may be in cents, so it counts only where the page shows it.
        for each in filter(
            None, [amount] if "." in script[key] else shown & {amount, amount / 100}
        ):
            yield DeclaredPrice({"amount": each, "currency": currency}, "a script", key)


def attribute_prices(layout: ProductLayout, shown: set[float]) -> Iterator[DeclaredPrice]:
    """The first, if the page also shows it. It may be of an extra, or in cents."""
    for element in layout.marked(_WITH_PRICE)[:5] if len(shown) > 1 else ():
        name = next((each for each in _ATTRIBUTES if element.attr(each)), "value")
        written = element.attr(name) or ""
        if _PLAIN_AMOUNT.fullmatch(written) and not layout.is_elsewhere(element):
            for each in shown & {float(written), float(written) / 100}:
                yield DeclaredPrice({"amount": each, "currency": None}, "an attribute", name)
            return

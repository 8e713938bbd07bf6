"""The price type."""

import re
from typing import Any

from fyke import v1
from fyke.content.strings import Numeral
from fyke.steps.page import ParsedPage
from fyke.steps.values import Labelled
from fyke.web import weburl
from fyke_extractor.types import currencies
from fyke_extractor.types.amounts import Hints
from fyke_extractor.types.base import Convert
from fyke_extractor.types.locales import locale_data, page_locale
from fyke_extractor.types.markup import machine_value, read_marked
from fyke_extractor.types.numbers import finite
from fyke_extractor.types.price_text import parse_price, price_spans

# In JSON-LD, microdata and Open Graph.
_DECLARED_CURRENCY = re.compile(
    rb"""price(?:Currency|:currency)["']?\s*(?::|content=)\s*["']?([A-Z]{3})\b"""
)
_SHARED_SIGN = re.compile(r"[$£¥￥元₨]|[^\W\d]{2}")


def to_price(field: v1.Field, locale: str) -> Convert:
    if locale:
        locale_data(locale)
    return lambda value, page: read_price(value, page, locale)


def read_price(
    value: Any, page: ParsedPage, locale: str = "", declared: str = ""
) -> dict[str, Any]:
    """{amount, currency} of a text, an element, a JSON number or a schema.org Offer.

    With no `locale`, the page's own language counts. `declared` is the currency that the page
    names, if the caller knows it. Raises ValueError rather than guess.
    """
    value = value.text if type(value) is Labelled else value
    if type(value) in (int, float, Numeral):
        return {"amount": finite(float(value)), "currency": None}
    if type(value) is dict and type(value.get("price")) not in (dict, type(None)):
        price, code = read_price(value["price"], page, locale), str(value.get("priceCurrency"))
        return price | {"currency": code.upper()} if code.upper() in currencies.codes() else price
    if type(value) in (dict, list, bool):
        raise ValueError("is not a price")
    try:
        amount, currency = read_marked(
            value, lambda text: parse_price(text, _hints(text, page, locale, declared))
        )
    except ValueError:
        if not (for_machines := machine_value(value)):
            raise
        return read_price(for_machines, page, locale)
    return {"amount": finite(float(amount)), "currency": currency}


def find_prices(text: str, locale: str = "") -> list[tuple[int, int]]:
    """The start and end of each amount in the text that has a currency's sign, with that sign."""
    return list(price_spans(text, Hints(locale)))


def _hints(text: str, page: ParsedPage, locale: str, declared: str) -> Hints:
    if declared:
        return Hints(locale or page_locale(page), bool(locale), declared)
    hints: Hints | None = page.cache.get(key := f"price hints {locale}")
    if hints is None:
        # The search of the whole body is left out where it can tell nothing.
        if not _SHARED_SIGN.search(text):
            return Hints(locale or page_locale(page), bool(locale))
        named = set(_DECLARED_CURRENCY.findall(page.body)) if b"urrency" in page.body else set()
        currency = named.pop().decode() if len(named) == 1 else ""
        if not (currency or locale) and page.url.startswith("http"):
            # Many a site leaves its template's language in place, whatever its country.
            says_little = "-" not in page_locale(page).removesuffix("-US")
            currency = currencies.of_host(weburl.host_of(page.url)) if says_little else ""
        hints = page.cache[key] = Hints(locale or page_locale(page), bool(locale), currency)
    return hints

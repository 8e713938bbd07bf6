"""Chooses the price that a buyer pays now, among the amounts that are shown and declared."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from fyke.content.strings import Numeral
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, listed, text_of
from fyke_extractor.auto.product.shown_prices import BUTTON_REACH, GROUP, ReadPrice, ShownPrice
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.types import currencies
from fyke_extractor.types.prices import read_price

# Points for each sign that a shown amount has.
WEIGHTS = {
    "named a price": 2.0,
    "current": 0.7,
    "before the buy button": 1.5,
    "next to the heading": 1.0,
    "beside a former price": 1.2,
    "in the heading": 3.0,
    "usual": 0.0,
    "before tax": -1.2,
    "perhaps a measure": -1.0,
    "declared as free": -2.0,
    "hidden": -1.5,
    "in a sentence": -2.0,
    "in a link": -2.0,
    "another amount": -4.5,
    "the same before tax": -4.5,
    "former": -7.0,
}
# Points for each source that declares the same amount.
DECLARED = {"JSON-LD": 3.0, "microdata": 2.5, "Open Graph": 2.0, "a script": 1.5}
MOST_DECLARED = 4.0
# Points lost each time that the distance from the heading doubles.
DISTANCE = 0.5
# An amount with fewer points is not given.
LEAST = -0.5

_FORMER_TYPES = re.compile("ListPrice|Strikethrough|MSRP|SRP")
_NOT_REDUCED = frozenset(("former", "another amount", "in a sentence", "before tax"))
# Common rates of VAT. 25 is left out, since a fifth off gives the same two amounts.
_TAX_RATES = (7.7, 8.1, 16, 18, 19, 20, 21, 22, 23, 24, 27)
_SCRIPT_KEYS = ("saleprice", "finalprice", "currentprice", "sellingprice", "price", "productprice")
_SCRIPT_AMOUNT = re.compile(r"\d{1,12}(?:\.\d\d?)?")
_PERCENT = re.compile(r"(\d\d?)\s?%")


class DeclaredPrice(NamedTuple):
    """An amount in markup or in a script."""

    price: dict[str, Any]
    syntax: str
    name: str
    is_former: bool = False


class ChosenPrices(NamedTuple):
    """The price, the one before it, and the likeliest amount by what the page shows alone."""

    price: AutoValue
    old_price: AutoValue
    likeliest: ShownPrice | None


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


def price_reader(page: ParsedPage, locale: str, currency: str | None) -> ReadPrice:
    """`currency` is the one that the page declares, for an amount that names none."""

    def read(written: Any) -> dict[str, Any] | None:
        if (
            type(written) is Numeral
            and currency
            and not currencies.decimals_of(currency)
            and written[-4:-3] == "."
        ):
            # No shop means thousandths of a peso, even in markup.
            written = f"{written} {currency}"
        try:
            price = read_price(written, page, locale)
        except ValueError:
            return None
        return price | {"currency": price["currency"] or currency} if price["amount"] > 0 else None

    return read


def declared_prices(products: list[DeclaredProduct], read: ReadPrice) -> Iterator[DeclaredPrice]:
    for product in products:
        seen = set()
        for offer in product.offers:
            for holder in (offer, *listed(offer.get("priceSpecification"))):
                if not isinstance(holder, dict) or holder.get("billingDuration"):
                    continue
                name = "price" if holder.get("price") else "lowPrice"
                written = next(iter(listed(holder.get(name))), None)
                if isinstance(written, str | int | float) and written not in seen:
                    seen.add(written)
                    if price := read(written):
                        price["currency"] = _currency_of(holder) or price["currency"]
                        former = bool(_FORMER_TYPES.search(text_of(holder.get("priceType"))))
                        yield DeclaredPrice(price, product.syntax, name, former)


def script_prices(
    script: dict[str, str], currency: str | None, shown: list[ShownPrice]
) -> Iterator[DeclaredPrice]:
    for key in [key for key in _SCRIPT_KEYS if _SCRIPT_AMOUNT.fullmatch(script.get(key, ""))][:1]:
        amount = float(script[key])
        # A whole number may be in cents, so it counts only where the page shows it.
        seen = {each.amount for each in shown} & {amount, amount / 100}
        for each in filter(None, [amount] if "." in script[key] else seen):
            yield DeclaredPrice({"amount": each, "currency": currency}, "a script", key)


def choose_prices(
    layout: ProductLayout,
    shown: list[ShownPrice],
    declared: list[DeclaredPrice],
    button: int | None,
) -> ChosenPrices:
    """`button` is the position of the buy button."""
    _mark_prices_before_tax(shown)
    _mark_places(layout, shown, button)
    current = [each for each in declared if not each.is_former]
    points = [_points(layout, each) for each in shown]
    totals = [own + _support(each.amount, current) for each, own in zip(shown, points, strict=True)]
    best = shown[totals.index(max(totals))] if shown and max(totals) >= LEAST else None
    struck = {e.amount for e in shown if "former" in e.signs}
    unseen = max(current, key=lambda each: _support(each.price["amount"], current), default=None)
    old = None
    if unseen and (
        best is None
        or (
            _support(unseen.price["amount"], current) > max(totals)
            and unseen.price["amount"] not in struck
        )
    ):
        best, price = None, AutoValue(unseen.price, _declarers(unseen.price["amount"], current))
    elif best:
        if reduced := _reduced(layout, best, shown, bool(_support(best.amount, current))):
            best, old = reduced, best
        agreeing = _declarers(best.amount, current)
        source = "shown on the page" + (f", and in {agreeing}" if agreeing else "")
        # A sign such as $ is less exact than a declared code.
        exact = (
            each.price
            for each in _agreeing(best.amount, current)
            if each.price["currency"] and each.syntax != "a script"
        )
        price = AutoValue(next(exact, best.price), source, best.element)
    else:
        price = AutoValue(None, "no amount on the page is this product's price")
    most = max(points, default=-9)
    likeliest = shown[points.index(most)] if most >= LEAST else None
    return ChosenPrices(price, _old_price(price, best, old, shown, declared), likeliest)


def _mark_prices_before_tax(shown: list[ShownPrice]) -> None:
    """In any language, two amounts that differ by a rate of VAT, to the cent, are one price."""
    own = [each for each in shown if not each.signs & {"former", "usual", "hidden"}]
    for pair in pairwise(own):
        net, gross = sorted(pair, key=lambda each: each.amount)
        is_odd = net.amount > 3 and round(net.amount % 1, 2) not in (0, 0.5, 0.9, 0.95, 0.99)
        fits = any(abs(gross.amount / (1 + n / 100) - net.amount) < 0.0076 for n in _TAX_RATES)
        is_near = pair[1].position - pair[0].position <= GROUP
        if fits and is_near and (is_odd or "before tax" in net.signs):
            net.signs |= {"before tax", "the same before tax"}


def _mark_places(layout: ProductLayout, shown: list[ShownPrice], button: int | None) -> None:
    likely = [each for each in shown if all(WEIGHTS[sign] >= 0 for sign in each.signs)]
    for low, high in ((0, 12), (-2, 40)):
        if near := [each for each in likely if low <= each.position - layout.start <= high]:
            near[0].signs.add("next to the heading")
            break
    for old in (each for each in shown if "former" in each.signs):
        for each in likely:
            if each.amount < old.amount and abs(each.position - old.position) <= GROUP:
                each.signs.add("beside a former price")
    for each in shown:
        if button is not None and -5 <= button - each.position <= BUTTON_REACH:
            each.signs.add("before the buy button")


def _points(layout: ProductLayout, shown: ShownPrice) -> float:
    gap = shown.position - layout.start
    distance = 0 if layout.heading is None else gap if gap >= 0 else -4 * gap
    if "before the buy button" in shown.signs:
        distance = min(distance, 3 * BUTTON_REACH)
    return sum(WEIGHTS[sign] for sign in shown.signs) - DISTANCE * math.log2(1 + distance / 8)


def _agreeing(amount: float, declared: list[DeclaredPrice]) -> list[DeclaredPrice]:
    return [each for each in declared if abs(each.price["amount"] - amount) < 0.0051]


def _support(amount: float, declared: list[DeclaredPrice]) -> float:
    syntaxes = {each.syntax for each in _agreeing(amount, declared)}
    return min(MOST_DECLARED, sum(DECLARED[each] for each in syntaxes))


def _declarers(amount: float, declared: list[DeclaredPrice]) -> str:
    return ", ".join(dict.fromkeys(f"{e.syntax} ({e.name})" for e in _agreeing(amount, declared)))


def _group(one: ShownPrice, shown: list[ShownPrice]) -> list[ShownPrice]:
    near = (each for each in shown if abs(each.position - one.position) <= GROUP)
    apart = {"hidden", "in a link"} - one.signs
    return sorted(
        (each for each in near if not each.signs & apart),
        key=lambda each: abs(each.position - one.position),
    )


def _reduced(
    layout: ProductLayout, best: ShownPrice, shown: list[ShownPrice], is_declared: bool
) -> ShownPrice | None:
    """A lower amount beside the best one, if that is an old price with no mark of one."""
    group = _group(best, shown)
    if any("former" in each.signs and each.amount > best.amount for each in group):
        return None
    around = " ".join(layout.texts[max(0, best.position - GROUP) : best.position + GROUP])
    percents = [int(each) for each in _PERCENT.findall(around)]
    for other in group:
        if other.amount >= best.amount or other.signs & _NOT_REDUCED:
            continue
        cut = 100 * (1 - other.amount / best.amount)
        adds_up = abs(other.position - best.position) <= 4 and any(
            abs(cut - percent) <= 1 for percent in percents
        )
        low, high = sorted((other.position, best.position))
        # Words between the two name a condition, such as a subscription.
        if is_declared and re.search(
            r"[^\W\d]{4,}\W+[^\W\d]+\W+[^\W\d]", " ".join(layout.texts[low + 1 : high])
        ):
            continue
        named = "current" in other.signs - best.signs or "usual" in best.signs - other.signs
        adjacent = abs(other.position - best.position) <= 2 and not is_declared
        if (
            adds_up
            or (cut < 80 and named)
            or (cut < 60 and adjacent and "current" not in best.signs)
        ):
            return other
    return None


def _old_price(
    price: AutoValue,
    best: ShownPrice | None,
    old: ShownPrice | None,
    shown: list[ShownPrice],
    declared: list[DeclaredPrice],
) -> AutoValue:
    if best and not old:
        higher = (each for each in _group(best, shown) if each.amount > best.amount)
        old = next((each for each in higher if each.signs & {"former", "usual"}), None)
    if old:
        return AutoValue(
            old.price | {"currency": price.value["currency"]},
            "shown as the former price, beside the price",
            old.element,
        )
    for each in declared if price.value else ():
        if each.is_former and each.price["amount"] > price.value["amount"]:
            return AutoValue(each.price, f"{each.syntax} (priceSpecification)")
    return AutoValue(None, "no higher, former price stands beside the price")

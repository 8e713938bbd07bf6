"""Chooses the price that a buyer pays now, among the amounts that are shown and declared."""

import math
import re
from itertools import islice
from typing import NamedTuple

from fyke_extractor.auto.product.declared_prices import DeclaredPrice
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.missing_price import slot_is_empty, withheld_notice
from fyke_extractor.auto.product.nearby_prices import BUTTON_REACH
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.structure.prices import finder
from fyke_extractor.structure.prices.groups import ShownPrice, former_price, reduced_price
from fyke_extractor.structure.prices.written import SYMBOL

# Points for each sign that a shown amount has.
WEIGHTS = finder.WEIGHTS | {
    "before the buy button": 1.5,
    "next to the heading": 1.0,
    "in the heading": 3.0,
    "declared as free": -2.0,
    "for something else": -3.5,
}
# Points for each source that declares the same amount.
DECLARED = {
    "JSON-LD": 3.0,
    "microdata": 2.5,
    "RDFa": 2.5,
    "Open Graph": 2.0,
    "a script": 1.5,
    "an attribute": 1.3,
}
MOST_DECLARED = 4.0
# Points lost each time that the distance from the heading doubles.
DISTANCE = 0.5
# An amount with fewer points is not given.
LEAST = -0.5
# With this many, a shown amount overrules a declared one that the page shows nowhere.
PLAIN = 2.0


class ChosenPrices(NamedTuple):
    """The price, the one before it, and the likeliest amount by what the page shows alone."""

    price: AutoValue
    old_price: AutoValue
    likeliest: ShownPrice | None
    # The page says that it gives the price only on request, or after a login.
    is_withheld: bool


def choose_prices(
    layout: ProductLayout,
    shown: list[ShownPrice],
    declared: list[DeclaredPrice],
    button: int | None,
    problem: str,
) -> ChosenPrices:
    """`button` is the buy button's position. `problem` says why an amount could not be read."""
    _mark_places(layout, shown, button)
    current = [_as_shown(each, shown) for each in declared if not each.is_former]
    points = [_points(layout, each) for each in shown]
    totals = [own + _support(each.amount, current) for each, own in zip(shown, points, strict=True)]
    best = shown[totals.index(max(totals))] if shown and max(totals) >= LEAST else None
    unseen = max(current, key=lambda each: _support(each.amount, current), default=None)
    old = None
    is_supported = best is not None and _support(best.amount, current) > 0
    notice = "" if is_supported else withheld_notice(layout, best, bool(current))
    if best and not (is_supported or notice) and slot_is_empty(layout, best):
        best, problem = None, "the element named as the price is empty; a script may fill it"
    if notice:
        price = AutoValue(None, f'the page gives no price, and says "{notice}"')
    elif unseen and (best is None or _overrules(unseen, best, max(totals), current, layout, shown)):
        best, price = None, AutoValue(unseen.price, _declarers(unseen.amount, current))
    elif best:
        if reduced := reduced_price(layout, best, shown, is_supported):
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
        old = old or former_price(best, shown)
    else:
        price = AutoValue(None, problem or "no amount on the page is this product's price")
    # A page may be a product's though its amounts are for something else.
    for index, each in enumerate(shown):
        points[index] -= WEIGHTS["for something else"] * ("for something else" in each.signs)
    most = max(points, default=-9)
    likeliest = shown[points.index(most)] if most >= LEAST else None
    return ChosenPrices(price, _old_price(price, old, declared), likeliest, bool(notice))


def _as_shown(declared: DeclaredPrice, shown: list[ShownPrice]) -> DeclaredPrice:
    """Markup may be in cents, or have a point between its thousands. The page shows which."""
    amounts = {each.amount for each in shown}
    if declared.amount in amounts:
        return declared
    meant = {round(declared.amount / 100, 2)} if declared.amount.is_integer() else set()
    meant = amounts & {*meant, round(declared.amount * 1000, 2)}
    return declared._replace(price=declared.price | {"amount": meant.pop()}) if meant else declared


def _overrules(
    declared: DeclaredPrice,
    best: ShownPrice,
    total: float,
    current: list[DeclaredPrice],
    layout: ProductLayout,
    shown: list[ShownPrice],
) -> bool:
    """Whether a declared amount is likelier than the best shown one, which has `total` points."""
    if _support(declared.amount, current) <= total:
        return False
    if same := [each for each in shown if each.amount == declared.amount]:
        return not any(each.signs & {"former", "the same before tax"} for each in same)
    # Tax, or a sale that the markup has missed, moves a price only so far.
    is_close = finder.is_likely(best) and total > 0 and 0.5 < best.amount / declared.amount < 1.3
    return (total < PLAIN and not is_close) or _has_digits_of(layout, declared.amount)


def _has_digits_of(layout: ProductLayout, amount: float) -> bool:
    """Whether the page may show the amount, in a way or a place in which it was not read."""
    digits = f"{amount:.2f}".removesuffix(".00").replace(".", "")
    written = r"(?<![\d.,])" + r"[\s.,'’€]{0,3}".join(digits) + r"(?:[.,]00)?(?![.,]?\d)"
    near = layout.near(80, 600)
    text = " ".join(layout.texts[near.start : near.stop])
    # A page has many short numbers.
    return any(
        len(digits) > 3 or SYMBOL.search(text, max(0, each.start() - 2), each.end() + 2)
        for each in re.finditer(written, text)
    )


def _mark_places(layout: ProductLayout, shown: list[ShownPrice], button: int | None) -> None:
    shown = [each for each in shown if "for something else" not in each.signs]
    likely = [e for e in shown if finder.is_likely(e) and "declared as free" not in e.signs]
    for low, high in ((0, 12), (-2, 40)):
        if near := [each for each in likely if low <= each.position - layout.start <= high]:
            near[0].signs.add("next to the heading")
            break
    for each in shown:
        if button is not None and -5 <= button - each.position <= BUTTON_REACH:
            each.signs.add("before the buy button")
        is_close = 0 <= each.position - layout.start < 9 and layout.heading is not None
        if is_close and layout.heading in (each.element, *islice(each.element.ancestors, 3)):
            each.signs.add("in the heading")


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


def _old_price(
    price: AutoValue, old: ShownPrice | None, declared: list[DeclaredPrice]
) -> AutoValue:
    if old:
        return AutoValue(
            old.price | {"currency": price.value["currency"]},
            "shown as the former price, beside the price",
            old.element,
        )
    for each in declared if price.value else ():
        if each.is_former and each.amount > price.value["amount"]:
            return AutoValue(each.price, f"{each.syntax} (priceSpecification)")
    return AutoValue(None, "no higher, former price stands beside the price")

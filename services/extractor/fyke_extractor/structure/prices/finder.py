"""Finds the shown amounts, weighs their signs, and picks the one that a buyer pays."""

from collections.abc import Iterable, Iterator
from itertools import islice

from fyke.content import dom
from fyke_extractor.structure.prices.groups import GROUP, ShownPrice, mark_groups, reduced_price
from fyke_extractor.structure.prices.marks import signs_in_markup, signs_in_text
from fyke_extractor.structure.prices.reading import PriceReader
from fyke_extractor.structure.prices.texts import ShownTexts
from fyke_extractor.structure.prices.written import WrittenAmount, may_hold_amount, written_amounts

# Points for each sign that a shown amount has.
WEIGHTS = {
    "named a price": 2.0,
    "current": 0.7,
    "beside a former price": 1.2,
    "usual": 0.0,
    "with tax": 0.0,
    "before tax": -1.2,
    "perhaps a measure": -1.0,
    "for a unit": -0.8,
    "among words": -0.4,
    "another choice": -1.5,
    "on a condition": -2.0,
    "hidden": -1.5,
    "in a sentence": -2.0,
    "in a link": -2.0,
    "another amount": -4.5,
    "the same before tax": -4.5,
    "former": -7.0,
}
_SLIGHT = frozenset(("for a unit", "among words", "on a condition"))
_MAX_AMOUNTS = 12


def prices_at(
    shown: ShownTexts, positions: Iterable[int], reader: PriceReader
) -> Iterator[ShownPrice]:
    """The amounts at these positions. `weigh_together` completes their signs."""
    for written in written_amounts(shown, positions):
        if price := reader.amount(written, shown):
            signs = {*signs_in_text(shown, written), *signs_in_markup(shown, written)}
            yield ShownPrice(price, written, signs)


def weigh_together(shown: ShownTexts, found: list[ShownPrice]) -> None:
    mark_groups(shown, found)
    for old in (each for each in found if "former" in each.signs):
        for each in found:
            if each.amount < old.amount and each.gap_to(old) < GROUP and is_likely(each):
                each.signs.add("beside a former price")


def is_likely(one: ShownPrice) -> bool:
    """Whether nothing speaks against the amount."""
    return all(WEIGHTS.get(sign, 0) >= 0 for sign in one.signs - _SLIGHT)


def amounts_under(root: dom.Element) -> tuple[ShownTexts, list[WrittenAmount]]:
    """Where a small element has amounts, whether or not they can be read."""
    shown = ShownTexts(root)
    return shown, list(written_amounts(shown, _numbers(shown)))


def price_under(
    root: dom.Element, reader: PriceReader, *, in_sentences: bool = True
) -> ShownPrice | None:
    """What a buyer pays for the one thing that an element offers, such as a list's item."""
    shown = ShownTexts(root)
    found = list(islice(prices_at(shown, _numbers(shown), reader), _MAX_AMOUNTS))
    for each in found:
        # An item is often one large link.
        each.signs.discard("in a link")
    weigh_together(shown, found)
    refused = {
        "former",
        "another amount",
        *(() if in_sentences else ("in a sentence", "among words")),
    }
    offered = (each for each in found if not each.signs & refused)
    best = max(offered, key=lambda each: sum(map(WEIGHTS.__getitem__, each.signs)), default=None)
    return best and (reduced_price(shown, best, found) or best)


def _numbers(shown: ShownTexts) -> Iterator[int]:
    return (position for position, text in enumerate(shown.texts) if may_hold_amount(text))

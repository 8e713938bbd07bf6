"""The amounts that a page shows around its heading and its buy button."""

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.structure.prices.finder import is_likely, prices_at, weigh_together
from fyke_extractor.structure.prices.groups import GROUP, ShownPrice
from fyke_extractor.structure.prices.reading import PriceReader
from fyke_extractor.structure.prices.written import may_hold_amount

# How many texts may stand between a price and its buy button.
BUTTON_REACH = 40

# How many numbers are read before the heading, and how many amounts after it.
_MAX_BEFORE, _MAX_AFTER = 12, 30
# Texts before and after the heading.
_REACH = 80, 600
# Texts after a likely price; and after one that the markup declares too.
_REACH_AFTER_PRICE, _REACH_AFTER_DECLARED = 120, 2 * GROUP


def nearby_prices(
    layout: ProductLayout, reader: PriceReader, button: int | None, declared: set[float]
) -> list[ShownPrice]:
    """In reading order, other than other products'. `button` is the buy button's position."""
    around = layout.near(*_REACH)
    found = list(islice(_after_heading(layout, around.stop, reader, declared), _MAX_AFTER))
    is_settled = any(each.amount in declared and is_likely(each) for each in found[:3])
    earlier = range(layout.start - 1, (around.start, layout.start - GROUP)[is_settled] - 1, -1)
    before = set(islice(_own_numbers(layout, earlier), _MAX_BEFORE))
    if button is not None and not is_settled:
        # The column with the price and the buy button may come first, or far down.
        by_button = _own_numbers(layout, range(button - BUTTON_REACH, button))
        if button < layout.start:
            before.update(by_button)
        elif not any(map(is_likely, found)):
            last = found[-1].written.end if found else layout.start
            later = (each for each in by_button if each >= last)
            found += islice(prices_at(layout, later, reader), _MAX_AFTER)
    found[:0] = list(prices_at(layout, sorted(before), reader))[-_MAX_AFTER:]
    weigh_together(layout, found)
    return found


def _own_numbers(layout: ProductLayout, positions: Iterable[int]) -> Iterator[int]:
    texts, holders = layout.texts, layout.holders
    for at in positions:
        if at >= 0 and may_hold_amount(texts[at]) and not layout.is_elsewhere(holders[at]):
            yield at


def _after_heading(
    layout: ProductLayout, end: int, reader: PriceReader, declared: set[float]
) -> Iterator[ShownPrice]:
    positions = takewhile(lambda each: each <= end, range(layout.start, end))
    for shown in prices_at(layout, _own_numbers(layout, positions), reader):
        if is_likely(shown) and shown.amount in declared:
            is_named = "named a price" in shown.signs
            end = min(end, shown.position + (_REACH_AFTER_DECLARED if is_named else BUTTON_REACH))
        elif is_likely(shown) and "named a price" in shown.signs:
            end = min(end, shown.position + _REACH_AFTER_PRICE)
        yield shown

"""Judges whether the product can be bought, from its markup, its notices and its buy button."""

import re
from itertools import islice, takewhile
from typing import Any

from fyke_extractor.auto.product import stock, stock_words, vocabulary
from fyke_extractor.auto.product.buttons import BuyButton
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
from fyke_extractor.auto.product.stock import StockWords
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.structure.prices.finder import is_likely
from fyke_extractor.structure.prices.groups import GROUP, ShownPrice
from fyke_extractor.structure.prices.written import SYMBOL

_KEPT = (
    "InStock OutOfStock PreOrder PreSale BackOrder Discontinued InStoreOnly MadeToOrder Reserved"
)
# By what markup writes, with only its letters.
_STATES = {name.lower(): name for name in _KEPT.split()}
_STATES |= dict.fromkeys(("limitedavailability", "onlineonly", "available"), "InStock")
_STATES |= dict.fromkeys(
    "soldout oos sold unavailable notavailable outstock notinstock nostock".split(), "OutOfStock"
)
# The value with which each key of a script says that the product is sold out.
_SOLD_OUT_IN_SCRIPT = dict.fromkeys("available isavailable instock isinstock".split(), "false")
_SOLD_OUT_IN_SCRIPT |= dict.fromkeys("soldout issoldout outofstock isoutofstock".split(), "true")
# A buy button this far below a notice is another product's; sooner, if the notice is on a button.
_FAR, _APART = 120, 8


def choose_availability(page: ProductEvidence) -> AutoValue:
    layout, button, price = page.layout, page.button, page.prices.price
    declared, is_live = _declared(page.products)
    working = button if button and button.is_enabled else None
    price_at = None if price.node is None else layout.position_of(price.node)
    words = page.stock or (stock.words_below(layout, price_at) if price_at else None)
    if words and words.is_sold_out:
        amount = (price.value or {}).get("amount")
        others = [each for each in page.shown_prices if each.amount != amount]
        holds = not (working and _is_overruled(layout, words, working, price_at, others))
        # Many templates declare InStock whatever the stock.
        if holds and (not declared or (declared.value == "InStock" and not is_live)):
            return words.value
    elif words and (not declared or (working and declared.value == "OutOfStock")):
        return words.value
    if declared:
        return declared
    if working:
        return AutoValue("InStock", "the page has a working buy button", working.element)
    if sign := stock.other_sign_of_no_stock(layout, button) or _sold_out_in_script(page):
        return sign
    if price.value:
        return AutoValue("InStock", "it has a price, and nothing says that it is sold out")
    return AutoValue(None, "the page has no price, buy button or word about stock")


def _sold_out_in_script(page: ProductEvidence) -> AutoValue | None:
    for key, value in _SOLD_OUT_IN_SCRIPT.items():
        if page.scripts.values.get(key) == value:
            return AutoValue("OutOfStock", f"a script ({key}), and no buy button works")
    return None


def _state(written: Any) -> str | None:
    text = text_of(written.get("@id") if isinstance(written, dict) else written).lower()
    return _STATES.get(re.sub("[^a-z]", "", re.split("[/:]", text.rstrip("/"))[-1]))


def _declared(products: list[DeclaredProduct]) -> tuple[AutoValue | None, bool]:
    """The state, and whether the markup shows that it follows the stock, by having several."""
    for product in products:
        states = [s for each in product.offers if (s := _state(each.get("availability")))]
        if states := states or list(filter(None, [_state(product.item.get("availability"))])):
            # A product is in stock while any of its sizes or colours is.
            state = "InStock" if "InStock" in states else states[0]
            return AutoValue(state, f"{product.syntax} (availability)"), len(set(states)) > 1
    return None, False


def _is_stated(words: StockWords) -> bool:
    """Whether the words follow a label such as "Availability:", with no others to choose from."""
    line = words.text.lower()
    if not stock_words.STOCK_LABEL.match(line) and words.element.parent is not None:
        line = " ".join(islice(words.element.parent.stripped_strings, 4)).lower()
    if not (label := stock_words.STOCK_LABEL.match(line)):
        return False
    rest, count = stock_words.SOLD_OUT.subn("", line[label.end() :].strip())
    return count == 1 and len(rest) < 3


def _stands_for_button(layout: ProductLayout, words: StockWords) -> bool:
    """Whether the words are on a button, or in the box that is made for the buy button."""
    boxes = islice(layout.branch(words.element), 3)
    return any(e.tag == "button" or stock_words.BUY_NAME.search(layout.names_of(e)) for e in boxes)


def _is_overruled(
    layout: ProductLayout,
    words: StockWords,
    button: BuyButton,
    price: int | None,
    others: list[ShownPrice],
) -> bool:
    """Pages keep the words for both states and show one, so the product's own button decides.

    `price` is the position of the product's price, and `others` are the other amounts.
    """
    if _is_stated(words):
        return False
    # A link to the cart or the checkout may be named as a buy button is.
    if not button.says_buy and words.element.closest("button[disabled]") is not None:
        return False
    if button.position is None or words.position < layout.start - 2:
        return True
    gap = button.position - words.position
    if gap > _FAR:
        return False
    # The boxes that hold the button and not the words.
    shared = set(words.element.ancestors)
    boxes = list(takewhile(lambda each: each not in shared, layout.branch(button.element)))
    if not boxes or (price is not None and boxes[-1] in layout.holders[price].ancestors):
        return True
    if any(vocabulary.SECOND_BUTTON_NAME.search(layout.names_of(each)) for each in boxes):
        return False
    if gap > _APART and _stands_for_button(layout, words):
        return False
    # A button with a price of its own is another product's.
    lead = range(max(words.position, button.position - GROUP - 2), button.position)
    is_priced = any(
        each.position in lead and is_likely(each) and boxes[-1] in each.element.ancestors
        for each in others
    )
    if gap > 2 * GROUP + 2:
        # Amounts so far down may not have been read.
        is_priced |= any(len(text := layout.texts[at]) < 16 and SYMBOL.search(text) for at in lead)
    return not (is_priced and (price is None or price < words.position + GROUP))

"""Whether the product can be bought."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

from fyke.content import dom
from fyke_extractor.auto.product import stock_words, vocabulary
from fyke_extractor.auto.product.buttons import BuyButton
from fyke_extractor.auto.product.elsewhere import kind_of
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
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
# Shopify's themes write this badge on every page, and show it by the price's class.
_IDLE_BADGE = ".price:not(.price--sold-out) .price__badge-sold-out"
_CHOICES = "option, label, [role=option], [role=radio]"
_COUNT = re.compile(r"^(?:only )?\d+\+? (?:left )?")
_SENTENCE_END = re.compile("[.!,。] ?| [-–] ")
_MAX_TEXT, _MAX_NOTICE = 70, 200
# Texts before and after the heading, and after a working buy button.
_REACH, _PAST_BUTTON = (25, 120), 12
# A buy button this far below a notice is another product's; sooner, if the notice is on a button.
_FAR, _APART = 120, 8


class StockWords(NamedTuple):
    """What the page says of the product's stock."""

    is_sold_out: bool
    position: int
    element: dom.Element
    text: str

    @property
    def value(self) -> AutoValue:
        state = "OutOfStock" if self.is_sold_out else "InStock"
        return AutoValue(state, f'the page says "{self.text}"', self.element)


def stock_words_of(layout: ProductLayout, button: BuyButton | None) -> StockWords | None:
    """The first words about stock near the heading, other than of one size, colour or store."""
    near = layout.near(*_REACH)
    if button and button.is_enabled and button.position is not None:
        near = near[: max(button.position, layout.start) + _PAST_BUTTON - near.start]
    found = _said(layout, near, by_name=not (button and button.is_enabled))
    first = next(found, None)
    if first and first.is_sold_out:
        # A template that has the words for both states shows one of them.
        following = _said(layout, range(first.position + 1, near.stop)[:3], by_name=False)
        if any(not each.is_sold_out for each in following):
            return None
    return first


def _said(layout: ProductLayout, positions: range, *, by_name: bool) -> Iterator[StockWords]:
    for position in positions:
        text, holder = layout.texts[position], layout.holders[position]
        if not 1 < len(text) <= _MAX_NOTICE or holder.tag == "option":
            continue
        lower = text.lower()
        if len(text) > _MAX_TEXT:
            lower = _SENTENCE_END.split(lower, 1)[0]
            if len(lower) > _MAX_TEXT:
                continue
        if is_out := _is_notice(lower):
            if stock_words.NOT_OF_THE_PRODUCT.search(_SENTENCE_END.split(lower, 1)[0]):
                continue
        elif not stock_words.IN_STOCK.match(_COUNT.sub("", lower)):
            is_out = by_name and _is_named_sold_out(layout, holder)
            if not is_out:
                continue
        if _is_of_the_product(layout, position) and not layout.is_hidden(holder, by_sheet=is_out):
            yield StockWords(is_out, position, holder, text)


# A shop's pages share most of their short texts.
@lru_cache(maxsize=2048)
def _is_notice(text: str) -> bool:
    return bool(stock_words.SOLD_OUT.search(text))


def _is_of_the_product(layout: ProductLayout, position: int) -> bool:
    holder = layout.holders[position]
    line = list(islice(layout.branch(holder), 4))
    if holder.closest(_CHOICES) is not None or holder.matches(_IDLE_BADGE):
        return False
    # A large box of options also holds the buy button, or the words that stand in its place.
    small = [each for each in line if not any(islice(each.stripped_strings, 6, 7))]
    for names in map(layout.names_of, small):
        if stock_words.BUY_NAME.search(names):
            break
        if vocabulary.VARIANT_NAME.search(names):
            return False
    if any(vocabulary.STORE_NAME.search(layout.names_of(each)) for each in line):
        return False
    if layout.is_elsewhere(holder) or any(map(_is_a_size, line[:3])):
        return False
    # The words may stand under the name of a service.
    above = (
        layout.texts[at].lower()
        for at in range(max(0, position - 2), position)
        if small and small[-1] in layout.holders[at].ancestors
    )
    return not any(len(text) < 30 and stock_words.SERVICE.search(text) for text in above)


def _is_a_size(element: dom.Element) -> bool:
    """Whether the element is one of several alike that each start with a very short text."""
    if element.parent is None or len(next(iter(element.stripped_strings), "")) > 6:
        return False
    if element.tag == "tr" and element.select_one("th") is not None:
        # The rows of a table of facts have short labels too.
        return False
    alike = (e for e in element.parent.children if type(e) is dom.Element)
    starts = [
        next(iter(each.stripped_strings), "")
        for each in islice(alike, 30)
        if kind_of(each) == kind_of(element)
    ]
    return len(starts) > (1 if element.tag in ("li", "button", "a") else 2) and all(
        0 < len(each.encode()) < 7 for each in starts
    )


def _is_named_sold_out(layout: ProductLayout, holder: dom.Element) -> bool:
    """Platforms use the same classes in every language. An icon may have the class."""
    if (box := holder.closest(stock_words.MAY_BE_SOLD_OUT)) is None:
        return False
    if box not in (holder, holder.parent) or any(islice(box.stripped_strings, 2, 3)):
        return False
    named = (box, *box.select("i")[:1])
    return any(stock_words.SOLD_OUT_NAME.search(layout.names_of(each)) for each in named)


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


def _offer_to_notify(layout: ProductLayout) -> AutoValue | None:
    for position in layout.near(0, 60):
        text, holder = layout.texts[position], layout.holders[position]
        offers = len(text) <= _MAX_TEXT and stock_words.NOTIFY.search(text.lower())
        is_own = offers and _is_of_the_product(layout, position)
        if is_own and not layout.is_hidden(holder, by_sheet=True):
            return AutoValue("OutOfStock", f'"{text}" stands in place of a buy button', holder)
    return None


def _sold_out_control(layout: ProductLayout) -> AutoValue | None:
    """A button or a picture that says so in an attribute."""
    for selector, name in (("input[type=submit]", "value"), ("img[alt]", "alt")):
        for element in layout.tree.select(selector)[:100]:
            text = element.attr(name) or ""
            if len(text) < 20 and stock_words.SOLD_OUT.search(text.lower()):
                is_own = not (element.closest("a, label, li") or layout.is_elsewhere(element))
                if is_own and not layout.is_hidden(element, by_sheet=True):
                    return AutoValue("OutOfStock", f'the page says "{text}"', element)
    return None


def _is_stated(words: StockWords) -> bool:
    """Whether the words follow a label such as "Availability:", with no others to choose from."""
    if words.element.parent is None:
        return False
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


def choose_availability(
    layout: ProductLayout,
    products: list[DeclaredProduct],
    words: StockWords | None,
    button: BuyButton | None,
    price: AutoValue,
    shown: list[ShownPrice],
) -> AutoValue:
    declared, is_live = _declared(products)
    can_buy = button is not None and button.is_enabled
    price_at = None if price.node is None else layout.position_of(price.node)
    if not words and price_at:
        # The offer may stand far below the heading.
        below = range(len(layout.texts))[max(price_at, layout.start + _REACH[1]) : price_at + 20]
        words = next(_said(layout, below, by_name=False), None)
    if words and words.is_sold_out:
        others = [each for each in shown if each.amount != (price.value or {}).get("amount")]
        holds = not (button and can_buy and _is_overruled(layout, words, button, price_at, others))
        # Many templates declare InStock whatever the stock.
        if holds and (not declared or (declared.value == "InStock" and not is_live)):
            return words.value
    is_in_stock = words is not None and not words.is_sold_out
    if words and is_in_stock and (not declared or (can_buy and declared.value == "OutOfStock")):
        return words.value
    if declared:
        return declared
    if button and can_buy:
        return AutoValue("InStock", "the page has a working buy button", button.element)
    has_button = button is not None and not button.is_hidden
    if notice := (None if has_button else _offer_to_notify(layout)) or _sold_out_control(layout):
        return notice
    if price.value:
        return AutoValue("InStock", "it has a price, and nothing says that it is sold out")
    return AutoValue(None, "the page has no price, buy button or word about stock")

"""Finds what a page shows of its own product's stock."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from fyke.content import dom
from fyke_extractor.auto.product import stock_words, vocabulary
from fyke_extractor.auto.product.buttons import BuyButton
from fyke_extractor.auto.product.elsewhere import kind_of
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.structure.prices.texts import LINK

# Shopify's themes write this badge on every page, and show it by the price's class.
_IDLE_BADGE = ".price:not(.price--sold-out) .price__badge-sold-out"
_CHOICES = "option, label, [role=option], [role=radio]"
_COUNT = re.compile(r"^(?:only )?\d+\+? (?:left )?")
_SENTENCE_END = re.compile("[.!,。] ?| [-–] ")
_MAX_TEXT, _MAX_NOTICE = 70, 200
# Texts before and after the heading, and after a working buy button.
_REACH, _PAST_BUTTON = (25, 120), 12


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


def words_below(layout: ProductLayout, price: int) -> StockWords | None:
    """Those after a price that stands far below the heading. `price` is its position."""
    below = range(len(layout.texts))[max(price, layout.start + _REACH[1]) : price + 20]
    return next(_said(layout, below, by_name=False), None)


def _said(layout: ProductLayout, positions: range, *, by_name: bool) -> Iterator[StockWords]:
    for position in positions:
        text, holder = layout.texts[position], layout.holders[position]
        if len(text) > _MAX_NOTICE or holder.tag == "option":
            continue
        lower = text.lower()
        if lower in stock_words.NONE and position:
            label = layout.texts[position - 1]
            if stock_words.STOCK_LABEL.fullmatch(label.lower()):
                text, lower = f"{label} {text}", "out of stock"
        if len(lower) < 2:
            continue
        if len(text) > _MAX_TEXT:
            lower = _SENTENCE_END.split(lower, 1)[0]
            if len(lower) > _MAX_TEXT:
                continue
        if is_out := _is_notice(lower):
            if _is_of_something_else(lower):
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


def _is_of_something_else(notice: str) -> bool:
    """Later clauses do not count: "Sold out, but try our stores"."""
    for clause in _SENTENCE_END.split(notice):
        if stock_words.NOT_OF_THE_PRODUCT.search(clause):
            return True
        if _is_notice(clause):
            break
    return False


def _is_of_the_product(layout: ProductLayout, position: int) -> bool:
    holder = layout.holders[position]
    line = list(islice(layout.branch(holder), 4))
    if holder.closest(_CHOICES) is not None or holder.matches(_IDLE_BADGE):
        return False
    # A large box of options also holds the buy button, or the words that stand in its place.
    small = [each for each in line if not any(islice(each.stripped_strings, 6, 7))]
    for names in (layout.names_of(each) for each in small if each.tag != "form"):
        if stock_words.BUY_NAME.search(names):
            break
        if vocabulary.VARIANT_NAME.search(names):
            return False
    if any(vocabulary.STORE_NAME.search(layout.names_of(each)) for each in line):
        return False
    if layout.is_elsewhere(holder) or any(map(_is_a_choice, line[:3])):
        return False
    # A question in the shop's FAQ.
    text = layout.texts[position]
    if text.endswith(("?", "？")) and not _SENTENCE_END.search(text):
        return False
    # The words may stand under the name of a service.
    above = (
        layout.texts[at].lower()
        for at in range(max(0, position - 2), position)
        if small and small[-1] in layout.holders[at].ancestors
    )
    return not any(len(each) < 30 and stock_words.SERVICE.search(each) for each in above)


def _is_a_choice(element: dom.Element) -> bool:
    """Whether it is one of several colours that are links, or sizes that have very short names."""
    if element.matches(f"li:has(> {LINK}:first-child + *)"):
        return element.parent is not None and len(element.parent.select("li > a:first-child")) > 1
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


def other_sign_of_no_stock(layout: ProductLayout, button: BuyButton | None) -> AutoValue | None:
    """For a page that has no working buy button, and no words that settle the matter."""
    has_button = button is not None and not button.is_hidden
    return (
        (None if has_button else _offer_to_notify(layout))
        or _sold_out_control(layout)
        or _sold_out_choices(layout)
        or _sold_out_box(layout)
    )


def _sold_out_choices(layout: ProductLayout) -> AutoValue | None:
    """A menu of sizes or colours that are all sold out. Its first row may be a prompt."""
    menus = (layout.holders[at].closest("select") for at in layout.near(0, 60))
    for menu in filter(None, dict.fromkeys(menus)):
        are_out = [_is_notice(each.text[:_MAX_TEXT].lower()) for each in menu.select("option")]
        has_prompt = menu.select_one("option:first-child:is(:not([value]), [value=''])") is not None
        if any(are_out) and all(are_out[has_prompt:]) and not layout.is_elsewhere(menu):
            return AutoValue("OutOfStock", "every choice in its menu is sold out", menu)
    return None


def _sold_out_box(layout: ProductLayout) -> AutoValue | None:
    """WooCommerce and others give the state in a class of the box that holds the product."""
    box = None if layout.heading is None else layout.heading.closest(stock_words.SOLD_OUT_BOX)
    return None if box is None else AutoValue("OutOfStock", "the class of the product's box")


def _offer_to_notify(layout: ProductLayout) -> AutoValue | None:
    for position in layout.near(0, 60):
        text, holder = layout.texts[position], layout.holders[position]
        control = holder.closest("button, a")
        offers = len(text) <= _MAX_TEXT and (
            stock_words.NOTIFY.search(text.lower())
            or (control is not None and stock_words.NOTIFY_NAME.search(layout.names_of(control)))
        )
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

"""Whether the product can be bought."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fyke.content import dom
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
from fyke_extractor.auto.results import AutoValue

_KEPT = (
    "InStock OutOfStock PreOrder PreSale BackOrder Discontinued InStoreOnly MadeToOrder Reserved"
)
# By what markup writes, with only its letters.
_STATES = {name.lower(): name for name in _KEPT.split()}
_STATES |= dict.fromkeys(("limitedavailability", "onlineonly", "available"), "InStock")
_STATES |= dict.fromkeys(("soldout", "oos", "sold", "unavailable"), "OutOfStock")
_CONTROLS = "button, a, [role=button], [class*=btn i], [class*=button i]"
_BUTTONS = "button, input:is([type=submit], [type=button], [type=image])"
# Shopify's themes write this badge on every page, and show it by the price's class.
_IDLE_BADGE = ".price:not(.price--sold-out) .price__badge-sold-out"
_COUNT = re.compile(r"^(?:only )?\d+\+? (?:left )?")
_MAX_TEXT = 70


class BuyButton(NamedTuple):
    """The control that buys the page's own product."""

    element: dom.Element
    # None for one with no text.
    position: int | None
    is_enabled: bool


def find_buy_button(layout: ProductLayout, words: AutoValue | None) -> BuyButton | None:
    """The first that is enabled, or else the first. `words` are what the page says of its stock."""
    is_doubted = words is not None and words.value == "OutOfStock"
    after, before = layout.near(15, 400), layout.near(300, -15)[::-1]
    for controls in (_by_text(layout, after), _by_name(layout), _by_text(layout, before)):
        own = (each for each in islice(controls, 12) if not layout.is_elsewhere(each[0]))
        first = None
        for control, position in islice(own, 4):
            button = BuyButton(control, position, _is_enabled(layout, control, is_doubted))
            if button.is_enabled:
                return button
            first = first or button
        if first:
            return first
    return None


def _by_text(layout: ProductLayout, positions: range) -> Iterator[tuple[dom.Element, int | None]]:
    for position in positions:
        says_buy = len(text := layout.texts[position]) < 50 and vocabulary.BUY.search(text.lower())
        if says_buy and (control := layout.holders[position].closest(_CONTROLS)) is not None:
            yield control, position


def _by_name(layout: ProductLayout) -> Iterator[tuple[dom.Element, int | None]]:
    for control in layout.tree.select(_BUTTONS)[:150]:
        label = control.attr("value") or control.attr("aria-label") or control.attr("alt") or ""
        if vocabulary.BUY.search(label.lower()) or vocabulary.BUY_NAME.search(
            layout.names_of(control)
        ):
            places = map(layout.position_of, islice(layout.branch(control), 3))
            yield control, next((each for each in places if each is not None), None)


def _is_enabled(layout: ProductLayout, control: dom.Element, is_doubted: bool) -> bool:
    disabled = control.matches("[disabled], [aria-disabled=true], .disabled")
    return not disabled and not layout.is_hidden(control, by_sheet=is_doubted)


def _declared(products: list[DeclaredProduct]) -> AutoValue | None:
    for product in products:
        written = (text_of(each.get("availability")).rpartition("/")[2] for each in product.offers)
        states = [
            s for each in written if (s := _STATES.get(re.sub("[^a-z]|^schema:", "", each.lower())))
        ]
        if states:
            # A product is in stock while any of its sizes or colours is.
            state = "InStock" if "InStock" in states else states[0]
            return AutoValue(state, f"{product.syntax} (availability)")
    return None


def shown_availability(layout: ProductLayout) -> AutoValue | None:
    """The first words about stock near the heading, other than of one size, colour or store."""
    for position in layout.near(25, 120):
        if len(text := layout.texts[position].lower()) > _MAX_TEXT:
            continue
        holder = layout.holders[position]
        sold_out = vocabulary.SOLD_OUT.search(text) or _is_named_sold_out(layout, holder)
        if not sold_out and not vocabulary.IN_STOCK.match(_COUNT.sub("", text)):
            continue
        if sold_out and vocabulary.NOT_OF_THE_PRODUCT.search(re.split("[.!,]| [-–] ", text)[0]):
            continue
        names = " ".join(map(layout.names_of, islice(layout.branch(holder), 4)))
        if (
            holder.closest("option, label, [role=option], [role=radio]") is None
            and not holder.matches(_IDLE_BADGE)
            and not vocabulary.VARIANT_NAME.search(names)
            and not layout.is_hidden(holder, by_sheet=bool(sold_out))
            and not layout.is_elsewhere(holder)
        ):
            source = f'the page says "{layout.texts[position]}"'
            return AutoValue("OutOfStock" if sold_out else "InStock", source, holder)
    return None


def _is_named_sold_out(layout: ProductLayout, holder: dom.Element) -> bool:
    """WooCommerce and Magento use the same classes in every language."""
    return any(
        "stock" in (each.attr("class") or "")
        and vocabulary.SOLD_OUT_NAME.search(layout.names_of(each))
        for each in (holder, holder.parent)
        if type(each) is dom.Element
    )


def _offer_to_notify(layout: ProductLayout) -> AutoValue | None:
    for position in layout.near(0, 60):
        text, holder = layout.texts[position], layout.holders[position]
        offers = len(text) <= _MAX_TEXT and vocabulary.NOTIFY.search(text.lower())
        if (
            offers
            and not layout.is_hidden(holder, by_sheet=True)
            and not layout.is_elsewhere(holder)
        ):
            return AutoValue("OutOfStock", f'"{text}" stands in place of a buy button', holder)
    return None


def _sold_out_control(layout: ProductLayout) -> AutoValue | None:
    """A button or a picture that says so in an attribute."""
    for selector, name in (("input[type=submit]", "value"), ("img[alt]", "alt")):
        for element in layout.tree.select(selector)[:100]:
            text = element.attr(name) or ""
            if len(text) < 20 and vocabulary.SOLD_OUT.search(text.lower()):
                is_own = element.closest("a, label, li") is None and not layout.is_elsewhere(
                    element
                )
                if is_own and not layout.is_hidden(element, by_sheet=True):
                    return AutoValue("OutOfStock", f'the page says "{text}"', element)
    return None


def _is_stated(words: AutoValue) -> bool:
    """Whether the words follow a label such as "Availability:", with no others to choose from."""
    if not isinstance(words.node, dom.Element) or words.node.parent is None:
        return False
    line = " ".join(islice(words.node.parent.stripped_strings, 4)).lower()
    if not (label := vocabulary.STOCK_LABEL.match(line)):
        return False
    rest, count = vocabulary.SOLD_OUT.subn("", line[label.end() :].strip())
    return count == 1 and len(rest) < 3


def choose_availability(
    layout: ProductLayout,
    products: list[DeclaredProduct],
    shown: AutoValue | None,
    button: BuyButton | None,
    has_price: bool,
) -> AutoValue:
    """Pages keep the words for both states and show one, so loose words never overrule a button."""
    declared = _declared(products)
    can_buy = button is not None and button.is_enabled
    if shown and shown.value == "OutOfStock" and not declared and _is_stated(shown):
        return shown
    if shown and shown.value == "OutOfStock" and not can_buy:
        in_place_of_button = shown.node is not None and shown.node.closest("button") is not None
        if not declared or (declared.value == "InStock" and (in_place_of_button or button)):
            return shown
    if (
        shown
        and shown.value == "InStock"
        and (not declared or (can_buy and declared.value == "OutOfStock"))
    ):
        return shown
    if declared:
        return declared
    if button and can_buy:
        return AutoValue("InStock", "the page has a working buy button", button.element)
    if not button and (notice := _offer_to_notify(layout) or _sold_out_control(layout)):
        return notice
    if has_price:
        return AutoValue("InStock", "it has a price, and nothing says that it is sold out")
    return AutoValue(None, "the page has no price, buy button or word about stock")

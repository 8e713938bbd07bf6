"""Finds the control that buys the page's own product."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fyke.content import dom
from fyke_extractor.auto.product import stock_words
from fyke_extractor.auto.product.layout import ProductLayout

_CONTROLS = "button, a, [role=button], [class*=btn i], [class*=button i]"
_BUTTONS = (
    "button, input:is([type=submit], [type=button], [type=image]),"
    " a:is([class*=btn], [class*=button], [class*=add], [class*=buy], [href*=add])"
)
# Not one that only says how a disabled button would look, such as disabled:text-disabled.
_DISABLED_CLASS = re.compile(
    r"(?<!\S)(?!not?[-_])(?:[\w-]+[-_])?(?:disabled?|inactive)(?:__\w+)?(?!\S)"
)
_MAX_TEXT, _MAX_CLASSES = 50, 600

_Places = Iterator[tuple[dom.Element, int | None]]


class BuyButton(NamedTuple):
    """The control that buys the page's own product."""

    element: dom.Element
    # None for one with no text.
    position: int | None
    is_enabled: bool
    is_hidden: bool
    # False for one that is known only by its class or its address.
    says_buy: bool


def find_buy_button(layout: ProductLayout, *, by_sheet: bool = False) -> BuyButton | None:
    """The first that is enabled, or else the first. `by_sheet` also heeds the style sheets."""
    after, before = layout.near(15, 400), layout.near(200, -15)[::-1]
    for controls in (_by_text(layout, after), _by_name(layout), _by_text(layout, before)):
        own = (each for each in islice(controls, 12) if _may_buy(layout, each[0]))
        first = None
        for control, position in islice(own, 4):
            is_hidden = layout.is_hidden(control, by_sheet=by_sheet)
            is_enabled = not (is_hidden or _is_disabled(control) or _says_sold_out(control))
            says_buy = stock_words.BUY.search(_label(control)) is not None
            button = BuyButton(control, position, is_enabled, is_hidden, says_buy)
            if is_enabled:
                return button
            first = first or button
        if first:
            return first
    return None


def _label(control: dom.Element) -> str:
    """The control's words, in lower case."""
    text = " ".join(islice(control.stripped_strings, 4))
    label = text or control.attr("value") or control.attr("aria-label") or control.attr("alt") or ""
    return label[: 2 * _MAX_TEXT].lower()


def _may_buy(layout: ProductLayout, control: dom.Element) -> bool:
    text = next(iter(control.stripped_strings), "")[:_MAX_TEXT].lower()
    is_another = stock_words.WISH_LIST.search(text) or stock_words.NOTIFY.search(text)
    return not (is_another or layout.is_elsewhere(control))


def _is_disabled(control: dom.Element) -> bool:
    is_named_so = _DISABLED_CLASS.search((control.attr("class") or "")[:_MAX_CLASSES]) is not None
    return is_named_so or control.matches("[disabled], [aria-disabled=true]")


def _says_sold_out(control: dom.Element) -> bool:
    """One that keeps the words for both states does not."""
    text = _label(control)
    return bool(stock_words.SOLD_OUT.search(text)) and not stock_words.BUY.search(text)


def _by_text(layout: ProductLayout, positions: range) -> _Places:
    for position in positions:
        if 1 < len(text := layout.texts[position]) < _MAX_TEXT:
            control = layout.holders[position].closest(_CONTROLS)
            if control is not None and stock_words.BUY.search(text.lower()):
                yield control, position


def _by_name(layout: ProductLayout) -> _Places:
    """Names and addresses are mostly English, whatever the page's language."""
    for control in layout.tree.select(_BUTTONS)[:200]:
        label = control.attr("value") or control.attr("aria-label") or control.attr("alt") or ""
        if control.tag == "button" and not label:
            label = control.text.strip()[:_MAX_TEXT]
        form = control.closest("form") if control.attr("type") == "submit" else None
        action = control.attr("onclick") or control.attr("href") or (form and form.attr("action"))
        if (
            stock_words.BUY.search(label.lower())
            or stock_words.BUY_NAME.search(layout.names_of(control))
            or stock_words.BUY_ACTION.search(f"{control.attr('name')} {action}"[:200])
        ):
            places = map(layout.position_of, islice(layout.branch(control), 3))
            yield control, next((each for each in places if each is not None), None)

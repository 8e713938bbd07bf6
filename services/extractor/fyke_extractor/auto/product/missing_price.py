"""Tells when a page has no price for its product, so that no other amount is taken for it."""

import re
from itertools import islice

from fyke_extractor.auto.product import stock_words, vocabulary
from fyke_extractor.auto.product.buttons import BuyButton
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.stock import StockWords
from fyke_extractor.structure.prices import words
from fyke_extractor.structure.prices.finder import is_likely
from fyke_extractor.structure.prices.groups import GROUP, ShownPrice
from fyke_extractor.structure.prices.texts import LINK
from fyke_extractor.structure.prices.written import SYMBOL

_SIGNS_OF_A_PRICE = frozenset(("named a price", "beside a former price", "current", "with tax"))
# Two words or a long one. Chinese and Japanese have no spaces.
_PHRASE = re.compile(r"[^\W\d]{2}\W+[^\W\d]{2}|[^\W\d]{8}|[\u3040-\u9fff]{3}")
_DIGIT = re.compile(r"\d")
_REACH, _MAX_NOTICE = 60, 120


def mark_other_things(
    layout: ProductLayout,
    shown: list[ShownPrice],
    stock: StockWords | None,
    button: BuyButton | None,
) -> None:
    """Add a sign to the amounts that seem to be for extras, delivery or other products."""
    notice = stock if stock and stock.is_sold_out else None
    # Where the product's own offer ends.
    end = button.position if button else notice.position if notice else None
    first = layout.start - 2 * GROUP
    if button and (end is None or end < layout.start):
        # The offer may come before the heading, or a bar at the top may repeat its button.
        first, end = 0, None
    is_on_offer = button is not None and button.is_enabled and not notice
    for each in shown:
        is_named = not _SIGNS_OF_A_PRICE.isdisjoint(each.signs)
        reach = 2 * GROUP if is_named or button else 2
        is_late = end is not None and each.position > max(end, layout.start) + reach
        if (
            is_late
            or (each.position < first and not (notice and notice.position < layout.start))
            or (notice and _follows_a_link(layout, each, notice))
            or (
                (not is_named or not is_on_offer) and _has_another_label(layout, each, bool(notice))
            )
        ):
            each.signs.add("for something else")


def _follows_a_link(layout: ProductLayout, shown: ShownPrice, notice: StockWords) -> bool:
    """Whether the amount is in a box with a linked name, as what is offered instead would be."""
    if shown.position <= max(notice.position, layout.start):
        return False
    if "in a link" in shown.signs:
        return True
    boxes = set(islice(layout.branch(shown.element), 3)).difference(notice.element.ancestors)
    return any(
        (link := layout.holders[at].closest(LINK)) is not None
        and _PHRASE.search(layout.texts[at])
        and not boxes.isdisjoint(link.ancestors)
        for at in range(max(0, shown.position - 2), shown.position)
    )


def _has_another_label(layout: ProductLayout, shown: ShownPrice, is_sold_out: bool) -> bool:
    """Whether the words that stand alone with the amount do not call it a price."""
    is_in_heading = layout.heading in (shown.element, *islice(shown.element.ancestors, 3))
    if is_in_heading or shown.signs & {"with tax", "beside a former price"}:
        return False
    label, size = shown.written.before, shown.written.end - shown.position
    for box in () if label else islice(layout.branch(shown.element), 2):
        texts = list(islice(box.stripped_strings, size + 3))
        # A box may have a title as well, or the button that the product itself has lost.
        if (
            is_sold_out
            and (button := box.select_one("button")) is not None
            and texts[-1] in button.text
        ):
            texts.pop()
        lead = 2 if len(texts) == size + 2 and box.select_one("h3, h4, h5") is not None else 1
        if (
            len(texts) == size + lead
            and " ".join(texts[lead].split()) == layout.texts[shown.position]
        ):
            label = " ".join(texts[:lead])
    label = label[-_MAX_NOTICE:].lower()
    if not _PHRASE.search(label) or SYMBOL.search(label) or words.FROM.fullmatch(label.strip()):
        return False
    harmless = (words.PRICE_NAME, vocabulary.PRICE_LABEL, words.FREE, stock_words.SOLD_OUT)
    return not any(each.search(label) for each in harmless)


def withheld_notice(layout: ProductLayout, best: ShownPrice | None) -> str:
    """Words such as "Price on request" that stand where the price would, if there are any."""
    is_named = best is not None and not _SIGNS_OF_A_PRICE.isdisjoint(best.signs)
    near = layout.near(GROUP, _REACH)
    if best:
        # A template may hold the words and the price side by side.
        end = best.position + (-1 if is_named and is_likely(best) else GROUP)
        near = range(near.start, min(near.stop, end))
    for position in near:
        text, holder = layout.texts[position], layout.holders[position]
        if len(text) > _MAX_NOTICE:
            continue
        is_said = vocabulary.PRICE_WITHHELD.search(text.lower()) or (
            best and not is_named and position < best.position - 1 and _is_slot(layout, position)
        )
        if is_said and not (layout.is_elsewhere(holder) or layout.is_hidden(holder, by_sheet=True)):
            return text
    return ""


def _is_slot(layout: ProductLayout, position: int) -> bool:
    """Whether words with no figure fill an element that is named as the price, and no more."""
    text = layout.texts[position]
    if _DIGIT.search(text) or not _PHRASE.search(text):
        return False
    return any(
        words.PRICE_NAME.search(names := layout.names_of(each))
        and " " not in names
        and not any(islice(each.stripped_strings, 1, 2))
        for each in islice(layout.branch(layout.holders[position]), 2)
    )

"""Tells when a page has no price for its product, so that no other amount is taken for it."""

import re
from itertools import islice

from fyke.content import dom
from fyke_extractor.auto.product import stock_words, vocabulary
from fyke_extractor.auto.product.buttons import BuyButton
from fyke_extractor.auto.product.heading import words_of
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.stock import StockWords
from fyke_extractor.structure.prices import words
from fyke_extractor.structure.prices.finder import is_likely
from fyke_extractor.structure.prices.groups import GROUP, ShownPrice
from fyke_extractor.structure.prices.texts import LINK, texts_of
from fyke_extractor.structure.prices.written import SYMBOL

_SIGNS_OF_A_PRICE = frozenset(("named a price", "beside a former price", "with tax"))
# Two words or a long one. Three characters of Chinese, Japanese or Korean say as much.
_PHRASE = re.compile(r"[^\W\d]{2}\W+[^\W\d]{2}|[^\W\d]{8}|[\u3040-\u9fff\uac00-\ud7af]{3}")
_NAME = re.compile(rf"{_PHRASE.pattern}|[^\W\d]{{3}} \d")
_DIGIT = re.compile(r"\d")
_SLOTS = ":is(.price, .product-price, .product__price, .price-box, #price):not(i, input, meta)"
_REACH, _MAX_NOTICE, _MAX_SLOTS, _MAX_BOX_TEXTS = 60, 120, 10, 5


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
        is_named = _is_named(each)
        reach = 2 * GROUP if is_named or button else 2
        is_past = end is not None and each.position > max(end, layout.start)
        is_late = end is not None and each.position > max(end, layout.start) + reach
        is_early = each.position < first and not (notice and notice.position < layout.start)
        leads_to_button = is_on_offer and each.written.end == end and not each.written.before
        # The less else speaks for an amount, the more its label must.
        doubts = (not is_named) + (not is_on_offer) + is_past
        if (
            is_late
            or is_early
            or (notice and _follows_a_link(layout, each, notice))
            or (not is_on_offer and _has_another_title(layout, each))
            or (doubts and not leads_to_button and _has_another_label(layout, each, doubts))
        ):
            each.signs.add("for something else")


def _is_named(shown: ShownPrice) -> bool:
    # The classes of a current price, such as "promo" and "sale", are also those of slogans.
    is_current = "current" in shown.signs and not shown.written.before
    return is_current or not _SIGNS_OF_A_PRICE.isdisjoint(shown.signs)


def _follows_a_link(layout: ProductLayout, shown: ShownPrice, notice: StockWords) -> bool:
    """Whether the amount is in a box with a linked name, as what is offered instead would be."""
    if shown.position <= max(notice.position, layout.start):
        return False
    if "in a link" in shown.signs:
        return True
    boxes = set(islice(layout.branch(shown.element), 3)).difference(notice.element.ancestors)
    return any(
        (link := layout.holders[at].closest(LINK)) is not None
        and _NAME.search(layout.texts[at])
        and not boxes.isdisjoint(link.ancestors)
        for at in range(max(0, shown.position - 2), shown.position)
    )


def _has_another_title(layout: ProductLayout, shown: ShownPrice) -> bool:
    """Whether the amount is in a small box that starts with the heading of something else."""
    for box in islice(layout.branch(shown.element), 3):
        texts = list(islice(box.stripped_strings, _MAX_BOX_TEXTS + 1))
        if len(texts) > _MAX_BOX_TEXTS:
            break
        title = box.select_one("h2, h3, h4, h5")
        if title is not None and next(iter(title.stripped_strings), "") == texts[0]:
            text = title.text[:_MAX_NOTICE].lower()
            return not (
                _DIGIT.search(text) or layout.name & words_of(text) or _fits_the_price(text)
            )
    return False


def _fits_the_price(label: str) -> bool:
    fitting = (words.PRICE_NAME, vocabulary.PRICE_LABEL, stock_words.SOLD_OUT, stock_words.BUY)
    return any(each.search(label) for each in fitting)


def _has_another_label(layout: ProductLayout, shown: ShownPrice, doubts: int) -> bool:
    """Whether the words that stand alone with the amount do not call it a price."""
    is_in_heading = layout.heading in (shown.element, *islice(shown.element.ancestors, 3))
    if is_in_heading or shown.signs & {"with tax", "beside a former price"}:
        return False
    before, after = _words_with(layout, shown, doubts > 1)
    before = before[-_MAX_NOTICE:].lower()
    if words.FROM.fullmatch(before.strip()):
        # Words after a price mostly give its unit or its terms.
        label = after.lower() if doubts > 2 else ""
    else:
        # Words on both sides make a sentence.
        is_sentence = shown.written.before and not _is_named(shown)
        label = f"{before} {after.lower()}" if is_sentence else before
    if not _PHRASE.search(label) or SYMBOL.search(label):
        return False
    if _fits_the_price(before or label) or words.FREE.search(before):
        return False
    if "before tax" in shown.signs and not before:
        return False
    if doubts < 3 and len(parts := before.split()) == 2 and words.FROM.fullmatch(parts[1]):
        return False
    # "Only" leads to the price of anything: "Assembly only $20".
    rest, leads = vocabulary.LEADS_TO_PRICE.subn(" ", before)
    return not leads or (doubts > 1 and _PHRASE.search(rest) is not None)


def _words_with(layout: ProductLayout, shown: ShownPrice, may_have_title: bool) -> tuple[str, str]:
    """Those before and after the amount, in its own text or in a box that holds nothing else."""
    before, after = shown.written.before, shown.written.after
    size = shown.written.end - shown.position
    for box in () if before else islice(layout.branch(shown.element), 2):
        texts = [" ".join(each.split()) for each in islice(box.stripped_strings, size + 3)]
        # The box may end in a control of its own, which is not the product's.
        control = box.select_one("button, a") if may_have_title and len(texts) > size + 1 else None
        if control is not None and texts[-1] in control.text:
            texts.pop()
        lead = len(texts) - size
        is_titled = lead == 2 and (may_have_title or box.select_one("h3, h4, h5") is not None)
        is_titled = is_titled and words_of(texts[0]) != layout.name
        if (lead == 1 or is_titled) and texts[lead] == layout.texts[shown.position]:
            before = " ".join(texts[:lead])
        elif lead == 1 and texts[0] == layout.texts[shown.position]:
            after = after or texts[-1]
    return before, after


def withheld_notice(layout: ProductLayout, best: ShownPrice | None, is_declared: bool) -> str:
    """Words such as "Price on request" that stand where the price would, if there are any.

    `best` is the amount that would otherwise be given. `is_declared` is whether markup has one.
    """
    near = layout.near(GROUP, _REACH)
    first = near.stop if best is None else best.position
    is_unnamed = best is not None and not _is_named(best)
    # A page with a price may offer a quote as well, but after that price.
    for_quote = () if is_declared else range(layout.start + 1, first)
    if best:
        # A template may hold the words and the price side by side.
        end = first + (GROUP if is_unnamed or not is_likely(best) else -1)
        near = range(near.start, min(near.stop, end))
    for position in near:
        text, holder = layout.texts[position], layout.holders[position]
        if len(text) > _MAX_NOTICE:
            continue
        is_said = (
            vocabulary.PRICE_WITHHELD.search(text.lower())
            or (position in for_quote and vocabulary.QUOTE.match(text.lower()))
            or (is_unnamed and position < first - 1 and _is_slot(layout, position))
        )
        if is_said and not (layout.is_elsewhere(holder) or layout.is_hidden(holder, by_sheet=True)):
            return text
    return ""


def slot_is_empty(layout: ProductLayout, best: ShownPrice) -> bool:
    """Whether an empty element is named as the price, between the heading and an unnamed amount."""
    between = layout.holders[layout.start + 1 : max(0, best.position - 1)]
    for slot in () if _is_named(best) else layout.tree.select(_SLOTS)[:_MAX_SLOTS]:
        if any(slot.stripped_strings) or layout.is_hidden(slot) or layout.is_elsewhere(slot):
            continue
        following = texts_of(dom.text_nodes_from(slot, layout.tree), 1)[1]
        if following and following[0] in between:
            return True
    return False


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

"""The amounts that a page shows, each with the signs that it is, or is not, the product's price."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, takewhile
from typing import Any

from fyke.content import dom
from fyke.content.styles import is_struck
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.layout import LINK, ProductLayout
from fyke_extractor.types.prices import find_prices

# Gives {amount, currency}, or None for what is no price, or could be two.
ReadPrice = Callable[[Any], dict[str, Any] | None]

# An amount with at most a sign on each side. Whether that is a currency's is for the price reader.
_AMOUNT_ALONE = re.compile(r"\D{0,6}\d[\d.,'’\s]*(?:€\s?\d\d)?\D{0,8}")
_SPLIT_CENTS = re.compile(r"\D*\d[\d.,]*(?:\s\d{3})*[\s.,€]+\d\d\D*")
_CENTS_GAP = re.compile(r"(?<=\d) (?=\d\d\b)")
_LOOSE_CENTS = re.compile(r"[.,]\d\d(?:\s?[^\w\s%])?")
_CENTS = re.compile(r"\d\s?[.,]\s?\d\d\W*$")
_NO_CENTS = re.compile(r"\d ?[.,:][-–]")
_WHOLE_NUMBER = re.compile(r"[1-9]\d{1,6}|[1-9]\d{0,2}(?:[ .,]\d{3})+")
_SYMBOL = re.compile("[$£¥¢₠-₿฿￥＄﷼円元원]")
# Longer texts are searched only if they have a symbol, since most numbers in them are no prices.
_MAX_TEXT_WITHOUT_SYMBOL = 30
# Between the two ends of a range, of which the lower is the price.
_UP_TO = frozenset(("-", "–", "~", "to", "bis", "à", "a"))
_DIGIT = re.compile(r"\d")
# Amounts within this many texts of each other are one group, such as an old price and a new one.
GROUP = 8
_MAX_TEXT = 120
# How many numbers are read before the heading, and how many amounts after it.
_MAX_BEFORE, _MAX_AFTER = 12, 30
# How many texts may stand between a price and its buy button.
BUTTON_REACH = 40
# Once an amount has only these signs, the search goes on for only so many texts.
_GOOD_SIGNS = frozenset(("named a price", "current", "usual"))
_REACH_AFTER_PRICE = 120
# Texts before and after the heading.
_REACH = 80, 600


@dataclass
class ShownPrice:
    """An amount in the page's text."""

    price: dict[str, Any]
    element: dom.Element
    position: int
    # Keys of `prices.WEIGHTS`.
    signs: set[str] = field(default_factory=set)

    @property
    def amount(self) -> float:
        return float(self.price["amount"])


def shown_prices(
    layout: ProductLayout, read: ReadPrice, button: int | None, declared: set[float]
) -> list[ShownPrice]:
    """The first amounts around the heading, in reading order, other than other products'.

    The search ends sooner once it has found one of the `declared` amounts.
    """
    around = layout.near(*_REACH)
    before = (each for each in range(around.start, layout.start) if _is_own_number(layout, each))
    positions = set(list(before)[-_MAX_BEFORE:])
    # The column with the price and the buy button may come first.
    if button is not None and button < layout.start:
        reach = range(max(0, button - BUTTON_REACH), button)
        positions.update(each for each in reach if _is_own_number(layout, each))
    found = list(_amounts(layout, sorted(positions), read))
    for shown in found:
        shown.signs.update(_signs_in_markup(layout, shown.element))
    found += islice(_after_heading(layout, around.stop, read, declared), _MAX_AFTER)
    for shown in (each for each in found if "named former" in each.signs):
        shown.signs.remove("named former")
        # Templates keep the name where there is no sale, and so no lower price.
        if any(
            each.amount < shown.amount and not each.signs & {"before tax", "another amount"}
            for each in found
            if abs(each.position - shown.position) <= 3 * GROUP
        ):
            shown.signs.add("former")
    return found


def _is_own_number(layout: ProductLayout, position: int) -> bool:
    text = layout.texts[position]
    has_number = len(text) <= _MAX_TEXT and _DIGIT.search(text)
    may_be_price = has_number and (len(text) <= _MAX_TEXT_WITHOUT_SYMBOL or _SYMBOL.search(text))
    return bool(may_be_price) and not layout.is_elsewhere(layout.holders[position])


def _after_heading(
    layout: ProductLayout, end: int, read: ReadPrice, declared: set[float]
) -> Iterator[ShownPrice]:
    positions = takewhile(lambda each: each <= end, range(layout.start, end))
    for shown in _amounts(layout, (e for e in positions if _is_own_number(layout, e)), read):
        shown.signs.update(_signs_in_markup(layout, shown.element))
        if "named a price" in shown.signs and shown.signs <= _GOOD_SIGNS:
            reach = 3 * GROUP if shown.amount in declared else _REACH_AFTER_PRICE
            end = min(end, shown.position + reach)
        yield shown


def _amounts(
    layout: ProductLayout, positions: Iterable[int], read: ReadPrice
) -> Iterator[ShownPrice]:
    texts, end = layout.texts, 0
    for position in positions:
        text = texts[position]
        if position < end:
            continue
        box, first, end = layout.holders[position], position, position + 1
        if is_alone := bool(_AMOUNT_ALONE.fullmatch(text)):
            box, pieces = _whole_price(box, text)
            first = max(0, first - pieces.index(text))
            first, end = _with_loose_parts(texts, first, first + len(pieces))
            text = " ".join(texts[first:end])
        spans = _spans(text)
        if is_alone and not spans:
            is_split = end - first > 1 and _SPLIT_CENTS.fullmatch(text)
            has_cents = is_split or _CENTS.search(text)
            if _NO_CENTS.search(text) or (has_cents and _named_price(layout, box)):
                spans = [(0, len(text))]
        # A style sheet or an icon may draw the currency's sign.
        if is_bare := bool(not spans and _WHOLE_NUMBER.fullmatch(text) and _is_price(layout, box)):
            spans = [(0, len(text))]
        for (_, last), (start, stop) in pairwise([(0, 0), *spans]):
            # Cents that are set apart lie outside the span.
            written = (
                text
                if is_alone and end - first > 1 and _SPLIT_CENTS.fullmatch(text)
                else text[start:stop]
            )
            if price := read(written) or (
                end - first > 1 and (read(box) or read(_CENTS_GAP.sub(",", written)))
            ):
                is_word = re.fullmatch(r"[\d., ]+[A-Za-z][a-z]+", written)
                shown = ShownPrice(price, box, position)
                before = text[:start] or _beside(layout, box, first - 1)
                after = text[stop:] or _beside(layout, box, end)
                shown.signs.update(_signs_in_text(before.lower(), after.lower()))
                if is_word and not _named_price(layout, box):
                    # As in 8ft, or 2 pounds.
                    shown.signs.add("perhaps a measure" if is_alone else "in a sentence")
                if is_bare:
                    shown.signs.add("perhaps a measure")
                if vocabulary.OTHER_AMOUNT_AFTER.search(text[stop:].lower()):
                    shown.signs.add("another amount")
                if last and text[last:start].strip() in _UP_TO:
                    shown.signs.add("another amount")
                if len(text) > len(written) + (25 if start > 12 else 40):
                    shown.signs.add("in a sentence")
                yield shown


@functools.lru_cache(maxsize=4096)
def _spans(text: str) -> list[tuple[int, int]]:
    if text.isdigit():
        return []
    if _SPLIT_CENTS.fullmatch(text) and re.search(r"\d[\s€]+[.,]?\s?\d\d\b", text):
        return [(0, len(text))] if find_prices(text) else []
    return find_prices(text)


def _with_loose_parts(texts: list[str], first: int, end: int) -> tuple[int, int]:
    """The positions of an amount with its sign and cents, which may have no element in common."""
    has_sign = any(map(_SYMBOL.search, texts[first:end]))
    if not has_sign and first and _SYMBOL.fullmatch(texts[first - 1]):
        first, has_sign = first - 1, True
    if texts[end - 1][-1:].isdigit():
        end += next((n for n in (1, 2) if _LOOSE_CENTS.fullmatch("".join(texts[end : end + n]))), 0)
    if not has_sign and end < len(texts) and _SYMBOL.fullmatch(texts[end]):
        end += 1
    return first, end


def _whole_price(holder: dom.Element, text: str) -> tuple[dom.Element, list[str]]:
    """The element that holds one whole price, and its texts. A sign or cents may stand apart."""
    box, own = holder, [text]
    for element in (holder, *islice(holder.ancestors, 3)):
        pieces = [" ".join(each.split()) for each in islice(element.stripped_strings, 6)]
        if pieces == own:
            continue
        whole = " ".join(pieces)
        if len(pieces) > 5 or text not in pieces or not _AMOUNT_ALONE.fullmatch(whole):
            break
        numbers = sum(bool(_DIGIT.search(piece)) for piece in pieces)
        if (numbers > 1 and not _SPLIT_CENTS.fullmatch(whole)) or not isinstance(
            element, dom.Element
        ):
            break
        box, own = element, pieces
    return box, own


def _beside(layout: ProductLayout, box: dom.Element, position: int) -> str:
    """The words next to an amount, if they share a small element with it."""
    if not 0 <= position < len(layout.texts) or len(layout.texts[position]) > _MAX_TEXT:
        return ""
    if layout.texts[position] == "-":
        return ""
    other = layout.holders[position]
    for shared in (box, *islice(box.ancestors, 2)):
        if shared == other or shared in islice(other.ancestors, 2):
            small = sum(1 for _ in islice(shared.stripped_strings, 9)) < 9
            return layout.texts[position] if small else ""
    return ""


def _named_price(layout: ProductLayout, element: dom.Element) -> bool:
    return any(
        vocabulary.PRICE_NAME.search(layout.names_of(each))
        for each in islice(layout.branch(element), 3)
    )


def _is_price(layout: ProductLayout, element: dom.Element) -> bool:
    """Whether the element, or one that only wraps it, is itself called the price."""
    return any(
        layout.names_of(each).endswith(("price", "price value"))
        and not any(islice(each.stripped_strings, 1, 2))
        for each in islice(layout.branch(element), 2)
    )


def _signs_in_text(before: str, after: str) -> Iterator[str]:
    if vocabulary.FORMER.search(before):
        yield "former"
    elif vocabulary.RATE.search(after) or (
        vocabulary.OTHER_AMOUNT_BEFORE.search(before) and not vocabulary.FREE.search(before)
    ):
        yield "another amount"
    elif vocabulary.TAX_BEFORE.search(before) or vocabulary.TAX_AFTER.search(after):
        yield "before tax"
    elif vocabulary.USUAL.search(before[-30:]):
        yield "usual"


def _holds_one_amount(element: dom.Element) -> bool:
    texts = (each for each in islice(element.stripped_strings, 12) if len(each) <= _MAX_TEXT)
    signs = [
        each for each in texts if _SYMBOL.search(each) or (_DIGIT.search(each) and _spans(each))
    ]
    return len(set(signs)) < 2


def _signs_in_markup(layout: ProductLayout, element: dom.Element) -> Iterator[str]:
    line = [*element.select("*")[:4], *islice(layout.branch(element), 4)]
    if any(map(is_struck, line)) or (line and is_struck(element)):
        yield "former"
    # A name that is shared with another amount says nothing of this one.
    own = [each for each in line if _holds_one_amount(each)]
    names = " ".join(f"{each.tag} {layout.names_of(each)}" for each in own)
    names = vocabulary.IDLE_NAME.sub("", names)
    for sign, pattern in (
        ("named former", vocabulary.FORMER_NAME),
        ("usual", vocabulary.USUAL_NAME),
        ("current", vocabulary.CURRENT_NAME),
        ("another amount", vocabulary.OTHER_AMOUNT_NAME),
        ("before tax", vocabulary.BEFORE_TAX_NAME),
    ):
        if pattern.search(names):
            yield sign
    if _named_price(layout, element) or vocabulary.PRICE_NAME.search(names):
        yield "named a price"
    if layout.heading is not None and layout.heading in (element, *islice(element.ancestors, 3)):
        yield "in the heading"
    if layout.is_hidden(element):
        yield "hidden"
    if element.closest(f"{LINK}, option") is not None:
        yield "in a link"

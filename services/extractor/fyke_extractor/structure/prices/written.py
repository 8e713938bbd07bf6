"""Finds amounts of money in texts. One amount may be written in several elements."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from fyke.content import dom
from fyke.content.styles import is_struck
from fyke_extractor.structure.prices import words
from fyke_extractor.structure.prices.texts import ShownTexts
from fyke_extractor.types.prices import find_prices

MAX_TEXT = 120
SYMBOL = re.compile("[$£¥¢₠-₿฿￥＄﷼円元원]")

# An amount with at most a sign on each side. Whether that is a currency's is for the price reader.
_AMOUNT_ALONE = re.compile(r"\D{0,6}\d[\d.,'’٫\s]*(?:€\s?\d\d)?\D{0,8}")
_SPLIT_CENTS = re.compile(r"\D*\d[\d.,]*(?:\s\d{3})*[\s.,€]+\d\d\D*")
_SPACE_AT_MARK = re.compile(r"(?<=\d) ?([.,]) ?(?=[\d–-])")
_SPACED_DIGITS = re.compile(r"\D*\d(?:(?: |[.,])\d){2,}\D*")
_SPACED_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}(?: \d{3})+\D*")
_LOOSE_CENTS = re.compile(r"[.,]\d\d(?:\s?[^\w\s%])?")
# A raised dash stands for no cents.
_CENTS = re.compile(r"\d\s?[.,]\s?\d\d\W*$|\d [-–]$")
_NO_CENTS = re.compile(r"\d ?[.,:] ?[-–]")
_WHOLE_NUMBER = re.compile(r"[1-9]\d{1,6}|[1-9]\d{0,2}(?:[ .,]\d{3})+")
_ENDS_IN_PRICE = re.compile(r"price(?: (?:value|amount|current|now|container|wrapper|box))?$")
_NUMBER_AND_CENTS = re.compile(r"\D*\d+(?:[.,]\d{3})* \d\d")
_CENTS_NAME = words.any_word("cents?|dec|decimals?|fraction")
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d]")
# Longer texts are searched only if they have a symbol, since most numbers in them are no prices.
_MAX_TEXT_WITHOUT_SYMBOL = 45
_MAX_PIECES = 9


class WrittenAmount(NamedTuple):
    """An amount's place among the texts, before its value is read."""

    element: dom.Element
    # The positions of its first text, and of the one after its last.
    position: int
    end: int
    # The amount with its sign, and what stands on each side of it in the same texts.
    text: str
    before: str
    after: str
    # No currency is written. A style sheet or an icon may draw its sign.
    is_bare: bool = False


def may_hold_amount(text: str) -> bool:
    if len(text) > MAX_TEXT or not _DIGIT.search(text):
        return False
    return len(text) <= _MAX_TEXT_WITHOUT_SYMBOL or SYMBOL.search(text) is not None


def written_amounts(shown: ShownTexts, positions: Iterable[int]) -> Iterator[WrittenAmount]:
    """The amounts at these positions, which must ascend."""
    texts, end = shown.texts, 0
    for position in positions:
        if position < end:
            continue
        text, box, first, end = texts[position], shown.holders[position], position, position + 1
        if is_alone := bool(_AMOUNT_ALONE.fullmatch(text)):
            box, pieces = _whole_amount(box, text)
            first -= pieces.index(text)
            if texts[first : first + len(pieces)] != pieces:
                # The element also holds text that is not shown, such as an icon's title.
                first, pieces = position, [text]
            first, end = _with_loose_parts(shown, box, first, first + len(pieces))
            text = _joined(texts[first:end])
        spans = amount_spans(text)
        for start, stop in spans:
            yield WrittenAmount(box, first, end, text[start:stop], text[:start], text[stop:])
        if is_alone and not spans:
            has_cents = _CENTS.search(text) or (end - first > 1 and _SPLIT_CENTS.fullmatch(text))
            if _NO_CENTS.search(text) or (has_cents and is_named_price(shown, box)):
                yield WrittenAmount(box, first, end, text, "", "")
            elif _WHOLE_NUMBER.fullmatch(text) and _is_the_price(shown, box):
                yield WrittenAmount(box, first, end, text, "", "", is_bare=True)


@functools.lru_cache(maxsize=4096)
def amount_spans(text: str) -> list[tuple[int, int]]:
    if text.isdigit():
        return []
    # Cents that are set apart would lie outside the span.
    if _SPLIT_CENTS.fullmatch(text) and re.search(r"\d[\s€]+[.,]?\s?\d\d\b", text):
        return [(0, len(text))] if find_prices(text) else []
    return find_prices(text)


def _joined(pieces: list[str]) -> str:
    if len(pieces) == 1:
        return pieces[0]
    text = _SPACE_AT_MARK.sub(r"\1", " ".join(pieces))
    # An animated price has an element for each digit.
    return re.sub(r"(?<=\d) (?=\d)", "", text) if _SPACED_DIGITS.fullmatch(text) else text


def _with_loose_parts(shown: ShownTexts, box: dom.Element, first: int, end: int) -> tuple[int, int]:
    """The positions of an amount with its sign and cents, which may have no element in common."""
    texts = shown.texts

    def is_its_sign(at: int) -> bool:
        if not 0 <= at < len(texts) or not SYMBOL.fullmatch(texts[at]):
            return False
        return not {shown.holders[at], shown.holders[at].parent}.isdisjoint((box, box.parent))

    needs_sign = not any(SYMBOL.search(each) or _LETTER.search(each) for each in texts[first:end])
    if needs_sign and is_its_sign(first - 1):
        first, needs_sign = first - 1, False
    if end < len(texts) and texts[end][0] in ".," and texts[end - 1][-1:].isdigit():
        end += next((n for n in (1, 2) if _LOOSE_CENTS.fullmatch("".join(texts[end : end + n]))), 0)
    elif end < len(texts) and _NUMBER_AND_CENTS.fullmatch(" ".join(texts[first : end + 1])):
        cents = shown.holders[end]
        is_named = cents.tag == "sup" or _CENTS_NAME.search(shown.names_of(cents))
        end += bool(is_named) and cents.parent in (box, box.parent)
    # A dollar or a pound sign belongs to the number after it, if there is one.
    if needs_sign and is_its_sign(end) and not re.match(r"[$£]\d", "".join(texts[end : end + 2])):
        end += 1
    return first, end


def _whole_amount(holder: dom.Element, text: str) -> tuple[dom.Element, list[str]]:
    """The element that holds one whole amount, and its texts. A sign or cents may stand apart."""
    box, own = holder, [text]
    element: dom.Node | None = holder
    for _ in range(4):
        if type(element) is not dom.Element:
            break
        found = list(islice(filter(str.strip, element.stripped_strings), _MAX_PIECES + 1))
        if len(found) > len(own):
            if len(found) > _MAX_PIECES or max(map(len, found)) > MAX_TEXT:
                break
            pieces = [" ".join(each.split()) for each in found]
            if text not in pieces or not _is_one_amount(element, pieces):
                break
            box, own = element, pieces
        element = element.parent
    return box, own


def _is_one_amount(element: dom.Element, pieces: list[str]) -> bool:
    whole = _joined(pieces)
    if not _AMOUNT_ALONE.fullmatch(whole):
        return False
    numbers = list(filter(_DIGIT.search, pieces))
    if len(numbers) == 1:
        return True
    # A name may end in a number: Lamp 2.
    if _LETTER.search(numbers[0]) and not amount_spans(numbers[0]):
        return False
    if not re.search(r"\d \d|\d ?€ ?\d", whole):
        return True
    seams = [(a, b) for a, b in pairwise(pieces) if a[-1].isdigit() and re.match(r"\d{3}", b)]
    if not seams:
        return _SPLIT_CENTS.fullmatch(whole) is not None
    # Groups of thousands look alike. An old price beside a new one does not.
    parts = [each for each in element.iter_elements() if each.text.strip() in seams[0]]
    looks = {(each.tag, each.attr("class")) for each in parts}
    is_alike = len(looks) == 1 and len(parts) > 1 and not any(map(is_struck, parts))
    return is_alike and bool(_SPACED_THOUSANDS.fullmatch(whole) or _SPLIT_CENTS.fullmatch(whole))


def is_named_price(shown: ShownTexts, element: dom.Element) -> bool:
    return any(
        words.PRICE_NAME.search(shown.names_of(each)) for each in islice(shown.branch(element), 3)
    )


def _is_the_price(shown: ShownTexts, element: dom.Element) -> bool:
    """Whether the element, or one that only wraps it, is itself called the price."""
    return any(
        _ENDS_IN_PRICE.search(shown.names_of(each)) and not any(islice(each.stripped_strings, 1, 2))
        for each in islice(shown.branch(element), 2)
    )

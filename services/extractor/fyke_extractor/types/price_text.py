"""Reads a price from its text: the amount, and what the words around it say."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from fyke_extractor.types import currencies
from fyke_extractor.types.amounts import Hints, plain_amount, whole_digits
from fyke_extractor.types.markup import LOWER, PLAIN_SEAM, RAISED_DIGITS, SEAM
from fyke_extractor.types.multipliers import written_out

MAX_LENGTH = 200

# The commonest form, which needs none of the care below.
_PLAIN = re.compile(r"([$£€]?)([0-9]{1,12}\.[0-9]{2})")
_AMOUNT = re.compile(
    r"(?:(?<![\w.,])[.,])?\d(?:[\d.,'٫]*\d|\s\d{3}(?!\d))*(?:(?<![.,]\d\d)\s?[.,]\s?\d\d(?![\d.,%]))?"
)
# Chinese, Japanese and Korean write a large amount in parts: 1万2800.
_IN_PARTS = re.compile(rf"{_AMOUNT.pattern}(?:[万萬亿億千만억천]+(?: ?\d[\d,]*)?)*")
_PLAIN_MARKS = str.maketrans("’´ʼ٬،，．", "''' ,,.")
_RAISED = re.compile(rf"(\d[.,]? ?(?:[^\w\s.,] ?)?)?([{RAISED_DIGITS}]+)")
# 35€99, and 35 99 € where the two were set apart.
_SPLIT_CENTS = re.compile(r"\A([^\d€]*\d(?:[\d. ]*\d)?)(?: ?(€) ?| )(\d\d)(?(2)|( ?[^\w\s%]?))\Z")
_NAMED_CENTS = re.compile(
    r"(\D*\d[\d ]*?) ?(руб\.?|грн\.?|zł|dollars?|euros?) (\d\d?) ?(?:коп\.?|gr\.?|cents?)"
)
_MEASURE = re.compile(r" ?(?:[mk]?g|[mc]?l|oz|[mc]m|[gm]b|pcs|ct)\b", re.IGNORECASE)
_PER = re.compile(r"(?:/|\b(?:per|pro|je|par|por|za|за))\s?$", re.IGNORECASE)
_MULTIPLIER = re.compile(
    r"\s*(?:%|[万萬亿億千만억천]|(?:[kmb]|[mbt]n|mio|mrd|ml[nd]|mill?|tsd|tys|thousand|lakhs?|lacs?"
    r"|cr|crores?|(?:[mb]|tr)il+[ij]?[oaóõ]\w+|rb|ribu|jt|juta|tr|triệu|tỷ|nghìn|ngàn|bin|тыс\w*"
    r"|тис|млн|млрд|mm|hundred|מיליון|אלף|مليون|ألف|میلیون|هزار)\b|ล้าน|แสน|หมื่น|लाख|करोड़|हज़?ार)",
    re.IGNORECASE,
)
_LETTERS = r"(?:[^\W\d_]|[\u0900-\u0e7f])"
_WORD = rf"{_LETTERS}+(?:[.'\"״]{_LETTERS}{{1,2}})?"
_SYMBOL = r"[^\w\s()*,.:;/+−–—-]"
# The longer spellings are tried first: "AU $" and "R$" before "$".
_SIGNS_BEFORE = [
    re.compile(rf"{each}\.?\s*[-−(]?\s*$")
    for each in (
        rf"(?:\b[A-Z]{{2,3}}|^C)\s{_SYMBOL}",
        rf"(?<![A-Za-z])[A-Za-z]{{1,3}}{_SYMBOL}[A-Z]?|(?<![A-Za-z])[SB]/\.?\s*$|\$[A-Za-z]{{1,3}}",
        rf"(?<!{_LETTERS}){_WORD}",
        _SYMBOL,
    )
]
_SIGNS_AFTER = [
    re.compile(each)
    for each in (
        rf"{_SYMBOL}\s?\(?[A-Za-z]{{1,3}}\b|[A-Za-z]{{1,3}}{_SYMBOL}",
        _WORD,
        rf"(?!\$[A-Za-z]){_SYMBOL}",
        r"[円元원]|บาท",
    )
]
# What follows a whole amount in place of its cents: 12,- and 12:- and 12/-.
_DASH_FOR_CENTS = re.compile(r"[.,:/]\s?[-–—=]+")
_NO_CENTS = re.compile(rf"{_DASH_FOR_CENTS.pattern}|[.,](?=\s|$)")
_NOT_AMERICAN = re.compile(r",\d\d?$|\.\d{3}\.")
_MINUS = re.compile(r"(?:(?<![\w-])[-−]|(?:^|(?<=[\s:]))–)$")
_SUBUNIT = re.compile(r"\s?(¢|cents?\b)|(p)\b")
# Words that may stand beside an amount with no currency, and leave it a price.
_PRICE_WORDS = re.compile(
    r"pri[csxj]|prei[sz]|pre[cçzţț]|cen[ay]|цен|цін|hinta|fiyat|ár\b|giá|harga|τιμή|价|價|価|가격"
    r"|cost|total|msrp|rrp|uvp|\b(?:ttc|ht|vat|iva|mwst|dph|btw|from|ab|desde|vanaf|od|от|only"
    r"|now|nur|sale|each|ea)\b",
    re.IGNORECASE,
)


class Price(NamedTuple):
    """An amount, as Python writes it, and its ISO currency code if the text names one."""

    amount: str
    currency: str | None


class _Context(NamedTuple):
    """What the text on both sides of an amount says."""

    currency: str | None
    sign_first: bool = False
    negative: bool = False
    # The amount is in hundredths of the currency.
    is_subunit: bool = False
    # Where the currency is one of several that are all written alike, as kroner are: one of those.
    written_like: str | None = None
    # Nothing says whose dollar it is, so it is taken for the US's.
    is_assumed: bool = False


def parse_price(text: str, hints: Hints) -> Price:
    """Raises ValueError unless the text holds one price that has one reading."""
    if plain := _PLAIN.fullmatch(text):
        return Price(plain[2], _context(plain[1], "", hints).currency)
    if len(text) > MAX_LENGTH:
        raise ValueError("does not hold exactly one amount")
    if SEAM in text or PLAIN_SEAM in text:
        raise ValueError("has its last two digits set apart, so they may or may not be cents")
    text = _with_cents_joined(written_out(text if text.isascii() else _normalized(text)))
    found = list(_AMOUNT.finditer(text))
    if len(found) == 1:
        return _price(text[: found[0].start()], found[0][0], text[found[0].end() :], hints)
    found = [
        each
        for each in found
        if not re.match(r"\s?%", text[each.end() :]) and not _PER.search(text[: each.start()])
    ]
    if not found or len({re.sub(r"\D", "", each[0]) for each in found}) > 1:
        raise ValueError("does not hold exactly one amount")
    # One price, said more than once, or beside a percentage or a unit such as "/ 100 g".
    prices = []
    for each in found:
        before = re.split(r"\d", text[: each.start()])[-1]
        prices.append(_price(before, each[0], re.split(r"\d", text[each.end() :])[0], hints))
    named = {price.currency for price in prices} - {None}
    if len({price.amount for price in prices}) > 1 or len(named) > 1:
        raise ValueError("does not hold exactly one amount")
    return Price(prices[0].amount, next(iter(named), None))


def price_spans(text: str, hints: Hints) -> Iterator[tuple[int, int]]:
    """Where a longer text has an amount beside a currency's sign.

    A span includes the sign, and a word such as "million" without which it would be misread.
    """
    for found in _IN_PARTS.finditer(text if text.isascii() else text.translate(_PLAIN_MARKS)):
        start, end = found.span()
        if sign := _sign_before(text[max(0, start - 16) : start], hints.locale):
            word = _MULTIPLIER.match(text, end)
            yield (
                max(0, start - 16) + sign.start,
                word.end() if word and "%" not in word[0] else end,
            )
        elif sign := _sign_after(text[end : end + 16], hints.locale):
            # In "size 1 $245" the sign is the next number's.
            leads_on = re.fullmatch(r"\W*\s\S+\d", text[end : end + sign.end + 1])
            if not leads_on:
                yield start, end + sign.end


def _normalized(text: str) -> str:
    """With ASCII digits and marks. Raised digits stay as they are."""
    return "".join(map(_plain_character, text))


@functools.lru_cache(maxsize=1024)
def _plain_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if character.isspace() or character == "٬":
        return " "
    if character in "½¼¾":
        raise ValueError("is not a plain amount")
    if "\uff00" < character < "\uffef":
        return unicodedata.normalize("NFKC", character)
    return {"’": "'", "´": "'", "ʼ": "'", "،": ",", "‑": "-"}.get(character, character)


def _with_cents_joined(text: str) -> str:
    """Put raised cents after a decimal mark that is beyond doubt, and drop raised footnotes."""

    def joined(found: re.Match[str]) -> str:
        lead, digits = found[1] or "", found[2].translate(LOWER)
        if not lead:
            return "" if re.search(r"\d", text) else digits
        has_cents = re.search(r"[.,٫]\d\d?$", text[: found.start() + 1])
        if len(digits) == 2 and not has_cents:
            return f"{lead[0]}٫{digits}{lead[1:].lstrip('.,')}"
        # $3.49 with a raised 9 is a price of fuel, or has a footnote.
        if len(digits) > 2 or digits == "9" or lead[1:2] in (".", ","):
            raise ValueError("has raised digits that may or may not be part of the amount")
        return lead

    if not text.isascii():
        text = _RAISED.sub(joined, text)
    if found := _NAMED_CENTS.fullmatch(text):
        return f"{found[1]}٫{found[3]:0>2} {found[2]}"
    if (found := _SPLIT_CENTS.match(text)) and (found[2] or found[4] or not text[0].isdigit()):
        return f"{found[1]}٫{found[3]}{found[2] or found[4]}"
    return text


def _price(before: str, written: str, after: str, hints: Hints) -> Price:
    context = _context(before, after, hints)
    if " " in written:
        if context.sign_first and written[-4] == " " and _MEASURE.match(after):
            raise ValueError("may end in a quantity")
        written = re.sub(r" (?=[.,])", "", written)
    currency = context.currency or context.written_like
    if len(written) > 4 and written[-4] in ".," and _DASH_FOR_CENTS.match(after):
        amount = whole_digits(written)
    else:
        amount = plain_amount(written, currency, context.sign_first, hints)
    if context.is_assumed and _NOT_AMERICAN.search(written):
        context = context._replace(currency=None)
    if context.is_subunit:
        amount = str(Decimal(amount) / 100)
    return Price(f"-{amount}" if context.negative else amount, context.currency)


class _Sign(NamedTuple):
    text: str
    candidates: list[str]
    start: int
    end: int


def _candidates(written: str, locale: str, is_before: bool) -> list[str] | None:
    sign = re.sub(r"[\s(−-]", "", written)
    # A country may stand on either side of the symbol, as in "US $5" and "5 $ US".
    turned = sign[1:] + sign[0] if not sign[0].isalpha() and len(sign) > 1 else None
    found = currencies.candidates(sign, locale, is_before)
    return found or (currencies.candidates(turned, locale, is_before) if turned else None)


def _sign_before(before: str, locale: str) -> _Sign | None:
    for pattern in _SIGNS_BEFORE:
        found = pattern.search(before)
        if found and (candidates := _candidates(found[0], locale, True)):
            return _Sign(found[0].strip(" .-−("), candidates, found.start(), found.end())
    return None


def _sign_after(after: str, locale: str) -> _Sign | None:
    skipped = _NO_CENTS.match(after)
    rest = after[skipped.end() :] if skipped else after
    start = len(after) - len(rest.lstrip(" (\u00a0\u202f"))
    for pattern in _SIGNS_AFTER:
        found = pattern.match(after, start)
        if found and (candidates := _candidates(found[0], locale, False)):
            return _Sign(found[0], candidates, start, found.end())
    return None


@functools.lru_cache(maxsize=2048)
def _context(before: str, after: str, hints: Hints) -> _Context:
    first, last = _sign_before(before, hints.locale), _sign_after(after, hints.locale)
    negative = _is_negative(before, after, first, last)
    own = currencies.local_currency(hints.locale)
    if not first and not (last and last.text == "p") and (unit := _SUBUNIT.match(after)):
        if unit[2] and own not in ("", "GBP", "USD"):
            raise ValueError("names no known currency")
        dollar = _currency(currencies.candidates("$", hints.locale, True) or [], hints)
        code = "GBP" if unit[2] else dollar if unit[1] == "¢" or own == dollar else None
        return _Context(code, False, negative, True)
    if _MULTIPLIER.match(after) and not (last and len(last.text) > 1):
        raise ValueError("is not a plain amount")
    if first and "INR" in first.candidates and re.match(r" ?L\b", after):
        raise ValueError("is not a plain amount")
    if first and first.text == "¢":
        raise ValueError("may be in cents or in another currency")
    if not first and not last:
        words = re.search(r"[^\W\d]", before), re.search(r"[^\W\d]|[°×+]", after)
        sides = zip(words, (before, after), strict=True)
        if any(word and not _PRICE_WORDS.search(side) for word, side in sides):
            raise ValueError("names no known currency")
        return _Context(None, False, negative)
    signs = [each for each in (first, last) if each]
    candidates = _joint(signs[0], signs[1], after) if signs[1:] else signs[0].candidates
    currency = _currency(candidates, hints)
    like = None if currency else currencies.written_like(candidates[1:])
    assumed = [each.text for each in signs] == ["$"] and hints == Hints()
    return _Context(currency, bool(first), negative, written_like=like, is_assumed=assumed)


def _joint(first: _Sign, last: _Sign, after: str) -> list[str]:
    """The currency of an amount with a sign on each side."""
    if shared := [each for each in first.candidates if each in last.candidates]:
        return shared
    first_is_code, last_is_code = (each.text in currencies.codes() for each in (first, last))
    ends_text = not after[last.end :].strip("(). *")
    # In "$5 XCD" the code is the more exact. In "$5 TOP seller" it is a word.
    if last_is_code and ends_text and len(first.candidates) > 1 and last.text != "EUR":
        return last.candidates
    if (last_is_code and (first_is_code or ends_text)) or not (
        first_is_code or last.text.isalpha() or first.text.isalpha()
    ):
        raise ValueError("names two currencies")
    return last.candidates if first.text.isalpha() and not last_is_code else first.candidates


def _currency(candidates: list[str], hints: Hints) -> str | None:
    if hints.currency in candidates:
        return hints.currency
    return None if candidates[0] == "?" else candidates[0]


def _is_negative(before: str, after: str, first: _Sign | None, last: _Sign | None) -> bool:
    lead = before[: first.start] if first else before
    tail = after[last.end :] if last else after
    inner = before[first.start :] if first else ""
    if lead.strip() in ("-", "−", "–") and lead.endswith(" "):
        raise ValueError("starts with a dash that may or may not be a minus")
    if not last and tail.strip() in ("-", "−") and not tail.startswith(" "):
        raise ValueError("ends with a dash that may or may not be a minus")
    # Accountants write a negative amount in brackets.
    opened = lead.strip() == "(" or (not lead.strip() and inner.rstrip().endswith("("))
    if opened and tail.strip(" .") == ")":
        if not (first or last):
            raise ValueError("is in brackets with no currency, so it may be a count")
        return True
    return inner.endswith(("-", "−")) or _MINUS.search(lead) is not None

"""Numbers and prices, read strictly as one locale writes them."""

import functools
import math
import re
import unicodedata
from typing import TYPE_CHECKING, Any

from fyke import v1
from fyke.content.strings import Numeral
from fyke.errors import BadInputError
from fyke_extractor.types.base import Convert, seen_text

if TYPE_CHECKING:
    from babel import Locale

DEFAULT_LOCALE = "en-US"

_SPACES = " \u00a0\u202f\u2009"
_APOSTROPHES = "'’"
_AMOUNT = re.compile(rf"[.,]?\d(?:[\d.,{_APOSTROPHES}]*\d|[{_SPACES}]\d{{3}}(?!\d))*")
_MULTIPLIER = re.compile(
    r"\s*(?:%|[万萬亿億千만억]|(?:[kmb]|[mbt]n|mio|mrd|ml[nd]|mill?|tsd|thousand|lakhs?|lacs?|cr"
    r"|crores?|(?:[mb]|tr)illi[oa]\w+|тыс\w*|млн|млрд)\b)",
    re.I,
)
# Beyond the sign may stand a country or a code, as in "AU $5" and "5 $ CAD".
_SIGN_BEFORE = re.compile(
    r"(?:\b(?P<of>[A-Z]{2,3}|^C)\s)?(?P<sign>[A-Z]{0,3}[^\w\s]|[^\W\d]{1,4}\.?)\s*[-−]?\s*$"
)
_SIGN_AFTER = re.compile(
    r"(?:[.,][-–—]+)?\s*(?:\((?=[A-Z]{3}\)))?"
    r"(?P<sign>\$[A-Z]{2}\b|[^\w\s]|[^\W\d]{1,5}(?![a-z]))(?:\s?\(?(?P<of>[A-Z]{2,3})\b)?"
)
# Signs that several currencies use, by the words in those currencies' English names.
_SHARED_SIGNS = {"$": "Dollar|Peso|Real", "£": "Pound", "¥": "Yen|Yuan", "kr": "Kr[oó]n"}
_MINUS = re.compile(
    r"(?:(?:^|[^\w\s]|\s|^[A-Z]{3})[-−]|^–)(?:[A-Z]{0,3}[^\w\s]\s?)?$|^[-−][A-Z]{3}\s?$"
)
# Signs that the locale data lacks.
_CURRENCIES = {
    **{
        "US$": "USD",
        "C$": "CAD",
        "AU$": "AUD",
        "S$": "SGD",
        "元": "CNY",
        "RMB": "CNY",
        "円": "JPY",
    },
    **{"원": "KRW", "₽": "RUB", "руб": "RUB", "₺": "TRY", "₴": "UAH", "zł": "PLN", "Kč": "CZK"},
    **{"฿": "THB", "₦": "NGN", "Euro": "EUR", "Euros": "EUR", "CDN$": "CAD", "SG$": "SGD"},
}


@functools.cache
def locale_data(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise BadInputError(f"locale: {name!r} is not known; write as en-US or de-DE") from None


class NumberReader:
    """Reads numbers in one locale. Raises ValueError for text that it would have to guess at."""

    def __init__(self, locale: str) -> None:
        self._locale = locale
        self._decimal, group = ".", ","
        if locale != DEFAULT_LOCALE:
            symbols = locale_data(locale).number_symbols["latn"]
            self._decimal, group = symbols["decimal"], symbols["group"]
        groups = group + _SPACES + (_APOSTROPHES if group in _APOSTROPHES else "")
        mark, point = f"[{re.escape(groups)}]", re.escape(self._decimal)
        # In thousands, or in India's hundreds above the first thousand.
        grouped = rf"[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})+|(?:{mark}\d\d)+{mark}\d{{3}})"
        self._pattern = re.compile(
            rf"([-+−]?)(?={point}?\d)({grouped}|\d*)(?:{point}(\d+))?([eE][-+]?\d{{1,3}})?"
        )

    def plain(self, text: str) -> str:
        """The number as Python writes it."""
        if text.replace(self._decimal, "", 1).isdecimal() and text[-1] != self._decimal:
            return text.replace(self._decimal, ".")
        found = self._pattern.fullmatch(text) if len(text) < 400 else None
        if not found:
            raise ValueError(f"is not a number as {self._locale} writes them")
        sign, whole, fraction, exponent = found.groups("")
        digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
        return f"{sign.replace('−', '-')}{digits}{'.' if fraction else ''}{fraction}{exponent}"

    def price(self, text: str) -> dict[str, Any]:
        amounts = list(_AMOUNT.finditer(text[:200]))
        if len(amounts) != 1 or len(text) > 200:
            raise ValueError("does not hold exactly one amount")
        written = amounts[0][0]
        before, after = text[: amounts[0].start()], text[amounts[0].end() :]
        if written[0] in ".," and before[-1:].isalpha():
            written = written[1:]
        if _MULTIPLIER.match(after):
            raise ValueError("is not a plain amount")
        currency = self._currency(before, after) if before or after else None
        if currency is None and (before + after).strip(f"-−{_SPACES}"):
            raise ValueError("names no known currency")
        negative = before and _MINUS.search(before)
        amount = finite(float(self.plain(written)))
        return {"amount": -amount if negative else amount, "currency": currency}

    def _currency(self, before: str, after: str) -> str | None:
        signs, named = _currency_signs(self._locale), []
        for found in (_SIGN_BEFORE.search(before.rstrip("-−")), _SIGN_AFTER.match(after)):
            if found:
                sign = unicodedata.normalize("NFKC", found["sign"].rstrip("."))
                if code := (found["of"] and signs.get(found["of"] + sign)) or signs.get(sign):
                    named.append((sign, code))
        if len(named) < 2 or named[0][1] == named[1][1]:
            return named[0][1] if named else None
        (first, first_code), (last, last_code) = named
        # In "$5 CAD" the code is the more exact. In "$5 TOP seller" it is a word.
        if exact := signs.get(last_code + first) or signs.get(first_code + last):
            return exact
        if last == last_code and (first == first_code or after.strip(f"().{_SPACES}") == last):
            raise ValueError("names two currencies")
        return last_code if first == first_code else first_code


@functools.cache
def _currency_signs(locale: str) -> dict[str, str]:
    """The locale's own signs outrank the international ones: $ is CAD in en-CA."""
    english = locale_data("en")
    signs: dict[Any, Any] = {code: code for code in english.currencies} | _CURRENCIES
    for data in (english, locale_data(locale)):
        for code, sign in data.currency_symbols.items():
            signs[unicodedata.normalize("NFKC", sign).rstrip(".")] = code
    for sign, words in _SHARED_SIGNS.items():
        users = (code for code, name in english.currencies.items() if re.search(words, name))
        signs |= {code + sign: code for code in users}
    return signs


def finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError("is too large")
    return number


def to_int(field: v1.Field, locale: str) -> Convert:
    numbers = NumberReader(locale)
    return lambda value, _: _integer(_numeral(value, numbers))


def to_float(field: v1.Field, locale: str) -> Convert:
    numbers = NumberReader(locale)
    return lambda value, _: finite(float(_numeral(value, numbers)))


def to_price(field: v1.Field, locale: str) -> Convert:
    numbers = NumberReader(locale)
    return lambda value, _: _price(value, numbers)


def _numeral(value: Any, numbers: NumberReader) -> str:
    if type(value) in (int, float, Numeral):
        return str(value)
    return numbers.plain(seen_text(value))


def _integer(numeral: str) -> int:
    if len(numeral) < 19 and numeral.isdecimal():
        return int(numeral)
    whole, _, fraction = numeral.partition(".")
    if "e" in numeral.lower():
        whole, _, fraction = f"{finite(float(numeral)):.17f}".partition(".")
    if fraction.strip("0"):
        raise ValueError("is not a whole number")
    number = int(whole[:30] if whole.strip("+-") else "0")
    if not -(1 << 63) <= number < 1 << 63:
        raise ValueError("is too large for 64 bits")
    return number


def _price(value: Any, numbers: NumberReader) -> dict[str, Any]:
    if type(value) in (int, float, Numeral):
        return {"amount": finite(float(value)), "currency": None}
    if type(value) in (dict, list):
        raise ValueError("is not a price")
    return numbers.price(seen_text(value))

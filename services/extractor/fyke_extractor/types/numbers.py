"""The int and float types: numbers, read strictly as one locale writes them."""

import math
import re
from typing import Any

from fyke import v1
from fyke.content.strings import Numeral, has_one_reading
from fyke.steps.page import ParsedPage
from fyke.steps.values import Labelled
from fyke_extractor.types.base import Convert
from fyke_extractor.types.locales import DEFAULT_LOCALE, separators
from fyke_extractor.types.markup import (
    LOWER,
    PLAIN_SEAM,
    RAISED_DIGITS,
    SEAM,
    machine_value,
    read_marked,
)

_SPACES = " \u00a0\u202f\u2009"
_APOSTROPHES = "'’"
_POWER_OF_TEN = re.compile(rf"(?<=\d) ?[×x·⋅] ?10([-−⁻]?)([{RAISED_DIGITS}]{{1,3}})$")
_RAISED_FRACTION = re.compile(rf"(?<=\d[.,])[{RAISED_DIGITS}]+$")


class NumberReader:
    """Reads numbers in one locale. Raises ValueError for text that it would have to guess at."""

    def __init__(self, locale: str, *, is_whole: bool = False) -> None:
        self._plain_seam = "" if is_whole else SEAM
        self._locale = locale or DEFAULT_LOCALE
        self._decimal, group = separators(self._locale)
        groups = group + _SPACES + (_APOSTROPHES if group in _APOSTROPHES else "")
        mark, point = f"[{re.escape(groups)}]", re.escape(self._decimal)
        # In thousands, or in India's hundreds above the first thousand.
        grouped = rf"[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})+|(?:{mark}\d\d)+{mark}\d{{3}})"
        self._pattern = re.compile(
            rf"([-+−]?)(?={point}?\d)({grouped}|\d*)(?:{point}(\d+))?([eE][-+]?\d{{1,3}})?"
        )

    def read(self, value: Any, page: ParsedPage) -> str:
        """The number in a text, an element or a JSON value, as Python writes it."""
        value = value.text if type(value) is Labelled else value
        if type(value) in (int, float, Numeral):
            return str(value).strip()
        if type(value) is str and value.isascii() and value[-1:].isdigit():
            if page.kind != "html" and self._decimal != "." and has_one_reading(value):
                return value.lstrip()
            return self._plain(value.lstrip())
        try:
            return read_marked(value, self._plain)
        except ValueError:
            if not (for_machines := machine_value(value)):
                raise
            return self.read(for_machines, page)

    def _plain(self, text: str) -> str:
        if text.replace(self._decimal, "", 1).isdecimal() and text[-1] != self._decimal:
            return text.replace(self._decimal, ".")
        if PLAIN_SEAM in text:
            return self._plain(text.replace(PLAIN_SEAM, self._plain_seam))
        if SEAM in text:
            raise ValueError("has its last digits set apart, so they may not be part of it")
        if not text.isascii() and len(text) < 400:
            text = _lowered(text)
        found = self._pattern.fullmatch(text) if len(text) < 400 else None
        if not found:
            raise ValueError(f"is not a number as {self._locale} writes them")
        sign, whole, fraction, exponent = found.groups("")
        digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
        return f"{sign.replace('−', '-')}{digits}{'.' if fraction else ''}{fraction}{exponent}"


def _lowered(text: str) -> str:
    """The text with no raised digits, where it is plain what they are."""
    if found := _POWER_OF_TEN.search(text):
        return f"{text[: found.start()]}e{found[1] and '-'}{found[2].translate(LOWER)}"
    if not re.search(r"\d", text) or _RAISED_FRACTION.search(text):
        return text.translate(LOWER)
    if text[-1] in RAISED_DIGITS:
        raise ValueError("ends in raised digits, which may be a power, a fraction or a footnote")
    return text


def to_int(field: v1.Field, locale: str) -> Convert:
    read = NumberReader(locale, is_whole=True).read
    return lambda value, page: _integer(read(value, page))


def to_float(field: v1.Field, locale: str) -> Convert:
    read = NumberReader(locale).read
    return lambda value, page: finite(float(read(value, page)))


def finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError("is too large")
    return number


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

"""Reads the digits and marks of a written amount, and never guesses which mark is the decimal."""

import re
from typing import NamedTuple

from fyke_extractor.types import currencies
from fyke_extractor.types.locales import locale_data, separators

# In thousands, or in India's hundreds above the first thousand.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([., '])\d{3}(?:\1\d{3})*|([,. ])\d\d(?:\2\d\d)*\2\d{3})")
_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Arabic's own decimal mark, which is never in doubt.
_ARABIC_POINT = "٫"


class Hints(NamedTuple):
    """What is known of how a page writes its prices."""

    locale: str = ""
    # The job or the field names the locale. Otherwise it is only the page's word.
    is_given: bool = False
    # The currency that the page's metadata or its domain names.
    currency: str = ""


def whole_digits(written: str) -> str:
    """The digits of a whole number, whose marks can only group them."""
    if written.isdigit():
        return written
    if not _GROUPED.fullmatch(written):
        raise ValueError("is not a number as any locale writes them")
    return re.sub(r"\D", "", written)


def plain_amount(written: str, currency: str | None, sign_first: bool, hints: Hints) -> str:
    """The amount as Python writes it. Raises ValueError, also if it has two readings."""
    place = max(map(written.rfind, f".,{_ARABIC_POINT}"))
    if place < 0:
        # Spain's shops write 12'50.
        if found := re.fullmatch(r"([\d.]+)'(\d\d)", written):
            return f"{whole_digits(found[1])}.{found[2]}"
        return whole_digits(written)
    whole, mark, fraction = written[:place], written[place], written[place + 1 :].lstrip()
    if whole.startswith("."):
        # The dot ends a sign, as in Rs.1,250.
        return plain_amount(written[1:], currency, sign_first, hints)
    if mark in whole:
        return whole_digits(written)
    if not fraction.isdigit():
        raise ValueError("is not a number as any locale writes them")
    if _THREE_DIGITS.fullmatch(written):
        if _groups(written, currency, sign_first, hints):
            return whole + fraction
    elif hints.is_given and mark == "," == separators(hints.locale).group:
        raise ValueError(f"is not a number as {hints.locale} writes them")
    return f"{whole_digits(whole or '0')}.{fraction}"


def _groups(written: str, currency: str | None, sign_first: bool, hints: Hints) -> bool:
    """Whether the one mark in 1.299 or 1,299 stands between thousands."""
    mark, locale = written[-4], hints.locale
    decimals = currencies.decimals_of(currency) if currency else 2
    home = currencies.home_locale(currency) if currency else ""
    if not decimals:
        return True
    # The standard for South Africa is a decimal comma, but its shops group with one.
    if mark == "," and (locale_data(locale).territory == "ZA" if locale else currency == "ZAR"):
        return True
    if decimals == 3:
        # Tunisia writes its thousandths after either mark.
        if currency == "TND" or (mark == "." and (not locale or separators(locale).group != ".")):
            return False
        if locale and (hints.is_given or mark == ","):
            return mark != separators(locale).decimal
    elif locale and mark != separators(locale).decimal:
        return True
    elif hints.is_given:
        return False
    elif mark == "," and (currency == "ZAR" or written.endswith("00")):
        return True
    elif currency == "EUR" and (written.endswith("00") or len(written) == 7):
        # Only what costs little is priced in tenths of a cent.
        return True
    elif locale:
        # A template's `lang` is often wrong, so the currency and the amount must bear it out.
        if (
            currency == currencies.local_currency(locale)
            and len(written) == 5
            and written[-1] != "0"
        ):
            return False
        if home and mark != separators(home).decimal and currency != "USD":
            return True
    elif (home and mark != separators(home).decimal) or (
        currency == "EUR" and sign_first and mark == ","
    ):
        return True
    grouping, pointing = ("de-DE", "en-US") if mark == "." else ("en-US", "de-DE")
    raise ValueError(
        f"may be {written.replace(mark, '.')} or {written.replace(mark, '')}: set `locale`,"
        f" as in {pointing} for the first or {grouping} for the second"
    )

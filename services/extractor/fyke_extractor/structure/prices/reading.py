"""Gives the value of a written amount."""

import re
from collections.abc import Iterable
from typing import Any

from fyke.steps.page import ParsedPage
from fyke_extractor.structure.prices.texts import ShownTexts
from fyke_extractor.structure.prices.written import WrittenAmount, amount_spans, may_hold_amount
from fyke_extractor.types.currencies import decimals_of
from fyke_extractor.types.prices import read_price

# {amount, currency}
Money = dict[str, Any]

_CENTS_GAP = re.compile(r"(?<=\d) (?=\d\d\b)")
# An empty cart's 0.00 is often written in no locale at all.
_CENTS_MARK = re.compile(r"[1-9]\d*([.,])\d\d(?![\d.,])")
_THREE_DIGITS = re.compile(r"\d[.,]\d{3}(?!\d)")
# Texts on each side of an amount with two readings, whose amounts may settle which is meant.
_NEIGHBOURS = 4, 40


class PriceReader:
    """Reads one page's amounts, and gives None for one that is no price or could be two."""

    def __init__(self, page: ParsedPage, locale: str = "", currency: str | None = None) -> None:
        """`currency` is the one that the page declares, for an amount that names none."""
        self._page, self._locale, self.currency = page, locale, currency
        # Why the first amount that had two readings was not read.
        self.problem = ""

    def value(self, written: Any, locale: str = "") -> Money | None:
        try:
            price = read_price(written, self._page, locale or self._locale, self.currency or "")
        except ValueError as error:
            if not self.problem and type(written) is str and _THREE_DIGITS.search(written):
                self.problem = f"{written!r} {error}"
            return None
        price["currency"] = price["currency"] or self.currency
        return price if price["amount"] > 0 else None

    def amount(self, written: WrittenAmount, shown: ShownTexts) -> Money | None:
        if price := self.value(written.text):
            return price
        if written.end - written.position > 1:
            joined = _CENTS_GAP.sub("." if "," in written.text else ",", written.text)
            if price := self.value(joined) or self.value(written.element):
                return price
        found = None if self._locale else _THREE_DIGITS.search(written.text)
        return self._in_thousands(written, found[0], shown) if found else None

    def _in_thousands(self, written: WrittenAmount, digits: str, shown: ShownTexts) -> Money | None:
        """1.299 as 1299, where nothing else is likely. Few things are priced in thousandths."""
        locale, at = "de" if digits[1] == "." else "en", written.position
        around = (shown.texts[max(0, at - reach) : written.end + reach] for reach in _NEIGHBOURS)
        settled = (settling_locale(filter(may_hold_amount, texts)) for texts in around)
        if not digits.endswith("0") and next(filter(None, settled), "") != locale:
            return None
        price = self.value(written.text, locale)
        return None if price and decimals_of(price["currency"] or "USD") > 2 else price


def settling_locale(texts: Iterable[str]) -> str:
    """A locale with the one mark that these texts' amounts have before their cents, if any."""
    marks = {
        mark
        for text in texts
        for start, end in amount_spans(text)
        for mark in _CENTS_MARK.findall(text, start, end)
    }
    return "" if len(marks) != 1 else "de" if marks == {","} else "en"

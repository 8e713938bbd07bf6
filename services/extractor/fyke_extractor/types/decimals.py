"""The decimal type: a number with exactly the digits that the page has."""

import re
from decimal import Decimal
from typing import Any

from fyke import v1
from fyke.model import exact_json
from fyke.steps.page import ParsedPage
from fyke_extractor.types.base import Convert
from fyke_extractor.types.numbers import NumberReader

# On each side of the point. Arrow's widest decimal has twice as many.
MAX_DIGITS = 38

_JSON_NUMBER = re.compile(
    r"[:=,\[]\s*+(-?(?:\d++\.\d++|\d{19,}+)(?:[eE][-+]?\d{1,3})?)(?=\s*+[,;}\]])", re.ASCII
)


def to_decimal(field: v1.Field, locale: str) -> Convert:
    read = NumberReader(locale).read

    def convert(value: Any, page: ParsedPage) -> Any:
        number = Decimal(_as_written(value, page) if type(value) is float else read(value, page))
        if number.adjusted() >= MAX_DIGITS or -int(number.as_tuple().exponent) > MAX_DIGITS:
            raise ValueError(f"has more than {MAX_DIGITS} digits on one side of its point")
        return exact_json.number(format(number if number else abs(number), "f"))

    return convert


def _as_written(value: float, page: ParsedPage) -> str:
    """The digits in the page's source, which the JSON parser has rounded to this float."""
    literals: dict[float, set[str]] | None = page.cache.get("number literals")
    if literals is None:
        literals = page.cache["number literals"] = {}
        for literal in _JSON_NUMBER.findall(page.text):
            literals.setdefault(float(literal), set()).add(literal)
    found = literals.get(value) or {repr(value)}
    if len(set(map(Decimal, found))) > 1:
        raise ValueError("is one of several numbers on the page that differ only past 15 digits")
    return min(found, key=lambda each: (len(each), each))

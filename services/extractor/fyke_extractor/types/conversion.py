"""From what a chain found to a value of the field's type."""

import re
import time
from collections.abc import Callable
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.steps.values import Numeral, address_of, content_of, plain_of, text_of
from fyke_extractor.types.numbers import NumberReader, finite

# Raises ValueError with the end of a sentence about the value: "is not a number".
Convert = Callable[[Any, ParsedPage], Any]

_TRUTH = dict.fromkeys(("true", "yes", "y", "on", "1"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "off", "0"), False)
# Direction marks, zero-width spaces and soft hyphens, which a reader of a number does not see.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# The JSON writer's limit, less room for the objects around the value.
_MAX_DEPTH = 200


def parse_json(text: str, name: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        raise BadInputError(f"{name}: {text[:60]!r} is not JSON text") from None


def converter(field: v1.Field, locale: str) -> Convert:
    convert = _for_type(field, locale)
    if not field.map:
        return convert
    targets = {text: parse_json(target, f"{field.name}.map") for text, target in field.map.items()}

    def mapped(value: Any, page: ParsedPage) -> Any:
        text = content_of(value).strip()
        if text in targets:
            target = targets[text]
            return convert(target, page) if field.type and target is not None else target
        if not field.type:
            raise ValueError("is not in the map")
        return convert(value, page)

    return mapped


def _for_type(field: v1.Field, locale: str) -> Convert:
    if field.type in (v1.FIELD_TYPE_INT, v1.FIELD_TYPE_FLOAT, v1.FIELD_TYPE_PRICE):
        numbers = NumberReader(locale)
        if field.type == v1.FIELD_TYPE_INT:
            return lambda value, _: _integer(_numeral(value, numbers))
        if field.type == v1.FIELD_TYPE_FLOAT:
            return lambda value, _: finite(float(_numeral(value, numbers)))
        return lambda value, _: _price(value, numbers)
    if field.type == v1.FIELD_TYPE_DATETIME:
        return _datetime(field, locale)
    others: dict[int, Convert] = {
        v1.FIELD_TYPE_UNSPECIFIED: _as_it_is,
        v1.FIELD_TYPE_STRING: lambda value, page: text_of(_as_it_is(value, page)),
        v1.FIELD_TYPE_BOOL: _boolean,
        v1.FIELD_TYPE_URL: _url,
        v1.FIELD_TYPE_OBJECT: _object,
    }
    if field.type not in others:
        raise BadInputError(f"{field.name}.type: there is no type {field.type}")
    return others[field.type]


def _as_it_is(value: Any, _: ParsedPage) -> Any:
    if type(value) in (str, int, float):
        return value
    level = [value]
    for _depth in range(_MAX_DEPTH):
        holders = [each for each in level if type(each) in (dict, list)]
        if not holders:
            return plain_of(value)
        level = [
            item for each in holders for item in (each.values() if type(each) is dict else each)
        ]
    raise ValueError(f"is nested more than {_MAX_DEPTH} deep")


def _object(value: Any, page: ParsedPage) -> Any:
    value = _as_it_is(value, page)
    if type(value) is not str or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return _as_it_is(orjson.loads(value), page)
    except orjson.JSONDecodeError:
        raise ValueError("is not JSON") from None


def _seen(value: Any) -> str:
    text = value if type(value) is str else content_of(value)
    return (text if text.isascii() else _INVISIBLE.sub("", text)).strip()


def _numeral(value: Any, numbers: NumberReader) -> str:
    if type(value) in (int, float, Numeral):
        return str(value)
    return numbers.plain(_seen(value))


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
    return numbers.price(_seen(value))


def _boolean(value: Any, _: ParsedPage) -> bool:
    truth = _TRUTH.get(_seen(value).lower())
    if truth is None:
        raise ValueError("is not true, false, yes, no, on, off, 1 or 0")
    return truth


def _url(value: Any, page: ParsedPage) -> str:
    url = None if type(value) in (dict, list, bool) else absolute_url(address_of(value), page)
    if url is None:
        raise ValueError("is not a URL")
    return url


def _datetime(field: v1.Field, locale: str) -> Convert:
    from datetime import UTC, datetime

    from fyke_extractor.types.dates import DateReader

    dates = DateReader(locale, field.format, field.tz)

    def convert(value: Any, page: ParsedPage) -> str:
        now = datetime.fromtimestamp(page.message.fetched_at.seconds or time.time(), UTC)
        return dates.rfc3339(_seen(value), now)

    return convert

"""The types that need no locale: string, object and bool, and a field with no type."""

from typing import Any

import orjson

from fyke import v1
from fyke.steps.page import ParsedPage
from fyke.steps.values import plain_of, text_of
from fyke_extractor.types.base import Convert, seen_text

_TRUTH = dict.fromkeys(("true", "yes", "y", "on", "1"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "off", "0"), False)
# The JSON writer's limit, less room for the objects around the value.
_MAX_DEPTH = 200


def to_anything(field: v1.Field, locale: str) -> Convert:
    return _as_it_is


def to_string(field: v1.Field, locale: str) -> Convert:
    return lambda value, page: text_of(_as_it_is(value, page))


def to_object(field: v1.Field, locale: str) -> Convert:
    return _object


def to_bool(field: v1.Field, locale: str) -> Convert:
    return _boolean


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
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return _as_it_is(orjson.loads(value), page)
    except orjson.JSONDecodeError:
        raise ValueError("is not JSON") from None


def _boolean(value: Any, _: ParsedPage) -> bool:
    truth = _TRUTH.get(seen_text(value).lower())
    if truth is None:
        raise ValueError("is not true, false, yes, no, on, off, 1 or 0")
    return truth

"""Reads and writes records without changing the digits of a `decimal`, as a float would."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import orjson

# Every digit becomes 9, and whatever may end a number a comma.
_OUTLINE = bytes.maketrans(b"0123456789.}]\n", b"99999999999,,,")
_LONG_NUMBER = b"9" * 16 + b","
_SPARE_ZEROS = re.compile(rb"\.(?:0000|\d+0(?:[,}\]]|$))")


def number(digits: str) -> Any:
    """A value that orjson writes with exactly these digits."""
    return _plain_or(orjson.Fragment, digits)


def _plain_or(exact: Callable[[str], Any], digits: str) -> Any:
    plain = orjson.loads(digits)
    # A decimal is never written with an exponent.
    return plain if "e" in digits or orjson.dumps(plain).decode() == digits else exact(digits)


def _has_long_number(data: bytes) -> bool:
    return _LONG_NUMBER in data.translate(_OUTLINE) + b","


def loads(data: bytes, exact: Callable[[str], Any] = orjson.Fragment) -> Any:
    """Read JSON to write it again. `exact` holds each number that would then look different."""
    if not (_SPARE_ZEROS.search(data) or _has_long_number(data)):
        return orjson.loads(data)

    def read(digits: str) -> Any:
        return _plain_or(exact, digits)

    return json.loads(data, parse_float=read, parse_int=read)


def load_lines(jsonl: bytes) -> list[Any]:
    """JSON Lines as Python's values. A number is a Decimal only if a float cannot hold it."""
    lines = jsonl.splitlines()
    if not _has_long_number(jsonl):
        return list(map(orjson.loads, lines))
    return [json.loads(line, parse_float=_float_or_decimal) for line in lines]


def _float_or_decimal(digits: str) -> float | Decimal:
    rounded = float(digits)
    return rounded if Decimal(repr(rounded)) == Decimal(digits) else Decimal(digits)


def dumps(value: Any) -> bytes:
    """JSON for a value that may hold Decimals."""
    return orjson.dumps(value, default=_as_fragment)


def _as_fragment(value: Decimal) -> orjson.Fragment:
    return orjson.Fragment(format(value, "f"))

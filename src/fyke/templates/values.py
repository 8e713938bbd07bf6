"""How one value is written as text."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError

# In a URL, the value keeps its slashes, query and escapes.
RAW = "raw"
_NUMBER_FORMAT = re.compile(r"\+?0?\d{0,2}[,_]?(?:[dxXob]|(?:\.\d{1,2})?f)|0\d{1,2}")
_UNIX_UNITS = {"unix": timedelta(seconds=1), "unix_ms": timedelta(milliseconds=1)}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NAMED_TIME_FORMATS = {"date": "%Y%m%d", "datetime": "%Y%m%d%H%M%S"}


def is_time_format(spec: str) -> bool:
    return "%" in spec or spec in _UNIX_UNITS


def check_format(spec: str) -> None:
    if spec and spec != RAW and not is_time_format(spec) and not _NUMBER_FORMAT.fullmatch(spec):
        raise BadInputError(
            f"{spec!r} is not a format; write one like 04d, .2f, %Y/%m/%d, unix, unix_ms or raw"
            "; for plain braces, write {{ and }}"
        )


def formats_of(variables: Iterable[v1.Variable]) -> dict[str, str]:
    """The format of each variable that has one, for placeholders that give none."""
    formats = {}
    for variable in variables:
        is_time = variable.WhichOneof("kind") in ("times", "now")
        if spec := variable.format or (is_time and NAMED_TIME_FORMATS.get(variable.name)):
            check_format(spec)
            formats[variable.name] = spec
    return formats


def write(value: Any, spec: str) -> str:
    """The value as text in this format. A number or a time may be given as text."""
    if value is None:
        return ""
    if type(value) is orjson.Fragment:
        # A decimal field's digits.
        value = orjson.dumps(value).decode()
    if not spec or spec == RAW:
        if isinstance(value, bool | dict | list):
            return orjson.dumps(value).decode()
        return value.isoformat() if isinstance(value, date) else str(value)
    try:
        return _write_time(value, spec) if is_time_format(spec) else _write_number(value, spec)
    except (ValueError, TypeError, ArithmeticError):
        wanted = "an ISO 8601 time" if is_time_format(spec) else "a number of that kind"
        raise BadInputError(f"the format {spec} needs {wanted}, not {str(value)[:80]!r}") from None


def _write_number(value: Any, spec: str) -> str:
    if spec.endswith("f"):
        return format(float(value), spec)
    if not isinstance(value, str) and value % 1:
        raise ValueError(value)
    return format(int(value), spec)


def _write_time(value: Any, spec: str) -> str:
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    if unit := _UNIX_UNITS.get(spec):
        return str((moment - _EPOCH) // unit)
    return moment.strftime(spec)

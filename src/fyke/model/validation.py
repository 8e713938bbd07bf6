"""Finds values that protobuf lets a message hold, but that mean nothing."""

import functools
import math
from typing import Any

from fyke import v1
from fyke.errors import BadInputError

# Field names and list indexes, from the outermost message.
_Path = tuple[str | int, ...]

MAX_DEPTH = 40
_MAX_REMEMBERED_BYTES = 1 << 16
_SIGNED = ("NumberRange", "Counter")
_NANOS = range(-999_999_999, 1_000_000_000)
# Seconds and nanos, as google/protobuf/timestamp.proto and duration.proto limit them.
_TIME_RANGES = {
    "google.protobuf.Timestamp": (range(-62_135_596_800, 253_402_300_800), range(_NANOS.stop)),
    "google.protobuf.Duration": (range(-315_576_000_000, 315_576_000_001), _NANOS),
}


class InvalidFieldError(ValueError):
    """The field at `path` holds a value that means nothing."""

    def __init__(self, path: _Path, message: str) -> None:
        super().__init__(message)
        self.path = path
        self.message = message


def dotted(path: _Path) -> str:
    """A path as text: rules[0].fields."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]


def check_message(message: Any, *, strict: bool = False, at: _Path = (), depth: int = 0) -> None:
    """Refuse times out of range and unknown enum values.

    `strict` is for jobs: it also refuses negative or infinite numbers, and deep nesting.
    """
    if strict and depth > MAX_DEPTH:
        raise InvalidFieldError(at[:4], f"nested more than {MAX_DEPTH} deep")
    # Calls hold the same rules again and again.
    if at and not strict and isinstance(message, v1.Job) and _is_known_good(message):
        return
    ranges = _TIME_RANGES.get(message.DESCRIPTOR.full_name)
    if ranges and (message.seconds not in ranges[0] or message.nanos not in ranges[1]):
        raise InvalidFieldError(at, "the time is out of range")
    unsigned = strict and message.DESCRIPTOR.name not in _SIGNED
    for field, value in message.ListFields():
        if not (strict or _holds_enum_or_time(field)):
            continue
        for path, item in _items(field, value, (*at, field.name)):
            if hasattr(item, "ListFields"):
                check_message(item, strict=strict, at=path, depth=depth + 1)
            elif field.enum_type and item not in field.enum_type.values_by_number:
                raise InvalidFieldError(path, f"{item} is no {field.enum_type.name}")
            elif unsigned and isinstance(item, int | float) and not 0 <= item < math.inf:
                raise InvalidFieldError(path, f"must be 0 or more, not {item}")


def check_request(request: Any) -> None:
    """Refuse a call's request as `check_message` does, with an error for the caller."""
    try:
        check_message(request)
    except InvalidFieldError as error:
        raise BadInputError(f"{dotted(error.path)}: {error}") from None


def _is_known_good(job: v1.Job) -> bool:
    serialized = job.SerializeToString()
    return len(serialized) <= _MAX_REMEMBERED_BYTES and _is_good(serialized)


@functools.lru_cache(64)
def _is_good(job: bytes) -> bool:
    try:
        check_message(v1.Job.FromString(job))
    except InvalidFieldError:
        return False
    return True


def _items(field: Any, value: Any, at: _Path) -> list[tuple[_Path, Any]]:
    if not field.is_repeated:
        return [(at, value)]
    pairs = value.items() if hasattr(value, "items") else enumerate(value)
    return [((*at, key), item) for key, item in pairs]


@functools.cache
def _holds_enum_or_time(field: Any) -> bool:
    fields, seen = [field], set()
    for each in fields:
        inner = each.message_type
        if each.enum_type or (inner and inner.full_name in _TIME_RANGES):
            return True
        if inner and inner not in seen:
            seen.add(inner)
            fields += inner.fields
    return False

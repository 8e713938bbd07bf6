"""What any request must satisfy, whichever service it is for."""

import functools
from typing import Any

from fyke.errors import BadInputError

_NANOS = range(-999_999_999, 1_000_000_000)
# Seconds and nanos, as google/protobuf/timestamp.proto and duration.proto limit them.
_TIME_RANGES = {
    "google.protobuf.Timestamp": (range(-62_135_596_800, 253_402_300_800), range(_NANOS.stop)),
    "google.protobuf.Duration": (range(-315_576_000_000, 315_576_000_001), _NANOS),
}


def check_wellformed(message: Any, path: str = "") -> None:
    """Refuse times out of range and unknown enum values, which protobuf lets through."""
    if ranges := _TIME_RANGES.get(message.DESCRIPTOR.full_name):
        if message.seconds not in ranges[0] or message.nanos not in ranges[1]:
            raise BadInputError(f"{path}: the time is out of range")
        return
    for field, value in message.ListFields():
        if not _can_be_wrong(field):
            continue
        name = f"{path}.{field.name}" if path else field.name
        values = value if field.is_repeated else [value]
        # A map's values, or the list's.
        for each in values.values() if hasattr(values, "values") else values:
            if not field.enum_type:
                check_wellformed(each, name)
            elif each not in field.enum_type.values_by_number:
                raise BadInputError(f"{name}: {each} is no {field.enum_type.name}")


@functools.cache
def _can_be_wrong(field: Any) -> bool:
    """Whether an enum or a time lies anywhere within it."""
    fields, seen = [field], set()
    for each in fields:
        inner = each.message_type
        if each.enum_type or (inner and inner.full_name in _TIME_RANGES):
            return True
        if inner and inner not in seen:
            seen.add(inner)
            fields += inner.fields
    return False

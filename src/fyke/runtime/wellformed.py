"""What any request must satisfy, whichever service it is for."""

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
    for field in message.DESCRIPTOR.fields:
        if not (field.enum_type or field.message_type):
            continue
        name, value = f"{path}.{field.name}".lstrip("."), getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            of_messages = field.message_type.fields_by_name["value"].message_type
            values = value.values() if of_messages else ()
        elif field.is_repeated:
            values = value
        else:
            values = [value] if field.enum_type or message.HasField(field.name) else []
        for each in values:
            if not field.enum_type:
                check_wellformed(each, name)
            elif each not in field.enum_type.values_by_number:
                raise BadInputError(f"{name}: {each} is no {field.enum_type.name}")

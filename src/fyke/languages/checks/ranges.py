"""Values that a message can hold but no job file can say."""

import math
from typing import Any

from fyke.languages.locations import Fault, FieldPath

MAX_DEPTH = 40
_SIGNED = ("NumberRange", "Counter")
_LONGEST_SECONDS = 10_000 * 366 * 86_400


def check_ranges(message: Any, at: FieldPath, depth: int = 0) -> None:
    kind = message.DESCRIPTOR.name
    if depth > MAX_DEPTH:
        raise Fault(at[:4], f"nested more than {MAX_DEPTH} deep")
    if kind == "Duration" and message.seconds > _LONGEST_SECONDS:
        raise Fault(at, "longer than 10,000 years")
    for field, value in message.ListFields():
        if field.message_type and field.message_type.GetOptions().map_entry:
            continue
        for index, item in enumerate(value if field.is_repeated else [value]):
            path = (*at, field.name, index) if field.is_repeated else (*at, field.name)
            if field.message_type:
                check_ranges(item, path, depth + 1)
            elif field.enum_type and item not in field.enum_type.values_by_number:
                raise Fault(path, f"{item} is no {field.enum_type.name}")
            elif isinstance(item, int | float) and kind not in _SIGNED and not 0 <= item < math.inf:
                raise Fault(path, f"must be 0 or more, not {item}")

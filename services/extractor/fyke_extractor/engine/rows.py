"""The records of an `each` with no `fields`."""

from typing import Any

from fyke.model.records import RESERVED_FIELDS
from fyke.steps.values import plain_of

_OWN_NAMES = frozenset(RESERVED_FIELDS)


def values_of_row(row: Any) -> dict[str, Any]:
    """An object's members, or any other value as `value`. One that has Fyke's name gains a _."""
    if type(row) is not dict:
        return {"value": plain_of(row)}
    values = dict(row)
    for name in sorted(_OWN_NAMES.intersection(row)):
        free = f"_{name}"
        while free in values:
            free = f"_{free}"
        values[free] = values.pop(name)
    return values

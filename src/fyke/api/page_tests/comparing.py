"""Compares a record with what a test expects of it."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

# Field names and list positions, from the record.
ValuePath = tuple[str | int, ...]

# Stands for a field that the record does not have, which is not the same as a null.
ABSENT = object()


class Difference(NamedTuple):
    """A place in a record whose value is not the expected one."""

    path: ValuePath
    expected: Any
    found: Any


def parse_exactly(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


def differences(expected: Any, found: Any, path: ValuePath = ()) -> Iterator[Difference]:
    """An object is compared by the fields that `expected` names, and a list item by item."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            yield from differences(value, found.get(name, ABSENT), (*path, name))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, (value, item) in enumerate(zip(expected, found, strict=True)):
            yield from differences(value, item, (*path, index))
    elif expected != found or isinstance(expected, bool) != isinstance(found, bool):
        yield Difference(path, expected, found)

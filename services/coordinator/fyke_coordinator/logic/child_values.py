"""Puts a child page's value into the record that waited for it."""

from typing import Any

import orjson

from fyke import v1


def is_nothing(value: Any) -> bool:
    return value is None or value == "" or value == []


def fill(whole: Any, hole: v1.Hole, value: Any) -> Any:
    """`whole`, with the value at the hole's path."""
    holder: Any = [whole]
    parent, place = holder, 0
    for step in orjson.loads(hole.path or b"[]"):
        parent, place = parent[place], step
    if hole.fill == v1.FILL_APPEND:
        parent[place] = appended(parent[place], value)
    elif hole.fill == v1.FILL_MERGE and isinstance(parent[place], dict):
        parent[place].update(value)
    else:
        parent[place] = value
    return holder[0]


def appended(first: Any, more: Any) -> Any:
    """Add a next page's value to `first`. Lists grow in place, as there may be many pages."""
    if is_nothing(first) or is_nothing(more):
        return first if is_nothing(more) else more
    if isinstance(first, dict) and isinstance(more, dict):
        return first | {name: appended(first.get(name), value) for name, value in more.items()}
    if isinstance(first, list):
        first += more if isinstance(more, list) else [more]
        return first
    if isinstance(first, str) and isinstance(more, str):
        return f"{first}\n{more}"
    return first

"""Keeps each reply small enough for a model to read, and marks whatever it leaves out."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import orjson

from fyke.model import exact_json

MAX_REPLY_BYTES = 40_000
# For the main part of a reply: its records, or a page's text.
MAIN_BYTES = 24_000
# Tried in turn: the most characters of a text, and the most items of a list or an object.
_CUTS = ((20_000, 200), (4000, 100), (1000, 40), (200, 20), (80, 8), (40, 3))

Reply = dict[str, Any]


def first_records(lines: Iterable[bytes]) -> list[Any]:
    """As many whole records as fit, and at least one."""
    taken: list[Any] = []
    size = 0
    for line in lines:
        if (size := size + len(line) + 1) > MAIN_BYTES and taken:
            break
        taken.append(exact_json.loads(line))
    return taken


def part_of(text: str, offset: int) -> str:
    """The text from an offset, as far as it fits once it is written as JSON."""
    part = text[offset : offset + MAIN_BYTES]
    while (size := len(orjson.dumps(part))) > MAIN_BYTES:
        part = part[: len(part) * MAIN_BYTES // size]
    return part


def bounded(reply: Reply) -> bytes:
    """The reply as JSON. If it is too large, its largest parts are shortened, and it says so."""
    reply = {name: value for name, value in reply.items() if value is not None}
    whole, cuts = dict(reply), dict.fromkeys(reply, 0)
    while len(text := orjson.dumps(reply)) > MAX_REPLY_BYTES:
        name = max(whole, key=lambda each: len(orjson.dumps(reply[each])))
        if cuts[name] < len(_CUTS):
            reply[name] = _shortened(whole[name], *_CUTS[cuts[name]])
        else:
            reply[name] = "[too large]"
        cuts[name] += 1
        reply["shortened"] = [each for each in cuts if cuts[each]]
    return text


def _shortened(value: Any, chars: int, items: int) -> Any:
    if isinstance(value, str) and len(value) > chars:
        return f"{value[:chars]}[{len(value) - chars} more characters]"
    if not isinstance(value, list | dict):
        return value
    more = [f"[{len(value) - items} more]"] * (len(value) > items)
    if isinstance(value, list):
        return [_shortened(item, chars, items) for item in value[:items]] + more
    pairs = islice(value.items(), items)
    return {key[:200]: _shortened(item, chars, items) for key, item in pairs} | dict.fromkeys(more)

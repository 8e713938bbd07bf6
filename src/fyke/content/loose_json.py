"""JSON as servers write it, where its meaning is plain."""

import json
from typing import Any

import orjson


def loads(text: str) -> Any:
    """Half an emoji becomes U+FFFD, NaN and Infinity null; a string may hold a line break."""
    try:
        return orjson.loads(text)
    except ValueError as strict:
        try:
            value = json.loads(text, strict=False, parse_constant=lambda _: None)
            written = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            return orjson.loads(written.decode("utf-16", "replace"))
        except (ValueError, RecursionError):
            raise strict from None

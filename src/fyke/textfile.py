"""The text of a file that a person saved."""

import json

from fyke.errors import BadInputError


def decode(name: str, content: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInputError(f"{name}:{line}: this is not UTF-8 text; save it as UTF-8") from None

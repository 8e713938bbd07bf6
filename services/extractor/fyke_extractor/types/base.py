"""What every type's converter is, and the text that it starts from."""

import re
from collections.abc import Callable
from typing import Any

from fyke.steps.page import ParsedPage
from fyke.steps.values import content_of

# Raises ValueError with the end of a sentence about the value: "is not a number".
Convert = Callable[[Any, ParsedPage], Any]

# Direction marks, zero-width spaces and soft hyphens, which a reader of a number does not see.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def seen_text(value: Any) -> str:
    """The text that a reader sees of a value, without white space at its ends."""
    text = value if type(value) is str else content_of(value)
    return (text if text.isascii() else _INVISIBLE.sub("", text)).strip()

"""The fields that read a page's title or heading, which a block page fills as well as any."""

import re
from collections.abc import Iterable

from fyke import v1

_HEADING = re.compile(r"(css|xpath) .*\b(h1|title|headline)\b(?![\]=]|$(?<=@title))")
_WHOLE_TEXT = re.compile(r"(css |xpath /+)(body|main|article)(:text)?$")
_OF_AUTO = {"article": "title", "product": "name"}


def _starts(field: v1.Field, pattern: re.Pattern[str]) -> bool:
    own = not (field.fields or field.HasField("each"))
    return own and any(pattern.match(each.steps[0]) for each in field.first_of if each.steps)


def reads_heading(field: v1.Field) -> bool:
    return _starts(field, _HEADING)


def heading_fields(fields: Iterable[v1.Field], auto: str = "") -> list[str]:
    """Their names. Where there is none, a field that takes the page's whole text stands in."""
    own = [each for each in fields if not each.HasField("from")]
    names = [each.name for each in own if reads_heading(each)]
    names += [_OF_AUTO[auto]] if auto in _OF_AUTO else []
    return names or [each.name for each in own if _starts(each, _WHOLE_TEXT)]

"""The rule that a placeholder which nothing fills is an error, and the names that are filled late.

Params are put in when a job is read, and a request template's values when it is built. In any other
text a name must be in a table here. To add one, list it, and fill it where that text is used.
"""

import re
from collections.abc import Collection

# An entry that ends in a dot stands for every name that begins with it.
IN_OPTIONS = ("secret.", "login.")
IN_OUTPUTS = ("secret.", "table", "job", "run", "date", "record")

# In text that is no template, a name has no spaces and a format is one of ours.
FORMAT = r"raw|unix(?:_ms)?|[^{}%]*%-?[A-Za-z][^{}]*|[+,_.\d]*[dxXobf]|0\d+"
NAME = r"[^\W\d][\w-]*(?:\.[\w-]+)*"
_PLACEHOLDER = re.compile(rf"(?<!\{{)\{{({NAME})(?::(?:{FORMAT}))?\}}")


def is_filled_late(name: str, table: Collection[str]) -> bool:
    return name in table or name[: name.find(".") + 1] in table


def first_unfilled(text: str, table: Collection[str] = ()) -> re.Match[str] | None:
    """The first placeholder that the table does not cover. Its name is group 1."""
    found = _PLACEHOLDER.finditer(text) if "{" in text else ()
    return next((each for each in found if not is_filled_late(each[0][1:-1], table)), None)

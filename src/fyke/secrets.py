"""{secret.NAME}: a stored job holds the name, and the value comes from FYKE_SECRET_NAME."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote, quote_plus

from fyke.errors import BadInputError

# In a URL's path or user name, normalizing escapes the braces.
_MARKER = re.compile(r"(?:\{|%7B)secret\.(\w+)(?:\}|%7D)", re.ASCII)


def names_in(text: str) -> set[str]:
    return set(_MARKER.findall(text))


def from_environment(names: Iterable[str]) -> dict[str, str]:
    values = {}
    for name in sorted(names):
        variable = f"FYKE_SECRET_{name.upper()}"
        if variable not in os.environ:
            raise BadInputError(f"{{secret.{name}}} needs the environment variable {variable}")
        values[name] = os.environ[variable]
    return values


def fill(text: str, secrets: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """Put the values into text that the job's author wrote; never call this on scraped text."""
    return _MARKER.sub(
        lambda found: escape(secrets[found[1]]) if found[1] in secrets else found[0], text
    )


def redact(text: str, secrets: Mapping[str, str]) -> str:
    """Put the names back in place of the values, however those were escaped."""
    for name, value in secrets.items():
        spellings = {
            value,
            quote(value, safe=""),
            quote_plus(value),
            json.dumps(value)[1:-1],
            base64.b64encode(value.encode()).decode(),
        }
        for spelling in sorted(spellings - {""}, key=len, reverse=True):
            text = text.replace(spelling, f"{{secret.{name}}}")
    return text

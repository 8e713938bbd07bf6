"""{secret.NAME}: a stored job holds the name, and the value comes from FYKE_SECRET_NAME.

{login.NAME} is a secret too, named login.NAME here, whose value comes from the job's login.
"""

import base64
import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping

from fyke.content.textfile import sendable
from fyke.errors import BadInputError

# In a URL's path or user name, normalizing escapes the braces.
_MARKER = re.compile(
    r"(?:\{|%7B)(?:secret\.(?!login\.)|(?=login\.))((?:login\.)?\w+)(?:\}|%7D)", re.ASCII
)
LOGIN_PREFIX = "login."
_LONGEST_WORD = 15


def names_in(text: str) -> set[str]:
    return set(_MARKER.findall(text))


def marker(name: str) -> str:
    """How a job writes the secret."""
    return f"{{{name}}}" if name.startswith(LOGIN_PREFIX) else f"{{secret.{name}}}"


def of_login(names: Iterable[str]) -> set[str]:
    return {name for name in names if name.startswith(LOGIN_PREFIX)}


def from_environment(names: Iterable[str]) -> dict[str, str]:
    values = {}
    for name in sorted(each for each in names if not each.startswith(LOGIN_PREFIX)):
        variable = f"FYKE_SECRET_{name.upper()}"
        needs = f"{{secret.{name}}} needs the environment variable {variable}"
        if variable not in os.environ:
            raise BadInputError(needs)
        # A value that was kept in a file, as Kubernetes' often are, has a line's end.
        value = values[name] = os.environ[variable].rstrip("\r\n")
        if not value:
            raise BadInputError(f"{needs}, which is empty")
        if sendable(value) != value:
            raise BadInputError(f"{needs}, which is not UTF-8")
    return values


def fill(text: str, secrets: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """Put the values into text that the job's author wrote; never call this on scraped text."""
    return _MARKER.sub(
        lambda found: escape(secrets[found[1]]) if found[1] in secrets else found[0], text
    )


def _spellings(character: str) -> str:
    """A pattern for a character as URLs, HTML, JSON and scripts write it."""
    from html.entities import codepoint2name

    if character.isascii() and character.isalnum():
        return character
    code, plain = ord(character), re.escape(character)
    units = character.encode("utf-16-be").hex(" ", 2).split()
    entity = "apos" if character == "'" else codepoint2name.get(code, f"#{code}")
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        rf"&(?:amp;)?(?:#0*{code}|#x0*{code:x}|{entity});",
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        rf"\\{{1,4}}x{code:02x}",
    ]
    own = {" ": r"\+|", "\n": r"\\n|", "\r": r"\\r|", "\t": r"\\t|"}.get(character, "")
    return rf"(?:(?i:{'|'.join(escapes)})|{own}\\{{0,7}}{plain})"


def _pattern(value: str) -> str:
    return "".join(map(_spellings, value))


def _alone(value: str) -> str:
    """A short word or number is no secret where it is part of a longer one."""
    pattern = _pattern(value)
    if len(value) > _LONGEST_WORD or not (value.isalpha() or value.isdigit()):
        return pattern
    kind = "[0-9]" if value.isdigit() else "[A-Za-z]"
    return rf"(?:(?<!{kind})|(?<=%..)|(?<=\\.)|(?<=\\x..)|(?<=\\u....)){pattern}(?!{kind})"


class Redaction:
    """Replaces secrets' values in text with their names, however the values were escaped."""

    def __init__(self, named_values: Iterable[tuple[str, str]]) -> None:
        forms = [
            (name, form)
            for name, value in named_values
            for form in (value, base64.b64encode(value.encode()).decode())
            if value
        ]
        forms.sort(key=lambda each: len(each[1]), reverse=True)
        self._names = [name for name, _ in forms]
        self._forms = [form for _, form in forms]
        # Most texts hold none, and a search that begins with a fixed letter is far quicker.
        tails = (re.sub("^[^A-Za-z0-9]+", "", form) or form for form in self._forms)
        self._searches = [re.compile(_pattern(tail)).search for tail in tails]

    @functools.cached_property
    def _any(self) -> re.Pattern[str]:
        groups = (f"({_alone(form)})" for form in self._forms)
        return re.compile("|".join((_MARKER.pattern, *groups)), re.ASCII)

    def apply(self, text: str, replaced: set[str]) -> str:
        """Adds to `replaced` the names that it puts in."""

        def marked(found: re.Match[str]) -> str:
            if found[1]:
                return found[0]
            name = self._names[(found.lastindex or 0) - 2]
            replaced.add(name)
            return marker(name)

        held = any(search(text) for search in self._searches)
        return self._any.sub(marked, text) if held else text


def redact(text: str, secrets: Mapping[str, str]) -> str:
    return Redaction(secrets.items()).apply(text, set())

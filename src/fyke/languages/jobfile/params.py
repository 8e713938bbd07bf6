"""A job's params, put into its text as written."""

import re
from collections.abc import Mapping

from fyke.errors import BadInputError
from fyke.languages.locations import suggest
from fyke.languages.spelling import escape_braces
from fyke.templates import unfilled
from fyke.templates.values import check_format, write

NAME = r"[^\W\d][\w-]*"
_IN_TEXT = re.compile(rf"\{{({NAME})\}}")
_IN_TEMPLATE = re.compile(rf'\{{\{{|\}}\}}|\{{({NAME})(?::([^\s{{}}"][^{{}}]*))?\}}')
_ANY_NAME = rf"\{{({unfilled.NAME})(?::({unfilled.FORMAT}))?\}}"
_IN_OPTION = re.compile(rf"{_ANY_NAME}|\{{{_ANY_NAME}\}}")
MAX_FILLED = 16_000_000


def _is_late(found: re.Match[str]) -> bool:
    return unfilled.is_filled_late(found[0].strip("{}"), unfilled.IN_OPTIONS)


def escape_option(text: str) -> str:
    """The text from which `Params.fill_all` gives this."""
    return re.sub(_ANY_NAME, lambda found: found[0] if _is_late(found) else f"{{{found[0]}}}", text)


class Params:
    """A job's params, and the filling of {name} placeholders with them."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values = dict(values or {})
        # Those whose default is a number or a boolean, and so stay one in a JSON body.
        self.unquoted: set[str] = set()
        self._room = MAX_FILLED

    def _value(self, found: re.Match[str]) -> str:
        given = self.values[found[1]]
        self._room -= len(given)
        if self._room < 0:
            raise ValueError(f"the params add more than {MAX_FILLED:,} characters to the job")
        # A base is given with its last slash as often as without.
        is_base = not found.start() and "://" in given and found.string.startswith("/", found.end())
        return given.removesuffix("/") if is_base else given

    def _formatted(self, found: re.Match[str]) -> str:
        try:
            check_format(spec := found[2] or "")
            return write(self._value(found), spec)
        except BadInputError as error:
            raise ValueError(f"{{{found[1]}}}: {error}") from None

    def fill(self, text: str, *, template: bool) -> str:
        """Put in the params, and leave any other {name} as it is."""

        def value(found: re.Match[str]) -> str:
            if found[1] not in self.values:
                return found[0]
            return escape_braces(self._formatted(found)) if template else self._value(found)

        return (_IN_TEMPLATE if template else _IN_TEXT).sub(value, text)

    def fill_all(self, text: str) -> str:
        """Put in the params, and refuse any other {name}. {{name}} gives {name}."""

        def value(found: re.Match[str]) -> str:
            if _is_late(found):
                return found[0]
            if found[1] is None:
                return found[0][1:-1]
            if found[1] not in self.values:
                hint = suggest(found[1], self.values) or "; add it under `params`"
                raise ValueError(f"{found[0]} is not a param{hint}")
            return self._formatted(found)

        return _IN_OPTION.sub(value, text)

    def restore(self, text: str, *, template: bool) -> str:
        """Name a URL param again where the text begins with it, so that --set still works."""
        urls = (name for name, value in self.values.items() if "://" in value)
        for name in sorted(urls, key=lambda name: -len(self.values[name])):
            marker = f"{{{name}}}"
            filled = self.fill(marker, template=template)
            restored = marker + text[len(filled) :]
            if text.startswith(filled) and self.fill(restored, template=template) == text:
                return restored
        return text

    def whole(self, text: str) -> str | None:
        """The param that is the whole of this text, if its default was unquoted."""
        name = text[1:-1]
        return self.values[name] if text == f"{{{name}}}" and name in self.unquoted else None

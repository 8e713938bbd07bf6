"""A job's params, put into its text as written."""

import re
from collections.abc import Mapping

from fyke.languages.spelling import escape_braces

_NAME = re.compile(r"\{([^\W\d][\w-]*)\}")
_NAME_OR_BRACES = re.compile(r"\{\{|\}\}|" + _NAME.pattern)
MAX_FILLED = 16_000_000


class Params:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values = dict(values or {})
        # Those whose default is a number or a boolean, and so stay one in a JSON body.
        self.unquoted: set[str] = set()
        self._room = MAX_FILLED

    def fill(self, text: str, *, template: bool) -> str:
        def value(found: re.Match[str]) -> str:
            if found[1] not in self.values:
                return found[0]
            given = self.values[found[1]]
            self._room -= len(given)
            if self._room < 0:
                raise ValueError(f"the params add more than {MAX_FILLED:,} characters to the job")
            return escape_braces(given) if template else given

        return (_NAME_OR_BRACES if template else _NAME).sub(value, text)

    def restore(self, text: str, *, template: bool) -> str:
        """Name a URL param again where the text begins with it, so that --set still works."""
        urls = (name for name, value in self.values.items() if "://" in value)
        for name in sorted(urls, key=lambda name: -len(self.values[name])):
            marker = f"{{{name}}}"
            filled = self.fill(marker, template=template)
            if text.startswith(filled) and filled != marker:
                return marker + text[len(filled) :]
        return text

    def whole(self, text: str) -> str | None:
        """The param that is the whole of this text, if its default was unquoted."""
        name = text[1:-1]
        return self.values[name] if text == f"{{{name}}}" and name in self.unquoted else None

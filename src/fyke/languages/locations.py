"""Where something was written, and the errors that point there."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fyke import v1
from fyke.errors import BadInputError

# A way into a Job, by its fields' names and positions: ("rules", 0, "match", 1).
FieldPath = tuple[str | int, ...]


class SourceError(BadInputError):
    """A mistake in a job's text. Lines and columns count from 1."""

    def __init__(self, file: str, line: int, column: int, message: str) -> None:
        super().__init__(f"{file}:{line}:{column}: {message}")
        self.file, self.line, self.column, self.message = file, line, column, message


class Location(NamedTuple):
    """A file, line and column. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def error(self, message: str) -> SourceError:
        return SourceError(*self, message)

    def warning(self, message: str) -> str:
        return f"{self.file}:{self.line}:{self.column}: warning: {message}"

    def right(self, columns: int) -> "Location":
        return self._replace(column=self.column + columns)

    def within(self, text: str, offset: int) -> "Location":
        """The place of `text[offset]`, where the text begins at this one."""
        lines = text.count("\n", 0, offset)
        if not lines:
            return self.right(offset)
        return Location(self.file, self.line + lines, offset - text.rfind("\n", 0, offset))


class Fault(Exception):
    """A mistake in a Job, whoever wrote it. `text` is the wrong value, `offset` a place in that."""

    def __init__(self, path: FieldPath, message: str, text: str = "", offset: int = 0) -> None:
        super().__init__(message)
        self.path, self.message, self.text, self.offset = path, message, text, offset
        # Follows any hint that is added to the message later.
        self.afterword = ""


@dataclass(eq=False, repr=False)
class LoweredFile:
    """One rule file translated to a Job, with the location of each part."""

    file: str
    job: v1.Job = field(default_factory=v1.Job)
    # Where each part of the job came from: by its path, or else by its text.
    places: dict[FieldPath | str, Location] = field(default_factory=dict)
    # The names that --set may give.
    settable: Iterable[str] = ()
    warnings: list[str] = field(default_factory=list)

    def place_of(self, path: FieldPath, text: str = "", offset: int = 0) -> Location:
        exact = self.places.get(path) or self.places.get(text)
        if exact:
            return exact.right(offset)
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path, Location(self.file))


def shorten(text: str) -> str:
    """Quoted for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likeliest choice, or else all of them."""
    import difflib

    listed = list(dict.fromkeys(choices))
    by_lower = {choice.lower(): choice for choice in listed[:1000]}
    close = difflib.get_close_matches(word[:100].lower(), by_lower, 1)
    if close:
        return f"; did you mean {by_lower[close[0]]!r}?"
    if not listed:
        return ""
    return f"; expected one of: {', '.join(listed[:30])}{', ...' * (len(listed) > 30)}"

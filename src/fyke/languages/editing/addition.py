"""A field that is to be added, and what the languages share in writing it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fyke import v1

# A selector, and the attribute that is read from it: None for the text or the element.
CSS_STEP = re.compile(r"css (?P<selector>.+?)(?P<ending>:text|:\[(?P<attribute>[^\]]+)\])?")


@dataclass(frozen=True)
class FieldAddition:
    """A field, or a link to the next page, that is to be added to a rule."""

    field: v1.Field
    # The rule that gets it. None: a new one, with `each`.
    rule: int | None
    each: list[str]
    # The page's URL.
    url: str
    # The field's steps are to find the next page, not a value.
    paging: bool = False

    @property
    def steps(self) -> list[str]:
        return list(self.field.first_of[0].steps)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def inserted(lines: list[str], position: int, new: list[str]) -> str:
    """The text with new lines before `position`, and before any blank lines that lead up to it."""
    while position and not lines[position - 1].strip():
        position -= 1
    text = "\n".join([*lines[:position], *new, *lines[position:]])
    return text.strip("\n") + "\n"


def sections(lines: list[str], start: str, stop: str) -> Iterator[tuple[int, int]]:
    """Each line that matches `start`, and the next that matches `stop`, or the end."""
    for first, line in enumerate(lines):
        if re.match(start, line, re.IGNORECASE):
            later = (at for at in range(first + 1, len(lines)) if re.match(stop, lines[at]))
            yield first, next(later, len(lines))

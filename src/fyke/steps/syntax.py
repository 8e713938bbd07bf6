"""What a compiled step is, and how a step's arguments are read."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fyke.errors import BadInputError

if TYPE_CHECKING:
    from fyke.steps.page import ParsedPage

Run = Callable[[list[Any], "ParsedPage"], list[Any]]
Peek = Callable[[Any, "ParsedPage"], Any]

# A degree for work that no size of value makes safe.
UNBOUNDED = 99

_SLASHED = re.compile(r"/((?:\\.|[^\\])*?)/(?=\s|$)", re.DOTALL)
_WORD = re.compile(r"\S+")


class StepError(BadInputError):
    """A step's line is wrong at `column`, counted from 0."""

    def __init__(self, message: str, column: int) -> None:
        super().__init__(message)
        self.column = column


class StepFailure(Exception):
    """A step could not do its work on this page. It costs one field."""


@dataclass(slots=True)
class Step:
    """One compiled step: a function from values to values, and what the engine knows of it.

    It gives no blank text and no null, unless `gives_blanks` is set.
    """

    run: Run
    # Like `run`, but may stop at the first value.
    run_for_first: Run | None = None
    # A short cut for one value: the first that `run` would make of it, or None to ask `run`.
    peek: Peek | None = None
    # Like `run`, but for an address that only a script can follow it gives the element itself.
    run_for_controls: Run | None = None
    # It gives the href of every <a>, as dom.hrefs does faster.
    all_links: bool = False
    gives_blanks: bool = False
    # It reads a page as JSON or CSV, so markup in its place is not what the job expects.
    reads_data: bool = False
    # An array that it gives stands for its elements wherever several values are wanted.
    spreads: bool = False
    # At worst it takes (its value's size ** degree) operations, and cannot be interrupted.
    degree: int = 1
    # What it reads besides the page.
    variable: str = ""
    field: str = ""
    processor: str = ""
    line: str = ""


class Arguments:
    """A cursor over what follows a step's name."""

    def __init__(self, name: str, line: str, position: int, inverse: bool) -> None:
        self.name = name
        self.inverse = inverse
        self._line = line
        self._position = min(position, len(line))
        # Where the argument that was read last begins.
        self.column = self._position

    @property
    def ahead(self) -> str:
        return self._line[self._position :]

    def error(self, message: str, offset: int = 0) -> StepError:
        return StepError(message, min(self.column + offset, len(self._line)))

    def take(self, length: int) -> str:
        self.column = self._position
        taken = self.ahead[:length]
        self._position = len(self._line) - len(self.ahead[length:].lstrip())
        return taken

    def rest(self, needed: str = "") -> str:
        """All that is left. `needed` names it, if it may not be left out."""
        rest = self.take(len(self.ahead))
        if needed and not rest:
            raise self.error(f"{self.name} needs {needed}")
        return rest

    def text(self, needed: str = "") -> str:
        """All that is left; quotes around it keep white space at its ends."""
        return unquote(self.rest(needed))

    def word(self, needed: str) -> str:
        found = _WORD.match(self.ahead)
        return self.take(found.end()) if found else self.rest(needed)

    def number(self, needed: str) -> int:
        word = self.word(needed)
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise self.error(f"{self.name} needs {needed}, not {word!r}")
        return int(word)

    def has_slashed(self) -> bool:
        return _SLASHED.match(self.ahead) is not None

    def slashed(self) -> str:
        """A /regex/, without its slashes."""
        found = _SLASHED.match(self.ahead)
        if not found:
            rest = self.rest()
            if flags := re.match(r"/.*/([ims]{1,3})(?:\s|$)", rest):
                raise self.error(f"write the flags inside, as in /(?{flags[1]}).../")
            if rest.startswith("/"):
                raise self.error(
                    "the regular expression needs a closing / before a space or the end"
                )
            raise self.error(
                f"{self.name} needs a regular expression between slashes, as in /\\d+/"
            )
        self.take(found.end())
        self.column += 1
        return found[1]

    def finish(self) -> None:
        if extra := self.rest():
            raise self.error(f"{self.name} does not expect {extra!r} here")


def unquote(text: str) -> str:
    """Double quotes hold a JSON string; single quotes hold text as it is."""
    if len(text) > 1 and text[0] == text[-1] == "'" and "'" not in text[1:-1]:
        return text[1:-1]
    if text.startswith('"'):
        try:
            return str(json.loads(text)).encode().decode()
        except ValueError:
            pass
    return text

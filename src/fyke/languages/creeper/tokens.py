"""Splits a script into statements of tokens."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fyke.languages.locations import Location, SourceError, shorten
from fyke.model.records import RESERVED_FIELDS

_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\#.*)|(?P<newline>\n)
    |(?P<raw>`[^`]*`)|(?P<quoted>"(?:[^"\\\n]|\\.)*")
    |(?P<number>-?\d+(?:\.\d+)?(?!\w))|(?P<name>[@$]?\w+(?:-\w+)*|\$)|(?P<mark>->|[][().,=:*])""",
    re.VERBOSE,
)
# Any other escape is left for the regex that the string probably is.
_ESCAPES = {r"\\": "\\", r"\"": '"', r"\n": "\n", r"\r": "\r", r"\t": "\t"}


class Token(NamedTuple):
    """A string, number, name or mark in a Creeper script."""

    # string, number, name, end, or the mark itself.
    kind: str
    text: str
    place: Location


@dataclass
class Statement:
    """One line, with the lines that continue its chain."""

    indent: int
    tokens: list[Token] = field(default_factory=list)
    end: Location = field(default=Location(""))
    _position: int = 0

    def peek(self) -> Token:
        position = self._position
        return self.tokens[position] if position < len(self.tokens) else Token("end", "", self.end)

    def accept(self, *kinds: str) -> Token | None:
        if (token := self.peek()).kind not in kinds:
            return None
        self._position += 1
        return token

    def expect(self, wanted: str, *kinds: str) -> Token:
        if token := self.accept(*kinds):
            return token
        raise self._unexpected(wanted)

    def _unexpected(self, wanted: str) -> SourceError:
        token = self.peek()
        found = "the end of the line" if token.kind == "end" else shorten(token.text)
        return token.place.error(f"expected {wanted}, not {found}")


def statements_of(file: str, text: str) -> list[Statement]:
    statements: list[Statement] = []
    place, position, line_start, is_first = Location(file), 0, 0, True
    while position < len(text):
        found = _TOKEN.match(text, position)
        if not found:
            if text[position] in '"`':
                raise place.error("this string is not closed")
            hint = '; strings stand in "..." or `...`' * (text[position] in "'“”")
            raise place.error(f"{text[position]!r} cannot stand here{hint}")
        after = place.within(found[0], len(found[0]))
        if found.lastgroup == "newline":
            line_start, is_first = found.end(), True
        elif found.lastgroup != "space":
            if is_first and not (statements and _continues(statements[-1], found[0])):
                statements.append(Statement(len(text[line_start:position].expandtabs(4))))
            statements[-1].tokens.append(_token(found, place))
            statements[-1].end, is_first = after, False
        place, position = after, found.end()
    return statements


def _continues(statement: Statement, text: str) -> bool:
    return text in (".", "->", ")") or statement.tokens[-1].kind in ("->", "(", ",")


def own_name(name: str) -> str:
    """The field's name in Fyke: changed if the script uses one that Fyke reserves, as _url."""
    return f"{name}_" if name in RESERVED_FIELDS else name


def _token(found: re.Match[str], place: Location) -> Token:
    if found.lastgroup == "raw":
        return Token("string", found[0][1:-1], place)
    if found.lastgroup == "quoted":
        text = re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), found[0][1:-1])
        return Token("string", text, place)
    kind = found[0] if found.lastgroup == "mark" else str(found.lastgroup)
    return Token(kind, own_name(found[0]), place)

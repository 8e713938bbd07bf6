"""The placeholder syntax, and the filling of a parsed template."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fyke.errors import BadInputError
from fyke.templates import unfilled
from fyke.templates.values import check_format, write

Values = Mapping[str, Any]
# From a value and its format to text that is safe where the placeholder stands.
Writer = Callable[[Any, str], str]

_PLACEHOLDER = re.compile(r"\{([^\W\d](?:[\w .-]*\w)?)(?::([^\s{}\"][^{}]*))?\}")
_FORMAT = re.compile(unfilled.FORMAT)
_BRACE = re.compile(r"[{}]")
_SECRET_NAME = re.compile(r"(?:secret|login)\.\w+", re.ASCII)


class Secret(str):
    """A {secret.NAME} or {login.NAME} that the template's author wrote."""


class Placeholder(NamedTuple):
    """A {name} or {name:format} in a template, and how its value is written there."""

    name: str
    format: str
    writer: Writer = write

    def fill(self, values: Values) -> str:
        return self.text_of(_look_up(values, self.name))

    def text_of(self, value: Any) -> str:
        try:
            return self.writer(value, self.format)
        except BadInputError as error:
            raise BadInputError(f"{{{self.name}}}: {error}") from None


Part = str | Placeholder


def _look_up(values: Values, name: str) -> Any:
    if name in values:
        return values[name]
    outer, _, inner = name.partition(".")
    if inner and isinstance(values.get(outer), Mapping):
        return _look_up(values[outer], inner)
    raise BadInputError(f"{{{name}}} has no value; for a plain brace, write {{{{ or }}}}")


def _scan(text: str) -> Iterator[str | re.Match[str]]:
    """The template's pieces of text, with doubled braces made single, and its placeholders."""
    # Whether each open brace was doubled: in {"a":{"b":1}}, the last two are not one.
    doubled: list[bool] = []
    position = 0
    while brace := _BRACE.search(text, position):
        start = brace.start()
        yield text[position:start]
        if found := _PLACEHOLDER.match(text, start):
            yield found
            position = found.end()
            continue
        twice = text.startswith(brace[0], start + 1)
        if brace[0] == "{":
            doubled.append(twice)
        elif doubled and not doubled.pop():
            twice = False
        yield brace[0]
        position = start + 1 + twice
    yield text[position:]


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> tuple[Part, ...]:
    """Split a template into text and placeholders. A brace that opens none is text."""
    parts: list[Part] = []
    literal: list[str] = []
    for piece in _scan(text):
        if isinstance(piece, str):
            literal.append(piece)
            continue
        check_format(spec := piece[2] or "")
        is_secret = not spec and _SECRET_NAME.fullmatch(piece[1])
        parts += "".join(literal), Secret(piece[0]) if is_secret else Placeholder(piece[1], spec)
        literal = []
    return tuple(filter(None, [*parts, "".join(literal)]))


def _is_lookalike(found: re.Match[str]) -> bool:
    """Whether it has no real format, or is several words that are only part of a value."""
    if found[2] and not _FORMAT.fullmatch(found[2]):
        return not found[1].startswith(("secret.", "login."))
    before, after = (
        found.string[found.start() - 1 : found.start()],
        found.string[found.end() : found.end() + 1],
    )
    is_whole_value = before in '="/' and after in '&"/?#.'
    return " " in found[1] and not is_whole_value


def escape_lookalikes(text: str, is_known: Callable[[str], bool]) -> str:
    """Double the braces of `{id name}`, `{first:10}` and the like, unless the name is known."""
    pieces: list[str] = []
    position = 0
    for found in _scan(text):
        if not isinstance(found, str) and _is_lookalike(found) and not is_known(found[1]):
            pieces += text[position : found.start()], f"{{{found[0]}}}"
            position = found.end()
    return "".join(pieces) + text[position:]


def escape(text: str) -> str:
    """A template that gives this text."""
    return text.replace("{", "{{").replace("}", "}}")


def names_in(parts: Iterable[Part]) -> list[str]:
    return list(dict.fromkeys(part.name for part in parts if isinstance(part, Placeholder)))


def placeholders(text: str) -> list[str]:
    """The names that need a value, in order, once each. Secrets are not among them."""
    return names_in(parse(text))


def parse_with(text: str, formats: Mapping[str, str]) -> list[Part]:
    """Parse, and give each placeholder that has no format the one of its name."""
    return [
        Placeholder(part.name, part.format or formats.get(part.name, ""))
        if isinstance(part, Placeholder)
        else part
        for part in parse(text)
    ]


def fill(parts: Sequence[Part], values: Values, defuse: Callable[[str], str] | None = None) -> str:
    """Fill in the values. `defuse` is applied to each stretch between the author's secrets."""
    if defuse is None:
        return "".join([part if isinstance(part, str) else part.fill(values) for part in parts])
    runs = itertools.groupby(parts, lambda part: isinstance(part, Secret))
    return "".join((str if secret else defuse)(fill(list(run), values)) for secret, run in runs)


def render_text(text: str, values: Values, formats: Mapping[str, str] | None = None) -> str:
    """Plain text, with nothing encoded. Never fill secrets into the result."""
    return fill(parse_with(text, formats) if formats else parse(text), values)

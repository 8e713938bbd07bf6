"""The steps that read the page's surroundings, and the small ones that reshape text."""

from typing import Any

import orjson

from fyke.content.strings import NodeText, Numeral, node_text
from fyke.model.records import value_at
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step
from fyke.steps.values import (
    address_of,
    on_each_text,
    spread,
    text_of,
    with_srcsets_split,
    without_blanks,
)


def root(_: Arguments) -> Step:
    return Step(lambda _, page: [page])


def url(_: Arguments) -> Step:
    return Step(lambda _, page: without_blanks([page.url]))


def header(arguments: Arguments) -> Step:
    name = arguments.word("a header's name").lower()
    return Step(
        lambda _, page: without_blanks(
            each.value.decode(errors="replace")
            for each in page.message.headers
            if each.name.lower() == name
        )
    )


def variable(arguments: Arguments) -> Step:
    name = arguments.rest("the name of a param or a carried value")
    return Step(
        lambda _, page: without_blanks([page.variables.get(name)]), variable=name, spreads=True
    )


def field(arguments: Arguments) -> Step:
    name = arguments.rest("the name of an earlier field")
    owner = name.partition(".")[0]

    def run(_: list[Any], page: ParsedPage) -> list[Any]:
        for fields in page.fields:
            if name in fields or owner in fields:
                return without_blanks(map(_readable, spread([value_at(fields, name)])))
        page.note = f"no earlier field is named {name}"
        return []

    return Step(run, field=name)


def _readable(value: Any) -> Any:
    """A decimal field's digits are held as ready-made JSON."""
    return Numeral(text_of(value)) if type(value) is orjson.Fragment else value


def constant(arguments: Arguments) -> Step:
    text = arguments.text("a text")
    return Step(lambda _, page: without_blanks([text]))


def absolute(_: Arguments) -> Step:
    return Step(
        lambda values, page: without_blanks(
            absolute_url(address_of(value), page) for value in with_srcsets_split(spread(values))
        )
    )


def join(arguments: Arguments) -> Step:
    separator = arguments.text() if arguments.ahead else " "
    return Step(
        lambda values, page: without_blanks(
            [separator.join(without_blanks(map(text_of, page.in_time(spread(values)))))]
        )
    )


def tidy(_: Arguments) -> Step:
    def tidied(value: Any) -> Any:
        if isinstance(value, NodeText):
            return node_text(" ".join(value.split()), value.node, value.is_whole)
        return " ".join(value.split()) if type(value) is str else value

    return Step(lambda values, page: without_blanks(map(tidied, page.in_time(values))))


def substring(arguments: Arguments) -> Step:
    start = arguments.number("where to start, counted from 0")
    end = arguments.number("where to end") if arguments.ahead else None

    def remove(text: str, _: ParsedPage) -> str:
        first, last, _step = slice(start, end).indices(len(text))
        return text[:first] + text[max(first, last) :]

    return Step(on_each_text(remove if arguments.inverse else lambda text, _: text[start:end]))

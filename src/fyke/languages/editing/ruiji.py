"""A new field in a RuiJi expression."""

import re
from collections.abc import Iterator

from fyke.languages.editing.addition import FieldAddition, indent_of, inserted, sections
from fyke.languages.ruiji.rules import TYPE_ENDINGS

# Of the endings for one type, the first is written. Text needs none.
_ENDINGS = {
    type_: f"_{ending}" for ending, type_ in reversed(TYPE_ENDINGS.items()) if ending != "s"
}
_NEXT_SECTION = r"\s*(\[\w+\]\s*$|##)"


def _indented(indent: str, lines: list[str]) -> list[str]:
    return [indent + line for line in lines]


def _at_the_end(text: str, new: list[str]) -> Iterator[str]:
    """The text with lines added at the end of its expression, wherever that may be."""
    lines = text.split("\n")
    for _, stop in sections(lines, r"\s*##extract", r"\s*##"):
        yield inserted(lines, stop, ["", *new])
    heading = ["##extract"] if re.search(r"^\s*##", text, re.MULTILINE) else []
    yield inserted(lines, len(lines), ["", *heading, *new])


def texts_with(text: str, addition: FieldAddition) -> Iterator[str]:
    if addition.paging:
        yield from _at_the_end(text, ["[paging]", *addition.steps])
        return
    lines = text.split("\n")
    name = addition.field.name + _ENDINGS.get(addition.field.type, "")
    meta = [f"#{name}", *addition.steps]
    for first, stop in sections(lines, r"\s*\[meta\]", _NEXT_SECTION):
        yield inserted(lines, stop, ["", *_indented(indent_of(lines[first]), meta)])
    new = ["[meta]", *meta]
    for first, stop in sections(lines, r"\s*\[tile\]", _NEXT_SECTION):
        yield inserted(lines, stop, ["", *_indented(indent_of(lines[first]) + "    ", new)])
    if addition.each:
        new = ["[tile]", *_indented("    ", addition.each), "", *_indented("    ", new)]
    yield from _at_the_end(text, new)

"""A new field in a RuiJi expression."""

import re
from collections.abc import Iterator

from fyke import v1
from fyke_console.editing.addition import Addition, indent_of, inserted, sections

_TYPE_ENDINGS = {
    v1.FIELD_TYPE_INT: "_i",
    v1.FIELD_TYPE_FLOAT: "_f",
    v1.FIELD_TYPE_BOOL: "_b",
    v1.FIELD_TYPE_DATETIME: "_dt",
}
_NEXT_SECTION = r"\s*(\[\w+\]\s*$|##)"


def texts_with(text: str, addition: Addition) -> Iterator[str]:
    lines = text.split("\n")
    name = addition.field.name + _TYPE_ENDINGS.get(addition.field.type, "")
    meta = [f"#{name}", *addition.steps]

    def indented(indent: str, new: list[str]) -> list[str]:
        return [indent + line for line in new]

    for first, stop in sections(lines, r"\s*\[meta\]", _NEXT_SECTION):
        yield inserted(lines, stop, ["", *indented(indent_of(lines[first]), meta)])
    for first, stop in sections(lines, r"\s*\[tile\]", _NEXT_SECTION):
        indent = indent_of(lines[first]) + "    "
        yield inserted(lines, stop, ["", *indented(indent, ["[meta]", *meta])])
    new = ["[meta]", *meta]
    if addition.each:
        new = ["[tile]", *indented("    ", addition.each), "", *indented("    ", new)]
    for _, stop in sections(lines, r"\s*##extract", r"\s*##"):
        yield inserted(lines, stop, ["", *new])
    heading = ["##extract"] if re.search(r"^\s*##", text, re.MULTILINE) else []
    yield inserted(lines, len(lines), ["", *heading, *new])

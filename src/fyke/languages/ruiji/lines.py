"""RuiJi's files are lines under headings."""

import re
from typing import NamedTuple

from fyke.languages.places import Place

BRACKETED = re.compile(r"\[\s*([A-Za-z]\w*)\s*\]")


class Line(NamedTuple):
    text: str
    place: Place
    indent: int = 0


class Section(NamedTuple):
    # In lower case. Empty for what stands before the first heading.
    name: str
    heading: Line
    lines: list[Line]


def lines_of(file: str, text: str) -> list[Line]:
    """Without the blank ones."""
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        if stripped := raw.strip():
            margin = raw[: raw.index(stripped[0])]
            lines.append(
                Line(stripped, Place(file, number, len(margin) + 1), len(margin.expandtabs(4)))
            )
    return lines


def sections_of(lines: list[Line], heading: re.Pattern[str]) -> list[Section]:
    sections: list[Section] = []
    for line in lines:
        if found := heading.fullmatch(line.text):
            sections.append(Section(found[1].lower(), line, []))
        elif sections:
            sections[-1].lines.append(line)
        else:
            sections.append(Section("", line, [line]))
    return sections

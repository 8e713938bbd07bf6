"""RuiJi's files are lines under headings."""

import re
from typing import NamedTuple

from fyke.languages.locations import Location

BRACKETED = re.compile(r"\[\s*([A-Za-z]\w*)\s*\]")


class SourceLine(NamedTuple):
    """A trimmed line of a RuiJi file, with its location and indentation."""

    text: str
    place: Location
    indent: int = 0


class Section(NamedTuple):
    """A heading and the lines under it."""

    # In lower case. Empty for what stands before the first heading.
    name: str
    heading: SourceLine
    lines: list[SourceLine]


def lines_of(file: str, text: str) -> list[SourceLine]:
    """The file's lines, without the blank ones."""
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        if stripped := raw.strip():
            margin = raw[: raw.index(stripped[0])]
            lines.append(
                SourceLine(
                    stripped, Location(file, number, len(margin) + 1), len(margin.expandtabs(4))
                )
            )
    return lines


def sections_of(lines: list[SourceLine], heading: re.Pattern[str]) -> list[Section]:
    sections: list[Section] = []
    for line in lines:
        if found := heading.fullmatch(line.text):
            sections.append(Section(found[1].lower(), line, []))
        elif sections:
            sections[-1].lines.append(line)
        else:
            sections.append(Section("", line, [line]))
    return sections

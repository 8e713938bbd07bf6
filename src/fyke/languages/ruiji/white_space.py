"""In RuiJi, text steps see `:text` with the page's own white space. The result is tidied last."""

import re

from fyke.languages.ruiji.lines import SourceLine

_READS_TEXT = re.compile(r"(?:css|xpath)\s.*(?<!:):text")
_TEXT_STEPS = ("reg", "regS", "regR", "ex", "text", "exp", "proc")


def _is_text_step(line: SourceLine) -> bool:
    return line.text.split()[0] in _TEXT_STEPS


def _text_read_at(lines: list[SourceLine], end: int) -> int | None:
    """The position of the `:text` step that only text steps follow, up to `end`."""
    position = end - 1
    while position >= 0 and _is_text_step(lines[position]):
        position -= 1
    return position if position >= 0 and _READS_TEXT.fullmatch(lines[position].text) else None


def ends_in_text(lines: list[SourceLine]) -> bool:
    return _text_read_at(lines, len(lines)) is not None


def with_raw_text(lines: list[SourceLine], *, goes_on: bool = False) -> list[SourceLine]:
    """The steps, with `:rawtext` where text steps follow, and then `tidy`.

    A chain that `goes_on` is a tile's: its metas still work on the raw text, and tidy it.
    """
    changed = list(lines)
    for position, line in enumerate(lines):
        later = lines[position + 1 : position + 2]
        if _READS_TEXT.fullmatch(line.text) and (_is_text_step(later[0]) if later else goes_on):
            changed[position] = line._replace(text=line.text.removesuffix("text") + "rawtext")
    if not goes_on and ends_in_text(lines) and _is_text_step(lines[-1]):
        changed.append(lines[-1]._replace(text="tidy"))
    return changed


def on_raw_text(lines: list[SourceLine]) -> list[SourceLine]:
    """The same for a meta's steps, where its tile has given it raw text."""
    if all(map(_is_text_step, lines)):
        return [*lines, *(line._replace(text="tidy") for line in lines[-1:])]
    return lines

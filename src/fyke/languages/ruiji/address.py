"""The {# function(...) #} calls in a request's address and data."""

import re

from fyke import v1
from fyke.languages.locations import Location, shorten
from fyke.languages.ruiji.lines import SourceLine
from fyke.languages.spelling import escape_braces, unused

_MAX_CALLS = 32
_CALLS = 'page(1,9), limit(1,9,20), now("yyyy-MM-dd") or ticks()'
_NUMBER = r"\s*(\d{1,9})\s*"
_TIME_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%-m",
    "dddd": "%A",
    "ddd": "%a",
    "dd": "%d",
    "d": "%-d",
    "HH": "%H",
    "H": "%-H",
    "hh": "%I",
    "h": "%-I",
    "mm": "%M",
    "m": "%-M",
    "ss": "%S",
    "s": "%-S",
    "tt": "%p",
    "%": "%%",
}


def template_of(line: SourceLine, start: v1.Start) -> str:
    """Each call becomes a placeholder, and one of the start's variables."""
    text, position, template = line.text, 0, ""
    while (opening := text.find("{#", position)) >= 0:
        place, closing = line.place.right(opening), text.find("#}", opening + 2)
        if closing < 0:
            raise place.error("this {# has no #}")
        if len(start.vars) == _MAX_CALLS:
            raise place.error(f"a request may hold at most {_MAX_CALLS} calls")
        variable = _variable(text[opening + 2 : closing].strip(), place)
        variable.name = unused(variable.name, [each.name for each in start.vars])
        start.vars.append(variable)
        template += f"{escape_braces(text[position:opening])}{{{variable.name}}}"
        position = closing + 2
    return template + escape_braces(text[position:])


def _variable(call: str, place: Location) -> v1.Variable:
    if found := re.fullmatch(rf"page\({_NUMBER},{_NUMBER}\)", call):
        first, last = map(int, found.groups())
        return v1.Variable(name="page", numbers=v1.NumberRange(start=first, end=last))
    if found := re.fullmatch(rf"limit\({_NUMBER},{_NUMBER},{_NUMBER}\)", call):
        first, last, size = map(int, found.groups())
        if not first or not size:
            raise place.error("limit's pages count from 1, and its page size is at least 1")
        offsets = v1.NumberRange(start=(first - 1) * size, end=(last - 1) * size, step=size)
        return v1.Variable(name="offset", numbers=offsets)
    if re.fullmatch(r"ticks\(\s*\)", call):
        return v1.Variable(name="ticks", now=True, format="unix_ms")
    if found := re.fullmatch(r"""now\(\s*(?:(["'])(.+)\1\s*)?\)""", call):
        return v1.Variable(name="now", now=True, format=_time_format(found[2] or "yyyyMMdd", place))
    raise place.error(f"cannot read {shorten(call)}; a call is {_CALLS}")


def _time_format(pattern: str, place: Location) -> str:
    """From .NET's letters to a % format."""

    def translate(found: re.Match[str]) -> str:
        if found[0] not in _TIME_PARTS:
            raise place.error(f"now() has no {shorten(found[0])}; use yyyy MM dd HH mm ss")
        return _TIME_PARTS[found[0]]

    return re.sub(r"%|([yMdHhmstfFzKgYD])\1*", translate, pattern)

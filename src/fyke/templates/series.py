"""A URL template's URLs, as a series that can be entered at any position."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.templates import ranges
from fyke.templates.ranges import Axis
from fyke.templates.text import Placeholder, escape_lookalikes, names_in, placeholders
from fyke.templates.url import is_after_host, parse_url
from fyke.templates.values import NAMED_TIME_FORMATS, formats_of

BATCH_URLS = 10_000
_BATCH_BYTES = 1 << 20
ITERATOR = "iterator"
_RANGED = ("index", *NAMED_TIME_FORMATS)
_DIRECTIVES = {"yyyy": "%Y", "mm": "%m", "dd": "%d", "hh": "%H", "ss": "%S"}
# Formats whose results need no percent-encoding.
_PLAIN_NUMBER = re.compile(r"(?:0\d+)?d?")
_PLAIN_TIME = re.compile(r"(?=.*%)(?:%[YmdHMS]|[\w/:.~-])+", re.ASCII)
_TIME_FIELDS = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


class Combinations:
    """Every combination of some variables' values. The last variable changes fastest."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.size = math.prod(axis.size for axis in axes)
        # Each axis, and the number of positions for which one of its values lasts.
        self.axes: dict[str, tuple[Axis, int]] = {}
        stride = 1
        for axis in reversed(axes):
            if axis.name in self.axes:
                raise BadInputError(f"the variable {axis.name!r} is defined twice")
            self.axes[axis.name] = axis, stride
            stride *= axis.size

    def at(self, position: int) -> dict[str, Any]:
        return {
            name: axis.at(position // stride % axis.size)
            for name, (axis, stride) in self.axes.items()
        }


def _escaped(template: str, axes: Sequence[Axis]) -> str:
    known = {*_RANGED, ITERATOR, *(axis.name for axis in axes)}
    return escape_lookalikes(template, known.__contains__)


class UrlSeries:
    """The URLs that a template gives for every combination of its variables' values."""

    def __init__(self, template: str, axes: Sequence[Axis], formats: Mapping[str, str]) -> None:
        self._parts = parse_url(_escaped(template, axes), formats)
        self._product = Combinations(axes)
        self.size = self._product.size
        names = names_in(self._parts)
        for name in names:
            if name not in self._product.axes:
                raise BadInputError(
                    f"{{{name}}} has no values; use {{index}}, {{date}}, {{datetime}} or "
                    "{iterator}, or write {{ and }} for plain braces"
                )
        for axis in axes:
            if axis.name not in names:
                raise BadInputError(f"the template has no {{{axis.name}}} for the values given")
        # A format that does not suit its values is refused now, and not by the first reader.
        self._length = len("".join(self.between(0, 1))) + 1

    def fitting(self, count: int, size: int) -> int:
        """How many of `count` URLs fit into about `size` bytes; at least one."""
        return max(1, min(count, size // self._length))

    def between(self, start: int, stop: int) -> list[str]:
        stop = min(stop, self.size)
        if start >= stop:
            return []
        columns = [
            itertools.repeat(part, stop - start)
            if isinstance(part, str)
            else self._column(part, start, stop)
            for part in self._parts
        ]
        return list(map("".join, zip(*columns, strict=True)))

    def batches(self, start: int = 0) -> Iterator[list[str]]:
        count = self.fitting(BATCH_URLS, _BATCH_BYTES)
        for position in range(start, self.size, count):
            yield self.between(position, position + count)

    def _column(self, placeholder: Placeholder, start: int, stop: int) -> Iterable[str]:
        """A placeholder's text at each position. Each value is written once."""
        axis, stride = self._product.axes[placeholder.name]
        first, last = start // stride, (stop - 1) // stride
        runs = last - first + 1
        offset = first % axis.size
        wrapped = min(offset, max(0, offset + runs - axis.size))
        texts: Iterable[str] = itertools.chain(
            _written(placeholder, axis.values[offset : offset + runs]),
            _written(placeholder, axis.values[:wrapped]),
        )
        if runs > axis.size:
            texts = itertools.islice(itertools.cycle(texts), runs)
        if stride == 1:
            return texts
        edges = [start, *range((first + 1) * stride, stop, stride), stop]
        lengths = (end - begin for begin, end in itertools.pairwise(edges))
        return itertools.chain.from_iterable(map(itertools.repeat, texts, lengths))


def _written(placeholder: Placeholder, values: Sequence[Any]) -> Iterable[str]:
    spec = placeholder.format
    if values and is_after_host(placeholder):
        if isinstance(values, range) and _PLAIN_NUMBER.fullmatch(spec):
            return map(format, values, itertools.repeat(spec)) if spec else map(str, values)
        if _PLAIN_TIME.fullmatch(spec) and set(map(type, values)) == {datetime}:
            # Several times as fast as strftime.
            fields = attrgetter(*(_TIME_FIELDS[letter] for letter in re.findall("%(.)", spec)))
            return map(re.sub("%.", "%02d", spec).__mod__, map(fields, values))
    return [placeholder.text_of(value) for value in values]


def current_time() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def directives_of(written_as: str) -> str:
    """%Y-%m-%d for yyyy-mm-dd."""
    if "%" in written_as:
        return written_as
    # Conventions differ on which of mm and MM is the month, but a minute follows an hour.
    spec = re.sub(r"(?i)(hh\W?)mm", r"\1%M", written_as)
    letters = re.compile("|".join(_DIRECTIVES), re.IGNORECASE | re.ASCII)
    return letters.sub(lambda found: _DIRECTIVES[found[0].lower()], spec)


def _read_time(text: str, written_as: str, now: datetime) -> datetime:
    if ranges.is_relative(text) or (not written_as and "-" in text):
        return ranges.parse_time(text, now)
    written_as = written_as or "yyyymmdd"
    spec = directives_of(written_as)
    try:
        moment = datetime.strptime(text, spec)
        # strptime would guess at 2022111, which is either of two days.
        if not text.isdigit() or len(moment.strftime(spec)) == len(text):
            return moment
    except (ValueError, re.error):
        pass
    raise BadInputError(
        f"{text!r} is not a date written as {written_as}; the format says how start and end "
        "are written, such as yyyy-mm-dd, 'yyyy/mm/dd HH:MM:SS' or %d.%m.%Y"
    )


def _ranged_axis(name: str, template: v1.UrlTemplate, now: datetime) -> Axis:
    ends = template.start.strip(), template.end.strip()
    if not all(ends):
        raise BadInputError(f"{{{name}}} needs a start and an end")
    if name != "index":
        start, end = (_read_time(text, template.format, now) for text in ends)
        return ranges.times(name, start, end, ranges.parse_period(template.period or "1d"))
    if template.period:
        raise BadInputError("a period is for {date} and {datetime}, and not for {index}")
    try:
        return ranges.numbers(name, int(ends[0]), int(ends[1]))
    except ValueError:
        raise BadInputError(
            f"{{index}} needs whole numbers as its start and end, not {ends[0]!r} and {ends[1]!r}"
        ) from None


def axes_of(template: v1.UrlTemplate, now: datetime) -> tuple[list[Axis], dict[str, str]]:
    """The variables, slowest first, and their formats."""
    if not template.template:
        raise BadInputError("the template is empty")
    axes = [ranges.axis_of(variable, now) for variable in template.vars]
    formats = formats_of(template.vars)
    defined = {axis.name for axis in axes}
    ranged = [name for name in placeholders(_escaped(template.template, axes)) if name in _RANGED]
    ranged = [name for name in ranged if name not in defined]
    if len(ranged) > 1:
        raise BadInputError(f"{{{ranged[0]}}} and {{{ranged[1]}}} cannot share one start and end")
    if ranged:
        axes.insert(0, _ranged_axis(ranged[0], template, now))
        formats[ranged[0]] = NAMED_TIME_FORMATS.get(ranged[0], "")
        if ranged[0] == "index":
            formats["index"] = ranges.padding_of(template.start.strip())
    elif template.start or template.end:
        raise BadInputError("a start and an end need {index}, {date} or {datetime} in the template")
    return axes, formats


def series_of(template: v1.UrlTemplate, now: datetime) -> UrlSeries:
    axes, formats = axes_of(template, now)
    if template.values:
        axes.insert(0, ranges.listed(ITERATOR, list(template.values)))
    elif ITERATOR in placeholders(_escaped(template.template, axes)) and all(
        a.name != ITERATOR for a in axes
    ):
        raise BadInputError("{iterator} needs values")
    return UrlSeries(template.template, axes, formats)

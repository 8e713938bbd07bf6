"""The values of one variable. Ranges are computed, never listed."""

import itertools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from fyke import v1
from fyke.errors import BadInputError

DAY = timedelta(days=1)
_PERIOD = re.compile(
    r"(?:(\d{1,5})w)?(?:(\d{1,6})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,12})s)?"
)
_RELATIVE_TIME = re.compile(r"(today|now)(?:([+-])(.+))?")


@dataclass(eq=False, repr=False)
class _Times:
    start: date
    period: timedelta
    size: int

    def __getitem__(self, part: slice) -> list[date]:
        steps = range(self.size)[part]
        if not steps:
            return []
        periods = itertools.repeat(self.period, len(steps) - 1)
        first = self.start + self.period * steps[0]
        return list(itertools.accumulate(periods, operator.add, initial=first))


class Axis(NamedTuple):
    """One variable's values, in order."""

    name: str
    # Only ever sliced.
    values: Sequence[Any] | _Times
    # A range may be longer than len() can say.
    size: int

    def at(self, index: int) -> Any:
        return self.values[index : index + 1][0]


def listed(name: str, values: Sequence[Any]) -> Axis:
    return Axis(name, values, len(values))


def padding_of(start: str) -> str:
    """The format that keeps the zeros of a start such as 001."""
    return f"0{len(start)}d" if re.fullmatch(r"0\d{1,19}", start) else ""


def numbers(name: str, start: int, end: int, step: int = 1) -> Axis:
    size = (end - start) // step + 1
    if size < 1:
        raise BadInputError(f"{{{name}}} never gets from {start} to {end} in steps of {step}")
    return Axis(name, range(start, start + size * step, step), size)


def times(name: str, start: datetime, end: datetime, period: timedelta) -> Axis:
    if period <= timedelta():
        raise BadInputError(f"the period of {{{name}}} must be more than zero")
    first, last = (each.replace(tzinfo=each.tzinfo or UTC) for each in (start, end))
    if last < first:
        raise BadInputError(f"{{{name}}} starts at {start}, which is after its end, {end}")
    size = (last - first) // period + 1
    whole_days = start.tzinfo is None and start.time() == time() and not period % DAY
    return Axis(name, _Times(start.date() if whole_days else start, period, size), size)


def parse_period(text: str) -> timedelta:
    found = _PERIOD.fullmatch(text.replace(" ", "").lower())
    # 1M is as likely a month as a minute.
    if not found or not found[0] or re.fullmatch(r"[\d ]+M ?", text):
        raise BadInputError(f"{text!r} is not a period; write one like 1d, 6h, 30m or 1d12h")
    weeks, days, hours, minutes, seconds = (int(count or 0) for count in found.groups())
    return timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, seconds=seconds)


def is_relative(text: str) -> bool:
    return bool(_RELATIVE_TIME.fullmatch(text.replace(" ", "")))


def parse_time(text: str, now: datetime) -> datetime:
    """ISO 8601, or today or now with an optional offset. `now` is in UTC, with no zone."""
    try:
        relative = _RELATIVE_TIME.fullmatch(text.replace(" ", ""))
        if not relative:
            return datetime.fromisoformat(text)
        moment = now if relative[1] == "now" else datetime.combine(now, time())
        offset = parse_period(relative[3] or "0s")
        return moment - offset if relative[2] == "-" else moment + offset
    except (ValueError, OverflowError):
        raise BadInputError(
            f"{text!r} is not a time; write one like 2022-06-01, 2022-06-01T06:00:00 or today-7d"
        ) from None


def axis_of(variable: v1.Variable, now: datetime) -> Axis:
    name = variable.name
    match variable.WhichOneof("kind"):
        case "numbers":
            span = variable.numbers
            return numbers(name, span.start, span.end, span.step or 1)
        case "times":
            dates = variable.times
            period = dates.period.ToTimedelta() if dates.HasField("period") else DAY
            return times(name, parse_time(dates.start, now), parse_time(dates.end, now), period)
        case "list":
            return listed(name, list(variable.list.values))
        case "now":
            return listed(name, [now])
    raise BadInputError(f"the variable {name!r} needs numbers, times, a list or now")

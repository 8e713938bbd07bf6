"""The dates of sitemaps and feeds. One whose zone is in doubt is no date."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from fyke.content.zones import zone_of

_DAY = 86_400
_LAST_SECOND = 253_402_300_799
_MAX_LENGTH = 100
# 2022, 2022-06 and 2022-06-01.
_DAYS_BY_LENGTH = {4: 366, 7: 31, 10: 1}
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*")
# The time of day, AM or PM, the zone, a comment, and the year that Unix's `date` puts last.
_TIME = re.compile(
    r"[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M\b)? ?\(?([^()]*?)\)?(?: \(.*\))?( \d{4})?$"
)


def _loosely(text: str) -> tuple[datetime, int]:
    """Read a date in any of the mail forms, with its time of day read here.

    The mail parser takes PM, or a zone that it lacks, for UTC.
    """
    text = _WEEKDAY.sub("", " ".join(text.upper().split()))
    found = _TIME.search(text) if len(text) <= _MAX_LENGTH else None
    if not found and ":" in text:
        raise ValueError(text)
    hours, minutes, seconds, half, zone, year = found.groups("") if found else [""] * 6
    written = text[: found.start()] + year if found else text
    if written[4:5] == "-":
        day = datetime.fromisoformat(written)
    else:
        day = parsedate_to_datetime(f"{written} 00:00")
    hour = int(hours) % 12 + 12 * (half == "PM") if half else int(hours or 0)
    time = (hour, int(minutes or 0), int(seconds or 0), 0)
    return datetime(day.year, day.month, day.day, *time, zone_of(zone)), 0 if found else 1


def _read(text: str) -> tuple[datetime, int]:
    """The moment, and the days that a date with no time stands for."""
    if days := _DAYS_BY_LENGTH.get(len(text), 0):
        if len(text) == 4 or text[4] == "-":
            return datetime.fromisoformat(text + "-01-01"[len(text) - 4 :]), days
    elif text[4:5] == "-":
        if text[10:11] in ("+", "-", "Z"):
            return datetime.fromisoformat(f"{text[:10]}T00:00{text[10:]}"), 1
        try:
            return datetime.fromisoformat(text.upper()), 0
        except ValueError:
            pass
    return _loosely(text)


def span(text: str) -> tuple[int, int] | None:
    """The first and the last second that a W3C or RFC 822 date may mean."""
    try:
        moment, days = _read(text.strip())
        first = int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    except (ValueError, OverflowError):
        return None
    # Sites write the year 1 or 1970 for "unknown".
    return (first, first + (days and days * _DAY - 1)) if 0 < first <= _LAST_SECOND else None

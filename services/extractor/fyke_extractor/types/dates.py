"""The datetime and date types, read strictly."""

import contextlib
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from fyke import v1
from fyke.content import zones
from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage
from fyke_extractor.types import east_asian_dates
from fyke_extractor.types.base import Convert, seen_text
from fyke_extractor.types.locales import DEFAULT_LOCALE, locale_data, page_locale
from fyke_extractor.types.markup import machine_value, without_footnotes

MAX_LENGTH = 100

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:?\d\d[\d:.,]*(?:[Zz]|[-+][\d:]+)?)?|\d{8}T\d{6}Z?"
    r"|(?:19|20)\d\d[01]\d[0-3]\d"
)
_MAIL = re.compile(
    r"(?:\w{3}, )?\d\d? [A-Za-z]{3} \d{4} \d\d:\d\d(?::\d\d)? (?:[-+]\d{4}|GMT|UTC?)"
)
_NUMERIC = re.compile(
    r"(\d{1,4})(?:[-/]|\. ?|\s*年\s*)(\d\d?)(?:[-/]|\. ?|\s*月\s*)(\d{1,4})(?:\s*日|\.(?!\d))?"
)
_SHARED_ZONE_NAME = re.compile(rf"\(?\b({'|'.join(zones.AMBIGUOUS)})\)?$")
_SEASONAL_ZONE = re.compile(rf"[ (]({'|'.join(zones.SEASONAL)})\)?$")
_DAY_RANGE = re.compile(r"(?<![\w:./-])\d\d? ?[-–—] ?\d\d?(?![\d:/-]|\.\d)")
# 10:00-12:00 is also a time with an offset, but hardly ever meant so unless a T stands before it.
_TIME_RANGE = re.compile(r" (\d\d?):\d\d-(\d\d):\d\d$")
# As in "Published: 8 March 2021". Before a time alone, the word may be the day.
_LABEL = re.compile(r"[^\d:]{3,30}: (?=.*\d{4})")
_UNIX = {"unix": 1, "unix_ms": 1000}


def _may_be_day_first(written: str, day: datetime) -> bool:
    """With dots the day nearly always comes first, so 03.04.2022 as March 4 would be a guess."""
    first = re.match(r"(\d\d?)\.", written)
    return bool(first and int(first[1]) != day.day and day.day <= 12)


def _is_range(text: str) -> bool:
    """Whether the text names several days, as "8-10 March 2021" does, or a span of hours."""
    hours = _TIME_RANGE.search(text)
    return bool(_DAY_RANGE.search(text) or (hours and int(hours[1]) <= int(hours[2])))


def _in_common_era(moment: datetime, locale: str) -> datetime | None:
    """Thai pages count Buddhist years. Persian and Hijri dates, with other months, fail."""
    if moment.year > 2400 and locale.startswith("th"):
        return moment.replace(year=moment.year - 543)
    return None if 1300 <= moment.year < 1500 and locale.startswith(("fa", "ar")) else moment


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (LookupError, ValueError, OSError):
        raise BadInputError(f"tz: {name!r} is not a zone such as Europe/Berlin") from None


def _plain_english_day(text: str) -> datetime | None:
    """The commonest dates in words, for which the library takes a hundred times as long."""
    if re.fullmatch(r"[A-Za-z]{3,9} \d\d?,? \d{4}|\d\d? [A-Za-z]{3,9},? \d{4}", text):
        for form in ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"):
            with contextlib.suppress(ValueError):
                return datetime.strptime(text.replace(",", ""), form)
    return None


class DateReader:
    """Reads dates and times in one locale, format and zone."""

    def __init__(self, locale: str, written_as: str, zone: str) -> None:
        self._locale = locale
        self._format = written_as
        self._zone = _zone(zone)

    def read(self, text: str, now: datetime) -> datetime:
        """Raises ValueError unless the text names one day. `now` is for "2 hours ago"."""
        try:
            moment = self._read(" ".join(text.split()), now) if len(text) <= MAX_LENGTH else None
            moment = moment and _in_common_era(moment, self._locale)
        except (ValueError, OverflowError, OSError, re.error):
            moment = None
        if moment is None:
            wanted = f"in the format {self._format}" if self._format else f"for {self._locale}"
            raise ValueError(f"is not a whole date {wanted}")
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone)

    def _read(self, text: str, now: datetime) -> datetime | None:
        if self._format in _UNIX:
            return datetime.fromtimestamp(float(text) / _UNIX[self._format], UTC)
        if self._format:
            moment = self._by_format(text, now)
            if moment and not moment.tzinfo and "%Z" in self._format:
                # strptime reads the zone's name, and drops it.
                return moment.replace(tzinfo=UTC) if re.search("(?i)UTC|GMT", text) else None
            return moment
        if _is_range(text):
            return None
        if label := _LABEL.match(text):
            return self._read(text[label.end() :], now)
        if not text.isascii():
            text = east_asian_dates.as_iso(text)
        if (zone := _SHARED_ZONE_NAME.search(text)) and zone.start():
            moment = self._read(text[: zone.start()].strip(), now)
            if not moment or moment.tzinfo or self._zone.tzname(moment) == zone[1]:
                return moment
            if zone[1] != "CST" or not self._locale.startswith("en"):
                return None
        if zone := _SEASONAL_ZONE.search(text):
            moment = self._read(text[: zone.start()].strip(), now)
            if moment and not moment.tzinfo:
                return moment.replace(tzinfo=zones.zone_of(zone[1]))
            return moment
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text.upper())
        if _MAIL.fullmatch(text):
            return parsedate_to_datetime(text.replace("-0000", "+0000"))
        if found := _NUMERIC.search(text):
            # The library would swap a day and a month that do not fit.
            day = self._numeric_day(*found.groups())
            if _may_be_day_first(found[0], day):
                return None
            if found[0] == text:
                return day
            text = f"{text[: found.start()]} {day:%Y-%m-%d} {text[found.end() :]}"
            return self._by_words(text, now, "absolute-time", "YMD")
        if not any(character.isalpha() for character in text):
            return None
        if self._locale.startswith("en") and (plain := _plain_english_day(text)):
            return plain
        return self._by_words(text, now, "relative-time") or self._by_words(
            text, now, "absolute-time"
        )

    def _by_format(self, text: str, now: datetime) -> datetime | None:
        if not re.search("%[YyGcx]", self._format):
            # With no year, the date is the last such one before the page was fetched.
            moment = datetime.strptime(f"{self._in_english(text)} 2000", f"{self._format} %Y")
            today = now.astimezone(self._zone)
            if not re.search("%[dj]", self._format):
                return datetime.combine(today, moment.timetz())
            ahead = (moment.month, moment.day) > (today.month, today.day)
            return moment.replace(year=today.year - ahead)
        return datetime.strptime(self._in_english(text), self._format)

    def _in_english(self, text: str) -> str:
        """strptime knows only English month names."""
        wide = "%B" in self._format
        if self._locale.startswith("en") or not (wide or "%b" in self._format):
            return text
        numbers = {
            name.lower(): number
            for context in locale_data(self._locale).months.values()
            for width in ("abbreviated", "wide")
            for number, name in context[width].items()
        }
        english = locale_data("en").months["format"]["wide" if wide else "abbreviated"]
        names = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True)))
        return re.sub(names, lambda found: english[numbers[found[0]]], text.lower(), count=1)

    def _numeric_day(self, *parts: str) -> datetime:
        order = "ymd" if len(parts[0]) > 2 else self._order()
        named = dict(zip(order, parts, strict=True))
        year = "%Y" if len(named["y"]) > 2 else "%y"
        return datetime.strptime(f"{named['y']} {named['m']} {named['d']}", f"{year} %m %d")

    def _order(self) -> str:
        if self._locale == DEFAULT_LOCALE:
            return "mdy"
        pattern = locale_data(self._locale).date_formats["short"].pattern.lower()
        return "".join(sorted("ymd", key=pattern.index))

    def _by_words(self, text: str, now: datetime, parser: str, order: str = "") -> datetime | None:
        from dateparser.date import DateDataParser  # type: ignore[import-untyped]

        settings = {
            "PARSERS": [parser],
            "STRICT_PARSING": True,
            "RELATIVE_BASE": now.astimezone(self._zone).replace(tzinfo=None, microsecond=0),
            "DATE_ORDER": order or self._order().upper(),
        }
        languages = list(dict.fromkeys([re.split("[-_]", self._locale)[0].lower(), "en"]))
        reader = DateDataParser(languages, use_given_order=True, settings=settings)
        moment: datetime | None = reader.get_date_data(text).date_obj
        return moment


def to_datetime(field: v1.Field, locale: str) -> Convert:
    read = _reader(field, locale, lambda text: text)
    return lambda value, page: read(value, page).isoformat().replace("+00:00", "Z")


def to_date(field: v1.Field, locale: str) -> Convert:
    """The day as the page writes it, so the zone that it names does not matter."""

    def without_zone(text: str) -> str:
        return text if field.format else _TIME_RANGE.sub("", _SHARED_ZONE_NAME.sub("", text))

    read = _reader(field, locale, without_zone)
    zone = _zone(field.tz) if field.format in _UNIX else None

    def convert(value: Any, page: ParsedPage) -> str:
        moment = read(value, page)
        return (moment.astimezone(zone) if zone else moment).date().isoformat()

    return convert


def _reader(
    field: v1.Field, locale: str, prepare: Callable[[str], str]
) -> Callable[[Any, ParsedPage], datetime]:
    given = DateReader(locale or DEFAULT_LOCALE, field.format, field.tz)

    def from_text(text: str, page: ParsedPage) -> datetime:
        now = datetime.fromtimestamp(page.message.fetched_at.seconds or time.time(), UTC)
        own = "" if locale or _ISO.fullmatch(text) else page_locale(page)
        if own not in ("", "en", DEFAULT_LOCALE):
            try:
                return DateReader(own, field.format, field.tz).read(text, now)
            except ValueError:
                # A page in any language may have its dates in English words.
                if _NUMERIC.search(text) or _SHARED_ZONE_NAME.search(text):
                    raise
        return given.read(text, now)

    def read(value: Any, page: ParsedPage) -> datetime:
        try:
            return from_text(prepare(without_footnotes(seen_text(value))), page)
        except ValueError:
            if not (for_machines := machine_value(value)):
                raise
            return from_text(for_machines, page)

    return read

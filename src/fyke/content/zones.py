"""Time zones as pages and feeds name them."""

import functools
import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# IST is India, Ireland or Israel. CST is Chicago in English and in feeds, and else may be China.
AMBIGUOUS = ("IST", "CST")
# These stand for standard time in winter and daylight time in summer.
SEASONAL = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_OFFSET = re.compile(r"(?:GMT|UTC?)? ?([+-])(\d\d?):?(\d\d)?(?: [A-Z]+)?")


@functools.lru_cache(maxsize=256)
def zone_of(name: str) -> tzinfo:
    """The zone for an abbreviation or an offset. Raises ValueError if it is unknown or in doubt."""
    if name in ("", "Z", "UT", "UTC", "GMT"):
        return UTC
    if name in SEASONAL:
        return ZoneInfo(SEASONAL[name])
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    from dateparser.timezone_parser import pop_tz_offset_from_string  # type: ignore[import-untyped]

    rest, zone = pop_tz_offset_from_string(f" {name}") if len(name) < 7 else (name, None)
    if zone is None or rest.strip() or name == "IST":
        raise ValueError(name)
    return timezone(zone.utcoffset(None))

"""Dates as Chinese, Japanese and Korean write them: 2021年03月08日14时05分."""

import re
import unicodedata

_DATE = re.compile(
    r"(?:(?P<era>令和|平成|昭和|民[國国])\s*)?(?P<year>\d{1,4}|元)\s*[年년]\s*(?P<month>\d\d?)\s*[月월]"
    r"\s*(?P<day>\d\d?)\s*[日号號일]?"
    r"[\s,]*(?:\(\w{1,3}\)|(?:星期|周|週|礼拜)\w|\w曜日?|\w요일)?[\s,]*"
    r"(?:(?P<half>凌晨|早上|上午|中午|下午|傍晚|晚上|午前|午後|오전|오후)?\s*(?P<hour>\d\d?)\s*[:时時点點시]"
    r"\s*(?:(?P<minute>\d\d?|半)\s*(?:[:分분]\s*(?:(?P<second>\d\d?)\s*[秒초]?)?)?)?)?"
)
# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_AFTERNOON = ("下午", "傍晚", "晚上", "午後", "오후")


def as_iso(text: str) -> str:
    """The text with such a date in ISO 8601's form, less a label before it; else as it is."""
    plain = unicodedata.normalize("NFKC", text)
    found = _DATE.search(plain)
    if not found or re.search(r"\d", plain[: found.start()]):
        return text
    year = int(found["year"].replace("元", "1")) + _ERAS.get(found["era"], 0)
    rest = plain[found.end() :].strip()
    if year < 1000 or (found["half"] == "晚上" and found["hour"] == "12"):
        return text
    written = f"{year}-{int(found['month']):02}-{int(found['day']):02}"
    if found["hour"]:
        hour, half = int(found["hour"]), found["half"]
        if half in _AFTERNOON or (half == "中午" and hour < 10):
            hour = hour % 12 + 12
        elif half and half != "中午":
            hour %= 12
        minute = int((found["minute"] or "0").replace("半", "30"))
        written += f" {hour:02}:{minute:02}:{int(found['second'] or 0):02}"
    # Words such as 更新 and 来源 may follow. What may be a zone or a time is left to be read.
    return f"{written} {rest}" if re.search(r"[A-Za-z\d时時间間]", rest) else written

"""Numbers, times and states as a person reads them. These are the templates' filters."""

import itertools
import operator
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from fyke import v1
from fyke.model import exact_json
from fyke.model.labels import counted

_TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
_CAPITALS = {"dns": "DNS", "tls": "TLS", "http status": "HTTP status", "robots": "robots.txt"}


def count(number: float) -> str:
    return f"{number:,.0f}"


def rate(number: float) -> str:
    return count(number) if number >= 100 else f"{number:.3g}"


def percent(share: float) -> str:
    """A share as a percentage, never rounded to 0% or 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{min(round(share * 100, 1), 100 if share >= 1 else 99.9):g}%"


def size(amount: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:,.1f} TB"


def span(seconds: float, units: int = 2) -> str:
    """A length of time in its largest units: 3 min 20 s."""
    if seconds < 10:
        return f"{round(max(seconds, 0), 1):g} s"
    left = round(seconds)
    parts: list[tuple[int, str]] = []
    for unit, length in _TIME_UNITS:
        whole, left = divmod(left, length)
        if whole or parts:
            parts.append((whole, unit))
    return " ".join(f"{whole} {unit}" for whole, unit in parts[:units] if whole)


def seconds_of(moment: Timestamp) -> float:
    return moment.seconds + moment.nanos / 1e9


def relative(moment: Timestamp) -> str:
    past = time.time() - seconds_of(moment)
    if abs(past) < 10:
        return "just now" if past > -1 else "in a moment"
    return f"{span(past, 1)} ago" if past > 0 else f"in {span(-past)}"


def utc(moment: Timestamp) -> str:
    return datetime.fromtimestamp(moment.seconds, UTC).strftime("%Y-%m-%d %H:%M:%SZ")


def elapsed(run: v1.Run) -> float:
    if run.HasField("ended"):
        end = seconds_of(run.ended)
    else:
        end = time.time() if run.state == v1.RUN_STATE_RUNNING else seconds_of(run.updated)
    return end - seconds_of(run.started)


def is_unfinished(run: v1.Run) -> bool:
    return run.state in (v1.RUN_STATE_RUNNING, v1.RUN_STATE_PAUSED, v1.RUN_STATE_EXPORTING)


def _words(enum: Any, prefix: str) -> Callable[[int], str]:
    def words(number: int) -> str:
        # A newer service may know values that this console does not.
        name = enum.Name(number) if number in enum.values() else str(number)
        plain = name.removeprefix(prefix).lower().replace("_", " ")
        return _CAPITALS.get(plain, plain)

    return words


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def as_json(value: object) -> str:
    return exact_json.dumps(value).decode()


def differing(old: Any, new: Any) -> tuple[Any, Any]:
    """Two values without most of a long beginning that they share, which would hide the change."""
    if not (isinstance(old, str | list) and type(old) is type(new)):
        return old, new
    shared = len(list(itertools.takewhile(bool, map(operator.eq, old, new))))
    if isinstance(old, str) and shared > 32:
        return f"…{old[shared - 12 :]}", f"…{new[shared - 12 :]}"
    if isinstance(old, list) and shared > 2:
        return ["…", *old[shared - 1 :]], ["…", *new[shared - 1 :]]
    return old, new


FILTERS: dict[str, Callable[..., object]] = {
    "run_state": _words(v1.RunState, "RUN_STATE_"),
    "url_state": _words(v1.UrlState, "URL_STATE_"),
    "differing": differing,
    "reason": _words(v1.Reason, "REASON_"),
    "number": count,
    **{
        function.__name__: function
        for function in (
            *(counted, rate, percent, size, span, relative, utc),
            *(elapsed, is_unfinished, clip, as_json),
        )
    },
}

"""URL templates, for Python programs."""

import builtins
import itertools
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from fyke import v1
from fyke.errors import BadInputError
from fyke.templates import ranges, series
from fyke.templates.values import RAW


def urls(
    template: str,
    start: int | str | date | None = None,
    end: int | str | date | None = None,
    formatter: str | None = None,
    period: str | timedelta | Mapping[str, float] | None = None,
    iter: Iterable[Any] | None = None,
) -> Iterator[str]:
    """The URLs of a template with {index}, {date}, {datetime} or {iterator}, lazily.

    Both ends are included. `formatter` says how they are written; the default is yyyymmdd.
    `period` is as "6h", a timedelta or {"hours": 6}; the default is one day. `iter` is any
    iterable, even an endless one, and a mapping gives `key=value`. Bad arguments raise
    BadInputError at once.

    >>> list(urls("https://example.com/{date:%Y/%m/%d}", start="20220630", end="20220701"))
    ['https://example.com/2022/06/30', 'https://example.com/2022/07/01']
    """
    message = v1.UrlTemplate(
        template=template,
        start=_end_text(start, formatter),
        end=_end_text(end, formatter),
        format=formatter or "",
        period=_period_text(period),
    )
    now = series.current_time()
    if iter is None:
        return itertools.chain.from_iterable(series.series_of(message, now).batches())
    axes, formats = series.axes_of(message, now)
    if isinstance(iter, Mapping):
        iter = (f"{quote(str(key), '')}={quote(str(value), '')}" for key, value in iter.items())
        formats[series.ITERATOR] = RAW

    def series_for(values: list[Any]) -> series.UrlSeries:
        return series.UrlSeries(template, [ranges.listed(series.ITERATOR, values), *axes], formats)

    series_for([])
    # A generator may be slow, or have effects, so it is not read ahead.
    size = 1 if isinstance(iter, Iterator) else series.BATCH_URLS
    remaining = builtins.iter(iter)
    groups = builtins.iter(lambda: list(itertools.islice(remaining, size)), [])
    return (url for group in groups for batch in series_for(group).batches() for url in batch)


def _end_text(end: int | str | date | None, formatter: str | None) -> str:
    if isinstance(end, date):
        return end.strftime(series.directives_of(formatter)) if formatter else end.isoformat()
    return "" if end is None else str(end)


def _period_text(period: str | timedelta | Mapping[str, float] | None) -> str:
    if isinstance(period, Mapping):
        try:
            period = timedelta(**period)
        except TypeError:
            raise BadInputError("a period has days, hours, minutes and seconds") from None
    if isinstance(period, timedelta):
        return f"{period.total_seconds():.6f}".removesuffix(".000000") + "s"
    return "" if period is None else str(period)

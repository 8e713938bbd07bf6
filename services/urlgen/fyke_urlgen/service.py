"""The URL generator's RPCs."""

import asyncio
import re
from collections.abc import AsyncGenerator
from datetime import datetime, timedelta

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime import metrics
from fyke.runtime.services import Service
from fyke.templates import ranges, series
from fyke_urlgen import starts

MAX_LIMIT = 1_000_000
# A client's default limit on a message is 4 MiB.
_RESPONSE_BYTES = 3 << 20
_MAX_COUNT = 2**64 - 1
_EPOCH = datetime(1970, 1, 1)
# The URLs already given and, if the template reads the clock, the time that it saw at first.
_CURSOR = re.compile(r"([0-9]{1,100})(?:@([0-9]{1,17}))?")
_MICROSECOND = timedelta(microseconds=1)

_URLS = metrics.Counter("urlgen_urls", "URLs given, by their source.", "source")
_INDEXES = metrics.Counter("urlgen_indexes", "Sitemaps and feeds read, by outcome.", "outcome")


def _reads_clock(template: v1.UrlTemplate) -> bool:
    ends = [template.start, template.end]
    ends += (end for each in template.vars for end in (each.times.start, each.times.end))
    return any(each.now for each in template.vars) or any(map(ranges.is_relative, ends))


def _resume(template: v1.UrlTemplate, cursor: str) -> tuple[series.UrlSeries, int, str]:
    """The series, the position in it, and what follows a position in its cursors."""
    found = _CURSOR.fullmatch(cursor or "0")
    if not found:
        raise BadInputError(f"the cursor {cursor!r} is not one that an earlier response gave")
    now = _EPOCH + int(found[2]) * _MICROSECOND if found[2] else series.current_time()
    suffix = f"@{(now - _EPOCH) // _MICROSECOND}" if _reads_clock(template) else ""
    return series.series_of(template, now), int(found[1]), suffix


class UrlgenService(Service):
    """Serves the Urlgen RPCs: expands templates and starts, and reads sitemaps and feeds."""

    async def generate(self, request: v1.GenerateRequest) -> v1.GenerateResponse:
        if not 0 <= request.limit <= MAX_LIMIT:
            raise BadInputError(f"limit must be from 0 to {MAX_LIMIT:,}; for more, use the stream")
        urls, position, suffix = _resume(request.template, request.cursor)
        stop = position + urls.fitting(request.limit or series.BATCH_URLS, _RESPONSE_BYTES)
        batch = urls.between(position, stop)
        _URLS.add(len(batch), "template")
        return v1.GenerateResponse(urls=batch, cursor=f"{stop}{suffix}" if stop < urls.size else "")

    async def generate_stream(
        self, request: v1.GenerateStreamRequest
    ) -> AsyncGenerator[v1.GenerateStreamResponse, None]:
        urls, position, suffix = _resume(request.template, request.cursor)
        for batch in urls.batches(position):
            position += len(batch)
            _URLS.add(len(batch), "template")
            yield v1.GenerateStreamResponse(urls=batch, cursor=f"{position}{suffix}")
            # A caller in this process never waits, and would hold off Ctrl-C and other calls.
            await asyncio.sleep(0)

    async def count(self, request: v1.CountRequest) -> v1.CountResponse:
        size = series.series_of(request.template, series.current_time()).size
        if size > _MAX_COUNT:
            raise BadInputError(f"the template gives more than {_MAX_COUNT:,} URLs")
        return v1.CountResponse(count=size)

    async def expand_starts(
        self, request: v1.ExpandStartsRequest
    ) -> AsyncGenerator[v1.ExpandStartsResponse, None]:
        now = request.now.ToDatetime() if request.HasField("now") else series.current_time()
        sources = await asyncio.to_thread(starts.open_all, request.starts, request.files, now)
        if request.check_only:
            return
        for batch in starts.in_turns(sources, request.cursor):
            _URLS.add(len(batch.seeds), "start")
            yield batch

    async def read_index(self, request: v1.ReadIndexRequest) -> v1.ReadIndexResponse:
        from fyke_urlgen import index

        try:
            response = await asyncio.to_thread(index.read, request)
        except BadInputError:
            _INDEXES.add(1, "refused")
            raise
        _INDEXES.add(1, "read")
        _URLS.add(len(response.pages), "index")
        return response

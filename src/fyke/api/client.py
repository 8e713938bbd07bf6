"""Calls to the services, in this process or on a server."""

import contextlib
import os
from collections.abc import AsyncIterator, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from fyke import v1
from fyke.api import jobs
from fyke.api.page_records import record_batches, request_for
from fyke.api.pages import FetchOptions, Response, fetch_request
from fyke.api.runs import Record, records_in
from fyke.api.scrape_calls import ScrapeOptions, ScrapeSource, scrape_records
from fyke.errors import BadInputError
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import Settings

if TYPE_CHECKING:
    from fyke.api.page_tests.suite import PageTestResult

# HTML, XML or JSON, as text or bytes, or a fetched page.
PageLike = str | bytes | Response | v1.Page

_RULES_KEPT = 64
_requests: dict[Hashable, v1.ExtractRequest] = {}


class ConnectOptions(TypedDict, total=False):
    """The keywords of `fyke.connect`."""

    # For a server. Default: FYKE_TOKEN.
    token: str | None
    # The rest are for services in this process, and are as the command's options.
    state: str | os.PathLike[str]
    allow_net: Sequence[str]
    plugins: Sequence[str]


class Client:
    """An asyncio client of the services, in this process or on a server.

    `services` has every RPC: `client.services.coordinator.list_jobs(...)`.
    """

    def __init__(self, services: Peers) -> None:
        self.services = services

    async def fetch(self, url: str, **options: Unpack[FetchOptions]) -> Response:
        """A dead host or an error status is a result, not an exception: see `Response.ok`."""
        return Response(await self.services.fetcher.fetch(fetch_request(url, **options)))

    async def extract(
        self,
        rules: jobs.JobLike | None,
        page: PageLike,
        *,
        url: str = "",
        params: Mapping[str, object] | None = None,
    ) -> list[Record]:
        """The page's records. With no rules, a server's registry picks them by the URL."""
        request = v1.ExtractRequest()
        if rules is not None:
            request.CopyFrom(_request_with(rules, params))
        request.page.CopyFrom(_page(page))
        request.page.url = url or request.page.url
        response = await self.services.extractor.extract(request)
        if response.problem.reason:
            raise BadInputError(f"cannot read the page: {response.problem.detail}")

        async def pages() -> AsyncIterator[tuple[str, Iterable[v1.Record]]]:
            yield request.page.url, response.extraction.records

        return [record async for batch in record_batches(pages()) for record in records_in(batch)]

    async def scrape(self, url: ScrapeSource, **options: Unpack[ScrapeOptions]) -> list[Record]:
        """The records of a product, an article or a list, with no rules."""
        return await scrape_records(self.services, url, options)

    async def run_tests(
        self, *files: jobs.File, params: Mapping[str, object] | None = None
    ) -> "list[PageTestResult]":
        """Run job files' `tests` on their saved pages, with no request."""
        from fyke.api.page_tests.suite import run_suite

        values = {name: str(value) for name, value in (params or {}).items()}
        return [result async for result in run_suite(self.services, files, values)]


def _request_with(rules: jobs.JobLike, params: Mapping[str, object] | None) -> v1.ExtractRequest:
    """Load rules into a request, cached, since callers give the same rules for every page."""
    key = jobs.fingerprint(rules, params)
    if (request := _requests.get(key)) is None:
        if len(_requests) >= _RULES_KEPT:
            _requests.clear()
        request = _requests[key] = request_for(jobs.load(rules, params, None).job)
    return request


def _page(page: PageLike) -> v1.Page:
    if isinstance(page, str):
        return v1.Page(body=page.encode(errors="replace"), charset="utf-8")
    if not isinstance(page, bytes | v1.Page | Response):
        raise TypeError(f"a page is text, bytes or a response, not {type(page).__name__}")
    if not isinstance(page, Response):
        return v1.Page(body=page) if isinstance(page, bytes) else page
    if page.problem:
        raise BadInputError(f"there is no page: {page.problem.detail}")
    return page.page


@contextlib.asynccontextmanager
async def connect(
    server: str | None = None, **options: Unpack[ConnectOptions]
) -> AsyncIterator[Client]:
    """With no server: a fetcher, extractor, URL generator and cookie store in this process."""
    if server:
        from fyke.runtime import remote

        opening = remote.connect(server, token=options.get("token"))
    else:
        settings = Settings.local(
            options.get("state"), options.get("allow_net", ()), options.get("plugins", ())
        )
        opening = host(["cookies", "urlgen", "extractor", "fetcher"], settings)
    async with opening as services:
        yield Client(services)


async def fetch(url: str, **options: Unpack[FetchOptions]) -> Response:
    """Make one request. A dead host or an error status is a result: see `Response.ok`."""
    async with connect() as client:
        return await client.fetch(url, **options)


async def extract(
    rules: jobs.JobLike,
    page: PageLike,
    *,
    url: str = "",
    params: Mapping[str, object] | None = None,
) -> list[Record]:
    """Run rules on one page, with no request."""
    async with connect() as client:
        return await client.extract(rules, page, url=url, params=params)


async def scrape(
    url: ScrapeSource, *, server: str | None = None, **options: Unpack[ScrapeOptions]
) -> list[Record]:
    """The records of a product, an article or a list, with no rules."""
    async with connect(server) as client:
        return await client.scrape(url, **options)


async def run_tests(
    *files: jobs.File, params: Mapping[str, object] | None = None
) -> "list[PageTestResult]":
    """Run job files' `tests` on their saved pages, with no request."""
    async with connect() as client:
        return await client.run_tests(*files, params=params)

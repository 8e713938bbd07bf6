"""The Python API for programs without asyncio, and for notebooks, whose own loop is busy.

It is `fyke.aio` on an event loop in a background thread.
"""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import functools
import os
import sys
import threading
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
)
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast

import uvloop

from fyke import v1
from fyke.api import client, jobs, runs
from fyke.api.client import ConnectOptions, PageLike
from fyke.api.pages import FetchOptions, Response
from fyke.api.run_options import RunOptions
from fyke.api.runs import Record
from fyke.api.scrape_calls import ScrapeOptions, ScrapeSource
from fyke.runtime.cores import favor_throughput
from fyke.runtime.rpc.protocol import methods_of
from fyke.v1 import interfaces

if TYPE_CHECKING:
    import pyarrow

    from fyke.api.page_tests.suite import PageTestResult

Value = TypeVar("Value")


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    loop.call_soon(favor_throughput)
    threading.Thread(target=loop.run_forever, name="fyke", daemon=True).start()
    return loop


def _wait(work: Awaitable[Value]) -> Value:
    ended = threading.Event()

    async def perform() -> Value:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(perform(), _loop())
    try:
        return future.result()
    except KeyboardInterrupt:
        # Let it release its locks and workers, so that the cell can be run again at once.
        future.cancel()
        ended.wait(10)
        raise


def _at_exit(close: Callable[[], object]) -> Callable[[], None]:
    """Close something before the loop's thread stops, if the program has not."""

    def attempt() -> None:
        # The database's threads are gone by now. That is as a kill, which loses nothing.
        with contextlib.suppress(RuntimeError):
            close()

    return atexit.register(attempt)


def _iterate(stream: AsyncGenerator[Value, None]) -> Iterator[Value]:
    registered = _at_exit(lambda: _wait(stream.aclose()))
    reader = threading.get_ident()
    try:
        while (item := _wait(anext(stream, None))) is not None:
            yield item
    finally:
        if not sys.is_finalizing():
            atexit.unregister(registered)
            if threading.get_ident() == reader:
                _wait(stream.aclose())
            else:
                # The garbage collector also runs on threads that the closing itself needs.
                _loop().call_soon_threadsafe(asyncio.ensure_future, stream.aclose())


class Run:
    """A run's records, as dicts. It starts, or resumes, when it is first read.

    Reading it again gives the same records. If reading stops early the run stays unfinished, and
    the same call resumes it, giving every record from the first.
    """

    def __init__(self, inner: runs.Run) -> None:
        self._inner = inner

    @property
    def summary(self) -> v1.Run:
        """Counts, tables, fill rates and losses, as last seen."""
        return self._inner.summary

    @property
    def losses(self) -> list[str]:
        """Once the run has finished: each loss beyond the job's `tolerate`."""
        return self._inner.losses

    def __iter__(self) -> Iterator[Record]:
        with self._named_in_errors():
            for batch in _iterate(self._inner.batches()):
                yield from runs.records_in(batch)

    @contextlib.contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except runs.LossError as error:
            error.run = self
            raise

    def accept(self) -> v1.Run:
        """Publish this run, which is held, to the job's outputs, and make it the baseline."""
        return _wait(self._inner.accept())

    def wait(self) -> v1.Run:
        """Run to the end without reading the records, as for a job with its own `output`."""
        with self._named_in_errors():
            return _wait(self._inner.wait())

    def to_arrow(self, table: str = "") -> pyarrow.Table:
        """One table, with the job's types. `table` is needless if the job has only one."""
        with self._named_in_errors():
            return _wait(self._inner.to_arrow(table))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets Polars, DuckDB and pandas read a run directly."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def run(
    job: jobs.JobLike, params: Mapping[str, object] | None = None, **options: Unpack[RunOptions]
) -> Run:
    """Run a job, embedded or on `server`. `params` are as --set."""
    return Run(runs.run(job, params, **options))


class _BlockingService:
    def __init__(self, inner: client.Client, service: str) -> None:
        self._inner, self._service = inner, service

    def __getattr__(self, name: str) -> Any:
        method = methods_of(self._service).get(name)
        if method is None:
            raise AttributeError(name)

        def call(request: Any) -> Any:
            target = getattr(getattr(self._inner.services, self._service), name)
            answer = target(_pull(request) if method.streams_requests else request)
            return _iterate(answer) if method.streams_responses else _wait(answer)

        return call


async def _pull(requests: Iterable[Value]) -> AsyncIterator[Value]:
    remaining = iter(requests)
    while (request := await asyncio.to_thread(next, remaining, None)) is not None:
        yield request


class Client:
    """A blocking client of the services, in this process or on a server.

    Each service's RPCs are methods: `client.coordinator.list_jobs(v1.ListJobsRequest())`.
    """

    def __init__(self, inner: client.Client) -> None:
        self._inner = inner
        service = functools.partial(_BlockingService, inner)
        self.fetcher = cast(interfaces.BlockingFetcher, service("fetcher"))
        self.extractor = cast(interfaces.BlockingExtractor, service("extractor"))
        self.urlgen = cast(interfaces.BlockingUrlgen, service("urlgen"))
        self.cookies = cast(interfaces.BlockingCookies, service("cookies"))
        self.coordinator = cast(interfaces.BlockingCoordinator, service("coordinator"))
        self.registry = cast(interfaces.BlockingRegistry, service("registry"))

    def fetch(self, url: str, **options: Unpack[FetchOptions]) -> Response:
        """A dead host or an error status is a result, not an exception: see `Response.ok`."""
        return _wait(self._inner.fetch(url, **options))

    def extract(
        self,
        rules: jobs.JobLike | None,
        page: PageLike,
        *,
        url: str = "",
        params: Mapping[str, object] | None = None,
    ) -> list[Record]:
        """The page's records. With no rules, a server's registry picks them by the URL."""
        return _wait(self._inner.extract(rules, page, url=url, params=params))

    def scrape(self, url: ScrapeSource, **options: Unpack[ScrapeOptions]) -> list[Record]:
        """The records of a product, an article or a list, with no rules."""
        return _wait(self._inner.scrape(url, **options))

    def run_tests(
        self, *files: jobs.File, params: Mapping[str, object] | None = None
    ) -> list[PageTestResult]:
        """Run job files' `tests` on their saved pages, with no request."""
        return _wait(self._inner.run_tests(*files, params=params))


@contextlib.contextmanager
def connect(server: str | None = None, **options: Unpack[ConnectOptions]) -> Iterator[Client]:
    """With no server: a fetcher, extractor, URL generator and cookie store in this process."""
    stack = contextlib.AsyncExitStack()
    try:
        yield Client(_wait(stack.enter_async_context(client.connect(server, **options))))
    finally:
        if not sys.is_finalizing():
            _wait(stack.aclose())


_kept_open = contextlib.ExitStack()
_at_exit(_kept_open.close)


@functools.cache
def _shared_client() -> Client:
    return _kept_open.enter_context(connect())


def fetch(url: str, **options: Unpack[FetchOptions]) -> Response:
    """Make one request. A dead host or an error status is a result: see `Response.ok`."""
    return _shared_client().fetch(url, **options)


def extract(
    rules: jobs.JobLike,
    page: PageLike,
    *,
    url: str = "",
    params: Mapping[str, object] | None = None,
) -> list[Record]:
    """Run rules on one page, with no request."""
    return _shared_client().extract(rules, page, url=url, params=params)


def scrape(
    url: ScrapeSource, *, server: str | None = None, **options: Unpack[ScrapeOptions]
) -> list[Record]:
    """The records of a product, an article or a list, with no rules."""
    if server:
        return _wait(client.scrape(url, server=server, **options))
    return _shared_client().scrape(url, **options)


def run_tests(
    *files: jobs.File, params: Mapping[str, object] | None = None
) -> list[PageTestResult]:
    """Run job files' `tests` on their saved pages, with no request."""
    return _shared_client().run_tests(*files, params=params)


# A forked child has no loop thread.
os.register_at_fork(after_in_child=_loop.cache_clear)
os.register_at_fork(after_in_child=_shared_client.cache_clear)

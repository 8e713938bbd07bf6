"""The fetcher service: HTTP from one egress IP."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from fyke import v1
from fyke.errors import BadInputError, UnavailableError
from fyke.runtime import metrics
from fyke.runtime.memory import keep_freed_memory
from fyke.runtime.services import Service
from fyke.web.jar.cache import JarCache
from fyke_fetcher.http.budget import BodyBudget
from fyke_fetcher.http.egress import EgressChooser
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.streams.base import BatchStream
from fyke_fetcher.streams.crawl import CrawlStream
from fyke_fetcher.streams.fetch import FetchStream, UrlFetcher, check
from fyke_fetcher.transports.routing import Transports

_STREAMS = metrics.Gauge("fetcher_streams", "Open Crawl and FetchStream calls.")


class FetcherService(Service):
    """Serves fyke.v1.FetcherService."""

    async def start(self) -> None:
        keep_freed_memory()
        try:
            self._egress = EgressChooser(self.settings.egress)
        except FetchError as error:
            raise BadInputError(error.detail) from None
        self._transports = Transports(self.settings, BodyBudget(self._held_bytes))
        self._jars = JarCache(self.peers)
        self._fetcher = UrlFetcher(
            self._transports, self._egress, self._jars, self.settings, self.peers
        )
        self._streams: set[BatchStream[Any, Any]] = set()
        self._calls = 0
        self._draining = False

    def _held_bytes(self) -> int:
        return sum([stream.charged_bytes for stream in self._streams])

    async def drain(self) -> None:
        self._draining = True
        await asyncio.gather(*(stream.drain() for stream in self._streams))
        while self._calls:
            await asyncio.sleep(0.02)

    async def close(self) -> None:
        for stream in self._streams:
            stream.fail(UnavailableError("the fetcher has shut down"))
            stream.stop()
        await self._transports.close()

    def _refuse_if_draining(self) -> None:
        if self._draining:
            raise UnavailableError("the fetcher is shutting down")

    @contextmanager
    def _tracking(self, stream: BatchStream[Any, Any]) -> Iterator[None]:
        self._refuse_if_draining()
        self._streams.add(stream)
        _STREAMS.set(len(self._streams))
        try:
            yield
        finally:
            stream.stop()
            self._streams.remove(stream)
            _STREAMS.set(len(self._streams))

    async def fetch(self, request: v1.FetchRequest) -> v1.FetchResponse:
        self._refuse_if_draining()
        if not request.request.url:
            raise BadInputError("request.url is required")
        check(request)
        self._calls += 1
        try:
            return (await self._fetcher.fetch(request)).fill(v1.FetchResponse())
        finally:
            self._calls -= 1

    async def fetch_stream(
        self, requests: AsyncIterator[v1.FetchStreamRequest]
    ) -> AsyncGenerator[v1.FetchStreamResponse, None]:
        stream = FetchStream(self._fetcher)
        with self._tracking(stream):
            async with aclosing(stream.run(requests)) as batches:
                async for results in batches:
                    batch = v1.FetchStreamResponse()
                    for fetched in results:
                        fetched.fill(batch.responses.add())
                    yield batch

    async def crawl(
        self, requests: AsyncIterator[v1.CrawlRequest]
    ) -> AsyncGenerator[v1.CrawlResponse, None]:
        stream = CrawlStream(self._transports, self._egress, self._jars, self.settings, self.peers)
        with self._tracking(stream):
            yield v1.CrawlResponse()
            async with aclosing(stream.run(requests)) as batches:
                async for results in batches:
                    outcomes = [each for each in results if isinstance(each, v1.Outcome)]
                    response = v1.CrawlResponse(outcomes=outcomes, draining=stream.draining)
                    if len(outcomes) < len(results):
                        turns = (each for each in results if isinstance(each, v1.TurnRequest))
                        response.turn_requests.extend(turns)
                    yield response

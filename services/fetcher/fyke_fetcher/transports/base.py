"""The interface of a transport, and what can be done with any of them."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Protocol

from fyke import v1
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply, failed
from fyke_fetcher.http.request import OutgoingRequest

Cancel = Callable[[], None]
# Raises FetchError for a request that must not be sent.
RequestCheck = Callable[[OutgoingRequest], Awaitable[None]]


class PageReader(Protocol):
    """A crawl's side of a page that a transport may have to read more than once."""

    # All that has been kept so far.
    result: v1.PageResult | None
    # Whether the job has a login, whose session can end.
    logs_in: bool

    async def extract(self, page: Reply) -> v1.PageResult:
        """Run the rules on one state of the page."""

    def is_empty(self, result: v1.PageResult) -> bool:
        """Whether the rules ran, and found no value and no link."""

    def has_lost_rows(self, earlier: v1.PageResult, later: v1.PageResult) -> bool:
        """Whether most of the rows that the rules found in one state are not in a later one."""

    def keep(self, page: Reply, result: v1.PageResult) -> bool:
        """Make a result part of the task's outcome. False if it adds nothing to those before."""

    async def turn(self, host: str) -> float:
        """Book a request of the page's own with the host's rate. Gives the seconds to wait."""

    async def check_navigation(self, request: OutgoingRequest) -> None:
        """Raise FetchError if the crawl may not go where an action leads."""


class Transport(ABC):
    """Gets the reply to a request."""

    # Whether a 304 shows that this transport would give the same reply as before.
    revalidates = True

    @abstractmethod
    async def send(self, request: OutgoingRequest, reader: PageReader | None = None) -> Reply:
        """Make one request, and follow no redirect. Raises FetchError if it cannot be tried.

        A transport that gives the `reader` nothing to keep leaves the reading to the caller.
        """

    def start(self, request: OutgoingRequest, done: Callable[[Reply], None]) -> Cancel | None:
        """Send without the cost of an asyncio task. None if that cannot be done: use `send`."""
        return None

    @abstractmethod
    async def close(self) -> None:
        """Release connections and processes."""

    async def follow(
        self, request: OutgoingRequest, most: int, gap: float = 0, check: RequestCheck | None = None
    ) -> tuple[Reply, list[v1.Hop]]:
        """Follow up to `most` redirects, `gap` seconds apart, within the request's one timeout."""
        hops: list[v1.Hop] = []
        while True:
            began = time.monotonic()
            try:
                if check:
                    await check(request)
                reply = await self.send(request)
            except FetchError as problem:
                return failed(request.url, problem), hops
            if not most or reply.problem or not reply.redirects:
                return reply, hops
            try:
                if len(hops) == most:
                    detail = f"more than {most} redirects (max_redirects)"
                    raise FetchError(v1.REASON_TOO_MANY_REDIRECTS, detail)
                request = request.redirected(reply)
            except FetchError as problem:
                reply.problem = problem
                return reply, hops
            hops.append(v1.Hop(url=reply.url, status=reply.status))
            request.timeout = max(request.timeout - (time.monotonic() - began), 0.001)
            if gap:
                await asyncio.sleep(gap)


class Renderer(Transport):
    """A transport that runs a page's scripts."""

    @abstractmethod
    async def render(
        self, request: OutgoingRequest, reply: Reply, reader: PageReader | None
    ) -> Reply:
        """Run a page that has been fetched. What is no 2xx HTML page is given as it came."""

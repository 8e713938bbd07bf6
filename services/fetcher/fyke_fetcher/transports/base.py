"""The interface of a transport, and what can be done with any of them."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from fyke import v1
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply, failed
from fyke_fetcher.http.request import OutgoingRequest

Cancel = Callable[[], None]


class Transport(ABC):
    """Gets the reply to a request."""

    # Whether a 304 shows that this transport would give the same reply as before.
    revalidates = True

    @abstractmethod
    async def send(self, request: OutgoingRequest) -> Reply:
        """Make one request, and follow no redirect. Raises FetchError if it cannot be tried."""

    def start(self, request: OutgoingRequest, done: Callable[[Reply], None]) -> Cancel | None:
        """Send without the cost of an asyncio task. None if that cannot be done: use `send`."""
        return None

    @abstractmethod
    async def close(self) -> None:
        """Release connections and processes."""

    async def follow(self, request: OutgoingRequest, most: int) -> tuple[Reply, list[v1.Hop]]:
        """Follow up to `most` redirects, within the request's one timeout."""
        hops: list[v1.Hop] = []
        while True:
            began = time.monotonic()
            try:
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

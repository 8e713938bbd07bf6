"""Where a browser action may lead in a crawl. The coordinator never sees those requests."""

import asyncio
import time
from dataclasses import replace

from fyke import v1
from fyke.web import weburl
from fyke.web.robots import Robots
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import BodyPolicy
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.base import Transport

ROBOTS_REDIRECTS = 5
ROBOTS_BODY = BodyPolicy(500 << 10, truncate=True)
_FRESH_SECONDS = 24 * 3600
_ORIGINS_REMEMBERED = 1000


class NavigationGuard:
    """Holds the pages that actions lead to against a job's `scope.deny` and against robots.txt."""

    def __init__(self, job: v1.Job, http: Transport) -> None:
        self._http = http
        self._denied = weburl.compile_patterns(job.scope.deny)
        self._obeys_robots = not job.ignore_robots
        self._robots: dict[str, tuple[float, Robots]] = {}
        self._reading = asyncio.Lock()

    async def check(self, request: OutgoingRequest) -> None:
        """Raise FetchError if the request must not be sent."""
        if self._denied(request.url):
            raise FetchError(v1.REASON_ACTION, "scope.deny forbids it")
        if self._obeys_robots:
            origin = weburl.origin_of(request.url)
            if line := (await self._robots_of(origin, request)).forbidding_line(request.url):
                raise FetchError(v1.REASON_ACTION, f"{origin}/robots.txt forbids it, {line}")

    async def _robots_of(self, origin: str, page: OutgoingRequest) -> Robots:
        async with self._reading:
            until, robots = self._robots.get(origin, (0, None))
            if robots is None or until < time.monotonic():
                robots = await self._read(f"{origin}/robots.txt", page)
                if len(self._robots) >= _ORIGINS_REMEMBERED:
                    self._robots.clear()
                self._robots[origin] = time.monotonic() + _FRESH_SECONDS, robots
            return robots

    async def _read(self, url: str, page: OutgoingRequest) -> Robots:
        request = OutgoingRequest(page.profile, url, ROBOTS_BODY, page.timeout, page.origins)
        reply, _ = await self._http.follow(replace(request, egress=page.egress), ROBOTS_REDIRECTS)
        problem = reply.problem
        if problem and problem.reason != v1.REASON_TOO_MANY_REDIRECTS:
            raise FetchError(v1.REASON_ACTION, f"robots.txt: {problem.detail}")
        if reply.status == 429 or reply.status >= 500:
            raise FetchError(v1.REASON_ACTION, f"robots.txt: status {reply.status}")
        return Robots(reply.body if reply.ok else b"")

"""Fetches a few pages outside any job, one at a time and as robots.txt allows."""

import asyncio
import time

from fyke import v1
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke.web.fetch_requests import user_request
from fyke.web.robots import Robots

# Between one site's pages, as in a job at its default rate.
INTERVAL_SECONDS = 0.2
# A site that asks for a longer wait is for a job, which can be left running.
MAX_DELAY_SECONDS = 60


class FetchRefused(Exception):
    """A page could not be had, for the reason in `problem`."""

    def __init__(self, reason: "v1.Reason.ValueType", url: str, detail: str) -> None:
        self.problem = v1.Problem(reason=reason, detail=f"{url}: {detail}")


class PoliteFetcher:
    """Reads each origin's robots.txt once, and leaves a gap between its pages."""

    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        self._robots: dict[str, Robots] = {}
        self._last_asked: dict[str, float] = {}

    async def fetch(
        self, url: str, options: v1.RequestOptions, site: str, obey: bool
    ) -> v1.FetchResponse:
        """A 2xx page, or FetchRefused. `site` is the URL that the user gave."""
        origin, site = weburl.origin_of(url), weburl.require_typed(site)
        robots = await self._robots_of(origin, url, site) if obey else Robots()
        if line := robots.forbidding_line(url):
            raise FetchRefused(v1.REASON_ROBOTS, url, f"robots.txt forbids it, at {line}")
        if origin in self._last_asked:
            if (delay := max(INTERVAL_SECONDS, robots.crawl_delay)) > MAX_DELAY_SECONDS:
                detail = f"robots.txt asks for {delay:g} s between pages; run a job instead"
                raise FetchRefused(v1.REASON_ROBOTS, url, detail)
            await asyncio.sleep(self._last_asked[origin] + delay - time.monotonic())
        self._last_asked[origin] = time.monotonic()
        request = user_request(v1.Request(url=url, options=options), site=site)
        response = await self._peers.fetcher.fetch(request)
        if response.problem.reason:
            raise FetchRefused(response.problem.reason, url, response.problem.detail)
        if not 200 <= (status := response.page.status) < 300:
            reason = v1.REASON_NOT_FOUND if status in (404, 410) else v1.REASON_HTTP_STATUS
            raise FetchRefused(reason, url, f"it answered with status {status}")
        return response

    async def _robots_of(self, origin: str, url: str, site: str) -> Robots:
        if origin not in self._robots:
            request = user_request(v1.Request(url=f"{origin}/robots.txt"), site=site)
            response = await self._peers.fetcher.fetch(request)
            page, problem = response.page, response.problem
            if problem.reason not in (v1.REASON_UNSPECIFIED, v1.REASON_TOO_MANY_REDIRECTS):
                raise FetchRefused(problem.reason, url, problem.detail)
            if page.status >= 500 or page.status == 429:
                detail = f"its robots.txt answered with status {page.status}"
                raise FetchRefused(v1.REASON_ROBOTS_UNAVAILABLE, url, detail)
            self._robots[origin] = Robots(page.body if 200 <= page.status < 300 else b"")
        return self._robots[origin]

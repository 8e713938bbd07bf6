"""Fetches a few pages outside any job, one at a time and as robots.txt allows."""

import asyncio
import math
import time

from fyke import v1
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke.web.fetch_requests import login_in_place_of, user_request
from fyke.web.robots import Robots

# Between one site's pages, as in a job at its default rate.
INTERVAL_SECONDS = 0.2
# A site that asks for a longer wait is for a job, which can be left running.
MAX_DELAY_SECONDS = 60
MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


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
        site = weburl.require_typed(site)
        request = user_request(v1.Request(url=url, options=options), site=site)
        request.access.origins.append(weburl.origin_of(site))
        await self._take_turn(url, await self._allowing(url, site, options) if obey else Robots())
        fetching = self._follow(request, site) if obey else self._peers.fetcher.fetch(request)
        response = await fetching
        if response.problem.reason:
            raise FetchRefused(response.problem.reason, url, response.problem.detail)
        if (status := response.page.status) == 401:
            raise FetchRefused(
                v1.REASON_LOGIN, url, "it needs a login: it answered with status 401"
            )
        if not 200 <= status < 300:
            reason = v1.REASON_NOT_FOUND if status in (404, 410) else v1.REASON_HTTP_STATUS
            raise FetchRefused(reason, url, f"it answered with status {status}")
        if detail := login_in_place_of(url, response.page):
            raise FetchRefused(v1.REASON_LOGIN, url, detail)
        return response

    async def _take_turn(self, url: str, robots: Robots) -> None:
        origin, now = weburl.origin_of(url), time.monotonic()
        delay = max(INTERVAL_SECONDS, robots.crawl_delay)
        turn = max(now, self._last_asked.get(origin, -math.inf) + delay)
        if turn - now > MAX_DELAY_SECONDS:
            detail = f"robots.txt asks for {delay:g} s between pages; run a job instead"
            raise FetchRefused(v1.REASON_ROBOTS, url, detail)
        self._last_asked[origin] = turn
        await asyncio.sleep(turn - now)

    async def _follow(self, request: v1.FetchRequest, site: str) -> v1.FetchResponse:
        """Follow redirects one at a time, so that robots.txt is asked about each target."""
        request.max_redirects, options = 0, request.request.options
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._peers.fetcher.fetch(request)
            page = response.page
            headers = {header.name.lower(): header.value for header in page.headers}
            location = headers.get("location", b"").decode(errors="replace")
            target = weburl.normalize(location, page.url, routes=True) if location else None
            if page.status not in _REDIRECTS or not target:
                if not response.problem.reason:
                    # A page's script may have led the browser elsewhere.
                    await self._allowing(page.url, site, options)
                return response
            await self._allowing(target, site, options)
            if request.max_redirects or "set-cookie" in headers:
                # Cookies last for one fetch, so the way is taken again, and one step further.
                request.max_redirects += 1
            else:
                request.request.url = target
        detail = f"more than {MAX_REDIRECTS} redirects"
        raise FetchRefused(v1.REASON_TOO_MANY_REDIRECTS, page.url, detail)

    async def _allowing(self, url: str, site: str, options: v1.RequestOptions) -> Robots:
        """The URL's robots.txt, or FetchRefused if that forbids it."""
        robots = await self._robots_of(url, site, options)
        if line := robots.forbidding_line(url):
            raise FetchRefused(v1.REASON_ROBOTS, url, f"robots.txt forbids it, at {line}")
        return robots

    async def _robots_of(self, url: str, site: str, options: v1.RequestOptions) -> Robots:
        if (origin := weburl.origin_of(url)) not in self._robots:
            # It goes the same way as the pages, under the same name, but with no credentials.
            route = v1.RequestOptions(
                proxies=options.proxies,
                egress=options.egress,
                user_agents=options.user_agents,
                sign=options.sign if options.HasField("sign") else None,
            )
            request = user_request(v1.Request(url=f"{origin}/robots.txt", options=route), site=site)
            response = await self._peers.fetcher.fetch(request)
            page, problem = response.page, response.problem
            if problem.reason not in (v1.REASON_UNSPECIFIED, v1.REASON_TOO_MANY_REDIRECTS):
                raise FetchRefused(problem.reason, url, problem.detail)
            if page.status >= 500 or page.status == 429:
                detail = f"its robots.txt answered with status {page.status}"
                raise FetchRefused(v1.REASON_ROBOTS_UNAVAILABLE, url, detail)
            self._robots[origin] = Robots(page.body if 200 <= page.status < 300 else b"")
        return self._robots[origin]

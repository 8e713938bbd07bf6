"""Makes the requests that a page in Chromium asks for."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from playwright.async_api import Request, Route

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.base import PageReader, RequestCheck, Transport
from fyke_fetcher.transports.browser import resources
from fyke_fetcher.transports.browser.data_log import DataLog
from fyke_fetcher.transports.browser.deadline import Deadline
from fyke_fetcher.transports.browser.script_cookies import ScriptCookies
from fyke_fetcher.transports.browser.window import BrowserWindow

# For the page's load, and again for each click or load of more rows.
MOST_REQUESTS = 500
MOST_BYTES = 128 << 20
CONNECTIONS = 6
_REDIRECTS = 20
_SHARED = ("script", "stylesheet")
_DATA = ("xhr", "fetch")
# Fonts, media and beacons add nothing to the document.
_FETCHED = ("document", *_SHARED, *_DATA)


class RequestRelay:
    """Answers one page's requests through `http`, and knows which are in flight.

    `end` is called with a URL if the page moves on by itself, or with an error if it must stop.
    """

    def __init__(
        self,
        http: Transport,
        cache: resources.ScriptCache,
        window: BrowserWindow,
        page: OutgoingRequest,
        document: Reply,
        reader: PageReader | None,
        deadline: Deadline,
        end: Callable[[str | FetchError], None],
    ) -> None:
        self._http = http
        self._cache = cache
        self._window = window
        self._reader = reader
        self._deadline = deadline
        self._end = end
        # The request and reply of the document that the window shows.
        self.page = page
        self.document = document
        self._unserved = True
        self.cookies = ScriptCookies(window.page.context, page.cookies) if page.cookies else None
        self.data = DataLog(page)
        self.captures = bool(page.profile.options.capture)
        # Whether actions have begun, after which the window follows where the page goes.
        self._acting = False
        self.navigations = self.ended = self.data_requests = 0
        # The last moment at which the host's rate held a request up.
        self.delayed_until = 0.0
        self._requests = self._bytes = 0
        self._asked: Counter[tuple[str, bytes | None]] = Counter()
        self._connections = asyncio.Semaphore(CONNECTIONS)
        self._tasks: set[asyncio.Task[bool]] = set()
        # The requests that the page is waited for, with their endpoints.
        self.in_flight: dict[asyncio.Task[bool], str] = {}
        self._ignored: set[str] = set()
        self._closed = False

    def start_round(self) -> None:
        """An action begins, with a new allowance of requests."""
        self._acting = True
        self._requests = self._bytes = 0
        self._asked.clear()

    def require_whole(self) -> None:
        """Raise FetchError if the page lacks a script or data that it needs."""
        if failure := self.data.needed_failure:
            raise failure

    async def wait(self, seconds: float) -> None:
        await asyncio.wait(self.in_flight, timeout=seconds)

    def ignore_in_flight(self) -> None:
        """Wait no more for these endpoints: they are long polls, or will never answer."""
        self._ignored.update(self.in_flight.values())
        self.in_flight.clear()

    def close(self) -> None:
        self._closed = True
        for task in self._tasks:
            task.cancel()

    async def intercept(self, route: Route, request: Request) -> None:
        if request.resource_type == "image":
            await route.fulfill(content_type="image/gif", body=resources.BLANK_IMAGE)
        elif self._closed or request.resource_type not in _FETCHED:
            await route.abort()
        elif self._unserved and not request.is_navigation_request():
            # It is from the document that is being replaced.
            await route.abort()
        elif not request.is_navigation_request() or request.frame.parent_frame:
            await self._track(asyncio.create_task(self._relay(route, request)), route, request)
        elif request.frame.page is not self._window.page:
            await route.abort()
        elif self._unserved:
            self._unserved = False
            await resources.serve_document(route, self.document, self.page.profile.charset)
        elif self._acting:
            await self._track(asyncio.create_task(self._navigate(route, request)), route, request)
        else:
            # Where the page goes is a redirect, for the caller's scope and robots.txt to judge.
            detail = f"render cannot honour a page that moves on by {request.method}"
            plain = request.method == "GET"
            self._end(request.url if plain else FetchError(v1.REASON_RENDER, detail))
            await route.fulfill(status=204)

    async def _track(self, task: asyncio.Task[bool], route: Route, request: Request) -> None:
        self._tasks.add(task)
        if (endpoint := resources.endpoint_of(request.url)) not in self._ignored:
            self.in_flight[task] = endpoint
        task.add_done_callback(self._reap)
        await asyncio.wait([task])
        if task.cancelled() or not task.result():
            await route.abort()

    def _reap(self, task: asyncio.Task[bool]) -> None:
        self._tasks.discard(task)
        self.ended += self.in_flight.pop(task, None) is not None

    async def _navigate(self, route: Route, request: Request) -> bool:
        """Load the document that an action leads to."""
        try:
            self._require_same_site(request.url)
            outgoing = resources.outgoing_request(request, self.page, self.document.echoed)
            check = self._reader.check_navigation if self._reader else None
            reply = await self._fetch(outgoing, request, check)
            self._require_same_site(reply.url)
            if reply.status >= 400:
                raise FetchError(v1.REASON_ACTION, f"status {reply.status}")
        except FetchError as problem:
            url = resources.shown_url(request.url, self.page)
            detail = f"it led to {url}, which failed: {problem.detail}"
            self._end(FetchError(v1.REASON_ACTION, detail))
            return False
        if reply.status in (204, 205):
            await route.fulfill(status=204)
            return True
        reply.echoed = self.document.echoed
        redirected = reply.url != outgoing.url
        self.page, self.document = replace(self.page, url=reply.url), reply
        self.navigations += 1
        self._window.note_visit(reply.url)
        if self.cookies and self.page.cookies:
            await self.cookies.show(self.page.cookies.jar.cookies_for(reply.url))
        if not redirected:
            await resources.serve_document(route, reply, self.page.profile.charset)
            return True
        # Chromium has not seen the redirects, and must know where the document is from.
        self._unserved = True
        await route.fulfill(status=204)
        await self._window.navigate(reply.url)
        return True

    def _require_same_site(self, url: str) -> None:
        """Only the coordinator knows a crawl's hosts, so an action must not leave the site."""
        target = weburl.normalize(url) or self.page.url
        if self._reader and not resources.same_site(target, self.page.url):
            raise FetchError(v1.REASON_ACTION, f"{weburl.host_of(target)} is another site")

    async def _relay(self, route: Route, request: Request) -> bool:
        """Make a request for the page. False if there is no reply to give it."""
        self._requests += 1
        if self._requests > MOST_REQUESTS or self._bytes > MOST_BYTES:
            limits = f"{MOST_REQUESTS} requests or {MOST_BYTES >> 20} MiB"
            self._end(FetchError(v1.REASON_TOO_LARGE, f"the page asked for more than {limits}"))
            return False
        is_data = request.resource_type in _DATA
        self.data_requests += is_data
        number, needed = self.data_requests, is_data or request.resource_type == "script"
        try:
            reply = await self._resource(request)
        except FetchError as problem:
            self.data.note_failure(request.url, problem, needed=needed)
            return False
        self.data.note_status(request.url, reply.status, needed=needed)
        self._bytes += reply.size
        if is_data and not self.data.keep(number, request.url, reply):
            detail = f"the captured replies are over {self.page.body_policy.limit:,} bytes"
            self._end(FetchError(v1.REASON_TOO_LARGE, f"{detail} (max_body)"))
        headers = resources.headers_for(reply)
        await route.fulfill(status=reply.status, headers=headers, body=reply.body)
        return True

    async def _resource(self, request: Request) -> Reply:
        outgoing = resources.outgoing_request(request, self.page, self.document.echoed)
        reply = await self._fetch(outgoing, request)
        # Chromium does not see the redirect, and would take the reply for the first origin's.
        moved = weburl.origin_of(reply.url) != weburl.origin_of(outgoing.url)
        allowed = reply.text(b"access-control-allow-origin")
        readable = request.resource_type in _SHARED or not moved
        if not readable and allowed not in ("*", weburl.origin_of(self.page.url)):
            raise FetchError(v1.REASON_RENDER, "it redirects to an origin that forbids reading it")
        return reply

    async def _fetch(
        self, outgoing: OutgoingRequest, request: Request, check: RequestCheck | None = None
    ) -> Reply:
        if self.cookies and outgoing.cookies:
            await self.cookies.collect()
        key = self._cache.key(outgoing) if request.resource_type in _SHARED else None
        if key and (cached := self._cache.get(key)):
            return cached
        async with self._connections:
            if not key:
                await self._wait_for_turn(outgoing)
            reply, _ = await self._http.follow(outgoing, _REDIRECTS, check=check)
        if self.cookies and self.page.cookies and outgoing.cookies:
            self.page.cookies.changes += outgoing.cookies.changes
            await self.cookies.show(outgoing.cookies.changes)
        if reply.problem:
            raise reply.problem
        self.document.echoed |= reply.echoed
        if key:
            self._cache.put(key, reply)
        return reply

    async def _wait_for_turn(self, outgoing: OutgoingRequest) -> None:
        seconds = await self._reader.turn(weburl.host_of(outgoing.url)) if self._reader else 0
        if not seconds:
            return
        same = (outgoing.url, outgoing.body)
        self._asked[same] += 1
        if self._asked[same] > 2:
            # A page that polls gets no more time for it.
            await asyncio.sleep(seconds)
            return
        self.delayed_until = max(self.delayed_until, time.monotonic() + seconds)
        with self._deadline.paused():
            await asyncio.sleep(seconds)

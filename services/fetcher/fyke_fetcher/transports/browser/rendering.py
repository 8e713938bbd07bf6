"""One page in Chromium, from its first byte to its finished document."""

import asyncio
import time
from typing import Any

from playwright.async_api import Page, Request, Route

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.problems import FetchError, too_large
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.base import Transport
from fyke_fetcher.transports.browser import resources
from fyke_fetcher.transports.browser.chromium import PAGE_MEMORY_BYTES
from fyke_fetcher.transports.browser.script_cookies import ScriptCookies
from fyke_fetcher.transports.browser.window import BrowserWindow

QUIET_SECONDS = 0.5
MOST_SETTLING_SECONDS = 10.0
MOST_REQUESTS = 500
MOST_BYTES = 128 << 20
CONNECTIONS = 6
_REDIRECTS = 20
_PULSE_SECONDS = 0.1
_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.25
_SHARED = ("script", "stylesheet")
_DATA = ("xhr", "fetch")
# Fonts, media and beacons add nothing to the document.
_FETCHED = ("document", *_SHARED, *_DATA)
# 320 by 240 pixels. Pages put a placeholder in the place of an image that fails, or is one pixel.
_BLANK_IMAGE = bytes.fromhex(
    "4749463839614001f000800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)
_FIND = """selector => {
    const within = root => root.querySelector(selector) !== null
        || [...root.querySelectorAll("*")].some(each => each.shadowRoot && within(each.shadowRoot));
    try { return within(document) } catch { return null }
}"""
_SERIALIZE = """limit => {
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const text = doctype + (document.documentElement?.outerHTML ?? "");
    return text.length > limit ? null : text;
}"""


class Rendering:
    """Runs one page. Its reply gets the finished document, or is a redirect if the page moves."""

    def __init__(
        self,
        http: Transport,
        cache: resources.ScriptCache,
        window: BrowserWindow,
        outgoing: OutgoingRequest,
        reply: Reply,
    ) -> None:
        self._http = http
        self._cache = cache
        self._window = window
        self._request = outgoing
        self._reply = reply
        self._cookies = (
            ScriptCookies(window.page.context, outgoing.cookies) if outgoing.cookies else None
        )
        self._served = False
        self._requests = self._bytes = 0
        self._connections = asyncio.Semaphore(CONNECTIONS)
        self._relays: set[asyncio.Task[Any]] = set()
        self._busy_at = 0.0
        self._stage = "the page did not load"
        # The first request that failed, and the first of the page's own origin.
        self._failure = ""
        self._own_failure: FetchError | None = None
        # The URL that the page moves to, or what ended the rendering.
        self._ending: asyncio.Future[str | FetchError] = asyncio.get_running_loop().create_future()

    async def run(self, seconds: float) -> None:
        page = self._window.page
        page.on("crash", self._crashed)
        self._window.intercept = self._intercept
        if self._cookies and self._request.cookies:
            await self._cookies.show(self._request.cookies.jar.cookies_for(self._request.url))
        loading = asyncio.create_task(self._load(page))
        try:
            ends: list[asyncio.Future[Any]] = [loading, self._ending]
            await asyncio.wait(ends, timeout=max(seconds, 0), return_when=asyncio.FIRST_COMPLETED)
            self._conclude(loading)
            if self._cookies:
                await self._cookies.collect()
        finally:
            self._ending.cancel()
            self._window.intercept = None
            page.remove_listener("crash", self._crashed)
            for task in (loading, *self._relays):
                task.cancel()
            await asyncio.gather(loading, return_exceptions=True)

    def _crashed(self, _page: Page) -> None:
        detail = f"the page crashed Chromium, or took over {PAGE_MEMORY_BYTES >> 20} MiB of memory"
        self._end(FetchError(v1.REASON_RENDER, detail))

    def _end(self, ending: str | FetchError) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    def _conclude(self, loading: asyncio.Task[bytes]) -> None:
        reply = self._reply
        if self._ending.done():
            ending = self._ending.result()
            if isinstance(ending, FetchError):
                raise ending
            reply.set_headers(302, [(b"Location", ending.encode())])
            reply.body, reply.size = b"", 0
        elif loading.done():
            reply.body = loading.result()
            reply.size, reply.rendered = len(reply.body), True
            kept = [line[:2] for line in reply.lines if not line[0].startswith(b"content-")]
            reply.set_headers(reply.status, [*kept, (b"Content-Type", b"text/html; charset=utf-8")])
        else:
            detail = f"{self._stage} within the timeout of {self._request.timeout:.3g} s"
            raise FetchError(v1.REASON_TIMEOUT, "; ".join(filter(None, (detail, self._failure))))

    async def _load(self, page: Page) -> bytes:
        selector = self._request.profile.options.wait_for
        await page.goto(self._request.url, wait_until="domcontentloaded")
        if selector:
            self._stage = f"wait_for {selector!r} found nothing"
            await self._wait_for(selector)
        else:
            await self._settle()
            if self._own_failure:
                raise self._own_failure
        self._stage = "the page's scripts did not stop"
        limit = self._request.body_policy.limit
        text: str | None = await self._window.evaluate(_SERIALIZE, limit)
        if text is None or len(body := text.encode(errors="replace")) > limit:
            raise too_large(limit)
        return body

    async def _wait_for(self, selector: str) -> None:
        pause = _POLL_SECONDS
        while not (found := await self._window.evaluate(_FIND, selector)):
            if found is None:
                raise FetchError(v1.REASON_RENDER, f"wait_for {selector!r} is not CSS")
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)

    async def _settle(self) -> None:
        self._busy_at = began = time.monotonic()
        longest = min(MOST_SETTLING_SECONDS, self._request.timeout / 2)
        while self._relays or time.monotonic() - self._busy_at < QUIET_SECONDS:
            if time.monotonic() - began > longest:
                return
            await asyncio.sleep(_PULSE_SECONDS)
            # A page that is slow to answer is computing, and its next request is yet to come.
            asked = time.monotonic()
            await self._window.evaluate("() => {}")
            if time.monotonic() - asked > _PULSE_SECONDS:
                self._busy_at = time.monotonic()

    async def _intercept(self, route: Route, request: Request) -> None:
        if request.resource_type == "image":
            await route.fulfill(content_type="image/gif", body=_BLANK_IMAGE)
        elif self._ending.done() or request.resource_type not in _FETCHED:
            await route.abort()
        elif request.is_navigation_request() and not request.frame.parent_frame:
            await self._navigate(route, request)
        else:
            relay = asyncio.create_task(self._relay(route, request))
            self._relays.add(relay)
            await asyncio.wait([relay])
            self._relays.discard(relay)
            self._busy_at = time.monotonic()
            if relay.cancelled() or not relay.result():
                await route.abort()

    async def _navigate(self, route: Route, request: Request) -> None:
        if request.frame.page is not self._window.page:
            await route.abort()
        elif not self._served:
            self._served = True
            await self._serve_document(route)
        else:
            # Where the page goes is a redirect, for the caller's scope and robots.txt to judge.
            detail = f"render cannot honour a page that moves on by {request.method}"
            plain = request.method == "GET"
            self._end(request.url if plain else FetchError(v1.REASON_RENDER, detail))
            await route.fulfill(status=204)

    async def _serve_document(self, route: Route) -> None:
        reply = self._reply
        body, charset = reply.body, self._request.profile.charset or reply.charset
        if not charset and b"charset" not in body[:1024].lower():
            from fyke.content.charsets import decode_text

            body, charset = (
                decode_text(v1.Page(body=body, media_type="text/html")).encode(),
                "utf-8",
            )
        headers = resources.headers_for(reply)
        headers.pop("content-disposition", None)
        media_type = reply.declared_type or "text/html"
        headers["content-type"] = f"{media_type}; charset={charset}" if charset else media_type
        await route.fulfill(status=200, headers=headers, body=body)

    async def _relay(self, route: Route, request: Request) -> bool:
        """Make a request for the page. False if there is no reply to give it."""
        self._requests += 1
        if self._requests > MOST_REQUESTS or self._bytes > MOST_BYTES:
            limits = f"{MOST_REQUESTS} requests or {MOST_BYTES >> 20} MiB"
            self._end(FetchError(v1.REASON_TOO_LARGE, f"the page asked for more than {limits}"))
            return False
        try:
            reply = await self._fetch(request)
        except FetchError as problem:
            self._note(request, problem)
            return False
        if reply.status == 429 or reply.status >= 500:
            self._note(request, FetchError(v1.REASON_HTTP_STATUS, f"status {reply.status}"))
        self._bytes += reply.size
        headers = resources.headers_for(reply)
        await route.fulfill(status=reply.status, headers=headers, body=reply.body)
        return True

    def _note(self, request: Request, problem: FetchError) -> None:
        detail = f"its request for {request.url[:200]} failed: {problem.detail}"
        self._failure = self._failure or detail
        # Without its own script or data, a page is not whole. Other origins' often fail.
        own = request.url.startswith(weburl.origin_of(self._request.url) + "/")
        if own and request.resource_type in ("script", *_DATA):
            self._own_failure = self._own_failure or FetchError(problem.reason, detail)

    async def _fetch(self, request: Request) -> Reply:
        outgoing = resources.outgoing_request(request, self._request, self._reply.echoed)
        if self._cookies and outgoing.cookies:
            await self._cookies.collect()
        key = self._cache.key(outgoing) if request.resource_type in _SHARED else None
        if key and (cached := self._cache.get(key)):
            return cached
        async with self._connections:
            reply, _ = await self._http.follow(outgoing, _REDIRECTS)
        if self._cookies and self._request.cookies and outgoing.cookies:
            self._request.cookies.changes += outgoing.cookies.changes
            await self._cookies.show(outgoing.cookies.changes)
        if reply.problem:
            raise reply.problem
        self._reply.echoed |= reply.echoed
        # Chromium does not see the redirect, and would take the reply for the first origin's.
        moved = weburl.origin_of(reply.url) != weburl.origin_of(outgoing.url)
        allowed = reply.text(b"access-control-allow-origin")
        if moved and not key and allowed not in ("*", weburl.origin_of(self._request.url)):
            raise FetchError(v1.REASON_RENDER, "it redirects to an origin that forbids reading it")
        if key:
            self._cache.put(key, reply)
        return reply

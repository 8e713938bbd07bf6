"""A browser context with one page. Opening one costs more than rendering most pages does."""

import asyncio
import base64
import contextlib
import json
import re
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from importlib import resources
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Dialog, Error, Frame, Page, Request, Route

from fyke.web import weburl
from fyke_fetcher.http.request import OutgoingRequest

_CLEANING_SECONDS = 10
# How long a request may take between the page and Fyke.
_TRANSIT_SECONDS = 1.0
_AWAITED_TYPES = ("Document", "Stylesheet", "Script", "XHR", "Fetch")
_NAVIGATED = re.compile(
    "context was destroyed|navigated or closed|Cannot find (default )?.*context"
)
_SCRIPTS = "".join(
    (resources.files(__package__) / "scripts" / name).read_text()
    for name in ("activity.js", "elements.js", "document.js")
)
_RESTORE = """([origin, local, session]) => {
    if (window !== top || location.origin !== origin) return;
    for (const [key, value] of local) localStorage.setItem(key, value);
    for (const [key, value] of session) sessionStorage.setItem(key, value);
}"""


def owner_of(outgoing: OutgoingRequest) -> Hashable:
    """Who may reuse a window: one visitor on one origin, in case cleaning misses something."""
    profile, jar = outgoing.profile, outgoing.cookies and outgoing.cookies.jar
    # Starts that differ only in what they type are the same visitor.
    return profile.visitor, jar, weburl.origin_of(outgoing.url)


class BrowserWindow:
    """A browser context with one page, which is cleaned and used again."""

    def __init__(self, page: Page, session: CDPSession, outgoing: OutgoingRequest) -> None:
        self.page = page
        self.owner = owner_of(outgoing)
        self.intercept: Callable[[Route, Request], Awaitable[None]] | None = None
        self._session = session
        self._origin = weburl.origin_of(outgoing.url)
        self._left_its_origin = False
        # The last page is still there, but stopped.
        self._retired = False
        self._open_requests: set[str] = set()
        self._network_at = 0.0
        # Whether a confirm or prompt box has opened since the last click.
        self.cancelled_a_box = False
        page.on("dialog", self._close_dialog)
        session.on("Network.requestWillBeSent", self._request_began)
        session.on("Network.loadingFinished", self._request_ended)
        session.on("Network.loadingFailed", self._request_ended)

    @classmethod
    async def open(cls, browser: Browser, outgoing: OutgoingRequest) -> Self:
        context = await browser.new_context(
            user_agent=outgoing.profile.public_headers.user_agent(outgoing.url),
            service_workers="block",
            accept_downloads=False,
        )
        try:
            await context.add_init_script(f"(() => {{{_SCRIPTS}}})()")
            page = await context.new_page()
            page.set_default_timeout(0)
            window = cls(page, await context.new_cdp_session(page), outgoing)
            buffers = {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}
            await window._session.send("Network.enable", buffers)
            await context.route("**/*", window._route)
        except BaseException:
            await context.close()
            raise
        return window

    async def _route(self, route: Route, request: Request) -> None:
        # The page may be closed at any moment.
        with contextlib.suppress(Error):
            await (self.intercept(route, request) if self.intercept else route.abort())

    async def _close_dialog(self, dialog: Dialog) -> None:
        if dialog.type in ("confirm", "prompt"):
            self.cancelled_a_box = True
        with contextlib.suppress(Error):
            await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())

    def _request_began(self, event: dict[str, Any]) -> None:
        if event.get("type") in _AWAITED_TYPES:
            self._open_requests.add(event["requestId"])
            self._network_at = time.monotonic()

    def _request_ended(self, event: dict[str, Any]) -> None:
        if event["requestId"] in self._open_requests:
            self._open_requests.remove(event["requestId"])
            self._network_at = time.monotonic()

    def expects_request(self, now: float) -> bool:
        """Whether the page has made a request that has not yet reached Fyke, or got back.

        The page reports its requests in order with its answers, which interception does not.
        It never reports the end of some, such as those whose body it does not read.
        """
        if now - self._network_at > _TRANSIT_SECONDS:
            self._open_requests.clear()
        return bool(self._open_requests)

    async def load(self, url: str, stored: Sequence[object]) -> None:
        """Open a page, whose local and session storage start with the `stored` entries."""
        self._open_requests.clear()
        if self._retired and (stored or "#" in url):
            # Or the restored entries could be cleared, or Chromium would only change the route.
            await self._leave()
        if not stored:
            await self.page.goto(url, wait_until="domcontentloaded")
            return
        source = f"({_RESTORE})({json.dumps([self._origin, *stored])})"
        await self._session.send("Page.enable")
        script = await self._session.send(
            "Page.addScriptToEvaluateOnNewDocument", {"source": source}
        )
        await self.page.goto(url, wait_until="domcontentloaded")
        await self._session.send("Page.removeScriptToEvaluateOnNewDocument", script)

    async def navigate(self, url: str) -> None:
        await self._session.send("Page.navigate", {"url": url})

    def note_visit(self, url: str) -> None:
        self._left_its_origin |= weburl.origin_of(url) != self._origin

    async def click(self, x: float, y: float) -> None:
        await self.page.mouse.click(x, y)

    async def aim_in_foreign_frames(self, selector: str) -> dict[str, Any] | None:
        """The point to click in another origin's frame, where a consent dialog often is."""
        own = weburl.origin_of(self.page.url)
        for frame in self.page.frames:
            if (url := weburl.normalize(frame.url)) and weburl.origin_of(url) != own:
                # The frame may go at any moment.
                with contextlib.suppress(Error):
                    point = await self._aim_in(frame, selector)
                    if "trouble" not in point:
                        # What the frame then stores is out of the reach of `clean`.
                        self._left_its_origin = True
                        return point
        return None

    @staticmethod
    async def _aim_in(frame: Frame, selector: str) -> dict[str, Any]:
        point: dict[str, Any] = await frame.evaluate("css => __fyke.aim(css)", selector)
        while frame.parent_frame and "trouble" not in point:
            element, frame = await frame.frame_element(), frame.parent_frame
            point = await element.evaluate("(frame, at) => __fyke.aimThrough(frame, at)", point)
        return point

    async def screenshot(self) -> bytes:
        return base64.b64decode((await self._session.send("Page.captureScreenshot"))["data"])

    async def _evaluate(self, expression: str) -> Any:
        """Run a script in the page, without the cost of loading Playwright's helpers there."""
        call = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        answer = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in answer:
            raise Error(answer["result"].get("description", "a script failed"))
        return answer["result"].get("value")

    async def call(self, function: str, argument: object = None) -> Any:
        """Call a function of scripts/ in the page. None if the document was replaced meanwhile."""
        try:
            return await self._evaluate(f"__fyke.{function}({json.dumps(argument)})")
        except Error as error:
            if _NAVIGATED.search(error.message):
                return None
            raise

    async def clean(self) -> bool:
        """Stop the page and forget what it stored, so that the next one does not depend on it."""
        if self._left_its_origin:
            return False
        try:
            async with asyncio.timeout(_CLEANING_SECONDS):
                self._retired = await self.call("retire")
                if not self._retired:
                    await self._leave()
                await self.page.context.clear_cookies()
        except (Error, TimeoutError):
            return False
        return len(self.page.context.pages) == 1

    async def _leave(self) -> None:
        self._retired = False
        await self._evaluate("sessionStorage.clear(); window.name = ''")
        await self.page.goto("about:blank")
        kinds = "local_storage,indexeddb,cache_storage,file_systems"
        await self._session.send(
            "Storage.clearDataForOrigin", {"origin": self._origin, "storageTypes": kinds}
        )

    async def close(self) -> None:
        # The driver may have died.
        with contextlib.suppress(Exception):
            await self.page.context.close()

"""Fetches a page as usual, then lets Chromium run it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fyke import v1
from fyke.errors import missing_extra
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest

try:
    from fyke_fetcher.transports.browser.chromium import Chromium
except ImportError:
    detail = missing_extra("render", "browser")
    raise FetchError(v1.REASON_RENDER, detail) from None

from fyke_fetcher.transports.base import PageReader, Renderer, Transport
from fyke_fetcher.transports.browser.rendering import Rendering
from fyke_fetcher.transports.browser.resources import ScriptCache
from fyke_fetcher.transports.browser.window import BrowserWindow, owner_of

MOST_TABS = 4
PAGES_PER_PROCESS = 200
IDLE_SECONDS = 60


class BrowserTransport(Renderer):
    """Gives the document that a page's scripts build. `http` makes every request."""

    # What a page's scripts fetch may have changed though the page has not.
    revalidates = False

    def __init__(self, http: Transport) -> None:
        self._http = http
        self._cache = ScriptCache()
        self._tabs = asyncio.Semaphore(MOST_TABS)
        self._launching = asyncio.Lock()
        self._chromium: Chromium | None = None
        self._idler: asyncio.Task[None] | None = None

    async def send(self, request: OutgoingRequest, reader: PageReader | None = None) -> Reply:
        if request.method == "HEAD":
            raise FetchError(v1.REASON_RENDER, "render cannot honour the method HEAD")
        return await self.render(request, await self._http.send(request), reader)

    async def render(
        self, request: OutgoingRequest, reply: Reply, reader: PageReader | None
    ) -> Reply:
        reply.route = request.route
        if not reply.is_html_page:
            return reply
        # The wait for a tab is not the site's doing, so the timeout does not count it.
        left = request.timeout - reply.latency
        try:
            async with self._tabs, self._window(request) as window:
                page = Rendering(self._http, self._cache, window, request, reply, reader, left)
                return await page.run()
        except FetchError as problem:
            reply.problem = problem
        except Exception as error:
            cause = str(error).partition("\n")[0]
            reply.problem = FetchError(v1.REASON_RENDER, f"Chromium failed: {cause}")
        reply.body = b""
        return request.redact(reply)

    async def _running(self) -> Chromium:
        async with self._launching:
            old = self._chromium
            if old and old.alive and old.pages_opened < PAGES_PER_PROCESS:
                return old
            self._chromium = None
            if old and not old.open_pages:
                await old.close()
            self._chromium = await Chromium.launch()
            return self._chromium

    @contextlib.asynccontextmanager
    async def _window(self, request: OutgoingRequest) -> AsyncIterator[BrowserWindow]:
        if self._idler:
            self._idler.cancel()
        chromium = await self._running()
        chromium.open_pages += 1
        chromium.pages_opened += 1
        spare, owner = chromium.spare_windows, owner_of(request)
        window = next((each for each in spare if each.owner == owner), None)
        try:
            if window:
                spare.remove(window)
            else:
                if spare and len(spare) + chromium.open_pages > MOST_TABS:
                    await spare.pop(0).close()
                window = await BrowserWindow.open(chromium.browser, request)
            try:
                yield window
                # A jar with no name ends with its request.
                lasting = not request.cookies or request.cookies.jar.name
                if lasting and await window.clean():
                    spare.append(window)
            finally:
                if window not in spare:
                    await window.close()
        except Exception:
            await chromium.check()
            raise
        finally:
            chromium.open_pages -= 1
            if not chromium.open_pages and chromium is not self._chromium:
                await chromium.close()
            elif not chromium.open_pages:
                self._idler = asyncio.create_task(self._close_when_idle(chromium))

    async def _close_when_idle(self, chromium: Chromium) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        if chromium is self._chromium and not chromium.open_pages:
            self._chromium = self._idler = None
            await chromium.close()

    async def close(self) -> None:
        if self._idler:
            self._idler.cancel()
        async with self._launching:
            if self._chromium:
                await self._chromium.close()

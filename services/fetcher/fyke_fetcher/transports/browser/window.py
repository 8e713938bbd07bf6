"""A browser context with one page. Opening one costs more than rendering most pages does."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error, Page, Request, Route

from fyke.web import weburl
from fyke_fetcher.http.request import OutgoingRequest

_CLEANING_SECONDS = 10


def owner_of(outgoing: OutgoingRequest) -> Hashable:
    """Who may reuse a window: one visitor on one origin, in case cleaning misses something."""
    return (
        outgoing.profile,
        outgoing.cookies and outgoing.cookies.jar,
        weburl.origin_of(outgoing.url),
    )


class BrowserWindow:
    """A browser context with one page, which is cleaned and used again."""

    def __init__(self, page: Page, session: CDPSession, outgoing: OutgoingRequest) -> None:
        self.page = page
        self.owner = owner_of(outgoing)
        self.intercept: Callable[[Route, Request], Awaitable[None]] | None = None
        self._session = session
        self._origin = weburl.origin_of(outgoing.url)

    @classmethod
    async def open(cls, browser: Browser, outgoing: OutgoingRequest) -> Self:
        context = await browser.new_context(
            user_agent=outgoing.profile.public_headers.user_agent(outgoing.url),
            service_workers="block",
            accept_downloads=False,
        )
        try:
            page = await context.new_page()
            page.set_default_timeout(0)
            window = cls(page, await context.new_cdp_session(page), outgoing)
            await context.route("**/*", window._route)
        except BaseException:
            await context.close()
            raise
        return window

    async def _route(self, route: Route, request: Request) -> None:
        # The page may be closed at any moment.
        with contextlib.suppress(Error):
            await (self.intercept(route, request) if self.intercept else route.abort())

    async def evaluate(self, function: str, argument: object = None) -> Any:
        """Call a function in the page, without the cost of loading Playwright's helpers there."""
        call = {"expression": f"({function})({json.dumps(argument)})", "returnByValue": True}
        answer = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in answer:
            raise Error(answer["result"].get("description", "a script failed"))
        return answer["result"].get("value")

    async def clean(self) -> bool:
        """Stop the page and forget what it stored, so that the next one does not depend on it."""
        stored = {"origin": self._origin, "storageTypes": "all"}
        try:
            async with asyncio.timeout(_CLEANING_SECONDS):
                await self.evaluate("() => {sessionStorage.clear(); window.name = ''}")
                await self.page.goto("about:blank")
                await asyncio.gather(
                    self._session.send("Storage.clearDataForOrigin", stored),
                    self.page.context.clear_cookies(),
                )
        except (Error, TimeoutError):
            return False
        return len(self.page.context.pages) == 1

    async def close(self) -> None:
        # The driver may have died.
        with contextlib.suppress(Exception):
            await self.page.context.close()

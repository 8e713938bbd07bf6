"""One page in Chromium, from its first byte to its finished document."""

import asyncio
import contextlib
import copy

from playwright.async_api import Error, Page

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.problems import FetchError, too_large
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.http.web_storage import WebStorage
from fyke_fetcher.transports.base import PageReader, Transport
from fyke_fetcher.transports.browser import chromium
from fyke_fetcher.transports.browser.actions import Actor, RowCheck
from fyke_fetcher.transports.browser.deadline import Deadline
from fyke_fetcher.transports.browser.relay import RequestRelay
from fyke_fetcher.transports.browser.resources import ScriptCache
from fyke_fetcher.transports.browser.settling import THOROUGH, Settler
from fyke_fetcher.transports.browser.window import BrowserWindow

MOST_CLICKS = 1000
# A loop that runs out of time after this many loads is endless, and not stalled.
_MANY_LOADS = 10
_SCREENSHOT_SECONDS = 5
_ACTION_REASONS = (v1.REASON_ACTION, v1.REASON_ACTION_LIMIT)


class Rendering:
    """Runs one page, does its actions, and gives each state of it to the reader, if any."""

    def __init__(
        self,
        http: Transport,
        cache: ScriptCache,
        window: BrowserWindow,
        request: OutgoingRequest,
        reply: Reply,
        reader: PageReader | None,
        seconds: float,
    ) -> None:
        self._window = window
        self._request = request
        self._reply = reply
        self._reader = reader
        self._deadline = Deadline(seconds)
        self._relay = RequestRelay(
            http, cache, window, request, reply, reader, self._deadline, self._end
        )
        self._settler = Settler(window, self._relay, request.timeout)
        self._actor = Actor(window, self._relay, self._settler, self._remember_rows)
        self._stage = "the page did not load"
        # The URL that the page moves to, or what ended the rendering.
        self._ending: asyncio.Future[str | FetchError] = asyncio.get_running_loop().create_future()

    async def run(self) -> Reply:
        """The finished document, or a redirect if the page moves on. Raises FetchError."""
        page, relay = self._window.page, self._relay
        page.on("crash", self._crashed)
        self._window.intercept = relay.intercept
        work = asyncio.create_task(self._load_and_read())
        try:
            while not (work.done() or self._ending.done()) and (left := self._deadline.left) > 0:
                ends: list[asyncio.Future[object]] = [work, self._ending]  # type: ignore[list-item]
                await asyncio.wait(ends, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            reply = self._conclude(work)
            if relay.cookies:
                await relay.cookies.collect()
            return reply
        except FetchError as problem:
            work.cancel()
            if problem.reason in _ACTION_REASONS:
                problem.screenshot = await self._screenshot()
            raise
        finally:
            self._ending.cancel()
            self._window.intercept = None
            page.remove_listener("crash", self._crashed)
            relay.close()
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    def _crashed(self, _page: Page) -> None:
        size = chromium.PAGE_MEMORY_BYTES >> 20
        detail = f"the page crashed Chromium, or took over {size} MiB of memory"
        self._end(FetchError(v1.REASON_RENDER, detail))

    def _end(self, ending: str | FetchError) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    def _conclude(self, work: asyncio.Task[Reply]) -> Reply:
        actor = self._actor
        if self._ending.done():
            ending = self._ending.result()
            if isinstance(ending, FetchError):
                raise actor.failure(ending.detail, ending.reason) if actor.doing else ending
            moved = copy.copy(self._reply)
            moved.set_headers(302, [(b"Location", ending.encode())])
            moved.body, moved.size, moved.route = b"", 0, ""
            return moved
        if work.done():
            return work.result()
        within = f"within the timeout of {self._request.timeout:.3g} s"
        cause = self._relay.data.first_failure
        if actor.loads >= _MANY_LOADS:
            raise actor.failure(
                f"it did not end {within}, after {actor.loads:,} loads", v1.REASON_ACTION_LIMIT
            )
        if actor.doing:
            raise actor.failure("; ".join(filter(None, (f"it did not end {within}", cause))))
        detail = "; ".join(filter(None, (f"{self._stage} {within}", cause)))
        raise FetchError(v1.REASON_TIMEOUT, detail)

    async def _screenshot(self) -> bytes:
        if not self._actor.typed_a_secret:
            with contextlib.suppress(Error, TimeoutError):
                async with asyncio.timeout(_SCREENSHOT_SECONDS):
                    if not await self._shows_a_secret():
                        return await self._window.screenshot()
        return b""

    async def _shows_a_secret(self) -> bool:
        if not (redactor := self._request.profile.redactor):
            return False
        text = await self._window.call("shownText")
        return text is None or redactor.text(text, set()) != text

    async def _load_and_read(self) -> Reply:
        await self._load()
        self._stage = "the page's scripts did not stop"
        request, document = self._request, self._relay.document
        url = request.url
        if self._relay.navigations:
            url = self._without_secrets(document.url)
        first = await self._read_document(url)
        if request.keeps_storage and request.cookies:
            WebStorage(request.cookies).save(await self._window.call("storage"))
        if self._reader:
            await self._read_states(first, self._reader)
        return first

    async def _load(self) -> None:
        request, relay = self._request, self._relay
        options = request.profile.options
        stored = []
        if relay.cookies and request.cookies:
            await relay.cookies.show(request.cookies.jar.cookies_for(request.url))
            stored = WebStorage(request.cookies).load(weburl.origin_of(request.url))
        await self._window.load(request.url + request.route, stored)
        if options.actions or options.capture or not options.wait_for:
            await self._settler.settle(loading=True)
            relay.require_whole()
        await self._actor.perform(options.actions)
        if selector := options.wait_for:
            self._stage = f"wait_for {selector!r} found nothing"
            try:
                await self._actor.until("find", selector, float("inf"))
            except FetchError:
                raise FetchError(v1.REASON_RENDER, f"wait_for {selector!r} is not CSS") from None

    def _without_secrets(self, url: str) -> str:
        redactor = self._request.profile.redactor
        return redactor.text(url, self._reply.echoed) if redactor else url

    async def _remember_rows(self) -> RowCheck:
        """Keep the page as it is now. The rules run on it only if the check is called."""
        reader, url = self._reader, self._request.url
        before = reader and self._request.redact(await self._snapshot(url))

        async def rows_are_gone() -> bool:
            if not (reader and before):
                return False
            now = self._request.redact(await self._snapshot(url))
            return reader.has_lost_rows(
                await self._extract(before, reader), await self._extract(now, reader)
            )

        return rows_are_gone

    async def _read_document(self, url: str) -> Reply:
        """The page as it is now, with the replies that it has had since it was last read."""
        state = await self._snapshot(url)
        self._relay.data.hand_over(state)
        return self._request.redact(state)

    async def _snapshot(self, url: str) -> Reply:
        limit, text = self._request.body_policy.limit, None
        while text is None:
            text = await self._window.call("serialize", {"limit": limit, "url": url})
        if text is False or len(body := text.encode(errors="replace")) > limit:
            raise too_large(limit)
        state = copy.copy(self._relay.document)
        state.url, state.body, state.size, state.rendered = url, body, len(body), True
        state.may_revalidate = False
        kept = [line[:2] for line in state.lines if not line[0].startswith(b"content-")]
        state.set_headers(state.status, [*kept, (b"Content-Type", b"text/html; charset=utf-8")])
        return state

    async def _extract(self, state: Reply, reader: PageReader) -> v1.PageResult:
        with self._deadline.paused():
            return await reader.extract(state)

    async def _read_states(self, first: Reply, reader: PageReader) -> None:
        """Have the page read, and again after each click that its rules ask for."""
        actor, result = self._actor, await self._extract(first, reader)
        if (
            reader.logs_in
            and (refusal := self._relay.data.unauthorized)
            and reader.is_empty(result)
        ):
            raise refusal
        reader.keep(first, result)
        if result.HasField("click") and self._request.profile.options.wait_for:
            await self._settler.settle(loading=True)
        clicks = 0
        while selector := result.click.click:
            actor.doing = f"next (click {selector}), after page {clicks + 1:,}"
            self._deadline.restart(self._request.timeout)
            limit, before = result.click.limit or MOST_CLICKS, self._settler.growth
            if not await actor.click(selector, optional=True):
                if not clicks:
                    await actor.note_if_unmatched(selector)
                break
            if not (following := await self._read_next(first.url, reader, before)):
                actor.require_no_question()
                break
            result, clicks = following, clicks + 1
            if clicks > limit:
                cause = f"there was still more after {limit:,} clicks; `limit` allows more"
                raise actor.failure(cause, v1.REASON_ACTION_LIMIT)
        actor.doing, first.hint = "", actor.hint

    async def _read_next(
        self, url: str, reader: PageReader, before: tuple[int, int]
    ) -> v1.PageResult | None:
        """Read the page after a click. None if the click has led to nothing new."""
        for second_look in (False, True):
            if second_look:
                # Another click now could pass over a page that is still on its way.
                await self._settler.settle(THOROUGH)
                self._relay.require_whole()
            state = await self._read_document(url)
            result = await self._extract(state, reader)
            if reader.keep(state, result):
                return result
        if self._relay.navigations == before[0]:
            # The page has moved on, though the rules take nothing from this part of the list.
            return result if self._settler.growth != before else None
        if reader.is_empty(result):
            led_to = self._without_secrets(self._relay.document.url)
            raise self._actor.failure(f"it led to {led_to}, where the rules find nothing")
        return None

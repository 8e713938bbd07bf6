"""Clicks, typing and scrolling in a rendered page."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from playwright.async_api import Error

from fyke import v1
from fyke.web import secrets, weburl
from fyke.web.browser_actions import describe
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.transports.browser.relay import RequestRelay
from fyke_fetcher.transports.browser.settling import BRIEF, THOROUGH, Pulse, Settler
from fyke_fetcher.transports.browser.window import BrowserWindow

MOST_LOADS = 300
# How long an action waits for its element, on a page that has gone idle without it.
ELEMENT_SECONDS = 10.0
# A scroll fails if this many texts, and half as many as it ends with, have left the page.
_DROPPED_TEXTS = 30
_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.25
_TROUBLES = {
    "invalid": "the selector is not CSS",
    "missing": "nothing matches",
    "hidden": "it is not visible",
    "disabled": "it is disabled",
    "covered": "it is covered by {}",
    "unfit": "it is not {}",
    "unlisted": "it has no such option, only: {}",
}
_ABSENT = ("missing", "hidden", "disabled")

# Says whether the rules no longer find the rows that they found in the page as it was.
RowCheck = Callable[[], Awaitable[bool]]


class Actor:
    """Does actions in one page. Each ends when the page has finished reacting to it."""

    def __init__(
        self,
        window: BrowserWindow,
        relay: RequestRelay,
        settler: Settler,
        remember_rows: Callable[[], Awaitable[RowCheck]],
    ) -> None:
        self._window = window
        self._relay = relay
        self._settler = settler
        self._remember_rows = remember_rows
        self._patience = min(ELEMENT_SECONDS, relay.page.timeout / 4)
        # The action in hand, for messages, and how often it has made the page load more.
        self.doing = ""
        self.loads = 0
        self.typed_a_secret = False
        # Only a single click looks into other origins' frames. A loop could end up in an advert.
        self._in_any_frame = False
        # For the user, about a selector that may be wrong.
        self.hint = ""
        self._kinds: dict[str, Callable[[v1.BrowserAction], Awaitable[None]]] = {
            "click": self._click,
            "fill": self._fill,
            "press": self._press,
            "select": self._select,
            "scroll": self._scroll,
            "wait": self._wait,
        }

    async def perform(self, actions: Sequence[v1.BrowserAction]) -> None:
        for number, action in enumerate(actions, 1):
            self.doing, self.loads = f"action {number} ({describe(action)})", 0
            self._in_any_frame = not (action.repeat or action.times)
            await self._kinds[action.WhichOneof("kind") or ""](action)
            self._relay.require_whole()
        self.doing, self.loads, self._in_any_frame = "", 0, False

    def failure(self, cause: str, reason: "v1.Reason.ValueType" = v1.REASON_ACTION) -> FetchError:
        return FetchError(reason, f"{self.doing}: {cause}")

    async def until(
        self, function: str, argument: object, seconds: float, accept: Sequence[str] = ()
    ) -> dict[str, Any] | None:
        """Call a function of elements.js until it has no trouble. None for an accepted one."""
        began, pause = time.monotonic(), _POLL_SECONDS
        while True:
            result: dict[str, Any] | None = await self._window.call(function, argument)
            if result is None:
                # The page is between two documents.
                await asyncio.sleep(_POLL_SECONDS)
                continue
            trouble = result.get("trouble")
            seeks_frames = trouble == "missing" and function == "aim" and self._in_any_frame
            if seeks_frames and (found := await self._window.aim_in_foreign_frames(str(argument))):
                return found
            if not trouble:
                return result
            if trouble in accept:
                return None
            waited = time.monotonic() - max(began, self._relay.delayed_until)
            if trouble == "invalid" or waited > seconds:
                raise self.failure(_TROUBLES[trouble].format(result.get("detail")))
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)

    async def _use(self, function: str, argument: object, *, optional: bool) -> Any:
        """Call a function on an element. None if it is optional and does not appear."""
        if optional:
            if (found := await self.until(function, argument, self._patience, _ABSENT)) is not None:
                return found
            await self._settler.settle(THOROUGH._replace(again=0))
        return await self.until(function, argument, self._patience, _ABSENT * optional)

    async def click(self, selector: str, *, optional: bool) -> bool:
        """Click once. False if the element is optional, and is gone or stays disabled."""
        point = await self._use("aim", selector, optional=optional)
        if point is None:
            return False
        self._relay.start_round()
        self._window.cancelled_a_box = False
        await self._window.click(point["x"], point["y"])
        await self._settler.settle()
        self._relay.require_whole()
        return True

    def require_no_question(self) -> None:
        """A click that brought nothing ends a list, unless the page asked first and was told no."""
        if self._window.cancelled_a_box:
            raise self.failure("the page asks before it loads more, and Fyke cancels such boxes")

    async def note_if_unmatched(self, selector: str) -> None:
        """A list with no button may be short, or the selector may be wrong."""
        if await self.until("find", selector, 0, _ABSENT) is None:
            host = weburl.host_of(self._relay.page.url)
            self.hint = f"a page of {host} has no {selector} to click, so it was read as it stood"

    async def grew_since(self, before: object) -> bool:
        """Whether the page has shown something new. It is given more time before the no."""
        if self._settler.growth == before:
            await self._settler.settle(THOROUGH)
            self._relay.require_whole()
        return self._settler.growth != before

    def _is_enough(self, action: v1.BrowserAction) -> bool:
        """Count a load of more rows, and say whether the action asks for no more."""
        self.loads += 1
        limit = action.limit or max(action.times, MOST_LOADS)
        if self.loads > limit:
            cause = f"there was still more after {limit:,} loads; `limit` allows more"
            raise self.failure(cause, v1.REASON_ACTION_LIMIT)
        return self.loads == action.times

    async def _require_rows_kept(self, first: Pulse, rows_are_gone: RowCheck) -> None:
        last = self._settler.last
        if self._relay.captures or not (last.gone > first.gone or self._relay.navigations):
            return
        dropped = last.dropped - first.dropped
        if dropped >= max(_DROPPED_TEXTS, last.shown / 2) or await rows_are_gone():
            cause = (
                "the page drops its earlier rows as it loads more, so most would be missed;"
                " read them with `capture`, or page by `next: {click: ...}`"
            )
            raise self.failure(cause, v1.REASON_ACTION_LIMIT)

    async def _click(self, action: v1.BrowserAction) -> None:
        if not (action.repeat or action.times):
            await self.click(action.click, optional=action.optional)
            return
        first, before = self._settler.last, self._settler.growth
        rows_are_gone = await self._remember_rows() if action.repeat else None
        clicked = False
        # A list that fits on one screen has no button.
        while await self.click(action.click, optional=True):
            clicked = True
            if action.repeat and not await self.grew_since(before):
                self.require_no_question()
                break
            if self._is_enough(action):
                break
            before = self._settler.growth
        if not clicked:
            await self.note_if_unmatched(action.click)
        elif rows_are_gone:
            await self._require_rows_kept(first, rows_are_gone)

    async def _fill(self, action: v1.BrowserAction) -> None:
        page, text = self._relay.page, action.text
        if secrets.names_in(text) & page.profile.secrets.keys():
            if (origin := weburl.origin_of(page.url)) not in page.origins:
                raise self.failure(f"it types a secret, and {origin} is not a start's origin")
            text, self.typed_a_secret = secrets.fill(text, page.profile.secrets), True
        await self._set("fill", {"selector": action.fill, "text": text}, action)

    async def _select(self, action: v1.BrowserAction) -> None:
        await self._set("choose", {"selector": action.select, "value": action.value}, action)

    async def _set(self, function: str, argument: object, action: v1.BrowserAction) -> None:
        self._relay.start_round()
        if await self._use(function, argument, optional=action.optional) is not None:
            await self._settler.settle()

    async def _press(self, action: v1.BrowserAction) -> None:
        await self._window.call("begin")
        self._relay.start_round()
        try:
            await self._window.page.keyboard.press(action.press)
        except Error as error:
            if "Unknown key" not in error.message:
                raise
            raise self.failure("there is no such key") from None
        await self._settler.settle()

    async def _wait(self, action: v1.BrowserAction) -> None:
        if action.optional:
            await self._use("find", action.wait, optional=True)
        else:
            await self.until("find", action.wait, float("inf"))
        await self._settler.settle()

    async def _scroll(self, action: v1.BrowserAction) -> None:
        settler = self._settler
        first, rows_are_gone = settler.last, await self._remember_rows()
        while True:
            before, requests = settler.growth, self._relay.data_requests
            step = await self._use("scrollStep", action.container, optional=action.optional)
            if step is None:
                return
            await (settler.settle() if step["atEnd"] else settler.settle(BRIEF))
            self._relay.require_whole()
            grew = settler.growth != before if step["moved"] else await self.grew_since(before)
            if not (grew or step["moved"]):
                break
            if grew and (step["atEnd"] or self._relay.data_requests > requests):
                self._relay.start_round()
                if self._is_enough(action):
                    break
        await self._require_rows_kept(first, rows_are_gone)

"""Reads a page for a crawl while a transport still has it open."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from fyke import v1
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.streams import hints, page_states
from fyke_fetcher.streams.extractors import ExtractorPool, PendingPage
from fyke_fetcher.streams.navigation import NavigationGuard
from fyke_fetcher.streams.page_states import MOST_RESULT_BYTES, JoinedResult


class TaskReader:
    """The PageReader of one task: sends each state to an extractor, and joins the results."""

    def __init__(
        self,
        task: v1.Task,
        extractors: ExtractorPool,
        turn: Callable[[str], Awaitable[float]],
        navigation: NavigationGuard,
        *,
        charset: str,
        archives: bool,
        logs_in: bool,
    ) -> None:
        self._task = task
        self._extractors = extractors
        self._turn = turn
        self._navigation = navigation
        self._charset = charset
        self._archives = archives
        self.logs_in = logs_in
        self._joined: JoinedResult | None = None
        self._archived_bytes = 0
        self.result: v1.PageResult | None = None
        self.hint = ""
        # In a job that archives: each state after the first.
        self.later_states: list[Reply] = []

    async def extract(self, page: Reply) -> v1.PageResult:
        page.override_charset(self._charset)
        arrival: asyncio.Future[v1.PageResult] = asyncio.get_running_loop().create_future()

        def deliver(result: v1.PageResult) -> None:
            if not arrival.cancelled():
                arrival.set_result(result)

        self._extractors.send(PendingPage(self._task, page, deliver))
        return await arrival

    def is_empty(self, result: v1.PageResult) -> bool:
        return page_states.is_empty(result)

    def has_lost_rows(self, earlier: v1.PageResult, later: v1.PageResult) -> bool:
        return page_states.has_lost_rows(earlier, later)

    def keep(self, page: Reply, result: v1.PageResult) -> bool:
        self.hint = self.hint or (hints.json_hint(page, result) if page.json_replies else "")
        if self.result is None:
            self.result = result
            return True
        self._joined = self._joined or JoinedResult(self.result)
        is_new = self._joined.add(result)
        self.result = self._joined.result
        if self._archives:
            self.later_states.append(page)
            self._archived_bytes += page.size + sum(each.size for each in page.captured)
        if self._joined.size + self._archived_bytes > MOST_RESULT_BYTES:
            detail = f"the pages behind the clicks gave over {MOST_RESULT_BYTES >> 20} MiB"
            raise FetchError(v1.REASON_ACTION_LIMIT, detail)
        return is_new

    async def replay(self, states: Sequence[Reply]) -> None:
        """Read an archive's states of the page, for as long as the rules ask for the next."""
        for state in states:
            result = await self.extract(state)
            self.keep(state, result)
            if not result.HasField("click"):
                return

    async def turn(self, host: str) -> float:
        return await self._turn(host)

    async def check_navigation(self, request: OutgoingRequest) -> None:
        await self._navigation.check(request)

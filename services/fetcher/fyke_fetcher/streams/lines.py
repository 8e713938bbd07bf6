"""Tasks that wait their turn behind another, so that a connection need not wait for the caller."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from fyke.web import weburl

# The coordinator may since have heard from another fetcher that the host wants a rest.
WAIT_SECONDS = 0.25
_BROKEN_REMEMBERED = 20_000

Item = TypeVar("Item")


class LineQueues(Generic[Item]):
    """Starts the tasks of each line (one connection to a host) one at a time, in order.

    Each item that joins is either started, and must then `leave`, or returned to the caller.
    """

    def __init__(self, start: Callable[[Item], None], return_item: Callable[[Item], None]) -> None:
        self._start = start
        self._return_item = return_item
        # The lines with a request under way: its URL, and who waits behind it until when.
        self._busy: dict[int, tuple[str, deque[tuple[Item, float]]]] = {}
        self._broken: set[int] = set()
        self._sweeper: asyncio.TimerHandle | None = None

    def join(self, line: int, url: str, item: Item) -> None:
        if line in self._broken:
            self._return_item(item)
        elif busy := self._busy.get(line):
            busy[1].append((item, time.monotonic() + WAIT_SECONDS))
            self._sweeper = self._sweeper or self._sweep_later()
        else:
            self._busy[line] = (url, deque())
            self._start(item)

    def leave(self, line: int, status: int) -> None:
        """The line's request has ended, with this HTTP status or 0."""
        url, waiting = self._busy[line]
        if status in (0, 403, 429) or status >= 500:
            self._break_lines_to(weburl.host_of(url))
        elif waiting and waiting[0][1] < time.monotonic():
            self._break(line)
        if waiting:
            self._start(waiting.popleft()[0])
        else:
            del self._busy[line]

    def _break_lines_to(self, host: str) -> None:
        for line, (url, _) in self._busy.items():
            if weburl.host_of(url) == host:
                self._break(line)

    def _break(self, line: int) -> None:
        if len(self._broken) >= _BROKEN_REMEMBERED:
            self._broken.clear()
        self._broken.add(line)
        waiting = self._busy[line][1]
        while waiting:
            self._return_item(waiting.popleft()[0])

    def _sweep_later(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(WAIT_SECONDS, self._sweep)

    def _sweep(self) -> None:
        """Return the items that have waited too long, behind a page that has stalled."""
        now, self._sweeper = time.monotonic(), None
        for line, (_, waiting) in self._busy.items():
            if waiting and waiting[0][1] < now:
                self._break(line)
            elif waiting:
                self._sweeper = self._sweeper or self._sweep_later()

    def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        for _, waiting in self._busy.values():
            waiting.clear()

"""The life of a two-way stream: requests are read only while there is room for their results."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from typing import Any, Generic, TypeVar

from fyke.errors import FykeError
from fyke.runtime.rpc.batches import BATCH_BYTES, Batcher

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 64 << 20
# A message costs more than a page does, so results wait this long for half of those pending.
GATHER_SECONDS = 0.005
# While a whole batch of pages waits to be extracted, more tasks would not be done any sooner.
BUSY_GATHER_SECONDS = 0.05

Requests = TypeVar("Requests")
Result = TypeVar("Result")


class BatchStream(Generic[Requests, Result]):
    """A two-way stream of batches, with a limit on the work that is pending.

    A request is pending from `admit` until the caller has taken its result.
    """

    def __init__(self, most_pending: int) -> None:
        self.results: Batcher[Result] = Batcher()
        self.draining = False
        # The bytes of bodies that wait for something other than the caller.
        self.held_bytes = 0
        # Since when the caller has left a batch untaken.
        self.offered_at = math.inf
        self._most_pending = most_pending
        self._pending = 0
        self._all_read = False
        self._ended = False
        self._progress = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    async def accept(self, batch: Requests) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """The stream has ended: abandon all its work."""
        self._ended = True
        self._progress.set()
        for task in self._tasks:
            task.cancel()

    @property
    def overflowing(self) -> bool:
        return self.results.waiting_bytes + self.held_bytes >= MAX_WAITING_BYTES

    @property
    def charged_bytes(self) -> int:
        """What counts against the fetcher's budget."""
        return self.results.waiting_bytes + self.held_bytes

    async def room_for_results(self) -> None:
        while self.results.waiting_bytes >= MAX_WAITING_BYTES // 2 and not self._ended:
            await self.progress()

    @property
    def full(self) -> bool:
        return self._pending >= self._most_pending or self.overflowing

    async def room(self) -> None:
        while self.full:
            await self.progress()

    async def progress(self) -> None:
        self._progress.clear()
        await self._progress.wait()

    def admit(self) -> None:
        self._pending += 1

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        """End the stream, so that the caller does not wait for a result that will never come."""
        if not isinstance(error, FykeError):
            log.error("a stream failed", exc_info=error)
        self.results.close(error)

    async def _read(self, batches: AsyncIterator[Requests]) -> None:
        async for batch in batches:
            await self.accept(batch)
            await self.room()
        self._all_read = True
        if not self._pending:
            self.results.close()

    async def run(self, batches: AsyncIterator[Requests]) -> AsyncGenerator[list[Result], None]:
        self.spawn(self._read(batches))
        async for results in self.results:
            self.offered_at = time.monotonic()
            yield results
            self.offered_at = math.inf
            self._pending -= len(results)
            self._progress.set()
            if self._all_read and not self._pending:
                return
            seconds = BUSY_GATHER_SECONDS if self.held_bytes > BATCH_BYTES else GATHER_SECONDS
            await self.results.gather(lambda: self._pending // 2, seconds)

    async def drain(self) -> None:
        self.draining = True
        while self._pending and not self._ended:
            await self.progress()

"""Runs a sink, which is plain blocking code, on a thread, and feeds it from the event loop."""

import asyncio
import contextlib
import queue
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from typing import Any

from fyke import v1

Read = Callable[[int], AsyncGenerator[v1.RecordBatch, None]]
SaveCursor = Callable[[int], Awaitable[object]]
# How long a cancelled export waits for its sink to clear up. One that is stuck is left behind.
CLEAR_UP_SECONDS = 2.0
BURST_BYTES = 2**20
BURST_SECONDS = 0.25
_BATCHES_AHEAD = 2


class _Stopped(BaseException):
    """Unwinds the sink when the export is cancelled, or its source has failed."""


class RecordStream:
    """Hands a run's records from the event loop to a sink that runs on its own thread."""

    def __init__(
        self, run: v1.Run, read: Read, cursor: int = 0, save_cursor: SaveCursor | None = None
    ) -> None:
        self.run = run
        self.cursor = cursor
        self.saves_cursor = save_cursor is not None
        # Set by a sink that left an earlier file in place of an empty one.
        self.kept_earlier = False
        self._read = read
        self._save_cursor = save_cursor
        self._loop = asyncio.get_running_loop()
        self._stopped = threading.Event()
        # None marks the end of the records, or a stop.
        self._batches: queue.SimpleQueue[v1.RecordBatch | None] = queue.SimpleQueue()
        self._saved = threading.Semaphore(0)
        self._room = asyncio.Semaphore(_BATCHES_AHEAD)
        self._tasks: set[asyncio.Task[None]] = set()
        self._outcome: asyncio.Future[BaseException | None] = self._loop.create_future()

    def batches(self) -> Iterator[v1.RecordBatch]:
        """Every record, from the first. Once it has ended, it may be called again."""
        self._on_loop(self._start, self._pump)
        while batch := self._take(None):
            yield batch

    def bursts(self) -> Iterator[list[v1.RecordBatch]]:
        """Like `batches`, in groups gathered for a moment, for a sink whose writes are costly."""
        self._on_loop(self._start, self._pump)
        while batch := self._take(None):
            burst, size, deadline = [batch], len(batch.jsonl), time.monotonic() + BURST_SECONDS
            with contextlib.suppress(queue.Empty):
                while size < BURST_BYTES and (batch := self._take(deadline)):
                    burst.append(batch)
                    size += len(batch.jsonl)
            yield burst
            if batch is None:
                return

    def _take(self, deadline: float | None) -> v1.RecordBatch | None:
        batch = self._batches.get(timeout=deadline and max(0, deadline - time.monotonic()))
        self.pause(0)
        if batch:
            self._on_loop(self._room.release)
        return batch

    def save(self, cursor: int) -> None:
        """Have `cursor` given to the next attempt, if the caller keeps one."""

        async def save_and_tell() -> None:
            if self._save_cursor:
                await self._save_cursor(cursor)
            self._saved.release()

        self._on_loop(self._start, save_and_tell)
        self._saved.acquire()
        self.pause(0)

    def pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise _Stopped

    async def serve(self, sink: Callable[[], None]) -> None:
        """Run the sink to its end. An error of the source stops it, and is raised as it is."""
        ended = asyncio.Event()

        def work() -> None:
            error = None
            try:
                sink()
            except BaseException as raised:
                error = raised
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(ended.set)
                self._loop.call_soon_threadsafe(self._settle, error)

        threading.Thread(target=work, name="fyke-sink", daemon=True).start()
        try:
            error = await self._outcome
        finally:
            self._stop()
            clearing = asyncio.create_task(self._clear_up(ended))
            try:
                await asyncio.shield(clearing)
            finally:
                # An export that has failed may be cancelled too, by the failure of another.
                await clearing
        if error:
            raise error

    def _stop(self) -> None:
        self._stopped.set()
        self._batches.put(None)
        self._saved.release()
        for task in self._tasks:
            task.cancel()

    async def _clear_up(self, ended: asyncio.Event) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), CLEAR_UP_SECONDS)

    def _on_loop(self, function: Callable[..., object], *arguments: object) -> None:
        self.pause(0)
        self._loop.call_soon_threadsafe(function, *arguments)

    def _start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if not self._stopped.is_set():
            task = asyncio.create_task(work())
            self._tasks.add(task)
            task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if error := (asyncio.CancelledError() if task.cancelled() else task.exception()):
            self._settle(error)

    def _settle(self, error: BaseException | None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(error)

    async def _pump(self) -> None:
        async with contextlib.aclosing(self._read(0)) as stream:
            async for batch in stream:
                if batch.count:
                    await self._room.acquire()
                    self._batches.put(batch)
        self._batches.put(None)

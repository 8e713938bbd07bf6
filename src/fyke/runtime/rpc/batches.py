"""Turns single items into the batches of a stream."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import ClassVar, Generic, Self, TypeVar

BATCH_BYTES = 1 << 20

Item = TypeVar("Item")


class Batcher(Generic[Item]):
    """A queue that gives its items in batches: whatever is waiting, up to about 1 MB."""

    # The least time between two batches that are not full. A served process sets it, because a
    # message over the network costs more CPU than a page does. A lone item is never held back.
    pace_seconds: ClassVar[float] = 0

    def __init__(self) -> None:
        self._items: deque[tuple[Item, int]] = deque()
        self._ready = asyncio.Event()
        self._closed = False
        self._error: BaseException | None = None
        self._next_due = 0.0
        self._wanted = 0
        self.waiting_bytes = 0

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: Item, size: int = 0) -> None:
        self._items.append((item, size))
        self.waiting_bytes += size
        if len(self._items) >= self._wanted or self.waiting_bytes >= BATCH_BYTES:
            self._ready.set()

    async def gather(self, wanted: Callable[[], int], seconds: float) -> None:
        """Once there is an item, wait a moment for there to be as many as are then wanted."""
        await self._first()
        count = wanted()
        if len(self._items) < count and self.waiting_bytes < BATCH_BYTES and not self._closed:
            self._wanted = count
            self._ready.clear()
            timer = asyncio.get_running_loop().call_later(seconds, self._ready.set)
            await self._ready.wait()
            timer.cancel()
            self._wanted = 0

    async def _first(self) -> None:
        while not (self._items or self._closed):
            self._ready.clear()
            await self._ready.wait()

    def close(self, error: BaseException | None = None) -> None:
        """End the iteration, or raise `error` in it, after the items that are waiting."""
        self._closed = True
        self._error = self._error or error
        self._ready.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> list[Item]:
        await self._first()
        if not self._items:
            raise self._error or StopAsyncIteration
        if self.pace_seconds:
            if (
                self.waiting_bytes < BATCH_BYTES
                and (early := self._next_due - time.monotonic()) > 0
            ):
                await asyncio.sleep(early)
            self._next_due = time.monotonic() + self.pace_seconds
        batch, total = [], 0
        while self._items and total < BATCH_BYTES:
            item, size = self._items.popleft()
            batch.append(item)
            total += size
        self.waiting_bytes -= total
        return batch

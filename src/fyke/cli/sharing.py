"""Shares a list of work between copies of this process, to use every core."""

import asyncio
import contextlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import BinaryIO, Generic, NoReturn, TypeVar

# A copy costs about as much as this many pages.
MIN_ITEMS_EACH = 12

Item = TypeVar("Item")
Result = TypeVar("Result")


class Shared(Generic[Item, Result]):
    """`work` must wait for nothing that another event loop owns, and give what pickle takes."""

    def __init__(
        self, work: Callable[[Item], Awaitable[Result]], items: Sequence[Item], sizes: Sequence[int]
    ) -> None:
        self._work = work
        self._items = items
        self._copies: dict[int, BinaryIO] = {}
        # By an item's position, where its result comes from. This process does any others.
        self._readers: dict[int, BinaryIO] = {}
        if (count := _processes_for(len(items))) < 2:
            return
        shares: list[list[int]] = [[] for _ in range(count)]
        loads = [0] * count
        for position, size in enumerate(sizes):
            lightest = loads.index(min(loads))
            shares[lightest].append(position)
            loads[lightest] += size + 1
        with contextlib.suppress(OSError):
            for share in shares:
                self._readers |= dict.fromkeys(share, self._fork([items[each] for each in share]))

    def _fork(self, items: Sequence[Item]) -> BinaryIO:
        ours, theirs = os.pipe()
        reader = os.fdopen(ours, "rb")
        with os.fdopen(theirs, "wb") as writer:
            if not (pid := os.fork()):
                self._be_copy(items, writer, [reader, *self._copies.values()])
        self._copies[pid] = reader
        return reader

    def _be_copy(self, items: Sequence[Item], to: BinaryIO, readers: list[BinaryIO]) -> NoReturn:
        async def answer() -> None:
            for item in items:
                pickle.dump(await self._work(item), to)
                to.flush()

        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            # So that writing fails once the parent has gone.
            for reader in readers:
                reader.close()
            asyncio.run(answer())
        finally:
            os._exit(0)

    async def results(self) -> AsyncGenerator[Result, None]:
        """In the items' order. What a copy fails to do is done here, where its error is seen."""
        for position, item in enumerate(self._items):
            try:
                result: Result = pickle.load(self._readers[position])
            except (KeyError, EOFError, pickle.UnpicklingError):
                result = await self._work(item)
            yield result

    def close(self) -> None:
        for pid, reader in self._copies.items():
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            reader.close()


def _processes_for(items: int) -> int:
    # A copy of a thread's lock would hang, and macOS's system libraries do not survive a fork.
    if items < 2 * MIN_ITEMS_EACH or sys.platform != "linux" or threading.active_count() > 1:
        return 1
    from fyke.hosting.processes import worker_count

    return min(worker_count(), items // MIN_ITEMS_EACH)

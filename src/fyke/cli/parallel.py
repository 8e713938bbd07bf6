"""Shares a list of work between copies of this process, to use every core."""

import asyncio
import contextlib
import pickle
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import IO, BinaryIO, Generic, TypeVar

from fyke.runtime.processes import CAN_FORK, ForkedProcess, become_child

# A copy costs about as much as this many pages.
MIN_ITEMS_EACH = 12

Item = TypeVar("Item")
Result = TypeVar("Result")


class ParallelMap(Generic[Item, Result]):
    """Applies `work` to each item, in forked copies of this process.

    `work` must wait for nothing that another event loop owns, and return what pickle takes.
    """

    def __init__(
        self, work: Callable[[Item], Awaitable[Result]], items: Sequence[Item], sizes: Sequence[int]
    ) -> None:
        self._work = work
        self._items = items
        self._copies: list[ForkedProcess] = []
        # By an item's position, where its result comes from. This process does any others.
        self._readers: dict[int, IO[bytes]] = {}
        if (count := _processes_for(len(items))) < 2:
            return
        shares: list[list[int]] = [[] for _ in range(count)]
        loads = [0] * count
        # The largest first, so that the small ones even the shares out.
        for position, size in sorted(enumerate(sizes), key=lambda each: -each[1]):
            lightest = loads.index(min(loads))
            shares[lightest].append(position)
            loads[lightest] += size + 1
        with contextlib.suppress(OSError):
            for share in map(sorted, shares):
                self._readers |= dict.fromkeys(share, self._fork([items[each] for each in share]))

    def _fork(self, items: Sequence[Item]) -> IO[bytes]:
        async def answer(to_parent: BinaryIO) -> None:
            for item in items:
                pickle.dump(await self._work(item), to_parent)
                to_parent.flush()

        def main() -> None:
            with contextlib.suppress(Exception):
                asyncio.run(answer(become_child()))

        self._copies.append(ForkedProcess(main))
        return self._copies[-1].stdout

    async def results(self) -> AsyncGenerator[Result, None]:
        """Yield the results in order. What a copy fails to do is done here, to show its error."""
        for position, item in enumerate(self._items):
            try:
                result: Result = pickle.load(self._readers[position])
            except (KeyError, EOFError, pickle.UnpicklingError):
                result = await self._work(item)
            yield result

    def close(self) -> None:
        for copy in self._copies:
            copy.kill()
            copy.wait()
            copy.stdin.close()
            copy.stdout.close()


def _processes_for(items: int) -> int:
    if items < 2 * MIN_ITEMS_EACH or not CAN_FORK or threading.active_count() > 1:
        return 1
    from fyke.hosting.processes import worker_count

    return min(worker_count(), items // MIN_ITEMS_EACH)

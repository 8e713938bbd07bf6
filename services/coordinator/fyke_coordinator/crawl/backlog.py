"""One limit on the results that wait in a coordinator's memory for their commit."""

import asyncio

MAX_BACKLOG_BYTES = 32 << 20


class Backlog:
    """Counts the bytes that all runs have yet to commit. While it is full, no fetcher is read."""

    def __init__(self) -> None:
        self._bytes = 0
        self._shrunk = asyncio.Event()

    def add(self, size: int) -> None:
        """Count bytes in or, with a negative size, out."""
        self._bytes += size
        if size < 0:
            self._shrunk.set()

    async def room(self) -> None:
        while self._bytes >= MAX_BACKLOG_BYTES:
            self._shrunk.clear()
            await self._shrunk.wait()

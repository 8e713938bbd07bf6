"""Lets callers send their large pages one at a time, so that memory does not grow with callers."""

import asyncio
import itertools

# A caller that has frozen holds up the others for no longer than this.
TURN_SECONDS = 10.0


class LargePageTurns:
    """Gives out numbered turns in the order of asking."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._numbers = itertools.count(1)
        self._current = 0

    async def take(self) -> int:
        await self._lock.acquire()
        self._current = next(self._numbers)
        asyncio.get_running_loop().call_later(TURN_SECONDS, self.end, self._current)
        return self._current

    def end(self, turn: int) -> None:
        """A turn that has already ended is ignored."""
        if turn == self._current:
            self._current = 0
            self._lock.release()

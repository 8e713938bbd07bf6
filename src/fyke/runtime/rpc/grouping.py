"""Lets the calls of a busy method run in groups."""

import asyncio
import math
import time

MAX_GROUP = 32
# A group waits while it gains this many calls at each check, as it does if calls are queueing.
CALLS_PER_CHECK = 4
CHECK_SECONDS = 0.002
# Groups stop growing for a while once they have outgrown the calls in flight. A busy machine can
# look like that, so the rest is short at first, and doubles each time that the same size fails.
MIN_REST_SECONDS = 0.01
MAX_REST_SECONDS = 1.0
# A call that comes this long after the one before has no others to wait for.
IDLE_SECONDS = 0.1


class CallGrouper:
    """Holds calls that come in quick succession, and lets a group of them go on together.

    gRPC hands over one call at a time, however many are waiting. If each ran at once, gRPC's code
    and the service's would keep pushing each other out of the processor's cache, and no system
    call would serve more than one.

    Groups double in size while they fill. Once they outgrow the calls in flight they shrink to at
    most half of those, so that a caller can work on one group while the service works on another.
    """

    def __init__(self) -> None:
        self._size = 1
        self._held = 0
        self._released = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._unfilled_size = 0
        self._rest = MIN_REST_SECONDS
        self._rests_until = -math.inf
        self._last_call = -math.inf

    async def wait(self) -> None:
        """Return when this call's group is full, or has stopped filling."""
        now = time.monotonic()
        if not self._held and now - self._last_call > IDLE_SECONDS:
            self._size = 1
        self._last_call = now
        self._held += 1
        released = self._released
        if self._held == self._size:
            if self._size >= self._unfilled_size:
                self._rest = MIN_REST_SECONDS
            if now >= self._rests_until:
                self._size = min(2 * self._size, MAX_GROUP)
            self._release()
        elif not self._timer:
            self._check(expected=0)
        await released.wait()

    def _check(self, expected: int) -> None:
        if self._held >= expected:
            self._timer = asyncio.get_running_loop().call_later(
                CHECK_SECONDS, self._check, self._held + CALLS_PER_CHECK
            )
        else:
            self._shrink()
            self._release()

    def _shrink(self) -> None:
        if self._held < self._size // 2:
            # More than these have filled a group before, so the calls have only paused.
            self._size //= 2
            return
        self._unfilled_size, self._size = self._size, max(self._size // 4, 1)
        self._rests_until = time.monotonic() + self._rest
        self._rest = min(2 * self._rest, MAX_REST_SECONDS)

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._released.set()
        self._held, self._released, self._timer = 0, asyncio.Event(), None

"""Waits until a page has finished what it was doing."""

import asyncio
import time
from typing import NamedTuple

from fyke_fetcher.transports.browser.relay import RequestRelay
from fyke_fetcher.transports.browser.window import BrowserWindow

# A page that is still busy after this long, but for requests that count, is taken as it stands.
MOST_SETTLING_SECONDS = 10.0
_LONGEST_POLL_SECONDS = 0.1


class Patience(NamedTuple):
    """How long to wait for what a page has planned, in seconds."""

    # For a timer that is set once: its longest delay.
    once: float
    # For timers that repeat, and for other endless work: how long after the last progress.
    again: float


USUAL = Patience(3.0, 0.5)
# Before concluding that a list has ended.
THOROUGH = Patience(5.0, 1.5)
# Between the steps of a scroll.
BRIEF = Patience(1.0, 0.0)


class Pulse(NamedTuple):
    """What activity.js reports after a frame."""

    loading: bool = True
    changed: bool = False
    messaged: bool = False
    opaque: bool = False
    # Seconds: the shortest timer that is set once, and the next run of one that repeats.
    once: float = 0
    again: float = 0
    # As `again`, for those that the last action has started, as a fade or a poll for its result.
    started: float = 0
    # Rises whenever the page shows something new.
    growth: int = 0
    # How many texts the page has, how many have left it, and how many of those were no counters.
    shown: int = 0
    gone: int = 0
    dropped: int = 0

    def is_busy(self, since_progress: float, patience: Patience) -> bool:
        if self.loading or self.once <= patience.once:
            return True
        if since_progress + (0 if self.messaged else max(self.started, 0)) < patience.once:
            return True
        left = patience.again - since_progress
        return left > 0 and (self.changed or self.opaque or self.again <= left)


class Settler:
    """Watches one page's timers, requests and changes."""

    def __init__(self, window: BrowserWindow, relay: RequestRelay, timeout: float) -> None:
        self._window = window
        self._relay = relay
        self._longest = min(MOST_SETTLING_SECONDS, timeout / 2)
        self.last = Pulse()

    @property
    def growth(self) -> tuple[int, int]:
        """Changes whenever the page shows something that it had not shown."""
        return self._relay.navigations, self.last.growth

    async def settle(self, patience: Patience = USUAL, *, loading: bool = False) -> None:
        """Wait until the page is idle. After an action, its requests are waited for to the end."""
        relay = self._relay
        began = progress_at = time.monotonic()
        seen, pulses = (self.growth, relay.ended), 0
        while True:
            if relay.in_flight:
                await relay.wait(_LONGEST_POLL_SECONDS)
            else:
                self.last = Pulse(**await self._window.call("pulse") or {})
                pulses += 1
            now = time.monotonic()
            if seen != (self.growth, relay.ended):
                # What a reply sets off may need a frame to show.
                pulses = pulses if seen[1] == relay.ended else 0
                seen, progress_at = (self.growth, relay.ended), now
            busy = relay.in_flight or self._window.expects_request(now)
            if not (busy or pulses < 2 or self.last.is_busy(now - progress_at, patience)):
                return
            if now - max(began, relay.delayed_until) > self._longest:
                if loading:
                    relay.ignore_in_flight()
                if not relay.in_flight:
                    return
            if pulses > 3:
                await asyncio.sleep(min(pulses / 200, _LONGEST_POLL_SECONDS))

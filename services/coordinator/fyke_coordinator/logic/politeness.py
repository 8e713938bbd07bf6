"""How hard one host may be asked, and how that follows its answers."""

import math
from typing import NamedTuple

from fyke import v1

# Refusals in a row after which the host is paused and only probed.
BLOCKED_AFTER = 20
# Pauses of 1, 2, 4... seconds before giving up. A host that has answered before gets more.
PROBES_OF_A_STRANGER = 4
PROBES = 10
MAX_PAUSE_SECONDS = 60.0
# A host that asks for more is given up on, for this long.
MAX_RETRY_AFTER_SECONDS = 3600.0
# Having given up, the host's URLs fail at once for this long.
GIVEN_UP_SECONDS = 60.0

_FIRST_PENALTY_SECONDS = 0.02
_MAX_PENALTY_SECONDS = 10.0
_SLOW_SECONDS = 0.5
_QUICK_SECONDS = 0.1
_REFUSALS = (v1.REASON_CONNECTION, v1.REASON_DNS, v1.REASON_TIMEOUT, v1.REASON_BAD_PAGE)


class HostPause(NamedTuple):
    """A wait that a host asked for with Retry-After."""

    seconds: float
    # If it asked for more than can be waited: the reason with which its URLs fail meanwhile.
    refusal: str = ""


class Slot:
    """One host's pace, shared by every job and fetcher. Times are seconds on any steady clock."""

    def __init__(self) -> None:
        self.in_flight = 0
        # The longest that any run on this host obeys.
        self.crawl_delay = 0.0
        self._crawl_delays: dict[int, float] = {}
        self.last_refusal = ""
        self._limits: dict[int, tuple[int, float]] = {}
        self._connections = 1
        self._interval = 0.0
        self._window = math.inf
        self._penalty = 0.0
        self._last_start = -math.inf
        self._waived_after: float | None = None
        self._paused_until = -math.inf
        self._slowed_at = -math.inf
        self._given_up_until = -math.inf
        self._latency = 0.0
        self._best_latency = math.inf
        self._refusals = 0
        self._probes = 0
        self._has_answered = False
        self._answers_in_a_row = 0

    def limit(self, run: int, connections: int, interval: float) -> None:
        """The strictest of the runs that use the host sets its limits."""
        self._limits[run] = (connections, interval)
        self._apply_limits()

    def obey_crawl_delay(self, run: int, seconds: float) -> None:
        if seconds != self._crawl_delays.get(run, 0):
            self._crawl_delays[run] = seconds
            self.crawl_delay = max(self._crawl_delays.values())

    def release(self, run: int) -> None:
        if self._crawl_delays.pop(run, None):
            self.crawl_delay = max(self._crawl_delays.values(), default=0)
        if self._limits.pop(run, None) and self._limits:
            self._apply_limits()

    def _apply_limits(self) -> None:
        self._connections = min(connections for connections, _ in self._limits.values())
        self._interval = max(interval for _, interval in self._limits.values())
        self._waived_after = None

    def waive_interval(self, started: float) -> None:
        """Let the next request follow the one made at `started` without the job's interval.

        A Crawl-delay or a slow-down still holds, and so does the interval if the host refused
        the request or has other runs on it.
        """
        if len(self._limits) == 1 and not self._refusals:
            self._waived_after = started

    @property
    def blocked(self) -> bool:
        return self._refusals >= BLOCKED_AFTER

    def given_up(self, now: float) -> bool:
        return now < self._given_up_until

    def is_steady(self, now: float) -> bool:
        """Whether each request may follow the last on its connection with no decision between.

        That takes a quick host that has lately answered everything, and no gap to keep.
        """
        return (
            self._answers_in_a_row >= 2 * self._connections
            and self._latency < _QUICK_SECONDS
            and now >= self._paused_until
            and not (self._interval or self.crawl_delay or self._penalty)
            and self.in_flight <= self._connections <= self._window
            and len(self._limits) == 1
        )

    @property
    def gap(self) -> float:
        """The least time between the starts of two requests."""
        return max(self._interval, self.crawl_delay, self._penalty)

    def next_start(self) -> float:
        """When the next request may start; infinity until one in flight has ended."""
        busy = self.in_flight
        if busy and (busy >= self._connections or busy + 1 > self._window or self.blocked):
            return math.inf
        waived = self._last_start == self._waived_after
        gap = max(self.crawl_delay, self._penalty) if waived else self.gap
        return max(self._last_start + gap, self._paused_until)

    def start(self, now: float) -> None:
        self.in_flight += 1
        self._last_start = now

    def book(self, now: float, interval: float) -> float:
        """Count a rendered page's own request, and give the seconds that it must wait.

        `interval` is that of the page's job, which may not be crawling this host itself.
        """
        gap = max(interval, self._interval, self.crawl_delay, self._penalty)
        # The page holds a browser's tab meanwhile.
        paused_until = min(self._paused_until, now + MAX_PAUSE_SECONDS)
        self._last_start = max(now, self._last_start + gap, paused_until)
        return self._last_start - now

    def pause(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)

    def obey(self, pause: HostPause, now: float) -> None:
        if pause.refusal:
            self.last_refusal = pause.refusal
            self._given_up_until = max(self._given_up_until, now + pause.seconds)
        else:
            self.pause(now + pause.seconds)

    def end(self) -> None:
        """A connection that `start` took is free again."""
        self.in_flight -= 1

    def hear(self, outcome: v1.Outcome, started: float, now: float) -> HostPause | None:
        """Adjust the pace to a reply. Gives the pause that it asked for, which is now in force."""
        status, reason = outcome.status, outcome.problem.reason
        if status in (429, 503):
            self._slow_down(started, now, spacing=True)
        asks_to_wait = status >= 500 and outcome.retry_after_seconds
        if status in (403, 429, 503) or reason in _REFUSALS or asks_to_wait:
            self.last_refusal = outcome.problem.detail or f"HTTP {status}"
            return self._refuse(outcome.retry_after_seconds, started, now)
        if status:
            self._refusals = self._probes = 0
            self._has_answered = True
            self._answers_in_a_row += 1
            self._speed_up(outcome.latency_seconds, started, now)
        return None

    def _refuse(self, retry_after: float, started: float, now: float) -> HostPause | None:
        self._refusals += 1
        self._answers_in_a_row = 0
        if retry_after > MAX_RETRY_AFTER_SECONDS:
            refusal = f"{self.last_refusal}, Retry-After {retry_after:.0f} seconds"
            self.obey(pause := HostPause(MAX_RETRY_AFTER_SECONDS, refusal), now)
            return pause
        # Requests that were already under way when the pause began are not probes.
        if self.blocked and (not self._probes or started >= self._paused_until):
            if self._probes >= (PROBES if self._has_answered else PROBES_OF_A_STRANGER):
                self._given_up_until = now + GIVEN_UP_SECONDS
            self.pause(now + min(2.0**self._probes, MAX_PAUSE_SECONDS))
            self._probes = min(self._probes + 1, PROBES)
        self.pause(now + retry_after)
        return HostPause(retry_after) if retry_after else None

    def _slow_down(self, started: float, now: float, *, spacing: bool) -> None:
        # Once for each round of requests, however many of them complain.
        if started <= self._slowed_at:
            return
        self._slowed_at = now
        self._window = max(1.0, min(self._window, self._connections) / 2)
        if spacing:
            gap = max(self._penalty, self._interval, _FIRST_PENALTY_SECONDS / 2)
            self._penalty = min(2 * gap, _MAX_PENALTY_SECONDS)

    def _speed_up(self, latency: float, started: float, now: float) -> None:
        self._latency += (latency - self._latency) * (0.2 if self._latency else 1)
        # The best rises slowly, so that a lasting change becomes the new normal.
        self._best_latency *= 1.02
        if self._latency < self._best_latency:
            self._best_latency = self._latency if self._latency > 0.001 else 0.001
        if self._latency > _SLOW_SECONDS and self._latency > 4 * self._best_latency:
            self._slow_down(started, now, spacing=False)
        elif self._window < self._connections:
            self._window += 1 / self._window
        if self._penalty:
            self._penalty *= 0.5 if self._penalty > 1 else 0.95 if self._penalty > 0.001 else 0

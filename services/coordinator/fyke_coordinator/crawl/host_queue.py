"""One run's leased tasks for one host."""

import asyncio
import itertools
import math
import time
from collections import deque
from collections.abc import Callable

from fyke import v1
from fyke.web.request_options import method_of
from fyke_coordinator.crawl.fetchers import FetcherConnection, FetcherPool, Reservation
from fyke_coordinator.crawl.pipelines import HostPipelines, Pipeline
from fyke_coordinator.crawl.queued import QueuedRequest
from fyke_coordinator.logic.politeness import Slot
from fyke_coordinator.store.tasks import Task

_RETURNED_PAUSE_SECONDS = 0.2


class HostQueue:
    """The requests that wait for one host, and the connections that its others are using.

    It calls `on_ready` when its first request may be able to go, and not again until `take_turn`.
    """

    def __init__(
        self, name: str, slot: Slot, fetchers: FetcherPool, on_ready: Callable[["HostQueue"], None]
    ) -> None:
        self.name = name
        self.slot = slot
        self.reservation = Reservation(fetchers)
        # How many requests it has sent, by which it takes turns among egress IPs.
        self.sent = 0
        # The latest page that the host gave, and that is safe to ask for again. A commit may be
        # changing it, so only `frozen` may be read, and not `spec`.
        self.good_page: Task | None = None
        # When it last took a connection, and whether it waits only for the host's gap to pass.
        self.last_start = -math.inf
        self.awaits_gap = False
        self._waiting: deque[QueuedRequest] = deque()
        self._pipelines = HostPipelines()
        self._on_ready = on_ready
        self._ready = False
        self._timer: asyncio.TimerHandle | None = None
        self._last_active = time.monotonic()
        self._returned_since = math.inf

    @property
    def held(self) -> int:
        """Tasks that are leased and not yet requested."""
        return len(self._waiting) + self._pipelines.followers

    @property
    def in_flight(self) -> int:
        return self._pipelines.in_use

    def idle_seconds(self, now: float) -> float:
        return 0 if self._waiting or self._pipelines.in_use else now - self._last_active

    def append(self, request: QueuedRequest) -> None:
        self._waiting.append(request)
        if len(self._waiting) == 1:
            self.wake()

    def put_first(self, request: QueuedRequest) -> None:
        self._waiting.appendleft(request)

    def put_back(self, request: QueuedRequest) -> None:
        """Queue it first, but behind a request for robots.txt, whose answer it may need."""
        own = itertools.takewhile(lambda each: each.report_to, self._waiting)
        self._waiting.insert(sum(1 for _ in own), request)

    def take_turn(self) -> None:
        self._ready = self.awaits_gap = False

    def first(self) -> QueuedRequest | None:
        """It stays in the queue until `pop`."""
        return self._waiting[0] if self._waiting else None

    def pop(self) -> QueuedRequest:
        request = self._waiting.popleft()
        if not self._ready:
            self.wake()
        return request

    def wake(self) -> None:
        if self._waiting and not self._ready:
            self._ready = True
            self._on_ready(self)

    def wake_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(max(seconds, 0.001), self.wake)

    def wait_for_gap(self, seconds: float) -> None:
        self.awaits_gap = True
        self.wake_in(seconds)

    def start(self, fetcher: FetcherConnection, number: int, now: float) -> Pipeline:
        """Take one of the host's connections for a request."""
        self.sent += 1
        self.last_start = now
        self.slot.start(now)
        return self._pipelines.start(fetcher, number)

    def follow(self, fetcher: FetcherConnection) -> Pipeline | None:
        """Place a request behind one that this fetcher has, if there is room."""
        pipeline = self._pipelines.follow(fetcher)
        self.sent += pipeline is not None
        return pipeline

    def end(self, pipeline: Pipeline, now: float, *, answered: bool) -> bool:
        """Note that a request has come back, and say whether that frees its connection."""
        self._last_active = now
        if answered:
            self._returned_since = math.inf
        freed = self._pipelines.leave(pipeline, answered=answered)
        if freed:
            self.slot.end()
        return freed

    def note_returned(self, now: float) -> float:
        """Pause after a fetcher gave a task back. Gives the seconds for which they have done so."""
        self.slot.pause(now + _RETURNED_PAUSE_SECONDS)
        self._returned_since = min(self._returned_since, now)
        return now - self._returned_since

    def note_success(self, request: QueuedRequest, outcome: v1.Outcome) -> None:
        spec = request.spec
        is_get = not spec.request or method_of(spec.request) == "GET"
        if is_get and outcome.status == 200 and not spec.kind:
            self.good_page = request.task

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self.reservation.cancel()
        self._waiting.clear()

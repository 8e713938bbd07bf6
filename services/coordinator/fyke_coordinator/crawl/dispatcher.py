"""What a coordinator's runs share: the fetchers, each host's slot, and the turns to send."""

import asyncio
import itertools
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable

from fyke import v1
from fyke.runtime.peers import Peers
from fyke_coordinator.crawl.fetchers import FetcherPool
from fyke_coordinator.crawl.host_queue import HostQueue
from fyke_coordinator.logic.policy import DEFAULT_RATE
from fyke_coordinator.logic.politeness import Slot

IDLE_HOSTS_REMEMBERED = 20_000
# With less of its lease left than this, a coordinator starts nothing.
LEASE_MARGIN_SECONDS = 1.0


class Dispatcher:
    """Gives each run its turn to send requests, and then passes them to the fetchers in batches."""

    def __init__(self, peers: Peers, local_egress: str) -> None:
        self.fetchers = FetcherPool(peers, local_egress, self._wake_starved, self._book_turn)
        # Names for leases, pipelines and plans that no other run of this process uses.
        self.next_number: Callable[[], int] = itertools.count(1).__next__
        self._turns: list[Callable[[float], None]] = []
        self._owns_until = -math.inf
        # The queues that found no fetcher.
        self._starved: set[HostQueue] = set()
        self._busy: dict[str, Slot] = {}
        self._idle: OrderedDict[str, Slot] = OrderedDict()
        self._queues: dict[Slot, list[HostQueue]] = {}
        # The slots whose queues are to be woken, in order.
        self._changed: dict[Slot, None] = {}
        self._scheduled = False

    def own_hosts_until(self, deadline: float) -> None:
        """Note until when, on the steady clock, this coordinator is sure to own its hosts."""
        self._owns_until = deadline
        self.schedule()

    def add_run(self, take_turn: Callable[[float], None]) -> None:
        self._turns.append(take_turn)

    def remove_run(self, take_turn: Callable[[float], None]) -> None:
        self._turns.remove(take_turn)

    def open_queue(
        self, host: str, slot_name: str, on_ready: Callable[[HostQueue], None]
    ) -> HostQueue:
        """A new queue, which shares its slot with every other of the same `slot_name`."""
        slot = self._busy.get(slot_name) or self._idle.pop(slot_name, None) or Slot()
        self._busy[slot_name] = slot
        queue = HostQueue(host, slot, self.fetchers, on_ready)
        self._queues.setdefault(slot, []).append(queue)
        return queue

    def close_queue(self, queue: HostQueue, slot_name: str) -> None:
        queue.close()
        self._starved.discard(queue)
        sharing = self._queues[queue.slot]
        sharing.remove(queue)
        if not sharing:
            del self._queues[queue.slot]
            self._idle[slot_name] = self._busy.pop(slot_name)
            if len(self._idle) > IDLE_HOSTS_REMEMBERED:
                self._idle.popitem(last=False)

    def _book_turn(self, turn: v1.TurnRequest) -> float:
        slot = self._busy.get(turn.host) or self._idle.setdefault(turn.host, Slot())
        if len(self._idle) > IDLE_HOSTS_REMEMBERED:
            self._idle.popitem(last=False)
        rate = turn.rate if turn.HasField("rate") else DEFAULT_RATE
        return slot.book(time.monotonic(), 1 / rate if rate else 0)

    def wake_queues_of(self, slot: Slot) -> None:
        """Wake them once the present batch of events has been taken in."""
        if slot not in self._changed:
            self._changed[slot] = None
            self.schedule()

    def is_anothers_turn(self, queue: HostQueue) -> bool:
        """Whether another run has waited longer for the gap between the host's requests."""
        sharing = self._queues[queue.slot]
        return len(sharing) > 1 and any(
            other.awaits_gap and other.last_start < queue.last_start for other in sharing
        )

    def wait_for_fetcher(self, queue: HostQueue) -> None:
        """Wake the queue at the next change among the fetchers."""
        self._starved.add(queue)

    def any_waits_for_fetcher(self, queues: Iterable[HostQueue]) -> bool:
        return not self._starved.isdisjoint(queues)

    def _wake_starved(self) -> None:
        for queue in self._starved:
            queue.wake()
        self._starved.clear()

    def schedule(self) -> None:
        """Dispatch once the present batch of events has been taken in."""
        if not self._scheduled:
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        now = time.monotonic()
        left = self._owns_until - now
        changed, self._changed = self._changed, {}
        try:
            for slot in changed:
                for queue in self._queues.get(slot, ()):
                    queue.wake()
            for take_turn in self._turns if left > LEASE_MARGIN_SECONDS else ():
                take_turn(now)
        finally:
            self._scheduled = False
        # Runs that share a host take turns at its connections.
        self._turns = self._turns[1:] + self._turns[:1]
        for connection in self.fetchers.connections.values():
            # Read again: this process may have been frozen since.
            connection.send(self._owns_until - time.monotonic() if left < math.inf else None)

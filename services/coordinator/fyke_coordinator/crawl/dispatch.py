"""Sends leased tasks to fetchers, as fast as each host's politeness allows and in fair turns."""

from __future__ import annotations

import asyncio
import itertools
import math
import time
from collections import OrderedDict
from typing import TYPE_CHECKING

from fyke.runtime.peers import Peers
from fyke_coordinator.crawl.fetchers import Fetchers
from fyke_coordinator.logic.politeness import Slot

if TYPE_CHECKING:
    from fyke_coordinator.crawl.crawl import Crawl
    from fyke_coordinator.crawl.lane import Lane

IDLE_HOSTS_REMEMBERED = 20_000
# With less of its lease left than this, a coordinator starts nothing.
LEASE_MARGIN_SECONDS = 1.0


class Host(Slot):
    """A host's slot, and the lanes of the runs that share it."""

    def __init__(self) -> None:
        super().__init__()
        self.lanes: list[Lane] = []


class Dispatcher:
    def __init__(self, peers: Peers, local_egress: str) -> None:
        self.fetchers = Fetchers(peers, local_egress, self.wake_starved)
        self.crawls: list[Crawl] = []
        self.numbers = itertools.count(1)
        # On the steady clock: until when this coordinator is sure to own its hosts.
        self.owns_until = -math.inf
        # The lanes that found no fetcher.
        self.starved: set[Lane] = set()
        self._busy: dict[str, Host] = {}
        self._idle: OrderedDict[str, Host] = OrderedDict()
        self._scheduled = False

    def join(self, name: str, lane: Lane) -> Host:
        host = self._busy.get(name) or self._idle.pop(name, None) or Host()
        self._busy[name] = host
        host.lanes.append(lane)
        return host

    def leave(self, name: str, lane: Lane) -> None:
        self.starved.discard(lane)
        host = self._busy[name]
        host.lanes.remove(lane)
        if not host.lanes:
            self._idle[name] = self._busy.pop(name)
            if len(self._idle) > IDLE_HOSTS_REMEMBERED:
                self._idle.popitem(last=False)

    def wake_starved(self) -> None:
        for lane in self.starved:
            lane.wake()
        self.starved.clear()

    def schedule(self) -> None:
        """Dispatch once the present batch of events has been taken in."""
        if not self._scheduled:
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        now = time.monotonic()
        left = self.owns_until - now
        try:
            for crawl in self.crawls if left > LEASE_MARGIN_SECONDS else ():
                ready = crawl.ready
                while ready and crawl.may_send():
                    ready.popleft().advance(now)
        finally:
            self._scheduled = False
        # Runs that share a host take turns at its connections.
        self.crawls = self.crawls[1:] + self.crawls[:1]
        for connection in self.fetchers.connections.values():
            # Read again: this process may have been frozen since.
            connection.send(self.owns_until - time.monotonic() if left < math.inf else None)

"""One Crawl stream to each fetcher, and the choice of a fetcher for each request."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.batches import Batcher
from fyke.v1.interfaces import Fetcher

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.25
_LOCAL = "local"


class Flight(Protocol):
    """A request that a fetcher has been given."""

    def landed(self, outcome: v1.Outcome | None) -> None:
        """None: the fetcher died with it."""


class Connection:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        # Connected, known to be healthy, and not draining.
        self.open = False
        self.listed = True
        # It has a suspect page to itself, or is being emptied for one.
        self.reserved = False
        self.flights: dict[int, Flight] = {}
        self.last_used = 0
        self._plans: set[int] = set()
        self._next = v1.CrawlRequest()
        self._outbox: Batcher[v1.CrawlRequest] = Batcher()

    def serves(self, egress: str) -> bool:
        return self.open and self.listed and (not egress or self.instance.egress in (egress, ""))

    def add(self, number: int, flight: Flight, plan_id: int, plan: v1.Plan) -> v1.Task:
        """The task to fill in. It goes with the next `send`."""
        self.flights[number] = flight
        self.last_used = number
        if plan_id not in self._plans:
            self._plans.add(plan_id)
            self._next.plans[plan_id].CopyFrom(plan)
        return self._next.tasks.add(lease=number, plan=plan_id)

    def forget(self, plan_id: int) -> None:
        if plan_id in self._plans:
            self._plans.remove(plan_id)
            self._outbox.put(v1.CrawlRequest(forget=[plan_id]))

    def send(self, seconds_to_start: float | None) -> None:
        if self._next.tasks:
            if seconds_to_start is not None:
                self._next.start_by.FromMilliseconds(int((time.time() + seconds_to_start) * 1000))
            self._outbox.put(self._next)
            self._next = v1.CrawlRequest()

    async def _requests(self, outbox: Batcher[v1.CrawlRequest]) -> AsyncIterator[v1.CrawlRequest]:
        async for first, *rest in outbox:
            for request in rest:
                first.MergeFrom(request)
            # A plan is forgotten only after the tasks that came before.
            forget = list(first.forget) if first.tasks else []
            if forget:
                del first.forget[:]
            yield first
            if forget:
                yield v1.CrawlRequest(forget=forget)

    def client(self, peers: Peers) -> Fetcher:
        address = self.instance.address
        return peers.fetcher if address == _LOCAL else peers.fetcher_at(address)

    async def keep(self, peers: Peers, changed: Callable[[], None]) -> None:
        """Hold a stream open for as long as the fetcher is listed, or has work in hand."""
        while self.listed:
            try:
                stream = self.client(peers).crawl(self._requests(self._outbox))
                async with contextlib.aclosing(stream):
                    async for response in stream:
                        self.open = not response.draining
                        for outcome in response.outcomes:
                            if flight := self.flights.pop(outcome.lease, None):
                                flight.landed(outcome)
                        changed()
            except FykeError as error:
                if self.open:
                    log.info("lost a fetcher: %s", error)
            finally:
                self._outbox.close()
                self._outbox, self._next, self._plans = Batcher(), v1.CrawlRequest(), set()
                self.open = self.reserved = False
                lost, self.flights = self.flights, {}
                for flight in lost.values():
                    flight.landed(None)
                changed()
            await asyncio.sleep(RECONNECT_SECONDS)


class Fetchers:
    def __init__(self, peers: Peers, local_egress: str, changed: Callable[[], None]) -> None:
        self._peers = peers
        self._local_egress = local_egress
        self._changed = changed
        self.connections: dict[str, Connection] = {}

    async def follow(self) -> None:
        """Connect to the fetchers as they come and go. Never returns."""
        async with asyncio.TaskGroup() as group:
            while True:
                instances = self._peers.instances("fetcher")
                if not instances and "fetcher" in self._peers.local:
                    instances = [Instance(_LOCAL, self._local_egress)]
                healthy = {each.address: each for each in instances if each.healthy}
                for address, connection in self.connections.items():
                    connection.listed = address in healthy
                    connection.instance = healthy.get(address, connection.instance)
                for address in healthy.keys() - self.connections.keys():
                    self.connections[address] = Connection(healthy[address])
                    group.create_task(self._keep(address))
                self._changed()
                await self._peers.changed()

    async def _keep(self, address: str) -> None:
        try:
            await self.connections[address].keep(self._peers, self._changed)
        finally:
            del self.connections[address]

    def serving(self, egress: str) -> list[Connection]:
        return [each for each in self.connections.values() if each.serves(egress)]

    def choose(self, egress: str) -> Connection | None:
        """The least busy one, and of those the one that has waited longest."""
        best = None
        for each in self.connections.values():
            if each.serves(egress) and not each.reserved:
                load = (len(each.flights), each.last_used)
                if best is None or load < (len(best.flights), best.last_used):
                    best = each
        return best

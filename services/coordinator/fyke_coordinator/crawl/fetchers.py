"""One Crawl stream to each fetcher, and the choice of a fetcher for each request."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.batches import Batcher
from fyke.v1.interfaces import Fetcher
from fyke_coordinator.crawl.backlog import Backlog

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.25
_LOCAL = "local"

# Takes a request's outcome, or None if the fetcher died with the request.
OutcomeHandler = Callable[[v1.Outcome | None], None]
# Books a rendered page's own request with its host, and gives the seconds that it must wait.
TurnHandler = Callable[[v1.TurnRequest], float]


class FetcherConnection:
    """The Crawl stream to one fetcher, and the requests that the fetcher has been given."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        # Connected, known to be healthy, and not draining.
        self.open = False
        self.listed = True
        # It has a page that may kill workers to itself, or is being emptied for one.
        self.reserved = False
        self.in_flight: dict[int, OutcomeHandler] = {}
        self.last_used = 0
        self._plans: set[int] = set()
        self._next = v1.CrawlRequest()
        self._outbox: Batcher[v1.CrawlRequest] = Batcher()

    @property
    def load(self) -> tuple[int, int]:
        return len(self.in_flight), self.last_used

    def serves(self, egress: str) -> bool:
        return self.open and self.listed and (not egress or self.instance.egress in (egress, ""))

    def reserve(self) -> None:
        self.reserved = True

    def release(self) -> None:
        self.reserved = False

    def add(self, number: int, handler: OutcomeHandler, plan_id: int, plan: v1.Plan) -> v1.Task:
        """Add a task to the batch that the next `send` sends, and give it to be filled in."""
        self.in_flight[number] = handler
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

    async def keep(
        self, peers: Peers, changed: Callable[[], None], book: TurnHandler, backlog: Backlog
    ) -> None:
        """Hold a stream open for as long as the fetcher is listed, or has work in hand."""
        while self.listed:
            try:
                stream = self.client(peers).crawl(self._requests(self._outbox))
                async with contextlib.aclosing(stream):
                    async for response in stream:
                        self.open = not response.draining
                        if response.turn_requests:
                            turns = {each.id: book(each) for each in response.turn_requests}
                            self._outbox.put(v1.CrawlRequest(turns=turns))
                        for outcome in response.outcomes[:]:
                            if handler := self.in_flight.pop(outcome.lease, None):
                                handler(outcome)
                        changed()
                        await backlog.room()
            except FykeError as error:
                if self.open:
                    log.info("lost a fetcher: %s", error)
            finally:
                self._outbox.close()
                self._outbox, self._next, self._plans = Batcher(), v1.CrawlRequest(), set()
                self.open = self.reserved = False
                lost, self.in_flight = self.in_flight, {}
                for handler in lost.values():
                    handler(None)
                changed()
            await asyncio.sleep(RECONNECT_SECONDS)


class FetcherPool:
    """The connections to every healthy fetcher. `changed` is called when one may have room."""

    def __init__(
        self, peers: Peers, local_egress: str, changed: Callable[[], None], book: TurnHandler
    ) -> None:
        self._peers = peers
        self._local_egress = local_egress
        self._changed = changed
        self._book = book
        self.backlog = Backlog()
        self.connections: dict[str, FetcherConnection] = {}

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
                    self.connections[address] = FetcherConnection(healthy[address])
                    group.create_task(self._keep(address))
                self._changed()
                await self._peers.changed()

    async def _keep(self, address: str) -> None:
        try:
            await self.connections[address].keep(
                self._peers, self._changed, self._book, self.backlog
            )
        finally:
            del self.connections[address]

    def release(self, connection: FetcherConnection) -> None:
        """End a reservation, which other hosts' requests may have been waiting for."""
        connection.release()
        self._changed()

    def serving(self, egress: str) -> list[FetcherConnection]:
        return [each for each in self.connections.values() if each.serves(egress)]

    def choose(self, egress: str) -> FetcherConnection | None:
        """The least busy one, and of those the one that has waited longest."""
        best = None
        for each in self.connections.values():
            if each.serves(egress) and not each.reserved and not (best and best.load <= each.load):
                best = each
        return best


class Reservation:
    """One host queue's claim on a fetcher, which is emptied for a page that must run alone."""

    def __init__(self, pool: FetcherPool) -> None:
        self._pool = pool
        self._claimed: FetcherConnection | None = None

    def choose(self, egress: str, *, alone: bool) -> FetcherConnection | None:
        """A fetcher for the next request. With `alone`, None until the claimed one is empty."""
        claimed = self._claimed
        if claimed and not (alone and claimed.reserved and claimed.serves(egress)):
            self.cancel()
        if not alone:
            return self._pool.choose(egress)
        connection = self._claimed = self._claimed or self._pool.choose(egress)
        if connection:
            connection.reserve()
            if not connection.in_flight:
                self._claimed = None
                return connection
        return None

    def cancel(self) -> None:
        if self._claimed:
            claimed, self._claimed = self._claimed, None
            self._pool.release(claimed)

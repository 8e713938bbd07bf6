"""Takes one plan's pages to the extractors, and brings back their results."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass

from fyke import v1
from fyke.errors import FykeError, UnauthenticatedError, UnavailableError
from fyke.runtime.peers import Peers
from fyke.runtime.rpc.batches import Batcher
from fyke.v1.interfaces import Extractor
from fyke_fetcher.http.reply import Reply

log = logging.getLogger(__name__)

# How long a page waits for an extractor to appear, or for an unhealthy one to answer.
PATIENCE_SECONDS = 5.0
_REVIEW_SECONDS = 0.25
_PROBE_SECONDS = 3.0
# A batch of this size waits for its turn at an extractor that other fetchers use too.
_LARGE_BYTES = 8 << 20
_LOCAL = ""
_RULES_ID = 1


@dataclass(slots=True)
class PendingPage:
    """A page on its way to an extractor."""

    task: v1.Task
    reply: Reply
    done: Callable[[v1.PageResult], None]
    held_since: float = 0


class _Connection:
    """One stream to one extractor."""

    def __init__(self) -> None:
        self.unsent: Batcher[int] = Batcher()
        self.pages: dict[int, PendingPage] = {}
        # Pages up to this number have left.
        self.last_sent = -1
        self.ready = False
        self.turn = asyncio.Event()
        self.healthy_at = time.monotonic()
        self.task: asyncio.Task[None]


class ExtractorPool:
    """Spreads one job's pages over the healthy extractors, and gives each its result."""

    def __init__(self, peers: Peers, job: v1.Job, room: Callable[[], Awaitable[None]]) -> None:
        # Waits until more results can be taken, which may be far larger than their pages.
        self._room = room
        self._peers = peers
        self._job = job
        self._numbers = itertools.count()
        self._connections: dict[str, _Connection] = {}
        self._usable: list[_Connection] = []
        self._strangers: set[str] = set()
        self._held: deque[PendingPage] = deque()
        self._review: asyncio.TimerHandle | None = None
        self._review_connections()

    def send(self, pending: PendingPage) -> None:
        usable = self._usable
        if not usable:
            pending.held_since = pending.held_since or time.monotonic()
            self._held.append(pending)
            return
        connection = (
            usable[0] if len(usable) == 1 else min(usable, key=lambda each: len(each.pages))
        )
        number = next(self._numbers)
        connection.pages[number] = pending
        connection.unsent.put(number, pending.reply.size)

    def _healthy(self) -> set[str]:
        if "extractor" in self._peers.local:
            return {_LOCAL}
        return {each.address for each in self._peers.instances("extractor") if each.healthy}

    def _review_connections(self) -> None:
        """Connect to each new extractor, and give up on pages that have waited too long."""
        self._review = asyncio.get_running_loop().call_later(
            _REVIEW_SECONDS, self._review_connections
        )
        now, healthy = time.monotonic(), self._healthy()
        for address in healthy - self._connections.keys():
            connection = self._connections[address] = _Connection()
            connection.task = asyncio.create_task(self._stream(address, connection))
        for address, connection in list(self._connections.items()):
            if address in healthy:
                connection.healthy_at = now
            elif not connection.pages or now - connection.healthy_at > PATIENCE_SECONDS:
                connection.task.cancel()
                del self._connections[address]
                self._held.extend(connection.pages.values())
        self._send_held()
        while self._held and now - self._held[0].held_since > PATIENCE_SECONDS:
            self._refuse(self._held.popleft(), v1.REASON_RETURNED, "no extractor is running")

    def _send_held(self) -> None:
        healthy = self._healthy()
        self._usable = [
            connection
            for at, connection in self._connections.items()
            if connection.ready and at in healthy
        ]
        for _ in range(len(self._held)):
            self.send(self._held.popleft())

    def _refuse(self, pending: PendingPage, reason: "v1.Reason.ValueType", detail: str) -> None:
        pending.done(v1.PageResult(problem=v1.Problem(reason=reason, detail=detail)))

    async def _stream(self, address: str, connection: _Connection) -> None:
        reason, detail = v1.REASON_POISON, "the extractor died with this page in hand"
        try:
            extractor = await self._reach(address) if address else self._peers.extractor
            connection.ready = True
            self._send_held()
            batches = self._batches(connection, shared=address != _LOCAL)
            async with aclosing(extractor.extract_stream(batches)) as responses:
                async for response in responses:
                    if not response.results:
                        connection.turn.set()
                    for result in response.results:
                        connection.pages.pop(result.id).done(result)
                    await self._room()
            reason, detail = v1.REASON_RETURNED, "the extractor shut down"
        except (UnavailableError, TimeoutError) as error:
            log.debug("lost the extractor at %s: %s", address, error)
        except UnauthenticatedError:
            # Another cluster's process may have taken over the address. No page is to blame.
            if address not in self._strangers:
                self._strangers.add(address)
                log.warning("the extractor at %s does not accept our token", address)
        except FykeError as error:
            reason, detail = v1.REASON_UNREADABLE, str(error)
        except Exception:
            log.exception("the extractor failed")
        del self._connections[address]
        connection.unsent.close()
        for number, pending in connection.pages.items():
            if number <= connection.last_sent:
                self._refuse(pending, reason, detail)
            else:
                self._held.append(pending)
        self._send_held()

    async def _reach(self, address: str) -> Extractor:
        """Check that an extractor answers, so that no page is blamed for one that was dead."""
        extractor = self._peers.extractor_at(address)
        try:
            await asyncio.wait_for(extractor.extract(v1.ExtractRequest()), _PROBE_SECONDS)
        except FykeError as error:
            if isinstance(error, UnavailableError | UnauthenticatedError):
                raise
        return extractor

    async def _batches(
        self, connection: _Connection, *, shared: bool
    ) -> AsyncIterator[v1.ExtractStreamRequest]:
        # The rules go with the first page, so that a refusal of them has a page to answer for.
        request = v1.ExtractStreamRequest(rules={_RULES_ID: v1.Rules(job=self._job)})
        async for numbers in connection.unsent:
            # A batch ends with the page that fills it.
            if shared and connection.pages[numbers[-1]].reply.size > _LARGE_BYTES:
                connection.turn.clear()
                yield v1.ExtractStreamRequest(wants_turn=True)
                await connection.turn.wait()
            for number in numbers:
                pending = connection.pages[number]
                task = pending.task
                page_task = request.pages.add(id=number, rules_id=_RULES_ID, judged=True)
                pending.reply.fill(page_task.page)
                if task.visits:
                    page_task.visits.extend(task.visits)
                if task.HasField("request"):
                    page_task.request.CopyFrom(task.request)
            connection.last_sent = numbers[-1]
            yield request
            request = v1.ExtractStreamRequest()

    def close(self) -> None:
        if self._review:
            self._review.cancel()
        for connection in self._connections.values():
            connection.task.cancel()

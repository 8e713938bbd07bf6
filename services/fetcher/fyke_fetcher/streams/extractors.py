"""Takes one plan's pages to the extractors, and brings back their results."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from fyke import v1
from fyke.errors import FykeError, UnavailableError
from fyke.runtime.peers import Peers
from fyke.runtime.rpc.batches import Batcher
from fyke.v1.interfaces import Extractor
from fyke_fetcher.http.reply import Reply

log = logging.getLogger(__name__)

# How long a page waits for an extractor to appear, or for an unhealthy one to answer.
PATIENCE_SECONDS = 5.0
_REVIEW_SECONDS = 0.25
_PROBE_SECONDS = 3.0
_LOCAL = ""
_RULES_ID = 1


@dataclass(slots=True)
class Parcel:
    """A page on its way to an extractor."""

    task: v1.Task
    reply: Reply
    outcome: v1.Outcome
    held_since: float = 0


class _Link:
    """One stream to one extractor."""

    def __init__(self) -> None:
        self.unsent: Batcher[int] = Batcher()
        self.parcels: dict[int, Parcel] = {}
        # Parcels up to this number have left.
        self.last_sent = -1
        self.ready = False
        self.healthy_at = time.monotonic()
        self.task: asyncio.Task[None]


class Extractors:
    def __init__(
        self, peers: Peers, job: v1.Job, done: Callable[[Parcel, v1.PageResult], None]
    ) -> None:
        self._peers = peers
        self._job = job
        self._done = done
        self._numbers = itertools.count()
        self._links: dict[str, _Link] = {}
        self._usable: list[_Link] = []
        self._held: deque[Parcel] = deque()
        self._review: asyncio.TimerHandle | None = None
        self._look_around()

    def send(self, parcel: Parcel) -> None:
        usable = self._usable
        if not usable:
            parcel.held_since = parcel.held_since or time.monotonic()
            self._held.append(parcel)
            return
        link = usable[0] if len(usable) == 1 else min(usable, key=lambda each: len(each.parcels))
        number = next(self._numbers)
        link.parcels[number] = parcel
        link.unsent.put(number, parcel.reply.size)

    def _healthy(self) -> set[str]:
        if "extractor" in self._peers.local:
            return {_LOCAL}
        return {each.address for each in self._peers.instances("extractor") if each.healthy}

    def _look_around(self) -> None:
        """Link to each new extractor, and give up on pages that have waited too long."""
        self._review = asyncio.get_running_loop().call_later(_REVIEW_SECONDS, self._look_around)
        now, healthy = time.monotonic(), self._healthy()
        for address in healthy - self._links.keys():
            link = self._links[address] = _Link()
            link.task = asyncio.create_task(self._keep(address, link))
        for address, link in list(self._links.items()):
            if address in healthy:
                link.healthy_at = now
            elif not link.parcels or now - link.healthy_at > PATIENCE_SECONDS:
                link.task.cancel()
                del self._links[address]
                self._held.extend(link.parcels.values())
        self._share_out()
        while self._held and now - self._held[0].held_since > PATIENCE_SECONDS:
            self._refuse(self._held.popleft(), v1.REASON_RETURNED, "no extractor is running")

    def _share_out(self) -> None:
        healthy = self._healthy()
        self._usable = [link for at, link in self._links.items() if link.ready and at in healthy]
        for _ in range(len(self._held)):
            self.send(self._held.popleft())

    def _refuse(self, parcel: Parcel, reason: "v1.Reason.ValueType", detail: str) -> None:
        self._done(parcel, v1.PageResult(problem=v1.Problem(reason=reason, detail=detail)))

    async def _keep(self, address: str, link: _Link) -> None:
        reason, detail = v1.REASON_POISON, "the extractor died with this page in hand"
        try:
            extractor = await self._reach(address) if address else self._peers.extractor
            link.ready = True
            self._share_out()
            async with aclosing(extractor.extract_stream(self._batches(link))) as responses:
                async for response in responses:
                    for result in response.results:
                        self._done(link.parcels.pop(result.id), result)
            reason, detail = v1.REASON_RETURNED, "the extractor shut down"
        except (UnavailableError, TimeoutError) as error:
            log.debug("lost the extractor at %s: %s", address, error)
        except FykeError as error:
            reason, detail = v1.REASON_UNREADABLE, str(error)
        except Exception:
            log.exception("the extractor failed")
        del self._links[address]
        link.unsent.close()
        for number, parcel in link.parcels.items():
            if number <= link.last_sent:
                self._refuse(parcel, reason, detail)
            else:
                self._held.append(parcel)
        self._share_out()

    async def _reach(self, address: str) -> Extractor:
        """An extractor that is listed may be dead already, and no page is to blame for that."""
        extractor = self._peers.extractor_at(address)
        try:
            await asyncio.wait_for(extractor.extract(v1.ExtractRequest()), _PROBE_SECONDS)
        except FykeError as error:
            if isinstance(error, UnavailableError):
                raise
        return extractor

    async def _batches(self, link: _Link) -> AsyncIterator[v1.ExtractStreamRequest]:
        # The rules go with the first page, so that a refusal of them has a page to answer for.
        request = v1.ExtractStreamRequest(rules={_RULES_ID: v1.Rules(job=self._job)})
        async for numbers in link.unsent:
            for number in numbers:
                parcel = link.parcels[number]
                task = parcel.task
                page_task = request.pages.add(id=number, rules_id=_RULES_ID)
                parcel.reply.fill(page_task.page)
                if task.visits:
                    page_task.visits.extend(task.visits)
                if task.HasField("request"):
                    page_task.request.CopyFrom(task.request)
            link.last_sent = numbers[-1]
            yield request
            request = v1.ExtractStreamRequest()

    def close(self) -> None:
        if self._review:
            self._review.cancel()
        for link in self._links.values():
            link.task.cancel()

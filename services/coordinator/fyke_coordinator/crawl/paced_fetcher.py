"""Requests outside the frontier, such as a login's, at the pace of their host."""

import asyncio
import time

from fyke import v1
from fyke.v1.interfaces import Fetcher
from fyke.web import weburl
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.politeness import MAX_RETRY_AFTER_SECONDS, Slot

_POLL_SECONDS = 0.1


class PacedFetcher:
    """Fetches as a fetcher does, but waits for the host's slot as a crawl's requests do."""

    def __init__(self, fetcher: Fetcher, dispatcher: Dispatcher, policy: Policy) -> None:
        self._fetcher = fetcher
        self._dispatcher = dispatcher
        self._policy = policy

    async def fetch(self, request: v1.FetchRequest) -> v1.FetchResponse:
        host = weburl.host_of(weburl.normalize(request.request.url) or "http://invalid/")
        dispatcher = self._dispatcher
        # Runs have the positive numbers.
        queue, user = dispatcher.open_queue(host, host, lambda _: None), -dispatcher.next_number()
        slot, queue.awaits_gap = queue.slot, True
        slot.limit(user, self._policy.per_host, self._policy.interval)
        try:
            while (wait := slot.next_start() - time.monotonic()) > 0:
                await asyncio.sleep(min(wait, _POLL_SECONDS))
            if slot.given_up(time.monotonic()):
                problem = v1.Problem(reason=v1.REASON_BLOCKED, detail=slot.last_refusal)
                return v1.FetchResponse(problem=problem)
            queue.awaits_gap = False
            return await self._send(request, slot)
        finally:
            slot.release(user)
            dispatcher.wake_queues_of(slot)
            dispatcher.close_queue(queue, host)

    async def _send(self, request: v1.FetchRequest, slot: Slot) -> v1.FetchResponse:
        request.redirect_gap.FromMilliseconds(int(min(slot.gap, MAX_RETRY_AFTER_SECONDS) * 1000))
        slot.start(started := time.monotonic())
        try:
            response = await self._fetcher.fetch(request)
        finally:
            slot.end()
        now, wait = time.monotonic(), response.retry_after_seconds
        if response.redirects:
            slot.pause(now + slot.gap)
        if wait:
            slot.hear(
                v1.Outcome(status=response.page.status, retry_after_seconds=wait), started, now
            )
        return response

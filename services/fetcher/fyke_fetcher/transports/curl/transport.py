"""The transport for plain HTTP."""

import asyncio
import functools
import time
from collections.abc import Callable
from dataclasses import replace

from fyke.model.labels import reason_label
from fyke.runtime import metrics
from fyke.runtime.settings import Settings
from fyke.web import weburl
from fyke_fetcher.http.budget import BodyBudget
from fyke_fetcher.http.proxies import ProxyPool
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest, WireRequest
from fyke_fetcher.transports.base import Cancel, PageReader, Transport
from fyke_fetcher.transports.curl.lookups import HostLookups
from fyke_fetcher.transports.curl.pools import ConnectionPools
from fyke_fetcher.transports.curl.proxy_guard import ProxyGuard

PROXIES_TRIED = 3

_REQUESTS = metrics.Counter(
    "fetcher_requests", "Requests, by class of status or by reason of failure.", "result"
)
_BYTES = metrics.Counter("fetcher_body_bytes", "Bytes of body received, after decoding.")
_LATENCY = metrics.Histogram("fetcher_latency_seconds", "From a request to its reply's headers.")
_PROXY_FAILURES = metrics.Counter("fetcher_proxy_failures", "Requests that a proxy failed.")


class CurlTransport(Transport):
    """Sends requests with libcurl, directly or through a proxy, and takes their cookies."""

    def __init__(self, settings: Settings, budget: BodyBudget) -> None:
        self._settings = settings
        lookups = HostLookups()
        self._pools = ConnectionPools(settings.allow_net, lookups, budget)
        self._proxies = ProxyPool()
        self._proxy_guard = ProxyGuard(settings, lookups)

    def start(self, request: OutgoingRequest, done: Callable[[Reply], None]) -> Cancel | None:
        if request.profile.proxies:
            return None
        wire = self._direct(request)
        return self._pools.start(wire, lambda reply: done(self._receive(request, reply)))

    async def send(self, request: OutgoingRequest, reader: PageReader | None = None) -> Reply:
        if request.profile.proxies:
            return self._receive(request, await self._through_proxy(request))
        return self._receive(request, await self._transfer(self._direct(request)))

    def _direct(self, request: OutgoingRequest) -> WireRequest:
        written = request.profile.written_hosts
        return request.for_wire(
            None, trusted=bool(written) and weburl.host_of(request.url) in written
        )

    async def _transfer(self, wire: WireRequest) -> Reply:
        arrival: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        cancel = self._pools.start(wire, functools.partial(_deliver, arrival))
        try:
            return await arrival
        except asyncio.CancelledError:
            cancel()
            raise

    async def _through_proxy(self, request: OutgoingRequest) -> Reply:
        """Send through a proxy. Try another only while the site cannot have seen the request."""
        untried, tries = list(request.profile.proxies), 0
        host, deadline = weburl.host_of(request.url), time.monotonic() + request.timeout
        while True:
            proxy = self._proxies.choose(untried, request.profile.session, time.monotonic(), host)
            if host not in request.profile.written_hosts:
                await self._proxy_guard.check(host, proxy, request.timeout)
            # Only a job's author can name a proxy.
            reply = await self._transfer(request.for_wire(proxy, trusted=self._settings.trusted))
            if not reply.proxy_failed:
                self._proxies.answered(proxy, host, reply.status, time.monotonic())
                return reply
            _PROXY_FAILURES.add(1)
            self._proxies.failed(proxy, time.monotonic())
            untried, tries = [each for each in untried if each != proxy], tries + 1
            request = replace(request, timeout=deadline - time.monotonic())
            if reply.sent or not untried or tries == PROXIES_TRIED or request.timeout <= 0:
                return reply

    def _receive(self, request: OutgoingRequest, reply: Reply) -> Reply:
        if b"set-cookie" in reply.headers and request.cookies:
            request.cookies.receive(request.url, reply.values(b"set-cookie"))
        if metrics.enabled():
            _measure(reply)
        return request.redact(reply)

    async def close(self) -> None:
        self._pools.close()


def _deliver(arrival: asyncio.Future[Reply], reply: Reply) -> None:
    if not arrival.done():
        arrival.set_result(reply)


def _measure(reply: Reply) -> None:
    if reply.problem:
        _REQUESTS.add(1, reason_label(reply.problem.reason))
    else:
        _REQUESTS.add(1, f"{reply.status // 100}xx")
    if reply.status:
        _BYTES.add(reply.size)
        _LATENCY.observe(reply.latency)

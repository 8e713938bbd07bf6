"""Sends orders: picks the way out, guards what a proxy is asked for, and reads cookies back."""

from __future__ import annotations

import asyncio
import functools
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke import v1
from fyke.model.labels import reason_label
from fyke.runtime import metrics
from fyke.runtime.settings import Settings
from fyke.web import secrets, weburl
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.profile import Profile, source_address
from fyke_fetcher.http.proxies import ProxyPool
from fyke_fetcher.http.reply import Reply, failed
from fyke_fetcher.http.request import Order
from fyke_fetcher.transports.curl.handle import Call
from fyke_fetcher.transports.curl.pools import Transport
from fyke_fetcher.transports.curl.proxy_guard import ProxyGuard

if TYPE_CHECKING:
    from fyke_fetcher.transports.browser import Browser

PROXIES_TRIED = 3
_REMEMBERED_HOSTS = 10_000

_REQUESTS = metrics.Counter(
    "fetcher_requests", "Requests, by class of status or by reason of failure.", "result"
)
_BYTES = metrics.Counter("fetcher_body_bytes", "Bytes of body received, after decoding.")
_LATENCY = metrics.Histogram("fetcher_latency_seconds", "From a request to its reply's headers.")
_PROXY_FAILURES = metrics.Counter("fetcher_proxy_failures", "Requests that a proxy failed.")


class Client:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._own_egress = settings.egress and source_address(settings.egress)
        self._transport = Transport(settings.allow_net)
        self._proxies = ProxyPool()
        self._proxy_guard = ProxyGuard(settings)
        self._egress_turns: dict[str, int] = {}
        self._browser: Browser | None = None

    def egress(self, profile: Profile, url: str, asked: str = "") -> str:
        """The source IP for a request. One that asked for an IP never leaves by another."""
        choices = [source_address(asked)] if asked else profile.egress
        own = self._own_egress
        if own and choices and own not in choices:
            detail = f"this fetcher sends from {own}, not from {', '.join(choices)}"
            raise FetchError(v1.REASON_EGRESS, detail)
        if own or len(choices) < 2:
            return own or "".join(choices)
        if profile.session:
            return choices[zlib.crc32(profile.session.encode()) % len(choices)]
        if len(self._egress_turns) > _REMEMBERED_HOSTS:
            self._egress_turns.clear()
        host = weburl.host_of(url)
        turn = self._egress_turns[host] = self._egress_turns.get(host, -1) + 1
        return choices[turn % len(choices)]

    def start(self, order: Order, done: Callable[[Reply], None]) -> Callable[[], None] | None:
        """As `send`, without the cost of a task, for an order with no proxy and no browser."""
        call = self._direct(order)
        return self._transport.start(call, lambda reply: done(self._receive(order, reply)))

    async def send(self, order: Order) -> Reply:
        """Make one request. Raises FetchError if it cannot be attempted."""
        if order.render:
            return await self._render(order)
        if order.profile.proxies:
            return self._receive(order, await self._through_proxy(order))
        return self._receive(order, await self._transfer(self._direct(order)))

    async def follow(self, order: Order, most: int) -> tuple[Reply, list[v1.Hop]]:
        """Follow up to `most` redirects, within the order's one timeout."""
        hops: list[v1.Hop] = []
        while True:
            began = time.monotonic()
            try:
                reply = await self.send(order)
            except FetchError as problem:
                return failed(order.url, problem), hops
            if not most or reply.problem or not reply.redirects:
                return reply, hops
            try:
                if len(hops) == most:
                    detail = f"more than {most} redirects (max_redirects)"
                    raise FetchError(v1.REASON_TOO_MANY_REDIRECTS, detail)
                order = order.redirected(reply)
            except FetchError as problem:
                reply.problem = problem
                return reply, hops
            hops.append(v1.Hop(url=reply.url, status=reply.status))
            order.timeout = max(order.timeout - (time.monotonic() - began), 0.001)

    def _direct(self, order: Order) -> Call:
        written = order.profile.written_hosts
        return order.call(None, trusted=bool(written) and weburl.host_of(order.url) in written)

    async def _transfer(self, call: Call) -> Reply:
        arrival: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        abandon = self._transport.start(call, functools.partial(_deliver, arrival))
        try:
            return await arrival
        except asyncio.CancelledError:
            if abandon:
                abandon()
            raise

    async def _through_proxy(self, order: Order) -> Reply:
        """Move on from a proxy only while the site cannot have seen the request."""
        untried, tries = list(order.profile.proxies), 0
        host, deadline = weburl.host_of(order.url), time.monotonic() + order.timeout
        while True:
            proxy = self._proxies.choose(untried, order.profile.session, time.monotonic(), host)
            if host not in order.profile.written_hosts:
                await self._proxy_guard.check(host, proxy, order.timeout)
            # Only a job's author can name a proxy.
            reply = await self._transfer(order.call(proxy, trusted=self._settings.embedded))
            if not reply.proxy_failed:
                self._proxies.answered(proxy, host, reply.status, time.monotonic())
                return reply
            _PROXY_FAILURES.add(1)
            self._proxies.failed(proxy, time.monotonic())
            untried, tries = [each for each in untried if each != proxy], tries + 1
            order = replace(order, timeout=deadline - time.monotonic())
            if reply.sent or not untried or tries == PROXIES_TRIED or order.timeout <= 0:
                return reply

    def _receive(self, order: Order, reply: Reply) -> Reply:
        if b"set-cookie" in reply.headers and order.cookies:
            order.cookies.receive(order.url, reply.values(b"set-cookie"))
        if metrics.enabled():
            _measure(reply)
        return self.conceal(order, reply)

    @staticmethod
    def conceal(order: Order, reply: Reply) -> Reply:
        """Take the secrets out of a reply from a site that may know them."""
        redactor = order.profile.redactor
        if redactor and weburl.origin_of(order.url) in order.origins:
            if order.has_secrets:
                reply.echoed |= secrets.names_in(order.url)
            redactor.reply(reply)
        if redactor and reply.problem:
            reply.problem.detail = redactor.text(reply.problem.detail, set())
        return reply

    async def _render(self, order: Order) -> Reply:
        from fyke_fetcher.transports.browser import Browser

        self._browser = self._browser or Browser(self)
        return await self._browser.render(order)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
        self._transport.close()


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

"""Runs libcurl's transfers on the event loop."""

import asyncio
import contextlib
import functools
import resource
import selectors
import time
from collections.abc import Callable

import pycurl

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.budget import BodyBudget
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply, failed
from fyke_fetcher.http.request import WireRequest
from fyke_fetcher.transports.base import Cancel
from fyke_fetcher.transports.curl.diagnosis import TransferFault, fault_of
from fyke_fetcher.transports.curl.handle import CurlHandle
from fyke_fetcher.transports.curl.lookups import HostLookups

TICK_SECONDS = 0.05
# A tick is what resumes the large bodies that wait for memory, so it comes sooner while they flow.
QUICK_TICK_SECONDS = 0.01
# After a kept connection fails a request, its origin gets new ones for this long.
DISTRUST_SECONDS = 10
# After HTTP/2 fails, its origin is asked over HTTP/1.1 for this long.
HTTP1_SECONDS = 3600
_IDLE_CONNECTIONS = 2048
_IDLE_HANDLES = 256
_IDLE_POOLS = 64
_MARKED_ORIGINS = 4096
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


def _raise_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, and refuses more than the second figure.
    for target in (65_536, 10_240):
        limit = target if hard == resource.RLIM_INFINITY else min(target, hard)
        with contextlib.suppress(ValueError, OSError):
            if soft < limit:
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return limit
    return soft


class _MarkedOrigins:
    """Origins that are treated in a special way for a while."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._until: dict[str, float] = {}

    def has(self, url: str) -> bool:
        return bool(self._until) and self._until.get(weburl.origin_of(url), 0) > time.monotonic()

    def add(self, url: str) -> None:
        if len(self._until) >= _MARKED_ORIGINS:
            self._until.clear()
        self._until[weburl.origin_of(url)] = time.monotonic() + self._seconds

    def discard(self, url: str) -> None:
        self._until.pop(weburl.origin_of(url), None)


class _Pool:
    """The connections from one source IP. libcurl would lend them to a request that binds none."""

    def __init__(self, idle_connections: int) -> None:
        self.active: dict[pycurl.Curl, CurlHandle] = {}
        # The active ones that libcurl has. The others wait for a DNS lookup.
        self._running: set[pycurl.Curl] = set()
        self.idle: list[CurlHandle] = []
        self._loop = asyncio.get_running_loop()
        self._woken = False
        # One descriptor stands for all of libcurl's, so that the loop wakes us once for many.
        self._selector = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._loop.add_reader(self._selector.fileno(), self._read)
        self.multi = pycurl.CurlMulti()
        self.multi.setopt(pycurl.M_MAXCONNECTS, idle_connections)
        # One HTTP/2 stream at a time: a server that retires a connection drops the later ones.
        self.multi.setopt(pycurl.M_PIPELINING, pycurl.PIPE_NOTHING)
        self.multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self.multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        self.on_end: Callable[[pycurl.Curl, int, str], None]

    def _watch(self, what: int, descriptor: int, *_: object) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._selector.unregister(descriptor)
        if what in _EVENTS:
            self._watched.add(descriptor)
            self._selector.register(descriptor, _EVENTS[what])

    def _set_timer(self, milliseconds: int) -> None:
        # Later times are left to the tick.
        if milliseconds == 0 and not self._woken:
            self._woken = True
            self._loop.call_soon(self.wake)

    def run(self, curl: pycurl.Curl) -> None:
        self._running.add(curl)
        self.multi.add_handle(curl)

    def stop(self, curl: pycurl.Curl) -> None:
        if curl in self._running:
            self._running.remove(curl)
            self.multi.remove_handle(curl)

    def wake(self) -> None:
        self._woken = False
        if not self.multi.closed:
            self.multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
            self._read()

    def _read(self) -> None:
        for key, _ in self._selector.select(0):
            self.multi.socket_action(key.fd, 0)
        _, succeeded, failures = self.multi.info_read()
        for curl in succeeded:
            self.on_end(curl, 0, "")
        for curl, code, message in failures:
            self.on_end(curl, code, message)

    def close(self) -> None:
        self._loop.remove_reader(self._selector.fileno())
        for curl in self.active:
            self.stop(curl)
        self.multi.close()
        for handle in (*self.active.values(), *self.idle):
            handle.curl.close()
        self.active.clear()
        self._selector.close()


class ConnectionPools:
    """Runs transfers, with a pool of connections for each source IP, and enforces timeouts."""

    def __init__(
        self, allow_net: tuple[str, ...], lookups: HostLookups, budget: BodyBudget
    ) -> None:
        self._lookups = lookups
        self._budget = budget
        self._allow_net = allow_net
        self._idle_connections = min(_IDLE_CONNECTIONS, _raise_file_limit() // 4)
        self._loop = asyncio.get_running_loop()
        self._pools: dict[str, _Pool] = {}
        self._distrusted = _MarkedOrigins(DISTRUST_SECONDS)
        self._http1_only = _MarkedOrigins(HTTP1_SECONDS)
        self._ticker: asyncio.TimerHandle | None = None
        self._tick_due = 0.0
        self._stalled = 0.0
        self._large_bodies_flow_until = 0.0

    def clock(self) -> float:
        """Seconds, less those in which the loop was busy: a slow rule is not the site's fault."""
        return min(time.monotonic(), self._tick_due) - self._stalled

    def start(self, wire: WireRequest, done: Callable[[Reply], None]) -> Cancel:
        """Send a request, and again only if HTTP/2 fails it. Gives a function that cancels it."""
        pool = self._pools.get(wire.egress) or self._open_pool(wire.egress)
        if self._ticker is None:
            self._schedule_tick()
        handle = (
            pool.idle.pop()
            if pool.idle
            else CurlHandle(wire.egress, self._allow_net, self.clock, self._budget)
        )
        # A kept connection may be closing. Then the request is lost, which only a GET can afford.
        fresh = wire.method not in ("GET", "HEAD") or self._distrusted.has(wire.url)
        if wire.proxy and wire.is_forwarded:
            # Proxies such as tinyproxy close after each reply, and do not say so.
            fresh = True
        try:
            handle.prepare(wire, done, fresh=fresh, http1=self._http1_only.has(wire.url))
        except (pycurl.error, ValueError):
            handle.curl.close()
            problem = FetchError(v1.REASON_INVALID_REQUEST, "HTTP cannot carry this request")
            return self._loop.call_soon(done, failed(wire.shown_url, problem)).cancel
        pool.active[handle.curl] = handle
        pool.run(handle.curl)
        return functools.partial(self._cancel, pool, handle.curl, wire)

    def _cancel(self, pool: _Pool, curl: pycurl.Curl, wire: WireRequest) -> None:
        if curl in pool.active and pool.active[curl].wire is wire:
            self._budget.release(pool.active.pop(curl))
            pool.stop(curl)
            curl.close()

    def _open_pool(self, egress: str) -> _Pool:
        unused = [name for name, pool in self._pools.items() if not pool.active]
        if len(unused) > _IDLE_POOLS:
            self._pools.pop(unused[0]).close()
        pool = self._pools[egress] = _Pool(self._idle_connections)
        pool.on_end = functools.partial(self._end, pool)
        return pool

    def _end(self, pool: _Pool, curl: pycurl.Curl, code: int, message: str) -> None:
        handle = pool.active.get(curl)
        if handle is None:
            return
        pool.stop(curl)
        if code and handle.needs_lookup:
            found = self._lookups.addresses(weburl.host_of(handle.peer_url))
            found.add_done_callback(functools.partial(self._looked_up, pool, handle, handle.wire))
            return
        if (code or handle.went_unanswered) and self._recover(pool, handle, code):
            return
        if not code and not handle.end_body():
            return
        del pool.active[curl]
        done = handle.done
        reply = handle.finish(code, message)
        if reply.is_large:
            self._large_bodies_flow_until = time.monotonic() + 4 * TICK_SECONDS
        if len(pool.idle) < _IDLE_HANDLES:
            pool.idle.append(handle)
        else:
            curl.close()
        done(reply)

    def _recover(self, pool: _Pool, handle: CurlHandle, code: int) -> bool:
        """Learn from a failure, and start the transfer again if HTTP/2 may be to blame."""
        wire, reply = handle.wire, handle.reply
        if handle.http1 and not (reply.status or handle.dropped):
            self._http1_only.discard(wire.url)
        fault = TransferFault.STALE_CONNECTION if handle.dropped else TransferFault.OTHER
        may_be_http2 = wire.url.startswith("https:") and not handle.http1
        if may_be_http2:
            made = handle.curl.getinfo(pycurl.NUM_CONNECTS)
            fault = fault_of(
                code, dropped=handle.dropped, connections=made, answered=bool(reply.status)
            )
        if fault is TransferFault.STALE_CONNECTION:
            self._distrusted.add(wire.url)
        # With no code, time ran out: the next attempt finds out whether HTTP/1.1 does better.
        elif fault is not TransferFault.OTHER or (may_be_http2 and reply.sent and not code):
            self._http1_only.add(wire.url)
        harmless = wire.method in ("GET", "HEAD") and not (wire.body_policy.write and reply.size)
        if not may_be_http2 or fault is TransferFault.OTHER:
            return False
        if not harmless and fault is not TransferFault.HTTP2_REFUSED:
            return False
        began, http1 = handle.began, fault is not TransferFault.STALE_CONNECTION
        self._budget.release(handle)
        handle.prepare(wire, handle.done, fresh=True, http1=http1)
        handle.began = began
        pool.run(handle.curl)
        return True

    def _looked_up(
        self, pool: _Pool, handle: CurlHandle, wire: WireRequest, found: asyncio.Future[list[str]]
    ) -> None:
        # It may have timed out, or been cancelled.
        if handle.curl not in pool.active or handle.wire is not wire:
            return
        family = [
            ip for ip in found.result() if not wire.egress or (":" in ip) == (":" in wire.egress)
        ]
        if family:
            handle.use_addresses(family)
            pool.run(handle.curl)
        else:
            handle.needs_lookup, host = False, weburl.host_of(handle.peer_url)
            code = pycurl.E_COULDNT_RESOLVE_PROXY if wire.proxy else pycurl.E_COULDNT_RESOLVE_HOST
            kind = "proxy" if wire.proxy else "host"
            self._end(pool, handle.curl, code, f"Could not resolve {kind}: {host}")

    def _schedule_tick(self) -> None:
        now = time.monotonic()
        is_quick = now < self._large_bodies_flow_until and self._budget.is_full
        seconds = QUICK_TICK_SECONDS if is_quick else TICK_SECONDS
        self._tick_due = now + seconds
        self._ticker = self._loop.call_later(seconds, self._tick)

    def _tick(self) -> None:
        self._stalled += max(time.monotonic() - self._tick_due, 0)
        self._schedule_tick()
        self._budget.tick()
        for pool in list(self._pools.values()):
            now = self.clock()
            for handle in list(pool.active.values()):
                handle.resume_if_room(now)
            pool.wake()
            for curl in [curl for curl, each in pool.active.items() if each.must_stop(now)]:
                self._end(pool, curl, 0, "")
        if not any(pool.active for pool in self._pools.values()):
            self._budget.tick()
            self._stop_ticking()

    def _stop_ticking(self) -> None:
        if self._ticker is not None:
            self._ticker.cancel()
            self._ticker = None

    def close(self) -> None:
        self._stop_ticking()
        while self._pools:
            self._pools.popitem()[1].close()

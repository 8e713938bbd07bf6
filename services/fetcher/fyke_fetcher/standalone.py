"""Fetch and FetchStream: requests that follow their own redirects and store their own cookies."""

import functools
import time
from collections import deque

from fyke import v1, weburl
from fyke.errors import BadInputError, UnavailableError
from fyke.jar.cache import CachedJar, JarCache
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke_fetcher import media
from fyke_fetcher.client import Client
from fyke_fetcher.cookies import Cookies
from fyke_fetcher.exchange import Exchange
from fyke_fetcher.order import Order, checked_url
from fyke_fetcher.problems import FetchError
from fyke_fetcher.profile import Profile
from fyke_fetcher.reply import Reply

REDIRECTS = 20
MOST_REDIRECTS = 100
MOST_REQUESTS = 2048
MOST_PER_HOST = 64
_PROFILES_KEPT = 64


class Fetcher:
    def __init__(self, client: Client, jars: JarCache, settings: Settings, peers: Peers) -> None:
        self._client = client
        self._jars = jars
        self._settings = settings
        self._peers = peers
        self._profile = functools.lru_cache(_PROFILES_KEPT)(self._compile)

    def _compile(self, options: bytes, access: bytes) -> Profile:
        parsed = v1.RequestOptions.FromString(options), v1.Access.FromString(access)
        return Profile(*parsed, self._settings)

    def _order(self, asked: v1.FetchRequest) -> Order:
        request = asked.request
        url = checked_url(request.url)
        profile = self._profile(
            request.options.SerializeToString(), asked.access.SerializeToString()
        )
        origins = profile.origins or frozenset((weburl.origin_of(url),))
        order = Order(profile, url, profile.any_body, profile.timeout, origins)
        order.render = profile.render
        order.egress = self._client.egress(profile, url)
        order.take(request)
        if order.render and (asked.etag or asked.last_modified):
            raise FetchError(v1.REASON_RENDER, "render cannot honour etag or last_modified")
        order.make_conditional(asked.etag, asked.last_modified)
        return order

    async def fetch(self, asked: v1.FetchRequest) -> v1.FetchResponse:
        began = time.monotonic_ns()
        response = v1.FetchResponse(id=asked.id)
        try:
            order = self._order(asked)
        except FetchError as problem:
            response.problem.reason, response.problem.detail = problem.reason, problem.detail
            return response
        session = order.profile.session if order.profile.managed else ""
        # With no cookie service, a session lasts as long as this fetcher remembers it.
        durable = bool(session) and self._peers.has("cookies")
        if session:
            jars = await self._jars.catch_up({session: None if durable else 0})
            order.cookies = Cookies(jars[session])
        elif order.profile.managed:
            order.cookies = Cookies(CachedJar())
        most = asked.max_redirects if asked.HasField("max_redirects") else REDIRECTS
        reply, hops = await self._client.follow(order, most)
        if durable and (cookies := order.cookies):
            response.jar_version = await self._jars.write_through(cookies.jar, cookies.changes)
        if hops:
            response.redirects.extend(hops)
        _describe(response, order, reply, as_text=asked.as_text)
        elapsed = response.elapsed
        elapsed.seconds, elapsed.nanos = divmod(time.monotonic_ns() - began, 1_000_000_000)
        return response


def check(asked: v1.FetchRequest) -> None:
    if not 0 <= asked.max_redirects <= MOST_REDIRECTS:
        raise BadInputError(f"max_redirects must be from 0 to {MOST_REDIRECTS}")


def _describe(response: v1.FetchResponse, order: Order, reply: Reply, *, as_text: bool) -> None:
    response.egress, response.proxy = order.egress, reply.proxy
    if problem := reply.problem:
        response.problem.reason, response.problem.detail = problem.reason, problem.detail
    page = response.page
    if not reply.status:
        page.url = reply.url
        return
    if order.profile.charset and not reply.rendered:
        reply.charset = order.profile.charset
    reply.fill(page)
    if reply.body and not page.media_type:
        page.media_type = media.identify("", reply.body)
    response.extension = media.extension(page.media_type)
    if as_text:
        from fyke.steps.page import decode_text

        response.text = decode_text(page)
        page.ClearField("body")


class FetchStream(Exchange[v1.FetchStreamRequest, v1.FetchResponse]):
    def __init__(self, fetcher: Fetcher) -> None:
        super().__init__(MOST_REQUESTS)
        self._fetcher = fetcher
        # By host: the requests that wait for a turn, and how many tasks are working through them.
        self._queues: dict[str, deque[v1.FetchRequest]] = {}
        self._workers: dict[str, int] = {}

    async def accept(self, batch: v1.FetchStreamRequest) -> None:
        for asked in batch.requests:
            check(asked)
            if self.full:
                await self.room()
            if self.draining:
                await self.drain()
                raise UnavailableError("the fetcher is shutting down")
            self.admit()
            host = weburl.host_of(weburl.normalize(asked.request.url) or "http://invalid/")
            self._queues.setdefault(host, deque()).append(asked)
            workers = self._workers.get(host, 0)
            if workers < MOST_PER_HOST:
                self._workers[host] = workers + 1
                self.spawn(self._work(host))

    async def _work(self, host: str) -> None:
        queue = self._queues[host]
        while queue:
            if self.overflowing:
                await self.progress()
                continue
            asked = queue.popleft()
            response = await self._fetcher.fetch(asked)
            self.results.put(response, len(response.page.body) + len(response.text) + 500)
        self._workers[host] -= 1
        if not self._workers[host]:
            del self._workers[host], self._queues[host]

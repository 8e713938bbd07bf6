"""Fetch and FetchStream: requests that follow their own redirects and store their own cookies."""

import functools
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke.content import media
from fyke.errors import BadInputError, UnavailableError
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.web import weburl
from fyke.web.jar.cache import CachedJar, JarCache
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.egress import EgressChooser
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.profile import RequestProfile
from fyke_fetcher.http.reply import Reply, failed
from fyke_fetcher.http.request import OutgoingRequest, checked_url
from fyke_fetcher.http.web_storage import WebStorage
from fyke_fetcher.streams.base import BatchStream
from fyke_fetcher.streams.outcomes import retry_after
from fyke_fetcher.transports.base import Transport
from fyke_fetcher.transports.routing import Transports

REDIRECTS = 20
MOST_REDIRECTS = 100
MOST_REQUESTS = 2048
MOST_PER_HOST = 64
_PROFILES_KEPT = 64
_STALLED_SECONDS = 5
_HEAD_BYTES = 1000


@dataclass(slots=True)
class FetchResult:
    """The result of one fetch. It is not yet a message, so that its body is copied only once."""

    id: int
    reply: Reply
    hops: Sequence[v1.Hop] = ()
    egress: str = ""
    as_text: bool = False
    jar_version: int = 0
    nanoseconds: int = 0
    cookies: Sequence[v1.Cookie] = ()

    def fill(self, response: v1.FetchResponse) -> v1.FetchResponse:
        reply, page, elapsed = self.reply, response.page, response.elapsed
        response.id, response.jar_version = self.id, self.jar_version
        response.egress, response.proxy = self.egress, reply.proxy
        elapsed.seconds, elapsed.nanos = divmod(self.nanoseconds, 1_000_000_000)
        if self.hops:
            response.redirects.extend(self.hops)
        if self.cookies:
            response.cookies.extend(self.cookies)
        if problem := reply.problem:
            response.problem.reason, response.problem.detail = problem.reason, problem.detail
            response.screenshot = problem.screenshot
        if not reply.status:
            page.url = reply.url
            return response
        reply.fill(page)
        if b"retry-after" in reply.headers:
            response.retry_after_seconds = retry_after(reply)
        response.rendered = reply.rendered
        if reply.body and not page.media_type:
            page.media_type = media.identify("", reply.body)
        response.extension = media.extension(page.media_type)
        if self.as_text:
            from fyke.content.charsets import decode_text

            response.text = decode_text(page)
            page.ClearField("body")
        return response


class UrlFetcher:
    """Fetches one URL for a client: follows its redirects and stores its cookies."""

    def __init__(
        self,
        transports: Transports,
        egress: EgressChooser,
        jars: JarCache,
        settings: Settings,
        peers: Peers,
    ) -> None:
        self._transports = transports
        self._egress = egress
        self._jars = jars
        self._settings = settings
        self._peers = peers
        self._profile = functools.lru_cache(_PROFILES_KEPT)(self._compile)

    def _compile(self, options: bytes, access: bytes) -> RequestProfile:
        parsed = v1.RequestOptions.FromString(options), v1.Access.FromString(access)
        return RequestProfile(*parsed, self._settings, access)

    def _prepare(self, asked: v1.FetchRequest) -> tuple[Transport, OutgoingRequest]:
        url, route = weburl.split_route(checked_url(asked.request.url, routes=True))
        profile = self._profile(
            asked.request.options.SerializeToString(), asked.access.SerializeToString()
        )
        origins = profile.origins or frozenset((weburl.origin_of(url),))
        request = OutgoingRequest(profile, url, profile.any_body, profile.timeout, origins)
        transport = self._transports.for_page(profile)
        request.route, request.keeps_storage = route, bool(asked.web_storage)
        request.egress = self._egress.choose(profile.egress, profile.session, url)
        request.adopt(asked.request)
        request.unredacted = asked.unredacted
        if not transport.revalidates and (asked.etag or asked.last_modified):
            raise FetchError(v1.REASON_RENDER, "render cannot honour etag or last_modified")
        request.make_conditional(asked.etag, asked.last_modified)
        return transport, request

    async def fetch(self, asked: v1.FetchRequest) -> FetchResult:
        began = time.monotonic_ns()
        try:
            transport, request = self._prepare(asked)
        except FetchError as problem:
            return FetchResult(asked.id, failed("", problem))
        session = request.profile.session if request.profile.managed else ""
        # With no cookie service, a session lasts as long as this fetcher remembers it.
        durable = bool(session) and self._peers.has("cookies")
        unstored = bool(session) and session == asked.access.login_jar.session
        if session:
            jars = await self._jars.catch_up({session: None if durable else 0})
            request.cookies = RequestCookies(jars[session])
            if unstored:
                jars[session].merge(asked.access.login_jar.cookies)
        elif request.profile.managed:
            request.cookies = RequestCookies(CachedJar())
        if asked.web_storage == v1.WEB_STORAGE_MODE_REPLACE and request.cookies:
            WebStorage(request.cookies).clear()
        most = asked.max_redirects if asked.HasField("max_redirects") else REDIRECTS
        reply, hops = await transport.follow(
            request, most, asked.redirect_gap.ToNanoseconds() / 1e9
        )
        reply.override_charset(request.profile.charset)
        fetched = FetchResult(asked.id, reply, hops, request.egress, asked.as_text)
        if unstored and request.cookies:
            fetched.cookies = request.cookies.changes
        elif durable and (cookies := request.cookies):
            fetched.jar_version = await self._jars.write_through(cookies.jar, cookies.changes)
        fetched.nanoseconds = time.monotonic_ns() - began
        return fetched


def check(asked: v1.FetchRequest) -> None:
    if not 0 <= asked.max_redirects <= MOST_REDIRECTS:
        raise BadInputError(f"max_redirects must be from 0 to {MOST_REDIRECTS}")
    if not 0 <= asked.redirect_gap.seconds <= 3600:
        raise BadInputError("redirect_gap must be from 0 to an hour")


class FetchStream(BatchStream[v1.FetchStreamRequest, FetchResult]):
    """A client's stream of URLs, fetched concurrently with a limit for each host."""

    def __init__(self, fetcher: UrlFetcher) -> None:
        super().__init__(MOST_REQUESTS)
        self._fetcher = fetcher
        # By host: the requests that wait for a turn, and how many tasks are working through them.
        self._queues: dict[str, deque[v1.FetchRequest]] = {}
        self._workers: dict[str, int] = {}

    @property
    def charged_bytes(self) -> int:
        """Nothing, once the client has stopped reading: it must not hold up other callers."""
        stalled = time.monotonic() - self.offered_at > _STALLED_SECONDS
        return 0 if stalled else super().charged_bytes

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
            fetched = await self._fetcher.fetch(asked)
            self.results.put(fetched, fetched.reply.size + _HEAD_BYTES)
        self._workers[host] -= 1
        if not self._workers[host]:
            del self._workers[host], self._queues[host]

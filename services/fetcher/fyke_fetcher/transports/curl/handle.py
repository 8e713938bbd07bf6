"""One libcurl handle, set up for one request after another."""

import contextlib
import functools
import os
import socket
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import pycurl

from fyke import v1
from fyke.web import guard, weburl
from fyke_fetcher.http.budget import BodyBudget
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.proxies import Proxy
from fyke_fetcher.http.reply import Reply, StopReadingError
from fyke_fetcher.http.request import WireRequest
from fyke_fetcher.transports.curl import diagnosis

CONNECT_SECONDS = 20.0
_NO_SOCKET: int = pycurl.SOCKET_BAD
_SEND: int = pycurl.PREREQFUNC_OK
_ABORT: int = pycurl.PREREQFUNC_ABORT
_PAUSE: int = pycurl.WRITEFUNC_PAUSE
_BLANK_LINES = (b"\r\n", b"\n")
_NO_BODY = (204, 304)
_E_PROXY, _E_TOO_LARGE = 97, 100
_REASONS = {
    pycurl.E_URL_MALFORMAT: v1.REASON_INVALID_REQUEST,
    pycurl.E_COULDNT_RESOLVE_HOST: v1.REASON_DNS,
    pycurl.E_OPERATION_TIMEDOUT: v1.REASON_TIMEOUT,
    pycurl.E_SSL_CONNECT_ERROR: v1.REASON_TLS,
    pycurl.E_PEER_FAILED_VERIFICATION: v1.REASON_TLS,
    pycurl.E_SSL_CACERT_BADFILE: v1.REASON_TLS,
    pycurl.E_UNSUPPORTED_PROTOCOL: v1.REASON_BROKEN_REPLY,
    pycurl.E_FTP_WEIRD_SERVER_REPLY: v1.REASON_BROKEN_REPLY,
    pycurl.E_PARTIAL_FILE: v1.REASON_BROKEN_REPLY,
    pycurl.E_BAD_CONTENT_ENCODING: v1.REASON_BROKEN_REPLY,
}


@functools.cache
def _roots(*_environment: str | None) -> list[tuple[int, str]]:
    """libcurl's own default is a path on the machine that built it."""
    paths = ssl.get_default_verify_paths()
    options = []
    if paths.cafile:
        options += [(pycurl.CAINFO, paths.cafile), (pycurl.PROXY_CAINFO, paths.cafile)]
    # With a folder as well, libcurl reads the file again for every connection.
    if paths.capath and (not options or "SSL_CERT_DIR" in os.environ):
        options += [(pycurl.CAPATH, paths.capath), (pycurl.PROXY_CAPATH, paths.capath)]
    if not paths.cafile:
        import certifi

        options += [(pycurl.CAINFO, certifi.where()), (pycurl.PROXY_CAINFO, certifi.where())]
    return options


class CurlHandle:
    """Sends one request at a time, checks each address, and feeds what arrives to a Reply."""

    wire: WireRequest
    reply: Reply
    done: Callable[[Reply], None]
    began: float

    def __init__(
        self,
        egress: str,
        allow_net: tuple[str, ...],
        clock: Callable[[], float],
        budget: BodyBudget,
    ) -> None:
        self._budget = budget
        self._egress = egress
        self._allow_net = allow_net
        self._clock = clock
        self._lines: list[bytes] = []
        self._stopped: Exception | None = None
        self._unopened: FetchError | None = None
        self._sent_at = 0.0
        self.dropped = False
        # When it stopped reading for want of memory.
        self._paused_at: float | None = None
        # All of the body has come, and it waits for the memory to be decoded in.
        self._waits_to_end = False
        # libcurl was stopped where it would have looked the host up, and whether that may happen.
        self.needs_lookup = self._may_stop_for_lookup = False
        # What the handle is set to. Most requests change only the URL.
        self._headers: list[bytes] = []
        self._proxy: Proxy | None = None
        self._method = "GET"
        self._fresh = self._has_target = self.http1 = False
        self.curl = pycurl.Curl()
        options: list[tuple[int, Any]] = [
            (pycurl.NOSIGNAL, 1),
            (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS),
            # Empty, not unset: unset, they are read from the environment.
            (pycurl.PROXY, ""),
            (pycurl.NOPROXY, ""),
            (pycurl.NETRC, pycurl.NETRC_IGNORED),
            (pycurl.PATH_AS_IS, 1),
            (pycurl.HTTP_CONTENT_DECODING, 0),
            (pycurl.BUFFERSIZE, 1 << 16),
            (pycurl.HEADERFUNCTION, self._lines.append),
            (pycurl.WRITEFUNCTION, self._write),
            (pycurl.OPENSOCKETFUNCTION, self._open_socket),
            (pycurl.PREREQFUNCTION, self._before_sending),
            (pycurl.RESOLVER_START_FUNCTION, self._before_lookup),
            *_roots(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
        ]
        if egress:
            family = pycurl.IPRESOLVE_V6 if ":" in egress else pycurl.IPRESOLVE_V4
            options.append((pycurl.IPRESOLVE, family))
        for option, value in options:
            self.curl.setopt(option, value)

    def prepare(
        self, wire: WireRequest, done: Callable[[Reply], None], *, fresh: bool, http1: bool
    ) -> None:
        self.wire, self.done, self.began = wire, done, self._clock()
        self.reply = Reply(wire.shown_url, wire.body_policy)
        self._stopped = self._unopened = self._paused_at = None
        self.dropped = self.needs_lookup = self._waits_to_end = False
        self._may_stop_for_lookup = True
        self._lines.clear()
        setopt = self.curl.setopt
        setopt(pycurl.URL, wire.url)
        if self._has_target or "%" in wire.url:
            self._set_target(wire)
        if wire.headers != self._headers:
            setopt(pycurl.HTTPHEADER, wire.headers)
            self._headers = wire.headers
        if wire.proxy != self._proxy:
            setopt(pycurl.PROXY, wire.proxy.url if wire.proxy else "")
            self._proxy = wire.proxy
        if http1 != self.http1:
            version = pycurl.CURL_HTTP_VERSION_1_1 if http1 else pycurl.CURL_HTTP_VERSION_2TLS
            setopt(pycurl.HTTP_VERSION, version)
            self.http1 = http1
        if fresh != self._fresh:
            setopt(pycurl.FRESH_CONNECT, fresh)
            # Or each such request would leave one more connection open.
            setopt(pycurl.FORBID_REUSE, fresh)
            self._fresh = fresh
        if wire.body or wire.method != "GET" or self._method != "GET":
            self._set_method(wire.method, wire.body)

    def _set_target(self, wire: WireRequest) -> None:
        """libcurl would change %2f in a path to %2F, and some sites answer only one spelling."""
        url = wire.url
        # pycurl cannot unset the option, so this handle needs it from now on.
        self._has_target = True
        target = url[url.index("/", 8) :]
        if wire.is_forwarded:
            target = weburl.origin_of(url) + target
        self.curl.setopt(pycurl.REQUEST_TARGET, target)

    def _set_method(self, method: str, body: bytes) -> None:
        curl = self.curl
        curl.setopt(pycurl.COPYPOSTFIELDS, body)
        if not body and method not in ("POST", "PUT", "PATCH"):
            curl.setopt(pycurl.HTTPGET, 1)
        curl.setopt(pycurl.NOBODY, method == "HEAD")
        curl.setopt(pycurl.CUSTOMREQUEST, method)
        self._method = "" if body else method

    @property
    def peer_url(self) -> str:
        """That of the host that is connected to: the site, or its proxy."""
        proxy = self.wire.proxy
        return f"http://{proxy.shown.partition('://')[2]}/" if proxy else self.wire.url

    def _before_lookup(self, *_: Any) -> int:
        """Called for a host that is not in libcurl's cache. Anything but 0 ends the transfer."""
        if self._may_stop_for_lookup:
            host, self._may_stop_for_lookup = weburl.host_of(self.peer_url), False
            self.needs_lookup = not (weburl.is_address(host) or weburl.is_localhost(host))
        return int(self.needs_lookup)

    def use_addresses(self, addresses: list[str]) -> None:
        """Put the host into libcurl's cache, for a minute, when the transfer starts again."""
        url = urlsplit(self.peer_url)
        port = url.port or (443 if url.scheme == "https" else 80)
        listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
        self.curl.setopt(pycurl.RESOLVE, [f"+{url.hostname}:{port}:{listed}"])
        self.needs_lookup = False

    def _refusal(self, address: str) -> FetchError | None:
        refusal = not self.wire.trusted and guard.refusal(address, self._allow_net)
        if not refusal:
            return None
        whose = "the proxy at " if self.wire.proxy else ""
        return FetchError(v1.REASON_ADDRESS_REFUSED, whose + refusal)

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        """Called for each of a host's addresses in turn, until one connects."""
        if refusal := self._refusal(address.addr[0]):
            self._unopened = self._unopened or refusal
            return _NO_SOCKET
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
        except OSError as error:
            self._unopened = FetchError(v1.REASON_CONNECTION, f"no socket: {error.strerror}")
            return _NO_SOCKET
        try:
            if self._egress:
                opened.bind((self._egress, 0))
        except OSError as error:
            opened.close()
            detail = f"cannot send from {self._egress}: {error.strerror}"
            self._unopened = FetchError(v1.REASON_EGRESS, detail)
            return _NO_SOCKET
        return opened

    def _before_sending(self, address: str, *_ends: Any) -> int:
        """Called with a connection in hand, which may have been opened for another request."""
        if self.reply.sent:
            # libcurl would send it again, though the site may have acted on it.
            self.dropped = True
            self._stopped = FetchError(v1.REASON_CONNECTION, "the connection closed with no reply")
        elif not self.wire.trusted:
            self._stopped = self._refusal(address)
        if self._stopped:
            return _ABORT
        self.reply.sent = True
        self._sent_at = self._clock()
        # A proxy's answer to CONNECT.
        self._lines.clear()
        return _SEND

    def _read_head(self) -> bool:
        """Parse the head if all of it has come. Interim replies, such as 103, are passed over."""
        lines, start = self._lines, 0
        while start < len(lines):
            end = start + 1
            while end < len(lines) and lines[end] not in _BLANK_LINES:
                end += 1
            if end == len(lines):
                break
            status = int(lines[start].split(None, 2)[1][:3])
            if status >= 200:
                self.reply.set_head(status, lines[start + 1 : end])
                self.reply.latency = max(self._clock() - self._sent_at, 0.0)
                if self.wire.method != "HEAD" and status not in _NO_BODY:
                    self.reply.expect_body()
                return True
            start = end + 1
        return False

    def _write(self, data: bytes) -> int | None:
        reply = self.reply
        try:
            if not reply.status:
                self._read_head()
            if self._budget.allows(self):
                reply.feed(data)
                if reply.is_large:
                    self._budget.charge(self, reply.size)
            elif not reply.feed_if_small(data):
                self._paused_at = self._clock()
                return _PAUSE
        except (FetchError, StopReadingError) as stop:
            self._stopped = stop
            return 0
        return None

    def end_body(self) -> bool:
        """Decode what the reply has gathered. False if that must wait, until `must_stop`."""
        if not self._stopped and self.reply.is_gathering:
            self._waits_to_end = self._write(b"") == _PAUSE
        return not self._waits_to_end

    def resume_if_room(self, now: float) -> None:
        """Go on reading, if the budget allows. The wait does not count against the timeout."""
        if self._paused_at is not None and not self._waits_to_end:
            self.began, self._paused_at = self.began + now - self._paused_at, now
            if self._budget.allows(self):
                self._paused_at = None
                # It passes on what it had kept, which may stop the transfer: see `must_stop`.
                with contextlib.suppress(pycurl.error):
                    self.curl.pause(pycurl.PAUSE_CONT)

    def must_stop(self, now: float) -> bool:
        """Whether time has run out, or a head has come whose body is not worth the wait."""
        if self._waits_to_end:
            return self._budget.allows(self)
        reply, spent = self.reply, now - self.began
        try:
            if reply.sent and not reply.status:
                self._read_head()
            if reply.redirects and spent > reply.latency + 1:
                raise StopReadingError
            if not reply.sent and spent > (limit := min(self.wire.timeout, CONNECT_SECONDS)):
                if self.needs_lookup:
                    host = weburl.host_of(self.peer_url)
                    raise self._unreached(
                        v1.REASON_DNS, f"{host} did not resolve within {limit:g} s"
                    )
                raise self._unreached(v1.REASON_TIMEOUT, f"no connection within {limit:g} s")
            if spent > self.wire.timeout:
                what = "the body did not end" if reply.status else "no reply"
                detail = f"{what} within the timeout of {self.wire.timeout:.3g} s"
                raise FetchError(v1.REASON_TIMEOUT, detail)
        except (FetchError, StopReadingError) as stop:
            self._stopped = stop
        return self._stopped is not None

    @property
    def went_unanswered(self) -> bool:
        """Whether time ran out before a reply began."""
        stop = self._stopped
        timed_out = isinstance(stop, FetchError) and stop.reason == v1.REASON_TIMEOUT
        return timed_out and not self.reply.status

    def finish(self, code: int = 0, message: str = "") -> Reply:
        reply, proxy = self.reply, self.wire.proxy
        if reply.sent and not reply.status and not self._stopped:
            try:
                if not self._read_head() and not code:
                    raise FetchError(v1.REASON_BROKEN_REPLY, "the headers were cut short")
            except FetchError as error:
                self._stopped = error
        if code and not self._stopped and not self._ended_by_closing(code, message):
            self._stopped = self._explain(code, message)
        if proxy:
            reply.proxy = proxy.shown
            if reply.status == 407:
                reply.status = 0
                self._stopped = self._unreached(v1.REASON_PROXY, "it refused the credentials (407)")
        reply.finish(self._stopped)
        self._budget.release(self)
        del self.wire, self.reply, self.done
        self._stopped = None
        return reply

    def _ended_by_closing(self, code: int, message: str) -> bool:
        """A body with no stated end lasts until the close, which old servers do not announce."""
        headers = self.reply.headers
        return (
            code == pycurl.E_RECV_ERROR
            and ("close_notify" in message or "unexpected eof" in message)
            and self.curl.getinfo(pycurl.INFO_HTTP_VERSION) <= pycurl.CURL_HTTP_VERSION_1_1
            and bool(self.reply.status)
            and not (b"content-length" in headers or b"transfer-encoding" in headers)
        )

    def _unreached(self, reason: "v1.Reason.ValueType", detail: str) -> FetchError:
        if self.wire.proxy is None:
            return FetchError(reason, detail)
        self.reply.proxy_failed = True
        return FetchError(v1.REASON_PROXY, f"proxy {self.wire.proxy.shown}: {detail}")

    def _explain(self, code: int, message: str) -> FetchError:
        if self._unopened and not self.reply.sent and not self.curl.getinfo(pycurl.OS_ERRNO):
            return self._unopened
        if code == _E_TOO_LARGE or message.startswith(("Too large", "Too many response")):
            limits = "100 KB for one, 300 KB in all, 5,000 lines"
            return FetchError(v1.REASON_TOO_LARGE, f"the headers are over their limit: {limits}")
        reason = _REASONS.get(code, v1.REASON_CONNECTION)
        if self.reply.status and reason == v1.REASON_CONNECTION:
            reason = v1.REASON_BROKEN_REPLY
        if code == pycurl.E_UNSUPPORTED_PROTOCOL:
            message = "the reply is not HTTP"
        elif reason == v1.REASON_TLS:
            message = diagnosis.explained(message)
        if self.reply.sent or self.wire.proxy is None or reason == v1.REASON_INVALID_REQUEST:
            return FetchError(reason, message)
        tunnel = self.curl.getinfo(pycurl.HTTP_CONNECTCODE)
        if reason == v1.REASON_TLS and (tunnel == 200 or self.wire.proxy.url.startswith("socks")):
            return FetchError(reason, message)
        problem = self._unreached(reason, message)
        # A proxy that says it cannot reach the site is itself in good health.
        if tunnel >= 500 or (code == _E_PROXY and "complete SOCKS5 connection" in message):
            self.reply.proxy_failed = False
        return problem

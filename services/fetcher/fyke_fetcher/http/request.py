"""A request as its caller asked for it, and the form in which it goes on the wire."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace

from fyke import v1
from fyke.web import secrets, weburl
from fyke.web.request_options import method_of
from fyke_fetcher.http import secrecy
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.headers import TOKEN, HeaderSet, header_line
from fyke_fetcher.http.problems import invalid
from fyke_fetcher.http.profile import RequestProfile
from fyke_fetcher.http.proxies import Proxy
from fyke_fetcher.http.reply import BodyPolicy, Reply


@dataclass(slots=True)
class WireRequest:
    """One request as it goes on the wire, with its secrets filled in."""

    url: str
    method: str
    headers: list[bytes]
    body: bytes
    timeout: float
    body_policy: BodyPolicy
    # The URL for results, with any secret still under its name.
    shown_url: str
    egress: str
    # Whether the host that is connected to, the site or its proxy, is exempt from the guard.
    trusted: bool
    proxy: Proxy | None = None

    @property
    def is_forwarded(self) -> bool:
        """Whether a proxy reads the request and passes it on, instead of opening a tunnel."""
        return bool(self.proxy and self.proxy.url.startswith("http") and self.url[:5] == "http:")


@dataclass(slots=True)
class OutgoingRequest:
    """A checked request with its options, ready for a transport. Secrets are still only names."""

    profile: RequestProfile
    # In WHATWG form.
    url: str
    body_policy: BodyPolicy
    timeout: float
    # The origins that get credentials.
    origins: frozenset[str]
    egress: str = ""
    cookies: RequestCookies | None = None
    method: str = "GET"
    body: bytes = b""
    content_type: str = ""
    has_secrets: bool = False
    # The hash route, as #/page, which `url` is without. Only a browser uses it.
    route: str = ""
    # The web storage that a rendered page leaves is kept for its session.
    keeps_storage: bool = False
    # The final reply keeps the secrets' values.
    unredacted: bool = False
    # Sent unless the options have a header of the same name.
    headers: dict[str, str] = field(default_factory=dict)

    def adopt(self, request: v1.Request) -> None:
        """Check a message's method and body, and take them as this request's."""
        self.method = method_of(request)
        if not TOKEN.fullmatch(self.method) or self.method == "CONNECT":
            raise invalid(f"{self.method[:100]!r} is not a method that can be sent")
        if self.method == "HEAD" and request.body:
            raise invalid("a HEAD request cannot have a body")
        self.body, self.content_type = request.body, request.content_type
        self.has_secrets = request.has_secrets

    def make_conditional(self, etag: str, last_modified: str) -> None:
        if etag:
            self.headers["If-None-Match"] = etag
        if last_modified:
            self.headers["If-Modified-Since"] = last_modified

    def redirected(self, reply: Reply) -> OutgoingRequest:
        """The request that a browser would make next."""
        url, route = weburl.split_route(reply.location())
        following = replace(
            self, url=url, route=route, has_secrets=secrecy.restorable(url, reply.echoed)
        )
        if weburl.origin_of(url) != weburl.origin_of(self.url):
            following.headers = {k: v for k, v in self.headers.items() if k != "authorization"}
        status, method = reply.status, self.method
        if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
            following.method, following.body, following.content_type = "GET", b"", ""
        elif self.has_secrets and secrets.names_in(self.body.decode("latin-1")):
            if secrets.names_in(url) and not following.has_secrets:
                raise invalid("the redirect's target names a secret")
            following.has_secrets = True
        return following

    @property
    def header_set(self) -> HeaderSet:
        profile = self.profile
        if profile.has_credentials and weburl.origin_of(self.url) in self.origins:
            return profile.private_headers
        return profile.public_headers

    def redact(self, reply: Reply) -> Reply:
        """Take the secrets out of this request's reply, if the site may know them."""
        redactor = self.profile.redactor
        exempt = self.unredacted and not reply.redirects
        if redactor and not exempt and weburl.origin_of(self.url) in self.origins:
            if self.has_secrets:
                reply.echoed |= secrets.names_in(self.url)
            redactor.reply(reply)
        if redactor and reply.problem:
            reply.problem.detail = redactor.text(reply.problem.detail, set())
        return reply

    def for_wire(self, proxy: Proxy | None, *, trusted: bool) -> WireRequest:
        """Fill in the secrets, and add the cookies and all other headers."""
        url, body, header_set = self.url, self.body, self.header_set
        # A header may refine the body's own type, but a job's JSON header must not relabel a form.
        refines = self.content_type.rpartition("/")[2] in header_set.content_type
        content_type = header_set.content_type if refines else self.content_type
        if self.has_secrets:
            origin = weburl.origin_of(url)
            if origin not in self.origins:
                raise invalid(f"the request holds a secret, and {origin} is not a start's origin")
            url, body = secrecy.fill_request(url, body, content_type, self.profile.secrets)
        headers = header_set.lines(self.url)
        cookie = self.cookies.jar.header(self.url) if self.cookies else b""
        if cookie or header_set.cookie:
            headers = [
                *headers,
                b"Cookie: " + b"; ".join(filter(None, (header_set.cookie, cookie))),
            ]
        added = self.headers
        if body and "json" in content_type and "accept" not in map(str.lower, added):
            added = {**added, "Accept": _json_types(content_type)}
        if signer := self.profile.signer:
            added = {**added, **signer.headers(self.method, url, header_set.host, time.time())}
        if added:
            headers = header_set.with_defaults(headers, added)
        if body or content_type or self.method not in ("GET", "HEAD"):
            # With no value, these stop libcurl from adding its own.
            typed = header_line("Content-Type", content_type) if content_type else b"Content-Type:"
            headers = [*headers, typed, b"Expect:"]
        return WireRequest(
            url,
            self.method,
            headers,
            body,
            self.timeout,
            self.body_policy,
            self.url,
            self.egress,
            trusted,
            proxy,
        )


def _json_types(content_type: str) -> str:
    """What a request with a JSON body asks for: JSON, and its own kind of JSON."""
    own = content_type.partition(";")[0].strip().lower()
    return f"{own}, application/json" if own.endswith("+json") else "application/json"


def checked_url(url: str, *, routes: bool = False) -> str:
    normal = weburl.normalize(url, routes=routes)
    if normal is None:
        if len(url) > weburl.MAX_URL_LENGTH // 9:
            raise invalid(
                f"not an http or https URL of at most {weburl.MAX_URL_LENGTH:,} characters"
            )
        raise invalid(f"{url!r} is not an absolute http or https URL")
    return normal

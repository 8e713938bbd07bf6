"""One request as its caller asked for it, and the call on the wire that it becomes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from fyke import v1
from fyke.web import secrets, weburl
from fyke.web.request_options import method_of
from fyke_fetcher.http import secrecy
from fyke_fetcher.http.cookies import Cookies
from fyke_fetcher.http.problems import invalid
from fyke_fetcher.http.profile import TOKEN, Audience, Profile, header_line
from fyke_fetcher.http.proxies import Proxy
from fyke_fetcher.http.reply import Reply, Wanted
from fyke_fetcher.transports.curl.handle import Call


@dataclass(slots=True)
class Order:
    profile: Profile
    # In WHATWG form.
    url: str
    wanted: Wanted
    timeout: float
    # The origins that get credentials.
    origins: frozenset[str]
    egress: str = ""
    cookies: Cookies | None = None
    method: str = "GET"
    body: bytes = b""
    content_type: str = ""
    has_secrets: bool = False
    render: bool = False
    # Sent unless the options have a header of the same name.
    headers: dict[str, str] = field(default_factory=dict)

    def take(self, request: v1.Request) -> None:
        """Adopt a request's method and body."""
        self.method = method_of(request)
        if not TOKEN.fullmatch(self.method) or self.method == "CONNECT":
            raise invalid(f"{self.method[:100]!r} is not a method that can be sent")
        if self.method == "HEAD" and request.body:
            raise invalid("a HEAD request cannot have a body")
        self.body, self.content_type = request.body, request.content_type
        self.has_secrets = request.has_secrets

    def make_conditional(self, etag: str, last_modified: str) -> None:
        # What a page's scripts fetch may have changed though the page has not.
        if etag and not self.render:
            self.headers["If-None-Match"] = etag
        if last_modified and not self.render:
            self.headers["If-Modified-Since"] = last_modified

    def redirected(self, reply: Reply) -> Order:
        """The request that a browser would make next."""
        url = reply.location()
        following = replace(self, url=url, has_secrets=secrecy.restorable(url, reply.echoed))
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
    def audience(self) -> Audience:
        profile = self.profile
        if profile.has_credentials and weburl.origin_of(self.url) in self.origins:
            return profile.insiders
        return profile.outsiders

    def call(self, proxy: Proxy | None, *, trusted: bool) -> Call:
        url, body, audience = self.url, self.body, self.audience
        # A header may refine the body's own type, but a job's JSON header must not relabel a form.
        refines = self.content_type.rpartition("/")[2] in audience.content_type
        content_type = audience.content_type if refines else self.content_type
        if self.has_secrets:
            origin = weburl.origin_of(url)
            if origin not in self.origins:
                raise invalid(f"the request holds a secret, and {origin} is not a start's origin")
            url, body = secrecy.fill_request(url, body, content_type, self.profile.secrets)
        headers = audience.lines(self.url)
        cookie = self.cookies.jar.header(self.url) if self.cookies else b""
        if cookie or audience.cookie:
            headers = [*headers, b"Cookie: " + b"; ".join(filter(None, (audience.cookie, cookie)))]
        if self.headers:
            headers = audience.with_defaults(headers, self.headers)
        if body or content_type or self.method not in ("GET", "HEAD"):
            # With no value, these stop libcurl from adding its own.
            typed = header_line("Content-Type", content_type) if content_type else b"Content-Type:"
            headers = [*headers, typed, b"Expect:"]
        return Call(
            url,
            self.method,
            headers,
            body,
            self.timeout,
            self.wanted,
            self.url,
            self.egress,
            trusted,
            proxy,
        )


def checked_url(url: str) -> str:
    normal = weburl.normalize(url)
    if normal is None:
        if len(url) > weburl.MAX_URL_LENGTH // 9:
            raise invalid(
                f"not an http or https URL of at most {weburl.MAX_URL_LENGTH:,} characters"
            )
        raise invalid(f"{url!r} is not an absolute http or https URL")
    return normal

"""A page's own requests, turned into the fetcher's requests and back."""

import re
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import replace

from playwright.async_api import Error, Request, Route

from fyke import v1
from fyke.content.charsets import decode_text
from fyke.web import weburl
from fyke_fetcher.http import secrecy
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest, checked_url

CACHE_BYTES = 32 << 20
CACHE_SECONDS = 300
# The fetcher sets these itself.
_OWN_HEADERS = re.compile(
    r":|sec-ch-|proxy-|(?:user-agent|cookie|host|connection|expect|accept-encoding"
    r"|content-type|content-length|transfer-encoding)$"
)
_WIRE_HEADERS = (b"content-encoding", b"content-length", b"transfer-encoding", b"set-cookie", b"")
# 320 by 240 pixels. Pages put a placeholder in the place of an image that fails, or is one pixel.
BLANK_IMAGE = bytes.fromhex(
    "4749463839614001f000800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)


def endpoint_of(url: str) -> str:
    """What the requests for the pages of one list have in common."""
    origin, _, path = url.partition("?")[0].replace("://", ":", 1).partition("/")
    return origin + re.sub(r"\d+", "", f"/{path}")


def shown_url(url: str, page: OutgoingRequest) -> str:
    """A URL for a message. Its secrets go before it is cut, since half of one cannot be found."""
    redactor = page.profile.redactor
    return (redactor.text(url, set()) if redactor else url)[:200]


def same_site(one: str, other: str) -> bool:
    return weburl.site_of(one) == weburl.site_of(other)


def _initiator(request: Request, page: OutgoingRequest) -> str:
    """The URL of the document that makes a request."""
    try:
        frame = request.frame
    except Error:
        return page.url
    if request.is_navigation_request() and frame.parent_frame:
        frame = frame.parent_frame
    return weburl.normalize(frame.url) or page.url


def outgoing_request(request: Request, page: OutgoingRequest, echoed: set[str]) -> OutgoingRequest:
    """Convert a page's request. Other sites get no cookies, and their frames no credentials."""
    url, initiator = checked_url(request.url), _initiator(request, page)
    first_party = weburl.site_of(url) == weburl.site_of(initiator) == weburl.site_of(page.url)
    trusted = weburl.origin_of(initiator) in page.origins
    if request.is_navigation_request() and not request.frame.parent_frame:
        # As in a browser, a link to another site is followed with that site's cookies.
        first_party = first_party or trusted or request.method == "GET"
    headers = request.headers
    outgoing = replace(
        page,
        url=url,
        route="",
        body_policy=page.profile.any_body,
        origins=page.origins if trusted else frozenset(),
        cookies=RequestCookies(page.cookies.jar) if page.cookies and first_party else None,
        headers={name: value for name, value in headers.items() if not _OWN_HEADERS.match(name)},
    )
    outgoing.adopt(
        v1.Request(
            method=request.method,
            body=request.post_data_buffer or b"",
            content_type=headers.get("content-type", ""),
        )
    )
    outgoing.has_secrets = trusted and not outgoing.body and secrecy.restorable(url, echoed)
    return outgoing


async def serve_document(route: Route, reply: Reply, charset: str) -> None:
    """Give Chromium a page, in the encoding that Fyke would read it in."""
    body, charset = reply.body, charset or reply.charset
    if not charset and b"charset" not in body[:1024].lower():
        body, charset = decode_text(v1.Page(body=body, media_type="text/html")).encode(), "utf-8"
    headers = headers_for(reply)
    headers.pop("content-disposition", None)
    media_type = reply.declared_type or "text/html"
    headers["content-type"] = f"{media_type}; charset={charset}" if charset else media_type
    await route.fulfill(status=200, headers=headers, body=body)


def headers_for(reply: Reply) -> dict[str, str]:
    names = (name for name in reply.headers if name not in _WIRE_HEADERS)
    headers = {
        name.decode("latin-1"): b", ".join(reply.values(name)).decode("latin-1") for name in names
    }
    # Where this is missing, Playwright would add one that lets any origin read the reply.
    headers.setdefault("access-control-allow-origin", "none")
    return headers


class ScriptCache:
    """Caches the scripts and style sheets that a site's pages share."""

    def __init__(self) -> None:
        self._replies: OrderedDict[Hashable, tuple[float, Reply]] = OrderedDict()
        self._size = 0

    @staticmethod
    def key(outgoing: OutgoingRequest) -> Hashable:
        cookie = outgoing.cookies.jar.header(outgoing.url) if outgoing.cookies else b""
        initiator = outgoing.headers.get("origin")
        return (
            outgoing.url,
            outgoing.profile.visitor,
            outgoing.origins,
            outgoing.egress,
            cookie,
            initiator,
        )

    def get(self, key: Hashable) -> Reply | None:
        until, reply = self._replies.get(key, (0, None))
        return reply if until > time.monotonic() else None

    def put(self, key: Hashable, reply: Reply) -> None:
        control = reply.text(b"cache-control").lower()
        max_age = re.search(r"max-age=(\d{1,9})", control)
        seconds = min(int(max_age[1]), CACHE_SECONDS) if max_age else CACHE_SECONDS
        if reply.status != 200 or reply.problem or b"set-cookie" in reply.headers:
            return
        if "no-store" in control or "no-cache" in control:
            return
        if key in self._replies:
            self._drop(key)
        self._replies[key] = (time.monotonic() + seconds, reply)
        self._size += _weight(reply)
        while self._size > CACHE_BYTES:
            self._drop(next(iter(self._replies)))

    def _drop(self, key: Hashable) -> None:
        self._size -= _weight(self._replies.pop(key)[1])


def _weight(reply: Reply) -> int:
    return reply.size + 4096

"""A reply as it arrives: its head is parsed, and its body decoded, limited and kept."""

import functools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from fyke import v1
from fyke.content import media
from fyke.web import weburl
from fyke_fetcher.http.codings import ContentDecoder
from fyke_fetcher.http.problems import FetchError, too_large

REDIRECTS = frozenset((301, 302, 303, 307, 308))
_HTML = ("text/html", "application/xhtml+xml")
# A body in memory grows past this only when the budget has room.
SMALL_BYTES = 1 << 20
_CACHED_LINE_BYTES = 256
_HIGH_BYTES = {byte: f"%{byte:02X}" for byte in range(0x80, 0x100)}


@dataclass(frozen=True, slots=True)
class BodyPolicy:
    """How much of a reply's body to read, and where to put it."""

    limit: int
    # Drop a 2xx body that rules cannot read.
    readable_only: bool = False
    # Which of the steps `pdf` and `csv` the rules have.
    document_steps: frozenset[str] = frozenset()
    # The first `limit` bytes will do.
    truncate: bool = False
    # Takes a 2xx body, piece by piece, instead of the memory.
    write: Callable[[bytes], None] | None = None


class StopReadingError(Exception):
    """Stops a transfer whose remaining body is not needed. It is no failure."""


class _NoRoomError(Exception):
    """Stops the decoding of a body that turns out to be large."""


def _parse(line: bytes) -> tuple[bytes, bytes, bytes]:
    """A header's name in lower case, its value, and its wire form as a field of a Page."""
    name, colon, value = line.partition(b":")
    if not colon:
        return b"", b"", b""
    name, value = name.strip(), value.strip()
    if len(line) < 120 and name.isascii():
        # Each length fits in one byte, and this is five times as quick as two messages.
        lengths = len(name) + len(value) + 4, len(name), name, len(value), value
        return name.lower(), value, b"\x1a%c\x0a%c%s\x12%c%s" % lengths
    header = v1.Header(name=name.decode("latin-1"), value=value)
    return name.lower(), value, v1.Page(headers=[header]).SerializeToString()


# Most of a site's header lines are the same on every page.
_parse_cached = functools.lru_cache(maxsize=4096)(_parse)


class Reply:
    """An HTTP response, or the failure to get one.

    With a `problem`, the body is empty, and the status is 0 unless the head arrived.
    """

    status = 0
    problem: FetchError | None = None
    body = b""
    size = 0
    declared_type = ""
    charset = ""
    latency = 0.0
    proxy = ""
    # The body is a browser's document, in UTF-8.
    rendered = False
    # False where scripts may show something else though the server's page stays the same.
    may_revalidate = True
    # The URL's hash route, or "" for none. None unless the page may be rendered.
    route: str | None = None
    # Of a rendered page's own requests: the replies that `capture` asks for, and those in JSON.
    captured: Sequence["Reply"] = ()
    json_replies: Sequence["Reply"] = ()
    # What the transport has to tell the user about this page.
    hint = ""
    # Whether a connection was ready, so that the site may have seen the request.
    sent = False
    # Whether another proxy might do better.
    proxy_failed = False
    _decoder: ContentDecoder | None = None
    _coded_size = 0
    _may_grow = True

    def __init__(self, url: str, body_policy: BodyPolicy) -> None:
        self.url = url
        self.body_policy = body_policy
        # In microseconds, which is what an archive keeps.
        self.fetched_at = time.time_ns() // 1000
        self.lines: list[tuple[bytes, bytes, bytes]] = []
        # By lower-case name: the last value.
        self.headers: dict[bytes, bytes] = {}
        # The secrets whose names stand in the reply, or its URL, in place of their values.
        self.echoed: set[str] = set()
        self._pieces: list[bytes] = []

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def redirects(self) -> bool:
        return self.status in REDIRECTS and b"location" in self.headers

    @property
    def is_html_page(self) -> bool:
        is_page = self.ok and bool(self.body) and not self.problem
        return is_page and media.identify(self.declared_type, self.body) in _HTML

    def values(self, name: bytes) -> list[bytes]:
        return [line[1] for line in self.lines if line[0] == name]

    def text(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    def location(self) -> str:
        """Where a redirect leads. As in a browser, bytes beyond ASCII are escaped as they are."""
        written = self.text(b"location").translate(_HIGH_BYTES)
        target = weburl.normalize(written, self.url, routes=self.route is not None)
        if target is None:
            detail = f"a redirect to {written[:200]!r}, which is no http or https URL"
            raise FetchError(v1.REASON_INVALID_REQUEST, detail)
        return target + self.route if self.route and "#" not in written else target

    def set_head(self, status: int, lines: Iterable[bytes]) -> None:
        self.status = status
        self.lines = [
            _parse_cached(line) if len(line) < _CACHED_LINE_BYTES else _parse(line)
            for line in lines
        ]
        self.headers = {name: value for name, value, _ in self.lines}
        content_type = self.headers.get(b"content-type", b"")
        self.declared_type, self.charset = media.parse_content_type(content_type)

    def set_headers(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self.set_head(status, (b"%s: %s" % header for header in headers))

    def expect_body(self) -> None:
        """Get ready for the body. Raises FetchError if the headers show that it is not wanted."""
        body_policy, headers = self.body_policy, self.headers
        if body_policy.readable_only and self.ok:
            self._require_readable(self.declared_type, b"")
        length = headers.get(b"content-length", b"")[:20]
        if length.isdigit() and int(length) > body_policy.limit and not body_policy.truncate:
            raise too_large(body_policy.limit)
        if b"content-encoding" in headers:
            self._start_decoding()

    def _start_decoding(self) -> None:
        codings = b",".join(self.values(b"content-encoding"))
        keeps_all = self.body_policy.write is None and not self.body_policy.truncate
        self._decoder = ContentDecoder(codings, self._keep, self._coded_limit, may_gather=keeps_all)
        # What has come so far, for as long as the body is small.
        self._coded: list[bytes] = []

    @property
    def _coded_limit(self) -> int:
        # Room for a piece past the limit, so that `_keep` is the one to judge an honest body.
        return self.body_policy.limit + (1 << 20)

    def _require_readable(self, media_type: str, first_bytes: bytes) -> None:
        if media.is_readable(media_type):
            return
        if not media.is_document(self.declared_type, first_bytes, self.body_policy.document_steps):
            but = ", except with the `pdf` step" if media_type == media.PDF else ""
            detail = f"{media_type} is not a type that rules read{but}"
            raise FetchError(v1.REASON_MEDIA_TYPE, detail)

    @property
    def is_large(self) -> bool:
        return self.size > SMALL_BYTES and self.body_policy.write is None

    @property
    def is_gathering(self) -> bool:
        """Whether the body is not yet decoded. Feeding no bytes marks its end, and decodes it."""
        return self._decoder is not None and self._decoder.is_gathering

    def feed_if_small(self, data: bytes) -> bool:
        """Take the data, unless the body would then be large. Then it must be given again."""
        if self.body_policy.write is not None:
            self.feed(data)
            return True
        if max(self.size, self._coded_size) + len(data) > SMALL_BYTES:
            return False
        self._may_grow = False
        try:
            self.feed(data)
        except _NoRoomError:
            # A decoder cannot stop in the middle of its input, so a new one catches up.
            earlier, self.size, self._coded_size = self._coded, 0, 0
            self._pieces.clear()
            self._start_decoding()
            for piece in earlier:
                self.feed(piece)
            return False
        finally:
            self._may_grow = True
        return True

    def feed(self, data: bytes) -> None:
        if self._decoder is None:
            self._keep(data)
            return
        self._coded_size += len(data)
        if self._coded_size > self._coded_limit:
            raise too_large(self.body_policy.limit)
        self._decoder.feed(data)
        if max(self.size, self._coded_size) <= SMALL_BYTES:
            self._coded.append(data)

    def _keep(self, piece: bytes) -> None:
        body_policy = self.body_policy
        if not self.size and body_policy.readable_only and self.ok:
            self._require_readable(media.corrected(self.declared_type, piece), piece)
        self.size += len(piece)
        if self.size > body_policy.limit:
            if not body_policy.truncate:
                raise too_large(body_policy.limit)
            self._pieces.append(piece[: body_policy.limit - self.size])
            self.size = body_policy.limit
            raise StopReadingError
        if not self._may_grow and self.size > SMALL_BYTES:
            raise _NoRoomError
        if body_policy.write is None:
            self._pieces.append(piece)
        elif self.ok:
            body_policy.write(piece)

    def finish(self, stopped: Exception | None = None) -> None:
        """Complete the reply. `stopped` is the reason, if the body did not reach its end."""
        if stopped is None and self._decoder is not None:
            try:
                self._decoder.finish()
            except FetchError as error:
                stopped = error
        if not isinstance(stopped, FetchError):
            self.body = b"".join(self._pieces)
        elif not self.redirects:
            self.problem = stopped.with_traceback(None)
        self._pieces.clear()
        if self._decoder is not None:
            self._decoder, self._coded = None, []

    def override_charset(self, charset: str) -> None:
        if charset and not self.rendered:
            self.charset = charset

    def fill(self, page: v1.Page) -> None:
        page.MergeFromString(b"".join([line[2] for line in self.lines]))
        page.url = self.url + self.route if self.route else self.url
        for reply in self.captured:
            media_type = media.corrected(reply.declared_type, reply.body)
            page.captured.add(
                url=reply.url,
                status=reply.status,
                body=reply.body,
                media_type=media_type,
                charset=reply.charset,
            )
        page.status = self.status
        page.body = self.body
        page.media_type = media.corrected(self.declared_type, self.body)
        page.charset = self.charset
        fetched_at = page.fetched_at
        fetched_at.seconds = self.fetched_at // 1_000_000
        fetched_at.nanos = self.fetched_at % 1_000_000 * 1000


def failed(url: str, problem: FetchError) -> Reply:
    reply = Reply(url, BodyPolicy(0))
    reply.problem = problem
    return reply

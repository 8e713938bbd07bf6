"""A page as steps see it: read once, in whichever forms they ask for."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import orjson

from fyke import v1
from fyke.content import charsets, dom, loose_json, media
from fyke.runtime.memory import resident_bytes
from fyke.web.weburl import normalize

# CPU time for one page's rules. A page gets one more second for each megabyte.
PAGE_SECONDS = 5.0
PDF_SECONDS = 15.0
# Reading the CPU clock is a system call, which nearly every page is done without.
_UNWATCHED_SECONDS = 0.05
_WATCH_SECONDS = 0.005

_SELF_CLOSED = re.compile(rb"<(?!br\b)([a-z][\w:-]*)(\s[^<>]*)?/>")
_UNREAD: Any = object()

Item = TypeVar("Item")


class UnreadablePage(Exception):
    """The page cannot be parsed, or has used up its time. It costs the whole page."""


class PageTooLarge(UnreadablePage):
    """The page, or what its rules make of it, is past a limit on memory."""


class NeedsIsolation(Exception):
    """A step that cannot be interrupted might run away on its value, and has not been started."""


def seconds_for(body: bytes) -> float:
    return (PDF_SECONDS if b"%PDF-" in body[:1024] else PAGE_SECONDS) + len(body) / 1e6


class ParsedPage:
    """A page that is parsed on demand, with the variables and fields that steps may read."""

    def __init__(self, page: v1.Page) -> None:
        self.message = page
        self.url = page.url
        body, media_type = page.body, page.media_type
        self.is_pdf = media.is_pdf(media_type, body)
        # Only the `pdf` step reads a PDF. To the others it is an empty page.
        self.body = b"" if self.is_pdf else body
        self.kind = media.syntax_of(media_type, self.body)
        # Params and carried values.
        self.variables: Mapping[str, Any] = {}
        # The fields so far of the object being built, then of each object around it.
        self.fields: list[dict[str, Any]] = []
        # The step in hand.
        self.step = ""
        # Why the last step gave nothing, if there is more to say than that it found nothing.
        self.note = ""
        # The patterns that have run out of time here, and are not tried again.
        self.timed_out: set[object] = set()
        # What steps and types have worked out about this page, each under a name of its own.
        self.cache: dict[str, Any] = {}
        # The contents of the captured replies, once the `captured` step has read them.
        self.captured: list[Any] | None = None
        # The process serves other pages too, so a step that might run away raises NeedsIsolation.
        self.shares_process = False
        self._unwatched_until = time.monotonic() + _UNWATCHED_SECONDS
        self._deadline = 0.0
        # The bytes by which the process may grow while the rules run. 0: any.
        self.memory_limit = 0
        self._most_memory = 0
        self._tree: dom.Document | None = None
        self._text: str | None = None
        self._json = _UNREAD
        self._base: str | None = None

    def in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            self.check_time()
            yield item

    def check_time(self) -> None:
        if time.monotonic() < self._unwatched_until:
            return
        self._unwatched_until = time.monotonic() + _WATCH_SECONDS
        if not self._deadline:
            self._deadline = time.thread_time() + seconds_for(self.message.body)
            self._most_memory = resident_bytes() + self.memory_limit
        elif self.memory_limit and resident_bytes() > self._most_memory:
            needed = f"over {self.memory_limit >> 20} MiB of memory"
            raise PageTooLarge(f"the rules need {needed} for this page, at: {self.step}")
        elif time.thread_time() > self._deadline:
            seconds = seconds_for(self.message.body)
            raise UnreadablePage(f"the rules ran for over {seconds:.0f} seconds, at: {self.step}")

    @property
    def tree(self) -> dom.Document:
        if self._tree is None:
            if self.kind == "xml":
                try:
                    self._tree = dom.parse_xml_leniently(self.text)
                except dom.XmlError as error:
                    raise UnreadablePage(str(error)) from None
            elif self.message.media_type.endswith("xml"):
                # XHTML, in which <script/> is closed. As HTML, it would hold the rest of the page.
                closed = _SELF_CLOSED.sub(rb"<\1\2></\1>", self.body)
                charset = charsets.declared_charset(self.body, self.message.charset)
                self._tree = dom.parse_html(closed, charset)
            else:
                self._tree = dom.parse_html(self.body, self.message.charset)
        return self._tree

    @property
    def encoding(self) -> str:
        """The encoding of an HTML page."""
        return self.tree.encoding or "UTF-8"

    @property
    def text(self) -> str:
        if self._text is None:
            if self.kind == "html":
                self._text = dom.decode(self.body, self.encoding)
            else:
                self._text = charsets.decode_data(self.body, self.message.charset)
        return self._text

    @property
    def json(self) -> Any:
        """The body as JSON, whatever its media type says. Raises ValueError."""
        if self._json is _UNREAD:
            try:
                plain = self.message.charset.lower() in ("", "utf-8")
                self._json = orjson.loads(self.body if plain else self.text)
            except ValueError:
                self._json = self._decoded_json()
        return self._json

    def _decoded_json(self) -> Any:
        try:
            return loose_json.loads(self.text)
        except ValueError as error:
            if self.message.media_type.endswith("json") and self.text.strip():
                raise UnreadablePage(f"not readable as JSON: {error}") from None
            raise

    @property
    def base(self) -> str:
        """What the page's links are relative to."""
        if self._base is None:
            self._base = self.url
            if self.kind == "html" and (element := self.tree.select_one("base[href]")):
                self._base = normalize(element.attr("href") or "", self.url or None) or self.url
        return self._base

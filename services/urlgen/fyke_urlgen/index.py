"""Reads a sitemap, or tells that the body is a feed and has that read."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from fyke import v1
from fyke.content import charsets
from fyke.errors import BadInputError
from fyke.web import weburl
from fyke_urlgen import dates, feeds, xmlstream
from fyke_urlgen.feeds import WEB, Entry

# The sitemap protocol allows 50 MiB and 50,000 entries.
MAX_BYTES = 128 << 20
MAX_ENTRIES = 1_000_000
_GZIP = b"\x1f\x8b"
_GZIP_LAYERS = 2
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_ROBOTS_LINE = re.compile(r"(sitemap|user-agent|disallow|allow)\s*:\s*(\S*)", re.IGNORECASE)


def _gunzip(body: bytes) -> bytes:
    pieces, room = [], MAX_BYTES + 1
    for _ in range(1000):
        member = zlib.decompressobj(zlib.MAX_WBITS | 16)
        try:
            pieces.append(member.decompress(body, room))
        except zlib.error as error:
            raise BadInputError(f"its gzip data is damaged: {error}") from None
        room -= len(pieces[-1])
        if room and not member.eof:
            raise BadInputError("its gzip data is cut short")
        body = member.unused_data
        if not room or not body.startswith(_GZIP):
            return b"".join(pieces)
    raise BadInputError("its gzip data has more than 1,000 members")


def _text_entries(body: bytes, url: str) -> Iterator[Entry]:
    """The entries of a text sitemap or robots.txt, with bad lines for the caller to report."""
    base = weburl.normalize(url)
    is_robots = named_robots = url.endswith("/robots.txt")
    found = other = False
    for match in _LINE.finditer(charsets.decode_data(body)):
        line = match[0].rstrip()
        if line[:8].lower().startswith(WEB):
            if not named_robots:
                found = True
                yield line, False, "", "", ""
        elif rule := _ROBOTS_LINE.match(line):
            is_robots = True
            if rule[1].lower() == "sitemap" and rule[2]:
                found = True
                yield weburl.normalize(rule[2], base) or rule[2], True, "", "", ""
        else:
            other = True
            if not is_robots and not line.startswith("#"):
                yield line, False, "", "", ""
    if not found and is_robots and url:
        yield weburl.normalize("/sitemap.xml", base) or "/sitemap.xml", True, "", "", ""
    elif not found and other and not is_robots:
        raise BadInputError("it is not a sitemap, a list of URLs, a robots.txt, RSS or Atom")


def _sitemap_entries(elements: Iterable[Any]) -> Iterator[Entry]:
    # Any namespace will do, so long as it is the entry's own: image:loc is not the page.
    tag = loc = lastmod = kind = ""
    is_understood = has_others = False
    for element in elements:
        if element.tag != tag:
            tag = element.tag
            kind = xmlstream.name_of(element)
            loc, lastmod = (tag[: -len(kind)] + name for name in ("loc", "lastmod"))
        if kind not in ("url", "sitemap", "loc"):
            has_others = has_others or len(element) > 0
            continue
        is_understood = True
        urls, updates = [], []
        for child in element[:]:
            name = child.tag
            if name == loc or name == "loc":
                urls.append(child.text)
            elif name == lastmod:
                updates.append(child.text or "")
        if len(urls) > 1 and len(updates) != len(urls):
            # Which location such dates belong to is unknown, and an undated entry is never skipped.
            updates = updates * len(urls) if len(updates) == 1 else []
        for position, url in enumerate(urls or [element.text]):
            if url and (url := url.strip()):
                yield url, kind == "sitemap", "", "", updates[position] if updates else ""
    if has_others and not is_understood:
        raise BadInputError("it has content, but no <url> or <sitemap> directly under its root")


def _collect(
    entries: Iterable[Entry], request: v1.ReadIndexRequest, response: v1.ReadIndexResponse
) -> v1.ReadIndexResponse:
    base = weburl.normalize(request.url)
    since = request.since.seconds if request.HasField("since") else None
    add_page, add_sitemap = response.pages.add, response.sitemaps.add
    unchanged, keeps_unchanged, size = [], request.keep_unchanged, 0
    for count, (link, is_sitemap, title, published, updated) in enumerate(entries, 1):
        url = weburl.normalize(link, None if link.startswith(WEB) else base, routes=True) or link
        size += len(url)
        if count > MAX_ENTRIES or size > MAX_BYTES:
            limits = f"{MAX_ENTRIES:,} entries or {MAX_BYTES >> 20} MiB of URLs"
            raise BadInputError(f"it passes the limit of {limits}")
        changed = dates.span(updated) if updated else None
        dated = (published and dates.span(published)) or changed
        if dated and since is not None and dated[1] < since and (changed or dated)[1] < since:
            unchanged.append(url)
            if not keeps_unchanged:
                continue
        entry = add_sitemap() if is_sitemap else add_page()
        entry.url = url
        if title:
            entry.title = title
        if dated:
            entry.modified.seconds = dated[0]
    response.unchanged.extend(unchanged)
    return response


def _read_xml(request: v1.ReadIndexRequest, body: bytes, mend: bool) -> v1.ReadIndexResponse:
    response = v1.ReadIndexResponse()
    root, elements = xmlstream.read(body, mend)
    if root in ("urlset", "sitemapindex"):
        return _collect(_sitemap_entries(elements), request, response)
    response.is_feed = True
    return _collect(feeds.xml_entries(elements, response), request, response)


def read(request: v1.ReadIndexRequest) -> v1.ReadIndexResponse:
    body = request.body
    for _ in range(_GZIP_LAYERS):
        if body.startswith(_GZIP) and len(body) <= MAX_BYTES:
            body = _gunzip(body)
    if len(body) > MAX_BYTES:
        raise BadInputError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
    if feeds.is_json(body) and not request.url.endswith("/robots.txt"):
        response = v1.ReadIndexResponse(is_feed=True)
        return _collect(feeds.json_entries(body, response), request, response)
    if request.url.endswith("/robots.txt") or not xmlstream.is_markup(body):
        # With no base, since any words would pass for a relative URL.
        entries = _text_entries(body, request.url)
        return _collect(entries, v1.ReadIndexRequest(), v1.ReadIndexResponse())
    try:
        return _read_xml(request, body, mend=False)
    except xmlstream.MalformedXmlError:
        return _read_xml(request, body, mend=True)

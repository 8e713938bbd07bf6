"""WARC 1.1 records, each gzipped alone, so that any run of them is a .warc.gz file."""

import base64
import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from fyke import v1
from fyke.errors import BadInputError
from fyke.model.version import __version__
from fyke.web import weburl

MAX_RECORD_BYTES = 260 << 20
_GZIP = zlib.MAX_WBITS | 16
_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}
# Cookies are credentials; the other two describe a body as it was on the wire.
_LEFT_OUT = (b"set-cookie", b"set-cookie2", b"content-length", b"transfer-encoding", b"")


class ArchivedResponse(NamedTuple):
    """An HTTP reply as it is read back from a WARC response record."""

    # The record's own fields, by lower-case name.
    fields: dict[str, str]
    date: datetime
    status: int
    header_lines: list[bytes]
    body: bytes


def _record(kind: str, date: datetime, fields: Mapping[str, str], *block: bytes) -> bytes:
    unique = os.urandom(16).hex()
    uuid = f"{unique[:8]}-{unique[8:12]}-4{unique[13:16]}-8{unique[17:20]}-{unique[20:]}"
    lines = (
        "WARC/1.1",
        f"WARC-Type: {kind}",
        f"WARC-Record-ID: <urn:uuid:{uuid}>",
        f"WARC-Date: {date.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z",
        *(f"{name}: {' '.join(value.splitlines())}" for name, value in fields.items()),
        f"Content-Length: {sum(map(len, block))}\r\n\r\n",
    )
    return zlib.compress(b"".join(("\r\n".join(lines).encode(), *block, b"\r\n\r\n")), 1, _GZIP)


def _digest(content: bytes) -> str:
    return f"sha1:{base64.b32encode(hashlib.sha1(content).digest()).decode()}"


def request_label(method: str, body: bytes) -> str:
    """ArchivedPage.request: what tells apart the replies that share a URL."""
    return "" if method == "GET" else f"{method} {_digest(body)}"


def warcinfo(job: str = "", filename: str = "") -> bytes:
    """The record that opens a file."""
    about = {"software": f"Fyke/{__version__}", "format": "WARC File Format 1.1", "isPartOf": job}
    block = "".join(f"{name}: {value}\r\n" for name, value in about.items() if value).encode()
    fields = {"Content-Type": "application/warc-fields", "WARC-Block-Digest": _digest(block)}
    named = {"WARC-Filename": filename} if filename else {}
    return _record("warcinfo", datetime.now(UTC), fields | named, block)


def write_response(
    url: str,
    date: datetime,
    status: int,
    headers: Iterable[tuple[bytes, bytes]],
    body: bytes,
    fields: Mapping[str, str],
) -> bytes:
    head = b"HTTP/1.1 %d %s\r\n%sContent-Length: %d\r\n\r\n" % (
        status,
        _PHRASES.get(status, b"Unknown"),
        b"".join(b"%s: %s\r\n" % each for each in headers if each[0].lower() not in _LEFT_OUT),
        len(body),
    )
    own = {
        "WARC-Target-URI": url,
        "WARC-Payload-Digest": _digest(body),
        "Content-Type": "application/http; msgtype=response",
    }
    return _record("response", date, {**own, **fields}, head, body)


def read_response(record: bytes) -> ArchivedResponse:
    """Read what `write_response` wrote. Raises ValueError for anything else."""
    stream = zlib.decompressobj(_GZIP)
    try:
        own, head, rest = stream.decompress(record, MAX_RECORD_BYTES).split(b"\r\n\r\n", 2)
        pairs = (line.partition(":") for line in own.decode().split("\r\n"))
        fields = {name.lower(): value.strip() for name, _, value in pairs}
        status_line, *lines = head.split(b"\r\n")
        date, status = datetime.fromisoformat(fields["warc-date"]), int(status_line.split()[1])
    except (zlib.error, LookupError) as error:
        raise ValueError(error) from None
    if not stream.eof or not 100 <= status <= 999:
        raise ValueError("not a whole response record")
    return ArchivedResponse(fields, date, status, lines, rest[:-4])


def write_page_state(url: str, date: datetime, page: v1.Page) -> bytes:
    """A metadata record, which other tools pass over, for one state of a rendered page."""
    fields = {"WARC-Target-URI": url, "Content-Type": "application/x-protobuf; type=fyke.v1.Page"}
    return _record("metadata", date, fields, page.SerializeToString())


def read_page_states(records: bytes) -> Iterator[v1.Page]:
    """The states that follow a response record. Raises ValueError."""
    try:
        with gzip.open(io.BytesIO(records)) as stream:
            while stream.readline():
                lines = iter(stream.readline, b"\r\n")
                fields = dict(line.rstrip().split(b": ", 1) for line in lines)
                block = stream.read(int(fields[b"Content-Length"]) + 4)[:-4]
                if fields[b"WARC-Type"] == b"metadata":
                    yield v1.Page.FromString(block)
    except (OSError, EOFError, zlib.error, KeyError, DecodeError) as error:
        raise ValueError(error) from None


def read_pages(path: Path | str) -> Iterator[v1.ArchivedPage]:
    """The HTTP replies in a WARC file from any tool, gzipped or not, as Fyke's own records."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        with Path(path).open("rb") as file:
            yield from _pages(WARCIterator(file))
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    except (ArchiveLoadFailed, EOFError, ValueError, zlib.error) as error:
        cause = " ".join(str(error).split())[:200]
        raise BadInputError(f"{path} is not a whole WARC file: {cause}") from None


def _pages(records: Iterable[Any]) -> Iterator[v1.ArchivedPage]:
    """Pair each reply with its request, which some tools write before it and some after."""
    page, label = None, ""
    page_ids: set[str] = set()
    request_ids: set[str] = set()
    for record in records:
        field = record.rec_headers.get_header
        ids = {field("WARC-Record-ID"), field("WARC-Concurrent-To")} - {None}
        url = weburl.normalize(field("WARC-Target-URI") or "", routes=True)
        if record.rec_type == "request" and record.http_headers:
            body = record.content_stream().read(MAX_RECORD_BYTES)
            request_ids, label = ids, request_label(record.http_headers.protocol, body)
        elif url and record.rec_type in ("response", "resource"):
            if page:
                yield page
            page_ids, page = ids, v1.ArchivedPage(url=url, warc=_rewrite(url, record))
            page.request = field("Fyke-Request") or ""
        if page and page_ids & request_ids:
            page.request = label
    if page:
        yield page


def _rewrite(url: str, record: Any) -> bytes:
    from warcio.bufferedreaders import ChunkedDataReader

    stream, http = record.raw_stream, record.http_headers
    status, headers = 200, [("Content-Type", record.content_type or "")]
    if http:
        status, headers = int(http.get_statuscode()), http.headers
        if "chunked" in http.get_header("Transfer-Encoding", "").lower():
            stream = ChunkedDataReader(stream)
    fields = {
        name: value
        for name in ("WARC-Truncated", "Fyke-Problem", "Fyke-Rendered", "Fyke-Request")
        if (value := record.rec_headers.get_header(name))
    }
    most = MAX_RECORD_BYTES - (1 << 20)
    body = stream.read(most)
    if len(body) == most:
        body, fields = b"", {"WARC-Truncated": "length"}
    elif record.raw_stream.read(1) == b"" and getattr(record.raw_stream, "limit", 0):
        raise EOFError(f"it ends within the record of {url}")
    date = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", ""))
    pairs = ((name.encode(), value.encode()) for name, value in headers)
    return write_response(url, date, status, pairs, body, fields)

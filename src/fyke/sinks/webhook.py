"""The webhook sink: records are POSTed in order, in batches, at least once."""

import base64
import contextlib
import hashlib
import http.client
import socket
import ssl
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from time import time
from urllib.parse import unquote, urlsplit

import orjson

from fyke.errors import BadInputError, UnavailableError
from fyke.model.version import __version__
from fyke.sinks.network import allowed_addresses, check_host
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.web import weburl

MAX_RECORDS = 500
MAX_BYTES = 2**19
TIMEOUT_SECONDS = 30
# The pauses between a request's attempts.
RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
MAX_RETRY_AFTER = 120
_RETRIED = (408, 409, 425, 429)
# A saved cursor is (records delivered) * _CURSOR_BASE + (records in the request under way).
_CURSOR_BASE = 1000
_MAX_ANSWER_BYTES = 2**16


def check(plan: OutputPlan, address: str) -> str:
    url = _normalized(address)
    check_host(urlsplit(url).hostname or "", plan.policy)
    return url


def write(plan: OutputPlan, stream: RecordStream) -> None:
    """POST the records. Each request's extent is saved first, so a kill repeats the same one."""
    offset, under_way = divmod(stream.cursor, _CURSOR_BASE)
    with contextlib.closing(_Client(plan, stream)) as client:
        for address, lines in _requests(plan, stream, offset, under_way):
            stream.save(offset * _CURSOR_BASE + len(lines))
            client.post(address, *_message(plan, stream, offset, lines))
            offset += len(lines)
        stream.save(offset * _CURSOR_BASE)


def _requests(
    plan: OutputPlan, stream: RecordStream, skip: int, size: int
) -> Iterator[tuple[str, list[bytes]]]:
    """Group the records after the first `skip`; the first group has `size` of them, if not 0.

    With no saved cursor a new attempt starts again, so the groups depend on the records alone.
    """
    address, length = "", 0
    group: list[bytes] = []
    for burst in stream.bursts():
        records = [
            (plan.address_of(batch.table), line)
            for batch in burst
            for line in batch.jsonl.split(b"\n")[:-1]
        ]
        records, skip = records[skip:], max(0, skip - len(records))
        for its_address, line in records:
            if group and (its_address != address or length + len(line) > MAX_BYTES):
                yield address, group
                group, length, size = [], 0, 0
            address = its_address
            group.append(line)
            length += len(line)
            if len(group) == (size or MAX_RECORDS):
                yield address, group
                group, length, size = [], 0, 0
        if group and stream.saves_cursor and not size:
            yield address, group
            group, length = [], 0
    if group:
        yield address, group


def _message(
    plan: OutputPlan, stream: RecordStream, offset: int, lines: list[bytes]
) -> tuple[bytes, str]:
    """A request's body and its idempotency key."""
    run = stream.run
    envelope = {"job": run.ref.job, "run": run.ref.number, "uid": run.uid, "offset": offset}
    if name := plan.name_of(plan.output.table):
        envelope["table"] = name
    body = b'%b,"records":[%b]}' % (orjson.dumps(envelope)[:-1], b",".join(lines))
    return body, hashlib.sha256(body).hexdigest()[:32]


def _normalized(address: str) -> str:
    url = weburl.normalize(address)
    if url is None:
        raise BadInputError("it is no valid URL")
    return url


class _Client:
    """Posts with retries. It follows no redirect or proxy, so it stays on the checked address."""

    def __init__(self, plan: OutputPlan, stream: RecordStream) -> None:
        self._policy = plan.policy
        self._feed = stream
        self._origin = ""
        self._connection: http.client.HTTPConnection | None = None

    def post(self, address: str, body: bytes, key: str) -> None:
        url = _normalized(address)
        for pause in (*RETRY_PAUSES, None):
            asked_pause = 0.0
            try:
                response = self._send(url, body, key)
            except ssl.SSLCertVerificationError as error:
                raise UnavailableError(f"its certificate is bad: {error.verify_message}") from None
            except (OSError, http.client.HTTPException, UnavailableError) as error:
                self.close()
                problem = _describe(error)
            else:
                if 200 <= response.status < 300:
                    return
                problem = f"it answered {response.status}"
                if response.status < 500 and response.status not in _RETRIED:
                    raise UnavailableError(problem)
                asked_pause = _retry_after(response.getheader("Retry-After", ""))
            if pause is None:
                raise UnavailableError(f"{problem} (tried {len(RETRY_PAUSES) + 1} times)")
            self._feed.pause(max(pause, asked_pause))

    def _send(self, url: str, body: bytes, key: str) -> http.client.HTTPResponse:
        parts = urlsplit(url)
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": key,
            "User-Agent": f"fyke/{__version__}",
        }
        if parts.username is not None:
            user = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            headers["Authorization"] = f"Basic {base64.b64encode(user.encode()).decode()}"
        connection = self._connection_to(url)
        connection.request("POST", url[url.index("/", 8) :], body, headers)
        response = connection.getresponse()
        response.read(_MAX_ANSWER_BYTES)
        if response.will_close or not response.isclosed():
            self.close()
        return response

    def _connection_to(self, url: str) -> http.client.HTTPConnection:
        if self._connection and self._origin == weburl.origin_of(url):
            return self._connection
        self.close()
        parts = urlsplit(url)
        secure, host = parts.scheme == "https", parts.hostname or ""
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = kind(host, parts.port or kind.default_port)
        connection.auto_open = False
        connection.sock = self._connect(host, connection.port)
        self._connection, self._origin = connection, weburl.origin_of(url)
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if secure:
            context = ssl.create_default_context()
            connection.sock = context.wrap_socket(connection.sock, server_hostname=host)
        return connection

    def _connect(self, host: str, port: int) -> socket.socket:
        *others, last = allowed_addresses(host, self._policy)
        for address in others:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), TIMEOUT_SECONDS)
        return socket.create_connection((last, port), TIMEOUT_SECONDS)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _describe(error: Exception) -> str:
    if isinstance(error, OSError | UnavailableError):
        return getattr(error, "strerror", None) or str(error)
    # The error's own text would repeat what the other side sent.
    return "its answer is not HTTP"


def _retry_after(header: str) -> float:
    try:
        seconds = (
            int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time()
        )
    except (ValueError, OverflowError):
        return 0
    return min(seconds, MAX_RETRY_AFTER)

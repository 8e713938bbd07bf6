"""A stored cookie, and its message."""

import functools
import re
import time
from typing import NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

from fyke import v1

SECOND = 1_000_000
# A Timestamp ends with the year 9999. A session cookie outlasts that.
LATEST = 253_402_300_799 * SECOND
SESSION = LATEST + 1
DELETED = 0

MAX_COOKIE_BYTES = 4096
MAX_DOMAIN_LENGTH = 253
SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None"}
_NOT_IN_NAME = re.compile(rb"[\0-\x08\n-\x1f\x7f;=]")
_NOT_IN_VALUE = re.compile(rb"[\0-\x08\n-\x1f\x7f;]")
# Visible ASCII, but for the slash and the capitals.
_DOMAIN = re.compile(r"[!-.0-@\[-~]+")
_PATH = re.compile(r"/[^\0-\x1f\x7f]*")

# With the domain, this identifies a cookie: name, path, host_only.
Key = tuple[bytes, str, bool]


def current_time() -> int:
    return time.time_ns() // 1000


def fault_of_pair(name: bytes, value: bytes) -> str:
    if not name or _NOT_IN_NAME.search(name):
        return "its name is empty, or holds ';', '=' or a control code"
    if _NOT_IN_VALUE.search(value):
        return "its value holds ';' or a control code"
    if len(name) + len(value) > MAX_COOKIE_BYTES:
        return f"its name and value pass {MAX_COOKIE_BYTES} bytes"
    return ""


def fault_of_place(domain: str, path: str) -> str:
    if len(domain) > MAX_DOMAIN_LENGTH or not _DOMAIN.fullmatch(domain):
        return "its domain is not a host name in lower case"
    if not _PATH.fullmatch(path):
        return "its path does not start with '/', or holds a control code"
    return ""


class Cookie(NamedTuple):
    """One stored cookie, with its attributes and the time of its last change."""

    name: bytes
    value: bytes
    domain: str
    path: str
    host_only: bool
    secure: bool = False
    http_only: bool = False
    same_site: str = ""
    expires: int = SESSION
    created: int = 0
    changed: int = 0

    @property
    def key(self) -> Key:
        return self.name, self.path, self.host_only

    def stamped(self, created: int, changed: int) -> "Cookie":
        return tuple.__new__(Cookie, (*self[:-2], created, changed))

    def says_the_same(self, other: "Cookie") -> bool:
        return self[:-2] == other[:-2]

    def fault(self) -> str:
        """Why no Cookie header could carry this, if none could."""
        return fault_of_pair(self.name, self.value) or fault_of_place(self.domain, self.path)

    def to_message(self) -> v1.Cookie:
        message = v1.Cookie.FromString(_scope_message(self[2:8]))
        message.name = self.name
        message.value = self.value
        if self.expires != SESSION:
            set_time(message.expires, self.expires)
        set_time(message.created, self.created)
        set_time(message.changed, self.changed)
        return message


@functools.lru_cache(maxsize=4096)
def _scope_message(scope: tuple[str, str, bool, bool, bool, str]) -> bytes:
    """The fields that a site's cookies share. Parsing them is quicker than setting them."""
    domain, path, host_only, secure, http_only, same_site = scope
    return v1.Cookie(
        domain=domain,
        path=path,
        host_only=host_only,
        secure=secure,
        http_only=http_only,
        same_site=same_site,
    ).SerializeToString()


def set_time(timestamp: Timestamp, microseconds: int) -> None:
    timestamp.seconds = microseconds // SECOND
    timestamp.nanos = microseconds % SECOND * 1000


def time_of(timestamp: Timestamp) -> int:
    return max(DELETED, min(timestamp.seconds * SECOND + timestamp.nanos // 1000, LATEST))


def from_message(message: v1.Cookie) -> Cookie:
    return Cookie(
        message.name,
        message.value,
        message.domain,
        message.path or "/",
        message.host_only,
        message.secure,
        message.http_only,
        message.same_site,
        time_of(message.expires) if message.HasField("expires") else SESSION,
        time_of(message.created),
        time_of(message.changed),
    )

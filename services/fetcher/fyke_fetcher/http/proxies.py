"""Proxies, and the pool that rests the failing ones."""

import itertools
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from fyke.web import secrets
from fyke_fetcher.http.problems import invalid

FIRST_REST_SECONDS = 30.0
LONGEST_REST_SECONDS = 600.0
MISSES_IN_A_ROW = 2
_REMEMBERED = 10_000
# No reply at all, and the statuses with which a proxy says that it cannot reach the site.
_MISSES = (0, 502, 503, 504)
# A SOCKS proxy is given the host's name, as a browser gives it.
_SCHEMES = {
    "http": ("http", 80),
    "https": ("https", 443),
    "socks5": ("socks5h", 1080),
    "socks5h": ("socks5h", 1080),
}


class Proxy(NamedTuple):
    """A proxy's address, for connecting and for showing."""

    # For libcurl, with credentials.
    url: str
    shown: str


def parse_proxy(written: str, values: Mapping[str, str]) -> Proxy:
    """Check a proxy's URL, and fill in its secrets. One may be the whole URL."""
    whole = written.startswith("{secret.") and not written.partition("}")[2]
    text = secrets.fill(written, values, str if whole else lambda value: quote(value, safe=""))
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        scheme, default_port = _SCHEMES[parts.scheme]
        host, port = parts.hostname or "", parts.port or default_port
    except (ValueError, KeyError):
        host = ""
    if not host or not text.isascii() or not text.isprintable() or parts.path.strip("/"):
        raise invalid("a proxy must be http://, https:// or socks5://[USER:PASSWORD@]HOST[:PORT]")
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    credentials = "".join(parts.netloc.rpartition("@")[:2])
    return Proxy(f"{scheme}://{credentials}{place}", f"{parts.scheme}://{place}")


class ProxyPool:
    """Chooses a proxy for each request. One that fails rests, twice as long each time."""

    def __init__(self) -> None:
        self._turns = itertools.count()
        # When each rest ends, and its length.
        self._rests: dict[Proxy, tuple[float, float]] = {}
        # By proxy and host: the misses in a row, and the time of the last.
        self._misses: dict[tuple[Proxy, str], tuple[int, float]] = {}

    def choose(self, proxies: Sequence[Proxy], session: str, now: float, host: str = "") -> Proxy:
        """Pick proxies in turn, but keep a session on one. If all rest, pick the first to wake."""
        awake = [each for each in proxies if each not in self._rests or self._rests[each][0] <= now]
        if not awake:
            return min(proxies, key=self._rests.__getitem__)
        if self._misses:
            # If all of them miss it, the fault is the site's.
            awake = [each for each in awake if not self._keeps_missing(each, host, now)] or awake
        if session:
            return max(awake, key=lambda each: zlib.crc32(f"{each.url} {session}".encode()))
        return awake[next(self._turns) % len(awake)]

    def _keeps_missing(self, proxy: Proxy, host: str, now: float) -> bool:
        count, last = self._misses.get((proxy, host), (0, now))
        return count >= MISSES_IN_A_ROW and now - last < FIRST_REST_SECONDS

    def answered(self, proxy: Proxy, host: str, status: int, now: float) -> None:
        """The proxy took a request for this host. The status is 0 if no reply came of it."""
        if status:
            self.worked(proxy)
        count, _ = self._misses.pop((proxy, host), (0, now))
        if status in _MISSES:
            if len(self._misses) >= _REMEMBERED:
                self._misses.clear()
            self._misses[proxy, host] = (count + 1, now)

    def failed(self, proxy: Proxy, now: float) -> None:
        until, length = self._rests.get(proxy, (now, FIRST_REST_SECONDS / 2))
        # Requests that were in flight together count as one failure.
        if until <= now:
            if len(self._rests) >= _REMEMBERED:
                self._rests.clear()
            length = min(length * 2, LONGEST_REST_SECONDS)
            self._rests[proxy] = (now + length, length)

    def worked(self, proxy: Proxy) -> None:
        self._rests.pop(proxy, None)

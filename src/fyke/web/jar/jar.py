"""One session's cookies.

Copies of a jar live in several processes and exchange changes in any order. They agree in the end
because the latest change to a cookie wins, and a deleted cookie stays behind as an expired one.
"""

import functools
from collections import OrderedDict
from collections.abc import Iterable, Iterator

from fyke.web import weburl
from fyke.web.jar.cookie import Cookie, Key
from fyke.web.jar.parse import parse_set_cookie

MAX_PER_DOMAIN = 180
MAX_PER_JAR = 100_000


@functools.lru_cache(maxsize=4096)
def domains_of(origin: str) -> tuple[str, ...]:
    """The domains whose cookies can reach an origin, its own host first."""
    domains = [host := weburl.host_of(origin + "/")]
    if not weburl.is_address(host):
        while host := host.partition(".")[2]:
            domains.append(host)
    return tuple(domains)


def header_of(cookies: Iterable[Cookie]) -> bytes:
    return b"; ".join([cookie.name + b"=" + cookie.value for cookie in cookies])


def _split(url: str) -> tuple[tuple[str, ...], str, bool]:
    slash = url.index("/", 8)
    return domains_of(url[:slash]), url[slash:].partition("?")[0], url[4] == "s"


def _is_under(path: str, prefix: str) -> bool:
    return path.startswith(prefix) and (
        prefix[-1] == "/" or len(path) == len(prefix) or path[len(prefix)] == "/"
    )


def _sending_order(cookie: Cookie) -> tuple[int, int]:
    return -len(cookie.path), cookie.created


class Jar:
    """One session's cookies, looked up by normalized URL.

    Iterating and len() include the expired cookies.
    """

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        # The domain that was written to longest ago comes first.
        self._domains: OrderedDict[str, dict[Key, Cookie]] = OrderedDict()
        # The rest are in sending order, which a new value for a cookie does not disturb.
        self._unordered: set[str] = set()
        self._size = 0
        self._latest = 0
        for cookie in cookies:
            self.merge(cookie, 0)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Cookie]:
        for cookies in self._domains.values():
            yield from cookies.values()

    def find(self, like: Cookie) -> Cookie | None:
        cookies = self._domains.get(like.domain)
        return cookies.get(like.key) if cookies else None

    def cookies_for(self, url: str, now: int) -> list[Cookie]:
        """In sending order."""
        domains, path, https = _split(url)
        found: list[Cookie] = []
        for domain in domains:
            if domain not in self._domains:
                continue
            is_own = domain is domains[0]
            sendable = [
                cookie
                for cookie in self._in_order(domain)
                if cookie.expires > now
                and (is_own or not cookie.host_only)
                and (https or not cookie.secure)
                and (cookie.path == "/" or _is_under(path, cookie.path))
            ]
            found = sorted(found + sendable, key=_sending_order) if found else sendable
        return found

    def _in_order(self, domain: str) -> Iterable[Cookie]:
        if domain in self._unordered:
            self._unordered.remove(domain)
            cookies = sorted(self._domains[domain].values(), key=_sending_order)
            self._domains[domain] = {cookie.key: cookie for cookie in cookies}
        return self._domains[domain].values()

    def receive(self, url: str, lines: Iterable[bytes], now: int) -> list[Cookie]:
        """Take a reply's Set-Cookie values; give the changes that they made."""
        domains, path, https = _split(url)
        return [
            self.set(cookie, now)
            for line in lines
            if (cookie := parse_set_cookie(line, domains[0], path, https, now))
        ]

    def set(self, cookie: Cookie, now: int) -> Cookie:
        """Make a change that outranks all that this copy has seen, whatever the clock says."""
        changed = self._latest = max(now, self._latest + 1)
        old = self.find(cookie)
        created = old.created if old and old.expires > now else changed
        cookie = cookie.stamped(created, changed)
        self._keep(cookie, old, now)
        return cookie

    def merge(self, cookie: Cookie, now: int) -> None:
        """Take a change from any copy, unless a later one is here."""
        old = self.find(cookie)
        if not old or (old.changed, old) < (cookie.changed, cookie):
            self._latest = max(self._latest, cookie.changed)
            self._keep(cookie, old, now)

    def _keep(self, cookie: Cookie, old: Cookie | None, now: int) -> None:
        cookies = self._domains.setdefault(cookie.domain, {})
        cookies[cookie.key] = cookie
        self._domains.move_to_end(cookie.domain)
        if not old or old.created != cookie.created:
            self._unordered.add(cookie.domain)
        if old:
            return
        self._size += 1
        if len(cookies) > MAX_PER_DOMAIN:
            stalest = min(cookies.values(), key=lambda each: (each.expires > now, each.changed))
            del cookies[stalest.key]
            self._size -= 1
        if self._size > MAX_PER_JAR:
            domain, dropped = self._domains.popitem(last=False)
            self._unordered.discard(domain)
            self._size -= len(dropped)

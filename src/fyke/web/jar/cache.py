"""A fetcher's copies of the jars that the cookie service keeps."""

import asyncio
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence

from fyke import v1
from fyke.runtime.peers import Peers
from fyke.web.jar.cookie import current_time, from_message, time_of
from fyke.web.jar.jar import Jar, header_of

MAX_JARS = 1024
MAX_COOKIES = 250_000


class CachedJar:
    """A local copy of one jar. Changes apply at once, and the caller sends them to the store."""

    def __init__(self, name: str = "", clock: Callable[[], int] = current_time) -> None:
        self.name = name
        self.version = 0
        # The version of the last import or clear.
        self.edited = 0
        self._clock = clock
        self._jar = Jar()

    def __len__(self) -> int:
        return len(self._jar)

    def __bool__(self) -> bool:
        return True

    def header(self, url: str) -> bytes:
        """The Cookie header's value; empty if there is nothing to send."""
        return header_of(self._jar.cookies_for(url, self._clock())) if self._jar else b""

    def cookies_for(self, url: str) -> list[v1.Cookie]:
        """What `header` would send, with the attributes."""
        return [cookie.to_message() for cookie in self._jar.cookies_for(url, self._clock())]

    def receive(self, url: str, set_cookie: Iterable[bytes]) -> list[v1.Cookie]:
        """Take a reply's Set-Cookie values, and give the changes.

        A value that this copy already has is a change too, since the store may have another.
        """
        return [each.to_message() for each in self._jar.receive(url, set_cookie, self._clock())]

    def put(self, cookies: Iterable[v1.Cookie]) -> list[v1.Cookie]:
        """Take cookies that a browser has set, and give the changes."""
        now = self._clock()
        usable = (cookie for cookie in map(from_message, cookies) if not cookie.fault())
        return [self._jar.set(cookie, now).to_message() for cookie in usable]

    def apply(self, changes: v1.JarChanges) -> None:
        if changes.edited > self.version:
            self._jar = Jar()
        elif changes.reset:
            keep_after = time_of(changes.keep_after)
            self._jar = Jar(cookie for cookie in self._jar if cookie.changed > keep_after)
        self.merge(changes.cookies)
        self.version, self.edited = changes.version, changes.edited

    def merge(self, cookies: Iterable[v1.Cookie]) -> None:
        """Take changes from another copy, unless later ones are here."""
        now = self._clock()
        for message in cookies:
            self._jar.merge(from_message(message), now)


class JarCache:
    """Keeps the jars that were used last, and any that a request still holds."""

    def __init__(self, peers: Peers, clock: Callable[[], int] = current_time) -> None:
        self._peers = peers
        self._clock = clock
        self._recent: OrderedDict[str, CachedJar] = OrderedDict()
        self._alive: weakref.WeakValueDictionary[str, CachedJar] = weakref.WeakValueDictionary()
        self._syncing = asyncio.Lock()

    async def catch_up(self, versions: Mapping[str, int | None]) -> dict[str, CachedJar]:
        """The jars, each at its version or later; None asks for the store's latest.

        This makes at most one call, and none if no jar is behind.
        """
        jars = {name: self._open(name) for name in versions}

        def behind() -> dict[str, int]:
            return {
                name: jars[name].version
                for name, version in versions.items()
                if version is None or jars[name].version < version
            }

        if behind():
            async with self._syncing:
                if stale := behind():
                    reply = await self._peers.cookies.sync_jars(v1.SyncJarsRequest(versions=stale))
                    for changes in reply.changes:
                        jars[changes.session].apply(changes)
            self._trim()
        return jars

    async def write_through(self, jar: CachedJar, changes: Sequence[v1.Cookie]) -> int:
        """Store changes now, with no coordinator between; give the jar's version after them."""
        if not changes:
            return jar.version
        request = v1.ApplyChangesRequest(changes=[v1.JarChanges(session=jar.name, cookies=changes)])
        return (await self._peers.cookies.apply_changes(request)).versions[jar.name]

    def _open(self, name: str) -> CachedJar:
        if name in self._recent:
            self._recent.move_to_end(name)
            return self._recent[name]
        jar = self._recent[name] = self._alive.setdefault(name, CachedJar(name, self._clock))
        if len(self._recent) > MAX_JARS:
            self._recent.popitem(last=False)
        return jar

    def _trim(self) -> None:
        size = sum(map(len, self._recent.values()))
        while size > MAX_COOKIES:
            size -= len(self._recent.popitem(last=False)[1])

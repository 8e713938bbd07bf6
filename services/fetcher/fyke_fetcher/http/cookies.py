"""A request's view of its cookie jar."""

from collections.abc import Iterable

from fyke import v1
from fyke.web.jar.cache import CachedJar


class RequestCookies:
    """The jar that a request uses, with the changes that are yet to be stored.

    Once the jar has had an import or a clear, the replies to earlier requests no longer change it.
    """

    __slots__ = ("_version", "changes", "jar")

    def __init__(self, jar: CachedJar) -> None:
        self.jar = jar
        self.changes: list[v1.Cookie] = []
        self._version = jar.version

    def receive(self, url: str, set_cookie: Iterable[bytes]) -> None:
        if self._version >= self.jar.edited:
            self._keep(self.jar.receive(url, set_cookie))

    def put(self, cookies: Iterable[v1.Cookie]) -> None:
        if self._version >= self.jar.edited:
            self._keep(self.jar.put(cookies))

    def _keep(self, changes: list[v1.Cookie]) -> None:
        for change in changes:
            change.sent_with = self._version
        self.changes += changes

"""A request's view of its cookie jar."""

from collections.abc import Iterable

from fyke import v1
from fyke.web.jar.cache import CachedJar


class RequestCookies:
    """The jar that a request uses, with the changes that are yet to be stored."""

    __slots__ = ("changes", "jar")

    def __init__(self, jar: CachedJar) -> None:
        self.jar = jar
        self.changes: list[v1.Cookie] = []

    def receive(self, url: str, set_cookie: Iterable[bytes]) -> None:
        self.changes += self.jar.receive(url, set_cookie)

    def put(self, cookies: Iterable[v1.Cookie]) -> None:
        self.changes += self.jar.put(cookies)

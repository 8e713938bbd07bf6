"""Endless series of URLs: calendars, and relative links that nest for ever."""

import re
import zlib
from collections.abc import Iterable, Iterator

# Pages in a row with nothing new, after which the series is named, and then ended.
NAMED_AFTER = 8
ENDED_AFTER = 500
MAX_REPEATS = 8

_ENDS_IN_A_DATE = re.compile(r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:/|\.html?)?$")
_QUERY_VALUE = re.compile("=[^&]*")


def shape(url: str) -> bytes:
    return url.encode().translate(None, b"0123456789")


def list_shape(url: str) -> bytes:
    """The URL without what differs between the pages of one list: digits and query values."""
    return shape(_QUERY_VALUE.sub("", url))


def others(own_shape: bytes, links: Iterable[str]) -> Iterator[str]:
    """A page's links other than those to its own kind and to dates."""
    return (link for link in links if shape(link) != own_shape and not _ENDS_IN_A_DATE.search(link))


def mark(own_shape: bytes, links: Iterable[str]) -> int:
    return zlib.crc32("\n".join(others(own_shape, links)).encode())


def repeats_itself(url: str) -> bool:
    """Whether the path has one name in it so often that a relative link must be feeding on it."""
    if url.count("/") < MAX_REPEATS + 2:
        return False
    names = [name for name in url.partition("?")[0].split("/")[3:] if not name.isdigit()]
    return any(name and names.count(name) >= MAX_REPEATS for name in set(names))


def notice(url: str) -> str:
    host_end = url.index("/", 8)
    path = re.sub(r"\d+", "*", url[host_end:])
    if repeats_itself(url):
        path = "/".join(path.split("/")[:3]) + "/*"
    return f"{url[:host_end]}{path[:200]} looks like a crawler trap; scope.deny can leave it out"

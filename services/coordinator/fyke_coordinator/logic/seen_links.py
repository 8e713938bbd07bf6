"""A cache of the links that a run has admitted, since most pages repeat them."""

from itertools import takewhile
from operator import eq

MOST_LINKS = 400_000
_NEVER_SEEN = 1 << 62


class SeenLinks:
    """Remembers the least depth at which each link was admitted. It may forget any."""

    def __init__(self) -> None:
        # As bytes, URLs take less room, and are quicker to split and to look up.
        self._depths: dict[bytes, dict[bytes, int]] = {}
        self._size = 0
        # The last page's variant and depth, its links, and those that it shared with the page
        # before it from the top on. They are a site's menu, which one comparison can pass over.
        self._place = (b"", 0)
        self._last: list[bytes] = []
        self._menu = ""

    def nearer(self, variant: bytes, lines: str, depth: int) -> list[str]:
        """The URLs not yet admitted at this depth or less, which now count as admitted.

        `lines` has a URL on each line.
        """
        if self._size > MOST_LINKS:
            self._depths, self._size = {}, 0
        same_place = (variant, depth) == self._place
        if same_place and self._menu and lines.startswith(self._menu):
            urls = lines[len(self._menu) :].encode().split(b"\n")
        else:
            urls = lines.encode().split(b"\n")
            shared = sum(takewhile(bool, map(eq, urls, self._last))) if same_place else 0
            self._menu = b"\n".join([*urls[:shared], b""]).decode()
            self._place, self._last = (variant, depth), urls
        depths = self._depths.setdefault(variant, {})
        known, found = depths.get, []
        for url in urls:
            if known(url, _NEVER_SEEN) > depth and url:
                depths[url] = depth
                self._size += 1 + len(url) // 64
                found.append(url.decode())
        return found

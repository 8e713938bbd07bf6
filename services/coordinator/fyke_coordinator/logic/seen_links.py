"""A cache of the links that a run has admitted, since most pages repeat them."""

from itertools import takewhile
from operator import eq

MOST_LINKS = 400_000
_NEVER_SEEN = 1 << 62


def _split(lines: str) -> list[str]:
    """As `splitlines`, which is slower because it knows many line breaks."""
    urls = lines.split("\n")
    if not urls[-1]:
        urls.pop()
    return urls


class SeenLinks:
    """Remembers the least depth at which each link was admitted. It may forget any."""

    def __init__(self) -> None:
        self._depths: dict[bytes, dict[str, int]] = {}
        self._size = 0
        # The last page's variant and depth, its links, and those that it shared with the page
        # before it from the top on. They are a site's menu, which one comparison can pass over.
        self._place = (b"", 0)
        self._last: list[str] = []
        self._menu = ""

    def nearer(self, variant: bytes, lines: str, depth: int) -> list[str]:
        """The URLs not yet admitted at this depth or less, which now count as admitted.

        `lines` has a URL on each line.
        """
        if self._size > MOST_LINKS:
            self._depths, self._size = {}, 0
        same_place = (variant, depth) == self._place
        if same_place and self._menu and lines.startswith(self._menu):
            urls = _split(lines[len(self._menu) :])
        else:
            urls = _split(lines)
            shared = sum(takewhile(bool, map(eq, urls, self._last))) if same_place else 0
            self._menu = "\n".join([*urls[:shared], ""])
            self._place, self._last = (variant, depth), urls
        depths = self._depths.setdefault(variant, {})
        known = depths.get
        found = [url for url in urls if known(url, _NEVER_SEEN) > depth]
        for url in found:
            depths[url] = depth
            self._size += 1 + len(url) // 64
        return found

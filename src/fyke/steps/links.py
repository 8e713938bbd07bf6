"""From what a page links to, to URLs."""

import re
from typing import Any
from urllib.parse import quote

import can_ada

from fyke.steps.page import ParsedPage
from fyke.weburl import normalize

MAX_REMEMBERED = 50_000
MAX_REMEMBERED_LENGTH = 300

# Stand-ins for a link that leads to no web page, such as mailto:, and for one that is no URL.
_ELSEWHERE, _INVALID = "", " "
_WHOLE_SITE = ("/", "http://", "https://")
# Unlike ?page=2, #top and http:?x, these depend only on the folder of the base.
_PATH = re.compile(r"[\w.%~-]+(?:[/?#]|$)")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_SITE_AND_FOLDER = re.compile(r"(https?://[^/?#]*/)(?:[^?#]*/)?")
_PYTHON_NAMES = {"GBK": "gb18030", "Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "big5hkscs"}


def absolute_url(href: str, page: ParsedPage) -> str | None:
    """With any scheme, and with its fragment."""
    if not href.strip():
        return None
    href = _with_encoded_query(href, page)
    try:
        return str((can_ada.parse(page.base) + href if page.base else can_ada.parse(href)).href)
    except (ValueError, TypeError):
        page.note = f"{href[:60]!r} is no URL" + ("" if page.base else ", and the page has none")
        return None


def _with_encoded_query(href: str, page: ParsedPage) -> str:
    """A browser writes a link's query in the page's own encoding."""
    if href.isascii() or "?" not in href or page.kind != "html" or page.encoding.startswith("UTF"):
        return href

    def escape(found: re.Match[str]) -> str:
        try:
            return quote(found[0], "", _PYTHON_NAMES.get(page.encoding, page.encoding))
        except (LookupError, UnicodeError):
            return found[0]

    address, mark, fragment = href.partition("#")
    path, question, query = address.partition("?")
    return path + question + re.sub(r"[^\0-\x7f]+", escape, query) + mark + fragment


class LinkResolver:
    """Most of a page's links are on the site's other pages too, so their URLs are remembered."""

    def __init__(self) -> None:
        # By the part of the base that the hrefs depend on.
        self._known: dict[str, dict[str, str]] = {}
        self._size = 0

    def resolve(self, hrefs: list[str], page: ParsedPage) -> tuple[list[str], int]:
        """The web URLs, in order and with no repeats, and how many of the hrefs are no URL."""
        if self._size > MAX_REMEMBERED:
            self._known, self._size = {}, 0
        place = _SITE_AND_FOLDER.match(page.base)
        on_site = self._known_for(place[1]) if place else {}
        urls: list[Any] = list(map(on_site.get, hrefs))
        if None in urls:
            in_folder = self._known_for(place[0] + " ") if place else {}
            self._fill_in(urls, hrefs, page, on_site, in_folder)
        distinct = dict.fromkeys(urls)
        distinct.pop(_ELSEWHERE, None)
        if distinct.pop(_INVALID, True):
            return list(distinct), 0
        invalid = {href for href, url in zip(hrefs, urls, strict=True) if url == _INVALID}
        return list(distinct), len(invalid)

    def _known_for(self, prefix: str) -> dict[str, str]:
        if prefix not in self._known:
            self._known[prefix] = {}
            self._size += 1
        return self._known[prefix]

    def _fill_in(
        self,
        urls: list[Any],
        hrefs: list[str],
        page: ParsedPage,
        on_site: dict[str, str],
        in_folder: dict[str, str],
    ) -> None:
        base, on_page = page.base or None, dict[str, str]()
        for index in [index for index, url in enumerate(urls) if url is None]:
            href = written = hrefs[index]
            if not href.isascii():
                known, written = on_page, _with_encoded_query(href, page)
            elif len(href) > MAX_REMEMBERED_LENGTH:
                known = on_page
            elif href.startswith(_WHOLE_SITE):
                known = on_site
            else:
                known = in_folder if _PATH.match(href) else on_page
            if (url := known.get(href)) is None:
                url = normalize(written, base)
                known[href] = url = url or (_ELSEWHERE if _OTHER_SCHEME.match(href) else _INVALID)
                self._size += 1
            urls[index] = url

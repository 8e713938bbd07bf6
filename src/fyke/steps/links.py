"""From what a page links to, to URLs."""

import functools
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
_WHOLE_SITE = ("/", "http://", "https://", "mailto:", "javascript:", "tel:")
# Unlike ?page=2, #top and http:?x, these depend only on the folder of the base.
_RELATIVE_PATH = re.compile(r"[\w.%~-]+(?:[/?#]|$)")
# Needs no parser: a plain host if any, nothing to escape, and no dot segment.
_NORMAL = re.compile(
    r"(?:https?://(?:(?!xn--)[a-z\d-]++\.)++[a-z]++)?(?:/[\w~-][\w.~%,-]*+)++/?(?:\?[\w.~=&%+,-]*+)?",
    re.ASCII,
)
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_ORIGIN_AND_FOLDER = re.compile(r"(https?://[^/?#\\]+)/(?:[^?#]*/)?")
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
        base = page.base or None
        place = _ORIGIN_AND_FOLDER.match(page.base)
        on_site = self._known.setdefault(place[1], {}) if place else {}
        urls: dict[str, Any] = dict.fromkeys(hrefs)
        urls.update(zip(urls, map(on_site.get, urls), strict=True))
        if unknown := [href for href, url in urls.items() if url is None]:
            in_folder = self._known.setdefault(place[0], {}) if place else {}
            origin = _normal_origin(place[1]) if place else ""
            for href in unknown:
                if url := in_folder.get(href):
                    urls[href] = url
                    continue
                self._size += 1
                if len(href) > MAX_REMEMBERED_LENGTH or not href.isascii():
                    urls[href] = _resolved(_with_encoded_query(href, page), base)
                elif origin and _NORMAL.fullmatch(href):
                    urls[href] = on_site[href] = origin + href if href[0] == "/" else href
                else:
                    urls[href] = url = _resolved(href, base)
                    if href.startswith(_WHOLE_SITE):
                        on_site[href] = url
                    elif _RELATIVE_PATH.match(href):
                        in_folder[href] = url
        self._size += 1
        distinct: dict[Any, None] = dict.fromkeys(urls.values())
        distinct.pop(_ELSEWHERE, None)
        invalid = 0 if distinct.pop(_INVALID, True) else list(urls.values()).count(_INVALID)
        return list(distinct), invalid


@functools.lru_cache(maxsize=1024)
def _normal_origin(origin: str) -> str:
    return (normalize(origin) or "/")[:-1]


def _resolved(href: str, base: str | None) -> str:
    return normalize(href, base) or (_ELSEWHERE if _OTHER_SCHEME.match(href) else _INVALID)

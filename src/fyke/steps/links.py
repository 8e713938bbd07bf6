"""From what a page links to, to URLs."""

import re
from urllib.parse import quote, unquote

import can_ada

from fyke.steps.page import ParsedPage
from fyke.web.forms import PYTHON_CODECS
from fyke.web.weburl import MAX_HOST_LENGTH, is_fetchable, with_route_only

MAX_REMEMBERED = 50_000
MAX_REMEMBERED_LENGTH = 300

# Stands for a link that leads to no web page, such as mailto:, or that is no URL.
_NOWHERE = " "
_WEB_LINK = ("/", "https://", "http://")
_WHOLE_SITE = (*_WEB_LINK, "mailto:", "javascript:", "tel:")
# Unlike ?page=2, #top and http:?x, these depend only on the folder of the base.
_RELATIVE_PATH = re.compile(r"[\w.%~-]+(?:[/?#]|$)")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_ORIGIN_AND_FOLDER = re.compile(r"(https?://[^/?#\\]+)/(?:[^?#]*/)?")


def absolute_url(href: str, page: ParsedPage) -> str | None:
    """A link as an absolute URL of any scheme, with its fragment; None if it is no URL."""
    if not href.strip():
        return None
    href = _with_encoded_query(href, page)
    try:
        return str((can_ada.parse(page.base) + href if page.base else can_ada.parse(href)).href)
    except (ValueError, TypeError):
        page.note = f"{href[:60]!r} is no URL" + ("" if page.base else ", and the page has none")
        return None


def _with_encoded_query(href: str, page: ParsedPage) -> str:
    """Escape a link's query in the page's own encoding, as a browser does."""
    if href.isascii() or "?" not in href or page.kind != "html" or page.encoding.startswith("UTF"):
        return href

    def escape(found: re.Match[str]) -> str:
        try:
            return quote(found[0], "", PYTHON_CODECS.get(page.encoding, page.encoding))
        except (LookupError, UnicodeError):
            return found[0]

    address, mark, fragment = href.partition("#")
    path, question, query = address.partition("?")
    return path + question + re.sub(r"[^\0-\x7f]+", escape, query) + mark + fragment


def _without_anchor(url: str, page: ParsedPage) -> str:
    """Where the fragment is taken by a route, #/guide?id=usage names a place on the same page."""
    route, _, name = url.partition("?id=")
    route = with_route_only(route)
    if route == page.url and page.kind == "html":
        selector = '[id="{}"]'.format(re.sub(r'["\\\0-\x1f]', "", unquote(name)))
        if page.tree.select_one(selector):
            return route
    return url


class LinkResolver:
    """Turns hrefs into URLs, with a cache: most of a page's links are on other pages too."""

    def __init__(self) -> None:
        # By the part of the base that the hrefs depend on.
        self._known: dict[str, dict[str, str]] = {}
        self._size = 0

    def resolve(self, hrefs: list[str], page: ParsedPage) -> tuple[list[str], int]:
        """The web URLs, in order and with no repeats, and how many of the hrefs are no URL."""
        if self._size > MAX_REMEMBERED:
            self._known, self._size = {}, 0
        try:
            base = can_ada.parse(page.base)
            join, own_url = base.__add__, base.href.partition("#")[0]
        except ValueError:
            join, own_url = can_ada.parse, ""
        place = _ORIGIN_AND_FOLDER.match(page.base)
        on_site = self._known.setdefault(place[1], {}) if place else {}
        in_folder = self._known.setdefault(place[0], {}) if place else {}
        invalid = set()

        def resolved(href: str) -> str:
            if href[:1] == "#" and (href == "#" or href[1].isalnum()) and is_fetchable(own_url):
                return own_url
            # Only a query's escapes depend on the page's encoding.
            plain = href.isascii() or "?" not in href
            try:
                url: str = join(href if plain else _with_encoded_query(href, page)).href
            except (ValueError, TypeError):
                url = ""
            # Most new links are of this kind, and need none of the checks below.
            usual = place and plain and "#" not in url and 0 < len(url) <= MAX_HOST_LENGTH
            if usual and href.startswith(_WEB_LINK) and len(href) <= MAX_REMEMBERED_LENGTH:
                on_site[href] = url
                return url
            if "#" in url:
                url = with_route_only(url) if "#/" in url or "#!" in url else url.partition("#")[0]
                if href.startswith("#") and "?id=" in url:
                    url = _without_anchor(url, page)
            if not is_fetchable(url):
                if href.strip() and not _OTHER_SCHEME.match(href):
                    invalid.add(href)
                    return _NOWHERE
                url = _NOWHERE
            if plain and len(href) <= MAX_REMEMBERED_LENGTH:
                if href.startswith(_WHOLE_SITE):
                    on_site[href] = url
                    return url
                if _RELATIVE_PATH.match(href):
                    in_folder[href] = url
                    return url
            return url if href.strip() else _NOWHERE

        before = len(on_site) + len(in_folder)
        known, known_here = on_site.get, in_folder.get
        urls = {known(href) or known_here(href) or resolved(href): 0 for href in hrefs}
        self._size += 1 + len(on_site) + len(in_folder) - before
        urls.pop(_NOWHERE, None)
        return list(urls), len(invalid)

"""Whether a page names itself as its canonical URL."""

import re
from urllib.parse import unquote

from fyke import v1
from fyke.steps.page import ParsedPage
from fyke.web import weburl

_LINK_HEADER = re.compile(rb"""<([^<>]*)>[^<>,]*?;\s*rel\s*=\s*["']?canonical\b""", re.IGNORECASE)


def _declared(page: ParsedPage) -> str | None:
    if page.kind == "html" and (link := page.tree.select_one("link[rel~=canonical i]")) is not None:
        return weburl.normalize(link.attr("href") or "", page.base or None)
    for header in page.message.headers:
        if header.name.lower() == "link" and (found := _LINK_HEADER.search(header.value)):
            return weburl.normalize(found[1].decode(errors="replace"), page.url or None)
    return None


def canonical_of(page: ParsedPage) -> "v1.Canonical.ValueType":
    """How the page's URL compares with the one in its canonical link or Link header."""
    if not (declared := _declared(page)) or not (url := weburl.normalize(page.url)):
        return v1.CANONICAL_UNSPECIFIED
    if unquote(declared) == unquote(url):
        return v1.CANONICAL_SELF
    # A mirror, or a site's http or www twin, names the main site's URLs.
    paths = {unquote(each[each.index("/", 8) :]).rstrip("/") for each in (declared, url)}
    return v1.CANONICAL_SAME_PATH if len(paths) == 1 else v1.CANONICAL_ELSEWHERE

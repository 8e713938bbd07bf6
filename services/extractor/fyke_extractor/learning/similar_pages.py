"""Other pages of the example's kind, which show what the site's template keeps the same."""

import re

from fyke import v1
from fyke.steps.links import absolute_url
from fyke.web.weburl import normalize
from fyke_extractor.learning.document import Document
from fyke_extractor.structure.naming import kinds

MAX_LINKS = 2
# The share of their kinds of element that two pages of one template have in common.
_SAME_TEMPLATE = 0.6
_MENUS = "nav, header, footer"
# A link that does something, which is not for a learner to set off.
_ACTION = re.compile(r"log.?out|sign.?out|delete|remove|unsubscribe|cart|checkout", re.IGNORECASE)


def _shape(url: str) -> tuple[object, ...]:
    """What the URLs of one kind of page have in common: folder, depth, ending and parameters."""
    address, _, query = url.partition("?")
    site, *path = address.rstrip("/").split("://")[-1].split("/")
    folder = re.sub(r"\d+", "0", path[0]) if len(path) > 1 else ""
    ending = re.findall(r"\.\w{2,5}$", address) if path else []
    return site, folder, len(path), ending, sorted(re.findall(r"([^&=]+)=", query))


def links_from(document: Document) -> list[str]:
    """The page's links that are most likely to lead to another page like it."""
    if not (own := normalize(document.url)):
        return []
    links = (each for each in document.root.select("a[href]") if not each.closest(_MENUS))
    urls = {normalize(absolute_url(each.attr("href") or "", document) or ""): 0 for each in links}
    shape = _shape(own)
    alike = [url for url in urls if url and url != own and _shape(url) == shape]
    alike = [url for url in alike if not _ACTION.search(url)]
    return sorted(alike, key=lambda url: abs(len(url) - len(own)) // 8)[:MAX_LINKS]


def _template(document: Document) -> set[tuple[str, str]]:
    inner = (each for each in document.elements if not each.closest(_MENUS))
    return {(each.tag, kind) for each in inner for kind in kinds(each) or [""]}


def of_same_kind(
    example: Document, pages: list[Document], fields: list[v1.Field]
) -> list[Document]:
    """The pages that are built like the example's, and have another record with most fields."""
    own = _template(example) if pages else set()
    found = []
    for page in pages:
        page.locale, theirs = example.locale, _template(page)
        values = [page.scope.value(field) for field in fields]
        if (
            len(own & theirs) >= _SAME_TEMPLATE * len(own | theirs)
            and 2 * sum(value not in (None, []) for value in values) >= len(fields)
            and values != [example.scope.value(field) for field in fields]
        ):
            found.append(page)
    return found

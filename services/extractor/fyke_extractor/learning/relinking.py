"""New chains for links that are no longer found."""

import re

from fyke.steps.dom import Element
from fyke.steps.links import absolute_url
from fyke.weburl import normalize
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.fields import spread_out
from fyke_extractor.learning.readings import parts_of, readings
from fyke_extractor.learning.sightings import Sighting

_MAX_TRIED = 80


def url_of(document: Document, href: str) -> str | None:
    return normalize(absolute_url(href, document) or "")


def links_in(scope: Scope) -> dict[Element, str]:
    document = scope.document
    found = (each for part in parts_of(scope) for each in document.select("a[href]", part))
    return {each: url for each in found if (url := url_of(document, each.attr("href") or ""))}


def urls_from(scope: Scope, steps: tuple[str, ...]) -> list[str]:
    return [url for href in scope.addresses(steps) if (url := url_of(scope.document, href))]


def family(url: str) -> str:
    """What the URLs of one kind of page have in common."""
    address = url.partition("?")[0]
    return re.sub(r"\d+", "0", address.rstrip("/").rpartition("/")[0]) + "?" * ("?" in url)


def mend_links(
    targets: list[tuple[Scope, set[str]]], hint: str, only_first: bool = False
) -> tuple[str, ...] | None:
    """A chain that finds these URLs in their scopes, and besides them only URLs of their kind."""
    targets = spread_out([(scope, urls) for scope, urls in targets if urls], 40)
    families = {family(url) for _, urls in targets for url in urls}
    ranked = []
    for scope, urls in spread_out(targets, 2):
        seen = [
            Sighting(element, "href", url, 0, len(url), 0)
            for element, url in links_in(scope).items()
            if url in urls
        ]
        for count, reading in enumerate(readings(scope, seen[:4], hint)):
            if count == _MAX_TRIED:
                break
            missed = strays = 0.0
            for other, wanted in targets:
                found = set(urls_from(other, reading.steps)[: 1 if only_first else None])
                missed += len(wanted - found) / len(wanted)
                extra = [0.05 if family(url) in families else 1 for url in found - wanted]
                strays += sum(extra) / max(len(found), 1)
            if missed < len(targets):
                ranked.append((reading.cost + 40 * (missed + strays) / len(targets), reading.steps))
    return min(ranked)[1] if ranked else None

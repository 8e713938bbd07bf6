"""Secrets go onto the wire here, and are taken out of whatever comes back."""

import html
import json
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote, quote_plus

from fyke import v1
from fyke.web import secrets, weburl
from fyke_fetcher.http.problems import invalid
from fyke_fetcher.http.reply import Reply

SHORTEST_SOUGHT = 6


def _in_url(value: str) -> str:
    return quote(value, safe="")


def _escape_for(content_type: str) -> Callable[[str], str]:
    if "x-www-form-urlencoded" in content_type:
        return quote_plus
    if "json" in content_type:
        return lambda value: json.dumps(value)[1:-1]
    return html.escape if "xml" in content_type else str


def _as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def fill_request(
    url: str, body: bytes, content_type: str, values: Mapping[str, str]
) -> tuple[str, bytes]:
    filled = weburl.normalize(secrets.fill(url, values, _in_url))
    if filled is None or weburl.origin_of(filled) != weburl.origin_of(url):
        raise invalid("the URL is not valid with its secrets filled in")
    escape = _escape_for(content_type.lower())
    return filled, _as_bytes(secrets.fill(_as_text(body), values, escape))


def _occurs_by_chance(value: str) -> bool:
    """Whether a value is so short or common that replacing it would ruin pages."""
    return len(value) < SHORTEST_SOUGHT or value.lower() in ("password", "username")


class Redactor:
    """Puts {secret.NAME} in place of each value that a site sends back."""

    def __init__(self, values: Mapping[str, str], derived: Mapping[str, str]) -> None:
        """`derived` is text made from secrets, such as a Basic credential, by a secret's name."""
        self._common = {name: value for name, value in values.items() if _occurs_by_chance(value)}
        named = (*derived.items(), *values.items())
        self.text = secrets.Redaction(
            each for each in named if not _occurs_by_chance(each[1])
        ).apply

    def reply(self, reply: Reply) -> None:
        body = _as_text(reply.body)
        if (cleaned := self.text(body, reply.echoed)) != body:
            reply.body = _as_bytes(cleaned)
        lines = _as_text(b"\n".join(b"%s: %s" % line[:2] for line in reply.lines))
        cleaned = self.text(lines, reply.echoed)
        for name, value in self._common.items() if reply.redirects else ():
            as_parameter = rf"(?m)(^location: .*=){re.escape(_in_url(value))}(?=[&#]|$)"
            cleaned, count = re.subn(as_parameter, rf"\1{secrets.marker(name)}", cleaned)
            if count:
                reply.echoed.add(name)
        if cleaned != lines:
            reply.set_head(reply.status, _as_bytes(cleaned).split(b"\n"))


def restorable(url: str, echoed: set[str]) -> bool:
    """Whether a URL from a reply names secrets, and only ones that the site itself put there.

    Those may be filled in again. Any other name is text that someone typed into the page.
    """
    return bool(echoed) and set() < secrets.names_in(url) <= echoed


def restore_links(extraction: v1.Extraction, carried: bytes, echoed: set[str]) -> None:
    """Mark the links that held a secret, so that they work when they are followed."""
    plain = []
    for url in filter(None, extraction.urls.split("\n")):
        if restorable(url, echoed):
            extraction.links.add(request=v1.Request(url=url), visits=[v1.Visit(carried=carried)])
        else:
            plain.append(url)
    extraction.urls = "\n".join(plain)
    holes = (hole for record in (*extraction.records, extraction.value) for hole in record.holes)
    for link in (*extraction.links, *(hole.link for hole in holes)):
        in_body = secrets.names_in(_as_text(link.request.body))
        if restorable(link.request.url, echoed) and in_body <= echoed:
            link.request.has_secrets = True

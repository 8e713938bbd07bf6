"""Which part of a URL each placeholder lands in, and how a value is written there."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from fyke.errors import BadInputError
from fyke.templates.text import Part, Placeholder, Secret, Writer, parse_with
from fyke.templates.values import RAW, is_time_format, write
from fyke.web import weburl

_RESERVED = "%/?#[]@!$&'()*+,;=:"
_is_plain = re.compile(r"[\w.~-]*", re.ASCII).fullmatch
# In a template's outline, one of these stands for each placeholder.
_SLOT = "\0"
_IN_AUTHORITY = re.compile(r"(?:[\w+.\0-]*:)?//([^/?#]*)")
_AT_AUTHORITY_END = re.compile(r"\0*(?:[/?#]|$)")


def _text(value: Any, spec: str) -> str:
    if value is None:
        raise BadInputError("it is empty, so the URL cannot be made")
    return write(value, spec)


def _encode(text: str, safe: str) -> str:
    return text if _is_plain(text) else quote(text, safe, errors="replace")


def _as_written(value: Any, spec: str) -> str:
    return _text(value, spec).strip()


def _as_base(value: Any, spec: str) -> str:
    return _as_written(value, spec).removesuffix("/")


def _strictly(value: Any, spec: str) -> str:
    return _encode(_text(value, spec), "")


def _as_host(value: Any, spec: str) -> str:
    return _encode(_as_written(value, spec), ":[]")


def _as_label_end(value: Any, spec: str) -> str:
    text = _text(value, spec)
    if "." in text or not _is_plain(text):
        raise BadInputError(f"{text[:80]!r} would make the URL name another host")
    return text


def _as_rest(value: Any, spec: str) -> str:
    """Straight after a whole host, a value is a path and whatever follows it."""
    return "/" + _encode(_as_written(value, spec), _RESERVED).removeprefix("/")


def _as_component(value: Any, spec: str) -> str:
    # The slashes and colons of a time's format are the author's own.
    safe = _RESERVED if spec == RAW else "/:" if is_time_format(spec) else ""
    return _encode(_text(value, spec), safe)


def _as_segment(value: Any, spec: str) -> str:
    text = _as_component(value, spec)
    if text in (".", ".."):
        raise BadInputError(f"{text!r} would make the URL name another folder")
    return text


def is_after_host(placeholder: Placeholder) -> bool:
    return placeholder.writer in (_as_component, _as_segment)


def _writer(before: str, after: str) -> Writer:
    ends_authority = _AT_AUTHORITY_END.match(after)
    if not before:
        if not ends_authority:
            return _strictly
        return _as_base if after.startswith(("/", _SLOT)) else _as_written
    if before == _SLOT and ends_authority:
        return _as_rest
    if authority := _IN_AUTHORITY.fullmatch(before):
        host = authority[1].rpartition("@")[2]
        if not ends_authority or host.endswith((".", ":", "-")):
            return _strictly
        if not host:
            return _as_host
        is_whole = host == "localhost" or any(mark in host for mark in ".:\0")
        return _as_rest if is_whole else _as_label_end
    is_segment = before.endswith("/") and ends_authority and not re.search("[?#]", before)
    return _as_segment if is_segment else _as_component


def parse_url(template: str, formats: Mapping[str, str]) -> list[Part]:
    if len(template) > weburl.MAX_URL_LENGTH:
        raise BadInputError(f"the URL is longer than {weburl.MAX_URL_LENGTH:,} characters")
    parts = parse_with(template, formats)
    # A secret that opens the URL is a whole base; elsewhere it is some plain text.
    outline = [
        _SLOT if isinstance(part, Placeholder) or (isinstance(part, Secret) and not index) else part
        for index, part in enumerate(parts)
    ]
    for index, part in enumerate(parts):
        if isinstance(part, Placeholder):
            writer = _writer("".join(outline[:index]), "".join(outline[index + 1 :]))
            parts[index] = part._replace(writer=writer)
            if writer is _as_rest:
                outline[index] = "/" + _SLOT
    return parts


def sitemap_address(url: str) -> str:
    """The URL to read for a sitemap start: robots.txt if it is a site's front page."""
    normal = weburl.normalize(url)
    return normal + "robots.txt" if normal and normal == weburl.normalize("/", normal) else url

"""Set-Cookie headers, by RFC 6265 sections 5.1 to 5.3."""

import functools
import re
from datetime import UTC, datetime
from typing import NamedTuple

from fyke.web import weburl
from fyke.web.jar.cookie import (
    DELETED,
    LATEST,
    SAME_SITE,
    SECOND,
    SESSION,
    Cookie,
    fault_of_pair,
    fault_of_place,
)

MAX_ATTRIBUTE_BYTES = 1024
_SPACE = b" \t"
_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()
_DATE_TOKEN = re.compile(rb"[^\t\x20-\x2f\x3b-\x40\x5b-\x60\x7b-\x7e]+")
_TIME = re.compile(rb"(\d\d?):(\d\d?):(\d\d?)(?!\d)")
_DAY = re.compile(rb"\d\d?(?!\d)")
_YEAR = re.compile(rb"\d{2,4}(?!\d)")
_MAX_AGE = re.compile(rb"-?\d+")


class _Terms(NamedTuple):
    domain: str
    # Empty for the page's own folder.
    path: str
    host_only: bool
    secure: bool
    http_only: bool
    same_site: str
    max_age: int | None
    expires: int
    # As a __Host- name requires.
    is_pinned: bool


@functools.lru_cache(maxsize=256)
def parse_date(text: bytes) -> int | None:
    """Unix seconds. Each token fills the first part of a date that it fits and that is missing."""
    clock = day = month = year = None
    for token in _DATE_TOKEN.findall(text):
        if clock is None and (found := _TIME.match(token)):
            clock = int(found[1]), int(found[2]), int(found[3])
        elif day is None and (found := _DAY.match(token)):
            day = int(found[0])
        elif month is None and token[:3].lower() in _MONTHS:
            month = _MONTHS.index(token[:3].lower()) + 1
        elif year is None and (found := _YEAR.match(token)):
            year = int(found[0])
            year += 2000 if year < 70 else 1900 if year < 100 else 0
    if clock is None or day is None or month is None or year is None or year < 1601:
        return None
    try:
        return int(datetime(year, month, day, *clock, tzinfo=UTC).timestamp())
    except ValueError:
        return None


def is_within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith("." + domain) and not weburl.is_address(host))


@functools.lru_cache(maxsize=4096)
def may_share(host: str, domain: str) -> bool:
    """Whether `host` may set a cookie for every host under `domain`."""
    if weburl.is_address(host) or not is_within(host, domain):
        return False
    site = weburl.registrable_domain(host)
    return site is not None and is_within(domain.removesuffix("."), site)


def _read_attributes(text: bytes) -> tuple[dict[bytes, str], int | None, int | None]:
    """The last of each attribute, then Max-Age and Expires."""
    found: dict[bytes, str] = {}
    max_age = expires = None
    for attribute in text.split(b";"):
        name, _, value = attribute.partition(b"=")
        name, value = name.strip(_SPACE).lower(), value.strip(_SPACE)
        if len(value) > MAX_ATTRIBUTE_BYTES:
            continue
        if name == b"max-age":
            max_age = int(value) if _MAX_AGE.fullmatch(value) else max_age
        elif name == b"expires":
            expires = expires if (moment := parse_date(value)) is None else moment
        elif value or name != b"domain":
            found[name] = value.decode(errors="replace")
    return found, max_age, expires


@functools.lru_cache(maxsize=2048)
def _terms(text: bytes, host: str) -> _Terms | None:
    """What a cookie's attributes mean, if it may have them. A site sends the same ones again."""
    attributes, max_age, date = _read_attributes(text)
    domain = attributes.get(b"domain", "").removeprefix(".").lower()
    shared = bool(domain) and may_share(host, domain)
    if domain and not shared and domain != host:
        return None
    path = attributes.get(b"path", "")
    path = path if path.startswith("/") else ""
    if fault_of_place(domain or host, path or "/"):
        return None
    return _Terms(
        domain=domain or host,
        path=path,
        host_only=not shared,
        secure=b"secure" in attributes,
        http_only=b"httponly" in attributes,
        same_site=SAME_SITE.get(attributes.get(b"samesite", "").lower(), ""),
        max_age=max_age,
        expires=SESSION if date is None else date * SECOND,
        is_pinned=not domain and path == "/",
    )


def parse_set_cookie(line: bytes, host: str, path: str, https: bool, now: int) -> Cookie | None:
    """None for a header that is to be ignored. One that deletes gives an expired cookie."""
    pair, _, rest = line.partition(b";")
    name, equals, value = pair.partition(b"=")
    if not equals or len(rest) > 8 * MAX_ATTRIBUTE_BYTES or not (terms := _terms(rest, host)):
        return None
    domain, own_path, host_only, secure, http_only, same_site, max_age, expires, is_pinned = terms
    if max_age is not None:
        expires = min(now + max_age * SECOND, LATEST)
    name, value = name.strip(_SPACE), value.strip(_SPACE)
    if expires <= now:
        value, expires = b"", DELETED
    # The prefixes of RFC 6265's successor, which sites rely on to tell who set a cookie.
    if name.startswith((b"__Secure-", b"__Host-")) and not (
        https and secure and (is_pinned or name.startswith(b"__Secure-"))
    ):
        return None
    if fault_of_pair(name, value):
        return None
    path = own_path or path[: path.rindex("/")] or "/"
    fields = name, value, domain, path, host_only, secure, http_only, same_site, expires, 0, 0
    return tuple.__new__(Cookie, fields)

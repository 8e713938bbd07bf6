"""URLs as a browser reads them, and the patterns that jobs match them with."""

import functools
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote, unquote_plus

import can_ada

from fyke.errors import BadInputError

MAX_URL_LENGTH = 16_384
MAX_HOST_LENGTH = 254
PATTERN_SECONDS = 1.0
_WEB = ("http://", "https://")
_LOGIN_PATH = re.compile(r"[^/]/(log|sign)[-_]?(in|on)(\.\w+|/)?$", re.IGNORECASE)


def normalize(url: str, base: str | None = None, *, routes: bool = False) -> str | None:
    """The WHATWG form without its fragment, or None if this is no http or https URL.

    With `routes`, a fragment that is a hash route stays.
    """
    try:
        href: str = (can_ada.parse(url) if base is None else can_ada.parse(base) + url).href
    except (ValueError, TypeError):
        return None
    href = with_route_only(href) if routes and "#" in href else href.partition("#")[0]
    return href if is_fetchable(href) else None


def with_route_only(href: str) -> str:
    """Drop a fragment unless it is a hash route: #/x or #!x. The route #/ is the page itself."""
    address, _, fragment = href.partition("#")
    return href if fragment.startswith(("/", "!")) and fragment.strip("!/") else address


def split_route(url: str) -> tuple[str, str]:
    """A normalized URL's address, and its hash route with the #, or else nothing."""
    address, mark, route = url.partition("#")
    return address, mark + route


def is_fetchable(href: str) -> bool:
    """Whether a URL in WHATWG form is http or https, and not too long for us or for DNS."""
    return href.startswith(_WEB) and (
        len(href) <= MAX_HOST_LENGTH
        or (len(href) <= MAX_URL_LENGTH and len(host_of(href)) <= MAX_HOST_LENGTH)
    )


def as_typed(text: str) -> str | None:
    """As `normalize`, for what a person types, who may leave https:// out. Routes stay."""
    return normalize(text if "://" in text else f"https://{text}", routes=True)


def require_typed(text: str, place: str = "") -> str:
    """As `as_typed`, but what is no URL is an error. `place` begins its message."""
    url = as_typed(text)
    if url is None:
        raise BadInputError(f"{place}{text[:200]!r} is not an http or https URL")
    return url


def replace_pair(encoded: str, name: str, pair: str) -> str:
    """A query or form with this encoded pair for `name`, and the others exactly as written."""
    pairs = encoded.split("&") if encoded else []
    names = [unquote_plus(each.partition("=")[0]) for each in pairs]
    position = names.index(name) if name in names else len(pairs)
    return "&".join([*pairs[:position], pair, *pairs[position + 1 :]])


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalized URL."""
    origin = url[: url.index("/", 8)]
    if "@" in origin:
        return origin[: origin.index("//") + 2] + origin.rpartition("@")[2]
    return origin


def host_of(url: str) -> str:
    """The host name of a normalized URL. An IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2].rpartition("@")[2]
    if ":" not in authority or authority.endswith("]"):
        return authority
    return authority.rpartition(":")[0]


def is_localhost(host: str) -> bool:
    """Whether the name stands for this machine, with no lookup (RFC 6761)."""
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def is_address(host: str) -> bool:
    """Whether a normalized host is an IP address; WHATWG allows no name to end in a number."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@functools.cache
def _private_suffix() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList().privatesuffix


def registrable_domain(host: str) -> str | None:
    """example.co.uk for www.example.co.uk; an address for itself; None for a public suffix."""
    return host if is_address(host) else _private_suffix()(host)


def site_of(url: str) -> str:
    """A normalized URL's registrable domain, or its host where it has none."""
    host = host_of(url)
    return registrable_domain(host) or host


def is_login_address(url: str) -> bool:
    """Whether the path ends as a login page's usually does: /login, /sign_in, /logon.aspx."""
    return bool(_LOGIN_PATH.search(url.partition("?")[0]))


def compile_patterns(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test for any of these: a /regex/ found in the text, or a `*` wildcard on all of it."""
    tests = [_compile_pattern(pattern) for pattern in patterns]
    return tests[0] if len(tests) == 1 else lambda text: any(test(text) for test in tests)


def is_regex(pattern: str) -> bool:
    return len(pattern) > 2 and pattern[0] == pattern[-1] == "/"


def _compile_pattern(pattern: str) -> Callable[[str], bool]:
    matches = _compile_regex(pattern) if is_regex(pattern) else compile_wildcard(pattern)
    if pattern.isascii() and " " not in pattern:
        return matches
    # It is written as the address bar shows a URL.
    return lambda text: matches(text) or matches(unquote(text))


def compile_wildcard(pattern: str) -> Callable[[str], bool]:
    first, *rest = pattern.split("*")
    if not rest:
        return lambda text: text == pattern
    *middle, last = rest

    # The leftmost place for each piece is always right, so this never backtracks.
    def matches(text: str) -> bool:
        position, end = len(first), len(text) - len(last)
        if position > end or not text.startswith(first) or not text.endswith(last):
            return False
        for piece in middle:
            position = text.find(piece, position, end)
            if position < 0:
                return False
            position += len(piece)
        return True

    return matches


def _compile_regex(pattern: str) -> Callable[[str], bool]:
    import regex

    try:
        search = regex.compile(pattern[1:-1]).search
    except (regex.error, RecursionError, OverflowError) as error:
        raise BadInputError(f"{pattern} is not a valid regular expression: {error}") from None

    def matches(text: str) -> bool:
        try:
            return search(text, timeout=PATTERN_SECONDS) is not None
        except TimeoutError:
            return False

    return matches

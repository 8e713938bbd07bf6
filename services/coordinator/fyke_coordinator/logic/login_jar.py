"""The cookies that are kept in memory alone, because they may hold a login's token."""

from collections.abc import Iterable

from fyke import v1
from fyke.web import secrets
from fyke.web.jar.cookie import from_message


def add_cookies(jar: v1.JarChanges, changes: Iterable[v1.Cookie]) -> bool:
    """Put changes into the jar. False if they only repeat its values."""
    cookies = {(each.domain, each.key): each for each in map(from_message, jar.cookies)}
    is_new = False
    for cookie in map(from_message, changes):
        old = cookies.get(key := (cookie.domain, cookie.key))
        is_new |= old is None or old.value != cookie.value
        cookies[key] = cookie
    del jar.cookies[:]
    jar.cookies.extend(each.to_message() for each in cookies.values())
    return is_new


def holds_token(cookie: v1.Cookie, tokens: secrets.Redaction) -> bool:
    found: set[str] = set()
    tokens.apply(cookie.value.decode(errors="replace"), found)
    return bool(found)

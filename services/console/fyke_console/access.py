"""Who may use the console: the Host header, the request's origin, and the token."""

import hmac
import ipaddress
import time
from collections.abc import Iterable

from aiohttp import web

from fyke.errors import BadInputError, ForbiddenError
from fyke.runtime.rpc.addresses import Address

SESSION_COOKIE = "fyke_session"
SESSION_SECONDS = 7 * 24 * 3600


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _host_name(header: str) -> str:
    name = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
    return name.lower().removesuffix(".")


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


class AccessPolicy:
    """Decides which requests the console answers, and signs its session cookies."""

    def __init__(self, token: str, listen: Address, other_hosts: Iterable[str]) -> None:
        if not token and not listen.is_loopback:
            raise BadInputError(f"the console needs a token (FYKE_TOKEN) to listen on {listen}")
        self.token = token
        self._public = not listen.is_loopback
        self._hosts = {listen.host.lower(), *map(_host_name, other_hosts)}

    def check_host(self, request: web.Request) -> None:
        """Refuse an unknown Host name, which stops DNS rebinding. An IP address is safe."""
        name = _host_name(request.headers.get("Host", ""))
        known = name in self._hosts or Address(name, 0).is_loopback
        if not known and not (self._public and _is_address(name)):
            raise ForbiddenError(
                f"this console does not answer to the host name {name!r}; "
                "its operator can add a name with --console-host"
            )

    def check_site(self, request: web.Request) -> None:
        """Refuse a request made by another site, unless it is a followed link."""
        headers = request.headers
        site = headers.get("Sec-Fetch-Site")
        if site is None:
            # Browsers send that header only to HTTPS and loopback.
            origin = headers.get("Origin")
            allowed = origin is None or origin.partition("://")[2] == headers.get("Host")
        else:
            followed_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
            allowed = site in ("same-origin", "none") or followed_link
        if not allowed:
            raise ForbiddenError("this request came from another site, so it was refused")

    def is_token(self, given: str) -> bool:
        return _same(given, self.token)

    def admits(self, request: web.Request) -> bool:
        if not self.token:
            return True
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given)
        session = request.cookies.get(SESSION_COOKIE, "")
        expires = session.partition(".")[0]
        return _same(session, self._session(expires)) and int(expires) > time.time()

    def new_session(self) -> str:
        """A signed expiry time: every console with the token accepts it, and none stores it."""
        return self._session(str(int(time.time()) + SESSION_SECONDS))

    def _session(self, expires: str) -> str:
        signed = f"fyke console session {expires}".encode(errors="replace")
        signature = hmac.digest(self.token.encode(), signed, "sha256").hex()
        return f"{expires if expires.isascii() else ''}.{signature}"

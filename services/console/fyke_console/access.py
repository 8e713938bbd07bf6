"""Who may use the console: the Host header, the request's origin, and the token."""

import hmac
import ipaddress
import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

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


class SignIn(NamedTuple):
    """One browser's sign-in, as its cookie holds it."""

    id: str
    # In Unix seconds.
    expires: int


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

    def needs_sign_in(self, request: web.Request) -> bool:
        """False if there is no token, or the request shows it."""
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        return bool(self.token) and not (scheme.lower() == "bearer" and self.is_token(given))

    def sign_in_of(self, request: web.Request) -> SignIn | None:
        """The request's sign-in, if this token signed it and it has not expired."""
        claim, _, signature = request.cookies.get(SESSION_COOKIE, "").rpartition(".")
        if not (self.token and _same(signature, self._signature(claim))):
            return None
        expires, _, name = claim.partition(".")
        return SignIn(name, int(expires)) if name and int(expires) > time.time() else None

    def new_session(self) -> str:
        """A signed expiry time and ID, which every console with the token accepts."""
        claim = f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}"
        return f"{claim}.{self._signature(claim)}"

    def _signature(self, claim: str) -> str:
        signed = f"fyke console session {claim}".encode(errors="replace")
        return hmac.digest(self.token.encode(), signed, "sha256").hex()

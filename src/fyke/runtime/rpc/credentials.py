"""What a process shows to its peers, and asks of its callers: a token, mutual TLS, or both."""

import hmac
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from fyke.errors import BadInputError

if TYPE_CHECKING:
    import ssl


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """The token and TLS files that a process shows to its peers, and asks of its callers."""

    token: str = field(default="", repr=False)
    # Paths of PEM files.
    tls_cert: str = ""
    tls_key: str = ""
    tls_ca: str = ""
    # The name in servers' certificates, for servers that are reached by IP. Default: the host.
    tls_name: str = ""

    def __post_init__(self) -> None:
        if not (self.token.isascii() and self.token.isprintable()):
            raise BadInputError("the token (FYKE_TOKEN) may hold only printable ASCII characters")
        files = (self.tls_cert, self.tls_key, self.tls_ca)
        if all(files):
            # gRPC would only say that it cannot listen or connect.
            self.server_context()
        elif any(files):
            raise BadInputError(
                "mutual TLS needs all of FYKE_TLS_CERT, FYKE_TLS_KEY and FYKE_TLS_CA"
            )

    @classmethod
    def from_environment(cls, token: str | None = None) -> Self:
        return cls(
            token=(os.environ.get("FYKE_TOKEN", "") if token is None else token).strip(),
            tls_cert=os.environ.get("FYKE_TLS_CERT", ""),
            tls_key=os.environ.get("FYKE_TLS_KEY", ""),
            tls_ca=os.environ.get("FYKE_TLS_CA", ""),
            tls_name=os.environ.get("FYKE_TLS_NAME", ""),
        )

    @property
    def tls(self) -> bool:
        return bool(self.tls_cert)

    def accepts(self, authorization: str) -> bool:
        """Whether an Authorization header shows the token, if there is one."""
        scheme, _, shown = authorization.partition(" ")
        matches = hmac.compare_digest(shown.encode(), self.token.encode())
        return not self.token or (scheme.lower() == "bearer" and matches)

    def server_context(self) -> "ssl.SSLContext":
        import ssl

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        files = self.tls_ca
        try:
            context.load_verify_locations(self.tls_ca)
            files = f"{self.tls_cert} with {self.tls_key}"
            context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        except OSError as error:
            raise BadInputError(f"cannot use {files} for TLS: {error.strerror}") from None
        return context

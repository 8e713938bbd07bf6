"""A session's localStorage and sessionStorage, kept in its cookie jar.

The jar already reaches every fetcher and outlives a kill. Each origin's storage is compressed and
cut into cookies of a domain that cannot exist, so no request ever carries them.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import Any

from fyke import v1
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.problems import FetchError

DOMAIN = "web-storage.invalid"
_PIECE_BYTES = 4000
# Below the jar's limit for one domain.
_MOST_PIECES = 128
_MOST_BYTES = 16 << 20


class WebStorage:
    """Reads and writes the web storage of one request's session."""

    def __init__(self, cookies: RequestCookies) -> None:
        self._cookies = cookies

    def _pieces(self, origin: str = "") -> list[v1.Cookie]:
        """The cookies that hold one origin's storage, or every origin's."""
        found = self._cookies.jar.cookies_for(f"https://{DOMAIN}/")
        prefix = _prefix(origin) if origin else b""
        return sorted((c for c in found if c.name.startswith(prefix)), key=lambda c: c.name)

    def load(self, origin: str) -> list[Any]:
        """The local and the session entries, as two lists of pairs; empty if there are none."""
        packed = b"".join(piece.value for piece in self._pieces(origin))
        try:
            text = zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed), _MOST_BYTES)
            return list(json.loads(text or "[]"))
        except (ValueError, TypeError, zlib.error):
            detail = f"the session's web storage is damaged; clear the cookies of {DOMAIN}"
            raise FetchError(v1.REASON_RENDER, detail) from None

    def clear(self, origin: str = "") -> None:
        pieces = self._pieces(origin)
        for piece in pieces:
            piece.expires.seconds = 1
        self._cookies.put(pieces)

    def save(self, storage: Mapping[str, Any]) -> None:
        """Replace an origin's storage with what document.js has read."""
        self.clear(storage["origin"])
        if not (storage["local"] or storage["session"]):
            return
        text = json.dumps([storage["local"], storage["session"]])
        packed = base64.urlsafe_b64encode(zlib.compress(text.encode()))
        starts = range(0, len(packed), _PIECE_BYTES)
        if len(starts) + len(self._pieces()) > _MOST_PIECES:
            detail = "the web storage to keep is over 375 KB when compressed"
            raise FetchError(v1.REASON_TOO_LARGE, detail)
        self._cookies.put(
            v1.Cookie(
                name=b"%s%03d" % (_prefix(storage["origin"]), number),
                value=packed[start : start + _PIECE_BYTES],
                domain=DOMAIN,
                host_only=True,
                http_only=True,
            )
            for number, start in enumerate(starts)
        )


def _prefix(origin: str) -> bytes:
    return hashlib.sha256(origin.encode()).hexdigest()[:16].encode() + b"-"

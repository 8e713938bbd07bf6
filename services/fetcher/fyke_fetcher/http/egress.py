"""Source IP addresses."""

import ipaddress
import zlib

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.problems import FetchError

_REMEMBERED_HOSTS = 10_000


def source_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise FetchError(v1.REASON_EGRESS, f"egress {text[:100]!r} is no IP address") from None


class EgressChooser:
    """Chooses the IP address that each request is sent from."""

    def __init__(self, own: str) -> None:
        """`own` is the one address that this fetcher may use, if it has been given one."""
        self._own = own and source_address(own)
        self._turns: dict[str, int] = {}

    def choose(self, addresses: list[str], session: str, url: str, asked: str = "") -> str:
        """Pick one of the options' addresses, or the one `asked` for, and never any other."""
        choices = [source_address(asked)] if asked else addresses
        own = self._own
        if own and choices and own not in choices:
            detail = f"this fetcher sends from {own}, not from {', '.join(choices)}"
            raise FetchError(v1.REASON_EGRESS, detail)
        if own or len(choices) < 2:
            return own or "".join(choices)
        if session:
            return choices[zlib.crc32(session.encode()) % len(choices)]
        if len(self._turns) > _REMEMBERED_HOSTS:
            self._turns.clear()
        host = weburl.host_of(url)
        turn = self._turns[host] = self._turns.get(host, -1) + 1
        return choices[turn % len(choices)]

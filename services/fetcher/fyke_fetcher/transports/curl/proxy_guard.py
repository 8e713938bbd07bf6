"""The address guard for a site behind a proxy, where the connection shows only the proxy."""

import asyncio
import socket
import time

from fyke import v1
from fyke.runtime.settings import Settings
from fyke.web import guard, weburl
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.proxies import Proxy

REMEMBER_SECONDS = 60
_REMEMBERED_HOSTS = 10_000


class ProxyGuard:
    """Refuses to ask a proxy for a host that the address guard would refuse."""

    def __init__(self, settings: Settings) -> None:
        self._allow_net = settings.allow_net
        self._trusted = settings.trusted
        self._lookups: dict[str, tuple[float, asyncio.Future[str | None]]] = {}

    async def check(self, host: str, proxy: Proxy, seconds: float) -> None:
        refusal = None
        if weburl.is_address(host):
            refusal = guard.refusal(host, self._allow_net)
        elif host.rstrip(".").rpartition(".")[2] == "localhost":
            refusal = guard.refusal("127.0.0.1", self._allow_net)
        # socks5h is the usual way to ask that no name be looked up here.
        elif not (self._trusted and proxy.shown.startswith("socks5h:")):
            try:
                refusal = await asyncio.wait_for(asyncio.shield(self._lookup(host)), seconds)
            except TimeoutError:
                raise FetchError(v1.REASON_DNS, f"{host} did not resolve in time") from None
        if refusal:
            raise FetchError(v1.REASON_ADDRESS_REFUSED, refusal)

    def _lookup(self, host: str) -> asyncio.Future[str | None]:
        now = time.monotonic()
        if host not in self._lookups or self._lookups[host][0] < now:
            if len(self._lookups) >= _REMEMBERED_HOSTS:
                self._lookups.clear()
            lookup = asyncio.get_running_loop().run_in_executor(None, self._judge, host)
            self._lookups[host] = (now + REMEMBER_SECONDS, lookup)
        return self._lookups[host][1]

    def _judge(self, host: str) -> str | None:
        try:
            return guard.host_refusal(host, self._allow_net)
        except socket.gaierror:
            # On a network with no way out but the proxy, only the proxy resolves names.
            return None

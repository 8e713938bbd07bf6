"""The address guard for a site behind a proxy, where the connection shows only the proxy."""

import asyncio
import time

from fyke import v1
from fyke.runtime.settings import Settings
from fyke.web import guard, weburl
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.proxies import Proxy
from fyke_fetcher.transports.curl.lookups import HostLookups

REMEMBER_SECONDS = 60
_REMEMBERED_HOSTS = 10_000


class ProxyGuard:
    """Refuses to ask a proxy for a host that the address guard would refuse."""

    def __init__(self, settings: Settings, lookups: HostLookups) -> None:
        self._lookups = lookups
        self._allow_net = settings.allow_net
        self._trusted = settings.trusted
        self._known: dict[str, tuple[float, asyncio.Future[list[str]]]] = {}

    async def check(self, host: str, proxy: Proxy, seconds: float) -> None:
        refusal = None
        if weburl.is_address(host):
            refusal = guard.refusal(host, self._allow_net)
        elif weburl.is_localhost(host):
            refusal = guard.refusal("127.0.0.1", self._allow_net)
        # socks5h is the usual way to ask that no name be looked up here.
        elif not (self._trusted and proxy.shown.startswith("socks5h:")):
            try:
                found = await asyncio.wait_for(asyncio.shield(self._lookup(host)), seconds)
            except TimeoutError:
                raise FetchError(v1.REASON_DNS, f"{host} did not resolve in time") from None
            # None is no refusal: where the proxy is the only way out, only it resolves names.
            refusal = next(filter(None, (guard.refusal(ip, self._allow_net) for ip in found)), None)
        if refusal:
            raise FetchError(v1.REASON_ADDRESS_REFUSED, refusal)

    def _lookup(self, host: str) -> asyncio.Future[list[str]]:
        now = time.monotonic()
        if host not in self._known or self._known[host][0] < now:
            if len(self._known) >= _REMEMBERED_HOSTS:
                self._known.clear()
            self._known[host] = (now + REMEMBER_SECONDS, self._lookups.addresses(host))
        return self._known[host][1]

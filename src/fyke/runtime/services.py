"""The table of services, and their life in a process."""

import importlib
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager

from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings

# The only place where `fyke` names a service's code. Services start in this order.
IMPLEMENTATIONS = {
    "cookies": "fyke_cookies.service:CookiesService",
    "urlgen": "fyke_urlgen.service:UrlgenService",
    "registry": "fyke_coordinator.registry:RegistryService",
    "extractor": "fyke_extractor.service:ExtractorService",
    "fetcher": "fyke_fetcher.service:FetcherService",
    "coordinator": "fyke_coordinator.service:CoordinatorService",
    "console": "fyke_console.service:ConsoleService",
}


class Service:
    """A service's base. Its RPC methods are those of its class in `fyke.v1.interfaces`."""

    def __init__(self, settings: Settings, peers: Peers) -> None:
        self.settings = settings
        self.peers = peers

    async def start(self) -> None:
        """Open what the service needs. No call arrives before this returns."""

    async def drain(self) -> None:
        """Take no new work, and return when the work in hand is finished."""

    async def close(self) -> None:
        """Release everything."""


@asynccontextmanager
async def host(
    names: Iterable[str], settings: Settings, peers: Peers | None = None
) -> AsyncIterator[Peers]:
    """Run services in this process. They reach each other, and the caller them, with no socket."""
    wanted = set(names)
    async with AsyncExitStack() as stack:
        peers = peers or Peers()
        stack.push_async_callback(peers.close)
        for name, path in IMPLEMENTATIONS.items():
            if name in wanted:
                module, _, attribute = path.partition(":")
                service = getattr(importlib.import_module(module), attribute)(settings, peers)
                await service.start()
                stack.push_async_callback(service.close)
                peers.local[name] = service
        yield peers

"""Where the other services are, and clients for them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from fyke.errors import UnavailableError

if TYPE_CHECKING:
    from fyke.runtime.rpc.client import Channels
    from fyke.runtime.rpc.credentials import Credentials
    from fyke.v1.interfaces import Cookies, Coordinator, Extractor, Fetcher, Registry, Urlgen


class Instance(NamedTuple):
    """One running copy of a service in another process."""

    # HOST:PORT or unix:PATH.
    address: str
    egress: str = ""
    healthy: bool = True


class Peers:
    """Gives a client for each service, wherever that service runs.

    A service in this process is called directly, and any other through gRPC, on a healthy instance.
    Either way the caller sees its class in `fyke.v1.interfaces`, and `FykeError`s. With
    `through_coordinator`, a coordinator passes on the calls for a service that has no instance.
    """

    def __init__(
        self, credentials: Credentials | None = None, *, through_coordinator: bool = False
    ) -> None:
        self._credentials = credentials
        self._through_coordinator = through_coordinator
        # What is wrong with an instance, by its service and address: "cannot be reached".
        self.troubles: dict[tuple[str, str], str] = {}
        self.local: dict[str, Any] = {}
        self._instances: dict[str, list[Instance]] = {}
        self._channels: Channels | None = None
        self._changed = asyncio.Event()

    def set_instances(self, service: str, instances: Iterable[Instance]) -> None:
        self._instances[service] = list(instances)
        if self._channels:
            self._channels.prune(
                {each.address for known in self._instances.values() for each in known}
            )
        self._changed.set()
        self._changed = asyncio.Event()

    def instances(self, service: str) -> list[Instance]:
        return self._instances.get("coordinator" if service == "registry" else service, [])

    def has(self, service: str) -> bool:
        return service in self.local or bool(self.instances(service))

    async def changed(self) -> None:
        """Wait for the next change to any service's instances."""
        await self._changed.wait()

    @property
    def channels(self) -> Channels:
        # Commands that call only local services never pay for importing gRPC.
        from fyke.runtime.rpc.client import Channels

        self._channels = self._channels or Channels(self._credentials)
        return self._channels

    def _remote(self, service: str, addresses: Callable[[], list[str]]) -> Any:
        from fyke.runtime.rpc.client import RemoteService

        return RemoteService(service, self.channels, addresses)

    def _any(self, service: str) -> Any:
        return self.local.get(service) or self._remote(service, lambda: self._addresses(service))

    def _addresses(self, service: str) -> list[str]:
        if service == "registry" or (self._through_coordinator and not self.instances(service)):
            service = "coordinator"
        known = self.instances(service)
        if healthy := [each.address for each in known if each.healthy]:
            return healthy
        for each in known:
            if trouble := self.troubles.get((service, each.address)):
                cause = f"the one at {each.address} {trouble}"
                raise UnavailableError(f"no {service} service is running: {cause}")
        return []

    def fetcher_at(self, address: str) -> Fetcher:
        return cast("Fetcher", self._remote("fetcher", lambda: [address]))

    def extractor_at(self, address: str) -> Extractor:
        return cast("Extractor", self._remote("extractor", lambda: [address]))

    @property
    def fetcher(self) -> Fetcher:
        return cast("Fetcher", self._any("fetcher"))

    @property
    def extractor(self) -> Extractor:
        return cast("Extractor", self._any("extractor"))

    @property
    def urlgen(self) -> Urlgen:
        return cast("Urlgen", self._any("urlgen"))

    @property
    def cookies(self) -> Cookies:
        return cast("Cookies", self._any("cookies"))

    @property
    def coordinator(self) -> Coordinator:
        return cast("Coordinator", self._any("coordinator"))

    @property
    def registry(self) -> Registry:
        return cast("Registry", self._any("registry"))

    async def close(self) -> None:
        if self._channels:
            await self._channels.close()

"""This process's entries in Consul, and a fetcher's claim to its egress IP."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any

from fyke.errors import ConflictError, ForbiddenError, FykeError
from fyke.model.version import __version__
from fyke.runtime import metrics
from fyke.runtime.consul.agent import ConsulClient, consul_name
from fyke.runtime.rpc.addresses import Address

log = logging.getLogger(__name__)

CHECK_SECONDS = 2
CHECK_TIMEOUT_SECONDS = 4
# Long enough for Consul to notice that the last holder of an egress IP has died.
CLAIM_SECONDS = 10

_REGISTERED = metrics.Gauge("consul_registered", "1 while the process is in Consul.", "agent")


class Membership:
    """Registers the services, and registers them again whenever the agent has forgotten them.

    The claim is a lock held by a Consul session. The session is tied to the fetcher's health
    check, so it ends with the fetcher and needs no renewal.
    """

    def __init__(
        self,
        agent: ConsulClient,
        services: Mapping[str, Address],
        *,
        health: Address,
        scraped: Address | None,
        egress: str,
    ) -> None:
        self._agent = agent
        self._services = services
        self._health = health
        self._scraped = scraped
        self._egress = egress if "fetcher" in services else ""
        self._has_joined = False
        # It stands while Consul is down, and after it has forgotten, until another has the lock.
        self._has_claim = False
        self._contested_since: float | None = None
        self._leaving = False
        # A registration that is under way must not land after the last deregistration.
        self._turn = asyncio.Lock()

    def _id(self, service: str) -> str:
        address = self._services[service]
        return f"{consul_name(service)}-{address.host.replace(':', '-')}-{address.port}"

    def check_name(self, service: str) -> str:
        """The name that Consul asks the health port about.

        It is this entry's own, so the check fails when another process takes over the address.
        """
        egress = self._egress if service == "fetcher" else ""
        return f"{self._id(service)}@{egress}" if egress else self._id(service)

    async def keep(self) -> None:
        """Keep the services registered. Raises for a refused token or a taken egress IP."""
        trouble: FykeError | None = None
        while True:
            try:
                async with self._turn:
                    if not self._leaving:
                        await self._agent.ask(self._reconcile)
                trouble = None
            except FykeError as error:
                refused = isinstance(error, ForbiddenError) and not self._has_joined
                if refused or isinstance(error, ConflictError):
                    raise
                if not trouble:
                    log.warning("%s; going on with the last known peers", error)
                trouble, self._contested_since = error, None
            _REGISTERED.set(trouble is None, self._agent.url)
            await asyncio.sleep(1)

    async def leave(self) -> None:
        """Deregister. The claim ends with the health check."""
        self._leaving = True
        async with self._turn:
            try:
                await self._agent.ask(self._deregister)
            except FykeError as error:
                log.warning("cannot deregister: %s", error)

    def _deregister(self, client: Any) -> None:
        for service in self._services:
            client.agent.service.deregister(self._id(service))

    def _reconcile(self, client: Any) -> None:
        self._list(client)
        self._has_joined = True
        if self._egress and self._claim(client) != self._has_claim:
            self._has_claim = not self._has_claim
            self._list(client)

    def _list(self, client: Any) -> None:
        """Ask the agent what it has registered, as a call that timed out may have taken effect."""
        present = client.agent.services()
        for service in self._services:
            entry = present.get(self._id(service), {})
            if not self._has_joined or entry.get("Meta") != self._meta(service):
                self._register(client, service)
                if not entry:
                    log.info("registered the %s in Consul", service)

    def _meta(self, service: str) -> dict[str, str]:
        meta = {"version": __version__}
        if service == "fetcher" and self._egress:
            meta["egress"] = self._egress
            if not self._has_claim:
                # Peers pass over such a fetcher.
                meta["claiming"] = "true"
        # One entry for each process, so that none is scraped twice.
        if self._scraped and service == next(iter(self._services)):
            meta["metrics"] = str(self._scraped)
        return meta

    def _register(self, client: Any, service: str) -> None:
        client.agent.service.register(
            consul_name(service),
            service_id=self._id(service),
            address=self._services[service].host,
            port=self._services[service].port,
            tags=["fyke"],
            meta=self._meta(service),
            check={
                "CheckID": self._id(service),
                "Name": "gRPC health",
                "GRPC": f"{self._health}/{self.check_name(service)}",
                "Status": "passing",
                "Interval": f"{CHECK_SECONDS}s",
                "Timeout": f"{CHECK_TIMEOUT_SECONDS}s",
                "DeregisterCriticalServiceAfter": "1m",
            },
        )

    def _claim(self, client: Any) -> bool:
        key, ours = f"fyke/egress/{self._egress}", str(self._services["fetcher"])
        _, lock = client.kv.get(key)
        if not (lock and lock.get("Session")):
            self._contested_since = None
            session = client.session.create(
                name=key,
                checks=["serfHealth", self._id("fetcher")],
                lock_delay=0,
                behavior="delete",
            )
            if client.kv.put(key, ours, acquire=session):
                return True
            client.session.destroy(session)
            return False
        # A lock in our own address's name is an earlier life's, and is tied to the same check.
        holder = (lock["Value"] or b"").decode(errors="replace")
        if holder == ours:
            self._contested_since = None
            return True
        self._contested_since = self._contested_since or time.monotonic()
        if time.monotonic() - self._contested_since > CLAIM_SECONDS:
            raise ConflictError(f"the fetcher at {holder} holds the egress IP {self._egress}")
        return False

"""Peers at addresses that the operator wrote, followed through their health service."""

import asyncio
import logging
from collections.abc import Sequence

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.health import EGRESS_HEADER
from fyke.runtime.rpc.protocol import full_name

log = logging.getLogger(__name__)

WRONG_TOKEN = "does not accept our token"
_Reply = health_pb2.HealthCheckResponse


class FixedPeers:
    """Keeps one service's instances up to date: who is healthy, and who has which egress IP."""

    def __init__(self, peers: Peers, service: str, addresses: Sequence[str]) -> None:
        self._peers = peers
        self._service = service
        # A fetcher is no use until it has told its egress IP; the others can be tried at once.
        self._known = {each: Instance(each, healthy=service != "fetcher") for each in addresses}
        peers.set_instances(service, self._known.values())

    async def follow(self) -> None:
        await asyncio.gather(*map(self._follow, self._known))

    async def _follow(self, address: str) -> None:
        channels = self._peers.channels
        request = health_pb2.HealthCheckRequest(service=full_name(self._service))
        while True:
            stub = health_pb2_grpc.HealthStub(channels.to(address))
            call = stub.Watch(request, metadata=channels.metadata)
            try:
                async for reply in call:
                    egress = (await call.initial_metadata()).get(EGRESS_HEADER)
                    trouble = self._trouble(address, reply.status, egress)
                    self._update(address, egress or "", trouble)
                    if trouble:
                        break
            except grpc.aio.AioRpcError:
                self._update(address, self._known[address].egress, "cannot be reached")
            finally:
                call.cancel()
            await asyncio.sleep(0.5)

    def _trouble(self, address: str, status: int, egress: str | None) -> str:
        if egress is None:
            return WRONG_TOKEN
        if status == _Reply.SERVICE_UNKNOWN:
            return "is another service"
        if status != _Reply.SERVING:
            return "is shutting down"
        if egress and self._service == "fetcher":
            for other in self._known.values():
                if other.healthy and other.egress == egress and other.address != address:
                    return f"has the egress IP {egress}, which {other.address} holds"
        return ""

    def _update(self, address: str, egress: str, trouble: str) -> None:
        if trouble != self._peers.troubles.get((self._service, address), ""):
            self._peers.troubles[self._service, address] = trouble
            level = logging.WARNING if trouble else logging.INFO
            log.log(level, "the %s at %s %s", self._service, address, trouble or "is up")
        instance = Instance(address, egress if self._service == "fetcher" else "", not trouble)
        if instance != self._known[address]:
            self._known[address] = instance
            self._peers.set_instances(self._service, self._known.values())

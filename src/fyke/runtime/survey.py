"""The services that a process knows of, and what is wrong with each."""

import asyncio
import contextlib

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from fyke import v1
from fyke.runtime.fixed_peers import WRONG_TOKEN
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.health import EGRESS_HEADER
from fyke.runtime.rpc.protocol import GRPC_SERVICES

SERVICES = [name for name in GRPC_SERVICES if name != "registry"]
_PROBE_SECONDS = 0.2


async def survey(peers: Peers) -> list[v1.Instance]:
    """The instances in other processes."""
    known = [(service, each) for service in SERVICES for each in peers.instances(service)]
    return await asyncio.gather(*(_describe(peers, *pair) for pair in known))


async def _describe(peers: Peers, service: str, instance: Instance) -> v1.Instance:
    found = v1.Instance(service=service, **instance._asdict())
    if not instance.healthy:
        found.trouble = peers.troubles.get((service, instance.address), "")
    elif await _refuses_our_token(peers, instance.address):
        found.healthy, found.trouble = False, WRONG_TOKEN
    return found


async def _refuses_our_token(peers: Peers, address: str) -> bool:
    """Consul's checks need no token, so they cannot tell."""
    if address.startswith("unix:"):
        return False
    stub = health_pb2_grpc.HealthStub(peers.channels.to(address))
    call = stub.Watch(
        health_pb2.HealthCheckRequest(), metadata=peers.channels.metadata, timeout=_PROBE_SECONDS
    )
    with contextlib.suppress(grpc.aio.AioRpcError):
        try:
            await call.read()
            return (await call.initial_metadata()).get(EGRESS_HEADER) is None
        finally:
            call.cancel()
    return False

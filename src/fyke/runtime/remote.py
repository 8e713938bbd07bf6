"""A client's way to served services."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fyke.runtime.peers import Instance, Peers
from fyke.runtime.protocol import GRPC_SERVICES


@asynccontextmanager
async def connect(server: str) -> AsyncIterator[Peers]:
    """Reach every service at `server`: one HOST:PORT, or several with commas between them."""
    peers = Peers()
    instances = [Instance(address.strip()) for address in server.split(",")]
    for service in GRPC_SERVICES:
        peers.set_instances(service, instances)
    try:
        yield peers
    finally:
        await peers.close()

"""A client's way to served services."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.rpc.protocol import GRPC_SERVICES


@asynccontextmanager
async def connect(server: str, *, token: str | None = None) -> AsyncIterator[Peers]:
    """Reach every service at `server`: one HOST:PORT, or several with commas between them.

    The token defaults to FYKE_TOKEN. Mutual TLS is set by FYKE_TLS_CERT, _KEY, _CA and _NAME.
    """
    peers = Peers(Credentials.from_environment(token))
    instances = [
        Instance(address if address.startswith("unix:") else str(Address.parse(address)))
        for address in server.split(",")
    ]
    for service in GRPC_SERVICES:
        peers.set_instances(service, instances)
    try:
        yield peers
    finally:
        await peers.close()

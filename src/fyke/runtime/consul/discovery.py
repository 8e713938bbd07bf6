"""Finding peers by blocking queries."""

import asyncio
import logging
import time
from typing import Any

from fyke.errors import FykeError
from fyke.runtime.consul.agent import ConsulClient, consul_name
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.addresses import Address

log = logging.getLogger(__name__)

# A Consul that has just come back knows less than we do, until the others have registered again.
SETTLE_SECONDS = 20


async def follow(agent: ConsulClient, peers: Peers, service: str) -> None:
    """Keep a service's instances up to date. While Consul is down, the last known ones stay."""
    index, settled = 0, 0.0
    remembered: list[Instance] = []
    while True:
        settling = time.monotonic() < settled
        try:
            latest, entries = await _query(agent, service, index, "2s" if settling else "30s")
        except FykeError as error:
            log.debug("cannot look for the %s: %s", service, error)
            latest, entries = -1, None
        if latest < index:
            index, settled = 0, time.monotonic() + SETTLE_SECONDS
            remembered = [each for each in peers.instances(service) if each.healthy]
            await asyncio.sleep(1)
            continue
        index = max(latest, 1)
        found = [_instance(each) for each in entries if not _meta(each).get("claiming")]
        if time.monotonic() < settled:
            found = _with_remembered(found, remembered)
        if sorted(found) != peers.instances(service):
            peers.set_instances(service, sorted(found))
            healthy = [each.address for each in found if each.healthy]
            log.info("healthy %s instances: %s", service, ", ".join(healthy) or "none")
        # Changes come in bursts.
        await asyncio.sleep(0.1)


async def _query(agent: ConsulClient, service: str, index: int, wait: str) -> tuple[int, Any]:
    latest, entries = await agent.ask(
        lambda client: client.health.service(consul_name(service), index=index, wait=wait)
    )
    return int(latest), entries


def _meta(entry: Any) -> dict[str, str]:
    return entry["Service"].get("Meta") or {}


def _instance(entry: Any) -> Instance:
    service = entry["Service"]
    return Instance(
        str(Address(service["Address"] or entry["Node"]["Address"], service["Port"])),
        _meta(entry).get("egress", ""),
        all(check["Status"] != "critical" for check in entry["Checks"]),
    )


def _with_remembered(found: list[Instance], remembered: list[Instance]) -> list[Instance]:
    addresses = {each.address for each in found}
    egresses = {each.egress for each in found if each.healthy and each.egress}
    missing = (each for each in remembered if each.address not in addresses)
    return [*found, *(each for each in missing if each.egress not in egresses)]

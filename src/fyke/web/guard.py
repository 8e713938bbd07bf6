"""The address guard: which addresses Fyke may connect to on someone else's say-so."""

import functools
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from fyke.errors import command_hint

# IPv6 ranges whose last 32 bits are an IPv4 address that a gateway connects to.
_CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
# Python calls these global: Azure's host agent, and (before 3.11.10) Oracle Cloud's metadata.
_PLATFORM = tuple(map(ip_network, ("168.63.129.16/32", "192.0.0.0/24")))


def _destination(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address.strip("[]").partition("%")[0])
    if isinstance(parsed, IPv4Address):
        return parsed
    if any(parsed in network for network in _CARRY_IPV4):
        return IPv4Address(parsed.packed[-4:])
    return parsed.sixtofour or parsed


def _kind(address: IPv4Address | IPv6Address) -> str | None:
    if address.is_loopback:
        return "loopback"
    if address.is_link_local:
        return "link-local"
    if address.is_multicast or address.is_reserved or address.is_unspecified:
        return "reserved"
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    if site_local or not address.is_global or any(address in network for network in _PLATFORM):
        return "private"
    return None


@functools.lru_cache(maxsize=4096)
def refusal(address: str, allow_net: tuple[str, ...] = ()) -> str | None:
    """Why this IP address is refused, or None if it is public or in one of `allow_net`."""
    destination = _destination(address)
    kind = _kind(destination)
    if kind is None or any(destination in ip_network(each, strict=False) for each in allow_net):
        return None
    network = f"{destination}/{destination.max_prefixlen}"
    hint = command_hint(f"--allow-net {network}")
    return f"{destination} is a {kind} address, which whoever runs Fyke has to allow{hint}"

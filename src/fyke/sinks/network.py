"""The address guard, for the sinks that connect to a host."""

import contextlib
import socket

from fyke.errors import ForbiddenError, UnavailableError
from fyke.sinks.policy import OutputPolicy
from fyke.web import guard


def allowed_addresses(host: str, policy: OutputPolicy) -> list[str]:
    """The host's IP addresses. Connect to these: the name may resolve differently next time."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", error)
        raise UnavailableError(f"its host name does not resolve: {cause}") from None
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    if policy.trusted:
        return addresses
    refusals = {address: guard.refusal(address, policy.allow_net) for address in addresses}
    if allowed := [address for address, refusal in refusals.items() if not refusal]:
        return allowed
    raise ForbiddenError(refusals[addresses[0]])


def check_host(host: str, policy: OutputPolicy) -> None:
    """Refuse a host that the guard refuses now. One that does not resolve may do so later."""
    if not policy.trusted:
        with contextlib.suppress(UnavailableError):
            allowed_addresses(host, policy)

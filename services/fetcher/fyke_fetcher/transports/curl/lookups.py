"""DNS lookups that never wait for one another.

libcurl runs 20 at a time, so a few names that are slow to fail would hold up every other host.
"""

import asyncio
import contextlib
import socket
import threading


class HostLookups:
    """Looks each name up on a thread of its own. Requests for one host share a lookup."""

    def __init__(self) -> None:
        self._running: dict[str, asyncio.Future[list[str]]] = {}

    def addresses(self, host: str) -> asyncio.Future[list[str]]:
        """The host's IP addresses; none if it does not resolve. Do not cancel the future."""
        if host not in self._running:
            loop = asyncio.get_running_loop()
            self._running[host] = loop.create_future()
            try:
                # A daemon, since a lookup cannot be interrupted and must not delay the exit.
                threading.Thread(target=self._look_up, args=(host, loop), daemon=True).start()
            except RuntimeError:
                loop.call_soon(self._deliver, host, [])
        return self._running[host]

    def _look_up(self, host: str, loop: asyncio.AbstractEventLoop) -> None:
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            found = []
        # The loop may have closed meanwhile.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(self._deliver, host, [str(each[4][0]) for each in found])

    def _deliver(self, host: str, addresses: list[str]) -> None:
        self._running.pop(host).set_result(list(dict.fromkeys(addresses)))

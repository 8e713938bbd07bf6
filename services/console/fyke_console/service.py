"""The console's life in a process: an HTTP server in front of the other services."""

import os

from aiohttp import web

from fyke.errors import UnavailableError
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.services import Service
from fyke_console.access import AccessPolicy
from fyke_console.app import make_app

SHUTDOWN_SECONDS = 2


class ConsoleService(Service):
    """Serves the web console over HTTP, as a client of the other services."""

    async def start(self) -> None:
        address = Address.parse(self.settings.console)
        access = AccessPolicy(self.settings.token, address, self.settings.console_hosts)
        self._runner = web.AppRunner(
            make_app(self.peers, access, self.settings.max_calls),
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=SHUTDOWN_SECONDS,
            # A link to the "why" screen holds a whole URL, escaped.
            max_line_size=64 * 1024,
            max_field_size=64 * 1024,
        )
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, address.host, address.port).start()
        except OSError as error:
            await self._runner.cleanup()
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UnavailableError(f"the console cannot listen on {address}: {cause}") from None

    async def close(self) -> None:
        await self._runner.cleanup()

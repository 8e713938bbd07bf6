"""The table of transports, and the choice between them."""

from collections.abc import Callable

from fyke import v1
from fyke.runtime.settings import Settings
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.transports.base import Transport
from fyke_fetcher.transports.curl.transport import CurlTransport


def _browser(http: Transport) -> Transport:
    # Most jobs render nothing, and Playwright is slow to import.
    from fyke_fetcher.transports.browser.transport import BrowserTransport

    return BrowserTransport(http)


# For pages: when to use a transport, and how to make it from the plain one. The first match wins.
_PAGE_TRANSPORTS: tuple[
    tuple[Callable[[v1.RequestOptions], bool], Callable[[Transport], Transport]], ...
] = ((lambda options: options.render, _browser),)


class Transports:
    """A fetcher's transports. Each but the plain one is made when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self.plain = CurlTransport(settings)
        self._made: dict[object, Transport] = {}

    def for_page(self, options: v1.RequestOptions) -> Transport:
        """The transport that these options ask for. Raises FetchError if it cannot be had."""
        if options.wait_for and not options.HasField("render"):
            raise FetchError(v1.REASON_RENDER, "wait_for needs render")
        for applies, make in _PAGE_TRANSPORTS:
            if applies(options):
                if make not in self._made:
                    self._made[make] = make(self.plain)
                return self._made[make]
        return self.plain

    async def close(self) -> None:
        for transport in (*self._made.values(), self.plain):
            await transport.close()

"""The table of transports, and the choice between them."""

from collections.abc import Callable

from fyke.runtime.settings import Settings
from fyke.web.request_options import RenderMode
from fyke_fetcher.http.budget import BodyBudget
from fyke_fetcher.http.profile import RequestProfile
from fyke_fetcher.transports.auto.transport import AutoTransport
from fyke_fetcher.transports.base import Renderer, Transport
from fyke_fetcher.transports.curl.transport import CurlTransport


class Transports:
    """A fetcher's transports. A new one is a subclass of Transport, and a row in `_by_mode`."""

    def __init__(self, settings: Settings, budget: BodyBudget) -> None:
        self.plain = CurlTransport(settings, budget)
        self._browser: Renderer | None = None
        auto = AutoTransport(self.plain, self._renderer)
        self._by_mode: dict[RenderMode, Callable[[], Transport]] = {
            RenderMode.NEVER: lambda: self.plain,
            RenderMode.AUTO: lambda: auto,
            RenderMode.ALWAYS: self._renderer,
        }

    def _renderer(self) -> Renderer:
        # Most jobs render nothing, and Playwright is slow to import.
        from fyke_fetcher.transports.browser.transport import BrowserTransport

        self._browser = self._browser or BrowserTransport(self.plain)
        return self._browser

    def for_page(self, profile: RequestProfile) -> Transport:
        """The transport that the options ask for. Raises FetchError if it cannot be had."""
        return self._by_mode[profile.render_mode]()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
        await self.plain.close()

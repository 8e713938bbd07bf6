"""Fetches a page plainly, and renders it if that is not enough."""

from collections.abc import Callable

from fyke import v1
from fyke.content import shells
from fyke.web import weburl
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.auto.trials import RenderTrials, gain_of, gaps_of
from fyke_fetcher.transports.base import PageReader, Renderer, Transport


class AutoTransport(Transport):
    """Asks for each page once. The browser, where it is needed, is given that same reply."""

    def __init__(self, http: Transport, renderer: Callable[[], Renderer]) -> None:
        self._http = http
        self._renderer = renderer
        self._trials = RenderTrials()

    async def send(self, request: OutgoingRequest, reader: PageReader | None = None) -> Reply:
        reply = await self._http.send(request)
        reply.route = request.route
        if not reply.is_html_page:
            return reply
        if request.route or (reader is None and shells.is_shell(reply.body)):
            return await self._renderer().render(request, reply, reader)
        if reader is None:
            return reply
        result = await reader.extract(reply)
        if result.HasField("click"):
            return await self._renderer().render(request, reply, reader)
        gaps = gaps_of(result)
        # `retry.when` may ask for something that only a script adds.
        empty = reader.is_empty(result) or result.problem.reason == v1.REASON_BAD_PAGE
        only_links = bool(result.extractions) and not gain_of(result)[0]
        shell = (empty or only_links) and shells.is_shell(reply.body)
        if (gaps or shell or empty) and (scripts := shells.scripts_of(reply.body)):
            kind = (request.profile.visitor, weburl.host_of(reply.url), scripts, gaps, empty)
            if (shell and empty) or self._trials.should_render(kind):
                rendered = await self._renderer().render(request, reply, reader)
                if reader.result:
                    self._trials.note(kind, helped=gain_of(reader.result) > gain_of(result))
                return rendered
        reader.keep(reply, result)
        return reply

    async def close(self) -> None:
        """It holds nothing of its own."""

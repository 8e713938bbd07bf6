"""Fetches a page plainly, and renders it if that is not enough."""

from collections.abc import Callable, Hashable

from fyke import v1
from fyke.content import shells
from fyke.web import weburl
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.auto.trials import HostTrials, count_placeholders, gain_of, gaps_of
from fyke_fetcher.transports.base import PageReader, Renderer, Transport

_HOSTS_REMEMBERED = 20_000
_PASSED_OVER = (
    "a page that lacks a value was not rendered, since the browser added nothing to others like"
    " it; `render: true` renders every page"
)


class AutoTransport(Transport):
    """Asks for each page once. The browser, where it is needed, is given that same reply."""

    def __init__(self, http: Transport, renderer: Callable[[], Renderer]) -> None:
        self._http = http
        self._renderer = renderer
        self._hosts: dict[tuple[Hashable, str], HostTrials] = {}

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
        # `retry.when` may ask for something that only a script adds.
        empty = reader.is_empty(result) or result.problem.reason == v1.REASON_BAD_PAGE
        only_links = bool(result.extractions) and not gain_of(result)[0]
        shell = (empty or only_links) and shells.is_shell(reply.body)
        gaps, is_loading = gaps_of(result), count_placeholders(result) > 0
        if (gaps or shell or empty or is_loading) and (scripts := shells.scripts_of(reply.body)):
            if shell and empty:
                return await self._renderer().render(request, reply, reader)
            trials, kind = self._trials_of(request), (scripts, gaps, empty)
            if is_loading or trials.should_render(kind):
                rendered = await self._renderer().render(request, reply, reader)
                if reader.result:
                    helped = gain_of(reader.result) > gain_of(result)
                    _note_trial(trials, kind, rendered, helped=helped)
                return rendered
            reply.hint, reply.may_revalidate = _PASSED_OVER, False
        reader.keep(reply, result)
        return reply

    def _trials_of(self, request: OutgoingRequest) -> HostTrials:
        if len(self._hosts) >= _HOSTS_REMEMBERED:
            self._hosts.clear()
        key = request.profile.visitor, weburl.host_of(request.url)
        return self._hosts.setdefault(key, HostTrials())

    async def close(self) -> None:
        """It holds nothing of its own."""


def _note_trial(trials: HostTrials, kind: Hashable, rendered: Reply, *, helped: bool) -> None:
    if helped and trials.has_passed_over and not trials.needs_browser:
        rendered.hint = (
            f"{weburl.host_of(rendered.url)} turned out to need the browser after some of its pages"
            " had been read without it, so values may be missing; run it with `render: true`"
        )
    trials.note(kind, frozenset(each.url for each in rendered.json_replies), helped=helped)

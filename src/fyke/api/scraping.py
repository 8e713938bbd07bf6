"""Records from a URL with no rules. The command, Python and the Scrape RPC all run this."""

import contextlib
import re
from pathlib import Path

import orjson

from fyke import v1
from fyke.api.polite_fetcher import FetchRefused, PoliteFetcher
from fyke.errors import BadInputError
from fyke.languages.spelling import name_of_file
from fyke.model.auto import DEFAULT_NAME, KINDS
from fyke.model.records import is_blank
from fyke.runtime.peers import Peers
from fyke.web import weburl

MAX_PAGES = 1000
# A shorter article may be only the frame of what a script loads.
_LEAST_TEXT = 300
_NO_BROWSER = "a browser might find more, but: "
_SCRIPT = re.compile(rb"<script(?![^>]{0,200}ld\+json)", re.IGNORECASE)


class Scraper:
    """Reads pages with no rules. Its scrapes share each site's robots.txt and pace."""

    def __init__(self, peers: Peers, fetcher: PoliteFetcher | None = None) -> None:
        self._peers = peers
        self._fetcher = fetcher or PoliteFetcher(peers)

    async def scrape(self, request: v1.ScrapeRequest) -> v1.ScrapeResponse:
        """Read the request's page, and the next pages of a list."""
        _check(request)
        whole = v1.ScrapeResponse()
        try:
            if request.url:
                url = weburl.require_typed(request.url)
                whole = await self._first_page(request, url)
                if whole.problem.reason:
                    whole.problem.detail = f"{url}: {whole.problem.detail}"
                await self._add_later_pages(request, url, whole)
            else:
                asked = v1.ScrapePageRequest(scrape=request)
                whole = (await self._peers.extractor.scrape_page(asked)).scrape
        except FetchRefused as error:
            whole.problem.CopyFrom(error.problem)
        if whole.kind == "list":
            _drop_empty_fields(whole)
        return whole

    async def _first_page(self, request: v1.ScrapeRequest, url: str) -> v1.ScrapeResponse:
        fetched, found = await self._fetch_and_read(request, url)
        if fetched.rendered and request.write_job and found.records and "#" not in url:
            # A short page looks like a shell. Its job should not need a browser for that.
            with contextlib.suppress(FetchRefused):
                unrendered = await self._fetch(request, url, v1.RequestOptions())
                plain = await self._read(request, unrendered)
                found = plain if plain.records == found.records else found
        may_change = not fetched.rendered and _SCRIPT.search(fetched.page.body)
        has_no_browser = any(note.startswith(_NO_BROWSER) for note in found.notes)
        if found.problem.reason or has_no_browser or not (may_change and _lacks_main_value(found)):
            return found
        # Many pages have their text as HTML, and get their price or their list from a script.
        try:
            fetched = await self._fetch(request, url, v1.RequestOptions(render=True))
        except FetchRefused as error:
            found.notes.append(_NO_BROWSER + error.problem.detail)
            return found
        rendered = await self._read(request, fetched)
        return found if _lacks_main_value(rendered) else rendered

    async def _fetch_and_read(
        self, request: v1.ScrapeRequest, url: str, render: bool = False, place: str = ""
    ) -> tuple[v1.FetchResponse, v1.ScrapeResponse]:
        """Render a shell. If the browser fails, what the plain page has will do, with a note."""
        options = v1.RequestOptions(render=True) if render else v1.RequestOptions(render_auto=True)
        try:
            fetched = await self._fetch(request, url, options)
        except FetchRefused as error:
            if error.problem.reason != v1.REASON_RENDER or render or "#" in url:
                raise
            fetched = await self._fetch(request, url, v1.RequestOptions())
            if not (found := await self._read(request, fetched, place)).records:
                raise
            found.notes.append(_NO_BROWSER + error.problem.detail)
            return fetched, found
        return fetched, await self._read(request, fetched, place)

    async def _add_later_pages(
        self, request: v1.ScrapeRequest, start: str, whole: v1.ScrapeResponse
    ) -> None:
        if not whole.records:
            return
        first, later = whole.pages[0], v1.ScrapeRequest()
        later.CopyFrom(request)
        later.kind, later.write_job = whole.kind, False
        visited, parts, contents = {start, first.url}, [whole.records], {_content(whole)}
        try:
            while len(whole.pages) < request.pages and (url := whole.pages[-1].next_url):
                if weburl.site_of(url) != weburl.site_of(first.url):
                    raise FetchRefused(v1.REASON_OFF_SITE, url, "the next page is on another site")
                part = None
                if url not in visited:
                    place = whole.pages[-1].list_place
                    _, part = await self._fetch_and_read(later, url, first.rendered, place)
                if part is None or _content(part) in contents:
                    whole.notes.append(f"{url} repeats an earlier page, so the list ends before it")
                    whole.pages[-1].next_url = ""
                    return
                if not part.records:
                    detail = part.problem.detail or "the next page has no list"
                    raise FetchRefused(part.problem.reason or v1.REASON_BAD_PAGE, url, detail)
                visited |= {url, part.pages[0].url}
                contents.add(_content(part))
                parts.append(part.records)
                whole.pages.extend(part.pages)
                whole.fields.extend(each for each in part.fields if each not in whole.fields)
            if len(whole.pages) < request.pages and (obstacle := obstacle_after(whole.pages[-1])):
                raise FetchRefused(v1.REASON_BAD_PAGE, whole.pages[-1].url, obstacle)
        finally:
            whole.records = b"".join(parts)

    async def _fetch(
        self, request: v1.ScrapeRequest, url: str, options: v1.RequestOptions
    ) -> v1.FetchResponse:
        options.charset = request.charset
        return await self._fetcher.fetch(url, options, request.url, not request.ignore_robots)

    async def _read(
        self, request: v1.ScrapeRequest, fetched: v1.FetchResponse, list_place: str = ""
    ) -> v1.ScrapeResponse:
        asked = v1.ScrapePageRequest(
            scrape=request, rendered=fetched.rendered, list_place=list_place
        )
        asked.scrape.page.CopyFrom(fetched.page)
        return (await self._peers.extractor.scrape_page(asked)).scrape


def obstacle_after(page: v1.ScrapedPage) -> str:
    """Why a scrape cannot go past this page, if its list does."""
    found = (each.detail for each in page.failures if each.field == "(next)")
    return next((f"the list goes on, but {detail}" for detail in found), "")


def name_for(saved: Path | None) -> str:
    """The name of the job that is to be saved here. Refuses a place that cannot hold one."""
    if saved is None:
        return DEFAULT_NAME
    if saved.suffix.lower() not in (".yaml", ".yml"):
        raise BadInputError(f"cannot save to {saved}: a job file's name ends in .yaml or .yml")
    if not saved.parent.is_dir():
        raise BadInputError(f"cannot save to {saved}: there is no folder {saved.parent}")
    return name_of_file(str(saved))


def _check(request: v1.ScrapeRequest) -> None:
    if bool(request.url) == request.HasField("page"):
        raise BadInputError("give either a url or a page")
    if request.kind and request.kind not in KINDS:
        raise BadInputError(f"kind: {request.kind[:60]!r} is not one of {', '.join(KINDS)}")
    if not 0 <= request.pages <= MAX_PAGES:
        raise BadInputError(f"pages: it must be from 1 to {MAX_PAGES:,}; for more, run a job")


def _lacks_main_value(found: v1.ScrapeResponse) -> bool:
    if not found.records or found.kind == "list":
        return not found.records
    record = orjson.loads(found.records)
    return not record["price"] if found.kind == "product" else len(record["text"]) < _LEAST_TEXT


def _content(found: v1.ScrapeResponse) -> bytes:
    """A page's records, apart from the page's own URL."""
    return found.records and found.records.replace(
        b'"_url":' + orjson.dumps(found.pages[0].url), b""
    )


def _drop_empty_fields(found: v1.ScrapeResponse) -> None:
    """A list has a price or a picture only where its items do. A table keeps its columns."""
    records = [orjson.loads(line) for line in found.records.splitlines()]
    for field in list(found.fields):
        if field.type and all(is_blank(record.get(field.name)) for record in records):
            found.fields.remove(field)
            for page in found.pages:
                kept = [trace for trace in page.traces if trace.field != field.name]
                page.ClearField("traces")
                page.traces.extend(kept)
            for record in records:
                record.pop(field.name, None)
    found.records = b"".join(orjson.dumps(record) + b"\n" for record in records)

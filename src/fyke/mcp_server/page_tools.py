"""The tools that read single pages. Each docstring is what the model is told about its tool."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

from fyke import v1
from fyke.api.page_records import final_records, request_for
from fyke.api.polite_fetcher import PoliteFetcher
from fyke.api.scraping import Scraper
from fyke.content import dom, media
from fyke.content.charsets import decode_text
from fyke.content.markdown import to_markdown
from fyke.errors import BadInputError, FykeError
from fyke.mcp_server.policy import JobPolicy
from fyke.mcp_server.replies import Reply, first_records, part_of
from fyke.model.labels import describe_failure, describe_steps
from fyke.runtime.peers import Peers
from fyke.steps.page import ParsedPage
from fyke.web import request_options, weburl

MAX_SCRAPED_PAGES = 20
MAX_LEARNING_PAGES = 5
_PAGES_KEPT = 8
_KEPT_SECONDS = 600
_SHAPES = {"list": v1.SHAPE_LIST, "single": v1.SHAPE_SINGLE, None: v1.SHAPE_UNSPECIFIED}


class PageTools:
    """Fetches pages politely, and keeps the last few, on which rules are tried again and again."""

    def __init__(self, peers: Peers, policy: JobPolicy) -> None:
        self._peers = peers
        self._policy = policy
        self._forget()

    def _forget(self) -> None:
        self._fetcher = PoliteFetcher(self._peers)
        self._pages: dict[tuple[str, bytes], v1.Page] = {}
        self._fresh_until = time.monotonic() + _KEPT_SECONDS

    def _fresh_fetcher(self) -> PoliteFetcher:
        if time.monotonic() > self._fresh_until:
            self._forget()
        return self._fetcher

    async def _page(self, url: str, options: v1.RequestOptions | None = None) -> v1.Page:
        fetcher, url = self._fresh_fetcher(), weburl.require_typed(url)
        options = options or v1.RequestOptions()
        key = url, options.SerializeToString(deterministic=True)
        if key not in self._pages:
            page = (await fetcher.fetch(url, options, url, True)).page
            self._pages = {**dict(list(self._pages.items())[1 - _PAGES_KEPT :]), key: page}
        return self._pages[key]

    async def scrape(
        self,
        url: str,
        kind: Literal["product", "article", "list"] | None = None,
        pages: int = 1,
        explain: bool = False,
    ) -> Reply:
        """Get the records of a product, an article or a list from a URL, with no rules.

        The reply's `job` is a job file that reads the same values with selectors: check it with
        `extract`, and crawl with `run`. `pages` follows a list's next pages, up to 20.
        """
        if not 1 <= pages <= MAX_SCRAPED_PAGES:
            raise BadInputError(f"pages must be from 1 to {MAX_SCRAPED_PAGES}; for more, use `run`")
        request = v1.ScrapeRequest(
            url=url, kind=kind or "", pages=pages, explain=explain, write_job=True
        )
        found = await Scraper(self._peers, self._fresh_fetcher()).scrape(request)
        if found.problem.reason and not found.records:
            raise FykeError(found.problem.detail)
        first = found.pages[0]
        return {
            "kind": found.kind,
            **_records(found.records.splitlines()),
            "problem": found.problem.detail or None,
            "failures": list(map(describe_failure, first.failures)),
            "notes": list(found.notes),
            "next_url": found.pages[-1].next_url or None,
            "job": found.yaml,
            "explanation": list(_explanation(first.traces, 1)) or None,
        }

    async def fetch(
        self,
        url: str,
        format: Literal["markdown", "html"] = "markdown",
        selector: str = "",
        offset: int = 0,
        render: bool = False,
    ) -> Reply:
        """Fetch a page as Markdown to read it, or as HTML to write selectors for it.

        `selector` is CSS, and keeps only the elements that match. `render` loads the page in a
        browser. JSON, XML and plain text come as they are. A long page comes in parts: pass the
        reply's `next_offset` as `offset`.
        """
        if offset < 0:
            raise BadInputError("offset must be 0 or more")
        page = await self._page(url, v1.RequestOptions(render=render or None))
        text = _text_of(page, format == "markdown", selector)
        part = part_of(text, offset)
        end = offset + len(part)
        return {
            "url": page.url,
            "media_type": page.media_type,
            "length": len(text),
            "next_offset": end if end < len(text) else None,
            "content": part,
        }

    async def extract(
        self,
        rules: str,
        url: str = "",
        html: str = "",
        rule: str = "",
        explain_record: int = 1,
        file_name: str = "job.yaml",
    ) -> Reply:
        """Try rules on one page. Gives the records, why each empty field is empty, and what each
        step found for the record numbered `explain_record`.

        `rules` is the text of a job file. The page is fetched from `url`, unless `html` holds it.
        `rule` names a rule to run even if it does not match. The ending of `file_name` picks the
        rule language: .yaml, .ruiji, .crs or .json.
        """
        job = self._policy.compile(rules, file_name)
        if not job.rules or not (url or html):
            raise BadInputError("give a job that has `rules`, and a `url` or `html`")
        request = request_for(job, [rule] if rule else [])
        if html:
            page = v1.Page(url=url and weburl.require_typed(url), charset="utf-8")
            page.body = html.encode(errors="replace")
        else:
            page = await self._page(url, request_options.of_job(job))
        request.page.CopyFrom(page)
        request.explain = True
        response = await self._peers.extractor.extract(request)
        if response.problem.reason:
            raise FykeError(response.problem.detail)
        found = response.extraction
        pending = {hole.field for record in found.records for hole in record.holes}
        links = [*found.urls.split(), *(link.request.url for link in found.links)]
        return {
            **_records([record.json for record in final_records(found)]),
            "failures": list(map(describe_failure, found.failures)),
            "notes": [f"{name} comes from another page, which `run` fetches" for name in pending],
            "link_count": len(links),
            "first_links": links[:10],
            "explanation": list(_explanation(response.traces, explain_record)),
        }

    async def learn(
        self,
        url: str,
        examples: dict[str, str | int | float | list[str]],
        other_urls: Sequence[str] = (),
        shape: Literal["list", "single"] | None = None,
        render: bool = False,
    ) -> Reply:
        """Write a job file from the values of one record, copied as the page at `url` shows them.

        `examples` maps field names to values, as {"title": "Dune", "price": "$9.99"}. Up to four
        `other_urls` of the same kind make the rules sturdier. `shape` says whether a page holds
        many records or one.
        """
        if len(other_urls) >= MAX_LEARNING_PAGES:
            raise BadInputError(f"give at most {MAX_LEARNING_PAGES - 1} other_urls")
        request = v1.LearnRequest(shape=_SHAPES[shape])
        for name, given in examples.items():
            for value in given if isinstance(given, list) else [given]:
                request.examples.add(name=name, value=str(value))
        for each in (url, *other_urls):
            request.pages.append(await self._page(each, v1.RequestOptions(render=render or None)))
        learned = await self._peers.extractor.learn(request)
        return {
            "job": learned.yaml,
            **_records(learned.preview.splitlines()),
            "notes": [*learned.notes, *["add `request: {render: true}` to the job"] * render],
        }


def _records(lines: Sequence[bytes]) -> Reply:
    return {"record_count": len(lines), "records": first_records(lines)}


def _explanation(traces: Sequence[v1.Trace], record: int) -> Iterator[Reply]:
    for trace in traces:
        if trace.position == record - 1 or trace.field.startswith("("):
            yield {"rule": trace.rule, "field": trace.field, "steps": describe_steps(trace)}


def _text_of(page: v1.Page, as_markdown: bool, selector: str) -> str:
    if not media.is_readable(page.media_type):
        hint = "; `extract` reads it with the `pdf` step" * (page.media_type == media.PDF)
        raise BadInputError(f"{page.url} is {page.media_type}, and no text{hint}")
    text = decode_text(page)
    is_html = "html" in page.media_type and media.syntax_of(page.media_type, page.body) == "html"
    if selector and not is_html:
        raise BadInputError(f"{page.url} is {page.media_type}, so it takes no selector")
    if not is_html or not (as_markdown or selector):
        return text
    try:
        dom.check_selector(selector or "body")
    except ValueError as error:
        raise BadInputError(f"selector: {error}") from None
    parsed = ParsedPage(page)
    found = parsed.tree.select(selector or "body")
    if not found:
        raise BadInputError(f"nothing on {page.url} matches {selector or 'body'}")
    return "\n\n".join(
        to_markdown(each, parsed.base) if as_markdown else each.html for each in found
    )

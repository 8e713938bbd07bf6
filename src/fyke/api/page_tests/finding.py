"""Finds a page of a run, and the records that the run got from it."""

import contextlib
from typing import Any, NamedTuple

from fyke import v1
from fyke.api.page_tests.comparing import parse_exactly
from fyke.api.polite_fetcher import FetchRefused, PoliteFetcher
from fyke.content import media
from fyke.errors import ConflictError, FykeError, NotFoundError
from fyke.runtime.peers import Peers
from fyke.v1.interfaces import Coordinator
from fyke.web import request_options, warc, weburl

_MOST_REDIRECTS = 20


class RunPage(NamedTuple):
    """A page, and the records that a run got from it."""

    page: v1.Page
    records: list[dict[str, Any]]
    # It is the copy that the run saw, and no newly fetched one.
    archived: bool


async def find_page(coordinator: Coordinator, peers: Peers, ref: v1.RunRef, url: str) -> RunPage:
    """From the run's archive if it has one. Otherwise `peers` fetch the page again."""
    found = await coordinator.get_run(v1.GetRunRequest(run=ref))
    ref, job = found.run.ref, found.job
    report = await _report(coordinator, ref, url)
    records = list(map(parse_exactly, report.records.splitlines()))
    if job.archive or found.run.replay:
        return RunPage(await _archived(coordinator, ref, report.url, job), records, True)
    if job.HasField("login") or report.method not in ("", "GET"):
        raise ConflictError(f"{url} cannot be fetched alone; run the job with `archive: true`")
    options = request_options.of_job(job)
    options.session = ""
    try:
        # The job's credentials and private hosts belong to its own site, not to one it links to.
        site = await _start_of(coordinator, ref, report)
        fetched = await PoliteFetcher(peers).fetch(report.url, options, site, not job.ignore_robots)
    except FetchRefused as refusal:
        raise FykeError(refusal.problem.detail) from None
    return RunPage(fetched.page, records, False)


async def _explained(coordinator: Coordinator, ref: v1.RunRef, url: str) -> v1.UrlReport:
    reports = (await coordinator.explain_url(v1.ExplainUrlRequest(run=ref, url=url))).reports
    if not reports:
        raise NotFoundError(f"run {ref.number} of {ref.job} never met {url}")
    if len(reports) > 1 and any(each.method not in ("", "GET") for each in reports):
        raise ConflictError(f"the run sent several requests to {url}, so it names no one page")
    return reports[0]


async def _report(coordinator: Coordinator, ref: v1.RunRef, url: str) -> v1.UrlReport:
    """The report on the page that the URL led to."""
    report = await _explained(coordinator, ref, url)
    for _ in range(_MOST_REDIRECTS):
        if report.redirect:
            report = await _explained(coordinator, ref, report.redirect)
    if report.state != v1.URL_STATE_DONE or report.status >= 400:
        raise ConflictError(f"the run got no page from {report.url}; `fyke why` says why")
    return report


async def _start_of(coordinator: Coordinator, ref: v1.RunRef, report: v1.UrlReport) -> str:
    seen = set()
    while report.linked_from and report.url not in seen:
        seen.add(report.url)
        report = await _explained(coordinator, ref, report.linked_from)
    return report.url


async def _archived(coordinator: Coordinator, ref: v1.RunRef, url: str, job: v1.Job) -> v1.Page:
    stream = coordinator.stream_archive(v1.StreamArchiveRequest(run=ref, url=url))
    async with contextlib.aclosing(stream):
        # The first part is the file's own heading.
        await anext(stream)
        part = await anext(stream, None)
    response = warc.read_response(part.warc) if part else None
    # An older server sends every page.
    if not response or weburl.normalize(response.fields["warc-target-uri"]) != weburl.normalize(
        url
    ):
        raise NotFoundError(f"the archive of run {ref.number} does not have {url}")
    headers = (line.partition(b":") for line in response.header_lines)
    declared = next((value for name, _, value in headers if name.lower() == b"content-type"), b"")
    media_type, charset = media.parse_content_type(declared.strip())
    page = v1.Page(url=url, body=response.body, media_type=media_type)
    page.charset = job.request.charset or charset
    page.fetched_at.FromDatetime(response.date)
    return page

"""Reads one page with an `auto` rule of the kind that suits it."""

import functools
from collections.abc import Sequence

import orjson

from fyke import v1
from fyke.content import media
from fyke.errors import BadInputError
from fyke.languages.checks import check_name
from fyke.model.auto import DEFAULT_NAME, KINDS
from fyke.steps.chain import Chain, Nothing
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke_extractor.auto.list_items import NO_BASE
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import PLACE_BEFORE
from fyke_extractor.engine import postbacks
from fyke_extractor.engine.engine import Engine
from fyke_extractor.engine.next_links import why_unusable
from fyke_extractor.scraping.kinds import PageKind, kind_of

_STEPS_FOR = {media.PDF: "pdf", "text/csv": "csv"}


def scrape_page(request: v1.ScrapePageRequest) -> v1.ScrapeResponse:
    asked = request.scrape
    if not asked.HasField("page"):
        raise BadInputError("scrape.page is required")
    if asked.kind and asked.kind not in KINDS:
        raise BadInputError(f"kind: {asked.kind[:60]!r} is not one of {', '.join(KINDS)}")
    check_name(name := asked.name or DEFAULT_NAME)
    page = ParsedPage(asked.page)
    if page.kind == "html" and (
        other := media.type_unless_html(asked.page.media_type, asked.page.body)
    ):
        detail = f"it is {other}, and a scrape reads only HTML, XML and JSON"
        if other in _STEPS_FOR:
            detail += f"; a job can read it with the `{_STEPS_FOR[other]}` step"
        return v1.ScrapeResponse(problem=v1.Problem(reason=v1.REASON_MEDIA_TYPE, detail=detail))
    page.cache[PLACE_BEFORE] = request.list_place
    try:
        kind = PageKind(asked.kind, "it was asked for") if asked.kind else kind_of(page)
        next_url, obstacle = _next_page(page) if kind.name == "list" else ("", "")
        place = read_as("list", page).place if next_url and asked.pages > 1 else ""
    except UnreadablePage as error:
        return v1.ScrapeResponse(problem=v1.Problem(reason=v1.REASON_UNREADABLE, detail=str(error)))
    engine = _engine(name, kind.name)
    found = engine.extract(asked.page, explain=asked.explain, list_place=request.list_place)
    if found.problem.reason:
        return v1.ScrapeResponse(problem=found.problem)
    records = found.extraction.records
    response = v1.ScrapeResponse(kind=kind.name, records=b"".join(e.json + b"\n" for e in records))
    response.fields.extend(_fields(kind.name, records))
    scraped = response.pages.add(
        url=page.url,
        rendered=request.rendered,
        list_place=place,
        records=len(records),
        failures=found.extraction.failures,
        next_url=next_url if records else "",
    )
    if b'"url":"file:' in response.records or any(e.detail == NO_BASE for e in scraped.failures):
        response.notes.append(NO_BASE)
    if obstacle and records:
        scraped.failures.add(kind=v1.FAILURE_KIND_ERROR, field="(next)", detail=obstacle, count=1)
    if asked.explain:
        step = v1.TraceStep(step=kind.name, count=1, samples=[kind.reason])
        scraped.traces.extend(
            [v1.Trace(rule="#1", table=name, field="(kind)", steps=[step]), *found.traces]
        )
    if asked.write_job and records:
        from fyke_extractor.scraping.job_writer import write_job

        write_job(request, response, has_more=bool(next_url or obstacle))
    return response


def _next_page(page: ParsedPage) -> tuple[str, str]:
    """The next page's URL, or else why the list's other pages cannot be asked for by a URL."""
    found = Chain(["next_page"], keep_controls=True).run(page, page)
    if isinstance(found, Nothing):
        return "", found.detail if found.error else ""
    if isinstance(found[0], str):
        return found[0], ""
    if postbacks.find(found, page)[0]:
        return "", "its pager sends a form, as only a job does: save one with --save, and run it"
    if why_unusable(found) or found[0].attr("onclick"):
        return (
            "",
            "its pager needs a script: save a job with --save, and add next: {click: SELECTOR}",
        )
    return "", ""


def _fields(kind: str, records: Sequence[v1.Record]) -> list[v1.Field]:
    """The kind's fields, or a data table's columns."""
    names = [name for name in orjson.loads(records[0].json) if name[:1] != "_"] if records else []
    usual = names == [field.name for field in KINDS[kind]] or not records
    return KINDS[kind] if usual else [v1.Field(name=name) for name in names]


@functools.lru_cache(maxsize=16)
def _engine(name: str, kind: str) -> Engine:
    return Engine(v1.Job(name=name, rules=[v1.Rule(auto=kind)]))

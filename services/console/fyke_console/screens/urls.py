"""A run's URLs by state and reason, and what became of any one of them."""

from typing import Any

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError
from fyke.web import weburl
from fyke_console import tables
from fyke_console.pages import PEERS, number_in, render, text_in
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

URLS_SHOWN = 100


def _chosen(request: web.Request, name: str, enum: Any) -> Any:
    number = number_in(request.query, name)
    if number not in enum.values():
        raise BadInputError(f"there is no {name} {number}")
    return number


@routes.get("/jobs/{job}/urls")
async def urls(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    if not shown.run:
        return render(request, "job.html", shown=shown)
    asked = v1.ListUrlsRequest(
        run=shown.run.ref,
        state=_chosen(request, "state", v1.UrlState),
        reason=_chosen(request, "reason", v1.Reason),
        limit=URLS_SHOWN,
        page_token=text_in(request.query, "page"),
    )
    listed = await request.app[PEERS].coordinator.list_urls(asked)
    return render(request, "urls.html", shown=shown, asked=asked, listed=listed)


@routes.get("/jobs/{job}/why")
async def why(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    if not shown.run:
        return render(request, "job.html", shown=shown)
    url = text_in(request.query, "url").strip()
    reports = []
    if weburl.normalize(url):
        asked = v1.ExplainUrlRequest(run=shown.run.ref, url=url)
        explained = await request.app[PEERS].coordinator.explain_url(asked)
        reports = [(report, tables.parse_records(report.records)) for report in explained.reports]
    return render(request, "why.html", shown=shown, url=url, reports=reports, grid=tables.grid)

"""A run's URLs by state and reason, and what became of any one of them."""

from aiohttp import web

from fyke import v1
from fyke.errors import NotFoundError
from fyke.web import weburl
from fyke_console import tables
from fyke_console.listing import ListQuery
from fyke_console.pages import PEERS, choice_in, number_in, render, text_in
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

URLS_SHOWN = 100


@routes.get("/jobs/{job}/urls")
async def urls(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    if not shown.run:
        return render(request, "job.html", shown=shown)
    listing = ListQuery.of(request, shown.run, URLS_SHOWN)
    asked = v1.ListUrlsRequest(
        run=shown.run.ref,
        state=choice_in(request.query, "state", v1.UrlState),
        reason=choice_in(request.query, "reason", v1.Reason),
        incident=choice_in(request.query, "incident", v1.UrlIncident),
        host=text_in(request.query, "host"),
        with_total=True,
        **listing.arguments,
    )
    listed = await request.app[PEERS].coordinator.list_urls(asked)
    return render(request, "urls.html", shown=shown, listing=listing, asked=asked, listed=listed)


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


@routes.get("/jobs/{job}/screenshot")
async def screenshot(request: web.Request) -> web.Response:
    """The page as it was when a browser action failed. `report` counts the URL's requests."""
    run = v1.RunRef(job=request.match_info["job"], number=number_in(request.query, "run"))
    asked = v1.ExplainUrlRequest(run=run, url=text_in(request.query, "url"))
    reports = (await request.app[PEERS].coordinator.explain_url(asked)).reports
    at = number_in(request.query, "report")
    if at >= len(reports) or not reports[at].screenshot:
        raise NotFoundError("the run has no screenshot of that page")
    return web.Response(body=reports[at].screenshot, content_type="image/png")

"""A run at a glance, with why it is held, and a job's runs side by side."""

import asyncio

from aiohttp import web

from fyke import v1
from fyke.errors import NotFoundError
from fyke.model.records import table_of
from fyke.runtime.peers import Peers
from fyke_console import chart, tables
from fyke_console.pages import PEERS, link, number_in, redirect, render
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

HOSTS_SHOWN = 15
SAMPLES_SHOWN = 5


async def _sample_pages(peers: Peers, run: v1.Run) -> list[v1.UrlReport]:
    """Pages that show why a run is held: failed ones, or failing that, the first it fetched."""
    state = v1.URL_STATE_FAILED if run.counts.failed else v1.URL_STATE_DONE
    drifted = {url: each for each in run.drift for url in each.sample_urls}
    pages = [v1.UrlReport(url=url, state=v1.URL_STATE_DONE) for url in drifted][:SAMPLES_SHOWN]
    if run.counts.failed or not pages:
        asked = v1.ListUrlsRequest(run=run.ref, state=state, limit=SAMPLES_SHOWN)
        pages += (await peers.coordinator.list_urls(asked)).urls
    return pages


async def _follows_withdrawn_rules(peers: Peers, job: v1.Job) -> bool:
    try:
        if job.rules_from:
            await peers.registry.get_rules(v1.GetRulesRequest(name=job.rules_from))
    except NotFoundError:
        return True
    return False


@routes.get("/jobs/{job}")
async def overview(request: web.Request) -> web.Response:
    shown, peers = await shown_by(request), request.app[PEERS]
    withdrawn = await _follows_withdrawn_rules(peers, shown.stored.job)
    if not shown.run:
        return render(request, "job.html", shown=shown, withdrawn=withdrawn)
    coordinator, ref = peers.coordinator, shown.run.ref
    detail, listed, changes = await asyncio.gather(
        coordinator.get_run(v1.GetRunRequest(run=ref)),
        coordinator.list_hosts(v1.ListHostsRequest(run=ref, limit=HOSTS_SHOWN)),
        coordinator.search_records(
            v1.SearchRecordsRequest(run=ref, changes=True, limit=SAMPLES_SHOWN)
        ),
    )
    return render(
        request,
        "overview.html",
        shown=shown,
        withdrawn=withdrawn,
        chart=chart.throughput(detail.run, detail.progress),
        hosts=listed.hosts,
        more_hosts=len(listed.hosts) == HOSTS_SHOWN,
        samples=await _sample_pages(peers, shown.run) if shown.run.held else [],
        changes=tables.grid(tables.parse_records(changes.jsonl)),
        keyed={table_of(detail.job, rule) for rule in detail.job.rules if rule.key},
        unwritten=number_in(request.query, "unwritten"),
    )


@routes.post("/jobs/{job}/accept")
async def accept(request: web.Request) -> web.Response:
    run = v1.RunRef(job=request.match_info["job"], number=number_in(request.query, "run"))
    accepted = await request.app[PEERS].coordinator.accept_run(v1.AcceptRunRequest(run=run))
    number, unwritten = accepted.run.ref.number, len(accepted.withheld_outputs)
    return redirect(link("jobs", run.job, run=number, unwritten=unwritten))


@routes.get("/jobs/{job}/runs")
async def history(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    return render(request, "history.html", shown=shown, trends=chart.trends(shown.stored.runs))

"""A proposed repair, and accepting it."""

from dataclasses import replace

from aiohttp import web

from fyke import v1
from fyke.errors import FykeError
from fyke.languages.editing.repairs import apply_changes
from fyke.runtime.peers import Peers
from fyke_console import tables
from fyke_console.drafts import JobDraft
from fyke_console.pages import PEERS, form_of, link, redirect, render, status_of, text_in, waits
from fyke_console.screens.runs import ShownRun, shown_by

routes = web.RouteTableDef()


async def _rules_of(peers: Peers, shown: ShownRun) -> JobDraft:
    followed = shown.stored.job.rules_from
    return await (
        JobDraft.of_rules(peers, followed) if followed else JobDraft.of_job(peers, shown.name)
    )


@routes.get("/jobs/{job}/repair")
async def offer(request: web.Request) -> web.Response:
    return render(request, "repair.html", shown=await shown_by(request), repair=None, problem="")


@routes.post("/jobs/{job}/repair")
@waits(300)
async def propose(request: web.Request) -> web.Response:
    peers, shown = request.app[PEERS], await shown_by(request)
    draft = await _rules_of(peers, shown)
    try:
        repair = (await peers.coordinator.repair_job(v1.RepairJobRequest(name=shown.name))).repair
    except FykeError as error:
        status, problem = status_of(error), str(error)
        return render(
            request, "repair.html", status=status, shown=shown, repair=None, problem=problem
        )
    # Only rules change. A registry entry must not take on the settings of a job that follows it.
    owner = draft.compile()
    owner.ClearField("rules")
    owner.rules.extend(repair.job.rules)
    repair.job.CopyFrom(owner)
    repaired = apply_changes(draft.sources[0], repair, draft.params, draft.files)
    return render(
        request,
        "repair.html",
        shown=shown,
        repair=repair,
        repaired=repaired,
        rewritten=repaired.name != draft.sources[0].name,
        seen_version=draft.version,
        differences=tables.differences(draft.sources, [repaired]),
        before=tables.grids_by_table(tables.parse_records(repair.before)),
        after=tables.grids_by_table(tables.parse_records(repair.after)),
    )


@routes.post("/jobs/{job}/repair/accept")
async def accept(request: web.Request) -> web.Response:
    peers, shown, form = request.app[PEERS], await shown_by(request), await form_of(request)
    draft = await _rules_of(peers, shown)
    draft.version = text_in(form, "version")
    source = v1.Source(name=text_in(form, "name"), text=text_in(form, "text"))
    # A job that was written out anew has its params in its text.
    params = draft.params if source.name == draft.sources[0].name else {}
    repaired = replace(draft, sources=[source], params=params)
    if followed := shown.stored.job.rules_from:
        await repaired.publish(peers, followed, f"Repaired for the job {shown.name}")
    else:
        await repaired.submit(peers, v1.SUBMIT_MODE_STORE)
    if "run" not in form:
        return redirect(link("registry", followed) if followed else shown.link("definition"))
    mode = v1.SUBMIT_MODE_FRESH
    await peers.coordinator.submit_job(v1.SubmitJobRequest(name=shown.name, mode=mode))
    return redirect(link("jobs", shown.name))

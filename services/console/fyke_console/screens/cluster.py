"""The services, the ways out, and the cookie sessions."""

import asyncio

from aiohttp import web

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime.survey import SERVICES, survey
from fyke_console.pages import PEERS, form_of, link, number_in, redirect, render, text_in

routes = web.RouteTableDef()

COORDINATOR_SECONDS = 3
COOKIES_SHOWN = 1000


@routes.get("/cluster")
async def cluster(request: web.Request) -> web.Response:
    peers, problem = request.app[PEERS], ""
    try:
        async with asyncio.timeout(COORDINATOR_SECONDS):
            seen = await peers.coordinator.get_cluster(v1.GetClusterRequest())
    except (FykeError, TimeoutError) as error:
        # This screen matters most when something is down, so fall back on our own view.
        problem = str(error) or f"no answer within {COORDINATOR_SECONDS} seconds"
        seen = v1.GetClusterResponse()
    own = await survey(peers)
    for each in own:
        each.healthy &= not (problem and each.service == "coordinator")
    # The coordinator gives no address for its own process, which the console knows by one.
    addresses = {each.address for each in own if each.service == "coordinator"}
    named = {each.service for each in own if each.address in addresses}
    reported = [each for each in seen.instances if each.address or each.service not in named]
    # Where the two views differ, the one that found a fault is the one to show.
    by_place = sorted([*reported, *own], key=lambda each: not each.healthy)
    instances = list({(each.service, each.address): each for each in by_place}.values())
    known = {each.service for each in instances} | peers.local.keys()
    return render(
        request,
        "cluster.html",
        instances=instances,
        absent=[name for name in SERVICES if name not in known],
        ways_out=seen.routes,
        problem=problem,
    )


@routes.get("/sessions")
async def sessions(request: web.Request) -> web.Response:
    cookies, name = request.app[PEERS].cookies, text_in(request.query, "name")
    if name:
        jar = await cookies.list_cookies(v1.ListCookiesRequest(session=name, hide_values=True))
        counts = {each: number_in(request.query, each) for each in ("imported", "skipped")}
        return render(
            request,
            "cookies.html",
            name=name,
            cookies=jar.cookies,
            most=COOKIES_SHOWN,
            counts=counts,
        )
    listed = await cookies.list_sessions(v1.ListSessionsRequest())
    return render(request, "sessions.html", sessions=listed.sessions)


@routes.post("/sessions/import")
async def import_cookies(request: web.Request) -> web.Response:
    form = await form_of(request)
    name, upload = text_in(form, "name").strip(), form.get("file")
    content = upload.file.read() if isinstance(upload, web.FileField) else b""
    asked = v1.ImportCookiesRequest(session=name, content=content)
    stored = await request.app[PEERS].cookies.import_cookies(asked)
    return redirect(link("sessions", name=name, imported=stored.imported, skipped=stored.skipped))


@routes.post("/sessions/clear")
async def clear_cookies(request: web.Request) -> web.Response:
    name = text_in(request.query, "name")
    await request.app[PEERS].cookies.clear_cookies(v1.ClearCookiesRequest(session=name))
    return redirect("/sessions")

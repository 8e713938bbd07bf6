"""The workbench's screen, and opening a page in it."""

import asyncio
import base64
import contextlib
import re

from aiohttp import web

from fyke import v1
from fyke.content import shells
from fyke.errors import BadInputError
from fyke.web import request_options, weburl
from fyke_console import formats, sandbox
from fyke_console.pages import PEERS, render, text_in, waits
from fyke_console.screens.workbench import details, edits
from fyke_console.workbench_request import WorkbenchRequest, bytes_in, draft_of

routes = web.RouteTableDef()

MAX_PAGE_MIB = 8
# How a job reaches a site, less what proves who it is: any URL can be typed here.
_BORROWED_OPTIONS = frozenset(
    "user_agents egress session charset proxies render render_auto wait_for actions capture".split()
)
_WAITING = re.compile(r">\s*(?:Loading\b[^<]{0,30}|\{\{[^<]{1,60}\}\}\s*)<", re.IGNORECASE)


@routes.get("/workbench")
async def workbench(request: web.Request) -> web.Response:
    peers = request.app[PEERS]
    job, rules, url = (text_in(request.query, name) for name in ("job", "rules", "url"))
    if job:
        stored = (await peers.coordinator.get_job(v1.GetJobRequest(name=job))).job
        url = url or next((start.request.url for start in stored.starts), "")
        if stored.rules_from:
            job, rules = "", stored.rules_from
    draft = await draft_of(peers, job, rules)
    sources = draft.sources or [v1.Source(name="rules.yaml")]
    source = next((each for each in sources if each.name == request.query.get("file")), sources[0])
    # A link on another site must not make the fetcher request anything.
    from_console = request.headers.get("Referer", "").split("/")[2:3] == [request.host]
    return render(
        request,
        "workbench.html",
        origin={"job": job, "rules": rules, "file": source.name},
        source=source,
        seen_version=draft.version,
        others=[each.name for each in sources if each is not source],
        url=url,
        fetch_now=from_console and url and "{" not in url,
    )


@routes.get("/workbench/frame")
async def frame(request: web.Request) -> web.Response:
    response = render(request, "frame.html")
    response.headers["Content-Security-Policy"] = sandbox.FRAME_POLICY
    return response


async def _fetch(workbench: WorkbenchRequest, url: str) -> v1.FetchResponse:
    options = v1.RequestOptions()
    with contextlib.suppress(BadInputError):
        start = edits.start_for(workbench.job, url) or v1.Start()
        options.CopyFrom(request_options.merged(workbench.job.request, start.request.options))
    for field, value in options.ListFields():
        if field.name not in _BORROWED_OPTIONS or "{secret." in str(value):
            options.ClearField(field.name)  # type: ignore[arg-type]
    options.max_body_bytes = MAX_PAGE_MIB << 20
    asked = v1.FetchRequest(request=v1.Request(url=url, options=options))
    fetched = await workbench.peers.fetcher.fetch(asked)
    if fetched.problem.reason:
        raise BadInputError(f"the page was not fetched: {fetched.problem.detail}")
    return fetched


@routes.post("/workbench/page")
@waits(90)
async def open_page(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    typed = workbench.text("url")
    url = weburl.as_typed(typed) or ""
    if not url and (typed or "content" not in workbench.values):
        raise BadInputError(f"{formats.clip(typed, 80)!r} is not an http or https URL")
    link: list[str] = []
    may_render = False
    if "content" in workbench.values:
        charset = "utf-8" if workbench.values.get("pasted") else ""
        page = v1.Page(url=url, body=bytes_in(workbench.values, "content"), charset=charset)
        if not page.body.strip():
            raise BadInputError("paste the page, or choose its file")
        if len(page.body) > MAX_PAGE_MIB << 20:
            raise BadInputError(f"the workbench takes pages of up to {MAX_PAGE_MIB} MiB")
    else:
        fetched = await _fetch(workbench, url)
        page, may_render = fetched.page, not fetched.rendered
        with contextlib.suppress(BadInputError):
            link = await details.link_to(workbench, url) if url != workbench.address else []
    view = await asyncio.to_thread(sandbox.view, page)
    facts = (page.status, page.media_type or view["kind"], formats.size(len(page.body)))
    warning = ""
    if page.status >= 300:
        warning = f"The site answered {page.status}, so a job would extract nothing from this page."
    elif view["kind"] != "html":
        step = "jpath" if view["kind"] == "json" else "xpath"
        warning = (
            f"This page is not HTML, so it has nothing to click on. Read it with {step} steps."
        )
    needs_script = may_render and not warning and _needs_script(page, view["body"])
    # The script keeps the page, and has no business with the cookies that it set.
    kept = [header for header in page.headers if header.name.lower() != "set-cookie"]
    page.ClearField("headers")
    page.headers.extend(kept)
    return web.json_response(
        {
            **view,
            "page": base64.b64encode(page.SerializeToString()).decode(),
            "url": url,
            "fetched": "content" not in workbench.values,
            # Set for a page that one of the open page's records links to.
            "link": link,
            "needs_script": needs_script,
            "note": " · ".join(str(fact) for fact in facts if fact),
            "warning": warning,
        }
    )


def _needs_script(page: v1.Page, shown: str) -> bool:
    return shells.is_shell(page.body) or bool(
        _WAITING.search(shown) and shells.scripts_of(page.body)
    )

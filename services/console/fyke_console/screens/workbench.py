"""The workbench: opening a page, previewing rules on it, and publishing or running them."""

import asyncio
import base64
import contextlib
from pathlib import PurePath

import orjson
from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, ConflictError
from fyke.languages import SourceError, to_yaml
from fyke.languages.editing import fields as editing
from fyke.languages.editing.job_yaml import start_at
from fyke.model.labels import counted
from fyke.model.records import gives_records
from fyke.web import weburl
from fyke_console import formats, sandbox, tables
from fyke_console.drafts import JobDraft, NameTakenError
from fyke_console.pages import PEERS, fragment, link, render, text_in, waits
from fyke_console.workbench_request import WorkbenchRequest, bytes_in, draft_of

routes = web.RouteTableDef()

MAX_PAGE_MIB = 8
# How a job reaches a site, less what proves who it is: any URL can be typed here.
_BORROWED_OPTIONS = {"user_agents", "egress", "session", "charset", "render", "wait_for", "proxies"}


@routes.get("/workbench")
async def workbench(request: web.Request) -> web.Response:
    peers = request.app[PEERS]
    job, rules, url = (text_in(request.query, name) for name in ("job", "rules", "url"))
    if job:
        stored = (await peers.coordinator.get_job(v1.GetJobRequest(name=job))).job
        url = url or next((start.request.url for start in stored.starts), "")
        if stored.rules_from:
            job, rules = "", stored.rules_from
    sources = (await draft_of(peers, job, rules)).sources or [v1.Source(name="rules.yaml")]
    source = next((each for each in sources if each.name == request.query.get("file")), sources[0])
    # A link on another site must not make the fetcher request anything.
    from_console = request.headers.get("Referer", "").split("/")[2:3] == [request.host]
    return render(
        request,
        "workbench.html",
        origin={"job": job, "rules": rules, "file": source.name},
        source=source,
        others=[each.name for each in sources if each is not source],
        url=url,
        fetch_now=from_console and url and "{" not in url,
    )


@routes.get("/workbench/frame")
async def frame(request: web.Request) -> web.Response:
    response = render(request, "frame.html")
    response.headers["Content-Security-Policy"] = sandbox.FRAME_POLICY
    return response


async def _fetch(workbench: WorkbenchRequest, url: str) -> v1.Page:
    options = v1.RequestOptions()
    with contextlib.suppress(BadInputError):
        options.CopyFrom(workbench.job.request)
    for field, value in options.ListFields():
        if field.name not in _BORROWED_OPTIONS or "{secret." in str(value):
            options.ClearField(field.name)  # type: ignore[arg-type]
    options.max_body_bytes = MAX_PAGE_MIB << 20
    asked = v1.FetchRequest(request=v1.Request(url=url, options=options))
    fetched = await workbench.peers.fetcher.fetch(asked)
    if fetched.problem.reason:
        raise BadInputError(f"the page was not fetched: {fetched.problem.detail}")
    return fetched.page


@routes.post("/workbench/page")
@waits(90)
async def open_page(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    typed = workbench.text("url")
    url = weburl.as_typed(typed) or ""
    if not url and (typed or "content" not in workbench.values):
        raise BadInputError(f"{formats.clip(typed, 80)!r} is not an http or https URL")
    if "content" in workbench.values:
        charset = "utf-8" if workbench.values.get("pasted") else ""
        page = v1.Page(url=url, body=bytes_in(workbench.values, "content"), charset=charset)
        if not page.body.strip():
            raise BadInputError("paste the page, or choose its file")
        if len(page.body) > MAX_PAGE_MIB << 20:
            raise BadInputError(f"the workbench takes pages of up to {MAX_PAGE_MIB} MiB")
    else:
        page = await _fetch(workbench, url)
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
    # The script keeps the page, and has no business with the cookies that it set.
    kept = [header for header in page.headers if header.name.lower() != "set-cookie"]
    page.ClearField("headers")
    page.headers.extend(kept)
    return web.json_response(
        {
            **view,
            "page": base64.b64encode(page.SerializeToString()).decode(),
            "url": page.url,
            "note": " · ".join(str(fact) for fact in facts if fact),
            "warning": warning,
        }
    )


def _why_no_records(job: v1.Job, url: str, extraction: v1.Extraction) -> str:
    rules = [rule for rule in job.rules if gives_records(rule)]
    fitting = [rule for rule in rules if editing.applies_to(rule, url)]
    if not rules:
        return "Click on a value in the page to make it a field."
    if not fitting:
        patterns = ", ".join(pattern for rule in rules for pattern in rule.match)
        missing = "" if url else " It was opened without one."
        return f"No rule with fields matches this page's URL; they match {patterns}.{missing}"
    if extraction.failures:
        return "No records, for the reasons above."
    needed = [" → ".join(chain.steps) for rule in fitting for chain in (*rule.when, rule.each)]
    return f"No records. The page must have: {'; '.join(filter(None, needed)) or 'a value'}"


@routes.post("/workbench/preview")
@waits(60)
async def preview(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    try:
        job = v1.Job() if workbench.is_blank else workbench.job
    except SourceError as error:
        problem: dict[str, object] = {"message": str(error)}
        if error.file == workbench.source.name:
            problem = {"message": error.message, "line": error.line, "column": error.column}
        return web.json_response({"problem": problem})
    if not workbench.has_page:
        return web.json_response({"name": job.name})
    extracted = v1.ExtractResponse()
    if job.rules:
        extracted = await workbench.extract(job, workbench.page, explain=True)
    extraction, traces = extracted.extraction, extracted.traces
    records = (orjson.loads(record.json) for record in extraction.records)
    html = fragment(
        "preview.html",
        extraction=extraction,
        grids=tables.grids_by_table(records),
        why_none=_why_no_records(job, workbench.page.url, extraction),
        waiting=sorted({hole.field for record in extraction.records for hole in record.holes}),
        traces=[trace for trace in traces if trace.position == traces[0].position],
        links=[*(each.request.url for each in extraction.links), *extraction.urls.split()],
    )
    summary = counted(len(extraction.records), "record")
    return web.json_response({"name": job.name, "html": html, "summary": summary})


def _as_yaml(workbench: WorkbenchRequest, text: str) -> dict[str, str]:
    return {"name": f"{PurePath(workbench.source.name).stem or 'rules'}.yaml", "text": text}


@routes.post("/workbench/yaml")
async def rewrite_as_yaml(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job = JobDraft([workbench.source], files=workbench.draft.files).compile()
    return web.json_response(_as_yaml(workbench, to_yaml(job)))


@routes.post("/workbench/learn")
@waits(60)
async def learn(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    asked = v1.LearnRequest(pages=[workbench.page], name=workbench.name)
    for line in filter(str.strip, workbench.text("examples").split("\n")):
        name, equals, value = line.partition("=")
        if not equals:
            raise BadInputError(f"write each example as FIELD = VALUE, not {line!r}")
        asked.examples.add(name=name.strip(), value=value.strip())
    learned = await workbench.peers.extractor.learn(asked)
    return web.json_response(
        {**_as_yaml(workbench, learned.yaml), "notes": " ".join(learned.notes)}
    )


@routes.post("/workbench/publish")
async def publish(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    asked = v1.PutRulesRequest(
        name=workbench.text("entry") or workbench.job.name,
        sources=workbench.draft.sources,
        comment=workbench.text("comment"),
    )
    if not workbench.job.rules:
        raise BadInputError("there are no rules to publish")
    rules = (await workbench.peers.registry.put_rules(asked)).rules
    message = f"Published as version {rules.version} of {rules.name}."
    return web.json_response({"message": message, "location": link("registry", rules.name)})


@routes.post("/workbench/run")
async def run(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job, draft = workbench.job, workbench.draft
    if not job.starts:
        if not workbench.has_page or not workbench.page.url:
            raise BadInputError("a job needs a start; fetch a page, or write a start in the rules")
        job.starts.append(start_at(workbench.page.url))
        draft = JobDraft([v1.Source(name=f"{job.name}.yaml", text=to_yaml(job))])
    confirmed = bool(workbench.values.get("confirmed"))
    mode = v1.SUBMIT_MODE_FRESH if confirmed else v1.SUBMIT_MODE_UNSPECIFIED
    try:
        await draft.submit(
            workbench.peers, mode, may_replace=job.name if confirmed else workbench.text("job")
        )
    except NameTakenError:
        question = f"There is a job named {job.name} already. Replace it, and start a new run?"
    except ConflictError:
        question = f"{job.name} has an unfinished run. Cancel that, and start a new one?"
    else:
        return web.json_response({"location": link("jobs", job.name)})
    return web.json_response({"question": question})

"""The workbench's rules: previewing them, and changing them as a whole."""

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, without_command_hints
from fyke.languages import SourceError, to_yaml
from fyke.languages.editing import fields as editing
from fyke.model.labels import counted
from fyke.model.records import gives_records
from fyke_console import tables
from fyke_console.drafts import JobDraft
from fyke_console.pages import fragment, waits
from fyke_console.screens.workbench import automatic, details, edits
from fyke_console.workbench_request import WorkbenchRequest

routes = web.RouteTableDef()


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
        problem: dict[str, object] = {"message": without_command_hints(str(error))}
        if error.file == workbench.source.name:
            problem = {
                "message": without_command_hints(error.message),
                "line": error.line,
                "column": error.column,
            }
        return web.json_response({"problem": problem})
    facts = {
        "name": job.name,
        "has_rules": bool(job.rules or job.rules_from),
        "renders": edits.renders(job, workbench.address),
    }
    if not workbench.has_page:
        return web.json_response(facts)
    shown = await (_results(workbench) if job.rules else _automatic_results(workbench))
    return web.json_response(facts | shown)


async def _results(workbench: WorkbenchRequest) -> dict[str, str]:
    extracted = await workbench.extract(workbench.job, workbench.page, explain=True)
    extraction, traces = extracted.extraction, extracted.traces
    html = fragment(
        "preview.html",
        extraction=extraction,
        grids=tables.grids_by_table(await details.joined_records(workbench, extraction)),
        why_none=_why_no_records(workbench.job, workbench.page.url, extraction),
        waiting=sorted({hole.field for record in extraction.records for hole in record.holes}),
        traces=[trace for trace in traces if trace.position == traces[0].position],
        links=[*(each.request.url for each in extraction.links), *extraction.urls.split()],
    )
    return {"html": html, "summary": counted(len(extraction.records), "record")}


async def _automatic_results(workbench: WorkbenchRequest) -> dict[str, str]:
    found = await automatic.scrape(workbench)
    grid = tables.grid(tables.parse_records(found.records), ("_table", "_url"))
    html = fragment("automatic.html", found=found, grid=grid, formats=automatic.FORMATS)
    summary = counted(len(grid.rows), "record") + ", found with no rules" * bool(grid.rows)
    return {"html": html, "summary": summary}


@routes.post("/workbench/yaml")
async def rewrite_as_yaml(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job = JobDraft([workbench.source], files=workbench.draft.files).compile()
    return web.json_response({"name": workbench.yaml_name, "text": to_yaml(job)})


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
    job = workbench.job_to_edit()
    learned = await workbench.peers.extractor.learn(asked)
    kept = edits.take_learned(job, editing.rule_for(job, workbench.page.url), learned.job)
    notes = [*learned.notes, *[f"These fields stay as they were: {', '.join(kept)}."] * bool(kept)]
    said = without_command_hints(" ".join(notes))
    return web.json_response({**workbench.as_yaml(job), "notes": said})


@routes.post("/workbench/render")
async def set_rendering(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job = workbench.job_to_edit()
    edits.set_rendering(job, workbench.address, bool(workbench.values.get("render")))
    return web.json_response(workbench.changed_to(job))

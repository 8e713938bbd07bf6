"""The records that a page gives with no rules: to look at, to download, or to keep as rules."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, without_command_hints
from fyke.runtime.scratch import scratch_folder
from fyke_console.pages import waits
from fyke_console.workbench_request import WorkbenchRequest

routes = web.RouteTableDef()

FORMATS = {"csv": "CSV", "jsonl": "JSON Lines"}


async def scrape(workbench: WorkbenchRequest, *, write_job: bool = False) -> v1.ScrapeResponse:
    from fyke.api.scraping import Scraper

    asked = v1.ScrapeRequest(page=workbench.page, name=workbench.name, write_job=write_job)
    return await Scraper(workbench.peers).scrape(asked)


def _require_records(found: v1.ScrapeResponse) -> None:
    if not found.records:
        raise BadInputError("nothing was found without rules; click on a value to make it a field")


@routes.post("/workbench/keep")
@waits(60)
async def keep(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    found, job = await scrape(workbench, write_job=True), workbench.job_to_edit()
    _require_records(found)
    job.rules.extend(found.job.rules)
    notes = without_command_hints(" ".join(found.notes))
    return web.json_response({**workbench.as_yaml(job), "notes": notes})


@routes.post("/workbench/download")
@waits(60)
async def download(request: web.Request) -> web.Response:
    from fyke.sinks import write_records

    workbench = await WorkbenchRequest.of(request)
    ending, name = workbench.text("format"), workbench.name
    if ending not in FORMATS:
        raise BadInputError(f"the format must be one of {', '.join(FORMATS)}")
    found = await scrape(workbench)
    _require_records(found)

    async def batches() -> AsyncIterator[v1.RecordBatch]:
        yield v1.RecordBatch(table=name, jsonl=found.records, count=found.records.count(b"\n"))

    with scratch_folder() as folder:
        path = Path(folder, f"records.{ending}")
        job = v1.Job(name=name, rules=[v1.Rule(fields=found.fields)])
        await write_records([v1.Output(to=str(path))], job, batches())
        text = (await asyncio.to_thread(path.read_bytes)).decode()
    return web.json_response({"name": f"{name}.{ending}", "text": text})

"""A run's records, to browse and to download."""

import asyncio
import importlib.util
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.runtime.scratch import scratch_folder
from fyke.v1.interfaces import Coordinator
from fyke_console import tables
from fyke_console.pages import PEERS, number_in, render, text_in, waits
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

RECORDS_SHOWN = 50
# Cursors only lead forward, so a link remembers this many of the pages before it.
TRAIL_LENGTH = 50
_CHUNK_BYTES = 1 << 20
_FORMATS = {"csv": "CSV", "jsonl": "JSON Lines", "json": "JSON", "db": "SQLite"}
if importlib.util.find_spec("pyarrow"):
    _FORMATS["parquet"] = "Parquet"


async def _first_table(coordinator: Coordinator, run: v1.Run, changes: bool) -> str:
    """The first table that has something to show, if any does."""
    if changes:
        first = await coordinator.list_records(
            v1.ListRecordsRequest(run=run.ref, changes=True, limit=1)
        )
        if first.batches:
            return first.batches[0].table
    return next((table.name for table in run.tables if table.records), "")


@routes.get("/jobs/{job}/records")
async def browse(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    if not shown.run:
        return render(request, "job.html", shown=shown)
    asked = v1.ListRecordsRequest(
        run=shown.run.ref,
        cursor=number_in(request.query, "after"),
        table=text_in(request.query, "table"),
        changes="changes" in request.query,
        limit=RECORDS_SHOWN,
    )
    coordinator = request.app[PEERS].coordinator
    asked.table = asked.table or await _first_table(coordinator, shown.run, asked.changes)
    batches = (await coordinator.list_records(asked)).batches
    records = tables.parse_records(b"".join(batch.jsonl for batch in batches))
    trail = text_in(request.query, "trail").split()

    def page(after: object, trail: list[str]) -> str:
        changes, before = int(asked.changes), " ".join(trail[-TRAIL_LENGTH:])
        return shown.link("records", table=asked.table, changes=changes, after=after, trail=before)

    pages = {}
    if asked.cursor:
        pages["First"] = page(0, [])
    if trail:
        pages["Previous"] = page(trail[-1], trail[:-1])
    if batches:
        beyond = v1.ListRecordsRequest()
        beyond.CopyFrom(asked)
        beyond.cursor, beyond.limit = batches[-1].cursor, 1
        if (await coordinator.list_records(beyond)).batches:
            pages["Next"] = page(beyond.cursor, [*trail, str(asked.cursor)])
    return render(
        request,
        "records.html",
        shown=shown,
        asked=asked,
        grid=tables.grid(records),
        pages=pages,
        formats=_FORMATS,
    )


@routes.get("/jobs/{job}/download")
@waits(None)
async def download(request: web.Request) -> web.StreamResponse:
    """Send the records as a file. It is written first, so a failure never gives a short one."""
    from fyke.sinks import export_run

    shown = await shown_by(request)
    table, ending = text_in(request.query, "table"), request.query.get("format", "jsonl")
    if not shown.run:
        raise NotFoundError(f"the job {shown.name} has not run yet")
    if ending not in _FORMATS:
        raise BadInputError(f"the format must be one of {', '.join(_FORMATS)}")
    changes = "changes" in request.query
    words = (shown.name, str(shown.run.ref.number), table, "changes" if changes else "")
    name = "-".join(dict.fromkeys(word for word in words if word))
    with scratch_folder() as folder:
        path = Path(folder, f"records.{ending}")
        output = v1.Output(to=str(path), table=table, changes=changes)
        await export_run(request.app[PEERS].coordinator, shown.run.ref, [output], partial=True)
        response = web.StreamResponse()
        response.content_type = "application/octet-stream"
        response.content_length = path.stat().st_size
        disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.{ending}"
        response.headers["Content-Disposition"] = disposition
        await response.prepare(request)
        with path.open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                await response.write(chunk)
        return response

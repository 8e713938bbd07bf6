"""A run's records, to search and to download."""

import asyncio
import importlib.util
import itertools
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.model.records import table_of
from fyke.runtime.scratch import scratch_folder
from fyke_console import tables
from fyke_console.listing import ListQuery
from fyke_console.pages import PEERS, choice_in, render, text_in, waits
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

RECORDS_SHOWN = 50
_CHUNK_BYTES = 1 << 20
_FORMATS = {"csv": "CSV", "jsonl": "JSON Lines", "json": "JSON", "db": "SQLite"}
if importlib.util.find_spec("pyarrow"):
    _FORMATS["parquet"] = "Parquet"


def _filters(request: web.Request) -> list[v1.RecordFilter]:
    """Each filter is a `field`, a `test` and, for most tests, a `value`."""
    parts = (request.query.getall(name, []) for name in ("field", "test", "value"))
    return [
        v1.RecordFilter(
            field=field, test=choice_in({"test": test}, "test", v1.FilterTest), value=value.strip()
        )
        for field, test, value in itertools.zip_longest(*parts, fillvalue="")
        if field
    ]


def _without(listing: ListQuery, filters: list[v1.RecordFilter], position: int) -> str:
    kept = filters[:position] + filters[position + 1 :]
    return listing.link(
        **{name: [getattr(each, name) for each in kept] for name in ("field", "test", "value")}
    )


@routes.get("/jobs/{job}/records")
async def browse(request: web.Request) -> web.Response:
    shown = await shown_by(request)
    if not shown.run:
        return render(request, "job.html", shown=shown)
    listing, filters = ListQuery.of(request, shown.run, RECORDS_SHOWN), _filters(request)
    asked = v1.SearchRecordsRequest(
        run=shown.run.ref,
        table=text_in(request.query, "table"),
        changes="changes" in request.query,
        filters=filters,
        **listing.arguments,
    )
    coordinator = request.app[PEERS].coordinator
    found = await coordinator.search_records(asked)
    job = (await coordinator.get_run(v1.GetRunRequest(run=asked.run))).job
    grid = tables.grid(tables.parse_records(found.jsonl))
    known = (
        field.name for each in shown.run.tables if each.name == found.table for field in each.fields
    )
    return render(
        request,
        "records.html",
        shown=shown,
        listing=listing,
        table=found.table,
        changes=asked.changes,
        total=found.total,
        grid=grid,
        fields=list(dict.fromkeys([*known, *grid.columns])),
        filters=[(each, _without(listing, filters, at)) for at, each in enumerate(filters)],
        has_key=any(rule.key and table_of(job, rule) == found.table for rule in job.rules),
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

"""A run's records as JSON Lines. The reply ends properly only if it is whole."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Mapping
from typing import NamedTuple

from aiohttp import HttpVersion11, web

from fyke import v1
from fyke.errors import BadInputError, ConflictError, HeldError, NotFoundError
from fyke.model import records
from fyke.runtime.memory import keep_freed_memory
from fyke.v1.interfaces import Coordinator
from fyke_console.api.errors import RefusedCallError, describe
from fyke_console.pages import PEERS, number_in, text_in, waits

routes = web.RouteTableDef()

PATH = "/v1/jobs/{job}/records"
JSON_LINES = "application/x-ndjson"
RUN_HEADER = "Fyke-Run"


class QueryParameter(NamedTuple):
    """One parameter of the stream's URL: its JSON Schema type, and what it does."""

    type: str
    help: str


PARAMETERS = {
    "run": QueryParameter("integer", "The run's number. Default: the latest."),
    "table": QueryParameter("string", "Only this table's records. Default: every table's."),
    "changes": QueryParameter("boolean", "The change events instead of the records."),
    "cursor": QueryParameter(
        "integer", "How many lines of this stream you already have. Give `run` with it."
    ),
    "partial": QueryParameter("boolean", "End at the last record stored now, without waiting."),
    "held": QueryParameter("boolean", "Give the records even if the run is held."),
}
_FLAGS = {"": True, "1": True, "true": True, "0": False, "false": False}


@routes.get(PATH, allow_head=False)
@waits(None)
async def stream(request: web.Request) -> web.StreamResponse:
    if request.version < HttpVersion11:
        message = (
            "records need HTTP/1.1, since in 1.0 a cut stream looks like a whole one;"
            " behind nginx, set `proxy_http_version 1.1`"
        )
        raise RefusedCallError(505, "unimplemented", message)
    coordinator = request.app[PEERS].coordinator
    asked = await _resolve(coordinator, request.match_info["job"], request.query)
    response = web.StreamResponse(
        headers={
            "Content-Type": JSON_LINES,
            RUN_HEADER: str(asked.run.number),
            "X-Accel-Buffering": "no",
        }
    )
    keep_freed_memory()
    async with contextlib.aclosing(_read_ahead(_lines(coordinator, asked))) as chunks:
        # Until there is something to send, an error can still be the reply's status.
        first = await anext(chunks, b"")
        try:
            await response.prepare(request)
            await response.write(first)
            async for chunk in chunks:
                await response.write(chunk)
        except ConnectionError:
            response.force_close()
        except Exception as error:
            await _break_off(request, response, error)
    return response


async def _read_ahead(chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    """The same chunks. Each is read from the store while the one before is being sent."""

    async def read() -> bytes | None:
        return await anext(chunks, None)

    async with contextlib.aclosing(chunks):
        reading = asyncio.create_task(read())
        try:
            while (chunk := await reading) is not None:
                reading = asyncio.create_task(read())
                await asyncio.sleep(0)
                yield chunk
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)


async def _break_off(request: web.Request, response: web.StreamResponse, error: Exception) -> None:
    """End without the last chunk, which HTTP clients report as an error.

    The reason is no JSON and ends no line, so it is neither parsed nor counted as a record.
    """
    _, code, message = describe(request, error)
    with contextlib.suppress(ConnectionError):
        await response.write(f"fyke: {code}: {' '.join(message.split())}".encode(errors="replace"))
    if request.transport:
        request.transport.close()


def _flag(query: Mapping[str, str], name: str) -> bool:
    if (text := query.get(name, "false").lower()) not in _FLAGS:
        raise BadInputError(f"{name} must be true or false")
    return _FLAGS[text]


async def _resolve(
    coordinator: Coordinator, job: str, query: Mapping[str, str]
) -> v1.StreamRecordsRequest:
    """The request for one numbered run. Its `cursor` is still a count of lines."""
    if unknown := query.keys() - PARAMETERS.keys():
        raise BadInputError(f"there is no parameter {min(unknown)!r}; use {', '.join(PARAMETERS)}")
    changes = _flag(query, "changes")
    asked = v1.StreamRecordsRequest(
        run=v1.RunRef(job=job, number=number_in(query, "run")),
        cursor=number_in(query, "cursor"),
        table=text_in(query, "table"),
        changes=changes,
        no_wait=_flag(query, "partial"),
        # A held run has no change events, and an empty stream would say that nothing changed.
        unless_held=changes or not _flag(query, "held"),
    )
    found = await coordinator.get_run(v1.GetRunRequest(run=asked.run))
    run = found.run
    if asked.cursor and not asked.run.number and run.ref.number > 1:
        raise BadInputError(
            f"give `run` with `cursor`, since {job} has had several runs;"
            f" the first reply's {RUN_HEADER} header has the number"
        )
    if changes and run.replay:
        raise BadInputError(f"run {run.ref.number} is a replay, which has no changes")
    rules = filter(records.gives_records, found.job.rules)
    tables = {records.table_of(found.job, rule) for rule in rules} | {t.name for t in run.tables}
    if asked.table and tables and asked.table not in tables:
        raise NotFoundError(f"{job} has no table {asked.table!r}, only {', '.join(sorted(tables))}")
    asked.run.CopyFrom(run.ref)
    return asked


async def _lines(
    coordinator: Coordinator, asked: v1.StreamRecordsRequest
) -> AsyncGenerator[bytes, None]:
    """The lines after those that the caller has."""
    had = asked.cursor
    # Export numbers count every table's records, so one table's are counted here from the start.
    # Otherwise the caller's last line is read again, which shows that the run has that many.
    asked.cursor = 0 if asked.table else max(0, had - 1)
    skip = had - asked.cursor
    try:
        async with contextlib.aclosing(coordinator.stream_records(asked)) as responses:
            async for response in responses:
                batch = response.batch
                if skip < batch.count:
                    yield batch.jsonl.split(b"\n", skip)[-1] if skip else batch.jsonl
                skip = max(0, skip - batch.count)
    except HeldError as error:
        ways = "AcceptRun publishes it" + ", and held=true reads it" * (not asked.changes)
        raise HeldError(f"{error}; GetRun says why, {ways}") from None
    if skip:
        raise ConflictError(f"the cursor is {had:,}, but this stream has fewer lines")

"""What a run has besides records: its starts, its failed and skipped URLs, and its archive."""

import contextlib
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.model.field_types import ColumnKind
from fyke.model.labels import reason_label
from fyke.sinks.columns import ColumnType
from fyke.sinks.destination import STANDARD_OUTPUT, parse_destination
from fyke.sinks.formats import JSON_LINES, WARC
from fyke.sinks.plan import OutputPlan, check_plans, plan_tables, require_extras
from fyke.sinks.policy import TRUSTED
from fyke.sinks.publishing import Batches, write_plans
from fyke.sinks.schema import INT, STRING, TableSchema

if TYPE_CHECKING:
    from fyke.v1.interfaces import Coordinator

_URLS_PER_PAGE = 2000
_OUTCOME = {"url": STRING, "state": STRING, "status": INT, "reason": STRING, "detail": STRING}
_START_COUNTS = ("done", "failed", "skipped", "records")


async def export_starts(
    coordinator: "Coordinator", job: v1.Job, run: v1.Run, outputs: Sequence[v1.Output]
) -> None:
    columns = _OUTCOME | dict.fromkeys(_START_COUNTS, INT)
    carried = {pair.name: ColumnType() for start in job.starts for pair in start.carry}
    if carried:
        columns["carried"] = ColumnType(ColumnKind.OBJECT, fields=carried)

    def row(start: v1.StartReport) -> dict[str, Any]:
        values = _outcome(start) | {name: getattr(start, name) for name in _START_COUNTS}
        return values | {"carried": orjson.loads(start.carried or b"{}")} if carried else values

    async def batches() -> AsyncGenerator[v1.RecordBatch, None]:
        stream = coordinator.stream_starts(v1.StreamStartsRequest(run=run.ref))
        async with contextlib.aclosing(stream):
            async for response in stream:
                yield _batch("starts", [row(start) for start in response.starts])

    await _write_table("starts", columns, run, outputs, batches())


async def export_urls(
    coordinator: "Coordinator",
    run: v1.Run,
    states: Sequence["v1.UrlState.ValueType"],
    outputs: Sequence[v1.Output],
) -> None:
    def row(url: v1.UrlReport) -> dict[str, Any]:
        origin = {"depth": url.depth, "linked_from": url.linked_from or None}
        return _outcome(url) | origin | {"method": url.method or "GET"}

    async def batches() -> AsyncGenerator[v1.RecordBatch, None]:
        for state in states:
            request = v1.ListUrlsRequest(run=run.ref, state=state, limit=_URLS_PER_PAGE)
            while True:
                page = await coordinator.list_urls(request)
                yield _batch("urls", [row(url) for url in page.urls])
                if not page.next_page_token:
                    break
                request.page_token = page.next_page_token

    columns = _OUTCOME | {"depth": INT, "linked_from": STRING, "method": STRING}
    await _write_table("urls", columns, run, outputs, batches(), states)


async def export_archive(
    coordinator: "Coordinator", run: v1.Run, outputs: Sequence[v1.Output]
) -> None:
    async def batches() -> AsyncGenerator[v1.RecordBatch, None]:
        stream = coordinator.stream_archive(v1.StreamArchiveRequest(run=run.ref))
        async with contextlib.aclosing(stream):
            async for response in stream:
                # The file sink copies these bytes as they are.
                yield v1.RecordBatch(table="archive", jsonl=response.warc, count=1)

    plans = [_archive_plan(output).for_run(run) for output in outputs]
    check_plans(plans)
    await write_plans(plans, run.ref.job, batches())


def _archive_plan(output: v1.Output) -> OutputPlan:
    if output.to != STANDARD_OUTPUT and not output.to.lower().endswith(".warc.gz"):
        raise BadInputError("an archive's name must end in .warc.gz")
    destination = parse_destination(output.to)
    with destination.named_in_errors():
        require_extras(destination)
        if destination.format not in (WARC, JSON_LINES):
            raise BadInputError("an archive goes to a file, to S3 or to standard output")
    # Its records are gzipped already.
    return OutputPlan(output, destination._replace(compression=""), {}, TRUSTED)


async def _write_table(
    name: str,
    columns: Mapping[str, ColumnType],
    run: v1.Run,
    outputs: Sequence[v1.Output],
    batches: Batches,
    states: Sequence[int] = (),
) -> None:
    tables = {name: TableSchema(columns)}
    plans = [
        plan_tables(each, parse_destination(each.to), tables, TRUSTED).for_run(run)
        for each in outputs
    ]
    check_plans(plans)
    # Until the crawl ends, each export is another list.
    uid = "-".join(map(str, (run.uid, *states))) if run.HasField("ended") else ""
    await write_plans(plans, run.ref.job, batches, uid)


def _outcome(report: v1.StartReport | v1.UrlReport) -> dict[str, Any]:
    reason = report.problem.reason
    return {
        "url": report.url,
        "state": v1.UrlState.Name(report.state).removeprefix("URL_STATE_").lower(),
        "status": report.status or None,
        "reason": reason_label(reason) or None,
        "detail": report.problem.detail or None,
    }


def _batch(table: str, rows: list[dict[str, Any]]) -> v1.RecordBatch:
    jsonl = b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    return v1.RecordBatch(table=table, jsonl=jsonl, count=len(rows))

"""The ways to start an export: from a coordinator's store, over its RPCs, or from given records."""

import asyncio
import contextlib
import functools
import os
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from fyke import v1
from fyke.errors import ConflictError, HeldError, UnavailableError
from fyke.runtime.tasks import together
from fyke.sinks.destination import STANDARD_OUTPUT
from fyke.sinks.plan import OutputPlan, check_plans, plan_for, plan_for_run
from fyke.sinks.policy import TRUSTED, OutputPolicy
from fyke.sinks.record_stream import Read, RecordStream, SaveCursor

if TYPE_CHECKING:
    from fyke.v1.interfaces import Coordinator

# How long a client waits for a coordinator that has gone away.
RECONNECT_SECONDS = 60.0
_RECONNECT_PAUSE = 0.25

Batches = Iterable[v1.RecordBatch] | AsyncIterable[v1.RecordBatch]


async def publish(
    output: v1.Output,
    job: v1.Job,
    run: v1.Run,
    read: Read,
    policy: OutputPolicy,
    *,
    cursor: int = 0,
    save_cursor: SaveCursor | None = None,
) -> None:
    """Write a run's records to one output, and return when they are complete and durable.

    It may be killed at any moment and called again. `cursor` is the last number that an earlier
    call gave to `save_cursor`; it is a sink's own note of its progress, not an export number.
    """
    plan = plan_for_run(output, job, policy).for_run(run)
    await _deliver(plan, RecordStream(run, read, cursor, save_cursor))


async def export_run(
    coordinator: "Coordinator",
    run_ref: v1.RunRef,
    outputs: Sequence[v1.Output],
    *,
    partial: bool = False,
    unless_held: bool = False,
) -> bool:
    """Write a run to all the outputs, following it until it ends, or with `partial` until now.

    With `unless_held`, only standard output gets the records of a run that is held. False if an
    output was left as it was, for that reason or because the run has no records for it.
    """
    found = await coordinator.get_run(v1.GetRunRequest(run=run_ref))
    plans = _plans(outputs, found.job, found.run, plan_for if partial else plan_for_run)
    unwritten = []

    async def deliver(plan: OutputPlan) -> None:
        guarded = unless_held and plan.destination.address != STANDARD_OUTPUT
        read = read_run(coordinator, found.run, plan.output, partial, unless_held=guarded)
        stream = RecordStream(found.run, read)
        with contextlib.suppress(HeldError):
            await _deliver(plan, stream)
            if not stream.kept_earlier:
                return
        unwritten.append(plan)

    await together(*map(deliver, plans))
    return not unwritten


async def write_records(outputs: Sequence[v1.Output], job: v1.Job, batches: Batches) -> None:
    """Write records that belong to no run."""
    no_run = v1.Run(ref=v1.RunRef(job=job.name))
    await write_plans(_plans(outputs, job, no_run, plan_for), job.name, batches)


async def write_plans(
    plans: Sequence[OutputPlan], job_name: str, batches: Batches, uid: str = ""
) -> None:
    """Write the batches to each output. A database takes those of one `uid` only once."""
    run = v1.Run(ref=v1.RunRef(job=job_name), uid=uid or os.urandom(16).hex())

    async def deliver(plan: OutputPlan, source: Batches) -> None:
        await _deliver(plan, RecordStream(run, lambda cursor: _of_table(source, plan.output.table)))

    # A format with fixed columns may ask for the records a second time.
    if len(plans) == 1 and not plans[0].destination.format.one_table:
        await deliver(plans[0], batches)
        return
    from fyke.sinks.spool import Spool

    with contextlib.closing(Spool()) as spool:
        async for batch in _of_table(batches, ""):
            spool.add(batch)
        await together(*(deliver(plan, spool) for plan in plans))


def _plans(
    outputs: Sequence[v1.Output],
    job: v1.Job,
    run: v1.Run,
    plan: Callable[[v1.Output, v1.Job, OutputPolicy], OutputPlan],
) -> list[OutputPlan]:
    outputs = outputs or [v1.Output(to=STANDARD_OUTPUT)]
    plans = [plan(each, job, TRUSTED).for_run(run) for each in outputs]
    check_plans(plans)
    return plans


async def _deliver(plan: OutputPlan, stream: RecordStream) -> None:
    def write() -> None:
        with plan.destination.named_in_errors():
            plan.sink.write(plan, stream)

    await stream.serve(write)


async def _of_table(batches: Batches, table: str) -> AsyncGenerator[v1.RecordBatch, None]:
    if isinstance(batches, AsyncIterable):
        async for batch in batches:
            if table in ("", batch.table):
                yield batch
    else:
        for batch in batches:
            if table in ("", batch.table):
                yield batch


def read_run(
    coordinator: "Coordinator",
    run: v1.Run,
    output: v1.Output,
    partial: bool = False,
    *,
    unless_held: bool = False,
) -> Read:
    """Reads the output's records from a cursor, and outlasts a coordinator's short absence."""
    request = v1.StreamRecordsRequest(
        run=run.ref,
        table=output.table,
        changes=output.changes,
        no_wait=partial,
        unless_held=unless_held,
    )
    return functools.partial(_stream, coordinator, run.uid, request)


async def _stream(
    coordinator: "Coordinator", uid: str, request: v1.StreamRecordsRequest, cursor: int
) -> AsyncGenerator[v1.RecordBatch, None]:
    give_up_at = None
    while True:
        began = time.monotonic()
        try:
            if give_up_at is not None:
                found = await coordinator.get_run(v1.GetRunRequest(run=request.run))
                if found.run.uid != uid:
                    raise ConflictError("the run was deleted while it was being exported")
            request.cursor = cursor
            async with contextlib.aclosing(coordinator.stream_records(request)) as responses:
                async for response in responses:
                    cursor, give_up_at = max(cursor, response.batch.cursor), None
                    yield response.batch
            return
        except UnavailableError:
            now = time.monotonic()
            # A stream that lasted was healthy, even if the crawl gave it nothing.
            if give_up_at is None or now - began > RECONNECT_SECONDS:
                give_up_at = now + RECONNECT_SECONDS
            if now > give_up_at:
                raise
            await asyncio.sleep(_RECONNECT_PAUSE)

"""A client's side of a run: submitting it, watching it, and saying that its records are read."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from fyke import v1
from fyke.api.run_options import RunOptions
from fyke.errors import BadInputError, ConflictError, FykeError, UnavailableError
from fyke.languages import LoadedJob
from fyke.model.records import all_fields, gives_records
from fyke.runtime.rpc.batches import BATCH_BYTES
from fyke.runtime.services import Service
from fyke.v1.interfaces import Coordinator
from fyke.web import weburl

# How long a client waits for a server that has gone away in mid-run.
RECONNECT_SECONDS = 60.0


@dataclass
class RunHandle:
    """A client's hold on a submitted run, to watch, acknowledge or suspend it."""

    coordinator: Coordinator
    job: v1.Job
    # As last seen.
    run: v1.Run
    resumed: bool
    embedded: bool
    _give_up_at: float | None = None

    async def _wait_for_server(self, error: UnavailableError) -> None:
        self._give_up_at = self._give_up_at or time.monotonic() + RECONNECT_SECONDS
        if self.embedded or time.monotonic() > self._give_up_at:
            raise error
        await asyncio.sleep(0.5)

    async def watch(self) -> AsyncGenerator[v1.Run, None]:
        """The run's states until it is finished. Raises if it is cancelled or cannot go on."""
        request = v1.WatchRunRequest(run=self.run.ref)
        while self.run.state != v1.RUN_STATE_FINISHED:
            try:
                async with contextlib.aclosing(self.coordinator.watch_run(request)) as responses:
                    async for response in responses:
                        self.run, self._give_up_at = response.run, None
                        yield self.run
                        if self.run.state == v1.RUN_STATE_CANCELLED:
                            raise ConflictError(f"the run of {self.job.name} was cancelled")
                        if self.run.state == v1.RUN_STATE_PAUSED and self.run.obstacle:
                            raise FykeError(self.run.obstacle)
            except UnavailableError as error:
                await self._wait_for_server(error)

    async def acknowledge(self, withheld: Sequence[v1.Output] = ()) -> None:
        """Tell the coordinator that this client has all the records that it wants."""
        request = v1.AcknowledgeRunRequest(run=self.run.ref, withheld_outputs=withheld)
        while True:
            try:
                await self.coordinator.acknowledge_run(request)
                return
            except UnavailableError as error:
                await self._wait_for_server(error)

    async def suspend(self) -> v1.Run:
        """Stop making requests, keep what is in flight, and give the run's state."""
        if self.embedded:
            await cast(Service, self.coordinator).drain()
        else:
            with contextlib.suppress(ConflictError):
                await self.coordinator.pause_run(v1.PauseRunRequest(run=self.run.ref))
        return (await self.coordinator.get_run(v1.GetRunRequest(run=self.run.ref))).run


def start_at(url: str) -> v1.Start:
    """A start for a URL from the command line, where https:// may be left out."""
    from fyke.templates import escape

    return v1.Start(request=v1.RequestTemplate(url=escape(weburl.require_typed(url))))


def _with_options(job: v1.Job, options: RunOptions, *, trial: bool) -> v1.Job:
    asked = v1.Job()
    asked.CopyFrom(job)
    if starts := options.get("start"):
        # Languages whose rules all have names say on the start which ones run there.
        rules = dict.fromkeys(name for start in job.starts for name in start.rules)
        del asked.starts[:]
        for url in starts:
            asked.starts.append(start_at(url))
            asked.starts[-1].rules.extend(rules)
    if trial or options.get("sample") or options.get("replay"):
        del asked.outputs[:]
        asked.ClearField("schedule")
    if sample := options.get("sample"):
        limits = asked.limits
        limits.pages, asked.archive = min(sample, limits.pages or sample), False
        # A few pages should show records, so go for those pages, and not too many at a time.
        limits.per_host = min(limits.per_host or 4, 1 + sample // 20)
        for rule in filter(gives_records, job.rules):
            asked.prefer.extend([*rule.match, rule.name] if rule.name else rule.match)
        for rule in asked.rules:
            del rule.download[:]
            for field in (each for each in all_fields(rule.fields) if each.download_to):
                field.download_to, field.type = "", v1.FIELD_TYPE_URL
    return asked


async def submit(
    stack: contextlib.AsyncExitStack,
    coordinator: Coordinator,
    loaded: LoadedJob,
    options: RunOptions,
    *,
    detach: bool,
) -> RunHandle:
    # Starts that go with a schedule are stored as the job's own.
    trial = bool(options.get("start")) and not (detach and loaded.job.schedule.cron)
    job = _with_options(loaded.job, options, trial=trial)
    request = v1.SubmitJobRequest(
        job=job,
        changes=options.get("changes", False),
        await_client=not detach,
        replace=bool(options.get("name")),
        request_id=os.urandom(12).hex(),
    )
    request.one_off = request.trial = trial
    # The text is kept for the console to show, if it is the whole truth.
    if job == loaded.job:
        request.sources.extend(loaded.sources)
    for chosen, mode in (
        (detach and job.schedule.cron, v1.SUBMIT_MODE_STORE),
        (options.get("fresh"), v1.SUBMIT_MODE_FRESH),
        (options.get("resume"), v1.SUBMIT_MODE_RESUME),
        (options.get("retry_failed"), v1.SUBMIT_MODE_RETRY_FAILED),
    ):
        request.mode = mode if chosen else request.mode
    if options.get("replay"):
        request.replay = (
            v1.REPLAY_SOURCE_IMPORTED if options.get("archives") else v1.REPLAY_SOURCE_ARCHIVE
        )
        request.mode = v1.SUBMIT_MODE_FRESH if options.get("archives") else request.mode
    if options.get("sample") and options.get("server"):
        request.job.name = f"sample-{request.request_id}"
        for rule in request.job.rules:
            rule.table = rule.table or (job.name if gives_records(rule) else "")
    response = await coordinator.submit_job(request)
    if options.get("sample") and options.get("server"):
        stack.push_async_callback(
            coordinator.delete_job, v1.DeleteJobRequest(name=request.job.name)
        )
    if archives := options.get("archives"):
        await _import(coordinator, response.run.ref, archives)
    return RunHandle(coordinator, job, response.run, response.resumed, not options.get("server"))


async def _import(coordinator: Coordinator, run: v1.RunRef, paths: Sequence[str]) -> None:
    batches = _batches(run, paths)

    async def requests() -> AsyncIterator[v1.ImportArchiveRequest]:
        while request := await asyncio.to_thread(next, batches, None):
            yield request

    try:
        await coordinator.import_archive(requests())
    except BadInputError:
        await coordinator.cancel_run(v1.CancelRunRequest(run=run))
        raise


def _batches(run: v1.RunRef, paths: Sequence[str]) -> Iterator[v1.ImportArchiveRequest]:
    from fyke.web.warc import read_pages

    request, size = v1.ImportArchiveRequest(run=run), 0
    for page in (page for path in paths for page in read_pages(path)):
        request.pages.append(page)
        if (size := size + len(page.warc)) > BATCH_BYTES:
            yield request
            request, size = v1.ImportArchiveRequest(run=run), 0
    yield request

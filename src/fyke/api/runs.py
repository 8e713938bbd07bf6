"""A run of a job, as an asynchronous stream of records."""

from __future__ import annotations

import asyncio
import contextlib
import warnings
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from fyke import v1
from fyke.api import jobs
from fyke.api.launch import launch
from fyke.api.run_options import RunOptions, check_options
from fyke.errors import ConflictError, FykeError
from fyke.model import exact_json
from fyke.runtime.settings import Settings
from fyke.runtime.tasks import together

if TYPE_CHECKING:
    import pyarrow

    from fyke.api.submitting import RunHandle
    from fyke.runtime.peers import Peers
    from fyke.v1.interfaces import Coordinator

Record = dict[str, Any]

_CLOSING_SECONDS = 10
_POLL_SECONDS = 0.005
# One for each run whose reading has ended, and which still holds its state.
_closing: set[object] = set()


class LossWarning(UserWarning):
    """A run finished with losses beyond its job's `tolerate`: what exit status 3 says."""


class LossError(FykeError):
    """A run was held, or left a table empty, or with `strict=True` had any loss.

    It is raised once the records have been read. `run` is the Run, which can be read again.
    """

    exit_status = 3
    code = "ABORTED"
    run: Any = None


def records_in(batch: v1.RecordBatch) -> list[Record]:
    return exact_json.load_lines(batch.jsonl)


class Run:
    """A run's records, as an asynchronous stream of dicts.

    It starts, or resumes, when it is first read, and reading it again gives the same records. If
    reading stops early the run stays unfinished, and the same call resumes it, giving every record
    from the first.
    """

    def __init__(
        self, job: jobs.JobLike, params: Mapping[str, object] | None, options: RunOptions
    ) -> None:
        if not options.get("server"):
            # The program may change its folder while it reads.
            options = {**options, "state": Path(options.get("state") or Settings.state).absolute()}
        self._given, self._params, self._options = job, params, options
        self._job = v1.Job()
        # A sample leaves no state to read again.
        self._sampled: list[v1.RecordBatch] = []
        # Counts, tables, fill rates and losses, as last seen.
        self.summary = v1.Run()

    @property
    def losses(self) -> list[str]:
        """Once the run has finished: each loss beyond the job's `tolerate`."""
        return list(self.summary.losses)

    async def __aiter__(self) -> AsyncIterator[Record]:
        async with contextlib.aclosing(self.batches()) as batches:
            async for batch in batches:
                for record in records_in(batch):
                    yield record

    async def wait(self) -> v1.Run:
        """Run to the end without reading the records, as for a job with its own `output`."""
        if self.summary.state != v1.RUN_STATE_FINISHED:
            async for _ in self.batches():
                pass
        return self.summary

    async def accept(self) -> v1.Run:
        """Publish this run, which is held, to the job's outputs, and make it the baseline."""
        from fyke.api.accepting import accept

        if not self.summary.ref.number:
            raise ConflictError("the run has not started, so it is not held")
        embedded = not self._options.get("server")
        async with self._reopen(write=True) as peers:
            self.summary = await accept(peers.coordinator, self.summary.ref, embedded=embedded)
        return self.summary

    async def to_arrow(self, table: str = "") -> pyarrow.Table:
        """One table, with the job's types. `table` is needless if the job has only one."""
        from fyke.sinks.arrow import to_table

        batches = [each async for each in self.batches() if table in ("", each.table)]
        changes = self._options.get("changes", False)
        return await asyncio.to_thread(to_table, self._job, table, batches, changes=changes)

    def batches(self) -> AsyncGenerator[v1.RecordBatch, None]:
        """The records as JSON Lines, which is the fastest way to pass them on."""
        return self._stored() if self.summary.state == v1.RUN_STATE_FINISHED else self._crawl()

    def _read(self, coordinator: Coordinator) -> AsyncGenerator[v1.RecordBatch, None]:
        from fyke.sinks.publishing import read_run

        return read_run(
            coordinator, self.summary, v1.Output(changes=self._options.get("changes", False))
        )(0)

    async def _crawl(self) -> AsyncGenerator[v1.RecordBatch, None]:
        options = self._options
        plugins = None if options.get("server") else options.get("plugins", ())
        await _let_dropped_runs_close()
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(_closing.discard, stack)
            run = await stack.enter_async_context(
                launch(lambda: jobs.load(self._given, self._params, plugins), options)
            )
            self._job, self.summary, self._sampled = run.job, run.run, []
            # Another reading is of this same run.
            self._options = {**options, "fresh": False}
            batches: asyncio.Queue[v1.RecordBatch | None] = asyncio.Queue(2)
            work = asyncio.create_task(together(self._watch(run), self._pass_on(run, batches)))
            try:
                while batch := await _next(batches, work):
                    self._sampled += [batch] if options.get("sample") else []
                    yield batch
                await run.acknowledge()
                await work
            finally:
                _closing.add(stack)
                work.cancel()
                await asyncio.wait([work])
        if self.losses and not options.get("sample"):
            self._report_losses()

    def _report_losses(self) -> None:
        summary = self.summary
        sentences = "; ".join(dict.fromkeys([*summary.hold_reasons, *summary.losses]))
        held = f"run {summary.ref.number} is held: " if summary.held else ""
        message = f"{self._job.name}: {held}{sentences}"
        if summary.held or summary.empty_tables or self._options.get("strict"):
            error = LossError(message)
            error.run = self
            raise error
        warnings.warn(message, LossWarning, stacklevel=3)

    async def _watch(self, run: RunHandle) -> None:
        async for self.summary in run.watch():
            pass

    async def _pass_on(self, run: RunHandle, batches: asyncio.Queue[v1.RecordBatch | None]) -> None:
        async with contextlib.aclosing(self._read(run.coordinator)) as source:
            async for batch in source:
                await batches.put(batch)
        await batches.put(None)

    async def _stored(self) -> AsyncGenerator[v1.RecordBatch, None]:
        if self._options.get("sample"):
            for batch in self._sampled:
                yield batch
            return
        async with self._reopen() as peers:
            async for batch in self._read(peers.coordinator):
                yield batch

    def _reopen(self, *, write: bool = False) -> contextlib.AbstractAsyncContextManager[Peers]:
        from fyke.hosting.session import open_state
        from fyke.runtime import remote

        options = self._options
        if server := options.get("server"):
            return remote.connect(server, token=options.get("token"))
        return open_state(Path(options.get("state") or Settings.state), self._job.name, write=write)


async def _let_dropped_runs_close() -> None:
    """Wait for runs left by a `break` to close, which asyncio does in the background."""
    for _ in range(int(_CLOSING_SECONDS / _POLL_SECONDS)):
        await asyncio.sleep(_POLL_SECONDS)
        if not _closing:
            return


async def _next(
    batches: asyncio.Queue[v1.RecordBatch | None], work: asyncio.Task[None]
) -> v1.RecordBatch | None:
    """The next batch, unless the work that makes them fails first."""
    getting = asyncio.create_task(batches.get())
    try:
        await asyncio.wait([getting, work], return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            work.result()
        return await getting
    finally:
        getting.cancel()


def run(
    job: jobs.JobLike, params: Mapping[str, object] | None = None, **options: Unpack[RunOptions]
) -> Run:
    """Run a job, embedded or on `server`. `params` are as --set."""
    check_options(options)
    return Run(job, params, options)

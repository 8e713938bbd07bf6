"""The tools that crawl. Each docstring is what the model is told about its tool."""

import asyncio
import contextlib
from typing import Any

from google.protobuf.json_format import MessageToDict

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.mcp_server.policy import JobPolicy
from fyke.mcp_server.replies import Reply, first_records
from fyke.model.labels import describe_failure, state_name
from fyke.v1.interfaces import Coordinator

MAX_PAGES = 1000
# Most clients give up on a call after a minute.
WAIT_SECONDS = 45
_RECORDS_READ = 200
_URLS_LISTED = 10


class RunTools:
    """Runs jobs as trials, so that no run is judged against an earlier draft of the rules."""

    def __init__(self, coordinator: Coordinator, policy: JobPolicy) -> None:
        self._coordinator = coordinator
        self._policy = policy
        self._latest = ""

    def _run_of(self, name: str) -> v1.RunRef:
        if not (name or self._latest):
            raise NotFoundError("no job has run yet; call `run` first")
        return v1.RunRef(job=name or self._latest)

    async def run(self, job: str, max_pages: int = 50, file_name: str = "job.yaml") -> Reply:
        """Crawl with a job file's text, and give the run's counts, losses and first records.

        At most `max_pages` pages are fetched, up to 1000. Nothing is written to the job's `output`.
        If the run is still going after 45 seconds, `records` waits for it again. A new run of a
        job replaces the one before.
        """
        if not 1 <= max_pages <= MAX_PAGES:
            raise BadInputError(f"max_pages must be from 1 to {MAX_PAGES}")
        compiled = self._policy.compile(job, file_name)
        compiled.limits.pages = min(compiled.limits.pages or max_pages, max_pages)
        compiled.keep_runs = 1
        request = v1.SubmitJobRequest(
            job=compiled, mode=v1.SUBMIT_MODE_FRESH, replace=True, trial=True
        )
        await self._coordinator.submit_job(request)
        self._latest = compiled.name
        return await self.records(compiled.name)

    async def records(self, name: str = "", cursor: int = 0) -> Reply:
        """Read more of a run's records: pass the last reply's `next_cursor` as `cursor`.

        `name` is the job's name, by default that of the last `run`.
        """
        if not 0 <= cursor < 2**63:
            raise BadInputError("cursor must be a reply's next_cursor")
        run = await self._waited_for(self._run_of(name))
        asked = v1.ListRecordsRequest(run=run.ref, cursor=cursor, limit=_RECORDS_READ)
        batches = (await self._coordinator.list_records(asked)).batches
        records = first_records(line for batch in batches for line in batch.jsonl.splitlines())
        after = cursor + len(records)
        is_last = run.state != v1.RUN_STATE_RUNNING and after >= run.counts.records
        return {
            "name": run.ref.job,
            "state": state_name(run),
            "counts": {field.name: count for field, count in run.counts.ListFields()},
            "losses": list(run.losses),
            "notes": [*run.notices, *filter(None, [run.obstacle])],
            "reasons": list(map(_as_dict, run.reasons)),
            "tables": list(map(_as_dict, run.tables)),
            "failed_urls": await self._failed(run.ref),
            "next_cursor": None if is_last else after,
            "records": records,
        }

    async def why(self, url: str, name: str = "") -> Reply:
        """Explain what became of a URL in a run: how it was found, each attempt, its records, and
        the step that left a field empty.

        `name` is the job's name, by default that of the last `run`.
        """
        asked = v1.ExplainUrlRequest(run=self._run_of(name), url=url)
        reports = (await self._coordinator.explain_url(asked)).reports
        if not reports:
            raise NotFoundError(
                f"the run never met {url}: it is no start, and no fetched page links to it in a"
                " way that a rule follows"
            )
        return {"reports": list(map(_report, reports))}

    async def _waited_for(self, ref: v1.RunRef) -> v1.Run:
        states = self._coordinator.watch_run(v1.WatchRunRequest(run=ref))
        async with contextlib.aclosing(states):
            run = (await anext(states)).run
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    async for state in states:
                        run = state.run
        return run

    async def _failed(self, ref: v1.RunRef) -> list[str]:
        asked = v1.ListUrlsRequest(run=ref, state=v1.URL_STATE_FAILED, limit=_URLS_LISTED)
        failed = (await self._coordinator.list_urls(asked)).urls
        return [f"{each.url}: {each.problem.detail}" for each in failed]


def _as_dict(message: Any) -> Reply:
    return MessageToDict(message, preserving_proto_field_name=True)


def _report(report: v1.UrlReport) -> Reply:
    lines = report.records.splitlines()
    report.records = report.screenshot = b""
    return _as_dict(report) | {
        "failures": list(map(describe_failure, report.failures)),
        "record_count": len(lines),
        "records": first_records(lines[:5]),
    }

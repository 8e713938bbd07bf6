"""CoordinatorService: checks each call, and hands it to the store or the supervisor."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import check_job
from fyke.runtime.db.database import Connection, Database
from fyke.runtime.services import Service
from fyke_coordinator import retention, submission
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import (
    baselines,
    jobs,
    ledger,
    record_pages,
    records,
    reports,
    runs,
    schema,
    seeds,
    sign_outs,
    transaction,
    url_pages,
)
from fyke_coordinator.streams import Streams

MAX_ADDED_URLS = 100_000
DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 10_000
MAX_SIGN_IN_ID = 64
# How long requests in flight get to come back: when a person waits, and when a pod is stopped.
EMBEDDED_DRAIN_SECONDS = 1.0
DRAIN_SECONDS = 10.0


def _page_size(limit: int) -> int:
    if not 0 <= limit <= MAX_PAGE_SIZE:
        raise BadInputError(f"limit: it must be from 0 to {MAX_PAGE_SIZE}")
    return limit or DEFAULT_PAGE_SIZE


def _check_reading(start: int, table: str = "", *, field: str = "cursor") -> None:
    if start < 0:
        raise BadInputError(f"{field}: it must not be negative")
    if "\0" in table:
        raise BadInputError("table: it must be text")


class CoordinatorService(Service):
    """Serves the coordinator's RPCs: jobs, runs, their records and their reports."""

    async def start(self) -> None:
        location = self.settings.database_for("coordinator")
        self._database = Database(location, read_only=self.settings.read_only)
        try:
            await self._database.migrate("coordinator", schema.MIGRATIONS)
        except BaseException:
            await self._database.close()
            raise
        self._streams = Streams(self._database)
        self._supervisor = None
        if not self.settings.read_only:
            from fyke_coordinator.supervisor import Supervisor

            self._supervisor = Supervisor(self.settings, self.peers, self._database, self._streams)

    async def drain(self) -> None:
        if self._supervisor:
            embedded = self.settings.embedded
            await self._supervisor.drain(EMBEDDED_DRAIN_SECONDS if embedded else DRAIN_SECONDS)

    async def close(self) -> None:
        if self._supervisor:
            await self._supervisor.close()
        await self._database.close()

    def halt(self, error: Exception) -> None:
        """For an embedded run that cannot go on: those who wait for it get this error."""
        if self._supervisor:
            self._supervisor.halt(error)

    def _attend(self, run: int) -> None:
        if self._supervisor:
            self._supervisor.attend(run)

    async def _find(self, ref: v1.RunRef) -> int:
        return await self._database.read(ledger.find, ref)

    async def _change(self, ref: v1.RunRef, change: Callable[[Connection, int], v1.Run]) -> v1.Run:
        run = await self._find(ref)
        state = await self._database.write(change, run)
        self._attend(run)
        return state

    async def submit_job(self, request: v1.SubmitJobRequest) -> v1.SubmitJobResponse:
        job, rules = await submission.prepare(request, self.settings, self.peers, self._database)
        run, resumed = await self._database.write(jobs.submit, job, request, rules)
        if not run:
            return v1.SubmitJobResponse()
        self._attend(run)
        accounts = await self._database.read(ledger.read, run)
        return v1.SubmitJobResponse(run=accounts.run, resumed=resumed)

    async def list_jobs(self, request: v1.ListJobsRequest) -> v1.ListJobsResponse:
        return await self._database.read(reports.list_jobs, with_rules_from=request.with_rules_from)

    async def get_job(self, request: v1.GetJobRequest) -> v1.GetJobResponse:
        return await self._database.read(reports.get_job, request)

    async def delete_job(self, request: v1.DeleteJobRequest) -> v1.DeleteJobResponse:
        await self._database.write(jobs.delete, request.name)
        await retention.purge(self.settings, self.peers, self._database)
        return v1.DeleteJobResponse()

    async def get_run(self, request: v1.GetRunRequest) -> v1.GetRunResponse:
        return await self._database.read(reports.get_run, request.run)

    async def watch_run(
        self, request: v1.WatchRunRequest
    ) -> AsyncGenerator[v1.WatchRunResponse, None]:
        async with contextlib.aclosing(
            self._streams.states(await self._find(request.run))
        ) as states:
            async for state in states:
                yield v1.WatchRunResponse(run=state)

    async def pause_run(self, request: v1.PauseRunRequest) -> v1.PauseRunResponse:
        return v1.PauseRunResponse(run=await self._change(request.run, runs.pause))

    async def resume_run(self, request: v1.ResumeRunRequest) -> v1.ResumeRunResponse:
        resume = jobs.resume_unless_changed if request.unless_changed else runs.resume
        return v1.ResumeRunResponse(run=await self._change(request.run, resume))

    async def cancel_run(self, request: v1.CancelRunRequest) -> v1.CancelRunResponse:
        return v1.CancelRunResponse(run=await self._change(request.run, runs.cancel))

    async def acknowledge_run(self, request: v1.AcknowledgeRunRequest) -> v1.AcknowledgeRunResponse:
        state = await self._change(
            request.run, lambda db, run: runs.acknowledge(db, run, request.withheld_outputs)
        )
        return v1.AcknowledgeRunResponse(run=state)

    async def accept_run(self, request: v1.AcceptRunRequest) -> v1.AcceptRunResponse:
        run, accounts = await self._database.write(baselines.accept, request)
        self._attend(run)
        return v1.AcceptRunResponse(run=accounts.run, withheld_outputs=accounts.withheld_outputs)

    async def add_urls(self, request: v1.AddUrlsRequest) -> v1.AddUrlsResponse:
        if len(request.urls) > MAX_ADDED_URLS:
            raise BadInputError(f"urls: one call takes at most {MAX_ADDED_URLS:,}")
        run = await self._find(request.run)
        policy = Policy(await self._database.read(ledger.job_of, run))

        def add(db: Connection) -> int:
            with transaction.changing(db, run, policy) as tx:
                return seeds.add_urls(tx, request.urls, last=request.last)

        added = await self._database.write(add)
        self._attend(run)
        return v1.AddUrlsResponse(added=added)

    async def follow_rules(self, request: v1.FollowRulesRequest) -> v1.FollowRulesResponse:
        if not request.rules:
            raise BadInputError("rules: give the name of a registry entry")
        rules = (await self.peers.registry.get_rules(v1.GetRulesRequest(name=request.rules))).rules
        state = await self._change(
            request.run, lambda db, run: runs.take_rules(db, run, rules, switch=True)
        )
        return v1.FollowRulesResponse(run=state)

    async def stream_records(
        self, request: v1.StreamRecordsRequest
    ) -> AsyncGenerator[v1.StreamRecordsResponse, None]:
        _check_reading(request.cursor, request.table)
        batches = self._streams.records(
            await self._find(request.run),
            request.cursor,
            request.table,
            events=request.changes,
            wait=not request.no_wait,
            unless_held=request.unless_held,
        )
        async with contextlib.aclosing(batches):
            async for batch in batches:
                response = v1.StreamRecordsResponse()
                # The constructor would serialize and parse it, which takes three times as long.
                response.batch.CopyFrom(batch)
                yield response

    async def list_records(self, request: v1.ListRecordsRequest) -> v1.ListRecordsResponse:
        _check_reading(request.cursor, request.table)
        run = await self._find(request.run)
        batches = await self._database.read(
            records.read,
            run,
            request.cursor,
            request.table,
            events=request.changes,
            limit=_page_size(request.limit),
        )
        if request.changes and (await self._database.read(ledger.read, run)).run.held:
            batches = []
        return v1.ListRecordsResponse(batches=batches)

    async def search_records(self, request: v1.SearchRecordsRequest) -> v1.SearchRecordsResponse:
        _check_reading(request.offset, request.table, field="offset")
        return await self._database.read(record_pages.search, request, _page_size(request.limit))

    async def explain_url(self, request: v1.ExplainUrlRequest) -> v1.ExplainUrlResponse:
        return await self._database.read(reports.explain, request)

    async def list_urls(self, request: v1.ListUrlsRequest) -> v1.ListUrlsResponse:
        _check_reading(request.offset, field="offset")
        return await self._database.read(url_pages.search, request, _page_size(request.limit))

    async def list_hosts(self, request: v1.ListHostsRequest) -> v1.ListHostsResponse:
        return await self._database.read(reports.list_hosts, request.run, _page_size(request.limit))

    async def stream_starts(
        self, request: v1.StreamStartsRequest
    ) -> AsyncGenerator[v1.StreamStartsResponse, None]:
        run, after = await self._find(request.run), 0
        while True:
            starts, after = await self._database.read(reports.starts, run, after)
            if not starts:
                return
            for first in range(0, len(starts), 1000):
                yield v1.StreamStartsResponse(starts=starts[first : first + 1000])

    async def stream_archive(
        self, request: v1.StreamArchiveRequest
    ) -> AsyncGenerator[v1.StreamArchiveResponse, None]:
        run = await self._find(request.run)
        accounts, job = await self._database.read(ledger.with_job, run)
        if not (accounts.archive or job.archive):
            raise BadInputError(f"{job.name} was run without `archive: true`")
        if "\0" in request.url:
            raise BadInputError("url: it is no URL")
        async for warc in self._streams.archive(accounts.archive or run, job.name, request.url):
            yield v1.StreamArchiveResponse(warc=warc)

    async def import_archive(
        self, requests: AsyncIterator[v1.ImportArchiveRequest]
    ) -> v1.ImportArchiveResponse:
        run = count = 0
        async for request in requests:
            run = run or await self._find(request.run)
            await self._database.write(runs.import_pages, run, list(request.pages), last=False)
            count += len(request.pages)
        if not run:
            raise BadInputError("run: send at least one request")
        await self._database.write(runs.import_pages, run, [], last=True)
        self._attend(run)
        return v1.ImportArchiveResponse(pages=count)

    async def repair_job(self, request: v1.RepairJobRequest) -> v1.RepairJobResponse:
        from fyke_coordinator import repair

        name, job = request.name or request.job.name, request.job
        if request.HasField("job"):
            check_job(job)
        else:
            job = (await self._database.read(jobs.stored, name)).job
        if not job.rules and (rules := await submission.registry_rules(self.peers, job)):
            job.rules.extend(rules.job.rules)
            job.rules_from = ""
        return v1.RepairJobResponse(
            repair=await repair.propose(self.peers, self._database, name, job)
        )

    async def scrape(self, request: v1.ScrapeRequest) -> v1.ScrapeResponse:
        from fyke.api.scraping import Scraper

        return await Scraper(self.peers).scrape(request)

    async def get_cluster(self, request: v1.GetClusterRequest) -> v1.GetClusterResponse:
        from fyke.runtime.survey import SERVICES, survey

        routes = await self._database.read(reports.routes)
        response = v1.GetClusterResponse(instances=await survey(self.peers), routes=routes)
        for service in SERVICES:
            if service in self.peers.local and not self.peers.instances(service):
                egress = self.settings.egress if service == "fetcher" else ""
                response.instances.add(service=service, egress=egress, healthy=True)
        return response

    async def sync_sign_outs(self, request: v1.SyncSignOutsRequest) -> v1.SyncSignOutsResponse:
        if not all(0 < len(each) <= MAX_SIGN_IN_ID and each.isalnum() for each in request.ended):
            raise BadInputError(f"ended: an ID is 1 to {MAX_SIGN_IN_ID} letters and digits")
        if request.ended:
            await self._database.write(sign_outs.add, request.ended)
        return v1.SyncSignOutsResponse(ended=await self._database.read(sign_outs.unexpired))

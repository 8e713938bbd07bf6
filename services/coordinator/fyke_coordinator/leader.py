"""What one coordinator does for a whole run: its starts, its live rules and its outputs."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

from fyke import v1
from fyke.errors import HeldError, UnavailableError
from fyke.runtime.db.database import Connection, Database
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.runtime.tasks import together
from fyke.sinks import OutputPolicy, publish
from fyke_coordinator import retention
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import ledger, runs, seeds, transaction
from fyke_coordinator.streams import Streams

# Starts are expanded only while fewer than this many of them wait.
START_BACKLOG = 20_000
BACKLOG_SECONDS = 0.1
OUTPUT_RETRY_SECONDS = 5.0


class Leader:
    """Does the parts of one run that only one coordinator may do."""

    def __init__(
        self,
        settings: Settings,
        peers: Peers,
        database: Database,
        streams: Streams,
        run: int,
        wake: Callable[[], None],
    ) -> None:
        self._settings = settings
        self._peers = peers
        self._database = database
        self._streams = streams
        self._run = run
        self._wake = wake

    async def lead(self) -> None:
        """Feed the run its starts and write its outputs. Returns once those are published."""
        accounts, job = await self._database.read(ledger.with_job, self._run)
        following = asyncio.create_task(self._follow_rules(job, accounts.run.rules_version))
        try:
            outputs = (self._publish(job, accounts.run, each) for each in range(len(job.outputs)))
            await together(self._feed(job, accounts), self._crawled(), *outputs)
        finally:
            following.cancel()
        await retention.close_run(
            self._settings, self._peers, self._database, self._streams, self._run
        )
        await self._database.write(runs.mark_published, self._run, accounts.job_version)

    async def _feed(self, job: v1.Job, accounts: v1.Ledger) -> None:
        if accounts.sources_done:
            return
        policy, cursor = Policy(job, replay=accounts.run.replay), accounts.source_cursor

        def add(db: Connection, batch: v1.ExpandStartsResponse | None) -> v1.Ledger:
            with transaction.changing(db, self._run, policy) as tx:
                seeds.add_batch(tx, batch, cursor)
            return tx.ledger

        request = v1.ExpandStartsRequest(
            starts=job.starts,
            files=(await self._database.read(ledger.files_of, self._run)).files,
            now=accounts.run.started,
            cursor=cursor,
        )
        async with contextlib.aclosing(self._peers.urlgen.expand_starts(request)) as batches:
            async for batch in batches:
                while accounts.open_depths.get(0, 0) >= START_BACKLOG:
                    await asyncio.sleep(BACKLOG_SECONDS)
                    accounts = await self._database.read(ledger.read, self._run)
                accounts = await self._database.write(add, batch)
                self._wake()
                if accounts.sources_done:
                    return
                cursor = batch.cursor
        await self._database.write(add, None)
        self._wake()

    async def _follow_rules(self, job: v1.Job, version: int) -> None:
        """Watch the registry until the run has taken a newer version of its rules."""
        while job.rules_from:
            with contextlib.suppress(UnavailableError):
                watch = self._peers.registry.watch_rules(v1.WatchRulesRequest())
                async with contextlib.aclosing(watch):
                    async for response in watch:
                        for rules in response.changed:
                            newer = rules.version > version and not rules.deleted
                            if newer and rules.name == job.rules_from:
                                await self._database.write(runs.take_rules, self._run, rules)
                                self._wake()
                                return
            await asyncio.sleep(1)

    async def _crawled(self) -> None:
        async with contextlib.aclosing(self._streams.states(self._run)) as states:
            async for state in states:
                if state.HasField("ended"):
                    return

    async def _publish(self, job: v1.Job, run: v1.Run, position: int) -> None:
        output, policy = job.outputs[position], OutputPolicy.of(self._settings)

        def read(cursor: int) -> AsyncGenerator[v1.RecordBatch, None]:
            return self._streams.records(
                self._run, cursor, output.table, events=output.changes, unless_held=True
            )

        async def save(cursor: int) -> None:
            await self._database.write(runs.save_output_cursor, self._run, position, cursor)

        while True:
            accounts = await self._database.read(ledger.read, self._run)
            cursor = accounts.output_cursors.get(position, 0)
            try:
                await publish(output, job, run, read, policy, cursor=cursor, save_cursor=save)
                return
            except HeldError:
                return
            except UnavailableError as error:
                # The crawl goes on meanwhile. A command cannot wait for ever afterwards.
                if self._settings.embedded and accounts.phase == v1.PHASE_CRAWLED:
                    raise
                await self._database.write(runs.set_obstacle, self._run, str(error))
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(OUTPUT_RETRY_SECONDS):
                    await (self._crawled() if self._settings.embedded else asyncio.Event().wait())

"""Keeps a crawl going for each active run, leads its share of them, and fires schedules."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable

from fyke import v1
from fyke.errors import FykeError, NotFoundError, UnavailableError
from fyke.runtime import metrics as exposition
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.runtime.tasks import together
from fyke_coordinator import metrics
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.loop import CrawlLoop
from fyke_coordinator.leader import Leader
from fyke_coordinator.member import Member
from fyke_coordinator.store import jobs, ledger, reports, runs
from fyke_coordinator.streams import Streams
from fyke_coordinator.submission import registry_rules

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
RETRY_SECONDS = 1.0
HANDOVER_SECONDS = 3.0


class Supervisor:
    """Starts and stops this coordinator's crawl loops and leaders as runs and members change."""

    def __init__(
        self, settings: Settings, peers: Peers, database: Database, streams: Streams
    ) -> None:
        self._settings = settings
        self._peers = peers
        self._database = database
        self._streams = streams
        self._dispatcher = Dispatcher(peers, settings.egress)
        # Heartbeats must not queue behind a long commit.
        own = Database(settings.database_for("coordinator")) if database.shared else database
        self._member_database = own
        self._member = Member(own, self._membership_changed)
        self._crawls: dict[int, asyncio.Task[None]] = {}
        # Of those tasks, the ones whose loop has begun.
        self._loops: dict[int, CrawlLoop] = {}
        # With the version of the job that each was started for.
        self._leaders: dict[int, tuple[int, asyncio.Task[None]]] = {}
        # An embedded coordinator runs only what it is given, and not what it finds unfinished.
        self._given: set[int] = set()
        self._last_seen: tuple[int, frozenset[int], frozenset[int]] = (0, frozenset(), frozenset())
        self._wake = asyncio.Event()
        self._draining = False
        self._shown_at = 0.0
        self._main = asyncio.create_task(self._supervise())

    def attend(self, run: int) -> None:
        """Look at this run soon, since something about it has changed."""
        if self._settings.embedded:
            self._given.add(run)
        self._wake.set()
        self._streams.announce()
        if loop := self._loops.get(run):
            loop.wake()

    def halt(self, error: Exception) -> None:
        self._streams.halted.update(dict.fromkeys(self._given, error))
        self._streams.announce()

    async def _supervise(self) -> None:
        while True:
            try:
                await together(
                    self._dispatcher.fetchers.follow(), self._member.keep(), self._tend()
                )
            except Exception as error:
                if self._settings.embedded:
                    self.halt(error)
                    return
                log.exception("the coordinator failed, and starts again")
                for task in self._tasks():
                    task.cancel()
                await asyncio.sleep(RETRY_SECONDS)

    def _membership_changed(self) -> None:
        member = self._member
        self._dispatcher.own_hosts_until(member.owns_until)
        seen = (member.id, frozenset(member.view.beats), member.view.owned)
        if member.id != self._last_seen[0]:
            for task in self._tasks():
                task.cancel()
        if seen != self._last_seen:
            self._last_seen = seen
            self._wake.set()
            for loop in self._loops.values():
                loop.wake(members_changed=True)

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [*self._crawls.values(), *(task for _, task in self._leaders.values())]

    async def _tend(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._tick()
            except UnavailableError as error:
                if self._settings.embedded:
                    raise
                log.warning("%s", error)
                await asyncio.sleep(RETRY_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._wake.wait()

    async def _tick(self) -> None:
        member = self._member
        if surplus := member.view.surplus:
            await self._stop_all(HANDOVER_SECONDS)
            await member.give_up_surplus(surplus)
        if not self._settings.embedded:
            await self._fire_schedules()
            await self._show_metrics()
        active = await self._database.read(ledger.active)
        if self._draining or not member.id:
            return
        if self._settings.embedded:
            wanted = self._given - self._streams.halted.keys()
            active = {run: accounts for run, accounts in active.items() if run in wanted}
        self._crawls = {run: task for run, task in self._crawls.items() if not task.done()}
        for run, (version, task) in list(self._leaders.items()):
            if task.done():
                del self._leaders[run]
            elif run not in active or active[run].job_version != version:
                task.cancel()
        for run, accounts in active.items():
            if accounts.phase != v1.PHASE_CRAWLED and run not in self._crawls:
                self._crawls[run] = self._start(run, self._crawl)
            if not accounts.published and member.leads(run) and run not in self._leaders:
                self._leaders[run] = (accounts.job_version, self._start(run, self._lead))

    def _start(self, run: int, work: Callable[[int], Awaitable[None]]) -> asyncio.Task[None]:
        task = asyncio.create_task(self._guarded(run, work))
        task.add_done_callback(lambda _: self._streams.announce())
        return task

    async def _crawl(self, run: int) -> None:
        accounts, job = await self._database.read(ledger.with_job, run)
        if not self._draining:
            member, dispatcher = self._member.id, self._dispatcher
            loop = CrawlLoop(self._database, self._peers, dispatcher, member, run, accounts, job)
            self._loops[run] = loop
            try:
                await loop.run()
            finally:
                del self._loops[run]

    async def _lead(self, run: int) -> None:
        def wake() -> None:
            self.attend(run)

        await Leader(self._settings, self._peers, self._database, self._streams, run, wake).lead()

    async def _guarded(self, run: int, work: Callable[[int], Awaitable[None]]) -> None:
        """Do the work. Wait for a service that is down; on any other error, pause the run."""
        try:
            await work(run)
        except Exception as error:
            if self._settings.embedded:
                self._streams.halted.setdefault(run, error)
                return
            if not isinstance(error, FykeError):
                log.exception("run %d failed", run)
            elif not isinstance(error, NotFoundError):
                log.warning("run %d: %s", run, error)
            cause = str(error) if isinstance(error, FykeError) else "see the coordinator's log"
            with contextlib.suppress(FykeError):
                note = runs.set_obstacle if isinstance(error, UnavailableError) else runs.pause
                await self._database.write(note, run, cause)
            await asyncio.sleep(RETRY_SECONDS)

    async def _fire_schedules(self) -> None:
        for job in await self._database.read(jobs.due):
            rules = None
            with contextlib.suppress(NotFoundError):
                rules = await registry_rules(self._peers, job)
            await self._database.write(jobs.fire, job.name, rules)

    async def _show_metrics(self) -> None:
        if exposition.enabled() and time.monotonic() - self._shown_at > 1:
            self._shown_at = time.monotonic()
            ledgers = await self._database.read(reports.latest_ledgers)
            metrics.show_runs([accounts.run for accounts in ledgers])
            metrics.show_schedules(await self._database.read(jobs.overdue))

    async def _stop_all(self, grace_seconds: float) -> None:
        for _, task in self._leaders.values():
            task.cancel()
        for run, task in self._crawls.items():
            if run not in self._loops:
                task.cancel()
        for loop in self._loops.values():
            loop.stop(grace_seconds)
        await asyncio.gather(*self._tasks(), return_exceptions=True)

    async def drain(self, grace_seconds: float) -> None:
        self._draining = True
        await self._stop_all(grace_seconds)
        await self.close()

    async def close(self) -> None:
        if self._main.cancelled():
            return
        for task in (*self._tasks(), self._main):
            task.cancel()
        await asyncio.gather(*self._tasks(), self._main, return_exceptions=True)
        await self._member.leave()
        if self._member_database is not self._database:
            await self._member_database.close()

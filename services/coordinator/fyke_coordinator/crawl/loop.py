"""One run at one coordinator: the loop that commits outcomes in groups and leases more tasks."""

import asyncio
import contextlib
import itertools
import math
import time

from fyke import v1
from fyke.errors import UnavailableError
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke_coordinator import metrics
from fyke_coordinator.crawl import before_commit, jar_versions
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.host_queue import HostQueue
from fyke_coordinator.crawl.login_keeper import LoginKeeper
from fyke_coordinator.crawl.plan import RunPlan
from fyke_coordinator.crawl.queued import QueuedRequest
from fyke_coordinator.crawl.scheduler import RunScheduler
from fyke_coordinator.logic import reuse, verdict
from fyke_coordinator.logic.politeness import HostPause
from fyke_coordinator.logic.reuse import Reuse
from fyke_coordinator.logic.seen_links import SeenLinks
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store import cycle, ledger, runs
from fyke_coordinator.store.commit import FinishedTask
from fyke_coordinator.store.cycle import CycleInput
from fyke_coordinator.store.leasing import LeaseGrant
from fyke_coordinator.store.tasks import Task

# The longest that an outcome waits for its commit, unless commits are slower than a third of it.
COMMIT_SECONDS = 0.05
# Another coordinator's links arrive only through the database.
POLL_SECONDS = 0.1
IDLE_SECONDS = 1.0
# The results in one commit. Larger groups cost less a page, but new links can make them slow, so
# the size doubles only while full groups are quick.
GROUP_BYTES = 1 << 20
MAX_GROUP_BYTES = 4 << 20
QUICK_COMMIT_SECONDS = 0.15
RETRY_SECONDS = 0.5
NO_FETCHER_SECONDS = 5.0
PAUSE_GRACE_SECONDS = 60.0


class CrawlLoop:
    """Repeats a run's cycle: commit the tasks that have finished, and lease more for its scheduler.

    Everything in here can be thrown away: the run's next loop takes back its leases.
    """

    def __init__(
        self,
        database: Database,
        peers: Peers,
        dispatcher: Dispatcher,
        owner: int,
        run: int,
        accounts: v1.Ledger,
        job: v1.Job,
    ) -> None:
        self._database = database
        self._peers = peers
        self._dispatcher = dispatcher
        self._owner = owner
        self._run = run
        self._ledger = accounts
        self._plan = RunPlan(dispatcher, job, accounts)
        self._logins = LoginKeeper(peers, dispatcher, self._plan)
        self._scheduler = RunScheduler(run, dispatcher, self._plan, self._logins, self)
        self._seen = SeenLinks()
        self._finished: list[FinishedTask] = []
        # The size of each one's result, and the bytes of those and their archived pages.
        self._sizes: list[int] = []
        self._uncommitted = 0
        self._group_bytes = GROUP_BYTES
        # The hosts for which the store has more tasks.
        self._backlogged: set[str] = set()
        self._next = CycleInput(owner, release_orphans=True, release_own=True, obstacle="")
        self._noticed: set[str] = set()
        self._work = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._patience = COMMIT_SECONDS
        self._stop_by = math.inf
        self._starved_since = math.inf
        self._closed = False

    def notice(self, sentence: str) -> None:
        if sentence not in self._noticed and len(self._noticed) < ledger.MAX_NOTICES:
            self._noticed.add(sentence)
            self._next.notices.append(sentence)

    def finish(self, finished: FinishedTask, queue: HostQueue | None = None) -> None:
        if self._closed:
            return
        self._finished.append(finished)
        self._sizes.append(size := len(finished.serialized))
        self._charge(size + len(finished.warc))
        if self._work.is_set():
            return
        # A commit is also what brings more tasks, so it cannot wait when those are running out.
        if queue is None or self._is_running_out(queue):
            self._work.set()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._patience, self._work.set)

    def _charge(self, size: int) -> None:
        self._uncommitted += size
        self._dispatcher.fetchers.backlog.add(size)

    def _is_running_out(self, queue: HostQueue) -> bool:
        scheduler = self._scheduler
        return 2 * queue.held <= self._plan.policy.leased_ahead and (
            queue.name in self._backlogged or scheduler.hosts <= 4 or not scheduler.in_flight
        )

    def pause(self, host: str, pause: HostPause) -> None:
        self._next.pauses[host] = max(pause, self._next.pauses.get(host, pause))
        self._work.set()

    def went_idle(self) -> None:
        if self._stop_by < math.inf:
            self._work.set()

    def wake(self, *, members_changed: bool = False) -> None:
        """Run a cycle now, since something in the store has changed."""
        self._next.release_orphans |= members_changed
        self._work.set()

    def stop(self, grace_seconds: float) -> None:
        """Start nothing more, keep what comes back within the grace, and return other leases."""
        self._stop_by = min(self._stop_by, time.monotonic() + grace_seconds)
        self._scheduler.stop()
        self._work.set()

    async def run(self) -> None:
        """Crawl until the crawl has ended, or has been stopped."""
        self._scheduler.open()
        logins = asyncio.create_task(self._logins.keep(self._is_busy, self._use_jar))
        logins.add_done_callback(lambda _: self._work.set())
        jars = asyncio.create_task(jar_versions.follow(self._peers, self._plan))
        try:
            await jar_versions.learn_named(self._peers, self._plan)
            while await self._cycle():
                if logins.done() and not self._next.jar_versions:
                    logins.result()
                await self._wait()
        finally:
            self._closed = True
            self._charge(-self._uncommitted)
            logins.cancel()
            jars.cancel()
            self._plan.withdraw()
            self._scheduler.close()

    def _is_busy(self) -> bool:
        return bool(self._scheduler.in_flight or self._finished)

    def _use_jar(self, jar: str) -> None:
        self._next.jar_versions[jar] = 0

    async def _wait(self) -> None:
        seconds = POLL_SECONDS if self._database.shared else IDLE_SECONDS
        if self._ledger.next_due:
            seconds = min(seconds, self._ledger.next_due - time.time())
        seconds = min(seconds, self._stop_by - time.monotonic())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(max(seconds, 0.005)):
                await self._work.wait()

    async def _cycle(self) -> bool:
        """Commit and lease once. Says whether to go on."""
        self._work.clear()
        if self._timer:
            self._timer.cancel()
        began, stopping = time.monotonic(), self._stop_by < math.inf
        last = stopping and (not self._scheduler.in_flight or began >= self._stop_by)
        self._note_starvation(began)
        this, self._next, self._timer = self._next, CycleInput(self._owner), None
        this.finished, size = self._next_group()
        if behind := bool(self._finished):
            last = False
            self._work.set()
        this.release_own |= last
        this.session_egress = dict(self._plan.routes.pinned)
        await self._prepare(this)
        # With only one more group to commit, the fetchers can be at work while it is committed.
        if not stopping and sum(self._sizes) <= self._group_bytes:
            this.held = self._scheduler.held(began)
        self._ledger, grant = await self._database.write(
            cycle.commit_and_lease, self._run, self._plan.policy, self._seen, this
        )
        self._charge(-size)
        took = time.monotonic() - began
        self._patience = max(COMMIT_SECONDS, 3 * took)
        self._resize_group(took, was_full=behind)
        metrics.count_commit(this.finished, took)
        await self._take_in(grant)
        if self._ledger.run.state == v1.RUN_STATE_PAUSED and not stopping:
            self.stop(PAUSE_GRACE_SECONDS)
        active = self._ledger.run.state in (v1.RUN_STATE_RUNNING, v1.RUN_STATE_PAUSED)
        return active and not last

    def _next_group(self) -> tuple[list[FinishedTask], int]:
        """Take as many finished tasks as fit in one modest transaction, with their bytes."""
        count = 1 + sum(size <= self._group_bytes for size in itertools.accumulate(self._sizes))
        group, self._finished = self._finished[:count], self._finished[count:]
        size, self._sizes = sum(self._sizes[:count]), self._sizes[count:]
        return group, size + sum(len(finished.warc) for finished in group)

    def _resize_group(self, took: float, *, was_full: bool) -> None:
        if took > 2 * QUICK_COMMIT_SECONDS:
            self._group_bytes = GROUP_BYTES
        elif was_full and took < QUICK_COMMIT_SECONDS:
            self._group_bytes = min(2 * self._group_bytes, MAX_GROUP_BYTES)

    async def _prepare(self, this: CycleInput) -> None:
        """Store cookies and read sitemaps. Outcomes cost requests, so wait for a service."""
        waited = False
        while True:
            try:
                this.jar_versions |= await before_commit.store_cookies(self._peers, this.finished)
                await before_commit.read_indexes(
                    self._peers, this.finished, self._ledger.baseline_started
                )
                break
            except UnavailableError as error:
                if time.monotonic() > self._stop_by:
                    raise
                if not waited:
                    await self._database.write(runs.set_obstacle, self._run, str(error))
                waited, this.obstacle = True, ""
                await asyncio.sleep(RETRY_SECONDS)

    async def _take_in(self, grant: LeaseGrant) -> None:
        accounts, plan = self._ledger, self._plan
        if plan.is_outdated_by(accounts):
            plan.adopt(await self._database.read(ledger.job_of, self._run), accounts)
            self._seen = SeenLinks()
            self._scheduler.apply_limits()
        plan.note_jar_versions(accounts.jar_versions)
        plan.routes.pin(accounts.session_egress)
        for task in grant.leased:
            self._queue(task, grant.earlier.get(task.id), grant.archived.get(task.id, b""))
        for host, pause in grant.pauses.items():
            self._scheduler.restore_pause(host, pause)
        self._backlogged = grant.backlogged
        if grant.again:
            self._work.set()
        self._dispatcher.schedule()

    def _queue(self, task: Task, earlier: v1.StoredResult | None, archived: bytes) -> None:
        policy = self._plan.policy
        if policy.replay and not archived:
            self.finish(FinishedTask(task, Verdict(Fate.SKIP, v1.REASON_NOT_ARCHIVED)))
            return
        if earlier:
            now, spec = time.time(), task.frozen.message
            decision = reuse.decide(earlier, task.url, spec, self._ledger, policy, now)
            if decision is not Reuse.NO:
                if decision is Reuse.CONFIRMED:
                    earlier.confirmed_at = now
                earlier.spared, earlier.not_modified = True, False
                judged = verdict.judge(earlier.outcome, spec, 1)
                jar = self._plan.routes.jar_for(task.frozen, earlier.egress)
                result, cookies = earlier.SerializeToString(), earlier.outcome.cookies or ()
                self.finish(FinishedTask(task, judged, result, earlier.egress, jar, cookies))
                return
        self._scheduler.add(QueuedRequest(task, task.frozen, earlier, archived))

    def _note_starvation(self, now: float) -> None:
        starved = self._scheduler.lacks_a_fetcher()
        self._starved_since = min(self._starved_since, now) if starved else math.inf
        obstacle = "no fetcher is running with an egress IP that this job may use"
        if now - self._starved_since > NO_FETCHER_SECONDS:
            self._next.obstacle = obstacle
        elif self._ledger.run.obstacle == obstacle and self._scheduler.in_flight:
            self._next.obstacle = ""

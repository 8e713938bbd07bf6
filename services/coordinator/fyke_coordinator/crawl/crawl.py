"""One run at one coordinator: the loop that commits outcomes in groups and leases more tasks."""

import asyncio
import contextlib
import itertools
import math
import time
from collections import deque

from fyke import v1
from fyke.errors import UnavailableError
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke_coordinator import metrics
from fyke_coordinator.crawl import aftermath
from fyke_coordinator.crawl.dispatch import Dispatcher
from fyke_coordinator.crawl.errand import Errand
from fyke_coordinator.crawl.lane import Lane
from fyke_coordinator.crawl.login import Login, log_in
from fyke_coordinator.crawl.robots_gate import RobotsGate
from fyke_coordinator.crawl.routes import Routes
from fyke_coordinator.logic import access, verdict
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store import ledger, runs, step
from fyke_coordinator.store.commit import Finished
from fyke_coordinator.store.leads import Seen
from fyke_coordinator.store.leasing import Grant, Leased

# The longest that an outcome waits for its commit, unless commits are slower than a third of it.
COMMIT_SECONDS = 0.05
# Another coordinator's links arrive only through the database.
POLL_SECONDS = 0.1
IDLE_SECONDS = 1.0
GROUP_BYTES = 1 << 20
RETRY_SECONDS = 0.5
# An empty lane may be about to get links, and keeps its limits on a shared host meanwhile.
LINGER_SECONDS = 2.0
NO_FETCHER_SECONDS = 5.0
PAUSE_GRACE_SECONDS = 60.0


class Crawl:
    """Everything in here can be thrown away: the next Crawl of the run takes back its leases."""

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
        self._owner = owner
        self.dispatcher = dispatcher
        self.run = run
        self.ledger = accounts
        self.ready: deque[Lane] = deque()
        self.in_flight = 0
        self.jar_versions: dict[str, int] = dict(accounts.jar_versions)
        self.plan_id = 0
        self._lanes: dict[str, Lane] = {}
        self._finished: list[Finished] = []
        self._next = step.Step(owner, release_orphans=True, release_own=True, obstacle="")
        self._noticed: set[str] = set()
        self._work = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._patience = COMMIT_SECONDS
        self._stop_by = math.inf
        self._starved_since = math.inf
        self._closed = False
        self._adopt(job, accounts)
        self.robots = RobotsGate(self.policy)
        self.login = Login(self.policy)

    def _adopt(self, job: v1.Job, accounts: v1.Ledger) -> None:
        self.policy = Policy(job, replay=accounts.run.replay)
        self.routes = Routes(self.policy, accounts, self.dispatcher.fetchers)
        allowed = None if self.policy.replay else access.access_for(job, accounts.origins)
        self.plan = v1.Plan(job=job, access=allowed)
        self._seen = Seen()
        self._forget_plan()
        self.plan_id = next(self.dispatcher.numbers)
        self._plan_version = (accounts.job_version, len(accounts.origins))
        for lane in self._lanes.values():
            lane.apply_limits()

    def _forget_plan(self) -> None:
        for connection in self.dispatcher.fetchers.connections.values():
            connection.forget(self.plan_id)

    def may_send(self) -> bool:
        if not self.login.valid:
            self.login.wanted.set()
            return False
        return self.in_flight < self.policy.connections and self._stop_by == math.inf

    def notice(self, sentence: str) -> None:
        if sentence not in self._noticed and len(self._noticed) < ledger.MAX_NOTICES:
            self._noticed.add(sentence)
            self._next.notices.append(sentence)

    def finish(self, finished: Finished, lane: Lane | None = None) -> None:
        if self._closed:
            return
        self._finished.append(finished)
        low = lane is None or 2 * lane.held <= self.policy.leased_ahead
        # A commit is also what brings more tasks, so it cannot wait when those are running out.
        if low and (lane is None or lane.backlogged or self._is_running_dry()):
            self._work.set()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._patience, self._work.set)

    def _is_running_dry(self) -> bool:
        return len(self._lanes) <= 4 or not self.in_flight

    def landed(self) -> None:
        if self.ready:
            self.dispatcher.schedule()
        if not self.in_flight and self._stop_by < math.inf:
            self._work.set()

    def poke(self, *, members_changed: bool = False) -> None:
        self._next.release_orphans |= members_changed
        self._work.set()

    def stop(self, grace_seconds: float) -> None:
        """Start nothing more, keep what lands within the grace, and return the other leases."""
        self._stop_by = min(self._stop_by, time.monotonic() + grace_seconds)
        self._work.set()

    async def drive(self) -> None:
        """Returns when the crawl has ended, or has been stopped."""
        self.dispatcher.crawls.append(self)
        logins = asyncio.create_task(self._log_in_when_wanted())
        logins.add_done_callback(lambda _: self._work.set())
        try:
            await self._learn_named_jars()
            while await self._step():
                if logins.done() and not self._next.jar_versions:
                    logins.result()
                await self._wait()
        finally:
            self._closed = True
            logins.cancel()
            self.dispatcher.crawls.remove(self)
            self._forget_plan()
            for lane in self._lanes.values():
                lane.close()

    async def _wait(self) -> None:
        seconds = POLL_SECONDS if self._database.shared else IDLE_SECONDS
        if self.ledger.next_due:
            seconds = min(seconds, self.ledger.next_due - time.time())
        seconds = min(seconds, self._stop_by - time.monotonic())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(max(seconds, 0.005)):
                await self._work.wait()

    async def _step(self) -> bool:
        self._work.clear()
        if self._timer:
            self._timer.cancel()
        began, stopping = time.monotonic(), self._stop_by < math.inf
        last = stopping and (not self.in_flight or began >= self._stop_by)
        self._note_starvation(began)
        this, self._next, self._timer = self._next, step.Step(self._owner), None
        this.finished = self._next_group()
        if behind := bool(self._finished):
            last = False
            self._work.set()
        this.release_own |= last
        this.session_egress = dict(self.routes.pinned)
        await self._prepare(this)
        if not (stopping or behind):
            this.held = self._held(began)
        self.ledger, grant = await self._database.write(
            step.take, self.run, self.policy, self._seen, this
        )
        took = time.monotonic() - began
        self._patience = max(COMMIT_SECONDS, 3 * took)
        metrics.count_commit(this.finished, took)
        await self._take_in(grant)
        if self.ledger.run.state == v1.RUN_STATE_PAUSED and not stopping:
            self.stop(PAUSE_GRACE_SECONDS)
        active = self.ledger.run.state in (v1.RUN_STATE_RUNNING, v1.RUN_STATE_PAUSED)
        return active and not last

    def _next_group(self) -> list[Finished]:
        """What has come back, short of making one transaction, and its memory, very large."""
        sizes = itertools.accumulate(finished.size for finished in self._finished)
        count = 1 + sum(size <= GROUP_BYTES for size in sizes)
        group, self._finished = self._finished[:count], self._finished[count:]
        return group

    async def _prepare(self, this: step.Step) -> None:
        """The outcomes are worth waiting for a service that is down: they cost requests."""
        waited = False
        while True:
            try:
                this.jar_versions |= await aftermath.store_cookies(self._peers, this.finished)
                await aftermath.read_indexes(
                    self._peers, this.finished, self.ledger.baseline_started
                )
                break
            except UnavailableError as error:
                if time.monotonic() > self._stop_by:
                    raise
                if not waited:
                    await self._database.write(runs.set_obstacle, self.run, str(error))
                waited, this.obstacle = True, ""
                await asyncio.sleep(RETRY_SECONDS)

    def _held(self, now: float) -> dict[str, int]:
        for name, lane in list(self._lanes.items()):
            if not (lane.queue or lane.lines.in_use) and now - lane.last_active > LINGER_SECONDS:
                self._lanes.pop(name).close()
        return {name: lane.held for name, lane in self._lanes.items()}

    async def _take_in(self, grant: Grant) -> None:
        accounts = self.ledger
        if (accounts.job_version, len(accounts.origins)) != self._plan_version:
            self._adopt(await self._database.read(ledger.job_of, self.run), accounts)
        for jar, version in accounts.jar_versions.items():
            self.jar_versions[jar] = max(version, self.jar_versions.get(jar, 0))
        self.routes.pinned.update(accounts.session_egress)
        for leased in grant.leased:
            self._queue(leased)
        for name, lane in self._lanes.items():
            lane.backlogged = name in grant.backlogged
        if grant.again:
            self._work.set()
        self.dispatcher.schedule()

    def _queue(self, leased: Leased) -> None:
        task, earlier = leased.task, leased.earlier
        if self.policy.replay and not leased.archived:
            self.finish(Finished(task, Verdict(Fate.SKIP, v1.REASON_NOT_ARCHIVED)))
        elif earlier and self._still_stands(leased, earlier):
            earlier.spared, earlier.not_modified = True, False
            judged = verdict.judge(earlier.outcome, task.spec, 1)
            jar = self.routes.jar_for(task.spec, earlier.egress)
            self.finish(Finished(task, judged, earlier, jar, earlier.outcome.cookies))
        else:
            lane = self._lanes.get(task.host)
            if lane is None:
                lane = self._lanes[task.host] = Lane(self, task.host)
            lane.queue.append(Errand(task, earlier, leased.archived))
            if len(lane.queue) == 1:
                lane.wake()

    def _still_stands(self, leased: Leased, earlier: v1.StoredResult) -> bool:
        """Whether the last run's result spares the request."""
        task, outcome = leased.task, earlier.outcome
        if self.ledger.retry_failed:
            return True
        if outcome.status not in (301, 308) and (outcome.redirect or outcome.status >= 300):
            return False
        if task.spec.unchanged:
            if max(earlier.fetched_at, earlier.confirmed_at) < self.ledger.baseline_started:
                return False
            earlier.confirmed_at = time.time()
            return True
        period = 0 if task.spec.kind else self.policy.revisit_seconds(task.url, task.spec.visits)
        return time.time() < earlier.fetched_at + period

    def _note_starvation(self, now: float) -> None:
        starved = not self.in_flight and not self.dispatcher.starved.isdisjoint(
            self._lanes.values()
        )
        self._starved_since = min(self._starved_since, now) if starved else math.inf
        obstacle = "no fetcher is running with an egress IP that this job may use"
        if now - self._starved_since > NO_FETCHER_SECONDS:
            self._next.obstacle = obstacle
        elif self.ledger.run.obstacle == obstacle and self.in_flight:
            self._next.obstacle = ""

    async def _learn_named_jars(self) -> None:
        """A named session may have had cookies before this run."""
        names = {options.session for options in access.all_options(self.policy.job)}
        jars = [v1.JarChanges(session=name) for name in names if name and "{" not in name]
        if jars and not self.policy.replay:
            read = await self._peers.cookies.apply_changes(v1.ApplyChangesRequest(changes=jars))
            self.jar_versions.update(read.versions)

    async def _log_in_when_wanted(self) -> None:
        while await self.login.wanted.wait():
            egress = self.routes.egress_for(v1.TaskSpec(), 0)
            # Even one that is kept for a suspect page, since that page waits for the login.
            serving = [] if egress is None else self.dispatcher.fetchers.serving(egress)
            # Requests in flight could still bring cookies of the session that has ended.
            if egress is None or not serving or self.in_flight or self._finished:
                await asyncio.sleep(0.05)
                continue
            session, fetcher = self.routes.job_session, serving[0].client(self._peers)
            # Noted now, so that the jar ends with the run even if the login fails.
            self._next.jar_versions[session] = 0
            try:
                version = await log_in(self._peers, fetcher, self.plan, session, egress)
            except UnavailableError:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            self.jar_versions[session] = max(version, self.jar_versions.get(session, 0))
            self.login.succeeded()
            self.dispatcher.schedule()

"""One run's leased tasks for one host, and their flights to a fetcher."""

from __future__ import annotations

import asyncio
import itertools
import math
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fyke import v1
from fyke.web.request_options import method_of
from fyke_coordinator.crawl.errand import Errand, probe
from fyke_coordinator.crawl.fetchers import Connection
from fyke_coordinator.crawl.lines import Line, Lines
from fyke_coordinator.logic import verdict
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store.commit import Finished
from fyke_coordinator.store.tasks import Task

if TYPE_CHECKING:
    from fyke_coordinator.crawl.crawl import Crawl

# Most workers that die were killed from outside, so one death proves nothing about a page.
DEATHS_BEFORE_ALONE = 2
DEATHS_BEFORE_FAILING = 4
MAX_LOGINS_FOR_A_PAGE = 3
LONG_WAIT_SECONDS = 20
_RETURNED_PAUSE_SECONDS = 0.2
_DIED = v1.Problem(reason=v1.REASON_POISON)


@dataclass(slots=True)
class Flight:
    lane: Lane
    errand: Errand
    line: Line
    # It waits at the fetcher behind another.
    follows: bool
    started: float
    egress: str
    jar: str
    rules: bytes
    login: int

    def landed(self, outcome: v1.Outcome | None) -> None:
        self.lane.land(self, outcome)


class Lane:
    def __init__(self, crawl: Crawl, name: str) -> None:
        self.name = name
        self.queue: deque[Errand] = deque()
        self.lines = Lines()
        # The store has more for this host.
        self.backlogged = False
        self.last_active = time.monotonic()
        self._crawl = crawl
        # A replay sends no requests, so it takes nothing from the real host's allowance.
        self._slot_name = f"replay {crawl.run} {name}" if crawl.policy.replay else name
        self._host = crawl.dispatcher.join(self._slot_name, self)
        self._ready = False
        self._timer: asyncio.TimerHandle | None = None
        self._reserved: Connection | None = None
        self._turn = 0
        self._returned_since = math.inf
        self._good_page: Task | None = None
        self.apply_limits()

    @property
    def held(self) -> int:
        """Tasks that are leased and not yet requested."""
        return len(self.queue) + self.lines.followers

    def apply_limits(self) -> None:
        policy = self._crawl.policy
        self._host.limit(self._crawl.run, policy.per_host, policy.interval)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._unreserve()
        self.queue.clear()
        self._host.release(self._crawl.run)
        self._crawl.dispatcher.leave(self._slot_name, self)

    def wake(self) -> None:
        if self.queue and not self._ready:
            self._ready = True
            self._crawl.ready.append(self)
            self._crawl.dispatcher.schedule()

    def wake_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(max(seconds, 0.001), self.wake)

    def advance(self, now: float) -> None:
        """Send or settle the first errand. Whatever stops that arranges to wake the lane."""
        self._ready = False
        if not self.queue:
            return
        crawl, host, errand = self._crawl, self._host, self.queue[0]
        if host.given_up(now) and not errand.report_to:
            crawl.notice(f"{self.name} refuses every request, and was given up on as blocked")
            self.settle(Verdict(Fate.FAIL, v1.REASON_BLOCKED, host.last_refusal))
            return
        if not errand.report_to:
            if not crawl.robots.admits(self, errand.task, now):
                return
            host.crawl_delay = crawl.robots.crawl_delay
            if host.blocked and self._good_page and not self.lines.in_use:
                self.queue.appendleft(errand := probe(self._good_page))
        start = host.next_start()
        steady = host.is_steady(now) and not (errand.deaths or errand.report_to)
        if now < start < math.inf:
            self._unreserve()
            self.wake_in(start - now)
            self._notice_wait(host.crawl_delay)
        elif (start <= now or steady) and self._send(errand, now, steady, follows=start > now):
            self.queue.popleft()
            self.wake()

    def settle(self, judged: Verdict) -> None:
        """End the first errand without a request."""
        self._unreserve()
        self._crawl.finish(Finished(self.queue.popleft().task, judged), self)
        self.wake()

    def _notice_wait(self, seconds: float) -> None:
        if seconds > LONG_WAIT_SECONDS:
            self._crawl.notice(f"{self.name} asks for a wait of {seconds:.0f} seconds")

    def _send(self, errand: Errand, now: float, steady: bool, *, follows: bool) -> bool:
        crawl, spec = self._crawl, errand.task.spec
        egress = crawl.routes.egress_for(spec, self._turn)
        connection = None if egress is None else self._connection_for(errand, egress)
        if egress is None or connection is None:
            crawl.dispatcher.starved.add(self)
            return False
        number = next(crawl.dispatcher.numbers)
        if not follows:
            line = self.lines.start(connection, number if steady else 0)
            self._host.start(now)
            crawl.in_flight += 1
        elif behind := self.lines.follow(connection):
            line = behind
        else:
            # Lines on a busier fetcher run out, and start again on this one.
            return False
        self._turn += 1
        egress = egress or connection.instance.egress
        jar = crawl.routes.jar_for(spec, egress)
        rules, login = crawl.policy.rules_digest, crawl.login.generation
        flight = Flight(self, errand, line, follows, now, egress, jar, rules, login)
        task = connection.add(number, flight, crawl.plan_id, crawl.plan)
        task.egress, task.jar, task.line = egress, jar, line.number
        # A session whose name came from a template may be in the store, unknown to this run.
        task.jar_version = crawl.jar_versions.get(jar, 1 if spec.session else 0)
        errand.describe(task)
        if crawl.routes.has_proxy_pool and (session := spec.session or crawl.routes.job_session):
            # The fetcher picks a session's proxy by its name.
            task.request.options.session = session
        return True

    def _connection_for(self, errand: Errand, egress: str) -> Connection | None:
        fetchers = self._crawl.dispatcher.fetchers
        alone, held = errand.deaths >= DEATHS_BEFORE_ALONE, self._reserved
        if held and not (alone and held.reserved and held.serves(egress)):
            self._unreserve()
        if not alone:
            return fetchers.choose(egress)
        connection = self._reserved = self._reserved or fetchers.choose(egress)
        if connection:
            connection.reserved = True
            if not connection.flights:
                self._reserved = None
                return connection
        return None

    def _unreserve(self) -> None:
        """Other lanes may have been waiting for the fetcher that was kept for a suspect page."""
        if self._reserved:
            self._reserved.reserved, self._reserved = False, None
            self._crawl.dispatcher.wake_starved()

    def land(self, flight: Flight, outcome: v1.Outcome | None) -> None:
        crawl, errand, host, now = self._crawl, flight.errand, self._host, time.monotonic()
        self.last_active = now
        if errand.deaths >= DEATHS_BEFORE_ALONE:
            flight.line.connection.reserved = False
        problem = outcome.problem if outcome else _DIED
        answered = problem.reason not in (v1.REASON_POISON, v1.REASON_RETURNED)
        if self.lines.leave(flight.line, answered=answered):
            host.end()
            crawl.in_flight -= 1
        if outcome is None or not answered:
            self._try_again(flight, problem, now)
        else:
            self._returned_since = math.inf
            host.hear(outcome, flight.started, now)
            if outcome.status >= 400:
                self._notice_wait(outcome.retry_after_seconds)
            if host.blocked:
                crawl.notice(f"{self.name} is blocked, and was paused: {host.last_refusal}")
            self._take(flight, outcome)
        for lane in host.lanes:
            lane.wake()
        crawl.landed()

    def _try_again(self, flight: Flight, problem: v1.Problem, now: float) -> None:
        errand = flight.errand
        if problem.reason == v1.REASON_POISON:
            errand.deaths += not errand.report_to
        elif not flight.follows:
            self._host.pause(now + _RETURNED_PAUSE_SECONDS)
            self._returned_since = min(self._returned_since, now)
            if now - self._returned_since > LONG_WAIT_SECONDS:
                self._crawl.notice(f"the fetchers kept giving tasks back: {problem.detail}")
        if errand.deaths < DEATHS_BEFORE_FAILING:
            self._put_back(errand)
        else:
            judged = Verdict(Fate.FAIL, v1.REASON_POISON, "it killed each worker that took it")
            self._crawl.finish(Finished(errand.task, judged), self)

    def _put_back(self, errand: Errand) -> None:
        """First, but for a request for robots.txt, whose answer it may have to wait for."""
        own = itertools.takewhile(lambda each: each.report_to, self.queue)
        self.queue.insert(sum(1 for _ in own), errand)

    def _take(self, flight: Flight, outcome: v1.Outcome) -> None:
        crawl, errand = self._crawl, flight.errand
        if errand.report_to:
            errand.report_to(outcome)
            return
        task, judged = errand.task, None
        if crawl.policy.logs_in and crawl.login.has_ended(outcome):
            # Only a login made after this request was sent can be blamed on it.
            errand.logins += flight.login == crawl.login.generation
            if errand.logins < MAX_LOGINS_FOR_A_PAGE:
                crawl.login.expire(flight.login)
                self._put_back(errand)
                return
            judged = Verdict(Fate.FAIL, v1.REASON_LOGIN, "a new login does not open this page")
        finished = Finished(task, verdict.DONE, jar=flight.jar, warc=outcome.warc)
        if outcome.cookies:
            finished.cookies = list(outcome.cookies)
            # A later run that spares this request needs them, unless their jar outlives this one.
            if task.spec.session or crawl.routes.job_session:
                outcome.ClearField("cookies")
        if finished.warc:
            outcome.ClearField("warc")
        finished.result = errand.result(outcome, flight.rules, flight.egress)
        outcome = finished.result.outcome
        finished.verdict = judged or verdict.judge(outcome, task.spec, crawl.policy.attempts)
        repeatable = not task.spec.kind and method_of(task.spec.request) == "GET"
        if outcome.status == 200 and finished.verdict is verdict.DONE and repeatable:
            self._good_page = task
        crawl.finish(finished, self)

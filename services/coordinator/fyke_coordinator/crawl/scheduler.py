"""Sends one run's leased tasks to fetchers as each host allows, and judges what comes back."""

import functools
import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Protocol

from fyke import v1
from fyke_coordinator.crawl import queued
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.host_queue import HostQueue
from fyke_coordinator.crawl.login_keeper import LoginKeeper
from fyke_coordinator.crawl.pipelines import Pipeline
from fyke_coordinator.crawl.plan import RunPlan
from fyke_coordinator.crawl.queued import QueuedRequest
from fyke_coordinator.crawl.session_checker import SessionChecker
from fyke_coordinator.logic import login, poison, verdict
from fyke_coordinator.logic.politeness import HostPause
from fyke_coordinator.logic.robots_gate import RobotsDecision, RobotsGate
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store.commit import FinishedTask

LONG_WAIT_SECONDS = 20
# An empty queue may be about to get links, and keeps its limits on a shared host meanwhile.
LINGER_SECONDS = 2.0
# How long a run that shares a host has to take its turn, before another may.
TURN_SECONDS = 0.2
_DIED = v1.Problem(reason=v1.REASON_POISON)


class SchedulerListener(Protocol):
    """Takes what a scheduler has to report."""

    def finish(self, finished: FinishedTask, queue: HostQueue) -> None:
        """Take a task that is ready to be committed."""

    def notice(self, sentence: str) -> None:
        """Take something that the user should be told."""

    def pause(self, host: str, pause: HostPause) -> None:
        """Take a pause that a host asked for, so that it outlives this process."""

    def went_idle(self) -> None:
        """Note that the last request in flight has come back."""


@dataclass(slots=True)
class InFlightRequest:
    """A request that a fetcher has been given, with the conditions under which it was sent."""

    queue: HostQueue
    request: QueuedRequest
    pipeline: Pipeline
    # It waits at the fetcher behind another.
    follows: bool
    started: float
    egress: str
    jar: str
    rules: bytes
    login: int


class RunScheduler:
    """Holds one run's host queues, and counts its requests in flight."""

    def __init__(
        self,
        run: int,
        dispatcher: Dispatcher,
        plan: RunPlan,
        logins: LoginKeeper,
        listener: SchedulerListener,
    ) -> None:
        self._run = run
        self._dispatcher = dispatcher
        self._plan = plan
        self._logins = logins
        self._listener = listener
        self._sessions = SessionChecker(plan, logins.state)
        self._robots = RobotsGate(plan.policy)
        self._queues: dict[str, HostQueue] = {}
        self._ready: deque[HostQueue] = deque()
        self._stopped = False
        self.in_flight = 0

    @property
    def hosts(self) -> int:
        return len(self._queues)

    def open(self) -> None:
        self._dispatcher.add_run(self._take_turn)

    def stop(self) -> None:
        """Send nothing more."""
        self._stopped = True

    def close(self) -> None:
        self._dispatcher.remove_run(self._take_turn)
        for queue in self._queues.values():
            self._close_queue(queue)

    def add(self, request: QueuedRequest) -> None:
        host = request.task.host
        queue = self._queues.get(host)
        if queue is None:
            queue = self._dispatcher.open_queue(host, self._slot_name(host), self._on_ready)
            self._queues[host] = queue
            self._limit(queue)
        queue.append(request)

    def restore_pause(self, host: str, pause: HostPause) -> None:
        """Obey a pause that a host asked of an earlier process, or of another coordinator."""
        if queue := self._queues.get(host):
            queue.slot.obey(pause, time.monotonic())
            self._notice_wait(queue, 0 if pause.refusal else pause.seconds)

    def apply_limits(self) -> None:
        """Give each host's slot the limits of the job as it is now."""
        for queue in self._queues.values():
            self._limit(queue)

    def held(self, now: float) -> dict[str, int]:
        """Close the idle queues, and count the others' tasks that are not yet requested."""
        for name, queue in list(self._queues.items()):
            if queue.idle_seconds(now) > LINGER_SECONDS:
                self._close_queue(self._queues.pop(name))
        return {name: queue.held for name, queue in self._queues.items()}

    def lacks_a_fetcher(self) -> bool:
        return not self.in_flight and self._dispatcher.any_waits_for_fetcher(self._queues.values())

    def _limit(self, queue: HostQueue) -> None:
        policy = self._plan.policy
        queue.slot.limit(self._run, policy.per_host, policy.interval)

    def _slot_name(self, host: str) -> str:
        # A replay sends no requests, so it takes nothing from the real host's allowance.
        return f"replay {self._run} {host}" if self._plan.policy.replay else host

    def _close_queue(self, queue: HostQueue) -> None:
        queue.slot.release(self._run)
        self._dispatcher.close_queue(queue, self._slot_name(queue.name))

    def _on_ready(self, queue: HostQueue) -> None:
        self._ready.append(queue)
        self._dispatcher.schedule()

    def _take_turn(self, now: float) -> None:
        ready, connections = self._ready, self._plan.policy.connections
        if ready and not self._logins.state.valid:
            self._logins.request_login()
            return
        while ready and self.in_flight < connections and not self._stopped:
            # Each queue may take its share of the free connections before the next one's turn.
            share = math.ceil((connections - self.in_flight) / len(ready))
            queue = ready.popleft()
            queue.take_turn()
            steady = queue.slot.is_steady(now)
            for _ in range(share):
                if not self._advance(queue, now, steady):
                    break

    def _advance(self, queue: HostQueue, now: float, steady: bool) -> bool:
        """Send or end the queue's first request, and say whether the next may follow at once.

        Whatever stops that will wake the queue again.
        """
        request, slot = queue.first(), queue.slot
        if request is None:
            return False
        if not request.report_to:
            if self._sessions.is_checking(queue):
                return False
            if slot.given_up(now):
                notice = f"{queue.name} refuses every request, and was given up on as blocked"
                self._listener.notice(notice)
                self._end_first(queue, Verdict(Fate.FAIL, v1.REASON_BLOCKED, slot.last_refusal))
                return False
            decision = self._robots.decide(request.task.url, now)
            if not decision.allowed:
                self._obey(decision, queue, request)
                return False
            if decision.crawl_delay or slot.crawl_delay:
                slot.obey_crawl_delay(self._run, decision.crawl_delay)
            if not steady and slot.blocked and queue.good_page and not queue.in_flight:
                queue.put_first(request := queued.probe(queue.good_page))
        start = slot.next_start()
        steady = steady and not (request.deaths or request.report_to or slot.crawl_delay)
        if now < start < math.inf:
            queue.reservation.cancel()
            queue.wait_for_gap(start - now)
            self._notice_wait(queue, slot.crawl_delay)
        elif start <= now < start + TURN_SECONDS and self._dispatcher.is_anothers_turn(queue):
            queue.wait_for_gap(TURN_SECONDS / 10)
        elif start <= now or steady:
            # A host that is not steady may be shared with other runs, which take turns at it.
            return self._send(queue, request, now, steady, follows=start > now) and steady
        return False

    def _obey(self, decision: RobotsDecision, queue: HostQueue, request: QueuedRequest) -> None:
        if decision.refusal:
            self._end_first(queue, decision.refusal)
        elif url := decision.fetch:

            def learn(outcome: v1.Outcome) -> None:
                self._robots.learn(url, outcome, time.monotonic())

            queue.put_first(queued.robots_request(url, request.task, learn))
            queue.wake()
        elif decision.retry_in:
            queue.wake_in(decision.retry_in)

    def _end_first(self, queue: HostQueue, judged: Verdict) -> None:
        """End the queue's first task without a request."""
        queue.reservation.cancel()
        self._listener.finish(FinishedTask(queue.pop().task, judged), queue)

    def _notice_wait(self, queue: HostQueue, seconds: float) -> None:
        if seconds > LONG_WAIT_SECONDS:
            self._listener.notice(f"{queue.name} asks for a wait of {seconds:.0f} seconds")

    def _send(
        self, queue: HostQueue, request: QueuedRequest, now: float, steady: bool, *, follows: bool
    ) -> bool:
        plan, spec = self._plan, request.spec
        egress = plan.routes.egress_for(spec, queue.sent)
        alone = poison.runs_alone(request.deaths)
        fetcher = None if egress is None else queue.reservation.choose(egress, alone=alone)
        if fetcher is None:
            self._dispatcher.wait_for_fetcher(queue)
            return False
        number = self._dispatcher.next_number()
        if not follows:
            pipeline = queue.start(fetcher, number if steady else 0, now)
            self.in_flight += 1
        elif behind := queue.follow(fetcher):
            pipeline = behind
        else:
            # Pipelines on a busier fetcher run out, and start again on this one.
            return False
        egress = egress or fetcher.instance.egress
        jar = plan.routes.jar_for(spec, egress)
        rules, logged_in = plan.policy.rules_digest, self._logins.state.generation
        sent = InFlightRequest(
            queue, request, pipeline, follows, now, egress, jar, rules, logged_in
        )
        task = plan.add_task(fetcher, number, request, jar, functools.partial(self._receive, sent))
        task.egress, task.line = egress, pipeline.number
        queue.pop()
        return True

    def _receive(self, sent: InFlightRequest, outcome: v1.Outcome | None) -> None:
        queue, slot, now = sent.queue, sent.queue.slot, time.monotonic()
        if poison.runs_alone(sent.request.deaths):
            sent.pipeline.fetcher.release()
        problem = outcome.problem if outcome else _DIED
        answered = problem.reason not in (v1.REASON_POISON, v1.REASON_RETURNED)
        if queue.end(sent.pipeline, now, answered=answered):
            self.in_flight -= 1
        if outcome is None or not answered:
            self._try_again(sent, problem, now)
        else:
            pause = slot.hear(outcome, sent.started, now)
            if pause and not self._plan.policy.replay:
                self._listener.pause(queue.name, pause)
            if outcome.status >= 400:
                self._notice_wait(queue, outcome.retry_after_seconds)
            if slot.blocked:
                self._listener.notice(
                    f"{queue.name} is blocked, and was paused: {slot.last_refusal}"
                )
            for hint in outcome.hints or ():
                self._listener.notice(hint)
            self._judge(sent, outcome)
        self._dispatcher.wake_queues_of(slot)
        if not self.in_flight:
            self._listener.went_idle()

    def _try_again(self, sent: InFlightRequest, problem: v1.Problem, now: float) -> None:
        """Queue a request that got no answer again, unless it keeps killing workers."""
        queue, request = sent.queue, sent.request
        if problem.reason == v1.REASON_POISON:
            request.note_death()
        elif not sent.follows and queue.note_returned(now) > LONG_WAIT_SECONDS:
            self._listener.notice(f"the fetchers kept giving tasks back: {problem.detail}")
        if failure := poison.verdict_after(request.deaths):
            self._listener.finish(FinishedTask(request.task, failure), queue)
        else:
            queue.put_back(request)

    def _judge(self, sent: InFlightRequest, outcome: v1.Outcome) -> None:
        queue, request, policy = sent.queue, sent.request, self._plan.policy
        if request.report_to:
            # The default rate is Fyke's own courtesy, and robots.txt is no load on a site.
            if request.spec.kind == v1.TASK_KIND_ROBOTS and not policy.states_rate:
                queue.slot.waive_interval(sent.started)
            request.report_to(outcome)
            return
        pages = self._logins.state.pages
        if policy.logs_in and login.has_ended(outcome, policy, pages):
            spec = request.spec.message
            if request.task.url in pages and not (spec.start or spec.chain or outcome.redirect):
                self._listener.finish(FinishedTask(request.task, login.THE_LOGIN_PAGE), queue)
                return
            fail = functools.partial(self._finish, sent, outcome)
            self._sessions.examine(queue, request, sent.login, outcome, fail)
            return
        if request.logins:
            self._logins.state.note_opened()
        self._finish(sent, outcome, None)

    def _finish(self, sent: InFlightRequest, outcome: v1.Outcome, judged: Verdict | None) -> None:
        queue, request, policy = sent.queue, sent.request, self._plan.policy
        task, spec = request.task, request.spec
        finished = FinishedTask(task, verdict.DONE, b"", sent.egress, sent.jar, (), outcome.warc)
        if outcome.cookies:
            finished.cookies = self._plan.to_store(sent.jar, outcome.cookies)
            # A later run that spares this request needs them, unless their jar outlives this one.
            if spec.session or self._plan.routes.job_session:
                outcome.ClearField("cookies")
        if finished.warc:
            outcome.ClearField("warc")
        result = request.result(outcome, sent.rules, sent.egress)
        finished.serialized = result.SerializeToString()
        if earlier := request.earlier:
            outcome = result.outcome
            finished.as_before = earlier.outcome.extractions == outcome.extractions
        finished.verdict = judged or verdict.judge(outcome, spec.message, policy.attempts)
        if finished.verdict is verdict.DONE:
            queue.note_success(request, outcome)
        self._listener.finish(finished, queue)

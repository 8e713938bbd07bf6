"""Holds each origin's tasks until its robots.txt is known, and stops those that it forbids."""

from __future__ import annotations

import functools
import math
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fyke import v1
from fyke.web import weburl
from fyke_coordinator.crawl.errand import Errand
from fyke_coordinator.logic import verdict
from fyke_coordinator.logic.robots import Robots
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store.tasks import Task

if TYPE_CHECKING:
    from fyke_coordinator.crawl.lane import Lane
    from fyke_coordinator.logic.policy import Policy

ORIGINS_REMEMBERED = 30_000
FRESH_SECONDS = 24 * 3600
# An origin whose robots.txt could not be had fails its URLs at once for this long.
UNAVAILABLE_SECONDS = 60
MIN_ATTEMPTS = 3


@dataclass(slots=True)
class _Origin:
    robots: Robots | None = None
    failure: Verdict | None = None
    # On the steady clock: when to ask, or to ask again.
    ask_at: float = -math.inf
    asking: bool = False
    failures: int = 0


class RobotsGate:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._origins: OrderedDict[str, _Origin] = OrderedDict()
        # Of the origin that was last admitted.
        self.crawl_delay = 0.0

    def admits(self, lane: Lane, task: Task, now: float) -> bool:
        """Whether the lane's first task may go. If not, it is settled or the lane is woken."""
        if not self._policy.obeys_robots:
            return True
        name = weburl.origin_of(task.url)
        origin = self._origins.get(name) or self._remember(name)
        if origin.asking:
            return False
        if now >= origin.ask_at:
            self._ask(lane, task, name, origin)
        elif origin.robots:
            self.crawl_delay = origin.robots.crawl_delay
            line = origin.robots.forbidding_line(task.url)
            if line is None:
                return True
            lane.settle(Verdict(Fate.SKIP, v1.REASON_ROBOTS, f"{name}/robots.txt {line}"))
        elif origin.failure:
            lane.settle(origin.failure)
        else:
            lane.wake_in(origin.ask_at - now)
        return False

    def _remember(self, name: str) -> _Origin:
        if len(self._origins) >= ORIGINS_REMEMBERED:
            self._origins.popitem(last=False)
        origin = self._origins[name] = _Origin()
        return origin

    def _ask(self, lane: Lane, task: Task, name: str, origin: _Origin) -> None:
        origin.asking, origin.failure = True, None
        spec = v1.TaskSpec(kind=v1.TASK_KIND_ROBOTS, session=task.spec.session)
        # It leaves by the same way, and under the same name, as the request that it is for.
        if task.spec.request.HasField("options"):
            spec.request.options.CopyFrom(task.spec.request.options)
        asking = Task(0, b"", task.host, f"{name}/robots.txt", spec=spec)
        lane.queue.appendleft(Errand(asking, report_to=functools.partial(self._learn, origin)))
        lane.wake()

    def _learn(self, origin: _Origin, outcome: v1.Outcome) -> None:
        now, reason = time.monotonic(), outcome.problem.reason
        origin.asking = False
        passing = verdict.is_passing(outcome)
        if not passing and reason in (v1.REASON_UNSPECIFIED, v1.REASON_TOO_MANY_REDIRECTS):
            origin.robots = Robots(outcome.body if 200 <= outcome.status < 300 else b"")
            origin.ask_at, origin.failures = now + FRESH_SECONDS, 0
            return
        origin.failures += 1
        if passing and origin.failures < max(self._policy.attempts, MIN_ATTEMPTS):
            origin.ask_at = now + verdict.backoff(origin.failures)
            return
        # A copy from earlier in the run stays in force.
        detail = verdict.describe(outcome)
        origin.failure = Verdict(Fate.FAIL, reason, detail)
        if not reason:
            origin.failure = Verdict(
                Fate.FAIL, v1.REASON_ROBOTS_UNAVAILABLE, f"robots.txt: {detail}"
            )
        origin.ask_at, origin.failures = now + UNAVAILABLE_SECONDS, 0

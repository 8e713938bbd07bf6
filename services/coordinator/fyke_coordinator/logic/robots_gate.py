"""Decides from each origin's robots.txt whether a URL may be requested, and when to read it."""

import math
from collections import OrderedDict
from dataclasses import dataclass
from typing import NamedTuple

from fyke import v1
from fyke.web import weburl
from fyke.web.robots import Robots
from fyke_coordinator.logic import verdict
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.verdict import Fate, Verdict

ORIGINS_REMEMBERED = 30_000
FRESH_SECONDS = 24 * 3600
# An origin whose robots.txt could not be had fails its URLs at once for this long.
UNAVAILABLE_SECONDS = 60
MIN_ATTEMPTS = 3


class RobotsDecision(NamedTuple):
    """What to do with a URL. With nothing set: wait for the robots.txt that was asked for."""

    allowed: bool = False
    crawl_delay: float = 0.0
    # End its task with this.
    refusal: Verdict | None = None
    # Request this robots.txt first, and give the outcome to `RobotsGate.learn`.
    fetch: str = ""
    # Ask the gate again after this many seconds.
    retry_in: float = 0.0


_ALLOWED = RobotsDecision(allowed=True)


@dataclass(slots=True)
class _Origin:
    robots: Robots | None = None
    allowed: RobotsDecision = _ALLOWED
    failure: Verdict | None = None
    # When to ask, or to ask again.
    ask_at: float = -math.inf
    asking: bool = False
    failures: int = 0


class RobotsGate:
    """One run's knowledge of each origin's robots.txt. Times are seconds on any steady clock."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._origins: OrderedDict[str, _Origin] = OrderedDict()

    def decide(self, url: str, now: float) -> RobotsDecision:
        if not self._policy.obeys_robots:
            return _ALLOWED
        name = weburl.origin_of(url)
        origin = self._origins.get(name) or self._remember(name)
        if origin.asking:
            return RobotsDecision()
        if now >= origin.ask_at:
            origin.asking, origin.failure = True, None
            return RobotsDecision(fetch=f"{name}/robots.txt")
        if origin.robots:
            line = origin.robots.forbidding_line(url.partition("#")[0])
            if line is None:
                return origin.allowed
            forbidden = Verdict(Fate.SKIP, v1.REASON_ROBOTS, f"{name}/robots.txt {line}")
            return RobotsDecision(refusal=forbidden)
        if origin.failure:
            return RobotsDecision(refusal=origin.failure)
        return RobotsDecision(retry_in=origin.ask_at - now)

    def _remember(self, name: str) -> _Origin:
        if len(self._origins) >= ORIGINS_REMEMBERED:
            self._origins.popitem(last=False)
        origin = self._origins[name] = _Origin()
        return origin

    def learn(self, url: str, outcome: v1.Outcome, now: float) -> None:
        """Take in the answer to a request for the robots.txt at `url`."""
        name, reason = weburl.origin_of(url), outcome.problem.reason
        origin = self._origins.get(name) or self._remember(name)
        origin.asking = False
        passing = verdict.is_passing(outcome)
        if not passing and reason in (v1.REASON_UNSPECIFIED, v1.REASON_TOO_MANY_REDIRECTS):
            origin.robots = Robots(outcome.body if 200 <= outcome.status < 300 else b"")
            origin.allowed = RobotsDecision(allowed=True, crawl_delay=origin.robots.crawl_delay)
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

"""When a page's result from the last run makes a new request needless."""

import enum

from fyke import v1
from fyke_coordinator.logic.policy import Policy


class Reuse(enum.Enum):
    """Whether an earlier result may be used again, and why."""

    NO = enum.auto()
    # It is within its rule's `revisit` period, or the run retries only failures.
    FRESH = enum.auto()
    # A sitemap or feed says that the page has not changed.
    CONFIRMED = enum.auto()


def decide(
    earlier: v1.StoredResult,
    url: str,
    spec: v1.TaskSpec,
    ledger: v1.Ledger,
    policy: Policy,
    now: float,
) -> Reuse:
    outcome = earlier.outcome
    if ledger.retry_failed:
        gave_little = not outcome.extractions or outcome.extractions[0].HasField("signs")
        return Reuse.NO if ledger.retried_is_doubted and gave_little else Reuse.FRESH
    if spec.gone_check or outcome.problem.reason:
        return Reuse.NO
    if outcome.status not in (301, 308) and (outcome.redirect or outcome.status >= 300):
        return Reuse.NO
    if spec.unchanged:
        known_at = max(earlier.fetched_at, earlier.confirmed_at)
        return Reuse.NO if known_at < ledger.baseline_started else Reuse.CONFIRMED
    period = 0 if spec.kind else policy.revisit_seconds(url, spec.visits)
    # A page from the future was fetched under a fast clock, so its age is not known.
    return Reuse.FRESH if 0 <= now - earlier.fetched_at < period else Reuse.NO


def start_of(baseline: v1.Ledger, now: float) -> int:
    """When the baseline began by its sites' clocks, for `since: last_run`. 0 if that is unknown."""
    started = baseline.run.started.seconds - baseline.clock_ahead_seconds
    return started if started <= now else 0

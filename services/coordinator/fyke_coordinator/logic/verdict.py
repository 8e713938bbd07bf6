"""What a fetcher's outcome means for its task."""

import enum
from http import HTTPStatus
from typing import NamedTuple

from fyke import v1
from fyke_coordinator.logic.politeness import MAX_RETRY_AFTER_SECONDS

MAX_REDIRECTS = 20
# Being told to slow down is no fault of the page, so it gets more tries.
THROTTLED_ATTEMPTS = 10
MAX_BACKOFF_SECONDS = 60.0

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_PASSING_PROBLEMS = frozenset(
    {
        v1.REASON_DNS,
        v1.REASON_CONNECTION,
        v1.REASON_TIMEOUT,
        v1.REASON_PROXY,
        v1.REASON_BROKEN_REPLY,
        v1.REASON_BAD_PAGE,
        v1.REASON_RENDER,
        v1.REASON_ACTION,
        v1.REASON_SUSPECT,
    }
)


class Fate(enum.IntEnum):
    """What becomes of a task after a request."""

    DONE = enum.auto()
    RETRY = enum.auto()
    FAIL = enum.auto()
    SKIP = enum.auto()


class Verdict(NamedTuple):
    """A task's fate, with the reason for it."""

    fate: Fate
    reason: v1.Reason.ValueType = v1.REASON_UNSPECIFIED
    detail: str = ""
    # Seconds before a retry.
    delay: float = 0


DONE = Verdict(Fate.DONE)


def backoff(failures: int) -> float:
    return min(0.5 * 3.0 ** min(failures - 1, 8), MAX_BACKOFF_SECONDS)


def is_passing(outcome: v1.Outcome) -> bool:
    """Whether trying again could give something else."""
    if outcome.problem.reason:
        return outcome.problem.reason in _PASSING_PROBLEMS
    return outcome.status in (408, 425, 429) or (outcome.status >= 500 and outcome.status != 501)


def is_passing_reply(response: v1.FetchResponse) -> bool:
    """`is_passing`, for the reply to a request that was made outside the frontier."""
    return is_passing(v1.Outcome(status=response.page.status, problem=response.problem))


def describe(outcome: v1.Outcome) -> str:
    status = outcome.status
    return outcome.problem.detail or f"HTTP {status} {_PHRASES.get(status, '')}".rstrip()


def judge(outcome: v1.Outcome, spec: v1.TaskSpec, attempts: int) -> Verdict:
    status, reason = outcome.status, outcome.problem.reason
    if not reason:
        if outcome.redirect:
            if len(spec.chain) < MAX_REDIRECTS:
                return DONE
            detail = f"more than {MAX_REDIRECTS} redirects"
            return Verdict(Fate.FAIL, v1.REASON_TOO_MANY_REDIRECTS, detail)
        if 200 <= status < 300:
            return DONE
        if status in (404, 410):
            fate = Fate.FAIL if spec.written else Fate.DONE
            return Verdict(fate, v1.REASON_NOT_FOUND, describe(outcome))
    elif reason == v1.REASON_NOT_FOUND:
        return Verdict(Fate.FAIL if spec.written else Fate.DONE, reason, describe(outcome))
    elif reason == v1.REASON_MEDIA_TYPE:
        return Verdict(Fate.SKIP, reason, describe(outcome))
    if attempts > 1 and (status == 429 or outcome.retry_after_seconds):
        attempts = max(attempts, THROTTLED_ATTEMPTS)
    failures = len(spec.attempts) + 1
    reason = reason or v1.REASON_HTTP_STATUS
    if outcome.retry_after_seconds > MAX_RETRY_AFTER_SECONDS:
        wait = f"Retry-After {outcome.retry_after_seconds:.0f} seconds"
        return Verdict(Fate.FAIL, reason, f"{describe(outcome)}, {wait}")
    if is_passing(outcome) and failures < attempts:
        # The host's own pause covers the rest of a longer Retry-After.
        delay = min(outcome.retry_after_seconds, MAX_BACKOFF_SECONDS) or backoff(failures)
        return Verdict(Fate.RETRY, reason, describe(outcome), delay)
    return Verdict(Fate.FAIL, reason, describe(outcome))


def on_suspicion(suspicion: str, spec: v1.TaskSpec, attempts: int) -> Verdict:
    """The verdict on a suspect page, which is tried as often as any other that fails."""
    failures = len(spec.attempts) + 1
    fate = Fate.RETRY if failures < attempts else Fate.FAIL
    return Verdict(fate, v1.REASON_SUSPECT, suspicion, backoff(failures))

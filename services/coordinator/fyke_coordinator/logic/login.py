"""When a job's session has ended, and whether to log in again."""

import enum
import math

from fyke import v1
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.verdict import Fate, Verdict

MAX_LOGINS_FOR_A_PAGE = 3
# After this many logins in a row that opened no page, the next waits, since an account can lock.
MAX_FUTILE_LOGINS = 2
FUTILE_LOGIN_SECONDS = 300

FORBIDDEN = Verdict(Fate.FAIL, v1.REASON_LOGIN, "the session is good, but does not open this page")
_NOT_OPENED = Verdict(Fate.FAIL, v1.REASON_LOGIN, "a new login does not open this page")


class Session(enum.Enum):
    """What a second request for a page that the session had opened says about it."""

    ENDED = enum.auto()
    GOOD = enum.auto()
    # There is no such page, it is open to all, or it did not answer.
    UNKNOWN = enum.auto()


def has_ended(outcome: v1.Outcome, policy: Policy) -> bool:
    """Whether the reply is one of the signs that the session has ended."""
    return (
        outcome.problem.reason == v1.REASON_LOGIN
        or outcome.status in policy.job.login.expired_statuses
        or (bool(outcome.redirect) and policy.is_login_page(outcome.redirect))
    )


def is_open(outcome: v1.Outcome) -> bool:
    return 200 <= outcome.status < 300 and not (outcome.problem.reason or outcome.redirect)


def is_closed(outcome: v1.Outcome, policy: Policy) -> bool:
    """Whether the reply to a request with no cookies shows that its page needs the login."""
    return has_ended(outcome, policy) or outcome.status in (401, 403, 404) or bool(outcome.redirect)


class LoginState:
    """Whether a run is logged in. Logins are numbered, and each request notes the latest."""

    def __init__(self, *, needed: bool) -> None:
        self.generation = 0
        self.valid = not needed
        self._futile = 0
        self._expired_at = -math.inf

    def verdict_for(self, logins: int, session: Session, now: float) -> Verdict | None:
        """The failure of a page that this many logins did not open, or None to log in again."""
        in_vain = (
            session is Session.UNKNOWN
            and self.valid
            and self._futile >= MAX_FUTILE_LOGINS
            and now < self._expired_at + FUTILE_LOGIN_SECONDS
        )
        return _NOT_OPENED if in_vain or logins >= MAX_LOGINS_FOR_A_PAGE else None

    def note_opened(self) -> None:
        """A page that had asked for a login has opened after one."""
        self._futile = 0

    def expire(self, generation: int, now: float) -> None:
        """End the session, unless the request that says so was sent before the latest login."""
        if generation == self.generation and self.valid:
            self.valid, self._expired_at = False, now
            self._futile += 1

    def succeeded(self) -> None:
        self.generation += 1
        self.valid = True

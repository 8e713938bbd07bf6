"""When a job's session has ended, and whether to log in again."""

from fyke import v1
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.verdict import Fate, Verdict

MAX_LOGINS_FOR_A_PAGE = 3


def has_ended(outcome: v1.Outcome, policy: Policy) -> bool:
    """Whether the reply is one of the signs that the session has ended."""
    return (
        outcome.problem.reason == v1.REASON_LOGIN
        or outcome.status in policy.job.login.expired_statuses
        or (bool(outcome.redirect) and policy.is_login_page(outcome.redirect))
    )


def verdict_after(logins: int) -> Verdict | None:
    """The failure of a page that this many logins did not open, or None to log in again."""
    if logins < MAX_LOGINS_FOR_A_PAGE:
        return None
    return Verdict(Fate.FAIL, v1.REASON_LOGIN, "a new login does not open this page")


class LoginState:
    """Whether a run is logged in. Logins are numbered, and each request notes the latest."""

    def __init__(self, *, needed: bool) -> None:
        self.generation = 0
        self.valid = not needed

    def expire(self, generation: int) -> None:
        """End the session, unless the request that says so was sent before the latest login."""
        if generation == self.generation:
            self.valid = False

    def succeeded(self) -> None:
        self.generation += 1
        self.valid = True

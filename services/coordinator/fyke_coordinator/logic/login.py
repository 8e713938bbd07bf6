"""When a job's session has ended, and whether to log in again."""

import enum
import math
import re
from urllib.parse import parse_qsl

from fyke import v1
from fyke.web import weburl
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.verdict import Fate, Verdict

MAX_LOGINS_FOR_A_PAGE = 3
# After this many logins in a row that opened no page, the next waits, since an account can lock.
MAX_FUTILE_LOGINS = 2
FUTILE_LOGIN_SECONDS = 300

FORBIDDEN = Verdict(Fate.FAIL, v1.REASON_LOGIN, "the session is good, but does not open this page")
THE_LOGIN_PAGE = Verdict(Fate.SKIP, v1.REASON_LOGIN, "it is the login's own page")
_RETURN_TO = re.compile(r"next|ret|redir|back|continue|dest|goto|from|.*(url|uri|to|token)$", re.I)


class Session(enum.Enum):
    """What a second request for a page that the session had opened says about it."""

    ENDED = enum.auto()
    GOOD = enum.auto()
    # There is no such page, it is open to all, or it did not answer.
    UNKNOWN = enum.auto()


class LoginPages:
    """The URLs that a login has sent its credentials to, or read their form from."""

    def __init__(self) -> None:
        self._known: set[tuple[str, frozenset[tuple[str, str]]]] = set()
        # What the pages of the latest login say about why it may have failed, to end a message.
        self.clues = ""

    def add(self, url: str) -> None:
        address, _, query = url.partition("?")
        # A parameter may name the page, as in index.php?page=login, or only where to go afterwards.
        naming = frozenset(pair for pair in parse_qsl(query) if not _RETURN_TO.match(pair[0]))
        # Many pages redirect to the front page, even if it has the form.
        if url and (naming or address != weburl.origin_of(url) + "/"):
            self._known.add((address.rstrip("/"), naming))

    def __contains__(self, url: str) -> bool:
        address, _, query = url.partition("?")
        return any(
            address.rstrip("/") == known and naming.issubset(parse_qsl(query))
            for known, naming in self._known
        )


def has_ended(outcome: v1.Outcome, policy: Policy, pages: LoginPages) -> bool:
    """Whether the reply is one of the signs that the session has ended."""
    login, target = policy.job.login, outcome.redirect
    if outcome.problem.reason == v1.REASON_LOGIN or outcome.status in login.expired_statuses:
        return True
    if target and (policy.is_login_page(target) or target in pages):
        return True
    if login.expired_statuses or login.expired_urls or login.expired_when:
        return False
    return outcome.status == 401 or weburl.is_login_address(target)


def is_open(outcome: v1.Outcome) -> bool:
    return 200 <= outcome.status < 300 and not (outcome.problem.reason or outcome.redirect)


def is_closed(outcome: v1.Outcome, policy: Policy) -> bool:
    """Whether the reply to a request with no cookies shows that its page needs the login."""
    refused = outcome.status in (401, 403, 404, *policy.job.login.expired_statuses)
    return refused or bool(outcome.redirect) or outcome.problem.reason == v1.REASON_LOGIN


class LoginState:
    """Whether a run is logged in. Logins are numbered, and each request notes the latest."""

    def __init__(self, *, needed: bool) -> None:
        self.generation = 0
        self.valid = not needed
        self.pages = LoginPages()
        self._futile = 0
        self._expired_at = -math.inf

    @property
    def may_log_in_afresh(self) -> bool:
        """Whether a page that wants a fresher login than a good session's may have one.

        Some sites ask again for some pages. After one login that opens nothing, none is made.
        """
        return not (self.valid and self._futile)

    def verdict_for(self, logins: int, session: Session, now: float) -> Verdict | None:
        """The failure of a page that this many logins did not open, or None to log in again."""
        in_vain = (
            session is Session.UNKNOWN
            and self.valid
            and self._futile >= MAX_FUTILE_LOGINS
            and now < self._expired_at + FUTILE_LOGIN_SECONDS
        )
        if not in_vain and logins < MAX_LOGINS_FOR_A_PAGE:
            return None
        detail = f"a new login does not open this page{self.pages.clues}"
        return Verdict(Fate.FAIL, v1.REASON_LOGIN, detail)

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

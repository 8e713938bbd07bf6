"""Tells a session that has ended from a page that the session may not see."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from fyke import v1
from fyke_coordinator.crawl import queued
from fyke_coordinator.crawl.host_queue import HostQueue
from fyke_coordinator.crawl.plan import RunPlan
from fyke_coordinator.crawl.queued import QueuedRequest
from fyke_coordinator.logic import login
from fyke_coordinator.logic.login import LoginState, Session
from fyke_coordinator.logic.verdict import Verdict
from fyke_coordinator.store.tasks import Task


class _RefusedPage(NamedTuple):
    request: QueuedRequest
    # The login under which it was sent.
    generation: int
    # The site sent it to the login, rather than refusing it.
    redirected: bool
    fail: Callable[[Verdict], None]


@dataclass
class _Host:
    # A page that opens with the session, and not without.
    private_page: Task | None = None
    # The last page that was found to open without it.
    public_url: str = ""
    # The pages that the check under way will settle, and those refused since it began.
    checking: list[_RefusedPage] = field(default_factory=list)
    waiting: list[_RefusedPage] = field(default_factory=list)


class SessionChecker:
    """Before a run logs in again, tries its session on a page that the session has opened."""

    def __init__(self, plan: RunPlan, state: LoginState) -> None:
        self._plan = plan
        self._state = state
        self._hosts: dict[str, _Host] = {}

    def examine(
        self,
        queue: HostQueue,
        request: QueuedRequest,
        generation: int,
        outcome: v1.Outcome,
        fail: Callable[[Verdict], None],
    ) -> None:
        """Take a request whose reply asks for a login. It is queued again, or `fail` is called."""
        host = self._hosts.setdefault(queue.name, _Host())
        host.waiting.append(_RefusedPage(request, generation, bool(outcome.redirect), fail))
        if not host.checking:
            self._check(queue, host)

    def is_checking(self, queue: HostQueue) -> bool:
        """Its other pages then wait, since each refusal would use up one of their logins."""
        return queue.name in self._hosts and bool(self._hosts[queue.name].checking)

    def _check(self, queue: HostQueue, host: _Host) -> None:
        host.checking, host.waiting = host.waiting, []
        state, page = self._state, host.private_page or queue.good_page
        if not state.valid or all(each.generation < state.generation for each in host.checking):
            self._settle(queue, host, Session.ENDED)
        elif page is None or page.url == host.public_url or page.frozen.message.session:
            self._settle(queue, host, Session.UNKNOWN)
        else:
            queue.put_first(queued.probe(page, lambda got: self._tried(queue, host, page, got)))
            queue.wake()

    def _tried(self, queue: HostQueue, host: _Host, page: Task, outcome: v1.Outcome) -> None:
        def tried_anonymously(outcome: v1.Outcome) -> None:
            if login.is_closed(outcome, self._plan.policy):
                host.private_page = page
            elif login.is_open(outcome):
                host.public_url = page.url
            self._settle(queue, host, Session.GOOD if host.private_page else Session.UNKNOWN)

        if login.has_ended(outcome, self._plan.policy, self._state.pages):
            self._settle(queue, host, Session.ENDED)
        elif not login.is_open(outcome):
            host.private_page = None
            self._settle(queue, host, Session.UNKNOWN)
        elif host.private_page:
            self._settle(queue, host, Session.GOOD)
        else:
            # A page that anyone may see opens with a dead session too.
            queue.put_first(queued.probe(page, tried_anonymously, anonymous=True))

    def _settle(self, queue: HostQueue, host: _Host, session: Session) -> None:
        state, now = self._state, time.monotonic()
        for request, generation, redirected, fail in host.checking:
            # Only a login made before the request was sent can be blamed on it.
            if generation < state.generation:
                queue.put_back(request)
            elif session is not Session.ENDED and state.valid and not request.refusals:
                # Once more, behind the other pages: one of them may show how the session stands.
                request.note_refusal()
                queue.append(request)
            elif session is Session.GOOD and not (redirected and state.may_log_in_afresh):
                fail(login.FORBIDDEN)
            else:
                request.note_login()
                if failure := state.verdict_for(request.logins, session, now):
                    fail(failure)
                else:
                    state.expire(generation, now)
                    queue.put_back(request)
        host.checking = []
        if host.waiting:
            self._check(queue, host)

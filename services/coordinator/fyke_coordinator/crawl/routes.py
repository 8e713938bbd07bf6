"""Which source IP a request leaves by, and which jar it takes its cookies from."""

from collections.abc import Mapping

from fyke import v1
from fyke_coordinator.crawl.fetchers import FetcherPool
from fyke_coordinator.logic.access import all_options
from fyke_coordinator.logic.identity import digest
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.specs import FrozenSpec


def jar_prefix(run: v1.Run) -> str:
    """How the names start of the jars that belong to one run, and end with it."""
    return f"run/{run.uid}/"


class Routes:
    """Chooses the egress IP and the cookie jar for each of a run's requests."""

    def __init__(self, policy: Policy, ledger: v1.Ledger, fetchers: FetcherPool) -> None:
        self._fetchers = fetchers
        self._prefix = jar_prefix(ledger.run)
        options = policy.job.request
        self._job_egress = [] if policy.replay else list(options.egress)
        self._replay = policy.replay
        self._cookie_mode = options.cookie_mode
        self.job_session = options.session or (f"{self._prefix}login" if policy.logs_in else "")
        self.has_proxy_pool = any(len(each.proxies) > 1 for each in all_options(policy.job))
        # The IP that each named session stays on.
        self.pinned = dict(ledger.session_egress)

    def pin(self, egress_by_session: Mapping[str, str]) -> None:
        self.pinned.update(egress_by_session)

    def egress_for(self, spec: FrozenSpec, turn: int) -> str | None:
        """The IP to send from. Empty: any fetcher's. None: no fetcher has an allowed one now."""
        if self._replay:
            return ""
        allowed = (spec.request and spec.request.options.egress) or self._job_egress
        session, redirected_by = spec.session or self.job_session, spec.message.egress
        if not (allowed or session or redirected_by):
            return ""
        pinned = self.pinned.get(session)
        if pinned is not None and (not allowed or pinned in allowed):
            return pinned
        choices = [each for each in allowed if self._fetchers.serving(each)]
        if not allowed:
            choices = [each.instance.egress for each in self._fetchers.serving("")]
        if not choices:
            return None
        if session:
            # Every coordinator, and every run, picks the same one.
            chosen = max(choices, key=lambda each: digest(session.encode(), each.encode()))
            self.pinned.setdefault(session, chosen)
            return chosen
        if redirected_by in choices:
            return redirected_by
        return choices[turn % len(choices)] if allowed else ""

    def jar_for(self, spec: FrozenSpec, egress: str) -> str:
        mode = (spec.request and spec.request.options.cookie_mode) or self._cookie_mode
        if mode > v1.COOKIE_MODE_MANAGED or spec.kind == v1.TASK_KIND_ROBOTS or self._replay:
            return ""
        return spec.session or self.job_session or self._prefix + egress

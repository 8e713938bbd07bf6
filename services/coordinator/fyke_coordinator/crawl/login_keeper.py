"""Logs a run in at its start, and again whenever its session has ended."""

import asyncio
from collections.abc import Callable

from fyke.errors import UnavailableError
from fyke.runtime.peers import Peers
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.login import log_in
from fyke_coordinator.crawl.paced_fetcher import PacedFetcher
from fyke_coordinator.crawl.plan import RunPlan
from fyke_coordinator.logic.login import LoginState
from fyke_coordinator.logic.specs import FrozenSpec

RETRY_SECONDS = 0.5


class LoginKeeper:
    """Keeps one run logged in. No request of the run starts while a login is wanted."""

    def __init__(self, peers: Peers, dispatcher: Dispatcher, plan: RunPlan) -> None:
        self._peers = peers
        self._dispatcher = dispatcher
        self._plan = plan
        self._wanted = asyncio.Event()
        self.state = LoginState(needed=plan.policy.logs_in)

    def request_login(self) -> None:
        self._wanted.set()

    async def keep(self, is_busy: Callable[[], bool], use_jar: Callable[[str], None]) -> None:
        """Log in whenever that is requested. Ends only by raising, when a login fails."""
        while await self._wanted.wait():
            routes = self._plan.routes
            egress = routes.egress_for(FrozenSpec(b""), 0)
            # Even one that is reserved for a page, since that page waits for the login.
            serving = [] if egress is None else self._dispatcher.fetchers.serving(egress)
            # Requests in flight could still bring cookies of the session that has ended.
            if egress is None or not serving or is_busy():
                await asyncio.sleep(0.05)
                continue
            session, client = routes.job_session, serving[0].client(self._peers)
            fetcher = PacedFetcher(client, self._dispatcher, self._plan.policy)
            # Noted now, so that the jar ends with the run even if the login fails.
            use_jar(session)
            try:
                result = await log_in(
                    self._peers, fetcher, self._plan.message, session, egress, self.state.pages
                )
            except UnavailableError:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            self._plan.note_jar_versions({session: result.jar_version})
            self._plan.use_login(result.gained)
            self.state.succeeded()
            self._wanted.clear()
            self._dispatcher.schedule()

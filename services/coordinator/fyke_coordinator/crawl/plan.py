"""What the fetchers are told about a run: its job, its access, and its cookie jars' versions."""

from collections.abc import Iterable, Mapping

from fyke import v1
from fyke.web import secrets
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.fetchers import FetcherConnection, OutcomeHandler
from fyke_coordinator.crawl.queued import QueuedRequest
from fyke_coordinator.crawl.routes import Routes
from fyke_coordinator.logic import access
from fyke_coordinator.logic.login_jar import add_cookies, holds_token
from fyke_coordinator.logic.policy import Policy


class RunPlan:
    """A run's job in the form that fetchers take. `adopt` replaces it when the job changes."""

    def __init__(self, dispatcher: Dispatcher, job: v1.Job, ledger: v1.Ledger) -> None:
        self._dispatcher = dispatcher
        self._jar_versions: dict[str, int] = dict(ledger.jar_versions)
        self._id = 0
        # In memory only. A process that takes the run over logs in anew.
        self._login = v1.Access()
        self._tokens = secrets.Redaction(())
        self.adopt(job, ledger)

    def adopt(self, job: v1.Job, ledger: v1.Ledger) -> None:
        self.policy = Policy(job, replay=ledger.run.replay)
        self.routes = Routes(self.policy, ledger, self._dispatcher.fetchers)
        self._access = None if self.policy.replay else access.access_for(job, ledger.origins)
        self._version = (ledger.job_version, len(ledger.origins))
        self._publish(job)

    def use_login(self, gained: v1.Access) -> None:
        """Give later requests what a login has just saved."""
        self._login = gained
        if gained.secrets:
            self._publish(self.message.job)
            given = self.message.access.secrets
            self._tokens = secrets.Redaction(
                (each, given[each]) for each in secrets.of_login(given)
            )

    def to_store(self, jar: str, cookies: Iterable[v1.Cookie]) -> list[v1.Cookie]:
        """A reply's cookies, but for those with a login's token, which join the plan instead."""
        if not jar or jar != self._login.login_jar.session:
            return list(cookies)
        stored: list[v1.Cookie] = []
        withheld: list[v1.Cookie] = []
        for cookie in cookies:
            (withheld if holds_token(cookie, self._tokens) else stored).append(cookie)
        if withheld and add_cookies(self._login.login_jar, withheld):
            self._publish(self.message.job)
        return stored

    def _publish(self, job: v1.Job) -> None:
        allowed = self._access and access.after_login(job, self._access, self._login)
        self.message = v1.Plan(job=job, access=allowed, grants_turns=True)
        self.withdraw()
        self._id = self._dispatcher.next_number()

    def is_outdated_by(self, ledger: v1.Ledger) -> bool:
        return (ledger.job_version, len(ledger.origins)) != self._version

    def withdraw(self) -> None:
        """Tell the fetchers that they can forget it."""
        for connection in self._dispatcher.fetchers.connections.values():
            connection.forget(self._id)

    @property
    def jars(self) -> list[str]:
        """The jars that the run has used, and that may have cookies in the store."""
        return list(self._jar_versions)

    def note_jar_versions(self, versions: Mapping[str, int]) -> None:
        for jar, version in versions.items():
            self._jar_versions[jar] = max(version, self._jar_versions.get(jar, 0))

    def add_task(
        self,
        fetcher: FetcherConnection,
        number: int,
        request: QueuedRequest,
        jar: str,
        handler: OutcomeHandler,
    ) -> v1.Task:
        """Add the request to the fetcher's next batch."""
        spec, routes = request.spec, self.routes
        task = fetcher.add(number, handler, self._id, self.message)
        if spec.session and jar:
            # A session whose name came from a template may be in the store, unknown to this run.
            self._jar_versions.setdefault(jar, 1)
        task.jar, task.jar_version = jar, self._jar_versions.get(jar, 0)
        request.describe(task)
        if routes.has_proxy_pool and (session := spec.session or routes.job_session):
            # The fetcher picks a session's proxy by its name.
            task.request.options.session = session
        return task

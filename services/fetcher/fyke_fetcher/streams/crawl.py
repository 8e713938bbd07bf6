"""A coordinator's stream: one request for each task, and one outcome."""

import copy
import functools
import time
from dataclasses import replace
from typing import NamedTuple

from fyke import v1
from fyke.errors import BadInputError, FykeError
from fyke.model.page_steps import job_steps
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.web import request_options, secrets, weburl
from fyke.web.jar.cache import CachedJar, JarCache
from fyke_fetcher.http import archive
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.egress import EgressChooser
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.profile import RequestProfile
from fyke_fetcher.http.reply import BodyPolicy, Reply, failed
from fyke_fetcher.http.request import OutgoingRequest, checked_url
from fyke_fetcher.streams import hints
from fyke_fetcher.streams.base import BatchStream
from fyke_fetcher.streams.extractors import ExtractorPool, PendingPage
from fyke_fetcher.streams.lines import LineQueues
from fyke_fetcher.streams.navigation import ROBOTS_BODY, ROBOTS_REDIRECTS, NavigationGuard
from fyke_fetcher.streams.outcomes import add_result, outcome_of
from fyke_fetcher.streams.page_reader import TaskReader
from fyke_fetcher.streams.turns import TurnBook
from fyke_fetcher.transports.base import Cancel, Transport
from fyke_fetcher.transports.routing import Transports

MOST_TASKS = 8192
# A download has its own way to keep a body, and a replay of one saves nothing.
_NO_BODY = BodyPolicy(0, truncate=True)
_PROFILES_KEPT = 64
# For one run. A wrong action fails every page, and so many pictures of that are enough.
MOST_SCREENSHOTS = 300
_UNCLICKABLE = v1.Problem(
    reason=v1.REASON_ACTION, detail="`next` has a click, but this page is not rendered"
)
_UNARCHIVED_CLICKS = v1.Problem(
    reason=v1.REASON_NOT_ARCHIVED, detail="the archive lacks the pages behind `next`'s clicks"
)


class _OpenPlan:
    """A run's job and access, with its extractors and its compiled options."""

    def __init__(
        self, plan: v1.Plan, settings: Settings, extractors: ExtractorPool, http: Transport
    ) -> None:
        self.message = plan
        self.navigation = NavigationGuard(plan.job, http)
        self.login_session = plan.access.login_jar.session
        self._filled: tuple[CachedJar, int] | None = None
        self._options = request_options.of_job(plan.job)
        # The registry's rules are known only to the extractor.
        steps = job_steps(plan.job) if plan.job.rules or not plan.job.rules_from else {"pdf"}
        self._document_steps = frozenset(steps & {"pdf", "csv"})
        self._owner = object()
        self.screenshots = 0
        self._settings = settings
        self.extractors = extractors
        self.archives = plan.job.archive
        self.profile = functools.lru_cache(_PROFILES_KEPT)(self._compile)
        self.open_tasks = 0
        self.forgotten = False

    def add_login_cookies(self, jar: CachedJar) -> None:
        # Catching up with the store may have emptied the copy.
        if self._filled != (jar, jar.version):
            jar.merge(self.message.access.login_jar.cookies)
            self._filled = jar, jar.version

    def _compile(self, own_options: bytes, logged_out: bool) -> RequestProfile:
        own = v1.RequestOptions.FromString(own_options)
        options = request_options.merged(self._options, own)
        if not self.message.HasField("access"):
            # A replay has no key, and sends nothing.
            options.ClearField("sign")
        access = copy.deepcopy(self.message.access)
        for name in secrets.of_login(access.secrets) if logged_out else ():
            del access.secrets[name]
        profile = RequestProfile(options, access, self._settings, self._owner)
        profile.page_body = replace(profile.page_body, document_steps=self._document_steps)
        return profile


class _BatchContext(NamedTuple):
    """What the tasks of one batch share."""

    start_by: float
    jars: dict[str, CachedJar]
    # Why the jars could not be brought up to date.
    jar_error: str


_QueuedTask = tuple[_OpenPlan, v1.Task, _BatchContext]


class CrawlStream(BatchStream[v1.CrawlRequest, v1.Outcome | v1.TurnRequest | None]):
    """A coordinator's stream: fetches each task, has its page extracted, and gives its outcome.

    A result of None tells the coordinator that the fetcher is draining.
    """

    def __init__(
        self,
        transports: Transports,
        egress: EgressChooser,
        jars: JarCache,
        settings: Settings,
        peers: Peers,
    ) -> None:
        super().__init__(MOST_TASKS)
        self._transports = transports
        self._egress = egress
        self._jars = jars
        self._settings = settings
        self._peers = peers
        self._plans: dict[int, _OpenPlan] = {}
        self._open_plans: set[_OpenPlan] = set()
        self._cancels: dict[int, Cancel] = {}
        self._lines = LineQueues(self._start, self._return_task)
        self._turns = TurnBook(self._ask_for_turn)

    async def accept(self, batch: v1.CrawlRequest) -> None:
        self._turns.grant(batch.turns)
        for number, written in batch.plans.items():
            self._forget(number)
            self._plans[number] = self._open_plan(written)
        tasks = list(batch.tasks)
        start_by = batch.start_by.ToNanoseconds() / 1e9 or float("inf")
        context = _BatchContext(start_by, *await self._catch_up(tasks))
        for task in tasks:
            plan = self._plans.get(task.plan)
            if plan is None:
                raise BadInputError(f"tasks.plan: there is no plan {task.plan}")
            if self.full:
                await self.room()
            self.admit()
            plan.open_tasks += 1
            item = (plan, task, context)
            if line := task.line:
                self._lines.join(line, task.url or task.request.url, item)
            else:
                self._start(item)
        for number in batch.forget:
            self._forget(number)

    def _open_plan(self, written: v1.Plan) -> _OpenPlan:
        # A part of a message would keep its whole batch in memory.
        own = v1.Plan.FromString(written.SerializeToString())
        extractors = ExtractorPool(self._peers, own.job, self.room_for_results)
        plan = _OpenPlan(own, self._settings, extractors, self._transports.plain)
        self._open_plans.add(plan)
        return plan

    def _forget(self, number: int) -> None:
        if plan := self._plans.pop(number, None):
            plan.forgotten = True
            self._close_if_idle(plan)

    def _close_if_idle(self, plan: _OpenPlan) -> None:
        if not plan.open_tasks:
            plan.extractors.close()
            self._open_plans.discard(plan)

    async def _catch_up(self, tasks: list[v1.Task]) -> tuple[dict[str, CachedJar], str]:
        """The tasks' jars, or the reason why they could not be brought up to date."""
        versions: dict[str, int] = {}
        for task in tasks:
            if (jar := task.jar) and task.jar_version >= versions.get(jar, 0):
                versions[jar] = task.jar_version
        try:
            return await self._jars.catch_up(versions), ""
        except FykeError as error:
            return {}, f"the cookies are out of reach: {error}"

    def _start(self, item: _QueuedTask) -> None:
        plan, task, (start_by, jars, jar_error) = item
        try:
            if self.draining:
                raise FetchError(v1.REASON_RETURNED, "the fetcher is shutting down")
            if time.time() > start_by:
                raise FetchError(v1.REASON_RETURNED, "the task came too late, by this clock")
            if jar_error and task.jar:
                raise FetchError(v1.REASON_RETURNED, jar_error)
            self._begin(plan, task, jars)
        except FetchError as problem:
            self._conclude(plan, task, None, failed(task.url, problem))

    def _return_task(self, item: _QueuedTask) -> None:
        plan, task, _ = item
        problem = v1.Problem(reason=v1.REASON_RETURNED, detail="its line was held up")
        self._emit(plan, v1.Outcome(lease=task.lease, problem=problem))

    def _begin(self, plan: _OpenPlan, task: v1.Task, jars: dict[str, CachedJar]) -> None:
        has_request = task.HasField("request")
        own_options = task.request.options.SerializeToString() if has_request else b""
        profile = plan.profile(own_options, task.logged_out)
        kind = task.kind
        url, route = weburl.split_route(checked_url(task.url or task.request.url, routes=True))
        body_policy = profile.any_body if kind else profile.page_body
        if kind == v1.TASK_KIND_ROBOTS:
            body_policy = ROBOTS_BODY
        elif kind == v1.TASK_KIND_DOWNLOAD:
            body_policy = _NO_BODY
        request = OutgoingRequest(profile, url, body_policy, profile.timeout, profile.origins)
        request.route = route
        if task.archived:
            self._replay(plan, task, request)
            return
        request.egress = self._egress.choose(profile.egress, profile.session, url, task.egress)
        transport = self._transports.plain if kind else self._transports.for_page(profile)
        if profile.managed:
            request.cookies = RequestCookies(jars.get(task.jar) or CachedJar())
            if plan.login_session and task.jar == plan.login_session:
                plan.add_login_cookies(request.cookies.jar)
        if has_request:
            request.adopt(task.request)
        if (task.etag or task.last_modified) and transport.revalidates:
            request.make_conditional(task.etag, task.last_modified)
        on_reply = functools.partial(self._on_reply, plan, task, request)
        if not kind and (cancel := transport.start(request, on_reply)):
            self._cancels[id(request)] = cancel
        else:
            self.spawn(self._fetch(plan, task, request, transport))

    def _replay(self, plan: _OpenPlan, task: v1.Task, request: OutgoingRequest) -> None:
        reply = archive.replay(request.url, task.archived, request.body_policy)
        if request.route:
            reply.route = request.route
        states = archive.replay_states(reply, task.archived) if reply.rendered else []

        async def read() -> None:
            reader = self._reader(plan, task, request)
            try:
                await reader.replay(states)
            except FetchError as problem:
                reply.problem = problem
            self._conclude(plan, task, request, reply, reader=reader)

        if states:
            self.spawn(read())
        else:
            self._conclude(plan, task, request, reply)

    def _reader(self, plan: _OpenPlan, task: v1.Task, request: OutgoingRequest) -> TaskReader:
        turn, charset = functools.partial(self._turns.ask, plan.message), request.profile.charset
        return TaskReader(
            task,
            plan.extractors,
            turn,
            plan.navigation,
            charset=charset,
            archives=plan.archives,
            logs_in=bool(plan.message.job.login.steps),
        )

    def _ask_for_turn(self, turn: v1.TurnRequest) -> None:
        self.admit()
        self.results.put(turn)

    def _on_reply(
        self, plan: _OpenPlan, task: v1.Task, request: OutgoingRequest, reply: Reply
    ) -> None:
        self._cancels.pop(id(request), None)
        try:
            self._conclude(plan, task, request, reply)
        except Exception as error:
            self.fail(error)

    async def _fetch(
        self, plan: _OpenPlan, task: v1.Task, request: OutgoingRequest, transport: Transport
    ) -> None:
        saved_as, reader = "", self._reader(plan, task, request)
        try:
            if task.kind == v1.TASK_KIND_DOWNLOAD:
                from fyke_fetcher.streams.downloads import download

                reply, saved_as = await download(transport, request, task, self._settings)
            elif task.kind == v1.TASK_KIND_ROBOTS:
                reply, _ = await transport.follow(request, ROBOTS_REDIRECTS)
            else:
                reply = await transport.send(request, None if task.kind else reader)
        except FetchError as problem:
            reply = failed(request.url, problem)
        self._conclude(plan, task, request, reply, saved_as, reader)

    def _conclude(
        self,
        plan: _OpenPlan,
        task: v1.Task,
        request: OutgoingRequest | None,
        reply: Reply,
        saved_as: str = "",
        reader: TaskReader | None = None,
    ) -> None:
        if line := task.line:
            self._lines.leave(line, reply.status)
        outcome, kind = outcome_of(task, reply), task.kind
        if saved_as:
            outcome.saved_as = saved_as
        if reply.problem and reply.problem.screenshot and plan.screenshots < MOST_SCREENSHOTS:
            plan.screenshots += 1
            outcome.screenshot = reply.problem.screenshot
        if request is not None:
            if request.cookies and request.cookies.changes:
                outcome.cookies.extend(request.cookies.changes)
            if plan.archives and reply.status not in (0, 304):
                outcome.warc = task.archived or _archived(task, request, reply, reader)
            if reply.ok and not reply.problem and not kind:
                if reader and reader.result is not None:
                    add_result(outcome, reader.result, task, reply.echoed)
                    outcome.hints.extend(filter(None, [reader.hint, reply.hint]))
                else:
                    reply.override_charset(request.profile.charset)
                    self.held_bytes += reply.size
                    done = functools.partial(self._extracted, plan, task, reply, outcome)
                    plan.extractors.send(PendingPage(task, reply, done))
                    return
        self._emit(plan, outcome)

    def _extracted(
        self,
        plan: _OpenPlan,
        task: v1.Task,
        reply: Reply,
        outcome: v1.Outcome,
        result: v1.PageResult,
    ) -> None:
        self.held_bytes -= reply.size
        if result.HasField("click"):
            result = v1.PageResult(problem=_UNARCHIVED_CLICKS if task.archived else _UNCLICKABLE)
        add_result(outcome, result, task, reply.echoed)
        if not reply.rendered and (hint := hints.shell_hint(reply, result)):
            outcome.hints.append(hint)
        self._emit(plan, outcome)

    def _emit(self, plan: _OpenPlan, outcome: v1.Outcome) -> None:
        self.results.put(outcome, outcome.ByteSize())
        plan.open_tasks -= 1
        if plan.forgotten:
            self._close_if_idle(plan)

    def stop(self) -> None:
        super().stop()
        self._lines.close()
        while self._cancels:
            self._cancels.popitem()[1]()
        for plan in self._open_plans:
            plan.extractors.close()

    async def drain(self) -> None:
        self.admit()
        self.results.put(None)
        await super().drain()


def _archived(
    task: v1.Task, request: OutgoingRequest, reply: Reply, reader: TaskReader | None
) -> bytes:
    url = request.url + request.route
    records = archive.record(url, reply, task.request)
    if reply.rendered and reader and reader.result is not None:
        paged = reader.result.HasField("click")
        if paged or reply.captured or reply.url != request.url:
            records += archive.record_states(url, [reply, *reader.later_states])
    return records

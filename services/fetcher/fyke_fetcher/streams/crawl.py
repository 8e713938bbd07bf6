"""A coordinator's stream: one request for each task, and one outcome."""

import functools
import time
from typing import NamedTuple

from fyke import v1
from fyke.errors import BadInputError, FykeError
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.web import request_options
from fyke.web.jar.cache import CachedJar, JarCache
from fyke_fetcher.http import archive, secrecy
from fyke_fetcher.http.cookies import RequestCookies
from fyke_fetcher.http.egress import EgressChooser
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.profile import RequestProfile
from fyke_fetcher.http.reply import BodyPolicy, Reply, failed
from fyke_fetcher.http.request import OutgoingRequest, checked_url
from fyke_fetcher.streams.base import BatchStream
from fyke_fetcher.streams.extractors import ExtractorPool, PendingPage
from fyke_fetcher.streams.lines import LineQueues
from fyke_fetcher.streams.outcomes import outcome_of
from fyke_fetcher.transports.base import Cancel, Transport
from fyke_fetcher.transports.routing import Transports

MOST_TASKS = 8192
ROBOTS_REDIRECTS = 5
_ROBOTS_BODY = BodyPolicy(500 << 10, truncate=True)
# A download has its own way to keep a body, and a replay of one saves nothing.
_NO_BODY = BodyPolicy(0, truncate=True)
_PROFILES_KEPT = 64


class _OpenPlan:
    """A run's job and access, with its extractors and its compiled options."""

    def __init__(self, plan: v1.Plan, settings: Settings, extractors: ExtractorPool) -> None:
        self._plan = plan
        self._settings = settings
        self.extractors = extractors
        self.archives = plan.job.archive
        self.profile = functools.lru_cache(_PROFILES_KEPT)(self._compile)
        self.open_tasks = 0
        self.forgotten = False

    def _compile(self, own_options: bytes) -> RequestProfile:
        own = v1.RequestOptions.FromString(own_options)
        options = request_options.merged(self._plan.job.request, own)
        return RequestProfile(options, self._plan.access, self._settings)


class _BatchContext(NamedTuple):
    """What the tasks of one batch share."""

    start_by: float
    jars: dict[str, CachedJar]
    # Why the jars could not be brought up to date.
    jar_error: str


_QueuedTask = tuple[_OpenPlan, v1.Task, _BatchContext]


class CrawlStream(BatchStream[v1.CrawlRequest, v1.Outcome | None]):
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

    async def accept(self, batch: v1.CrawlRequest) -> None:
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
        extractors = ExtractorPool(
            self._peers, own.job, lambda pending, result: self._extracted(plan, pending, result)
        )
        plan = _OpenPlan(own, self._settings, extractors)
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
        profile = plan.profile(task.request.options.SerializeToString() if has_request else b"")
        kind = task.kind
        url = checked_url(task.url or task.request.url)
        body_policy = profile.any_body if kind else profile.page_body
        if kind == v1.TASK_KIND_ROBOTS:
            body_policy = _ROBOTS_BODY
        elif kind == v1.TASK_KIND_DOWNLOAD:
            body_policy = _NO_BODY
        request = OutgoingRequest(profile, url, body_policy, profile.timeout, profile.origins)
        if task.archived:
            self._conclude(plan, task, request, archive.replay(url, task.archived, body_policy))
            return
        request.egress = self._egress.choose(profile.egress, profile.session, url, task.egress)
        transport = self._transports.plain if kind else self._transports.for_page(profile.options)
        if profile.managed:
            request.cookies = RequestCookies(jars.get(task.jar) or CachedJar())
        if has_request:
            request.adopt(task.request)
        if (task.etag or task.last_modified) and transport.revalidates:
            request.make_conditional(task.etag, task.last_modified)
        on_reply = functools.partial(self._on_reply, plan, task, request)
        if not kind and (cancel := transport.start(request, on_reply)):
            self._cancels[id(request)] = cancel
        else:
            self.spawn(self._fetch(plan, task, request, transport))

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
        saved_as = ""
        try:
            if task.kind == v1.TASK_KIND_DOWNLOAD:
                from fyke_fetcher.streams.downloads import download

                reply, saved_as = await download(
                    transport, request, task.download_to, self._settings
                )
            elif task.kind == v1.TASK_KIND_ROBOTS:
                reply, _ = await transport.follow(request, ROBOTS_REDIRECTS)
            else:
                reply = await transport.send(request)
        except FetchError as problem:
            reply = failed(request.url, problem)
        self._conclude(plan, task, request, reply, saved_as)

    def _conclude(
        self,
        plan: _OpenPlan,
        task: v1.Task,
        request: OutgoingRequest | None,
        reply: Reply,
        saved_as: str = "",
    ) -> None:
        if line := task.line:
            self._lines.leave(line, reply.status)
        outcome, kind = outcome_of(task, reply), task.kind
        if saved_as:
            outcome.saved_as = saved_as
        if request is not None:
            if request.cookies and request.cookies.changes:
                outcome.cookies.extend(request.cookies.changes)
            if plan.archives and reply.status not in (0, 304):
                outcome.warc = task.archived or archive.record(request.url, reply, task.request)
            if reply.ok and not reply.problem and not kind:
                reply.override_charset(request.profile.charset)
                self.held_bytes += reply.size
                plan.extractors.send(PendingPage(task, reply, outcome))
                return
        self._emit(plan, outcome)

    def _extracted(self, plan: _OpenPlan, pending: PendingPage, result: v1.PageResult) -> None:
        outcome, echoed = pending.outcome, pending.reply.echoed
        self.held_bytes -= pending.reply.size
        outcome.extractions.extend(result.extractions)
        if result.HasField("problem"):
            outcome.problem.CopyFrom(result.problem)
        if result.refresh:
            outcome.redirect = result.refresh
            outcome.redirect_has_secrets = secrecy.restorable(result.refresh, echoed)
        if echoed:
            visits = pending.task.visits or [v1.Visit()]
            for visit, extraction in zip(visits, outcome.extractions, strict=False):
                secrecy.restore_links(extraction, visit.carried, echoed)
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

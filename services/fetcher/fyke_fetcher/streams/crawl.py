"""A coordinator's stream: one request for each task, and one outcome."""

import functools
import time
from collections.abc import Callable
from datetime import UTC
from typing import NamedTuple

from fyke import v1
from fyke.errors import BadInputError, FykeError
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.web import request_options
from fyke.web.jar.cache import CachedJar, JarCache
from fyke_fetcher.http import archive, secrecy
from fyke_fetcher.http.cookies import Cookies
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.profile import Profile
from fyke_fetcher.http.reply import Reply, Wanted, failed
from fyke_fetcher.http.request import Order, checked_url
from fyke_fetcher.streams.base import Exchange
from fyke_fetcher.streams.extractors import Extractors, Parcel
from fyke_fetcher.streams.lines import Lines
from fyke_fetcher.transports.curl.transport import Client

MOST_TASKS = 8192
ROBOTS_REDIRECTS = 5
_ROBOTS_BODY = Wanted(500 << 10, truncate=True)
# A download has its own way to keep a body, and a replay of one saves nothing.
_NO_BODY = Wanted(0, truncate=True)
_PROFILES_KEPT = 64


class _Plan:
    def __init__(self, plan: v1.Plan, settings: Settings, extractors: Extractors) -> None:
        self._plan = plan
        self._settings = settings
        self.extractors = extractors
        self.archives = plan.job.archive
        self.profile = functools.lru_cache(_PROFILES_KEPT)(self._compile)
        self.open_tasks = 0
        self.forgotten = False

    def _compile(self, own_options: bytes) -> Profile:
        own = v1.RequestOptions.FromString(own_options)
        options = request_options.merged(self._plan.job.request, own)
        return Profile(options, self._plan.access, self._settings)


class _Terms(NamedTuple):
    """What the tasks of one batch share."""

    start_by: float
    jars: dict[str, CachedJar]
    # Why the jars could not be brought up to date.
    excuse: str


_Ticket = tuple[_Plan, v1.Task, _Terms]


class Crawl(Exchange[v1.CrawlRequest, v1.Outcome | None]):
    """A result of None stands for the news that the fetcher is draining."""

    def __init__(self, client: Client, jars: JarCache, settings: Settings, peers: Peers) -> None:
        super().__init__(MOST_TASKS)
        self._client = client
        self._jars = jars
        self._settings = settings
        self._peers = peers
        self._plans: dict[int, _Plan] = {}
        self._open_plans: set[_Plan] = set()
        self._transfers: dict[int, Callable[[], None]] = {}
        self._lines = Lines(self._start, self._give_back)

    async def accept(self, batch: v1.CrawlRequest) -> None:
        for number, written in batch.plans.items():
            self._forget(number)
            self._plans[number] = self._open_plan(written)
        tasks = list(batch.tasks)
        start_by = batch.start_by.ToNanoseconds() / 1e9 or float("inf")
        terms = _Terms(start_by, *await self._catch_up(tasks))
        for task in tasks:
            plan = self._plans.get(task.plan)
            if plan is None:
                raise BadInputError(f"tasks.plan: there is no plan {task.plan}")
            if self.full:
                await self.room()
            self.admit()
            plan.open_tasks += 1
            ticket = (plan, task, terms)
            if line := task.line:
                self._lines.join(line, task.url or task.request.url, ticket)
            else:
                self._start(ticket)
        for number in batch.forget:
            self._forget(number)

    def _open_plan(self, written: v1.Plan) -> _Plan:
        # A part of a message would keep its whole batch in memory.
        own = v1.Plan.FromString(written.SerializeToString())
        extractors = Extractors(
            self._peers, own.job, lambda parcel, result: self._extracted(plan, parcel, result)
        )
        plan = _Plan(own, self._settings, extractors)
        self._open_plans.add(plan)
        return plan

    def _forget(self, number: int) -> None:
        if plan := self._plans.pop(number, None):
            plan.forgotten = True
            self._close_if_idle(plan)

    def _close_if_idle(self, plan: _Plan) -> None:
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

    def _start(self, ticket: _Ticket) -> None:
        plan, task, (start_by, jars, excuse) = ticket
        try:
            if self.draining:
                raise FetchError(v1.REASON_RETURNED, "the fetcher is shutting down")
            if time.time() > start_by:
                raise FetchError(v1.REASON_RETURNED, "the task came too late, by this clock")
            if excuse and task.jar:
                raise FetchError(v1.REASON_RETURNED, excuse)
            self._begin(plan, task, jars)
        except FetchError as problem:
            self._conclude(plan, task, None, failed(task.url, problem))

    def _give_back(self, ticket: _Ticket) -> None:
        plan, task, _ = ticket
        problem = v1.Problem(reason=v1.REASON_RETURNED, detail="its line was held up")
        self._give(plan, v1.Outcome(lease=task.lease, problem=problem))

    def _begin(self, plan: _Plan, task: v1.Task, jars: dict[str, CachedJar]) -> None:
        has_request = task.HasField("request")
        profile = plan.profile(task.request.options.SerializeToString() if has_request else b"")
        kind = task.kind
        url = checked_url(task.url or task.request.url)
        wanted = profile.any_body if kind else profile.page_body
        if kind == v1.TASK_KIND_ROBOTS:
            wanted = _ROBOTS_BODY
        elif kind == v1.TASK_KIND_DOWNLOAD:
            wanted = _NO_BODY
        order = Order(profile, url, wanted, profile.timeout, profile.origins)
        order.render = profile.render and not kind
        if task.archived:
            self._conclude(plan, task, order, archive.replay(url, task.archived, wanted))
            return
        order.egress = self._client.egress(profile, url, task.egress)
        if profile.managed:
            order.cookies = Cookies(jars.get(task.jar) or CachedJar())
        if has_request:
            order.take(task.request)
        if task.etag or task.last_modified:
            order.make_conditional(task.etag, task.last_modified)
        if kind or order.render or profile.proxies:
            self.spawn(self._carry_out(plan, task, order))
        else:
            arrive = functools.partial(self._arrive, plan, task, order)
            if abandon := self._client.start(order, arrive):
                self._transfers[id(order)] = abandon

    def _arrive(self, plan: _Plan, task: v1.Task, order: Order, reply: Reply) -> None:
        self._transfers.pop(id(order), None)
        try:
            self._conclude(plan, task, order, reply)
        except Exception as error:
            self.fail(error)

    async def _carry_out(self, plan: _Plan, task: v1.Task, order: Order) -> None:
        saved_as = ""
        try:
            if task.kind == v1.TASK_KIND_DOWNLOAD:
                from fyke_fetcher.streams.downloads import download

                reply, saved_as = await download(
                    self._client, order, task.download_to, self._settings
                )
            elif task.kind == v1.TASK_KIND_ROBOTS:
                reply, _ = await self._client.follow(order, ROBOTS_REDIRECTS)
            else:
                reply = await self._client.send(order)
        except FetchError as problem:
            reply = failed(order.url, problem)
        self._conclude(plan, task, order, reply, saved_as)

    def _conclude(
        self, plan: _Plan, task: v1.Task, order: Order | None, reply: Reply, saved_as: str = ""
    ) -> None:
        if line := task.line:
            self._lines.leave(line, reply.status)
        outcome, kind = _describe(task, reply), task.kind
        if saved_as:
            outcome.saved_as = saved_as
        if order is not None:
            if order.cookies and order.cookies.changes:
                outcome.cookies.extend(order.cookies.changes)
            if plan.archives and reply.status not in (0, 304):
                outcome.warc = task.archived or archive.record(order.url, reply, task.request)
            if reply.ok and not reply.problem and not kind:
                reply.override_charset(order.profile.charset)
                self.held_bytes += reply.size
                plan.extractors.send(Parcel(task, reply, outcome))
                return
        self._give(plan, outcome)

    def _extracted(self, plan: _Plan, parcel: Parcel, result: v1.PageResult) -> None:
        outcome, echoed = parcel.outcome, parcel.reply.echoed
        self.held_bytes -= parcel.reply.size
        outcome.extractions.extend(result.extractions)
        if result.HasField("problem"):
            outcome.problem.CopyFrom(result.problem)
        if result.refresh:
            outcome.redirect = result.refresh
            outcome.redirect_has_secrets = secrecy.restorable(result.refresh, echoed)
        if echoed:
            visits = parcel.task.visits or [v1.Visit()]
            for visit, extraction in zip(visits, outcome.extractions, strict=False):
                secrecy.restore_links(extraction, visit.carried, echoed)
        self._give(plan, outcome)

    def _give(self, plan: _Plan, outcome: v1.Outcome) -> None:
        self.results.put(outcome, outcome.ByteSize())
        plan.open_tasks -= 1
        if plan.forgotten:
            self._close_if_idle(plan)

    def stop(self) -> None:
        super().stop()
        self._lines.close()
        while self._transfers:
            self._transfers.popitem()[1]()
        for plan in self._open_plans:
            plan.extractors.close()

    async def drain(self) -> None:
        self.admit()
        self.results.put(None)
        await super().drain()


def _describe(task: v1.Task, reply: Reply) -> v1.Outcome:
    outcome = v1.Outcome(
        lease=task.lease, status=reply.status, latency_seconds=reply.latency, body_bytes=reply.size
    )
    headers = reply.headers
    if reply.proxy:
        outcome.proxy = reply.proxy
    if b"etag" in headers:
        outcome.etag = _validator(headers[b"etag"])
    if b"last-modified" in headers:
        outcome.last_modified = _validator(headers[b"last-modified"])
    if b"retry-after" in headers:
        outcome.retry_after_seconds = retry_after(reply)
    # An error status says all that there is to say, whatever became of its body.
    problem = reply.problem if reply.status < 400 else None
    if problem is None and reply.redirects:
        try:
            outcome.redirect = reply.location()
            outcome.redirect_has_secrets = secrecy.restorable(outcome.redirect, reply.echoed)
        except FetchError as unusable:
            problem = unusable
    if problem:
        outcome.problem.reason, outcome.problem.detail = problem.reason, problem.detail
    elif task.kind in (v1.TASK_KIND_BODY, v1.TASK_KIND_ROBOTS) and reply.ok:
        outcome.body = reply.body
    return outcome


def _validator(value: bytes) -> str:
    """One that could not be sent back exactly is no use."""
    text = value.decode("latin-1")
    return text if len(text) < 1024 and text.isascii() and text.isprintable() else ""


def retry_after(reply: Reply) -> float:
    """Seconds, or a date, which counts from the server's own clock."""
    from email.utils import parsedate_to_datetime

    asked = reply.text(b"retry-after")
    if asked.isascii() and asked.replace(".", "", 1).isdigit():
        return min(float(asked), 1e9)
    moments = []
    for text in (asked, reply.text(b"date")):
        try:
            moment = parsedate_to_datetime(text)
            moments.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        except (ValueError, OverflowError):
            if not moments:
                return 0
            moments.append(reply.fetched_at / 1e6)
    return max(moments[0] - moments[1], 0)

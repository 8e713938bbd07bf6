"""Admission: each request that is found becomes a task once, or is skipped with a reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke.web import weburl
from fyke_coordinator.logic import identity, specs, traps
from fyke_coordinator.logic.policy import RANK_CHILD, RANK_PAID, Policy, www_twin
from fyke_coordinator.logic.specs import FrozenSpec
from fyke_coordinator.store import doubts, schema
from fyke_coordinator.store.ledger import add_notice
from fyke_coordinator.store.tasks import DONE, FAILED, PENDING, SKIPPED, Task, Tasks

# Past this many, a skipped link is counted but not kept, so it may be counted more than once.
MAX_SKIPPED_KEPT = 250_000

# Another way to the same URL may not be refused for these.
_REFUSALS_OF_A_LINK = (
    v1.REASON_OFF_SITE,
    v1.REASON_DENIED,
    v1.REASON_DEPTH_LIMIT,
    v1.REASON_TRAP,
    v1.REASON_UNCHANGED,
    v1.REASON_HASH_ROUTE,
)
_HASH_ROUTES = (
    "{} has hash routes (#/page), which only a browser can follow;"
    " `request: {{render: auto}}` fetches them"
)


@dataclass(slots=True)
class CandidateRequest:
    """A request that was found and is not yet a task. Several may share one unchanging spec."""

    url: str
    spec: v1.TaskSpec
    # What the key has after the URL's part.
    variant: bytes
    depth: int = 0
    parent: Task | None = None
    # It takes the place of a page that the limits have been charged for.
    paid: bool = False
    # A start, or an entry of a sitemap or feed: its site joins the scope.
    opens_site: bool = False
    # Set by admission, unless it was skipped and not kept.
    task: Task | None = None
    refusal: v1.Reason.ValueType = v1.REASON_UNSPECIFIED
    # It became a new pending task.
    queued: bool = False

    def key(self, run: int) -> bytes:
        return schema.key_prefix(run) + identity.url_key(self.url) + self.variant


class Frontier:
    """Turns candidate requests into tasks, dropping duplicates and applying the scope."""

    def __init__(
        self, db: Connection, run: int, ledger: v1.Ledger, policy: Policy, tasks: Tasks
    ) -> None:
        self._db = db
        self._run = run
        self._ledger = ledger
        self._policy = policy
        self._tasks = tasks
        self._prefix = schema.key_prefix(run)
        self._in_scope: dict[tuple[bytes, str], bool] = {}

    def admit(self, candidates: Sequence[CandidateRequest]) -> list[Task]:
        """Add the candidates, and give the done tasks whose depth fell: their links come again."""
        prefix, by_key = self._prefix, self._tasks.by_key
        keys = [prefix + identity.url_key(each.url) + each.variant for each in candidates]
        hosts = [weburl.host_of(candidate.url) for candidate in candidates]
        self._tasks.load_keys(keys)
        self._load_scope(candidates, hosts)
        raised: dict[int, Task] = {}
        last = None
        for candidate, key, host in zip(candidates, keys, hosts, strict=True):
            if candidate.spec is not last:
                spec = specs.freeze(last := candidate.spec)
            candidate.refusal = candidate.refusal or self._refusal(candidate, spec, host)
            task = candidate.task = by_key.get(key)
            if task is None:
                candidate.task = self._create(candidate, spec, key, host)
            elif self._merge(candidate, spec, task) and task.frozen.visited:
                raised[task.id] = task
        return list(raised.values())

    def refusals(self, known: Sequence[Task]) -> list[v1.Reason.ValueType]:
        """Why the job, as it is now, would refuse each of these tasks."""
        candidates = [CandidateRequest(task.url, task.spec, b"", task.depth) for task in known]
        self._load_scope(candidates, [task.host for task in known])
        return [
            self._refusal(candidate, task.frozen, task.host)
            for candidate, task in zip(candidates, known, strict=True)
        ]

    def _site_key(self, realm: bytes, host: str) -> bytes:
        return self._prefix + realm + self._policy.site_of(host).encode()

    def _load_scope(self, candidates: Sequence[CandidateRequest], hosts: Sequence[str]) -> None:
        wanted: dict[tuple[bytes, str], bool] = {}
        for candidate, host in zip(candidates, hosts, strict=True):
            place = (candidate.spec.realm, host)
            if not self._in_scope.get(place):
                wanted[place] = candidate.opens_site or wanted.get(place, False)
        keys = {place: self._site_key(*place) for place in wanted}
        twins = {place: self._site_key(place[0], www_twin(place[1])) for place in wanted}
        sought = list({*keys.values(), *twins.values()})
        found = self._db.rows_in("SELECT key FROM sites WHERE key IN ?*", sought)
        known = {key for (key,) in found}
        opened = {key: place for place, key in keys.items() if wanted[place] and key not in known}
        self._db.insert("sites (key)", [(key,) for key in opened])
        known.update(opened)
        for place, key in keys.items():
            self._in_scope[place] = (
                key in known or twins[place] in known or self._policy.names_host(place[1])
            )
        if opened and self._ledger.skipped_kept:
            self._revive(opened.values())

    def _revive(self, places: Iterable[tuple[bytes, str]]) -> None:
        """Queue the links that were off-site only because they were found before their host."""
        for realm, host in places:
            where = f"run = ? AND host IN (?, ?) AND reason = {v1.REASON_OFF_SITE}"
            for task in self._tasks.select(where, self._run, host, www_twin(host)):
                spec = task.spec
                if spec.realm == realm and spec.visits and task.reason == v1.REASON_OFF_SITE:
                    task.state, task.reason = PENDING, v1.REASON_UNSPECIFIED

    def _refusal(
        self, candidate: CandidateRequest, spec: FrozenSpec, host: str
    ) -> v1.Reason.ValueType:
        policy, message = self._policy, spec.message
        if policy.denies(candidate.url) and (message.chain or not message.written):
            return v1.REASON_DENIED
        if "#" in candidate.url and not policy.renders(message):
            return v1.REASON_HASH_ROUTE
        if spec.kind or message.start:
            return v1.REASON_UNSPECIFIED
        if not self._in_scope[spec.realm, host]:
            return v1.REASON_OFF_SITE
        return self._refusal_on_site(candidate, spec)

    def _refusal_on_site(
        self, candidate: CandidateRequest, spec: FrozenSpec
    ) -> v1.Reason.ValueType:
        policy = self._policy
        if spec.only_children:
            return v1.REASON_UNSPECIFIED
        if not policy.allows(candidate.url):
            return v1.REASON_DENIED
        if policy.max_depth is not None and candidate.depth > policy.max_depth:
            return v1.REASON_DEPTH_LIMIT
        endless = spec.message.series >= traps.ENDED_AFTER and policy.max_depth is None
        if endless or (candidate.depth and traps.repeats_itself(candidate.url)):
            return v1.REASON_TRAP
        return v1.REASON_UNSPECIFIED

    def _create(
        self, candidate: CandidateRequest, spec: FrozenSpec, key: bytes, host: str
    ) -> Task | None:
        refusal, kept = candidate.refusal, spec
        if refusal:
            if self._ledger.skipped_kept >= MAX_SKIPPED_KEPT and not spec.only_children:
                self._tasks.count_unkept(refusal)
                return None
            self._ledger.skipped_kept += 1
            if spec.message.written:
                self._ledger.lost_starts += 1
            if not self._awaits_only_its_site(candidate, spec):
                kept = spec.without_visits
        task = self._tasks.create(key, host, candidate.url, kept)
        self._place(task, candidate, spec, spec.message)
        task.state, task.reason = SKIPPED if refusal else PENDING, refusal
        candidate.queued = not refusal
        if refusal == v1.REASON_HASH_ROUTE:
            add_notice(self._ledger, _HASH_ROUTES.format(host))
        if refusal == v1.REASON_TRAP or spec.message.series == traps.NAMED_AFTER:
            add_notice(self._ledger, traps.notice(candidate.url))
        return task

    def _awaits_only_its_site(self, candidate: CandidateRequest, spec: FrozenSpec) -> bool:
        off_site = candidate.refusal == v1.REASON_OFF_SITE
        return off_site and not self._refusal_on_site(candidate, spec)

    def _place(
        self, task: Task, candidate: CandidateRequest, found_as: FrozenSpec, own: v1.TaskSpec
    ) -> None:
        """Give the task the candidate's depth and parent, and the rank that follows."""
        task.depth, parent = candidate.depth, candidate.parent
        task.parent, task.start = (parent.id, parent.start) if parent else (0, task.id)
        if (
            task.rank == RANK_PAID
            or own.download_to
            or (candidate.paid and not (task.state or candidate.refusal))
        ):
            task.rank = RANK_PAID
        elif found_as.only_children:
            task.rank = RANK_CHILD
        else:
            task.rank = self._policy.rank(task.url, task.depth, own)

    def _merge(self, candidate: CandidateRequest, found_as: FrozenSpec, task: Task) -> bool:
        """Add what the candidate brings to a known task; say whether its depth fell."""
        if candidate.spec.gone_check and task.frozen.visits:
            return False
        nearer = candidate.depth < task.depth
        if nearer:
            self._place(task, candidate, found_as, task.frozen.message)
        if candidate.refusal and not self._awaits_only_its_site(candidate, found_as):
            return nearer
        spec = task.spec
        if not candidate.refusal and task.state == SKIPPED and task.reason in _REFUSALS_OF_A_LINK:
            task.state, task.reason = PENDING, v1.REASON_UNSPECIFIED
        if candidate.spec.paging and not (spec.paging or spec.start or candidate.spec.chain):
            # Another link led here first. What it answered must be judged as a next page's answer.
            spec.paging, spec.after_records = candidate.spec.paging, candidate.spec.after_records
            if task.state == DONE and not task.records:
                doubts.add(self._db, [task.id])
        spec.gone_check |= candidate.spec.gone_check
        if candidate.spec.start and not spec.start:
            spec.start, spec.written = True, candidate.spec.written
            self._ledger.lost_starts += spec.written and task.state != FAILED and bool(task.reason)
        for visit in found_as.visits:
            if identity.position_of(visit, spec) is None:
                spec.visits.append(visit)
                unread = task.state == SKIPPED and task.reason == v1.REASON_MEDIA_TYPE
                if task.state == DONE or (unread and visit.child):
                    task.state, task.reason, task.rank = PENDING, v1.REASON_UNSPECIFIED, RANK_PAID
                elif visit.child:
                    task.rank = min(task.rank, RANK_CHILD)
                else:
                    task.rank = min(task.rank, self._policy.rank(task.url, task.depth, spec))
        return nearer

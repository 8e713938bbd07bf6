"""A request to make: how it is put to a fetcher, and what is kept of its outcome."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from fyke import v1
from fyke_coordinator.logic import specs
from fyke_coordinator.logic.specs import FrozenSpec
from fyke_coordinator.store.tasks import Task


@dataclass(slots=True, eq=False)
class QueuedRequest:
    """A leased task that waits for its turn at a host.

    The coordinator's own requests, for robots.txt or to probe a host, have a task with no row.
    """

    task: Task
    # The task's `frozen`.
    spec: FrozenSpec
    earlier: v1.StoredResult | None = None
    archived: bytes = b""
    # Takes the outcome of a request that is the coordinator's own.
    report_to: Callable[[v1.Outcome], None] | None = None
    # The workers that died with it, and the logins that did not open its page.
    deaths: int = 0
    logins: int = 0
    # How often its page has been refused while no login was called for.
    refusals: int = 0
    # It goes without the values that the login saved.
    logged_out: bool = False

    def note_death(self) -> None:
        self.deaths += not self.report_to

    def note_refusal(self) -> None:
        self.refusals += 1

    def note_login(self) -> None:
        self.logins += 1

    def describe(self, task: v1.Task) -> None:
        """Write the request into the message that a fetcher gets."""
        spec, message = self.spec, self.spec.message
        task.url = self.task.url
        if spec.kind:
            task.kind = spec.kind
            task.download_to, task.expects_file = message.download_to, message.expects_file
        elif not spec.has_default_visit:
            task.visits.extend(spec.unvisited)
        if spec.request:
            task.request.CopyFrom(spec.request)
            task.request.url = task.url
        if self.logged_out:
            task.logged_out = True
        if self.archived:
            task.archived = self.archived
        earlier = self.earlier.outcome if self.earlier else None
        if earlier and earlier.status == 200 and not (message.download_to or message.request.body):
            task.etag, task.last_modified = earlier.etag, earlier.last_modified

    def result(self, outcome: v1.Outcome, rules: bytes, egress: str) -> v1.StoredResult:
        """What to store for this outcome. After a 304, that is the earlier outcome."""
        result = v1.StoredResult(fetched_at=time.time(), rules=rules, egress=egress)
        if self.earlier and outcome.status == 304:
            result.not_modified = True
            result.outcome.CopyFrom(self.earlier.outcome)
            result.outcome.clock_ahead_seconds = outcome.clock_ahead_seconds
        else:
            result.outcome.CopyFrom(outcome)
        return result


def robots_request(url: str, page: Task, report_to: Callable[[v1.Outcome], None]) -> QueuedRequest:
    """A request for robots.txt, with the options and the session of the page that needs it."""
    known = page.frozen.message
    spec = v1.TaskSpec(kind=v1.TASK_KIND_ROBOTS, session=known.session)
    if known.request.HasField("options"):
        spec.request.options.CopyFrom(known.request.options)
    task = Task(0, b"", page.host, url, specs.freeze(spec))
    return QueuedRequest(task, task.frozen, report_to=report_to)


def probe(
    good: Task,
    report_to: Callable[[v1.Outcome], None] = lambda outcome: None,
    *,
    anonymous: bool = False,
) -> QueuedRequest:
    """A second request for a page that the host gave, to tell forbidden pages from a wider refusal.

    An anonymous one sends no cookies, and no value that the login saved.
    """
    known = good.frozen.message
    spec = v1.TaskSpec(session=known.session, request=known.request)
    if anonymous:
        spec.request.options.cookie_mode = v1.COOKIE_MODE_NONE
    task = Task(0, b"", good.host, good.url, specs.freeze(spec))
    return QueuedRequest(task, task.frozen, report_to=report_to, logged_out=anonymous)

"""A request to make: how it is put to a fetcher, and what is kept of its outcome."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from fyke import v1
from fyke_coordinator.store.tasks import Task


@dataclass(slots=True, eq=False)
class Errand:
    """One for robots.txt, or to probe a host, has a task with no row."""

    task: Task
    earlier: v1.StoredResult | None = None
    archived: bytes = b""
    # Takes the outcome of a request that is the coordinator's own.
    report_to: Callable[[v1.Outcome], None] | None = None
    deaths: int = 0
    logins: int = 0

    def describe(self, task: v1.Task) -> None:
        spec = self.task.spec
        task.url, task.kind = self.task.url, spec.kind
        if not spec.kind:
            task.visits.extend(spec.visits[spec.visited :] if spec.visited else spec.visits)
        elif spec.download_to:
            task.download_to = spec.download_to
        if spec.HasField("request"):
            task.request.CopyFrom(spec.request)
            task.request.url = task.url
        if self.archived:
            task.archived = self.archived
        earlier = self.earlier.outcome if self.earlier else None
        if earlier and earlier.status == 200 and not (spec.download_to or spec.request.body):
            task.etag, task.last_modified = earlier.etag, earlier.last_modified

    def result(self, outcome: v1.Outcome, rules: bytes, egress: str) -> v1.StoredResult:
        result = v1.StoredResult(fetched_at=time.time(), rules=rules, egress=egress)
        if outcome.status == 304 and self.earlier:
            result.not_modified, outcome = True, self.earlier.outcome
        result.outcome.CopyFrom(outcome)
        return result


def probe(good: Task) -> Errand:
    """Asking again for a page that the host has given tells a ban from forbidden pages."""
    spec = v1.TaskSpec(session=good.spec.session, request=good.spec.request)
    return Errand(Task(0, b"", good.host, good.url, spec=spec), report_to=lambda outcome: None)

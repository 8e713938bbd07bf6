"""What must happen between a group's outcomes and its commit: storing cookies, reading sitemaps."""

from collections.abc import Sequence
from datetime import UTC, datetime

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime.peers import Peers
from fyke_coordinator.logic.verdict import DONE, Fate, Verdict
from fyke_coordinator.store.commit import FinishedTask


async def store_cookies(peers: Peers, group: Sequence[FinishedTask]) -> dict[str, int]:
    """Store the group's cookies first, so that no link is followed without them."""
    jars: dict[str, v1.JarChanges] = {}
    for finished in group:
        if finished.cookies and finished.jar:
            changes = jars.setdefault(finished.jar, v1.JarChanges(session=finished.jar))
            changes.cookies.extend(finished.cookies)
    if not jars:
        return {}
    response = await peers.cookies.apply_changes(v1.ApplyChangesRequest(changes=jars.values()))
    return dict(response.versions)


async def read_indexes(peers: Peers, group: Sequence[FinishedTask], last_run: int) -> None:
    for finished in group:
        task = finished.task
        if task.frozen.kind != v1.TASK_KIND_BODY or not (result := finished.result()):
            continue
        status = result.outcome.status
        request = v1.ReadIndexRequest(url=task.url, body=result.outcome.body, keep_unchanged=True)
        if task.url.endswith("/robots.txt") and status in (401, 403, 404, 410):
            # A site without one may still have its sitemap in the usual place.
            finished.verdict, request.body = DONE, b""
        elif finished.verdict.fate is not Fate.DONE or status >= 300:
            continue
        if since := _since(task.spec.since, last_run):
            request.since.FromSeconds(since)
        try:
            finished.index = await peers.urlgen.read_index(request)
        except BadInputError as error:
            finished.verdict = Verdict(Fate.FAIL, v1.REASON_UNREADABLE, str(error))


def _since(text: str, last_run: int) -> int:
    if text in ("", "last_run"):
        return last_run if text else 0
    moment = datetime.fromisoformat(text)
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())

"""What a coordinator is told about a reply."""

from datetime import UTC

from fyke import v1
from fyke_fetcher.http import secrecy
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply


def outcome_of(task: v1.Task, reply: Reply) -> v1.Outcome:
    outcome = v1.Outcome(
        lease=task.lease, status=reply.status, latency_seconds=reply.latency, body_bytes=reply.size
    )
    headers = reply.headers
    if reply.proxy:
        outcome.proxy = reply.proxy
    # What a page's scripts fetch may change though the page does not.
    if b"etag" in headers and not reply.rendered:
        outcome.etag = _validator(headers[b"etag"])
    if b"last-modified" in headers and not reply.rendered:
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


def add_result(outcome: v1.Outcome, result: v1.PageResult, task: v1.Task, echoed: set[str]) -> None:
    """Add what the rules found. `echoed` are the secrets that the site put into the page."""
    outcome.extractions.extend(result.extractions)
    if result.HasField("problem"):
        outcome.problem.CopyFrom(result.problem)
    if result.refresh:
        outcome.redirect = result.refresh
        outcome.redirect_has_secrets = secrecy.restorable(result.refresh, echoed)
    if echoed:
        visits = task.visits or [v1.Visit()]
        for visit, extraction in zip(visits, outcome.extractions, strict=False):
            secrecy.restore_links(extraction, visit.carried, echoed)


def _validator(value: bytes) -> str:
    """An ETag or Last-Modified value; empty if it could not be sent back exactly."""
    text = value.decode("latin-1")
    return text if len(text) < 1024 and text.isascii() and text.isprintable() else ""


def retry_after(reply: Reply) -> float:
    """The seconds that Retry-After asks for. A date counts from the server's own clock."""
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

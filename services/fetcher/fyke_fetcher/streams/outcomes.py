"""What a coordinator is told about a reply."""

import math
from datetime import UTC

from fyke import v1
from fyke_fetcher.http import secrecy
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply

# Some servers send a Unix time, in seconds or milliseconds, where a number of seconds belongs.
_UNIX_TIME = 1e9
_CLOCK_TOLERANCE_SECONDS = 60


def outcome_of(task: v1.Task, reply: Reply) -> v1.Outcome:
    outcome = v1.Outcome(
        lease=task.lease, status=reply.status, latency_seconds=reply.latency, body_bytes=reply.size
    )
    headers = reply.headers
    if reply.proxy:
        outcome.proxy = reply.proxy
    if b"etag" in headers and reply.may_revalidate:
        outcome.etag = _validator(headers[b"etag"])
    if b"last-modified" in headers and reply.may_revalidate:
        outcome.last_modified = _validator(headers[b"last-modified"])
    if b"retry-after" in headers:
        outcome.retry_after_seconds = retry_after(reply)
    if task.kind == v1.TASK_KIND_BODY:
        ahead = math.ceil(reply.fetched_at / 1e6 - _server_time(reply))
        outcome.clock_ahead_seconds = ahead if ahead > _CLOCK_TOLERANCE_SECONDS else 0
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


def _moment(text: str) -> float | None:
    """An HTTP date, in Unix seconds."""
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _server_time(reply: Reply) -> float:
    return _moment(reply.text(b"date")) or reply.fetched_at / 1e6


def retry_after(reply: Reply) -> float:
    """The seconds that Retry-After asks for. A date counts from the server's own clock."""
    asked = reply.text(b"retry-after")
    if not (asked.isascii() and asked.replace(".", "", 1).isdigit()):
        until = _moment(asked) or 0
    elif (until := float(asked)) < _UNIX_TIME:
        return until
    elif until >= 1000 * _UNIX_TIME:
        until /= 1000
    return min(max(until - _server_time(reply), 0), _UNIX_TIME)

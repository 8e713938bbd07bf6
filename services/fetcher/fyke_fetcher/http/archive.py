"""Replies to WARC records, and back again for a replay."""

import copy
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from fyke import v1
from fyke.web import warc
from fyke.web.request_options import method_of
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import BodyPolicy, Reply, StopReadingError, failed

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_TRUNCATION = {v1.REASON_TOO_LARGE: "length", v1.REASON_TIMEOUT: "time"}


def record(url: str, reply: Reply, request: v1.Request | None = None) -> bytes:
    fields = {}
    if request and (label := warc.request_label(method_of(request), request.body)):
        fields["Fyke-Request"] = label
    if problem := reply.problem:
        fields["WARC-Truncated"] = _TRUNCATION.get(problem.reason, "unspecified")
        fields["Fyke-Problem"] = f"{v1.Reason.Name(problem.reason)} {problem.detail}"
    elif reply.size and not reply.body:
        # A download: its body is in its file.
        fields["WARC-Truncated"] = "unspecified"
    if reply.rendered:
        fields["Fyke-Rendered"] = "true"
    headers = (line[:2] for line in reply.lines if line[0] != b"content-encoding")
    date = _EPOCH + reply.fetched_at * _MICROSECOND
    return warc.write_response(url, date, reply.status, headers, reply.body, fields)


def record_states(url: str, states: Sequence[Reply]) -> bytes:
    """What a response record cannot hold: captured replies, and the page after each click."""
    pages = [v1.Page() for _ in states]
    for state, page in zip(states, pages, strict=True):
        state.fill(page)
        page.ClearField("headers")
    pages[0].ClearField("body")
    date = _EPOCH + states[0].fetched_at * _MICROSECOND
    return b"".join(warc.write_page_state(url, date, page) for page in pages)


def replay_states(first: Reply, archived: bytes) -> list[Reply]:
    """The states that `record_states` has put after the response record of `first`."""
    try:
        pages = list(warc.read_page_states(archived))
    except ValueError:
        raise FetchError(v1.REASON_NOT_ARCHIVED, "the archived record is damaged") from None
    states = []
    for page in pages:
        state = _with_content(first, page)
        state.body = page.body or first.body
        state.captured = [_with_content(first, each) for each in page.captured]
        states.append(state)
    return states


def _with_content(like: Reply, page: v1.Page) -> Reply:
    reply = copy.copy(like)
    reply.url, reply.route, reply.status = page.url, None, page.status
    reply.body, reply.size = page.body, len(page.body)
    reply.declared_type, reply.charset = page.media_type, page.charset
    return reply


def replay(url: str, archived: bytes, body_policy: BodyPolicy) -> Reply:
    try:
        response = warc.read_response(archived)
        name, _, detail = response.fields.get("fyke-problem", "").partition(" ")
        problem = FetchError(v1.Reason.Value(name), detail) if name else None
    except ValueError:
        return failed(url, FetchError(v1.REASON_NOT_ARCHIVED, "the archived record is damaged"))
    reply = Reply(url, body_policy)
    reply.fetched_at = (response.date.astimezone(UTC) - _EPOCH) // _MICROSECOND
    reply.rendered = "fyke-rendered" in response.fields
    reply.set_head(response.status, response.header_lines)
    try:
        if problem:
            raise problem
        reply.expect_body()
        if "warc-truncated" in response.fields and not body_policy.truncate:
            raise FetchError(v1.REASON_BROKEN_REPLY, "the archive has only part of the body")
        reply.feed(response.body)
    except (FetchError, StopReadingError) as stop:
        reply.finish(stop)
    else:
        reply.finish()
    return reply

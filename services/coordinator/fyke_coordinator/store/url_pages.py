"""One page of the URLs that match a search."""

import re
from typing import Any
from urllib.parse import quote

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime.db.database import Connection
from fyke_coordinator.store import incidents, joins, ledger, reports, results, schema, tasks
from fyke_coordinator.store.tasks import DELAYED, PENDING

_MAX_TEXT_LENGTH = 1000
_ORDERS = {
    "url": "url",
    "state": f"CASE state WHEN {DELAYED} THEN {PENDING} ELSE state END",
    "status": "status",
    "depth": "depth",
    "reason": "reason",
}


def _patterns(text: str) -> list[str]:
    """LIKE patterns for the text as typed, and as a URL would hold it in any usual case."""
    if len(text) > _MAX_TEXT_LENGTH or "\0" in text:
        raise BadInputError(f"a search takes at most {_MAX_TEXT_LENGTH:,} characters of text")
    cases = (text, text.lower(), text.upper(), text.capitalize())
    spellings = {text.lower(), *(quote(each, safe="%/:?#[]@!$&'()*+,;=").lower() for each in cases)}
    return ["%" + re.sub("[%_!]", r"!\g<0>", each) + "%" for each in sorted(spellings)]


def _conditions(run: int, request: v1.ListUrlsRequest) -> tuple[str, list[Any]]:
    """What follows the range of ids in a WHERE clause, and its parameters."""
    states = f"IN ({PENDING}, {DELAYED})" if request.state == PENDING else f"= {request.state:d}"
    where = f" AND state {states}" * bool(request.state)
    where += f" AND reason = {request.reason:d}" * bool(request.reason)
    parameters: list[Any] = []
    if request.host:
        where += " AND host = ?"
        parameters.append(request.host)
    ids = schema.first_id(run), schema.first_id(run + 1)
    if request.incident == v1.URL_INCIDENT_WAITING:
        where += " AND id IN (SELECT task FROM waiters WHERE id > ? AND id < ? AND visit = ?)"
        parameters += [*ids, joins.RECORD]
    elif request.incident:
        where += " AND id IN (SELECT id FROM incidents WHERE id > ? AND id < ? AND kind = ?)"
        parameters += [*ids, request.incident]
    if request.text:
        patterns = _patterns(request.text)
        tests = " OR ".join(["LOWER(url) LIKE ? ESCAPE '!'"] * len(patterns))
        where += f" AND ({tests})"
        parameters += patterns
    return where, parameters


def _order(request: v1.ListUrlsRequest) -> str:
    if not request.sort:
        return "id"
    if request.sort not in _ORDERS:
        raise BadInputError(f"sort: it must be one of {', '.join(_ORDERS)}")
    return f"{_ORDERS[request.sort]}{' DESC' * request.descending}, id"


def search(db: Connection, request: v1.ListUrlsRequest, limit: int) -> v1.ListUrlsResponse:
    run, token = ledger.find(db, request.run), request.page_token or "0"
    if not token.isdecimal() or len(token) > 12 or (request.page_token and request.sort):
        raise BadInputError("page_token: it is not one that this call gave")
    accounts, job = ledger.with_job(db, run)
    conditions, parameters = _conditions(run, request)
    where, first, end = f"id > ? AND id < ?{conditions}", *map(schema.first_id, (run, run + 1))
    found = tasks.select(
        db,
        f"{where} ORDER BY {_order(request)} LIMIT {limit + 1} OFFSET {request.offset:d}",
        *(first + int(token), end, *parameters),
    )
    page = found[:limit]
    response = v1.ListUrlsResponse(urls=reports.url_reports(db, page, job))
    if len(found) > limit and not request.sort:
        response.next_page_token = str(page[-1].id - first)
    if kinds := incidents.FAILURE_KINDS.get(request.incident):
        for task, report in zip(page, response.urls, strict=True):
            report.failures.extend(each for each in _failures(db, task.id) if each.kind in kinds)
    if request.with_total:
        if not conditions:
            response.total = accounts.tasks
        elif len(found) <= limit and not (request.offset or request.page_token):
            response.total = len(found)
        else:
            sql = f"SELECT COUNT(*) FROM tasks WHERE {where}"
            response.total = db.value(sql, first, end, *parameters)
    return response


def _failures(db: Connection, task: int) -> list[v1.Failure]:
    outcome = results.load(db, [task]).get(task, v1.StoredResult()).outcome
    own = [failure for each in outcome.extractions for failure in each.failures]
    return own + reports.join_failures(db, task)

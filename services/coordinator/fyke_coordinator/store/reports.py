"""Answers about jobs, runs and URLs. Nothing here changes the store."""

from collections import defaultdict

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.model import exact_json
from fyke.model.records import url_of_precedence
from fyke.runtime.db.database import Connection
from fyke.web import weburl
from fyke.web.request_options import method_of
from fyke_coordinator.logic import child_values, identity
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import candidates, jobs, joins, ledger, results, schema, tasks
from fyke_coordinator.store.failing import attempt_of
from fyke_coordinator.store.frontier import MAX_SKIPPED_KEPT
from fyke_coordinator.store.records import stored_key
from fyke_coordinator.store.tasks import DELAYED, DONE, FAILED, PENDING, SKIPPED, Task
from fyke_coordinator.store.transaction import destination

_MAX_VARIANTS = 100
_STARTS_PER_PASS = 20_000


def latest_ledgers(db: Connection) -> list[v1.Ledger]:
    """The ledgers of each job's latest replay, unfinished runs and, last, its latest run."""
    rows = db.rows_in(
        "SELECT ledger FROM runs WHERE id IN"
        " (SELECT MAX(id) FROM runs WHERE state > 0 GROUP BY job, replay) OR state IN ?*"
        " ORDER BY replay DESC, id",
        ledger.UNFINISHED,
    )
    return [v1.Ledger.FromString(stored) for (stored,) in rows]


def list_jobs(db: Connection, *, with_rules_from: bool = False) -> v1.ListJobsResponse:
    latest = {each.run.ref.job: each.run for each in latest_ledgers(db)}
    response = v1.ListJobsResponse()
    for name, next_run in sorted(db.rows("SELECT name, next_run FROM jobs")):
        summary = response.jobs.add(name=name, latest=latest.get(name))
        if with_rules_from:
            summary.rules_from = jobs.stored(db, name).job.rules_from
        if next_run is not None:
            summary.schedule.CopyFrom(jobs.stored(db, name).job.schedule)
            summary.next_run.FromSeconds(int(next_run))
    return response


def get_job(db: Connection, request: v1.GetJobRequest) -> v1.GetJobResponse:
    stored = jobs.stored(db, request.name)
    if not request.with_files:
        stored.job.ClearField("files")
    sql = "SELECT ledger FROM runs WHERE job = ? AND state > 0 ORDER BY id DESC"
    runs = [v1.Ledger.FromString(packed).run for (packed,) in db.rows(sql, request.name)]
    response = v1.GetJobResponse(
        job=stored.job, sources=stored.sources, runs=runs, version=stored.version
    )
    if next_run := db.value("SELECT next_run FROM jobs WHERE name = ?", request.name):
        response.next_run.FromSeconds(int(next_run))
    return response


def get_run(db: Connection, ref: v1.RunRef) -> v1.GetRunResponse:
    run = ledger.find(db, ref)
    accounts = ledger.read(db, run)
    job = ledger.job_of(db, run)
    return v1.GetRunResponse(run=accounts.run, job=job, progress=accounts.progress)


def _state(task: Task) -> v1.UrlState.ValueType:
    return v1.UrlState.values()[PENDING if task.state == DELAYED else task.state]


def url_reports(db: Connection, found: list[Task], job: v1.Job) -> list[v1.UrlReport]:
    sql = "SELECT id, url FROM tasks WHERE id IN ?*"
    parents = dict(db.rows_in(sql, list({task.parent for task in found})))
    return [
        v1.UrlReport(
            url=task.url,
            state=_state(task),
            problem=_problem(task, job),
            status=task.status,
            depth=task.depth,
            linked_from=parents.get(task.parent, ""),
            method=method_of(task.spec.request),
        )
        for task in found
    ]


def explain(db: Connection, request: v1.ExplainUrlRequest) -> v1.ExplainUrlResponse:
    run = ledger.find(db, request.run)
    url = weburl.normalize(request.url, routes=True)
    if url is None:
        raise BadInputError(f"url: {request.url[:200]!r} is not an http or https URL")
    policy, found = Policy(ledger.job_of(db, run)), []
    for spelling in dict.fromkeys((url, policy.without_dropped_params(url))):
        key = schema.key_prefix(run) + identity.url_key(spelling)
        where = f"key >= ? AND key <= ? ORDER BY key LIMIT {_MAX_VARIANTS}"
        found += tasks.select(db, where, key, key + b"\xff" * 16)
    found.sort(key=lambda task: task.id)
    reports = url_reports(db, found, policy.job)
    stored = results.load(db, [task.id for task in found])
    for task, report in zip(found, reports, strict=True):
        report.attempts.extend(task.spec.attempts)
        if task.state == FAILED:
            report.screenshot = task.spec.screenshot
            report.notes.extend(task.spec.hints)
        if task.url != request.url:
            report.notes.append(f"{request.url} counts as a duplicate of this URL")
        if task.id in stored:
            _add_result(db, run, task, stored[task.id], report, policy)
    if not found and ledger.read(db, run).skipped_kept >= MAX_SKIPPED_KEPT:
        note = f"only the first {MAX_SKIPPED_KEPT:,} skipped links are kept; it may be a later one"
        reports.append(v1.UrlReport(url=url, notes=[note]))
    return v1.ExplainUrlResponse(reports=reports)


def _problem(task: Task, job: v1.Job) -> v1.Problem | None:
    if not task.reason:
        return None
    return v1.Problem(reason=task.reason, detail=task.spec.detail or _refusal(task, job))


def _refusal(task: Task, job: v1.Job) -> str:
    if task.reason == v1.REASON_DENIED:
        denying = (each for each in job.scope.deny if weburl.compile_patterns([each])(task.url))
        pattern = next(denying, None)
        return f"it matches scope.deny {pattern}" if pattern else "it matches none of scope.allow"
    return {
        v1.REASON_OFF_SITE: f"{task.host} is no start's host, and not in scope.hosts",
        v1.REASON_DEPTH_LIMIT: f"limits.depth is {job.limits.depth}",
        v1.REASON_PAGE_LIMIT: f"limits.pages is {job.limits.pages}",
        v1.REASON_UNCHANGED: "it is dated before its start's `since`",
        v1.REASON_HASH_ROUTE: "only a browser can follow it, and the job has no `render`",
        v1.REASON_TRAP: "it looks like one of an endless series",
    }.get(task.reason, "")


def _add_result(
    db: Connection,
    run: int,
    task: Task,
    result: v1.StoredResult,
    report: v1.UrlReport,
    policy: Policy,
) -> None:
    outcome = result.outcome
    report.redirect = outcome.redirect
    report.notes.extend(outcome.hints)
    if task.state != DONE and not task.spec.visited:
        report.failures.extend(f for each in outcome.extractions for f in each.failures)
        return
    if task.spec.gone_check:
        report.notes.append("nothing links to it now; it was asked for to learn whether it is gone")
        return
    if result.spared:
        report.notes.append("it was not requested: its result is kept from an earlier run")
    else:
        report.attempts.append(attempt_of(result))
    if result.not_modified:
        report.notes.append("it has not changed: its result is kept from an earlier run")
    if outcome.saved_as:
        report.notes.append(f"it was saved as {outcome.saved_as}")
    target = destination(db, run, task, policy) if outcome.redirect else None
    if target and target.id < task.id:
        report.notes.append(f"it redirects to {target.url}, a duplicate that was fetched once")
    found = [record for each in outcome.extractions for record in each.records]
    report.records = b"".join(_joined(db, run, task, each, policy) + b"\n" for each in found)
    for record in [record for record in found if record.key][:20]:
        key = stored_key(run, record)
        rank = db.value("SELECT precedence FROM keyed WHERE key = ?", key)
        if rank and (winner := url_of_precedence(rank)) != task.url:
            note = f"its record {record.key.decode()} is a duplicate of the one from {winner}"
            report.notes.append(note)
    if any(each.dropped for each in outcome.extractions):
        report.notes.append("its record had only nulls, and was dropped")
    for extraction in outcome.extractions:
        report.failures.extend(extraction.failures)
        report.origins.extend(extraction.origins)
        report.links += len(extraction.links) + len(extraction.urls.split())
    report.failures.extend(join_failures(db, task.id))


def join_failures(db: Connection, task: int) -> list[v1.Failure]:
    """The failures of a page's fields that come from other pages."""
    rows = db.rows("SELECT failure FROM join_failures WHERE id = ? LIMIT 100", task)
    return [v1.Failure.FromString(failure) for (failure,) in rows]


def _joined(db: Connection, run: int, task: Task, record: v1.Record, policy: Policy) -> bytes:
    """The record with what its child pages have given so far."""
    if not record.holes:
        return record.json
    whole = exact_json.loads(record.json)
    for hole in record.holes:
        for child in tasks.select(
            db, "key = ?", candidates.of_link(hole.link, task, policy).key(run)
        ):
            place = (child.id, identity.position_of(hole.link.visits[0], child.spec) or 0)
            value = joins.values_of(db, [place]).get(place)
            if value and (found := joins.whole_value(db, value)) is not None:
                whole = child_values.fill(whole, hole, found)
    return orjson.dumps(whole)


def list_hosts(db: Connection, ref: v1.RunRef, limit: int) -> v1.ListHostsResponse:
    rows = db.rows(
        "SELECT host, pending, done, failed FROM hosts WHERE run = ? AND host <> ''"
        " ORDER BY failed DESC, done DESC, host LIMIT ?",
        ledger.find(db, ref),
        limit,
    )
    hosts = [v1.HostReport(host=h, pending=p, done=d, failed=f) for h, p, d, f in rows]
    return v1.ListHostsResponse(hosts=hosts)


def starts(db: Connection, run: int, after: int) -> tuple[list[v1.StartReport], int]:
    """The next starts after that task id, and the last one's id."""
    policy, end = Policy(ledger.job_of(db, run)), schema.first_id(run + 1)
    where = f"id > ? AND id < ? AND start = id ORDER BY id LIMIT {_STARTS_PER_PASS}"
    found = tasks.select(db, where, after or schema.first_id(run), end)
    if not found:
        return [], after
    totals: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for start, state, count, records in db.rows(
        "SELECT start, state, COUNT(*), SUM(records) FROM tasks"
        " WHERE id > ? AND id < ? AND start >= ? AND start <= ? GROUP BY start, state",
        schema.first_id(run),
        end,
        found[0].id,
        found[-1].id,
    ):
        totals[start][state] = count
        totals[start][0] += int(records)
    reports = []
    for task in found:
        last, counts = destination(db, run, task, policy) or task, totals[task.id]
        reports.append(
            v1.StartReport(
                url=task.url,
                carried=task.spec.visits[0].carried if task.spec.visits else b"",
                state=_state(last),
                problem=_problem(last, policy.job),
                status=last.status,
                done=counts[DONE],
                failed=counts[FAILED],
                skipped=counts[SKIPPED],
                records=counts[0],
            )
        )
    return reports, found[-1].id


def routes(db: Connection) -> list[v1.RouteReport]:
    totals: dict[str, v1.RouteReport] = defaultdict(v1.RouteReport)
    # A replay makes no requests.
    for accounts in (each for each in latest_ledgers(db) if not each.run.replay):
        for route, count in accounts.route_successes.items():
            totals[route].succeeded += count
        for route, count in accounts.route_failures.items():
            totals[route].failed += count
    for route, report in totals.items():
        kind, _, name = route.partition(" ")
        setattr(report, kind, name)
    return [report for _, report in sorted(totals.items())]

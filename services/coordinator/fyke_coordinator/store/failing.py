"""Tries a task again or gives it up, and notes what its failure may have cost."""

import time

from fyke import v1
from fyke_coordinator.logic import suspects
from fyke_coordinator.logic.verdict import Fate, Verdict
from fyke_coordinator.store import doubts, incidents
from fyke_coordinator.store.tasks import DELAYED, FAILED, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction


def attempt_of(result: v1.StoredResult, verdict: Verdict | None = None) -> v1.Attempt:
    attempt = v1.Attempt(
        status=304 if result.not_modified else result.outcome.status,
        egress=result.egress,
        proxy=result.outcome.proxy,
    )
    attempt.at.FromMilliseconds(int(result.fetched_at * 1000))
    if verdict:
        attempt.problem.reason, attempt.problem.detail = verdict.reason, verdict.detail
    return attempt


def retry_or_fail(tx: Transaction, task: Task, verdict: Verdict, history: v1.PageHistory) -> bool:
    """Carry out a verdict of RETRY or FAIL. Says whether the task has ended."""
    accounts, spec = tx.ledger, task.spec
    if verdict.fate is Fate.RETRY and not spec.gone_check:
        accounts.run.counts.retries += 1
        incidents.note(tx.db, task.id, v1.URL_INCIDENT_RETRIED)
        task.state, task.owner, task.due = DELAYED, 0, time.time() + verdict.delay
        accounts.next_due = min(accounts.next_due or task.due, task.due)
        return False
    runs = history.suspect_runs + (not accounts.retry_failed)
    if verdict.reason == v1.REASON_SUSPECT or history.ByteSize():
        spec.history.CopyFrom(history)
        spec.history.suspect_runs = runs if verdict.reason == v1.REASON_SUSPECT else 0
    if spec.gone_check:
        # Nothing was wanted from the page, so nothing is lost.
        detail = f"it was asked for only to learn whether it is gone: {verdict.detail}"
        tx.end(task, SKIPPED, verdict.reason, detail)
    else:
        tx.end(task, FAILED, verdict.reason, verdict.detail)
    if spec.history.suspect_runs >= suspects.RUNS_UNTIL_GONE:
        doubts.add(tx.db, [task.id], doubts.LASTING)
    else:
        note_cost(tx, task)
    return True


def note_cost(tx: Transaction, task: Task) -> None:
    """Note whether a failed page may have led to others, or held a part of a list."""
    spec, accounts = task.spec, tx.ledger
    if task.state != FAILED or all(visit.child for visit in spec.visits):
        return
    had_list = not tx.policy.expectations.list_tables.isdisjoint(spec.history.lists)
    accounts.list_incomplete |= bool(spec.paging) or had_list
    is_source = spec.start or spec.kind == v1.TASK_KIND_BODY
    accounts.links_lost |= bool(is_source or spec.paging or had_list or spec.history.links)

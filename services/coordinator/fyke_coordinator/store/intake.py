"""Takes a good page's records and values into the run."""

import orjson

from fyke import v1
from fyke.model.records import is_scripted_next
from fyke_coordinator.store import candidates, incidents
from fyke_coordinator.store.answers import TaskAnswer
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.joins import RECORD, ChildValue, nothing_from
from fyke_coordinator.store.tasks import Task
from fyke_coordinator.store.transaction import Transaction

_FIELD_ERRORS = incidents.FAILURE_KINDS[v1.URL_INCIDENT_FIELD_ERROR]


def take(tx: Transaction, answer: TaskAnswer, found: list[CandidateRequest]) -> None:
    """Take the answer's records and values.

    `found` holds its redirect or links, and gets the requests that its records wait for. They
    must be admitted before the transaction is flushed.
    """
    task, result, first = answer.task, answer.result, answer.first
    extractions, spec = answer.extractions, task.frozen
    if not extractions:
        _pass_on_children(tx, task, result, first, found)
    for position, extraction in enumerate(extractions[: spec.visited - first], first):
        visit = spec.visits[position]
        if spec.message.gone_check and not visit.child:
            continue
        if extraction.invalid_links or extraction.failures:
            _count_failures(tx, task, extraction)
        if listing := tx.policy.job.listing:
            for url in extraction.urls.split() if listing == v1.LISTING_LINKS else ():
                tx.records.add_line("links", {"from": task.url, "url": url})
            continue
        for record in extraction.records[:]:
            if record.holes:
                found += _wait(tx, task, RECORD, record, result)
            else:
                tx.records.add(record, task, result.fetched_at)
        if lists := tx.policy.expectations.list_tables:
            for table in lists.intersection([record.table for record in extraction.records]):
                tx.ledger.filled_pages[table] += 1
        if visit.child:
            if not extraction.shortfalls:
                tx.ledger.filled_pages[visit.rule] += 1
            if extraction.value.holes:
                found += _wait(tx, task, position, extraction.value, result)
            else:
                tx.joins.provide(task, position, ChildValue(extraction.value.json))


def _count_failures(tx: Transaction, task: Task, extraction: v1.Extraction) -> None:
    ledger, counts = tx.ledger, tx.ledger.run.counts
    counts.invalid_links += extraction.invalid_links
    counts.rejected += extraction.rejected
    counts.dropped += extraction.dropped
    if extraction.rejected:
        incidents.note(tx.db, task.id, v1.URL_INCIDENT_REJECTED)
    if errors := sum(each.count for each in extraction.failures if each.kind in _FIELD_ERRORS):
        counts.field_errors += errors
        incidents.note(tx.db, task.id, v1.URL_INCIDENT_FIELD_ERROR)
    # Where `next` has led this far, a control with no script is the last page's disabled link.
    if (unusable := extraction.unusable_next) and (
        not task.frozen.message.paging or is_scripted_next(unusable)
    ):
        ledger.unusable_nexts += 1
        ledger.unusable_next = ledger.unusable_next or f"{task.url}: {unusable}"
        ledger.links_lost = ledger.list_incomplete = True


def _wait(
    tx: Transaction, task: Task, visit: int, record: v1.Record, result: v1.StoredResult
) -> list[CandidateRequest]:
    children = [candidates.of_link(hole.link, task, tx.policy) for hole in record.holes]
    tx.joins.wait(task, visit, record, result.fetched_at, children)
    return children


def _pass_on_children(
    tx: Transaction, task: Task, result: v1.StoredResult, first: int, found: list[CandidateRequest]
) -> None:
    """Give a redirecting child its target's value, a download its path, and any other none."""
    for position in range(first, task.spec.visited):
        visit = task.spec.visits[position]
        if visit.child and result.outcome.redirect:
            forward = v1.Record(holes=[v1.Hole(link=v1.Link(visits=[visit]))])
            tx.joins.wait(task, position, forward, result.fetched_at, found[:1])
        elif visit.child and result.outcome.saved_as:
            tx.joins.provide(task, position, ChildValue(orjson.dumps(result.outcome.saved_as)))
        elif visit.child:
            tx.joins.provide(task, position, nothing_from(task))

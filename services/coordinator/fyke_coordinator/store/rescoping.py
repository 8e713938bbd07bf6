"""Resuming with another scope or other limits: every task is judged again."""

from fyke import v1
from fyke_coordinator.store import results, schema
from fyke_coordinator.store.tasks import DELAYED, DONE, PENDING, SKIPPED
from fyke_coordinator.store.transaction import Transaction

_ROWS = 1000


def judge_again(tx: Transaction) -> None:
    """Skip some queued tasks that the job now refuses, and queue what it no longer does."""
    first = schema.first_id(tx.run)
    known = tx.tasks.select(
        f"id >= ? AND id < ? ORDER BY id LIMIT {_ROWS}",
        first + tx.ledger.rescope_from,
        schema.first_id(tx.run + 1),
    )
    tx.ledger.rescope_from = known[-1].id - first + 1 if known else 0
    for task in known:
        if task.reason == v1.REASON_PAGE_LIMIT:
            task.state, task.reason, task.spec.detail = PENDING, v1.REASON_UNSPECIFIED, ""
    queued = [task for task in known if task.state in (PENDING, DELAYED)]
    for task, refusal in zip(queued, tx.frontier.refusals(queued), strict=True):
        if refusal:
            tx.end(task, SKIPPED, refusal)
    done = [task for task in known if task.state == DONE]
    stored = results.load(tx.db, [task.id for task in done])
    tx.admit([lead for task in done for lead in tx.leads_of(task, stored[task.id])])
    tx.flush()

"""Resuming with another scope or other limits: every task is judged again."""

from collections import Counter

from fyke import v1
from fyke_coordinator.logic.policy import RANK_CHILD
from fyke_coordinator.store import results, schema
from fyke_coordinator.store.answers import TaskAnswer
from fyke_coordinator.store.tasks import DELAYED, DONE, PENDING, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction

_ROWS = 1000


def judge_again(tx: Transaction) -> None:
    """Skip some queued tasks that the job now refuses, and queue what it no longer does."""
    first, end = schema.first_id(tx.run), schema.first_id(tx.run + 1)
    if tx.ledger.rescope_from == 1:
        tx.ledger.pages = 0
        tx.db.execute("DELETE FROM budgets WHERE id >= ? AND id < ?", first, end)
    known = tx.tasks.select(
        f"id >= ? AND id < ? ORDER BY id LIMIT {_ROWS}",
        first + tx.ledger.rescope_from,
        end,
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
    if tx.policy.has_budget:
        redirects = {task.id for task in done if stored[task.id].outcome.redirect}
        _charge_again(tx, [task for task in known if task.id not in redirects])
    answers = (TaskAnswer(task, stored[task.id]) for task in done)
    tx.admit([candidate for answer in answers for candidate in tx.candidates_of(answer)])
    tx.flush()


def _charge_again(tx: Transaction, tasks: list[Task]) -> None:
    """Count these pages against the new limits. One that is still to come pays when leased."""
    spent: Counter[int] = Counter()
    for task in tasks:
        if not task.paid or task.spec.kind or task.state == SKIPPED:
            continue
        if task.state in (PENDING, DELAYED) and not task.spec.visited:
            task.rank = RANK_CHILD
        else:
            spent[task.start] += 1
    tx.ledger.pages += spent.total()
    tx.db.insert(
        "budgets (id, pages)",
        list(spent.items()),
        "ON CONFLICT (id) DO UPDATE SET pages = budgets.pages + excluded.pages",
    )

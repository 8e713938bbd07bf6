"""The phase that compares a run with its baseline, and holds it if it went wrong."""

import itertools

from fyke_coordinator.logic import holds
from fyke_coordinator.store import baselines, ledger, schema, shared_starts, tasks
from fyke_coordinator.store.tasks import DONE, FAILED, Task
from fyke_coordinator.store.transaction import Transaction, destination

EARLIER_RUNS = 5
_ROWS = 2000


def judge_some(tx: Transaction) -> bool:
    """Compare some pages with the baseline's, and at the end judge the run. False when done."""
    accounts = tx.ledger
    if accounts.run.replay or not accounts.baseline:
        return False
    same_starts = holds.cover_the_same(accounts, ledger.read(tx.db, accounts.baseline), tx.policy)
    passes = []
    if accounts.run.counts.failed or accounts.links_lost or accounts.lost_starts or not same_starts:
        passes.append((accounts.baseline, tx.run))
    if not same_starts:
        passes.append((tx.run, accounts.baseline))
    if accounts.phase_pass < len(passes):
        _compare(tx, *passes[accounts.phase_pass], same_starts=same_starts)
        return True
    name = accounts.run.ref.job
    published = itertools.islice(baselines.published(tx.db, name), EARLIER_RUNS)
    _, previous = next(baselines.finished(tx.db, name), (0, None))
    holds.judge(accounts, [each for _, each in published], previous, tx.policy)
    return False


def _compare(tx: Transaction, run: int, other: int, *, same_starts: bool) -> None:
    """Count the records of some of one run's pages, if the other run shares their starts."""
    accounts, totals = tx.ledger, tx.ledger.comparison
    pages = tasks.select(
        tx.db,
        f"id > ? AND id < ? AND records > 0 ORDER BY id LIMIT {_ROWS}",
        int.from_bytes(accounts.phase_cursor) or schema.first_id(run),
        schema.first_id(run + 1),
    )
    accounts.phase_cursor = pages[-1].id.to_bytes(8) if pages else b""
    accounts.phase_pass += not pages
    if not same_starts:
        sources = shared_starts.sources_of(tx.db, pages)
        shared = shared_starts.are_shared(tx.db, sources, other, ledger.job_of(tx.db, other))
        pages = list(itertools.compress(pages, shared))
    if run == tx.run:
        totals.now += sum(page.records for page in pages)
        return
    keys = [schema.key_prefix(tx.run) + page.page for page in pages]
    asked = {task.page: task for task in tasks.select_in(tx.db, "key", keys)}
    for page in pages:
        totals.before += page.records
        _count_answer(tx, page, asked.get(page.page))


def _count_answer(tx: Transaction, before: Task, now: Task | None) -> None:
    totals = tx.ledger.comparison
    if now and now.state == DONE and not (now.records or now.reason):
        now = destination(tx.db, tx.run, now, tx.policy)
    if now and now.state == FAILED:
        totals.failed += before.records
    elif now and now.state == DONE and (now.reason or not now.spec.gone_check):
        totals.kept += min(now.records, before.records)
    else:
        totals.unreached += before.records

"""The steps between a run's last page and its last record, each small enough for one commit."""

import time
from collections.abc import Callable

import orjson

from fyke import v1
from fyke_coordinator.logic import losses
from fyke_coordinator.store import changes, ledger, results, schema, seeds, tasks
from fyke_coordinator.store.transaction import Transaction

EARLIER_RUNS = 5
_WORK_SECONDS = 0.25
_LISTING_ROWS = 500


def _sweep_joins(tx: Transaction) -> bool:
    more = bool(tx.ledger.waiters) and tx.joins.sweep()
    tx.flush()
    return more or list_pages(tx)


# Each does some of its phase's work, and says whether there was any.
_PHASES: dict[int, Callable[[Transaction], bool]] = {
    v1.PHASE_UNSPECIFIED: lambda tx: False,
    v1.PHASE_RECALL: seeds.recall,
    v1.PHASE_JOINS: _sweep_joins,
    v1.PHASE_KEYED: changes.number_keyed,
    v1.PHASE_REMOVALS: changes.note_removals,
}


def advance(tx: Transaction) -> bool:
    """If no task is open, work towards the end for a moment. Says whether it did anything."""
    accounts, deadline = tx.ledger, time.monotonic() + _WORK_SECONDS
    worked = False
    while accounts.phase != v1.PHASE_CRAWLED and time.monotonic() < deadline:
        if accounts.open_depths or accounts.await_input or not accounts.sources_done:
            break
        worked = True
        if not _PHASES[accounts.phase](tx):
            accounts.phase = v1.Phase.values()[accounts.phase + 1]
            accounts.phase_cursor = b""
            if accounts.phase == v1.PHASE_CRAWLED:
                _conclude(tx)
    return worked


def list_pages(tx: Transaction) -> bool:
    """For `fyke crawl`: list the next pages whose depth no open task can lower any more."""
    accounts = tx.ledger
    if tx.policy.job.listing != v1.LISTING_PAGES:
        return False
    nearest_open = min(accounts.open_depths, default=1 << 31) if accounts.sources_done else 0
    first, settled = schema.first_id(tx.run), []
    for number, state, depth in tx.db.rows(
        "SELECT id, state, depth FROM tasks WHERE id > ? AND id < ? ORDER BY id LIMIT ?",
        first + accounts.listed,
        schema.first_id(tx.run + 1),
        _LISTING_ROWS,
    ):
        if state in tasks.OPEN or depth > nearest_open:
            break
        settled.append(number)
    ended = sorted(tasks.select_in(tx.db, "id", settled), key=lambda task: task.id)
    pages = [task for task in ended if task.status and task.state != tasks.SKIPPED]
    stored = results.load(tx.db, [task.id for task in pages])
    for task in pages:
        extractions = stored[task.id].outcome.extractions if task.id in stored else ()
        found = (orjson.loads(record.json) for each in extractions for record in each.records)
        title = next((values.get("title") for values in found), None)
        line = {"url": task.url, "status": task.status, "depth": task.depth, "title": title}
        tx.records.add_line("pages", line)
    if ended:
        accounts.listed = ended[-1].id - first
        tx.records.flush()
    return bool(ended)


def _conclude(tx: Transaction) -> None:
    run = tx.ledger.run
    earlier = tx.db.rows(
        "SELECT ledger FROM runs WHERE job = ? AND state = ? AND replay = 0 AND ? = 0"
        f" ORDER BY number DESC LIMIT {EARLIER_RUNS}",
        run.ref.job,
        v1.RUN_STATE_FINISHED,
        int(run.replay),
    )
    ledgers = [v1.Ledger.FromString(stored) for (stored,) in earlier]
    run.drift.extend(losses.drift(tx.ledger, ledgers, tx.policy))
    run.losses.extend(losses.losses(tx.ledger, tx.policy))
    run.ended.FromNanoseconds(time.time_ns())
    ledger.advance_state(tx.ledger)

"""The steps between a run's last page and its last record, each small enough for one commit."""

import itertools
import time
from collections.abc import Callable

import orjson

from fyke import v1
from fyke_coordinator.logic import losses
from fyke_coordinator.store import (
    changes,
    judging_pages,
    judging_runs,
    ledger,
    results,
    schema,
    seeds,
    tasks,
)
from fyke_coordinator.store.transaction import Transaction

_WORK_SECONDS = 0.25
_LISTING_ROWS = 500


def _sweep_joins(tx: Transaction) -> bool:
    more = bool(tx.ledger.waiters) and tx.joins.sweep()
    tx.flush()
    return more or list_pages(tx)


def _note_linked_sizes(tx: Transaction) -> bool:
    """Note the tables' sizes, if recalled pages are about to add to them."""
    if tx.ledger.recall:
        tx.ledger.linked_sizes.update({table.name: table.records for table in tx.ledger.run.tables})
    return False


# In their order. Each does some of its phase's work, and says whether there was any.
_PHASES: dict[v1.Phase.ValueType, Callable[[Transaction], bool]] = {
    v1.PHASE_UNSPECIFIED: _note_linked_sizes,
    v1.PHASE_RECALL: seeds.recall,
    v1.PHASE_PAGES: judging_pages.judge_some,
    v1.PHASE_JOINS: _sweep_joins,
    v1.PHASE_RUN: judging_runs.judge_some,
    v1.PHASE_KEYED: changes.number_keyed,
    v1.PHASE_REMOVALS: changes.note_removals,
}
_NEXT_PHASE = dict(itertools.pairwise([*_PHASES, v1.PHASE_CRAWLED]))


def advance(tx: Transaction) -> bool:
    """If no task is open, work towards the end for a moment. Says whether it did anything."""
    accounts, deadline = tx.ledger, time.monotonic() + _WORK_SECONDS
    worked = False
    while accounts.phase != v1.PHASE_CRAWLED and time.monotonic() < deadline:
        if accounts.open_depths or accounts.await_input or not accounts.sources_done:
            break
        worked = True
        if not _PHASES[accounts.phase](tx):
            accounts.phase = _NEXT_PHASE[accounts.phase]
            accounts.phase_cursor, accounts.phase_pass = b"", 0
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
    run.empty_tables.extend(losses.empty_tables(tx.ledger, tx.policy))
    run.losses.extend(losses.losses(tx.ledger, tx.policy))
    run.ended.FromNanoseconds(time.time_ns())
    ledger.advance_state(tx.ledger)

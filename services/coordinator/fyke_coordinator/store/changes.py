"""Keyed tables become final when the crawl ends, and are compared with the last finished run's."""

from collections import defaultdict
from typing import Any

import orjson

from fyke import v1
from fyke.records import table_of, value_at
from fyke_coordinator.logic import traps
from fyke_coordinator.store import records, schema, tasks
from fyke_coordinator.store.records import KEYED_COLUMNS, KeyedRow
from fyke_coordinator.store.transaction import Transaction, destination

_ROWS = 2000
_NEVER_COMPARED = ("_url", "_table", "_fetched_at", "_run")


def _next_rows(tx: Transaction, run: int) -> list[KeyedRow]:
    rows: list[Any] = tx.db.rows(
        f"SELECT {KEYED_COLUMNS} FROM keyed WHERE key > ? AND key < ? ORDER BY key LIMIT {_ROWS}",
        tx.ledger.phase_cursor or schema.key_prefix(run),
        schema.key_prefix(run + 1),
    )
    if rows:
        tx.ledger.phase_cursor = rows[-1][0]
    return rows


def _in_run(run: int, key: bytes) -> bytes:
    return schema.key_prefix(run) + key[schema.KEY_PREFIX_BYTES :]


def _save_events(tx: Transaction, events: list[tuple[str, str, bytes, bytes]]) -> None:
    """Each is a table, a change, the record, and for `changed` the record before."""
    lines: dict[str, list[bytes]] = defaultdict(list)
    for table, change, json, before in events:
        tail = b',"_before":' + before if before else b""
        lines[table].append(b'%b,"_change":"%b"%b}' % (json[:-1], change.encode(), tail))
        tx.ledger.run.changes[change] += 1
    records.append(tx.db, tx.run, tx.ledger, lines, events=True)


def number_keyed(tx: Transaction) -> bool:
    """Export some keyed records, and note those that are new or changed. False when done."""
    rows, baseline = _next_rows(tx, tx.run), tx.ledger.baseline
    keys = [_in_run(baseline, row[0]) for row in rows] if baseline else []
    earlier = dict(tx.db.rows_in("SELECT key, json FROM keyed WHERE key IN ?*", keys))
    lines: dict[str, list[bytes]] = defaultdict(list)
    events, restored = [], []
    for row in rows:
        key, table, _, _, partial, json = row
        lines[table].append(json)
        before = earlier.get(_in_run(baseline, key))
        if before is None:
            events.append((table, "added", json, b""))
        elif partial:
            restored.append((*row[:5], before))
        elif json != before and _differ(json, before, tx.policy.job.changes):
            events.append((table, "changed", json, before))
    records.append(tx.db, tx.run, tx.ledger, lines, events=False)
    records.save_keyed(tx.db, restored)
    _save_events(tx, events)
    return bool(rows)


def _differ(json: bytes, before: bytes, changes: v1.Changes) -> bool:
    now, then = orjson.loads(json), orjson.loads(before)
    names = changes.watch or (now.keys() | then.keys()).difference(_NEVER_COMPARED)
    return any(value_at(now, name) != value_at(then, name) for name in names)


def note_removals(tx: Transaction) -> bool:
    """Look at some of the baseline's records that this run lacks. False when done."""
    rows = _next_rows(tx, tx.ledger.baseline) if tx.ledger.baseline else []
    keys = [_in_run(tx.run, row[0]) for row in rows]
    present = {key for (key,) in tx.db.rows_in("SELECT key FROM keyed WHERE key IN ?*", keys)}
    keyed_tables = {table_of(tx.policy.job, rule) for rule in tx.policy.job.rules if rule.key}
    missing = [(key, row) for key, row in zip(keys, rows, strict=True) if key not in present]
    missing = [(key, row) for key, row in missing if row[1] in keyed_tables]
    lists_failed = bool(missing) and _a_list_failed(tx)
    removed, unanswered = set(), []
    for page in {row[3] for _, row in missing}:
        now, then = (schema.key_prefix(run) + page for run in (tx.run, tx.ledger.baseline))
        before = tx.db.row("SELECT url, depth, spec, records FROM tasks WHERE key = ?", then)
        may_have_moved = lists_failed and before is not None and before[3] > 1
        task = next(iter(tasks.select(tx.db, "key = ?", now)), None)
        if _is_removed(tx, task) and not may_have_moved:
            removed.add(page)
        elif (
            asked := tx.db.row("SELECT url, depth, spec FROM unanswered WHERE key = ?", then)
            or before
        ):
            unanswered.append((now, *asked[:3]))
    events = [(row[1], "removed", row[5], b"") for _, row in missing if row[3] in removed]
    # The others keep their last values for the next comparison, and their pages are asked again.
    kept = [(key, *row[1:]) for key, row in missing if row[3] not in removed]
    records.save_keyed(tx.db, kept)
    tx.db.insert("unanswered (key, url, depth, spec)", unanswered, "ON CONFLICT DO NOTHING")
    _save_events(tx, events)
    return bool(rows)


def _a_list_failed(tx: Transaction) -> bool:
    """Records move between the pages of a list, so one may be on a page that was not had."""
    if any(each.reason == v1.REASON_PAGE_LIMIT for each in tx.ledger.run.reasons):
        return True
    sql = "SELECT url FROM tasks WHERE id > ? AND id < ? AND {} LIMIT 10000"

    def shapes(run: int, condition: str) -> set[str]:
        rows = tx.db.rows(sql.format(condition), schema.first_id(run), schema.first_id(run + 1))
        return {traps.shape(url) for (url,) in rows}

    failed = shapes(tx.run, f"state = {tasks.FAILED}")
    return bool(failed) and not failed.isdisjoint(shapes(tx.ledger.baseline, "records > 1"))


def _is_removed(tx: Transaction, page: tasks.Task | None) -> bool:
    """Only a page that has answered can say so."""
    page = page and destination(tx.db, tx.run, page, tx.policy)
    if page and page.reason == v1.REASON_NOT_FOUND:
        return True
    answered = page is not None and page.state == tasks.DONE and not page.partial
    return answered and not tx.policy.job.changes.removed_only_when_gone

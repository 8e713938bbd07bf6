"""Keyed tables become final when the crawl ends, and are compared with the last finished run's."""

from collections import defaultdict
from typing import Any

import orjson

from fyke import v1
from fyke.records import table_of, value_at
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
    events, kept = [], []
    for key, row in zip(keys, rows, strict=True):
        if key in present or row[1] not in keyed_tables:
            continue
        page = next(iter(tx.tasks.select("key = ?", schema.key_prefix(tx.run) + row[3])), None)
        if _is_removed(tx, page):
            events.append((row[1], "removed", row[5], b""))
        else:
            # It keeps its last values for the next comparison, and its page is asked for again.
            kept.append((key, *row[1:]))
            if page:
                page.records += 1
    records.save_keyed(tx.db, kept)
    _save_events(tx, events)
    return bool(rows)


def _is_removed(tx: Transaction, page: tasks.Task | None) -> bool:
    """Only a page that has answered can say so."""
    page = page and destination(tx.db, tx.run, page, tx.policy)
    if page and page.reason == v1.REASON_NOT_FOUND:
        return True
    answered = page is not None and page.state == tasks.DONE and not page.partial
    return answered and not tx.policy.job.changes.removed_only_when_gone

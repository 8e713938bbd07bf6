"""Keyed tables become final when the crawl ends, and are compared with the last finished run's."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import orjson

from fyke import v1
from fyke.model import exact_json
from fyke.model.records import gives_list, table_of, value_at
from fyke_coordinator.logic import traps
from fyke_coordinator.store import recall, records, results, schema, tasks
from fyke_coordinator.store.records import KEYED_COLUMNS, KeyedRow
from fyke_coordinator.store.transaction import Transaction, destination

_ROWS = 2000
_NEVER_COMPARED = ("_url", "_table", "_fetched_at", "_run")


def _next_rows(tx: Transaction, run: int) -> list[KeyedRow]:
    found = tx.db.rows(
        f"SELECT {KEYED_COLUMNS} FROM keyed WHERE key > ? AND key < ? ORDER BY key LIMIT {_ROWS}",
        tx.ledger.phase_cursor or schema.key_prefix(run),
        schema.key_prefix(run + 1),
    )
    if found:
        tx.ledger.phase_cursor = found[-1][0]
    return list(map(records.checked, found))


def _in_run(run: int, row: KeyedRow) -> bytes:
    return schema.key_prefix(run) + row.key[schema.KEY_PREFIX_BYTES :]


def _lacking(tx: Transaction, row: KeyedRow) -> str:
    """The fields that an upsert must leave alone: those that failed, or drifted and are empty."""
    if not tx.ledger.drifted:
        return row.lacking
    names, values = set(row.lacking.splitlines()), orjson.loads(row.json)
    for path, default in tx.policy.fields.get(row.table, {}).items():
        drifted = f"{row.table}.{path}" in tx.ledger.drifted
        if drifted and value_at(values, path) in (None, "", [], default):
            names.add(path if path in values else path.partition(".")[0])
    return "\n".join(sorted(names))


def _save_events(tx: Transaction, change: str, events: list[tuple[KeyedRow, bytes]]) -> None:
    """Store change events, each from a record and, for `changed`, the record before."""
    lines: records.Lines = defaultdict(list)
    mark = b',"_change":"%b"' % change.encode()
    for row, before in events:
        lines[row.table, _lacking(tx, row)].append(
            b"%b%b%b}" % (row.json[:-1], mark, before and b',"_before":' + before)
        )
    if events:
        tx.ledger.run.changes[change] += len(events)
        records.append(tx.db, tx.run, tx.ledger, lines, events=True)


def number_keyed(tx: Transaction) -> bool:
    """Export some keyed records, and note those that are new or changed. False when done."""
    rows = _next_rows(tx, tx.run)
    lines: records.Lines = defaultdict(list)
    for row in rows:
        lines[row.table, _lacking(tx, row)].append(row.json)
    records.append(tx.db, tx.run, tx.ledger, lines, events=False)
    if not tx.ledger.run.replay:
        _compare(tx, [row for row in rows if not row.is_keyless])
    return bool(rows)


def _compare(tx: Transaction, rows: list[KeyedRow]) -> None:
    if not (tx.ledger.baseline or any(row.partial for row in rows)):
        _save_events(tx, "added", [(row, b"") for row in rows])
        return
    keys = [_in_run(tx.ledger.baseline, row) for row in rows]
    sql = f"SELECT {KEYED_COLUMNS} FROM keyed WHERE key IN ?*"
    earlier = {found[0]: records.checked(found) for found in tx.db.rows_in(sql, keys)}
    added, changed, unfinished, premature = [], [], [], []
    for key, row in zip(keys, rows, strict=True):
        before = earlier.get(key)
        if before is None and row.partial:
            premature.append(row.key)
        elif before is None:
            added.append((row, b""))
        elif row.partial:
            unfinished.append(row._replace(json=before.json, lacking=before.lacking))
        elif row.json != before.json and _differ(row.json, before.json, tx.policy.job.changes):
            changed.append((row, before))
    records.save_keyed(tx.db, unfinished)
    # A new record that lacks a page's values is added by the first run that has it whole.
    tx.db.rows_in("DELETE FROM keyed WHERE key IN ?*", premature)
    # A duplicate that wins only because the winner's page gave no answer is no change.
    overtaken = [old for new, old in changed if old.page != new.page and old.rank < new.rank]
    answers = _answers(tx, {old.page for old in overtaken})
    silent = {old.key: old for old in overtaken if old.page not in answers}
    _carry_over(tx, silent.values())
    _save_events(tx, "added", added)
    _save_events(tx, "changed", [(new, old.json) for new, old in changed if old.key not in silent])


def _differ(json: bytes, before: bytes, changes: v1.Changes) -> bool:
    now, then = exact_json.load_lines(json + b"\n" + before)
    names = changes.watch or (now.keys() | then.keys()).difference(_NEVER_COMPARED)
    return any(value_at(now, name) != value_at(then, name) for name in names)


def note_removals(tx: Transaction) -> bool:
    """Look at some of the baseline's records that this run lacks. False when done."""
    accounts, job = tx.ledger, tx.policy.job
    keyed = {table_of(job, rule) for rule in job.rules if rule.key}
    if not (accounts.baseline and keyed):
        return False
    lists = {table_of(job, rule) for rule in job.rules if rule.key and gives_list(rule)}
    if lists and not accounts.phase_cursor:
        accounts.list_incomplete = accounts.list_incomplete or _a_list_is_incomplete(tx)
    rows = _next_rows(tx, accounts.baseline)
    wanted = {
        _in_run(tx.run, row): row for row in rows if row.table in keyed and not row.is_keyless
    }
    for (key,) in tx.db.rows_in("SELECT key FROM keyed WHERE key IN ?*", list(wanted)):
        del wanted[key]
    answers = _answers(tx, {row.page for row in wanted.values()})
    removed, kept = [], []
    for row in wanted.values():
        answer = answers.get(row.page)
        may_have_moved = accounts.list_incomplete and row.table in lists
        if answer and not may_have_moved and _removes(tx, answer, row):
            removed.append((row, b""))
        else:
            kept.append(row)
    _carry_over(tx, kept)
    _save_events(tx, "removed", removed)
    return bool(rows)


def _removes(tx: Transaction, answer: tasks.Task, row: KeyedRow) -> bool:
    """Whether the page's answer shows that the record, which this run lacks, is no longer there."""
    if answer.reason == v1.REASON_NOT_FOUND:
        return True
    if answer.partial or tx.policy.job.changes.removed_only_when_gone:
        return False
    if not answer.spec.gone_check:
        return True
    extractions = results.load(tx.db, [answer.id])[answer.id].outcome.extractions
    return not any(
        record.holes or records.stored_key(tx.ledger.baseline, record) == row.key
        for extraction in extractions
        for record in extraction.records
    )


def _answers(tx: Transaction, pages: set[bytes]) -> dict[bytes, tasks.Task]:
    """For each of these pages that has answered in this run, the task that its redirects end at."""
    prefix = schema.key_prefix(tx.run)
    asked = tasks.select_in(tx.db, "key", [prefix + page for page in pages])
    stored = results.load(tx.db, [task.id for task in asked if not (task.records or task.reason)])
    answers = {}
    for task in asked:
        redirects = task.id in stored and stored[task.id].outcome.redirect
        last = destination(tx.db, tx.run, task, tx.policy) if redirects else task
        if last and (last.state == tasks.DONE or last.reason == v1.REASON_NOT_FOUND):
            answers[task.page] = last
    return answers


def _carry_over(tx: Transaction, rows: Collection[KeyedRow]) -> None:
    """Keep these baseline records for the next comparison, and have their pages asked again."""
    records.save_keyed(tx.db, [row._replace(key=_in_run(tx.run, row)) for row in rows])
    recall.keep_for_next_run(tx, {row.page for row in rows})


def _a_list_is_incomplete(tx: Transaction) -> bool:
    """Whether a list lacks a page, to which a missing record may have moved."""
    run = tx.ledger.run
    if any(each.reason == v1.REASON_PAGE_LIMIT for each in run.reasons):
        return True
    if not run.counts.failed:
        return False
    # Paging adds no depth, which tells a next page from the other links of a page with records.
    if tx.db.row(
        "SELECT 1 FROM tasks failed JOIN tasks parent ON parent.id = failed.parent"
        f" WHERE failed.id > ? AND failed.id < ? AND failed.state = {tasks.FAILED}"
        " AND parent.records > 0 AND parent.depth >= failed.depth LIMIT 1",
        schema.first_id(tx.run),
        schema.first_id(tx.run + 1),
    ):
        return True
    failed = set(_shapes(tx, tx.run, f"state = {tasks.FAILED}"))
    return not (
        failed.isdisjoint(_shapes(tx, tx.ledger.baseline, "records > 1"))
        and failed.isdisjoint(_shapes(tx, tx.run, "records > 1"))
    )


def _shapes(tx: Transaction, run: int, condition: str) -> Iterator[int]:
    """Hashes of these tasks' URLs, less what differs between the pages of one list."""
    sql = f"SELECT id, url FROM tasks WHERE id > ? AND id < ? AND {condition} ORDER BY id LIMIT ?"
    after = schema.first_id(run)
    while rows := tx.db.rows(sql, after, schema.first_id(run + 1), _ROWS):
        after = rows[-1][0]
        yield from (hash(traps.list_shape(url)) for _, url in rows)

"""What can be done to a whole run: pausing, cancelling, changing its rules, removing it."""

import time
from collections.abc import Sequence

from fyke import v1
from fyke.errors import BadInputError, ConflictError
from fyke.model.labels import state_name
from fyke.runtime.db.database import Connection
from fyke.web import weburl
from fyke_coordinator.logic import identity
from fyke_coordinator.store import leasing, ledger, results, schema
from fyke_coordinator.store.ledger import DELETED, UNFINISHED
from fyke_coordinator.store.tasks import Tasks

DEFAULT_KEEP_RUNS = 10
_PURGE_ROWS = 20_000


def _check_unfinished(accounts: v1.Ledger) -> None:
    if accounts.run.state not in UNFINISHED:
        state = state_name(accounts.run)
        raise ConflictError(f"run {accounts.run.ref.number} of {accounts.run.ref.job} is {state}")


def pause(db: Connection, run: int, obstacle: str = "") -> v1.Run:
    with ledger.locked(db, run) as accounts:
        _check_unfinished(accounts)
        accounts.run.state, accounts.run.obstacle = v1.RUN_STATE_PAUSED, obstacle
    return accounts.run


def resume(db: Connection, run: int) -> v1.Run:
    with ledger.locked(db, run) as accounts:
        _check_unfinished(accounts)
        accounts.run.state, accounts.run.obstacle = v1.RUN_STATE_RUNNING, ""
        ledger.advance_state(accounts)
    return accounts.run


def cancel(db: Connection, run: int) -> v1.Run:
    with ledger.locked(db, run) as accounts:
        if accounts.run.state != v1.RUN_STATE_CANCELLED:
            _check_unfinished(accounts)
            leasing.release(Tasks(db, run, accounts), run)
            accounts.run.state, accounts.run.obstacle = v1.RUN_STATE_CANCELLED, ""
            accounts.run.ended.FromNanoseconds(time.time_ns())
    return accounts.run


def acknowledge(db: Connection, run: int, withheld_outputs: Sequence[v1.Output] = ()) -> v1.Run:
    with ledger.locked(db, run) as accounts:
        if accounts.run.held and accounts.await_client:
            accounts.withheld_outputs.extend(withheld_outputs)
        accounts.await_client = False
        ledger.advance_state(accounts)
    return accounts.run


def set_obstacle(db: Connection, run: int, obstacle: str) -> None:
    with ledger.locked(db, run) as accounts:
        if accounts.run.state in UNFINISHED:
            accounts.run.obstacle = obstacle


def save_output_cursor(db: Connection, run: int, output: int, cursor: int) -> None:
    with ledger.locked(db, run) as accounts:
        accounts.output_cursors[output] = max(accounts.output_cursors[output], cursor)


def mark_published(db: Connection, run: int, job_version: int) -> None:
    with ledger.locked(db, run) as accounts:
        if accounts.job_version == job_version and accounts.run.state in UNFINISHED:
            accounts.published, accounts.run.obstacle = True, ""
            ledger.advance_state(accounts)


def set_job(db: Connection, run: int, accounts: v1.Ledger, job: v1.Job) -> None:
    db.execute("UPDATE run_jobs SET job = ? WHERE run = ?", job.SerializeToString(), run)
    accounts.job_version += 1


def take_rules(db: Connection, run: int, rules: v1.RuleVersion, *, switch: bool = False) -> v1.Run:
    """Use a registry entry's rules from now on. Without `switch`, only a newer version of it."""
    with ledger.locked(db, run) as accounts:
        job = ledger.job_of(db, run)
        if switch:
            _check_unfinished(accounts)
        newer = job.rules_from == rules.name and rules.version > accounts.run.rules_version
        if switch or (newer and accounts.phase <= v1.PHASE_RECALL):
            job.rules_from, accounts.run.rules_version = rules.name, rules.version
            job.locale = rules.job.locale or job.locale
            del job.rules[:]
            job.rules.extend(rules.job.rules)
            set_job(db, run, accounts, job)
    return accounts.run


def import_pages(db: Connection, run: int, pages: list[v1.ArchivedPage], *, last: bool) -> None:
    with ledger.locked(db, run) as accounts:
        if accounts.archive != run or not accounts.await_input:
            raise ConflictError("run: it is not a replay that waits for an archive")
        rows = {}
        for page in pages:
            if not (url := weburl.normalize(page.url, routes=True)):
                raise BadInputError(f"pages.url: {page.url[:200]!r} is not an http or https URL")
            key = schema.key_prefix(run) + identity.imported_key(url, page.request)
            rows[key] = (url, page.warc)
        results.save_pages(db, rows)
        accounts.await_input = not last


def expire(db: Connection, job: v1.Job) -> None:
    """Mark all but the latest ended runs for removal, and none that an unfinished run reads.

    Held runs and trials are counted apart, so that they never push the baseline out.
    """
    keep = job.keep_runs or DEFAULT_KEEP_RUNS
    sql = "SELECT id, state, replay, ledger FROM runs WHERE job = ? AND state > 0 ORDER BY id DESC"
    needed: set[int] = set()
    kept: dict[tuple[int, ...], int] = {}
    for run, state, replay, stored in db.rows(sql, job.name):
        accounts = v1.Ledger.FromString(stored)
        # A run that has come this far counts as finished: only its outputs are outstanding.
        crawled = accounts.phase == v1.PHASE_CRAWLED and state != v1.RUN_STATE_CANCELLED
        kind = (
            v1.RUN_STATE_FINISHED if crawled else state,
            replay,
            accounts.run.held,
            accounts.run.trial,
        )
        kept[kind] = kept.get(kind, 0) + 1
        if state in UNFINISHED:
            needed.update((accounts.baseline, accounts.archive, accounts.retried))
        elif kept[kind] > keep and run not in needed:
            db.execute("UPDATE runs SET state = ? WHERE id = ?", DELETED, run)


def deleted(db: Connection) -> list[tuple[int, v1.Ledger]]:
    rows = db.rows("SELECT id, ledger FROM runs WHERE state = ?", DELETED)
    return [(run, v1.Ledger.FromString(stored)) for run, stored in rows]


def purge(db: Connection, run: int) -> bool:
    """Remove some of a deleted run's rows. False once it is gone."""
    ids = (schema.first_id(run), schema.first_id(run + 1))
    keys = (schema.key_prefix(run), schema.key_prefix(run + 1))
    ranges = [
        *((table, "id", ids) for table in schema.TABLES_BY_ID),
        *((table, "key", keys) for table in schema.TABLES_BY_KEY),
    ]
    db.lock(f"purge {run}")
    for table, column, (low, high) in ranges:
        within = f"FROM {table} WHERE {column} > ? AND {column}"
        sql = f"SELECT {column} {within} < ? ORDER BY {column} LIMIT 1 OFFSET {_PURGE_ROWS}"
        edge = db.value(sql, low, high)
        db.execute(f"DELETE {within} <= ?", low, edge or high)
        if edge is not None:
            return True
    for table in schema.TABLES_BY_RUN:
        db.execute(f"DELETE FROM {table} WHERE run = ?", run)
    db.execute("DELETE FROM runs WHERE id = ?", run)
    return False

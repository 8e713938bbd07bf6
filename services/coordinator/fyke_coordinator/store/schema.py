"""The coordinator's tables, and how their keys keep each run's rows together."""

import zlib

PARTITIONS = 64

# A released migration never changes; add the next one after it.
MIGRATIONS = (
    """
    CREATE TABLE jobs (name TEXT PRIMARY KEY, runs INTEGER NOT NULL, next_run REAL, job BLOB);
    CREATE TABLE sequences (name TEXT PRIMARY KEY, last INTEGER NOT NULL);
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY, job TEXT NOT NULL, number INTEGER NOT NULL,
        state INTEGER NOT NULL, replay INTEGER NOT NULL, request_id TEXT NOT NULL, ledger BLOB);
    CREATE INDEX runs_by_job ON runs (job, number);
    CREATE INDEX runs_by_state ON runs (state);
    CREATE TABLE run_jobs (run INTEGER PRIMARY KEY, job BLOB, files BLOB);

    CREATE TABLE coordinators (id INTEGER PRIMARY KEY, beat INTEGER NOT NULL);
    CREATE TABLE partitions (part INTEGER PRIMARY KEY, owner INTEGER NOT NULL);

    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL, key BLOB NOT NULL, host TEXT NOT NULL,
        url TEXT NOT NULL, state INTEGER NOT NULL, rank INTEGER NOT NULL, depth INTEGER NOT NULL,
        start INTEGER NOT NULL, parent INTEGER NOT NULL, owner INTEGER NOT NULL, due REAL NOT NULL,
        status INTEGER NOT NULL, reason INTEGER NOT NULL, records INTEGER NOT NULL,
        partial INTEGER NOT NULL, spec BLOB NOT NULL);
    CREATE UNIQUE INDEX tasks_by_key ON tasks (key);
    CREATE INDEX tasks_pending ON tasks (run, host, rank, id) WHERE state = 1;
    CREATE INDEX tasks_leased ON tasks (run, id) WHERE state = 2;
    CREATE INDEX tasks_failed ON tasks (id) WHERE state = 4;
    CREATE INDEX tasks_delayed ON tasks (run, due) WHERE state = 6;
    CREATE INDEX tasks_off_site ON tasks (run, host) WHERE reason = 23;
    CREATE TABLE hosts (
        run INTEGER, host TEXT, part INTEGER NOT NULL, turn REAL NOT NULL,
        pending INTEGER NOT NULL, done INTEGER NOT NULL, failed INTEGER NOT NULL,
        PRIMARY KEY (run, host));
    CREATE INDEX hosts_by_turn ON hosts (run, turn) WHERE pending > 0;
    CREATE TABLE sites (key BLOB PRIMARY KEY);
    CREATE TABLE budgets (id INTEGER PRIMARY KEY, pages INTEGER NOT NULL);
    CREATE TABLE results (id INTEGER PRIMARY KEY, result BLOB NOT NULL);
    CREATE TABLE pages (key BLOB PRIMARY KEY, url TEXT NOT NULL, warc BLOB NOT NULL);

    CREATE TABLE waiters (
        id INTEGER PRIMARY KEY, task INTEGER NOT NULL, visit INTEGER NOT NULL,
        open INTEGER NOT NULL, fetched_at REAL NOT NULL, record BLOB NOT NULL);
    CREATE TABLE edges (
        id INTEGER, hole INTEGER, child INTEGER NOT NULL, visit INTEGER NOT NULL,
        PRIMARY KEY (id, hole));
    CREATE INDEX edges_by_child ON edges (child);
    CREATE TABLE child_values (
        id INTEGER, visit INTEGER, json BLOB NOT NULL, problem BLOB NOT NULL,
        partial INTEGER NOT NULL, tail INTEGER NOT NULL, tail_visit INTEGER NOT NULL,
        PRIMARY KEY (id, visit));
    CREATE TABLE join_failures (id INTEGER NOT NULL, failure BLOB NOT NULL);
    CREATE INDEX join_failures_by_task ON join_failures (id);

    CREATE TABLE records (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, count INTEGER NOT NULL,
        size INTEGER NOT NULL, jsonl BLOB NOT NULL);
    CREATE TABLE unanswered (key BLOB PRIMARY KEY, url TEXT, depth INTEGER, spec BLOB);
    CREATE TABLE keyed (
        key BLOB PRIMARY KEY, name TEXT NOT NULL, precedence BLOB NOT NULL, page BLOB NOT NULL,
        partial INTEGER NOT NULL, json BLOB NOT NULL)
    """,
    """
    CREATE TABLE host_pauses (
        host TEXT PRIMARY KEY, until REAL NOT NULL, noted REAL NOT NULL, refusal TEXT NOT NULL);
    ALTER TABLE jobs ADD COLUMN scheduled_at REAL NOT NULL DEFAULT 0;
    ALTER TABLE records ADD COLUMN checksum INTEGER
    """,
    """
    CREATE TABLE doubts (
        id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, mark BLOB NOT NULL, emptied TEXT NOT NULL,
        suspect_mark BLOB NOT NULL, old_heading BLOB NOT NULL, names_itself INTEGER NOT NULL);
    CREATE INDEX doubts_by_stage ON doubts (stage, id);
    CREATE INDEX doubts_by_mark ON doubts (mark, id);
    ALTER TABLE records ADD COLUMN lacking TEXT NOT NULL DEFAULT '';
    ALTER TABLE keyed ADD COLUMN lacking TEXT NOT NULL DEFAULT '';
    ALTER TABLE keyed ADD COLUMN checksum INTEGER
    """,
    """
    CREATE TABLE incidents (id INTEGER, kind INTEGER, PRIMARY KEY (id, kind));
    CREATE TABLE sign_outs (id TEXT PRIMARY KEY, expires INTEGER NOT NULL)
    """,
    """
    ALTER TABLE tasks ADD COLUMN version INTEGER NOT NULL DEFAULT 0
    """,
    """
    CREATE TABLE result_blocks (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
    ALTER TABLE results ADD COLUMN block INTEGER NOT NULL DEFAULT 0
    """,
)

# The tables whose rows belong to a run, by the column that says which.
TABLES_BY_ID = (
    "tasks",
    "budgets",
    "results",
    "result_blocks",
    "waiters",
    "edges",
    "child_values",
    "join_failures",
    "records",
    "doubts",
    "incidents",
)
TABLES_BY_KEY = ("sites", "pages", "keyed", "unanswered")
TABLES_BY_RUN = ("hosts", "run_jobs")

KEY_PREFIX_BYTES = 4


def first_id(run: int) -> int:
    """A run's row ids lie above this, and below the next run's."""
    return run << 40


def key_prefix(run: int) -> bytes:
    return run.to_bytes(KEY_PREFIX_BYTES)


def partition_of(host: str) -> int:
    return zlib.crc32(host.encode()) % PARTITIONS

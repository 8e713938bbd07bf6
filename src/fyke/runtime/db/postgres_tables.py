"""The state's tables in PostgreSQL's catalog: their replica identity and their earlier names."""

from collections.abc import Sequence

import psycopg
from psycopg.sql import SQL, Identifier

from fyke.runtime.db.connection import Row
from fyke.runtime.db.postgres_dialect import TABLE_PREFIX, tables_created_by

# Left in the old table of versions, so that release 0.1.0 refuses to start with an empty state.
_MOVED = 1_000_000


def allow_updates(db: psycopg.Connection[Row], table: str) -> None:
    """Give a table with no primary key the replica identity that a publication asks of it."""
    sql = "SELECT 1 FROM pg_index WHERE indrelid = to_regclass(%s) AND indisprimary"
    if not db.execute(sql, [table]).fetchone():
        db.execute(SQL("ALTER TABLE {} REPLICA IDENTITY FULL").format(Identifier(table)))


def add_prefix(db: psycopg.Connection[Row], component: str, migrations: Sequence[str]) -> int:
    """Rename a component's tables and indexes from their bare names. Gives their version."""
    version = _bare_version(db, component)
    if not 0 < version <= len(migrations):
        return 0
    indexes = (
        "SELECT indexrelid::regclass::text, relname::text FROM pg_index"
        " JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = to_regclass(%s)"
    )
    for table in tables_created_by(";".join(migrations[:version])):
        for index, name in db.execute(indexes, [table]).fetchall():
            rename = SQL("ALTER INDEX {} RENAME TO {}")
            db.execute(rename.format(SQL(index), Identifier(TABLE_PREFIX + name)))
        rename = SQL("ALTER TABLE {} RENAME TO {}")
        db.execute(rename.format(Identifier(table), Identifier(TABLE_PREFIX + table)))
        allow_updates(db, TABLE_PREFIX + table)
    db.execute("UPDATE schema_versions SET version = %s WHERE name = %s", [_MOVED, component])
    return version


def _bare_version(db: psycopg.Connection[Row], component: str) -> int:
    # Other programs have a table of this name too.
    columns = db.execute(
        "SELECT attname::text, format_type(atttypid, NULL) FROM pg_attribute"
        " WHERE attrelid = to_regclass('schema_versions') AND attnum > 0 ORDER BY attnum"
    ).fetchall()
    if columns != [("name", "text"), ("version", "bigint")]:
        return 0
    row = db.execute("SELECT version FROM schema_versions WHERE name = %s", [component]).fetchone()
    return int(row[0]) if row else 0

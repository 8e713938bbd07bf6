"""The PostgreSQL implementation of `Connection`."""

import functools
import re
from collections.abc import Sequence
from contextlib import contextmanager, suppress
from typing import Any

from fyke.errors import BadInputError, FykeError, UnavailableError
from fyke.runtime.db.connection import Connection, Row

try:
    import psycopg
except ImportError:
    raise FykeError("PostgreSQL needs the postgres extra: install fyke[postgres]") from None

# A frozen process must not keep its locks from the one that takes over.
IDLE_IN_TRANSACTION_MS = 5000
_ROWS_PER_INSERT = 64
_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "BLOB": "BYTEA", " WITHOUT ROWID": ""}


@functools.lru_cache(maxsize=1024)
def _translate(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("IN ?*", "= ANY(?)").replace("?", "%s").encode()


def _check_url(url: str) -> None:
    """Refuse a malformed URL, since libpq would name part of its password in errors."""
    with suppress(psycopg.Error):
        parts = psycopg.conninfo.conninfo_to_dict(url)
        if "@" not in f"{parts.get('host')}{parts.get('port')}{parts.get('dbname')}":
            return
    raise BadInputError(
        "the database must be a postgresql:// URL; percent-encode any @, / or % in its password"
    )


class PostgresConnection(Connection):
    """A connection to PostgreSQL, made on first use and again after the server has gone away."""

    def __init__(self, url: str) -> None:
        _check_url(url)
        self._url = url
        self._connection: psycopg.Connection[Row] | None = None

    @property
    def _db(self) -> psycopg.Connection[Row]:
        if self._connection is None:
            self._connection = psycopg.connect(
                self._url, autocommit=True, connect_timeout=5, tcp_user_timeout=10_000
            )
            # Every query here is written for an index, and tables grow faster than statistics.
            self._connection.execute(
                f"SET idle_in_transaction_session_timeout = {IDLE_IN_TRANSACTION_MS};"
                "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off".encode()
            )
        return self._connection

    def execute(self, sql: str, *parameters: Any) -> int:
        return self._db.execute(_translate(sql), parameters).rowcount

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.cursor().executemany(_translate(sql), rows)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        cursor = self._db.execute(_translate(sql), parameters, binary=True)
        return cursor.fetchall() if cursor.description else []

    def rows_in(self, sql: str, values: Sequence[Any], *parameters: Any) -> list[Row]:
        return self.rows(sql, *parameters, list(values)) if values else []

    def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        if not rows:
            return
        if not on_conflict:
            with self._db.cursor().copy(f"COPY {into} FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row(row)
            return
        marks = f"({','.join('?' * len(rows[0]))})"
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            chunk = rows[start : start + _ROWS_PER_INSERT]
            sql = f"INSERT INTO {into} VALUES {','.join([marks] * len(chunk))} {on_conflict}"
            self.execute(sql, *(value for row in chunk for value in row))

    def lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtext(?))", f"fyke {name}")

    def define(self, statement: str) -> None:
        self.execute(re.sub("|".join(_TYPES), lambda found: _TYPES[found[0]], statement))

    def now(self) -> float:
        return float(self.value("SELECT EXTRACT(EPOCH FROM clock_timestamp())"))

    def has_table(self, name: str) -> bool:
        return self.value("SELECT to_regclass(?)::text", name) is not None

    def _begin(self, statement: bytes) -> None:
        try:
            self._db.execute(statement)
        except psycopg.OperationalError:
            # An idle connection learns of a server restart only now. Nothing has been done yet.
            self.close()
            self._db.execute(statement)

    @contextmanager
    def transaction(self, *, writes: bool) -> Any:
        try:
            self._begin(b"BEGIN" if writes else b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                yield
            except BaseException:
                self._db.rollback()
                raise
            self._db.commit()
        except psycopg.DataError as error:
            # Only a caller's names reach text columns with one.
            if "NUL" in str(error):
                raise BadInputError("a name cannot hold a NUL character") from None
            raise
        except (psycopg.OperationalError, psycopg.InternalError) as error:
            self.close()
            cause = str(error).partition("\n")[0]
            raise UnavailableError(f"cannot use the database: {cause}") from error

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

"""The PostgreSQL implementation of `Connection`."""

from collections.abc import Sequence
from contextlib import contextmanager, suppress
from typing import Any

from fyke.errors import BadInputError, FykeError, UnavailableError, missing_extra
from fyke.runtime.db.connection import Connection, Row
from fyke.runtime.db.postgres_dialect import (
    TABLE_PREFIX,
    tables_created_by,
    translate,
    with_postgres_types,
)
from fyke.runtime.db.postgres_options import pop_search_path

try:
    import psycopg

    from fyke.runtime.db import postgres_tables
except ImportError:
    raise FykeError(missing_extra("PostgreSQL", "postgres")) from None

# A frozen process must not keep its locks from the one that takes over.
IDLE_IN_TRANSACTION_MS = 5000
_ROWS_PER_INSERT = 64
_REQUIRED = {"connect_timeout": "5", "tcp_user_timeout": "10000", "client_encoding": "UTF8"}
# Every query here is written for an index, and tables grow faster than statistics.
_SETTINGS = {
    "idle_in_transaction_session_timeout": str(IDLE_IN_TRANSACTION_MS),
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}
# Where the server has it, lz4 packs large values many times faster than the default.
_USE_LZ4 = {"default_toast_compression": "lz4"}
_HAS_LZ4 = (
    "SELECT 1 FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
)
# SQL_ASCII stores the bytes that it is given.
_FULL_ENCODINGS = ("UTF8", "SQL_ASCII")
_USE_UTF8 = "use a database that was created with ENCODING 'UTF8'"


def _parameters_of(url: str) -> dict[str, str]:
    """Refuse a malformed URL, since libpq would name part of its password in errors."""
    with suppress(psycopg.Error):
        parts = psycopg.conninfo.conninfo_to_dict(url)
        if "@" not in f"{parts.get('host')}{parts.get('port')}{parts.get('dbname')}":
            return {name: str(value) for name, value in parts.items()}
    raise BadInputError(
        "the database must be a postgresql:// URL; percent-encode any @, / or % in its password"
    )


class PostgresConnection(Connection):
    """A connection to PostgreSQL, made on first use and again after the server has gone away."""

    def __init__(self, url: str) -> None:
        parameters = _parameters_of(url) | _REQUIRED
        path = pop_search_path(parameters)
        self._settings = _SETTINGS if path is None else _SETTINGS | {"search_path": path}
        self._after_begin = ""
        self._conninfo = psycopg.conninfo.make_conninfo(**parameters)
        self._connection: psycopg.Connection[Row] | None = None
        self._column_types: dict[str, list[int]] = {}

    @property
    def _db(self) -> psycopg.Connection[Row]:
        if self._connection is None:
            self._connection = psycopg.connect(self._conninfo, autocommit=True)
            self._configure(self._connection)
        return self._connection

    def _configure(self, db: psycopg.Connection[Row]) -> None:
        # A pooler announces a process id of its own making. It lends the session to others
        # between transactions, so no setting or prepared statement may outlast one.
        pooled = db.execute("SELECT pg_backend_pid()").fetchone() != (db.info.backend_pid,)
        wanted = self._settings | (_USE_LZ4 if db.execute(_HAS_LZ4).fetchone() else {})
        settings = "SELECT " + ", ".join(
            f"set_config('{name}', {psycopg.sql.quote(value)}, {pooled})"
            for name, value in wanted.items()
        )
        self._after_begin = settings if pooled else ""
        if pooled:
            db.prepare_threshold = None
        else:
            db.execute(settings.encode())

    def execute(self, sql: str, *parameters: Any) -> int:
        return self._db.execute(translate(sql), parameters).rowcount

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.cursor().executemany(translate(sql), rows)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        cursor = self._db.execute(translate(sql), parameters, binary=True)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def rows_in(self, sql: str, values: Sequence[Any], *parameters: Any) -> list[Row]:
        if not values:
            return []
        if isinstance(values[0], int):
            # psycopg takes five times as long to write the same array.
            return self.rows(sql, *parameters, f"{{{','.join(map(str, values))}}}")
        return self.rows(sql, *parameters, list(values))

    def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        if not rows:
            return
        if not on_conflict:
            types = self._types_of(into)
            with self._db.cursor().copy(translate(f"COPY {into} FROM STDIN BINARY")) as copy:
                copy.set_types(types)
                for row in rows:
                    copy.write_row(row)
            return
        marks = f"({','.join('?' * len(rows[0]))})"
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            chunk = rows[start : start + _ROWS_PER_INSERT]
            sql = f"INSERT INTO {into} VALUES {','.join([marks] * len(chunk))} {on_conflict}"
            self.execute(sql, *(value for row in chunk for value in row))

    def _types_of(self, into: str) -> list[int]:
        """The types of the columns in `table (columns)`, which a binary COPY must match."""
        if into not in self._column_types:
            table, _, columns = into.removesuffix(")").partition(" (")
            cursor = self._db.execute(translate(f"SELECT {columns} FROM {table} LIMIT 0"))
            self._column_types[into] = [column.type_code for column in cursor.description or ()]
        return self._column_types[into]

    def lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtext(?))", f"fyke {name}")

    def define(self, statement: str) -> None:
        self.execute(with_postgres_types(statement))
        for table in tables_created_by(statement):
            postgres_tables.allow_updates(self._db, TABLE_PREFIX + table)

    def adopt_bare_tables(self, component: str, migrations: Sequence[str]) -> int:
        version = postgres_tables.add_prefix(self._db, component, migrations)
        encoding = self._db.info.parameter_status("server_encoding")
        # A state that exists is never locked out by its encoding.
        in_use = version or self.has_table("schema_versions")
        if not in_use and encoding not in _FULL_ENCODINGS:
            raise BadInputError(f"a {encoding} database cannot hold every URL; {_USE_UTF8}")
        return version

    def take(self, table: str, columns: str, ids: Sequence[int]) -> list[Row]:
        return self.rows_in(f"DELETE FROM {table} WHERE id IN ?* RETURNING {columns}", ids)

    def now(self) -> float:
        return float(self.value("SELECT EXTRACT(EPOCH FROM clock_timestamp())"))

    def has_table(self, name: str) -> bool:
        return self.value("SELECT to_regclass(?)::text", TABLE_PREFIX + name) is not None

    def _begin(self, statement: str) -> None:
        def begin() -> None:
            db = self._db
            db.execute(f"{statement}; {self._after_begin}".encode())

        try:
            begin()
        except psycopg.OperationalError:
            # An idle connection learns of a server restart only now. Nothing has been done yet.
            self.close()
            begin()

    @contextmanager
    def transaction(self, *, writes: bool) -> Any:
        try:
            self._begin("BEGIN" if writes else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                yield
            except BaseException:
                self._db.rollback()
                raise
            self._db.commit()
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.InvalidSchemaName) as error:
            raise UnavailableError(
                f"cannot use the database: {error.diag.message_primary}; the role needs USAGE and"
                f" CREATE on a schema in its search path, and must own the {TABLE_PREFIX}* tables"
            ) from error
        except psycopg.errors.UntranslatableCharacter as error:
            raise UnavailableError(
                f"cannot use the database: {error.diag.message_primary}; {_USE_UTF8}"
            ) from error
        except psycopg.DataError as error:
            # Only a caller's names reach text columns with one.
            if "NUL" in str(error) or "0x00" in str(error):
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

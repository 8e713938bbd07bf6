"""The PostgreSQL sink."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from fyke.errors import BadInputError, UnavailableError
from fyke.model.field_types import ColumnKind
from fyke.runtime.db.postgres_dialect import TABLE_PREFIX
from fyke.runtime.db.postgres_options import pop_search_path
from fyke.sinks.columns import as_json, as_literals, as_text
from fyke.sinks.network import allowed_addresses, check_host
from fyke.sinks.plan import OutputPlan
from fyke.sinks.policy import OutputPolicy
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.sql import OutputDatabase, Stored, fingerprint, listed, quoted, write_tables

# PostgreSQL's text cannot hold a NUL, so it gets the character that pictures one.
NUL_PICTURE = "\u2400"
_DEFAULTS = {"connect_timeout": "10", "application_name": "fyke", "keepalives_idle": "30"}
# A frozen twin must give up its locks, and a locked table must be reported.
_BEGIN = (
    b"BEGIN ISOLATION LEVEL READ COMMITTED;"
    b"SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL lock_timeout = '60s'"
)
_SUBMITTED_OPTIONS = frozenset(
    "host port dbname user password sslmode channel_binding options application_name"
    " connect_timeout".split()
)
_PROTOCOL_RANGE = ("min_protocol_version", "max_protocol_version")
_NO_FILE = f"{os.devnull}/none"
_MAX_NAME_BYTES = 63
_SYSTEM_COLUMNS = frozenset(["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"])
# Not numeric and date: PostgreSQL converts to those, and a user's own are never retyped.
_KINDS = {
    "text": ColumnKind.STRING,
    "bigint": ColumnKind.INT,
    "double precision": ColumnKind.FLOAT,
    "boolean": ColumnKind.BOOL,
    "timestamp with time zone": ColumnKind.DATETIME,
    "jsonb": ColumnKind.JSON,
    "json": ColumnKind.JSON,
}
_COPY_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": NUL_PICTURE}
_NEEDS_ESCAPE = re.compile(r"[\\\t\n\r\0]")
# RFC 3339 allows offsets up to 23:59, and PostgreSQL up to 15:59.
_FAR_OFFSET = re.compile(r"[+-](?:1[6-9]|2\d):\d\d\Z")
_JSON_NUL = re.compile(r"\\(?:\\|(u0000))")


def check(plan: OutputPlan, address: str) -> str:
    options = _options(address, plan.policy)
    check_host(options.get("host", ""), plan.policy)
    for table in plan.tables:
        if len(plan.name_of(table).encode()) > _MAX_NAME_BYTES:
            raise BadInputError(f"a table's name may have {_MAX_NAME_BYTES} bytes; set `as`")
        if plan.name_of(table).startswith(TABLE_PREFIX):
            raise BadInputError(f"tables named {TABLE_PREFIX}* are Fyke's own; set `as`")
    return repr([options.get(name) for name in ("host", "port", "dbname", "user", "options")])


def write(plan: OutputPlan, stream: RecordStream) -> None:
    write_tables(plan, stream, lambda address: _Postgres(address, plan.policy))


def _options(address: str, policy: OutputPolicy) -> dict[str, str]:
    try:
        options = {name: str(value) for name, value in conninfo_to_dict(address).items()}
    except (psycopg.Error, UnicodeError):
        # libpq's own message quotes the URL.
        options = {"port": "?"}
    if "@" in options.get("host", "")[1:] or not re.fullmatch(r"[\d,]*", options.get("port", "")):
        raise BadInputError(
            "write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE,"
            " with any @, / or % in the password percent-encoded"
        )
    if policy.trusted:
        return options
    if refused := sorted(set(options) - _SUBMITTED_OPTIONS):
        raise BadInputError(f"a submitted job may not set {', '.join(refused)}")
    if not re.fullmatch(r"[\w.:-]+", options.get("host", "")) or not options.get("user"):
        raise BadInputError("a submitted job must name a user and one TCP host in the URL")
    return options


def _isolated(options: dict[str, str], policy: OutputPolicy) -> dict[str, str]:
    """Options that leave libpq nothing to take from the server's environment or home folder."""
    built_in = {
        option.keyword.decode(): (option.compiled or b"").decode()
        for option in psycopg.pq.Conninfo.get_defaults()
        if option.envvar and option.keyword != b"service"
    }
    # These have no built-in value, and may not be empty.
    built_in |= {name: "3.0" for name in built_in if name in _PROTOCOL_RANGE}
    files = dict.fromkeys(["passfile", "sslcert", "sslkey", "sslrootcert", "sslcrl"], _NO_FILE)
    if options.get("sslmode", "").startswith("verify"):
        files["sslrootcert"] = "system"
    addresses = allowed_addresses(options["host"], policy)
    return {
        **built_in,
        **files,
        **_DEFAULTS,
        **options,
        "gssencmode": "disable",
        "require_auth": "!gss,!sspi",
        "sslcertmode": "disable",
        "host": ",".join([options["host"]] * len(addresses)),
        "hostaddr": ",".join(addresses),
    }


class _Postgres(OutputDatabase):
    types = {  # noqa: RUF012
        ColumnKind.UNKNOWN: "text",
        ColumnKind.STRING: "text",
        ColumnKind.DATETIME: "timestamptz",
        ColumnKind.DATE: "date",
        ColumnKind.DECIMAL: "numeric",
        ColumnKind.INT: "bigint",
        ColumnKind.FLOAT: "double precision",
        ColumnKind.BOOL: "boolean",
        ColumnKind.JSON: "jsonb",
    }

    def __init__(self, address: str, policy: OutputPolicy) -> None:
        options = _options(address, policy)
        options = _DEFAULTS | options if policy.trusted else _isolated(options, policy)
        self._search_path = pop_search_path(options)
        self._conninfo = psycopg.conninfo.make_conninfo(**options | {"client_encoding": "UTF8"})
        with _translated():
            self._connect()

    def _connect(self) -> None:
        self._db = psycopg.connect(
            self._conninfo,
            autocommit=True,
            prepare_threshold=None,
            cursor_factory=psycopg.RawCursor,
        )

    @contextlib.contextmanager
    def transaction(self, table: str) -> Iterator[None]:
        with _translated():
            try:
                self._db.execute(_BEGIN)
            except psycopg.OperationalError:
                # The connection may have lain idle through a long crawl. Nothing is done yet.
                self._db.close()
                self._connect()
                self._db.execute(_BEGIN)
            if self._search_path is not None:
                self.execute("SELECT set_config('search_path', $1, true)", self._search_path)
            self._lock(table)
            yield
            self._db.commit()

    def _lock(self, table: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtext($1))", f"fyke output {table}")

    def execute(self, sql: str, *parameters: Any) -> list[Any]:
        cursor = self._db.execute(sql.encode(), parameters or None)
        return cursor.fetchall() if cursor.description else []

    def create_table(self, table: str, definition: str) -> None:
        # IF NOT EXISTS alone needs the right to create, and fails beside another creator.
        if not self.stored(table, []):
            self._lock(table)
            super().create_table(table, definition)

    def column_names(self, fields: Sequence[str]) -> list[str]:
        return [_column_name(field) for field in fields]

    def stored(self, table: str, wanted: Sequence[str]) -> Stored:
        columns = self.execute(
            "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute"
            " WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped",
            quoted(table),
        )
        return {name: _KINDS.get(type_name) for name, type_name in columns}

    def unique_indexes(self, table: str) -> dict[str, set[str]]:
        indexes = self.execute(
            "SELECT relname, array_agg(attname::text) FROM pg_index"
            " JOIN pg_class ON pg_class.oid = indexrelid"
            " JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)"
            " WHERE indrelid = to_regclass($1) AND indisunique AND indpred IS NULL GROUP BY 1",
            quoted(table),
        )
        return {index: {column.lower() for column in columns} for index, columns in indexes}

    def allow_updates(self, table: str) -> None:
        # A published table needs a replica identity. Our key may be null, so it cannot be one.
        if self.execute(
            "SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
            " WHERE c.oid = to_regclass($1) AND relreplident = 'd'"
            " AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)"
            " AND EXISTS (SELECT FROM pg_publication_tables JOIN pg_publication USING (pubname)"
            " WHERE schemaname = nspname AND tablename = relname AND (pubupdate OR pubdelete))",
            quoted(table),
        ):
            self.execute(f"ALTER TABLE {quoted(table)} REPLICA IDENTITY FULL")

    def retype(self, table: str, column: str, old: ColumnKind, new: ColumnKind) -> None:
        column, type_name = quoted(column), self.types[new]
        using = f"to_jsonb({column})"
        if new is not ColumnKind.JSON:
            using = f"({using} #>> '{{}}')::{type_name}"
        self.execute(f"ALTER TABLE {quoted(table)} ALTER {column} TYPE {type_name} USING {using}")

    def insert(
        self, table: str, columns: Mapping[str, list[Any]], stored: Stored, on_conflict: str
    ) -> None:
        table, names = quoted(table), listed(columns)
        cells = (_cells(values, stored[name]) for name, values in columns.items())
        rows = "\n".join(map("\t".join, zip(*cells, strict=True))) + "\n"
        if on_conflict:
            self.execute(
                "CREATE TEMP TABLE _fyke_rows ON COMMIT DROP"
                f" AS SELECT {names} FROM {table} LIMIT 0"
            )
        target = "_fyke_rows" if on_conflict else table
        with self._db.cursor().copy(f"COPY {target} ({names}) FROM STDIN".encode()) as copy:
            copy.write(rows.encode())
        if on_conflict:
            self.execute(f"INSERT INTO {table} ({names}) SELECT * FROM _fyke_rows {on_conflict}")

    def close(self) -> None:
        self._db.close()


def _column_name(field: str) -> str:
    if len(field.encode()) > _MAX_NAME_BYTES:
        suffix = f"_{fingerprint(field)}"
        return field.encode()[: _MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
    return f"{field}_" if field in _SYSTEM_COLUMNS else field


def _cells(values: list[Any], kind: ColumnKind | None) -> list[str]:
    """A column in COPY's text format."""
    if kind in (ColumnKind.INT, ColumnKind.FLOAT, ColumnKind.BOOL):
        return as_literals(values, "\\N")
    if kind is ColumnKind.DATETIME:
        values = [_in_utc(text) if text and _FAR_OFFSET.search(text) else text for text in values]
    texts = as_json(values) if kind is ColumnKind.JSON else as_text(values)
    joined = "".join(filter(None, texts))
    if any(character in joined for character in _COPY_ESCAPES):
        if kind is ColumnKind.JSON:
            texts = [text and _JSON_NUL.sub(_without_nul, text) for text in texts]
        texts = [text and _NEEDS_ESCAPE.sub(_escape, text) for text in texts]
    return ["\\N" if text is None else text for text in texts]


def _in_utc(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone(UTC).isoformat()
    except OverflowError:
        return "-infinity" if text.startswith("0001") else "infinity"


def _without_nul(found: re.Match[str]) -> str:
    return NUL_PICTURE if found[1] else found[0]


def _escape(found: re.Match[str]) -> str:
    return _COPY_ESCAPES[found[0]]


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        if isinstance(error, psycopg.DataError | psycopg.IntegrityError):
            raise UnavailableError(f"the records do not fit its table: {cause}") from None
        raise UnavailableError(cause) from None

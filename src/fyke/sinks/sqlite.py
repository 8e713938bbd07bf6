"""The SQLite sink."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from fyke.errors import BadInputError, UnavailableError
from fyke.model import exact_json
from fyke.model.field_types import ColumnKind
from fyke.sinks.columns import as_json, as_text
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.sql import (
    KEY_INDEX,
    OutputDatabase,
    Stored,
    fingerprint,
    listed,
    quoted,
    write_tables,
)
from fyke.sinks.staging import check_file

BUSY_SECONDS = 30
_CACHE_KIB = 32 * 1024
# By SQLite's rules of affinity, in their order.
_KINDS = (
    ("JSON TEXT", ColumnKind.JSON),
    ("INT", ColumnKind.INT),
    ("CHAR|CLOB|TEXT", ColumnKind.STRING),
    ("REAL|FLOA|DOUB", ColumnKind.FLOAT),
    ("BOOL", ColumnKind.BOOL),
)


def check(plan: OutputPlan, address: str) -> str:
    if plan.destination.on_s3:
        raise BadInputError("a SQLite file cannot be written to S3")
    path = check_file(address, plan.policy)
    if path.exists():
        # Through SQLite, since closing the file any other way drops this process's locks on it.
        with contextlib.closing(sqlite3.connect(path, timeout=0)) as db:
            try:
                db.execute("PRAGMA schema_version")
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                    raise BadInputError("the file is no SQLite database") from None
    return str(path)


def write(plan: OutputPlan, stream: RecordStream) -> None:
    write_tables(plan, stream, lambda address: _Sqlite(Path(check(plan, address))))


class _Sqlite(OutputDatabase):
    # A plain JSON column would have numeric affinity, and turn the text 1.0 into the number 1.
    types = {  # noqa: RUF012
        ColumnKind.UNKNOWN: "TEXT",
        ColumnKind.STRING: "TEXT",
        ColumnKind.DATETIME: "TEXT",
        ColumnKind.DATE: "TEXT",
        # SQLite's own numbers would round it.
        ColumnKind.DECIMAL: "TEXT",
        ColumnKind.INT: "INTEGER",
        ColumnKind.FLOAT: "REAL",
        ColumnKind.BOOL: "BOOLEAN",
        ColumnKind.JSON: "JSON TEXT",
    }

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _translated():
            self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
            self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")

    @contextlib.contextmanager
    def transaction(self, table: str) -> Iterator[None]:
        with _translated(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def execute(self, sql: str, *parameters: Any) -> list[Any]:
        named = {str(number): value for number, value in enumerate(parameters, 1)}
        return self._db.execute(sql, named).fetchall()

    def column_names(self, fields: Sequence[str]) -> list[str]:
        """SQLite ignores the case of ASCII letters, so a field that differs only so is renamed."""
        first: dict[bytes, str] = {}
        return [
            field
            if first.setdefault(field.encode().lower(), field) == field
            else f"{field}_{fingerprint(field)}"
            for field in fields
        ]

    def stored(self, table: str, wanted: Sequence[str]) -> Stored:
        spellings = {name.encode().lower(): name for name in wanted}
        return {
            spellings.get(name.encode().lower(), name): next(
                (kind for words, kind in _KINDS if re.search(words, declared.upper())), None
            )
            for name, declared in self.execute(
                "SELECT name, type FROM pragma_table_info($1)", table
            )
        }

    def unique_indexes(self, table: str) -> dict[str, set[str]]:
        indexes: dict[str, set[str]] = {}
        for index, column in self.execute(
            "SELECT list.name, info.name FROM pragma_index_list($1) list,"
            ' pragma_index_info(list.name) info WHERE list."unique" AND NOT list.partial',
            table,
        ):
            indexes.setdefault(index, set()).add((column or "").lower())
        return indexes

    def retype(self, table: str, column: str, old: ColumnKind, new: ColumnKind) -> None:
        """SQLite cannot change a column's type, so a new column takes its place."""

        def convert(value: Any) -> Any:
            value = bool(value) if old is ColumnKind.BOOL else value
            return _encoded([value], new)[0]

        self._db.create_function("fyke_convert", 1, convert)
        # An indexed column cannot be dropped. Our indexes are made again when they are needed.
        for (index,) in self.execute("SELECT name FROM pragma_index_list($1)", table):
            if index.startswith(KEY_INDEX.removesuffix("_")):
                self.execute(f"DROP INDEX {quoted(index)}")
        table, column = quoted(table), quoted(column)
        for statement in (
            f"ALTER TABLE {table} ADD COLUMN _fyke_new {self.types[new]}",
            f"UPDATE {table} SET _fyke_new = fyke_convert({column}) WHERE {column} IS NOT NULL",
            f"ALTER TABLE {table} DROP COLUMN {column}",
            f"ALTER TABLE {table} RENAME COLUMN _fyke_new TO {column}",
        ):
            self.execute(statement)

    def insert(
        self, table: str, columns: Mapping[str, list[Any]], stored: Stored, on_conflict: str
    ) -> None:
        names, marks = listed(columns), ", ".join("?" * len(columns))
        rows = zip(
            *(_encoded(values, stored[name]) for name, values in columns.items()), strict=True
        )
        self._db.executemany(
            f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks}) {on_conflict}", rows
        )

    def close(self) -> None:
        self._db.close()


def _encoded(values: list[Any], kind: ColumnKind | None) -> list[Any]:
    if kind is ColumnKind.JSON:
        return as_json(values)
    if kind in (ColumnKind.STRING, ColumnKind.DECIMAL):
        return as_text(values)
    if kind is None:
        return [
            exact_json.dumps(value).decode()
            if type(value) in (list, dict, Decimal) or (type(value) is int and value >= 2**63)
            else value
            for value in values
        ]
    return values


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError as error:
        raise UnavailableError(f"the records do not fit its table: {error}") from None
    except sqlite3.Error as error:
        raise UnavailableError(str(error)) from None

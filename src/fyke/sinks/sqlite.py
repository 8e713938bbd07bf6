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
_COPIED_ROWS = 1000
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
                if _is_state(db):
                    raise BadInputError("the file holds Fyke's own state; choose another")
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                    raise BadInputError("the file is no SQLite database") from None
    return str(path)


def _is_state(db: sqlite3.Connection) -> bool:
    columns = db.execute("SELECT name FROM pragma_table_info('schema_versions')").fetchall()
    sql = "SELECT 1 FROM schema_versions WHERE name IN ('coordinator', 'registry', 'cookies')"
    return columns == [("name",), ("version",)] and bool(db.execute(sql).fetchall())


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
        """SQLite cannot change a column's type, nor drop one before 3.35: make the table again."""
        declared = dict(self.execute("SELECT name, type FROM pragma_table_info($1)", table))
        position = [name.encode().lower() for name in declared].index(column.encode().lower())
        name, old_type = list(declared.items())[position]
        target, names = quoted(table), listed(declared)
        self.execute(f"CREATE TABLE _fyke_rows AS SELECT {names} FROM {target}")
        # Under a name that is used nowhere else, the column can be found in the table's SQL.
        self.execute(f"ALTER TABLE {target} RENAME COLUMN {quoted(name)} TO _fyke_column")
        (definition,), *indexes_and_triggers = self.execute(
            "SELECT sql FROM sqlite_master WHERE tbl_name = $1 COLLATE NOCASE AND sql IS NOT NULL"
            " ORDER BY type != 'table'",
            table,
        )
        self.execute(f"DROP TABLE {target}")
        typed = rf'(?i)(_fyke_column"?\s+){re.escape(old_type)}'
        self.execute(re.sub(typed, rf"\g<1>{self.types[new]}", definition, count=1))
        stored = self._db.execute("SELECT * FROM _fyke_rows")
        while rows := stored.fetchmany(_COPIED_ROWS):
            columns = [list(values) for values in zip(*rows, strict=True)]
            if old is ColumnKind.BOOL:
                columns[position] = [
                    None if each is None else bool(each) for each in columns[position]
                ]
            columns[position] = _encoded(columns[position], new)
            self._db.executemany(
                f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})",
                zip(*columns, strict=True),
            )
        for (statement,) in indexes_and_triggers:
            self.execute(statement)
        self.execute("DROP TABLE _fyke_rows")
        self.execute(f"ALTER TABLE {target} RENAME COLUMN _fyke_column TO {quoted(name)}")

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

"""The database sinks' common part: tables that grow to fit, upserts, and each record once.

How many of a run's records a table has is kept beside it, in the same transaction as the rows.
"""

import abc
import contextlib
import itertools
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from fyke import v1
from fyke.errors import UnavailableError
from fyke.model.field_types import ColumnKind
from fyke.model.records import is_blank, key_of, value_at
from fyke.sinks.columns import (
    EXACT_IN_FLOAT,
    UNKNOWN,
    ColumnType,
    Records,
    as_lists,
    columns_of,
    join_kinds,
    parse,
    widen_fields,
)
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.schema import TableSchema, type_at

PROGRESS = "_fyke_exports"
KEYLESS = "_fyke_keyless"
KEY_INDEX = "_fyke_key_"

# A column's kind; None for a type of the user's own, which the database converts to.
Stored = dict[str, ColumnKind | None]


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def fingerprint(*names: str) -> str:
    return f"{zlib.crc32(chr(0).join(names).encode()):08x}"


class OutputDatabase(abc.ABC):
    """A connection to an output database, in its SQL dialect. Names are given unquoted."""

    types: Mapping[ColumnKind, str]

    @abc.abstractmethod
    def transaction(self, table: str) -> AbstractContextManager[None]:
        """Excludes other writers of the table, and turns errors into FykeErrors."""

    @abc.abstractmethod
    def execute(self, sql: str, *parameters: Any) -> list[Any]:
        """Parameters are $1, $2 and so on."""

    @abc.abstractmethod
    def column_names(self, fields: Sequence[str]) -> list[str]: ...

    @abc.abstractmethod
    def stored(self, table: str, wanted: Sequence[str]) -> Stored:
        """The table's columns, spelt as in `wanted`; none if there is no such table."""

    @abc.abstractmethod
    def unique_indexes(self, table: str) -> dict[str, set[str]]: ...

    @abc.abstractmethod
    def retype(self, table: str, column: str, old: ColumnKind, new: ColumnKind) -> None: ...

    @abc.abstractmethod
    def insert(
        self, table: str, columns: Mapping[str, list[Any]], stored: Stored, on_conflict: str
    ) -> None: ...

    @abc.abstractmethod
    def close(self) -> None: ...

    def allow_updates(self, table: str) -> None:  # noqa: B027
        """Remove what would keep the table's rows from being updated or deleted."""

    def create_table(self, table: str, definition: str) -> None:
        self.execute(f"CREATE TABLE IF NOT EXISTS {quoted(table)} ({definition})")


def write_tables(
    plan: OutputPlan, stream: RecordStream, connect: Callable[[str], OutputDatabase]
) -> None:
    with contextlib.ExitStack() as stack:
        databases: dict[str, OutputDatabase] = {}
        writers: dict[str, _TableWriter] = {}

        def writer_of(table: str) -> _TableWriter:
            if table not in writers:
                address = plan.address_of(table)
                if address not in databases:
                    databases[address] = stack.enter_context(contextlib.closing(connect(address)))
                writers[table] = _TableWriter(databases[address], plan, table, stream.run.uid)
            return writers[table]

        for table in plan.tables:
            writer_of(table)
        for burst in stream.bursts():
            for table in dict.fromkeys(batch.table for batch in burst):
                own = (batch for batch in burst if batch.table == table)
                for _, alike in itertools.groupby(own, lambda batch: list(batch.unknown_fields)):
                    writer_of(table).add(list(alike))
        for writer in writers.values():
            writer.end()


class _TableWriter:
    def __init__(
        self, database: OutputDatabase, plan: OutputPlan, source: str, run_uid: str
    ) -> None:
        table = plan.tables.get(source, TableSchema({}))
        self._db = database
        self._name = plan.name_of(source)
        self._key = () if plan.output.mode == v1.WRITE_MODE_APPEND else table.key
        # A key inside an object gets a column of its own.
        self._nested_key = [path for path in self._key if path not in table.columns]
        self._columns: Mapping[str, ColumnType] = {
            **table.columns,
            **{path: type_at(table.columns, path) or UNKNOWN for path in self._nested_key},
        }
        self._export = f"{run_uid}/{source}{'/changes' if plan.output.changes else ''}"
        self._seen = 0
        with database.transaction(PROGRESS):
            database.create_table(
                PROGRESS, "target TEXT, export TEXT, records BIGINT, PRIMARY KEY (target, export)"
            )
        with database.transaction(self._name):
            if not database.stored(self._name, []) or (self._key and not self._any_row("1 = 1")):
                # Whoever dropped or emptied the table expects an export to fill it again.
                database.execute(f"DELETE FROM {PROGRESS} WHERE target = $1", self._name)
            self._held = self._progress()

    def add(self, batches: list[v1.RecordBatch]) -> None:
        """Write batches that have the same unknown fields."""
        before, self._seen = self._seen, self._seen + sum(batch.count for batch in batches)
        if self._seen <= self._held:
            return
        records = parse(b"".join(batch.jsonl for batch in batches), self._columns)
        with self._db.transaction(self._name):
            # A twin of this export may have written some of these.
            self._held = self._progress()
            if self._held < before:
                raise UnavailableError(f"its table {self._name} was emptied during the export")
            if self._held < self._seen:
                self._write(records[self._held - before :], batches[0].unknown_fields)
                self._db.execute(
                    f"INSERT INTO {PROGRESS} VALUES ($1, $2, $3)"
                    " ON CONFLICT (target, export) DO UPDATE SET records = excluded.records",
                    *(self._name, self._export, self._seen),
                )

    def end(self) -> None:
        if not self._seen and self._columns:
            with self._db.transaction(self._name):
                self._write([])

    def _progress(self) -> int:
        sql = f"SELECT records FROM {PROGRESS} WHERE target = $1 AND export = $2"
        return next((int(row[0]) for row in self._db.execute(sql, self._name, self._export)), 0)

    def _any_row(self, condition: str) -> bool:
        return bool(
            self._db.execute(f"SELECT 1 FROM {quoted(self._name)} WHERE {condition} LIMIT 1")
        )

    def _write(self, records: Records, unknown: Sequence[str] = ()) -> None:
        if unknown and self._key:
            # Where the key itself is unknown, the row could never be found again.
            records = [record for record in records if key_of(record, self._key)]
        for path in self._nested_key:
            for record in records:
                record[path] = value_at(record, path)
        values = columns_of(records, self._columns)
        if self._key:
            _null_blank_keys([values[path] for path in self._key])
        self._columns = widen_fields(self._columns, values)
        names = dict(zip(values, self._db.column_names(list(values)), strict=True))
        stored = self._fit({names[field]: type_ for field, type_ in self._columns.items()})
        columns = {
            names[field]: as_lists(column) if self._columns[field].unwrapped else column
            for field, column in values.items()
        }
        on_conflict = ""
        if key := [names[path] for path in self._key]:
            self._ensure_key(key)
            self._db.allow_updates(self._name)
            self._replace_keyless(key, columns)
            # A plain record overwrites the marks that a change feed left on its row.
            marks = [name for name in ("_change", "_before") if name in stored]
            spared = {names[field] for field in unknown if field in names}.difference(key)
            updated = (
                quoted(name) for name in dict.fromkeys([*columns, *marks]) if name not in spared
            )
            updates = ", ".join(f"{name} = excluded.{name}" for name in updated)
            on_conflict = f"ON CONFLICT ({listed(key)}) DO UPDATE SET {updates}"
            columns = _last_of_each_key(columns, key)
        if records:
            self._db.insert(self._name, columns, stored, on_conflict)

    def _fit(self, wanted: Mapping[str, ColumnType]) -> Stored:
        """Create the table, add the columns that it lacks, and widen those that are too narrow."""
        db, table = self._db, self._name
        kinds = {name: _column_kind(type_) for name, type_ in wanted.items()}
        definitions = {name: f"{quoted(name)} {db.types[kind]}" for name, kind in kinds.items()}
        stored = db.stored(table, list(wanted))
        if not stored:
            db.create_table(table, ", ".join(definitions.values()))
            return db.stored(table, list(wanted))
        altered = False
        for name, kind in kinds.items():
            if name not in stored:
                db.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {definitions[name]}")
                altered = True
            elif (old := stored[name]) and db.types[old] != db.types[kind]:
                new = self._widened(quoted(name), old, kind, wanted[name].declared)
                if db.types[new] != db.types[old]:
                    db.retype(table, name, old, new)
                    altered = True
        return db.stored(table, list(wanted)) if altered else stored

    def _widened(
        self, column: str, old: ColumnKind, needed: ColumnKind, declared: bool
    ) -> ColumnKind:
        new = join_kinds(old, needed)
        if new is old or (declared and old is ColumnKind.STRING):
            return old
        if not self._any_row(f"{column} IS NOT NULL"):
            return needed
        if new is ColumnKind.FLOAT and self._any_row(
            f"{column} NOT BETWEEN -{EXACT_IN_FLOAT} AND {EXACT_IN_FLOAT}"
        ):
            return ColumnKind.JSON
        return ColumnKind.STRING if declared and needed is ColumnKind.STRING else new

    def _ensure_key(self, key: list[str]) -> None:
        indexes = self._db.unique_indexes(self._name)
        wanted = {name.lower() for name in key}
        for name, columns in indexes.items():
            if name.startswith(KEY_INDEX) and columns != wanted:
                self._db.execute(f"DROP INDEX {quoted(name)}")
        if wanted not in indexes.values():
            present = " AND ".join(f"{quoted(name)} IS NOT NULL" for name in key)
            if self._any_row(f"{present} GROUP BY {listed(key)} HAVING COUNT(*) > 1"):
                raise UnavailableError(
                    f"its table {self._name} has rows that share a {', '.join(key)}, so it cannot"
                    " be upserted; remove those, or choose another table or `mode: append`"
                )
            # A renamed table keeps its index, so the name must be new each time.
            index = KEY_INDEX + os.urandom(6).hex()
            self._db.execute(f"CREATE UNIQUE INDEX {index} ON {quoted(self._name)} ({listed(key)})")

    def _replace_keyless(self, key: list[str], columns: Mapping[str, list[Any]]) -> None:
        """Delete the null-keyed rows that these records' pages gave in an earlier export."""
        if not any(None in columns[name] for name in key):
            return
        rows = zip(columns["_url"], *(columns[name] for name in key), strict=True)
        urls = dict.fromkeys(row[0] for row in rows if None in row[1:] and row[0])
        db, table = self._db, quoted(self._name)
        keyless = " OR ".join(f"{quoted(name)} IS NULL" for name in key)
        db.create_table(KEYLESS, "target TEXT, url TEXT, export TEXT, PRIMARY KEY (target, url)")
        db.execute(
            f"CREATE INDEX IF NOT EXISTS {KEYLESS}_{fingerprint(self._name, *key)}"
            f" ON {table} (_url) WHERE {keyless}"
        )
        for url in urls:
            note = (self._name, url, self._export)
            if not db.execute(
                f"SELECT 1 FROM {KEYLESS} WHERE target = $1 AND url = $2 AND export = $3", *note
            ):
                db.execute(
                    f"INSERT INTO {KEYLESS} VALUES ($1, $2, $3)"
                    " ON CONFLICT (target, url) DO UPDATE SET export = excluded.export",
                    *note,
                )
                db.execute(f"DELETE FROM {table} WHERE _url = $1 AND ({keyless})", url)


def _column_kind(type_: ColumnType) -> ColumnKind:
    return ColumnKind.JSON if type_.kind in (ColumnKind.LIST, ColumnKind.OBJECT) else type_.kind


def _null_blank_keys(key: list[list[Any]]) -> None:
    """Turn blank keys into nulls, which a unique index does not merge."""
    if all(key[0]) and dict not in map(type, key[0]):
        return
    for position, parts in enumerate(zip(*key, strict=True)):
        if all(map(is_blank, parts)):
            for column in key:
                column[position] = None


def _last_of_each_key(columns: dict[str, list[Any]], key: list[str]) -> dict[str, list[Any]]:
    """Keep only the last row of each key, since one statement may not change a row twice."""
    with contextlib.suppress(TypeError):  # A list or an object in the key has no hash.
        if len(set(zip(*(columns[name] for name in key), strict=True))) == len(columns[key[0]]):
            return columns
    keys = [
        position if None in parts else repr(parts)
        for position, parts in enumerate(zip(*(columns[name] for name in key), strict=True))
    ]
    kept = sorted({each: position for position, each in enumerate(keys)}.values())
    return {name: [column[position] for position in kept] for name, column in columns.items()}

"""Writes a run to Delta tables: all of a table's records in one commit, and only once."""

import contextlib
import itertools
import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import CommitFailedError, TableNotFoundError

from fyke import v1
from fyke.errors import FykeError, UnavailableError
from fyke.model import exact_json
from fyke.model.records import key_parts
from fyke.sinks.arrow import plain_schema_of, schema_of
from fyke.sinks.columns import UNKNOWN, ColumnType, parse
from fyke.sinks.delta.commit import commit
from fyke.sinks.delta.location import check, storage_options
from fyke.sinks.delta.rows import StagedRows
from fyke.sinks.delta.types import fitted, stored_columns
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.schema import TableSchema, type_at

_COMMIT_ATTEMPTS = 10


def write(plan: OutputPlan, stream: RecordStream) -> None:
    with contextlib.ExitStack() as stack:
        writers: dict[str, _DeltaWriter] = {}

        def writer_of(table: str) -> _DeltaWriter:
            if table not in writers:
                writers[table] = _DeltaWriter(plan, stream, table)
                stack.callback(writers[table].close)
            return writers[table]

        for table in plan.tables:
            writer_of(table)
        for table, jsonl, unknown in _pieces(stream):
            writer_of(table).add(jsonl, unknown)
        for writer in writers.values():
            writer.commit()


def _pieces(stream: RecordStream) -> Iterator[tuple[str, bytes, list[str]]]:
    """The records in large pieces, each of one table and with the same unknown fields."""
    for burst in stream.bursts():
        for table in dict.fromkeys(batch.table for batch in burst):
            own = (batch for batch in burst if batch.table == table)
            for unknown, alike in itertools.groupby(own, lambda batch: list(batch.unknown_fields)):
                yield table, b"".join(batch.jsonl for batch in alike), unknown


class _DeltaWriter:
    """Gathers one table's records, and commits them."""

    def __init__(self, plan: OutputPlan, stream: RecordStream, source: str) -> None:
        table = plan.tables.get(source, TableSchema({}))
        self._stream, self._source = stream, source
        self._place = check(plan, plan.address_of(source))
        self._key = () if plan.output.mode == v1.WRITE_MODE_APPEND else table.key
        self._export = f"fyke/{stream.run.uid}/{source}{'/changes' if plan.output.changes else ''}"
        self._nested_key = [path for path in self._key if path not in table.columns]
        columns = {path: type_at(table.columns, path) or UNKNOWN for path in self._nested_key}
        # A run has each key once. Other records may repeat one, and then the last counts.
        self._by_key: dict[object, bytes] | None = None
        # A store that is down, or a table that does not fit, shows itself before the crawl ends.
        self._start(fitted({**table.columns, **columns}, _columns_of(self._load())))

    def _start(self, columns: Mapping[str, ColumnType]) -> None:
        self._rows = StagedRows(columns, self._key, self._nested_key)
        self._by_key = {} if self._key and not self._stream.run.ref.number else None

    def add(self, jsonl: bytes, unknown: list[str]) -> None:
        if self._by_key is None:
            self._rows.add(jsonl, unknown)
            return
        for record, line in zip(parse(jsonl, self._rows.columns), jsonl.split(b"\n"), strict=False):
            parts = key_parts(record, self._key)
            self._by_key[exact_json.dumps(parts) if parts else len(self._by_key)] = line + b"\n"

    def commit(self) -> None:
        for attempt in range(_COMMIT_ATTEMPTS):
            table = self._load()
            self._fit(_columns_of(table))
            self._stream.pause(0)
            if not self._rows.columns:
                return
            with _translated(), contextlib.suppress(CommitFailedError):
                if table is None:
                    # The next attempt loads it, since another writer may have made it first.
                    self._create()
                    continue
                commit(table, self._rows, self._export)
                return
            self._stream.pause(random.uniform(0, 0.1 * 2 ** min(attempt, 6)))
        raise UnavailableError("other writers kept changing the table")

    def _fit(self, stored: Mapping[str, ColumnType]) -> None:
        """Read the records again until all of them are staged in types that the table takes."""
        while True:
            if self._by_key:
                self._rows.add(b"".join(self._by_key.values()), ())
                self._by_key = {}
            columns = fitted(self._rows.columns, stored)
            if self._rows.all_have(schema_of(columns)):
                self._rows.columns = columns
                return
            self._rows.close()
            self._start(columns)
            for table, jsonl, unknown in _pieces(self._stream):
                if table == self._source:
                    self.add(jsonl, unknown)

    def _load(self) -> DeltaTable | None:
        if "://" not in self._place and not Path(self._place).exists():
            return None
        with _translated(), contextlib.suppress(TableNotFoundError):
            return DeltaTable(self._uri, storage_options=storage_options(self._place))
        return None

    def _create(self) -> None:
        if "://" not in self._place:
            Path(self._place, "_delta_log").mkdir(parents=True, exist_ok=True)
        schema, options = plain_schema_of(self._rows.columns), storage_options(self._place)
        DeltaTable.create(
            self._uri,
            schema,
            mode="ignore",
            storage_options=options,
            commit_properties=CommitProperties(max_commit_retries=0),
        )

    @property
    def _uri(self) -> str:
        return self._place if "://" in self._place else Path(self._place).as_uri()

    def close(self) -> None:
        self._rows.close()


def _columns_of(table: DeltaTable | None) -> Mapping[str, ColumnType]:
    return stored_columns(pa.schema(table.schema().to_arrow())) if table else {}


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except FykeError:
        raise
    except Exception as error:
        # The library raises plain Exceptions too, in colour and over several lines.
        cause = re.sub(r"\x1b\[[\d;]*m|↳", "", str(error)).partition("Traceback")[0]
        raise UnavailableError(" ".join(cause.split()) or type(error).__name__) from None

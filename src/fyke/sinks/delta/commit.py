"""Commits a run's rows to a Delta table, in one version that also notes how many they are."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from deltalake import (
    CommitProperties,
    DeltaTable,
    Schema,
    SessionConfig,
    Transaction,
    write_deltalake,
)
from deltalake.exceptions import DeltaError

from fyke.errors import FykeError
from fyke.sinks.arrow import plain_schema_of
from fyke.sinks.delta import memory, rewrite
from fyke.sinks.delta.rows import StagedRows
from fyke.sinks.sql import quoted

# A column of a merge's source, which numbers each row's set of unknown fields.
_UNKNOWN_SET = "_fyke_unknown"


def commit(table: DeltaTable, rows: StagedRows, export: str) -> None:
    """Append, rewrite or merge. Raises CommitFailedError if the table changed since its load."""
    held = table.transaction_version(export) or 0
    if held >= rows.count:
        return
    # With retries, the library would commit on top of a twin of this export.
    properties = CommitProperties(
        app_transactions=[Transaction(export, rows.count)], max_commit_retries=0
    )
    stored = pa.schema(table.schema().to_arrow())
    # A user's own types, such as decimal(10, 2), get a cast that refuses to lose digits.
    schema = pa.schema(
        stored.field(field.name)
        if field.name in stored.names and not field.type.num_fields
        else field
        for field in plain_schema_of(rows.columns)
    )
    records = (piece for piece, _ in rows.tables(held))
    write = functools.partial(
        write_deltalake,
        table,
        session_config=memory.streaming_session(rows),
        writer_properties=memory.writer_properties(rows),
        commit_properties=properties,
    )
    if not (rows.key and table.file_uris()):
        write(_reader(schema, records), mode="append", schema_mode="merge")
        return
    if rows.has_keyless and "_url" in stored.names:
        _delete_keyless(table, rows, held)
    _add_columns(table, stored, schema)
    if rewrite.suits(table, rows, schema):
        with rewrite.rows_that_stay(table, rows, held, schema) as staying:
            write(_reader(schema, itertools.chain(staying, records)), mode="overwrite")
    else:
        _within_memory(functools.partial(_merge, table, rows, held, schema, properties), rows)


def _within_memory(merge: Callable[[SessionConfig | None], None], rows: StagedRows) -> None:
    for session in memory.merge_sessions(rows):
        try:
            merge(session)
            return
        except DeltaError as error:
            if "Resources exhausted" not in str(error):
                raise
    raise FykeError(
        f"the upsert needs over {memory.most_bytes() >> 20:,} MiB, half of this machine's"
        " memory; export the run on a larger machine, or with `mode: append`"
    )


def _add_columns(table: DeltaTable, stored: pa.Schema, schema: pa.Schema) -> None:
    if wanted := [
        f for f in schema if f.name not in stored.names or _lacks(stored.field(f.name), f)
    ]:
        fields = Schema.from_arrow(pa.schema(wanted)).fields
        table.alter.add_columns(fields, commit_properties=CommitProperties(max_commit_retries=0))


def _merge(
    table: DeltaTable,
    rows: StagedRows,
    held: int,
    schema: pa.Schema,
    properties: CommitProperties,
    session: SessionConfig | None,
) -> None:
    sets = rows.unknown_sets

    def numbered() -> Iterator[pa.Table]:
        for piece, unknown in rows.tables(held):
            yield piece.append_column(_UNKNOWN_SET, pa.repeat(sets.index(unknown), len(piece)))

    merger = table.merge(
        _reader(schema.append(pa.field(_UNKNOWN_SET, pa.int64())), numbered()),
        " AND ".join(_equal(schema.field(path)) for path in rows.key),
        source_alias="new",
        target_alias="old",
        session_config=session,
        writer_properties=memory.writer_properties(rows),
        commit_properties=properties,
    )
    values = {quoted(name): f"new.{quoted(name)}" for name in schema.names}
    # A plain record overwrites the marks that a change feed left on its row.
    stored = {field.name for field in table.schema().fields}
    marks = {quoted(name): "NULL" for name in ("_change", "_before") if name in stored}
    for number, unknown in enumerate(sets):
        spared = set(map(quoted, unknown))
        updates = {name: value for name, value in (marks | values).items() if name not in spared}
        merger = merger.when_matched_update(updates, f"new.{_UNKNOWN_SET} = {number}")
    merger.when_not_matched_insert(values).execute()


def _equal(field: pa.Field) -> str:
    old, new = f"old.{quoted(field.name)}", f"new.{quoted(field.name)}"
    # The library's `=` fails on objects and lists.
    nested = f"{old} IS NOT DISTINCT FROM {new} AND {new} IS NOT NULL"
    return nested if field.type.num_fields else f"{old} = {new}"


def _lacks(stored: pa.Field, field: pa.Field) -> bool:
    """Whether the field has a member, at any depth, that the stored one has not."""
    if pa.types.is_list(field.type):
        return _lacks(stored.type.value_field, field.type.value_field)
    members = field.type if pa.types.is_struct(field.type) else ()
    return any(
        stored.type.get_field_index(each.name) < 0 or _lacks(stored.type.field(each.name), each)
        for each in members
    )


def _delete_keyless(table: DeltaTable, rows: StagedRows, held: int) -> None:
    """Delete the null-keyed rows that these records' pages gave in earlier runs."""
    if not set(rows.key) <= {field.name for field in table.schema().fields}:
        return
    urls: set[str] = set()
    for piece, _ in rows.tables(held):
        for path in rows.key:
            urls.update(piece["_url"].filter(piece[path].is_null()).drop_null().to_pylist())
    keyless = " OR ".join(f"old.{quoted(path)} IS NULL" for path in rows.key)
    table.merge(
        pa.table({"_url": pa.array(list(urls), pa.string())}),
        f"old._url = new._url AND ({keyless})",
        source_alias="new",
        target_alias="old",
        commit_properties=CommitProperties(max_commit_retries=0),
    ).when_matched_delete().execute()


def _reader(schema: pa.Schema, pieces: Iterable[pa.Table]) -> pa.RecordBatchReader:
    batches = (batch for piece in pieces for batch in piece.cast(schema).to_batches())
    return pa.RecordBatchReader.from_batches(schema, batches)

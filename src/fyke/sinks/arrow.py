"""Records as Arrow tables, with the job's types and nesting."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from itertools import accumulate, chain
from typing import Any

from fyke import v1
from fyke.errors import BadInputError, FykeError, missing_extra
from fyke.model.field_types import ColumnKind
from fyke.sinks.columns import (
    DECIMAL_DIGITS,
    DECIMAL_PLACES,
    ColumnType,
    as_decimals,
    as_json,
    as_lists,
    columns_of,
    parse,
    widen_fields,
)
from fyke.sinks.schema import tables_of

try:
    import pyarrow as pa
    import pyarrow.json
except ImportError:
    raise FykeError(missing_extra("Arrow", "parquet")) from None

_SCALARS = {
    ColumnKind.UNKNOWN: pa.string(),
    ColumnKind.STRING: pa.string(),
    ColumnKind.INT: pa.int64(),
    ColumnKind.FLOAT: pa.float64(),
    ColumnKind.BOOL: pa.bool_(),
    ColumnKind.DATETIME: pa.timestamp("us", "UTC"),
    ColumnKind.DATE: pa.date32(),
    ColumnKind.DECIMAL: pa.decimal128(DECIMAL_DIGITS, DECIMAL_PLACES),
    ColumnKind.JSON: pa.json_(),
}
_HALVED_BYTES = 2**19
_WIDE_DECIMAL = pa.decimal256(2 * DECIMAL_DIGITS, DECIMAL_DIGITS)
# A column with no type yet must refuse every value, so that its type is learnt. A time is read as
# text, since the reader takes one with no offset for UTC, where a cast refuses it.
_READ_AS = _SCALARS | {
    ColumnKind.UNKNOWN: pa.null(),
    ColumnKind.DATETIME: pa.string(),
    ColumnKind.DATE: pa.string(),
}


def to_table(
    job: v1.Job, table: str, batches: Iterable[v1.RecordBatch], *, changes: bool = False
) -> pa.Table:
    """One table of a job. `table` may be empty if the job has only one."""
    tables = tables_of(job, changes=changes)
    every = list(batches)
    names = list(dict.fromkeys([*tables, *(batch.table for batch in every)]))
    if not table and len(names) == 1:
        table = names[0]
    if table not in names:
        raise BadInputError(f"choose one of the job's tables: {', '.join(names) or 'it has none'}")
    columns = tables[table].columns if table in tables else {}
    chunks = [batch.jsonl for batch in every if batch.table == table and batch.count]
    while True:
        parts = []
        for chunk in chunks:
            columns, part = convert(chunk, columns)
            parts.append(part)
        schema = schema_of(columns)
        if all(part.schema == schema for part in parts):
            return pa.concat_tables(parts) if parts else pa.Table.from_batches([], schema)


def plain_schema_of(columns: Mapping[str, ColumnType]) -> pa.Schema:
    """The schema with JSON as text, for a format that has no such type."""
    return schema_of(columns, _SCALARS | {ColumnKind.JSON: pa.string()})


def schema_of(
    columns: Mapping[str, ColumnType], scalars: Mapping[ColumnKind, Any] = _SCALARS
) -> pa.Schema:
    return pa.schema([(name, _arrow_type(type_, scalars)) for name, type_ in columns.items()])


def convert(
    jsonl: bytes, columns: Mapping[str, ColumnType]
) -> tuple[Mapping[str, ColumnType], pa.Table]:
    """The columns, widened where these records need it, and the records in them."""
    if all(map(_reads_natively, columns.values())) and (table := _read(jsonl, columns)):
        return columns, table
    values = columns_of(parse(jsonl, columns), columns)
    columns = widen_fields(columns, values)
    arrays = [_array(type_, values[name]) for name, type_ in columns.items()]
    return columns, pa.Table.from_arrays(arrays, schema=schema_of(columns))


def _read(jsonl: bytes, columns: Mapping[str, ColumnType]) -> pa.Table | None:
    """Read with Arrow's own, much faster parser; None if the records do not fit the columns."""
    # Two halves at once. The reader refuses a line that is longer than a block.
    halved = len(jsonl) >= _HALVED_BYTES
    block_size = len(jsonl) // (2 if halved else 1) + 1
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(jsonl),
            pyarrow.json.ReadOptions(use_threads=halved, block_size=block_size),
            pyarrow.json.ParseOptions(
                explicit_schema=schema_of(columns, _READ_AS), unexpected_field_behavior="error"
            ),
        ).cast(schema_of(columns))
    except pa.ArrowException:
        return None


def _reads_natively(type_: ColumnType) -> bool:
    if type_.tentative:
        return False
    if type_.item:
        # Arrow's reader miscounts the nulls in a list of the null type.
        return type_.item.kind is not ColumnKind.UNKNOWN and _reads_natively(type_.item)
    # It would round a huge whole number that stands among floats.
    guessed_float = type_.kind is ColumnKind.FLOAT and not type_.declared
    plain = type_.kind not in (ColumnKind.JSON, ColumnKind.DECIMAL) and not guessed_float
    return plain and all(map(_reads_natively, type_.fields.values()))


def _arrow_type(type_: ColumnType, scalars: Mapping[ColumnKind, Any] = _SCALARS) -> pa.DataType:
    if type_.item:
        return pa.list_(_arrow_type(type_.item, scalars))
    if type_.kind is ColumnKind.OBJECT:
        return pa.struct(schema_of(type_.fields, scalars))
    return _WIDE_DECIMAL if type_.wide else scalars[type_.kind]


def _array(type_: ColumnType, values: list[Any]) -> pa.Array:
    if type_.item:
        lists = as_lists(values) if type_.unwrapped else values
        offsets = list(accumulate((len(each or ()) for each in lists), initial=0))
        items = list(chain.from_iterable(filter(None, lists)))
        return pa.ListArray.from_arrays(offsets, _array(type_.item, items), mask=_nulls(values))
    if type_.kind is ColumnKind.OBJECT:
        columns = columns_of([value or {} for value in values], type_.fields)
        arrays = [_array(type_.fields[name], column) for name, column in columns.items()]
        return pa.StructArray.from_arrays(arrays, list(columns), mask=_nulls(values))
    if type_.kind is ColumnKind.JSON:
        return pa.ExtensionArray.from_storage(pa.json_(), pa.array(as_json(values), pa.string()))
    if type_.kind is ColumnKind.DATETIME:
        values = [value and datetime.fromisoformat(value) for value in values]
    elif type_.kind is ColumnKind.DATE:
        values = [value and date.fromisoformat(value) for value in values]
    elif type_.kind is ColumnKind.DECIMAL:
        values = as_decimals(values)
    return pa.array(values, _arrow_type(type_))


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())

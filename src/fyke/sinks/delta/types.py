"""Fits a run's columns to Delta's types, and to those that a table has already."""

from collections.abc import Mapping

import pyarrow as pa

from fyke.errors import UnavailableError
from fyke.model.field_types import ColumnKind
from fyke.sinks.columns import JSON, UNKNOWN, ColumnType, join_kinds

_KINDS = (
    (pa.types.is_integer, ColumnKind.INT),
    (pa.types.is_floating, ColumnKind.FLOAT),
    (pa.types.is_decimal, ColumnKind.DECIMAL),
    (pa.types.is_boolean, ColumnKind.BOOL),
    (pa.types.is_timestamp, ColumnKind.DATETIME),
    (pa.types.is_date, ColumnKind.DATE),
)


def stored_columns(fields: pa.Schema | pa.StructType) -> dict[str, ColumnType]:
    return {field.name: _stored_type(field.type) for field in fields}


def _stored_type(type_: pa.DataType) -> ColumnType:
    if pa.types.is_struct(type_):
        return ColumnType(ColumnKind.OBJECT, fields=stored_columns(type_))
    if pa.types.is_list(type_):
        return ColumnType(ColumnKind.LIST, _stored_type(type_.value_type))
    return ColumnType(next((kind for is_, kind in _KINDS if is_(type_)), ColumnKind.STRING))


def fitted(
    columns: Mapping[str, ColumnType], stored: Mapping[str, ColumnType], parent: str = ""
) -> dict[str, ColumnType]:
    """The types in which the table can take these columns with no loss."""
    return {
        name: _fitted(type_, stored.get(name, UNKNOWN), parent + name)
        for name, type_ in columns.items()
    }


def _fitted(new: ColumnType, old: ColumnType, name: str) -> ColumnType:
    # Delta's decimals have 38 digits, so longer ones are kept as text.
    new = JSON if new.wide else new
    if new.kind is ColumnKind.UNKNOWN:
        return new if old.kind is ColumnKind.STRING else old
    if old.kind in (ColumnKind.UNKNOWN, new.kind):
        item = new.item and _fitted(new.item, old.item or UNKNOWN, name)
        return new._replace(item=item, fields=fitted(new.fields, old.fields, f"{name}."))
    kind = join_kinds(old.kind, new.kind)
    if kind is old.kind:
        return ColumnType(kind, declared=new.declared)
    if old.kind is ColumnKind.STRING:
        return JSON
    raise UnavailableError(
        f"its column {name} holds {old.kind.name.lower()} values, and this run has"
        f" {new.kind.name.lower()} ones. Delta Lake does not widen a column:"
        " give the field a `type` that fits, or write to a new table"
    )

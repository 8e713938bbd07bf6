"""The table of field types. The job file, its checks, the extractor and the sinks all read it."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from fyke import v1


class ColumnKind(enum.Enum):
    """How a typed output stores a value. Each typed sink maps these to its own types."""

    # No type was declared, and no value has been seen.
    UNKNOWN = enum.auto()
    STRING = enum.auto()
    INT = enum.auto()
    FLOAT = enum.auto()
    BOOL = enum.auto()
    DATETIME = enum.auto()
    DATE = enum.auto()
    DECIMAL = enum.auto()
    LIST = enum.auto()
    OBJECT = enum.auto()
    # Holds anything.
    JSON = enum.auto()


class FieldTypeSpec(NamedTuple):
    """What Fyke knows about one field type."""

    # "module:function" in fyke_extractor.types. Given a field and a locale, it makes a converter.
    converter: str
    column: ColumnKind
    # The members of an OBJECT column.
    members: Mapping[str, ColumnKind] = {}
    # Its values may be JSON strings.
    may_be_text: bool = False
    # It takes the field's `format` and `tz`.
    is_time: bool = False

    @property
    def may_be_object(self) -> bool:
        return self.column in (ColumnKind.OBJECT, ColumnKind.JSON)


FIELD_TYPES = {
    v1.FIELD_TYPE_STRING: FieldTypeSpec("plain:to_string", ColumnKind.STRING, may_be_text=True),
    v1.FIELD_TYPE_INT: FieldTypeSpec("numbers:to_int", ColumnKind.INT),
    v1.FIELD_TYPE_FLOAT: FieldTypeSpec("numbers:to_float", ColumnKind.FLOAT),
    v1.FIELD_TYPE_BOOL: FieldTypeSpec("plain:to_bool", ColumnKind.BOOL),
    v1.FIELD_TYPE_DATETIME: FieldTypeSpec(
        "dates:to_datetime", ColumnKind.DATETIME, may_be_text=True, is_time=True
    ),
    v1.FIELD_TYPE_DATE: FieldTypeSpec(
        "dates:to_date", ColumnKind.DATE, may_be_text=True, is_time=True
    ),
    v1.FIELD_TYPE_DECIMAL: FieldTypeSpec("decimals:to_decimal", ColumnKind.DECIMAL),
    v1.FIELD_TYPE_URL: FieldTypeSpec("urls:to_url", ColumnKind.STRING, may_be_text=True),
    v1.FIELD_TYPE_PRICE: FieldTypeSpec(
        "prices:to_price",
        ColumnKind.OBJECT,
        {"amount": ColumnKind.FLOAT, "currency": ColumnKind.STRING},
    ),
    v1.FIELD_TYPE_OBJECT: FieldTypeSpec("plain:to_object", ColumnKind.JSON, may_be_text=True),
}
_UNTYPED = FieldTypeSpec("plain:to_anything", ColumnKind.JSON, may_be_text=True)


def spec_of(field: v1.Field) -> FieldTypeSpec:
    """The row of the field's type. A field with no type may hold anything."""
    return FIELD_TYPES.get(field.type, _UNTYPED)


def type_name(field_type: "v1.FieldType.ValueType") -> str:
    """The type's name in a job file."""
    return v1.FieldType.Name(field_type).removeprefix("FIELD_TYPE_").lower()

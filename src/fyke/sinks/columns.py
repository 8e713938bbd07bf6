"""The types of columns, and how they widen so that they hold every value."""

import contextlib
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import orjson

from fyke.model import exact_json
from fyke.model.field_types import ColumnKind
from fyke.model.records import RESERVED_FIELDS

# Beyond this a float loses digits of a whole number.
EXACT_IN_FLOAT = 2**53
# Lists nested deeper than this are kept as JSON.
_MAX_LIST_DEPTH = 3
# Arrow's usual decimal: 38 digits, of which these follow the point.
DECIMAL_DIGITS, DECIMAL_PLACES = 38, 18

Records = list[dict[str, Any]]


class ColumnType(NamedTuple):
    """A column's type: its kind, with the types of a list's items or an object's fields."""

    kind: ColumnKind = ColumnKind.UNKNOWN
    item: "ColumnType | None" = None
    fields: Mapping[str, "ColumnType"] = {}
    # A list whose lone value is written bare.
    unwrapped: bool = False
    # The job names this type, rather than the values suggesting it.
    declared: bool = False
    # A decimal with too many digits for DECIMAL_DIGITS and DECIMAL_PLACES.
    wide: bool = False
    # The column is dropped if the first records do not have it.
    tentative: bool = False


UNKNOWN = ColumnType()
JSON = ColumnType(ColumnKind.JSON)
_KINDS = {
    str: ColumnKind.STRING,
    int: ColumnKind.INT,
    float: ColumnKind.FLOAT,
    bool: ColumnKind.BOOL,
    Decimal: ColumnKind.DECIMAL,
}
_TEXT_KINDS = {ColumnKind.STRING, ColumnKind.DATETIME, ColumnKind.DATE}


def join_kinds(first: ColumnKind, second: ColumnKind) -> ColumnKind:
    kinds = {first, second} - {ColumnKind.UNKNOWN}
    if len(kinds) < 2:
        return kinds.pop() if kinds else ColumnKind.UNKNOWN
    if kinds == {ColumnKind.INT, ColumnKind.FLOAT}:
        return ColumnKind.FLOAT
    if kinds <= {ColumnKind.INT, ColumnKind.FLOAT, ColumnKind.DECIMAL}:
        return ColumnKind.DECIMAL
    return ColumnKind.STRING if kinds <= _TEXT_KINDS else ColumnKind.JSON


def join(first: ColumnType, second: ColumnType) -> ColumnType:
    """The narrowest type that holds the values of both."""
    if ColumnKind.UNKNOWN in (first.kind, second.kind):
        return second if first.kind is ColumnKind.UNKNOWN else first
    kind = join_kinds(first.kind, second.kind)
    if kind is ColumnKind.OBJECT:
        return ColumnType(kind, fields=join_fields(first.fields, second.fields))
    if kind is ColumnKind.LIST:
        item = join(first.item or UNKNOWN, second.item or UNKNOWN)
        return ColumnType(kind, item, unwrapped=first.unwrapped or second.unwrapped)
    return JSON if kind is ColumnKind.JSON else first._replace(kind=kind)


def join_fields(
    first: Mapping[str, ColumnType], second: Mapping[str, ColumnType]
) -> dict[str, ColumnType]:
    return {
        name: join(first.get(name, UNKNOWN), second.get(name, UNKNOWN))
        for name in {**first, **second}
    }


def parse(jsonl: bytes, columns: Mapping[str, ColumnType] | None = None) -> Records:
    """The records. If the columns may hold decimals, those keep their digits, as Decimals."""
    array = b"[%b]" % jsonl[:-1].replace(b"\n", b",")
    exact = columns and any(map(_may_hold_decimals, columns.values()))
    records: Records = exact_json.loads(array, Decimal) if exact else orjson.loads(array)
    return records


def _may_hold_decimals(type_: ColumnType) -> bool:
    inner = [type_.item] if type_.item else type_.fields.values()
    return type_.kind in (ColumnKind.DECIMAL, ColumnKind.JSON) or any(
        map(_may_hold_decimals, inner)
    )


def columns_of(records: Records, known: Mapping[str, ColumnType]) -> dict[str, list[Any]]:
    """The values of the known fields and of any others, which go before Fyke's own."""
    # Nearly always, every record has just the known fields.
    if sum(map(len, records)) == len(records) * len(known):
        with contextlib.suppress(KeyError):
            return {name: list(map(itemgetter(name), records)) for name in known}
    present = dict.fromkeys(chain.from_iterable(records))
    kept = (name for name, type_ in known.items() if name in present or not type_.tentative)
    names = list(dict.fromkeys(chain(kept, present)))
    if present.keys() - known.keys():
        names.sort(key=RESERVED_FIELDS.__contains__)
    return {name: [record.get(name) for record in records] for name in names}


def widen_fields(
    known: Mapping[str, ColumnType], columns: Mapping[str, list[Any]]
) -> dict[str, ColumnType]:
    return {name: widen(known.get(name, UNKNOWN), values) for name, values in columns.items()}


def widen(type_: ColumnType, values: list[Any], depth: int = 0) -> ColumnType:
    """The narrowest type that holds the type's values and these."""
    if type_.tentative and values:
        type_ = type_._replace(tentative=False)
    if type_.kind is ColumnKind.JSON:
        return type_
    if type_.unwrapped:
        values = as_lists(values)
    classes = set(map(type, values))
    if NoneType in classes:
        classes.remove(NoneType)
        values = [value for value in values if value is not None]
    if not values:
        return type_
    if classes == {dict} and type_.kind is ColumnKind.OBJECT:
        return type_._replace(fields=widen_fields(type_.fields, columns_of(values, type_.fields)))
    if classes == {list} and type_.kind in (ColumnKind.LIST, ColumnKind.UNKNOWN):
        if type_.kind is ColumnKind.UNKNOWN and depth >= _MAX_LIST_DEPTH:
            return JSON
        item = widen(type_.item or UNKNOWN, list(chain.from_iterable(values)), depth + 1)
        return type_._replace(kind=ColumnKind.LIST, item=item)
    if classes == {str} and type_.kind is ColumnKind.DATETIME and _are_instants(values):
        return type_
    if classes == {str} and type_.kind is ColumnKind.DATE and _are_days(values):
        return type_
    kind = reduce(
        join_kinds, [type_.kind, *(_KINDS.get(each, ColumnKind.JSON) for each in classes)]
    )
    if kind is ColumnKind.DECIMAL:
        return _widened_decimal(type_._replace(kind=kind), as_decimals(values))
    if int in classes and kind is not ColumnKind.JSON:
        largest = EXACT_IN_FLOAT if kind is ColumnKind.FLOAT else 2**63 - 1
        whole = values if len(classes) == 1 else [each for each in values if type(each) is int]
        if max(map(abs, whole)) > largest:
            return JSON
    return JSON if kind is ColumnKind.JSON else type_._replace(kind=kind)


def _widened_decimal(type_: ColumnType, values: list[Any]) -> ColumnType:
    whole = max(value.adjusted() for value in values) + 1
    places = -min(value.as_tuple().exponent for value in values)
    if max(whole, places) > DECIMAL_DIGITS:
        return JSON
    fits = places <= DECIMAL_PLACES and whole <= DECIMAL_DIGITS - DECIMAL_PLACES
    return type_ if fits else type_._replace(wide=True)


def as_decimals(values: list[Any]) -> list[Decimal | None]:
    return [None if value is None else Decimal(str(value)) for value in values]


def as_lists(values: list[Any]) -> list[Any]:
    return [value if value is None or type(value) is list else [value] for value in values]


def as_json(values: list[Any]) -> list[str | None]:
    dumps = exact_json.dumps
    return [None if value is None else dumps(value).decode() for value in values]


def as_text(values: list[Any]) -> list[str | None]:
    """Strings as they are, and other values as JSON."""
    dumps = exact_json.dumps
    return [
        value if type(value) is str or value is None else dumps(value).decode() for value in values
    ]


def as_literals(values: list[Any], null: str) -> list[str]:
    """A non-empty column of numbers or booleans, each written as in JSON."""
    return exact_json.dumps(values)[1:-1].decode().replace("null", null).split(",")


def _are_days(texts: list[str]) -> bool:
    try:
        return all(date.fromisoformat(text).isoformat() == text for text in texts)
    except ValueError:
        return False


def _are_instants(texts: list[str]) -> bool:
    try:
        return all(text[10] == "T" and datetime.fromisoformat(text).tzinfo for text in texts)
    except (ValueError, IndexError):
        return False

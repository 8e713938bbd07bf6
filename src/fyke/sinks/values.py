"""The types of columns, and how they widen so that they hold every value."""

import contextlib
import enum
from collections.abc import Mapping
from datetime import datetime
from functools import reduce
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import orjson

# Beyond this a float loses digits of a whole number.
EXACT_IN_FLOAT = 2**53
# Lists nested deeper than this are kept as JSON.
_MAX_LIST_DEPTH = 3

Records = list[dict[str, Any]]


class Kind(enum.Enum):
    # No type was declared, and no value has been seen.
    UNKNOWN = enum.auto()
    STRING = enum.auto()
    INT = enum.auto()
    FLOAT = enum.auto()
    BOOL = enum.auto()
    DATETIME = enum.auto()
    LIST = enum.auto()
    OBJECT = enum.auto()
    # Holds anything.
    JSON = enum.auto()


class Type(NamedTuple):
    kind: Kind = Kind.UNKNOWN
    item: "Type | None" = None
    fields: Mapping[str, "Type"] = {}
    # A list whose lone value is written bare.
    unwrapped: bool = False
    # The job names this type, rather than the values suggesting it.
    declared: bool = False


UNKNOWN = Type()
JSON = Type(Kind.JSON)
_KINDS = {str: Kind.STRING, int: Kind.INT, float: Kind.FLOAT, bool: Kind.BOOL}


def join_kinds(first: Kind, second: Kind) -> Kind:
    kinds = {first, second} - {Kind.UNKNOWN}
    if len(kinds) < 2:
        return kinds.pop() if kinds else Kind.UNKNOWN
    if kinds == {Kind.INT, Kind.FLOAT}:
        return Kind.FLOAT
    return Kind.STRING if kinds == {Kind.STRING, Kind.DATETIME} else Kind.JSON


def join(first: Type, second: Type) -> Type:
    """The narrowest type that holds the values of both."""
    if Kind.UNKNOWN in (first.kind, second.kind):
        return second if first.kind is Kind.UNKNOWN else first
    kind = join_kinds(first.kind, second.kind)
    if kind is Kind.OBJECT:
        return Type(kind, fields=join_fields(first.fields, second.fields))
    if kind is Kind.LIST:
        item = join(first.item or UNKNOWN, second.item or UNKNOWN)
        return Type(kind, item, unwrapped=first.unwrapped or second.unwrapped)
    return JSON if kind is Kind.JSON else first._replace(kind=kind)


def join_fields(first: Mapping[str, Type], second: Mapping[str, Type]) -> dict[str, Type]:
    return {
        name: join(first.get(name, UNKNOWN), second.get(name, UNKNOWN))
        for name in {**first, **second}
    }


def parse(jsonl: bytes) -> Records:
    records: Records = orjson.loads(b"[%b]" % jsonl[:-1].replace(b"\n", b","))
    return records


def columns_of(records: Records, known: Mapping[str, Type]) -> dict[str, list[Any]]:
    """The known fields' values, then those of any other field that the records have."""
    # Nearly always, every record has just the known fields.
    if sum(map(len, records)) == len(records) * len(known):
        with contextlib.suppress(KeyError):
            return {name: list(map(itemgetter(name), records)) for name in known}
    names = dict.fromkeys(chain(known, chain.from_iterable(records)))
    return {name: [record.get(name) for record in records] for name in names}


def widen_fields(known: Mapping[str, Type], columns: Mapping[str, list[Any]]) -> dict[str, Type]:
    return {name: widen(known.get(name, UNKNOWN), values) for name, values in columns.items()}


def widen(type_: Type, values: list[Any], depth: int = 0) -> Type:
    """The narrowest type that holds the type's values and these."""
    if type_.kind is Kind.JSON:
        return type_
    if type_.unwrapped:
        values = as_lists(values)
    classes = set(map(type, values))
    if NoneType in classes:
        classes.remove(NoneType)
        values = [value for value in values if value is not None]
    if not values:
        return type_
    if classes == {dict} and type_.kind is Kind.OBJECT:
        return type_._replace(fields=widen_fields(type_.fields, columns_of(values, type_.fields)))
    if classes == {list} and type_.kind in (Kind.LIST, Kind.UNKNOWN):
        if type_.kind is Kind.UNKNOWN and depth >= _MAX_LIST_DEPTH:
            return JSON
        item = widen(type_.item or UNKNOWN, list(chain.from_iterable(values)), depth + 1)
        return type_._replace(kind=Kind.LIST, item=item)
    if classes == {str} and type_.kind is Kind.DATETIME and _are_instants(values):
        return type_
    kind = reduce(join_kinds, [type_.kind, *(_KINDS.get(each, Kind.JSON) for each in classes)])
    if int in classes and kind is not Kind.JSON:
        largest = EXACT_IN_FLOAT if kind is Kind.FLOAT else 2**63 - 1
        whole = values if len(classes) == 1 else [each for each in values if type(each) is int]
        if max(map(abs, whole)) > largest:
            return JSON
    return JSON if kind is Kind.JSON else type_._replace(kind=kind)


def as_lists(values: list[Any]) -> list[Any]:
    return [value if value is None or type(value) is list else [value] for value in values]


def as_json(values: list[Any]) -> list[str | None]:
    dumps = orjson.dumps
    return [None if value is None else dumps(value).decode() for value in values]


def as_text(values: list[Any]) -> list[str | None]:
    """Strings as they are, and other values as JSON."""
    dumps = orjson.dumps
    return [
        value if type(value) is str or value is None else dumps(value).decode() for value in values
    ]


def as_literals(values: list[Any], null: str) -> list[str]:
    """Numbers or booleans, of which there is at least one, as JSON writes them."""
    return orjson.dumps(values)[1:-1].decode().replace("null", null).split(",")


def _are_instants(texts: list[str]) -> bool:
    try:
        return all(text[10] == "T" and datetime.fromisoformat(text).tzinfo for text in texts)
    except (ValueError, IndexError):
        return False

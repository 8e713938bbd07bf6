"""Searching, filtering and sorting records, on their JSON Lines and with little parsing."""

import functools
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import compress, repeat
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.model import exact_json
from fyke.model.records import value_at

MAX_TEXT_LENGTH = 1000
MAX_FILTERS = 20

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# A text, a list or object with none inside it, or a number or literal.
_FLAT_VALUE = rb'(%b|[\[{](?:%b|[^"\[\]{}]++)*+[\]}]|[^,"\[{}]++)' % (_STRING, _STRING)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)", re.ASCII)
# Text that could be found in JSON's own punctuation.
_LIKE_SYNTAX = re.compile(r"(?=.*[,:\[\]{}])[-\d.,:\[\]{}aeflnrstu]+")
_NUMBERS = {int, float, Decimal}
_COMPARISONS: dict[int, Callable[[Any, Any], bool]] = {
    v1.FILTER_TEST_EQUALS: operator.eq,
    v1.FILTER_TEST_AT_LEAST: operator.ge,
    v1.FILTER_TEST_AT_MOST: operator.le,
}
_SORTED_AT_ONCE = 50_000


@functools.cache
def _foldings() -> list[tuple[str, str]]:
    """Each letter beyond ASCII that has another case, and what it folds to."""
    letters = map(chr, range(0x80, 0xD800)), map(chr, range(0xE000, 0x10000))
    return [(each, fold) for part in letters for each in part if (fold := each.casefold()) != each]


def _texts(value: Any) -> Iterable[str]:
    """The folded text of a value, or of each value inside it."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield value.casefold() if isinstance(value, str) else exact_json.dumps(value).decode()


class TextSearch:
    """Finds the records that have a text in one of their values, in any case."""

    def __init__(self, text: str, table: str) -> None:
        self._text = text.casefold()
        self._needle = orjson.dumps(self._text)[1:-1]
        self._folds = [(a.encode(), b.encode()) for a, b in _foldings() if b in self._text]
        self._table = b'"_table":' + orjson.dumps(table.casefold())
        self._needs_parsing = bool(_LIKE_SYNTAX.fullmatch(self._text)) or self._text in "null"
        # Neither the end of an escape, such as the n of \n, nor part of a field's name.
        found = re.escape(self._needle)
        self._search = re.compile(rb'%b(?<![^\\]\\%b)(?![^"\\]*+":)' % (found, found)).search

    def matches(self, jsonl: bytes) -> list[int]:
        """The positions of the lines that match."""
        folded = jsonl.lower()
        if not folded.isascii():
            for letter, fold in self._folds:
                folded = folded.replace(letter, fold)
        if self._needle not in folded:
            return []
        if self._needle in self._table:
            folded = folded.replace(self._table, b"")
        lines = folded.split(b"\n")
        found = list(compress(range(len(lines)), map(self._search, lines)))
        if self._needs_parsing:
            lines = jsonl.split(b"\n")
            return [at for at in found if self._is_in_a_value(lines[at])]
        return found

    def _is_in_a_value(self, line: bytes) -> bool:
        record = exact_json.loads(line, Decimal)
        record.pop("_table", None)
        return any(self._text in text for text in _texts(record))


def _values_of(field: str, jsonl: bytes) -> list[Any]:
    """A field's value in each line. Where that is safe, the other fields are left unparsed."""
    if field in orjson.loads(jsonl[: jsonl.index(b"\n")]):
        found = re.findall(re.escape(orjson.dumps(field)) + b":" + _FLAT_VALUE, jsonl)
        if len(found) == jsonl.count(b"\n") == jsonl.count(orjson.dumps(field) + b":"):
            return list(exact_json.load_lines(b"[%b]" % b",".join(found))[0])
    return list(map(value_at, exact_json.load_lines(jsonl), repeat(field)))


def _amount(value: Any) -> Any:
    return value.get("amount", value) if isinstance(value, dict) else value


def _inner_values(value: Any) -> Iterable[Any]:
    return [value["amount"]] if isinstance(value, dict) and "amount" in value else _texts(value)


def _test_of(wanted: v1.RecordFilter, default: Any) -> Callable[[Any], bool]:
    text = wanted.value.casefold()
    nothing: tuple[Any, ...] = (None, "", [], default)
    if wanted.test == v1.FILTER_TEST_EMPTY:
        return nothing.__contains__
    if wanted.test == v1.FILTER_TEST_FILLED:
        return lambda value: value not in nothing
    if wanted.test == v1.FILTER_TEST_UNSPECIFIED:
        return lambda value: (
            text in value.casefold()
            if type(value) is str
            else any(text in each for each in _texts(value))
        )
    if wanted.test not in _COMPARISONS:
        raise BadInputError(f"filters.test: there is no test {wanted.test}")
    compare, is_equality = _COMPARISONS[wanted.test], wanted.test == v1.FILTER_TEST_EQUALS
    exact = Decimal(text) if _NUMBER.fullmatch(text) else None
    # A float is compared with a float, or 0.1 would not equal 0.1.
    bounds = {} if exact is None else {int: exact, Decimal: exact, float: float(exact)}

    def passes(value: Any) -> bool:
        if (kind := type(value)) in _NUMBERS:
            return kind in bounds and compare(value, bounds[kind])
        if kind is str:
            if bounds and not is_equality and _NUMBER.fullmatch(value):
                return passes(Decimal(value))
            return value != "" and compare(value.casefold(), text)
        return any(map(passes, value if kind is list else _inner_values(value)))

    return passes


class RecordQuery:
    """A request's text and filters. `defaults` are the fields' defaults, which count as empty."""

    def __init__(
        self, request: v1.SearchRecordsRequest, table: str, defaults: Mapping[str, Any]
    ) -> None:
        if len(request.text) > MAX_TEXT_LENGTH:
            raise BadInputError(f"a search takes at most {MAX_TEXT_LENGTH:,} characters")
        if len(request.filters) > MAX_FILTERS:
            raise BadInputError(f"a search takes at most {MAX_FILTERS} filters")
        self._search = TextSearch(request.text, table) if request.text else None
        self._tests = [
            (each.field, _test_of(each, defaults.get(each.field))) for each in request.filters
        ]

    def matches(self, jsonl: bytes, count: int) -> Sequence[int]:
        """The positions of the lines that match, among these `count`."""
        found = self._search.matches(jsonl) if self._search else range(count)
        for field, passes in self._tests:
            if found:
                found = list(compress(found, map(passes, values_at(found, field, jsonl))))
        return found


def values_at(positions: Sequence[int], field: str, jsonl: bytes) -> list[Any]:
    values = _values_of(field, jsonl)
    return values if len(values) == len(positions) else [values[at] for at in positions]


class FirstInOrder:
    """Keeps the record numbers with the `most` first values: numbers, texts, then empty ones."""

    def __init__(self, most: int, *, descending: bool) -> None:
        self._most = most
        self._descending = descending
        # For numbers and for texts: the values, and their records' numbers.
        self._groups: list[tuple[list[Any], list[int]]] = [([], []), ([], [])]
        self._empty: list[int] = []

    def add(self, values: list[Any], records: Iterable[int]) -> None:
        if _NUMBERS.issuperset(map(type, values)):
            self._groups[0][0].extend(values)
            self._groups[0][1].extend(records)
        else:
            for value, record in zip(values, records, strict=True):
                self._add_one(value, record)
        if sum(len(keys) for keys, _ in self._groups) > 4 * self._most + _SORTED_AT_ONCE:
            self._trim()

    def _add_one(self, value: Any, record: int) -> None:
        if isinstance(value, str):
            key, group = value.casefold(), 1
        elif type(key := _amount(value)) in _NUMBERS:
            group = 0
        else:
            key, group = " ".join(_texts(key)), 1
        if key != "":
            self._groups[group][0].append(key)
            self._groups[group][1].append(record)
        elif len(self._empty) < self._most:
            self._empty.append(record)

    def _trim(self) -> None:
        for keys, records in self._groups:
            order = sorted(range(len(keys)), key=keys.__getitem__, reverse=self._descending)
            del order[self._most :]
            keys[:], records[:] = [keys[at] for at in order], [records[at] for at in order]

    def records(self) -> list[int]:
        self._trim()
        return [*self._groups[0][1], *self._groups[1][1], *self._empty][: self._most]

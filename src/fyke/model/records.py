"""What the extractor, the coordinator and the sinks agree on about records."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from fyke import v1
from fyke.model.auto import automatic_fields

# Fyke adds these to records.
RESERVED_FIELDS = ("_url", "_table", "_change", "_before", "_fetched_at", "_run")
# These sort before, or after, the "http" of a page that declares no canonical URL.
_CANONICAL_MARKS = {
    v1.CANONICAL_SELF: b"\1",
    v1.CANONICAL_SAME_PATH: b"\2",
    v1.CANONICAL_ELSEWHERE: b"\xff",
}


def table_of(job: v1.Job, rule: v1.Rule) -> str:
    return rule.table or job.name


def gives_records(rule: v1.Rule) -> bool:
    return bool(rule.fields or rule.auto) or rule.HasField("each")


def has_unknown_fields(rule: v1.Rule) -> bool:
    """Whether the page decides what the records' fields are called, as a data table does."""
    return keeps_rows(rule) or rule.auto == "list"


def keeps_rows(rule: v1.Rule) -> bool:
    """Whether the rule's records are the objects that its `each` finds, as they are."""
    return rule.HasField("each") and not rule.fields


def gives_list(rule: v1.Rule) -> bool:
    """Whether the rule gives any number of records for a page, and not just one."""
    return rule.HasField("each") or rule.auto == "list"


def is_targeted(rule: v1.Rule) -> bool:
    """Whether the rule picks its pages, by `match`, `when` or name, and does not take them all."""
    return bool(rule.name or rule.when or set(rule.match) - {"*"})


def fields_of(rule: v1.Rule) -> list[v1.Field]:
    """The fields of the rule's records: those that `auto` gives, then its own."""
    return [*automatic_fields(rule), *rule.fields]


def visit_names(job: v1.Job) -> list[str]:
    """What a Visit calls each rule. A queued visit must outlast a rule being added above it."""
    names: list[str] = []
    for rule in job.rules:
        name = rule.name or f"#{table_of(job, rule) if gives_records(rule) else ''}#"
        while name in names:
            name += "'"
        names.append(name)
    return names


def all_fields(fields: Iterable[v1.Field]) -> Iterator[v1.Field]:
    """These fields and those within them, to any depth."""
    for field in fields:
        yield field
        yield from all_fields(field.fields)


def value_at(values: Any, path: str) -> Any:
    """The value of a field, or of a dotted path into objects; None if there is none."""
    if isinstance(values, dict) and path in values:
        return values[path]
    for name in path.split("."):
        values = values.get(name) if isinstance(values, dict) else None
    return values


def is_blank(value: Any) -> bool:
    """Whether a field holds nothing, though it may not be null."""
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return value in (None, "", [])


def key_parts(values: dict[str, Any], paths: Sequence[str]) -> list[Any]:
    """The key's values: none without a key, with a null in it, or all blank. Those never merge."""
    parts = [value_at(values, path) for path in paths]
    return [] if None in parts or all(map(is_blank, parts)) else parts


def key_of(values: dict[str, Any], paths: Sequence[str]) -> bytes:
    """Record.key, which is empty where the key has no parts."""
    parts = key_parts(values, paths)
    return orjson.dumps(parts, option=orjson.OPT_SORT_KEYS) if parts else b""


def seal(
    record: v1.Record, values: dict[str, Any], key_paths: Sequence[str], hidden: Iterable[str]
) -> None:
    """Give a record its key and its final JSON, once no field waits for another page."""
    if key_paths:
        record.key = key_of(values, key_paths)
    for name in hidden:
        values.pop(name, None)
    record.json = orjson.dumps(values)


def precedence(url: str, record: v1.Record) -> bytes:
    """Of the records with one key, the one with the least of these wins."""
    mark = _CANONICAL_MARKS.get(record.canonical, b"")
    return b"%b%b\0%08x%08x" % (mark, url.encode(), record.rule, record.position)


def url_of_precedence(rank: bytes) -> str:
    return rank.partition(b"\0")[0].lstrip(b"".join(_CANONICAL_MARKS.values())).decode()


def is_scripted_next(detail: str) -> bool:
    """Whether an unusable `next` is a live link that needs a browser, and so no list's end."""
    return detail.startswith("the next link ")


def checksum(value: Any) -> int:
    """A number by which a field's value is recognized in a later run."""
    return zlib.crc32(orjson.dumps(value))


def lacks_most(shortfall: v1.Shortfall, *, half: bool = False) -> bool:
    """Whether most of a record's fields are empty. With `half`, exactly half is enough."""
    # A page that fills more fields than this has content of its own, whatever it lacks.
    few = shortfall.found <= 4 and shortfall.found < shortfall.fields
    return few and 2 * shortfall.found < shortfall.fields + half


def has_value(record: v1.Record) -> bool:
    """Whether any of a record's own fields is filled, or waits to be."""
    # With more texts than Fyke itself adds, there is no need to parse it.
    return record.json.count(b'":"') > 4 or bool(record.holes) or any(texts_of(record))


def texts_of(record: v1.Record) -> list[str]:
    """The texts of a record's own values, at any depth."""
    left = [value for name, value in orjson.loads(record.json).items() if name[:1] != "_"]
    texts: list[str] = []
    while left:
        value = left.pop()
        if isinstance(value, dict | list):
            left += value.values() if isinstance(value, dict) else value
        elif value is not None:
            texts.append(str(value))
    return texts

"""A job's tables, with their columns and keys."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import orjson

from fyke import v1
from fyke.model.auto import automatic_fields
from fyke.model.field_types import ColumnKind, FieldTypeSpec, spec_of
from fyke.model.records import (
    all_fields,
    fields_of,
    gives_list,
    gives_records,
    has_unknown_fields,
    keeps_rows,
    table_of,
)
from fyke.sinks.columns import JSON, UNKNOWN, ColumnType, join_fields, widen

STRING = ColumnType(ColumnKind.STRING, declared=True)
INT = ColumnType(ColumnKind.INT, declared=True)
_DATETIME = ColumnType(ColumnKind.DATETIME, declared=True)
_META = {"_fetched_at": _DATETIME, "_run": INT}
_LISTINGS = {
    v1.LISTING_PAGES: ("pages", {"url": STRING, "status": INT, "depth": INT, "title": STRING}),
    v1.LISTING_LINKS: ("links", {"from": STRING, "url": STRING}),
}


class TableSchema(NamedTuple):
    """A table's columns, and the key by which its rows can be upserted."""

    columns: Mapping[str, ColumnType]
    # Some rule of the table has a key, so it has changes.
    keyed: bool = False
    # The paths to upsert by: a key that every rule of the table has, and that the records show.
    key: tuple[str, ...] = ()
    # A crawl's list of pages, with its redirects and errors.
    lists_pages: bool = False
    # Its `text` and `markdown` are the same content, as `auto: article` gives them.
    repeats_text: bool = False


def tables_of(job: v1.Job, *, changes: bool = False) -> dict[str, TableSchema]:
    if job.listing:
        name, columns = _LISTINGS[job.listing]
        return {name: TableSchema(columns, lists_pages=job.listing == v1.LISTING_PAGES)}
    added = {name: _META.get(name, UNKNOWN) for name in job.meta}
    added |= {"_url": STRING, "_table": STRING}
    if changes:
        added |= {"_change": STRING, "_before": JSON}
    grouped: dict[str, list[v1.Rule]] = {}
    children = _child_rules(job)
    for rule in job.rules:
        if gives_records(rule) and rule.name not in children:
            grouped.setdefault(table_of(job, rule), []).append(rule)
    named = {rule.name: rule for rule in job.rules if rule.name}
    return {name: _table(rules, named, added) for name, rules in grouped.items()}


def _child_rules(job: v1.Job) -> set[str]:
    """The rules that run only to fill a field of another."""
    children = {
        getattr(field, "from").rule for rule in job.rules for field in all_fields(rule.fields)
    }
    children -= {follow.rule for rule in job.rules for follow in rule.follow}
    children -= {name for start in job.starts for name in start.rules}
    return children - {rule.name for rule in job.rules if rule.match} - {""}


def _table(
    rules: list[v1.Rule], named: Mapping[str, v1.Rule], added: dict[str, ColumnType]
) -> TableSchema:
    columns: dict[str, ColumnType] = {}
    for rule in rules:
        columns = join_fields(columns, _columns(fields_of(rule), _without(named, rule.name)))
        if has_unknown_fields(rule):
            columns = {path.partition(".")[0]: UNKNOWN for path in rule.key} | columns
    # `auto: list` gives a data table's own columns in place of its usual ones.
    usual = {each.name for rule in rules if rule.auto == "list" for each in automatic_fields(rule)}
    for rule in rules:
        usual -= {each.name for each in (rule.fields if rule.auto == "list" else fields_of(rule))}
        usual -= {path.partition(".")[0] for path in rule.key}
    columns |= {name: columns[name]._replace(tentative=True) for name in usual}
    columns |= added
    keys = {tuple(rule.key) for rule in rules}
    key = next(iter(keys))
    usable = len(keys) == 1 and all(type_at(columns, path) for path in key)
    own = {field.name for rule in rules for field in rule.fields}
    repeats = all(rule.auto == "article" for rule in rules) and not own & {"text", "markdown"}
    return TableSchema(columns, keyed=any(keys), key=key if usable else (), repeats_text=repeats)


def type_at(columns: Mapping[str, ColumnType], path: str) -> ColumnType | None:
    """The type of a field, or of a dotted path into objects; None if records cannot have it."""
    if path in columns:
        return columns[path]
    name, _, rest = path.partition(".")
    if name not in columns:
        return None
    return (
        type_at(columns[name].fields, rest) if columns[name].kind is ColumnKind.OBJECT else UNKNOWN
    )


def _without(named: Mapping[str, v1.Rule], name: str) -> dict[str, v1.Rule]:
    return {other: rule for other, rule in named.items() if other != name}


def _columns(fields: Iterable[v1.Field], named: Mapping[str, v1.Rule]) -> dict[str, ColumnType]:
    columns: dict[str, ColumnType] = {}
    for field in fields:
        if not field.hidden:
            type_ = _type(field, named)
            flat = field.flatten and type_.kind is ColumnKind.OBJECT
            columns |= type_.fields if flat else {field.name: type_}
    return columns


def _type(field: v1.Field, named: Mapping[str, v1.Rule]) -> ColumnType:
    listed = field.many or field.HasField("each")
    child = getattr(field, "from").rule
    if field.fields:
        type_ = _object(field.fields, named)
    elif field.download_to:
        type_ = STRING
    elif child in named and keeps_rows(named[child]):
        return JSON
    elif child in named:
        # Leaving the rule out below itself ends a rule that leads back to itself.
        type_ = _object(fields_of(named[child]), _without(named, child))
        listed = listed or gives_list(named[child])
    elif child:
        return JSON
    elif field.type:
        type_ = _declared(spec_of(field))
    else:
        type_ = widen(UNKNOWN, [orjson.loads(text) for text in field.map.values()])
    if listed:
        type_ = ColumnType(ColumnKind.LIST, type_, unwrapped=field.unwrap_single)
    if field.default_json and type_ != UNKNOWN:
        type_ = widen(type_, [orjson.loads(field.default_json)])
    return type_


def _declared(spec: FieldTypeSpec) -> ColumnType:
    if spec.members:
        members = {name: ColumnType(kind, declared=True) for name, kind in spec.members.items()}
        return ColumnType(spec.column, fields=members)
    return JSON if spec.column is ColumnKind.JSON else ColumnType(spec.column, declared=True)


def _object(fields: Iterable[v1.Field], named: Mapping[str, v1.Rule]) -> ColumnType:
    columns = _columns(fields, named)
    return ColumnType(ColumnKind.OBJECT, fields=columns) if columns else JSON

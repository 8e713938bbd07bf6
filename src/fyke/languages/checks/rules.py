"""Checks of rules and their fields."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence

import orjson

from fyke import v1
from fyke.languages.checks.findings import Findings, check_locale, check_zone, is_among
from fyke.languages.checks.requests import check_follow, check_paging
from fyke.languages.locations import Fault, FieldPath, shorten, suggest
from fyke.model.auto import KINDS, automatic_fields
from fyke.model.field_types import spec_of
from fyke.model.records import (
    RESERVED_FIELDS,
    fields_of,
    gives_list,
    gives_records,
    has_unknown_fields,
)

# Each key of a field, and the key that it means nothing without.
_NEEDS = {
    "each": "fields",
    "flatten": "fields",
    "key": "each",
    "next": "from",
    "unwrap_single": "many",
}
_CLASHES = (("flatten", "each"), ("flatten", "many"), ("many", "each"), ("map", "fields"))

# The names of the fields so far, those of enclosing objects too.
_Earlier = ChainMap[str, None]


def check_rules(job: v1.Job, findings: Findings) -> None:
    names = set()
    for index, rule in enumerate(job.rules):
        _check_rule(rule, ("rules", index), findings)
        if rule.name and rule.name in names:
            raise Fault(("rules", index, "name"), f"two rules are named {shorten(rule.name)}")
        names.add(rule.name)
    if not job.starts:
        return
    for index, rule in enumerate(job.rules):
        if rule.name and not rule.match and rule.name not in findings.asked_rules:
            findings.doubt(
                ("rules", index),
                f"the rule {rule.name!r} never runs: it has no `match`, and no `rule` names it",
            )


def _check_rule(rule: v1.Rule, at: FieldPath, findings: Findings) -> None:
    findings.patterns(rule.match, (*at, "match"))
    findings.chains(rule.when, (*at, "when"))
    findings.no_placeholders(rule.table, (*at, "table"))
    if rule.auto:
        _check_auto(rule, at)
    if not (gives_records(rule) or rule.follow or rule.download or rule.HasField("next")):
        raise Fault(at, "this rule does nothing; give it `fields`, `follow`, `next` or `download`")
    if rule.HasField("each"):
        findings.chain(rule.each, (*at, "each"))
        if not rule.fields and rule.each.steps[-1].split()[0] in ("css", "xpath", "clear"):
            raise Fault((*at, "each"), "`each` needs `fields` beside it, unless it finds JSON")
        if rule.best_fit:
            raise Fault((*at, "best_fit"), "`best_fit` is for a rule with no `each`")
        if rule.next.merge:
            problem = "`merge` is for a rule that gives one record for its page, with no `each`"
            raise Fault((*at, "next", "merge"), problem)
    fields: _Earlier = ChainMap(dict.fromkeys(field.name for field in automatic_fields(rule)))
    _check_fields(rule.fields, (*at, "fields"), findings, fields, narrowed=gives_list(rule))
    for name in RESERVED_FIELDS:
        if name in fields:
            index = next((i for i, field in enumerate(rule.fields) if field.name == name), 0)
            raise Fault(
                (*at, "fields", index, "name"),
                f"Fyke adds {name} itself; choose another name",
                name,
            )
    if not has_unknown_fields(rule):
        check_paths(rule.key, (*at, "key"), fields_of(rule), also="_url")
    check_shown(rule.key, (*at, "key"), rule.fields, nested_only=True)
    for index, follow in enumerate(rule.follow):
        names = check_follow(follow, (*at, "follow", index), findings, fields)
        if gives_list(rule) and _reads_only_the_page(follow, names, fields):
            findings.doubt(
                (*at, "follow", index),
                "this makes one request for the page; for one for each record, use its fields",
            )
    if rule.HasField("next"):
        check_paging(rule.next, (*at, "next"), findings, fields)
        check_paths(rule.next.merge, (*at, "next", "merge"), rule.fields)
    for index, download in enumerate(rule.download):
        findings.chain(download.steps, (*at, "download", index, "steps"), fields)
        findings.no_placeholders(download.to, (*at, "download", index, "to"))
        if not download.to:
            raise Fault(
                (*at, "download", index), "a download needs a folder: {steps: ..., to: files}"
            )


def _check_auto(rule: v1.Rule, at: FieldPath) -> None:
    if rule.auto not in KINDS:
        raise Fault((*at, "auto"), f"{shorten(rule.auto)} is not one of {', '.join(KINDS)}")
    if rule.HasField("each"):
        raise Fault((*at, "each"), "`auto` finds the records itself, so it takes no `each`")
    own = {field.name for field in rule.fields}
    if rule.next.merge and (gives_list(rule) or not own.issuperset(rule.next.merge)):
        problem = "beside `auto`, `merge` takes only fields with steps, of a product or an article"
        raise Fault((*at, "next", "merge"), problem)


def _reads_only_the_page(follow: v1.Follow, placeholders: Iterable[str], fields: _Earlier) -> bool:
    if follow.HasField("steps") or not follow.values:
        return False
    steps = (step for each in (*follow.values, *follow.carry) for step in each.chain.steps)
    own = {each.name for each in follow.values}
    return not any(step.startswith("field ") for step in steps) and not any(
        is_among(name, fields) for name in placeholders if name not in own
    )


def _check_fields(
    fields: Sequence[v1.Field],
    at: FieldPath,
    findings: Findings,
    earlier: _Earlier,
    *,
    narrowed: bool,
) -> None:
    """`narrowed`: the fields are read from a part of the page, which is a value in itself."""
    for index, field in enumerate(fields):
        path = (*at, index)
        _check_field(field, path, findings, earlier, narrowed=narrowed)
        if field.flatten:
            continue
        if not field.name or field.name in earlier.maps[0]:
            problem = (
                f"two fields are named {shorten(field.name)}"
                if field.name
                else "a field needs a name"
            )
            raise Fault((*path, "name"), problem, field.name)
        earlier[field.name] = None


def _check_field(
    field: v1.Field, at: FieldPath, findings: Findings, earlier: _Earlier, *, narrowed: bool
) -> None:
    given = {each.name for each, _ in field.ListFields()}
    for key, needed in _NEEDS.items():
        if key in given and needed not in given:
            raise Fault((*at, key), f"`{key}` needs `{needed}` beside it")
    for key, other in _CLASHES:
        if key in given and other in given:
            raise Fault((*at, key), f"a field cannot have both `{key}` and `{other}`")
    if field.many and field.fields and "from" not in given:
        raise Fault((*at, "many"), "for a list of objects, write `each: STEPS` beside `fields`")
    if field.download_to:
        _check_download(field, given, at, findings)
    if not (narrowed or given & {"first_of", "fields", "default_json"}):
        raise Fault(at, "this field needs `steps`, as 'css h1:text'")
    _check_conversion(field, at)
    _doubt_default(field, at, findings)
    findings.chains(field.first_of, (*at, "first_of"), earlier)
    if "each" in given:
        findings.chain(field.each, (*at, "each"), earlier)
    if "from" in given:
        counter = field.next.counter.name
        names = check_follow(getattr(field, "from"), (*at, "from"), findings, earlier, counter)
        if "next" in given:
            templated = getattr(field, "from").request.url
            check_paging(field.next, (*at, "next"), findings, earlier, names if templated else None)
    narrowed = bool(given & {"first_of", "each"}) or (narrowed and "from" not in given)
    inner = earlier if field.flatten else earlier.new_child()
    _check_fields(field.fields, (*at, "fields"), findings, inner, narrowed=narrowed)
    check_paths(field.key, (*at, "key"), field.fields)
    check_shown(field.key, (*at, "key"), field.fields, nested_only=True)
    for index, path in enumerate(field.key):
        if is_among(path, set(_from_other_pages(field.fields))):
            problem = "a list drops repeats before other pages arrive; use the link as its key"
            raise Fault((*at, "key", index), problem)


def _check_download(field: v1.Field, given: set[str], at: FieldPath, findings: Findings) -> None:
    at = (*at, "download_to")
    findings.no_placeholders(field.download_to, at)
    if others := given & {"fields", "type", "map", "next", "unwrap_single"}:
        raise Fault(at, f"a field cannot have both `download` and `{min(others)}`")
    if "from" in given and not field.first_of:
        raise Fault(at, "`download` saves the link that `steps` find; write `steps` for `from`")


def _from_other_pages(fields: Iterable[v1.Field]) -> Iterator[str]:
    for field in fields:
        if field.HasField("from") or field.download_to:
            yield from (each.name for each in _members([field]))
        elif field.flatten:
            yield from _from_other_pages(field.fields)


def _check_conversion(field: v1.Field, at: FieldPath) -> None:
    if field.fields and field.type not in (v1.FIELD_TYPE_UNSPECIFIED, v1.FIELD_TYPE_OBJECT):
        raise Fault(
            (*at, "type"), "a field with `fields` is an object; give each of those its type"
        )
    for key in ("format", "tz"):
        if getattr(field, key) and not spec_of(field).is_time:
            raise Fault((*at, key), f"`{key}` needs `type: datetime` beside it")
    check_locale(field.locale, (*at, "locale"))
    check_zone(field.tz, (*at, "tz"))
    if field.format:
        _check_time_format(field.format, (*at, "format"))
    texts: dict[FieldPath, str] = {("map", key): text for key, text in field.map.items()}
    texts["default_json",] = field.default_json or "null"
    for path, text in texts.items():
        try:
            orjson.loads(text)
        except ValueError:
            raise Fault((*at, *path), f"{shorten(text)} is not JSON") from None


def _doubt_default(field: v1.Field, at: FieldPath, findings: Findings) -> None:
    if not spec_of(field).may_be_text and field.default_json.startswith('"'):
        findings.doubt(
            (*at, "default_json"),
            "this default is text and the field's type is not, so typed outputs get a JSON column",
        )


def _check_time_format(written: str, at: FieldPath) -> None:
    directives = re.findall(r"%-?(.?)", written, re.DOTALL)
    known = all(each and each in "aAbBcdfGHIjmMpSuUVwWxXyYzZ%" for each in directives)
    if written not in ("unix", "unix_ms") and not (directives and known):
        raise Fault(at, f"{shorten(written)} is no time format; write one like %d.%m.%Y %H:%M")


def _members(fields: Iterable[v1.Field]) -> Iterator[v1.Field]:
    for field in fields:
        yield from _members(field.fields) if field.flatten else [field]


def _paths_of(fields: Iterable[v1.Field]) -> dict[str, v1.Field]:
    paths = {}
    for field in _members(fields):
        paths[field.name] = field
        if not field.HasField("each"):
            paths |= {
                f"{field.name}.{path}": each for path, each in _paths_of(field.fields).items()
            }
    return paths


def check_paths(
    paths: Sequence[str], at: FieldPath, fields: Iterable[v1.Field], also: str = ""
) -> None:
    """Refuse a path that neither names a field nor leads into a possible object."""
    known = _paths_of(fields) if paths else {}
    opaque = tuple(f"{p}." for p, f in known.items() if not f.fields and spec_of(f).may_be_object)
    for index, path in enumerate(paths):
        if path not in known and not (also and path == also) and not path.startswith(opaque):
            raise Fault((*at, index), f"no field is named {shorten(path)}{suggest(path, known)}")


def check_shown(
    paths: Sequence[str], at: FieldPath, fields: Sequence[v1.Field], *, nested_only: bool = False
) -> None:
    """Refuse a path through a hidden field, which is dropped when its object is complete."""
    known = _paths_of(fields) if paths else {}
    own = {field.name for field in _members(fields)} if nested_only else ()
    hidden = [name for name, field in known.items() if field.hidden and name not in own]
    for index, path in enumerate(paths):
        for name in hidden:
            if f"{path}.".startswith(f"{name}."):
                problem = f"{shorten(name)} is hidden, so it would always be null here; show it"
                raise Fault((*at, index), problem + ", or use `flatten`" * nested_only)

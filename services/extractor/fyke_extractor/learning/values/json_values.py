"""Values in a page's JSON: the body itself, JSON-LD, or the state that a script holds."""

import itertools
import operator
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fyke import v1
from fyke.content.schema_org import TypeFamily
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.meanings import names
from fyke_extractor.learning.values.matchers import same_moment
from fyke_extractor.learning.values.occurrences import TargetValue
from fyke_extractor.structure.json_paths import Path, joined, json_string, segment
from fyke_extractor.structure.selectors import own_selectors, quoted
from fyke_extractor.structure.weights import COST

MAX_DEPTH = 40
MAX_LOCATIONS = 30
_MAX_TYPES = 6
_MAX_WORDED = 40
_ONLY_NUMBER = (r"reg /^\D*?(-?\d(?:[\d\s,.]*\d)?)\D*$/ 1",)
_AS_TEXT = ("css :text", "join")
_SITE_TYPES = frozenset("WebSite WebPage BreadcrumbList Organization ImageObject Person".split())
_FAMILIES = {kind: TypeFamily([kind.lower()]) for kind in ("Article", "Product", "Event")}
# Keys that say nothing by themselves, as in author.name.
_VALUE_KEYS = ("name", "value", "@value", "text", "url", "amount")
# schema.org has one of these on one page, and an array of them on the next.
_ONE_OR_MANY = (["offers", "price"], ["author", "name"])
_ASSIGNMENT = re.compile(r"([A-Za-z_$][\w$.]{2,60})\s*=\s*(?:[{\[]|JSON\.parse)")
_ORIGIN = re.compile(r"^https?://[^/]+(?=/.)")


class _Reading(NamedTuple):
    """Steps that follow the path, the text that they give, and the type that makes it the value."""

    steps: tuple[str, ...]
    text: str
    type: v1.FieldType.ValueType


class JsonLocation(NamedTuple):
    """Where a value is in a page's JSON."""

    cost: float
    # The steps that give the JSON value that `path` starts from.
    source: tuple[str, ...]
    top: Any
    path: Path
    # Where the value is only part of a string, or is worded there: how to read it.
    reading: "_Reading | None" = None


def _main_types(document: Document) -> list[str]:
    """The types of the page's outermost schema.org items, but for those that every page has."""
    found = []
    for top in document.scope.run(("jsonld",)):
        graph = top.get("@graph") if isinstance(top, dict) else None
        for item in graph if isinstance(graph, list) else [top]:
            kind = item.get("@type") if isinstance(item, dict) else None
            kind = kind[0] if kind and isinstance(kind, list) else kind
            if isinstance(kind, str) and kind.isalpha() and kind not in _SITE_TYPES:
                # One site's pages are of several subtypes, such as Car and Motorcycle.
                found.append(
                    next((k for k, subs in _FAMILIES.items() if kind.lower() in subs), kind)
                )
    return list(dict.fromkeys(found))[:_MAX_TYPES]


def _sources(document: Document, wanted: TargetValue) -> Iterator[tuple[float, tuple[str, ...]]]:
    for kind in _main_types(document):
        yield COST["json: JSON-LD"], (f"jsonld {kind}",)
    yield COST["json: JSON-LD"] + COST["json: of any type"], ("jsonld",)
    # Scripts may escape all but plain letters and digits.
    sign = max(re.findall(r"[A-Za-z0-9]+", _ORIGIN.sub("", wanted.text)), key=len, default="")
    for script in document.select("script:not([src])", document.root):
        kind, source = script.attr("type") or "", script.text
        if sign not in source or "ld+json" in kind:
            continue
        if "json" in kind:
            css = own_selectors(script)[0].css
            css = f"script[type={quoted(kind)}]" if css == "script" else css
            yield COST["json: script"], (f"css {css}:text", "jpath $")
        else:
            for name in list(dict.fromkeys(_ASSIGNMENT.findall(source)))[:8]:
                yield COST["json: assignment"], (f"js {name} =",)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
    elif len(path) < MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))


def is_wanted(value: Any, wanted: TargetValue) -> bool:
    if isinstance(value, bool):
        return str(value).lower() == wanted.text
    if isinstance(value, int | float):
        return value == wanted.number
    if not isinstance(value, str):
        return False
    if wanted.number is not None and re.fullmatch(r"-?\d+(\.\d+)?", value):
        return float(value) == wanted.number
    if wanted.moment and (wanted.text == f"{value}T00:00:00Z" or is_on_day(value, wanted)):
        return True
    return " ".join(value.split()) == wanted.text or is_relative_link(value, wanted)


def is_on_day(value: Any, wanted: TargetValue) -> bool:
    return wanted.is_day and isinstance(value, str) and value.startswith(wanted.text)


def is_relative_link(value: Any, wanted: TargetValue) -> bool:
    return bool(wanted.url) and value == _ORIGIN.sub("", wanted.text) != wanted.text


def _reading(value: str, wanted: TargetValue, document: Document) -> _Reading | None:
    """For a string that an API has made ready to show: "$1,200", "5 May 2024" or some HTML."""
    if wanted.number is not None and len(value) < _MAX_WORDED:
        number = next(iter(document.cut(_ONLY_NUMBER, value)), "")
        if document.number(number) == wanted.number:
            return _Reading(_ONLY_NUMBER, number, v1.FIELD_TYPE_FLOAT)
    elif wanted.moment and wanted.is_day and len(value) < _MAX_WORDED:
        may_hold = f"{wanted.moment:%y}" in value
        if may_hold and same_moment(document.moment(value), wanted.moment):
            return _Reading((), value, v1.FIELD_TYPE_DATE)
    elif re.search("[<&]", value) and " ".join(document.cut(_AS_TEXT, value)) == wanted.text:
        return _Reading(_AS_TEXT, wanted.text, v1.FIELD_TYPE_UNSPECIFIED)
    return None


def places(scope: Scope, wanted: TargetValue) -> list[JsonLocation]:
    document = scope.document
    tops: list[tuple[float, tuple[str, ...], Any]]
    if scope.item is not None:
        tops = [(0, (), scope.item)]
    elif document.kind == "json":
        # Running the step would spread a body that is an array.
        tops = [(0, (), document.json)] if scope.run(("jpath $",)) else []
    else:
        sources = (
            [(COST["json: JSON-LD"], ("jsonld",))]
            if scope.is_record
            else _sources(document, wanted)
        )
        tops = [(cost, source, top) for cost, source in sources for top in scope.run(source)]
    found = [
        JsonLocation(cost + COST["json: per key"] * len(path), source, top, path)
        for cost, source, top in tops
        for path, value in leaves(top)
        if path and is_wanted(value, wanted)
    ]
    if not found and (scope.item is not None or document.kind == "json"):
        found = [
            JsonLocation(cost + COST["json: per key"] * len(path), source, top, path, reading)
            for cost, source, top in tops
            for path, value in leaves(top)
            if path and isinstance(value, str) and (reading := _reading(value, wanted, document))
        ]
    return sorted(found, key=lambda place: place.cost)[:MAX_LOCATIONS]


def is_schema(steps: tuple[str, ...]) -> bool:
    return bool(steps) and steps[0].startswith("jsonld")


def _steps(place: JsonLocation, segments: list[str]) -> tuple[str, ...]:
    return (*(step for step in place.source if step != "jpath $"), joined(segments))


def chains(place: JsonLocation, hint: str) -> Iterator[tuple[float, tuple[str, ...]]]:
    """Chains that may read this place. An array's element is best told by its type or its name."""
    keys = [key for key in place.path if isinstance(key, str)]
    last = keys[-1] if keys else ""
    is_named = names(hint, " ".join(keys[-2:] if last in _VALUE_KEYS else [last]))
    cost = place.cost + COST["json: unlike the field's"] * (not is_named)
    exact, general, told = [], [], []
    value = place.top
    for key in place.path:
        value = value[key]
        exact.append(segment(key))
        general.append("[*]" if isinstance(key, int) else exact[-1])
        labels = [
            f"[?@{segment(name)}=={json_string(value[name])}]"
            for name in ("@type", "name", "key", "label")
            if isinstance(key, int) and isinstance(value, dict)
            if name != last and isinstance(value.get(name), str)
        ]
        told.append(labels[0] if labels else general[-1])
    if is_schema(place.source) and keys in _ONE_OR_MANY:
        yield cost, _steps(place, ["." + "..".join(keys)])
    yield cost, _steps(place, general)
    # In a list of names and values, the name says which one is the field.
    is_told = names(hint, " ".join(each for each in told if each.startswith("[?")))
    yield (
        place.cost if is_told and not is_named else cost + COST["json: by label"],
        _steps(place, told),
    )
    yield cost + COST["json: by index"], _steps(place, exact)


def list_chain(found: list[list[JsonLocation]]) -> tuple[tuple[str, ...], Any] | None:
    """The chain for the list of records in one of which all values lie, and that record."""
    for place in min(found, key=len):
        line = list(itertools.accumulate(place.path[:-1], operator.getitem, initial=place.top))
        for size in range(len(line) - 1, 0, -1):
            start = place.path[:size]
            if _is_list_of_records(line[size - 1]) and all(
                any(other.source == place.source and other.path[:size] == start for other in each)
                for each in found
            ):
                outer = ["[*]" if isinstance(key, int) else segment(key) for key in start[:-1]]
                return _steps(place, [*outer, "[*]"]), line[size]
    return None


def _is_list_of_records(value: Any) -> bool:
    """Objects of one type or rows of one length, in an array; or like objects under their ids."""
    if isinstance(value, list):
        types = {str(each.get("@type")) for each in value if isinstance(each, dict)}
        lengths = {len(each) for each in value if isinstance(each, list)}
        return len(value) > 1 and len(types or lengths) == 1
    are_ids = len(value) > 1 and all(re.search(r"\d", key) for key in value)
    records = list(value.values())
    return are_ids and all(isinstance(e, dict) and e.keys() & records[0].keys() for e in records)

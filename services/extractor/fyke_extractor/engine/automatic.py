"""Runs an `auto` rule: turns what a kind's reader finds into records, failures and origins."""

from typing import Any

from fyke import v1
from fyke.content import dom
from fyke.steps.chain import sample_of
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import PLACE_BEFORE, AutoItem, AutoValue
from fyke_extractor.engine.compiled import CompiledRule
from fyke_extractor.engine.context import RuleOutput
from fyke_extractor.engine.fields import RecordBuilder

_ABSENT = AutoValue(None, "the item has none")


def add_automatic_records(rule: CompiledRule, output: RuleOutput) -> list[Any]:
    """Add the page's records to the output. Gives the scope of each."""
    page, step = output.page, f"auto: {rule.auto}"
    page.step = step
    page.cache[PLACE_BEFORE] = output.visit.list_place
    result = read_as(rule.auto, page, output.context.job.message.locale)
    output.context.list_place = result.place or output.context.list_place
    count = len(result.items)
    if count:
        output.trace("(auto)", [v1.TraceStep(step=step, count=count, samples=[result.reason])])
        output.origins.append(
            v1.ValueOrigin(table=rule.table, field="(auto)", origin=result.reason)
        )
    else:
        output.trace("(auto)", [v1.TraceStep(step=step, error=result.reason)])
        output.fail(v1.FAILURE_KIND_EMPTY, "(auto)", step, result.reason)
    scopes = [page if item.node is None else item.node for item in result.items]
    for output.position, item in enumerate(page.in_time(result.items)):
        values = _values(rule, item, output, step)
        RecordBuilder(output).add_record(rule, scopes[output.position], values)
    output.position, page.fields = 0, []
    return scopes


def _values(rule: CompiledRule, item: AutoItem, output: RuleOutput, step: str) -> dict[str, Any]:
    fields = rule.auto_fields
    if item.is_row:
        own = {field.name for field in rule.fields}
        fields = [v1.Field(name=name) for name in item.values if name not in own]
    values: dict[str, Any] = {}
    explains = output.context.traces is not None
    for field in fields:
        name, found = field.name, item.values.get(field.name, _ABSENT)
        if found.value is None:
            values[name] = [] if field.many else None
            output.fail(v1.FAILURE_KIND_EMPTY, name, step, found.source)
            if explains:
                output.trace(name, [v1.TraceStep(step=step, error=found.source)], values[name])
            continue
        values[name] = found.value
        if not output.position:
            output.origins.append(
                v1.ValueOrigin(table=rule.table, field=name, origin=_origin(found))
            )
        if explains:
            traced = v1.TraceStep(step=_origin(found), count=1, samples=[sample_of(found.value)])
            output.trace(name, [traced], found.value)
    return values


def _origin(found: AutoValue) -> str:
    return found.source if found.node is None else f"{found.source}, at {_outline(found.node)}"


def _outline(element: dom.Element) -> str:
    """Enough of an element and its parent for a person to find it."""
    names = []
    for each in (element.parent, element):
        if isinstance(each, dom.Element):
            classes = "".join(f".{name}" for name in (each.attr("class") or "").split()[:2])
            names.append((each.tag + (f"#{each.attr('id')}" if each.attr("id") else classes))[:50])
    return " > ".join(names)

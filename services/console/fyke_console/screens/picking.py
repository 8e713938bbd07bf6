"""The workbench's clicks: from an element to a field, and from a field to its elements."""

import asyncio
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import orjson
from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import SourceError
from fyke.languages.editing import fields as editing
from fyke.languages.editing.addition import FieldAddition
from fyke.model.records import table_of
from fyke_console import sandbox
from fyke_console.pages import number_in
from fyke_console.workbench_request import WorkbenchRequest

routes = web.RouteTableDef()

_NODE_STEP = re.compile(r"(?:css|xpath) |root$")
_ENDING = re.compile(r"(::?(text|o?html|o?xml)|:\[[^\]]+\]|::attr\(.+\))$")
_MOST_ELEMENTS = 2**31 - 1


@dataclass(frozen=True)
class _Suggestion:
    addition: FieldAddition
    # The rule that it goes into, which is blank if that is to be a new one.
    rule: v1.Rule
    # Words for the choice between a record for each item and one for the page, if there is one.
    list_offer: str = ""


async def _suggest(workbench: WorkbenchRequest) -> _Suggestion:
    try:
        job = v1.Job() if workbench.is_blank else workbench.job
    except SourceError as error:
        raise BadInputError(f"mend line {error.line} of the rules first") from None
    position = editing.rule_for(job, workbench.page.url)
    rule = v1.Rule() if position is None else job.rules[position]
    paging = bool(workbench.values.get("paging"))
    if paging and not _may_page(rule):
        raise BadInputError("a next page needs a rule that has fields and no next page yet")
    asked = v1.SuggestFieldRequest(
        page=workbench.page,
        each=rule.each if rule.each.steps else None,
        position=_clicked(workbench),
        taken=[field.name for field in rule.fields],
        attribute=workbench.text("attribute"),
        next_page=paging,
    )
    found = await workbench.peers.extractor.suggest_field(asked)
    field, each, offer = found.field, list(found.each.steps), ""
    if each and position is None and editing.has_records_per_item(workbench.source):
        offer = f"One record for each of the {len(found.records):,}: {' → '.join(each)}"
    if each and (not offer or workbench.values.get("whole_page")):
        field, each = found.page_field, []
    field.name = workbench.text("field") or field.name
    field.many = editing.is_job_yaml(workbench.source) and bool(
        workbench.values.get("many", field.many)
    )
    if field.name in asked.taken:
        raise BadInputError(f"there is a field named {field.name} already")
    addition = FieldAddition(field, position, each, workbench.page.url, workbench.name, paging)
    return _Suggestion(addition, rule, offer)


def _clicked(workbench: WorkbenchRequest) -> int:
    return min(number_in(workbench.values, "position"), _MOST_ELEMENTS)


def _may_page(rule: v1.Rule) -> bool:
    return bool(rule.fields) and not rule.HasField("next")


def _positions(steps: Iterable[str]) -> v1.Chain:
    """The steps as far as they select elements, made to give their positions."""
    selecting = [_ENDING.sub("", step) for step in itertools.takewhile(_NODE_STEP.match, steps)]
    return v1.Chain(steps=[*selecting, f"xpath self::*:[{sandbox.POSITION}]"])


async def _highlights(
    workbench: WorkbenchRequest, each: Sequence[str], field: v1.Field
) -> dict[str, list[int]]:
    """The elements that the engine reads for a field, and those that are its records."""
    chains = [_positions(chain.steps) for chain in field.first_of or [field.each]]
    probes = [
        v1.Field(name="matches", first_of=chains, many=field.many or not field.first_of),
        v1.Field(name="records", first_of=[_positions([])]),
    ]
    rule = v1.Rule(each=v1.Chain(steps=each) if each else None, fields=probes)
    page = await asyncio.to_thread(sandbox.numbered, workbench.page)
    extracted = await workbench.extract(v1.Job(name="lit", rules=[rule]), page)
    highlights: dict[str, list[int]] = {"matches": [], "records": []}
    for record in extracted.extraction.records:
        values = orjson.loads(record.json)
        for name, positions in highlights.items():
            found = values[name] if isinstance(values[name], list) else [values[name]]
            positions.extend(int(position) for position in found if position)
    return highlights


@routes.post("/workbench/suggest")
async def suggest(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    suggestion = await _suggest(workbench)
    addition, rule = suggestion.addition, suggestion.rule
    highlights = await _highlights(workbench, addition.each or rule.each.steps, addition.field)
    count = len(set(highlights["matches"]))
    return web.json_response(
        {
            **highlights,
            "field": addition.field.name,
            "steps": " → ".join(addition.steps),
            "count": f"{count:,} match{'' if count == 1 else 'es'}",
            "many": addition.field.many,
            "may_be_many": editing.is_job_yaml(workbench.source),
            "may_page": _may_page(rule),
            "list_offer": suggestion.list_offer,
            "attributes": await asyncio.to_thread(
                sandbox.attributes_at, workbench.page, _clicked(workbench)
            ),
        }
    )


@routes.post("/workbench/add")
async def add(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    text = editing.add_field(
        workbench.source, (await _suggest(workbench)).addition, workbench.compile_with
    )
    return web.json_response({"name": workbench.source.name, "text": text})


@routes.post("/workbench/matches")
async def matches(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    for rule in workbench.job.rules:
        in_table = table_of(workbench.job, rule) == workbench.text("table")
        for field in (
            rule.fields if in_table and editing.applies_to(rule, workbench.page.url) else ()
        ):
            if field.name == workbench.text("field"):
                return web.json_response(await _highlights(workbench, rule.each.steps, field))
    return web.json_response({"matches": [], "records": []})

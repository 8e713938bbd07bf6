"""The workbench's clicks: from an element to a field, and from a field to its elements."""

import asyncio
import re

import orjson
from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import SourceError
from fyke.records import table_of
from fyke_console import editing, sandbox
from fyke_console.desk import Desk
from fyke_console.editing.addition import Addition
from fyke_console.pages import number_in

routes = web.RouteTableDef()

_NODE_STEP = re.compile(r"(?:css|xpath) |root$")
_ENDING = re.compile(r"(::?(text|o?html|o?xml)|:\[[^\]]+\]|::attr\(.+\))$")
_MOST_ELEMENTS = 2**31 - 1


async def _suggestion(desk: Desk) -> tuple[Addition, dict[str, object]]:
    """The field for the clicked element, and what the script shows of it."""
    try:
        job = v1.Job() if desk.is_blank else desk.job
    except SourceError as error:
        raise BadInputError(f"mend line {error.line} of the rules first") from None
    position = editing.rule_for(job, desk.page.url)
    rule = v1.Rule() if position is None else job.rules[position]
    asked = v1.SuggestFieldRequest(
        page=desk.page,
        each=rule.each if rule.each.steps else None,
        position=min(number_in(desk.values, "position"), _MOST_ELEMENTS),
        taken=[field.name for field in rule.fields],
        attribute=desk.text("attribute"),
    )
    found = await desk.peers.extractor.suggest_field(asked)
    field, each, matches, records = (
        found.field,
        list(found.each.steps),
        found.matches,
        found.records,
    )
    may_list = bool(each) and position is None and editing.has_records_per_item(desk.source)
    offer = f"One record for each of the {len(records):,}: {' → '.join(each)}" if may_list else ""
    if each and (not may_list or desk.values.get("whole_page")):
        field, each, matches = found.page_field, [], found.page_matches
        del records[:]
    field.name = desk.text("field") or field.name
    if field.name in asked.taken:
        raise BadInputError(f"there is a field named {field.name} already")
    addition = Addition(field, position, each, desk.page.url, desk.name)
    return addition, {
        "field": field.name,
        "steps": " → ".join(addition.steps),
        "count": f"{len(matches):,} match{'' if len(matches) == 1 else 'es'}",
        "list_offer": offer,
        "matches": list(matches),
        "records": list(records),
        "attributes": await asyncio.to_thread(sandbox.attributes_at, desk.page, asked.position),
    }


@routes.post("/workbench/suggest")
async def suggest(request: web.Request) -> web.Response:
    _, shown = await _suggestion(await Desk.of(request))
    return web.json_response(shown)


@routes.post("/workbench/add")
async def add(request: web.Request) -> web.Response:
    desk = await Desk.of(request)
    addition, _ = await _suggestion(desk)
    text = editing.add_field(desk.draft, desk.source, addition)
    return web.json_response({"name": desk.source.name, "text": text})


def _positions(chain: v1.Chain) -> v1.Chain:
    """The chain as far as it selects elements, made to give their positions."""
    steps = []
    for step in chain.steps:
        if not _NODE_STEP.match(step):
            break
        steps.append(_ENDING.sub("", step))
    return v1.Chain(steps=[*steps, f"xpath self::*:[{sandbox.POSITION}]"])


@routes.post("/workbench/matches")
async def matches(request: web.Request) -> web.Response:
    desk = await Desk.of(request)
    job, probe = desk.job, v1.Job(name="matches")
    for rule in job.rules:
        if table_of(job, rule) != desk.text("table") or not editing.applies_to(rule, desk.page.url):
            continue
        for field in (field for field in rule.fields if field.name == desk.text("field")):
            chains = field.first_of or [field.each]
            fields = [
                v1.Field(name="matches", first_of=map(_positions, chains), many=field.many),
                v1.Field(name="records", first_of=[_positions(v1.Chain())]),
            ]
            probe.rules.add(each=rule.each if rule.each.steps else None, fields=fields)
    lit: dict[str, list[str]] = {"matches": [], "records": []}
    if probe.rules:
        page = await asyncio.to_thread(sandbox.numbered, desk.page)
        for record in (await desk.extract(probe, page)).extraction.records:
            values = orjson.loads(record.json)
            for name, positions in lit.items():
                positions += values[name] if isinstance(values[name], list) else [values[name]]
    return web.json_response(lit)

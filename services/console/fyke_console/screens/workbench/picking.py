"""The workbench's clicks: from an element to a field, a next page or a browser action."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing import fields as editing
from fyke.languages.editing.addition import FieldAddition
from fyke.model.records import gives_records, table_of
from fyke_console import sandbox
from fyke_console.pages import number_in, text_in, waits
from fyke_console.screens.workbench import details, edits
from fyke_console.screens.workbench.highlights import highlights_of
from fyke_console.workbench_request import WorkbenchRequest

routes = web.RouteTableDef()

_MOST_ELEMENTS = 2**31 - 1


class _Click:
    """A click on the open page or on its detail page, and the rule that it bears on."""

    def __init__(self, workbench: WorkbenchRequest) -> None:
        self.workbench, self.job = workbench, workbench.job_to_edit()
        self.rule_position = editing.rule_for(self.job, workbench.page.url)
        is_new = self.rule_position is None
        self.rule = v1.Rule() if is_new else self.job.rules[self.rule_position or 0]
        # The steps that lead to the detail page, if the click is there.
        self.link = workbench.texts("link")
        if self.link and self.link not in details.links_in(self.rule):
            raise BadInputError("the rules no longer link to this page; go back to the list")
        self.page = workbench.detail if self.link else workbench.page
        self.position = min(number_in(workbench.values, "position"), _MOST_ELEMENTS)

    async def ask(self, asked: v1.SuggestFieldRequest) -> v1.SuggestFieldResponse:
        asked.MergeFrom(v1.SuggestFieldRequest(page=self.page, position=self.position))
        return await self.workbench.peers.extractor.suggest_field(asked)


@dataclass
class _Suggestion:
    """A field for a click, and what else in the rule has to change for it."""

    field: v1.Field
    # Set if the rule is to get an `each`, or a wider one. Its fields then become `moved`.
    each: list[str]
    moved: Sequence[v1.Field] = ()
    # Words for the choice between a record for each item and one for the page, if there is one.
    list_offer: str = ""
    # The `each` that the field's steps start from.
    scope: Sequence[str] = ()


async def _suggest(click: _Click, attribute: str) -> _Suggestion:
    workbench, rule = click.workbench, click.rule
    asked = v1.SuggestFieldRequest(taken=[each.name for each in rule.fields], attribute=attribute)
    if rule.each.steps and not click.link:
        asked.MergeFrom(v1.SuggestFieldRequest(each=rule.each, fields=rule.fields))
    try:
        found = await click.ask(asked)
    except BadInputError as error:
        if not str(error).startswith("each:"):
            raise
        raise BadInputError(
            "the rules' records are not on this page. If it is a record's own page, open the"
            " list, click on that record's link, and choose Open its page"
        ) from None
    each = list(found.each.steps)
    if asked.each.steps:
        suggestion = _Suggestion(found.field, each, [*found.fields], "", each or [*rule.each.steps])
    elif each and rule.auto == "list" and not click.link:
        suggestion = _Suggestion(found.field, [], scope=each)
    else:
        suggestion = _Suggestion(found.page_field if each else found.field, [])
        if each and click.rule_position is None and editing.has_records_per_item(workbench.source):
            if not workbench.values.get("whole_page"):
                suggestion = _Suggestion(found.field, each, scope=each)
            suggestion.list_offer = f"One record for each of the {len(found.records):,}: {each[0]}"
    new = suggestion.field
    new.name = workbench.text("field") or new.name
    new.many = editing.is_job_yaml(workbench.source) and bool(
        workbench.values.get("many", new.many)
    )
    if new.name in asked.taken:
        raise BadInputError(f"there is a field named {new.name} already")
    return suggestion


def _with_field(click: _Click, suggestion: _Suggestion) -> dict[str, str]:
    workbench, new = click.workbench, suggestion.field
    if not (editing.is_job_yaml(workbench.source) or suggestion.moved or click.link):
        return _with_addition(click, new, suggestion.each)
    rule = click.job.rules.add() if click.rule_position is None else click.rule
    if suggestion.each:
        rule.each.steps[:] = suggestion.each
    for old, moved in zip(rule.fields, suggestion.moved, strict=False):
        old.CopyFrom(moved)
    if click.link:
        getattr(new, "from").steps.steps.extend(click.link)
    rule.fields.append(new)
    return workbench.changed_to(click.job)


def _with_addition(
    click: _Click, new: v1.Field, each: list[str], *, paging: bool = False
) -> dict[str, str]:
    workbench = click.workbench
    addition = FieldAddition(new, click.rule_position, each, workbench.page.url, paging)
    text = editing.add_field(workbench.source, addition, workbench.compile_with)
    return {"name": workbench.source.name, "text": text}


async def _field_offer(click: _Click) -> dict[str, object]:
    suggestion = await _suggest(click, click.workbench.text("attribute"))
    new = suggestion.field
    highlights = await highlights_of(click.workbench, click.page, suggestion.scope, new)
    count = len(set(highlights["matches"]))
    is_wider = suggestion.each and click.rule.each.steps
    return {
        **highlights,
        "field": new.name,
        "steps": ", or else ".join(" → ".join(chain.steps) for chain in new.first_of),
        "count": f"{count:,} match{'' if count == 1 else 'es'}",
        "note": f"The records widen to {suggestion.each[0]}." if is_wider else "",
        "many": new.many,
        "may_be_many": editing.is_job_yaml(click.workbench.source),
        "list_offer": suggestion.list_offer,
    }


@routes.post("/workbench/suggest")
@waits(60)
async def suggest(request: web.Request) -> web.Response:
    click = _Click(await WorkbenchRequest.of(request))
    element = await asyncio.to_thread(sandbox.element_at, click.page, click.position)
    try:
        offer = await _field_offer(click)
    except BadInputError as error:
        # An empty box or an icon is no field, but a browser may still act on it.
        offer = {"note": str(error), "matches": [click.position]}
    return web.json_response(
        {
            **offer,
            "tag": element.tag,
            "attributes": element.attributes,
            "url": "" if click.link else element.url,
            "may_page": not click.link
            and gives_records(click.rule)
            and bool(element.is_control or element.url),
        }
    )


@routes.post("/workbench/add")
@waits(60)
async def add(request: web.Request) -> web.Response:
    click = _Click(await WorkbenchRequest.of(request))
    suggestion = await _suggest(click, click.workbench.text("attribute"))
    return web.json_response(_with_field(click, suggestion))


@routes.post("/workbench/link")
@waits(60)
async def add_link(request: web.Request) -> web.Response:
    """Give the rule a field for the clicked link, unless it has one, so that it can be followed."""
    click = _Click(await WorkbenchRequest.of(request))
    workbench = click.workbench
    if not workbench.is_blank and await details.link_to(workbench, workbench.text("url")):
        return web.json_response({"name": workbench.source.name, "text": workbench.source.text})
    return web.json_response(_with_field(click, await _suggest(click, "href")))


@routes.post("/workbench/next")
@waits(60)
async def set_next_page(request: web.Request) -> web.Response:
    click = _Click(await WorkbenchRequest.of(request))
    workbench, rule = click.workbench, click.rule
    if not gives_records(rule):
        raise BadInputError("a next page needs a rule that has fields")
    found = await click.ask(v1.SuggestFieldRequest(next_page=True))
    if not (editing.is_job_yaml(workbench.source) or rule.HasField("next") or found.selector):
        return web.json_response(_with_addition(click, found.field, [], paging=True))
    paging = v1.Paging(click=found.selector, link=next(iter(found.field.first_of), None))
    paging.merge.extend(rule.next.merge)
    if rule.next.HasField("while"):
        getattr(paging, "while").CopyFrom(getattr(rule.next, "while"))
    rule.next.CopyFrom(paging)
    return web.json_response(workbench.changed_to(click.job))


@routes.post("/workbench/action")
async def add_action(request: web.Request) -> web.Response:
    click = _Click(await WorkbenchRequest.of(request))
    workbench, kind = click.workbench, click.workbench.text("kind")
    css = (
        "" if kind == "scroll" else (await click.ask(v1.SuggestFieldRequest(action=True))).selector
    )
    for action in edits.actions_for(kind, css, text_in(workbench.values, "typed")):
        edits.add_action(click.job, workbench.address, action)
    return web.json_response(workbench.changed_to(click.job))


@routes.post("/workbench/matches")
async def matches(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job, link = workbench.job, workbench.texts("link")
    for rule in job.rules:
        in_table = table_of(job, rule) == workbench.text("table")
        for each in (
            rule.fields if in_table and editing.applies_to(rule, workbench.page.url) else ()
        ):
            if each.name == workbench.text("field") and details.link_of(each) == link:
                page, scope = (
                    (workbench.detail, []) if link else (workbench.page, [*rule.each.steps])
                )
                return web.json_response(await highlights_of(workbench, page, scope, each))
    return web.json_response({"matches": [], "records": []})

"""Detail pages: the pages that a list's records link to, and the fields that are read there."""

from typing import Any

import orjson

from fyke import v1
from fyke.languages.editing import fields as editing
from fyke.web import weburl
from fyke_console.workbench_request import WorkbenchRequest

# Stands in the preview for a value whose page has not been opened.
NOT_FETCHED = "…"


def link_of(field: v1.Field) -> list[str]:
    """The steps that find the page which a field is read from."""
    return list(getattr(field, "from").steps.steps)


def links_in(rule: v1.Rule) -> list[list[str]]:
    """The chains of a rule that find other pages."""
    read = (list(chain.steps) for field in rule.fields for chain in field.first_of)
    links = [steps for steps in read if steps[-1].endswith(":[href]")]
    return [*filter(None, map(link_of, rule.fields)), *links]


async def link_to(workbench: WorkbenchRequest, url: str) -> list[str]:
    """The steps by which a record of the open page links to this URL, if one does."""
    job = workbench.job
    position = editing.rule_for(job, workbench.page.url)
    if position is None or not (links := links_in(job.rules[position])):
        return []
    rule = v1.Rule(auto=job.rules[position].auto)
    if job.rules[position].each.steps:
        rule.each.CopyFrom(job.rules[position].each)
    for number, steps in enumerate(links):
        rule.fields.add(name=f"link{number}", type=v1.FIELD_TYPE_URL).first_of.add(steps=steps)
    for record in await _records(workbench, rule, workbench.page):
        for number, steps in enumerate(links):
            if weburl.normalize(record[f"link{number}"] or "") == url:
                return steps
    return []


async def _records(
    workbench: WorkbenchRequest, rule: v1.Rule, page: v1.Page
) -> list[dict[str, Any]]:
    job = v1.Job(name="probe", rules=[rule], locale=workbench.job.locale)
    job.params.update(workbench.job.params)
    return [
        orjson.loads(each.json) for each in (await workbench.extract(job, page)).extraction.records
    ]


async def joined_records(
    workbench: WorkbenchRequest, extraction: v1.Extraction
) -> list[dict[str, Any]]:
    """The list's records. One that links to the open detail page has its values from there."""
    rows = []
    for record in extraction.records:
        row = orjson.loads(record.json)
        row |= {hole.field: NOT_FETCHED for hole in record.holes if hole.field in row}
        urls = {hole.field: hole.link.request.url for hole in record.holes}
        opened = [name for name, url in urls.items() if url == workbench.text("detail_url")]
        rule = v1.Rule()
        for field in workbench.job.rules[record.rule].fields if opened else ():
            if field.name in opened:
                rule.fields.append(field)
                for name in ("from", "next", "required"):
                    rule.fields[-1].ClearField(name)
        for values in await _records(workbench, rule, workbench.detail) if rule.fields else ():
            row |= {name: value for name, value in values.items() if name not in ("_url", "_table")}
        rows.append(row)
    return rows

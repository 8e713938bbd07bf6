"""Writes an ordinary job that gives what `auto` found. Each chain is tried on the page first."""

from fyke import templates, v1
from fyke.languages import check_job, to_yaml
from fyke.model.auto import DEFAULT_NAME, KINDS
from fyke.web import weburl
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import AutoResult
from fyke_extractor.learning.document import Document
from fyke_extractor.scraping.field_writer import write_field
from fyke_extractor.structure.selectors import selectors

# A job that lacks one of these is not worth having, so `auto` stays to give it.
_MAIN_FIELDS = frozenset(("name", "price", "title", "url", "text"))
_MAX_SELECTORS = 200


def write_job(request: v1.ScrapePageRequest, response: v1.ScrapeResponse) -> None:
    """Fill in the response's job, YAML and notes."""
    document, job = Document(request.scrape.page), response.job
    # The job names no locale, so the page's own counts.
    document.locale = ""
    job.name, job.ignore_robots = request.scrape.name or DEFAULT_NAME, request.scrape.ignore_robots
    if url := weburl.normalize(document.url):
        job.starts.add().request.url = templates.escape(url)
    if request.rendered:
        job.request.render = True
    rule = job.rules.add()
    response.notes.extend(_write_rule(rule, response.kind, document))
    if response.pages[0].next_url:
        rule.next.link.steps.append("next_page")
    check_job(job)
    response.yaml = to_yaml(job)


def _write_rule(rule: v1.Rule, kind: str, document: Document) -> list[str]:
    result = read_as(kind, document)
    scopes = [document.scope]
    if kind == "list":
        if not (each := _each(document, result)):
            rule.auto = kind
            return ["no selector finds just the list's items, so the job keeps `auto: list`"]
        rule.each.steps.extend(each)
        scopes = document.scope.each(each)
    wanted = KINDS[kind]
    if result.items[0].is_row:
        names = dict.fromkeys(name for item in result.items for name in item.values)
        wanted = [v1.Field(name=name) for name in names]
    absent, unread = [], []
    for field in wanted:
        values = [item.values.get(field.name) for item in result.items]
        if all(each is None or each.value is None for each in values):
            absent.append(field.name)
        elif written := write_field(field, values, scopes):
            rule.fields.append(written)
        else:
            unread.append(field.name)
    if not rule.fields or _MAIN_FIELDS.intersection(unread) - (
        {"text"} if kind == "list" else set()
    ):
        rule.auto = kind
        if kind == "list":
            rule.ClearField("each")
            rule.ClearField("fields")
        return [f"no selector reads {', '.join(unread)}, so the job keeps `auto: {kind}`"]
    notes = [f"the job leaves out {', '.join(unread)}, which no selector reads"] * bool(unread)
    if absent and kind != "list":
        notes.append(f"the job leaves out {', '.join(absent)}, which this page does not have")
    return notes


def _each(document: Document, result: AutoResult) -> tuple[str, ...]:
    """Steps that find the items' elements, and no others."""
    steps = tuple(result.each())
    if steps and len(document.scope.each(steps)) == len(result.items):
        return steps
    nodes = [item.node for item in result.items]
    if nodes[0] is None:
        return ()
    found = selectors(nodes[0], document.tree)[:_MAX_SELECTORS]
    return next(((f"css {e.css}",) for e in found if document.tree.select(e.css) == nodes), ())

"""Writes an ordinary job that gives what `auto` found. Each chain is tried on the page first."""

from fyke import templates, v1
from fyke.languages import check_job, to_yaml
from fyke.model.auto import DEFAULT_NAME, KINDS
from fyke.web import weburl
from fyke_extractor.auto.readers import read_as
from fyke_extractor.learning.document import Document
from fyke_extractor.scraping.field_writer import left_out_notes, likeness, write_field
from fyke_extractor.scraping.list_writer import write_list_rule

# A job that lacks one of these is not worth having, so `auto` stays to give it.
_MAIN_FIELDS = frozenset(("name", "price", "title", "text"))


def write_job(request: v1.ScrapePageRequest, response: v1.ScrapeResponse, has_more: bool) -> None:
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
    if response.kind == "list":
        response.notes.extend(write_list_rule(rule, document))
    else:
        response.notes.extend(_write_rule(rule, response.kind, document))
    if has_more:
        rule.next.link.steps.append("next_page")
    check_job(job)
    response.yaml = to_yaml(job)


def _write_rule(rule: v1.Rule, kind: str, document: Document) -> list[str]:
    (item,) = read_as(kind, document).items
    absent, unread, notes = [], [], []
    for field in KINDS[kind]:
        found = item.values.get(field.name)
        if found is None or found.value is None:
            absent.append(field.name)
        elif written := write_field(field, [found], [document.scope]):
            rule.fields.append(written)
            if likeness(document.scope.value(written), found.value) < 1:
                notes.append(f"the job reads {field.name} without its currency")
        else:
            unread.append(field.name)
    if not rule.fields or _MAIN_FIELDS.intersection(unread):
        rule.auto = kind
        return [f"no selector reads {', '.join(unread)}, so the job keeps `auto: {kind}`"]
    reasons = ((unread, "no selector reads"), (absent, "this page does not have"))
    return left_out_notes(reasons) + notes

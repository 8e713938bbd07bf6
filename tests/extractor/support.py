import json

from fyke import v1
from fyke.languages import compile_sources
from fyke.steps.chain import Chain
from fyke.steps.page import ParsedPage
from fyke.steps.values import plain_of
from fyke_extractor.engine.engine import Engine

URL = "http://shop.test/a/page.html"


def page(body, url=URL, **options):
    return v1.Page(url=url, body=body.encode() if isinstance(body, str) else body, **options)


def run(body, *steps, **options):
    """What a chain gives on a page."""
    parsed = ParsedPage(page(body, **options))
    return [plain_of(value) for value in Chain(steps).run(parsed, parsed)]


def job(*rules, **keys):
    text = json.dumps({"name": "job", "rules": list(rules), **keys})
    return compile_sources([v1.Source(name="job.json", text=text)])


def extract(body, *rules, url=URL, **keys):
    return Engine(job(*rules, **keys)).extract(page(body, url)).extraction


def values_of(extraction):
    records = [json.loads(record.json) for record in extraction.records]
    return [{k: v for k, v in each.items() if k not in ("_url", "_table")} for each in records]


def failures_of(extraction):
    return [
        (
            v1.FailureKind.Name(each.kind).removeprefix("FAILURE_KIND_"),
            each.field,
            each.step,
            each.count,
        )
        for each in extraction.failures
    ]


def visit(compiled, body, *visits, url=URL):
    result = v1.PageResult()
    Engine(compiled).visit(v1.PageTask(page=page(body, url), visits=visits, judged=True), result)
    return result

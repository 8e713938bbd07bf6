import json
from pathlib import Path
from textwrap import dedent

import pytest

from fyke import v1
from fyke.languages import SourceError, compile_sources, to_yaml
from fyke_extractor.engine.engine import Engine
from tests.support.programs import ROOT

EXAMPLES = ROOT / "examples/languages"
EVERY_KEY = Path(__file__).with_name("every_key.yaml").read_text()
INPUTS = {"companies.csv": b"id,website\n7,example.com\n", "urls.txt": b"http://127.0.0.1/\n"}
URL = "http://site.example/page.html"


def compiled(name, text, **params):
    """Every job that a test compiles must also survive being printed."""
    job = compile_sources([v1.Source(name=name, text=dedent(text))], params, INPUTS)
    printed = v1.Source(name="printed.yaml", text=to_yaml(job))
    assert compile_sources([printed], files=INPUTS) == job, printed.text
    return job


def refusal(name, text):
    """As line:column: message."""
    with pytest.raises(SourceError) as caught:
        compile_sources([v1.Source(name=name, text=text)], files=INPUTS)
    assert caught.value.file == name
    return str(caught.value).removeprefix(f"{name}:")


def extraction(job, html, url=URL):
    page = v1.Page(url=url, body=html.encode(), media_type="text/html", charset="utf-8")
    return Engine(job).extract(page).extraction


def values_of(record):
    return {name: value for name, value in record.items() if name not in ("_url", "_table")}


def extracted(name, text, html, url=URL):
    """The records' own fields."""
    found = extraction(compiled(name, text), html, url)
    return [values_of(json.loads(record.json)) for record in found.records]


def crawled(fyke, folder, files, *options):
    """The records of a real crawl, at full speed."""
    for name, text in files.items():
        (folder / name).write_text(dedent(text))
    return fyke("run", *files, EXAMPLES / "local.yaml", *options, status=0).records

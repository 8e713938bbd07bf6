"""Main content, beside trafilatura: speed on one core, and quality on sites not trained on.

The pages and their labels are WCXB's, by Murrough Foley (CC BY 4.0).
"""

import json
import re
import time
import warnings
from statistics import mean

from bench.harness import Comparison
from fyke.runtime.memory import tune_collector
from fyke_extractor.engine.engine import Engine
from tests.extractor.support import job, page
from tests.support import wcxb
from tests.support.programs import public_data

# Each field of Fyke's record, with its name in the truth and in trafilatura's document.
METADATA = (
    ("title", "title", "title"),
    ("author", "author", "author"),
    ("published", "publish_date", "date"),
)


def side_by_side(pages, ours, theirs):
    """Each one's results and pages a second. They take turns, so that both meet the same load."""
    results, seconds = ([], []), [0.0, 0.0]
    ours(pages[0]), theirs(pages[0])
    tune_collector()
    for each in pages:
        for side, read in enumerate((ours, theirs)):
            began = time.process_time()
            results[side].append(read(each))
            seconds[side] += time.process_time() - began
    return results, [len(pages) / each for each in seconds]


def reader(rule):
    engine = Engine(job(rule))

    def read(each):
        records = engine.extract(each).extraction.records
        return json.loads(records[0].json) if records else {}

    return read


def agreement(found, cases, key):
    """The share of the pages with a true value on which it was found, punctuation aside."""

    def plain(text):
        return re.sub(r"\W", "", (text or "")[: 10 if key == "publish_date" else None].lower())

    pairs = zip(found, cases, strict=True)
    return mean(plain(value) == plain(case[key]) for value, case in pairs if case[key])


def measure():
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    folder = public_data("content")
    cases = wcxb.held_out(folder)
    pages = [page(wcxb.body_of(folder, case), case["url"], charset="utf-8") for case in cases]
    name, peer = f"{len(cases)} pages of seven kinds", "trafilatura"

    def f1(texts):
        pairs = zip(texts, cases, strict=True)
        return mean(wcxb.f1(text or "", case["main_content"]) for text, case in pairs)

    step = reader({"fields": {"text": "article"}})
    (ours, theirs), rates = side_by_side(pages, step, lambda each: trafilatura.extract(each.body))
    note = "CPU time, with parsing"
    yield Comparison(f"Main text, {name}", "pages/s", rates[0], peer, rates[1], 5, note)
    scores = f1(each.get("text") for each in ours), f1(theirs)
    note = "sites that the model was not trained on"
    yield Comparison(f"Main text, {name}", "F1", scores[0], peer, scores[1], 1, note)
    yield Comparison(f"Main text, {name}", "F1", scores[0], "floor", 0.9, 1, note)

    def with_metadata(each):
        options = {"output_format": "markdown", "include_links": True}
        return trafilatura.extract_with_metadata(each.body, url=each.url or None, **options)

    (ours, theirs), rates = side_by_side(pages, reader({"auto": "article"}), with_metadata)
    note = "CPU time; Markdown, title, author and date"
    yield Comparison(f"auto: article, {name}", "pages/s", rates[0], peer, rates[1], 5, note)
    for field, key, attribute in METADATA:
        own = agreement([each.get(field) for each in ours], cases, key)
        other = agreement([getattr(each, attribute, None) for each in theirs], cases, key)
        yield Comparison(f"auto: article, {field}", "right", own, peer, other, 1, "held-out sites")

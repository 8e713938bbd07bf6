"""`auto: product` on labelled shop pages: its F1 and its speed, against extruct."""

import json
import subprocess
import time

from bench.harness import BENCH, Comparison, peers_python
from fyke import v1
from fyke.runtime.memory import keep_freed_memory, tune_collector
from fyke_extractor.engine.engine import Engine
from tests.auto.product_data import f1, labelled_pages, untuned_pages, values_of, with_thousands

# Published for Zyte's paid API, on the whole set of which these pages are a part.
ZYTE = {"price": 0.918, "sku": 0.841, "availability": 0.957}
GOAL_SECONDS = 0.010


def ours(pages):
    engine = Engine(v1.Job(name="products", rules=[v1.Rule(auto="product")]))
    began = time.process_time()
    values = [values_of(engine, page) for page in pages]
    return time.process_time() - began, values


def extruct(paths):
    command = [peers_python(), BENCH / "peers/extruct_products.py", *paths]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def on_other_shops():
    paths, pages, truths = zip(*untuned_pages(), strict=True)
    values, peer = ours(pages)[1], extruct(paths)
    for field, goal in ZYTE.items():
        score, theirs = f1(field, values, truths), f1(field, peer["values"], truths)
        note = f"{len(pages)} pages that were not tuned on: model-labelled, and mostly in English"
        name = f"auto: product, other shops, {field}"
        yield Comparison(name, "F1", score, "extruct", theirs, goal / theirs, note)


def measure():
    # As in a worker.
    keep_freed_memory()
    tune_collector()
    paths, pages, truths = zip(*labelled_pages(), strict=True)
    seconds, values = sorted((ours(pages) for _ in range(3)), key=lambda each: each[0])[1]
    peer = extruct(paths)
    for field, goal in ZYTE.items():
        theirs = f1(field, peer["values"], truths)
        note = f"Zyte's API: {goal}. These pages were used to tune the rules"
        if field == "price":
            mended = f1(field, values, map(with_thousands, truths))
            note += f". {mended:.3f} where labels that misread a thousands point are forgiven"
        score = f1(field, values, truths)
        yield Comparison(
            f"auto: product, {field}", "F1", score, "extruct", theirs, goal / theirs, note
        )
    yield from on_other_shops()
    rate, note = len(pages) / seconds, f"{1000 * seconds / len(pages):.1f} ms a page, with parsing"
    yield Comparison(
        "auto: product", "pages/s", rate, "extruct", len(pages) / peer["seconds"], 2, note
    )
    yield Comparison("auto: product, 10 ms a page", "pages/s", rate, "floor", 1 / GOAL_SECONDS, 1)

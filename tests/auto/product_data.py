"""Labelled shop pages, and their score."""

import gzip
import json
from pathlib import Path

from fyke import v1
from tests.support import wcxb
from tests.support.programs import public_data

FIELDS = ("price", "sku", "availability")


def labelled_pages():
    """Each page's file, the page, and every value that counts as right."""
    folder = public_data("products")
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        path = folder / f"html/{name}.html.gz"
        body = gzip.decompress(path.read_bytes())
        yield path, v1.Page(url=truth["url"], body=body, charset="utf-8"), truth


def untuned_pages():
    """The same, for pages of other shops. No test reads them, so that nothing is tuned on them."""
    folder = public_data("content")
    cases = {case["id"]: case for case in wcxb.cases(folder)}
    lines = Path(__file__).with_name("untuned_products.txt").read_text().splitlines()
    for name, *labels in (line.split() for line in lines if not line.startswith("#")):
        known = {"?": None, "-": []}
        truth = {
            f: known.get(each, each.split(",")) for f, each in zip(FIELDS, labels, strict=True)
        }
        case = cases[name]
        page = v1.Page(url=case["url"], body=wcxb.body_of(folder, case), charset="utf-8")
        yield folder / f"html/{name}.html.gz", page, truth


def values_of(engine, page):
    records = engine.extract(page).extraction.records
    record = json.loads(records[0].json) if records else {}
    return record | {"price": (record.get("price") or {}).get("amount")}


def with_thousands(truth):
    """The labels, also with a price such as 24.990 pesos read as the page means it."""
    prices = [float(each) for each in truth.get("price", [])]
    return truth | {"price": [*prices, *(round(1000 * each) for each in prices)]}


def f1(field, found, truths):
    """A wrong value is both a false positive and a false negative. None is an unknown label."""
    right = mistakes = 0
    for values, truth in zip(found, truths, strict=True):
        if truth.get(field, []) is None:
            continue
        wanted = [float(each) if field == "price" else each for each in truth.get(field, [])]
        if values.get(field) in wanted:
            right += 1
        else:
            mistakes += (values.get(field) is not None) + bool(wanted)
    return 2 * right / (2 * right + mistakes)

"""Fit the signs of a product's page: python -m scripts.fit_product_signs

It reads the `products` and `content` test data, reports by cross-validation by site, and prints
WEIGHTS and LEAST for fyke_extractor/auto/product/recognition.py. It needs the `train` extra.

Most of these shops have markup, telling names and English words, and many real ones do not. So
pages are also read with those taken away.
"""

import json
import random
import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fyke import v1
from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.recognition import WEIGHTS, signs_of
from tests.auto.product_data import labelled_pages
from tests.auto.product_variants import bare, foreign, unnamed, without_h1
from tests.support import wcxb
from tests.support.programs import public_data

VARIANTS = {
    "whole": (),
    "no markup": (bare,),
    "no markup, plain URL": (bare,),
    "no markup or names": (bare, unnamed),
    "no markup or known words": (bare, foreign),
    "no markup or h1": (bare, without_h1),
}
# The share of each kind's other pages that is also read in each altered form.
ALTERED = {"product": 1, "collection": 0.5, "listing": 0.3, "service": 0.2}
PENALTY = 0.4
FOLDS = 5


class Example(NamedTuple):
    """One form of one page."""

    site: str
    is_product: bool
    variant: str
    signs: list[str]


def pages():
    folder = public_data("content")
    for case in wcxb.cases(folder):
        yield case["type"], case["site"], case["url"], wcxb.body_of(folder, case)
    for _, page, _ in labelled_pages():
        site = weburl.registrable_domain(weburl.host_of(page.url)).partition(".")[0]
        yield "product", site, page.url, page.body


def examples():
    chance = random.Random(0)
    for kind, site, url, body in pages():
        for variant, changes in VARIANTS.items():
            if changes and chance.random() > ALTERED.get(kind, 0.05):
                continue
            address = "https://shop.test/a-name.html" if "URL" in variant else url
            page = ParsedPage(v1.Page(url=address, body=body, charset="utf-8"))
            for change in changes:
                change(page.tree)
            found = ProductEvidence(page, "")
            # Some of WCXB's products are not for sale.
            if kind == "product" and not changes and not (found.prices.price.value or found.stock):
                break
            yield Example(site, kind == "product", variant, signs_of(found))


def fit(rows, labels, weights):
    """A logistic regression in which each sign keeps its side. The last number is LEAST."""

    def loss(points):
        totals = rows @ points
        errors = weights * (expit(totals) - labels)
        value = weights @ (np.logaddexp(0, totals) - labels * totals)
        shrunk = np.append(points[:-1], 0)
        return value + PENALTY * shrunk @ shrunk, rows.T @ errors + 2 * PENALTY * shrunk

    bounds = [(0.1, None) if each > 0 else (None, -0.1) for each in (*WEIGHTS.values(), 1)]
    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(1)


def report(every):
    rows = np.array([[sign in each.signs for sign in WEIGHTS] + [-1] for each in every], float)
    labels = np.array([each.is_product for each in every], float)
    pages_of = Counter(each.site for each in every if each.is_product and each.variant == "whole")
    weights = np.array([pages_of[each.site] ** -0.5 if each.is_product else 1 for each in every])
    folds = np.array([zlib.crc32(each.site.encode()) % FOLDS for each in every])
    taken = np.zeros(len(every), bool)
    for fold in range(FOLDS):
        others = folds != fold
        taken[~others] = rows[~others] @ fit(rows[others], labels[others], weights[others]) >= 0
    counts = Counter((e.variant, e.is_product, t) for e, t in zip(every, taken, strict=True))
    for name in VARIANTS:
        found, missed = counts[name, True, True], counts[name, True, False]
        wrong, refused = counts[name, False, True], counts[name, False, False]
        print(f"{name}: {found} of {found + missed} products, {wrong} of {wrong + refused} others")
    *points, least = fit(rows, labels, weights).tolist()
    print("WEIGHTS =", json.dumps(dict(zip(WEIGHTS, points, strict=True)), indent=4))
    print("LEAST =", least)


if __name__ == "__main__":
    report(list(examples()))

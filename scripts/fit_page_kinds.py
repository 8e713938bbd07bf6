"""Fit the weights that tell a list from an article: fit_page_kinds.py WCXB_FOLDER

It fits on the sites whose name has an even checksum, reports on the others, and prints WEIGHTS for
fyke_extractor/scraping/list_or_article.py. It needs scikit-learn.
"""

import gzip
import json
import sys
import zlib
from collections import Counter
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from fyke import v1
from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke_extractor.auto.readers import read_as
from fyke_extractor.scraping.list_or_article import list_features

KINDS = {"product": "product", "collection": "list", "listing": "list"}


def cases(folder):
    """For each page: is it held out, its kind, does it read as a product, and its features."""
    for line in gzip.decompress((folder / "truth.jsonl.gz").read_bytes()).splitlines():
        truth = json.loads(line)
        if not (url := weburl.normalize(truth["url"] or "")):
            continue
        body = gzip.decompress((folder / f"html/{truth['id']}.html.gz").read_bytes())
        page = ParsedPage(v1.Page(url=url, body=body, media_type="text/html", charset="utf-8"))
        site = (weburl.registrable_domain(weburl.host_of(url)) or "").partition(".")[0]
        is_product = bool(read_as("product", page).items)
        features = {} if is_product else list_features(page, read_as("list", page))
        yield (
            zlib.crc32(site.encode()) % 2,
            KINDS.get(truth["type"], "article"),
            is_product,
            features,
        )


def main(folder):
    every = list(cases(folder))
    fitted = [(kind, each) for is_held, kind, _, each in every if each and not is_held]
    model = LogisticRegression(C=2, fit_intercept=False, class_weight={True: 1.5, False: 1})
    model.fit([list(each.values()) for _, each in fitted], [kind == "list" for kind, _ in fitted])
    weights = {
        name: round(float(w), 1) for name, w in zip(fitted[0][1], model.coef_[0], strict=True)
    }
    print(json.dumps(weights, indent=4))
    counts = Counter()
    for is_held, kind, is_product, features in every:
        points = sum(weights[name] * value for name, value in features.items())
        counts[is_held, kind, "product" if is_product else "list" if points > 0 else "article"] += 1
    for (is_held, kind, judged), count in sorted(counts.items()):
        print(f"{'held out' if is_held else 'fitted'}: {kind} judged {judged}: {count}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

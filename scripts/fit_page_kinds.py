"""Fit the weights that tell a list from an article: python -m scripts.fit_page_kinds

It fits on the half of WCXB's sites that is not held out, and prints WEIGHTS for
fyke_extractor/scraping/list_or_article.py. The benchmark scores the other half.
"""

import json

from fyke_extractor.auto.readers import read_as
from fyke_extractor.scraping.list_or_article import WEIGHTS, list_features
from scripts.fit_weights import fit
from tests.learning import accuracy

# None of these pages is mostly a table, so that weight stays where it starts.
START = dict.fromkeys(WEIGHTS, 0) | {"a table of data": 2}
# How strongly the weights are held to where they start.
STIFFNESS = 0.5


def choices():
    """For each page that has a list, the case for a list and that for an article."""
    for _, kind, page in accuracy.content_pages(held_out=False):
        is_list = accuracy.KINDS.get(kind) == "list"
        is_product = read_as("product", page).items
        if not is_product and (features := list_features(page, read_as("list", page))):
            # Lists are few here, and are what people most often scrape.
            yield from [[(features, is_list), ({}, not is_list)]] * (1 + is_list)


if __name__ == "__main__":
    fitted = fit(list(choices()), START, STIFFNESS, float("-inf"))
    print(json.dumps({name: round(weight, 1) for name, weight in fitted.items()}, indent=4))

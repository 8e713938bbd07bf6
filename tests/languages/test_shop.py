"""The shop in examples/languages gives the same values in each language."""

import pytest

from tests.languages.support import EXAMPLES, crawled

BASE = "http://127.0.0.1:8000"


def product(record):
    """Creeper and HtmlExtractor have no types, and each language has its own form of list."""
    tags = record["tags"] if isinstance(record["tags"], list) else [record["tags"]]
    return {
        "title": record["title"],
        "price": float(record["price"]),
        "sku": record["sku"],
        "stock": int(record["stock"]),
        "brand": record["brand"],
        "tags": [tag["value"] if isinstance(tag, dict) else tag for tag in tags],
    }


def products(records):
    listed = (each for record in records for each in record.get("products", [record]))
    return sorted(map(product, listed), key=lambda each: each["sku"])


@pytest.mark.parametrize("names", [["shop.yaml"], ["shop.feed", "products.rule"], ["shop.crs"]])
def test_a_crawl(fyke, site, shop, tmp_path, names):
    served = site(folder=shop.www)
    files = {name: (EXAMPLES / name).read_text().replace(BASE, served.url) for name in names}
    assert products(crawled(fyke, tmp_path, files)) == products(shop.truth)
    assert set(served.counts.values()) == {1}


def test_htmlextractor_on_saved_pages(fyke, shop):
    pages = sorted((shop.www / "p").iterdir())
    done = fyke("extract", EXAMPLES / "shop.json", *pages, "--url", f"{BASE}/p/0.html", status=0)
    assert products(done.records) == products(shop.truth)

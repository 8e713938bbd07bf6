"""From one record's values, at least 95% of all values."""

import pytest

from fyke_extractor.learning import learn
from tests.learning import references
from tests.learning.references import page_of, records_of, request_for, share_right

ENOUGH = 0.95
# Short of the goal: the learned list has more, or fewer, of the page's items than the reference.
OTHER_EXTENT = "china-daily csdn daum liberty-times".split()


def shop_page(shop, path):
    return page_of((shop.www / path.lstrip("/")).read_bytes(), "https://shop.example" + path)


def without_path(product):
    return {name: value for name, value in product.items() if name != "path"}


@pytest.mark.parametrize("number", range(4))
def test_the_shops_product_pages(shop, number):
    product = [each for each in shop.truth if len(each["tags"]) > 1][number]
    job = learn(request_for([shop_page(shop, product["path"])], without_path(product))).job
    for other in shop.truth:
        assert records_of(job, shop_page(shop, other["path"])) == [without_path(other)]


def test_the_shops_list_pages(shop):
    def card(product):
        link = "https://shop.example" + product["path"]
        return {"title": product["title"], "price": product["price"], "link": link}

    job = learn(request_for([shop_page(shop, "/c/3/1.html")], card(shop.truth[43]))).job
    for category in range(40):
        found = records_of(job, shop_page(shop, f"/c/{category}/1.html"))
        assert found == [card(product) for product in shop.truth[category::40]]


@pytest.mark.parametrize("name", OTHER_EXTENT)
def test_real_lists_of_unclear_extent(name):
    reference = references.LISTS[name]
    example, *others = reference.complete_records()
    found = records_of(reference.score(example)[1].job, reference.page)
    assert example in found
    assert sum(each in found for each in others) > len(others) / 2


@pytest.mark.parametrize("name", sorted(references.LISTS.keys() - OTHER_EXTENT))
def test_real_lists(name):
    reference = references.LISTS[name]
    share, learned = reference.score(reference.complete_records()[1])
    assert share >= ENOUGH, learned.yaml


def test_the_postgresql_manuals_command_pages():
    pages = references.command_pages()
    (example,) = records_of(references.COMMAND_PAGE, pages["sql-abort"])
    job = learn(request_for([pages["sql-abort"]], example)).job
    shares = [
        share_right(records_of(job, page), records_of(references.COMMAND_PAGE, page))
        for page in pages.values()
    ]
    assert len(shares) > 150
    assert sum(shares) / len(shares) >= ENOUGH

"""A job that was saved from one page, on another page of the same site."""

import orjson
import pytest

from fyke import v1
from fyke_extractor.engine.engine import Engine
from fyke_extractor.scraping import scrape_page
from tests.auto.test_product import BUY, jsonld, offer, page
from tests.auto.test_scrape import PARAGRAPH, shelf

PRICE = f"<b class=price>$24</b>{BUY}"


def on_another_page(first, second, kind):
    one, other = (
        v1.Page(url="https://shop.example/a", body=each.encode(), status=200)
        for each in (first, second)
    )
    asked = v1.ScrapeRequest(page=one, kind=kind, write_job=True)
    job = scrape_page(v1.ScrapePageRequest(scrape=asked)).job
    assert not job.rules[0].auto
    return [orjson.loads(each.json) for each in Engine(job).extract(other).extraction.records]


def price_box(*amounts):
    now, *former = (f"<span class=amount><bdi>${each}.50</bdi></span>" for each in amounts)
    inside = f"<del>{former[0]}</del> <ins>{now}</ins>" if former else now
    return f"<p class=price>{inside}</p>"


def test_a_sale_does_not_give_the_former_price():
    first, second = (page(each + BUY) for each in (price_box(24), price_box(20, 30)))
    assert on_another_page(first, second, "product")[0]["price"]["amount"] == 20.5
    first, second = (
        shelf(3).replace("<span class=price>$30.50</span>", each)
        for each in (price_box(30), price_box(20, 30))
    )
    for n in range(31, 38):
        first = first.replace(f"<span class=price>${n}.50</span>", price_box(n))
    assert on_another_page(first, second, "list")[0]["price"]["amount"] == 20.5


def test_a_neighbours_former_price_is_not_the_products():
    first = page(f"<div class=buy><s>$30</s> {PRICE}</div>")
    second = page(f"<div class=buy>{PRICE}</div><aside><a href=/b>Shade</a> <s>$9</s> $7</aside>")
    assert on_another_page(first, second, "product")[0]["old_price"] is None


@pytest.mark.parametrize("row", ["<li>{}: {}</li>", "<li><span>{}:</span> <span>{}</span></li>"])
def test_a_fact_is_read_by_its_label_and_not_its_place(row):
    def book(*facts):
        return page(f"{PRICE}<ul>{''.join(row.format(*each) for each in facts)}</ul>")

    first = book(("Pages", 90), ("EAN", 9780552173742))
    second = book(("Pages", 80), ("Year", 2020), ("EAN", 9789724084985))
    assert on_another_page(first, second, "product")[0]["gtin"] == "9789724084985"


def test_a_product_is_in_stock_while_any_size_is():
    def sizes(*states):
        offers = [offer(24, availability=f"https://schema.org/{each}") for each in states]
        return page(PRICE, jsonld(offers))

    for states in (("OutOfStock", "InStock"), ("OutOfStock", "OutOfStock")):
        (record,) = on_another_page(sizes("InStock"), sizes(*states), "product")
        assert record["availability"] == states[1]


def test_a_button_with_other_words_does_not_mean_in_stock():
    first, second = (
        page(f"<b class=price>$24</b><button class=buy>{each}</button>")
        for each in ("Add to cart", "Notify me")
    )
    assert on_another_page(first, first, "product")[0]["availability"] == "InStock"
    assert on_another_page(first, second, "product")[0]["availability"] is None


def test_an_articles_markup_is_read_where_auto_read_it():
    def story(day, *names):
        authors = [{"name": each} for each in names]
        item = orjson.dumps({"@type": "NewsArticle", "author": authors, "datePublished": day})
        return (
            f"<html lang=en-gb><script type=application/ld+json>{item.decode()}</script>"
            f"<meta name=date content=2026-01-05><h1>Tides</h1><i class=author>{names[0]}</i>"
            + PARAGRAPH
            * 4
        )

    first, second = story("2026-01-05", "Ann Lee"), story("2025-03-04", "Bo Yu", "Cy Orr")
    (record,) = on_another_page(first, second, "article")
    found = record["author"], record["published"][:10], record["language"]
    assert found == ("Bo Yu, Cy Orr", "2025-03-04", "en-GB")


def test_an_empty_box_among_a_later_pages_items_gives_no_record():
    second = shelf(2).replace("</ul>", "<li class=card><iframe></iframe></ul>")
    assert len(on_another_page(shelf(1), second, "list")) == 8


def test_an_items_link_is_not_just_its_first():
    first = shelf(1).replace("</span></li>", "</span><a href=/help>?</a></li>")
    second = shelf(2).replace("<li class=card>", "<li class=card><a href=/vote>+</a>")
    assert on_another_page(first, second, "list")[0]["url"] == "https://shop.example/p/20"

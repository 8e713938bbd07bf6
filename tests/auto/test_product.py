"""`auto: product` on the ways in which shops write their pages."""

import json
import random

import pytest

from fyke.content import dom
from fyke_extractor.engine.engine import Engine
from tests.auto.product_data import f1, labelled_pages, values_of, with_thousands
from tests.auto.product_variants import bare
from tests.extractor import support
from tests.extractor.support import extract, job

BUY = "<button>Add to cart</button>"
RELATED = "".join(
    f"<li class=a><a href=/p/{n}><img src=x.jpg>Other {n}</a><b class=price>${n}.50</b>{BUY}</li>"
    for n in range(1, 9)
)


def page(body, head="", lang="en", before=""):
    return (
        f"<html lang={lang}><title>Brass lamp | Shop</title>{head}<body><nav>Cart: $0.00</nav>"
        f"{before}<main><h1>Brass lamp</h1>{body}</main><ul>{RELATED}</ul>"
    )


def jsonld(offers=None, **product):
    item = {"@type": "Product", "name": "Brass lamp", "offers": offers, **product}
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


def offer(price, currency="USD", **more):
    return {"@type": "Offer", "price": price, "priceCurrency": currency, **more}


def records(html, url="http://shop.test/lamp"):
    return support.values_of(extract(html, {"auto": "product"}, url=url))


def amounts(html):
    (record,) = records(html)
    return tuple(each and each["amount"] for each in (record["price"], record["old_price"]))


def test_a_whole_record_from_markup():
    head = jsonld(
        offer("19.90", "CAD", availability="https://schema.org/PreOrder"),
        sku=4711,
        gtin13="4006381333931",
        brand={"@type": "Brand", "name": "Lux &amp; Co"},
        image=["/1.jpg", {"url": "/2.jpg"}],
        description="<p>Warm <b>light</b></p>",
    )
    assert records(page("<del>$25</del> <b>$19.90</b>", head)) == [
        {
            "name": "Brass lamp",
            "price": {"amount": 19.9, "currency": "CAD"},
            "old_price": {"amount": 25, "currency": "CAD"},
            "availability": "PreOrder",
            "sku": "4711",
            "gtin": "4006381333931",
            "brand": "Lux & Co",
            "images": ["http://shop.test/1.jpg", "http://shop.test/2.jpg"],
            "description": "Warm light",
        }
    ]


@pytest.mark.parametrize(
    ("body", "price", "old"),
    [
        ("<p class=price><del>$30.00</del> <ins>$24.00</ins>", 24, 30),
        ("<p class=price><span style='text-decoration:line-through'>$30</span><b>$24</b>", 24, 30),
        ("<style>.x{text-decoration:line-through}</style><p><i class=x>$30</i><i>$24</i>", 24, 30),
        ("<p class=oldPrice>$30</p><p class=price>$24</p>", 24, 30),
        ("<p class=price-old>$30</p>", 30, None),
        ("<p class=price>Was $30, now $24</p>", 24, 30),
        ("<p class=price><i class=a>$40</i><i class=b>$30</i><i>-25%</i>", 30, 40),
        ("<p class=price>4 payments of $6.00</p><p class=price>$24.00</p>", 24, None),
        ("<p class=price>$2/month</p><p class=price>$24</p>", 24, None),
        ("<p class=price>Save $6</p><p class=price>$24</p><p>Shipping: $4.99", 24, None),
        ("<p>Free delivery over $50</p><p>$24</p>", 24, None),
        ("<p class=price>£20.00 ex VAT</p><p class=price>£24.00 inc VAT</p>", 24, None),
        ("<p class=price hidden>$99</p><p class=price>$24</p>", 24, None),
        ("<p class=price><span>$</span>24<sup>95</sup></p>", 24.95, None),
        ("<p class=price><span>1.299</span><span>,95</span> <span>€</span></p>", 1299.95, None),
        ("<p class=prix>35€<sup>99</sup></p>", 35.99, None),
        ("<p class=preis>UVP 30,00 €</p><p>24,00 €</p><p>(4,80 € / kg)</p>", 24, 30),
        ("<p>12x R$ 10,00</p><p class=preco>R$ 120,00</p>", 120, None),
        ("<p class=price>1 299,99 zł</p>", 1299.99, None),
        ("<p class=price>499,-</p>", 499, None),
        ("<p class=price><i>£</i><i>3</i><i>.50</i><i>/3 pack</i></p>", 3.5, None),
        ("<p>Free shipping</p><p>$24</p><p>Shipping is worked out later</p>", 24, None),
        ("<p class=price>2 490 руб.</p>", 2490, None),
        ("<p class=price>3,980円</p>", 3980, None),
    ],
)
def test_the_price_is_what_a_buyer_pays_now(body, price, old):
    assert amounts(page(f"<div>{body}</div>{BUY}")) == (price, old)


@pytest.mark.parametrize(
    ("offers", "body", "price"),
    [
        (offer(30), "<p class=price><del>$30</del> <b>$24</b>", 24),
        (offer("20.00"), f"<p class=price>$24.00</p>{BUY}", 24),
        (offer("24.00"), "<p>Loading…", 24),
        (offer("24.00"), "<p class=price>$5</p><p>Gift wrap<p class=price>$24", 24),
        (offer("24.990", "CLP"), "", 24990),
        (offer("24,90", "EUR"), "", 24.9),
        ([offer(20), offer(24)], "<p class=price>$24", 24),
        ({"@type": "AggregateOffer", "lowPrice": 24, "highPrice": 30}, "", 24),
        ({"priceSpecification": [offer(30, priceType="ListPrice"), offer(24)]}, "", 24),
    ],
)
def test_markup_is_weighed_against_what_is_shown(offers, body, price):
    assert amounts(page(body, jsonld(offers)))[0] == price


def test_microdata_open_graph_and_scripts():
    def scope(name, price):
        return (
            f"<div itemscope itemtype=http://schema.org/Product><i itemprop=name>{name}</i>"
            "<p itemprop=offers itemscope itemtype=http://schema.org/Offer>"
            f"<meta itemprop=price content={price}></div>"
        )

    assert amounts(page(scope("Iron hook", 3) + "<hr>" + scope("Brass lamp", 24))) == (24, None)
    tags = "<meta property=og:type content=product><meta property=og:price:amount content=24.50>"
    assert amounts(page("", tags)) == (24.5, None)
    data = [
        {"name": "Iron hook", "price": 3.5},
        {"sku": "L-1", "name": "Brass lamp", "price": 24.5},
    ]
    head = f"<meta property=og:type content=product><script>state={json.dumps(data)}</script>"
    (record,) = records(page(BUY, head), "http://shop.test/products/lamp")
    assert (record["price"]["amount"], record["sku"]) == (24.5, "L-1")
    # It may be in cents.
    (record,) = records(page(BUY, head.replace("24.5", "2450")), "http://shop.test/products/lamp")
    assert record["price"] is None


def test_the_url_picks_the_variant():
    variants = [
        {"sku": f"L-{n}", "offers": offer(n, url=f"/lamp?variant={n}", availability=state)}
        for n, state in ((20, "InStock"), (24, "OutOfStock"))
    ]
    html = page("", jsonld(hasVariant=variants))
    (record,) = records(html, "http://shop.test/lamp?variant=24")
    assert (record["price"]["amount"], record["sku"]) == (24, "L-24")
    assert (record["availability"], records(html)[0]["availability"]) == ("OutOfStock", "InStock")


@pytest.mark.parametrize(
    ("body", "state"),
    [
        (BUY, "InStock"),
        ("", "InStock"),
        ("<p>0 in stock", "OutOfStock"),
        ("<style>.x{display:none}</style><p class=x>Sold out", "InStock"),
        (f"<style>.x{{display:none}}</style><p>Sold out<p class=x>{BUY}", "OutOfStock"),
        ("<button disabled>Sold out</button><p>SKU: A1B", "OutOfStock"),
        ("<p>Leider ausverkauft<p>Art.-Nr. 123", "OutOfStock"),
        ("<p>Нет в наличии<p>Артикул: 123", "OutOfStock"),
        (f"<select><option>XL - out of stock</select>{BUY}", "InStock"),
        (f"<span class=badge>Sold out</span>{BUY}", "InStock"),
        ("<p>Out of stock<button disabled>Add to cart</button>", "OutOfStock"),
    ],
)
def test_availability(body, state):
    assert records(page(f"<p class=price>$24</p>{body}"))[0]["availability"] == state


@pytest.mark.parametrize(
    ("body", "path", "sku"),
    [
        ("<p>SKU: AB-123", "lamp", "AB-123"),
        ("<table><tr><th>Artikelnummer<td>0638</table>", "lamp", "0638"),
        ("<p>Model: X9<p><b>Réf.</b> : 55.102", "lamp", "55.102"),
        ("<p>商品番号：A77", "lamp", "A77"),
        ("<span class=sku>L-77</span>", "lamp", "L-77"),
        ("", "lamp-p3410048.html", "3410048"),
        ("<p>Artisan 100 series", "lamp-2024", None),
    ],
)
def test_the_sku(body, path, sku):
    html = page(f"<p class=price>$24</p>{BUY}{body}")
    assert records(html, f"http://shop.test/{path}")[0]["sku"] == sku


def test_the_code_that_is_shown_outranks_the_markup_of_each_size():
    sizes = (("8451-35", "OutOfStock"), ("8451-36", "InStock"))
    head = "".join(jsonld(offer(24, availability=state), sku=sku) for sku, state in sizes)
    (record,) = records(page("<i class=product-reference>1002/710</i><p>$24", head))
    assert (record["sku"], record["availability"]) == ("1002/710", "InStock")


@pytest.mark.parametrize(("written", "brand"), [("More from: Lux", "Lux"), ("$brand", None)])
def test_a_brand_is_only_its_name(written, brand):
    assert records(page("", jsonld(offer(24), brand=written)))[0]["brand"] == brand


def test_a_gtin_needs_its_check_digit():
    html = page(f"<p class=price>$24</p>{BUY}<p>EAN: 4006381333931<p>Brand: Lux")
    assert [(each["gtin"], each["brand"]) for each in records(html)] == [("4006381333931", "Lux")]
    assert records(html.replace("931", "932"))[0]["gtin"] is None


@pytest.mark.parametrize(
    "html",
    [
        page(""),
        page("".join(f"<p><i class=price>${n}</i>{BUY}</p>" for n in range(5, 11))),
        page("", "".join(jsonld(offer(n), name=f"Hook {n}") for n in range(3))),
        page("<p>The lamp was sold at auction for $4,000, which surprised everyone."),
        page("".join(f"<p><a href=/{n}>Hook</a><i class=price>${n}</i></p>" for n in (5, 6))),
        page("<p>Our lamps", jsonld()),
        '{"price": 5}',
        "",
    ],
)
def test_a_page_that_is_no_product_gives_no_record_and_says_why(html):
    extraction = extract(html, {"auto": "product"})
    assert not extraction.records
    assert support.failures_of(extraction) == [("EMPTY", "(auto)", "auto: product", 1)]


def test_no_markup_however_wrong_breaks_the_reader():
    chance = random.Random(1)
    keys = "@type @id name offers price lowPrice sku brand image url hasVariant availability"
    keys += " priceSpecification priceCurrency priceType itemOffered gtin description"
    leaves = [
        "Product",
        "Brass lamp",
        "",
        "24.990",
        "CLP",
        "²",
        "http://[",
        0,
        -1,
        1e308,
        None,
        True,
    ]

    def value(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(leaves)
        if chance.random() < 0.3:
            return [value(depth - 1) for _ in range(chance.randrange(3))]
        return {name: value(depth - 1) for name in chance.sample(keys.split(), 6)}

    engine = Engine(job({"auto": "product"}))
    for _ in range(300):
        item = {name: value(3) for name in keys.split()[3:] if chance.random() < 0.6}
        response = engine.extract(support.page(page(f"<p class=price>$24{BUY}", jsonld(**item))))
        assert len(response.extraction.records) == 1, (response.problem, item)


def test_a_description_under_its_heading():
    body = f"<p class=price>$24</p>{BUY}<h2>Description</h2><p>Warm.<p>Bright.<h2>Care</h2><p>Dust."
    assert records(page(body))[0]["description"] == "Warm. Bright."


def test_a_cookie_banner_is_no_description():
    banner = f"<div role=dialog><p id=bannerDescription>{'We use cookies. ' * 4}</div>"
    own = "A lamp of solid brass, with a shade of green glass."
    body = f"<p class=price>$24</p>{BUY}<p class=description>{own}"
    assert records(page(body, before=banner))[0]["description"] == own


def test_the_name_need_not_be_a_heading():
    html = page(f"<p><b>$24</b></p>{BUY}").replace("h1>", "div>")
    assert [(each["name"], each["price"]["amount"]) for each in records(html)] == [
        ("Brass lamp", 24)
    ]


def test_a_free_product_does_not_take_the_price_of_an_extra():
    body = f"<p>Free</p>{BUY}{'<p>Text' * 60}<p>Shade</p><p class=price>$4.99"
    assert amounts(page(body, jsonld(offer(0), sku="L1")) + "<p>SKU: L1") == (None, None)


def without_markup(labelled):
    tree = dom.parse_html(labelled.body, "utf-8")
    bare(tree)
    return support.page(tree.html.encode(), labelled.url, charset="utf-8")


@pytest.mark.parametrize("has_markup", [True, False])
def test_the_labelled_shop_pages(has_markup):
    engine = Engine(job({"auto": "product"}))
    _, pages, truths = zip(*labelled_pages(), strict=True)
    pages = pages if has_markup else map(without_markup, pages)
    found = [values_of(engine, each) for each in pages]
    for field, least in (("price", 0.92), ("sku", 0.84), ("availability", 0.96)):
        assert f1(field, found, map(with_thousands, truths)) >= least, field

"""`auto: product` on whole pages: where the product stands, and whether there is one."""

import json

import pytest

from tests.auto.test_product import BUY, RELATED, jsonld, offer, page, records

MENU = "".join(f"<li><a href=/c/{n}>Lamps {n}</a>" for n in range(700))
CART = "<div class=top><a href=/cart>Total <b class=price>$9.00</b></a></div>"
OFFER = f"<p class=price>$24</p>{BUY}<p>SKU: A-1</p>"
TITLE = "<title>Brass lamp | Lux Shop</title>"

LAYOUTS = {
    "the logo is an h1": f"<h1><a href=/>Lux Shop</a></h1>{CART}<ul>{MENU}</ul>"
    f"<h2>Brass lamp</h2>{OFFER}",
    "the logo and the name are both": f"<h1 class=logo>Lux Shop</h1><ul>{MENU}</ul>"
    f"<h1>Lux brass table lamp, large</h1>{OFFER}",
    "a neighbour has nearly the same name": f"<div>Brass lamp</div>{OFFER}"
    "<h2><a href=/lux>Brass lamp, Lux</a></h2><p class=price>$9",
    "the name has a currency's code": f"<h1>Brass lamp for the AMD 5600</h1>{OFFER}",
    "a category is the h1": f"<h1>Lighting</h1><ul>{MENU}</ul><div><b>Brass lamp</b></div>{OFFER}",
    "a name in a sticky bar": f"<div class=sticky-bar><h1>Brass lamp</h1></div><ul>{MENU}</ul>"
    f"<h1>Brass lamp</h1>{OFFER}",
    "the offer is in a carousel's column": "<h1>Brass lamp</h1><div class=has-slider>"
    f"<a href=/brand>Lux</a>{OFFER}</div>",
    "the offer's box names what it holds": "<h1>Brass lamp</h1>"
    f"<div class='info with-related-products'>{OFFER}</div>",
    "the offer follows a long description": f"<h1>Brass lamp</h1>{'<p>Text' * 700}</p>{OFFER}",
    "the offer comes before the name": f"<div>{OFFER}</div>{'<p>Text' * 30}<h1>Brass lamp</h1>",
    "the offer and the gallery are like columns": "<h1>Brass lamp</h1><div class=col>"
    f"<a href=/big.jpg><img src=a.jpg></a></div><div class=col>{OFFER}<a href=/lux><img src=b.jpg>"
    "</a></div>",
    "the offer is in a footer of its own": f"<article><h1>Brass lamp</h1><footer>{OFFER}</footer>",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout(name):
    (record,) = records(f"{TITLE}{LAYOUTS[name]}<ul>{RELATED}</ul>")
    assert "lamp" in record["name"]
    assert (record["price"]["amount"], record["sku"]) == (24, "A-1")


SYNTAXES = {
    "RDFa": "<div vocab=https://schema.org/ typeof=Product><i property=name>Brass lamp</i>"
    "<meta property=sku content=A-1><p property=offers typeof=Offer>"
    "<meta property=price content=24.50><meta property=priceCurrency content=EUR>"
    "<link property=availability href=https://schema.org/OutOfStock></div>",
    "RDFa with a prefix": "<div typeof=schema:Product><i property=schema:sku>A-1</i>"
    "<p rel=schema:offers><i typeof=schema:Offer><i property=schema:price content=24.50></i>"
    "<i property=schema:priceCurrency content=EUR></i>"
    "<i rel=schema:availability resource=https://schema.org/OutOfStock></i></i></div>",
    "GoodRelations": "<div typeof=gr:Offering><i property=gr:hasStockKeepingUnit content=A-1></i>"
    "<i property=gr:hasCurrencyValue content=24.50></i><i property=gr:hasCurrency content=EUR></i>"
    "<i property=v:availability content=out_of_stock></i></div>",
    "data-vocabulary": "<div itemscope itemtype=http://data-vocabulary.org/Product>"
    "<meta itemprop=identifier content=sku:A-1><p itemprop=offerDetails itemscope"
    " itemtype=http://data-vocabulary.org/Offer><meta itemprop=price content=24.50>"
    "<meta itemprop=currency content=EUR><meta itemprop=availability content=out_of_stock></div>",
    "microdata with a model for each size": "<div itemscope itemtype=http://schema.org/Product>"
    "<div itemprop=model itemscope itemtype=http://schema.org/ProductModel><meta itemprop=sku"
    " content=A-1><p itemprop=offers itemscope itemtype=http://schema.org/Offer><meta"
    " itemprop=price content=24.50><meta itemprop=priceCurrency content=EUR>"
    "<link itemprop=availability href=http://schema.org/OutOfStock></div></div>",
    "JSON-LD with whole addresses for keys": "<script type=application/ld+json>"
    + json.dumps(
        {
            "@type": "schema:Product",
            "schema:name": "Brass lamp",
            "http://schema.org/sku": "A-1",
            "schema:offers": offer(24.5, "EUR", availability="schema:OutOfStock"),
        }
    )
    + "</script>",
    "JSON-LD of an offer alone": "<script type=application/ld+json>"
    + json.dumps(offer(24.5, "EUR", name="Brass lamp", sku="A-1", availability="OutOfStock"))
    + "</script>",
}


@pytest.mark.parametrize("name", SYNTAXES)
def test_a_syntax(name):
    (record,) = records(page(SYNTAXES[name]))
    assert record["price"] == {"amount": 24.5, "currency": "EUR"}
    assert (record["sku"], record["availability"]) == ("A-1", "OutOfStock")


def test_a_category_that_calls_itself_a_product_gives_no_record():
    """Shops do so to get stars in search results."""
    head = jsonld({"@type": "AggregateOffer", "lowPrice": 1.5, "highPrice": 8.5, "offerCount": 80})
    body = "<select name=sort></select><a rel=next href=?page=2>2</a>"
    assert not records(page(body, head), "http://shop.test/lamps")
    assert records(page(f"<p class=price>From $1.50</p>{BUY}", head), "http://shop.test/lamps")


def test_markup_counts_under_a_categorys_url_but_not_for_a_front_pages_feature():
    head = jsonld(offer(24))
    assert records(page("<p>$24", head), "http://shop.test/category/lighting/lamp")
    front = f"<title>Lux Shop</title>{head}<h1>Welcome</h1><h2>Brass lamp</h2><p>$24"
    assert not records(front, "http://shop.test/")

"""`auto: product` finds the shop's code for a product wherever the page has it."""

import json

import pytest

from tests.auto.test_product import BUY, jsonld, offer, page, records

UUID = "9ace5404-d232-43bc-b836-05836284b1b6"


def script(data):
    return f"<script>dataLayer.push({json.dumps(data)})</script>"


@pytest.mark.parametrize(
    ("body", "path", "sku"),
    [
        # After a label.
        ("<p>Brand: Lux Item no: 5512", "lamp", "5512"),
        ("<p>Our product code: <b>LX-5512</b>", "lamp", "LX-5512"),
        ("<p>Lux Art.Nr.: 5512", "lamp", "5512"),
        ("<p>Manufacturer part number: X9<p>Item #: 5512", "lamp", "5512"),
        ("<p>Hersteller-Artikelnummer: X9<p>Artikelnummer: 5512", "lamp", "5512"),
        ("<p>Référence fabricant : X9<p>Référence : 5512", "lamp", "5512"),
        ("<p>Cod produs: <b>DR2401</b>", "lamp", "DR2401"),
        ("<p>Varenr.: 5512", "lamp", "5512"),
        ("<p>Artnr 5512", "lamp", "5512"),
        ("<p>Tuotekoodi 5512", "lamp", "5512"),
        ("<p>Κωδ.: 5512", "lamp", "5512"),
        ("<p>Cód: 5512", "lamp", "5512"),
        ("<p>Nº de artículo: 5512", "lamp", "5512"),
        ("<p>N° d'article : 5512", "lamp", "5512"),
        ("<p>Codice Art. 5512", "lamp", "5512"),
        ("<p>Ref. 5512 | In stock", "lamp", "5512"),
        ("<p>Item 5512", "lamp", "5512"),
        ("<p>Product ID - 5512", "lamp", "5512"),
        ("<p>Kod towaru: ŁM-204", "lamp", "ŁM-204"),
        ("<p>商品編號：５５１２", "lamp", "5512"),
        ("<p>Артикул <b>5512</b> шт", "lamp", "5512"),
        ("<p>SKU: <span>AB</span>-<span>5512</span>", "lamp", "AB-5512"),
        ("<p>SKU: <span class=sku>zero</span>", "lamp", "zero"),
        ("<p>SKU: lamp-brass-large", "lamp", "lamp-brass-large"),
        ("<p style='display:none'>SKU: 1000<p>SKU: 5512", "lamp", "5512"),
        ("<table><tr><th>Code<th>Size<tr><td>5512<td>Large</table>", "lamp", "5512"),
        ("<p>Use code: SAVE20", "lamp", None),
        ("<p>Promo code: SAVE20", "lamp", None),
        ("<p>Code postal : 75001", "lamp", None),
        ("<p>Tax ID: 5512345", "lamp", None),
        ("<dl><dt>SKU<dd>UPC</dl>", "lamp", None),
        ("<p>Model: 2019", "lamp", None),
        # After a label that is not known, where the URL or the markup bears it out.
        ("<p>Abcdef: LX-5512", "brass-lamp-lx-5512", "LX-5512"),
        ("<p>Abcdef: 551", "551-brass-lamp", "551"),
        ("<p>Abcdef: 551.204", "brass-lamp-551204.html", "551.204"),
        ("<p>Watts: 60", "brass-lamp-60-watts", None),
        # In the URL alone.
        ("", "brass-lamp/p/LX5512AB", "LX5512AB"),
        ("", "brass-lamp/123456_789.html", "123456_789"),
        ("", "lamps/20201/brass-lamp-5512345", "5512345"),
        ("", "p/5512345/brass-lamp-10000-lumen", "5512345"),
        ("", "brass-lamp?variant=39123456789012", None),
        ("", "lamps/LX5512AB-pidLUXLX5512AB", "LUXLX5512AB"),
        ("", "prod/DYAJ2X-A900FJ7QK", "DYAJ2X-A900FJ7QK"),
        ("", "2020/11/brass-lamp", None),
        ("", "index.php?route=product/product&path=20&product_id=43", "43"),
        ("", "MLA-812345678-brass-lamp-_JM", "MLA-812345678"),
        # In markup.
        (jsonld([offer(24, sku="L-S"), offer(24, sku="L-M")], productGroupID=UUID), "lamp", "L-S"),
        ("<p>Style: FD27-002" + jsonld(offer(24), productGroupID="LMhfRGdO"), "lamp", "FD27-002"),
        (jsonld(offer(24), SKU="5512"), "lamp", "5512"),
        (jsonld(offer(24), sku="undefined"), "lamp", None),
        (jsonld(offer(24), sku="Brass lamp"), "lamp", None),
        (jsonld(offer(24), productID="isbn:9780552173742"), "lamp", "9780552173742"),
        (jsonld({"@type": "AggregateOffer", "sku": "5512", "offers": [offer(24)]}), "lamp", "5512"),
        ("<meta name=sku content=5512>", "lamp", "5512"),
        ("<meta itemprop=identifier content=sku:5512>", "lamp", "5512"),
        # In the form and in scripts.
        ("<input type=hidden name=sku value=LX-5512>", "lamp", "LX-5512"),
        ("<button data-product-sku=LX-5512>Add to cart</button>", "lamp", "LX-5512"),
        ("<form data-product-code=LX-5512></form>", "lamp", "LX-5512"),
        (script({"name": "Brass lamp", "id": "LX-5512", "price": 24}), "a", "LX-5512"),
        (script({"items": [{"item_id": "LX-5512", "item_name": "Brass lamp"}]}), "a", "LX-5512"),
        (script({"title": "Brass lamp", "articleNumber": "5512"}), "lamp", "5512"),
        (script({"ecomm_pagetype": "product", "ecomm_prodid": "LX-5512"}), "lamp", "LX-5512"),
        (script({"product_sku": ["LX-5512"], "product_price": ["24"]}), "a", "LX-5512"),
        (script({"content_ids": ["LX-5512"], "value": 24}), "a", "LX-5512"),
        (script({"content_ids": ["LX-5512", "LX-7"]}), "a", None),
        (script({"items": [{"item_id": "LX-5512"}, {"item_id": "LX-7"}]}), "a", None),
        (script({"itemId": "5512", "brand": {"id": 7}, "name": "Brass lamp"}), "a", "5512"),
        (script({"sku": "LX-5512", "images": [{"w": 8}] * 90, "name": "Brass lamp",
                 "next": {"sku": "LX-7"}}), "a", "LX-5512"),
        (script({"title": "Brass lamp", "text": "Warm. " * 400,
                 "variants": [{"sku": "LX-5512"}, {"sku": "LX-7"}]}), "a", "LX-5512"),
        (script({"variants": [{"name": "Brass lamp - Tall", "sku": "LX-5512"},
                              {"name": "Brass lamp - Low", "sku": "LX-7"}]}), "a", "LX-5512"),
        (script({"name": "BRASS LAMP", "id": "LX-5512", "brand": "Lux"}), "a", "LX-5512"),
        (script({"content_ids": [5512]}), "a", "5512"),
        ("<script>var productReference = 'LX-5512';</script>", "a", "LX-5512"),
        ("""<p data-product='{"reference": "LX-5512", "name": "Brass lamp"}'>""", "a", "LX-5512"),
        (script({"name": "Brass lamp", "price": 24, "brand": {"id": 77}}), "a", None),
        (script({"next": [{"sku": "LX-7", "name": "Steel hook"}]}), "a", None),
        (script({"id": UUID, "name": "Brass lamp"}), "lamp", None),
    ],
)  # fmt: skip
def test_the_sku(body, path, sku):
    html = page(f"<p class=price>$24</p>{BUY}{body}")
    assert records(html, f"http://shop.test/{path}")[0]["sku"] == sku

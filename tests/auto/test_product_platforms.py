"""`auto: product` on what common shop platforms write, with no markup to help."""

import pytest

from tests.auto.test_product import BUY, jsonld, offer, page, records

GAP = "\n" + " " * 100
PRICE = "<p class=price>$24</p>"

PLATFORMS = {
    "Magento 1": (
        "<div class=price-box><p class=old-price><span class=price>R$ 1.299,00</span></p>"
        "<p class=special-price><span class=price>R$ 999,00</span></p></div>"
        "<p>ou 10x de <span class=price>R$ 99,90</span> sem juros</p>"
        "<input type=hidden name=product value=4312><button class=btn-cart>Comprar</button>",
        (999, None, "InStock"),
    ),
    "Magento 2": (
        "<span data-price-type=finalPrice><span class=price>24,00 €</span></span>"
        "<div class='stock unavailable'><span>Otsas</span></div>"
        "<div class='product attribute sku'><strong>SKU</strong><p class=value>LMP-BR</p></div>",
        (24, "LMP-BR", "OutOfStock"),
    ),
    "WooCommerce": (
        "<p class=price><span class=amount><bdi>240,000&nbsp;<span>تومان</span></bdi></span></p>"
        "<p class='stock out-of-stock'>ناموجود</p>"
        "<span class=sku_wrapper>شناسه محصول: <span class=sku>77</span></span>",
        (240000, "77", "OutOfStock"),
    ),
    "PrestaShop": (
        "<p id=product_reference><label>Indeks </label><span>LM 2040-B</span></p>"
        "<span id=our_price_display>1 240,00 zł</span> brutto<p id=old_price>1 500,00 zł</p>"
        "<p id=add_to_cart><button><span>Dodaj do koszyka</span></button></p>",
        (1240, "LM 2040-B", "InStock"),
    ),
    "OpenCart": (
        "<ul><li>Product Code: Lamp 11<li>Availability: In Stock</ul>"
        "<ul><li><h2>$122.00</h2><li>Ex Tax: $100.00<li>10 or more $88.00</ul>"
        "<input type=hidden name=product_id value=43><button id=button-cart>Add to Cart</button>",
        (122, "Lamp 11", "InStock"),
    ),
    "Shopware": (
        "<span class=price--content>24,95&nbsp;€ *</span><p>Inhalt: 0.5 Liter (49,90 € * / 1 Liter)"
        f"<p>Dieser Artikel steht derzeit nicht zur{GAP}Verfügung!</p>"
        "<li><strong>Artikel-Nr.:</strong><span>SW10178</span></li>",
        (24.95, "SW10178", "OutOfStock"),
    ),
    "Bitrix": (
        f"<div class=article>Артикул:{GAP}ЛН-204</div><div class=price>2 490{GAP}руб.</div>"
        "<span class='btn to-cart'>В корзину</span>",
        (2490, "ЛН-204", "InStock"),
    ),
    "VTEX": (
        "<div class=productReference>0451</div><em>De: <strong class=skuListPrice>R$ 120,00"
        "</strong></em><em>Por: <strong class=skuBestPrice>R$ 99,90</strong></em>"
        "<em>ou 3x de <strong class=skuBestInstallmentValue>R$ 33,30</strong></em>"
        "<a class=buy-button href=/checkout/cart/add>Comprar</a>",
        (99.9, "0451", "InStock"),
    ),
    "Salesforce": (
        "<div class=product-number>Item No. <span>25686571M</span></div><div class=price>"
        "<span class=price-standard>£60.00</span><span class=price-sales>£45.00</span></div>"
        "<button>Notify me when available</button>",
        (45, "25686571M", "OutOfStock"),
    ),
    "Shopify": (
        f'{PRICE}{BUY}<script>var meta = {{"product":{{"id":1,"variants":[{{"sku":"BL-9"}}]}}}}'
        "</script>",
        (24, "BL-9", "InStock"),
    ),
    "Shopify's badge": (
        "<div class=price>$24 <span class=price__badge-sold-out>Sold out</span></div><p>SKU: B9",
        (24, "B9", "InStock"),
    ),
    "Shoptet": (
        "<strong class=price-final>1 290 Kč</strong><span>1 066 Kč bez DPH</span>"
        "<button>Do košíku</button><table><tr><th>Katalogové číslo:<td>204/B</table>",
        (1290, "204/B", "InStock"),
    ),
    "Ticimax": (
        "<span class=productcode>(LMB-204)</span><span class=spanFiyat>1.249,90 TL</span>"
        "<input type=button value='SEPETE EKLE'>",
        (1249.9, "LMB-204", "InStock"),
    ),
    "Cafe24": (
        "<table><tr><th>판매가<td><strong id=span_product_price_text>24,000원</strong>"
        "<tr><th>상품코드<td>P0000BCD</table><a href=#none>장바구니</a>",
        (24000, "P0000BCD", "InStock"),
    ),
    "EC-CUBE": (
        "<div class=ec-price><span>￥2,640</span><span>税込</span></div>"
        "<div>商品コード： <span>lamp-01</span></div>"
        "<button disabled>ただいま品切れ中です。</button>",
        (2640, "lamp-01", "OutOfStock"),
    ),
    "a row that states the stock": (
        f"{PRICE}<p>Availability: <b>Out Of Stock</b><p>Order code: 77-812</p>{BUY}",
        (24, "77-812", "OutOfStock"),
    ),
    "a service that is unavailable": (
        f"{PRICE}<p>Click & collect is currently unavailable<p>Brand: Lux SKU: A-77",
        (24, "A-77", "InStock"),
    ),
    "a button that is an input": (
        f"{PRICE}<input type=submit value='Sold out' disabled><p>(Cód. Item 1501234)",
        (24, "1501234", "OutOfStock"),
    ),
    "tax, in an unknown language": (
        "<p class=price>36,53 €<p>Abc: <b class=price>44,57 €</b>",
        (44.57, None, "InStock"),
    ),
    "a members' price": (
        f"<p class=price><i>Club price</i> <b>$19</b><p class=price><i>Price</i> $24</p>{BUY}",
        (24, None, "InStock"),
    ),
    "an auction": (
        "<p>Estimate: $400 - $600<p>Current bid: <b>$150</b><button>Place bid</button>",
        (150, None, "InStock"),
    ),
    "a classified ad": (
        "<h3>12 500 грн.</h3><p>Hardly used.<p>Номер объявления: 68041234",
        (12500, "68041234", "InStock"),
    ),
}


@pytest.mark.parametrize("name", PLATFORMS)
def test_a_platform(name):
    body, wanted = PLATFORMS[name]
    (record,) = records(page(body))
    assert (record["price"]["amount"], record["sku"], record["availability"]) == wanted


@pytest.mark.parametrize(
    ("body", "path", "sku"),
    [
        ("", "lamps/513-brass-lamp.html", "513"),
        ("", "brass-lamp-p-88.html", "88"),
        ("", "product/4711/brass-lamp", "4711"),
        ("<span>002.937.72</span>", "lamp-00293772/", "002.937.72"),
        ("<p>ASIN \u200f : \u200e B0D1XD1ZV3", "lamp", "B0D1XD1ZV3"),
        ("<span>1044/320</span>", "lamp-p01044320.html", "1044/320"),
        ("", "lamp/GX5591.html", "GX5591"),
        ("", "lamp-w712550a.html", "w712550a"),
        ("", "p/lamp/123456?id=987654321", "123456"),
        ("<input type=hidden name=product_id value=4521>", "lamp/4521", "4521"),
        ("", "lamp/4521", None),
        (f"<p>{'It is made of brass. ' * 6}Product code: 77812.", "lamp", "77812"),
        ("<p>SKU: N/A", "lamp", None),
        ("<p>SKU:<p>Quantity", "lamp", None),
        ("<p>SKU: AB12 Category: Lamps", "lamp", "AB12"),
        ("<p itemprop=sku>Art.-Nr. 5512", "lamp", "5512"),
        ('<script>a = [{"sku": "A-1"}, {"sku": "B-2"}]</script>', "lamp", None),
        (jsonld([offer(24, sku="LAMP7-S"), offer(24, sku="LAMP7-M")]), "lamp", "LAMP7-S"),
    ],
)
def test_the_sku(body, path, sku):
    assert records(page(PRICE + BUY + body), f"http://shop.test/{path}")[0]["sku"] == sku


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        ("<span>1 299</span><i class=icon-rub></i>", 1299),
        ("<span>19</span><sup>99</sup>", 19.99),
        ("12 €<sup>99</sup> TTC", 12.99),
        ("<span>1.299</span><span>,-</span>", 1299),
        ("<span>12</span><span>99</span><span>zł</span>", 12.99),
    ],
)
def test_a_price_whose_sign_or_point_is_drawn(written, amount):
    (record,) = records(page(f"<div class=price>{written}</div>{BUY}", lang="pl"))
    assert record["price"]["amount"] == amount

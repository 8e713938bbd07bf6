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
    "Shopware 6": (
        "<div class=product-detail-price-container><p class='product-detail-price with-list-price'>"
        "19,99&nbsp;€*</p><span class=product-detail-list-price-wrapper><span class=list-price-"
        "badge>%</span><span class=list-price-price>29,99&nbsp;€*</span><span>(33.34% gespart)"
        "</span></span><span class=product-detail-list-price-wrapper><span class=regulation-price>"
        "vorher 17,99&nbsp;€*</span></span></div><p class='delivery-information delivery-soldout'>"
        "Nicht mehr verfügbar</p><span class=product-detail-ordernumber-label>Produktnummer:</span>"
        "<span class=product-detail-ordernumber>SWDEMO10007.1</span>",
        (19.99, "SWDEMO10007.1", "OutOfStock"),
    ),
    "Hybris": (
        "<div class=name><span class=sku>ID</span><span class=code>1934793</span></div>"
        "<p class=price>¥8,480</p><div class=stock-wrapper>94&nbsp;In Stock</div>"
        "<button id=addToCartButton class='btn js-add-to-cart'>Add to cart</button>",
        (8480, "1934793", "InStock"),
    ),
    "Wix": (
        "<div data-hook=sku>SKU: 364215376135191</div><div data-hook=product-prices-wrapper>"
        "<div><span data-hook=formatted-secondary-price>$100.00</span><span data-hook=sr-formatted-"
        "secondary-price>Regular Price</span></div><div><span data-hook=formatted-primary-price>"
        "$95.00</span><span data-hook=sr-formatted-primary-price>Sale Price</span></div></div>"
        "<button data-hook=add-to-cart disabled><span>Out of Stock</span></button>",
        (95, "364215376135191", "OutOfStock"),
    ),
    "Squarespace": (
        "<div class=product-price><span class=v6-visually-hidden>Sale Price:</span>$24.00 "
        "<span class=v6-visually-hidden>Original Price:</span><span class=original-price>$30.00"
        "</span></div><div class='product-mark sale'>sale</div><div class=sqs-add-to-cart-button"
        " role=button><div>Add To Cart</div></div>",
        (24, None, "InStock"),
    ),
    "VTEX IO": (
        "<span class=vtex-product-identifier-0-x-product-identifier><span>Referência</span><span>: "
        "</span><span>LM2040</span></span><span class=vtex-product-price-1-x-listPrice><span><span>"
        "R$</span><span>&nbsp;</span><span>1</span><span>.</span><span>499</span><span>,</span>"
        "<span>00</span></span></span><span class=vtex-product-price-1-x-sellingPrice><span><span>"
        "R$</span><span>1</span><span>.</span><span>299</span><span>,</span><span>90</span></span>"
        "</span><span class=vtex-product-price-1-x-installments>Em até <span>10</span>x <span>"
        "R$ 129,99</span></span><button><div><span>Adicionar ao carrinho</span></div></button>",
        (1299.9, "LM2040", "InStock"),
    ),
    "Salesforce's newer storefront": (
        "<div class=product-number>Item No. <span class=product-id>701644259280M</span></div>"
        "<div class=price><span><del><span class='strike-through list'><span class=value content="
        "69.00><span class=sr-only>Price reduced from</span>$69.00<span class=sr-only>to</span>"
        "</span></span></del><span class=sales><span class=value content=47.99>$47.99</span></span>"
        "</span></div><div class=availability><span>Availability:</span><ul><li><div>Select Styles"
        " for Availability</div></ul></div><button class=add-to-cart disabled>Add to Cart</button>",
        (47.99, "701644259280M", "InStock"),
    ),
    "BigCommerce": (
        "<div class='price-section rrp-price--withoutTax'>MSRP: <span class='price price--rrp'>"
        "$49.00</span></div><div class=price-section style='display: none;'>Was: <span></span>"
        "</div><div class=price-section><span class=price-label style='display: none;'></span>"
        "<span class=price-now-label>Now:</span><span class='price price--withoutTax'>$34.95"
        "</span></div><div class=price-section--saving><span>(You save</span><span class=price>"
        "$14.05</span><span>)</span></div><dl><dt class=sku-label>SKU:<dd data-product-sku>OCG<dt"
        " style='display: none;'>UPC:<dd><dt>Shipping:<dd>$5.00 (Fixed Shipping Cost)</dl><div"
        " class=alertBox style='display:none'>Out of stock</div><input type=submit value='Add to"
        " Cart'>",
        (34.95, "OCG", "InStock"),
    ),
    "Magento 2 with sizes": (
        "<div class=price-box><span class=normal-price><span class=price-label>As low as</span>"
        "<span data-price-type=finalPrice><span class=price>$52.00</span></span></span></div><div"
        " class='stock available'><span>In stock</span></div><div class='product attribute sku'>"
        "<strong>SKU</strong><div class=value>MH01</div></div><button class='action tocart'>"
        "<span>Add to Cart</span></button>",
        (52, "MH01", "InStock"),
    ),
    "WooCommerce with sizes": (
        "<p class=price><span class=amount><bdi><span>£</span>15.00</bdi></span> <span aria-hidden="
        "true>–</span> <span class=amount><bdi><span>£</span>20.00</bdi></span><span class=screen-"
        "reader-text>Price range: £15.00 through £20.00</span></p><button class='single_add_to_"
        "cart_button disabled'>Add to basket</button><span class=sku_wrapper>SKU: <span class=sku>"
        "woo-vneck-tee</span></span><span class=posted_in>Category: <a href=/c>Lamps</a></span>",
        (15, "woo-vneck-tee", "InStock"),
    ),
    "Shopify's Dawn": (
        "<div class='price price--large price--sold-out'><div class=price__regular><span class="
        "visually-hidden>Regular price</span><span class=price-item>Rs. 1,499.00</span></div>"
        "<small class='unit-price hidden'><span>Unit price</span>/ per</small><span class='badge"
        " price__badge-sale'>Sale</span><span class='badge price__badge-sold-out'>Sold out</span>"
        "</div><form action=/cart/add><button type=submit name=add disabled>Sold out</button>"
        "</form><p class=product__sku><span class=visually-hidden>SKU:</span>BL09",
        (1499, "BL09", "OutOfStock"),
    ),
    "JTL": (
        "<li class=product-sku><strong>Artikelnummer:</strong><span>10-204</span></li><div class="
        "price_wrapper><div class='price h1 special-price'><span>8,90 €</span></div><div class="
        "base-price><span>17,80 € pro 1 kg</span></div><div class=vat_info>inkl. 7% USt., zzgl. <a"
        " href=/versand>Versand</a></div><div class=old-price>Alter Preis: 9,90 €</div></div><span"
        " class='status status-0'>Momentan nicht verfügbar</span>",
        (8.9, "10-204", "OutOfStock"),
    ),
    "Shoper": (
        "<div class=availability><span>Dostępność:</span><span>brak towaru</span></div><div class="
        "delivery><span>Dostawa:</span><span class=lowest-cost>od 12,99 zł</span></div><div class="
        "price><span>Cena:</span><em class=main-price>89,00 zł</em><del class=none></del></div>"
        "<div class=code><em>Kod produktu:</em><span>5A2F-913B1</span></div>",
        (89, "5A2F-913B1", "OutOfStock"),
    ),
    "Tiendanube": (
        "<div id=compare_price_display>$15.990,00</div><div id=price_display>$12.792,00</div><div>"
        "<span>3</span> cuotas sin interés de <span>$4.264,00</span></div><input type=submit"
        " class='js-addtocart nostock' value='Sin stock' disabled>",
        (12792, None, "OutOfStock"),
    ),
    "CS-Cart": (
        "<span class=ty-list-price><span class=ty-strike><span>3 200</span>&nbsp;<span>"
        "Р</span></span></span><span class=ty-price><span class=ty-price-num>2 490</span>&nbsp;"
        "<span class=ty-price-num><span class=ty-rub>Р</span></span></span><label>КОД:</label>"
        "<span>F0163K9</span><label>Доступность:</label><span>В наличии</span>",
        (2490, "F0163K9", "InStock"),
    ),
    "Odoo": (
        "<div class=product_price><span class='oe_default_price d-none'>$ <span>0.00</span></span>"
        "<b class=oe_price>$&nbsp;<span class=oe_currency_value>750.00</span></b></div><a id="
        "add_to_cart role=button href=#><i></i> ADD TO CART</a><p>30-day money-back guarantee",
        (750, None, "InStock"),
    ),
    "nopCommerce": (
        "<div class=stock><span>Availability:</span>"
        "<span>In stock</span></div><div class=sku><span>"
        "SKU:</span><span>AP_MBP_13</span></div><div class=product-price><span>$1,800.00</span>"
        "</div><div>This product has a minimum quantity of 2</div><button>Add to cart</button>",
        (1800, "AP_MBP_13", "InStock"),
    ),
    "osCommerce": (
        "<td class=pageHeading><s>$39.99</s> <span class=productSpecialPrice>$30.00</span></td>"
        "<span class=smallText>[DVD-BLDRNDC]</span><input type=hidden name=products_id value=9>"
        "<input type=image src=button_in_cart.gif alt='Add to Cart'>",
        (30, None, "InStock"),
    ),
    "MakeShop": (
        "<table><tr><th>型番<td>LM-204<tr><th>定価<td>5,500円(税込)<tr><th>販売価格"
        "<td>3,600円(税込3,960円)<tr><th>在庫状況<td>残り3個</table>"
        "<input type=image alt=カートに入れる>",
        (3960, "LM-204", "InStock"),
    ),
    "Haravan": (
        "<span id=pro_sku><strong>SKU:</strong> DEN-204</span><div class=product-price><span class="
        "pro-sale>-20%</span><span class=pro-price>400,000₫</span><del>500,000₫</del></div>"
        "<button id=add-to-cart>Thêm vào giỏ</button>",
        (400000, "DEN-204", "InStock"),
    ),
    "Salla": (
        "<h4 class=total-price>149 ر.س</h4><span class=before-price>199 ر.س</span><div><span>رقم"
        " الموديل</span><span>LM204</span></div><button disabled>نفدت الكمية</button>",
        (149, "LM204", "OutOfStock"),
    ),
    "utility classes and state in a script": (
        "<div class='flex gap-2'><span class='text-2xl font-bold'>kr 1 299,00</span><span class="
        "'text-gray-400 line-through'>kr 1 799,00</span></div><button class='disabled:opacity-50'>"
        'Legg i handlekurv</button><script id=__NEXT_DATA__ type=application/json>{"props":'
        '{"product":{"id":"UHJvZHVjdDo3Mg==","name":"Brass lamp","media":[{"id":"1","alt":""}],'
        '"variants":[{"sku":"818223582","name":"S"}]}}}</script>',
        (1299, "818223582", "InStock"),
    ),
    "a price for the eye and one for screen readers": (
        "<span class=savingsPercentage>-17%</span><span class=priceToPay><span class=a-offscreen>"
        "$24.99</span><span aria-hidden=true><span>$</span><span>24<span>.</span></span><span>99"
        "</span></span></span><span>List Price: <span data-a-strike=true><span>$29.99</span></span>"
        "</span><p>FREE delivery on orders over $35<p>Only 3 left in stock - order soon.<p>"
        "<input type=submit id=add-to-cart-button value='Add to Cart'><p>New (4) from $22.10",
        (24.99, None, "InStock"),
    ),
    "prices for each quantity": (
        "<table><tr><th>Quantity<th>Price<tr><td>1 - 9<td class=price>€4.20<tr><td>10 - 99"
        "<td class=price>€3.90<tr><td>100+<td class=price>€3.50</table>"
        f"<p>Lux Stock No.: 123-4567</p>{BUY}",
        (4.2, "123-4567", "InStock"),
    ),
    "a used car": (
        "<p>2016 · 84.000 km<p class=price>12.490 €<p>ab 139 € mtl.<p>Inserat-Nr. 31204488",
        (12490, "31204488", "InStock"),
    ),
    "a deal": (
        "<p><span>Value</span><span>£80</span><p><span>Discount</span><span>64%</span><p><span>"
        "You save</span><span>£51</span><p><b>£29</b><p><a href=/buy class=btn>Buy now</a>",
        (29, None, "InStock"),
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

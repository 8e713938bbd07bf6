"""`auto: product` picks the price among the other amounts that shops put around it."""

import pytest

from tests.auto.test_product import BUY, amounts, jsonld, offer, page, records

# In which no word is known, and no class means anything.
BY_FIGURES = [
    ("<p><i>40,00 €</i> <b>30,00 €</b><p>Abc <u>10,00 €</u>", 30, 40),
    ("<p><u>10,00 €</u><p>Abc<p><i>40,00 €</i><p>Def<p><b>30,00 €</b>", 30, 40),
    ("<p><u>60,00 €</u><p>-60%<p>Abc<p><i>100,00 €</i><p><b>40,00 €</b>", 40, 100),
    ("<p><i>12</i> abc <b>R$ 10,00</b><p><b>R$ 120,00</b>", 120, None),
    ("<p><b>120,00 €</b><p>Abc 3 def <b>40,00 €</b>", 120, None),
    ("<p><b>6,00 €</b><p>12,00 € / abc", 6, None),
    ("<p><b>6,00 €</b> <i>(1 l = 3,00 €)</i>", 6, None),
    ("<p><b>$20</b> – <b>$35</b>", 20, None),
    ("<p><b>$20</b> <i>to</i> <b>$35</b>", 20, None),
    ("<p><b>40.00€</b><p>Abc def: <b>32.79€</b>", 40, None),
    ("<p><b>173</b><sup>34</sup> <i>Lei</i><p>Abc<p>def <b>14</b><sup>44</sup> Lei", 173.34, None),
    ("<p><i>$</i><i>40</i><i>.</i><i>00</i><p><i>$</i><i>30</i><i>.</i><i>00</i>", 30, 40),
    ("<p>Abc def ghi £585<p class=price><i>£</i><i>675</i>", 675, None),
]
BY_WORDS = [
    (
        "<p class=price>79,99 zł<p>Najniższa cena z 30 dni przed obniżką: <b>69,99 zł</b>",
        79.99,
        None,
    ),
    ("<p>Niedrigster Preis der letzten 30 Tage: <b class=price>19,99 €</b><p>24,99 €", 24.99, None),
    ("<p>De: <i>R$ 120,00</i><p>Por: <i>R$ 99,90</i><p>R$ 94,90 no Pix", 99.9, 120),
    ("<p>Prix normal <i class=price>40,00 €</i><p>Prix Spécial <i class=price>30,00 €</i>", 30, 40),
    ("<p>Normalpris 499 kr.<p class=pris>399 kr.<p>Spar 100 kr.", 399, 499),
    ("<p>Ord. pris <i>499 kr</i><p>Du sparar <i>100 kr</i><p><b>399 kr</b>", 399, 499),
    ("<p>M.R.P.: <i>₹ 1,999</i><p>Deal price: <i>₹ 799</i><p>EMI starts at ₹ 39", 799, 1999),
    (
        "<dl><dt>メーカー希望小売価格<dd>5,000円<dt>販売価格<dd>3,980円<dt>送料<dd>550円</dl>",
        3980,
        5000,
    ),
    ("<dl><dt>소비자가<dd>30,000원<dt>판매가<dd>24,000원<dt>적립금<dd>240원</dl>", 24000, 30000),
    ("<dl><dt>市场价<dd>¥199.00<dt>促销价<dd>¥99.00<dt>运费<dd>¥8.00</dl>", 99, 199),
    ("<p>Piyasa fiyatı: <b>300,00 TL</b><p>Fiyat: <b>240,00 TL</b><p>Havale: 232,80 TL", 240, 300),
    ("<p>Giá niêm yết: <b>300.000₫</b><p>Tiết kiệm: <b>50.000₫</b><p>250.000₫", 250000, 300000),
    ("<p>от <b class=price>415 ₽</b> в месяц<p class=price>4 990 ₽", 4990, None),
    ("<p>Rate lunare<p>de la <b class=price>14,44 Lei</b><p class=price>173,34 Lei", 173.34, None),
    ("<p>Prezzo di copertina <i>€ 18,00</i><p>Sconto <i>€ 0,90</i><p>€ 17,10", 17.1, 18),
    ("<p>Estimate <i>$300</i> - <i>$500</i><p><b>$200</b><p>2 bids", 200, None),
    ("<p class=price>24,00 €<p>zzgl. <b class=price>4,95 €</b> Versand", 24, None),
    ("<p class=price>$24.00<p><b class=price>$21.60</b> with code SPRING", 24, None),
    ("<p><s>$79</s> <b>$63.20</b> with code SPRING", 63.2, 79),
    ("<p>List price: <b>$18.99</b>", 18.99, None),
    ("<p>From $1,299.99 before trade-in", 1299.99, None),
    ("<p class=price><i>Sale:</i> £114.90 <b>£94.90</b>", 94.9, 114.9),
    ("<p class=price>٢٤٫٥٠ ر.س", 24.5, None),
    ("<p class=price>CHF 1’299.–", 1299, None),
    ("<p class=price><i>EUR</i> <i>24</i><i>,</i><i>95</i>", 24.95, None),
    ("<p class=price><i>1</i><i>2</i><i>9</i><i>,</i><i>9</i><i>5</i> €", 129.95, None),
    ("<p class=price><i>12</i><i>490</i><i>₽</i>", 12490, None),
    ("<p class=price><i>R$</i><i>1</i><i>.</i><i>299</i><i>,</i><i>90</i>", 1299.9, None),
    ("<p class=price><i>$</i><i>24<u>.</u></i><i>99</i>", 24.99, None),
    ("<p class=price><i>199.</i><sup>–</sup>", 199, None),
    ("<p class=price>$24 <del>$30</del></p>", 24, 30),
    ("<p><b>$ 4.499</b><p>12 cuotas sin interés de $ 374,92", 4499, None),
    ("<p class=price>€ 1.250", 1250, None),
    ("<p class=price>$4.499", None, None),
    ("<p class=price>1.250 KD", 1.25, None),
    ("<p class=price>400 kr<p class=price>500 kr inkl. moms", 500, None),
    (
        "<p>販売価格(税別)<b class=price>￥899</b><p>販売価格(税込)<b class=price>￥989</b>",
        989,
        None,
    ),
    (
        "<p class=price-original>R$ 499,90<p><b class=price>R$ 299,00</b> no Pix"
        "<p>ou R$ 332,22 em 6x de R$ 55,37 sem juros no cartão de crédito",
        332.22,
        499.9,
    ),
    ("<p class=price>2 for $30<p class=price>$18.00", 18, None),
]
BY_NAMES = [
    ("<p class=streichpreis>40,00 €<p>Abc<p>Def<p class=preis>30,00 €", 30, 40),
    ("<p class=preco-de>R$ 40,00<p>Abc<p>Def<p class=preco-por>R$ 30,00", 30, 40),
    ("<p class=stara-cena>400 Kč<p>Abc<p>Def<p class=cena>300 Kč", 300, 400),
    ("<p class='price price--rrp' style='display: none'>$50<p class=price--non-sale>$40"
     "<p class='price price--withoutTax'>$30<p class=price--saving>$10", 30, 40),
    ("<div class=price__regular><i class=price-item--regular>$30.00</i></div>"
     "<div class=price__sale><s class=price-item--regular>$40.00</s>"
     "<i class=price-item--sale>$30.00</i></div><small class=unit-price>$3.00</small>", 30, 40),
    ("<p class=price>$24<li><label><input type=checkbox> Shade <b class=price>$5</b></label>",
     24, None),
    ("<label><input type=checkbox> Gift wrap <b class=price>$5</b></label><p class=price>$24",
     24, None),
    ("<label><input type=radio name=a> Small <b class=price>$20</b></label>"
     "<label><input type=radio name=a checked> Large <b class=price>$24</b></label>", 24, None),
    ("<p class=price-excluding-tax>£100.00<p class=price-including-tax>£120.00", 120, None),
    ("<p class=price>$24<table class=tier-prices><tr><td>10+<td class=price>$20</table>", 24, None),
    ("<p><i class=price-old-live>40.00€</i><p class=price-tax-live>36.53€", 40, None),
    ("<p class='price text-base'>$40<p>Shade<p>Linen<p class=price>$15", 40, None),
    ("<div class=price-review><p class=price>$40</div>", 40, None),
    ("<p class='price font-bold'>$40<p class='price price--member'>$30", 40, None),
]  # fmt: skip


@pytest.mark.parametrize(("body", "price", "old"), BY_FIGURES + BY_WORDS + BY_NAMES)
def test_among_shown_amounts(body, price, old):
    assert amounts(page(f"<div>{body}</div>{BUY}<p>SKU: A-1", lang="")) == (price, old)


@pytest.mark.parametrize(
    ("offers", "body", "price"),
    [
        # Markup in cents, in another currency, before tax, before a sale, and of the cheapest size.
        (offer(2400), "<p>$24.00", 24),
        (offer("99.00", "AED"), "<p>€24.00", 24),
        (offer("20.00", "EUR"), "<p>24,20 €<p>Abc 20,00 €", 24.2),
        (offer(130), "<p><i>$98.00</i><i>$130.00</i>", 98),
        ([offer(n) for n in (9, 24, 30)], "<p>$24", 24),
        (offer(28), "<p>Text" * 20 + "<p>$24<p>28 reviews" + "<p>Text" * 50, 24),
        # The page's own price may be waiting for a script.
        (offer(240), "<p>Text" * 20 + "<p>$5" + "<p>Text" * 50, 240),
        # Markup that writes a thousands point.
        (offer("4.499", "ARS"), "<p>$4.499", 4499),
        (offer("1.299", "EUR"), "<p>1.299,00 €", 1299),
        (offer("1,299.00"), "", 1299),
        (offer("23.999999"), "<p>$24.00", 24),
        (offer("65.833332", "EUR"), "", 65.83),
        ([offer(30, availability="OutOfStock"), offer(24, availability="InStock")], "", 24),
        ({"@type": "Offer", "Price": "24.00", "PriceCurrency": "USD"}, "", 24),
        (offer(24), "<p>Abc<p class=price>$24.00<p class=price>$2.00", 24),
    ],
)
def test_against_markup(offers, body, price):
    assert amounts(page(body + BUY, jsonld(offers)))[0] == price


@pytest.mark.parametrize(
    "body",
    [
        "<div data-product-price=24.00><p>$5.00<p>Abc<p>Def<p>Ghi<p>$24.00</div>",
        "<input type=hidden name=price value=24.00><p>$5.00<p>Abc<p>Def<p>Ghi<p>$24.00",
    ],
)
def test_a_price_in_an_attribute(body):
    assert amounts(page(f"{body}{BUY}<p>SKU: A-1"))[0] == 24


@pytest.mark.parametrize(
    "other",
    [
        "<div class=x><a href=/p/{0}>Hook {0}</a><b class=price>${0}.00</b></div>",
        "<a class=x href=/p/{0}><i>Hook {0}</i><b class=price>${0}.00</b></a>",
        "<div class=x><img src=a.jpg><a href=/p/{0}>Hook</a><b class=price>${0}</b>"
        + BUY
        + "</div>",
    ],
)
def test_a_product_with_no_price_does_not_take_a_neighbours(other):
    others = "".join(map(other.format, (5, 6, 7)))
    html = page(f"<p>Sold out<p>SKU: A-1</p><section>{others}</section>", jsonld())
    (record,) = records(html, "http://shop.test/products/lamp")
    assert (record["price"], record["availability"]) == (None, "OutOfStock")


EXTRA = "<div><p>Abc def<p class=price>29,00 €</div>"


def price_of(body, head=""):
    html = page(f"<p>SKU: A-1</p>{body}", head)
    price = records(html, "http://shop.test/products/lamp")[0]["price"]
    return price and price["amount"]


@pytest.mark.parametrize(
    "body",
    [
        f"<p>Preis auf Anfrage</p>{EXTRA}",
        f"<p>Prezzo su richiesta</p>{EXTRA}",
        f"<p>Цена по запросу</p>{EXTRA}",
        f"<p>登录查看价格</p>{EXTRA}{BUY}",
        f"<p><a href=/login>Log in to see the price</a></p>{EXTRA}{BUY}",
        f"<p>Esgotado</p><h3>Produtos relacionados</h3>{EXTRA}",
        "<p>Esaurito<p>Consegna al piano <b class=price>19,99 €</b>",
        "<div class=price>Abc def ghi</div><p>Abc<p>Def<p><b>25,00 €</b>",
        f"<div><a href=/p/2>Brass floor lamp</a><b class=price>$90</b>{BUY}</div>",
        f"<div><p>Abc</p><a href=/p/2>Brass floor lamp</a><b class=price>$90</b>{BUY}</div>",
        "<p>Распродан</p><div><p>Установка<p class=price>2 490 ₽</p><button>Abc</button></div>",
        f"<div><h3>Altri venditori</h3><p>Rossi<p class=price>14,00 €</p>{BUY}</div>",
        "<p>Uitverkocht<p>Abc<p>Def<p>Ghi<p><b>25,00 €</b>",
        "<p>Tükendi<p><b>300 TL</b> üzeri kargo bedava",
        f"<p>Members get an estimated <b class=price>$9.99</b></p>{BUY}",
        f"{BUY}{'<p>Text' * 20}</p>{EXTRA}",
        f"<p>Add to cart to see price</p>{BUY}{EXTRA}",
        f"<a href=/q>Request a quote</a>{EXTRA}{BUY}",
        "<p>Aufstellservice nur 249 €",
        "<p>Claim up to £150 when you buy before May",
        "<p>Épuisé</p><div><b>3,90 €</b><i>en point relais</i></div>",
        "<p>Agotado</p><div><i>Instalación</i><b class=price>59 €</b><a href=#>Abc</a></div>",
        "<p>품절<dl><dt>설치비<dd>30,000원</dl>",
        f"<p>Sold out</p><div><h4>Abc</h4><p class=price>From $25</p>{BUY}</div>",
        "<p>Ausverkauft<p>Abc: <a href=/p/2>Nova 400</a> <b class=price>329,00 €</b>",
        "<div><a href=/p/2><img src=a.jpg></a><a href=/p/2>Tall steel hook</a>"
        f"<b class=price>$9</b>{BUY}</div>",
        # A script has yet to write the price.
        f"<div class=product-price></div><p>Abc<p>Def<p>$5.95</p>{BUY}",
    ],
)
def test_a_page_with_no_price_of_its_own_gives_none(body):
    assert price_of(body) is None


def test_a_price_that_is_withheld_is_not_taken_from_the_markup():
    assert price_of("<p>Price on request", jsonld(offer(1))) is None


@pytest.mark.parametrize(
    "body",
    [
        "<p class=price>$24<p>Over 100 pieces: call for price",
        "<p hidden>Price on request<p>Abc<p>Def<p class=price>$24",
        "<p>Log in to see your price<p>Abc<p>Def<p class=price>$24",
        "<p>Sold out<p>Abc<p>Def<p class=price>$24",
        "<p>Sold out<p>Our lowest price <b>$24</b>",
        "<p>Estimate <!-- -->$300<p>Abc<p>Def<p>$24",
        f"<h2>Accessories</h2>{EXTRA}<p class=price>$24",
        "<p>$24</p><a href=/q>Request a quote</a>",
        "<p>Sold out</p><div><h4>Our price</h4><p>$24</div>",
        "<p>Tickets from $24",
        f"{BUY}<div><p>Brass lamp<p>Ready to ship<p>$24</div>",
        "<a href=/q>Request a price match</a><p>Abc<p class=price>$24",
        "<a href=/q>Request a quote</a>" + jsonld(offer(24)),
        "<p>Now only $24",
        f"<div><i>One-time purchase</i><i>$24</i></div>{BUY}",
        "<div class=price></div><p>Abc<p>Def<p class=price>$24",
        f"<p class=promo>Ricevi 10 € di caffè in omaggio<p>24 €</p>{BUY}",
        "<div><i>Precio socio</i><b>20 €</b></div><div><i>Precio</i><b>24 €</b></div>",
        "<div><i>With trade-in</i><b>$9</b></div><div><i>Full price</i><b>$24</b></div>"
        "<div><i>Monthly</i><b>$3/mo.</b></div>",
        f"<table><tr><td>bis 9<td>24,00 €<tr><td>ab 10<td>21,00 €</table>{BUY}",
        "<p class=price>de R$ 150,00<p class=price>por R$ 24,00",
        "<p class=price>de 24 € à 30 €",
        "<p><b>3 ₽</b><i> × 12 мес</i><p>24 ₽",
        "<p class=price>24<sup>-</sup>",
        "<div class=price-container><b>24</b></div>",
    ],
)
def test_words_about_other_prices_leave_the_price(body):
    assert price_of(body) == 24


def test_a_price_above_the_heading_is_kept_when_a_notice_takes_the_buttons_place():
    above = "<p>$24<p>Abc<p>Def</p>"
    html = page("<p>SKU: A-1<p>Sold out", before=above)
    assert records(html, "http://shop.test/products/lamp")[0]["price"]["amount"] == 24


@pytest.mark.parametrize(
    "body",
    [
        "Our low price: <span>$1,149</span><sup>95</sup>",
        "Unser Preis: <span>1.149</span><sup>95</sup> €",
        "<b>Our low price:</b> $<span>1149</span><span class=cents>95</span>",
    ],
)
def test_cents_that_share_their_line_with_a_label_are_kept(body):
    assert price_of(f"<p class=price>{body}</p>{BUY}") == 1149.95

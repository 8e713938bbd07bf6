"""`auto: product` tells a product that is sold out from a page that only has the words for it."""

import pytest

from tests.auto.test_product import BUY, jsonld, offer, page, records

IN_STOCK = jsonld(offer(24, availability="https://schema.org/InStock"))
OFF = "<button disabled>Add to cart</button>"


def state_of(body, head=""):
    html = page(f"<p class=price>$24</p>{body}<p>SKU: A-1", head)
    return records(html, "http://shop.test/products/lamp")[0]["availability"]


@pytest.mark.parametrize(
    ("body", "head"),
    [
        # Many templates write InStock whatever the stock.
        ("<p>This product is no longer available.", IN_STOCK),
        ("<p>Availability: <b>Out of stock</b></p>" + BUY, IN_STOCK),
        ("<b id=product-availability><i class=product-unavailable></i>Abc</b>" + OFF, IN_STOCK),
        ("<p class=out-of-stock>Abc def", ""),
        ("<button class=btn-soldout disabled>Abc def</button>", ""),
        ("<p>This item is currently sold out online. Have a look at the rest of our lamps,"
         " or sign up to hear when it is back.", ""),
        ("<p>Sold out</p>" + "<p>Text" * 130 + "<p>Shade</p>" + BUY, ""),
        ("<p>Sold out</p>" + "<p>Text" * 30 + "<p>Shade<p>$5</p>" + BUY, ""),
        ("<div class=product-options>" + "<p>Text" * 8 + "<p>Sold out</div>", ""),
        ("<p>Benachrichtigen Sie mich, sobald der Artikel lieferbar ist.", ""),
        ("<p>Notify me when available</p><div style='display:none'>" + BUY + "</div>", ""),
        ("<p>Sold out</p><button class='btn btn--disabled'>Add to cart</button>", ""),
        ("<p>暂时缺货</p><a class='btn btn-disable'>加入购物车</a>", ""),
        # The buy button is not this product's, or only repeats the one that is gone.
        ("<p>Uitverkocht</p><div class=sticky-bar>" + BUY + "</div>", ""),
        ("<p>Agotado</p><div><p>Pantalla <b>$5</b></p>" + BUY + "</div>", IN_STOCK),
        ("<p>Ausverkauft<h3>Unsere Alternative</h3><div>Schirm" + BUY + "</div>", ""),
        ("<button disabled>Épuisé</button>" + "<p>Text" * 12 + "</p>" + BUY, ""),
        ("<button class=add-to-basket><b>Tükendi!</b></button>", ""),
        ("<div class=variation-add-to-cart><p>Esaurito</div>", IN_STOCK),
        ("<p>Text" * 60 + "<div class=add-to-cart><p>在庫切れ</div>", IN_STOCK),
        ("<p>Ausverkauft</p><button>Bestellung & Lieferung</button>", ""),
        ("<table><tr><th>価格<td>高<tr><th>色<td>金<tr><th>在庫<td>売り切れ</table>", ""),
        ("<button disabled>Stokta bulunmamaktadır</button>", ""),
        ("<p>Non è al momento disponibile", ""),
        ("<p>Agotado</p><button>Añadir a favoritos</button>", ""),
        ("<p>Stock: 0", ""),
        ("<p>Out of stock until June", ""),
        ("<p>Out-of-stock", ""),
        ("<p>Produsul nu mai face parte din ofertă", ""),
        ("<p>Este anuncio ya no está activo", ""),
        ("<p>Товар временно отсутствует", ""),
        ("<p>已售完", ""),
        ("<p>Στοκ: Εξαντλημένο", ""),
        ("<p>Uitverkocht!", ""),
        ("<p>Stoc: Indisponibil", ""),
        ("<p>Proizvod trenutno nije raspoloživ", ""),
        ("<p>Ikke på nettlager", ""),
        ("<p>Sold out, but try our stores", ""),
        ("<p>Dostępność: <b>brak</b>", ""),
        ("<p>Available: <b>0</b></p>" + OFF, ""),
        ("<ul><li>Brand: Lux<li>Availability: Out Of Stock</ul>" + BUY, ""),
        ("<form class=variations_form><p class=stock>Out of stock</form>", ""),
        ("<div class='transition-colors size-full'><p>Sold out</div>", ""),
        # These are only named as a buy button is.
        ("<button disabled>Sold out</button><a class=buy-button href=/c>Checkout</a>", IN_STOCK),
        ("<p>Out of stock</p><button class=btn-cart>Email me when available</button>", IN_STOCK),
        # No known words say so of the product itself.
        ("<button class=back-in-stock>Abc def</button>", ""),
        ("<select><option>Size<option>S - Sold out<option>M - Sold out</select>" + OFF, ""),
        ('<script>p = {"name": "Brass lamp", "inStock": false}</script>', ""),
        ("", jsonld(offer(24, availability="Out of Stock"))),
        ("", jsonld(offer(24, availability="http://schema.org/OutStock"))),
        ("", jsonld(offer(24, availability={"@id": "https://schema.org/OutOfStock"}))),
        ("", jsonld(offer(24), availability="OutOfStock")),
        ("", jsonld({"@type": "AggregateOffer", "availability": "SoldOut", "offers": [offer(24)]})),
    ],
)  # fmt: skip
def test_sold_out(body, head):
    assert state_of(body, head) == "OutOfStock"


@pytest.mark.parametrize(
    ("body", "head"),
    [
        ("<ul><li>S<li>M <i>Sold out</i><li>L</ul>", ""),
        ("<ul><li><button>S</button><li><button>M<i>Sold out</i></button></ul>" + OFF, IN_STOCK),
        ("<div><h3>Pickup</h3><button>Unavailable</button></div>", IN_STOCK),
        ("<div><b>Click & Collect</b><p>Not available</p></div>", ""),
        ("<p class=x>Out of stock</p><p class=y>In stock</p>", IN_STOCK),
        ("<p>Order now before it is sold out!", ""),
        ("<p>Almost sold out", ""),
        ("<p>Fast ausverkauft", ""),
        ("<p>Bientôt épuisé", ""),
        ("<p>Nicht verfügbar für Express-Versand", ""),
        ("<p>Hasta agotar existencias", ""),
        ("<p>Item is not available for international shipping", ""),
        ("<p>Select a size</p>" + OFF, ""),
        ("<p ng-show=gone class=ng-hide>Sold out", ""),
        ("<p x-show=gone x-cloak>Sold out", ""),
        ("<p v-if=gone>Sold out", ""),
        ("<div class='modal fade'><p>Sold out</div>", ""),
        ("<p class=out-of-stock></p>" + BUY, ""),
        ("<div class=review><p>It was sold out for weeks.</div>", ""),
        ("<button><i>Add to cart</i><i>Sold out</i></button>", ""),
        ("<button>Sold out</button>" + BUY, ""),
        ("<p>Sold out</p><form><p>Shipping: <b>$5</b></p>" + BUY + "</form>", ""),
        ("<div class=sticky><p>Sold out</p>" + BUY + "</div>", ""),
        ("<p>10 in stock", ""),
        ("<p>Sorry, not in stock at this store", ""),
        ("<p>Gift wrapping currently unavailable", IN_STOCK),
        ("<h3>What if it is out of stock?</h3>", ""),
        ("<p>Nu op voorraad", ""),
        ("<p>Sold out</p><button class='disabled:text-disabled'>Add to cart</button>", ""),
        (
            "<ul><li><a href=/b>Midnight blue</a><li><a href=/r>Brick red</a><i>Sold out</i></ul>",
            "",
        ),
        ("<select><option value=s>S<option value=m>M - Sold out</select>" + OFF, ""),
        ('<script>p = {"name": "Brass lamp", "sizes": [{"inStock": false}]}</script>', ""),
        ('<script>p = {"name": "Brass lamp", "inStock": false}</script>' + BUY, ""),
        ("<p>It has been sold 120 times", ""),
        ("<table><tr><td>Таймер<td>отсутствует</table>", ""),
        ("<p>Sold out</p>" + "<p>Text" * 30 + BUY, ""),
        ("<div class=sizes>" + "<div><i>M</i><i>Sold out</i></div>" * 4 + "</div>", ""),
    ],
)
def test_in_stock(body, head):
    assert state_of(body, head) == "InStock"


def test_the_class_of_the_products_box_says_that_it_is_sold_out():
    html = page("<p class=price>$24<p>SKU: A-1").replace("<main>", "<main class=outofstock>")
    assert records(html, "http://shop.test/products/lamp")[0]["availability"] == "OutOfStock"

"""The finder of prices that products, lists, clicks and learning share."""

import json
import random
import re
from html import escape

from fyke.steps.page import ParsedPage
from fyke_extractor.structure.prices.finder import price_under
from fyke_extractor.structure.prices.marks import former_selector
from fyke_extractor.structure.prices.reading import PriceReader
from tests.extractor import support
from tests.support.programs import public_data

FORMS = ("${:,.2f}", "£{:,.2f}", "{:,.2f} €", "R$ {:,.2f}", "{:,.2f} zł", "CHF {:,.2f}")
MARKS = ((",", "."), (",", "."), (".", ","), (".", ","), ("\u00a0", ","), ("’", "."))


def amount_in(html):
    page = ParsedPage(support.page(f"<div id=item>{html}</div>".encode(), charset="utf-8"))
    found = price_under(page.tree.select_one("#item"), PriceReader(page))
    return found and found.amount


def test_a_price_is_the_same_however_its_parts_are_wrapped():
    chance = random.Random(1)

    def written(amount, style):
        text = FORMS[style].format(amount).translate(dict(zip(b",.", MARKS[style], strict=True)))
        parts = filter(None, re.split(r"([\d\u00a0’]+)", text))
        return "".join(chance.choice(("{}", "<span>{}</span>")).format(each) for each in parts)

    for _ in range(400):
        style, amount = chance.randrange(len(FORMS)), round(10 ** chance.uniform(0, 4), 2)
        now = f"<b>{written(amount, style)}</b>"
        old = chance.choice(("", f"<del>{written(2 * amount, style)}</del>"))
        html = "<h3>Lamp 2</h3><p>" + " ".join(chance.sample((old, now), 2))
        assert amount_in(html) == amount, html


def test_a_number_in_a_name_is_no_part_of_the_price():
    assert amount_in("<h3>Lamp 2</h3><p><b>85</b> €") == 85


def test_a_box_that_is_named_for_the_price_and_more_holds_the_price():
    for name in ("product-price-and-shipping", "shipping_and_price", "product shipping-taxable"):
        assert amount_in(f"<div class='{name}'><span class=price>23,90 €</span></div>") == 23.9
    assert amount_in("<div class=shipping><span class=price>4,90 €</span></div>") is None


def test_an_amount_is_never_read_without_its_multiplier():
    wanted = {
        "Flat for ₹2.5 lakh": 250_000,
        "$1.2 million": 1_200_000,
        "価格 1万2800円": 12_800,
        "3,980万円": 39_800_000,
        "C$90k - 110k": None,
        "Sold for $1.2M": None,
        "$5 Kids": 5,
    }
    assert {text: amount_in(f"<p class=price>{text}") for text in wanted} == wanted


def test_no_mix_of_parts_breaks_the_finder():
    chance = random.Random(2)
    parts = "$ € 1 24 99 299 0 . , - – % / x kr ٢ ² &nbsp; <sup> </sup> <s> </s> <b> </b> <p>"
    parts = [*parts.split(), " ", "<i class=price>", "</i>", "<svg><title>5</title></svg>"]
    for _ in range(1500):
        amount = amount_in("".join(chance.choices(parts, k=chance.randrange(1, 14))))
        assert amount is None or amount > 0


def test_real_prices_are_not_misread():
    truth = json.loads((public_data("prices") / "truth.json").read_text())
    found = {text: amount_in(f"<p class=price>{escape(text)}") for text in truth}
    wrong = {t: amount for t, amount in found.items() if amount and amount != float(truth[t])}
    assert not wrong
    assert sum(map(bool, found.values())) > 0.9 * len(truth)


def test_the_selector_of_an_old_price():
    html = (
        "<style>.x{text-decoration:line-through}</style><del>$5</del><i class=preis-alt>5 €</i>"
        "<i class=x>$5</i><i class=note>UVP 5 €</i><i class=price>$4</i>"
        f"<i class=deep>{' ' * 9000}4 € each</i>"
    )
    elements = ParsedPage(support.page(html.encode(), charset="utf-8")).tree.select("body *")
    wanted = ["del", ".preis-alt", ".x", ".note:contains(UVP)", None, None]
    assert list(map(former_selector, elements)) == wanted

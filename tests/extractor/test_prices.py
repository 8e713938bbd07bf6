"""A price is read rightly, or it is a failure."""

import random
import zlib
from decimal import Decimal

import orjson
import pytest
from babel.numbers import format_currency, get_currency_precision

from fyke.steps.page import ParsedPage
from fyke.steps.values import node_of
from fyke_extractor.types.prices import find_prices, read_price
from tests.extractor.support import extract, page, values_of
from tests.support.programs import public_data


def price(html, lang="", locale="", steps="css #p:text", head=""):
    """(amount, currency), or else the failure's words."""
    field = {"steps": steps, "type": "price"}
    extraction = extract(
        f"<html lang='{lang}'>{head}<div id=p>{html}</div>",
        {"fields": {"x": field, "other": "const x"}},
        **({"locale": locale} if locale else {}),
    )
    value = values_of(extraction)[0]["x"]
    return (value["amount"], value["currency"]) if value else extraction.failures[0].detail


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("45.000 ₫", "", (45000, "VND")),
        ("45.000đ", "en", (45000, "VND")),
        ("Rp 45.000", "en", (45000, "IDR")),
        ("Rp45.000,-", "", (45000, "IDR")),
        ("1.299 €", "de", (1299, "EUR")),
        ("1,799 €", "de", (1.799, "EUR")),
        ("1.299 €", "fr-FR", (1299, "EUR")),
        ("45.000 €", "", (45000, "EUR")),
        ("€ 1.299,-", "", (1299, "EUR")),
        ("Rs.1,250", "", (1250, None)),
        ("$ 1.299.990", "", (1299990, None)),
        ("€1,299", "", (1299, "EUR")),
        ("$1,299", "", (1299, "USD")),
        ("$3.499", "en-US", (3.499, "USD")),
        ("$45.000", "es-CL", (45000, "CLP")),
        ("$45.000", "es", (45000, None)),
        ("$5", "en-AU", (5, "AUD")),
        ("1.299 kr.", "", (1299, None)),
        ("1 299:-", "sv", (1299, None)),
        ("1.299 TL", "en", (1299, "TRY")),
        ("1 299,99 zł", "", (1299.99, "PLN")),
        ("106,40 €", "", (106.4, "EUR")),
        ("CHF 1’299.–", "", (1299, "CHF")),
        ("₹1,23,456.50", "", (123456.5, "INR")),
        ("Rs. 500/-", "en-IN", (500, "INR")),
        ("12.500 KD", "", (12.5, "KWD")),
        ("١٬٢٩٩٫٥٠ ر.س", "", (1299.5, "SAR")),
        ("１，２８０円(税込)", "", (1280, "JPY")),
        ("¥99", "zh-CN", (99, "CNY")),
        ("S/ 49.90", "", (49.9, "PEN")),
        ("35€99", "", (35.99, "EUR")),
        ("12'50 €", "", (12.5, "EUR")),
        ("$.99", "", (0.99, "USD")),
        ("($5.00)", "", (-5, "USD")),
        ("$(1,005.00)", "", (-1005, "USD")),
        ("(5,00 €)", "", (-5, "EUR")),
        ("($5.00/oz)", "", (5, "USD")),
        ("-R$ 5,00", "", (-5, "BRL")),
        ("CHF-5.00", "", (-5, "CHF")),
        ("75¢", "", (0.75, "USD")),
        ("99p", "en-GB", (0.99, "GBP")),
        ("19,99 € inkl. 19% MwSt.", "", (19.99, "EUR")),
        ("4,99 € / 100 g", "", (4.99, "EUR")),
        ("12 €/m²", "", (12, "EUR")),
        ("Price 29", "", (29, None)),
    ],
)
def test_with_no_locale(text, lang, expected):
    assert price(text, lang) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("1.299", "1,299", "$1.299", "1,299 €", "10 - $20", "$10–20", "2 for $5", "$5 - $5.50"),
        *("1.250 Mio. €", "Rp 45k", "3万5円", "$5k", "4.50 stars", "SKU 1234", "20%", "- $5"),
        *("1.2.3 €", "1,23,4 €", "2027-01-02", "$5 €", "$1½", "5 kg", "10 20", "(10)", "40 $x"),
        *("$3.49<sup>9</sup>", "<span>$24</span><span>95</span>"),
        "<i aria-hidden=true>$5</i><i class=sr-only>$6</i>",
    ],
)
def test_what_is_no_one_price_is_a_failure(text):
    assert isinstance(price(text), str)


@pytest.mark.parametrize(("text", "lang"), [("$1,299", "es"), ("$12.999", "en"), ("1.299", "en")])
def test_a_language_alone_does_not_make_a_fraction_of_three_digits(text, lang):
    assert " may be " in price(text, lang)


@pytest.mark.parametrize("lang", ["", "en", "nonsense"])
def test_two_readings_are_both_named(lang):
    assert price("1.299 €", lang) == (
        "'1.299 €' may be 1.299 or 1299: set `locale`,"
        " as in en-US for the first or de-DE for the second"
    )


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("120,50 lei", "ro-RO", (120.5, "RON")),
        ("120,50 lei", "ro-MD", (120.5, "MDL")),
        ("480 грн", "uk-UA", (480, "UAH")),
        ("12,50 TL", "tr-TR", (12.5, "TRY")),
        ("500 рублей", "ru-RU", (500, "RUB")),
        ("500 руб.", "ru-BY", (500, "BYN")),
        ("500 p.", "ru-RU", (500, "RUB")),
        ("500 korun", "cs-CZ", (500, "CZK")),
        ("Rs 1,250.00", "en-PK", (1250, "PKR")),
        ("Rs 1,250.00", "en-IN", (1250, "INR")),
        ("1.499,-", "de-DE", (1499, None)),
        ("kr 1 499,-", "nb-NO", (1499, "NOK")),
        ("89.90 Fr.", "de-CH", (89.9, "CHF")),
        ("R7,299", "en-ZA", (7299, "ZAR")),
        ("R 7 299,50", "en-ZA", (7299.5, "ZAR")),
        ("R7,299.50", "en-ZA", (7299.5, "ZAR")),
        ("40 $b", "es-BO", (40, "BOB")),
        ("$U 40", "es-UY", (40, "UYU")),
        ("12,50 KM", "bs-BA", (12.5, "BAM")),
        ("12,500 DT", "fr-TN", (12.5, "TND")),
        ("1,299 €", "de-DE", (1.299, "EUR")),
    ],
)
def test_in_their_own_locale(text, locale, expected):
    assert price(text, "en", locale) == expected


def test_the_pages_own_currency_settles_a_shared_sign():
    head = '<meta property="product:price:currency" content="CAD">'
    assert [price(text, head=head) for text in ("$5", "€5")] == [(5, "CAD"), (5, "EUR")]
    for host, code in (("shop.com.au", "AUD"), ("shop.co", "USD"), ("shop.de", "USD")):
        assert read_price("$5", ParsedPage(page("", f"https://{host}/")))["currency"] == code


@pytest.mark.parametrize("steps", ["css #p", "css #p:text", "css #p:html", "xpath //div:text"])
@pytest.mark.parametrize(
    "html",
    [
        "$24<sup>95</sup>",
        "<sup>$</sup>24<sup>.95</sup>",
        "$24. <sup>95</sup>",
        "$24⁹⁵",
        "$24<span style='vertical-align: super'>95</span>",
        "<b>$24</b> <span class=price__cents>95</span>",
        "$<span class=fraction>24</span><small>95</small>",
        "$24.95<sup>1</sup>",
        "$24.95<sup><a href=#n>12</a></sup>",
        "$24<sup>95</sup><sup>[3]</sup>",
        "<del>$30<sup>00</sup></del> <ins>$24<sup>95</sup></ins>",
        "<s>$24<sup>95</sup></s>",
        "$<i class=d-none>9</i>24.95",
        "<span class=sr-only>Sale price</span>$24.95",
        "<span class=visually-hidden>$24.95</span><span>$24<sup>95</sup></span>",
        "<i class=x>current price $24.95</i><i aria-hidden=true>$<b>24</b><b>95</b></i>",
        "<i class=sr-only>24 dollars and 95 cents</i><i aria-hidden=true>$24.95</i>",
        "<i aria-hidden=true>$</i>24.95",
        "<i>$24.95</i><i>$24.95</i>",
        "<i class=a-offscreen>$24.95</i><i aria-hidden=true><i>$</i><i>24<i>.</i></i><i>95</i></i>",
    ],
)
def test_a_price_is_read_with_its_markup(html, steps):
    assert price(html, steps=steps) == (24.95, "USD")


def test_markup_outlasts_the_steps_that_cut_its_text():
    cut = ["css #p:text", r"reg /\$\d+/"]
    assert price("Now $24<sup>95</sup>, 3 left", steps=cut) == (24.95, "USD")
    assert price("$1,024<sup>95</sup>", steps=["css #p:text", 'regR /,/ ""']) == (1024.95, "USD")
    assert "set apart" in price("<i>$24</i><i>95</i>", steps=cut)
    table = "<table><tr><th>a<tr><td>1.299<sup>00</sup> €</table>"
    assert price(table, steps=["table", "jpath a"]) == (1299, "EUR")


def test_prices_are_found_in_a_longer_text():
    text = "Was US $1,299.00, now 12,50 € for 3 of 4"
    assert [text[start:end] for start, end in find_prices(text)] == ["US $1,299.00", "12,50 €"]


LOCALES = """en-US:USD en-GB:GBP en-IN:INR en-ZA:ZAR en-AU:AUD de-DE:EUR de-CH:CHF de-AT:EUR
fr-FR:EUR fr-CA:CAD es-ES:EUR es-MX:MXN es-CL:CLP es-AR:ARS pt-BR:BRL pt-PT:EUR it-IT:EUR nl-NL:EUR
pl-PL:PLN cs-CZ:CZK hu-HU:HUF ro-RO:RON ru-RU:RUB uk-UA:UAH tr-TR:TRY sv-SE:SEK nb-NO:NOK da-DK:DKK
ja-JP:JPY ko-KR:KRW zh-CN:CNY vi-VN:VND id-ID:IDR th-TH:THB he-IL:ILS ar-KW:KWD""".split()


def dressed(text, chance):
    """The text in one of the ways that shops mark a price up."""
    digits = [place for place, character in enumerate(text) if character.isdigit()]
    place, end = chance.choice(digits), digits[-1] + 1
    forms = [
        text,
        f"{text[:place]}<span hidden>{chance.randrange(99)}</span>{text[place:]}",
        f"<span class=sr-only>{text}</span><span aria-hidden=true>{text}</span>",
        f"<s>{text.replace('1', '2')}</s> <b>{text}</b><sup>[{place}]</sup>",
        f"{text[:place]}<b>{text[place:end]}</b>{text[end:]}",
    ]
    if end > 3 and text[end - 3] in ".,":
        for tag in ("sup", "span class=cents", "span"):
            start = text[: end - chance.choice((2, 3))]
            forms.append(f"{start}<{tag}>{text[end - 2 : end]}</{tag.split()[0]}>{text[end:]}")
    return chance.choice(forms)


@pytest.mark.parametrize("seed", range(2))
def test_a_random_amount_is_read_as_itself_or_not_at_all(seed, rounds=40):
    chance, read, total = random.Random(seed), 0, 0
    for locale, code in (each.split(":") for each in LOCALES * rounds):
        places = chance.choice((0, get_currency_precision(code)))
        amount = Decimal(chance.randrange(1, 10 ** chance.randrange(1, 9))).scaleb(-places)
        amount *= chance.choice((1, 1, 1, -1))
        text = format_currency(
            amount,
            code,
            locale=locale.replace("-", "_"),
            format_type=chance.choice(("standard", "accounting")),
            group_separator=chance.random() < 0.8,
        )
        if not places and chance.random() < 0.7:
            zeros = "0" * get_currency_precision(code)
            head, mark, tail = max(
                (text.rpartition(point + zeros) for point in ".,"), key=lambda parts: len(parts[0])
            )
            text = head + tail if zeros and mark else text
        html = dressed(text, chance)
        for given, lang in ((locale, ""), ("", locale), ("", "")):
            parsed = ParsedPage(page(f"<html lang='{lang}'><meta charset=utf-8><p>{html}"))
            total += 1
            try:
                found = read_price(node_of(parsed)[0].select_one("p"), parsed, given)
            except ValueError:
                continue
            read += 1
            assert found["amount"] == float(amount), (html, given, lang)
            assert found["currency"] == code or not (given or lang), (html, given, lang)
    assert read > 0.9 * total


@pytest.mark.parametrize("half", [0, 1])
def test_real_prices_with_no_locale(half):
    truth = orjson.loads((public_data("prices") / "truth.json").read_bytes())
    truth = {text: right for text, right in truth.items() if zlib.crc32(text.encode()) % 2 == half}
    rule = {"fields": {"x": {"steps": "jpath [*]", "type": "price", "many": True}}}
    found = values_of(extract(orjson.dumps(list(truth)), rule))[0]["x"]
    verdicts = [
        each and each["amount"] == right for each, right in zip(found, truth.values(), strict=True)
    ]
    assert verdicts.count(True) >= 0.95 * len(truth)
    assert verdicts.count(False) < 0.01 * len(truth)

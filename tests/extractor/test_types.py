import json

import pytest

from fyke import v1
from fyke_extractor.engine.engine import Engine
from tests.extractor.support import extract, failures_of, job, page, values_of


def converted(text, kind, locale="en-US", **keys):
    """The value; a null must come with its failure."""
    compiled = job({"fields": {"x": {"steps": "jpath x", "type": kind, **keys}}}, locale=locale)
    fetched = page(json.dumps({"x": text}))
    fetched.fetched_at.FromJsonString("2022-06-15T12:00:00Z")
    extraction = Engine(compiled).extract(fetched).extraction
    value = values_of(extraction)[0]["x"]
    assert [each.kind for each in extraction.failures] == [v1.FAILURE_KIND_CONVERSION] * (
        value is None
    )
    return value


@pytest.mark.parametrize(
    ("kind", "text", "locale", "expected"),
    [
        ("string", 12, "en-US", "12"),
        ("int", " 1,234 ", "en-US", 1234),
        ("int", "1,234", "de-DE", None),
        ("int", "1.234", "de-DE", 1234),
        ("int", "12,34", "en-US", None),
        ("int", "1,00,000", "en-IN", 100000),
        ("int", "−7.0", "en-US", -7),
        ("int", "1.5", "en-US", None),
        ("int", "12 views", "en-US", None),
        ("int", "9007199254740993", "en-US", 9007199254740993),
        ("int", "9" * 20, "en-US", None),
        ("int", True, "en-US", None),
        ("float", "1,234", "en-US", 1234.0),
        ("float", "1,234", "de-DE", 1.234),
        ("float", "1 234,5", "fr-FR", 1234.5),
        ("float", "1'234.5", "de-CH", 1234.5),
        ("float", 1.234, "de-DE", 1.234),
        ("float", ".5", "en-US", 0.5),
        ("float", "1e3", "en-US", 1000.0),
        ("float", "\u200e1.5\u200b", "en-US", 1.5),
        ("float", "nan", "en-US", None),
        ("float", "1e999", "en-US", None),
        ("bool", "Yes", "en-US", True),
        ("bool", False, "en-US", False),
        ("bool", "maybe", "en-US", None),
        ("url", "../b c#d", "en-US", "http://shop.test/b%20c#d"),
        ("url", "http://[", "en-US", None),
        ("object", '{"a": [1]}', "en-US", {"a": [1]}),
        ("object", [1, None], "en-US", [1, None]),
        ("object", "{broken", "en-US", None),
    ],
)
def test_numbers_and_others(kind, text, locale, expected):
    value = converted(text, kind, locale)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("$1,299.50", "en-US", (1299.5, "USD")),
        ("-$5", "en-US", (-5, "USD")),
        ("$-5", "en-US", (-5, "USD")),
        ("Sale - $5", "en-US", (5, "USD")),
        ("Price: £51.77 each", "en-US", (51.77, "GBP")),
        ("$5", "en-CA", (5, "CAD")),
        ("$5 CAD", "en-US", (5, "CAD")),
        ("$5 TOP seller", "en-US", (5, "USD")),
        ("TOP 5 €", "de-DE", (5, "EUR")),
        ("CAD $5", "en-US", (5, "CAD")),
        ("AU $5", "en-US", (5, "AUD")),
        ("C $5.00", "en-US", (5, "CAD")),
        ("Vitamin C $5", "en-US", (5, "USD")),
        ("$5 (MXN)", "en-US", (5, "MXN")),
        ("5 $ US", "fr-CA", (5, "USD")),
        ("¥5元", "en-US", (5, "CNY")),
        ("–5 €", "de-DE", (-5, "EUR")),
        ("5 Euros", "en-US", (5, "EUR")),
        ("5 Europe", "en-US", None),
        ("€5 USD", "en-US", None),
        ("₹5 Cr", "en-IN", None),
        ("R$ 5 mil", "pt-BR", None),
        ("EUR 12", "en-US", (12, "EUR")),
        ("1.234,56 €", "de-DE", (1234.56, "EUR")),
        ("12,- €", "de-DE", (12, "EUR")),
        ("1 299 kr", "sv-SE", (1299, "SEK")),
        ("R$ 9,90", "pt-BR", (9.9, "BRL")),
        ("￥99", "zh-CN", (99, "CNY")),
        ("12.50", "en-US", (12.5, None)),
        ("12,50 €", "en-US", None),
        ("$10 - $20", "en-US", None),
        ("$1.2M", "en-US", None),
        ("3 left", "en-US", None),
        ("Free", "en-US", None),
    ],
)
def test_prices(text, locale, expected):
    expected = expected and {"amount": expected[0], "currency": expected[1]}
    assert converted(text, "price", locale) == expected


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("2022-03-04", {}, "2022-03-04T00:00:00Z"),
        ("2022-03-04T05:06:07+02:00", {"tz": "Asia/Tokyo"}, "2022-03-04T05:06:07+02:00"),
        ("Fri, 04 Mar 2022 05:06:07 GMT", {}, "2022-03-04T05:06:07Z"),
        ("03/04/2022", {}, "2022-03-04T00:00:00Z"),
        ("03/04/2022", {"locale": "en-GB"}, "2022-04-03T00:00:00Z"),
        ("13/04/2022", {}, None),
        ("13/04/2022 10:00", {}, None),
        ("03/04/2022 1:30 PM", {"locale": "en-GB"}, "2022-04-03T13:30:00Z"),
        ("2022年3月4日 05:06", {"locale": "zh-CN"}, "2022-03-04T05:06:00Z"),
        ("March 4, 2022", {}, "2022-03-04T00:00:00Z"),
        ("4. März 2022", {"locale": "de-DE"}, "2022-03-04T00:00:00Z"),
        ("2 hours ago", {}, "2022-06-15T10:00:00Z"),
        ("March", {}, None),
        ("March 2022", {}, None),
        ("2022", {}, None),
        ("2022-02-30", {}, None),
        ("04.07.2022", {"format": "%d.%m.%Y", "tz": "Europe/Berlin"}, "2022-07-04T00:00:00+02:00"),
        ("4 mars 2022", {"format": "%d %B %Y", "locale": "fr-FR"}, "2022-03-04T00:00:00Z"),
        ("Jul 24", {"format": "%b %d"}, "2021-07-24T00:00:00Z"),
        ("2022-03-04", {"format": "%d.%m.%Y"}, None),
        (1646370367000, {"format": "unix_ms"}, "2022-03-04T05:06:07Z"),
    ],
)
def test_datetimes(text, keys, expected):
    assert converted(text, "datetime", **keys) == expected


def test_a_map_comes_before_the_type_and_guesses_nothing():
    fields = {
        "stars": {"steps": "css b:text", "many": True, "map": {"One": 1, "Two": 2}},
        "size": {"steps": "css i", "many": True, "map": {"n/a": None}, "type": "int"},
    }
    extraction = extract("<b>Two</b><b>Six</b><i>n/a</i><i>4</i>", {"fields": fields})
    assert values_of(extraction) == [{"stars": [2, None], "size": [None, 4]}]
    assert failures_of(extraction) == [("CONVERSION", "stars", "(type)", 1)]


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("1 June 2022 15:04 IST", {}, None),
        ("1 June 2022 15:04 IST", {"tz": "Asia/Kolkata"}, "2022-06-01T15:04:00+05:30"),
        ("2022-01-01 15:04 CST", {}, "2022-01-01T15:04:00-06:00"),
        ("2022-01-01 15:04 CST", {"locale": "zh-CN"}, None),
        ("2022-01-01 15:04 CST", {"tz": "Asia/Shanghai"}, "2022-01-01T15:04:00+08:00"),
        ("1.6.22 UTC", {"format": "%d.%m.%y %Z", "tz": "Asia/Tokyo"}, "2022-06-01T00:00:00Z"),
        ("03.04.2022", {}, None),
        ("04.13.2022", {}, "2022-04-13T00:00:00Z"),
        ("03.04.2022", {"locale": "de-DE"}, "2022-04-03T00:00:00Z"),
    ],
)
def test_a_zone_or_an_order_is_never_guessed(text, keys, expected):
    assert converted(text, "datetime", **keys) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("July 5, 2024 at 3:45 PM ET", "2024-07-05T15:45:00-04:00"),
        ("Jan 5, 2024 3:45 PM (PT)", "2024-01-05T15:45:00-08:00"),
    ],
)
def test_a_zone_with_no_season_takes_the_dates(text, expected):
    assert converted(text, "datetime") == expected


def test_text_cut_from_a_json_number_is_not_read_by_the_locale():
    assert converted(1.2345, "float", "de-DE", steps=["jpath x", "slice 0 5"]) == 1.234

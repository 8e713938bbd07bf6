"""Each value is right, or null with a reason: numbers, dates, URLs and JSON's empty text."""

import json

import pytest

from tests.extractor.support import extract, failures_of, values_of

SHOP = """<!doctype html><html lang=de><meta charset=utf-8>
<meta property=product:price:amount content=249.000>
<script type=application/ld+json>/* shop */ {"@graph": [
  {"@type": "Organization", "name": "Shop"},
  {"@type": "Product", "name": "Tisch &amp; Bank", "offers": {"price": "19.90"},},
]}</script>
<p id=hidden><span style="display:none">9</span>15</p>
<table><tr><th>n<tr><td><span style="display:none">0420</span>420</table>
<p id=cents>$24<sup>95</sup></p><p id=note>1,250<sup>[3]</sup></p><p id=euro>1.299 €</p>
<p id=lei>120,50 lei</p><p id=day>2021年03月08日14时05分</p>
<div id=md>10<sup>3</sup> <span style="text-decoration:line-through">$9</span> $8
  <img src="data:image/gif;base64,R0" data-src=/real.jpg srcset="/a.jpg 1x, /b.jpg 2x"></div>
<x-card><template shadowrootmode=open><p>inside</p></template></x-card>
<p itemscope itemtype=https://schema.org/Offer><b itemprop=price content=5.500>5,50 €</b></p>
<script id=data type=application/json>{"note": ""}</script>"""
RULES = """
rules:
  - fields:
      hidden: {steps: "css #hidden:text", type: int}
      cell: {steps: [table, jpath n], type: int}
      cents: {steps: "css #cents:text", type: price}
      note: {steps: "css #note:text", type: int}
      euro: {steps: "css #euro:text", type: price}
      lei: {steps: "css #lei:text", type: price, locale: ro-RO}
      german:
        locale: de-DE
        fields:
          meta: {steps: "css meta[property]:[content]", type: int}
          offer: {steps: [jsonld Product, jpath offers.price], type: float}
          micro: {steps: [microdata Offer, jpath price], type: float}
          text: {steps: ["css #euro:text", 'reg /[\\d.]+/'], type: int}
      name: [jsonld Product, jpath name]
      images: {steps: "css img:[srcset]", type: url, many: true}
      markdown: ["css #md", markdown]
      shadow: css x-card:text
      empty: ["css #data", jpath note]
      moment: {steps: "css #day:text", type: datetime, locale: zh-CN, tz: Asia/Shanghai}
      day: {steps: "css #day:text", type: date}
"""


def test_a_page_of_hard_values_through_the_command(fyke, tmp_path):
    (tmp_path / "job.yaml").write_text(RULES)
    done = fyke("extract", "job.yaml", "--url", "http://s.test/", stdin=SHOP.encode(), status=0)
    assert done.records == [
        {
            "hidden": 15,
            "cell": 420,
            "cents": {"amount": 24.95, "currency": "USD"},
            "note": 1250,
            "euro": {"amount": 1299, "currency": "EUR"},
            "lei": {"amount": 120.5, "currency": "RON"},
            "german": {"meta": 249, "offer": 19.9, "micro": 5.5, "text": 1299},
            "name": "Tisch & Bank",
            "images": ["http://s.test/a.jpg", "http://s.test/b.jpg"],
            "markdown": "10<sup>3</sup> ~~$9~~ $8 ![](http://s.test/real.jpg)",
            "shadow": "inside",
            "empty": "",
            "moment": "2021-03-08T14:05:00+08:00",
            "day": "2021-03-08",
            "_url": "http://s.test/",
            "_table": "job",
        }
    ]


def read(body, kind, steps="css p:text", **keys):
    """The value's JSON text. A null must come with a failure, and no other value may."""
    field = {"steps": steps, "type": kind, **keys}
    extraction = extract(body, {"fields": {"x": field, "other": "const x"}})
    text = extraction.records[0].json.decode().partition(',"other"')[0].removeprefix('{"x":')
    assert bool(extraction.failures) == (text == "null")
    return text


@pytest.mark.parametrize(
    ("html", "kind", "expected"),
    [
        ("1,250<sup><a href=#c>3</a></sup>", "int", "1250"),
        ("1,250<sup>a</sup>", "int", "1250"),
        ("1,250[note 1][2]*", "int", "1250"),
        ("1,250<sup>3</sup>", "int", "null"),
        ("10<sup>3</sup>", "float", "null"),
        ("24.<sup>95</sup>", "float", "24.95"),
        ("1.5 × 10<sup>−3</sup>", "float", "0.0015"),
        ("<b>1</b><b>25</b>", "int", "125"),
        ("<i class=hidden>9</i>15", "int", "15"),
        ("<del>9</del>15", "int", "15"),
        ("<i aria-hidden=true>1.2K</i><i class=sr-only>1,234</i>", "int", "1234"),
        ("19.90", "decimal", "19.90"),
        ("-1,234,567,890,123,456,789.10", "decimal", "-1234567890123456789.10"),
        ("007", "decimal", "7"),
        ("1e-7", "decimal", "0.0000001"),
        ("1e99", "decimal", "null"),
        ("19.90 €", "decimal", "null"),
    ],
)
def test_numbers_in_markup(html, kind, expected):
    assert read(f"<p>{html}", kind) == expected


def test_a_step_that_cuts_raised_digits_does_not_join_them():
    assert read("<p>10<sup>3</sup> m", "int", ["css p:text", r"reg /\d+/"]) == "null"
    assert read("<p>25<sup><a href=#n>3</a></sup>", "int", ["css p:text", r"reg /\d+/"]) == "25"
    assert read("<p>1 m<sup>2</sup>, 12", "int", ["css p:text", r"reg /\d\d/"]) == "12"
    assert read("<p>10 m<sup>3</sup>", "int", ["css p:text", r"reg /\d+/"]) == "10"


@pytest.mark.parametrize(
    "steps",
    [
        *("css meta:[content]", "css meta[content]", "css meta", "xpath //meta/@content"),
        ["css meta:[content]", r"reg /[\d.]+/"],
        ["jsonld", "jpath ..price"],
        ["css script:text", "jpath price"],
        "css b:[data-price]",
    ],
)
def test_a_number_for_machines_is_not_read_by_the_locale(steps):
    html = '<meta content=249.000><script type=application/ld+json>{"price": "249.000"}</script>'
    assert read(html + "<b data-price=249.00>", "float", steps, locale="de-DE") == "249.0"


def test_a_decimal_keeps_the_digits_of_a_json_number():
    body = '{"a": 19.90, "b": 12345678901234567890.12, "c": [0.10000000000000000001, 0.1], "d": 5}'
    found = [read(body, "decimal", f"jpath {path}") for path in ("a", "b", "c[0]", "d")]
    assert found == ["19.90", "12345678901234567890.12", "null", "5"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021年03月08日14时05分", "2021-03-08T14:05:00Z"),
        ("发布时间：2021年3月8日 星期一 下午2点05分30秒 来源：本站", "2021-03-08T14:05:30Z"),
        ("２０２１年３月８日（月） 午前12時30分 更新", "2021-03-08T00:30:00Z"),
        ("令和3年3月8日 14時", "2021-03-08T14:00:00Z"),
        ("2021년 3월 8일 오후 2시 5분", "2021-03-08T14:05:00Z"),
        ("2021年3月8日 14:05 JST", "2021-03-08T14:05:00+09:00"),
        ("2021年2月30日14时", None),
        ("2021年3月8日25时", None),
    ],
)
def test_east_asian_dates(text, expected):
    assert json.loads(read(f"<p>{text}", "datetime", locale="zh-CN")) == expected


@pytest.mark.parametrize(
    ("html", "keys", "expected"),
    [
        ("<p>2027-01-02T23:30:00-08:00", {}, "2027-01-02"),
        ("<p>2 January 2027 15:04 IST", {}, "2027-01-02"),
        ("<p>1798932600", {"format": "unix", "tz": "Asia/Tokyo"}, "2027-01-03"),
        ("<p>March 4, 2022<sup>[1]</sup>", {}, "2022-03-04"),
        ("<p>March 2022", {}, None),
        ("<html lang=en-GB><p>03/04/2022", {}, "2022-04-03"),
        ("<html lang=en-GB><p>03/04/2022", {"locale": "en-US"}, "2022-03-04"),
        ("<html lang=de><p>4. März 2022", {}, "2022-03-04"),
        ("<html lang=de><p>March 4, 2022", {}, "2022-03-04"),
        ("<time datetime=2022-03-04>Friday</time>", {"steps": "css time"}, "2022-03-04"),
    ],
)
def test_dates(html, keys, expected):
    assert json.loads(read(html, "date", **keys)) == expected


def test_empty_text_in_json_is_a_value_that_counts_as_empty():
    fields = {
        "plain": "jpath a",
        "string": {"steps": "jpath a", "type": "string"},
        "list": {"steps": "jpath list", "many": True},
        "mapped": {"steps": "jpath a", "map": {"": False}},
        "last": {"first_of": ["jpath none", "jpath a", "jpath none"]},
        "other": {"first_of": ["jpath a", "jpath b"]},
        "default": {"steps": "jpath a", "default": "d"},
        "number": {"steps": "jpath a", "type": "int"},
    }
    body = '{"a": "", "b": "b", "list": ["x", "", null]}'
    extraction = extract(body, {"fields": fields, "next": {"set": {"query.after": "jpath a"}}})
    assert [*values_of(extraction)[0].values()] == ["", "", ["x", ""], False, "", "b", "d", None]
    assert [each[:2] for each in failures_of(extraction)] == [
        ("EMPTY", "default"),
        ("EMPTY", "number"),
    ]
    assert not extraction.links
    assert extract(body, {"fields": {"a": {"steps": "jpath a", "required": True}}}).rejected == 1

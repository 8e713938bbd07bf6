"""Further forms of hidden text, raised digits, amounts, images and JSON-LD, in one command."""

import json
import re

URL = "https://shop.test/p"
MARKDOWN = {"steps": "markdown"}
TEXT = {"steps": "css div:text"}
NAME = {"steps": ["jsonld Product", "jpath name"]}


def typed(name, **keys):
    return TEXT | {"type": name} | keys


def price(amount, currency):
    return {"amount": amount, "currency": currency}


def jsonld(*blocks):
    return "".join(f'<script type="application/ld+json">{each}</script>' for each in blocks)


def german(*steps):
    return {"steps": list(steps), "type": "float", "locale": "de-DE"}


SHEET = """<style><!-- .old{display:none} .a.b{display:none}
@layer base { @media print { .printed{display:none} } .layered{display:none} }
@media screen { .screen{display:none} } @media (min-width:9px) { .wide{display:none} }</style>"""
UNSEEN = [
    "<noscript>9</noscript>",
    "<svg><title>9</title><desc>9</desc></svg>",
    "<dialog>9</dialog>",
    "<iframe>9</iframe><video>9</video><canvas>9</canvas>",
    "<span popover>9</span>",
    '<span style="position:absolute;clip:rect(0, 0, 0, 0)">9</span>',
    '<span style="transform:scale(0)">9</span>',
    '<em style="position:absolute;left:-100vw"><b>9</b></em>',
    *(f'<i class="{each}">9</i>' for each in ("old", "b a", "layered", "screen")),
]
SEEN = [f'<i class="{each}">9</i>' for each in ("a", "printed", "wide")]
REAL_IMAGE = [
    '<img src="/img/placeholder.png" data-srcset="/r.jpg 2x">',
    '<img src="data:," data-lazyload="/r.jpg">',
    '<img src="/loading.gif" nitro-lazy-src="/r.jpg" data-lazy-type="image">',
    '<img src="data:," data-src="/r.jpg 2x">',
    '<img src="/r.jpg" data-zoom-src="/z.jpg">',
]
CASES = [
    *((f"{each}15", TEXT, "15") for each in UNSEEN),
    *((f"{each}15", TEXT, "915") for each in SEEN),
    ("<noscript>Alone</noscript>", TEXT, "Alone"),
    ("a<p><noscript>Please enable JavaScript</noscript>", MARKDOWN, "a"),
    ("<dialog open>a</dialog>", TEXT, "a"),
    ('$24<span class="align-top">95</span>', typed("price"), price(24.95, "USD")),
    ('$24<i style="position:relative;top:-.5em">95</i>', typed("price"), price(24.95, "USD")),
    ("$24<span class=cents>9<!-- -->5</span>", typed("price"), price(24.95, "USD")),
    ("24<span class=cents>95</span>", typed("float"), None),
    ("<span>24</span><span>95</span>", typed("decimal"), None),
    ("12<span class=badge>3</span>", typed("int"), None),
    ('125<a href="#note">3</a>', typed("int"), 125),
    ('<i class="digit d1">1</i><i class="digit d5">5</i>', typed("int"), 15),
    ("21<sup>st</sup>", typed("int"), 21),
    ("1,5 Mio. €", typed("price"), price(1_500_000, "EUR")),
    ("₹5 crore", typed("price"), price(50_000_000, "INR")),
    ("Rp 45rb", typed("price"), price(45_000, "IDR")),
    ("3.5万円", typed("price"), price(35_000, "JPY")),
    ("1억 2000만원", typed("price"), price(120_000_000, "KRW")),
    ("99 руб. 50 коп.", typed("price"), price(99.5, "RUB")),
    *(
        (each, typed("price"), None)
        for each in ("$3MM", "₹45L", "$25 500ml", "$1 - 2 million", "3千万円", "¥5千克")
    ),
    ('<data value="1.299">x</data>', german("css data:[value]"), 1.299),
    ("<script>p={a:1.299}</script>", german("css script:text", r"reg /[\d.]+/"), 1.299),
    ('<script>p={a:"1.299 €"}</script>', german("css script:text", r"reg /[\d.]+/"), 1299),
    ("Published: 8 March 2021", typed("date"), "2021-03-08"),
    ("20210308", typed("date"), "2021-03-08"),
    ('10<span style="vertical-align: super">3</span>', MARKDOWN, "10<sup>3</sup>"),
    ('<span class="a-text-strike">$9</span> $8', MARKDOWN, "~~$9~~ $8"),
    *((each, MARKDOWN, "![](https://shop.test/r.jpg)") for each in REAL_IMAGE),
    (
        '<img srcset="a.jpg\n1x,b.jpg\n2x">',
        {"steps": "css img:[srcset]", "type": "url", "many": True},
        ["https://shop.test/a.jpg", "https://shop.test/b.jpg"],
    ),
    (jsonld('{"@type":"Product","name":{"@value":"A","@language":"en"}}'), NAME, "A"),
    (jsonld('{"@type":"Product","name":"A &amp;amp; B"}'), NAME, "A & B"),
    (jsonld(json.dumps('{"@type":"Product","name":"A"}')), NAME, "A"),
    (
        jsonld('[{"@type":"WebSite"},{"@type":"Product" {', '{"@type":"Organization","name":"S"}'),
        {"steps": ["jsonld", "jpath name"]},
        None,
    ),
]


def test_each_form_gives_its_value_or_a_failure(fyke, tmp_path):
    page = "".join(
        f"<section id=c{n}><div>{case[0]}</div></section>" for n, case in enumerate(CASES)
    )
    fields = {}
    for number, (_, field, _) in enumerate(CASES):
        steps = field["steps"] if isinstance(field["steps"], list) else [field["steps"]]
        fields[f"c{number}"] = field | {"steps": [f"css #c{number}", *steps]}
    (tmp_path / "page.html").write_text(f"<meta charset=utf-8>{SHEET}{page}")
    (tmp_path / "job.json").write_text(json.dumps({"rules": [{"fields": fields}]}))

    done = fyke("extract", "job.json", "page.html", "--url", URL, status=0)

    record = json.loads(done.out)
    for name, (markup, _, expected) in zip(fields, CASES, strict=True):
        assert record[name] == expected, markup
        assert bool(re.search(rf"\.{name}\b", done.err)) == (expected is None), (markup, done.err)


def test_a_json_string_with_one_reading_is_a_number_in_any_locale(fyke, tmp_path):
    (tmp_path / "page.json").write_text('{"a": "19.90", "b": "19,90"}')
    fields = {name: german(f"jpath {name}") for name in "ab"}
    (tmp_path / "job.json").write_text(json.dumps({"rules": [{"fields": fields}]}))
    record = json.loads(fyke("extract", "job.json", "page.json", status=0).out)
    assert (record["a"], record["b"]) == (19.9, 19.9)

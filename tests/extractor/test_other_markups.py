"""Schema.org subtypes and references, hidden rows and text out of sight, through the command."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from fyke.content.schema_org import References

GRAPH = [
    {"@type": "WebPage", "@id": "#page", "mainEntity": {"@type": "NewsArticle", "@id": "#story"}},
    {"@type": "NewsArticle", "@id": "#story", "headline": "Rain", "author": {"@id": "#ann"}},
    {"@type": "Person", "@id": "#ann", "name": "Ann", "subjectOf": {"@id": "#story"}},
    {"@type": "AggregateOffer", "lowPrice": 1},
    {"@type": "Offer", "price": 2},
]
OUT_OF_SIGHT = [
    "opacity:0",
    "position:absolute; left:-9999px",
    "width:0;overflow:hidden;display:inline-block",
    "color: transparent",
]
IN_SIGHT = ["opacity:0;transform:scale(2)", "opacity:0.5", "background-color:transparent"]
TABLES = {
    "rows": "<tr><th>A<th>B<tr hidden><td>x<td>y<tr><td>1<td>2<tbody hidden><tr><td>x<td>y",
    "column": "<tr><th>A<th hidden>K<th>B<tr><td>1<td style='display:none'>k<td>2",
    "sort_key": "<tr><th>A<th>B<tr><td>1<td hidden>k<td>2",
    "header": "<thead hidden><tr><th>A<th>B<tbody><tr><td>1<td>2",
}


@pytest.fixture
def extract(fyke, tmp_path):
    def run(page, rule, *options):
        (tmp_path / "page.html").write_text(page)
        (tmp_path / "job.json").write_text(json.dumps({"rules": [rule]}))
        return fyke("extract", "job.json", "page.html", *options, status=0)

    return run


def block(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_other_markups_give_the_right_values(extract):
    page = block(json.dumps({"@graph": GRAPH})) + block('{"@type": "Product", "name": "Lamp" "x')
    page += block('{"@type": "Organization", "name": "Shop"}')
    page += '<p itemscope itemtype="https://schema.org/Hotel"><b itemprop=name>Inn</b></p>'
    page += "".join(f'<h2><span style="{s}">9</span>15</h2>' for s in OUT_OF_SIGHT + IN_SIGHT)
    page += "".join(f"<table id={name}>{rows}</table>" for name, rows in TABLES.items())
    page += "<table id=gap><tr><th>A<th>B<tr><td hidden>k<td>2</table>"
    fields = {
        "authors": {"steps": ["jsonld Article", "jpath author.name"], "many": True},
        "offer": ["jsonld Offer", "jpath @type"],
        "business": ["microdata LocalBusiness", "jpath name"],
        "product": ["jsonld Product", "jpath name"],
        "any_name": ["jsonld", "jpath ..name"],
        "numbers": {"steps": "css h2:text", "type": "int", "many": True},
    } | {name: {"steps": [f"css #{name}", "table"], "many": True} for name in (*TABLES, "gap")}
    done = extract(page, {"fields": fields})
    assert {name: done.records[0][name] for name in fields} == {
        "authors": ["Ann"],
        "offer": "Offer",
        "business": "Inn",
        "product": None,
        "any_name": None,
        "numbers": [15] * len(OUT_OF_SIGHT) + [915] * len(IN_SIGHT),
        "gap": [{"A": None, "B": "2"}],
    } | {name: [{"A": "1", "B": "2"}] for name in TABLES}
    assert "the JSON-LD block of a Product is not JSON" in done.err


def test_other_calendars_never_pass_for_the_common_one(extract):
    page = "<meta charset=utf-8><b>8 มีนาคม 2564</b><i>1399/12/18</i>"
    fields = {
        "thai": {"steps": "css b:text", "type": "date", "locale": "th-TH"},
        "persian": {"steps": "css i:text", "type": "date", "locale": "fa-IR"},
    }
    (record,) = extract(page, {"fields": fields}).records
    assert (record["thai"], record["persian"]) == ("2021-03-08", None)


def test_references_add_only_so_much():
    items = [{"@id": str(n), "to": [{"@id": str(n + 1)}] * 1000} for n in range(5)]
    assert len(json.dumps(References(items).resolved(items[0]))) < 2_000_000


def test_a_data_table_has_only_its_own_columns_in_typed_outputs(extract, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = "".join(f"<tr><td>Town {n}<td>{n}00" for n in range(6))
    page = f"<table><tr><th>Town<th>People{rows}<tr hidden><td>x<td>y</table>"
    extract(page, {"auto": "list"}, "-o", "a.csv", "-o", "a.parquet", "-o", "a.db")
    with (tmp_path / "a.csv").open() as file, closing(sqlite3.connect(tmp_path / "a.db")) as db:
        header, *lines = csv.reader(file)
        stored = [each[0] for each in db.execute("SELECT * FROM job").description]
    assert header == stored == parquet.read_schema(tmp_path / "a.parquet").names
    assert set(header) == {"Town", "People", "_url", "_table"} and len(lines) == 6


def test_a_rule_under_an_ancestor_hides_only_there(extract):
    page = "<style>div > p .w, .no-js .v {display: none}</style>"
    page += "<body class=no-js><div><p><b class=w>9</b>15</div><p><b class=w>9</b>15"
    page += "<p><b class=v>9</b>15"
    fields = {"numbers": {"steps": "css p:text", "type": "int", "many": True}}
    assert extract(page, {"fields": fields}).records[0]["numbers"] == [15, 915, 915]


def test_a_range_is_no_date_or_time(extract):
    expected = {
        "March 8-10, 2021": (None, None),
        "8–10 March 2021": (None, None),
        "March 8, 2021 10:00-11:00": (None, "2021-03-08"),
        "2021-03-08 10:00-12:00": (None, "2021-03-08"),
        "2021-03-08T10:00-12:00": ("2021-03-08T10:00:00-12:00", "2021-03-08"),
        "2021-03-08 10:00-05:00": ("2021-03-08T10:00:00-05:00", "2021-03-08"),
        "03-08-2021": ("2021-03-08T00:00:00Z", "2021-03-08"),
        "8-Mar-2021": ("2021-03-08T00:00:00Z", "2021-03-08"),
        "March 8, 2021 - 10:00": ("2021-03-08T10:00:00Z", "2021-03-08"),
    }
    page = "<meta charset=utf-8>" + "".join(f"<p><b>{text}</b>" for text in expected)
    fields = {kind: {"steps": "css b:text", "type": kind} for kind in ("datetime", "date")}
    records = extract(page, {"each": "css p", "fields": {"text": "css b:text"} | fields}).records
    assert {each["text"]: (each["datetime"], each["date"]) for each in records} == expected

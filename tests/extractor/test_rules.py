import json

import pytest

from fyke import v1
from fyke_extractor.engine.engine import Engine
from tests.extractor.support import URL, extract, failures_of, job, page, values_of, visit

CARDS = """<h1>Books</h1>
<a class=card href=/1><b>A</b><i>1</i></a><a class=card href=/2><b>B</b></a>
<a class=card href=/3></a>"""


def test_a_record_keeps_its_order_and_ends_with_its_url_and_table():
    fields = {"z": "css b:text", "all": {"steps": "css b:text", "many": True}, "a": "css u"}
    fields["none"] = {"steps": "css u", "many": True}
    assert extract(CARDS, {"fields": fields}).records[0].json.decode() == (
        f'{{"z":"A","all":["A","B"],"a":null,"none":[],"_url":"{URL}","_table":"job"}}'
    )


def test_every_empty_field_names_the_step_that_emptied_it():
    fields = {
        "name": {"steps": "css b:text", "required": True},
        "count": {"steps": ["css b:text", "reg /A/", "const 1"], "type": "int", "default": 0},
    }
    extraction = extract(CARDS, {"each": "css a[href]", "fields": fields})
    assert values_of(extraction) == [{"name": "A", "count": 1}, {"name": "B", "count": 0}]
    assert sorted(failures_of(extraction)) == [
        ("EMPTY", "count", "css b:text", 1),
        ("EMPTY", "count", "reg /A/", 1),
        ("REQUIRED", "name", "css b:text", 1),
    ]
    assert {(each.rule, each.table) for each in extraction.failures} == {("#1", "job")}
    assert extraction.rejected == 0


def test_fallbacks_params_earlier_fields_and_hidden_keys():
    fields = {
        "code": {"steps": "css a:[href]", "hidden": True},
        "title": {"first_of": [["jsonld", "jpath ..name"], "css h1:text"]},
        "link": ["field code", "abs"],
        "shop": "var shop",
    }
    extraction = extract(CARDS, {"key": "code", "fields": fields}, params={"shop": "S"})
    assert values_of(extraction) == [{"title": "Books", "link": "http://shop.test/1", "shop": "S"}]
    assert extraction.records[0].key == b'["/1"]'


def test_nested_objects_and_lists():
    item = {"name": {"steps": "css b:text", "required": True}, "of": "field title"}
    fields = {
        "title": "css h1:text",
        "first": {"steps": "css a", "fields": {"n": {"steps": "css i:text", "type": "int"}}},
        "absent": {"steps": "css u", "fields": {"n": "css i:text"}},
        "items": {"each": "css a", "fields": item},
        "once": {"each": "css a", "key": "of", "fields": item},
        "flat": {"steps": "css a:eq(1)", "flatten": True, "fields": {"second": "css b:text"}},
    }
    a, b = ({"name": name, "of": "Books"} for name in "AB")
    assert values_of(extract(CARDS, {"fields": fields})) == [
        {
            "title": "Books",
            "first": {"n": 1},
            "absent": None,
            "items": [a, b],
            "once": [a],
            "second": "B",
        }
    ]


def test_an_array_stands_for_its_elements_unless_the_path_has_listed_them():
    body = '{"rows": [[1, 2]], "tags": ["a", "b"]}'
    fields = {"first": "jpath [0]", "tags": {"steps": ["root", "jpath tags"], "many": True}}
    for each in ("jpath rows", "jpath rows[*]"):
        assert values_of(extract(body, {"each": each, "fields": fields})) == [
            {"first": 1, "tags": ["a", "b"]}
        ]


def test_of_two_layouts_only_a_page_that_fits_neither_is_a_loss():
    rules = [{"fields": {"t": {"steps": f"css {tag}:text", "required": True}}} for tag in "bi"]
    fits = extract("<i>new</i>", *rules)
    assert (values_of(fits), failures_of(fits), fits.rejected) == ([{"t": "new"}], [], 0)
    neither = extract("<u>?</u>", *rules)
    assert ([each.rule for each in neither.failures], neither.rejected) == (["#1", "#2"], 2)


def test_of_a_group_the_rule_with_most_tests_applies():
    tests = (["css h1"], ["css h1", "css b"], ["css h1", "css b", "css u"])
    rules = [{"group": "g", "when": when, "fields": {"n": f"const {len(when)}"}} for when in tests]
    assert values_of(extract(CARDS, *rules)) == [{"n": "2"}]


def test_links_are_resolved_as_a_browser_resolves_them():
    html = """<base href="/docs/v2/"><a href="intro.html#a"></a><a href="\n /one \n"></a>
    <a href="http://[broken"></a><a href="mailto:a@b.test"></a><a href="intro.html"></a>"""
    extraction = extract(html, {"follow": "css a:[href]"}, {"follow": "css a"})
    assert extraction.urls.split() == [
        "http://shop.test/docs/v2/intro.html",
        "http://shop.test/one",
    ]
    assert extract(html, {"follow": "css a:[href]"}).invalid_links == 1


def test_a_links_query_is_in_the_pages_encoding():
    html = '<meta charset=gbk><a href="/中?q=中">'.encode("gbk")
    assert extract(html, {"follow": "css a:[href]"}).urls == "http://shop.test/%E4%B8%AD?q=%D6%D0"


def test_a_request_is_built_from_values_that_stay_text():
    follow = {
        "steps": "jpath items",
        "url": "/item/{id}?in={list}",
        "json": {"id": "{id}", "key": "{secret.key}"},
        "values": {"id": "jpath id", "list": ["root", "jpath name"]},
        "carry": {"list": "jpath name"},
    }
    body = '{"name": "a&b", "items": [{"id": 7}, {"id": "x/{secret.key}"}, {}]}'
    extraction = extract(body, {"follow": follow})
    first, second = extraction.links
    assert (first.request.method, first.request.url) == ("POST", "http://shop.test/item/7?in=a%26b")
    assert json.loads(first.request.body) == {"id": 7, "key": "{secret.key}"}
    assert first.visits[0].carried == b'{"list":"a&b"}'
    assert second.request.body.count(b"{secret.key}") == 1
    assert "secret.key" not in second.request.url
    assert [each.detail for each in extraction.failures] == ["{id} has no value"]


def test_a_follow_that_uses_fields_is_made_for_each_record():
    rule = {"each": "css b", "fields": {"name": "css :text"}, "follow": {"url": "/by/{name}"}}
    urls = [link.request.url for link in extract(CARDS, rule).links]
    assert urls == ["http://shop.test/by/A", "http://shop.test/by/B"]


def test_a_cursor_cannot_name_a_secret():
    paging = {"set": {"json.after": "jpath next", "query.c": "jpath next"}}
    compiled = job({"next": paging})
    request = v1.Request(url=URL, body=b'{"key":"{secret.key}"}', has_secrets=True)
    result = v1.PageResult()
    Engine(compiled).visit(
        v1.PageTask(page=page('{"next": "{secret.key}"}'), request=request), result
    )
    following = result.extractions[0].links[0].request
    assert json.loads(following.body) == {"key": "{secret.key}", "after": "{secret.key}"}
    assert following.body.count(b"{secret.key}") == 1
    assert "secret.key" not in following.url


def test_downloads():
    (link,) = extract(CARDS, {"download": {"steps": "css a:first:[href]", "to": "files"}}).links
    assert (link.request.url, link.download_to) == ("http://shop.test/1", "files")


def test_a_named_rule_that_also_matches_gives_its_records_once():
    compiled = job({"name": "book", "match": "*/a/*", "fields": {"t": "css h1:text"}})
    visits = (v1.Visit(), v1.Visit(rule="book"))
    for url, counts in ((URL, [1, 0]), ("http://shop.test/b", [0, 1])):
        result = visit(compiled, CARDS, *visits, url=url)
        assert [len(each.records) for each in result.extractions] == counts


def test_a_child_visit_holds_only_what_the_child_reads():
    detail = {"name": "css h2:text", "again": "field name", "shop": "var shop"}
    fields = {"name": "css b:text", "detail": {"from": "const /d", "fields": detail}}
    compiled = job({"each": "css a", "fields": fields}, params={"shop": ""})
    result = visit(compiled, CARDS, v1.Visit(carried=b'{"shop": "S", "other": 1}'))
    visits = [record.holes[0].link.visits[0] for record in result.extractions[0].records]
    assert visits == [v1.Visit(rule="#job#/detail", child=True, carried=b'{"shop":"S"}')] * 3


@pytest.mark.parametrize(
    ("html", "target"),
    [
        ('<meta content="0; url=next.html" http-equiv="refresh">', "http://shop.test/a/next.html"),
        ("<meta http-equiv=Refresh content=\"3;URL='/b'\">", "http://shop.test/b"),
        ('<meta http-equiv=refresh content="5">', ""),
        ('<base href=/x/><meta http-equiv=refresh content="5">', ""),
        ('<meta http-equiv=refresh content="0; url=page.html#top">', ""),
        ('<meta http-equiv=refresh content="900; url=/logout">', ""),
        ('<noscript><meta http-equiv=refresh content="0; url=/nojs"></noscript>', ""),
    ],
)
def test_only_a_refresh_that_redirects_counts(html, target):
    result = visit(job({"follow": "css a"}), html)
    assert (result.refresh, len(result.extractions)) == (target, 0 if target else 1)


@pytest.mark.parametrize(
    ("header", "target"),
    [(b'0;url="/b?x&copy=1"', "http://shop.test/b?x&copy=1"), (b"900; url=/out", ""), (b"5", "")],
)
def test_a_refresh_header_redirects_as_the_tag_does(header, target):
    task = v1.PageTask(page=page("", headers=[{"name": "Refresh", "value": header}]))
    result = v1.PageResult()
    Engine(job({"follow": "css a"})).visit(task, result)
    assert (result.refresh, len(result.extractions)) == (target, 0 if target else 1)


def test_pages_that_are_really_failures():
    compiled = job({"follow": "css a"}, retry={"when": ["css #captcha"]})
    compiled.login.expired_when.add(steps=["css form#login"])
    assert visit(compiled, "<p id=captcha>").problem.reason == v1.REASON_BAD_PAGE
    assert visit(compiled, "<form id=login>").problem.reason == v1.REASON_LOGIN
    assert visit(compiled, "<p>").problem.reason == v1.REASON_UNSPECIFIED


def test_explaining_changes_no_value_and_shows_each_step():
    engine = Engine(
        job({"fields": {"n": ["css b:text", r"reg /\d/", "const x"], "b": "css b:text"}})
    )
    explained = engine.extract(page(CARDS), explain=True)
    assert explained.extraction == engine.extract(page(CARDS)).extraction
    trace = explained.traces[0]
    assert (trace.field, trace.value_json) == ("n", "null")
    assert [(each.step, each.count, list(each.samples)) for each in trace.steps] == [
        ("css b:text", 2, ["A", "B"]),
        (r"reg /\d/", 0, []),
    ]

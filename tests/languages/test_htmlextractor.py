"""HtmlExtractor's templates, through the real engine."""

import json

import pytest

from tests.languages.support import compiled, extracted, extraction, refusal

NEWS = r"""[{"urlPattern": "http://news\\.example/\\d+\\.html",
  "htmlTemplates": [{"templateName": "news 2024", "tableName": "articles",
    "cssPaths": [{"cssPath": "h1", "fieldName": "title", "fieldDescription": "Headline"},
                 {"cssPath": "img.lead", "attr": "src", "fieldName": "image"},
                 {"cssPath": "div#body", "fieldName": "content", "extractFunctions": [
                    {"fieldName": "content", "extractExpression": "deleteChild(div.source)"}]}]}]}]
"""
URL = "http://news.example/12.html?from=home"
PAGE = """<meta name="Keywords" content="a, b"><meta name="description" content="About it">
<h1>Title</h1><img class="lead" src="1.png"><img class="lead" src="2.png">
<div id="body"><p>Text.</p><div class="source">Agency</div></div>"""


def test_a_template_gives_strings_lists_and_the_pages_meta():
    found = extraction(compiled("news.json", NEWS), PAGE, URL)
    assert [json.loads(record.json) for record in found.records] == [
        {
            "title": "Title",
            "image": ["1.png", "2.png"],
            "content": "Text.",
            "keywords": "a, b",
            "description": "About it",
            "_url": URL,
            "_table": "articles",
        }
    ]


def test_the_pattern_is_searched_in_the_url():
    assert extracted("news.json", NEWS, PAGE, "http://news.example/about.html") == []


def templates(*paths, key="pageTemplates"):
    listed = [
        {"templateName": "same", "tableName": f"t{number}", "cssPaths": [path], "urlPattern": None}
        for number, path in enumerate(paths)
    ]
    return json.dumps([{"urlPattern": "example", "regexPattern": {"flags": 2}, key: listed}])


@pytest.mark.parametrize(
    ("html", "tables", "failures"),
    [
        ("<h1>a</h1><h2>b</h2>", ["t", "t"], []),
        ("<h1> </h1><h2>b</h2>", ["t"], []),
        ("<p>c</p>", [], [("same", "css h1:text"), ("same2", "css h2:text")]),
    ],
)
def test_each_layout_that_fits_gives_a_record_and_only_if_none_does_are_failures_kept(
    html, tables, failures
):
    paths = [{"cssPath": tag, "attr": None, "fieldName": "title"} for tag in ("h1", "h2")]
    text = templates(*paths).replace('"t0"', '"t"').replace('"t1"', '"t"')
    found = extraction(compiled("a.json", text), html)
    assert [record.table for record in found.records] == tables
    assert [(each.rule, each.step) for each in found.failures if each.field == "title"] == failures


def test_a_layout_for_another_table_is_no_loss_when_one_fits():
    paths = [{"cssPath": tag, "fieldName": "title"} for tag in ("h1", "h2")]
    found = extraction(compiled("a.json", templates(*paths)), "<h2>b</h2>")
    assert [record.table for record in found.records] == ["t1"]
    assert (found.rejected, [each for each in found.failures if each.field == "title"]) == (0, [])


def test_functions_run_in_order_and_each_result_is_stored():
    functions = {
        "plain": "deleteChild('b')",
        "dated": "removeText(“作者 (a/ b)：”)",
        "day": 'substring("0,10")',
        "year": "substring(0, 4)",
    }
    listed = [{"fieldName": name, "extractExpression": call} for name, call in functions.items()]
    text = templates({"cssPath": "p", "fieldName": "unused", "extractFunctions": listed})
    assert extracted("a.json", text, "<p>作者 (a/ b)：2022-06-01 08:00<b>new</b></p>") == [
        {
            "plain": "作者 (a/ b)：2022-06-01 08:00",
            "dated": "2022-06-01 08:00",
            "day": "2022-06-01",
            "year": "2022",
            "keywords": None,
            "description": None,
        }
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("deleteChild(", "eval(", "6:68: expected deleteChild(css), removeText(text) or substring"),
        ('"h1"', '"h1["', "3:"),
        ('"cssPath": "h1"', '"csspath": "h1"', "3:18: 'cssPath' is missing or empty"),
        (r"\\d+", "(", "1:18: /http://news"),
        ('"image"', '"title"', "4:71: two fields are named 'title'"),
        ("}]}]}]}]", "}]}]}]", "1:2: while parsing a flow mapping"),
    ],
)
def test_a_mistake(old, new, expected):
    assert refusal("news.json", NEWS.replace(old, new)).startswith(expected)


def test_jsoups_abs_prefix_gives_an_absolute_url():
    paths = [{"cssPath": "a", "attr": "abs:href", "fieldName": "link"}]
    text = json.dumps([{"urlPattern": "page", "htmlTemplates": [{"cssPaths": paths}]}])
    (record,) = extracted("t.json", text, '<a href="next.html">')
    assert record["link"] == "http://site.example/next.html"

"""`tests` in the job file, and `fyke test`."""

import re

import pytest

from fyke import run_tests
from fyke.api.page_tests.comparing import differences, parse_exactly
from fyke.languages import SourceError
from tests.languages.support import compiled
from tests.support.programs import ROOT
from tests.support.site import Reply, redirect

LAMP = '<p class="sku">A1</p><p class="price">$19.99</p>'
LIST = "".join(f"<li><a href='/p/{n}'>Lamp {n}</a><i>{n}.50</i></li>" for n in range(8))
RULES = """\
rules:
  - match: "*/list*"
    table: rows
    each: css li
    fields:
      title: css a:text
      cost: {steps: "css i:text", type: decimal}
      sku: {from: "css a[href]", steps: "css .sku:text"}
"""


def test_the_guide(fyke, tmp_path):
    guide = (ROOT / "docs/testing.md").read_text()
    job, failure = re.findall(r"^```(?:yaml)?\n(.+?)^```\n\n", guide, re.MULTILINE | re.DOTALL)[:2]
    (tmp_path / "shop.yaml").write_text(job)
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/lamp.html").write_text(LAMP)
    assert fyke("test", "shop.yaml", status=0).out.endswith("1 test passed\n")
    (tmp_path / "saved/lamp.html").write_text(f'<p class="price">$24.99</p>{LAMP}')
    assert fyke("test", "shop.yaml", status=3).out == failure
    (result,) = run_tests(tmp_path / "shop.yaml")
    assert not result.passed and failure.splitlines()[1:-1] == str(result).splitlines()[1:]
    (tmp_path / "saved/lamp.html").unlink()
    assert "shop.yaml:8:5: cannot read saved/lamp.html" in fyke("test", "shop.yaml", status=2).err


def test_each_failure_says_why(fyke, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/list.html").write_text(LIST)
    (tmp_path / "base/other.html").write_text(LIST)
    (tmp_path / "base/rules.yaml").write_text(
        RULES
        + """tests:
  - {page: list.html, count: 8, expect: [{cost: 0.5}, {title: Lamp 1, cost: 1.50}]}
  - {page: other.html, expect: []}
  - {page: list.html, expect: [{title: Lamp 0}]}
  - {page: other.html, count: 8}
  - {page: list.html, url: "https://shop.example/list", count: 8,
     expect: [{titel: Café, sku: A1}, {title: Lamp 2}, {title: "Lamp\\_2"}]}
"""
    )
    (tmp_path / "job.yaml").write_text("extends: base/rules.yaml\n")
    (tmp_path / "plain.yaml").write_text(RULES)
    out = fyke("test", "job.yaml", "plain.yaml", status=3, env={"PYTHONIOENCODING": "ascii"}).out
    assert re.findall(r"^(ok|FAILED) +base/rules.yaml:(\d+)", out, re.MULTILINE) == [
        ("ok", "10"),
        ("ok", "11"),
        ("FAILED", "12"),
        ("FAILED", "13"),
        ("FAILED", "14"),
    ]
    for said in (
        "expected 1 record, got 8",
        "add `count: 8`",
        "(match) */list*  -> nothing: no match",
        "did you mean 'title'?",
        "comes from another page",
        'record 2, title\n    expected  "Lamp 2"\n    got       "Lamp 1"\n'
        '    css a:text  -> "Lamp 1"',
        r'expected  "Lamp\xa02"',
        "3 of 5 tests failed",
    ):
        assert said in out
    assert "no `tests`" in fyke("test", "plain.yaml", status=2).err
    (tmp_path / "only.yaml").write_text("tests: [{page: base/list.html, count: 8}]")
    fyke("test", "only.yaml", "plain.yaml", status=0)


@pytest.mark.parametrize("archive", [True, False])
def test_a_page_of_a_run_becomes_a_test(fyke, site, tmp_path, archive):
    page = LIST.replace("Lamp", "灯 {base}").encode("gbk")
    www = site(
        {
            "/": redirect("/list?from=../../x"),
            "/list": Reply(page, headers={"Content-Type": "text/html; charset=gbk"}),
        },
        default=LAMP,
    )
    text = f"""\ufeff# Lamps
params: {{base: "{www.url}"}}
start: ["{{base}}/"]
archive: {archive}
limits: {{rate: 0}}
{RULES}  - {{match: "*/list*", follow: {{steps: "css li:first a[href]", rule: item}}}}
  - {{name: item, table: items, fields: {{sku: "css .sku:text"}}}}
# The end
""".replace("\n", "\r\n")
    (tmp_path / "job.yaml").write_bytes(text.encode())
    fyke("run", "job.yaml", status=0)
    www.hits.clear()
    for _ in range(2):
        assert "sku is left out" in fyke("test", "job.yaml", "--add", www.url, status=0).err
    assert bool(www.hits) != archive
    saved = {file.name: file.read_bytes() for file in (tmp_path / "saved").iterdir()}
    assert saved == {"list-from-x.html": page, "list-from-x-2.html": page}
    edited = (tmp_path / "job.yaml").read_bytes().decode()
    assert edited.startswith(text.partition("# The end")[0]) and edited.endswith("# The end\r\n")
    assert "cost: 4.50" in edited and "count: 8" in edited
    fyke("test", "job.yaml", "--add", f"{www.url}/p/0", status=0)
    assert "rule: item" in (tmp_path / "job.yaml").read_text()
    assert fyke("test", "job.yaml", status=0).out.endswith("3 tests passed\n")
    assert "never met" in fyke("test", "job.yaml", "--add", f"{www.url}/none", status=1).err


def test_an_apis_page_is_fetched_again_as_its_run_asked_for_it(fyke, site, tmp_path):
    def api(hit):
        data = Reply('{"a": 1}', headers={"Content-Type": "application/json"})
        return data if hit.headers["Accept"].startswith("application/json") else "<p>Hello"

    url = site({"/": api}).url + "/"
    (tmp_path / "job.yaml").write_text(f"start: {url}\nrules: [{{fields: {{a: jpath a}}}}]\n")
    fyke("run", "job.yaml", status=0)
    fyke("test", "job.yaml", "--add", url, status=0)
    assert (tmp_path / "saved/page.json").read_text() == '{"a": 1}'


@pytest.mark.parametrize(
    ("expected", "found", "paths"),
    [
        ('{"a": 5, "b": {"c": 1.10}}', '{"a": 5.0, "b": {"c": 1.1, "d": 2}, "e": 3}', []),
        ('{"a": 1, "b": "1", "c": null}', '{"a": true, "b": 1}', [("a",), ("b",), ("c",)]),
        ('{"a": [1, 2], "b": [{"c": 1}]}', '{"a": [1], "b": [{"c": 2}]}', [("a",), ("b", 0, "c")]),
        ('{"a": 0.10000000000000000001}', '{"a": 0.1}', [("a",)]),
    ],
)
def test_how_values_are_compared(expected, found, paths):
    compared = differences(parse_exactly(expected), parse_exactly(found))
    assert [each.path for each in compared] == paths


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("{expect: []}", "needs a `page`"),
        ("{page: a.html}", "needs `expect`"),
        ("{page: a.html, expect: [A1]}", "list of records"),
        ("{page: a.html, expect: [], url: /p/1}", "not an http"),
        ("{page: a.html, expect: [{}, {}], count: 1}", "has 2 records"),
        ("{page: a.html, expect: [], fetched_at: today}", "write a time"),
    ],
)
def test_a_wrong_test_is_refused(test, message):
    with pytest.raises(SourceError, match=f"job.yaml:9.*{message}"):
        compiled("job.yaml", f"{RULES}tests: [{test}]")

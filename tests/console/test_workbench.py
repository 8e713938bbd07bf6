import random

import pytest
import turbohtml

from fyke import v1
from fyke_console import sandbox
from tests.console.bench import URL
from tests.console.pages import BOOKS, book_job, book_list, hostile_page

TITLES = [title for title, _ in BOOKS]


@pytest.mark.parametrize("name", ["rules.yaml", "rules.ruiji", "rules.crs"])
async def test_clicks_write_a_list_rule(bench, name):
    bench = await bench(name, markup=book_list() + '<a class="more" href="?page=2">more</a>')
    offered = await bench.ask("suggest", position=bench.positions("h3 a")[1])
    assert len(offered["matches"]) == 4
    assert offered["records"] == bench.positions("article")
    await bench.add("h3 a", "title")
    await bench.add(".price", "price")
    bench.state |= await bench.ask("next", position=bench.positions(".more")[0])
    await bench.add("h3 a", "link", attribute="href")
    await bench.add("h1", "heading")
    assert (await bench.preview()).texts("#links div") == [f"{URL}?page=2"]
    rows = (await bench.preview()).rows(".records")
    assert [(row[0], float(row[1].strip("£ GBP")), row[2][-4:], row[3]) for row in rows] == [
        (title, price, f"/b/{number}", "All books") for number, (title, price) in enumerate(BOOKS)
    ]


@pytest.mark.parametrize("name", ["rules.yaml", "rules.ruiji", "rules.crs", "rules.json"])
async def test_clicks_write_a_rule_for_the_whole_page(bench, name):
    bench = await bench(name, markup=book_list(BOOKS[:1]))
    await bench.add("h1", "heading")
    await bench.add("h3 a", "title")
    [row] = (await bench.preview()).rows(".records")
    assert row[:2] == ["All books", "Attic"]
    rewritten = await bench.ask("yaml")
    bench.state |= rewritten
    assert (await bench.preview()).rows(".records") == [row]


WRITTEN = {
    "plain.yaml": book_job("http://books.test"),
    "unindented.yaml": """\
rules:
- match: '*/other'
  fields: {x: url}
- each: css article
  fields:
    title: css h3:text
""",
    "a.rule": """\
##extract
[tile]
\tcss article
\t[meta]
\t#title
\tcss h3:text

[paging]
css a.next[href]

##rule
[wildcard]
*
""",
    "a.crs": """\
p = "http://books.test/"

books[]: p -> $("article")
\ttitle: $("h3")
\t\t.text
# the end
""",
}


@pytest.mark.parametrize("name", WRITTEN)
async def test_a_click_only_adds_lines_to_written_rules(bench, name):
    text = WRITTEN[name]
    bench = await bench(name, text)
    await bench.add("h3 a", "link", attribute="href")
    kept = iter(bench.state["text"].splitlines())
    assert all(line in kept for line in text.splitlines())
    rows = (await bench.preview()).rows(".records")
    assert [(row[0], row[-1][-1]) for row in rows] == list(zip(TITLES, "0123", strict=True))


async def test_a_click_can_take_the_first_match_or_all(bench):
    bench = await bench()
    await bench.add("h1", "heading")
    clicked = bench.positions(".price")
    for many, lit in {True: clicked, False: clicked[:1]}.items():
        assert (await bench.ask("suggest", position=clicked[0], many=many))["matches"] == lit


async def test_a_field_lights_the_elements_that_it_reads(bench):
    bench = await bench(text=book_job("http://books.test"))
    lit = await bench.ask("matches", table="rules", field="price")
    assert lit["matches"] == bench.positions(".price")
    assert lit["records"] == bench.positions("article")


async def test_the_preview_explains_errors_and_empty_fields(bench):
    text = book_job("http://books.test")
    bench = await bench(text=text.replace(".price", ".cost"))
    assert (await bench.preview()).rows()[0][2:] == ["css .cost:text", "4"]
    problem = (await bench.ask("preview", text=text.replace("css h3", "csss h3")))["problem"]
    assert (problem["line"], "css" in problem["message"]) == (8, True)
    for wrong, words in {
        text.replace("article.book", "div.none"): "<code>css div.none</code>",
        text.replace("- each", "- match: '*/p/*'\n    each"): "they match */p/*",
    }.items():
        assert words in (await bench.ask("preview", text=wrong))["html"]


async def test_learning_from_examples(bench):
    bench = await bench()
    assert "Velvet" in (await bench.ask("learn", examples="title = Velvit"))["error"]
    bench.state |= await bench.ask("learn", examples="title = Velvet\n\nprice=53.74")
    assert (await bench.preview()).rows(".records") == [[t, str(price)] for t, price in BOOKS]


async def test_history_differences_roll_back_and_withdrawal(bench):
    bench = await bench(text=book_job("http://books.test"))
    await bench.ask("publish", entry="books")
    bench.state |= {"rules": "books", "version": "1"}
    changed = bench.state["text"].replace("h3", "h2")
    published = await bench.ask("publish", entry="books", text=changed, comment="<b>new</b>")
    assert "error" in await bench.ask("publish", entry="books", text="rules: [")
    console = bench.console
    history = await console.get(published["location"])
    assert history.texts(".removed td, .added td") == [
        "− title: css h3:text",
        "+ title: css h2:text",
    ]
    assert "<b>new</b>" in history.text
    withdrawn = await console.press(history, "Withdraw")
    assert (await console.get("/registry")).rows()[0][0] == "books withdrawn"
    first = await console.get(withdrawn.link("Version 1"))
    assert "in use" in (await console.press(first, "Roll back to this version")).text
    reopened = await console.get("/workbench?rules=books")
    assert reopened.tree.select_one(".editor textarea").text == bench.state["text"]


async def test_wrong_questions_get_a_clear_answer(bench):
    bench = await bench(text=book_job("http://books.test"))
    for question, values, words in [
        ("page", {"url": "ftp://books.test/"}, "not an http or https URL"),
        ("page", {"content": "?"}, "base64"),
        ("page", {"content": ""}, "paste the page"),
        ("preview", {"text": 7}, "text must be text"),
        ("preview", {"text": "\ud800"}, "text must be text"),
        ("preview", {"page": "/w=="}, "damaged"),
        ("preview", {"name": "rules.txt"}, "must end in"),
        ("suggest", {"page": None}, "open a page first"),
        ("suggest", {"position": 10**12}, "position"),
        ("suggest", {"text": "a: ["}, "mend line"),
        ("add", {"position": bench.positions("h3")[0], "field": "title"}, "already"),
        ("learn", {"examples": "title"}, "FIELD = VALUE"),
        ("publish", {"text": ""}, "no rules yet"),
    ]:
        assert words in (await bench.ask(question, **values))["error"]


def test_the_sandboxed_page_keeps_nothing_that_runs_or_loads():
    pieces = hostile_page("http://beacon.test").replace("<", "\0<").split("\0")
    shuffle = random.Random(7)
    for markup in ["".join(pieces), *("".join(shuffle.sample(pieces, 25)) for _ in range(300))]:
        view = sandbox.view(v1.Page(body=markup.encode(), media_type="text/html"))
        for element in turbohtml.parse(view["body"]).select("body *"):
            assert element.tag in {"a", "div", "h1", "p", "span", "table"}
            assert all(name in ("class", "style") or name[:5] == "data-" for name in element.attrs)


def test_a_deep_page_and_a_json_page_are_readable():
    assert "end" in sandbox.view(v1.Page(body=b"<span>" * 5000 + b"end"))["body"]
    view = sandbox.view(v1.Page(body=b'{"a":"<b>"}', media_type="application/json"))
    assert turbohtml.parse(view["body"]).select_one("pre").text == '{\n  "a": "<b>"\n}'

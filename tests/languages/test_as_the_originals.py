"""What RuiJi and HtmlExtractor themselves do with their files, through the commands."""

import json

from tests.languages.support import crawled, extracted, values_of


def extract(fyke, tmp_path, name, text, html, *options):
    (tmp_path / name).write_text(text)
    (tmp_path / "page.html").write_text(html)
    return fyke("extract", name, "page.html", "--url", "http://site.example/1.html", *options)


PAGE = """<div>\n  Home&gt;&gt; News</div>
<p class=by>Ann  Lee\n\t2022-06-01\n</p>
<p class=more>\n  Some   text. Read more »\n  </p>
<section><h2>Views</h2><p>12</p></section>
<dl><dd class="a b">Label</dd><dd>Value</dd></dl>"""


def test_ruijis_text_steps_see_the_pages_white_space(fyke, tmp_path):
    metas = {
        "crumb": "css div:text\nex /\\s+Home>>/ -b",
        "by_xpath": "xpath //div:text\nex /\\s+Home>>/ -b",
        "author": "css .by:text\nregS /\\n/ 0",
        "day": "css .by:text\nreg /\\t(.+)/ 1",
        "summary": "css .more:text\nex /Read more »/ -e",
        "views_i": "css section:text\nreg /^Views (\\d+)$/ 1",
        "plain": "css .by:text",
        "value": "css dd:[class='a b'] + dd:text",
        "heading": "css section :header:text",
        "tight": "css .by:text\nreg /(?'day'[\\d-]+)/1\nex /2022-/-b",
        "between": "css .more:text\ntext /Some//Read/",
        "split": "css .more:text\nexp read* \\.",
        "latin": "css dd:[class] + dd:text\nreg /\\p{IsBasicLatin}{3}/",
        "one_group": "css h2:text\nreg /(V)iews/ 1 2",
        "no_group": "css h2:text\nreg /Views/ 1",
    }
    text = "[meta]\n" + "".join(f"#{name}\n{steps}\n\n" for name, steps in metas.items())
    (record,) = extract(fyke, tmp_path, "rules.ruiji", text, PAGE).records
    assert values_of(record) == {
        "crumb": "News",
        "by_xpath": "News",
        "author": "Ann Lee",
        "day": "2022-06-01",
        "summary": "Some text.",
        "views": 12,
        "plain": "Ann Lee 2022-06-01",
        "value": "Value",
        "heading": "Views",
        "tight": "06-01",
        "between": "text.",
        "split": "Read more »",
        "latin": "Val",
        "one_group": "V",
        "no_group": None,
    }


def test_a_tile_of_text_hands_its_white_space_to_its_metas():
    text = "[tile]\ncss .by:text\n\t[meta]\n\t#author\n\tregS /\\n/ 0"
    assert extracted("rules.ruiji", text, PAGE) == [{"author": "Ann Lee"}]


JOB = """##setting
[cookies]
1

##request
[rule]
http://site.example/?.html

[feature]

[proxy]
127.0.0.1 9 http ann

##storage
mongodb x
mysql
file d:\\out

##extract
[block]
#page
css section:html

[blocks]
@block1

[meta]
#title
css h2:text
{step}
[pagging]
"""


def test_a_txt_job_file_runs_with_a_warning_for_each_line_that_is_passed_over(fyke, tmp_path):
    done = extract(fyke, tmp_path, "job.txt", JOB.format(step=""), PAGE)
    assert list(map(values_of, done.records)) == [
        {"title": "Views", "block1": [{"value": "<h2>Views</h2><p>12</p>"}]}
    ]
    warnings = fyke("check", "job.txt", status=0).err
    for expected in (
        "job.txt:2:1: warning: unknown setting '[cookies]' is passed over",
        "job.txt:15:1: warning: the storage 'mongodb' is passed over",
        "job.txt:16:1: warning: the storage 'mysql' is passed over",
        "job.txt:17:1: warning: 'd:\\\\out' is on a Windows drive",
        "job.txt:25:1: warning: no block is named 'block1', so it is an empty one",
    ):
        assert expected in warnings


def test_the_oldest_layout_has_no_sections(fyke, tmp_path):
    settings = "[address]\nhttp://site.example/\n\n[expression]\nhttp://site.example/?.html\n"
    done = extract(fyke, tmp_path, "job.txt", f"{settings}\n[meta]\n#title\ncss h2:text\n", PAGE)
    assert list(map(values_of, done.records)) == [{"title": "Views"}]


def test_an_unknown_proc_says_how_to_supply_it(fyke, tmp_path):
    text = JOB.format(step="proc shout")
    done = extract(fyke, tmp_path, "job.txt", text, PAGE)
    assert done.status == 2
    assert "`def shout(value): ...` in a plugin file (on the command line: --plugin" in done.err
    (tmp_path / "mine.py").write_text("def shout(value):\n    return value.upper()\n")
    done = extract(fyke, tmp_path, "job.txt", text, PAGE, "--plugin", "mine.py")
    assert done.records[0]["title"] == "VIEWS"


def test_a_tiles_paging_wins_and_may_find_its_link_outside_the_tile(fyke, site, tmp_path):
    other = '<a class="block" href="/other"></a>'
    shop = site(
        {
            "/": f'<li>1<a class="tile" href="/2"></a></li><a class="tile" href="/no"></a>{other}',
            "/2": f'<li>2</li><a class="tile" href="/3"></a>{other}',
            "/3": f"<li>3</li>{other}",
        }
    )
    text = f"##request\n[address]\n{shop.url}/\n##extract\n[tile]\ncss li\n\t[meta]\n\t#n_i\n"
    text += "\tcss li:text\n\t[paging]\n\tcss a.tile:[href]\n[paging]\ncss a.block:[href]\n"
    assert sorted(each["n"] for each in crawled(fyke, tmp_path, {"list.txt": text})) == [1, 2, 3]
    assert set(shop.counts) == {"/", "/2", "/3"}


def templates(*layouts):
    listed = [
        {"tableName": table, "cssPaths": [{"cssPath": v, "fieldName": k} for k, v in paths.items()]}
        for table, paths in layouts
    ]
    return json.dumps([{"urlPattern": "site", "htmlTemplates": listed}])


def test_where_no_template_finds_all_the_one_that_finds_most_gives_its_record(fyke, tmp_path):
    text = templates(
        ("old", {"title": "h1", "by": ".author", "body": "main"}),
        ("new", {"title": "h1", "by": ".by", "body": "article"}),
    )
    done = extract(fyke, tmp_path, "t.json", text, "<h1>T</h1><article>B</article>", "--explain")
    assert done.status == 0
    assert [(r["_table"], r["title"], r["by"], r["body"]) for r in done.records] == [
        ("new", "T", None, "B")
    ]
    assert "css .by:text" in done.err
    whole = extracted("t.json", text, "<h1>T</h1><i class=author>A</i><main>M</main><article>B")
    assert [(record["by"], record["body"]) for record in whole] == [("A", "M")]
    (alone,) = extracted("t.json", templates(("t", {"title": "h1", "by": ".by"})), "<h1>T</h1>")
    assert (alone["title"], alone["by"]) == ("T", None)


def test_htmlextractors_selectors_are_jsoups(fyke, tmp_path):
    html = """<table><tr><td>a</td><td>b</td><td>c</td></tr><tr><th>d</th><td>e</td></tr></table>
    <p id=1st>The PRICE (net) <b>is 5</b></p><p data-Kind=Sale>It's<br>new</p>
    <a href="x.PNG">png</a><a href="x.gif">gif</a><script>var Stock = 1</script>"""
    expected = {
        "td:eq(1)": ["b", "e"],
        "td:lt(1)": "a",
        "tr:eq(0) > td:gt(0)": ["b", "c"],
        "tr:has(td:eq(2)) td:not(:lt(2))": "c",
        "p:contains(price \\(NET\\))": "The PRICE (net) is 5",
        "p:contains(it's NEW)": "It's new",
        "body :containsOwn(IS 5)": "is 5",
        "p:matches(\\d$)": "The PRICE (net) is 5",
        "p:matchesOwn((?i)^it.s new$), b:matchesOwn(\\d)": ["is 5", "It's new"],
        "a[href~=(?i)\\.(png|jpe?g)]": "png",
        "[^data-]": "It's new",
        "[data-kind=sale]": "It's new",
        "a[href$=.png]": "png",
        "#1st b": "is 5",
        ":containsData(stock)": "var Stock = 1",
    }
    text = templates(("t", {f"f{n}": path for n, path in enumerate(expected)}))
    (record,) = extract(fyke, tmp_path, "t.json", text, html).records
    assert {path: record[f"f{n}"] for n, path in enumerate(expected)} == expected


def test_delete_child_spares_the_element_itself():
    function = {"fieldName": "body", "extractExpression": "deleteChild(div:eq(1), i)"}
    path = {"cssPath": "#body", "fieldName": "body", "extractFunctions": [function]}
    text = json.dumps([{"urlPattern": "site", "htmlTemplates": [{"cssPaths": [path]}]}])
    html = "<p></p><div id=body><div>One</div><div>Advert</div><div>Two<i>!</i></div></div>"
    assert extracted("t.json", text, html)[0]["body"] == "One Two"

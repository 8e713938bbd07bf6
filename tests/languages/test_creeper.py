"""Creeper's scripts, through the real engine."""

import pytest

from tests.languages.support import compiled, crawled, extracted, refusal, values_of
from tests.support.site import Reply

BOOKS = r"""# a comment
list(@page=1, sort="new") = "http://shop.example/list?p={@page}&sort={sort}"
item(code) = "http://shop.example/item/{code}"

books[]: list(sort="price") -> $("tr.row")
    title: $(".title a").text
    _code*: $(".title a").href.match("/item/(.*)")
    _link: $(".title a").href
    stock: _link -> $("p.stock").text
    score: $(".stars").style
        .expand(`width:(\d+)px`, "$1/16")
        .calc(2)
    tags[]: item(code = _code) -> $("ul.tags a")
        name: .html
"""


def rows(*codes):
    row = '<tr class="row"><td class="title"><a href="/item/{0}">Book {0}</a>'
    return "<table>" + "".join(
        row.format(c) + '<i class="stars" style="width:70px">' for c in codes
    )


def test_the_books(fyke, site, tmp_path):
    shop = site(
        {
            "/list?p=1&sort=price": rows("a/1", "b"),
            "/list?p=2&sort=price": rows("b", "c"),
            "/list?p=3&sort=price": rows(),
            "/item/a/1": '<p class="stock">3</p><ul class="tags"><a><b>x</b></a><a>y</a></ul>',
            "/item/b": '<p class="stock">0</p>',
            "/item/c": Reply(status=404),
        }
    )
    script = BOOKS.replace("http://shop.example/list", f"{shop.url}/list")
    records = crawled(fyke, tmp_path, {"b.crs": script}, "--set", f"item={shop.url}/item/{{code}}")
    tags = [{"name": "<b>x</b>"}, {"name": "y"}]
    assert sorted(map(values_of, records), key=str) == [
        {"title": "Book a/1", "stock": "3", "score": "4.4", "tags": tags},
        {"title": "Book b", "stock": "0", "score": "4.4", "tags": []},
        {"title": "Book c", "stock": None, "score": "4.4", "tags": []},
    ]
    assert {record["_table"] for record in records} == {"books"}
    assert "/list?p=4&sort=price" not in shop.counts


def test_each_way_of_paging_and_pages_behind_pages(fyke, site, tmp_path):
    web = site(
        {
            "/repeats/0": "<li>r0</li>",
            "/repeats/1": "<li>r1</li>",
            "/repeats/2": "<li>r0</li>",
            "/gone/5": "<li>g5</li>",
            "/linked/1": '<li>l1</li><a href="/linked/x">next</a>',
            "/linked/x": "<li>lx</li>",
            "/": '<h1>Home</h1><a href="/author">author</a>',
            "/author": '<h1>Author</h1><a href="/town">town</a>',
            "/town": "<h1>Town</h1>",
            "/notes/1": "<li>n1</li><li>n1</li>",
            "/notes/2": "<li>n2</li>",
        }
    )
    script = f"""
        base = "{web.url}"
        page(@page=0, kind) = "{{base}}/{{kind}}/{{@page}}"
        repeats[]: page(kind="repeats") -> $("li").text
        gone[]: page("gone", @page=5) -> $("li")
            name: .text
        linked[]: page(kind="linked", @page=1) -> $("li")
            name: .text
            @next: $root("a").href
        title: base -> $("h1").text
        _url: $("a").href
        author: _url -> $("h1").text
        _town: _url -> $("a").href
        town: _town -> $("h1").text
        notes[]: page(kind="notes", @page=1) -> $("li")
            text*: .text
    """
    tables = {}
    for record in crawled(fyke, tmp_path, {"site.crs": script}):
        tables.setdefault(record["_table"], []).append(values_of(record))
    assert {name: sorted(records, key=str) for name, records in tables.items()} == {
        "repeats": [{"value": "r0"}, {"value": "r1"}],
        "gone": [{"name": "g5"}],
        "linked": [{"name": "l1"}, {"name": "lx"}],
        "site": [{"title": "Home", "author": "Author", "town": "Town"}],
        "notes": [{"text": "n1"}, {"text": "n2"}],
    }
    assert not {"/repeats/3", "/gone/7", "/linked/2"} & set(web.counts)


def test_a_nested_array_counts_its_own_pages(fyke, site, tmp_path):
    web = site(
        {"/": "<p>a</p>", "/a?p=1": "<li>1</li><li>2</li>", "/a?p=2": "<li>2</li><li>3</li>"}
    )
    script = f"""
        home = "{web.url}/"
        album(@page=1, id) = "{web.url}/{{id}}?p={{@page}}"
        albums[]: home -> $("p")
            id: .text
            photos[]: album(id) -> $("li")
                name*: .text
    """
    assert list(map(values_of, crawled(fyke, tmp_path, {"a.crs": script}))) == [
        {"id": "a", "photos": [{"name": "1"}, {"name": "2"}, {"name": "3"}]}
    ]


PAGE = """<h1>Top</h1><div id="outer" class="box big"><div id="inner">in</div>
<a href="../a?x=1&amp;y" style="width: 70px" data-n='say "12"'>go <b>on</b></a>
<img src="i.png"></div>"""


@pytest.mark.parametrize(
    ("funs", "expected"),
    [
        ('$("a").text', "go on"),
        ('$("a")', "go on"),
        ('$("a").html', "go <b>on</b>"),
        ('$("b").outerHTML', "<b>on</b>"),
        ('$("a").attr("data-n")', 'say "12"'),
        ('$("a").href', "../a?x=1&y"),
        ('$("a").style', "width: 70px"),
        ('$("img").src', "i.png"),
        (".class", "box big"),
        (".id", "outer"),
        ('$("p, div").id', "inner"),
        ('$("a[href]").$("b").text', "on"),
        ('$("h1").text', None),
        ('$root("h1").text', "Top"),
        (r'$("a").style.match(`(\w+): (\d+)`)', "width"),
        (r'$("a").style.match(`\d+`)', "70"),
        (r'$("a").attr("data-n").match("\"(\\d+)\"")', "12"),
        ('$("a").href.match("../ ?a")', "../a"),
        (r'$("a").style.expand(`(\w+): (\d+)`, "$2 is the $1")', "70 is the width"),
        (r'$("a").style.expand(`(\d+)`, "($1 + 2) * 2 % 100 - 1 / 3").calc(4)', "43.67"),
        (r'$("a").style.expand(`(\d+)`, "$1/16").calc', "4.4"),
        ('$("a")\n        # why\n        .text\n    .match("g.")', "go"),
    ],
)
def test_a_fun(funs, expected):
    script = f'boxes[]: $("div.box")\n    value: {funs}'
    assert extracted("a.crs", script, PAGE) == [{"value": expected}]


def test_nodes_nest_as_objects_and_arrays():
    script = """
        box: $("div.box")
            ids[]: $("div, a").outerHTML.match(`<(\\w+)`)
            link: $("a")
                _bold: $("b").text
                text: .text
    """
    assert extracted("a.crs", script, PAGE) == [
        {"box": {"ids": ["div", "a"], "link": {"text": "go on"}}}
    ]


def test_a_nested_key_from_another_page_is_its_link():
    script = """
        pages[]: $("main")
            photos[]: $("a")
                _link: .href
                src*: _link -> $("img").src
    """
    assert compiled("a.crs", script).rules[0].fields[0].key == ["_link"]


def test_set_replaces_a_town_and_other_towns_hosts_are_in_scope():
    job = compiled("b.crs", BOOKS, list="https://mirror.example/{sort}/{@page}")
    assert job.starts[0].request.url == "https://mirror.example/price/{page}"
    assert job.scope.hosts == ["shop.example"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a: $("h1").txet', "1:12: unknown fun 'txet'; did you mean 'text'?"),
        ('a: $("h1).text', "1:6: this string is not closed"),
        ('a $("h1")', "1:3: expected a colon"),
        ('a: $("h1").attr()', '1:12: write this as .attr("name")'),
        ('a: $("h1").text.href', "1:17: .href reads an element"),
        ('a:\n  b: $("h1[")', "2:"),
        ('page = "http://h/"\na: pgae -> .text', "2:4: 'pgae' is no town or earlier field; did"),
        ('p(id) = "http://h/{id}"\na: p -> .text', "2:4: 'id' has no value"),
        ('p(id) = "http://h/{id}"\na: p(di=1) -> .text', "2:6: the town has no parameter 'di'"),
        ('p = "{p}"\na: p -> .text', "1:5: the town 'p' never ends"),
        ('a[]: $("li")\n    b: .text\n  c: .text', "3:3: this line is indented like none"),
        ('a[]: $("li")\n  b: .text\n  b: .html', "3:3: two fields are named 'b'"),
        ("# nothing", "1:1: the script has no nodes"),
    ],
)
def test_a_mistake(text, expected):
    assert refusal("a.crs", text).startswith(expected)

import json
import random

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import compile_sources
from fyke_extractor.learning import learn
from fyke_extractor.learning.document import Document
from tests.learning.references import page_of, records_of, request_for

BOOKS = [
    ("A Light in the Attic", "51.77", "Three", "1,234"),
    ("Tipping the Velvet", "1,053.74", "One", "7"),
    ("Soumission", "50.10", "Five", "86"),
    ("Sharp Objects", "47.00", "Four", "12,040"),
]


def learned(pages, record, **more):
    pages = [page_of(page) for page in ([pages] if isinstance(pages, str) else pages)]
    response = learn(request_for(pages, record, **more))
    assert compile_sources([v1.Source(name="a.yaml", text=response.yaml)]) == response.job
    return response


def values(response, page):
    return records_of(response.job, page_of(page))


def steps(response):
    return {f.name: list(f.first_of[0].steps) for f in response.job.rules[0].fields}


def book_list(tail=""):
    items = "".join(
        f'<li class="col-xs-6 col-md-3"><article class="product_pod css-1x9k2p">'
        f'<p class="star-rating {stars}"></p><h3><a href="book/{n}.html" title="{title}">'
        f"{title if len(title) < 12 else title[:9] + '...'}</a></h3>"
        f'<p class="price_color">£{price}</p><span>{sold} sold</span></article></li>'
        for n, (title, price, stars, sold) in enumerate(BOOKS)
    )
    return (
        f'<nav><ul><li><a href="/">Home</a><li><a href="/x">X</a></ul></nav><ol>{items}</ol>{tail}'
    )


def test_a_list_gets_the_rules_that_a_person_would_write():
    page = book_list('<ul class="pager"><li class="next"><a href="page-2.html">next</a></ul>')
    example = {"title": "Soumission", "price": "50.10", "stars": "Five", "sold": 86}
    response = learned(page, example | {"link": "https://site.example/book/2.html"})
    rule = response.job.rules[0]
    assert rule.each.steps == ["css article.product_pod"]
    assert rule.next.link.steps == ["css li.next a:[href]"]
    assert steps(response)["price"][:2] == ["css p.price_color", "css del, s -r"]
    assert values(response, page) == [
        {
            "title": title,
            "price": float(price.replace(",", "")),
            "stars": stars,
            "sold": int(sold.replace(",", "")),
            "link": f"https://site.example/book/{n}.html",
        }
        for n, (title, price, stars, sold) in enumerate(BOOKS)
    ]


@pytest.mark.parametrize(
    ("name", "given", "first"),
    [
        ("sold", "1,234", 1234),
        ("sold", "1234", 1234),
        ("price", "51.77", 51.77),
        ("price", "47", 51.77),
        ("price", "£51.77", "£51.77"),
        ("link", "book/1.html", "book/0.html"),
        ("title", "a light in the attic", "A Light in the Attic"),
    ],
)
def test_the_example_sets_the_form_of_a_value(name, given, first):
    found = values(learned(book_list(), {name: given}), book_list())
    assert len(found) == 4
    assert (found[0][name], type(found[0][name])) == (first, type(first))


@pytest.mark.parametrize(
    ("language", "written"),
    [("de", "{:_.2f} €"), ("", "{:_.2f} €"), ("fr", "{:,.2f}\u202f€")],
)
def test_numbers_set_the_locale(language, written):
    prices = [12.5, 1299.0, 7.95]
    cells = [
        written.format(p).replace(",", "\u202f").replace(".", ",").replace("_", ".") for p in prices
    ]
    items = "".join(f"<li><b>Ding {'ABC'[n]}</b> <i>{cell}</i>" for n, cell in enumerate(cells))
    page = f'<html lang="{language}"><ul>{items}</ul>'
    response = learned(page, {"name": "Ding A", "price": 12.5})
    assert [record["price"] for record in values(response, page)] == prices


@pytest.mark.parametrize(
    "row",
    [
        "<tr><th>{}</th><td>{}</td></tr>",
        "<tr><td>{}</td><td>{}</td></tr>",
        "<dt>{}</dt><dd>{}</dd>",
        "<li><b>{}:</b> {}</li>",
        "<li>{}: <span>{}</span></li>",
        "<li>{}: {}</li>",
        '<div class="spec"><span class="label">{}</span><span class="value">{}</span></div>',
    ],
)
def test_a_labelled_value_is_found_by_its_label(row):
    def page(*pairs):
        box = {"<tr": "table", "<dt": "dl", "<li": "ul"}.get(row[:3], "section")
        return f"<h1>Kettle</h1><{box}>{''.join(row.format(*pair) for pair in pairs)}</{box}>"

    first = page(("Colour", "Red"), ("Maker", "Acme"), ("Price (excl. Tax)", "9"), ("Tax", "2"))
    other = page(("Price (excl. Tax)", "30"), ("Tax", "6"), ("Size", "L"), ("Maker", "Bolt & Co"))
    response = learned(first, {"maker": "Acme", "tax": 2, "colour": "Red"})
    assert values(response, other) == [{"maker": "Bolt & Co", "tax": 6, "colour": None}]
    assert values(learned(first, {"maker": "Acme"}), other) == [{"maker": "Bolt & Co"}]


@pytest.mark.parametrize(
    ("frame", "item"),
    [
        ("<dl>{}</dl>", "<dt><a href='/{0}'>{0}</a></dt><dd>{1}</dd>"),
        ("<main><h2>All</h2><p>Intro</p>{}</main>", "<h3>{0}</h3><p>{1}</p><hr>"),
        ("<table><tr><th>A<th>B</tr>{}</table>", "<tr><td>{0}<td>{1}</tr>"),
        ("<table><tr><th>A<th>B</tr>{}</table>", "<tr><th>{0}<td>{1}</tr>"),
        ("<table>{}</table>", "<tr class=a><td>{0}</tr><tr><td><i>{1}</i></tr><tr class=gap></tr>"),
        ("<ul>{}</ul>", "<li>{0} — {1}</li>"),
        ("<ul>{}</ul>", "<li><a href='/{0}'>{0}</a> {1}</li>"),
        (
            "<div>{}</div>",
            "<div class='sc-aXZVg flex'><div class='mt-2'>{0}</div><div>{1}</div></div>",
        ),
        ("<div>{}</div>", "<div class=row><div class=c><h4>{0}</h4><p>{1}</p></div></div>"),
    ],
)
def test_lists_of_many_builds(frame, item):
    rows = [("Ash", "tall and grey"), ("Birch", "white"), ("Cedar", "smells good"), ("Elm", "rare")]
    page = "<nav><ul><li><a href=/a>One</a><li><a href=/b>Two</a></ul></nav>"
    page += frame.format("".join(item.format(*row) for row in rows))
    for name, note in rows:
        found = values(learned(page, {"name": name, "note": note}), page)
        assert [(each["name"], each["note"]) for each in found] == rows


def test_a_grid_is_one_list_and_a_missing_value_is_null():
    def card(n):
        sale = f'<span class="sale">{n}0% off</span>' if n % 2 else ""
        return f'<div class="cell"><h3>Item {n}</h3>{sale}<span class="ship">{n} days</span></div>'

    page = "".join(f'<div class="row">{card(n)}{card(n + 1)}{card(n + 2)}</div>' for n in (1, 4, 7))
    response = learned(page, {"name": "Item 3", "sale": 30})
    assert [each["sale"] for each in values(response, page)] == [
        n * 10 if n % 2 else None for n in range(1, 10)
    ]
    assert "sale is empty in 4 of 9 records" in response.notes


def test_a_value_outside_the_records_is_read_from_the_page():
    page = "<h1>Poetry</h1>" + book_list()
    response = learned(page, {"shelf": "Poetry", "title": "Soumission", "price": 50.1})
    assert steps(response)["shelf"] == ["root", "css h1:text"]
    assert [each["shelf"] for each in values(response, page)] == ["Poetry"] * 4


def test_several_values_make_a_list():
    def page(tags, sizes):
        links = "".join(f'<a class="tag">{tag}</a>' for tag in tags)
        return f"<h1>T</h1><p><a>Home</a>{links}</p><p class=sizes>Sizes: {', '.join(sizes)}</p>"

    example = {"name": "T", "tags": ["red", "wool"], "sizes": ["S", "XL"]}
    response = learned(page(["red", "wool", "new"], ["S", "XL"]), example)
    assert values(response, page(["blue"], ["M", "L", "XS"])) == [
        {"name": "T", "tags": ["blue"], "sizes": ["M", "L", "XS"]}
    ]


def test_values_in_meta_tags_and_scripts():
    def page(name, gtin, price, stock, author):
        graph = [
            {"@type": "Organization", "name": "Shop"},
            {"@type": "Product", "name": name, "gtin": gtin, "offers": {"price": price}},
        ]
        return (
            f'<meta name="robots" content="x"><meta property="article:author" content="{author}">'
            f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>'
            f"<script>window.state = {{item: {{left: {stock}}}}};</script>"
        )

    example = {"name": "Kettle", "gtin": "0012", "price": 19.9, "left": 431, "author": "A. Writer"}
    response = learned(page("Kettle", "0012", "19.90", 431, "A. Writer"), example)
    assert values(response, page("Pot", "0999", "5.00", 2, "B")) == [
        {"name": "Pot", "gtin": "0999", "price": 5.0, "left": 2, "author": "B"}
    ]


@pytest.mark.parametrize("path", ["data.items[*]", "$[*]"])
def test_a_json_page_is_a_list(path):
    items = [{"id": n, "info": {"name": f"Item {n}", "tags": ["a", str(n)]}} for n in (5, 6, 7)]
    page = json.dumps(items if path == "$[*]" else {"data": {"items": items}})
    response = learned(page, {"number": 6, "name": "Item 6"})
    assert response.job.rules[0].each.steps == [f"jpath {path}"]
    assert values(response, page) == [{"number": n, "name": f"Item {n}"} for n in (5, 6, 7)]


def test_lines_between_breaks_are_told_apart_by_their_place():
    rows = [
        ("Ann Lee", "1 High St", "Bath"),
        ("Bo", "22 Mill Lane", "St Ives"),
        ("Cy", "Elm Rd", "Ely"),
    ]
    page = "".join(f"<address>\n {'<br> '.join(row)}\n</address>" for row in rows)
    found = values(learned(page, {"name": "Ann Lee", "street": "1 High St", "town": "Bath"}), page)
    assert [tuple(record.values()) for record in found] == rows


def test_a_date_written_otherwise_is_converted():
    page = "<h1>Post</h1><p class=by>Posted on {} by Ed</p>"
    response = learned(page.format("March 5, 2024"), {"date": "2024-03-05"})
    assert values(response, page.format("December 24, 2021"))[0]["date"].startswith("2021-12-24")


def test_a_hashed_class_is_matched_by_its_stem():
    page = "<div><div class='Item_name__{0}'>{1}</div><div class='Item_price__{0}'>{2}</div></div>"
    response = learned(page.format("x7Kq2", "Pot", "$5.25"), {"name": "Pot", "price": 5.25})
    assert values(response, page.format("9aB3c", "Pan", "$6.50")) == [{"name": "Pan", "price": 6.5}]


@pytest.mark.parametrize(
    ("pager", "last"),
    [
        (
            '<a href="?p=1" rel="prev">Back</a><a href="?p=3" rel="next">On</a>',
            '<a href="?p=1" rel="prev">Back</a>',
        ),
        (
            '<p><a href="?p=1">Previous</a> <a href="?p=3">Next »</a></p>',
            '<p><a href="?p=1">Previous</a></p>',
        ),
        (
            '<p class=pages><a href="?p=1">1</a><b>2</b><a href="?p=3">3</a><a href="?p=4">4</a>',
            '<p class=pages><a href="?p=1">1</a><b>2</b></p>',
        ),
        (
            '<p class=pager><a href="?p=1">‹</a><a href="?p=3">›</a><a href="?p=9">»</a></p>',
            '<p class=pager><a href="?p=1">‹</a></p>',
        ),
    ],
)
def test_the_next_link_ends_on_the_last_page(pager, last):
    chain = learned(book_list(pager), {"title": "Soumission"}).job.rules[0].next.link.steps
    assert Document(page_of(book_list(pager))).scope.run(tuple(chain)) == ["?p=3"]
    assert not Document(page_of(book_list(last))).scope.run(tuple(chain))


def test_the_shape_can_be_set():
    example = {"title": "Soumission"}
    assert values(learned(book_list(), example, shape=v1.SHAPE_SINGLE), book_list()) == [example]
    with pytest.raises(BadInputError, match="in no list"):
        learned("<h1>Soumission</h1>", example, shape=v1.SHAPE_LIST)


def test_an_absent_value_shows_the_nearest_text():
    with pytest.raises(BadInputError) as error:
        learned(book_list(), {"title": "Sharp Objets", "price": "51.78", "sold": 7})
    title, price = str(error.value).splitlines()
    assert title.startswith("title: 'Sharp Objets' is not on") and title.endswith("'Sharp Objects'")
    assert price.endswith("'£51.77'")


@pytest.mark.parametrize(
    ("pages", "example", "named"),
    [
        ([], {"a": "b"}, "pages"),
        (["<p>b"], {}, "examples"),
        (["<p>b"], {"a": " "}, "a needs a value"),
        (["<p>b"], {"_url": "b"}, "_url"),
        ([""], {"a": "b"}, "no text"),
    ],
)
def test_a_malformed_request_names_its_fault(pages, example, named):
    with pytest.raises(BadInputError, match=named):
        learned(pages, example)


@pytest.mark.parametrize("seed", range(40))
def test_the_job_always_gives_its_example(seed):
    """Whatever the markup, and whatever a selector or a pattern would have to escape."""
    rng = random.Random(seed)
    odd = [
        "a:b",
        "w-1/2",
        "x.y",
        "q'r",
        "(z)",
        "$1",
        "é",
        "[k]",
        "#h",
        "a\\b",
        "*",
        "{v}",
        "-r",
        "/",
    ]
    texts = []

    def build(depth):
        tag = rng.choice(["div", "span", "section", "b", "x-y", "o:p"])
        if depth and rng.random() < 0.8:
            inside = "".join(build(depth - 1) for _ in range(rng.randint(1, 3)))
        else:
            texts.append(f"value{'abcdefghij'[len(texts) % 10]}{'klmnopqrst'[len(texts) // 10]}z")
            inside = f" {rng.choice(['', *odd])} {texts[-1]} {rng.choice(['', *odd])} "
        name = rng.choice(["class", "id", "itemprop", "data-k"])
        return f'<{tag} {name}="{rng.choice(odd)}">Label {rng.choice(odd)}: {inside}</{tag}>'

    page = build(3) + build(3)
    example = dict(zip("ab", rng.sample(texts, 2), strict=True))
    assert example in values(learned(page, example), page)

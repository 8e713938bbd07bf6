"""`auto: list`, and the finder of lists behind it."""

import json
import random

import pytest

from fyke import v1
from fyke.languages import compile_sources
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import PLACE_BEFORE
from fyke_extractor.learning import suggest_field
from fyke_extractor.learning.document import Document
from tests.learning import accuracy
from tests.learning.references import page_of, records_of

SITE = "https://site.example"
JOB = compile_sources([v1.Source(name="j.yaml", text="rules: [{auto: list}]")])
NAMES = ["Amber lamp", "Oak stool", "Wool rug", "Tin jug", "Glass vase", "Linen cloth"]
LAYOUTS = [
    '<li><a href="/p/{n}">{name}</a></li>',
    '<a class=tile href="/p/{n}"><img src="/{n}.jpg"><span>{name}</span></a>',
    '<article><h2><a href="/p/{n}">{name}</a></h2><p>By <a href="/u/1">Ann</a></p></article>',
    '<div class=x1><a href="/p/{n}">{name}</a> <span>{n},99 €</span></div>',
    "<div class=event><h3>{name}</h3><p>All about the {name}, on day {n}.</p></div>",
    '<dt><a href="/p/{n}">{name}</a></dt><dd>Notes on it</dd>',
]


def items(layout, count=6):
    return "".join(layout.format(n=n, name=name) for n, name in enumerate(NAMES[:count], 1))


def site(main):
    menu = "".join(f'<li><a href="/c/{n}">Department number {n}</a>' for n in range(30))
    return page_of(
        f"<header><nav><ul>{menu}</ul></nav></header><h1>Shop</h1>{main}"
        f"<div class=site-footer><ul>{menu}</ul></div>"
    )


def titles(page):
    return [record["title"] for record in records_of(JOB, page)]


def test_a_card_gives_each_field():
    cards = items(
        '<div class=col-4><div class=card><img src="/i/star.svg"><img data-src="/i/{n}.jpg">'
        '<span class=brand>Maker {n}</span><h3><a href="/p/{n}">{name}</a></h3><b>Save $5</b>'
        "<del>$99.00</del> <ins>${n}.50</ins><time datetime=2027-01-0{n}>lately</time>"
        "<p>What there is to say about the {name}, in a line.</p><a href=/cart>Add</a></div></div>"
    )
    page = site(f"<div class=row>{cards}<div class=col-4><div class=card>Free delivery</div></div>")
    records = records_of(JOB, page)
    assert [record["title"] for record in records] == NAMES
    assert records[1] == {
        "title": "Oak stool",
        "url": f"{SITE}/p/2",
        "price": {"amount": 2.5, "currency": "USD"},
        "image": f"{SITE}/i/2.jpg",
        "date": "2027-01-02T00:00:00Z",
        "text": "What there is to say about the Oak stool, in a line.",
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_main_list_is_found_among_menus_and_has_a_selector(layout, count):
    page = site(f"<div id=all>{items(layout, count)}</div>")
    assert titles(page) == NAMES[:count]
    document = Document(page)
    result = read_as("list", document)
    found = [scope.node for scope in document.scope.each(tuple(result.each()))]
    assert [node.text for node in found] == [item.node.text for item in result.items]


def test_a_grid_cut_into_rows_is_one_list_and_a_second_copy_is_dropped():
    cards = [items(LAYOUTS[3]).split("</div>")[n] + "</div>" for n in range(6)]
    rows = "".join(f"<div class=row>{cards[n]}{cards[n + 1]}</div>" for n in (0, 2, 4))
    assert titles(site(f"<div>{rows}</div><div class=mobile>{rows}</div>")) == NAMES


def test_money_in_a_few_headlines_is_no_price():
    post = "<article><h2><a href=/p/{n}>{name} {news}</a></h2><p>By Ann</p></article>".format

    def prices(*news):
        posts = (post(n=n, name=name, news=news[n % len(news)]) for n, name in enumerate(NAMES))
        return [record["price"] for record in records_of(JOB, site("".join(posts)))]

    assert prices("sales rise", "maker raises $47 in a day", "is back") == [None] * 6
    assert prices("as new, for sale at $5") == [{"amount": 5, "currency": "USD"}] * 6


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("<span>$30.00</span> <span>$2{n}.00</span>", "price", {"amount": 21, "currency": "USD"}),
        ("<span>$2{n}.00</span> <span>$30.00</span>", "price", {"amount": 21, "currency": "USD"}),
        ("<span>$3{n}.00</span> <span>$1.50</span>", "price", {"amount": 31, "currency": "USD"}),
        ("<span>2{n},90 лв.</span>", "price", {"amount": 21.9, "currency": "BGN"}),
        ("<span>2{n},90 TL</span>", "price", {"amount": 21.9, "currency": "TRY"}),
        ("<span>2{n}0 грн</span>", "price", {"amount": 210, "currency": "UAH"}),
        ("<span>RM 2{n}.90</span>", "price", {"amount": 21.9, "currency": "MYR"}),
        ("<span>2{n} LED</span>", "price", None),
        ('<img src="data:,"><img src=/new.png><img src=/{n}.jpg>', "image", f"{SITE}/1.jpg"),
        ('<img src="data:image/gif;base64,R0lG"><img src=/i/loading.gif>', "image", None),
        ("<img class=self-start src=/{n}-silicone.jpg>", "image", f"{SITE}/1-silicone.jpg"),
        ("""<i style="background-image: url('/{n}.jpg')"></i>""", "image", f"{SITE}/1.jpg"),
        (" - Mar {n} 2026", "date", "2026-03-01T00:00:00Z"),
        ("<span>on the {n}st March 2026, by Ann</span>", "date", "2026-03-01T00:00:00Z"),
        ("<p>Add the {name} to your favourites</p>", "text", None),
    ],
)
def test_an_items_values_are_told_from_their_like(part, field, value):
    cards = items("<li class=card><h3><a href=/p/{n}>{name}</a></h3>" + part)
    assert records_of(JOB, site(f"<ul>{cards}</ul>"))[0][field] == value


def test_an_index_is_one_list_however_its_letters_divide_it():
    def section(names):
        links = "".join(f'<li><a href="/w/{name}">{name}</a>' for name in names)
        return f"<div class=letter><h3>{names[0][0]}</h3><ul>{links}</ul></div>"

    sections = [["Café Müller"], ["Star Trek"], [f"Topic {n}" for n in range(38)]]
    assert len(titles(site(f"<div>{''.join(map(section, sections))}</div>"))) == 40


@pytest.mark.parametrize("box", ["aside", "div class=related", "div"])
def test_an_articles_related_posts_are_not_its_main_list(box):
    post = (
        '<article><img src="/{n}.jpg"><h3><a href="/p/{n}">All about the {name}</a></h3></article>'
    )
    story = "<p>" + "The tide came in over the flats, and the boats rose with it. " * 10
    related = f"<{box}>{items(post)}</{box.split()[0]}>"
    assert titles(site(story * 6 + related)) == []
    assert len(titles(site(story + f"<div>{items(post)}</div>" + story * 6))) == 6


def test_a_lone_item_on_a_later_page_has_its_title_where_the_others_had():
    row = '<li>(<a href="/log/{n}">history</a>) <a href="/p/{n}">{name}</a>'
    first, last = (Document(site(f"<ol class=all>{items(row, n)}</ol>")) for n in (6, 1))
    last.cache[PLACE_BEFORE] = read_as("list", first).place
    assert [item.values["title"].value for item in read_as("list", last).items] == NAMES[:1]


def test_a_page_with_only_menus_has_no_list():
    assert titles(site("<p>Nothing matched your search.</p>")) == []


@pytest.mark.parametrize("count", [2, 6])
def test_a_data_table_gives_its_columns(count):
    rows = items("<tr><td>{name}<td>{n}<td>", count)
    header = "<tr><th>Item<th>In stock<th>Note"
    records = records_of(JOB, site(f"<table>{header}{rows}{header}</table>"))
    assert records == [
        {"Item": name, "In stock": str(n), "Note": None} for n, name in enumerate(NAMES[:count], 1)
    ]


def test_a_json_reply_gives_its_largest_array():
    rows = [{"id": n, "name": name} for n, name in enumerate(NAMES)]
    reply = json.dumps({"sorts": [{"by": "name"}], "data": {"rows": rows}})
    assert records_of(JOB, page_of(reply)) == rows


def test_a_feed_gives_its_entries():
    entries = items("<item><title>{name}</title><link>/p/{n}</link></item>")
    records = records_of(JOB, page_of(f"<rss><channel><title>All</title>{entries}</channel></rss>"))
    assert [record["title"] for record in records] == NAMES
    assert records[0]["url"] == f"{SITE}/p/1"


@pytest.mark.parametrize("card", ["col-md-4", "rounded p-4 shadow"])
def test_a_click_on_a_title_takes_the_whole_card(card):
    cards = items(f'<div class="{card}"><h3 class=name>{{name}}</h3><p>${{n}}.00</p></div>')
    page = site(f"<div>{cards}</div>")
    document = Document(page)
    position = document.position(document.root.select("h3")[1])
    found = suggest_field(v1.SuggestFieldRequest(page=page, position=position))
    assert [document.elements[place].attr("class") for place in found.records] == [card] * 6


def test_any_markup_is_read_without_an_error():
    chance = random.Random(3)
    pieces = "<ul> </ul> <li> <div> </div> <table> <tr> <td> <th> </table> <h2> </a> $ 5 € word <p>"
    pieces = [*pieces.split(), '<a href="/x">', '<a href="//[">', '<img src="">', "<x:y>", "<time>"]
    for _ in range(200):
        document = Document(page_of(" ".join(chance.choices(pieces, k=chance.randint(0, 120)))))
        result = read_as("list", document)
        assert result.reason
        assert bool(result.items) <= bool(document.scope.run(tuple(result.each())))


def test_real_pages_of_sites_that_were_not_fitted_on():
    assert accuracy.main_lists(held_out=True)[0].share >= 0.85


@pytest.mark.parametrize(
    "card",
    [
        "<h3>{name}</h3><span class=price-original>$100</span> <span class=price>$9{n}</span>",
        "<h3>{name}</h3><span class=price-original>$9{n}</span>",
        "<h3>{name}</h3><p>Black 1. $9{n}.00</p>",
    ],
)
def test_another_number_in_a_card_is_not_its_price(card):
    page = site(f"<ul>{items(f'<li><a href=/p/{{n}}>{card}</a></li>')}</ul>")
    assert [each["price"]["amount"] for each in records_of(JOB, page)] == [91, 92, 93, 94, 95, 96]


IN_ROWS = {
    "terms": (
        "<dl>{}</dl>",
        '<dt><a href="/p/{n}">{name}</a><dd><a href="/u/{n}">Seller {n}</a><dd>${n}.50',
    ),
    "table": (
        "<table>{}</table>",
        '<tr class=a><td>{n}.<td><a href="/p/{n}">{name}</a>'
        '<tr class=b><td><td><b>${n}.50</b> from <a href="/u/{n}">Seller {n}</a><tr class=gap>',
    ),
    "headings": (
        "<div>{}<address>Post is $9.99</address></div>",
        '<h3><a href="/p/{n}">{name}</a></h3><p>In stock</p><p>${n}.50</p><hr>',
    ),
}


@pytest.mark.parametrize("kind", IN_ROWS)
def test_a_record_may_take_several_rows(kind):
    box, layout = IN_ROWS[kind]
    first, last = (Document(site(box.format(items(layout, count)))) for count in (6, 1))
    last.cache[PLACE_BEFORE] = read_as("list", first).place
    expected = [(name, f"{SITE}/p/{n}", n + 0.5) for n, name in enumerate(NAMES, 1)]
    for page, count in ((first, 6), (last, 1)):
        found = [item.values for item in read_as("list", page).items]
        read = [(e["title"].value, e["url"].value, e["price"].value["amount"]) for e in found]
        assert read == expected[:count]


def test_striped_rows_are_a_record_each():
    rows = (
        f'<tr class={("light", "dark")[n % 2]}><td><a href="/p/{n}">{name}</a><td>${n}.50'
        for n, name in enumerate(NAMES)
    )
    assert titles(site(f"<table>{''.join(rows)}</table>")) == NAMES


def test_the_details_inside_cards_are_not_the_list():
    details = "<li>Location: Town {n}<li>Contact: Person {n}<li>Openings: {n}<li>Grade: {n}"
    cards = items(f'<div><h3><a href="/p/{{n}}">{{name}}</a></h3><ul>{details}</ul></div>')
    assert titles(site(cards)) == NAMES


def test_a_summary_is_the_title_of_its_details():
    answer = "<p>All that there is to say about the {name}, at length.</p>"
    assert titles(site(items(f"<details><summary>{{name}}</summary>{answer}</details>"))) == NAMES


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("2 KB (300 words) - 10:05, 1 December 2026", "10:05:00Z"),
        ("Posted Dec. 1, 2026, 2 p.m. by Ann", "14:00:00Z"),
        ("December 1, 2026 at 9:30 PM", "21:30:00Z"),
        ("2026-12-01 10:05:07", "10:05:07Z"),
        ("1 December 2026 10:05 +01:00", "10:05:00+01:00"),
        ("2026年12月1日 10:05", "10:05:00Z"),
        ("12:34 1 December 2026", "00:00:00Z"),
        ("1 December 2026, 12 amps", "00:00:00Z"),
    ],
)
def test_a_date_keeps_its_time_of_day(written, moment):
    layout = '<li><h3><a href="/p/{n}">{name}</a></h3><div>' + written + "</div>"
    assert records_of(JOB, site(f"<ul>{items(layout)}</ul>"))[0]["date"] == f"2026-12-01T{moment}"


@pytest.mark.parametrize(
    "remark", ["\u200f\u200e ({n}0 members)", " [PDF] ({n} MB)", " - {n}0 posts"]
)
def test_a_remark_after_a_link_is_no_part_of_the_title(remark):
    layout = '<li><a href="/p/{n}">{name}</a>' + remark
    assert titles(site(f"<ul>{items(layout)}</ul>")) == NAMES


def test_a_table_gives_its_icons_and_not_its_checkboxes():
    rows = items('<tr><td><input type=checkbox><th><a href="/p/{n}">{name}</a><td><img alt=True>')
    page = site(
        f"<table><thead><tr><th><input type=checkbox><th>Name<th>Paid</thead>{rows}</table>"
    )
    assert records_of(JOB, page) == [{"Name": name, "Paid": "True"} for name in NAMES]


@pytest.mark.parametrize("wrapping", ["%s", '{"query": {"pages": %s}}'])
def test_objects_that_are_keyed_by_number_are_a_list(wrapping):
    pages = {"7": {"title": "Ash", "tags": [{"n": 1}]}, "-1": {"title": "Elm"}}
    document = Document(page_of(wrapping % json.dumps(pages)))
    result = read_as("list", document)
    assert [item.values["title"].value for item in result.items] == ["Ash", "Elm"]
    assert document.scope.run(tuple(result.each())) == list(pages.values())

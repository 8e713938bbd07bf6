"""Rules that hold on pages that the learner has not seen, and notes where they may not."""

import json
import re

import pytest

from fyke.errors import BadInputError
from fyke_extractor import learning
from fyke_extractor.structure.weights import COST, FOLDER
from tests.learning.references import page_of, records_of, request_for


def learned(markup, example):
    return learning.learn(request_for([page_of(markup)], example))


def test_the_place_near_the_other_values_is_preferred():
    page = (
        "<h1>{}</h1>" + "<p>Some talk.</p>" * 900 + "<div class=card><h2 class=card-name>{}</h2>"
        "<b class=author>{}</b><i class=serves>{}</i></div>"
    )
    example = {"title": "Leek soup", "author": "Ann Lee", "serves": "four"}
    job = learned(page.format("Leek soup", *example.values()), example).job
    second = page_of(page.format("The best pie ever!", "Pie", "Bo Ek", "two"))
    assert records_of(job, second) == [{"title": "Pie", "author": "Bo Ek", "serves": "two"}]


def test_an_id_made_from_the_value_is_not_used():
    page = '<h2>Intro</h2><h2 class=name id="{}">{}</h2>'
    job = learned(page.format("red-leek-soup", "Red leek soup"), {"dish": "Red leek soup"}).job
    assert records_of(job, page_of(page.format("pie", "Pie"))) == [{"dish": "Pie"}]


def test_a_second_place_named_for_the_field_stands_in():
    top, foot = "<p class=author>{}</p>", "<div><b class=byline>{}</b></div>"
    job = learned((top + foot).format("Ann Lee", "Ann Lee"), {"author": "Ann Lee"}).job
    for part in (top, foot):
        assert records_of(job, page_of(part.format("Bo Ek"))) == [{"author": "Bo Ek"}]


def product_page(name, price, code, shown=True, tail=""):
    data = {"@type": "Product", "name": name, "sku": code, "offers": {"price": price}}
    body = f"<h1>{name}</h1><p>Code: {code}</p>" + shown * f"<p class=price>${price}</p>"
    return f"<script type=application/ld+json>{json.dumps(data)}</script>{body}{tail}"


def test_json_ld_stands_in_for_a_value_that_a_page_does_not_show():
    job = learned(product_page("Lamp", 19.5, "L1"), {"name": "Lamp", "price": 19.5}).job
    second = page_of(product_page("Stool", 7.25, "S2", shown=False))
    assert records_of(job, second) == [{"name": "Stool", "price": 7.25}]


@pytest.mark.parametrize("shown", [True, False])
def test_a_product_is_no_list_for_being_among_the_recently_viewed(shown):
    card = "<li class=seen><a href=/p/{0}>Code: {0}</a><b>${1}</b>".format
    tail = "<ul>" + card("L1", shown * 19.5) + card("A7", 3.5) + card("B8", 4.5) + "</ul>"
    page = page_of(product_page("Lamp", 19.5, "L1", shown, tail), "https://site.example/p/L1")
    job = learning.learn(request_for([page], {"sku": "L1", "price": 19.5})).job
    second = page_of(product_page("Stool", 7.25, "S2", shown, tail))
    assert records_of(job, second) == [{"sku": "S2", "price": 7.25}]


def test_json_ld_on_a_second_page_settles_which_place_is_meant():
    def page(headline, name):
        data = json.dumps({"@type": "Event", "name": name})
        script = f"<script type=application/ld+json>{data}</script>"
        return page_of(f"{script}<h1>{headline}</h1><p class=what>{name}</p>")

    pages = [page("Jazz night", "Jazz night"), page("Last tickets for our quiz!", "Quiz")]
    job = learning.learn(request_for(pages, {"name": "Jazz night"})).job
    assert records_of(job, page("Come and dance", "Ball")) == [{"name": "Ball"}]


def test_the_name_in_the_records_own_box_is_preferred_to_the_headline():
    page = "<h1 class=entry-title>{}</h1><div class=event><h2 class=event-name>{}</h2></div>".format
    job = learned(page("Jazz night", "Jazz night"), {"name": "Jazz night"}).job
    assert records_of(job, page_of(page("Come and dance", "Ball"))) == [{"name": "Ball"}]
    assert records_of(job, page_of("<h1 class=entry-title>Quiz</h1>")) == [{"name": "Quiz"}]


def test_a_code_of_digits_may_have_letters_on_another_page():
    job = learned("<h1>Lamp</h1><p class=code>Code: 5099</p>", {"sku": "5099"}).job
    assert records_of(job, page_of("<p class=code>Code: DR2401</p>")) == [{"sku": "DR2401"}]


def test_a_heading_in_another_case_is_preferred_to_a_tag():
    page = "<h1>{}</h1><p><a>fish</a><a>easy</a><a>{}</a><a>cheap</a></p><i class=by>Ann</i>".format
    job = learned(page("Salmon Loaf", "Salmon loaf"), {"title": "Salmon loaf", "by": "Ann"}).job
    assert records_of(job, page_of(page("Pie", "sweet")))[0]["title"] == "Pie"


def test_a_value_from_the_sites_own_name_gets_a_note():
    page = "<meta property=og:site_name content='Ann Cooks'><h1>Pie</h1>"
    notes = learned(page, {"title": "Pie", "author": "Ann Cooks"}).notes
    assert any(note.startswith("author is read from the site's name") for note in notes)


@pytest.mark.parametrize("given", ["Moms best apple pie 2nd try", "Mom's best apple-pie, 2nd try."])
def test_punctuation_is_forgiven(given):
    title = "“Mom’s best: apple pie (2nd try)”"
    response = learned(f"<h1>{title}</h1>", {"title": given})
    assert records_of(response.job, page_of("<h1>Tart!</h1>")) == [{"title": "Tart!"}]
    assert f"title is written {title!r} on the page" in response.notes


def test_punctuation_in_a_number_is_not_forgiven():
    with pytest.raises(BadInputError, match="is not on"):
        learned("<h1>Flour, 1.5 kg</h1>", {"title": "Flour 15 kg"})


@pytest.mark.parametrize("classes", [("votes", "comments"), ("left-count", "right-count")])
def test_a_value_that_two_columns_share_is_called_ambiguous(classes):
    rows = [("Ash", 0, 0), ("Elm", 5, 2), ("Oak", 9, 3), ("Yew", 7, 4)]
    row = "<li><h3>{}</h3><b class=%s>{}</b><b class=%s>{}</b></li>" % classes  # noqa: UP031
    page = "".join(row.format(*each) for each in rows)
    response = learned(page, {"title": "Ash", "comments": 0})
    assert [note for note in response.notes if note.startswith("comments is ambiguous")]
    if "comments" in classes:
        assert records_of(response.job, page_of(page))[1] == {"title": "Elm", "comments": 2}
    assert not learned(page, {"title": "Elm", "comments": 2}).notes


def test_a_like_page_is_fetched_to_check_the_rules(fyke, site):
    def product(heading, name):
        links = "".join(f'<a href="{to}">See</a>' for to in ("/p/9", "/about", "/p/2", "/p/3"))
        return f"{heading}<div class=box><h2 class=name>{name}</h2></div>{links}".encode()

    pages = {
        "/robots.txt": b"User-agent: *\nDisallow: /p/9",
        "/p/1": product("<h1>Lamp</h1>", "Lamp"),
        "/p/2": product("", "Stool"),
    }
    shop = site(pages)
    alone = fyke("learn", f"{shop.url}/p/1", "-e", "item=Lamp", "--given-only", status=0)
    assert "css h1:text" in alone.out and len(shop.hits) == 1
    shop.routes["/p/1"] += b"<p class=stock>In stock</p>"
    shop.routes["/p/2"] += b"<p class=stock>Sold out</p>"
    done = fyke("learn", f"{shop.url}/p/1", "-e", "item=Lamp", "-e", "stock=In stock", status=0)
    assert "css h2.name:text" in done.out and "/p/2" not in done.out
    assert f"also checked on {shop.url}/p/2" in done.err
    assert [hit.path for hit in shop.hits[1:]] == ["/p/1", "/robots.txt", "/p/2"]


def test_every_cost_that_the_code_names_is_in_the_table():
    source = "".join(path.read_text() for path in FOLDER.parent.parent.rglob("*.py"))
    assert set(re.findall(r'COST\["([^"]+)"\]', source)) <= COST.keys()
    assert all(name.partition(": ")[2] in source for name in COST)

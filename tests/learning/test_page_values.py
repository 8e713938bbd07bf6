"""Of the places that have the example's value, the one that will have the next page's."""

import json

import pytest

from tests.learning.references import page_of, records_of
from tests.learning.test_second_page import learned


def read(first, example, second):
    (record,) = records_of(learned(first, example).job, page_of(second))
    return record


def json_ld(*items):
    return f"<script type=application/ld+json>{json.dumps({'@graph': items})}</script>"


AMOUNT = "<span class=amount>${}</span>".format


@pytest.mark.parametrize(
    ("regular", "sale", "price"),
    [
        ("$30.50", "<s>$40.00</s> $25.00", 25),
        (AMOUNT("30.50"), f"<del>{AMOUNT(40)}</del> <ins>{AMOUNT(25)}</ins>", 25),
        (f"Only {AMOUNT('30.50')}", f"<del>{AMOUNT(40)}</del> {AMOUNT(25)}", 25),
        ("$30.50", "<span class=grey>$40.00</span> $25.00", None),
    ],
)
def test_a_price_learned_with_no_sale_is_never_the_old_price(regular, sale, price):
    page = "<h1>Lamp</h1><p class=price>{}</p>".format
    assert read(page(regular), {"price": 30.5}, page(sale)) == {"price": price}


def test_a_declared_price_is_preferred_however_many_offers_a_page_has():
    def page(kind, offers, shown):
        return json_ld({"@type": kind, "offers": offers}) + f"<b class=price-regular>${shown}</b>"

    first, second = page("Car", {"price": 30.5}, 30.5), page("Product", [{"price": 25}], 40)
    assert read(first, {"price": 30.5}, second) == {"price": 25}


def test_a_price_with_raised_cents():
    page = "<h1>Lamp</h1><p class=price>${}<sup>95</sup></p>".format
    assert read(page(24), {"price": 24.95}, page(7))["price"]["amount"] == 7.95


def test_a_date_is_the_day_of_publishing_and_not_of_an_edit():
    page = "<time class=updated datetime={1}T09:00Z></time><time datetime={0}T08:00Z></time>".format
    first, second = page("2024-03-05", "2024-03-05"), page("2023-01-02", "2024-06-07")
    assert read(first, {"date": "2024-03-05"}, second) == {"date": "2023-01-02"}


def test_a_field_named_for_the_edit_is_the_day_of_the_edit():
    def page(first, last):
        return json_ld({"@type": "Article", "datePublished": first, "dateModified": last})

    first, second = page("2024-03-05", "2024-03-05"), page("2023-01-02", "2024-06-07")
    assert read(first, {"date_updated": "2024-03-05"}, second) == {"date_updated": "2024-06-07"}


def test_an_author_is_read_through_a_reference_and_not_from_a_photos_credit():
    def page(author, photographer):
        article = {"@type": "BlogPosting", "author": {"@id": "#a"}}
        person = {"@type": "Person", "@id": "#a", "name": author}
        return json_ld(person, article) + f"<p class=photo-credit>{photographer}</p>"

    assert read(page("Ann", "Ann"), {"author": "Ann"}, page("Bo", "Cy")) == {"author": "Bo"}


def test_a_label_that_holds_another_of_the_values_is_not_used():
    page = "<h1>Pie</h1><p><span>by {}</span><span>{}</span><span>Print</span></p>".format
    example = {"author": "Ann Lee", "place": "York"}
    assert read(page("Ann Lee", "York"), example, page("Bo Ek", "Hull"))["place"] == "Hull"


def test_a_closing_mark_that_the_example_lacks_is_not_asked_of_other_pages():
    assert read("<h1>Tart!</h1>", {"title": "Tart"}, "<h1>Pie</h1>") == {"title": "Pie"}


@pytest.mark.parametrize(
    ("markup", "is_noted"),
    [
        ("<a class=url>Ann Lee</a>", True),
        ("<a class=postauthor>Ann Lee</a>", False),
        ("<dl><dt>Cook<dd>Ann Lee<dt>Time<dd>1 h</dl><a class=byline>Ann Lee</a>", False),
    ],
)
def test_a_chain_that_nothing_ties_to_its_field_gets_a_note(markup, is_noted):
    notes = learned(f"<h1>Pie</h1>{markup}", {"title": "Pie", "author": "Ann Lee"}).notes
    assert [note.split()[0] for note in notes[:-1]] == ["author"] * is_noted


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("<table><tr><th>Topic<th>Votes<th>Comments", "<tr><td>{}<td>{}<td>{}"),
        ("", "<li><h3>{}</h3><b title=Votes>{}</b><b title=Comments>{}</b>"),
        ("", "<li><h3>{}</h3><b><i class=i-up></i>{}</b><b><i class=i-comment></i>{}</b>"),
    ],
)
def test_a_count_is_told_by_its_heading_tooltip_or_icon(head, row):
    page = head + "".join(row.format(*e) for e in [("Ash", 0, 0), ("Elm", 5, 2), ("Oak", 9, 3)])
    job = learned(page, {"title": "Ash", "comments": 0}).job
    assert [each["comments"] for each in records_of(job, page_of(page))] == [0, 2, 3]


def test_two_keys_with_the_examples_value_are_called_ambiguous():
    reply = json.dumps([{"t": name, "up": n, "re": 2 * n} for n, name in enumerate("abc")])
    (note,) = learned(reply, {"t": "a", "comments": 0}).notes
    assert note.startswith("comments is ambiguous")


def test_a_cell_under_the_fields_name_is_preferred_to_part_of_the_title():
    page = "<h1>Berth {}</h1><table class=data><tr><th>Name<th>Depth<tr><td>East<td>{}".format
    example = {"title": "Berth 3", "depth": 3}
    assert read(page(3, 3), example, page(4, 12)) == {"title": "Berth 4", "depth": 12}

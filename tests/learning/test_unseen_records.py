"""Records of a later page that differ in ways which the example's page does not show."""

import json

import pytest

from fyke.errors import BadInputError
from tests.learning.test_learn import learned, values
from tests.learning.test_repair import repaired
from tests.learning.test_uneven_records import NAMES, cards, column

SALE = "<p class=price><del>$9.00</del> <ins>$7.50</ins></p>"


def on_a_later_page(layout, later, name="value", lang="en"):
    """The field's value in a record of `later`, learned from three records of `layout`."""
    first = f"<html lang={lang}>" + cards(*(layout.format(n) for n in (31, 42, 53)))
    response = learned(first, {"name": "Ash", name: 31})
    return values(response, f"<html lang={lang}>" + cards(later))[0][name]


@pytest.mark.parametrize(
    ("lang", "layout", "later", "value"),
    [
        ("fr", "<p>{} avis</p>", "<p>2\u202f083 avis</p>", 2083),
        ("ru", "<p>{} км</p>", "<p>7 627 км</p>", 7627),
        ("de", "<p>{} Aufrufe</p>", "<p>7.627 Aufrufe</p>", 7627),
        ("de-CH", "<p>Total {}</p>", "<p>Total 7’627</p>", 7627),
        ("en", "<p>{}%</p>", "<p>-3%</p>", -3),
        ("en", "<p>{} replies</p>", "<p>1 reply</p>", 1),
        ("en", "<p>{} views</p>", "<p>2K views</p>", None),
        ("en", "<p>{} g</p>", "<p>2 kg</p>", None),
    ],
)
def test_a_number_is_read_whole_or_not_at_all(lang, layout, later, value):
    assert on_a_later_page(layout, later, lang=lang) == value


@pytest.mark.parametrize(
    ("layout", "later"),
    [
        ("<p class=price>${}.00</p>", SALE),
        (
            "<p class=prices><b class=price>${}.00</b></p>",
            "<p class=prices><i class=regular-price>$9.00</i> -17% <b class=price>$7.50</b></p>",
        ),
        (
            "<p class=mt-1><span class=text-sm>${}.00</span></p>",
            "<p class=mt-1><span class='text-sm line-through'>$9.00</span>"
            "<span class=text-sm>$7.50</span></p>",
        ),
    ],
)
def test_a_list_with_no_sale_is_ready_for_one(layout, later):
    assert on_a_later_page(layout, later, "price") == 7.5


def test_a_repaired_price_is_still_ready_for_a_sale():
    old = cards(*(f"<p class=cost>${n}.00</p>" for n in (31, 42, 53)))
    price = r"{steps: [css p.cost, 'css del, s -r', 'css :text', 'reg /[\d.]+/'], type: float}"
    rule = f"{{each: css .card, fields: {{name: 'css h3:text', price: {price}}}}}"
    response = repaired(rule, [old], [old.replace("cost", "price")])
    assert values(response, cards(SALE))[0]["price"] == 7.5


def test_the_finder_of_prices_tells_a_lists_prices_from_its_other_numbers():
    bodies = ["<p>$31.50</p>", "<p>4.5 stars</p><p>$42.50</p>", "<p>3.5 stars</p><p>$53.50</p>"]
    assert column(cards(*bodies), "price", 31.5) == [31.5, 42.5, 53.5]


def test_a_lazy_picture_is_not_read_as_its_stand_in():
    page = cards("<img src=/0.jpg>", *(f"<img src=/blank.gif data-src=/{n}.jpg>" for n in (1, 2)))
    pictures = [f"https://site.example/{n}.jpg" for n in range(3)]
    assert column(page, "image", pictures[0]) == pictures


def test_a_cards_link_is_its_titles():
    names = ["Ash tree", "Elm tree", "Oak tree"]
    page = "".join(
        f"<div class=card><a class=stars href='/{n}{'?reviews' * n}'>Rate</a>"
        f"<h3><a href=/{n}>{name}</a></h3></div>"
        for n, name in enumerate(names)
    )
    links = [f"https://site.example/{n}" for n in range(3)]
    response = learned(page, {"name": names[0], "url": links[0]})
    assert [each["url"] for each in values(response, page)] == links


@pytest.mark.parametrize("at", [0, 1])
def test_columns_beside_a_cell_that_spans_rows(at):
    rows = [{"name": name, "town": f"{name}ford", "age": 30 + n} for n, name in enumerate(NAMES)]
    page = "<table>" + "".join(
        f"<tr>{'<td rowspan=3>Group' * (n % 3 == 0)}<td>{e['name']}<td>{e['town']}<td>{e['age']}"
        for n, e in enumerate(rows)
    )
    assert values(learned(page, rows[at]), page) == rows


def test_an_empty_cell_of_a_grid_is_not_filled_from_the_next():
    towns = ["Leeds", "", "Graz", "Lyon"]
    page = "".join(
        f"<div class=line><div class=c>{name}</div><div class=c>{town}</div><div class=c>Mr {name}"
        "</div></div>"
        for name, town in zip(NAMES, towns, strict=False)
    )
    assert column(page, "town", "Leeds") == ["Leeds", None, "Graz", "Lyon"]


def test_a_label_may_follow_its_value():
    def profile(**counts):
        boxes = (f"<div><div>{n}</div><div>{label}</div></div>" for label, n in counts.items())
        return "<h1>Ann</h1>" + "".join(boxes)

    response = learned(profile(Followers=120, Projects=7), {"name": "Ann", "followers": 120})
    assert values(response, profile(Awards=2, Followers=45))[0]["followers"] == 45


def test_a_value_in_a_closed_tab():
    page = "<h1>{}</h1><div style='display:none'><p class=origin>{}</p></div>"
    response = learned(page.format("Oak", "Leeds"), {"name": "Oak", "origin": "Leeds"})
    assert values(response, page.format("Elm", "Graz")) == [{"name": "Elm", "origin": "Graz"}]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"items": {"17": {"n": "Ash", "v": 31}, "18": {"n": "Elm", "v": 42}}}, [31, 42]),
        ({"rows": [[17, "Ash", 31], [18, "Elm", 42]]}, [31, 42]),
        ([{"n": "Ash", "v": "$31.50"}, {"n": "Elm", "v": "$1,042.50"}], [31.5, 1042.5]),
        ([{"n": "Ash", "v": "<p>Tall &amp; thin</p>"}, {"n": "Elm"}], ["Tall & thin", None]),
        (
            [{"n": "Ash", "v": "May 5, 2024"}, {"n": "Elm", "v": "June 7, 2024"}],
            ["2024-05-05", "2024-06-07"],
        ),
        (
            [
                {"n": "Ash", "has": [{"key": "size", "is": "XL"}]},
                {"n": "Elm", "has": [{"key": "hue", "is": "red"}, {"key": "size", "is": "S"}]},
            ],
            ["XL", "S"],
        ),
    ],
    ids=["by id", "rows", "amounts", "markup", "dates", "names and values"],
)
def test_records_of_a_json_reply(reply, expected):
    assert column(json.dumps(reply), "size", expected[0]) == expected


def test_a_json_array_of_one_is_a_list():
    reply = json.dumps([{"n": "Ash", "tags": ["red"]}, {"n": "Elm", "tags": ["old", "tall"]}])
    assert column(reply, "tags", "red") == [["red"], ["old", "tall"]]


def test_a_misspelt_value_of_a_json_reply_gets_the_nearest():
    with pytest.raises(BadInputError, match="the nearest text is 'Amber lamp'"):
        learned(json.dumps([{"n": "Amber lamp"}, {"n": "Oak stool"}]), {"name": "Ambr lamp"})


@pytest.mark.parametrize(
    "layout", ["<li><b>{}</b><li><b>Oak stool</b>", '[{{"n": "{}"}}, {{"n": "Oak stool"}}]']
)
@pytest.mark.parametrize(
    ("shown", "given"), [("Caf\xe9 lamp", "Cafe\u0301 lamp"), ("Cafe\u0301 lamp", "Caf\xe9 lamp")]
)
def test_an_accent_may_be_given_in_either_unicode_form(layout, shown, given):
    assert column(layout.format(shown), "name", given) == [shown, "Oak stool"]


def test_a_text_that_only_looks_the_same_is_told_apart():
    with pytest.raises(BadInputError, match=r"which has '.ufb01' for 'f'"):
        learned("<h1>A \ufb01ne lamp</h1>", {"name": "A fine lamp"})


def test_a_class_that_changes_sides_and_a_draw():
    scores = [(2, 2), (3, 1), (0, 4), (5, 1)]
    rows = [
        {"home": f"{name} Town", "away": f"{name} City", "home_goals": a, "away_goals": b}
        for name, (a, b) in zip(NAMES, scores, strict=False)
    ]
    page = "".join(
        f"<div class=match><span class='team {'won' * (a > b)}'>{e['home']}</span><b>{a} - {b}</b>"
        f"<span class='team {'won' * (a <= b)}'>{e['away']}</span></div>"
        for e, (a, b) in zip(rows, scores, strict=True)
    )
    assert values(learned(page, rows[0]), page) == rows

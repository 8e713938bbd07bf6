"""How far a list goes, on pages that have more than one plain list."""

import json

import pytest

from tests.learning.test_learn import learned, values
from tests.learning.test_repair import changes, repaired

NAMES = ["Ash", "Elm", "Oak", "Yew", "Fir", "Box"]
TREES = [{"name": name, "price": n + 1.5} for n, name in enumerate(NAMES)]
RULE = "{each: css div.card, fields: {name: css h3:text, price: {steps: css p:text, type: float}}}"


def card(tree, kind="card"):
    return f"<div class={kind}><h3>{tree['name']}</h3><p class=price>{tree['price']}</p></div>"


def cards(trees, kind="card"):
    return "".join(card(tree, kind) for tree in trees)


def twice(markup):
    return f"<div class=desktop>{markup}</div><div class=mobile>{markup}</div>"


def table(*rows):
    cells = (f"<tr class=film><td><a>{row['name']}</a><td>{row['price']}" for row in rows)
    return "<table><tr><td><a>Top</a><td>Takings" + "".join(cells) + "</table>"


PAGES = {
    "a lead story": f"<header>{card(TREES[0])}</header><main>{cards(TREES[1:])}</main>",
    "one a section": "".join(f"<div class={t['name']}s>{card(t)}</div>" for t in TREES),
    "stripes": "".join(card(tree, ("dark", "light")[n % 2]) for n, tree in enumerate(TREES)),
    "a copy for phones": twice(cards(TREES)),
    "alone in its table": table(TREES[0]) + "<hr><div>" + table(*TREES[1:]) + "</div>",
}


@pytest.mark.parametrize("name", PAGES)
def test_every_record_once(name):
    assert values(learned(PAGES[name], TREES[0]), PAGES[name]) == TREES


def test_a_record_without_the_examples_many_tags_is_kept():
    tags = [["red", "wool", "warm", "long"], ["blue"], [], ["silk"]]
    page = "".join(
        f"<div class=coat><h3>{name}</h3>{''.join(f'<a class=tag>{t}</a>' for t in own)}</div>"
        for name, own in zip(NAMES, tags, strict=False)
    )
    found = values(learned(page, {"name": "Ash", "tags": tags[0]}), page)
    assert [each["tags"] for each in found] == tags


def test_links_of_the_same_class_outside_the_list_are_no_records():
    link = '<a class=link href="/{0}">{0}</a>'.format
    menu = "".join(f"<li>{link(f'Language {n}')}" for n in range(80))
    rows = "".join(
        f"<article><h2>{link(name)}</h2><p>All on {name}</p></article>" for name in NAMES
    )
    page = f"<main><ul>{menu}</ul><div>{rows}</div></main>"
    found = values(learned(page, {"name": "Elm", "link": "https://site.example/Elm"}), page)
    assert [each["name"] for each in found] == NAMES


def test_a_note_names_the_wider_list():
    response = learned(twice(cards(TREES)), TREES[0])
    assert "each takes 6 records; `css div.card` would take 12" in response.notes


def test_a_link_to_a_section_is_no_next_page():
    more = "<main>" + cards(TREES) + "</main><a class=more href={}>See more</a>"
    assert not learned(more.format("/sport"), TREES[0]).job.rules[0].HasField("next")
    assert learned(more.format("/?page=2"), TREES[0]).job.rules[0].HasField("next")


@pytest.mark.parametrize(
    "new",
    [card(TREES[0], "lead") + cards(TREES[1:], "tile"), twice(cards(TREES, "tile"))],
    ids=["a lead story", "a copy for phones"],
)
def test_a_repair_gives_every_record_once(new):
    assert values(repaired(RULE, [cards(TREES)], [new]), new) == TREES


def test_a_repair_counts_the_records_that_are_gone():
    response = repaired(RULE, [cards(TREES)], [cards(TREES[2:], "tile")])
    assert response.notes == ["rule #1, (each): 2 of 6 old records were not found"]


def test_a_class_that_now_means_something_else():
    rule = "fields: {name: css .name:text, price: {steps: css .price:text, type: float}}"
    old = [f"<b class=name>{t['name']}</b><p class=price>{t['price']}</p>" for t in TREES]
    extra = "<i class=name>Seller</i><i class=price>0.99</i>"
    new = [page.replace("=name", "=tree").replace("=price", "=cost") + extra for page in old]
    response = repaired(rule, old, new)
    assert changes(response) == {"name": ["css b.tree:text"]}
    assert "price: left alone, though `css p.cost:text` has the old values" in response.notes[0]


def test_links_and_dates_that_are_now_in_json():
    rule = (
        "{each: css li, fields: {name: css a:text, link: {steps: 'css a:[href]', type: url},"
        " day: {steps: css i:text, type: datetime}}}"
    )
    items = [{"n": name, "to": f"/t/{name}", "on": f"2024-03-1{n}"} for n, name in enumerate(NAMES)]
    old = "".join("<li><a href={to}>{n}</a><i>{on}</i>".format(**item) for item in items)
    new = f"<script type=application/json>{json.dumps({'items': items})}</script>"
    found = values(repaired(rule, [old], [new]), new)
    assert found == values(repaired(rule, [old], [old]), old)
    example = {"name": "Ash", "link": "https://site.example/t/Ash"}
    assert values(learned(new, example), new)[1]["link"] == "https://site.example/t/Elm"


def test_a_product_is_no_list_for_its_related_cards():
    def box(n):
        return f"<div class=buy><p class=price>{n}.50</p><p class=sku>T-{n}</p></div>"

    page = f"<h1>Ash</h1><main>{box(1)}</main><ul><li>{box(2)}<li>{box(3)}<li>{box(4)}</ul>"
    record = {"name": "Ash", "price": 1.5, "sku": "T-1"}
    assert values(learned(page, record), page) == [record]


def test_lists_with_the_same_words_and_other_links_are_no_copies():
    found = [{"name": name, "link": f"/{year}/{name}"} for year in (2023, 2024) for name in NAMES]
    items = ["<li class=report><a href={link}>{name}</a>".format(**each) for each in found]
    page = f"<ul id=old>{''.join(items[:6])}</ul><ul id=new>{''.join(items[6:])}</ul>"
    assert values(learned(page, found[0]), page) == found

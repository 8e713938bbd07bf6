"""Joins and paging, through every service."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.site import Reply

TITLE = {"title": "css h1:text"}


async def crawl(rig, start, *rules):
    records = await rig.records(await rig.run({"start": [start], "rules": list(rules)}))
    return [{k: v for k, v in each.items() if k[0] != "_"} for each in records]


def listed(*names):
    return "".join(f"<li>{name}</li>" for name in names)


async def test_nested_pages_a_shared_page_and_a_failed_one(rig, site):
    books = {"A": "/ann", "B": "/ann", "C": "/gone"}
    shop = site(
        {
            "/": "".join(f"<li><b>{name}</b><a href={url}></a>" for name, url in books.items()),
            "/ann": "<h1>Ann</h1><a href=/oslo></a>",
            "/oslo": "<h1>Oslo</h1>",
        }
    )
    town = {"from": "css a:[href]", "flatten": True, "fields": {"town": "css h1:text"}}
    author = {"from": "css a:[href]", "fields": {**TITLE, "home": town}}
    rule = {"each": "css li", "fields": {"name": "css b:text", "author": author}}
    records = await crawl(rig, shop.url, rule)
    assert sorted(records, key=lambda record: record["name"]) == [
        {"name": "A", "author": {"title": "Ann", "town": "Oslo"}},
        {"name": "B", "author": {"title": "Ann", "town": "Oslo"}},
        {"name": "C", "author": {"title": None, "town": None}},
    ]
    assert shop.counts == {"/": 1, "/ann": 1, "/oslo": 1, "/gone": 1}


async def test_a_field_can_use_one_that_came_from_another_page(rig, site):
    shop = site({"/": "<a href=/1></a>", "/1": "<h1>One</h1><a href=/2></a>", "/2": "<h1>Two</h1>"})
    fields = {
        "link": {"from": "css a:[href]", "steps": "css a:[href]", "hidden": True},
        "title": {"from": "css a:[href]", "steps": "css h1:text"},
        "far": {"from": "field link", "steps": "css h1:text"},
        "short": ["field far", "slice 0 1"],
    }
    assert await crawl(rig, shop.url, {"fields": fields}) == [
        {"title": "One", "far": "Two", "short": "T"}
    ]
    assert set(shop.counts.values()) == {1}


async def test_a_key_from_another_page_and_an_object_for_each_link(rig, site):
    shop = site({"/": "<a href=/1></a><a href=/2></a>"}, default=lambda hit: "<h1>Same</h1>")
    code = {"upc": {"steps": "css h1:text", "hidden": True}}
    fields = {
        "detail": {"from": "css :[href]", "flatten": True, "fields": code},
        "all": {"from": ["root", "css a:[href]"], "many": True, "fields": TITLE},
    }
    assert await crawl(rig, shop.url, {"each": "css a", "key": "upc", "fields": fields}) == [
        {"all": [{"title": "Same"}] * 2}
    ]


async def test_next_links_reach_pages_that_the_rule_does_not_match(rig, site):
    pages = {
        "/": "<h1>1</h1><a href=/2>",
        "/2": "<h1>2</h1><a href=/3>",
        "/3": "<h1>3</h1><a href=/>",
    }
    for match in ("*", "*/"):
        shop = site(pages)
        rule = {"match": match, "fields": TITLE, "next": "css a:[href]"}
        assert sorted(each["title"] for each in await crawl(rig, shop.url, rule)) == ["1", "2", "3"]


ENDINGS = {
    "empty": listed(),
    "last again": listed(3),
    "first again": listed(1, 2),
    "404": Reply(status=404),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("owner", ["start", "rule", "field"])
async def test_a_counter_ends_by_itself(rig, site, owner, ending):
    pages = {"/": "", "/list?p=1": listed(1, 2), "/list?p=2": listed(3)}
    shop = site(pages, default=lambda hit: ENDINGS[ending])
    items = {"each": "css li", "fields": {"n": "css :text"}}
    counter = {"counter": {"name": "p", "start": 1}}
    if owner == "start":
        records = await crawl(rig, {"url": shop.url + "/list?p={p}", "next": counter}, items)
    elif owner == "rule":
        records = await crawl(rig, shop.url + "/list?p=1", {**items, "next": counter})
    else:
        field = {"from": {"url": "list?p={p}"}, **items, "next": counter}
        records = (await crawl(rig, shop.url, {"fields": {"items": field}}))[0]["items"]
    assert sorted(record["n"] for record in records) == ["1", "2", "3"]
    assert [path for path in shop.counts if path != "/"] == [f"/list?p={n}" for n in (1, 2, 3)]


@pytest.mark.parametrize("last", [None, "", "b", "a"])
@pytest.mark.parametrize("owner", ["start", "field"])
async def test_a_cursor_ends_when_it_is_empty_or_repeats(rig, site, owner, last):
    def answer(hit):
        cursor = parse_qs(urlsplit(hit.path).query).get("after", ["first"])[0]
        return json.dumps({"items": [cursor], "next": {"first": "a", "a": "b", "b": last}[cursor]})

    shop = site({"/": "", "/api": answer})
    items = {"each": "jpath items", "fields": {"n": "slice 0"}}
    paging = {"set": {"query.after": "jpath next"}}
    if owner == "start":
        records = await crawl(rig, {"url": shop.url + "/api?size=1", "next": paging}, items)
    else:
        field = {"from": "const /api", **items, "next": paging}
        records = (await crawl(rig, shop.url, {"fields": {"items": field}}))[0]["items"]
    assert sorted(record["n"] for record in records) == ["a", "b", "first"]


async def test_a_paged_list_drops_repeated_keys_across_pages(rig, site):
    shop = site({"/": "", "/1": listed(1, 2) + "<a href=/2>", "/2": listed(2, 3) + "<a href=/1>"})
    field = {"from": "const /1", "each": "css li", "key": "n", "next": "css a:[href]"}
    field["fields"] = {"n": {"steps": "css :text", "type": "int"}}
    assert await crawl(rig, shop.url, {"fields": {"items": field}}) == [
        {"items": [{"n": 1}, {"n": 2}, {"n": 3}]}
    ]


async def test_an_articles_pages_are_merged_in_order_though_its_pager_goes_in_circles(rig, site):
    def answer(hit):
        number = int(hit.path.partition("=")[2] or 1)
        near = [n for n in (12, number - 1, number + 2, number + 1, 1) if 1 <= n <= 12]
        pager = "".join(f"<a href='/story?page={n}'></a>" for n in near)
        return f"<h1>Part {number}</h1><p>text {number}</p>{pager}"

    shop = site({"/story": answer})
    rule = {
        "fields": {**TITLE, "content": "css p:text"},
        "next": {"link": "css a:[href]", "merge": ["content"]},
    }
    content = "\n".join(f"text {number}" for number in range(1, 13))
    assert await crawl(rig, shop.url + "/story", rule) == [{"title": "Part 1", "content": content}]
    assert set(shop.counts.values()) == {1}


async def test_a_counter_goes_on_when_page_one_is_the_unnumbered_first_page(rig, site):
    shop = site({"/l": listed(1), "/l?p=1": listed(1), "/l?p=2": listed(2), "/l?p=3": listed(2)})
    rule = {"each": "css li", "fields": {"n": "css :text"}, "next": {"counter": {"name": "p"}}}
    records = await crawl(rig, shop.url + "/l", rule)
    assert sorted(record["n"] for record in records) == ["1", "2"]
    assert list(shop.counts) == ["/l", "/l?p=1", "/l?p=2", "/l?p=3"]


async def test_a_link_inside_an_item_carries_that_items_values(rig, site):
    cards = '<li><b>A</b><a href="/1"></a><li><b>B</b><a href="/2"></a><li><a href="/3"></a>'
    shop = site({"/": f"<h1>All</h1>{cards}"}, default="<p>")
    link = {"steps": "css a", "rule": "item", "carry": {"b": "css b:text", "h": "css h1:text"}}
    listing = {"match": "*/", "each": "css li", "fields": {"at": "url"}, "follow": link}
    item = {"name": "item", "fields": {"b": "var b", "h": "var h", "at": "url"}}
    records = await crawl(rig, shop.url, listing, item)
    assert {each["at"][-1]: (each["b"], each["h"]) for each in records if "b" in each} == {
        "1": ("A", "All"),
        "2": ("B", "All"),
        "3": (None, "All"),
    }

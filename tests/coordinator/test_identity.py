"""Requests that look alike, and redirects among known URLs."""

import json
import sqlite3

import pytest

from tests.coordinator.conftest import links, page_job
from tests.support.site import Reply, redirect

TITLE = {"title": "css h1:text"}
# The logic is the same on both databases, and the other files run it on each.
pytestmark = pytest.mark.parametrize("store_settings", ["sqlite"], indirect=True)


async def test_paging_by_header(rig, site):
    def api(hit):
        n = int(hit.headers.get("X-Cursor", 0))
        body = json.dumps({"n": n, "next": str(n + 1) if n < 3 else None})
        return Reply(body, headers={"Content-Type": "application/json"})

    www = site({"/api": api})
    start = {"url": www.url + "/api", "next": {"set": {"header.X-Cursor": "jpath next"}}}
    run = await rig.run({"start": [start], "rules": [{"fields": {"n": "jpath n"}}]})
    assert await rig.values(run, "n") == [0, 1, 2, 3]


async def test_children_that_differ_by_header(rig, site):
    www = site(
        {"/": "<li>1</li><li>2</li>", "/stock": lambda hit: links(title=hit.headers["X-Id"])}
    )
    link = {"url": "/stock", "request": {"headers": {"X-Id": "{id}"}}}
    fields = {"id": "xpath string(.)", "stock": {"from": link, "steps": "css h1:text"}}
    run = await rig.run({"start": [www.url + "/"], "rules": [{"each": "css li", "fields": fields}]})
    assert await rig.values(run, "stock") == ["1", "2"]


async def test_starts_that_differ_by_header(rig, site):
    www = site({"/": lambda hit: links(title=hit.headers["Accept-Language"])})
    start = {
        "url": www.url + "/",
        "vars": {"lang": ["de", "fr"]},
        "request": {"headers": {"Accept-Language": "{lang}"}},
    }
    run = await rig.run({"start": [start], "rules": [{"fields": TITLE}]})
    assert await rig.values(run, "title") == ["de", "fr"]


async def test_a_rule_with_a_name_and_a_match_runs_once(rig, site):
    www = site({"/": links("/p/1"), "/p/1": links(title="one")})
    rules = [
        {"follow": {"steps": "css a:[href]", "rule": "book"}},
        {"name": "book", "match": "*/p/*", "fields": TITLE},
    ]
    run = await rig.run({"start": [www.url + "/"], "rules": rules})
    assert await rig.values(run, "title") == ["one"]


async def test_a_counter_beside_plain_links_gives_each_item_once(rig, site):
    def page(hit):
        n = min(int(hit.path.partition("=")[2] or 1), 3)
        return f"<li>{n}</li>" + links("/l?page=2", "/l?page=3")

    www = site({"/l": page})
    rule = {
        "each": "css li",
        "fields": {"n": "xpath string(.)"},
        "next": {"counter": {"name": "page", "start": 1}},
    }
    run = await rig.run({"start": [www.url + "/l"], "rules": [{"follow": "css a:[href]"}, rule]})
    assert await rig.values(run, "n") == ["1", "2", "3"]


async def test_a_starts_redirect_obeys_deny(rig, site):
    www = site({"/": redirect("/logout"), "/logout": "bye"})
    await rig.run(page_job(www, scope={"deny": ["*/logout"]}))
    assert "/logout" not in www.counts


async def test_a_redirect_loop_between_known_urls_is_a_loss(rig, site):
    www = site({"/": links("/a", "/a/"), "/a": redirect("/a/"), "/a/": redirect("/a")})
    run = await rig.run(page_job(www))
    assert run.losses


async def test_a_cookie_check_through_a_known_url(rig, site):
    def page(hit):
        return links(title="a") if "ok" in hit.headers.get("Cookie", "") else redirect("/welcome")

    www = site(
        {
            "/": links("/a", "/welcome", title="home"),
            "/a": page,
            "/welcome": redirect("/a", **{"Set-Cookie": "ok=1"}),
        }
    )
    run = await rig.run(page_job(www))
    assert await rig.values(run, "title") == ["a", "home"]


async def test_a_lost_start_behind_a_redirect_to_a_known_url(rig, site):
    www = site(
        {"/": links("/gone", title="t"), "/old": Reply("", 301, {"Location": "/gone"}, delay=0.5)}
    )
    job = page_job(www)
    job["start"].append(www.url + "/old")
    assert (await rig.run(job)).losses


async def test_a_child_that_is_also_linked_and_redirects_past_the_depth(rig, site):
    www = site(
        {
            "/": links("/list"),
            "/list": links("/d"),
            "/d": redirect("/x/d"),
            "/x/d": links(title="D"),
        }
    )
    rules = [
        {"follow": "css a:[href]"},
        {"match": "*/list", "fields": {"d": {"from": "css a:[href]", "steps": "css h1:text"}}},
    ]
    run = await rig.run(
        {"start": [www.url + "/"], "rules": rules, "scope": {"allow": ["*/list", f"{www.url}/d"]}}
    )
    assert await rig.values(run, "d") == ["D"]


@pytest.mark.parametrize("last", ["/r/1", "/r/3", "/r/2"])
async def test_child_pages_whose_next_leads_back(rig, site, last):
    def page(n, following):
        return f'<p>{n}</p><a class=next href="{following}">n</a>'

    www = site(
        {
            "/": links("/r/1"),
            "/r/1": page(1, "/r/2"),
            "/r/2": page(2, "/r/3"),
            "/r/3": page(3, last),
        }
    )
    field = {
        "from": "css a:[href]",
        "next": "css a.next:[href]",
        "steps": "css p:text",
        "many": True,
    }
    run = await rig.run({"start": [www.url + "/"], "rules": [{"fields": {"reviews": field}}]})
    assert (await rig.records(run))[0]["reviews"] == ["1", "2", "3"]


async def test_why_shows_the_joined_record(rig, site):
    www = site({"/": links("/d"), "/d": links(title="D")})
    rules = [{"fields": {"d": {"from": "css a:[href]", "steps": "css h1:text"}}}]
    run = await rig.run({"start": [www.url + "/"], "rules": rules})
    assert json.loads((await rig.why(run, www.url + "/")).records)["d"] == "D"


async def test_long_child_paging_takes_linear_space(rig, site, tmp_path):
    def page(hit):
        n = int(hit.path[3:])
        return f"<p>{n} {'x' * 2000}</p>" + f'<a class=next href="/r/{n + 1}">n</a>' * (n < 150)

    www = site({"/": links("/r/1")}, default=page)
    field = {
        "from": "css a:[href]",
        "next": "css a.next:[href]",
        "steps": "css p:text",
        "many": True,
    }
    run = await rig.run({"start": [www.url + "/"], "rules": [{"fields": {"reviews": field}}]})
    assert len((await rig.records(run))[0]["reviews"]) == 150
    db = sqlite3.connect(next(tmp_path.rglob("coordinator.db")))
    assert db.execute("SELECT SUM(LENGTH(json)) FROM child_values").fetchone()[0] < 10 * 150 * 2000

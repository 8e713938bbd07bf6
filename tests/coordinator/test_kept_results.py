"""What one run takes over from another must still be true."""

import asyncio
from datetime import UTC, datetime

import pytest

from fyke import v1
from tests.coordinator.conftest import links
from tests.support.site import Reply, redirect

TITLE = {"title": "css h1:text"}
# The logic is the same on both databases, and the other files run it on each.
pytestmark = pytest.mark.parametrize("store_settings", ["sqlite"], indirect=True)


async def test_changes_after_a_rule_is_renamed(rig, site):
    www = site({"/": links("/p/1", "/p/2"), "/p/1": links(title="1"), "/p/2": links(title="2")})

    def job(name):
        rules = [
            {"follow": {"steps": "css a:[href]", "rule": name}},
            {"name": name, "key": "title", "fields": TITLE},
        ]
        return {"start": [www.url + "/"], "rules": rules}

    await rig.run(job("book"), changes=True)
    www.routes["/"] = links("/p/1")
    run = await rig.run(job("product"), changes=True)
    assert (await rig.records(run, changes=True), list(run.losses)) == ([], [])


async def test_revisit_does_not_keep_a_temporary_redirect(rig, site):
    www = site({"/": links("/p/1"), "/p/1": redirect("/maintenance"), "/maintenance": "back soon"})
    job = {
        "start": [www.url + "/"],
        "rules": [
            {"follow": "css a:[href]"},
            {"match": "*/p/*", "revisit": "never", "fields": TITLE},
        ],
    }
    await rig.run(job)
    www.routes["/p/1"] = links(title="one")
    assert await rig.values(await rig.run(job), "title") == ["one"]


async def test_since_last_run_after_retry_failed(rig, site):
    def sitemap(when):
        xml = f"<urlset><url><loc>{www.url}/p</loc><lastmod>{when}</lastmod></url></urlset>"
        return Reply(xml, headers={"Content-Type": "application/xml"})

    www = site({"/p": links(title="old")})
    www.routes["/sitemap.xml"] = sitemap("2020-01-01T00:00:00Z")
    job = {
        "start": [{"sitemap": www.url + "/sitemap.xml", "since": "last_run"}],
        "rules": [{"fields": TITLE}],
    }
    await rig.run(job)
    await asyncio.sleep(1.1)
    www.routes |= {"/p": links(title="new"), "/sitemap.xml": sitemap(datetime.now(UTC).isoformat())}
    await asyncio.sleep(2.1)
    await rig.run(job, mode=v1.SUBMIT_MODE_RETRY_FAILED)
    assert await rig.values(await rig.run(job), "title") == ["new"]


async def test_retry_failed_mends_a_child(rig, site):
    www = site({"/": links("/d"), "/d": Reply("", 500)})
    job = {
        "start": [www.url + "/"],
        "rules": [{"fields": {"d": {"from": "css a:[href]", "steps": "css h1:text"}}}],
    }
    await rig.run(job)
    www.routes["/d"] = links(title="D")
    assert await rig.values(await rig.run(job, mode=v1.SUBMIT_MODE_RETRY_FAILED), "d") == ["D"]


async def test_retry_failed_has_the_cookies_of_the_pages_it_spares(rig, site):
    def price(hit):
        return links(title="9 EUR" if "eur" in hit.headers.get("Cookie", "") else "10 USD")

    www = site(
        {"/": Reply(links("/p/1"), headers={"Set-Cookie": "currency=eur"}), "/p/1": Reply("", 500)}
    )
    job = {
        "start": [www.url + "/"],
        "rules": [{"follow": "css a:[href]"}, {"match": "*/p/*", "fields": TITLE}],
    }
    await rig.run(job)
    www.routes["/p/1"] = price
    assert await rig.values(await rig.run(job, mode=v1.SUBMIT_MODE_RETRY_FAILED), "title") == [
        "9 EUR"
    ]


def keyed(www):
    return {
        "start": [www.url + "/"],
        "rules": [{"follow": "css a:[href]"}, {"match": "*/p/*", "key": "title", "fields": TITLE}],
    }


async def test_a_removal_survives_a_run_without_changes(rig, site):
    www = site({"/": links("/p/1", "/p/2"), "/p/1": links(title="1"), "/p/2": links(title="2")})
    await rig.run(keyed(www), changes=True)
    www.routes = {"/": links("/p/1"), "/p/1": links(title="1")}
    runs = [await rig.run(keyed(www)), await rig.run(keyed(www), changes=True)]
    assert [
        record["_change"] for run in runs for record in await rig.records(run, changes=True)
    ] == ["removed"]


async def test_a_record_that_moved_to_a_failed_page_is_not_removed(rig, site):
    def page(*items):
        return "".join(f"<li>{item}</li>" for item in items) + links("/2")

    www = site({"/": page("a", "b"), "/2": page("c")})
    job = {
        "start": [www.url + "/"],
        "rules": [
            {
                "follow": "css a:[href]",
                "each": "css li",
                "key": "id",
                "fields": {"id": "xpath string(.)"},
            }
        ],
    }
    await rig.run(job, changes=True)
    www.routes = {"/": page("new", "a"), "/2": Reply("", 500)}
    run = await rig.run(job, changes=True)
    assert await rig.values(run, "_change", changes=True) == ["added"]


async def test_recall_does_not_double_a_page_behind_a_cookie_check(rig, site):
    def page(hit):
        return (
            links(title="a")
            if "ok" in hit.headers.get("Cookie", "")
            else redirect("/a", **{"Set-Cookie": "ok=1"})
        )

    www = site({"/": links("/a"), "/a": page})
    job = {
        "start": [www.url + "/"],
        "rules": [
            {"follow": "css a:[href]"},
            {"match": "*/a", "table": "plain", "fields": TITLE},
            {"match": "*/a", "key": "title", "fields": TITLE},
        ],
    }
    await rig.run(job, changes=True)
    www.routes["/a"] = links(title="a")
    run = await rig.run(job, changes=True)
    assert await rig.values(run, "title", table="plain") == ["a"]


DEFAULTS = {name: {"steps": f"css .{name}:text", "default": "none"} for name in ("sku", "price")}


@pytest.mark.parametrize(
    "fields",
    [
        DEFAULTS,
        {"sku": "css .sku:text", "price": "css .price:text", "address": "url"},
        {"offer": {"from": {"url": "/offer"}, "fields": DEFAULTS}},
    ],
    ids=["defaults", "url", "from"],
)
async def test_a_page_on_which_nothing_was_found_may_stay_so(rig, site, fields):
    product = "<p class=sku>A1</p><p class=price>5</p>"
    www = site({"/": links("/p/1"), "/p/1": product, "/offer": "<p>Ask at the counter</p>"})
    job = {"start": [www.url + "/"], "rules": [{"follow": "css a:[href]", "fields": fields}]}
    first, second = await rig.run(job), await rig.run(job)
    assert list(first.losses) == list(second.losses) == []
    assert await rig.values(second, "_url") == [www.url + "/", www.url + "/p/1"]

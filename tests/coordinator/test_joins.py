"""Fields from other pages, and keyed tables."""

import threading

from fyke import v1
from tests.coordinator.conftest import links, rig_on
from tests.support.site import Reply, redirect


def listing(*targets):
    return "".join(f'<li><a href="{each}">{n}</a></li>' for n, each in enumerate(targets))


def detail_job(www, **detail):
    child = {"from": "css a:[href]", "fields": {"name": "css h1:text"}, **detail}
    rule = {"match": "*/list*", "each": "css li", "fields": {"n": "css a:text", "detail": child}}
    return {"start": [www.url + "/list"], "limits": {"depth": 0}, "rules": [rule]}


async def details(rig, run):
    return {record["n"]: record["detail"] for record in await rig.records(run)}


async def test_every_way_that_a_child_can_end_releases_its_parents(rig, site):
    targets = ["/a", "/a", "/to-a", "/gone", "/broken", "/secret", "http://x.invalid/", "/p", "/q"]
    www = site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/list": listing(*targets),
            "/a": "<h1>A</h1>",
            "/to-a": redirect("/a"),
            "/broken": Reply(status=500),
            "/p": redirect("/q"),
            "/q": redirect("/p"),
        }
    )
    run = await rig.run(detail_job(www))
    found = await details(rig, run)
    assert [found[str(n)] for n in range(9)] == [{"name": "A"}] * 3 + [{"name": None}] * 6
    assert www.counts["/a"] == 1 and run.counts.waiting == 0
    failures = (await rig.why(run, www.url + "/list")).failures
    assert [each.kind for each in failures] == [v1.FAILURE_KIND_CHILD] * 6
    assert any("/broken: HTTP 500" in each.detail for each in failures)


async def test_a_childs_value_is_kept_for_later_parents(rig, site):
    www = site(
        {"/list": listing("/a"), "/list2": Reply(listing("/a"), delay=0.5), "/a": "<h1>A</h1>"}
    )
    run = await rig.run(detail_job(www) | {"start": [www.url + "/list", www.url + "/list2"]})
    assert [record["detail"] for record in await rig.records(run)] == [{"name": "A"}] * 2
    assert www.counts["/a"] == 1


async def test_rules_known_in_time_share_a_fetch_and_a_later_one_costs_another(rig, site):
    late_is_done = threading.Event()
    www = site(
        {
            "/list": listing("/early", "/late"),
            "/late": "<h1>L</h1>",
            "/early": "<h1>E</h1>",
            "/entry": lambda hit: late_is_done.wait(60) and links("/list"),
        }
    )
    job = detail_job(www) | {"start": [www.url + "/late", www.url + "/entry"], "limits": {}}
    pages = {"match": ["*/early", "*/late"], "table": "pages", "fields": {"name": "css h1:text"}}
    run = await rig.submit(job | {"rules": [*job["rules"], {"follow": "css a:[href]"}, pages]})
    await rig.until(run, lambda run: run.counts.done)
    late_is_done.set()
    run = await rig.finish(run)
    assert (www.counts["/early"], www.counts["/late"]) == (1, 2)
    assert await rig.values(run, "name", table="pages") == ["E", "L"]
    listed = await rig.records(run, table="job")
    assert sorted(record["detail"]["name"] for record in listed) == ["E", "L"]


async def test_a_required_child_rejects_and_the_page_limit_leaves_nulls(rig, site):
    www = site({"/list": listing("/a", "/b", "/c"), "/a": "<h1>A</h1>", "/c": "<h1>C</h1>"})
    run = await rig.run(detail_job(www, required=True))
    assert (sorted(await details(rig, run)), run.counts.rejected) == (["0", "2"], 1)
    run = await rig.run(detail_job(www) | {"limits": {"pages": 2}})
    assert await details(rig, run) == {
        str(n): {"name": name} for n, name in enumerate(["A", None, None])
    }


async def test_waiting_records_outlive_their_coordinator(store_settings, site):
    www = site({"/list": listing("/a", "/b"), "/a": "<h1>A</h1>", "/b": Reply(delay=60)})
    async with rig_on(store_settings) as rig:
        run = await rig.until(await rig.submit(detail_job(www)), lambda run: run.counts.done == 2)
        assert run.counts.waiting == 1
    www.routes["/b"] = "<h1>B</h1>"
    async with rig_on(store_settings) as rig:
        found = await details(rig, await rig.finish(run))
    assert found == {"0": {"name": "A"}, "1": {"name": "B"}}
    assert (www.counts["/list"], www.counts["/a"]) == (1, 1)


async def test_the_least_url_wins_a_key_and_null_keys_never_merge(rig, site):
    www = site(
        {
            "/": links("/b", "/a", "/c", "/d"),
            "/a": Reply("<h1>from a</h1><i>key</i>", delay=0.3),
            "/b": "<h1>from b</h1><i>key</i>",
            "/c": "<h1>no key</h1>",
            "/d": "<h1>no key</h1>",
        }
    )
    fields = {"title": "css h1:text", "id": "css i:text"}
    rules = [{"follow": "css a:[href]"}, {"match": "/\\/[a-d]$/", "key": "id", "fields": fields}]
    run = await rig.run({"start": [www.url], "rules": rules})
    assert await rig.values(run, "title") == ["from a", "no key", "no key"]
    assert [(field.name, field.filled) for field in run.tables[0].fields] == [
        ("title", 3),
        ("id", 1),
    ]
    assert www.url + "/a" in (await rig.why(run, www.url + "/b")).notes[0]

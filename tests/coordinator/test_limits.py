"""Limits and guards that must not cost good pages, and resuming under other ones."""

import asyncio

import pytest

from fyke import v1
from fyke_coordinator.logic import politeness, traps
from fyke_coordinator.store import cycle
from tests.coordinator.conftest import links, page_job, reasons
from tests.support.site import Reply, redirect

TITLE = {"title": "css h1:text"}
# The logic is the same on both databases, and the other files run it on each.
pytestmark = pytest.mark.parametrize("store_settings", ["sqlite"], indirect=True)


@pytest.mark.parametrize("kind", ["named rule", "dated permalinks"])
async def test_a_long_list_is_no_trap(rig, site, monkeypatch, kind):
    monkeypatch.setattr(traps, "ENDED_AFTER", 12)
    post = "/post/x{}" if kind == "named rule" else "/2024/05/post-{}"

    def page(hit):
        if not hit.path.startswith("/page/"):
            return links(title=hit.path)
        n = int(hit.path[6:])
        return (
            f'<a class=post href="{post.format(n)}">p</a>'
            + f'<a class=more href="/page/{n + 1}">n</a>' * (n < 20)
        )

    www = site(default=page)
    rules = [{"follow": "css a:[href]"}, {"match": "*post*", "fields": TITLE}]
    if kind == "named rule":
        rules = [
            {"follow": ["css a.more:[href]", {"steps": "css a.post:[href]", "rule": "post"}]},
            {"name": "post", "fields": TITLE},
        ]
    run = await rig.run({"start": [www.url + "/page/1"], "rules": rules})
    assert (run.counts.records, list(run.notices)) == (20, [])


async def test_redirects_are_free_of_the_page_limit(rig, site):
    routes = {f"/old/{n}": redirect("/", 301) for n in range(5)}
    www = site(
        {"/": links(*routes, *(f"/p/{n}" for n in range(9)), title="x"), **routes},
        default="<h1>x</h1>",
    )
    run = await rig.run(page_job(www, limits={"pages": 6}))
    assert run.counts.records == 6


async def test_a_reached_page_limit_does_not_spin(rig, site, monkeypatch):
    sites = [site({"/": Reply("x", delay=1)}, host=f"127.0.0.{n}") for n in range(1, 6)]
    steps, take = [], cycle.commit_and_lease
    monkeypatch.setattr(cycle, "commit_and_lease", lambda *a: steps.append(1) or take(*a))
    await rig.run(
        {
            "start": [www.url + "/" for www in sites],
            "rules": [{"fields": TITLE}],
            "limits": {"pages": 1},
        }
    )
    assert len(steps) < 50


async def test_retry_after_beyond_an_hour_gives_up_at_once(rig, site):
    www = site({"/": Reply("", 429, {"Retry-After": "86400"})})
    run = await rig.run(page_job(www))
    assert run.counts.failed == 1


async def test_a_long_crawl_delay_is_named(rig, site):
    www = site(
        {
            "/robots.txt": Reply(
                "User-agent: *\nCrawl-delay: 86400", headers={"Content-Type": "text/plain"}
            ),
            "/": "x",
        }
    )
    run = await rig.submit(page_job(www))
    run = await rig.until(run, lambda run: run.notices)
    assert run.notices == ["127.0.0.1 asks for a wait of 86400 seconds"]


async def test_a_captcha_wall_is_given_up_on(rig, site, monkeypatch):
    monkeypatch.setattr(politeness, "MAX_PAUSE_SECONDS", 0.01)
    www = site(
        {
            "/": lambda hit: (
                links(*(f"/p/{n}" for n in range(200))) if len(www.hits) < 3 else "<p id=captcha>"
            )
        },
        default=lambda hit: "<p id=captcha>",
    )
    run = await rig.run(page_job(www, retry={"when": ["css #captcha"]}))
    assert len(www.hits) < 100, reasons(run)


async def test_forbidden_pages_of_a_start_with_options_are_no_ban(rig, site, monkeypatch):
    monkeypatch.setattr(politeness, "MAX_PAUSE_SECONDS", 0.01)
    www = site(
        default=lambda hit: Reply("", 403) if 10 < int(hit.path[1:]) <= 50 else links(title="t")
    )
    start = {
        "url": www.url + "/{n}",
        "vars": {"n": {"start": 1, "end": 100}},
        "request": {"headers": {"Accept": "text/html"}},
    }
    run = await rig.run({"start": [start], "rules": [{"fields": TITLE}]})
    assert run.counts.records == 60, reasons(run)


async def interrupted(rig, www, job, done):
    run = await rig.submit(job)
    await rig.until(run, lambda run: run.counts.done >= done)
    await rig.coordinator.pause_run(v1.PauseRunRequest(run=run.ref))
    while (await rig.coordinator.get_run(v1.GetRunRequest(run=run.ref))).run.counts.leased:
        await asyncio.sleep(0.02)
    www.hits.clear()


async def test_resuming_with_a_new_deny_obeys_it(rig, site):
    www = site({"/": links(*(f"/delete/{n}" for n in range(30)))}, default=lambda hit: "x")
    await interrupted(rig, www, page_job(www, limits={"rate": 5}), 1)
    await rig.run(page_job(www, scope={"deny": ["*/delete/*"]}), mode=v1.SUBMIT_MODE_RESUME)
    assert not www.counts


@pytest.mark.parametrize("limit", ["pages", "pages_per_start"])
async def test_resuming_with_a_page_limit_counts_the_pages_so_far(rig, site, limit):
    routes = {"/": redirect("/list"), "/list": links(*(f"/p/{n}" for n in range(200)))}
    www = site(routes, default=lambda hit: "x")
    await interrupted(rig, www, page_job(www, limits={"rate": 10}), 3)
    run = await rig.run(page_job(www, limits={"rate": 0, limit: 100}), mode=v1.SUBMIT_MODE_RESUME)
    assert run.counts.done - run.counts.redirected == 100


async def test_resuming_with_a_lower_page_limit_fetches_nothing_more(rig, site):
    www = site({"/": links(*(f"/p/{n}" for n in range(200)))}, default=lambda hit: "x")
    await interrupted(rig, www, page_job(www, limits={"rate": 10}), 2)
    await rig.run(page_job(www, limits={"pages": 2}), mode=v1.SUBMIT_MODE_RESUME)
    assert not www.counts


async def test_resuming_with_a_greater_depth_obeys_it(rig, site):
    www = site(
        {"/": links(*(f"/a/{n}" for n in range(10)))},
        default=lambda hit: links(hit.path.replace("/a/", "/b/"), title=hit.path),
    )
    await interrupted(rig, www, page_job(www, limits={"rate": 5, "depth": 1}), 3)
    run = await rig.run(page_job(www, limits={"depth": 2}), mode=v1.SUBMIT_MODE_RESUME)
    assert reasons(run) == {}, await rig.why(run, www.url + "/b/0")


async def test_resuming_with_a_rule_added_before_a_from(rig, site):
    www = site({"/": links(*(f"/p/{n}" for n in range(10)))}, default=lambda hit: "<h1>T</h1>")
    rule = {"each": "css a", "fields": {"title": {"from": "xpath @href", "steps": "css h1:text"}}}
    await interrupted(
        rig, www, {"start": [www.url + "/"], "limits": {"rate": 4}, "rules": [rule]}, 1
    )
    job = {"start": [www.url + "/"], "rules": [{"follow": "css a.more:[href]"}, rule]}
    run = await rig.run(job, mode=v1.SUBMIT_MODE_RESUME)
    assert [record["title"] for record in await rig.records(run)] == ["T"] * 10

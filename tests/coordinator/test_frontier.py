"""Which URLs are fetched, how often and in what order, and what the accounts say of the rest."""

import random
import threading
import time
from collections import deque

import pytest

from fyke import v1
from fyke_coordinator.logic import traps
from fyke_coordinator.store import frontier
from tests.coordinator.conftest import links, page_job, reasons
from tests.support.site import Reply, redirect


async def test_every_url_ends_in_a_named_state(rig, site):
    www = site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": links(
                *("/a", "/a#part", "/gone", "/broken", "/private/x", "/logout", "/movie"),
                *("http://elsewhere.invalid/", "http://[broken", "/moved"),
            ),
            "/a": links("/", "/deep", title="a"),
            "/broken": Reply(status=500),
            "/movie": Reply(b"\0" * 100, headers={"Content-Type": "video/mp4"}),
            "/moved": redirect("/a"),
        }
    )
    run = await rig.run(page_job(www, limits={"depth": 1}, scope={"deny": ["*/logout"]}))
    assert reasons(run) == {
        "NOT_FOUND": 1,
        "HTTP_STATUS": 1,
        "ROBOTS": 1,
        "DENIED": 1,
        "MEDIA_TYPE": 1,
        "OFF_SITE": 1,
        "DEPTH_LIMIT": 1,
    }
    counts = run.counts
    assert (counts.done, counts.failed, counts.skipped, counts.invalid_links) == (4, 1, 5, 1)
    assert www.counts == {"/": 1, "/a": 1, "/gone": 1, "/broken": 3, "/movie": 1, "/moved": 1}
    assert run.losses == ["1 URL failed"]
    forbidden = await rig.why(run, www.url + "/private/x")
    assert forbidden.problem.detail.endswith("/robots.txt line 2: Disallow: /private")
    assert forbidden.linked_from == www.url + "/"
    assert "*/logout" in (await rig.why(run, www.url + "/logout")).problem.detail
    assert [each.status for each in (await rig.why(run, www.url + "/broken")).attempts] == [500] * 3
    assert "duplicate" in (await rig.why(run, www.url + "/moved")).notes[0]


@pytest.mark.parametrize("seed", range(3))
async def test_depth_is_the_shortest_distance_whatever_the_order_of_replies(rig, site, seed):
    rng = random.Random(seed)
    graph = {f"/{n}": [f"/{rng.randrange(60)}" for _ in range(3)] for n in range(60)}
    moves = {f"/{n}": f"/{n + 1}" for n in rng.sample(range(1, 59), 8)}
    routes = {
        path: Reply(links(*targets), delay=rng.choice([0, 0, 0, 0.15]))
        for path, targets in graph.items()
    }
    www = site(routes | {path: redirect(target) for path, target in moves.items()})
    depths, queue = {}, deque([("/0", 0)])
    while queue:
        path, depth = queue.popleft()
        if path not in depths and depth <= 4:
            depths[path] = depth
            if path in moves:
                queue.appendleft((moves[path], depth))
            else:
                queue.extend((target, depth + 1) for target in graph[path])
    run = await rig.run(page_job(www, "/0", limits={"depth": 4, "per_host": 16}))
    assert www.counts == dict.fromkeys(depths, 1)
    assert {path: (await rig.why(run, www.url + path)).depth for path in depths} == depths


async def test_a_shorter_path_also_brings_nearer_the_pages_that_fields_read(rig, site):
    child_was_asked_for = threading.Event()

    def child(hit):
        child_was_asked_for.set()
        return "<h1>child</h1>"

    def shortcut(hit):
        child_was_asked_for.wait(30)
        return links("/item")

    pages = {"/": links("/a"), "/a": links("/b"), "/b": links("/item"), "/item": "<p>/child</p>"}
    www = site(pages | {"/child": child, "/shortcut": shortcut})
    fields = {"name": {"from": "css p:text", "steps": "css h1:text"}}
    rules = [{"follow": "css a"}, {"match": "*/item", "fields": fields}]
    start = [www.url + "/", www.url + "/shortcut"]
    run = await rig.run({"start": start, "rules": rules, "limits": {"rate": 0, "per_host": 8}})
    assert [(await rig.why(run, www.url + path)).depth for path in ("/item", "/child")] == [1, 2]
    assert await rig.values(run, "name") == ["child"] and www.counts["/child"] == 1


async def test_a_redirect_obeys_scope_and_robots_and_a_start_brings_its_target_host(rig, site):
    other = site({"/home": links("/more"), "/more": "<h1>more</h1>"}, host="127.0.0.2")
    third = site({"/": "no"}, host="127.0.0.3")
    www = site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/": links("/out", "/in", other.url + "/more"),
            "/late": Reply(status=301, headers={"Location": other.url + "/home"}, delay=0.3),
            "/out": redirect(third.url + "/"),
            "/in": redirect("/secret"),
        }
    )
    run = await rig.run(page_job(www) | {"start": [www.url + "/", www.url + "/late"]})
    assert other.counts == {"/home": 1, "/more": 1}
    assert not third.hits and "/secret" not in www.counts
    assert reasons(run) == {"OFF_SITE": 1, "ROBOTS": 1}


async def test_a_cookie_check_may_return_to_its_page_but_a_loop_ends(rig, site):
    def guarded(hit):
        return "<h1>in</h1>" if hit.headers["Cookie"] == "ok=1" else redirect("/check")

    www = site(
        {
            "/": links("/guarded", "/loop", title="home"),
            "/guarded": guarded,
            "/check": redirect("/guarded", **{"Set-Cookie": "ok=1"}),
            "/loop": redirect("/loop"),
        }
    )
    run = await rig.run(page_job(www))
    assert await rig.values(run, "title") == ["home", "in"]
    assert reasons(run) == {"TOO_MANY_REDIRECTS": 1}
    assert www.counts["/loop"] == 21


@pytest.mark.parametrize(("status", "method", "body"), [(303, "GET", b""), (307, "POST", b"q=1")])
async def test_a_redirected_post(rig, site, status, method, body):
    www = site({"/form": redirect("/result", status), "/result": "<h1>done</h1>"})
    await rig.run(page_job(www) | {"start": [{"url": www.url + "/form", "form": {"q": "1"}}]})
    assert (www.hits[-1].path, www.hits[-1].method, www.hits[-1].body) == ("/result", method, body)


async def test_the_page_limit_is_exact_and_goes_to_preferred_pages(rig, site):
    www = site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /about/0",
            "/": links(*(f"/n/{n}" for n in range(50)), *(f"/about/{n}" for n in range(5))),
        },
        default="<h1>page</h1>",
    )
    run = await rig.run(page_job(www, limits={"pages": 5}, prefer=["*/about/*"]))
    assert set(www.counts) == {"/", "/about/1", "/about/2", "/about/3", "/about/4"}
    assert reasons(run) == {"PAGE_LIMIT": 50, "ROBOTS": 1}
    assert not run.losses


async def test_each_start_has_its_own_site_and_budget(rig, site):
    def endless(hit):
        return links(f"{hit.path}x", f"{hit.path}y", second.url + "/cross")

    first, second = site(default=endless, host="127.0.0.2"), site(default=endless, host="127.0.0.3")
    rows = f"id,website\n1,{first.url}\n2,{second.url}\n3,{second.url}\n4,\n"
    job = {
        "start": [{"csv": "sites.csv", "url": "{website}", "carry": {"id": "{id}"}}],
        "scope": {"per": "start"},
        "limits": {"pages_per_start": 6},
        "rules": [{"follow": "css a:[href]", "fields": {"id": "var id"}}],
    }
    run = await rig.run(job, files={"sites.csv": rows.encode()})
    assert await rig.values(run, "id") == ["1"] * 6 + ["2"] * 6 + ["3"] * 6
    assert first.counts.total() == 6 and second.counts.total() == 12
    stream = rig.coordinator.stream_starts(v1.StreamStartsRequest(run=run.ref))
    starts = [start async for response in stream for start in response.starts]
    assert sorted((each.done, each.failed) for each in starts) == [(0, 1), (6, 0), (6, 0), (6, 0)]


async def test_dropped_parameters_make_duplicates(rig, site):
    www = site({"/": links("/a?utm_x=1&id=2", "/a?id=2&utm_y=3", "/a?id=2"), "/a": "a"})
    await rig.run(page_job(www, scope={"drop_params": ["utm_*"]}))
    assert www.counts == {"/": 1, "/a?id=2": 1}


async def test_a_missing_page_is_a_loss_only_as_a_written_start(rig, site):
    www = site({"/1": "<h1>one</h1>"})
    template = {"url": www.url + "/{n}", "vars": {"n": {"start": 1, "end": 3}}}
    assert not (await rig.run(page_job(www) | {"start": [template]})).losses
    written = page_job(www) | {"start": [www.url + "/1", www.url + "/2"]}
    assert (await rig.run(written)).losses == ["1 URL failed"]
    assert not (await rig.run(written | {"tolerate": {"failed": "50%"}})).losses


async def test_a_huge_range_starts_at_once_with_a_bounded_backlog(rig, site):
    www = site(default=Reply("<h1>slow</h1>", delay=0.2))
    start = {"url": www.url + "/{n}", "vars": {"n": {"start": 1, "end": 100_000_000}}}
    run = await rig.submit(page_job(www) | {"start": [start]})
    run = await rig.until(run, lambda run: run.counts.done and run.counts.pending >= 19_900)
    began = time.monotonic()
    run = await rig.until(run, lambda run: time.monotonic() > began + 0.6)
    assert run.counts.discovered <= 22_000
    assert "/1" in www.counts


async def test_traps_are_ended_and_named_and_starve_nothing(rig, site, monkeypatch):
    monkeypatch.setattr(traps, "ENDED_AFTER", 12)

    def calendar(hit):
        month = int(hit.path.rpartition("=")[2])
        return links("/", f"/calendar?month={month + 1}", f"/day/2027-{month}-01")

    www = site(
        {"/": links("/calendar?month=1", "/a/", "/item"), "/calendar": calendar, "/item": "<h1>x"},
        default=lambda hit: links("a/") if hit.path.startswith("/a/") else "",
    )
    rules = [{"follow": "css a:[href]"}, {"match": "*/item", "fields": {"title": "css h1:text"}}]
    run = await rig.run(page_job(www) | {"rules": rules})
    assert await rig.values(run, "title") == ["x"]
    assert reasons(run) == {"TRAP": 2}
    assert sorted(notice.split()[0].removeprefix(www.url) for notice in run.notices) == [
        "/a/a/*",
        "/calendar?month=*",
    ]


async def test_a_long_list_whose_pages_differ_is_no_trap(rig, site, monkeypatch):
    monkeypatch.setattr(traps, "ENDED_AFTER", 12)
    pages = {f"/list/{n}": links(f"/list/{n + 1}", f"/item/{n}") for n in range(20)}
    www = site(pages | {f"/item/{n}": "<h1>x" for n in range(20)})
    rules = [{"follow": "css a:[href]"}, {"match": "*/item/*", "fields": {"title": "css h1:text"}}]
    run = await rig.run(page_job(www, "/list/0") | {"rules": rules})
    assert run.counts.records == 20 and not run.notices


async def test_explanations_of_skipped_links_are_bounded(rig, site, monkeypatch):
    monkeypatch.setattr(frontier, "MAX_SKIPPED_KEPT", 10)
    www = site({"/": links(*(f"http://site{n}.invalid/" for n in range(25)))})
    run = await rig.run(page_job(www))
    request = v1.ListUrlsRequest(run=run.ref, state=v1.URL_STATE_SKIPPED)
    assert reasons(run) == {"OFF_SITE": 25}
    assert len((await rig.coordinator.list_urls(request)).urls) == 10


async def test_a_host_too_long_for_dns_is_an_invalid_link(rig, site):
    host = random.Random(1).randbytes(2000).hex()
    run = await rig.run(page_job(site({"/": links(f"http://{host}.invalid/")})))
    assert (run.counts.done, run.counts.discovered, run.counts.invalid_links) == (1, 1, 1)

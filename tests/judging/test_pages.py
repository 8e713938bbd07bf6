"""Which pages are suspect, and which only look it."""

import json

import pytest

from fyke import v1
from tests.coordinator.conftest import links, page_job, reasons
from tests.judging.store import BLOCK_PAGES, Store, by_key, kinds_of
from tests.support.site import Reply, redirect


async def events(rig, run):
    return kinds_of(await rig.records(run, changes=True))


async def cause(rig, run, www, path):
    return (await rig.why(run, www.url + path)).problem.detail


@pytest.fixture
def store(site):
    return Store(site, 40)


async def test_block_pages_of_every_kind_fail_with_no_baseline(rig, store):
    for position, fault in enumerate(BLOCK_PAGES):
        store.break_pages("p", range(5 * position, 5 * position + 5), fault)
    run = await rig.run(store.job())
    assert reasons(run) == {"SUSPECT": 30} and store.www.counts["/p/10"] == 3
    assert by_key(await rig.records(run)).keys() == {f"S{n}" for n in range(30, 40)}
    assert "Please try again later" in await cause(rig, run, store.www, "/p/0")
    assert "5 pages gave the same answer" in await cause(rig, run, store.www, "/p/10")
    assert "Cloudflare" in await cause(rig, run, store.www, "/p/15")
    assert "AWS WAF" in await cause(rig, run, store.www, "/p/20")
    assert {each.field for each in (await rig.why(run, store.www.url + "/p/0")).failures} == {
        *("sku", "name", "price")
    }


async def test_one_block_page_is_caught_though_the_key_is_in_the_url(rig, store):
    job = store.job()
    job["rules"][1]["fields"]["sku"] = ["url", r"reg /\d+$/"]
    await rig.run(job)
    store.faults["/p/3"] = "heading"
    run = await rig.run(job, changes=True)
    assert reasons(run) == {"SUSPECT": 1} and not run.held and not await events(rig, run)


async def test_a_page_that_heals_on_a_retry_is_no_loss(rig, store):
    def once(hit):
        del store.faults[hit.path]
        return BLOCK_PAGES["heading"](hit)

    store.break_pages("p", range(6), once)
    run = await rig.run(store.job())
    assert by_key(await rig.records(run)) == store.truth() and not run.losses


async def test_a_page_that_stays_suspect_is_gone_in_the_third_run(rig, store):
    job = store.job(rule={"when": "css h1"})
    await rig.run(job)
    store.faults["/p/3"] = "<p>No longer sold</p>"
    runs = [await rig.run(job, changes=True) for _ in range(4)]
    assert [len(run.losses) for run in runs] == [1, 1, 0, 0]
    assert [await events(rig, run) for run in runs] == [[], [], [("removed", "S3")], []]


async def test_gone_when_makes_a_404_of_a_page(rig, store):
    job = store.job(gone={"when": "css .sold"})
    await rig.run(job)
    store.break_pages("p", range(6), "<p class=sold>No longer sold</p>")
    run = await rig.run(job)
    assert not run.losses and reasons(run) == {"NOT_FOUND": 6}
    assert await events(rig, run) == [("removed", f"S{n}") for n in range(6)]


async def test_a_new_test_may_leave_pages_out(rig, store):
    await rig.run(store.job())
    store.names[3] = "Gift card"
    run = await rig.run(store.job(rule={"when": ["css h1:text | reg /Lamp/".split(" | ")]}))
    assert not run.losses and await events(rig, run) == [("removed", "S3")]


async def test_many_redirects_to_one_page_are_suspect_and_a_few_are_removals(rig, store):
    await rig.run(store.job())
    store.break_pages("p", range(5), "redirect")
    run = await rig.run(store.job())
    assert reasons(run) == {"SUSPECT": 5} and run.held
    assert "/wait" in await cause(rig, run, store.www, "/p/0")
    store.faults = {"/p/0": redirect("/list/1", 301)}
    run = await rig.run(store.job())
    assert not run.losses and await events(rig, run) == [("removed", "S0")]


async def test_from_pages_that_empty_together_are_suspect(rig, store):
    job = store.job(weights=True)
    await rig.run(job)
    store.faults["/spec/0"] = "<p>No data</p>"
    run = await rig.run(job)
    assert not run.losses and await events(rig, run) == [("changed", "S0")]
    store.break_pages("spec", range(1, 31), lambda hit: f"<p>{'x' * int(hit.path[6:])}</p>")
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 30} and run.held


async def test_a_few_empty_pages_are_suspect_beside_a_block_page_with_their_text(rig, store):
    job = store.job(weights=True)
    await rig.run(job)
    store.faults = dict.fromkeys(["/p/1", "/spec/2"], "<p>Einen Augenblick</p>")
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 2} and not await events(rig, run)


async def test_a_new_record_is_added_once_its_from_page_answers(rig, store):
    job = store.job(weights=True)
    await rig.run(job)
    store.prices[40], store.faults["/spec/40"] = 1, "words"
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and not await events(rig, run)
    store.faults.clear()
    assert await events(rig, await rig.run(job)) == [("added", "S40")]


async def test_a_counter_ends_on_an_empty_page_unless_the_list_goes_on(rig, site):
    pages = {n: f"<li><b>a{n}</b><li><b>b{n}</b>" for n in range(1, 31)}
    www = site(default=lambda hit: pages.get(int(hit.path[4:]), "<p>Das war alles</p>"))
    start = {"url": www.url + "/?p={n}", "next": {"counter": {"name": "n", "start": 1}}}
    rule = {"each": "css li", "key": "sku", "fields": {"sku": "css b:text"}}
    job = {"start": [start], "rules": [rule]}
    assert not (await rig.run(job)).losses
    del pages[30], pages[29]
    run = await rig.run(job)
    assert not run.losses and len(await events(rig, run)) == 4
    pages[27] = "<p>Einen Augenblick</p>"
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and not await events(rig, run)


async def test_a_list_may_end_as_it_did_in_the_baseline(rig, site):
    store, last = Store(site, 30), '<li><b>x</b><a class=next href="/list/{}">Next</a>'
    store.faults["/list/3"] = last.format(4)
    assert (await rig.run(store.list_job())).losses == ["1 URL failed"]
    assert not (await rig.run(store.list_job())).losses
    store.faults["/list/2"] = "404"
    run = await rig.run(store.list_job())
    assert run.losses and not await events(rig, run)


async def test_a_next_page_is_judged_though_another_link_found_it_first(rig, site):
    store = Store(site, 30)
    store.faults["/list/1"] = '<li><b>x</b><a class=next href="/list/2"></a><a href="/list/3"></a>'
    store.faults["/list/3"] = "404"
    job = store.list_job(limits={"per_host": 1}, prefer=["*/3"])
    job["rules"][0]["follow"] = "css a[href*=list]"
    assert reasons(await rig.run(job)) == {"SUSPECT": 1}


async def test_a_next_that_is_no_link_is_a_loss_but_a_disabled_one_ends_the_list(rig, site):
    header = {"Link": '</list/2>; rel="next"'}
    for following, page, found in (
        ("css .next", "<button class=next>Next page</button>", "Next page"),
        ("header Link", Reply("<li><b>x</b>", headers=header), "</list/2>"),
        ("css .next", '<a class=next href="javascript:go(2)">Next</a>', "go(2)"),
        ("css .next", "<button class=next disabled>Next</button>", None),
        ("css .next", "<span class=next>Next</span>", None),
    ):
        store = Store(site, 0)
        store.faults["*"] = page if isinstance(page, Reply) else f"<li><b>x</b>{page}"
        run = await rig.run(store.list_job(following))
        assert store.www.counts == {"/list/1": 1} and run.counts.records == 1
        assert [found in loss for loss in run.losses] == [True] * bool(found)


async def test_real_removals_odd_names_and_variants_raise_no_alarm(rig, store):
    store.names = {3: "Access Denied", 4: "Just a moment... please try again later"}
    job = store.job()
    job["rules"][1]["fields"] |= {name: f"css .{name}:text" for name in ("a", "b", "c", "d")}
    assert not (await rig.run(job)).losses
    for number in range(10, 16):
        del store.prices[number]
    run = await rig.run(job)
    assert not run.losses and run.counts.records == 34
    assert await events(rig, run) == [("removed", f"S{n}") for n in range(10, 16)]


async def test_a_front_page_that_turns_over_raises_no_alarm(rig, store):
    truth = store.prices
    for day, changes in enumerate((False, True, True, False, False)):
        store.faults["/list/1"] = "".join(
            f'<li><a href="/p/{n}">x</a>' for n in list(truth)[8 * day : 8 * day + 8]
        )
        store.www.hits.clear()
        run = await rig.run(store.job(), changes=changes)
        assert not run.losses and {kind for kind, _ in await events(rig, run)} == {"added"}
    # Each page that dropped out is asked for once, and gives no record.
    assert run.counts.records == 8 and store.www.counts.total() == 17


async def test_a_feeds_old_entries_are_left_alone(rig, store):
    job = store.job() | {"start": [{"feed": store.www.url + "/feed"}]}
    for number in (1, 2):
        item = f"<item><title>t</title><link>{store.www.url}/p/{number}</link></item>"
        store.faults["/feed"] = f"<rss><channel><title>f</title>{item}</channel></rss>"
        assert not (await rig.run(job)).losses
    assert store.www.counts["/p/1"] == 1


async def test_searches_with_no_hits_are_no_alarm_until_most_have_none(rig, site):
    hits = set("abcdefghij")
    www = site(
        default=lambda hit: f"<li><b>{hit.path}</b>" if hit.path[-1] in hits else "<p>No hits</p>"
    )
    rule = {"match": "*/q/*", "each": "css li", "key": "sku", "fields": {"sku": "css b:text"}}
    job = {"start": [f"{www.url}/q/{term}" for term in "abcdefghijuvwxyz"], "rules": [rule]}
    assert not (await rig.run(job)).losses
    hits.remove("a")
    run = await rig.run(job)
    assert not run.losses and await events(rig, run) == [("removed", "/q/a")]
    hits -= set("bcdefg")
    assert reasons(await rig.run(job)) == {"SUSPECT": 6}
    assert not (await rig.run(job | {"tolerate": {"empty": ["job"]}})).losses


async def test_an_api_may_end_on_an_empty_array_but_not_on_an_error(rig, site):
    def page(items, cursor):
        body = json.dumps({"items": [{"sku": each} for each in items], "next": cursor})
        return Reply(body, headers={"Content-Type": "application/json"})

    www = site({"/": page("ab", "1"), "/?after=1": page("cd", "2"), "/?after=2": page("", "2")})
    following = {"set": {"query.after": "jpath next"}}
    rule = {"each": "jpath items", "key": "sku", "fields": {"sku": "jpath sku"}, "next": following}
    job = {"start": [www.url], "rules": [rule]}
    assert not (await rig.run(job)).losses
    www.routes["/?after=1"] = BLOCK_PAGES["json"]
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and not await events(rig, run)


async def test_nulls_where_no_record_was_expected_are_dropped(rig, site):
    www = site({"/": links("/a", "/b"), "/a": "<h1>a</h1>", "/b": ""})
    title = {"steps": "css h1:text", "required": True}
    rules = [{"match": "*/", "follow": "css a"}, {"fields": {"title": title}}]
    run = await rig.run({"start": [www.url], "rules": rules})
    assert (run.counts.records, run.counts.dropped, run.losses) == (1, 2, [])
    run = await rig.run({"name": "lone", "start": [www.url + "/b"], "rules": rules[1:]})
    assert run.reasons[0].reason == v1.REASON_SUSPECT


async def test_a_wrong_each_is_named_in_place_of_the_next_page(rig, site):
    def api(hit):
        body = json.dumps({"results": [{"n": 1}], "next": "/?page=2"})
        return Reply(body, headers={"Content-Type": "application/json"})

    www = site(default=api)
    rule = {"each": "jpath data", "next": "auto", "fields": {"n": "jpath n"}}
    run = await rig.run(page_job(www) | {"rules": [rule]})
    assert await cause(rig, run, www, "/?page=2") == (
        "`each` finds nothing at `jpath data`, and the page before gave no record either"
    )


async def test_an_ignored_cursor_is_a_loss_though_it_shows_on_the_second_page(rig, site):
    body = json.dumps({"rows": [{"n": 1}], "next_cursor": "b"})
    www = site(default=Reply(body, headers={"Content-Type": "application/json"}))
    run = await rig.run(page_job(www) | {"rules": [{"auto": "list", "next": "auto"}]})
    assert "the API ignores the cursor in ?cursor=" in run.losses[0]

"""Later runs: spared requests, change feeds, drift, retries of failures, and replays."""

import pytest

from fyke import v1
from fyke.errors import UnavailableError
from fyke_coordinator.store import changes
from tests.coordinator.conftest import links, reasons
from tests.support.site import Reply, redirect


class Catalog:
    """A site of products that answers conditional requests."""

    def __init__(self, site, count=12):
        self.prices = {n: n * 10 for n in range(count)}
        self.listed = set(self.prices)
        self.overrides, self.footer, self.price_class = {}, "", "price"
        self.www = site(default=self.answer)
        self.statuses = []

    def answer(self, hit):
        number = hit.path.removeprefix("/p/")
        if hit.path in self.overrides:
            return self.overrides[hit.path]
        if hit.path == "/":
            body = links(*(f"/p/{n}" for n in sorted(self.listed)))
        elif int(number) in self.prices:
            body = f'<h1>{number}</h1><b class="{self.price_class}">{self.prices[int(number)]}</b>'
        else:
            return Reply(status=404)
        tag = f'"{hash(body + self.footer)}"'
        self.statuses.append(304 if hit.headers["If-None-Match"] == tag else 200)
        return Reply(
            body + self.footer if self.statuses[-1] == 200 else "", self.statuses[-1], {"ETag": tag}
        )

    def job(self, rule=None, **more):
        fields = {"id": "css h1:text", "price": {"steps": "css .price:text", "type": "int"}}
        product = {"match": "*/p/*", "key": "id", "fields": fields, **(rule or {})}
        return {"start": [self.www.url], "rules": [{"follow": "css a:[href]"}, product], **more}

    def forget_hits(self):
        self.www.hits.clear()
        self.statuses.clear()


@pytest.fixture
def catalog(site):
    return Catalog(site)


async def events(rig, run):
    return {(each["_change"], each["id"]) for each in await rig.records(run, changes=True)}


async def test_unchanged_pages_keep_their_records_and_links_while_the_rules_stand(rig, catalog):
    first = await rig.run(catalog.job())
    catalog.forget_hits()
    second = await rig.run(catalog.job())
    assert catalog.statuses == [304] * 13 and second.counts.unchanged == 13
    assert await rig.records(second) == await rig.records(first)
    assert not second.losses and not await events(rig, second)
    catalog.forget_hits()
    await rig.run(catalog.job({"table": "renamed"}))
    assert catalog.statuses == [200] * 13


async def test_revisit_spares_the_request(rig, catalog):
    await rig.run(catalog.job({"revisit": "never"}))
    catalog.forget_hits()
    catalog.prices[99] = 1
    catalog.listed.add(99)
    run = await rig.run(catalog.job({"revisit": "never"}))
    assert set(catalog.www.counts) == {"/", "/p/99"} and run.counts.records == 13


async def test_changes_are_exactly_what_happened(rig, catalog):
    assert len(await events(rig, await rig.run(catalog.job(), changes=True))) == 12
    catalog.prices |= {1: 11, 2: 22, 3: 33, 20: 5}
    del catalog.prices[4]
    catalog.listed ^= {4, 6, 20}
    catalog.overrides["/p/5"], catalog.footer = Reply(status=500), "<footer>new</footer>"
    run = await rig.run(catalog.job(meta=["_fetched_at", "_run"]), changes=True)
    found = {each["id"]: each for each in await rig.records(run, changes=True)}
    assert {name: each["_change"] for name, each in found.items()} == {
        **dict.fromkeys("123", "changed"),
        "4": "removed",
        "20": "added",
    }
    assert (found["1"]["price"], found["1"]["_before"]["price"], found["4"]["price"]) == (
        11,
        10,
        40,
    )
    # The page that failed is compared with its last values once it is back, even if unlisted.
    catalog.overrides.clear()
    catalog.listed.remove(5)
    catalog.prices[5] = 55
    assert await events(rig, await rig.run(catalog.job(), changes=True)) == {("changed", "5")}


async def test_removal_needs_an_answer_and_gone_needs_a_404(rig, catalog):
    job = catalog.job(changes={"removed": "gone", "watch": ["id"]})
    await rig.run(job, changes=True)
    catalog.prices[0] = 1
    catalog.overrides = {
        "/p/1": "<h1>0</h1><b class=price>1</b>",
        "/p/2": Reply(status=410),
        "/p/3": redirect("/p/404"),
    }
    assert await events(rig, await rig.run(job, changes=True)) == {
        ("removed", "2"),
        ("removed", "3"),
    }
    assert await events(rig, await rig.run(job | {"changes": {}}, changes=True)) == {
        ("removed", "1")
    }


async def test_a_record_whose_child_failed_is_no_event(rig, site):
    www = site({"/": '<li><a href="/d">x</a>', "/d": "<h1>old</h1>"})
    fields = {"id": "css a:text", "name": {"from": "css a:[href]", "steps": "css h1:text"}}
    job = {"start": [www.url], "rules": [{"each": "css li", "key": "id", "fields": fields}]}
    await rig.run(job, changes=True)
    www.routes["/d"] = Reply(status=500)
    assert not await events(rig, await rig.run(job, changes=True))
    www.routes["/d"] = "<h1>old</h1>"
    assert not await events(rig, await rig.run(job, changes=True))


async def test_a_collapsed_field_is_named_until_it_is_mended_or_expected(rig, catalog):
    await rig.run(catalog.job())
    catalog.price_class = "cost"
    for _ in range(2):
        run = await rig.run(catalog.job())
        assert run.losses == ["drift: job.price is filled in 0% of records, down from 100%"]
    failure = (await rig.why(run, run.drift[0].sample_urls[0])).failures[0]
    assert (failure.field, failure.step) == ("price", "css .price:text")
    assert not (await rig.run(catalog.job(tolerate={"drift": ["job.price"]}))).losses
    assert not (await rig.run(catalog.job())).losses


async def test_a_collapsed_table_is_named_unless_the_job_asked_for_less(rig, catalog):
    await rig.run(catalog.job())
    assert not (await rig.run(catalog.job(limits={"pages": 3}))).losses
    catalog.listed = {1, 2}
    assert (await rig.run(catalog.job())).losses == ["drift: job has 2 records, down from 12"]


async def test_failures_are_retried_alone(rig, catalog):
    catalog.overrides["/p/5"] = Reply(status=500)
    assert (await rig.run(catalog.job())).counts.records == 11
    catalog.overrides.clear()
    catalog.forget_hits()
    run = await rig.run(catalog.job(), mode=v1.SUBMIT_MODE_RETRY_FAILED)
    assert catalog.www.counts == {"/p/5": 1}
    assert (run.counts.records, run.losses) == (12, [])


async def test_since_last_run_spares_only_what_the_last_run_has(rig, site):
    def sitemap(**dates):
        entries = (
            f"<url><loc>{www.url}/{n}</loc><lastmod>{d}</lastmod></url>" for n, d in dates.items()
        )
        return f"<urlset>{''.join(entries)}</urlset>"

    www = site(default="<h1>page</h1>")
    start = {"sitemap": www.url + "/map.xml", "since": "last_run"}
    job = {"start": [start], "rules": [{"fields": {"title": "css h1:text"}}]}
    www.routes["/map.xml"] = sitemap(old="2020-01-01", edited="2020-01-01")
    await rig.run(job)
    www.routes["/map.xml"] = sitemap(old="2020-01-01", edited="2999-01-01", missed="2020-01-01")
    www.hits.clear()
    assert (await rig.run(job)).counts.records == 3
    assert set(www.counts) == {"/map.xml", "/edited", "/missed"}
    run = await rig.run(job | {"start": [start | {"since": "2021-01-01"}]})
    assert (run.counts.records, reasons(run)) == (1, {"UNCHANGED": 2})


async def test_a_sitemaps_entry_that_is_no_web_url_is_counted(rig, site):
    www = site(default="<h1>page</h1>")
    entries = (f"<url><loc>{url}</loc></url>" for url in (www.url + "/a", "mailto:me@a.example"))
    www.routes["/map.xml"] = f"<urlset>{''.join(entries)}</urlset>"
    rules = [{"fields": {"title": "css h1:text"}}]
    run = await rig.run({"start": [{"sitemap": www.url + "/map.xml"}], "rules": rules})
    assert (run.counts.records, run.counts.invalid_links) == (1, 1)


async def test_replay_reads_pages_that_a_304_carried_over(rig, catalog):
    catalog.overrides["/p/1"] = redirect("/p/2")
    await rig.run(catalog.job(archive=True))
    await rig.run(catalog.job(archive=True))
    catalog.forget_hits()
    job = catalog.job({"fields": {"id": "css h1:text", "kind": "css b:[class]"}})
    job["start"].append(catalog.www.url + "/never")
    run = await rig.run(job, replay=v1.REPLAY_SOURCE_ARCHIVE)
    assert await rig.values(run, "kind") == ["price"] * 11
    assert reasons(run) == {"NOT_ARCHIVED": 1} and not catalog.www.hits
    assert not run.changes and not await events(rig, run)
    # A replay is no baseline.
    assert not await events(rig, await rig.run(catalog.job(archive=True)))


def list_job(www, **rule):
    rule = {"each": "css li", "key": "id", "fields": {"id": "css b:text"}, **rule}
    return {"start": [www.url], "rules": [rule]}


def listing(ids, following=""):
    link = f'<a href="{following}">more</a>' if following else ""
    return "".join(f"<li><b>{each}</b>" for each in ids) + link


@pytest.mark.parametrize("paging", ["next", "follow"])
async def test_a_record_may_have_moved_to_a_page_of_its_list_that_failed(rig, site, paging):
    www = site({"/": listing("ab", "/l?after=b"), "/l?after=b": listing("cd")})
    job = list_job(www, **{paging: "css a:[href]"})
    await rig.run(job, changes=True)
    www.routes |= {"/": listing("za", "/l?after=a"), "/l?after=a": Reply(status=500)}
    assert await events(rig, await rig.run(job, changes=True)) == {("added", "z")}
    www.routes["/l?after=a"] = listing("cd")
    assert await events(rig, await rig.run(job, changes=True)) == {("removed", "b")}


async def test_only_a_failed_page_of_a_list_holds_back_its_removals(rig, site, monkeypatch):
    monkeypatch.setattr(changes, "_ROWS", 2)
    others = [f"/{name}" for name in "vwxyz"]
    www = site({"/": listing("ab") + links(*others, "/2"), "/2": listing("cd")}, default="")
    job = list_job(www, follow="css a:[href]")
    await rig.run(job, changes=True)
    www.routes |= dict.fromkeys(others, Reply(status=400)) | {"/2": listing("ce")}
    assert ("removed", "d") in await events(rig, await rig.run(job, changes=True))
    www.routes |= {"/2": listing("f", "/3"), "/3": Reply(status=400)}
    assert await events(rig, await rig.run(job, changes=True)) == {("added", "f")}


async def test_a_duplicate_that_wins_while_the_winner_is_down_is_no_change(rig, site):
    first = "<h1>1</h1><b>first</b>"
    www = site({"/": links("/a", "/b"), "/a": first, "/b": "<h1>1</h1><b>second</b>"})
    rule = {"match": "/[ab]$/", "key": "id", "fields": {"id": "css h1:text", "x": "css b:text"}}
    job = {"start": [www.url], "rules": [{"follow": "css a:[href]"}, rule]}
    await rig.run(job, changes=True)
    for page in (Reply(status=400), Reply(status=400), first):
        www.routes |= {"/": links("/b"), "/a": page}
        assert not await events(rig, await rig.run(job, changes=True))
    www.routes["/a"] = Reply(status=404)
    assert await events(rig, await rig.run(job, changes=True)) == {("changed", "1")}


async def test_a_replay_of_broken_rules_is_no_example_for_a_repair(rig, catalog):
    job = catalog.job(archive=True)
    await rig.run(job)
    catalog.price_class = "cost"
    await rig.run(job)
    await rig.run(job, replay=v1.REPLAY_SOURCE_ARCHIVE)
    proposal = await rig.coordinator.repair_job(v1.RepairJobRequest(name="job"))
    assert ".cost" in str(proposal.repair.job)


async def test_a_repair_fetches_nothing_while_robots_txt_fails(rig, catalog):
    await rig.run(catalog.job())
    catalog.www.routes["/robots.txt"] = Reply(status=503)
    catalog.forget_hits()
    with pytest.raises(UnavailableError, match=r"robots\.txt answered 503"):
        await rig.coordinator.repair_job(v1.RepairJobRequest(name="job"))
    assert not catalog.www.counts


async def test_a_listed_url_says_which_limit_stopped_it(rig, catalog):
    run = await rig.run(catalog.job(limits={"depth": 0}))
    asked = v1.ListUrlsRequest(run=run.ref, state=v1.URL_STATE_SKIPPED)
    listed = await rig.coordinator.list_urls(asked)
    assert {url.problem.detail for url in listed.urls} == {"limits.depth is 0"}


async def test_a_short_trial_sets_no_normal_for_a_field(rig, catalog):
    catalog.overrides = {f"/p/{n}": f"<h1>{n}</h1>" for n in range(2, 12)}
    await rig.run(catalog.job(limits={"pages": 3}))
    assert not (await rig.run(catalog.job())).losses

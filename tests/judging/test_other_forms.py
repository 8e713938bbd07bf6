"""Block pages that keep the site's layout, lists that lead back, and pages in place of files."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.coordinator.conftest import links, reasons
from tests.judging.store import Store
from tests.support.site import Reply, redirect

MENU = "<title>Shop</title><nav>" + "Lamps and chairs. " * 100 + "</nav>"
OFFERS = map("".join, itertools.permutations("abcdefgh"))


def in_layout(heading):
    return lambda hit: f"{MENU}<main><h1>{heading}</h1></main><aside>Try {next(OFFERS)}</aside>"


def detail_job(store, **fields):
    job = store.list_job()
    job["rules"][0]["fields"] |= {name: {"from": "css a", **each} for name, each in fields.items()}
    return job


@pytest.fixture
def store(site):
    return Store(site, 30)


async def test_keyless_pages_with_only_a_heading_need_no_baseline(rig, store):
    store.break_pages("p", range(5), in_layout("Hoppla"))
    store.break_pages("p", [5], in_layout("Accès refusé"))
    store.break_pages("p", [6], in_layout("访问过于频繁"))
    run = await rig.run(store.job(retry=1))
    assert reasons(run) == {"SUSPECT": 7} and run.counts.records == 23


async def test_a_title_and_a_heading_do_not_make_a_record(rig, store):
    job = store.job(retry=1)
    fields = {"title": "css title:text", "name": "css h1:text", "price": "css .price:text"}
    job["rules"][1] = {"match": "*/p/*", "fields": fields}
    lamp = f"{MENU}<h1>Lamp</h1>"
    store.break_pages("p", range(6), lambda hit: f"{lamp}<p>Model {hit.path[3:]}")
    store.break_pages("p", [6, 7], f"{lamp}<b class=price>1</b>")
    assert not (await rig.run(job)).losses
    store.faults |= {"/p/6": lamp, "/p/7": in_layout("Hoppla")}
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and "Hoppla" not in await rig.values(run, "name")


async def test_a_refusal_that_fills_every_field_is_caught_but_a_book_of_that_name_is_not(
    rig, store
):
    job = store.job(retry=1)
    job["rules"][1] = {"match": "*/p/*", "key": "name", "fields": {"name": "css h1:text"}}
    store.names = {9: "Access Denied"}
    store.break_pages("p", range(5), in_layout("Too many requests"))
    assert reasons(await rig.run(job)) == {"SUSPECT": 5}
    store.faults = {"/p/7": in_layout("Zugriff verweigert")}
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and run.counts.records == 29
    assert "Access Denied" in await rig.values(run, "name")


async def test_from_fields_on_one_page_are_judged_together(rig, store):
    job = detail_job(store, name={"steps": "css h1:text"}, price={"steps": "css .price:text"})
    store.names = {4: "Lamp"}
    assert not (await rig.run(job)).losses
    store.faults = {"/p/3": in_layout("Hoppla"), "/p/4": "<h1>Lamp</h1>"}
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and "Hoppla" not in json.dumps(await rig.records(run))


async def test_a_from_page_that_sells_out_is_no_alarm(rig, store):
    job = detail_job(store, offer={"fields": {"price": "css b:text", "stock": "css i:text"}})
    await rig.run(job)
    store.faults["/p/3"] = "<i>Sold out</i>"
    run = await rig.run(job)
    assert not run.losses and "Sold out" in json.dumps(await rig.records(run))


async def test_ids_with_no_digit_do_not_tell_block_pages_apart(rig, store):
    job = store.job(retry=1)
    del job["rules"][1]["key"]
    for number, id_ in enumerate(["1f-beef", "2e-face", "aBcDeF", "xYzQrs", "c3Rh/dXM="]):
        store.faults[f"/p/{number}"] = f"<h1>Hoppla</h1><p>Kennung {id_}"
    assert reasons(await rig.run(job)) == {"SUSPECT": 5}


@pytest.mark.parametrize("kind", ["job", "list_job"])
async def test_a_next_page_that_leads_back_to_the_first_is_a_loss(rig, store, kind):
    job = getattr(store, kind)(retry=1)
    store.faults["/list/3"] = redirect("/list/1")
    assert reasons(await rig.run(job)) == {"SUSPECT": 1}
    store.faults.clear()
    await rig.run(job)
    first = store.www.answer(replace(store.www.hits[-1], path="/list/1"))
    for fault in (redirect("/list/1"), first):
        store.faults["/list/2"] = fault
        run = await rig.run(job, changes=True)
        assert reasons(run) == {"SUSPECT": 1} and not await rig.records(run, changes=True)


async def test_an_empty_array_is_a_loss_only_in_the_middle_of_its_list(rig, site):
    pages = {n: [{"id": n}] for n in range(1, 6)}
    www = site(default=lambda hit: json.dumps({"items": pages.get(int(hit.path[1:]), [])}))
    start = {"url": www.url + "/{n}", "vars": {"n": {"start": 1}}}
    job = {"start": start, "retry": 1, "rules": [{"each": "jpath items", "key": "id"}]}
    await rig.run(job)
    del pages[5], pages[4]
    assert not (await rig.run(job)).losses
    del pages[2]
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1} and not await rig.records(run, changes=True)


@pytest.mark.parametrize(
    ("page", "pager", "link", "lost"),
    [
        (2, "", 'href="javascript:go(3)"', True),
        (2, "", 'href="#" onclick="go(3)"', True),
        (2, "", "href=\"javascript:alert('Last page')\"", False),
        (2, "1 2", 'href="#"', False),
        (1, "", 'href="#"', True),
        (1, "1 2", 'href="javascript:void(0)"', True),
        (1, "1", 'href="#"', False),
        (1, "", 'href="#" aria-disabled=true', False),
    ],
)
@pytest.mark.parametrize(
    "step", ["css a.next:[href]", "xpath //a[@class='next']/@href | //link/@href", "auto"]
)
async def test_a_script_is_a_loss_unless_the_list_has_ended(
    rig, store, page, pager, link, lost, step
):
    back = "<a class=disabled href=#>Back</a>"
    nav = f"<nav class=pager>{back} {pager} <a class=next {link}>Next</a>"
    store.faults[f"/list/{page}"] = f"<li><b>x</b>{nav}"
    assert bool((await rig.run(store.list_job(step))).losses) == lost


async def test_a_search_that_repeats_a_refusal_from_its_query_is_only_empty(rig, site):
    www = site(
        default=lambda hit: "<h1>No hits for rate limit</h1>" if "rate" in hit.path else "<li>a"
    )
    start = [f"{www.url}/?q=rate+limit", f"{www.url}/?q=lamp"]
    run = await rig.run(
        {"start": start, "rules": [{"each": "css li", "fields": {"a": "css :text"}}]}
    )
    assert not run.losses


async def test_a_web_page_never_replaces_a_downloaded_file(rig, site, tmp_path):
    pdf = Reply(b"%PDF-1.4", headers={"Content-Type": "application/pdf"})
    page = "<!doctype html><h1>Hoppla</h1>"
    blocked = {
        "/a.pdf": page,
        "/b": Reply(page, headers={"Content-Type": "application/pdf"}),
        "/c.pdf": Reply(b"", headers={"Content-Type": "application/pdf"}),
        "/d.pdf": redirect("/wait"),
    }
    wanted = {"/terms": page, "/sheet.xls": "<table></table>"}
    www = site({"/": links(*blocked, *wanted), "/wait": page} | wanted, default=pdf)
    field = {"steps": "css a", "download": str(tmp_path / "files")}
    job = {"start": www.url, "rules": [{"each": "css a", "fields": {"file": field}}]}
    saved = [each["file"] for each in await rig.records(await rig.run(job))]
    before = [Path(each).read_bytes() for each in saved]
    www.routes.update(blocked)
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 4} and [Path(each).read_bytes() for each in saved] == before
    assert sorted(map(str, (tmp_path / "files").iterdir())) == sorted(saved)
    assert sum(each["file"] is not None for each in await rig.records(run)) == 2


@pytest.mark.parametrize(
    ("title", "text", "suspects"),
    [
        ("Invoice {}", "Paid", {}),
        ("Shop", "Invoice {}", {}),
        ("Shop", "<b>{}9.50</b>", {}),
        ("Shop", "Reference 8a{}", {"SUSPECT": 6}),
        ("Shop", "Wait 3 seconds", {"SUSPECT": 6}),
    ],
)
async def test_sparse_pages_are_told_apart_by_their_own_numbers(rig, site, title, text, suspects):
    def invoice(hit):
        return f"<title>{title}</title><p>{text} <b>Open</b>".replace("{}", hit.path[1:])

    www = site({"/": "".join(f"<li><a href=/{n}>{n}</a>" for n in range(6))}, default=invoice)
    details = {"status": "css b:text", "notes": "css textarea:text", "pdf": "css a:[href]"}
    fields = {"number": "css a:text", "details": {"from": "css a:[href]", "fields": details}}
    run = await rig.run({"start": [www.url], "rules": [{"each": "css li", "fields": fields}]})
    assert reasons(run) == suspects

"""Block pages that fill every field, and pages that are bare or cut short."""

import json
import sqlite3
from contextlib import closing

import pytest

from fyke import v1
from fyke.errors import DamagedStateError
from fyke_coordinator.store import records
from tests.coordinator.conftest import reasons
from tests.judging.store import Store
from tests.support.site import Reply

HEADING = {"url": "url", "name": "css h1:text"}


def document(title, body):
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


@pytest.fixture
def store(site):
    return Store(site, 20)


def job_with(store, **rule):
    job = store.job(retry=1)
    job["rules"][1] = {"match": "*/p/*", **rule}
    return job


@pytest.mark.parametrize("key", [{}, {"key": "url"}, {"key": "name"}])
async def test_pages_that_take_on_one_heading_are_suspect_in_any_words(rig, store, key):
    job = job_with(store, fields=HEADING, **key)
    await rig.run(job)
    store.names = {number: f"Light {number}" for number in range(10)}
    assert not (await rig.run(job)).losses
    store.break_pages("p", range(3), lambda hit: f"<h1>Odota hetki</h1><p>{hit.time}")
    for options in ({}, {"mode": v1.SUBMIT_MODE_RETRY_FAILED}):
        run = await rig.run(job, **options)
        assert reasons(run) == {"SUSPECT": 3} and "Odota hetki" not in await rig.values(run, "name")


async def test_variants_may_take_on_one_name(rig, store):
    await rig.run(store.job())
    store.names = dict.fromkeys(range(8), "Lamp")
    assert not (await rig.run(store.job())).losses


async def test_retitled_pages_that_read_each_other_keep_their_records(rig, site):
    def pages(word):
        return {f"/p/{n}": f'<h1>{word} {n}</h1><a href="/p/{(n + 1) % 3}">' for n in range(3)}

    www = site(pages("Lamp"))
    fields = HEADING | {"related": {"from": "css a", "steps": "css h1:text"}}
    job = {"start": [www.url + path for path in www.routes], "rules": [{"fields": fields}]}
    await rig.run(job)
    www.routes.update(pages("Light"))
    run = await rig.run(job)
    for field in ("name", "related"):
        assert sorted(await rig.values(run, field)) == ["Light 0", "Light 1", "Light 2"]


async def test_one_heading_that_words_a_refusal_is_suspect_if_it_is_new(rig, store):
    job = store.list_job(retry=1)
    job["rules"][0]["fields"]["name"] = {"from": "css a", "steps": "css h1:text"}
    store.names = {9: "Page not found"}
    assert not (await rig.run(job)).losses
    for number, heading in enumerate(
        ["You are now in line", "Making sure you're not a bot!", "Page not found"]
    ):
        store.faults[f"/p/{number}"] = f"<h1>{heading}</h1>"
    store.faults["/p/3"] = "cloudflare"
    assert reasons(await rig.run(job)) == {"SUSPECT": 4}


async def test_empty_lists_with_no_baseline(rig, site):
    answers = {
        "queue": (document("Hetkinen", "<h1>Odota hetki</h1>"), True),
        "blank": ("", True),
        "error": (json.dumps({"success": False, "message": "Invalid signature"}), True),
        "words": (document("Shop", "<p>Sorry, we couldn't find anything"), False),
        "place": (document("Shop", "<h1>Lamps</h1><div class=products></div>"), False),
        "layout": (document("Kauppa", "<a href=/>Koti</a><p>Ei tuloksia"), False),
        "footer": ("<p>0 lamps<footer>Protected by reCAPTCHA</footer>", False),
        "none": (json.dumps({"error": "No results", "rate_limit": 5}), False),
    }
    pages = {f"/{name}/{n}": body for name, (body, _) in answers.items() for n in range(11, 16)}
    www = site(pages | {"/full": "<li>a"})
    rule = {"each": "css li", "fields": {"a": "css :text"}}
    job = {"start": [www.url + path for path in www.routes], "rules": [rule], "retry": 1}
    run = await rig.run(job)
    for name, (_, suspect) in answers.items():
        reason = (await rig.why(run, f"{www.url}/{name}/11")).problem.reason
        assert (reason == v1.REASON_SUSPECT) == suspect, name


async def test_an_error_beside_an_empty_array_is_no_end_of_the_list(rig, site):
    body = json.dumps({"items": [], "errors": [{"message": "It broke"}]})
    www = site({"/a": '{"items": [{"id": 1}]}', "/b": body, "/c": "<p>Odota hetki"})
    start = [www.url + path for path in www.routes]
    run = await rig.run({"start": start, "rules": [{"each": "jpath items"}], "retry": 1})
    assert reasons(run) == {"SUSPECT": 2}


async def test_a_web_page_is_no_empty_csv_file(rig, site):
    www = site({"/a": Reply("id\n1\n", headers={"Content-Type": "text/csv"}), "/b": "<p>Hups"})
    start = [www.url + path for path in www.routes]
    run = await rig.run({"start": start, "rules": [{"each": "csv"}], "retry": 1})
    assert reasons(run) == {"SUSPECT": 1}


async def test_a_start_that_redirects_away_from_its_links_is_a_loss(rig, store):
    await rig.run(store.job())
    store.faults["/list/1"] = "redirect"
    assert reasons(await rig.run(store.job(retry=1), changes=True)) == {"SUSPECT": 1}


async def test_a_page_that_is_cut_short_is_suspect_unless_the_site_never_closes_one(rig, store):
    def page(number, end):
        whole = document("Shop", f"<h1>a</h1><i class=sku>S{number}</i><b class=price>12</b>")
        return Reply(whole.partition(end)[0] if end else whole)

    store.faults = {"/p/0": page(0, ""), "/p/1": page(1, "</body>"), "/p/2": page(2, "2</b>")}
    job = store.job(retry=1)
    assert reasons(await rig.run(job)) == {"SUSPECT": 1}
    store.faults = {f"/p/{n}": page(n, "<b class") for n in range(2)}
    run = await rig.run(job)
    assert reasons(run) == {"SUSPECT": 1}
    assert "cut short" in (await rig.why(run, store.www.url + "/p/0")).problem.detail


async def test_a_run_says_that_its_baseline_had_other_params(rig, store):
    await rig.run(store.job(params={"region": "eu"}))
    run = await rig.run(store.job(params={"region": "us"}))
    assert "a run with region=eu" in "".join(run.notices)


async def test_a_keyed_record_that_changes_in_the_store_is_refused(rig, store, tmp_path):
    await rig.run(store.job())
    (path,) = (tmp_path / "state").rglob("coordinator*.db")
    with closing(sqlite3.connect(path)) as database:
        row = list(database.execute(f"SELECT {records.KEYED_COLUMNS} FROM keyed").fetchone())
    assert records.checked(row).json == row[5]
    row[5] = row[5].replace(b"Lamp", b"Lump")
    with pytest.raises(DamagedStateError):
        records.checked(row)

"""A job's life: submitting, pausing, feeding, scheduling, reading, pruning and deleting."""

import asyncio
import json

import pytest

from fyke import v1
from fyke.errors import BadInputError, ConflictError, NotFoundError
from fyke.runtime.db.database import Database
from fyke.runtime.settings import Settings
from fyke_coordinator.logic.schedule import next_run
from fyke_coordinator.member import BEAT_SECONDS, Member
from fyke_coordinator.store import schema
from tests.coordinator.conftest import page_job, rig_on
from tests.coordinator.test_politeness import numbered
from tests.support.programs import free_port
from tests.support.site import Reply


async def test_pause_resume_and_cancel(rig, site):
    www = site(default=Reply("<h1>x</h1>", delay=0.02))
    run = await rig.submit(numbered(www, 40, limits={"per_host": 1}))
    await rig.until(run, lambda run: run.counts.done)
    await rig.coordinator.pause_run(v1.PauseRunRequest(run=run.ref))
    get = v1.GetRunRequest(run=run.ref)
    while (await rig.coordinator.get_run(get)).run.counts.leased:
        await asyncio.sleep(0.02)
    fetched = len(www.hits)
    await asyncio.sleep(0.3)
    assert len(www.hits) == fetched
    await rig.coordinator.resume_run(v1.ResumeRunRequest(run=run.ref))
    assert (await rig.finish(run)).counts.records == 40 and www.counts.total() == 40
    run = await rig.submit(numbered(www, 5000))
    cancelled = (await rig.coordinator.cancel_run(v1.CancelRunRequest(run=run.ref))).run
    assert (cancelled.state, cancelled.counts.leased) == (v1.RUN_STATE_CANCELLED, 0)
    with pytest.raises(ConflictError, match="cancelled"):
        await rig.records(run)


async def test_an_unfinished_run_is_resumed_only_if_it_is_the_same_job(rig, site):
    job = page_job(site({"/": "<h1>x</h1>"}))
    first = await rig.submit(job, await_urls=True, request_id="once")
    assert (await rig.submit(job, mode=v1.SUBMIT_MODE_FRESH, request_id="once")).uid == first.uid
    assert (await rig.submit(job | {"limits": {"rate": 3}})).uid == first.uid
    changed = job | {"limits": {"depth": 3}}
    with pytest.raises(ConflictError, match=r"has changed.*--resume.*--fresh"):
        await rig.submit(changed)
    assert (await rig.submit(changed, mode=v1.SUBMIT_MODE_RESUME)).uid == first.uid
    await asyncio.sleep(1.5)
    with pytest.raises(ConflictError, match="hours old"):
        await rig.submit(changed | {"resume_within": "1s"})
    assert (await rig.submit(job, mode=v1.SUBMIT_MODE_FRESH)).ref.number == 2


async def test_urls_can_be_added_until_the_last(rig, site):
    www = site(default=lambda hit: f"<h1>{hit.path}</h1>")
    run = await rig.submit(page_job(www), await_urls=True)
    await rig.until(run, lambda run: run.counts.done == 1)
    request = v1.AddUrlsRequest(run=run.ref, urls=[www.url, www.url + "/b", "nonsense"], last=True)
    assert (await rig.coordinator.add_urls(request)).added == 2
    assert await rig.values(run, "title") == ["/", "/b"]
    assert (await rig.finish(run)).counts.failed == 1
    with pytest.raises(ConflictError, match="has ended"):
        await rig.coordinator.add_urls(request)


async def test_a_running_job_takes_new_rules(rig, site):
    async def put(step):
        text = json.dumps({"rules": [{"table": "t", "fields": {"value": step}}]})
        source = v1.Source(name="live.json", text=text)
        await rig.peers.registry.put_rules(v1.PutRulesRequest(sources=[source]))

    www = site(default="<h1>first</h1><h2>second</h2>")
    await put("css h1:text")
    run = await rig.submit({"start": [www.url], "rules_from": "live"}, await_urls=True)
    await rig.until(run, lambda run: run.counts.done == 1)
    await put("css h2:text")
    await rig.until(run, lambda run: run.rules_version == 2)
    await rig.coordinator.add_urls(v1.AddUrlsRequest(run=run.ref, urls=[www.url + "/b"], last=True))
    assert await rig.values(run, "value") == ["first", "second"]


async def test_records_can_be_read_from_any_cursor(rig, site):
    www = site(default="".join(f"<li>{n}{'.' * 400}</li>" for n in range(500)))
    rules = [{"table": name, "each": "css li", "fields": {"n": "reg /\\d+/"}} for name in "ab"]
    run = await rig.run(numbered(www, 3) | {"rules": rules})
    everything = await rig.records(run)
    assert len(everything) == 3000
    for cursor in (1, 499, 500, 1777, 2999, 3000, 5000):
        assert await rig.records(run, cursor=cursor) == everything[cursor:]
    paged, request = [], v1.ListRecordsRequest(run=run.ref, table="b", limit=333)
    while batches := (await rig.coordinator.list_records(request)).batches:
        assert sum(batch.count for batch in batches) <= 333
        paged += [json.loads(line) for batch in batches for line in batch.jsonl.splitlines()]
        request.cursor = batches[-1].cursor
    assert paged == [record for record in everything if record["_table"] == "b"]


async def test_old_runs_are_pruned_and_deleting_leaves_no_rows(store_settings, site):
    www = site({"/": '<li><a href="/d">x</a>', "/d": "<h1>d</h1>"})
    fields = {"id": "css a:text", "name": {"from": "css a:[href]", "steps": "css h1:text"}}
    rules = [{"each": "css li", "key": "id", "fields": fields}]
    job = {"start": [www.url], "rules": rules, "keep_runs": 2, "archive": True}
    async with rig_on(store_settings) as rig:
        for _ in range(5):
            await rig.run(job | {"limits": {"pages_per_start": 9}})
        kept = (await rig.coordinator.get_job(v1.GetJobRequest(name="job"))).runs
        assert [run.ref.number for run in kept] == [5, 4]
        await rig.coordinator.delete_job(v1.DeleteJobRequest(name="job"))
        with pytest.raises(NotFoundError):
            await rig.coordinator.get_run(v1.GetRunRequest(run=kept[0].ref))
    database = Database(store_settings.database_for("coordinator"))
    for table in (
        *schema.TABLES_BY_ID,
        *schema.TABLES_BY_KEY,
        *schema.TABLES_BY_RUN,
        "runs",
        "jobs",
    ):
        assert not await database.read(lambda db, t=table: db.rows(f"SELECT 1 FROM {t}")), table
    await database.close()
    assert not list(store_settings.state.glob("archive/*"))


async def test_a_schedule_never_overlaps_and_survives_a_restart(store_settings, site):
    www = site({"/": Reply("<h1>x</h1>", delay=1.2)})
    job = page_job(www, schedule={"cron": "* * * * * *"})

    async def wait_for_runs(rig, count):
        while (
            len(runs := (await rig.coordinator.get_job(v1.GetJobRequest(name="job"))).runs) < count
        ):
            await asyncio.sleep(0.05)
        return runs

    async with rig_on(store_settings) as rig:
        await rig.submit(job, mode=v1.SUBMIT_MODE_STORE)
    async with rig_on(store_settings) as rig:
        second, first = (await wait_for_runs(rig, 2))[-2:]
    assert first.state == v1.RUN_STATE_FINISHED
    assert second.started.ToNanoseconds() > first.ended.ToNanoseconds()


def test_a_schedule_keeps_local_time_across_a_clock_change():
    schedule = v1.Schedule(cron="0 6 * * *", tz="Europe/Berlin")
    saturday_at_six = 1774674000
    assert next_run(schedule, saturday_at_six) - saturday_at_six == 23 * 3600


async def test_two_coordinators_share_hosts_and_fire_a_schedule_once(postgres, tmp_path, site):
    settings = Settings(state=tmp_path, database_url=postgres.new_database())
    sites = [site(default="<h1>x</h1>", host=f"127.0.0.{n}") for n in range(2, 10)]
    job = page_job(sites[0]) | {"start": [numbered(each, 10)["start"][0] for each in sites]}
    async with rig_on(settings) as one, rig_on(settings) as other:
        await asyncio.sleep(2)
        run = await other.finish(await one.submit(job))
        assert len(await one.records(run)) == 80
        assert all(each.counts == {f"/{n}": 1 for n in range(1, 11)} for each in sites)
        ticking = page_job(sites[0], name="ticking", schedule={"cron": "*/2 * * * * *"})
        await one.submit(ticking, mode=v1.SUBMIT_MODE_STORE)
        request = v1.GetJobRequest(name="ticking")
        while len(runs := (await other.coordinator.get_job(request)).runs) < 2:
            await asyncio.sleep(0.1)
    assert len({run.started.seconds // 2 for run in runs}) == len(runs)


@pytest.mark.parametrize(
    ("call", "request_", "field"),
    [
        ("submit_job", v1.SubmitJobRequest(), "job"),
        ("submit_job", v1.SubmitJobRequest(name="x", mode=99), "mode"),
        ("get_run", v1.GetRunRequest(), "job"),
        ("list_records", v1.ListRecordsRequest(cursor=-1), "cursor"),
        ("list_urls", v1.ListUrlsRequest(limit=10**6), "limit"),
        ("follow_rules", v1.FollowRulesRequest(), "rules"),
    ],
)
async def test_a_malformed_call_names_its_field(tmp_path, call, request_, field):
    async with rig_on(Settings(state=tmp_path)) as rig:
        with pytest.raises(BadInputError, match=f"^{field}: "):
            await getattr(rig.coordinator, call)(request_)


async def test_joining_pauses_between_tries_while_the_database_is_down(caplog):
    database = Database(f"postgresql://fyke@127.0.0.1:{free_port()}/absent")
    keeping = asyncio.create_task(Member(database, lambda: None).keep())
    while len(tries := [r.created for r in caplog.records if r.name.endswith(".member")]) < 2:
        await asyncio.sleep(0.02)
    keeping.cancel()
    await database.close()
    assert tries[1] - tries[0] >= 0.9 * BEAT_SECONDS

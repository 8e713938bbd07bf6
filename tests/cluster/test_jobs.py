"""Submitted jobs: steered through either coordinator, and confined."""

import asyncio
import json

import pytest

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.runtime import remote
from tests.support.cluster import TOKEN
from tests.support.served import served

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(300)]

RULES = [{"fields": {"title": "css title:text"}}]


def submission(name, job, **options):
    source = v1.Source(name=f"{name}.json", text=json.dumps({"rules": RULES, **job}))
    return v1.SubmitJobRequest(sources=[source], **options)


async def records_of(coordinator, run):
    batches = coordinator.stream_records(v1.StreamRecordsRequest(run=run))
    return [json.loads(line) async for each in batches for line in each.batch.jsonl.splitlines()]


async def test_any_coordinator_answers_any_call(whole_cluster, site):
    www = site(default="<title>A page</title>")
    first, second = (member.address for member in whole_cluster.of("coordinator"))
    async with (
        remote.connect(first, token=TOKEN) as one,
        remote.connect(second, token=TOKEN) as other,
    ):
        one, other = one.coordinator, other.coordinator
        request = submission("fed", {"start": [f"{www.url}/a"]}, await_urls=True)
        run = (await one.submit_job(request)).run.ref
        async for watched in other.watch_run(v1.WatchRunRequest(run=run)):
            if watched.run.counts.done:
                break
        await other.pause_run(v1.PauseRunRequest(run=run))
        await one.add_urls(v1.AddUrlsRequest(run=run, urls=[f"{www.url}/b"], last=True))
        # Time in which to break the pause. However long it is, the page must not be fetched.
        await asyncio.sleep(3)
        assert www.counts == {"/a": 1}
        await one.resume_run(v1.ResumeRunRequest(run=run))
        records = await records_of(other, run)
        assert [record["_url"] for record in records] == [f"{www.url}/a", f"{www.url}/b"]
        assert await records_of(one, run) == records

        request = submission("dropped", {"start": [f"{www.url}/c"]}, await_urls=True)
        run = (await other.submit_job(request)).run.ref
        await one.cancel_run(v1.CancelRunRequest(run=run))
        assert (await other.get_run(v1.GetRunRequest(run=run))).run.state == v1.RUN_STATE_CANCELLED
        await one.delete_job(v1.DeleteJobRequest(name="dropped"))
        with pytest.raises(NotFoundError):
            await other.get_run(v1.GetRunRequest(run=run))
        assert [job.name for job in (await other.list_jobs(v1.ListJobsRequest())).jobs] == ["fed"]

        instances = (await one.get_cluster(v1.GetClusterRequest())).instances
        assert {each.address for each in instances} >= {
            m.address for m in whole_cluster.members.values()
        }


async def test_a_submitted_job_is_confined(site, tmp_path):
    www, inside = site(default="<title>A page</title>", host="127.0.0.5"), site(default="private")
    allowed, listing = tmp_path / "allowed", tmp_path / "listing.csv"
    allowed.mkdir()
    (allowed / "link").symlink_to(tmp_path)
    listing.write_text(f"website\n{www.url}/from-the-servers-file\n")
    start = {"start": [f"{www.url}/"]}
    env = {"FYKE_SECRET_KEY": "given", "FYKE_TOKEN": TOKEN, "PRIVATE": "kept"}
    with served("--allow-net", "127.0.0.5/32", "--allow-output", allowed, env=env) as server:
        async with remote.connect(server.address, token=TOKEN) as peers:

            async def finished(name, job):
                run = (await peers.coordinator.submit_job(submission(name, job))).run.ref
                watching = peers.coordinator.watch_run(v1.WatchRunRequest(run=run))
                async for watched in watching:
                    if watched.run.obstacle:
                        break
                return watched.run

            with pytest.raises(BadInputError, match=r"the input file .* was not sent"):
                await finished("read", {"start": [{"csv": str(listing), "url": "{website}"}]})
            for name in ("private", "token"):
                with pytest.raises(BadInputError, match=f"FYKE_SECRET_{name.upper()}"):
                    await finished(
                        "env", start | {"request": {"headers": {"X": f"{{secret.{name}}}"}}}
                    )
            for place in (tmp_path, allowed / "..", allowed / "link"):
                with pytest.raises(BadInputError, match="--allow-output"):
                    await finished("write", start | {"output": [f"{place}/escaped.jsonl"]})
            with pytest.raises(BadInputError, match="--allow-net"):
                await finished("hook", start | {"output": [f"{inside.url}/hook"]})
            assert www.hits == []

            refused = await finished("fetch", {"start": [f"{inside.url}/"]})
            assert refused.counts.done == 0
            assert inside.hits == []

            proper = {
                "request": {"headers": {"X": "{secret.key}"}},
                "output": [f"{allowed}/a.jsonl"],
            }
            await finished("proper", start | proper)
    assert json.loads((allowed / "a.jsonl").read_text())["title"] == "A page"
    assert www.hits[-1].headers["X"] == "given"
    assert not (tmp_path / "escaped.jsonl").exists()

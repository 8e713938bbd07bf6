import contextlib
import dataclasses
import json

import pytest

from fyke import v1
from fyke.runtime.services import host
from fyke_coordinator.logic import verdict

SERVICES = ["cookies", "urlgen", "registry", "extractor", "fetcher", "coordinator"]


class Rig:
    """Every service in this process, on one of the two databases."""

    def __init__(self, peers):
        self.peers = peers
        self.coordinator = peers.coordinator

    async def submit(self, job, files=None, **options):
        text = json.dumps({"name": "job", **job, "limits": {"rate": 0, **job.get("limits", {})}})
        source = v1.Source(name="job.json", text=text)
        request = v1.SubmitJobRequest(sources=[source], files=files, **options)
        return (await self.coordinator.submit_job(request)).run

    async def until(self, run, condition):
        """Follow the run, whose accounts must add up at every moment."""
        watch = self.coordinator.watch_run(v1.WatchRunRequest(run=run.ref))
        async with contextlib.aclosing(watch):
            async for response in watch:
                run, counts = response.run, response.run.counts
                parts = (counts.pending, counts.leased, counts.done, counts.failed, counts.skipped)
                assert counts.discovered == sum(parts) and min(parts) >= 0
                if condition(run):
                    return run
                assert run.state != v1.RUN_STATE_PAUSED, run.obstacle
        raise AssertionError(f"the run ended first: {run}")

    async def finish(self, run):
        return await self.until(run, lambda run: run.state == v1.RUN_STATE_FINISHED)

    async def run(self, job, **options):
        return await self.finish(await self.submit(job, **options))

    async def records(self, run, **options):
        stream = self.coordinator.stream_records(v1.StreamRecordsRequest(run=run.ref, **options))
        batches = [response.batch.jsonl async for response in stream]
        return [json.loads(line) for line in b"".join(batches).splitlines()]

    async def values(self, run, field, **options):
        return sorted(record[field] for record in await self.records(run, **options))

    async def why(self, run, url):
        request = v1.ExplainUrlRequest(run=run.ref, url=url)
        return (await self.coordinator.explain_url(request)).reports[0]


@contextlib.asynccontextmanager
async def rig_on(settings):
    async with host(SERVICES, dataclasses.replace(settings, allow_net=("127.0.0.0/8",))) as peers:
        yield Rig(peers)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(verdict, "backoff", lambda failures: 0.02)


@pytest.fixture
async def rig(store_settings, quick_retries):
    async with rig_on(store_settings) as made:
        yield made


def links(*targets, title=""):
    return f"<h1>{title}</h1>" + "".join(f'<a href="{target}">link</a>' for target in targets)


def reasons(run):
    return {v1.Reason.Name(each.reason).removeprefix("REASON_"): each.count for each in run.reasons}


def page_job(site, start="/", **more):
    """Follows every link, and gives each page a record."""
    rules = [{"follow": "css a:[href]", "fields": {"title": "css h1:text"}}]
    return {"start": [site.url + start], "rules": rules, **more}

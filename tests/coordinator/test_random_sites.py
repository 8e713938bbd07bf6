"""On any site, the records depend on no timing, restart, 304, retry of failures or replay."""

import asyncio
import json
import random

import pytest

from fyke import v1
from fyke.runtime.settings import Settings
from tests.coordinator.conftest import rig_on
from tests.support.site import Reply, redirect

PAGES = 25
GRANDCHILD = {"from": "css a.child:[href]", "steps": "css h1:text"}
CHILD = {"from": "css a.child:[href]", "fields": {"title": "css h1:text", "child": GRANDCHILD}}
RULES = [
    {
        "follow": ["css a.plain:[href]", {"steps": "css a.named:[href]", "rule": "named"}],
        "next": "css a.next:[href]",
        "fields": {"title": "css h1:text", "child": CHILD},
    },
    {"name": "named", "table": "named", "fields": {"title": "css h1:text"}},
]


def random_page(rng, number):
    kind = rng.random() if 0 < number < PAGES - 1 else 1
    if kind < 0.25:
        return redirect(f"/{rng.choice([rng.randrange(number), number + 1])}")
    if kind < 0.34:
        return Reply(status=rng.choice([404, 500]))
    kinds = ["plain"] * rng.randint(1, 3) + ["child"] + rng.choices(["next", "named", "none"], k=2)
    anchors = "".join(f'<a class={each} href="/{rng.randrange(PAGES)}">x</a>' for each in kinds)
    return Reply(f"<h1>{number}</h1>{anchors}", headers={"ETag": '"1"'})


async def outcome(rig, job, **options):
    run = await rig.run(job, **options)
    lines = sorted(json.dumps(record) for record in await rig.records(run))
    assert (run.counts.waiting, run.counts.records) == (0, len(set(lines))) and lines
    return lines


@pytest.mark.parametrize("seed", range(5))
async def test_every_way_gives_the_same_records(site, tmp_path, quick_retries, seed):
    rng = random.Random(seed)
    pages = {f"/{number}": random_page(rng, number) for number in range(PAGES)}

    def answer(hit):
        reply = Reply(status=304) if hit.headers["If-None-Match"] else pages[hit.path]
        reply.delay = rng.choice([0, 0, 0, 0.01, 0.05])
        return reply

    www = site(default=answer)
    limits = {"depth": rng.randint(1, 4)}
    job = {"start": [www.url + "/0"], "archive": True, "limits": limits, "rules": RULES}
    async with rig_on(Settings(state=tmp_path / "calm")) as rig:
        first = await outcome(rig, job)
        assert await outcome(rig, job) == first
        assert await outcome(rig, job, mode=v1.SUBMIT_MODE_RETRY_FAILED) == first
        assert await outcome(rig, job, replay=v1.REPLAY_SOURCE_ARCHIVE) == first
    for _ in range(2):
        async with rig_on(Settings(state=tmp_path / "restarted")) as rig:
            await rig.submit(job)
            await asyncio.sleep(rng.random() * 0.2)
    async with rig_on(Settings(state=tmp_path / "restarted")) as rig:
        assert await outcome(rig, job) == first

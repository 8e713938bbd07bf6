"""Rules reach running extractors and jobs."""

import asyncio
import json
import logging
import os
import signal
import threading
import time

import pytest

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime import remote
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke_extractor.registry_follower import RegistryFollower
from tests.languages.test_registry import label_of, version_of
from tests.support.served import Served, served

PAGE = v1.ExtractRequest(page=v1.Page(url="http://shop.example/p/1", body=b"<p>"))


async def eventually(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.01)


async def test_a_follower_waits_quietly_and_then_mirrors_whichever_registry_there_is(
    tmp_path, caplog
):
    async def mirrors(**labels):
        async def same():
            return {name: label_of(job) for name, job in follower.jobs.items()} == labels

        await eventually(same)

    peers = Peers()
    follower = RegistryFollower(peers)
    follower.start()
    await follower.ready()
    await asyncio.sleep(0.05)
    assert (follower.jobs, [r for r in caplog.records if r.levelno >= logging.INFO]) == ({}, [])
    async with host(["registry"], Settings(state=tmp_path / "first")) as first:
        peers.local["registry"] = first.registry
        peers.set_instances("coordinator", [])
        await first.registry.put_rules(version_of("a"))
        await first.registry.put_rules(version_of("x", "news"))
        await mirrors(shop="a", news="x")
        await first.registry.delete_rules(v1.DeleteRulesRequest(name="news"))
        await mirrors(shop="a")
        async with host(["registry"], Settings(state=tmp_path / "restored")) as restored:
            await restored.registry.put_rules(version_of("b", "blog"))
            peers.local["registry"] = restored.registry
            await first.registry.drain()
            await mirrors(blog="b")
            await follower.close()


@pytest.fixture
def processes(tmp_path):
    coordinator = Served(["coordinator"], tmp_path / "coordinator")
    arguments = ["extractor", "--peer", f"coordinator={coordinator.address}"]
    servers = [coordinator, *(Served(arguments, tmp_path / name) for name in "ab")]
    try:
        for server in [server.launch() for server in servers]:
            server.wait_ready()
        yield servers
    finally:
        for server in servers:
            server.kill()


async def gives(server, label):
    """Wait until the extractor picks this version by the page's URL."""
    async with remote.connect(server.address) as peers:

        async def has_it():
            records = (await peers.extractor.extract(PAGE)).extraction.records
            return [json.loads(record.json)["label"] for record in records] == [label]

        await eventually(has_it)


async def test_two_extractors_take_a_version_within_a_second_and_catch_up(processes):
    coordinator, first, second = processes

    async def put(label):
        async with remote.connect(coordinator.address) as peers:
            await peers.registry.put_rules(version_of(label))

    async def seconds_to_reach_both(label):
        await put(label)
        began = time.monotonic()
        await asyncio.gather(gives(first, label), gives(second, label))
        return time.monotonic() - began

    # The median, so that a stall of a loaded machine is not taken for the registry's.
    assert sorted([await seconds_to_reach_both(f"v{n}") for n in range(5)])[2] < 1

    os.killpg(second.process.pid, signal.SIGSTOP)
    coordinator.kill()
    await gives(first, "v4")
    with pytest.raises(FykeError):
        await put("lost")
    await asyncio.to_thread(coordinator.start)
    await put("missed")
    await gives(first, "missed")
    os.killpg(second.process.pid, signal.SIGCONT)
    await gives(second, "missed")


async def test_a_running_job_takes_new_rules(fyke, site, tmp_path):
    def rules(label):
        return f"rules: [{{follow: 'css a:[href]', fields: {{label: const {label}}}}}]\n"

    def held(hit):
        asked.set()
        applied.wait(60)
        return '<a href="/3">on</a>'

    asked, applied = threading.Event(), threading.Event()
    web = site({"/1": '<a href="/2">on</a>', "/2": held, "/3": "<p>end</p>"})
    (tmp_path / "job.yaml").write_text(f"start: {web.url}/1\n{rules('old')}")
    (tmp_path / "newer.yaml").write_text(rules("new"))
    with served("--allow-net", "127.0.0.0/8") as server:

        def command(*arguments):
            return asyncio.to_thread(fyke, *arguments, "--server", server.address, status=0)

        run = asyncio.create_task(command("run", "job.yaml"))
        await command("rules", "put", "newer.yaml")
        assert await asyncio.to_thread(asked.wait, 60)
        await command("rules", "apply", "newer", "job")
        applied.set()
        labels = {record["_url"][-1]: record["label"] for record in (await run).records}
    assert (labels["1"], labels["3"]) == ("old", "new")

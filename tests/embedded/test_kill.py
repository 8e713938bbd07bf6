"""Nothing is lost or doubled, whichever process is killed, and whenever."""

import json
import os
import random
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.programs import FYKE, running, wait_until
from tests.support.site import Reply

PER_HOST = 8
# Requests in flight, and those whose outcome waits for its commit: at most what was leased.
IN_FLIGHT = 7 * PER_HOST


def group_members(group):
    """The live processes of a process group."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(its_group) == group and state != "Z":
            found.append(int(stat.parent.name))
    return found


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")
@pytest.mark.parametrize("victim", ["worker", "coordinator", "group"])
def test_a_kill_at_random_moments(fyke, site, make_shop, tmp_path, victim):
    rng, shop = random.Random(victim), make_shop(500, 3)
    www, kills = site(folder=shop.www), 3
    job = tmp_path / "shop.yaml"
    job.write_text(shop.job.read_text().replace("per_host: 64", f"per_host: {PER_HOST}"))
    command = ["run", job, "--set", f"base={www.url}", "-o", "out.jsonl"]
    moments = sorted(rng.sample(range(1, 500), kills))
    answer, allowed = www.answer, [0]

    def held_back(hit):
        # The crawl cannot outrun the test, however busy the machine is.
        wait_until(lambda: len(www.counts) <= allowed[0] + 30, 120)
        return answer(hit)

    www.answer = held_back
    quiet = {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    while moments:
        with running([FYKE, *command], **quiet) as process:
            while moments and process.poll() is None:
                allowed[0] = moments.pop(0)
                hits = len(www.hits)
                wait_until(lambda n=hits: len(www.counts) >= allowed[0] and len(www.hits) > n, 120)
                if victim == "worker":
                    workers = wait_until(lambda: set(group_members(process.pid)) - {process.pid})
                    os.kill(rng.choice(sorted(workers)), signal.SIGKILL)
                else:
                    (os.killpg if victim == "group" else os.kill)(process.pid, signal.SIGKILL)
                    process.wait()
                allowed[0] += 60
            if victim == "worker":
                allowed[0] = 10**6
                assert process.wait(120) == 0
            wait_until(lambda: not group_members(process.pid), 30, "the workers to end")
    allowed[0] = 10**6
    if victim != "worker":
        assert not (tmp_path / "out.jsonl").exists()
        fyke(*command, status=0)
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert sorted(records, key=lambda record: record["_url"]) == shop.expected(www.url)
    assert www.counts.total() - len(www.counts) <= kills * IN_FLIGHT
    assert sorted(path.name for path in tmp_path.iterdir()) == [".fyke", "out.jsonl", "shop.yaml"]


def test_a_stalled_page_and_its_only_child_survive_a_kill(fyke, site, tmp_path):
    www = site({"/slow": Reply(delay=60), "/child": "<title>child</title>"})
    command = ["crawl", www.url + "/slow"]
    with running([FYKE, *command], cwd=tmp_path, stdout=subprocess.DEVNULL):
        wait_until(lambda: www.counts["/slow"], 60)
    www.routes["/slow"] = '<title>slow</title><a href="/child">'
    assert [page["title"] for page in fyke(*command, status=0).records] == ["slow", "child"]
    assert www.counts == {"/slow": 2, "/child": 1}


def test_a_closed_terminal_leaves_no_sockets_behind(site, tmp_path):
    www = site({"/": Reply(delay=60)})
    with tempfile.TemporaryDirectory() as sockets:
        command = ["env", "--default-signal=HUP", f"TMPDIR={sockets}", FYKE, "crawl", www.url]
        with running(command, cwd=tmp_path) as process:
            wait_until(lambda: www.counts["/"], 60)
            assert any(Path(sockets).iterdir())
            os.killpg(process.pid, signal.SIGHUP)
            process.wait()
            wait_until(lambda: not group_members(process.pid), 30, "the workers to end")
        assert not any(Path(sockets).iterdir())

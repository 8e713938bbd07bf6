"""Bad runs on a cluster with PostgreSQL."""

import re
import threading

import pytest

from tests.judging.scenes import Scenes
from tests.judging.store import FAULTS
from tests.support.cluster import TOKEN, Cluster, ConsulAgent, metrics_of
from tests.support.programs import wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("outputs")


@pytest.fixture(scope="module")
def members(postgres, tmp_path_factory, folder):
    consul = ConsulAgent()
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), consul, postgres.new_database())
    try:
        consul.start()
        for _ in range(2):
            cluster.add("coordinator", "--allow-output", folder)
        yield cluster.start(coordinators=0, egress_ips=["127.0.0.2"], extractors=1)
    finally:
        cluster.close()
        consul.kill()


@pytest.fixture
def scenes(members, fyke, site, folder, request):
    members.wait_whole()

    def command(*arguments, status):
        server = ("--server", members.server)
        return fyke(*arguments, *server, status=status, env={"FYKE_TOKEN": TOKEN})

    return Scenes(command, site, folder, re.sub(r"\W", "", request.node.name)[-30:].lstrip("_"))


@pytest.mark.parametrize("scene", ["products", "lists", "removals", "login"])
def test_a_run_that_went_wrong_damages_nothing(scenes, scene):
    getattr(scenes, scene)()


def test_a_kill_during_the_judging(scenes, members):
    store = scenes.store
    scenes.write(store.job(retry=2))
    scenes.run(status=0)
    scenes.hook.take()
    killed = threading.Lock()

    def redirect_and_kill(hit):
        # Such a page is tried a second time only by the judging at the crawl's end.
        if store.www.counts[hit.path] > 1 and killed.acquire(blocking=False):
            for each in members.of("coordinator"):
                each.kill()
            for each in members.of("coordinator"):
                each.launch()
        return FAULTS["redirect"](hit)

    store.break_pages("p", range(40), redirect_and_kill)
    assert "40 failed (40 suspect)" in scenes.run(status=3).err and killed.locked()
    scenes.assert_untouched(store.truth())
    held = f'fyke_run_held{{job_name="{scenes.name}"}}'
    members.wait_whole()
    wait_until(lambda: metrics_of(members.of("coordinator")[0]).get(held) == 1)

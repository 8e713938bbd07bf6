import asyncio
import contextlib
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fyke import v1
from fyke.runtime import remote
from fyke.runtime.consul import discovery
from fyke.runtime.consul.agent import ConsulClient
from fyke.runtime.peers import Instance, Peers
from tests.support.cluster import TOKEN, Cluster, ConsulAgent, http, metrics_of
from tests.support.programs import ROOT, wait_until
from tests.support.served import health_of

pytestmark = pytest.mark.cluster


@contextlib.asynccontextmanager
async def following(consul, service, token=""):
    peers = Peers()
    task = asyncio.create_task(discovery.follow(ConsulClient(consul.url, token), peers, service))
    try:
        yield peers
    finally:
        task.cancel()


async def sees(peers, service, instances):
    async with asyncio.timeout(60):
        while peers.instances(service) != instances:
            await peers.changed()


def call(member, service, method, request):
    async def once():
        async with remote.connect(member.address, token=TOKEN) as peers:
            return await getattr(getattr(peers, service), method)(request)

    return asyncio.run(once())


async def test_peers_learn_of_a_fetcher_its_egress_ip_its_freeze_and_its_leaving(cluster):
    async with following(cluster.consul, "fetcher") as peers:
        fetcher = cluster.add("fetcher", "--egress", "127.0.0.2")
        await sees(peers, "fetcher", [Instance(fetcher.address, "127.0.0.2", True)])
        fetcher.process.send_signal(signal.SIGSTOP)
        await sees(peers, "fetcher", [Instance(fetcher.address, "127.0.0.2", False)])
        fetcher.process.send_signal(signal.SIGCONT)
        await sees(peers, "fetcher", [Instance(fetcher.address, "127.0.0.2", True)])
        assert fetcher.stop() == 0
        assert cluster.consul.ask("agent/services") == {}
        wait_until(lambda: cluster.consul.ask("session/list") == [], 60, "the claim to end")
        await sees(peers, "fetcher", [])


async def test_the_last_known_peers_outlast_consul_and_register_again(cluster):
    async with following(cluster.consul, "urlgen") as peers:
        stays, dies = cluster.add("urlgen"), cluster.add("urlgen")
        await sees(peers, "urlgen", sorted(Instance(each.address) for each in (stays, dies)))
        cluster.consul.kill()
        dies.kill()
        # Frozen, it cannot register before the new Consul is asked.
        stays.process.send_signal(signal.SIGSTOP)
        await asyncio.to_thread(cluster.consul.start)
        await asyncio.sleep(2)
        assert len(peers.instances("urlgen")) == 2
        stays.process.send_signal(signal.SIGCONT)
        await sees(peers, "urlgen", [Instance(stays.address)])
        assert len(cluster.consul.healthy("urlgen")) == 1


def test_an_egress_ip_has_one_live_fetcher(cluster):
    def holders():
        return [f"127.0.0.1:{entry['Port']}" for entry in cluster.consul.healthy("fetcher")]

    def becomes_holder(member):
        wait_until(lambda: holders() == [member.address], 90, "the claim")

    first = cluster.add("fetcher", "--egress", "127.0.0.2")
    becomes_holder(first)
    second = cluster.add("fetcher", "--egress", "127.0.0.2")
    while second.process.poll() is None:
        assert second.address not in holders()
        time.sleep(0.2)
    assert second.process.returncode == 1
    assert f"the fetcher at {first.address} holds the egress IP 127.0.0.2" in second.log

    first.kill()
    first.start()
    # Until then, the entry in Consul is the one that its earlier life left.
    wait_until(lambda: "fyke_consul_registered" in str(metrics_of(first)), 90, "it to join")
    becomes_holder(first)

    # A holder that was frozen finds the IP taken when it wakes, and leaves.
    first.process.send_signal(signal.SIGSTOP)
    cluster.consul.wait_for("fetcher", 0)
    becomes_holder(second.start())
    first.process.send_signal(signal.SIGCONT)
    assert first.process.wait(90) == 1
    assert holders() == [second.address]


def test_a_fetcher_mends_an_entry_that_is_not_as_it_left_it(cluster):
    cluster.add("fetcher", "--egress", "127.0.0.2")
    cluster.wait_whole()
    (entry,) = cluster.consul.healthy("fetcher")
    stale = {"ID": entry["ID"], "Name": "fyke-fetcher", "Meta": {"claiming": "true"}}
    http(f"{cluster.consul.url}/v1/agent/service/register", method="PUT", body=stale)
    wait_until(lambda: cluster.consul.ask("agent/services")[entry["ID"]]["Meta"] == entry["Meta"])
    cluster.consul.wait_for("fetcher", 1)


def test_sigterm_deregisters_and_finishes_the_call_in_hand(cluster, site):
    released = threading.Event()
    slow = site({"/": lambda hit: released.wait(60) and "late"})
    fetcher = cluster.add("fetcher")
    cluster.wait_whole()
    request = v1.FetchRequest(request=v1.Request(url=slow.url))
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(call, fetcher, "fetcher", "fetch", request)
        wait_until(lambda: slow.hits)
        fetcher.process.terminate()
        cluster.consul.wait_for("fetcher", 0)
        assert health_of(fetcher.health) == "NOT_SERVING"
        released.set()
        assert reply.result().page.body == b"late"
    assert fetcher.process.wait(60) == 0


def test_a_busy_extractor_stays_healthy_and_keeps_its_call(cluster, tmp_path):
    plugin = tmp_path / "busy.py"
    plugin.write_text(
        "import time\nfrom fyke.steps.processors import processor\n\n@processor\ndef busy(value):\n"
        "    end = time.time() + 12\n    while time.time() < end: pass\n    return 'done'\n"
    )
    extractor = cluster.add("extractor", "--plugin", plugin)
    cluster.wait_whole()
    rules = "rules:\n  - fields:\n      x: ['css p:text', proc busy]\n"
    request = v1.ExtractRequest(
        page=v1.Page(url="http://127.0.0.1/", status=200, body=b"<p>a</p>"),
        rules=v1.Rules(sources=[v1.Source(name="busy.yaml", text=rules)]),
    )
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(call, extractor, "extractor", "extract", request)
        while not reply.done():
            assert cluster.consul.healthy("extractor")
            time.sleep(0.3)
    assert b'"done"' in reply.result().extraction.records[0].json


async def test_the_published_acl_policy_is_enough_and_no_token_is_refused(tmp_path):
    consul = ConsulAgent(master_token="master")
    cluster = Cluster(tmp_path, consul)
    try:
        consul.start()
        policy = {"Name": "fyke", "Rules": (ROOT / "deploy/consul-policy.hcl").read_text()}
        consul.ask("acl/policy", method="PUT", body=policy)
        token = consul.ask("acl/token", method="PUT", body={"Policies": [{"Name": "fyke"}]})[
            "SecretID"
        ]
        refused = cluster.add("urlgen")
        fetcher = cluster.add("fetcher", "--egress", "127.0.0.2", env={"FYKE_CONSUL_TOKEN": token})
        async with following(consul, "fetcher", token) as peers:
            await sees(peers, "fetcher", [Instance(fetcher.address, "127.0.0.2")])
        assert refused.process.wait(60) == 1
        assert "Consul refuses FYKE_CONSUL_TOKEN" in refused.log
        assert token not in fetcher.log
    finally:
        cluster.close()
        consul.kill()

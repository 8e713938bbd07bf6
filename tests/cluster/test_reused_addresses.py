"""A dead service's address, taken over by another Fyke process, as a pod's IP is."""

import pytest

from tests.support.cluster import TOKEN, http
from tests.support.programs import wait_until

pytestmark = pytest.mark.cluster


def test_consul_sees_that_another_service_answers(cluster):
    dead, console = cluster.add("extractor"), cluster.add("console")
    cluster.wait_whole()

    def check(service):
        checks = cluster.consul.ask("agent/checks").values()
        return next(each for each in checks if each["ServiceName"] == f"fyke-{service}")

    dead.kill()
    cluster.add("urlgen", env={"FYKE_LISTEN": dead.address, "FYKE_HEALTH": dead.health})
    wait_until(lambda: "NotFound" in check("extractor")["Output"], 60, "the refused check")
    assert check("extractor")["Status"] == "critical"
    # The agent tells the catalog a moment after it knows.
    cluster.consul.wait_for("extractor", 0)
    cluster.consul.wait_for("urlgen", 1)
    for service in ("urlgen", "console"):
        wait_until(lambda s=service: "success" in check(s)["Output"], 60, f"a check of {service}")
    assert console.stop() == 0


def test_no_page_is_blamed_while_consul_still_lists_the_address(cluster, shop, site, fyke):
    cluster.start(coordinators=1, egress_ips=["127.0.0.2"], extractors=1)
    stranger = cluster.add("extractor", env={"FYKE_TOKEN": "another cluster's", "FYKE_CONSUL": ""})
    stranger.wait_ready()
    (urlgen,), (cookies,), (fetcher,) = map(cluster.of, ("urlgen", "cookies", "fetcher"))
    stale = [("extractor", urlgen), ("extractor", stranger), ("urlgen", cookies)]
    for service, member in [*stale, ("cookies", urlgen), ("fetcher", urlgen)]:
        host, port = member.address.split(":")
        entry = {
            "ID": service + port,
            "Name": f"fyke-{service}",
            "Address": host,
            "Port": int(port),
        }
        http(f"{cluster.consul.url}/v1/agent/service/register", method="PUT", body=entry)
    wait_until(lambda: stranger.address in fetcher.log, 60, "the fetcher to hear of it")

    www = site(folder=shop.www)
    arguments = (shop.job, "--set", f"base={www.url}", "--server", cluster.server)
    done = fyke("run", *arguments, env={"FYKE_TOKEN": TOKEN}, status=0)
    assert sorted(done.records, key=lambda record: record["_url"]) == shop.expected(www.url)
    assert set(www.counts.values()) == {1}
    assert fetcher.log.count("does not accept our token") == 1

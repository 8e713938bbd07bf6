"""deploy/, in a real Prometheus that finds a real cluster through Consul."""

import contextlib
import json
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest
from ruamel.yaml import YAML

from tests.support.cluster import EGRESS_IPS, TOKEN, http
from tests.support.programs import ROOT, free_port, program, running, wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(400)]

DEPLOY = ROOT / "deploy"


@pytest.mark.parametrize("command", ["check rules alerts.yml", "test rules alerts.test.yml"])
def test_promtool_passes_the_rules(command):
    done = subprocess.run([program("promtool"), *command.split()], cwd=DEPLOY, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def prometheus(whole_cluster, tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    (folder / "fyke-token").write_text(TOKEN)
    config = (folder / "prometheus.yml").read_text().replace("15s", "2s")
    (folder / "prometheus.yml").write_text(config.replace(":8500", f":{whole_cluster.consul.port}"))
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **query):
        return json.loads(http(f"http://{address}/api/v1/{path}?{urlencode(query)}"))["data"]

    def ready():
        assert process.poll() is None, "Prometheus exited"
        with contextlib.suppress(OSError):
            return http(f"http://{address}/-/ready")

    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with running(
        [*command, f"--web.listen-address={address}"], cwd=folder, stderr=subprocess.DEVNULL
    ) as process:
        wait_until(ready, 120, "Prometheus")
        yield ask


def test_prometheus_scrapes_every_service_and_every_panel_has_data(
    prometheus, whole_cluster, run, shop, site
):
    def values(query, label="instance"):
        found = prometheus("query", query=query)["result"]
        return {each["metric"].get(label): float(each["value"][1]) for each in found}

    whole_cluster.add("console")
    everyone = {member.metrics: 1 for member in whole_cluster.members.values()}
    wait_until(lambda: values("up") == everyone, 90, "every service to be scraped")
    www = site(folder=shop.www)
    run(shop.job, "--set", f"base={www.url}")

    by_egress = {ip: sum(hit.client == ip for hit in www.hits) for ip in EGRESS_IPS}
    requests = "sum by (egress) (fyke_fetcher_requests_total)"
    wait_until(lambda: values(requests, "egress") == by_egress, 60, "the requests to be counted")
    wait_until(lambda: values("fyke_field_fill_ratio", "field").get("price") == 1, 60, "the fill")

    dashboard = json.loads((DEPLOY / "grafana-dashboard.json").read_text())
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for panel in panels:
        query = panel.replace("$__rate_interval", "1m").replace("$job_name", ".*")
        wait_until(lambda query=query: values(query), 60, query)

    groups = YAML(typ="safe").load(DEPLOY / "alerts.yml")["groups"]
    alerts = [rule["expr"] for group in groups for rule in group["rules"]]
    documented = set(re.findall(r"`(fyke_\w+)`", (ROOT / "docs/monitoring.md").read_text()))
    used = re.findall(r"\bfyke_\w+", " ".join(panels + alerts))
    assert {name.removesuffix("_bucket") for name in used} <= documented

    def declared():
        return {
            name + "_total" * (kinds[0]["type"] == "counter")
            for name, kinds in prometheus("metadata").items()
            if name.startswith("fyke_")
        }

    def rules():
        return [rule for group in prometheus("rules")["groups"] for rule in group["rules"]]

    wait_until(lambda: declared() >= documented, 60, "every documented metric")
    assert declared() == documented
    wait_until(lambda: all(rule["health"] != "unknown" for rule in rules()), 90, "the alerts")
    assert {(rule["health"], rule["state"] == "firing") for rule in rules()} == {("ok", False)}

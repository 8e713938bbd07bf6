"""The shop through separate services, with Consul and PostgreSQL, against `fyke run` alone."""

import contextlib
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from bench.harness import BENCH, WORK, Comparison, median_of, nginx, shop, timed
from tests.support.cluster import TOKEN, Cluster, ConsulAgent
from tests.support.postgres import PostgresServer
from tests.support.programs import FYKE

RUNS = 3


def cpu_seconds(pid):
    """Of a process and its children, alive or ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with contextlib.suppress(FileNotFoundError):
            seconds += cpu_seconds(child)
    return seconds


def cpu_by_service(cluster, postgres):
    spent = Counter(PostgreSQL=cpu_seconds(postgres._process.pid))
    for member in cluster.members.values():
        spent[member.arguments[0]] += cpu_seconds(member.process.pid)
    return spent


def crawl(folder, base, *options):
    output = WORK / "cluster.jsonl"
    shutil.rmtree(WORK / ".fyke", ignore_errors=True)
    command = [FYKE, "run", BENCH / "shop.yaml", "--set", f"base={base}", "-o", output, *options]
    timing = timed(command, env={**os.environ, "FYKE_TOKEN": TOKEN})
    records = map(json.loads, output.read_text().splitlines())
    products = map(json.loads, (folder / "truth.jsonl").read_text().splitlines())
    truth = [
        {"_url": base + product.pop("path"), "_table": "products"} | product for product in products
    ]
    assert sorted(records, key=by_url) == sorted(truth, key=by_url), "the records are wrong"
    return timing


def by_url(record):
    return record["_url"]


@contextlib.contextmanager
def running_cluster():
    with contextlib.ExitStack() as stack:
        postgres, consul = PostgresServer(), ConsulAgent()
        stack.callback(postgres.close)
        stack.callback(consul.kill)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = Cluster(folder, consul.start(), postgres.new_database())
        stack.callback(cluster.close)
        yield cluster.start(), postgres


def compare(products):
    folder = shop(products)
    pages = sum(1 for _ in (folder / "www").rglob("*.html"))
    with nginx(folder / "www") as base:
        embedded = median_of(RUNS, lambda: crawl(folder, base))
        with running_cluster() as (cluster, postgres):
            before = cpu_by_service(cluster, postgres)
            served = median_of(RUNS, lambda: crawl(folder, base, "--server", cluster.server))
            spent = cpu_by_service(cluster, postgres) - before
    costs = (f"{name} {seconds / RUNS / pages * 1000:.2f}" for name, seconds in spent.most_common())
    alone = embedded.cpu_seconds / pages * 1000
    return Comparison(
        f"cluster, {pages:,} pages",
        "pages/s",
        pages / served.seconds,
        "embedded",
        pages / embedded.seconds,
        0.5,
        f"CPU ms a page: {', '.join(costs)}; embedded {alone:.2f}",
    )


def measure():
    yield compare(1000)
    yield compare(10_000)

"""The shop, crawled by separate services, undisturbed and while each of them fails."""

import contextlib
import itertools
import json
import os
import signal
import statistics
import threading
import time

import pytest
from ruamel.yaml import YAML

from tests.support.cluster import EGRESS_IPS, TOKEN
from tests.support.programs import FYKE, running, wait_until
from tests.support.site import Reply

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(600)]

RESUME_SECONDS = 15


def by_url(records):
    return sorted(records, key=lambda record: record["_url"])


def test_the_shop_gives_exactly_its_true_records_through_every_egress_ip(run, shop, site):
    www = site(folder=shop.www)
    done = run(shop.job, "--set", f"base={www.url}")
    assert by_url(done.records) == shop.expected(www.url)
    assert {hit.client for hit in www.hits} == set(EGRESS_IPS)
    assert set(www.counts.values()) == {1}


class SlowShop:
    """Answers a few requests a second until it is released, so the crawl outlasts the faults."""

    def __init__(self, site, shop, host):
        self.released = threading.Event()
        self._files = site(folder=shop.www)
        self.site = site(host=host, default=self._answer)

    def _answer(self, hit):
        self.released.wait(0.5)
        reply = self._files.answer(hit)
        # The cookie gives the cookie service a part in the crawl.
        return Reply(reply.body, reply.status, {**reply.headers, "Set-Cookie": "visit=1; Path=/"})

    def longest_pause(self, since):
        times = [
            since,
            *sorted(hit.time for hit in self.site.hits if hit.time > since),
            time.time(),
        ]
        return max(later - earlier for earlier, later in itertools.pairwise(times))


def test_nothing_is_lost_or_doubled_while_each_part_fails(
    whole_cluster, postgres, make_shop, site, tmp_path
):
    cluster, shop = whole_cluster, make_shop(2000)
    # Several hosts, so that each coordinator is likely to own one.
    shops = [SlowShop(site, shop, f"127.0.0.{number}") for number in (11, 12, 13)]
    job = YAML(typ="safe").load(shop.job)
    job |= {
        "name": "faults",
        "start": [f"{each.site.url}/index.html" for each in shops],
        "limits": {"per_host": 2, "rate": 0},
    }
    (tmp_path / "faults.json").write_text(json.dumps(job))
    pauses = {}

    def work_goes_on():
        # More than the requests that were already on their way.
        marks = [len(each.site.hits) + 5 for each in shops]
        wait_until(
            lambda: all(
                len(each.site.hits) >= mark for each, mark in zip(shops, marks, strict=True)
            ),
            90,
            f"work to resume; so far {pauses}",
        )

    @contextlib.contextmanager
    def resumes(fault):
        since = time.time()
        yield
        work_goes_on()
        pauses[fault] = round(max(each.longest_pause(since) for each in shops), 1)

    command = [FYKE, "run", "faults.json", "--server", cluster.server, "-o", "out.jsonl"]
    options = {"cwd": tmp_path, "env": {**os.environ, "FYKE_TOKEN": TOKEN}}
    with (tmp_path / "run.log").open("w") as log, running(command, stderr=log, **options) as client:
        work_goes_on()
        for name, member in cluster.members.items():
            has_twin = len(cluster.of(member.arguments[0])) > 1
            with resumes(f"kill {name}"):
                member.kill()
                if not has_twin:
                    member.start()
            if has_twin:
                member.start()
            cluster.wait_whole()
        with resumes("kill Consul"):
            cluster.consul.kill()
        with resumes("restart Consul"):
            cluster.consul.start()
            cluster.wait_whole()
        with resumes("kill PostgreSQL"):
            postgres.crash()
            postgres.start()
        for name in ("coordinator-1", "coordinator-2", "fetcher-1", "extractor-1"):
            process = cluster.members[name].process
            with resumes(f"freeze {name}"):
                process.send_signal(signal.SIGSTOP)
                time.sleep(12)
            with resumes(f"wake {name}"):
                process.send_signal(signal.SIGCONT)
                cluster.wait_whole()
        for name in ("coordinator-1", "fetcher-2", "extractor-2"):
            with resumes(f"drain {name}"):
                assert cluster.members[name].stop() == 0
            cluster.members[name].start()
        for each in shops:
            each.released.set()
        assert client.wait(240) == 0, (tmp_path / "run.log").read_text()

    print("Longest pauses, in seconds:", pauses)
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert by_url(records) == [record for each in shops for record in shop.expected(each.site.url)]
    assert max(pauses.values()) <= RESUME_SECONDS, pauses


def pages_job(path, www, count, **keys):
    starts = [{"url": www.url + "/{n}", "vars": {"n": {"start": 1, "end": count}}}]
    rules = [{"fields": {"title": "css title:text"}}]
    path.write_text(json.dumps({"start": starts, "rules": rules, **keys}))
    return path


def test_the_rate_is_the_same_with_three_fetchers_or_one(run, whole_cluster, site, tmp_path):
    def seen(name):
        www = site(default="<title>A page</title>")
        job = pages_job(tmp_path / f"{name}.json", www, 41, limits={"rate": 5})
        assert len(run(job).records) == 41
        hits = [hit for hit in www.hits if hit.path != "/robots.txt"]
        # The median over stretches of eight requests, which one stall of the machine cannot move.
        spans = [last.time - first.time for first, last in zip(hits, hits[8:], strict=False)]
        return 8 / statistics.median(spans), {hit.client for hit in hits}

    rate_of_three, ips = seen("three")
    assert ips == set(EGRESS_IPS)
    for fetcher in whole_cluster.of("fetcher")[1:]:
        assert fetcher.stop() == 0
    rate_of_one, ips = seen("one")
    assert ips == {EGRESS_IPS[0]}
    assert 4 < rate_of_three < 5.5
    assert 4 < rate_of_one < 5.5


def test_one_429_pauses_every_fetcher(run, site, tmp_path):
    refusals = []

    def page(hit):
        if len(www.hits) >= 12 and not refusals:
            refusals.append(hit.time)
            return Reply(status=429, headers={"Retry-After": "5"})
        return "<title>A page</title>"

    www = site(default=page)
    # With one connection, no request can leave while the 429 is on its way to the coordinator.
    job = pages_job(tmp_path / "refused.json", www, 30, limits={"rate": 5, "per_host": 1})
    assert len(run(job).records) == 30
    after = [hit for hit in www.hits if hit.time > refusals[0]]
    assert after[0].time >= refusals[0] + 5
    assert {hit.client for hit in after} == set(EGRESS_IPS)

"""What a site sees: its limits kept, robots.txt obeyed, and its complaints heard."""

import itertools
import math
import random
import threading
import time

import pytest

from fyke import v1
from fyke_coordinator.logic import policy, politeness
from fyke_coordinator.logic.politeness import Slot
from tests.coordinator.conftest import links, page_job, reasons
from tests.support.programs import free_port
from tests.support.site import Reply


class Crowd:
    """A route that notes how many requests it has had at once."""

    def __init__(self, seconds=0.05):
        self._seconds = seconds
        self.now = self.most = 0
        self._lock = threading.Lock()

    def __call__(self, hit):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(self._seconds)
        with self._lock:
            self.now -= 1
        return "<h1>page</h1>"


def numbered(www, count, **more):
    start = {"url": www.url + "/{n}", "vars": {"n": {"start": 1, "end": count}}}
    return page_job(www, **more) | {"start": [start]}


async def test_the_strictest_job_sets_a_shared_hosts_limit(rig, site):
    crowd = Crowd()
    www = site(default=crowd)
    strict = await rig.submit(numbered(www, 5000, limits={"per_host": 2}))
    await rig.until(strict, lambda run: run.counts.done)
    await rig.run(numbered(www, 8, limits={"per_host": 8}) | {"name": "bold"})
    assert len(www.hits) < 500
    assert crowd.most == 2


async def test_the_rate_and_crawl_delay_space_requests(rig, site):
    rated = site(default="<h1>x</h1>")
    delayed = site(
        {"/robots.txt": "User-agent: *\nCrawl-delay: 0.1"}, default="x", host="127.0.0.2"
    )
    began = time.time()
    runs = [
        await rig.submit(numbered(rated, 8, limits={"rate": 10})),
        await rig.submit(numbered(delayed, 8) | {"name": "delayed"}),
    ]
    for run, www in zip(runs, (rated, delayed), strict=True):
        await rig.finish(run)
        assert all(hit.time >= began + 0.1 * n for n, hit in enumerate(www.hits))


async def test_the_default_rate_leaves_no_gap_after_robots(rig, site, monkeypatch):
    monkeypatch.setattr(policy, "DEFAULT_RATE", 1 / 3600)
    www = site(default="<h1>x</h1>")
    run = await rig.submit(numbered(www, 2, limits={"rate": None}))
    await rig.until(run, lambda run: run.counts.done)
    assert [hit.path for hit in www.hits] == ["/robots.txt", "/1"]


async def test_a_slow_host_does_not_hold_up_another(rig, site):
    slow = site(default=Reply("x", delay=0.3), host="127.0.0.2")
    quick = site(default="x", host="127.0.0.3")
    starts = [numbered(slow, 500)["start"][0], numbered(quick, 30)["start"][0]]
    run = await rig.submit(page_job(slow, limits={"connections": 5}) | {"start": starts})
    await rig.until(run, lambda run: len(quick.counts) == 30)
    assert len(slow.counts) < 250


@pytest.mark.parametrize("status", [429, 502])
async def test_retry_after_pauses_the_whole_host(rig, site, status):
    replies = iter([Reply(status=status, headers={"Retry-After": "1"})])
    www = site(default=lambda hit: next(replies, "<h1>x</h1>"))
    run = await rig.run(numbered(www, 4, limits={"per_host": 1}))
    assert www.hits[2].time - www.hits[1].time >= 1
    assert (run.counts.records, run.counts.retries, run.losses) == (4, 1, [])


async def test_a_query_pattern_in_robots(rig, site):
    www = site({"/robots.txt": "User-agent: *\nDisallow: /*q=", "/": links("/?q=shoes", "/q/")})
    await rig.run(page_job(www))
    assert set(www.counts) == {"/", "/q/"}


async def test_the_host_waits_while_robots_answers_503(rig, site):
    replies = iter([Reply(status=503)])
    www = site(
        {
            "/robots.txt": lambda hit: next(replies, "User-agent: *\nDisallow: /x"),
            "/": links("/x", "/y"),
        }
    )
    await rig.run(page_job(www))
    assert [hit.path for hit in www.hits] == ["/robots.txt", "/robots.txt", "/", "/y"]


async def test_a_dead_host_and_broken_robots_cost_only_their_own_urls(rig, site):
    www, broken = site({"/": "<h1>ok</h1>"}), site({"/robots.txt": Reply(status=500), "/": "no"})
    dead = f"http://127.0.0.2:{free_port('127.0.0.2')}/"
    run = await rig.run(page_job(www) | {"start": [dead, broken.url, www.url]})
    assert reasons(run) == {"CONNECTION": 1, "ROBOTS_UNAVAILABLE": 1}
    assert await rig.values(run, "title") == ["ok"]
    assert not broken.counts


async def test_a_start_that_robots_forbids_is_a_loss(rig, site):
    www = site({"/robots.txt": "User-agent: fyke\nDisallow: /"})
    assert "1 start URL could not be fetched" in (await rig.run(page_job(www))).losses


async def test_a_host_that_only_refuses_is_named_and_given_up(rig, site, monkeypatch):
    monkeypatch.setattr(politeness, "MAX_PAUSE_SECONDS", 0.05)
    www = site(default=Reply(status=403))
    run = await rig.run(numbered(www, 300))
    assert "127.0.0.1 is blocked" in run.notices[0]
    assert www.counts.total() < 40
    assert run.counts.failed == 300 and reasons(run)["BLOCKED"] > 260


async def test_many_forbidden_pages_are_not_taken_for_a_ban(rig, site, monkeypatch):
    monkeypatch.setattr(politeness, "MAX_PAUSE_SECONDS", 0.05)
    home = links(*(f"/admin/{n}" for n in range(70)), "/last", title="home")
    www = site({"/": home, "/last": "<h1>last</h1>"}, default=Reply(status=403))
    run = await rig.run(page_job(www))
    assert await rig.values(run, "title") == ["home", "last"]
    assert reasons(run) == {"HTTP_STATUS": 70}


async def test_a_good_status_can_be_a_failure(rig, site):
    replies = iter(['<p id="captcha">'])
    www = site({"/": lambda hit: next(replies, "<h1>real</h1>")})
    run = await rig.run(page_job(www, retry={"when": ["css #captcha"]}))
    assert await rig.values(run, "title") == ["real"]


def concurrency(slot, now):
    """How many requests the slot lets start if none ends."""
    count = 0
    while (start := slot.next_start()) < math.inf:
        slot.start(max(start, now))
        count += 1
    for _ in range(count):
        slot.end()
    return count


def answer(slot, now, **outcome):
    slot.start(now)
    slot.end()
    slot.hear(v1.Outcome(**outcome), now, now + 0.01)


def test_rising_latency_narrows_a_host_and_recovery_widens_it():
    slot, clock = Slot(), itertools.count()
    slot.limit(1, 16, 0)
    for latency, expected in ((0.1, range(16, 17)), (3.0, range(1, 4)), (0.1, range(16, 17))):
        for _ in range(8 if latency > 1 else 300):
            answer(slot, next(clock), status=200, latency_seconds=latency)
        assert concurrency(slot, next(clock)) in expected


@pytest.mark.parametrize(
    ("status", "then", "start"),
    [
        (200, lambda slot: None, 0),
        (404, lambda slot: None, 0),
        (403, lambda slot: None, 0.2),
        (200, lambda slot: slot.obey_crawl_delay(1, 0.1), 0.1),
        (200, lambda slot: slot.limit(2, 4, 0.1), 0.2),
        (200, lambda slot: answer(slot, 1, status=200), 1.2),
    ],
)
def test_a_waived_interval_frees_one_request_and_no_other_limit(status, then, start):
    slot = Slot()
    slot.limit(1, 4, 0.2)
    answer(slot, 0, status=status)
    slot.waive_interval(0)
    then(slot)
    assert slot.next_start() == start


def test_no_sequence_of_answers_breaks_the_limits():
    for seed in range(50):
        rng, slot, now = random.Random(seed), Slot(), 0.0
        connections, interval = rng.randint(1, 8), rng.choice([0, 0.2])
        slot.limit(1, connections, interval)
        flying, last_start, quiet_until = [], -math.inf, 0.0
        for _ in range(400):
            now += rng.random() * 0.3
            assert not slot.is_steady(now) or (now >= quiet_until and not interval)
            if slot.next_start() <= now:
                assert len(flying) < connections
                assert now >= max(last_start + interval, quiet_until)
                slot.start(now)
                flying.append(last_start := now)
            elif flying:
                status, wait = rng.choice([(200, 0)] * 5 + [(429, 2), (503, 0), (403, 0)])
                outcome = v1.Outcome(status=status, retry_after_seconds=wait, latency_seconds=0.01)
                slot.end()
                slot.hear(outcome, flying.pop(rng.randrange(len(flying))), now)
                quiet_until = max(quiet_until, now + wait)
            else:
                assert slot.next_start() < now + politeness.MAX_PAUSE_SECONDS + 1

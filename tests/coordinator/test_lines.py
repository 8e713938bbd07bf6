"""Requests that wait at the fetcher behind another keep every limit."""

import asyncio
import itertools
import math
import random
import threading
import time
from collections import Counter

import pytest

from fyke_coordinator.logic import politeness
from fyke_coordinator.logic.robots_gate import FRESH_SECONDS, RobotsGate
from fyke_fetcher.streams import lines
from fyke_fetcher.streams.lines import LineQueues
from tests.coordinator.test_politeness import Crowd, numbered
from tests.support.site import Reply


@pytest.fixture(autouse=True)
def any_host_is_quick(monkeypatch):
    """On a loaded machine none would be, and no request would wait in a line."""
    monkeypatch.setattr(politeness, "_QUICK_SECONDS", math.inf)
    monkeypatch.setattr(politeness, "_SLOW_SECONDS", math.inf)


def count_joins(monkeypatch):
    """Gives a list of the tasks that had to wait in a line."""
    waited, join = [], LineQueues.join

    def noting(self, line, url, ticket):
        waited.extend([url] if line in self._busy else [])
        join(self, line, url, ticket)

    monkeypatch.setattr(LineQueues, "join", noting)
    return waited


async def test_a_steady_host_gets_no_more_than_its_connections(rig, site, monkeypatch):
    waited, crowd = count_joins(monkeypatch), Crowd(seconds=0.005)
    www = site(default=crowd)
    run = await rig.run(numbered(www, 200, limits={"per_host": 3}))
    assert waited and crowd.most <= 3
    assert run.counts.records == www.counts.total() == 200


async def test_retry_after_withdraws_the_waiting_request(rig, site):
    numbers, refusal = itertools.count(), Reply(status=429, headers={"Retry-After": "1"})
    www = site(default=lambda hit: refusal if next(numbers) == 30 else "<h1>x</h1>")
    run = await rig.run(numbered(www, 35, limits={"per_host": 1}))
    assert www.hits[32].time - www.hits[31].time >= 1
    assert (run.counts.records, run.counts.retries, www.counts.total()) == (35, 1, 36)


async def test_a_stalled_page_holds_up_no_other(rig, site):
    released = threading.Event()
    www = site({"/40": lambda hit: released.wait(60) and "<h1>x</h1>"}, default="<h1>x</h1>")
    run = await rig.submit(numbered(www, 80, limits={"per_host": 2}))
    await rig.until(run, lambda run: run.counts.done == 79)
    released.set()
    assert (await rig.finish(run)).counts.records == www.counts.total() == 80


async def test_a_task_that_comes_back_while_robots_is_due_again(rig, site, monkeypatch):
    give_back, decide, join = [], RobotsGate.decide, LineQueues.join

    def holding(self, line, url, ticket):
        if line in self._busy and not give_back:
            give_back.append(lambda: self._return_item(ticket))
        else:
            join(self, line, url, ticket)

    def a_day_later(self, url, now):
        if len(give_back) != 1:
            return decide(self, url, now)
        give_back.append(asyncio.get_running_loop().call_soon(give_back[0]))
        return decide(self, url, now + FRESH_SECONDS)

    monkeypatch.setattr(LineQueues, "join", holding)
    monkeypatch.setattr(RobotsGate, "decide", a_day_later)
    www = site(default=Reply("<h1>x</h1>", delay=0.005))
    async with asyncio.timeout(30):
        run = await rig.run(numbered(www, 40, limits={"per_host": 1}))
    assert run.counts.records == 40
    assert [hit.path for hit in www.hits].count("/robots.txt") == 2


async def test_each_ticket_is_started_or_given_back_once(monkeypatch):
    monkeypatch.setattr(lines, "WAIT_SECONDS", 0.002)
    for seed in range(20):
        await play(random.Random(seed))


async def play(rng):
    started, fates, refused = {}, Counter(), set()

    def start(ticket):
        line, _ = ticket
        assert line not in started and line not in refused
        started[line] = ticket
        fates[ticket] += 1

    def end(line, status):
        if status != 200:
            refused.update(each for each in started if each % 2 == line % 2)
        del started[line]
        waiting.leave(line, status)

    waiting, tickets = LineQueues(start, lambda ticket: fates.update([ticket])), []
    for number in range(300):
        if started and rng.random() < 0.45:
            end(rng.choice(list(started)), rng.choice([200] * 20 + [0, 429, 503]))
        else:
            line = number // 30 * 4 + rng.randrange(4)
            tickets.append((line, number))
            waiting.join(line, f"http://host{line % 2}.example/", tickets[-1])
        if number % 100 == 99:
            time.sleep(0.003)
            await asyncio.sleep(0)
    while started:
        end(next(iter(started)), 200)
    waiting.close()
    assert fates == Counter(tickets)

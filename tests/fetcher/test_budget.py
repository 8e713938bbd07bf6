"""A body that has had to wait for memory arrives whole, and small ones never wait."""

import asyncio
import gzip
import random

import brotli
import pytest

from fyke.runtime.settings import Settings
from fyke_fetcher.http import budget
from fyke_fetcher.service import FetcherService
from tests.fetcher.support import fetching
from tests.support.site import Reply

CODINGS = {
    "identity": bytes,
    "gzip": gzip.compress,
    "br": lambda body: brotli.compress(body, quality=1),
}
LOOPBACK = Settings(allow_net=("127.0.0.0/8",))


def replies(seed):
    """Bodies of about the size at which waiting begins, which inflate little or much."""
    chance = random.Random(seed)
    for coding, encode in CODINGS.items():
        for size in (900_000, 1_100_000, 3_000_000):
            noise = chance.randbytes(chance.choice([1000, 200_000, size]))
            body = noise + bytes(size - len(noise))
            yield body, Reply(encode(body), headers={"Content-Encoding": coding})


@pytest.mark.parametrize("seed", range(2))
async def test_bodies_are_whole_however_they_share_a_small_budget(site, monkeypatch, seed):
    monkeypatch.setattr(budget, "BUDGET_BYTES", 1 << 20)
    bodies, sent = zip(*replies(seed), strict=True)
    www = site({f"/{n}": reply for n, reply in enumerate(sent)})
    async with fetching(LOOPBACK) as fetch:
        got = await asyncio.gather(*(fetch(www.url + path) for path in www.routes))
    assert [each.page.body == body for each, body in zip(got, bodies, strict=True)] == [True] * 9


async def test_only_a_large_body_waits_and_not_on_its_own_time(site, monkeypatch):
    held = [budget.BUDGET_BYTES]
    monkeypatch.setattr(FetcherService, "_held_bytes", lambda _: held[0])
    gzipped = {"Content-Encoding": "gzip"}
    sizes = {"/small": 500_000, "/large": 2_000_000}
    www = site({at: Reply(gzip.compress(bytes(n)), headers=gzipped) for at, n in sizes.items()})
    async with fetching(LOOPBACK) as fetch:
        large = asyncio.create_task(fetch(www.url + "/large", timeout=4))
        assert len((await fetch(www.url + "/small")).page.body) == 500_000
        await asyncio.sleep(4.5)
        assert not large.done()
        held[0] = 0
        assert len((await large).page.body) == 2_000_000

"""A served fetcher, with every body delivered over gRPC, against a bare aiohttp loop."""

import asyncio
import os
import subprocess
import time

import uvloop

from bench.harness import BENCH, WORK, Comparison, Timing, median_of, nginx, peers_python, shop
from fyke import v1
from fyke.runtime import remote
from tests.support.served import served

CONNECTIONS = 64
RUNS = 3


def asking(url):
    return v1.FetchRequest(request=v1.Request(url=url))


async def streamed(fetcher, urls):
    async def batches():
        for start in range(0, len(urls), 500):
            yield v1.FetchStreamRequest(requests=map(asking, urls[start : start + 500]))

    total = 0
    async for batch in fetcher.fetch_stream(batches()):
        total += sum(len(response.page.body) for response in batch.responses)
    return total


async def one_by_one(fetcher, urls):
    left = iter(urls)

    async def work():
        return sum([len((await fetcher.fetch(asking(url))).page.body) for url in left])

    return sum(await asyncio.gather(*(work() for _ in range(CONNECTIONS))))


def ours(address, how, urls, size):
    async def run():
        async with remote.connect(address) as peers:
            await peers.fetcher.fetch(asking(urls[0]))
            began = time.perf_counter()
            assert await how(peers.fetcher, urls) == size
            return Timing(time.perf_counter() - began)

    return uvloop.run(run())


def theirs(urls, size):
    (WORK / "urls.txt").write_text("\n".join(urls))
    command = [
        peers_python(),
        BENCH / "peers/aiohttp_fetch.py",
        WORK / "urls.txt",
        str(CONNECTIONS),
    ]
    seconds, total = subprocess.run(command, capture_output=True, check=True).stdout.split()
    assert int(total) == size
    return Timing(float(seconds))


def compare(name, address, how, folder, files, target):
    size = sum(file.stat().st_size for file in files)
    with nginx(folder) as base:
        urls = [f"{base}/{file.relative_to(folder)}" for file in files]
        own = median_of(RUNS, lambda: ours(address, how, urls, size))
        peer = median_of(RUNS, lambda: theirs(urls, size))
    note = f"{CONNECTIONS} connections; Fyke's side is two processes"
    rates = len(urls) / own.seconds, len(urls) / peer.seconds
    return Comparison(name, "pages/s", rates[0], "bare aiohttp", rates[1], target, note)


def measure():
    www = shop(10_000) / "www"
    pages = sorted((www / "p").iterdir())
    large = WORK / "large"
    large.mkdir(exist_ok=True)
    (large / "page.bin").write_bytes(os.urandom(5 << 20))
    with served("fetcher", "--allow-net", "127.0.0.0/8") as server:
        at = server.address
        yield compare("Fetch stream, 10,000 pages", at, streamed, www, pages, 0.6)
        yield compare(
            "Fetch stream, 100 of 5 MB", at, streamed, large, [large / "page.bin"] * 100, 0.3
        )
        yield compare("Unary Fetch, 3,000 pages", at, one_by_one, www, pages[:3000], 0.3)

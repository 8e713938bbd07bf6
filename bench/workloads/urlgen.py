"""URLs a second from templates, by each way in; and sitemap entries a second, beside Scrapy."""

import asyncio
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

from bench.harness import BENCH, WORK, Comparison, peers_python, timed
from fyke import v1
from fyke.api.urls import urls
from fyke.runtime.remote import connect
from fyke_urlgen import index
from tests.support.programs import FYKE
from tests.support.served import served

FLOOR = 500_000
NUMBERED = "https://shop.example/list?page={index}"


def _cases():
    """Each template, with its count and its last URL."""
    for count in (100_000, 10_000_000):
        template = v1.UrlTemplate(template=NUMBERED, start="1", end=str(count))
        yield f"{count:,} numbers", template, count, NUMBERED.format(index=count)
    timed_url = "https://logs.example/{datetime}"
    template = v1.UrlTemplate(template=timed_url, start="20220601", end="20220611", period="1s")
    yield "864,001 times", template, 864_001, timed_url.format(datetime="20220611000000")


async def _stream(address, template):
    async with connect(address) as peers:
        await peers.urlgen.count(v1.CountRequest(template=template))
        began, count = time.perf_counter(), 0
        async for batch in peers.urlgen.generate_stream(
            v1.GenerateStreamRequest(template=template)
        ):
            received = list(batch.urls)
            count += len(received)
        return time.perf_counter() - began, count, received[-1]


def _peak_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _templates():
    with served("urlgen") as server:
        for name, template, count, last in _cases():
            seconds, *found = asyncio.run(_stream(server.address, template))
            assert found == [count, last]
            note = f"the service's peak: {_peak_mb(server.process.pid):.0f} MB"
            rate = count / seconds
            yield Comparison(f"urlgen stream, {name}", "URLs/s", rate, "floor", FLOOR, 1, note)
    count, output = 5_000_000, WORK / "urls.txt"
    with output.open("wb") as file:
        timing = timed([FYKE, "urls", NUMBERED, "--start", 1, "--end", count], stdout=file)
    with output.open() as file:
        assert all(
            line == f"{url}\n" for line, url in zip(file, urls(NUMBERED, 1, count), strict=True)
        )
    output.unlink()
    rate, note = count / timing.seconds, "the whole command"
    yield Comparison(f"fyke urls, {count:,} numbers", "URLs/s", rate, "floor", FLOOR, 1, note)
    began = time.perf_counter()
    assert sum(1 for _ in urls(NUMBERED, 1, count)) == count
    rate = count / (time.perf_counter() - began)
    yield Comparison(f"fyke.urls, {count:,} numbers", "URLs/s", rate, "floor", FLOOR, 1)


def _sitemap(count):
    """The last half of its entries are from `since` on."""
    first = datetime(2022, 1, 1)
    entries = "".join(
        f"<url><loc>https://shop.example/p/{number}</loc>"
        f"<lastmod>{(first + timedelta(minutes=number)).isoformat()}+00:00</lastmod>"
        "<changefreq>daily</changefreq><priority>0.5</priority></url>\n"
        for number in range(count)
    )
    body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return body.encode(), first + timedelta(minutes=count // 2)


def _sitemaps():
    for count, rounds in ((100, 300), (50_000, 3)):
        body, since = _sitemap(count)
        request = v1.ReadIndexRequest(url="https://shop.example/s.xml", body=body, since=since)
        began = time.process_time()
        for _ in range(rounds):
            pages = index.read(request).pages
        ours = count * rounds / (time.process_time() - began)
        command = [
            peers_python(),
            BENCH / "peers/scrapy_sitemap.py",
            since.isoformat(),
            str(rounds),
        ]
        seconds, *kept = subprocess.check_output(command, input=body).decode().split()
        expected = [f"https://shop.example/p/{number}" for number in range(count // 2, count)]
        assert [page.url for page in pages] == kept == expected
        theirs = count * rounds / float(seconds)
        name = f"sitemap of {count:,}, by lastmod"
        yield Comparison(name, "entries/s", ours, "Scrapy", theirs, 2, "CPU time")


def measure():
    yield from _templates()
    yield from _sitemaps()

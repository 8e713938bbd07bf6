"""Five fields and all links, on one core: the engine, the command and gRPC, against parsel."""

import asyncio
import json
import sys
import time

import fyke
from bench.harness import WORK, Comparison, Timing, median_of, shop, timed
from bench.peers.parsel_pages import read_page
from fyke import v1
from fyke.languages import load_job
from fyke.runtime import remote
from fyke.web import weburl
from fyke_extractor.engine.engine import Engine
from tests.support.programs import FYKE, ROOT, public_data
from tests.support.served import served

RULES = """
rules:
  - follow: css a:[href]
    fields:
      title: css title:text
      heading: css h1:text
      description: css meta[name=description]:[content]
      image: css img:[src]
      language: css html:[lang]
"""
RULES_FILE = WORK / "five-fields.yaml"
# Pages in a batch of the stream, and unary calls in flight.
AT_ONCE = 16


def cpu(work):
    began = time.process_time()
    work()
    return Timing(time.process_time() - began)


def wall(work):
    began = time.perf_counter()
    work()
    return Timing(time.perf_counter() - began)


def through_python(page):
    (record,) = fyke.extract(RULES_FILE, page)
    return record


def in_process(job, pages):
    # A new engine each time, so that it remembers no link from an earlier round.
    engine = Engine(job)
    return [engine.extract(page).extraction for page in pages]


def check(extractions, pages):
    """The parsers' trees differ on a few broken pages, so nearly all must agree."""
    same_fields = same_links = 0
    for extraction, page in zip(extractions, pages, strict=True):
        fields, links = read_page(page.body, page.url)
        ours = json.loads(extraction.records[0].json)
        same_fields += all(letters(ours[name]) == letters(text) for name, text in fields.items())
        same_links += set(extraction.urls.split()) == set(map(weburl.normalize, links)) - {None}
    assert min(same_fields, same_links) >= 0.9 * len(pages), (same_fields, same_links)


def letters(text):
    return "".join((text or "").split())


async def over_grpc(address, job, pages, streaming):
    async def batches():
        yield v1.ExtractStreamRequest(rules={0: v1.Rules(job=job)})
        for start in range(0, len(pages), AT_ONCE):
            yield v1.ExtractStreamRequest(
                pages=[{"page": page} for page in pages[start : start + AT_ONCE]]
            )

    async with remote.connect(address) as peers:
        began = time.perf_counter()
        if streaming:
            stream = peers.extractor.extract_stream(batches())
            found = [each.extractions[0] async for batch in stream for each in batch.results]
        else:
            found, left = [None] * len(pages), enumerate(pages)

            async def call_in_turn():
                for number, page in left:
                    request = v1.ExtractRequest(page=page, rules={"job": job})
                    found[number] = (await peers.extractor.extract(request)).extraction

            await asyncio.gather(*(call_in_turn() for _ in range(AT_ONCE)))
        seconds = time.perf_counter() - began
    assert [each.records for each in found] == [each.records for each in in_process(job, pages)]
    return Timing(seconds)


def compare(name, files, address):
    job = load_job([RULES_FILE]).job
    pages = [
        v1.Page(
            url=f"http://site{n % 200}.test/a/{file.name}", body=file.read_bytes(), charset="utf-8"
        )
        for n, file in enumerate(files)
    ]
    check(in_process(job, pages), pages)
    parsel = median_of(3, lambda: cpu(lambda: [read_page(page.body, page.url) for page in pages]))

    def row(way, ours, theirs, target, note):
        rates = (len(pages) / ours.seconds, "parsel", len(pages) / theirs.seconds)
        return Comparison(f"Extract, {name}, {way}", "pages/s", *rates, target, note)

    ours = median_of(3, lambda: cpu(lambda: in_process(job, pages)))
    yield row("in process", ours, parsel, 3, "CPU time, one core")
    ours = median_of(3, lambda: wall(lambda: [through_python(page) for page in pages]))
    yield row("fyke.extract", ours, parsel, 2, "by the clock, given the rules' path for each page")
    for way, streaming in (("streaming gRPC", True), ("unary gRPC", False)):
        ours = median_of(3, lambda s=streaming: asyncio.run(over_grpc(address, job, pages, s)))
        yield row(way, ours, parsel, 2, "one client and one server; parsel in process")
    options = ("--url", "http://site.test/a/", "--charset", "utf-8")
    ours = median_of(3, lambda: timed([FYKE, "extract", RULES_FILE, *files, *options]))
    script = ROOT / "bench/peers/parsel_pages.py"
    theirs = median_of(1, lambda: timed([sys.executable, script, *files]))
    yield row("command", ours, theirs, 2, "whole commands, with start-up")


def measure():
    RULES_FILE.write_text(RULES)
    with served("extractor") as server:
        products = sorted((shop(1000, 2) / "www/p").iterdir())
        yield from compare("1,000 shop pages", products, server.address)
        real = sorted(public_data("pages").rglob("*.html"))
        yield from compare(f"{len(real)} real pages", real, server.address)

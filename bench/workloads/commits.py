"""Pages a second that one served coordinator commits, when fetching and extracting cost nothing.

It uses only what release 0.1.0 has, so with that release's packages on PYTHONPATH it measures it.
"""

import asyncio
import contextlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health_pb2

from bench.harness import BENCH, Comparison, shop
from bench.workloads.cluster import cpu_seconds
from fyke import v1
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke.v1.coordinator_pb2_grpc import CoordinatorServiceStub
from tests.support.postgres import PostgresServer
from tests.support.programs import free_port
from tests.support.served import served

SHOPS = 40
RUNS = 3
# Outcomes in a message: about the megabyte at which a real fetcher ends one.
BATCH = 400
# Every shop has the same pages, under a name of the same length. No request is ever made.
ORIGIN = "http://shop{:03}.example"
FIRST_ORIGIN = ORIGIN.format(0)
JOB = (BENCH / "shop.yaml").read_text()


async def real_outcomes(folder):
    """What the real extractor makes of each page of the shop, serialized, by the page's path."""
    robots = v1.Outcome(status=200, body=(folder / "robots.txt").read_bytes())
    outcomes = {"/robots.txt": robots.SerializeToString()}
    rules = v1.Rules(sources=[v1.Source(name="shop.yaml", text=JOB)])
    async with host(["extractor"], Settings()) as peers:
        for file in folder.rglob("*.html"):
            path = f"/{file.relative_to(folder)}"
            page = v1.Page(url=FIRST_ORIGIN + path, body=file.read_bytes())
            read = await peers.extractor.extract(v1.ExtractRequest(page=page, rules=rules))
            outcomes[path] = v1.Outcome(
                status=200,
                extractions=[read.extraction],
                latency_seconds=0.001,
                body_bytes=len(page.body),
                etag=f'"6774d0a0-{len(page.body):x}"',
                last_modified="Wed, 01 Jan 2025 05:20:32 GMT",
            ).SerializeToString()
    return outcomes


class InstantFetcher:
    """Answers each task at once with a prepared outcome, and counts the tasks."""

    def __init__(self, outcomes):
        self._outcomes = outcomes
        self.tasks = 0

    def crawl(self, requests, context):
        yield v1.CrawlResponse()
        first, length = FIRST_ORIGIN.encode(), len(FIRST_ORIGIN)
        for request in requests:
            self.tasks += len(request.tasks)
            for start in range(0, len(request.tasks), BATCH):
                response = v1.CrawlResponse()
                for task in request.tasks[start : start + BATCH]:
                    url = task.url
                    outcome = self._outcomes[url[length:]].replace(first, url[:length].encode())
                    response.outcomes.add(lease=task.lease).MergeFromString(outcome)
                yield response

    def watch_health(self, request, context):
        ended = threading.Event()
        context.add_callback(ended.set)
        context.send_initial_metadata([("fyke-egress", "")])
        yield health_pb2.HealthCheckResponse(status="SERVING")
        ended.wait()

    @contextlib.contextmanager
    def listening(self):
        crawl = grpc.stream_stream_rpc_method_handler(
            self.crawl, v1.CrawlRequest.FromString, v1.CrawlResponse.SerializeToString
        )
        watch = grpc.unary_stream_rpc_method_handler(
            self.watch_health, response_serializer=health_pb2.HealthCheckResponse.SerializeToString
        )
        handlers = [
            grpc.method_handlers_generic_handler("fyke.v1.FetcherService", {"Crawl": crawl}),
            grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Watch": watch}),
        ]
        server = grpc.server(ThreadPoolExecutor(4), handlers)
        server.add_insecure_port(address := f"127.0.0.1:{free_port()}")
        server.start()
        try:
            yield address
        finally:
            server.stop(None).wait()


def job_for(origins):
    starts = "".join(f"  - {origin}/index.html\n" for origin in origins)
    text = JOB.replace('  - "{base}/index.html"\n', starts)
    return v1.Source(
        name="shop.yaml", text=text.replace("per_host: 64", "per_host: 16, connections: 1024")
    )


def check_records(coordinator, run, folder, origins):
    stream = coordinator.StreamRecords(v1.StreamRecordsRequest(run=run.ref))
    records = [json.loads(line) for each in stream for line in each.batch.jsonl.splitlines()]
    products = list(map(json.loads, (folder / "truth.jsonl").read_text().splitlines()))
    paths = [product.pop("path") for product in products]
    truth = {
        origin + path: product | {"_table": "products"}
        for origin in origins
        for path, product in zip(paths, products, strict=True)
    }
    assert len(records) == len(truth), "records are missing or doubled"
    assert {record.pop("_url"): record for record in records} == truth, "the records are wrong"


def crawl(folder, outcomes, shops, postgres):
    """Pages a second, and the CPU microseconds that each process spent on a page."""
    origins, fetcher = list(map(ORIGIN.format, range(shops))), InstantFetcher(outcomes)
    database = ["--database", postgres.new_database()] if postgres else []
    with (
        fetcher.listening() as address,
        served(
            "coordinator", "urlgen", "cookies", f"--peer=fetcher={address}", *database
        ) as server,
        grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):

        def spent():
            seconds = {"coordinator": cpu_seconds(server.process.pid)}
            if postgres:
                seconds["PostgreSQL"] = cpu_seconds(postgres._process.pid)
            return seconds | {"stand-in": time.process_time()}

        coordinator = CoordinatorServiceStub(channel)
        run = coordinator.SubmitJob(v1.SubmitJobRequest(sources=[job_for(origins)])).run
        began, before = time.perf_counter(), spent()
        for response in coordinator.WatchRun(v1.WatchRunRequest(run=run.ref)):
            run = response.run
            if run.state != v1.RUN_STATE_RUNNING:
                break
        seconds, after = time.perf_counter() - began, spent()
        pages = shops * (len(outcomes) - 1)
        assert (run.counts.done, run.counts.failed) == (pages, 0), run
        assert fetcher.tasks == shops * len(outcomes), "a page was asked for twice"
        check_records(coordinator, run, folder, origins)
    return pages / seconds, {name: (after[name] - before[name]) / pages * 1e6 for name in after}


def compare(folder, outcomes, name, goal, postgres=None):
    runs = [crawl(folder, outcomes, SHOPS, postgres) for _ in range(RUNS)]
    rate, costs = sorted(runs, key=lambda run: run[0])[RUNS // 2]
    note = "CPU µs a page: " + ", ".join(f"{name} {cost:.0f}" for name, cost in costs.items())
    return Comparison(f"one coordinator, {name}", "pages/s", rate, "floor", goal, 1, note)


def measure():
    folder = shop(1000)
    outcomes = asyncio.run(real_outcomes(folder / "www"))
    yield compare(folder, outcomes, "SQLite", 15_000)
    with contextlib.closing(PostgresServer()) as postgres:
        yield compare(folder, outcomes, "PostgreSQL", 8_000, postgres)

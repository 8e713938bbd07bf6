import asyncio
import contextlib
import json
import threading
import time
from dataclasses import replace

import pytest

from fyke import v1
from fyke.errors import BadInputError, UnavailableError
from fyke.runtime.peers import Instance
from fyke.runtime.rpc.server import make_server
from fyke.runtime.services import host
from fyke_fetcher.streams import extractors
from tests.fetcher.support import LOOPBACK, Crawling, asking, eventually, fetching, raw, reason
from tests.support.programs import free_port
from tests.support.site import Reply, redirect

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)


def title(outcome):
    return json.loads(outcome.extractions[0].records[0].json)["title"]


async def test_each_kind_of_reply_gets_its_outcome(fetcher, site):
    dated = {
        "Date": "Mon, 01 Jan 2001 00:00:00 GMT",
        "Retry-After": "Mon, 01 Jan 2001 00:01:30 GMT",
    }
    routes = {
        "/page": Reply("<h1>Hi</h1><a href=/next>", headers={"ETag": '"1"', "Last-Modified": "x"}),
        "/moved": redirect("page#top", 301),
        "/nowhere": redirect("mailto:me@site.test"),
        "/refresh": '<meta http-equiv=refresh content="0; url=page">',
        "/busy": Reply("<h1>Busy</h1>", 429, {"Retry-After": "7"}),
        "/closed": Reply(status=503, headers=dated),
        "/gone": raw(b"HTTP/1.1 410 Gone\r\nContent-Length: 99\r\n\r\ncut"),
        "/image": PNG,
    }
    server = site(routes)
    async with Crawling(fetcher) as crawl:
        outcomes = await crawl.do(*(server.url + path for path in routes), "no URL")
    page, moved, nowhere, refresh, busy, closed, gone, image, invalid = outcomes
    assert (title(page), page.extractions[0].urls) == ("Hi", server.url + "/next")
    assert (page.etag, page.last_modified, page.body_bytes) == ('"1"', "x", 25)
    assert (moved.status, moved.redirect, refresh.redirect) == (301, *[server.url + "/page"] * 2)
    assert (nowhere.status, reason(nowhere)) == (302, "INVALID_REQUEST")
    assert (busy.retry_after_seconds, closed.retry_after_seconds, busy.extractions) == (7, 90, [])
    assert (gone.status, reason(gone)) == (410, "UNSPECIFIED")
    assert (image.status, reason(image), reason(invalid)) == (200, "MEDIA_TYPE", "INVALID_REQUEST")
    assert set(server.counts.values()) == {1}


async def test_a_tasks_own_request_and_validators(fetcher, site):
    server = site(default=lambda hit: Reply(status=304) if hit.headers["If-None-Match"] else "ok")
    job = v1.Job(request=v1.RequestOptions(headers={"A": "job", "B": "job"}))
    own = v1.Request(url=server.url, body=b"x", options=v1.RequestOptions(headers={"B": "own"}))
    async with Crawling(fetcher, job) as crawl:
        await crawl.one(server.url, request=own)
        assert (await crawl.one(server.url, etag='"1"')).status == 304
    seen = [(hit.method, hit.headers["A"], hit.headers["B"]) for hit in server.hits]
    assert seen == [("POST", "job", "own"), ("GET", "job", "job")]


async def test_robots_follows_redirects_and_is_cut_to_size(fetcher, site):
    other = site({"/rules": b"#" * 600_000}, host="127.0.0.2")
    server = site({"/robots.txt": redirect(other.url + "/rules"), "/loop": redirect("/loop")})
    async with Crawling(fetcher) as crawl:
        robots = await crawl.one(server.url + "/robots.txt", kind=v1.TASK_KIND_ROBOTS)
        loop = await crawl.one(server.url + "/loop", kind=v1.TASK_KIND_ROBOTS)
    assert (robots.status, robots.body, reason(robots)) == (200, b"#" * 512_000, "UNSPECIFIED")
    assert (reason(loop), server.counts["/loop"]) == ("TOO_MANY_REDIRECTS", 6)


async def test_a_late_task_is_returned_unsent(fetcher, site):
    server = site()
    async with Crawling(fetcher) as crawl:
        [late] = await crawl.do(server.url, start_by={"seconds": int(time.time()) - 1})
    assert (reason(late), server.hits) == ("RETURNED", [])


async def test_a_forgotten_plan_still_finishes_its_tasks(fetcher, site):
    server = site(default="<h1>Hi</h1>")
    async with Crawling(fetcher) as crawl:
        assert title((await crawl.do(server.url, forget=[1]))[0]) == "Hi"
        with pytest.raises(BadInputError, match="no plan 1"):
            await crawl.one(server.url)


async def test_draining_finishes_what_is_in_flight(fetcher, site):
    release = threading.Event()
    server = site(default=lambda hit: release.wait(30) and "<h1>Late</h1>")
    async with Crawling(fetcher) as crawl:
        crawl.send(server.url)
        news = asyncio.ensure_future(anext(crawl.responses))
        await eventually(lambda: server.hits)
        drained = asyncio.create_task(fetcher.drain())
        assert (await news).draining
        assert reason(await crawl.one(server.url)) == "RETURNED"
        with pytest.raises(UnavailableError):
            await fetcher.fetch(asking(server.url))
        assert not drained.done()
        release.set()
        assert title((await crawl.outcomes(1))[0]) == "Late"
    await drained


async def test_a_thousand_hosts_at_once(fetcher):
    count, arrived, everyone = 1000, [], asyncio.Event()

    async def answer(reader, writer):
        arrived.append(await reader.readuntil(b"\r\n\r\n"))
        if len(arrived) == count:
            everyone.set()
        await everyone.wait()
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nok")
        writer.close()

    hosts = [f"127.9.{n // 250}.{n % 250 + 1}" for n in range(count)]
    async with await asyncio.start_server(answer, hosts, 0) as server, Crawling(fetcher) as crawl:
        urls = ["http://{}:{}/".format(*each.getsockname()) for each in server.sockets]
        outcomes = await crawl.do(*(v1.Task(url=url, kind=v1.TASK_KIND_BODY) for url in urls))
    assert [each.body for each in outcomes] == [b"ok"] * count


@contextlib.asynccontextmanager
async def over_grpc(services):
    server = make_server(services)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield server, Instance(f"127.0.0.1:{port}")
    finally:
        await server.stop(None)


class Watched:
    """A real extractor that counts its pages, and can hold them."""

    def __init__(self, extractor, *, holds=False):
        self._extractor, self._holds, self.pages = extractor, holds, 0

    def __getattr__(self, name):
        return getattr(self._extractor, name)

    def extract_stream(self, requests):
        async def counted():
            async for request in requests:
                self.pages += len(request.pages)
                if not self._holds:
                    yield request

        return self._extractor.extract_stream(counted())


@pytest.fixture
async def extractor():
    async with host(["extractor"], LOOPBACK) as peers:
        yield peers.extractor


async def test_pages_are_spread_over_the_live_extractors(fetch, extractor, site):
    server = site({"/big": "<h1>Big</h1>" + " " * 5_000_000}, default="<h1>Hi</h1>")
    one, two = Watched(extractor), Watched(extractor)
    async with (
        over_grpc({"extractor": one}) as (_, first),
        over_grpc({"extractor": two}) as (_, second),
        Crawling(fetch.peers.fetcher) as crawl,
    ):
        crawl.send(server.url + "/big")
        waiting = asyncio.create_task(crawl.outcomes(1))
        await eventually(lambda: server.hits)
        fetch.peers.set_instances(
            "extractor", [Instance(f"127.0.0.1:{free_port()}"), first, second]
        )
        assert title((await waiting)[0]) == "Big"
        while not (one.pages and two.pages):
            assert {title(each) for each in await crawl.do(*[server.url] * 20)} == {"Hi"}


async def test_only_the_pages_in_a_dead_extractors_hands_are_poison(fetch, extractor, site):
    server, doomed = site(default="<h1>Hi</h1>"), Watched(extractor, holds=True)
    async with (
        over_grpc({"extractor": doomed}) as (dying, first),
        over_grpc({"extractor": extractor}) as (_, second),
        Crawling(fetch.peers.fetcher) as crawl,
    ):
        fetch.peers.set_instances("extractor", [first])
        waiting = asyncio.create_task(crawl.one(server.url))
        await eventually(lambda: doomed.pages)
        await dying.stop(None)
        assert reason(await waiting) == "POISON"
        waiting = asyncio.create_task(crawl.one(server.url))
        await eventually(lambda: len(server.hits) == 2)
        fetch.peers.set_instances("extractor", [first, second])
        assert title(await waiting) == "Hi"


async def test_with_no_extractor_a_page_is_returned(fetch, site, monkeypatch):
    monkeypatch.setattr(extractors, "PATIENCE_SECONDS", 0.1)
    async with Crawling(fetch.peers.fetcher) as crawl:
        assert reason(await crawl.one(site(default="ok").url)) == "RETURNED"


async def test_rules_that_the_extractor_refuses_cost_each_page_a_reason(fetcher, site):
    field = v1.Field(name="a", first_of=[v1.Chain(steps=["css [[["])])
    server = site(default="ok")
    async with Crawling(fetcher, v1.Job(rules=[v1.Rule(fields=[field])])) as crawl:
        for _ in range(2):
            assert reason(await crawl.one(server.url)) == "UNREADABLE"


async def test_the_fetch_stream_over_grpc(fetch, site):
    server = site({"/big": bytes(5_000_000)}, default=lambda hit: hit.path)
    urls = [server.url + "/big", "no URL", *(f"{server.url}/{n}" for n in range(2, 100))]

    async def batches():
        yield v1.FetchStreamRequest(requests=[asking(url, id=n) for n, url in enumerate(urls)])

    async with over_grpc(fetch.peers.local) as (_, instance):
        stream = fetch.peers.fetcher_at(instance.address).fetch_stream(batches())
        results = {each.id: each async for batch in stream for each in batch.responses}
    assert (len(results[0].page.body), reason(results[1])) == (5_000_000, "INVALID_REQUEST")
    assert [results[n].page.body for n in range(2, 100)] == [b"/%d" % n for n in range(2, 100)]


async def test_a_stalled_reader_stops_the_fetching_and_the_reading(fetch, site, monkeypatch):
    monkeypatch.setattr("fyke_fetcher.streams.base.MAX_WAITING_BYTES", 100_000)
    monkeypatch.setattr("fyke_fetcher.streams.fetch.MOST_PER_HOST", 4)
    monkeypatch.setattr("fyke_fetcher.streams.fetch.MOST_REQUESTS", 50)
    server, written = site(default=bytes(50_000)), []

    async def flood():
        for number in range(200):
            written.append(number)
            yield v1.FetchStreamRequest(requests=[asking(server.url, id=number)])

    stream = fetch.peers.fetcher.fetch_stream(flood())
    first = (await anext(stream)).responses
    await asyncio.sleep(0.3)
    assert len(written) <= 51
    assert len(server.hits) <= len(first) + 2 + 4
    assert len(first) + sum([len(batch.responses) async for batch in stream]) == 200


async def test_downloads_get_safe_stable_names(site, tmp_path):
    cut = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncut")
    server = site({"/cut.pdf": cut, "/none.png": Reply(status=404)}, default=PNG)
    folder = tmp_path / "out" / "images"
    paths = [
        "/a/logo.jpg",
        "/b/logo.jpg",
        "/..%2f..%2f.bashrc",
        "/",
        "/" + "é" * 300,
        "/a/logo.jpg",
    ]

    def task(path, to=folder):
        return v1.Task(url=server.url + path, kind=v1.TASK_KIND_DOWNLOAD, download_to=str(to))

    settings = replace(LOOPBACK, allow_output=(str(tmp_path / "out"),))
    async with fetching(settings) as fetch, Crawling(fetch.peers.fetcher) as crawl:
        saved = await crawl.do(*map(task, paths))
        failed = await crawl.do(task("/cut.pdf"), task("/none.png"), task("/x", folder / "../.."))
    files = sorted(folder.iterdir())
    assert [str(file) for file in files] == sorted({each.saved_as for each in saved})
    assert [(file.suffix, file.read_bytes()) for file in files] == [(".png", PNG)] * 5
    assert saved[0].saved_as == saved[5].saved_as
    assert saved[0].saved_as.startswith(str(folder / "logo-"))
    assert [reason(each) for each in failed] == ["BROKEN_REPLY", "UNSPECIFIED", "STORAGE"]
    assert not any(each.saved_as for each in failed)
    assert "/x" not in server.counts


@pytest.mark.parametrize(
    ("path", "body", "offered", "suffix"),
    [
        ("/get.php", b"PK\x03\x04", "", ".zip"),
        ("/get.aspx", b"a,b", "", ".txt"),
        ("/sheet.xlsx", b"PK\x03\x04", "", ".xlsx"),
        ("/get.php", b"PK\x03\x04", 'attachment; filename="../Report 1.XLSX"', ".xlsx"),
        ("/get", b"a,b", "attachment; filename*=UTF-8''caf%C3%A9.csv", ".csv"),
        ("/get", PNG, "inline; filename=logo.exe", ".png"),
    ],
)
async def test_a_downloads_extension_says_what_it_is(site, tmp_path, path, body, offered, suffix):
    headers = {"Content-Type": "application/octet-stream", "Content-Disposition": offered}
    server = site({path: Reply(body, headers=headers)})
    settings = replace(LOOPBACK, allow_output=(str(tmp_path),))
    async with fetching(settings) as fetch, Crawling(fetch.peers.fetcher) as crawl:
        await crawl.one(server.url + path, kind=v1.TASK_KIND_DOWNLOAD, download_to=str(tmp_path))
    assert [file.suffix for file in tmp_path.iterdir()] == [suffix]

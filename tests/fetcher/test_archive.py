import gzip
import io
import subprocess
import sys

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from fyke import v1
from fyke.errors import BadInputError
from fyke.web import warc
from tests.fetcher.support import Crawling, raw, reason, rules
from tests.support.site import Reply, redirect

PACKED = gzip.compress("<h1>Café</h1>\r\n\r\n".encode())
ROUTES = {
    "/page": Reply(PACKED, headers={"Content-Encoding": "gzip", "Set-Cookie": "id=private"}),
    "/moved": redirect("/page"),
    "/missing": Reply("no", 404),
    "/video": Reply(b"\0" * 99, headers={"Content-Type": "video/mp4"}),
    "/cut": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncut"),
}


async def test_a_replay_gives_the_crawls_outcomes_with_no_request(fetcher, site, tmp_path):
    server = site(ROUTES | {"/same": Reply(status=304)})
    urls = [server.url + path for path in ROUTES]
    file = tmp_path / "site.warc.gz"
    async with Crawling(fetcher, rules(archive=True, meta=["_fetched_at"])) as crawl:
        live = await crawl.do(*urls)
        assert not (await crawl.one(server.url + "/same")).warc
    file.write_bytes(warc.warcinfo("test", file.name) + b"".join(each.warc for each in live))
    check = [sys.executable, "-m", "warcio.cli", "check", "-v", file]
    report = subprocess.run(check, capture_output=True, check=True, text=True).stdout
    assert report.count("digest pass") == len(urls) + 1
    assert b"private" not in gzip.decompress(file.read_bytes())
    server.hits.clear()
    async with Crawling(fetcher, rules(meta=["_fetched_at"])) as crawl:
        pages = warc.read_pages(file)
        replayed = await crawl.do(*(v1.Task(url=page.url, archived=page.warc) for page in pages))
        assert reason(await crawl.one(urls[0], archived=live[0].warc[:-30])) == "NOT_ARCHIVED"
    for outcome in (*live, *replayed):
        for name in ("warc", "cookies", "latency_seconds", "body_bytes"):
            outcome.ClearField(name)
    assert (replayed, server.hits) == (live, [])
    assert "Café".encode() in live[0].extractions[0].records[0].json


def foreign(*, gzipped):
    """As wget writes: the request too, and the body as it was on the wire."""
    file = io.BytesIO()
    writer = WARCWriter(file, gzip=gzipped)
    wire = [("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")]
    for kind, payload, head in (
        ("request", b"", StatusAndHeaders("GET / HTTP/1.1", [], is_http_request=True)),
        (
            "response",
            b"%x\r\n%s\r\n0\r\n\r\n" % (len(PACKED), PACKED),
            StatusAndHeaders("200 OK", wire, "HTTP/1.1"),
        ),
    ):
        stream = io.BytesIO(payload)
        record = writer.create_warc_record(
            "http://Site.test", kind, stream, len(payload), http_headers=head
        )
        writer.write_record(record)
    return file.getvalue()


@pytest.mark.parametrize("gzipped", [True, False])
async def test_other_tools_archives(fetcher, tmp_path, gzipped):
    (tmp_path / "other").write_bytes(foreign(gzipped=gzipped))
    [page] = warc.read_pages(tmp_path / "other")
    assert page.url == "http://site.test/"
    async with Crawling(fetcher) as crawl:
        outcome = await crawl.one(page.url, archived=page.warc)
    assert "Café".encode() in outcome.extractions[0].records[0].json


@pytest.mark.parametrize(
    "content",
    [b"<html>no archive", foreign(gzipped=False)[:-30], foreign(gzipped=True)[:-40], None],
    ids=["other", "cut", "cut-gzip", "absent"],
)
def test_a_damaged_archive_is_named(tmp_path, content):
    if content:
        (tmp_path / "bad.warc").write_bytes(content)
    with pytest.raises(BadInputError, match=r"bad\.warc"):
        list(warc.read_pages(tmp_path / "bad.warc"))

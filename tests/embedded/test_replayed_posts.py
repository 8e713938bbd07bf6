"""`fyke replay --warc` for requests that share a URL."""

import io
import json

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def answer(body):
    return f"<h1>{body or 'get'}</h1>"


def write_job(folder, url):
    starts = [url, *({"url": url, "method": "POST", "body": body} for body in ("a", "b"))]
    rules = [{"fields": {"title": "css h1:text"}}]
    job = {"start": starts, "rules": rules, "archive": True, "limits": {"rate": 0}}
    (folder / "job.json").write_text(json.dumps(job))


def replayed_titles(fyke, archive):
    records = fyke("replay", "job.json", "--warc", archive, status=0).records
    return sorted(record["title"] for record in records)


def test_posts_are_answered_from_an_exported_archive(fyke, site, tmp_path):
    write_job(tmp_path, site(default=lambda hit: answer(hit.body.decode())).url + "/")
    fyke("run", "job.json", status=0)
    assert replayed_titles(fyke, ".fyke/job/archive/job-1.warc.gz") == ["a", "b", "get"]


@pytest.mark.parametrize("request_first", [True, False])
def test_posts_are_answered_from_another_tools_archive(fyke, tmp_path, request_first):
    url = "http://127.0.0.1:1/"
    write_job(tmp_path, url)
    with (tmp_path / "other.warc.gz").open("wb") as file:
        writer = WARCWriter(file)

        def record(kind, head, body):
            payload = io.BytesIO(body.encode())
            return writer.create_warc_record(url, kind, payload, len(body), http_headers=head)

        for body in ("", "a", "b", "never asked"):
            line = f"{'POST' if body else 'GET'} / HTTP/1.1"
            asking = StatusAndHeaders(line, [("Host", "a")], is_http_request=True)
            reply = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            pair = [record("request", asking, body), record("response", reply, answer(body))]
            first, second = pair if request_first else reversed(pair)
            first_id = first.rec_headers.get_header("WARC-Record-ID")
            second.rec_headers.add_header("WARC-Concurrent-To", first_id)
            writer.write_record(first)
            writer.write_record(second)
    assert replayed_titles(fyke, "other.warc.gz") == ["a", "b", "get"]

"""Pages that are far larger than they look take no process past 600 MB."""

import gzip
import subprocess
import sys

import pytest

from tests.embedded.test_stored_jobs import TITLE, write
from tests.support.programs import FYKE
from tests.support.site import Reply

# A process's own figure would start from that of pytest, from which it is forked.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


def gzipped(text, media_type="text/html"):
    headers = {"Content-Encoding": "gzip", "Content-Type": media_type}
    return Reply(gzip.compress(text.encode(), 4), headers=headers)


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """Runs a job, and gives its summary and the megabytes of its largest process."""
    monkeypatch.setenv("FYKE_WORKERS", "1")

    def run(www, rules):
        starts = [www.url + path for path in www.routes]
        write(
            tmp_path, {"start": starts, "rules": rules, "robots": False, "limits": {"per_host": 32}}
        )
        command = [sys.executable, "-c", MEASURE, FYKE, "run", "j.json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=150)
        return done.stderr, int(done.stdout)

    return run


def test_replies_that_inflate_take_turns(site, measure):
    reply = gzipped('{"a": 1}' + " " * 60_000_000, "application/json")
    www = site({f"/{n}": reply for n in range(12)})
    summary, megabytes = measure(www, [{"fields": {"a": "jpath a"}}])
    assert "12 = 12 done" in summary
    assert 120 < megabytes < 600


def test_a_page_past_a_limit_fails_alone(site, measure):
    pages = {
        "/links": gzipped('<a href="/x">x</a>' * 1_000_000),
        "/fewer-links": gzipped("".join(f'<a href="/{n}">x</a>' for n in range(100_001))),
        "/divs": gzipped("<div>" * 400 + "x" * 2_000_000),
        "/smaller-divs": gzipped("<div>" * 400 + "x" * 100_000),
        "/json": gzipped("[" + "{}," * 3_000_000 + "{}]", "application/json"),
        "/fine": "<div>fine</div>",
    }
    rules = [{"follow": "css a:[href]"}, {"each": "css div", "fields": {"text": "css div:text"}}]
    summary, megabytes = measure(site(pages), rules)
    assert "6 = 1 done + 5 failed (5 too large)" in summary
    for said in (
        "/links: the page has more than 700,000 elements",
        "/fewer-links: the page gives more than 100,000 records and links",
        "/divs: the rules need over 200 MiB",
        "/smaller-divs: the page gives more than 33,554,432 bytes",
        "/json: the page has more than 4,000,000 commas",
    ):
        assert said in summary
    assert megabytes < 600


def test_a_larger_max_body_raises_the_limits(fyke, site, tmp_path):
    www = site({"/": gzipped("<h1>long</h1>" + "<br>" * 800_000)})
    write(
        tmp_path,
        {"start": www.url, "rules": [{"fields": TITLE}], "request": {"max_body": "128MiB"}},
    )
    assert fyke("run", "j.json", status=0).records[0]["title"] == "long"

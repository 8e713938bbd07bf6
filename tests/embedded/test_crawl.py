"""`fyke crawl`: a site's pages and links, with no rules."""

import subprocess
from pathlib import Path

import pytest

from tests.support.programs import ROOT, free_port, missing, program, running
from tests.support.site import redirect

FAST = ("--rate", 0, "--per-host", 16)


@pytest.fixture
def small(site):
    home = '<title>Home</title><a href="/old"></a><a href="/gone"></a><a href="http://x.invalid/">'
    return site({"/": home, "/old": redirect("/new", 301), "/new": "<p>no title"})


def test_pages(fyke, small, tmp_path):
    done = fyke("crawl", small.url, *FAST, "-o", "-", "-o", "pages.txt", status=0)
    assert done.records == [
        {"url": small.url + "/", "status": 200, "depth": 0, "title": "Home"},
        {"url": small.url + "/old", "status": 301, "depth": 1, "title": None},
        {"url": small.url + "/gone", "status": 404, "depth": 1, "title": None},
        {"url": small.url + "/new", "status": 200, "depth": 1, "title": None},
    ]
    assert (tmp_path / "pages.txt").read_text().split() == [small.url + "/", small.url + "/new"]


def test_links(fyke, small):
    targets = [small.url + "/old", small.url + "/gone", "http://x.invalid/"]
    found = fyke("crawl", small.url, *FAST, "--links", status=0).records
    assert found == [{"from": small.url + "/", "url": target} for target in targets]


@pytest.fixture(scope="module")
def manual():
    folder = next(Path("/usr/share/doc").glob("postgresql-doc-*/html"), None)
    if folder is None:
        missing("Debian's postgresql-doc")
    program("nginx")
    port = free_port()
    with running([ROOT / "bench/serve_static.sh", folder, port], port):
        yield f"http://127.0.0.1:{port}"


def wget(manual, folder, depth):
    command = [program("wget"), "-q", "-r", "-l", depth, "-nH", "--no-proxy", "-P", folder]
    subprocess.run([*command, f"{manual}/index.html"])
    return {f"{manual}/{path.relative_to(folder)}" for path in folder.rglob("*.html")}


def test_the_postgresql_manual_has_the_pages_that_wget_finds(fyke, manual, tmp_path):
    pages = fyke("crawl", f"{manual}/index.html", *FAST, status=0).records
    found = {page["url"] for page in pages if page["status"] == 200}
    assert found == wget(manual, tmp_path / "all", "inf") and len(found) > 1000
    near = {page["url"] for page in pages if page["depth"] <= 2}
    for attempt in range(2):
        command = ("crawl", f"{manual}/index.html", *FAST, "--depth", 2, "--state", attempt)
        assert {page["url"] for page in fyke(*command, status=0).records} == near

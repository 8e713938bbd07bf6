"""The shop, crawled again through the command after the site has changed."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.site import Reply

ONE_WORKER = {"FYKE_WORKERS": "1"}


@pytest.fixture
def www(make_shop, site, tmp_path):
    return site(folder=shutil.copytree(make_shop(30).www, tmp_path / "www"))


@pytest.fixture
def run(fyke, shop, www, tmp_path):
    job = shop.job.read_text().replace("table: products", "table: products\n    key: sku")
    (tmp_path / "shop.yaml").write_text(f"{job}archive: true\nretry: {{attempts: 1}}\n")
    command = "run", "shop.yaml", "--set", f"base={www.url}"
    return lambda *more, status: fyke(*command, *more, env=ONE_WORKER, status=status)


def edit(www, pages, old, new):
    for page in www.folder.glob(pages):
        page.write_text(re.sub(old, new, page.read_text("utf-8")), "utf-8")


def test_changes_are_the_five_events_and_nothing_else(run, www):
    first = {record["_url"]: record for record in run("--changes", status=0).records}
    assert [record["_change"] for record in first.values()] == ["added"] * 30

    edit(www, "p/[123].html", r'"price">\$[\d.]+', '"price">$0.25')
    (www.folder / "p/4.html").unlink()
    shutil.copy(www.folder / "p/5.html", www.folder / "p/new.html")
    edit(www, "p/new.html", r'data-sku="\w+"', 'data-sku="NEW"')
    edit(www, "index.html", "Welcome", '<a href="/p/new.html">New</a>')
    www.routes["/p/6.html"] = Reply(status=500)
    edit(www, "**/*.html", "</footer>", "<p>Winter sale</p></footer>")

    events = {record["_url"]: record for record in run("--changes", status=3).records}
    assert {url.removeprefix(www.url): event["_change"] for url, event in events.items()} == {
        "/p/1.html": "changed",
        "/p/2.html": "changed",
        "/p/3.html": "changed",
        "/p/4.html": "removed",
        "/p/new.html": "added",
    }
    changed, removed = f"{www.url}/p/1.html", f"{www.url}/p/4.html"
    assert events[changed]["price"] == 0.25
    assert events[changed]["_before"]["price"] == first[changed]["price"]
    assert events[removed] == first[removed] | {"_change": "removed"}


def test_a_renamed_class_is_named_and_an_unchanged_site_raises_nothing(run, www):
    run(status=0)
    assert "price" not in run(status=0).err
    edit(www, "p/*.html", 'class="price"', 'class="cost"')
    (loss,) = (line for line in run(status=3).err.splitlines() if line.split()[0] == "loss")
    assert "products.price" in loss


def test_warcios_checker_passes_the_archive(run, www, tmp_path):
    run(status=0)
    (archive,) = (tmp_path / ".fyke/shop/archive").glob("*.warc.gz")
    check = [sys.executable, "-m", "warcio.cli", "check", "-v", archive]
    report = subprocess.run(check, capture_output=True, check=True, text=True).stdout
    assert report.count("digest pass") == report.count("WARC-Record-ID") > len(www.counts) > 70

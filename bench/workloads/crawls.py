"""Each kind of crawl beside the faster of tuned Scrapy and tuned Scrapling, small and large."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from bench import synthetic_site as synthetic
from bench.crawling import (
    OUT,
    STATE,
    against_fastest,
    compare,
    counted,
    job_command,
    peer_timings,
    site_stats,
    synthetic_site,
)
from bench.harness import WORK, Comparison, median_of, nginx, shop, timed
from tests.support.programs import FYKE, missing, program, public_data

LIMITS = {"per_host": 64, "rate": 0}
FOLLOW = {"follow": "css a:[href]"}
PRODUCTS = {"match": "*/p/*", "fields": {"title": "css h1:text", "brand": "css td.brand:text"}}
HEADINGS = {"fields": {"title": "css h1:text"}}


def on_the_shop(products, seed):
    www = shop(products, seed) / "www"
    pages = len(list(www.rglob("*.html")))
    size = f"{pages:,} pages"
    with nginx(www) as base:
        home = [f"{base}/index.html"]
        crawl = [FYKE, "crawl", *home, "--per-host", 64, "--rate", 0, "--state", STATE, "-o", OUT]
        yield compare(f"Link crawl, {size}", crawl, "listing", home, pages=pages, records=pages)

        lists = [f"{base}/c/{n}/1.html" for n in range(40)]
        brand = {"from": "css h3 a:[href]", "steps": "css td.brand:text"}
        fields = {"title": "css h3 a:text", "brand": brand}
        rule = {"each": "css article.card", "next": "css a.next:[href]", "fields": fields}
        command = job_command({"start": lists, "limits": LIMITS, "rules": [rule]})
        label = f"List and detail, {size}"
        yield compare(label, command, "joins", lists, pages=pages - 1, records=products)

        job = {"start": home, "limits": LIMITS, "rules": [FOLLOW, PRODUCTS]}
        command = job_command(job | {"archive": True})
        row = compare(
            f"Archiving, {size}", command, "archiving", home, pages=pages, records=products
        )
        yield row
        counted(command, products)
    command = job_command(job, "replay")[:-2]
    replay = median_of(3, lambda: counted(command, products, fresh=False))
    yield Comparison(f"Replay, {size}", "pages/s", pages / replay.seconds, "its crawl", row.ours, 1)

    with nginx(www, extra='add_header Set-Cookie "visit=$request_id; Path=/";') as base:
        home = [f"{base}/index.html"]
        command, label = job_command(job | {"start": home}), f"A cookie on every reply, {size}"
        yield compare(label, command, "products", home, pages=pages, records=products)


def on_the_manual():
    folder = next(Path("/usr/share/doc").glob("postgresql-doc-*/html"), None)
    folder = folder or missing("Debian's postgresql-doc")
    pages = len(list(folder.glob("*.html")))
    with nginx(folder) as base:
        home = f"{base}/index.html"
        crawl = [FYKE, "crawl", home, "--per-host", 64, "--rate", 0, "--state", STATE, "-o", OUT]
        ours = median_of(3, lambda: counted(crawl, pages))
        peers = peer_timings("listing", [home], pages)
        yield against_fastest("Link crawl, the PostgreSQL manual", pages, ours, peers)
        wget = [program("wget"), "-q", "-r", "-l", "inf", "--no-proxy", "--follow-tags=a", home]
        theirs = median_of(3, lambda: timed([*wget, "-P", WORK / "wget"]))
        shutil.rmtree(WORK / "wget")
        yield against_fastest("Link crawl, the PostgreSQL manual", pages, ours, {"wget -r": theirs})


@contextlib.contextmanager
def numbered_copies(pages, copies):
    """A folder with each page so many times.

    Each copy shows its number, since many URLs with one half-empty page look like a block.
    """
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        for number, file in enumerate(sorted(pages.rglob("*.html")) * copies):
            page = file.read_bytes() + b"<p>Page %d</p>" % number
            Path(folder, f"{number}.html").write_bytes(page)
        # Or Fyke's first commit would wait while they are written to the disk.
        os.sync()
        yield Path(folder)


def on_real_pages(copies):
    fields = {
        "title": "css title:text",
        "heading": "css h1:text",
        "description": "css meta[name=description]:[content]",
        "canonical": "css link[rel=canonical]:[href]",
        "images": {"steps": "css img:[src]", "many": True},
    }
    with numbered_copies(public_data("pages"), copies) as folder, nginx(folder) as base:
        urls = [f"{base}/{file.name}" for file in sorted(folder.iterdir())]
        (WORK / "urls.txt").write_text("\n".join(urls))
        job = {"start": [{"list": "urls.txt"}], "limits": LIMITS, "rules": [{"fields": fields}]}
        label, count = f"Real pages, {len(urls):,}", len(urls)
        yield compare(label, job_command(job), "articles", urls, pages=count, records=count)


def on_a_json_api(feeds):
    fields = {name: f"jpath {name}" for name in ("id", "name", "price")}
    rule = {
        "each": "jpath items[*]",
        "next": "jpath next",
        "fields": fields | {"city": "jpath seller.city"},
    }
    pages = feeds * synthetic.API_PAGES
    with synthetic_site() as port:
        starts = [f"http://127.0.0.1:{port}/api/{feed}/0" for feed in range(feeds)]
        command = job_command({"start": starts, "limits": LIMITS, "rules": [rule]})
        records = pages * synthetic.API_ITEMS
        label = f"JSON API, {records:,} records"
        yield compare(label, command, "api", starts, pages=pages, records=records)


def many_hosts_command(port, hosts, pages_each, limits):
    urls = [
        f"http://{synthetic.address(host)}:{port}/p/{page}"
        for page in range(pages_each)
        for host in range(hosts)
    ]
    (WORK / "urls.txt").write_text("\n".join(urls))
    return urls, job_command(
        {"start": [{"list": "urls.txt"}], "limits": limits, "rules": [HEADINGS]}
    )


def with_latency(hosts):
    limits = {"per_host": 4, "connections": 512}
    with synthetic_site(hosts, 0.05) as port:
        urls, command = many_hosts_command(port, hosts, 50, limits | {"rate": 0})
        label, count = f"50 ms latency, {hosts} hosts", len(urls)
        yield compare(label, command, "headings", urls, pages=count, records=count, **limits)


def with_slow_hosts(hosts=1000, delay=1):
    with synthetic_site(hosts, delay) as port:
        urls, command = many_hosts_command(port, hosts, 10, {"per_host": 2, "connections": 2000})
        timing, stats = counted(command, len(urls)), site_stats(port)
    assert stats["most_on_a_host"] <= 2
    note = f"at most {stats['most_on_a_host']} on a host, of 2 allowed; {timing.seconds:.1f} s"
    label = f"Hosts that take {delay} s, held at once"
    yield Comparison(label, "hosts", stats["most_hosts"], "floor", hosts, 1, note)


def measure():
    yield from on_the_shop(1000, 2)
    yield from on_the_shop(5000, 5)
    for size in (2, 50):
        yield from on_a_json_api(size)
    for size in (20, 200):
        yield from with_latency(size)
    yield from with_slow_hosts()
    yield from on_the_manual()
    for size in (1, 20):
        yield from on_real_pages(size)

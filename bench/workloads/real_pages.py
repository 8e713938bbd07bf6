"""Real pages, gzipped and over TLS: four fields and every link."""

import gzip
import json
import os
import shutil

from bench.crawling import OUT, STATE, against_fastest, by_cpu_time, counted
from bench.harness import BENCH, WORK, certificate, median_of, nginx, peers_python
from tests.support.programs import FYKE, public_data

# Each page is served under many URLs, so that a run has about this many.
PAGES = 2500
FIELDS = ("title", "heading", "image", "price")
# The sides read a few pages differently: Fyke leaves hidden text out, and mends broken JSON-LD.
LEAST_AGREEMENT = 0.9
DIRECTIVES = """
gzip_static always; charset utf-8;
location ~ ^/item-\\d+-(\\d+)$ { rewrite -(\\d+)$ /$1.html break; }
"""


def site_of(data):
    """A folder with the pages of a data set as 0.html.gz and so on, and how many there are."""
    folder = WORK / f"real-{data}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    files = sorted(public_data(data).rglob("*.html*"))
    for number, file in enumerate(files):
        body = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        # At the level that servers use, whatever the data set's is.
        (folder / f"{number}.html.gz").write_bytes(gzip.compress(body, 6))
    return folder, len(files)


def fyke_command(base, copies, count):
    values = (f"base={base}", f"copies={copies}", f"last={count - 1}")
    options = [word for value in values for word in ("--set", value)]
    return [FYKE, "run", BENCH / "real_pages.yaml", *options, "--state", STATE, "-o", OUT]


def written():
    """Each field's value on each page of the last run, with no white space."""
    return {
        (record["_url"], name): "".join(str(record[name] or "").split())
        for record in map(json.loads, OUT.read_text().splitlines())
        for name in FIELDS
    }


def agreement(ours, theirs):
    """The share of the values that either side found, on which the two agree."""
    assert ours.keys() == theirs.keys(), "the two sides read different pages"
    same = [ours[key] == theirs[key] for key in ours if ours[key] or theirs[key]]
    return sum(same) / len(same)


def measure():
    env = os.environ | {"SSL_CERT_FILE": str(certificate())}
    for data, label in (("products", "Real shop pages"), ("pages", "Real articles, over TLS")):
        folder, count = site_of(data)
        copies = round(PAGES / count)
        pages = copies * count
        with nginx(folder, extra=DIRECTIVES, tls=True) as base:

            def run(command, runs, pages=pages):
                return median_of(runs, lambda: counted(command, pages, env=env)), written()

            ours, our_values = run(fyke_command(base, copies, count), 5)
            peer = [peers_python(), BENCH / "peers/scrapy_real_pages.py", base, copies, count, OUT]
            scrapy, its_values = run(peer, 3)
        agreed = agreement(our_values, its_values)
        assert agreed >= LEAST_AGREEMENT, f"the sides agree on only {agreed:.1%} of the values"
        label = f"{label}, {pages:,}"
        row = against_fastest(label, pages, ours, {"tuned Scrapy": scrapy}, 6)
        row.note += f"; {agreed:.1%} of the values are the same"
        yield row
        yield by_cpu_time(label, pages, ours, "tuned Scrapy", scrapy, 3)

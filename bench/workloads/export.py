"""`fyke export` of a crawled million records to each file format, against the stated floor."""

import json
import random
import shutil
import subprocess
import sys

from bench.harness import WORK, Comparison, nginx, timed
from bench.make_shop import WORDS, phrase
from tests.support.programs import FYKE

FLOOR = 100_000
SMALL, LARGE = 200_000, 1_000_000
PER_PAGE = 1000
ENDINGS = ["jsonl", "jsonl.gz", "jsonl.zst", "json", "csv", "parquet"]
JOB = """
name: catalogue
start:
  - {{url: "{base}/{{n}}.json", vars: {{n: {{start: 1, end: {pages}}}}}}}
limits: {{per_host: 4, rate: 0}}
rules:
  - table: products
    each: jpath [*]
    key: sku
    fields:
      title: {{steps: jpath title, type: string}}
      price: {{steps: jpath price, type: float}}
      sku: {{steps: jpath sku, type: string}}
      stock: {{steps: jpath stock, type: int}}
      brand: {{steps: jpath brand, type: string}}
      tags: {{steps: "jpath tags[*]", many: true}}
"""
# A digest of the records that does not depend on their order.
DIGEST = """
import sys, duckdb
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("SET enable_progress_bar = false")
print(db.execute(f'''
    SELECT count(*), sum(hash(title, price::DOUBLE, sku, stock::BIGINT, brand, tags::JSON::TEXT[]))
    FROM '{sys.argv[1]}' ''').fetchone())
"""


def digest(source):
    # In another process: a child's peak memory starts at its parent's.
    return subprocess.check_output([sys.executable, "-c", DIGEST, source], text=True)


def write_site(folder, records):
    rng = random.Random(1)
    folder.mkdir(parents=True)
    for page in range(1, records // PER_PAGE + 1):
        products = [
            {
                "title": phrase(rng, 4),
                "price": rng.randint(100, 99_999) / 100,
                "sku": f"S{rng.getrandbits(64):016X}",
                "stock": rng.randint(0, 500),
                "brand": phrase(rng, 1),
                "tags": rng.sample(WORDS, rng.randint(1, 4)),
            }
            for _ in range(PER_PAGE)
        ]
        (folder / f"{page}.json").write_text(json.dumps(products))


def crawled(records):
    """A folder with a finished run's state, and the digest of the site that it came from."""
    folder = WORK / f"export-{records}"
    if not (folder / "digest").exists():
        shutil.rmtree(folder, ignore_errors=True)
        write_site(folder / "www", records)
        with nginx(folder / "www") as base:
            (folder / "job.yaml").write_text(JOB.format(base=base, pages=records // PER_PAGE))
            timed([FYKE, "run", "job.yaml"], cwd=folder)
        (folder / "digest").write_text(digest(folder / "www/*.json"))
        shutil.rmtree(folder / "www")
    return folder


def compare(name, export, target):
    """`export(folder)` gives its Timing, and a file with what it wrote, which is then checked."""
    timings = {}
    for records in (SMALL, LARGE):
        folder = crawled(records)
        timings[records], written = export(folder)
        assert digest(written) == (folder / "digest").read_text(), f"{name} has wrong records"
        written.unlink()
    small, large = timings.values()
    return Comparison(
        f"export {LARGE:,} records to {name}",
        "records/s",
        LARGE / large.seconds,
        "floor",
        FLOOR,
        target,
        f"peak {large.peak_mb:.0f} MB; {SMALL:,} records take {small.seconds:.1f} s"
        f" and {small.peak_mb:.0f} MB",
    )


def measure():
    for ending in ENDINGS:

        def export(folder, ending=ending):
            path = folder / f"out.{ending}"
            return timed([FYKE, "export", "job.yaml", "-o", path], cwd=folder), path

        yield compare(f".{ending}", export, target=1)

"""The main job: the shop crawled into records, through the command and through Python."""

import json
import shutil
import sys

from bench.crawling import OUT, STATE, by_cpu_time
from bench.harness import BENCH, Comparison, median_of, nginx, peers_python, shop, timed
from tests.support.programs import FYKE

PRODUCTS = 10_000
THROUGH_PYTHON = """
import sys, fyke, orjson
with open(sys.argv[4], "wb") as out:
    for record in fyke.run(sys.argv[1], {"base": sys.argv[2]}, state=sys.argv[3]):
        out.write(orjson.dumps(record) + b"\\n")
"""


def checked(command, folder):
    """Time a whole command from no state, and check that it wrote exactly the true records."""
    shutil.rmtree(STATE, ignore_errors=True)
    OUT.unlink(missing_ok=True)
    timing = timed(command)
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
    found = [json.loads(line) for line in OUT.read_text().splitlines()]
    for record in found:
        record["path"] = "/" + record.pop("_url").split("/", 3)[3]
        record.pop("_table", None)
    assert sorted(found, key=lambda each: each["path"]) == sorted(truth, key=lambda e: e["path"])
    return timing


def fyke_command(base, job=BENCH / "shop.yaml"):
    return [FYKE, "run", job, "--set", f"base={base}", "--state", STATE, "-o", OUT]


def peer_command(script, base, *arguments):
    return [peers_python(), BENCH / "peers" / script, f"{base}/index.html", OUT, *arguments]


def measure():
    for products, seed in ((PRODUCTS, 1), (1000, 2)):
        folder = shop(products, seed)
        pages = len(list((folder / "www").rglob("*.html")))
        with nginx(folder / "www") as base:

            def run(command, runs=3, folder=folder):
                return median_of(runs, lambda: checked(command, folder))

            ours = run(fyke_command(base), 5)
            python = run(
                [sys.executable, "-c", THROUGH_PYTHON, BENCH / "shop.yaml", base, STATE, OUT]
            )
            scrapy = run(peer_command("scrapy_shop.py", base, "tuned"))
            scrapling = run(peer_command("scrapling_shop.py", base))
            floor = run(peer_command("floor_shop.py", base))
            # Crawlee would take five minutes on the large shop.
            crawlee = products < PRODUCTS and run(peer_command("crawlee_shop.py", base))
        name, goal = f"Shop, {products:,} products", 10 if products == PRODUCTS else 2

        def row(label, timing, against, theirs, target, pages=pages):
            note = f"{timing.seconds:.2f} s against {theirs.seconds:.2f} s"
            rates = (pages / timing.seconds, against, pages / theirs.seconds)
            return Comparison(label, "pages/s", *rates, target, note)

        yield row(name, ours, "tuned Scrapy", scrapy, goal)
        yield row(f"{name}, fyke.run", python, "tuned Scrapy", scrapy, goal)
        yield row(name, ours, "tuned Scrapling", scrapling, 2)
        if products == PRODUCTS:
            yield row(name, ours, "a bare loop with nothing durable", floor, 1)
            yield by_cpu_time(name, pages, ours, "tuned Scrapy", scrapy, 4)
        else:
            yield row(name, ours, "Crawlee", crawlee, 2)

"""The shop in RuiJi and in Creeper, each beside the same crawl as a YAML job."""

import json
import shutil

from bench.harness import WORK, Comparison, median_of, nginx, shop, timed
from tests.languages.support import EXAMPLES
from tests.languages.test_shop import BASE, products
from tests.support.programs import FYKE

JOBS = {"YAML": ["shop.yaml"], "RuiJi": ["shop.feed", "products.rule"], "Creeper": ["shop.crs"]}
MOST_TIME_PER_PAGE = 1.5


def read(file):
    return products(map(json.loads, file.read_bytes().splitlines()))


def crawl(names, base, truth):
    folder = WORK / "languages"
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text((EXAMPLES / name).read_text().replace(BASE, base))
    command = [FYKE, "run", *names, EXAMPLES / "local.yaml", "-o", "out.jsonl"]

    def once():
        shutil.rmtree(folder / ".fyke", ignore_errors=True)
        timing = timed(command, cwd=folder)
        assert read(folder / "out.jsonl") == truth, f"{names} gave wrong records"
        return timing

    return median_of(3, once)


def measure():
    for size in (200, 4000):
        folder = shop(size, seed=3)
        truth = read(folder / "truth.jsonl")
        with nginx(folder / "www") as base:
            timings = {language: crawl(names, base, truth) for language, names in JOBS.items()}
        ours = timings.pop("YAML")
        for language, timing in timings.items():
            yield Comparison(
                f"{language} shop, {size:,} products",
                "products/s",
                size / timing.seconds,
                "the YAML job",
                size / ours.seconds,
                1 / MOST_TIME_PER_PAGE,
                f"CPU {timing.cpu_seconds:.1f} s against {ours.cpu_seconds:.1f} s",
            )

"""More pages, and a queue of five million URLs. Reads /proc, so it needs Linux."""

import shutil
import subprocess
import time
from pathlib import Path

from bench.crawling import STATE, counted, job_command, site_stats, synthetic_site
from bench.harness import WORK, Comparison, median_of
from bench.synthetic_site import HUB_LINKS
from tests.support.programs import running, wait_until

LIMITS = {"per_host": 64, "rate": 0}
RULES = [{"follow": "css a:[href]"}, {"match": "*/p/*", "fields": {"title": "css h1:text"}}]
WINDOW_SECONDS = 15


def status_mb(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024


def hubs_command(port, hubs):
    start = {"url": f"http://127.0.0.1:{port}/hub/{{n}}", "vars": {"n": {"start": 1, "end": hubs}}}
    return job_command({"start": [start], "limits": LIMITS, "rules": RULES})


def with_a_queue_of(hubs):
    """Pages a second once the queue is full, the coordinator's peak MB, and seconds to resume."""
    shutil.rmtree(STATE, ignore_errors=True)
    quiet = {"cwd": WORK, "stderr": subprocess.DEVNULL}
    with synthetic_site() as port:
        command = hubs_command(port, hubs)

        def wait_for(requests):
            while site_stats(port)["requests"] < requests:
                assert process.poll() is None
                time.sleep(0.05)

        with running(command, **quiet) as process:
            # Starts come first, so by then every hub's links are queued.
            wait_for(hubs + 5000)
            before = site_stats(port)["requests"]
            time.sleep(WINDOW_SECONDS)
            rate = (site_stats(port)["requests"] - before) / WINDOW_SECONDS
            peak = status_mb(process.pid, "VmHWM")
        time.sleep(0.5)
        before, began = site_stats(port)["requests"], time.perf_counter()
        with running(command, **quiet):
            wait_until(lambda: site_stats(port)["requests"] > before, 60)
            return rate, peak, time.perf_counter() - began


def measure():
    with synthetic_site() as port:
        small, large = (
            median_of(3, lambda n=hubs: counted(hubs_command(port, n), n * HUB_LINKS))
            for hubs in (2, 20)
        )
    note = f"{large.seconds:.1f} s against {small.seconds:.1f} s"
    rates = (20 * HUB_LINKS / large.seconds, "a tenth of them", 2 * HUB_LINKS / small.seconds)
    yield Comparison("100,000 small pages", "pages/s", *rates, 10 / 11, note)

    usual, _, _ = with_a_queue_of(40)
    rate, peak, resumed = with_a_queue_of(1000)
    shutil.rmtree(STATE)
    label = "5,000,000 URLs queued"
    yield Comparison(label, "pages/s", rate, "200,000 queued", usual, 0.8)
    yield Comparison(
        f"{label}, memory", "1/GB", 1024 / peak, "400 MB", 1024 / 400, 1, f"{peak:.0f} MB"
    )
    yield Comparison(f"{label}, resuming", "1/s", 1 / resumed, "5 s", 1 / 5, 1, f"{resumed:.1f} s")

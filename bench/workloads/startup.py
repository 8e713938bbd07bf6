"""What a short job waits for."""

import sys

from bench.crawling import against_fastest, counted, job_command, peer_timings, synthetic_site
from bench.harness import Comparison, median_of, timed
from tests.support.programs import FYKE


def measure():
    with synthetic_site() as port:
        start = [f"http://127.0.0.1:{port}/p/1"]
        command = job_command({"start": start, "rules": [{"fields": {"title": "css h1:text"}}]})
        ours = median_of(9, lambda: counted(command, 1))
        for name, timing in peer_timings("headings", start, 1, runs=9).items():
            yield against_fastest("A one-page job", 1, ours, {name: timing}, target=1)
    ours = median_of(21, lambda: timed([FYKE, "--help"])).seconds
    bare = median_of(21, lambda: timed([sys.executable, "-c", "pass"])).seconds
    note = f"{ours * 1000:.0f} ms against {bare * 1000:.0f} ms"
    yield Comparison("fyke --help", "starts/s", 1 / ours, "bare Python", 1 / bare, 1 / 5, note)

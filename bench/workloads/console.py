"""How long the console's slowest screen takes, with a thousand records and with a million."""

import re
import statistics
import time
import urllib.parse
import urllib.request

from bench.harness import WORK, Comparison, nginx
from tests.support.programs import wait_until
from tests.support.served import served

ROWS = 1000
GOAL_SECONDS = 0.3
TRIES = 5
_JOB = """\
start: [{{url: "{site}/list.html?page={{n}}", vars: {{n: {{start: 1, end: {pages}}}}}}}]
limits: {{rate: 0, per_host: 8}}
rules:
  - each: css li
    fields: {{title: "css b:text", price: {{steps: "css i:text", type: float}}}}
"""
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def _read(url, **form):
    with _opener.open(url, urllib.parse.urlencode(form).encode() or None) as reply:
        return reply.read().decode()


def _screens(name, site, pages):
    """Each screen, with something that it must show."""
    job, records = f"/jobs/{name}", pages * ROWS
    last_page = urllib.parse.quote(f"{site}/list.html?page={pages}")
    return {
        "/": f"{records:,}",
        "/schedules": name,
        "/cluster": "healthy",
        job: f"{records:,} records",
        f"{job}/records": "Item 49",
        f"{job}/records?after={records - 50}": f"Item {ROWS - 1}",
        f"{job}/urls": "page=1",
        f"{job}/urls?state=4": "No such URLs",
        f"{job}/why?url={last_page}": f"{ROWS:,} records",
        f"{job}/runs": f"{records:,}",
        f"{job}/definition": "css li",
    }


def _seconds(url, wanted):
    began = time.perf_counter()
    text = _read(url)
    seconds = time.perf_counter() - began
    assert wanted in text, f"{url} does not show {wanted}"
    return seconds


def _store(console, name, job):
    def finished():
        time.sleep(0.3)
        return re.search(r">finished", _read(f"{console}/jobs/{name}"))

    _read(f"{console}/new", name=f"{name}.yaml", text=job)
    wait_until(finished, 600, "the crawl")


def measure():
    folder = WORK / "console"
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"<li><b>Item {row}</b><i>{row}.5</i></li>" for row in range(ROWS))
    (folder / "list.html").write_text(f"<ul>{rows}</ul>")
    with nginx(folder) as site, served("--allow-net", "127.0.0.0/8") as server:
        console = server.console_url
        for name, pages in (("small", 1), ("large", 1000)):
            _store(console, name, _JOB.format(site=site, pages=pages))
            times = {
                path: statistics.median(_seconds(console + path, wanted) for _ in range(TRIES))
                for path, wanted in _screens(name, site, pages).items()
            }
            slowest = max(times, key=times.get)
            yield Comparison(
                f"Console, slowest of {len(times)} screens, {pages * ROWS:,} records",
                "screens/s",
                1 / times[slowest],
                "floor",
                1 / GOAL_SECONDS,
                1,
                f"{slowest.partition('?')[0]} in {times[slowest] * 1000:.0f} ms",
            )

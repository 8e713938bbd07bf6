"""The console's slowest screen and slowest search, with a million records on each database."""

import contextlib
import re
import statistics
import time
import urllib.parse
import urllib.request

from bench.harness import WORK, Comparison, nginx
from tests.support.postgres import PostgresServer
from tests.support.programs import wait_until
from tests.support.served import served

ROWS = 1000
PAGES = 1000
SCREEN_SECONDS = 0.3
SEARCH_SECONDS = 1
TRIES = 3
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
        f"{job}/records?page={records // 50}": f"Item {ROWS - 1}",
        f"{job}/urls": "page=1",
        f"{job}/urls?q=PAGE%3D{pages}": f"page={pages}",
        f"{job}/urls?state=4": "No such URLs",
        f"{job}/why?url={last_page}": f"{ROWS:,} records",
        f"{job}/runs": f"{records:,}",
        f"{job}/definition": "css li",
    }


def _searches(name, pages):
    """Each search, with what it must show: from no match to a match in every record."""
    records = f"/jobs/{name}/records"
    return {
        f"{records}?q=nowhere": "No record matches",
        f"{records}?q=%C3%89clair": "No record matches",
        f"{records}?q=ITEM+777": f"{pages:,} records",
        f"{records}?q=item": f"of {pages * ROWS:,} records",
        f"{records}?q=price": "No record matches",
    }


def _orderings(name, pages):
    records = f"/jobs/{name}/records"
    return {
        f"{records}?field=price&test=2&value=999": f"of {pages:,} records",
        f"{records}?field=title&test=4": "No record matches",
        f"{records}?sort=price&desc=1": "999.5",
        f"{records}?sort=title": "Item 0",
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


def _slowest(console, title, screens, goal_seconds):
    times = {
        path: statistics.median(_seconds(console + path, wanted) for _ in range(TRIES))
        for path, wanted in screens.items()
    }
    slowest = max(times, key=times.get)
    note = f"{slowest[:60]} in {times[slowest] * 1000:.0f} ms"
    return Comparison(title, "screens/s", 1 / times[slowest], "floor", 1 / goal_seconds, 1, note)


def _measure_on(database, url, site):
    with served("--allow-net", "127.0.0.0/8", env={"FYKE_DATABASE": url}) as server:
        console = server.console_url
        _store(console, "large", _JOB.format(site=site, pages=PAGES))
        for kind, screens, goal in (
            ("screen", _screens("large", site, PAGES), SCREEN_SECONDS),
            ("search", _searches("large", PAGES), SEARCH_SECONDS),
            ("filter or sort", _orderings("large", PAGES), SEARCH_SECONDS),
        ):
            title = f"Console, slowest {kind}, {PAGES * ROWS:,} records in {database}"
            yield _slowest(console, title, screens, goal)


def measure():
    folder = WORK / "console"
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"<li><b>Item {row}</b><i>{row}.5</i></li>" for row in range(ROWS))
    (folder / "list.html").write_text(f"<ul>{rows}</ul>")
    with nginx(folder) as site:
        yield from _measure_on("SQLite", "", site)
        with contextlib.closing(PostgresServer()) as postgres:
            yield from _measure_on("PostgreSQL", postgres.new_database(), site)

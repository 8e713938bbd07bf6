"""Browser actions against Crawlee's Playwright crawler, and `render: auto` against `true`."""

import json
import os
import shutil

from bench.harness import BENCH, WORK, Comparison, nginx, peers_python, timed
from fyke_fetcher.transports.browser.transport import MOST_TABS
from tests.support.programs import FYKE, program

CLICKED_PAGES = 100
MIXED_PAGES = 200
ITEMS = 10
MORE = """let part = 0;
document.querySelector("button").onclick = async () => {
    const items = await (await fetch(`part${++part}.json`)).json();
    const rows = items.map(item => `<li class=part${part}>${item}</li>`).join("");
    document.querySelector("ul").insertAdjacentHTML("beforeend", rows)}"""
FILL = """fetch("part1.json").then(reply => reply.json()).then(items => {
    document.querySelector("ul").innerHTML = items.map(item => `<li>${item}</li>`).join("")})"""


def build(folder):
    folder.mkdir(exist_ok=True)
    for part in (1, 2, 3):
        items = [f"Item {part}.{n}" for n in range(ITEMS)]
        (folder / f"part{part}.json").write_text(json.dumps(items))
    (folder / "more.js").write_text(MORE)
    (folder / "fill.js").write_text(FILL)
    (folder / "menu.js").write_text("document.body.dataset.ready = true")
    page = "<!doctype html><title>List</title><ul>{}</ul>{}<script src={}></script>".format
    (folder / "clicks.html").write_text(page("", "<button class=more>More</button>", "more.js"))
    rows = "".join(f"<li>Item {n}</li>" for n in range(ITEMS))
    for number in range(1, MIXED_PAGES + 1):
        text = page(rows, "", "menu.js") if number % 20 else page("", "", "fill.js")
        (folder / f"{number}.html").write_text(text)


def records_in(path):
    return len(path.read_text().splitlines())


def ours(url, pages, request, records):
    job, out, state = WORK / "browser.json", WORK / "browser.jsonl", WORK / "browser-state"
    settings = {
        "start": {"url": url, "vars": {"n": {"start": 1, "end": pages}}},
        "limits": {"rate": 0, "per_host": 8},
        "request": request,
        "rules": [{"each": "css li", "fields": {"name": "xpath text()"}}],
    }
    job.write_text(json.dumps(settings))
    shutil.rmtree(state, ignore_errors=True)
    timing = timed([FYKE, "run", job, "-o", out, "--state", state])
    assert records_in(out) == records
    return timing.seconds


def crawlee(urls, records):
    out, script = WORK / "crawlee-clicks.jsonl", BENCH / "peers/crawlee_clicks.py"
    timing = timed([peers_python(), script, os.environ["FYKE_CHROMIUM"], MOST_TABS, out, *urls])
    assert records_in(out) == records
    return timing.seconds


def row(name, pages, own, against, theirs, target):
    note = f"{own:.1f} s against {theirs:.1f} s"
    return Comparison(name, "pages/s", pages / own, against, pages / theirs, target, note)


def measure():
    # Both sides run the same build.
    os.environ.setdefault("FYKE_CHROMIUM", program("chromium"))
    build(folder := WORK / "clicked")
    with nginx(folder) as base:
        pages, url = CLICKED_PAGES, base + "/clicks.html?n={n}"
        records = pages * 3 * ITEMS
        own = ours(url, pages, {"actions": [{"click": "button.more"}] * 3}, records)
        theirs = crawlee([url.format(n=n) for n in range(pages)], records)
        yield row(f"{pages} pages, three clicks each", pages, own, "Crawlee Playwright", theirs, 2)
        pages, url = MIXED_PAGES, base + "/{n}.html"
        auto, always = (
            ours(url, pages, {"render": each}, pages * ITEMS) for each in ("auto", True)
        )
        yield row("render: auto, 1 page in 20 scripted", pages, auto, "render: true", always, 5)

"""Pages whose items exist only after a script runs, against bare Playwright."""

import asyncio
import json
import os
import subprocess
import sys
import time

import uvloop

from bench.harness import BENCH, WORK, Comparison, nginx
from fyke import v1
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke_fetcher.transports.browser.transport import MOST_TABS
from tests.support.programs import program

ITEMS = 50
SCRIPT = """fetch("items.json").then(reply => reply.json()).then(items => {
    document.querySelector("ul").innerHTML = items.map(item => `<li>${item}</li>`).join("")})"""


async def ours(urls):
    began = time.perf_counter()
    options = v1.RequestOptions(render=True, wait_for="li", session="bench")
    requests = [v1.FetchRequest(request=v1.Request(url=url, options=options)) for url in urls]
    async with host(["fetcher"], Settings(allow_net=("127.0.0.0/8",))) as peers:
        results = await asyncio.gather(*map(peers.fetcher.fetch, requests))
    return time.perf_counter() - began, sum(each.page.body.count(b"<li>") for each in results)


def theirs(urls):
    script = BENCH / "peers/playwright_render.py"
    command = [sys.executable, script, os.environ["FYKE_CHROMIUM"], str(MOST_TABS), "li", *urls]
    seconds, items = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(seconds), int(items)


def measure():
    # Both sides run the same build.
    os.environ.setdefault("FYKE_CHROMIUM", program("chromium"))
    folder = WORK / "scripted"
    folder.mkdir(exist_ok=True)
    (folder / "app.js").write_text(SCRIPT)
    (folder / "items.json").write_text(json.dumps([f"Item {n}" for n in range(ITEMS)]))
    (folder / "page.html").write_text("<!doctype html><ul></ul><script src=app.js></script>")
    with nginx(folder) as base:
        for count in (1, 60):
            urls = [f"{base}/page.html?n={n}" for n in range(count)]
            (peer, peer_items), (own, own_items) = theirs(urls), uvloop.run(ours(urls))
            assert own_items == peer_items == count * ITEMS
            name, note = f"Render, {count} pages", f"{MOST_TABS} tabs; Chromium's start included"
            yield Comparison(name, "pages/s", count / own, "bare Playwright", count / peer, 1, note)

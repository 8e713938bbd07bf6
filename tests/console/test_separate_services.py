"""A console that knows only its coordinator, with a process for each service and PostgreSQL."""

import asyncio
import contextlib
import json
import threading
import time

import aiohttp
import pytest

from fyke import v1
from fyke.runtime import remote
from tests.console.browsing import expect, follow, press
from tests.console.client import Console
from tests.console.pages import BOOKS, book_job, book_list
from tests.support.served import Served

TOKEN = "correct-horse-battery"
EVERY_SECOND = "* * * * * *"


@pytest.fixture(scope="module")
def services(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("services")
    env = {
        "FYKE_TOKEN": TOKEN,
        "FYKE_DATABASE": postgres.new_database(),
        "FYKE_ALLOW_NET": "127.0.0.0/8",
    }
    peers = {
        "urlgen": [],
        "cookies": [],
        "extractor": ["coordinator"],
        "fetcher": ["extractor", "cookies"],
        "coordinator": ["urlgen", "cookies", "extractor", "fetcher"],
        "console": [],
    }
    made = {name: Served([name], folder / name, env) for name in peers}
    made["console"].arguments += ["--peer", made["coordinator"].address]
    with contextlib.ExitStack() as stack:
        for name, each in made.items():
            each.arguments += [f"--peer={peer}={made[peer].address}" for peer in peers[name]]
            stack.callback(each.launch().kill)
        yield {name: each.wait_ready() for name, each in made.items()}


@pytest.fixture
async def console(services):
    for stopped in [each.launch() for each in services.values() if each.process.poll() is not None]:
        stopped.wait_ready()
    async with (
        remote.connect(services["coordinator"].address, token=TOKEN) as peers,
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session,
    ):
        console = Console(services["console"].console_url, session, peers)
        await console.post("/sign-in", token=TOKEN)
        await console.until("/cluster", "all healthy")
        yield console


async def test_the_workbench_fetches_previews_and_runs(console, site):
    shop = site({"/": book_list()})
    page = (await console.ask("page", url=shop.url))["page"]
    asked = {"name": "books.yaml", "text": book_job(shop.url), "page": page}
    assert "Soumission" in str(await console.ask("preview", **asked))
    await console.ask("run", **asked)
    await console.finished("books")
    found = await console.get("/jobs/books/records?sort=price")
    assert [row[0] for row in found.rows()] == sorted(dict(BOOKS), key=dict(BOOKS).get)
    assert (await console.get("/sessions")).status == 200
    listed = [row[0] for row in (await console.until("/cluster", "all healthy")).rows()]
    assert listed == ["cookies", "coordinator", "extractor", "fetcher", "urlgen"]


async def test_a_running_extractor_uses_what_is_published(tab, console, services):
    text = book_job("http://books.test")
    asked = v1.ExtractRequest(page=v1.Page(url="http://books.test/", body=book_list().encode()))

    async def until_first_title_is(title):
        async with remote.connect(services["extractor"].address, token=TOKEN) as peers:
            deadline = time.monotonic() + 60
            while True:
                records = (await peers.extractor.extract(asked)).extraction.records
                if any(json.loads(each.json)["title"] == title for each in records):
                    return
                assert time.monotonic() < deadline, f"the extractor never gave {title}"
                await asyncio.sleep(0.05)

    async def publish(rules, first_title):
        await tab.get_by_role("textbox", name="Rules").fill(rules)
        await tab.locator("#results [data-field=title]").wait_for()
        await expect(tab.locator(".records td").first).to_have_text(first_title)
        await press(tab, "Publish")
        await press(tab, "Publish")
        await expect(tab.locator("#message")).to_contain_text("Published")
        await until_first_title_is(first_title)

    await tab.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
    await tab.goto(f"{console.url}/workbench")
    await tab.locator("main[data-ready]").wait_for()
    await press(tab, "Paste or upload")
    await tab.get_by_label("HTML, XML or JSON").fill(book_list())
    await press(tab, "Open")
    await expect(tab.locator("#paste")).to_be_hidden()
    await tab.get_by_role("textbox", name="Rules").fill(text.replace("css h3", "csss h3"))
    await expect(tab.locator(".editor .wrong")).to_contain_text("csss h3")
    await publish(text, "Attic")
    await publish(text.replace("h3:text", "a:[href]"), "/b/0")

    await follow(tab, "See its history")
    await tab.get_by_role("link", name="Version 1").click()
    tab.on("dialog", lambda dialog: dialog.accept())
    await press(tab, "Roll back to this version")
    await until_first_title_is("Attic")


async def test_a_schedule_fires_but_not_while_its_job_is_paused(console, site):
    release = threading.Event()
    shop = site(default=lambda hit: release.wait(120) and "<h1>x</h1>")
    text = f"""
start: [{{url: "{shop.url}/{{n}}", vars: {{n: {{start: 1, end: 200}}}}}}]
limits: {{rate: 0, per_host: 1}}
rules: [{{fields: {{title: "css h1:text"}}}}]
"""

    async def schedule(job, cron):
        form = await console.get(f"/jobs/{job}/definition")
        assert (await console.press(form, "Set the schedule", cron=cron)).url == "/schedules"

    paused = await console.press(await console.post("/new", name="slow.yaml", text=text), "Pause")
    await schedule("slow", EVERY_SECOND)
    for path in ("/", "/schedules", "/jobs/slow"):
        assert "not while run 1 is paused" in (await console.get(path)).text
    release.set()
    await console.until("/jobs/slow/urls", "leased 0")
    requests = len(shop.hits)

    # While another job's schedule fires, the paused job neither fetches nor starts again.
    other = book_job(site({"/": book_list()}).url)
    await console.post("/new", name="other.yaml", text=other, mode="store")
    await schedule("other", EVERY_SECOND)
    await console.until("/jobs/other/records?run=1", "4 records")
    await console.press(await console.get("/jobs/other/definition"), "Remove")
    assert len(shop.hits) == requests and len(shop.counts) < 200
    assert [row[0] for row in (await console.get("/jobs/slow/runs")).rows()] == ["Run 1"]

    await schedule("slow", "0 6 29 2 *")
    await console.press(paused, "Resume")
    await console.finished("slow")
    assert list(shop.counts.values()) == [1] * 200
    assert (await console.get("/schedules")).rows()[0][1].startswith("in ")


async def test_a_wrong_token_and_a_stopped_coordinator_are_named(console, services, monkeypatch):
    def only_the_token_is_wrong(screen):
        down = [row for row in screen.rows() if row[1].startswith("down")]
        return [(row[0], "does not accept our token" in row[1]) for row in down] == [
            ("urlgen", True)
        ]

    urlgen = services["urlgen"]
    urlgen.kill()
    monkeypatch.setitem(urlgen.env, "FYKE_TOKEN", "another-token-altogether")
    try:
        urlgen.start()
        await console.until("/cluster", only_the_token_is_wrong)
    finally:
        urlgen.kill()

    services["coordinator"].kill()
    cluster = await console.until("/cluster", "cannot be reached")
    health = {row[0]: row[1].split()[0] for row in cluster.rows()}
    assert health.pop("coordinator") == "down" and set(health.values()) == {"unknown"}
    assert "no coordinator" in (await console.ask("page", url="http://127.0.0.1:1/"))["error"]


async def test_a_service_that_nobody_knows_of_is_named(make_console):
    console = await make_console("console", "coordinator", "cookies", "extractor")
    cluster = await console.until("/cluster", "missing")
    assert {row[0] for row in cluster.rows() if row[1] == "missing"} == {"fetcher", "urlgen"}
    assert "all healthy" not in cluster.text

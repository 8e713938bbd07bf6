"""A console that knows only its coordinator, with a process for each service and PostgreSQL."""

import asyncio
import contextlib

import aiohttp
import pytest

from fyke.runtime import remote
from tests.console.client import Console
from tests.console.pages import BOOKS, book_job, book_list
from tests.support.served import Served
from tests.support.site import Reply

TOKEN = "correct-horse-battery"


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


async def test_a_scheduled_job_is_paused_and_resumed(console, site):
    shop = site(default=Reply("<h1>x</h1>", delay=0.1))
    text = f"""
start: [{{url: "{shop.url}/{{n}}", vars: {{n: {{start: 1, end: 25}}}}}}]
limits: {{rate: 0, per_host: 1}}
rules: [{{fields: {{title: "css h1:text"}}}}]
"""
    overview = await console.post("/new", name="slow.yaml", text=text)
    paused = await console.press(overview, "Pause")
    form = await console.get("/jobs/slow/definition")
    await console.press(form, "Set the schedule", cron="0 6 1 1 *")
    for path in ("/", "/schedules", "/jobs/slow"):
        assert "not while run 1 is paused" in (await console.get(path)).text
    await console.until("/jobs/slow/urls", "leased 0")
    requests = len(shop.hits)
    await asyncio.sleep(0.5)
    assert len(shop.hits) == requests and len(shop.counts) < 25

    await console.press(paused, "Resume")
    await console.finished("slow")
    assert list(shop.counts.values()) == [1] * 25
    assert (await console.get("/schedules")).rows()[0][1].startswith("in ")


async def test_a_wrong_token_and_a_stopped_coordinator_are_named(console, services):
    urlgen, coordinator = services["urlgen"], services["coordinator"]
    urlgen.kill()
    urlgen.env["FYKE_TOKEN"] = "another-token-altogether"
    urlgen.start()
    cluster = await console.until("/cluster", "does not accept our token")
    assert [row[0] for row in cluster.rows() if row[1].startswith("down")] == ["urlgen"]

    coordinator.kill()
    cluster = await console.until("/cluster", "cannot be reached")
    health = {row[0]: row[1].split()[0] for row in cluster.rows()}
    assert health.pop("coordinator") == "down" and set(health.values()) == {"unknown"}
    assert "no coordinator" in (await console.ask("page", url="http://127.0.0.1:1/"))["error"]

    urlgen.kill()
    urlgen.env["FYKE_TOKEN"] = TOKEN
    for each in (urlgen.launch(), coordinator.launch()):
        each.wait_ready()


async def test_a_service_that_nobody_knows_of_is_named(make_console):
    console = await make_console("console", "coordinator", "cookies", "extractor")
    cluster = await console.get("/cluster")
    assert {row[0] for row in cluster.rows() if row[1] == "missing"} == {"fetcher", "urlgen"}
    assert "all healthy" not in cluster.text

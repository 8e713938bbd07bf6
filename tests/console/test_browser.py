"""The console in Chromium."""

import json
import socket

import pytest

from tests.console.browsing import add_field, expect, fetch, follow, press
from tests.console.pages import BOOKS, book_job, book_list, hostile_page
from tests.support.served import served


async def test_from_an_empty_console_to_downloaded_records(tab, site):
    shop = site({"/": book_list()})
    with served(
        "--allow-net", "127.0.0.0/8", env={"FYKE_TOKEN": "correct-horse-battery"}
    ) as server:
        await tab.goto(server.console_url)
        await tab.get_by_label("Token").fill("correct-horse-battery")
        await press(tab, "Sign in")
        await follow(tab, "Open the workbench")
        page = await fetch(tab, shop.url)
        await add_field(tab, page.get_by_text("Velvet"), "title")
        await expect(page.locator("[data-lit=match]")).to_have_text([title for title, _ in BOOKS])
        await add_field(tab, page.get_by_text("£51.77"), "price")
        await press(tab, "Run as a job")
        await expect(tab.locator(".heading .badge")).to_have_text("finished")
        await follow(tab, "Records")
        async with tab.expect_download() as download:
            await follow(tab, "JSON Lines")
        lines = (await (await download.value).path()).read_text().splitlines()
    assert [(each["title"], each["price"]["amount"]) for each in map(json.loads, lines)] == BOOKS


async def test_unsaved_rules_outlast_a_reload_and_screens_outlast_an_outage(tab, console, site):
    await tab.goto(f"{console.url}/workbench")
    await fetch(tab, site({"/": book_list()}).url)
    await press(tab, "Learn from examples")
    await tab.get_by_label("The values of one record").fill("title = Velvet\nprice = 53.74")
    await press(tab, "Learn")
    await expect(tab.locator("#summary")).to_have_text("4 records")
    await tab.reload()
    await press(tab, "price")
    await expect(tab.frame_locator("#frame").locator("[data-lit=match]")).to_have_count(4)
    await press(tab, "Start again")
    await expect(tab.get_by_role("textbox", name="Rules")).to_have_value("")

    await follow(tab, "Jobs")
    await expect(tab.locator("main")).to_contain_text("No jobs yet")
    coordinator = console.peers.local.pop("coordinator")
    await expect(tab.locator("#stale")).to_contain_text("No coordinator service is running")
    await tab.reload()
    await expect(tab.locator("h1")).to_have_text("A service is down")
    console.peers.local["coordinator"] = coordinator
    await expect(tab.locator("h1")).to_have_text("Jobs")


async def test_a_hostile_page_does_nothing(tab, console, site):
    async def assert_inert():
        assert await tab.evaluate("window.ran") is None
        assert not await tab.locator("main img, main script, a[href^=javascript]").count()

    with socket.create_server(("127.0.0.1", 0)) as beacon:
        markup = hostile_page(f"http://127.0.0.1:{beacon.getsockname()[1]}")
        await tab.goto(f"{console.url}/workbench")
        page = await fetch(tab, site({"/": markup}).url)
        await tab.get_by_label("Its own styles").check()
        for text in ("script link", "plain link", "send"):
            await page.get_by_text(text).click()
            await press(tab, "Cancel")
        await add_field(tab, page.locator("h1"), "heading")
        await assert_inert()

        # A job would follow the refresh, as a redirect.
        hostile = site({"/": markup.replace('http-equiv="refresh"', "")})
        fields = "{title: 'css title:text', h: 'css h1:text', all: css body, to: 'css a:[href]'}"
        await console.run(f"start: [{hostile.url}]\nrules: [{{fields: {fields}}}]")
        for path in ("records", f"why?url={hostile.url}"):
            await tab.goto(f"{console.url}/jobs/job/{path}")
            await expect(tab.locator("main")).to_contain_text("<script>top.ran=1</script>")
            await assert_inert()
        beacon.setblocking(False)
        with pytest.raises(BlockingIOError):
            beacon.accept()


async def test_a_screen_goes_on_updating_after_a_reply_that_never_came(tab, console):
    await tab.add_init_script(
        "const real = AbortSignal.timeout; let calls = 0;"
        "AbortSignal.timeout = (ms) => real.call(AbortSignal, calls++ ? ms : 200);"
    )
    unanswered = []

    async def lose_the_first_update(route):
        if route.request.resource_type == "fetch" and not unanswered:
            unanswered.append(route)
        else:
            await route.continue_()

    await tab.route(f"{console.url}/", lose_the_first_update)
    await tab.goto(console.url)
    await console.post("/new", name="job.yaml", text=book_job("http://127.0.0.1:1"), mode="store")
    await expect(tab.locator("main")).to_contain_text("never run")
    assert unanswered

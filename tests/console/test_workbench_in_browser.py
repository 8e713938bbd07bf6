"""The workbench and the job's form in Chromium."""

import csv

from fyke import v1
from tests.console.browsing import add_field, expect, fetch, follow, press
from tests.console.pages import BOOKS, book_job, book_list

TITLES = [title for title, _ in BOOKS]
PAGER = '<ul class="pagination"><li><a class="page-link" href="/?page=1">1</a>{}</ul>'


async def records(console, job):
    await console.finished(job)
    return (await console.get(f"/jobs/{job}/records")).rows(".records")


async def test_a_url_and_two_clicks_give_a_download_and_more_give_detail_pages(tab, console, site):
    later = book_list([("Sapiens", 54.23), ("Requiem", 22.65)]).replace("/b/", "/b/1")
    shop = site(
        {
            "/": book_list() + PAGER.format('<li><a class="page-link" href="/page/2">2</a>'),
            "/page/2": later + PAGER.format("<li><b>2</b>"),
            **{f"/b/{n}": f"<h1>Book</h1><p class='isbn'>B-{n}</p>" for n in (0, 1, 2, 3, 10, 11)},
        }
    )
    await tab.goto(console.url)
    await tab.get_by_label("A page's URL").fill(shop.url)
    await press(tab, "Get its records")
    async with tab.expect_download() as download:
        await press(tab, "Download CSV")
    text = (await (await download.value).path()).read_text(encoding="utf-8-sig")
    assert [row["title"] for row in csv.DictReader(text.splitlines())] == TITLES

    page = tab.frame_locator("#frame")
    await add_field(tab, page.get_by_text("Attic"), "title")
    await page.get_by_text("2", exact=True).click()
    await press(tab, "Follow as the next page")
    await tab.locator("#links").wait_for()
    await page.get_by_text("Velvet").click()
    await press(tab, "Open its page")
    await add_field(tab, page.get_by_text("B-1"), "isbn")
    await expect(tab.locator(".records td:last-child")).to_have_text(["…", "B-1", "…", "…"])
    await press(tab, "Back to the list")
    await add_field(tab, page.get_by_text("£51.77"), "price")
    await press(tab, "Run as a job")
    await tab.wait_for_url("**/jobs/site")
    found = sorted((row[0], row[2]) for row in await records(console, "site"))
    wanted = zip([*TITLES, "Sapiens", "Requiem"], (0, 1, 2, 3, 10, 11), strict=True)
    assert found == sorted((title, f"B-{number}") for title, number in wanted)


async def test_a_page_that_needs_a_script_is_rendered_and_clicked(tab, console, site):
    script = f"""<main id="app">Loading…</main><script>
    app.innerHTML = '<button id="show">Show the books</button>';
    show.onclick = () => (app.innerHTML = `{book_list()}`);
    </script>"""
    await tab.goto(f"{console.url}/workbench")
    page = await fetch(tab, site({"/": script}).url)
    await expect(tab.locator("#message")).to_contain_text("from a script")
    await press(tab, "Run its scripts")
    await page.get_by_text("Show the books").click()
    await expect(tab.get_by_label("Run its scripts")).to_be_checked()
    await press(tab, "Add action")
    await expect(tab.locator("#summary")).to_contain_text("4 records")
    await press(tab, "Run as a job")
    await tab.wait_for_url("**/jobs/site")
    assert [row[0] for row in await records(console, "site")] == TITLES


async def test_typed_text_outlasts_everything_but_a_save(tab, make_console, site):
    token = "correct-horse-battery"
    console = await make_console(token=token)
    text = book_job(site({"/": book_list()}).url)
    sources = [v1.Source(name="job.yaml", text=text)]
    await console.peers.coordinator.submit_job(
        v1.SubmitJobRequest(sources=sources, mode=v1.SUBMIT_MODE_STORE)
    )
    editor, typed = tab.locator(".editor textarea"), text + "# typed\n"

    async def sign_in():
        await tab.get_by_label("Token").fill(token)
        await press(tab, "Sign in")
        await tab.locator("form[data-ready]").wait_for()

    await tab.goto(f"{console.url}/jobs/job/definition")
    await sign_in()
    await editor.fill(typed)
    await follow(tab, "Open in the workbench")
    await expect(tab.get_by_role("textbox", name="Rules")).to_have_value(typed)
    await editor.fill(typed := typed + "# there too\n")
    await tab.go_back()
    await expect(editor).to_have_value(typed)

    await tab.get_by_label("Cron").fill("often")
    await press(tab, "Set the schedule")
    await expect(tab.locator("#refusal")).to_contain_text("often")
    await tab.get_by_label("Cron").fill("0 6 * * *")
    await tab.context.clear_cookies()
    await press(tab, "Set the schedule")
    await follow(tab, "Sign in")
    await sign_in()
    await expect(editor).to_have_value(typed)
    await press(tab, "Set the schedule")
    await follow(tab, "Change")
    await tab.locator("form[data-ready]").wait_for()
    await expect(tab.locator("#unsaved")).to_be_hidden()
    saved = await editor.input_value()
    assert ("# there too" in saved, "0 6 * * *" in saved) == (True, True)


async def test_learning_by_keyboard_can_be_undone_and_publishing_loses_nothing(tab, console, site):
    shop = site({"/": book_list()})
    text = book_job(shop.url).replace("h3", "h4")
    asked = {"name": "books.yaml", "text": text, "entry": "books"}
    await console.ask("publish", **asked)
    await tab.goto(f"{console.url}/workbench?rules=books")
    await fetch(tab, shop.url)
    editor, first = tab.get_by_role("textbox", name="Rules"), tab.locator(".records td").first
    await press(tab, "Learn from examples")
    await tab.keyboard.insert_text("title = Velvet\nprice = 53.74")
    for key in ("Tab", "Tab", "Enter"):
        await tab.keyboard.press(key)
    await expect(first).to_have_text("Attic")
    await editor.press("Control+z")
    await expect(editor).to_have_value(text)
    await press(tab, "Learn from examples")
    await press(tab, "Learn")
    await press(tab, "Undo")
    await expect(editor).to_have_value(text)

    await console.ask("publish", **asked, rules="books", version="1")
    await editor.fill(text + "# mine\n")
    await press(tab, "Publish")
    await press(tab, "Publish")
    await press(tab, "Replace version 2")
    await expect(tab.locator("#message")).to_contain_text("version 3")
    await editor.fill(text + "# later\n")
    await tab.reload()
    await expect(editor).to_have_value(text + "# later\n")
    await press(tab, "Publish")
    await press(tab, "Publish")
    await expect(tab.locator("#message")).to_contain_text("version 4")

"""Live screens in Chromium, at a phone's width and by keyboard."""

import threading

from fyke import v1
from tests.console.browsing import expect
from tests.console.pages import book_job, book_list
from tests.support.site import Reply

CUT_OFF = """() => [...document.querySelectorAll("main table:not(.records) tbody :is(td, th)")]
  .filter((cell) => cell.getBoundingClientRect().right > innerWidth)
  .map((cell) => cell.innerText)"""


async def test_a_phone_shows_every_column_and_a_double_tap_is_one(tab, console, site):
    name, bad = "a_field_name_of_32_characters_xy", "/" + "a-long-path" * 8
    shop = site({"/": f'<h1>Home</h1><a href="{bad}">.</a>', bad: Reply("", 400)})
    rules = f"rules: [{{follow: 'css a:[href]', fields: {{{name}: 'css h1:text'}}}}]"
    await console.run(f"start: [{shop.url}/]\nlimits: {{rate: 0}}\n{rules}")
    await tab.set_viewport_size({"width": 390, "height": 800})
    job = "/jobs/job"
    for path in (
        "/",
        "/cluster",
        f"{job}/urls",
        f"{job}/runs",
        f"{job}/why?url={shop.url}{bad}",
        job,
    ):
        await tab.goto(console.url + path)
        assert await tab.evaluate(CUT_OFF) == [], path
        assert await tab.evaluate("document.documentElement.scrollWidth") <= 390, path

    release = threading.Event()
    shop.routes[bad] = lambda hit: release.wait(60) and "<h1>Mended</h1>"
    # The buttons appear anew just before the second tap, however long the screen took to load.
    await tab.add_init_script("""addEventListener("load", () => {
        const buttons = document.querySelector(".steering");
        buttons.replaceChildren(...buttons.children);
        const box = document.querySelector(".steering button").getBoundingClientRect();
        window.tapped = document.elementFromPoint(box.x + 5, box.y + 5).closest("button");
        window.tapped?.click();
    })""")
    await tab.get_by_role("button", name="Retry failed").dblclick()
    await expect(tab.get_by_role("button", name="Pause")).to_be_visible()
    await tab.wait_for_function("() => window.tapped === null")
    release.set()
    await console.finished("job", 2)
    assert len((await console.get(f"{job}/runs")).rows()) == 2


async def test_a_live_update_keeps_typing_and_never_moves_the_focus_to_another_button(
    tab, console, site
):
    turns = {"/2": threading.Event(), "/3": threading.Event()}

    def page(hit):
        if hit.path in turns:
            turns[hit.path].wait(60)
        return book_list([(f"Book {hit.path}", 1)])

    shop = site(default=page)
    text = book_job(shop.url).replace('/"]', f'/", "{shop.url}/2", "{shop.url}/3"]')
    await console.post("/new", name="job.yaml", text=text)
    await tab.goto(f"{console.url}/jobs/job/records")
    search = tab.get_by_label("Search the records")
    await search.fill("BOOK /")
    turns["/2"].set()
    await expect(tab.locator(".records tbody tr")).to_have_count(2)
    await expect(search).to_be_focused()
    await tab.keyboard.type("2")
    await tab.keyboard.press("Enter")
    await expect(tab.locator(".records td:first-child")).to_have_text(["Book /2"])

    await tab.goto(f"{console.url}/jobs/job")
    await tab.get_by_role("button", name="Pause").focus()
    turns["/3"].set()
    again = tab.get_by_role("button", name="Run again")
    await expect(again).to_be_visible()
    # The focus outlasts later updates too. The second is asked for once the first is shown.
    for _ in range(2):
        await tab.wait_for_event("request", lambda request: request.url == tab.url)
    await expect(tab.locator(".heading")).to_be_focused()
    await tab.keyboard.press("Enter")
    await tab.keyboard.press("Tab")
    await expect(again).to_be_focused()
    assert len((await console.peers.coordinator.get_job(v1.GetJobRequest(name="job"))).runs) == 1


async def test_a_failed_action_shows_its_screenshot(tab, console, site):
    # This action fails at once, where one with a missing element would wait for it.
    more = """<button onclick="document.body.append(Math.random())">More</button>"""
    shop = site({"/": book_list() + more})
    request = "request: {timeout: 120, actions: [{click: button, repeat: true, limit: 1}]}"
    await console.run(book_job(shop.url, request + "\nretry: {attempts: 1}"))
    await tab.goto(f"{console.url}/jobs/job/why?url={shop.url}/")
    assert await tab.locator(".screenshot").evaluate("(image) => image.naturalWidth") > 100

"""Searching records and URLs, and getting from a figure to its rows."""

import json
import threading

import pytest

from fyke import v1
from tests.console.pages import BOOKS, book_job, book_list
from tests.support.site import Reply

MANY = [(f"Book {number}", (number * 7) % 1200) for number in range(1200)]


@pytest.fixture
async def stored(make_console, store_settings):
    """A console on each kind of database."""
    return await make_console(database_url=store_settings.database_url)


def column(screen, at=0):
    return [row[at] for row in screen.rows()]


async def run_again(console):
    await console.post("/jobs/job/start")
    await console.finished("job")
    return await console.get("/jobs/job")


async def test_records_are_searched_filtered_sorted_and_paged_within_their_run(stored, site):
    shop = site({"/": book_list([*MANY, ("ÉCLAIR", 0.5)])})
    await stored.run(book_job(shop.url))

    async def records(**query):
        return await stored.get("/jobs/job/records", params=query)

    assert column(await records(q=" éclair ")) == ["ÉCLAIR"]
    assert "No record matches" in (await records(q="title")).text
    found = await records(q="BOOK 1", page=2)
    assert "51–100 of 311 records" in found.text
    assert column(found) == [title for title, _ in MANY if title.startswith("Book 1")][50:100]

    rising = await stored.get(found.link("price"))
    falling = await stored.get(rising.link("price"))
    prices = sorted(float(price) for title, price in MANY if title.startswith("Book 1"))
    assert list(map(float, column(rising, 1))) == prices[:50]
    assert list(map(float, column(await stored.get(falling.link("7")), 1))) == prices[10::-1]

    both = [("field", "price"), ("test", 2), ("value", 1190), ("field", "title"), ("value", "k 17")]
    narrowed = await stored.get("/jobs/job/records", params=both)
    assert column(narrowed) == ["Book 170", "Book 171"]
    assert len((await stored.get(narrowed.link("title contains k 17"))).rows()) == 10

    shop.routes["/"] = book_list(MANY[::-1])
    first = await records()
    await run_again(stored)
    assert column(await stored.get(first.link("Next")))[0] == "Book 50"


async def test_each_figure_leads_to_its_rows(stored, site):
    tries = iter([Reply(status=500)])
    pages = {
        "/": "<h1>Home</h1><b>1.50</b>"
        + "".join(
            f'<a href="/{path}">.</a>' for path in ("bare", "Nameless", "café", "a_b", "odd")
        ),
        "/bare": "<h1>Bare</h1>",
        "/Nameless": "<b>2</b>",
        "/odd": "<h1>Odd</h1><b>many</b>",
        "/a_b": lambda hit: next(tries, "<h1>Late</h1><b>12345678901234567.10</b>"),
    }
    shop = site(pages, default="<h1>Other</h1><b>3</b>")
    fields = (
        "{name: {steps: 'css h1:text', required: true}, cost: {steps: 'css b:text', type: decimal}}"
    )
    rules = f"rules: [{{follow: 'css a:[href]', fields: {fields}}}]"
    overview = await stored.run(f"start: [{shop.url}/]\nlimits: {{rate: 0}}\n{rules}")

    async def behind(label):
        return await stored.get(overview.link(label))

    async def paths(**query):
        listed = await stored.get("/jobs/job/urls", params=query)
        return [url.removeprefix(shop.url) for url in column(listed)]

    assert sorted(column(await behind("60%"))) == ["Bare", "Odd"]
    [rejected] = (await behind("1 rejected")).rows()
    assert (rejected[0], rejected[-1].partition(":")[0]) == (f"{shop.url}/Nameless", "name")
    assert column(await behind("1 field error")) == [f"{shop.url}/odd"]
    assert column(await behind("1 retried")) == [f"{shop.url}/a_b"]
    assert len((await behind("127.0.0.1")).rows()) == 6
    assert "needs a key" in overview.text
    costs = column(await stored.get("/jobs/job/records?sort=cost"), 1)
    assert costs == ["1.50", "3", "12345678901234567.10", "null", "null"]

    assert await paths(q="NAMEL") == ["/Nameless"]
    assert await paths(q="CAFÉ") == ["/caf%C3%A9"]
    assert await paths(q="a_") == ["/a_b"]
    assert (await paths(sort="url", desc=1))[0] == "/odd"
    assert await paths(host="other.test") == []


async def test_waiting_records_and_unchanged_pages_lead_to_their_rows(stored, site):
    release = threading.Event()

    def detail(hit):
        status = 304 if hit.headers["If-None-Match"] else 200
        return release.wait(60) and Reply("<h1>x</h1>", status, headers={"ETag": '"1"'})

    shop = site({"/": book_list(BOOKS[:1]), "/b/0": detail})
    text = book_job(shop.url) + "      more: {from: 'css a:[href]', steps: 'css h1:text'}\n"
    await stored.post("/new", name="job.yaml", text=text)
    waiting = (await stored.until("/jobs/job", "1 waiting")).link("1 waiting")
    assert column(await stored.get(waiting)) == [f"{shop.url}/"]
    release.set()
    await stored.finished("job")
    assert column(await stored.get(waiting)) == []
    unchanged = (await run_again(stored)).link("1 unchanged")
    assert column(await stored.get(unchanged)) == [f"{shop.url}/b/0"]


async def test_a_search_opens_the_first_table_that_has_a_match(console, site):
    home = "  - {table: home, fields: {heading: 'css h1:text'}}"
    await console.run(book_job(site({"/": book_list()}).url) + home)
    for text, wanted in {"velvet": "Velvet", "all+BOOKS": "All books"}.items():
        assert column(await console.get(f"/jobs/job/records?q={text}")) == [wanted]


async def test_urls_have_page_numbers(console, site):
    links = "".join(f'<a href="http://other.test/{number}">.</a>' for number in range(250))
    rules = "rules: [{follow: 'css a:[href]', fields: {at: url}}]"
    await console.run(f"start: [{site({'/': links}).url}/]\n{rules}")
    first = await console.get("/jobs/job/urls?q=other.test")
    last = await console.get(first.link("3"))
    assert "201–250 of 250 URLs" in last.text and column(last)[-1] == "http://other.test/249"


async def test_changes_a_held_run_and_the_chart(console, site):
    shop = site({"/": book_list(MANY[:40])})
    await console.run(book_job(shop.url) + "    key: title\n")
    shop.routes["/"] = book_list([("Book 0", 2.22), *MANY[1:40]])
    overview = await run_again(console)
    assert overview.rows(".records") == [["changed", "Book 0", "0.0 → 2.22", f"{shop.url}/"]]
    assert column(await console.get(overview.link("1 changed")), 1) == ["Book 0"]

    shop.routes["/"] = book_list(BOOKS)
    held = await run_again(console)
    assert held.texts(".heading .badge") == ["held"]
    assert "40" in held.texts(".held li")[0] and column(held)[0] == f"{shop.url}/"
    assert not (await console.get("/jobs/job/records?changes=1")).rows()
    chart = (await console.get("/jobs/job/runs")).texts("circle title")
    assert chart[:3] == ["Run 1, job: 40", "Run 2, job: 40", "Run 3 (held), job: 4"]
    assert "Run 2, price: 100%" in chart

    await console.press(held, "Accept this run")
    await console.finished("job")
    accepted = await console.get("/jobs/job")
    assert "held, and then accepted" in accepted.text and accepted.link("40 removed")
    assert (await console.press(held, "Accept this run")).status == 409


async def test_a_keyed_run_shows_its_records_while_live_and_gives_them_once_cancelled(stored, site):
    release = threading.Event()
    shop = site(
        {"/": book_list(MANY) + '<a class="more" href="/slow">.</a>'},
        default=lambda hit: release.wait(60) and "<p>" if hit.path == "/slow" else "",
    )
    text = book_job(shop.url) + "    key: title\n    follow: css .more:[href]\n"
    overview = await stored.post("/new", name="job.yaml", text=text)
    await stored.until("/jobs/job/records", "1,200 records")
    assert column(await stored.get("/jobs/job/records?q=book+1199")) == ["Book 1199"]
    await stored.press(overview, "Cancel run")
    release.set()
    last = await stored.get("/jobs/job/records?page=24")
    assert len(last.rows()) == 50
    lines = (await stored.get(last.link("JSON Lines"))).body.splitlines()
    assert sorted(json.loads(line)["title"] for line in lines) == sorted(dict(MANY))

    asked = v1.StreamRecordsRequest(run=v1.RunRef(job="job"), cursor=1100, no_wait=True)
    rest = [each.batch async for each in stored.peers.coordinator.stream_records(asked)]
    assert b"".join(batch.jsonl for batch in rest).splitlines() == lines[1100:]


async def test_withdrawn_rules_stay_listed_and_name_the_jobs_that_follow_them(console):
    source = v1.Source(name="books.yaml", text=book_job("http://127.0.0.1:1"))
    await console.peers.registry.put_rules(v1.PutRulesRequest(sources=[source]))
    text = "start: [http://127.0.0.1:1/]\nrules_from: books"
    await console.post("/new", name="job.yaml", text=text, mode="store")
    entry = await console.get("/registry/books")
    assert "cannot start without them: job." in entry.tree.select_one("main form").attr(
        "data-confirm"
    )
    await console.press(entry, "Withdraw")
    listed = await console.get("/registry")
    assert listed.rows()[0][0] == "books withdrawn" and "cannot start: job" in listed.text
    job = await console.get("/jobs/job")
    assert "which are withdrawn" in job.text and "Run now" not in job.text
    other = {"name": "other.yaml", "text": source.text, "entry": "books"}
    assert "withdrawn rules" in (await console.ask("publish", **other))["question"]
    await console.press(await console.get("/registry/books"), "Restore version 1")
    assert "Run now" in (await console.get("/jobs/job")).text


async def test_errors_advise_no_command_line_flags(make_console, site):
    console = await make_console(allow_net=())
    rules = "rules: [{fields: {at: url}}]"
    for text, params, words in (
        (rules, "", "add one under `start`"),
        (
            f"params: {{a: null}}\nstart: ['http://127.0.0.1:1/{{a}}']\n{rules}",
            "",
            "no value",
        ),
        (f"start: [http://127.0.0.1:1/]\n{rules}", "a=1", "cannot set a:"),
    ):
        refused = await console.post("/new", name="job.yaml", text=text, params=params)
        assert words in refused.text and "--" not in refused.text
    await console.run(f"start: [{site().url}/]\n{rules}")
    for path in ("/jobs/job", "/jobs/job/urls"):
        assert "--" not in (await console.get(path)).text
    assert "whoever runs Fyke has to allow" in (await console.get("/jobs/job/urls")).text
